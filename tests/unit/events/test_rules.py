import json
from dataclasses import replace

import numpy as np
import pytest

from nova_vad.events.calibration import MIN_REFERENCE_THRESHOLD
from nova_vad.events.detection import find_events
from nova_vad.events.exports import build_event_record
from nova_vad.events.findings import UNUSUAL, Findings, read_findings, write_findings
from nova_vad.events.scored_videos import ScoredVideo, ScoredVideoSet
from nova_vad.events.strength import DEFAULT_LIMIT
from nova_vad.results.summary import format_camera_rules
from nova_vad.scoring.detectors import Detector
from nova_vad.scoring.motion_windows import MOTION_CROP_LIMIT
from nova_vad.scoring.scenes import CameraAssignment, CameraMatch
from nova_vad.settings import EventSettings, Method
from support.cameras import FPS, GATE, ROOF, YARD, make_samples, score_splits
from support.reports import make_bank, make_curve, make_sample_scores, make_scored_videos

PEAK = make_curve(99, (40, 50, 1.5))
BUSY_GATE = CameraAssignment(
    {"gate": ["busy"], "roof": ["calm"]}, {"gate": CameraMatch("gate", "name")}
)


def calibrate(assignment, names=("gate", "yard")):
    normal = make_scored_videos({"busy": make_curve(99, (40, 50, 2)), "calm": make_curve(99)})
    video_set = make_scored_videos(dict.fromkeys(names, PEAK))
    return find_events(video_set, EventSettings(), normal, cameras=assignment)


def find_reference_events(scored, normal, margin=0.0, rise=0.0, **settings):
    reference, videos = score_splits(scored, normal), {}
    for name, curve in reference.curves.items():
        samples = make_sample_scores(np.where(curve > 0.05, margin + rise, margin) / 10)
        videos[name] = ScoredVideo(np.arange(len(curve)) / FPS, FPS, curve, samples)
    detector = Detector("mine", "reference", "reference")
    video_set = ScoredVideoSet(make_bank(), videos, Method(), detector)
    return find_events(video_set, EventSettings(**settings), reference=reference)


def find_action(**arguments):
    scored = {"a": make_samples(GATE, 60, seed=1, action=slice(40, 50))}
    return find_reference_events(scored, {"b": make_samples(GATE, 60)}, **arguments)


def test_calibrating_one_camera_removes_no_event_of_another():
    findings = calibrate(BUSY_GATE)
    (event,) = findings.events
    assert (event.video, build_event_record(event, findings)["threshold"]) == (
        "yard",
        DEFAULT_LIMIT,
    )
    assert findings.get_video_rule("gate").threshold > 3
    assert (findings.threshold, findings.has_single_threshold) == (DEFAULT_LIMIT, False)


def test_each_camera_is_calibrated_on_its_own_footage():
    matches = BUSY_GATE.matches | {"roof": CameraMatch("roof", "appearance")}
    findings = calibrate(BUSY_GATE._replace(matches=matches), ["roof", "gate"])
    limits = {rule.camera: rule.threshold for rule in findings.cameras}
    assert limits["roof"] < 0.1 < 3 < limits["gate"]
    assert [build_event_record(e, findings)["threshold"] for e in findings.events] == [
        limits["roof"]
    ]


def test_a_run_of_one_calibrated_camera_has_its_limit():
    findings = calibrate(BUSY_GATE, ["gate"])
    assert (findings.calibrated, findings.has_single_threshold) == (True, True)


def test_the_summary_says_which_camera_has_which_limit():
    findings = calibrate(BUSY_GATE)
    gate, yard = format_camera_rules(findings)
    assert gate.startswith("gate (matched to gate by name): The limit 3.")
    assert yard == "yard (no match): The limit 1.35 is the default."
    assert "does not seem to show the camera of yard" in findings.warning
    assert f"give --limit {findings.cameras[0].threshold:g} instead" in findings.warning


def test_a_method_without_a_default_uses_all_footage_for_other_cameras():
    video_set, normal = make_scored_videos({"yard": PEAK}), make_scored_videos({"busy": PEAK / 2})
    video_set.detector = Detector("mine", "idea", "score")
    cameras = CameraAssignment({"gate": ["busy"]}, {})
    findings = find_events(video_set, EventSettings(), normal, cameras=cameras)
    assert (findings.source, len(findings.events)) == ("calibration", 1)


