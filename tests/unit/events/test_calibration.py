import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nova_vad.events.calibration import calibrate_limit, calibrate_threshold
from nova_vad.events.detection import find_events
from nova_vad.settings import EventSettings
from support.reports import make_curve, make_scored_videos


def make_hour_with_peaks(*peaks):
    """Peaks of ten seconds above a margin of 0, so that each one's strength is 1.6 times it."""
    intervals = [(200 * index, 200 * index + 19, peak) for index, peak in enumerate(peaks, 1)]
    return make_scored_videos({"hour": make_curve(7200, *intervals, floor=0)})


@pytest.mark.parametrize(("rate", "limit"), [(0, 3.21), (1, 1.61), (2, 0.81)])
def test_the_limit_lies_just_above_the_first_alarm_too_many(rate, limit):
    result = calibrate_limit(make_hour_with_peaks(0.5, 2, 1, 0.25), rate, 1)
    assert (result.limit, result.warning) == (limit, None)
    assert f"1 h of normal footage, in which it raises {rate} false alarm" in result.origin


def test_one_endless_alarm_does_not_pass_for_a_low_rate():
    result = calibrate_limit(make_scored_videos({"hour": np.full(7200, 1.505)}), 5, 1)
    assert result.limit == 1.51
    assert "at most 10% of the normal footage" in result.warning


def test_footage_too_short_for_one_alarm_gets_none():
    result = calibrate_limit(
        make_scored_videos({"a": np.full(60, 0.625), "b": np.full(120, 0.3)}), 2, 1
    )
    assert result.limit == 0.63
    assert "1.5 min of normal footage is too short" in result.warning
    assert "at least 30 min" in result.warning


def test_a_pause_is_no_footage():
    times = np.r_[np.arange(60), 72_000 + np.arange(60)] / 2
    assert (
        "on 1 min of"
        in calibrate_limit(make_scored_videos({"a": np.zeros(120)}, times=times), 1, 1).origin
    )


def test_the_limit_stays_above_zero():
    assert calibrate_limit(make_scored_videos({"a": np.full(60, -1)}), 1, 1).limit == 0.01


@pytest.mark.parametrize("baseline", [0.3, 1.6])
def test_calibrated_events_keep_their_tight_extent(baseline):
    normal = make_scored_videos({"quiet": np.full(100, baseline)})
    video_set = make_scored_videos({"clip": make_curve(200, (100, 119, 3), floor=baseline)})
    result = find_events(video_set, EventSettings(calibrate="quiet"), normal)
    assert (result.calibrated, result.rule) == (True, "limit")
    assert result.threshold == pytest.approx(baseline + 0.01)
    [event] = result.events
    assert (event.start_frame, event.end_frame) == pytest.approx((100, 119), abs=1)


@settings(max_examples=20)
@given(st.integers(0, 1000), st.integers(0, 4), st.sampled_from([0, 1, 5]))
def test_it_agrees_with_trying_every_limit(seed, max_alarms, gap):
    noise = np.random.default_rng(seed).normal(0, 1, (2, 900))
    normal = make_scored_videos(dict(zip("ab", noise, strict=True)))
    limit = calibrate_limit(normal, 4 * max_alarms, gap).limit
    counts = {
        step: len(normal.find_spans_at_limit(step / 100, gap).first) for step in range(400, 0, -1)
    }
    assert round(limit * 100) - 1 == next(step for step in counts if counts[step] > max_alarms)


@pytest.mark.parametrize(("rate", "threshold"), [(0, 0.200001), (1, 0.100001), (2, 0.0500001)])
def test_the_threshold_lies_just_above_the_first_alarm_too_many(rate, threshold):
    result = calibrate_threshold(make_hour_with_peaks(0.5, 2, 1, 0.25), rate, 1)
    assert (result.limit, result.warning) == (threshold, None)
    assert f"The threshold {threshold} was calibrated on 1 h" in result.origin


@pytest.mark.parametrize("score", [-3e12, -1, 0, 1e-20, 7e9])
def test_a_threshold_is_above_constant_scores_of_any_scale(score):
    normal = make_scored_videos({"hour": np.full(7200, 10.0 * score)})
    threshold = calibrate_threshold(normal, 5, 1).limit
    assert score < threshold == pytest.approx(score, rel=1e-4, abs=1e-29)
