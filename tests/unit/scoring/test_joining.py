import math
from dataclasses import replace
from datetime import timedelta
from zoneinfo import ZoneInfo

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nova_vad.datasets.cameras import CameraFile
from nova_vad.scoring import joining
from nova_vad.scoring.index import Placement, read_index, write_index
from nova_vad.scoring.joining import describe_joining, join_recordings
from nova_vad.scoring.recordings import FileIndex, find_recording_frames, locate_frame
from nova_vad.video.timestamps import find_pauses
from support.recordings import START, join_files, join_spans, make_file


def list_file_names(recordings):
    return [[file.name for file in recording.files] for recording in recordings]


@given(st.lists(st.integers(31, 400), min_size=2, max_size=30), st.integers(0, 29))
def test_start_times_truncated_to_a_second_give_no_gap_or_overlap(frame_counts, phase):
    files = [make_file(f"f{index}", count) for index, count in enumerate(frame_counts)]
    starts_s = (phase + np.cumsum([0, *frame_counts[:-1]])) // 30
    (recording,) = join_files(files, starts_s.tolist())
    np.testing.assert_allclose(recording.times, np.arange(sum(frame_counts)) / 30, atol=1e-9)


def test_an_apparent_overlap_that_corrects_an_apparent_gap_drops_no_frame():
    (recording,) = join_spans((0, 10), (11, 10), (20, 10), (31, 10), (40, 10))
    assert len(recording.times) == 5 * 300


def test_start_times_in_whole_minutes_give_no_gap_or_overlap():
    files = [make_file(f"f{index}", 90 * 30) for index in range(3)]
    cameras = {
        file.name: CameraFile("door", START + timedelta(minutes=minutes), resolution_s=60)
        for file, minutes in zip(files, [0, 1, 3], strict=True)
    }
    (recording,) = join_recordings(files, cameras)
    np.testing.assert_allclose(recording.times, np.arange(270 * 30) / 30)


def test_a_gap_is_a_pause_of_its_length():
    (recording,) = join_spans((0, 6), (6, 6), (72, 6))
    assert find_pauses(recording.times).tolist() == [360]
    assert recording.times[360] == pytest.approx(72)


def test_an_unreadable_numbered_file_is_a_pause():
    cameras = {f"f{index}": CameraFile("door", None) for index in range(4)}
    (recording,) = join_recordings([make_file(name, 60) for name in ("f0", "f1", "f3")], cameras)
    assert find_pauses(recording.times).tolist() == [120]


@pytest.mark.parametrize("overlap_s", [1, 3])
def test_repeated_seconds_are_in_the_recording_once(overlap_s):
    (recording,) = join_spans(*[(10 * index, 10 + overlap_s) for index in range(3)])
    np.testing.assert_allclose(recording.times, np.arange((30 + overlap_s) * 30) / 30)
    assert find_recording_frames(recording, recording.files[2]).tolist() == list(
        range(600, len(recording.times))
    )


@pytest.mark.parametrize(("start_s", "duration_s"), [(0, 10), (3, 2)])
def test_a_duplicate_or_contained_file_adds_no_frame(start_s, duration_s):
    (recording,) = join_spans((0, 10), (start_s, duration_s), (10, 10))
    frames = find_recording_frames(recording, recording.files[1])
    assert len(recording.times) == 600
    assert frames.tolist() == list(range(30 * start_s, 30 * (start_s + duration_s)))
    assert [locate_frame(recording, frame)[0].name for frame in (299, 300)] == ["f0", "f2"]


def test_another_frame_rate_starts_a_new_recording():
    rates = [30, 29.97, 15, 15]
    files = [make_file(f"f{i}", math.ceil(6 * fps), fps) for i, fps in enumerate(rates)]
    assert list_file_names(join_files(files, [0, 6, 12, 18])) == [["f0", "f1"], ["f2", "f3"]]


def test_the_frame_rate_of_a_few_frames_is_ignored():
    files = [make_file("f0", 90, 15), make_file("f1", 1, 25)]
    assert list_file_names(join_files(files, [0, 6])) == [["f0", "f1"]]


def test_a_long_gap_starts_a_new_recording():
    recordings = join_spans((0, 6), (3 * 3600, 6), (16 * 3600, 6))
    assert list_file_names(recordings) == [["f0", "f1"], ["f2"]]
    assert recordings[1].placement == Placement()
    assert recordings[1].start_time == START + timedelta(hours=16)


def test_a_clip_that_could_lie_between_two_samples_starts_a_new_recording():
    assert list_file_names(join_spans((0, 6), (60, 0.2))) == [["f0"], ["f1"]]


def test_the_content_id_depends_on_how_files_are_joined():
    (contiguous,), (paused,) = join_spans((0, 6), (6, 6)), join_spans((0, 6), (60, 6))
    assert contiguous.content_id != paused.content_id


def test_a_recording_ends_at_its_maximum_length(monkeypatch):
    monkeypatch.setattr(joining, "MAX_RECORDING_HOURS", 12 / 3600)
    recordings = join_spans((0, 6), (6, 6), (12, 6), (18, 6))
    assert list_file_names(recordings) == [["f0", "f1"], ["f2", "f3"]]


def test_a_file_without_a_camera_is_returned_unchanged():
    file = make_file("clip", 30)
    (video,) = join_recordings([file], {})
    assert video is file


@given(st.lists(st.tuples(st.integers(0, 8), st.integers(1, 6)), min_size=2, max_size=8))
def test_splitting_and_joining_frame_values_are_inverses(steps):
    starts_s = np.cumsum([step for step, _ in steps]).tolist()
    (recording,) = join_spans(*zip(starts_s, [duration for _, duration in steps], strict=True))
    files, frames = FileIndex({"f0": recording}), np.arange(len(recording.times))
    by_file = files.split_arrays({"f0": frames})
    assert (np.diff(recording.times) > 0).all()
    assert {name: len(values) for name, values in by_file.items()} == files.frame_counts
    assert files.join_arrays(by_file)["f0"].tolist() == frames.tolist()
    for frame in frames[::29].tolist():
        file, file_frame = locate_frame(recording, frame)
        assert by_file[file.name][file_frame] == frame


def test_a_recording_with_a_missing_file_is_not_joined():
    (recording,) = join_spans((0, 2), (2, 2))
    assert FileIndex({"f0": recording}).join_arrays({"f0": np.zeros(60)}) == {}


def test_the_index_restores_a_recording_and_its_time_zone(tmp_path):
    (recording,) = join_spans((0, 6), (4, 6), (60, 6), zone=ZoneInfo("Europe/Berlin"))
    write_index(tmp_path / "index.h5", [recording, make_file("clip", 30)])
    index = read_index(tmp_path / "index.h5")
    assert list_file_names(index.values()) == [["f0", "f1", "f2"], ["clip"]]
    assert index["f0"].times.tolist() == recording.times.tolist()
    for restored, file in zip(index["f0"].files, recording.files, strict=True):
        assert replace(restored, times=None) == replace(file, times=None)
        assert restored.start_time.tzinfo == ZoneInfo("Europe/Berlin")


def test_one_line_says_what_was_joined():
    videos = [*join_spans((0, 6), (4, 6), (60, 6), (66, 6)), make_file("clip", 30)]
    assert describe_joining(videos) == (
        "Joined 4 files into 1 recording of the camera door, with 1 gap and 1 overlap."
    )
    assert describe_joining(videos[1:]) == ""
