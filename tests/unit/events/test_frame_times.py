"""Events and their metrics when frame times start late or are unevenly spaced."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nova_vad.evaluation.event_metrics import compute_event_metrics
from nova_vad.evaluation.ground_truth import GroundTruth
from nova_vad.events.detection import find_events
from nova_vad.settings import EventSettings
from support.reports import make_curve, make_scored_videos

# One frame in 1.5 s, then 25 fps from 60 to 64 s, then one frame in 1.5 s again.
IDLE_TIMES = np.r_[np.arange(40) * 1.5, 60 + np.arange(100) / 25, 64 + np.arange(40) * 1.5]


def find_bounds(margin, times, fps, **settings):
    video_set = make_scored_videos({"clip": margin}, fps=fps, times=times)
    events = find_events(video_set, EventSettings(**settings)).events
    return [second for event in events for second in (event.start_s, event.end_s)]


@given(st.floats(0, 1e4), st.sampled_from([{}, {"threshold": 0.1}]))
def test_a_late_first_frame_only_shifts_the_events(offset_s, settings):
    margin, times = make_curve(200, (0, 9, 3), (100, 119, 3)), np.arange(200) / 2
    expected = np.add(find_bounds(margin, times, 2, **settings), offset_s)
    assert find_bounds(margin, times + offset_s, 2, **settings) == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("fps", [1.5, 25])
@pytest.mark.parametrize(("start_s", "end_s"), [(15, 21), (60, 64), (94, 100)])
def test_the_rule_counts_seconds_at_a_variable_rate(fps, start_s, end_s):
    margin = 1.3 * ((start_s <= IDLE_TIMES) & (end_s > IDLE_TIMES))
    assert find_bounds(margin, IDLE_TIMES, fps) == pytest.approx([start_s, end_s], abs=0.5)


def test_an_event_lasts_as_long_as_its_frame_is_shown():
    assert find_bounds(make_curve(180, (10, 10, 3)), IDLE_TIMES, 25, threshold=0.1) == [15, 16.5]


def test_event_metrics_weight_frames_by_their_duration():
    video_set = make_scored_videos(
        {"clip": make_curve(180, (0, 0, 3), (36, 139, 3))}, fps=25, times=IDLE_TIMES + 7
    )
    truth = GroundTruth({"clip": make_curve(180, (40, 139, 1), floor=0) > 0}, {})
    findings = find_events(video_set, EventSettings(threshold=0.1))
    row = compute_event_metrics(findings, video_set, truth)
    assert row["temporal_iou"] == pytest.approx(4 / (1.5 + 6 + 4))
    assert row["false_alarms_per_hour"] == pytest.approx(3600 / (60 + 58.54))
