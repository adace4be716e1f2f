"""A camera's joined files on the page, in figures and in rendered videos."""

import base64
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import av
import numpy as np
import pytest
from matplotlib.figure import Figure

from nova_vad.errors import NovaError
from nova_vad.report import details
from nova_vad.report.clock import RecordingClock
from nova_vad.report.details import DetailPacker
from nova_vad.report.rendering import render
from nova_vad.report.timeline import TimelinePlot
from nova_vad.report.video_data import build_video_data
from nova_vad.results.results import open_results
from nova_vad.results.timeline import build_timeline
from support.camera_reports import BERLIN, score_recording, write_recording
from support.recordings import START, join_spans
from support.reports import SyntheticRun, make_curve


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    return write_recording(tmp_path_factory.mktemp("footage"))


@pytest.fixture(scope="module")
def results(tmp_path_factory, recording):
    """One event, from frame 15 in gate/a to frame 44 in gate/c."""
    directory = tmp_path_factory.mktemp("run")
    curves = {"mine": {recording.name: make_curve(90, (15, 44, 0.5))}}
    SyntheticRun(directory, [recording], curves).write_page()
    return open_results(directory)


def decode_floats(text):
    return np.frombuffer(base64.b64decode(text), "<f4")


def list_tick_labels(video):
    axes = Figure().add_subplot()
    TimelinePlot(video, np.zeros(len(video.times)), [], None, 1).draw(axes)
    return [label.get_text() for label in axes.get_xticklabels()]


def test_the_clock_goes_back_within_a_file(recording):
    clock = RecordingClock(recording)
    assert [clock.get_time(time).isoformat() for time in (0, 4.9, 5, 606)] == [
        "2026-10-25T02:59:55+02:00",
        "2026-10-25T02:59:59.900000+02:00",
        "2026-10-25T02:00:00+01:00",
        "2026-10-25T02:10:01+01:00",
    ]
    assert len(clock.intervals) == 2


def test_the_clock_follows_each_files_start_time_and_not_the_sum_of_durations():
    (video,) = join_spans(*[(10.5 * index, 10) for index in range(100)])
    assert RecordingClock(video).get_time(991) == START + timedelta(seconds=99 * 10.5 + 1)


def test_ticks_are_round_local_times_with_the_date_and_the_offset_where_they_change():
    start = datetime(2026, 10, 24, 21, 20, tzinfo=UTC)
    (video,) = join_spans(*[(600 * index, 600) for index in range(30)], start=start, zone=BERLIN)
    assert list_tick_labels(video) == [
        "00:00\n25 Oct\nUTC+2",
        "01:00",
        "02:00",
        "02:00\nUTC+1",
        "03:00",
    ]


def test_ticks_are_not_repeated_when_start_times_are_truncated():
    (video,) = join_spans(*[(int(1.5 * index), 1.5) for index in range(20)])
    assert list_tick_labels(video) == [f"12:00:{second:02}" for second in range(0, 30, 5)]


def test_the_page_lists_a_few_damaged_files_by_name():
    (video,) = join_spans(*[(index, 1) for index in range(6)])
    previews = {file.name: {"file": None, "problem": "No video."} for file in video.files}
    damage = {f"f{index}": ["Cut."] for index in range(1, 6)}
    data = build_video_data(video, previews, "media", {}, damage)
    assert data["damage"] == ["f1: Cut.", "f2: Cut.", "f3: Cut.", "5 files in all."]


@pytest.fixture
def chunked(monkeypatch):
    """A packer of 900 frames in chunks of 96, and its curve."""
    monkeypatch.setattr(details, "CHUNK_FRAMES", 100)
    monkeypatch.setattr(details, "OVERVIEW_BINS", 10)
    (video,) = join_spans((0, 10), (10, 10), (100, 10))
    curve = np.random.default_rng(0).random(900, np.float32)
    return DetailPacker(score_recording(video, curve).videos["f0"], ["Fighting"]), curve


