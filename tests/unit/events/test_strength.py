"""The default rule, on synthetic margins at two samples a second."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nova_vad.events.detection import find_events
from nova_vad.events.strength import DEFAULT_LIMIT
from nova_vad.settings import EventSettings
from support.reports import make_curve, make_scored_videos

# Levels that hold for up to 15 seconds each.
MARGINS = st.lists(st.tuples(st.floats(-2, 3), st.integers(1, 30)), min_size=1, max_size=8).map(
    lambda steps: np.repeat(*zip(*steps, strict=True))
)


def find_spans(margin, limit=None, **options):
    result = find_events(
        make_scored_videos({"clip": margin}, **options), EventSettings(limit=limit)
    )
    return [(event.start_frame, event.end_frame) for event in result.events]


def to_approximate(*expected):
    return [pytest.approx(span, abs=1) for span in expected]


@pytest.mark.parametrize("baseline", [-1, 0, 1.2])
@pytest.mark.parametrize("limit", [0.5, None, 2])
def test_extent_follows_the_peak_whatever_the_scene_and_the_limit(baseline, limit):
    result = find_spans(make_curve(200, (100, 119, 2.5), floor=baseline), limit)
    assert [span for span in result if 60 < span[0] < 140] == to_approximate((100, 119))


def test_a_rise_counts_towards_strength():
    assert find_spans(np.full(200, 1.1)) == []
    assert find_spans(make_curve(200, (100, 119, 1.1), floor=0)) == to_approximate((100, 119))


def test_a_large_event_does_not_hide_a_small_one_a_minute_away():
    margin = make_curve(400, (100, 119, 20), (240, 249, 1.2))
    assert find_spans(margin) == to_approximate((100, 119), (240, 249))


@pytest.mark.parametrize("samples", [1, 5, 60, 2000])
def test_an_anomaly_that_fills_the_clip_is_one_event(samples):
    margin = np.random.default_rng(0).normal(1.8, 0.05, samples)
    assert find_spans(margin) == [(0, samples - 1)]


def test_the_event_is_where_the_scene_moves():
    margin, motion = make_curve(200, (100, 129, 2)), make_curve(200, (100, 109, 0.2), floor=0)
    assert find_spans(margin) == to_approximate((100, 129))
    [(first, last), *_] = find_spans(margin, motion=motion)
    assert (first, last) == pytest.approx((100, 109), abs=2)


@given(MARGINS, st.floats(0.1, 3))
def test_events_are_ordered_apart_and_strong_enough(margin, limit):
    events = find_events(make_scored_videos({"clip": margin}), EventSettings(limit=limit)).events
    seconds = [second for event in events for second in (event.start_s, event.peak_s, event.end_s)]
    assert seconds == sorted(seconds)
    assert all(0 <= second <= len(margin) / 2 for second in seconds)
    assert all(np.subtract(seconds[3::3], seconds[2:-1:3]) >= 1)
    assert all(event.strength >= limit - 1e-4 for event in events)


@given(MARGINS, st.floats(0.1, 3), st.floats(0, 2))
def test_a_higher_limit_flags_no_new_frame(margin, limit, increment):
    lower = find_spans(margin, limit)
    for first, last in find_spans(margin, limit + increment):
        assert any(start <= first and last <= end for start, end in lower)


@given(MARGINS, MARGINS, MARGINS)
def test_footage_a_minute_away_changes_nothing(margin, before, after):
    baseline = np.full(120, -1.0)
    alone = np.concatenate([baseline, margin, baseline])
    joined = np.subtract(find_spans(np.concatenate([before, alone, after])), len(before))
    inside = [tuple(span) for span in joined if 60 < span[0] < len(alone) - 60]
    assert inside == find_spans(alone)


@given(MARGINS, MARGINS)
def test_a_pause_splits_a_recording_like_two_files(one, other):
    one, other = np.repeat(one, 2), np.repeat(other, 2)
    times = np.r_[np.arange(len(one)), 9000 + np.arange(len(other))] / 2
    later = [(first + len(one), last + len(one)) for first, last in find_spans(other)]
    assert find_spans(np.r_[one, other], times=times) == find_spans(one) + later


@given(MARGINS, MARGINS)
def test_videos_do_not_affect_each_other(one, other):
    together = find_events(
        make_scored_videos({"other": other, "clip": one}), EventSettings()
    ).events
    alone = find_events(make_scored_videos({"clip": one}), EventSettings()).events
    assert tuple(event for event in together if event.video == "clip") == alone


@given(st.floats(-3, DEFAULT_LIMIT - 0.01), st.integers(1, 100))
def test_a_constant_margin_below_the_limit_has_no_event(margin, samples):
    assert find_spans(np.full(samples, margin)) == []
