"""Matching the lines of a file to videos, and converting them to frame labels."""

import numpy as np
import pytest

from nova_vad.datasets.annotation_file import read_annotations
from nova_vad.datasets.annotations import (
    VideoAnnotation,
    label_videos,
    match_annotations,
)
from nova_vad.datasets.names import find_video
from nova_vad.errors import NovaError


@pytest.fixture
def match(tmp_path):
    """Line n gives its video an event at frame n. Returns each video's line numbers."""

    def match_lines(queries, names, **options):
        lines = (f"{name}\tFire\t{n}\t{n}\t-1\t-1" for n, name in enumerate(queries, 1))
        (tmp_path / "labels.txt").write_text("\n".join(lines), encoding="utf-8")
        annotations = match_annotations(read_annotations(tmp_path / "labels.txt"), names, **options)
        return {
            name: [start for start, _ in annotation.intervals]
            for name, annotation in annotations.items()
        }

    return match_lines


@pytest.mark.parametrize(
    ("query", "name"),
    [
        ("a.MP4", "x/a"),
        ("C:\\clips\\x\\a.mp4", "x/a"),
        ("x/a", "part 1/x/a"),
        ("Film.2001", "Film.2001"),
        ("a.mov.mp4", "a.mov"),
        ("a.mov", "x/a.mov"),
        ("a", "a.mp4"),
        ("Testing_Normal/Normal_Videos_903_x264.mp4", "Normal/Normal_Videos_903_x264"),
        ("é", "e\u0301"),
    ],
)
def test_names_that_match(match, query, name):
    assert match([query], [name]) == {name: [1]}


def test_the_longest_match_is_preferred(match):
    assert match(["a", "x/a", "y/a"], ["p/y/a", "x/a", "a"]) == {"a": [1], "x/a": [2], "p/y/a": [3]}


@pytest.mark.parametrize(
    ("queries", "names", "message"),
    [
        (["a", "clip_1"], ["a", "Clip_01"], r"line 2: clip_1 \(.* Clip_01\): matches no video"),
        (["a"], ["x/a", "y/a"], "line 1: a could be x/a or y/a"),
        (["x/a", "y/a"], ["a"], "line 2: y/a and line 1 both match a"),
        (["monday/cam1"], ["tuesday/cam1"], "monday/cam1 .*matches no video"),
        (["east/x/a"], ["west/x/a"], "east/x/a .*matches no video"),
        (["a"], ["a", "b", "c"], r"b, c: not listed; `unlisted: normal`"),
    ],
)
def test_names_that_do_not_match(match, queries, names, message):
    with pytest.raises(NovaError, match=message):
        match(queries, names)


def test_unlisted_videos(match):
    assert match(["a"], ["a", "b"], unlisted="normal") == {"a": [1], "b": []}
    assert match(["a"], ["a", "b_label_A"]) == {"a": [1], "b_label_A": []}
    with pytest.raises(NovaError, match="b_label_G-0-0: not listed"):
        match(["a"], ["a", "b_label_G-0-0"], unlisted="normal")


def test_a_line_of_an_excluded_video_is_not_assigned_to_another(match):
    assert match(["y/a", "x/a"], ["x/a"], excluded=["y/a"]) == {"x/a": [2]}
    assert match(["a"], ["x/a"], excluded=["y/a"]) == {"x/a": [1]}


def list_anomalous_frames(intervals, frame_count, unit="frames", times=None):
    labels = VideoAnnotation(("Fire",), intervals, unit).build_labels(frame_count, times)
    assert labels.shape == (frame_count,) and labels.dtype == bool
    return np.flatnonzero(labels).tolist()


def test_both_ends_count_and_a_slight_overrun_is_clipped():
    assert list_anomalous_frames(((0, 1), (1, 2), (8, 13)), 10) == [0, 1, 2, 8, 9]
    assert list_anomalous_frames((), 10, "seconds") == []


def test_seconds_follow_the_real_times_of_the_frames():
    times = [0, 0.1, 0.2, 1, 2, 3]
    assert list_anomalous_frames(((0.2, 2),), 6, "seconds", times) == [2, 3, 4]
    assert list_anomalous_frames(((1.2, 1.4),), 6, "seconds", times) == [3]
    assert list_anomalous_frames(((3, 4),), 6, "seconds", times) == [5]
    assert list_anomalous_frames(((0.033, 0.067),), 9, "seconds", np.arange(9) / 30) == [1, 2]
    assert list_anomalous_frames(((0, 0.5),), 1, "seconds", [0]) == [0]


def test_every_mismatch_is_listed_in_one_error():
    annotations = {
        "far": VideoAnnotation(("Fire",), ((5, 500),)),
        "fine": VideoAnnotation(("Fire",), ((5, 6),)),
        "after": VideoAnnotation(("Fire",), ((10, 11),)),
        "late": VideoAnnotation(("Fire",), ((0, 5),), "seconds"),
    }
    with pytest.raises(NovaError, match="do not fit") as error:
        label_videos(annotations, dict.fromkeys(annotations, 10), {"late": np.arange(10) / 10})
    (mismatches,) = str(error.value).splitlines()[1:-1]
    assert "far (labels to 500, has 10 frames), after (" in mismatches and "fine" not in mismatches
    assert "late (labels to 5, has 1 seconds)" in mismatches


def test_a_cause_is_stated_once_however_many_lines_share_it(match):
    with pytest.raises(NovaError, match="and 285 more: matches no video") as error:
        match([f"clip{number}" for number in range(290)], [])
    assert len(str(error.value).splitlines()) == 3


def test_a_name_from_a_command_finds_one_video():
    names = ["mon/cam1", "tue/cam1", "tue/gate"]
    assert find_video("gate.mp4", names) == "tue/gate"
    assert find_video("/data/mon/cam1.avi", names) == "mon/cam1"
    with pytest.raises(NovaError, match="could be mon/cam1 or tue/cam1"):
        find_video("cam1", names)
    with pytest.raises(NovaError, match="the nearest is tue/gate"):
        find_video("mon/gate", names)