def test_the_chunks_hold_every_frame_and_sample_once(chunked):
    packer, curve = chunked
    chunks = [packer.pack_chunk(index) for index in range(len(packer.chunk_starts))]
    assert np.array_equal(np.concatenate([decode_floats(c["scores"]) for c in chunks]), curve)
    assert sum(len(decode_floats(chunk["strength"])) for chunk in chunks) == 57
    assert packer.pack_detail()["overview"]["chunkStarts"] == [c["start"] for c in chunks]


def test_the_overview_holds_the_maxima_of_bins_that_restart_after_a_gap(chunked):
    packer, curve = chunked
    bins = np.split(curve, sorted([*range(96, 900, 96), 608]))
    assert decode_floats(packer.pack_detail()["scores"]).tolist() == [part.max() for part in bins]


@pytest.mark.parametrize(("name", "as_recording"), [("gate", False), ("c", True)])
def test_a_camera_or_the_option_selects_the_whole_recording(results, name, as_recording):
    timeline = build_timeline(results, name, common_scale=False, as_recording=as_recording)
    assert (timeline.title, len(timeline.curve)) == ("gate, 5 files, 2026-10-25", 90)
    assert [(event.start_frame, event.end_frame) for event in timeline.events] == [(15, 44)]


def test_a_file_has_its_part_of_an_event_that_starts_in_another(results):
    timeline = build_timeline(results, "c", common_scale=False)
    assert (timeline.title, timeline.format_frame_time(0)) == ("gate/c, 2026-10-25", "02:59:58.0")
    assert [(event.start_frame, event.end_frame) for event in timeline.events] == [(0, 14)]
    assert np.flatnonzero(timeline.curve > 0.1).tolist() == list(range(15))


def test_a_camera_with_several_recordings_is_ambiguous(tmp_path):
    videos = join_spans((0, 1), (1, 1), (86_400, 1))
    curves = {"mine": {video.name: make_curve(len(video.times)) for video in videos}}
    SyntheticRun(tmp_path, videos, curves).write_page()
    with pytest.raises(NovaError, match=r"door has 2 recordings, which start with f0, f2\. Give"):
        build_timeline(open_results(tmp_path), "door", common_scale=False)


def test_a_rendered_recording_shows_each_frame_once_and_omits_gaps(results, tmp_path):
    render(build_timeline(results, "gate", common_scale=True), tmp_path / "gate.mp4")
    with av.open(tmp_path / "gate.mp4") as container:
        frames = [(frame.time, frame.to_ndarray(format="gray")) for frame in container.decode()]
    numbers = [(pixels[200, 40::80] > 128) @ 2 ** np.arange(8) for _, pixels in frames]
    assert numbers == list(range(90))
    assert [time for time, _ in frames] == pytest.approx(np.arange(90) / 10, abs=0.002)
    assert frames[31][1][70, 40] < 30 < frames[41][1][70, 40]  # the wide file is not stretched


def test_a_changed_file_of_a_recording_is_rejected(results, tmp_path):
    timeline = build_timeline(results, "gate", common_scale=True)
    *files, last_file = timeline.video.files
    changed_files = (*files, replace(last_file, path=files[0].path))
    timeline = replace(timeline, video=replace(timeline.video, joined_files=changed_files))
    with pytest.raises(NovaError, match="has changed since it was scored"):
        render(timeline, tmp_path / "gate.png")


def test_a_plot_of_hours_keeps_a_one_frame_peak_among_its_maxima():
    (video,) = join_spans((0, 3600), (3600, 3600))
    axes = Figure().add_subplot()
    TimelinePlot(video, make_curve(len(video.times), (150_001, 150_001, 0.5)), [], None, 1).draw(
        axes
    )
    values = axes.lines[0].get_ydata()
    assert (len(values), values.max()) == (600, 0.5)
