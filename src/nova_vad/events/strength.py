"""The default event rule: each sample's strength, and which samples belong to an event.

docs/events.md gives the reasons, and names the videos on which the four constants were chosen.
"""

from typing import NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter1d, maximum_filter1d, minimum_filter1d

from nova_vad.events.spans import TimeIntervals, find_merged_runs
from nova_vad.method.arrays import Array, Indices

DEFAULT_LIMIT = 1.35
SMOOTHING_SIGMA_S = 1.0
WINDOW_RADIUS_S = 10.0
# The weight of a rise in the strength, and the relative height at which an event begins.
RISE_FRACTION = 0.6
GRID_STEP_S = 0.1  # of the uniform time grid for videos with a variable frame rate


class SampleLevels(NamedTuple):
    """The curves of the rule that do not depend on the limit. Shapes (S,)."""

    strength: Array  # the margin, plus a fraction of its rise above the window's minimum
    activity: Array  # the margin times the motion gate
    max_activity: Array  # within the window, as are the next two
    min_activity: Array
    min_gate: Array
    rise: Array  # of the margin above the window's minimum


def compute_levels(margin: Array, gate: Array, samples_per_s: float) -> SampleLevels:
    """Compute the levels of one segment's samples.

    Args:
        margin: Shape (S,).
        gate: The motion gate, shape (S,).
        samples_per_s: The sample rate.

    Returns:
        The smoothed curves and their extrema within `WINDOW_RADIUS_S`.
    """
    curves = np.stack([margin, margin * gate, gate], dtype=np.float64)
    smoothed = gaussian_filter1d(curves, SMOOTHING_SIGMA_S * samples_per_s)
    window = 2 * max(1, round(WINDOW_RADIUS_S * samples_per_s)) + 1
    margin, activity, _ = smoothed
    min_margin, min_activity, min_gate = minimum_filter1d(smoothed, window)
    rise = margin - min_margin
    strength = margin + RISE_FRACTION * rise
    max_activity = maximum_filter1d(activity, window)
    return SampleLevels(strength, activity, max_activity, min_activity, min_gate, rise)


def compute_variable_rate_levels(margin: Array, gate: Array, durations_s: Array) -> SampleLevels:
    """Compute the levels of unevenly spaced samples, on a uniform time grid.

    Args:
        margin: Shape (S,).
        gate: The motion gate, shape (S,).
        durations_s: The seconds that each sample represents, shape (S,).

    Returns:
        The levels at the middle of each sample's interval.
    """
    # The cap keeps a sample's neighbours inside its window, and bounds the size of the grid.
    step_counts = np.minimum(durations_s, WINDOW_RADIUS_S) / GRID_STEP_S
    ends = np.cumsum(step_counts)
    grid = np.arange(int(ends[-1]) + 1) + 0.5
    indices = ends[:-1].searchsorted(grid)
    levels = compute_levels(margin[indices], gate[indices], 1 / GRID_STEP_S)
    middles = (ends - step_counts / 2).astype(int)
    return SampleLevels(*(curve[middles] for curve in levels))


def find_event_samples(
    levels: SampleLevels, timeline: TimeIntervals, limit: float, merge_gap_s: float
) -> tuple[Indices, Indices]:
    """Find the peaks of activity whose strength reaches the limit.

    Args:
        levels: The samples' levels.
        timeline: The samples' intervals.
        limit: The minimum strength of an event.
        merge_gap_s: Peaks that are separated by less than this many seconds are merged.

    Returns:
        The index of each event's first and last sample.
    """
    # A window whose minimum exceeds the limit is itself anomalous, so capping the baseline keeps
    # a long event in one piece. A cap below the default limit would widen every event.
    baseline = np.minimum(levels.min_activity, max(limit, DEFAULT_LIMIT) * levels.min_gate)
    onset = baseline + RISE_FRACTION * (levels.max_activity - baseline)
    # The 1e-6 tolerance prevents rounding errors from splitting a constant curve.
    first, last = find_merged_runs(levels.activity >= onset - 1e-6, timeline, merge_gap_s)
    strong_counts = np.append(0, np.cumsum(levels.strength >= limit))
    is_event = strong_counts[last + 1] > strong_counts[first]
    return first[is_event], last[is_event]
