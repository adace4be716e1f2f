import json
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from zoneinfo import ZoneInfo

import numpy as np
import pytest

from nova_vad.evaluation.event_metrics import EventEvaluator
from nova_vad.evaluation.ground_truth import GroundTruth
from nova_vad.events.changes import EventSet, match_events, read_event_set, write_event_set
from nova_vad.events.exports import EVENT_COLUMNS, build_event_record
from nova_vad.events.findings import BankFindings, Event, read_findings
from nova_vad.events.placement import split_event, to_file_event, to_recording_event
from nova_vad.scoring.recordings import FileIndex
from support.recordings import join_files, join_spans, make_file

CONTIGUOUS = [(0, 6), (6, 6), (12, 6), (18, 6)]
NEW_FIELDS = ["event_id", "path", "camera", "start_time", "end_time"]


def make_event(recording, first, last, **values):
    """Return the event of the recording's frames `first` to `last`, assigned to its file."""
    start_s, end_s = recording.times[first], recording.times[last] + 1 / 30
    span = (round(start_s, 3), round(end_s, 3), first, last, round(start_s, 3))
    event = Event("bank", recording.name, *span, "Arson", 0.5, ("a fire",), 2.0, ())
    return to_file_event(replace(event, **values), recording)


def make_findings(*events):
    return BankFindings("bank", "limit", 1.35, "default", "", events=events)


def make_event_set(recording, *spans):
    findings = make_findings(*(make_event(recording, *span) for span in spans))
    return EventSet.from_findings(findings, FileIndex({"f0": recording}), ["Arson"])


def test_an_event_belongs_to_the_file_in_which_it_starts():
    (recording,) = join_spans(*CONTIGUOUS)
    event = make_event(recording, 300, 569)
    assert (event.video, event.path, event.camera) == ("f1", "/footage/f1.mp4", "door")
    assert (event.start_s, event.end_s, event.start_frame, event.end_frame) == (4, 13, 120, 389)
    assert event.start_time == "2026-03-01T12:00:10.000+00:00"
    assert event.end_time == "2026-03-01T12:00:19.000+00:00"
    restored = to_recording_event(event, FileIndex({"f0": recording}))
    assert (restored.video, restored.start_frame, restored.end_s) == ("f0", 300, 19)


def test_ignored_gaps_do_not_accumulate_in_wall_clock_times():
    (recording,) = join_spans(*[(7 * index, 6) for index in range(60)])
    assert make_event(recording, 59 * 180, 59 * 180 + 5).start_time.startswith(
        "2026-03-01T12:06:53.000"
    )


def test_a_clock_change_alters_the_offset_and_not_the_duration():
    start = datetime(2026, 10, 25, 0, 59, 54, tzinfo=UTC)
    (recording,) = join_spans((0, 10), (10, 10), start=start, zone=ZoneInfo("Europe/Berlin"))
    event = make_event(recording, 150, 359)
    assert len(recording.times) == 600
    assert event.start_time == "2026-10-25T02:59:59.000+02:00"
    assert event.end_time == "2026-10-25T02:00:06.000+01:00"


def test_a_lone_file_has_a_camera_and_wall_clock_times():
    (video,) = join_spans((0, 6))
    event = make_event(video, 30, 59)
    assert (event.camera, event.start_time) == ("door", "2026-03-01T12:00:01.000+00:00")


def test_numbered_files_have_no_wall_clock_times():
    (recording,) = join_files([make_file("f0", 60), make_file("f1", 60)])
    event = make_event(recording, 70, 80)
    assert (event.video, event.camera, event.start_time, event.end_time) == ("f1", "door", "", "")


@pytest.mark.parametrize("starts_s", [None, [0, 6, 12]], ids=["numbered", "timed"])
def test_the_id_survives_a_move_later_files_and_a_later_end(starts_s):
    files = [make_file(f"f{index}", 180) for index in range(3)]
    moved_files = [replace(f, name=f"door/{f.name}", path=Path("/new", f.name)) for f in files]
    (earlier,) = join_files(files[:2], starts_s and starts_s[:2])
    (later,) = join_files(moved_files, starts_s)
    later_event = make_event(later, 300, 400, category="Fighting")
    assert make_event(earlier, 300, 359).event_id == later_event.event_id


def test_ids_differ_between_detectors_cameras_and_starts():
    (door,), (yard,) = join_spans(*CONTIGUOUS), join_spans(*CONTIGUOUS, camera="yard")
    events = [
        make_event(door, 10, 20),
        make_event(door, 11, 20),
        make_event(door, 190, 200),
        make_event(yard, 10, 20),
        make_event(door, 10, 20, bank="other"),
        make_event(door, 10, 20, method="mine"),
        make_event(make_file("a/clip", 30), 10, 20),
        make_event(make_file("b/clip", 30), 10, 20),
    ]
    assert len({event.event_id for event in events}) == len(events)


