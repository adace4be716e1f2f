"""Frame times, and the frame rate and the pauses that follow from them."""

from array import array

import numpy as np
from numpy.typing import ArrayLike, NDArray

# What FFmpeg assumes for a stream that declares no rate.
DEFAULT_FPS = 25.0
# A longer backward step is a clock reset, as in concatenated recordings; a shorter one is jitter.
MAX_JITTER_SECONDS = 0.25
# A pause is at least this long, both in seconds and in median frame intervals.
MIN_PAUSE_SECONDS = 2
MIN_PAUSE_INTERVALS = 10
# An idle camera records single frames this far apart. A longer interval can only be a pause.
MIN_IDLE_SECONDS, MAX_IDLE_SECONDS = 1, 120
# A gap is MIN_GAP_RATIO times the GAP_QUANTILE of the intervals. Long intervals that are more
# frequent belong to a variable frame rate.
MIN_GAP_RATIO = 1.751  # not a ratio of small tick counts, at which rounding errors would decide
GAP_QUANTILE = 0.98
# The number of preceding frames whose rate extrapolates a missing timestamp.
MIN_HISTORY_FRAMES, MAX_HISTORY_FRAMES = 8, 256


class FrameClock:
    """Converts timestamps to `times` that start at 0 and never decrease.

    Args:
        header_fps: The rate for frames without timestamps, until enough frames have one.
    """

    def __init__(self, header_fps: float) -> None:
        self.times = array("d")
        self._header_fps = header_fps
        self._origin: float | None = None

    def add_frame(self, timestamp: float | None) -> float:
        """Append the next frame's time to `times`.

        Args:
            timestamp: The frame's timestamp in seconds, or None if it has none.

        Returns:
            The frame's time in seconds.
        """
        if timestamp is None:
            time = self._estimate_next_time()
        else:
            previous = self.times[-1] if self.times else 0.0
            if self._origin is None or timestamp - self._origin < previous - MAX_JITTER_SECONDS:
                self._origin = timestamp - self._estimate_next_time()
            time = max(timestamp - self._origin, previous)
        self.times.append(time)
        return time

    def _estimate_next_time(self) -> float:
        if self._origin is None:
            return len(self.times) / self._header_fps
        history, fps = self.times[-MAX_HISTORY_FRAMES:], self._header_fps
        if len(history) >= MIN_HISTORY_FRAMES:
            fps = estimate_frame_rate(history, fps)
        return history[-1] + 1 / fps


def find_pauses(times: ArrayLike) -> NDArray[np.intp]:
    """Find where the recording was paused. A time-lapse and an idle camera have no pauses.

    Args:
        times: Non-decreasing frame times in seconds, of shape (T,).

    Returns:
        The index of the first frame after each pause, ascending.
    """
    intervals = np.diff(np.asarray(times, float))
    pause_indices, _ = _classify_long_intervals(intervals)
    return 1 + pause_indices


def find_gaps(times: ArrayLike) -> NDArray[np.intp]:
    """Find the pauses, and the rare shorter gaps that dropped frames leave.

    Args:
        times: Non-decreasing frame times in seconds, of shape (T,).

    Returns:
        The index of the first frame after each gap, ascending.
    """
    intervals = np.diff(np.asarray(times, float))
    pause_indices, idle_indices = _classify_long_intervals(intervals)
    max_regular = _compute_quantile(np.delete(intervals, pause_indices), GAP_QUANTILE)
    outlier_indices = np.flatnonzero(intervals > MIN_GAP_RATIO * max_regular)
    return 1 + np.union1d(pause_indices, np.setdiff1d(outlier_indices, idle_indices))


def estimate_frame_rate(times: ArrayLike, default_fps: float = DEFAULT_FPS) -> float:
    """Estimate the mean frame rate while the camera was recording, which excludes the gaps.

    The time in which a camera idles at a low rate counts as recording.

    Args:
        times: Non-decreasing frame times in seconds, of shape (T,).
        default_fps: The result if no time passes between the frames.

    Returns:
        Frames per second. If a standard rate, such as 25, 29.97 or 12.5, lies within the
        uncertainty that jitter or a coarse clock causes, it is exactly that rate.
    """
    gap_ends = find_gaps(times)
    intervals = np.delete(np.diff(np.asarray(times, float)), gap_ends - 1)
    seconds = float(intervals.sum())
    if seconds <= 0:
        return default_fps
    rate = float(f"{len(intervals) / seconds:.9g}")  # removes the rounding error of the sum
    # Between two gaps, only the errors of the first and last frames' times do not cancel.
    uncertainty = rate * (float(np.ptp(intervals)) * (len(gap_ends) + 1) / seconds + 1e-8)
    standard_rates = (round(rate), round(rate * 1.001) * 1000 / 1001, round(rate * 2) / 2)
    matches = (fps for fps in standard_rates if fps and abs(fps - rate) <= uncertainty)
    return float(next(matches, rate))


def _classify_long_intervals(
    intervals: NDArray[np.float64],
) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Return the indices of the pauses, and of the intervals in which the camera was idle."""
    no_indices = np.empty(0, np.intp)
    if not (is_long := intervals >= MIN_PAUSE_SECONDS).any():
        return no_indices, no_indices
    is_outlier = intervals >= MIN_PAUSE_INTERVALS * _compute_quantile(intervals, 0.5)
    is_sparse = is_outlier & (intervals >= MIN_IDLE_SECONDS) & (intervals <= MAX_IDLE_SECONDS)
    # A pause lies between frames at the full rate; an idle camera has consecutive long intervals.
    is_consecutive = is_sparse & (
        np.append(is_sparse[1:], False) | np.append(False, is_sparse[:-1])
    )
    idle_seconds = _compute_quantile(intervals[is_consecutive], 0.5)
    # Between two active periods, the same camera can also idle for a single interval.
    max_ratio = np.where(is_consecutive, MIN_PAUSE_INTERVALS, MIN_GAP_RATIO)
    is_idle = is_sparse & (intervals < max_ratio * idle_seconds)
    # Slow intervals that are all too short for a pause remain subject to the rule for gaps.
    idle_indices = np.flatnonzero(is_idle) if (is_idle & is_long).any() else no_indices
    return np.flatnonzero(is_long & is_outlier & ~is_idle), idle_indices


def _compute_quantile(intervals: NDArray[np.float64], quantile: float) -> float:
    positive = intervals[intervals > 0]  # frames that share a timestamp say nothing of the rate
    return float(np.quantile(positive, quantile, method="lower")) if len(positive) else 0.0
