import base64
import json

import numpy as np
import pytest

from nova_vad.events.detection import find_events
from nova_vad.events.spans import compute_frame_edges
from nova_vad.report import details
from nova_vad.report.details import DetailFileWriter, DetailPacker
from nova_vad.report.provenance import get_public_settings
from nova_vad.report.video_data import build_video_data
from nova_vad.report.viewer_data import (
    OUTLINE_POINTS,
    build_bank_data,
    build_outline,
)
from nova_vad.scoring.index import IndexedVideo
from nova_vad.settings import EventSettings, Settings
from support.reports import make_scored_videos


def compute_outline_levels(curve, times):
    packed = build_outline(curve, compute_frame_edges(times, 30))
    return np.frombuffer(base64.b64decode(packed["outline"]), np.uint8)


def test_a_one_frame_peak_survives_in_a_long_video():
    curve = np.zeros(200_000, np.float32)
    curve[150_010] = 0.3
    packed = compute_outline_levels(curve, np.arange(len(curve)) / 30)
    assert (packed.max(), packed.argmax()) == (255, OUTLINE_POINTS * 3 / 4)


def test_curves_are_drawn_by_time_and_not_by_frame():
    packed = compute_outline_levels(np.array([0, 0, 0, 1, 0.0]), np.array([0, 0.1, 0.2, 5, 10]))
    assert not packed[:29].any()
    assert packed[31:59].all()


def test_a_curve_of_zeros_has_a_zero_outline():
    assert not compute_outline_levels(np.zeros(1), np.zeros(1)).any()


def test_only_stale_detail_files_are_deleted(tmp_path, monkeypatch):
    monkeypatch.setattr(details, "DETAIL_CHARACTERS_PER_FILE", 20)
    (tmp_path / "mine.js").touch()
    for run in range(2):
        writer = DetailFileWriter(tmp_path)
        locations = [writer.add({"scores": 10 * run + number}) for number in range(4)]
        writer.finish()
    assert (writer.inline_details, [position for _, position in locations]) == (
        [{"scores": 10}],
        [0, 0, 1, 0],
    )
    assert '{"scores":11},{"scores":12}' in (tmp_path.parent / locations[1][0]).read_text()
    written = {tmp_path.parent / file for file, _ in locations[1:]}
    assert set(tmp_path.iterdir()) == {tmp_path / "mine.js", *written}


def test_public_settings_omit_the_llm_and_other_datasets():
    datasets = {"shown": {"videos": "a"}, "other": {"videos": "secret"}}
    llm = {"base_url": "https://me:SECRET@llm.example/v1"}
    public_settings = get_public_settings(Settings(llm=llm, datasets=datasets), "shown")
    assert "secret" not in json.dumps(public_settings).lower()
    assert "llm" not in public_settings


@pytest.mark.parametrize("seed", range(20))
def test_each_outline_bin_is_the_maximum_of_the_frames_displayed_in_it(seed):
    generator = np.random.default_rng(seed)
    frame_count = generator.integers(1, 200)
    times = generator.uniform(0, 20) + generator.choice([0.04, 3], frame_count).cumsum()
    curve, edges = generator.random(frame_count), compute_frame_edges(times, 30)
    bins = np.linspace(0, edges[-1], OUTLINE_POINTS + 1)
    overlaps = (edges[:-1] < bins[1:, None]) & (edges[1:] > bins[:-1, None])
    expected = 255 * (overlaps * curve).max(axis=1) / curve.max()
    np.testing.assert_allclose(compute_outline_levels(curve, times), expected, atol=0.51)


@pytest.mark.parametrize("offsets", [[0, 0.5, 1, 1.5], [0, 0.5, 3.5, 6.5]])
def test_the_detail_reproduces_times_that_start_after_zero(offsets):
    times = 2 + np.array(offsets)
    video = make_scored_videos({"v": np.ones(4)}, fps=2, times=times).videos["v"]
    detail = DetailPacker(video, ["Fighting"]).pack_detail()
    steps = np.full(3, 1 / detail["fps"])
    if detail["steps"]:
        steps = np.frombuffer(base64.b64decode(detail["steps"]), "<f4")
    assert np.cumsum([detail["start"], *steps]).tolist() == times.tolist()


@pytest.mark.parametrize(("start", "expected_pauses"), [(0, []), (0.04, []), (2, [[0, 2]])])
def test_the_time_before_a_late_first_frame_is_a_pause(tmp_path, start, expected_pauses):
    video = IndexedVideo("v", tmp_path, tmp_path, 10, start + np.arange(60) / 10)
    data = build_video_data(video, {"v": {"file": None, "problem": None}}, "media", {}, {})
    assert (data["pauses"], data["duration"]) == (expected_pauses, start + 6)


@pytest.mark.parametrize("calibrate", [[], ["normal"]])
def test_the_false_alarm_rate_is_listed_only_if_it_was_applied(calibrate):
    settings = Settings(events={"calibrate": calibrate}, datasets={"shown": {"videos": "a"}})
    events = get_public_settings(settings, "shown")["events"]
    assert ("false_alarms_per_hour" in events) == bool(calibrate)


def test_a_pause_has_no_width_in_the_outlines():
    times = np.r_[np.arange(30), 10_000 + np.arange(30)] / 2
    videos = make_scored_videos({"v": np.repeat([0, 3], 30)}, times=times)
    (record,) = build_bank_data(find_events(videos, EventSettings()), videos)["videos"]
    for outline in (record["outline"], record["strength"]["outline"]):
        assert list(base64.b64decode(outline)) == [0] * 30 + [255] * 30
