"""The limit or threshold at which normal footage raises a chosen number of false alarms."""

import math
from collections.abc import Callable
from decimal import Context, Decimal
from typing import NamedTuple

import numpy as np

from nova_vad.events.scored_videos import ScoredVideoSet
from nova_vad.events.spans import TimeIntervals, find_merged_runs
from nova_vad.events.strength import find_event_samples
from nova_vad.method.arrays import Array
from nova_vad.scoring.reference_scores import HeldOutScores

# Without this bound, one alarm that lasts for hours would satisfy any rate.
MAX_FLAGGED_FRACTION = 0.1
STEPS_PER_UNIT = 100
MAX_THRESHOLD_CANDIDATES = 400
DISTANCE_STEPS_PER_UNIT = 1000
# The samples of a still reference are nearly equal, so that any noise would exceed their scores.
MIN_REFERENCE_THRESHOLD = 0.02


class Calibration(NamedTuple):
    """A limit or threshold, a sentence on its origin, and a warning if it misses the rate."""

    limit: float
    origin: str
    warning: str | None


def calibrate_limit(
    normal_videos: ScoredVideoSet, alarms_per_hour: float, merge_gap_s: float
) -> Calibration:
    """Find the lowest limit at and above which normal footage stays within a false alarm rate.

    Args:
        normal_videos: The scores of footage without anomalies.
        alarms_per_hour: The maximum rate.
        merge_gap_s: Events that are separated by less than this many seconds are merged.

    Returns:
        A limit with two decimals, of at least 0.01.
    """
    # Events change only where the limit crosses a strength. The limit stays above 0, where the
    # normal side fits as well as the anomaly side.
    steps = np.floor(normal_videos.levels.strength * STEPS_PER_UNIT + 1e-6)
    limits = np.unique(np.r_[steps, steps + 1, 1].clip(1))[::-1] / STEPS_PER_UNIT
    timeline = normal_videos.timeline

    def measure_alarms(limit: float) -> Array:
        first, last = find_event_samples(normal_videos.levels, timeline, limit, merge_gap_s)
        return timeline.end_s[last] - timeline.start_s[first]

    return _search_level("limit", limits, measure_alarms, normal_videos.duration_s, alarms_per_hour)


def calibrate_threshold(
    normal_videos: ScoredVideoSet, alarms_per_hour: float, merge_gap_s: float
) -> Calibration:
    """Calibrate a threshold on the frame scores. The arguments are those of `calibrate_limit`.

    Returns:
        A threshold with six significant digits, just above one of the footage's scores.
    """
    videos = list(normal_videos.videos.values())
    scores = np.sort(np.concatenate([video.curve for video in videos]))[::-1]
    # The scale of the scores is unknown, so the candidates are spaced by rank.
    ranks = np.geomspace(1, len(scores), MAX_THRESHOLD_CANDIDATES).astype(int) - 1
    thresholds = np.unique(list(map(_round_above, scores[ranks].tolist())))[::-1]

    def measure_alarms(threshold: float) -> Array:
        spans = zip(*normal_videos.find_spans_at_threshold(threshold, merge_gap_s), strict=True)
        return np.array(
            [
                videos[index].frames.end_s[last] - videos[index].frames.start_s[first]
                for index, first, last in spans
            ]
        )

    duration_s = normal_videos.duration_s
    return _search_level("threshold", thresholds, measure_alarms, duration_s, alarms_per_hour)


def calibrate_reference_threshold(
    held_out: HeldOutScores, alarms_per_hour: float, merge_gap_s: float
) -> Calibration:
    """Calibrate the method `reference` on a camera's `held_out` scores, as `calibrate_limit` does.

    Returns:
        A threshold with three decimals, of at least `MIN_REFERENCE_THRESHOLD`.
    """
    steps = np.floor(held_out.scores * DISTANCE_STEPS_PER_UNIT + 0.01) + 1
    thresholds = np.unique((steps / DISTANCE_STEPS_PER_UNIT).clip(MIN_REFERENCE_THRESHOLD))[::-1]
    end_s = held_out.durations_s.cumsum()
    timeline = TimeIntervals(end_s - held_out.durations_s, end_s, held_out.segments)

    def measure_alarms(threshold: float) -> Array:
        first, last = find_merged_runs(held_out.scores >= threshold, timeline, merge_gap_s)
        return timeline.end_s[last] - timeline.start_s[first]

    duration_s = min(float(end_s[-1]), held_out.reference_s)
    footage = f"{_format_duration(held_out.reference_s)} of reference footage"
    if duration_s < 0.9 * held_out.reference_s:
        footage = f"{_format_duration(duration_s)} out of {footage}"
    return _search_level(
        "threshold", thresholds, measure_alarms, duration_s, alarms_per_hour, footage
    )


def _round_above(score: float) -> float:
    """Return the next number with six significant digits, and at least 1e-30 above a zero."""
    return float(Context(prec=6, Emin=-25).next_plus(Decimal(math.nextafter(score, math.inf))))


def _search_level(
    rule: str,
    candidates: Array,
    measure_alarms: Callable[[float], Array],
    duration_s: float,
    alarms_per_hour: float,
    footage: str = "",
) -> Calibration:
    """`candidates` descend from one without alarms. `measure_alarms` gives each one's seconds."""
    max_alarms = math.floor(min(alarms_per_hour * duration_s / 3600 + 1e-9, 1e15))
    level, alarm_count, exceeds_fraction = candidates[0], 0, False
    for candidate in candidates[1:]:
        alarms_s = measure_alarms(candidate)
        if len(alarms_s) > max_alarms:
            break
        if exceeds_fraction := float(alarms_s.sum()) > MAX_FLAGGED_FRACTION * duration_s:
            break
        level, alarm_count = candidate, len(alarms_s)
    footage = footage or f"{_format_duration(duration_s)} of normal footage"
    origin = (
        f"The {rule} {level:g} was calibrated on {footage}, "
        f"in which it raises {_format_alarm_count(alarm_count)}."
    )
    rate = f"{_format_alarm_count(alarms_per_hour)} per hour"
    warning = None
    if alarms_per_hour and not max_alarms:
        warning = (
            f"{footage} is too short to show a rate of {rate}, which takes at least "
            f"{_format_duration(3600 / alarms_per_hour)}. Other normal footage may raise many more."
        )
    elif exceeds_fraction:
        warning = (
            f"The {rule} is higher than {rate} would allow, so that "
            f"at most {MAX_FLAGGED_FRACTION:.0%} of the normal footage lies in events."
        )
    return Calibration(float(level), origin, warning)


def _format_alarm_count(count: float) -> str:
    return f"{count:g} false alarm{'' if count == 1 else 's'}"


def _format_duration(seconds: float) -> str:
    unit, unit_s = ("h", 3600) if seconds >= 3600 else ("min", 60) if seconds >= 60 else ("s", 1)
    return f"{round(seconds / unit_s, 1):g} {unit}"