def test_motion_windows_have_their_own_default_limit_and_are_on_events():
    windows = np.tile([8, 4, 32, 24], (99, 1))
    findings = find_events(make_scored_videos({"a": 2 * PEAK}, windows=windows), EventSettings())
    assert findings.origin == f"The limit {MOTION_CROP_LIMIT:g} is the default with --motion-crop."
    assert build_event_record(findings.events[0], findings)["motion_window"] == "8,4,32,24"


def test_a_reference_event_that_no_category_fits_is_unusual():
    findings = find_action()
    (event,) = findings.events
    assert (event.category, event.sentences, event.nearest_normal.video) == (UNUSUAL, (), "b")
    assert event.runners_up == ("Fighting",)
    assert 17 < event.start_s < 20 < 25 < event.end_s < 28
    assert "not zero-shot" in findings.notes[0]


@pytest.mark.parametrize(
    ("margin", "rise", "category"),
    [(2, 0, "Fighting"), (0.2, 0.5, "Fighting"), (0.9, 0.2, UNUSUAL), (-1, 0.5, UNUSUAL)],
)
def test_a_category_names_a_reference_event_if_its_margin_is_high_or_rises(margin, rise, category):
    assert [event.category for event in find_action(margin=margin, rise=rise).events] == [category]


@pytest.mark.parametrize("settings", [{"limit": 9}, {"threshold": 0.9}])
def test_the_level_of_nova_does_not_apply_to_the_reference(settings):
    assert find_action(**settings).events == find_action().events


def test_noise_raises_no_event_against_a_still_reference():
    scored, normal = {"a": make_samples(GATE, 60)}, {"b": make_samples(GATE, 60, noise=0)}
    findings = find_reference_events(scored, normal)
    assert (findings.threshold, findings.events) == (MIN_REFERENCE_THRESHOLD, ())


def test_the_reference_raises_no_event_on_itself_and_says_that_it_overlaps():
    samples = make_samples(GATE, 60, action=slice(40, 44))
    findings = find_reference_events({"a": samples}, {"b": samples})
    assert (findings.events, findings.threshold > 0.05) == ((), True)
    assert "Footage of a is also in the reference" in findings.warning


def test_a_higher_rate_lowers_the_reference_threshold():
    normal = {"b": make_samples(GATE, 600, action=slice(40, 44))}
    strict, lenient = (
        find_reference_events({"a": GATE[None]}, normal, false_alarms_per_hour=rate)
        for rate in (0, 12)
    )
    assert lenient.threshold < strict.threshold
    assert "5 min of reference footage, in which it raises 1 false alarm" in lenient.origin


def test_cameras_without_enough_reference_get_no_events_and_a_reason():
    scored = {"gate": GATE[None], "yard": make_samples(YARD, 9), "roof": make_samples(ROOF, 9)}
    findings = find_reference_events(scored, {"a": make_samples(GATE, 60), "b": YARD[None]})
    assert "too short" in findings.get_video_rule("yard").warning
    assert "does not seem to show" in findings.get_video_rule("roof").warning
    assert (findings.events, {moment.video for moment in findings.moments}) == ((), {"gate"})
    assert findings.notes[1] == "It scores 2 videos as 0, for lack of a reference."


def test_all_fields_of_findings_survive_their_file(tmp_path):
    bank = find_action()
    event = replace(bank.events[0], motion_window=(1, 2, 3, 4), suppression="similar")
    findings = Findings(
        ("a",), {bank.name: replace(bank, suppressed=(event,), feedback_videos=("a",))}
    )
    write_findings(tmp_path / "findings.json", findings)
    assert read_findings(tmp_path / "findings.json") == findings


def test_findings_of_version_0_2_get_one_rule_and_no_feedback(tmp_path):
    rule = {"rule": "limit", "threshold": 1.5, "source": "given", "origin": "", "warning": None}
    bank = rule | {"bank": "mine", "events": [], "moments": []}
    (tmp_path / "old.json").write_text(json.dumps({"videos": ["a"], "banks": {"mine": bank}}))
    findings = read_findings(tmp_path / "old.json").banks["mine"]
    assert (findings.get_video_rule("a").threshold, findings.notes) == (1.5, [])
