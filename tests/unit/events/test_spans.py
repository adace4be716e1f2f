import numpy as np
import pytest

from nova_vad.events.spans import (
    build_frame_timeline,
    find_highest_peaks,
    find_merged_runs,
    find_span_around,
)

PAUSED = build_frame_timeline(np.r_[np.arange(20), 1000 + np.arange(20)] / 10, 10)


def make_uniform_timeline(frames, fps):
    return build_frame_timeline(np.arange(frames) / fps, fps)


def find_spans(flags, timeline, gap_s):
    return list(zip(*find_merged_runs(np.array(flags, bool), timeline, gap_s), strict=True))


def test_both_ends_are_included():
    assert find_spans([1, 0, 0, 1, 1, 0, 0, 1], make_uniform_timeline(8, 1), 0) == [
        (0, 0),
        (3, 4),
        (7, 7),
    ]
    assert find_spans([0] * 8, make_uniform_timeline(8, 1), 1) == []


@pytest.mark.parametrize("start", range(1, 40, 3))
@pytest.mark.parametrize(("gap_frames", "events"), [(29, 1), (30, 2)])
def test_only_gaps_shorter_than_the_setting_are_merged(start, gap_frames, events):
    flags = np.ones(100)
    flags[start : start + gap_frames] = 0
    assert len(find_spans(flags, make_uniform_timeline(100, 30), 1)) == events


def test_gaps_are_measured_by_timestamps():
    timeline = build_frame_timeline(np.array([0, 0.1, 0.2, 0.3, 1.5]), 10)
    assert find_spans([1, 0, 1, 0, 1], timeline, 1) == [(0, 2), (4, 4)]


def test_nothing_spans_a_pause():
    assert find_spans(np.ones(40), PAUSED, 1e6) == [(0, 19), (20, 39)]
    assert PAUSED.end_s[[18, 19, 39]] == pytest.approx([1.9, 2, 102])
    assert [find_span_around(frame, PAUSED, 500) for frame in (19, 20)] == [(0, 19), (20, 39)]


def test_highest_peaks_are_true_peaks_and_lie_apart():
    curve = np.interp(np.arange(300), [0, 100, 110, 120, 200, 299], [0, 0.9, 0.7, 0.8, 0.1, 0.3])
    assert find_highest_peaks(curve, np.arange(300) / 10) == [100, 299]
    assert find_highest_peaks(np.zeros(1), np.zeros(1)) == [0]


def test_a_span_stays_inside_the_video():
    assert find_span_around(2, make_uniform_timeline(50, 4), 1) == (0, 6)
    assert find_span_around(49, make_uniform_timeline(50, 4), 1) == (45, 49)