def test_an_event_is_split_among_the_files_that_show_it():
    (recording,) = join_spans((0, 6), (6, 8), (12, 6), (18, 6))
    parts = split_event(make_event(recording, 300, 449), FileIndex({"f0": recording}))
    assert [(p.video, p.start_s, p.end_s, p.start_frame, p.end_frame) for p in parts] == [
        ("f1", 4, 8, 120, 239),
        ("f2", 0, 3, 0, 89),
    ]


def test_the_record_appends_the_new_columns():
    (recording,) = join_spans(*CONTIGUOUS)
    record = build_event_record(make_event(recording, 10, 20), make_findings())
    assert list(record) == EVENT_COLUMNS and EVENT_COLUMNS[-8:-3] == NEW_FIELDS
    assert json.loads(json.dumps(record))["sentence_2"] is None


def test_findings_without_the_new_fields_open(tmp_path):
    event = vars(make_event(make_file("clip", 30), 10, 20))
    released_event = {key: value for key, value in event.items() if key not in NEW_FIELDS}
    bank = vars(make_findings()) | {"events": [released_event]}
    path = tmp_path / "findings.json"
    path.write_text(json.dumps({"videos": ["clip"], "banks": {"bank": bank}}))
    (restored,) = read_findings(path).events
    assert (restored.start_frame, restored.camera) == (10, "")


def test_an_event_that_moves_into_the_next_file_is_neither_lost_nor_gained(tmp_path):
    (recording,) = join_spans(*CONTIGUOUS)
    write_event_set(tmp_path / "events.json", make_event_set(recording, (170, 250)))
    baseline = read_event_set(tmp_path / "events.json")
    matches = match_events(baseline, make_event_set(recording, (186, 250)))
    assert (matches.lost, matches.gained) == ([], [])
    assert [event.video for event in matches.resized] == ["f1"]


def test_a_labelled_anomaly_that_spans_files_is_one_anomaly():
    (recording,) = join_spans(*CONTIGUOUS)
    files, frames = FileIndex({"f0": recording}), np.arange(720)
    labels = files.split_arrays({"f0": (frames >= 150) & (frames < 450)})
    truth = GroundTruth(labels, {name: ["Arson"] for name in ("f0", "f1", "f2")})
    metrics = EventEvaluator(files, truth).compute_metrics(make_event_set(recording, (200, 259)))
    assert metrics["event_recall"] == metrics["category_accuracy"] == 1
    assert metrics["temporal_iou"] == pytest.approx(60 / 300)


def test_labelled_clips_with_a_gap_between_them_are_separate_anomalies():
    (recording,) = join_spans((0, 6), (60, 6))
    truth = GroundTruth({name: np.ones(180, bool) for name in ("f0", "f1")}, {})
    evaluator = EventEvaluator(FileIndex({"f0": recording}), truth)
    metrics = evaluator.compute_metrics(make_event_set(recording, (180, 359)))
    assert metrics["event_recall"] == metrics["temporal_iou"] == 0.5


@pytest.mark.parametrize(
    ("second_start_s", "second_category"), [(60, "Arson"), (6, "Fighting")], ids=["gap", "category"]
)
def test_a_file_with_a_label_of_its_own_has_its_own_category(second_start_s, second_category):
    (recording,) = join_spans((0, 6), (second_start_s, 6))
    labels = {name: np.zeros(180, bool) for name in ("f0", "f1")}
    truth = GroundTruth(labels, {"f0": ["Arson"], "f1": [second_category]}, frame_level=False)
    event_set = replace(make_event_set(recording, (10, 20)), categories=["Arson", "Fighting"])
    metrics = EventEvaluator(FileIndex({"f0": recording}), truth).compute_metrics(event_set)
    assert metrics["category_accuracy"] == 0.5


@pytest.mark.parametrize(
    ("frame_level", "expected"), [(True, "anomaly"), (False, "anomalous_video")]
)
def test_an_event_is_labelled_by_the_later_files_that_it_reaches(frame_level, expected):
    (recording,) = join_spans(*CONTIGUOUS)
    files = FileIndex({"f0": recording})
    labels = {name: np.full(180, frame_level and name == "f1") for name in files.files}
    evaluator = EventEvaluator(files, GroundTruth(labels, {"f1": ["Arson"]}, frame_level))
    events = make_event_set(recording, (100, 120), (170, 190)).events
    assert [evaluator.get_label(event, 180) for event in events] == ["false_alarm", expected]


def test_a_label_on_overlapped_frames_counts():
    (recording,) = join_spans((0, 6), (4, 6))
    labels = {"f0": np.zeros(180, bool), "f1": np.arange(180) < 30}
    joined_labels = FileIndex({"f0": recording}).join_labels(labels)["f0"]
    assert np.flatnonzero(joined_labels).tolist() == list(range(120, 150))
    assert not labels["f0"].any()
