"""Time intervals of frames and samples, and spans of consecutive frames."""

from typing import NamedTuple

import numpy as np

from nova_vad.method.arrays import Array, Indices
from nova_vad.video.timestamps import find_pauses

MOMENTS_PER_VIDEO = 3
MOMENT_RADIUS_S = 1.0
MOMENT_SPACING_S = 4.0
MAX_INTERVAL_RATIO = 2.5  # Jitter and single dropped frames stay below this.
_TOLERANCE_S = 1e-6


class TimeIntervals(NamedTuple):
    """When each frame, or each sample, starts and ends.

    `segment` is the index of its segment, which is a part of a video recorded without a pause.
    """

    start_s: Array
    end_s: Array
    segment: Indices


class FrameSpans(NamedTuple):
    """Ranges of frames, ordered by video and time. Indices start at 0; both ends are included."""

    video_index: Indices
    first: Indices
    last: Indices


def build_frame_timeline(times: Array, fps: float) -> TimeIntervals:
    """Compute the interval during which each frame is displayed.

    Args:
        times: Each frame's start in seconds, shape (T,).
        fps: The frame rate.

    Returns:
        Shapes (T,). A frame lasts until the next one; the last of a segment lasts 1 / `fps`.
    """
    start_s, segment_starts = np.asarray(times, np.float64), find_pauses(times)
    end_s, segment = compute_frame_edges(times, fps)[1:], np.zeros(len(times), np.int32)
    if len(segment_starts):
        end_s[segment_starts - 1] = start_s[segment_starts - 1] + 1 / fps
        segment[segment_starts] = 1
        segment.cumsum(out=segment)
    return TimeIntervals(start_s, end_s, segment)


def compute_frame_edges(times: Array, fps: float) -> Array:
    """Append the end of the video to the frame times.

    Args:
        times: Each frame's start in seconds, shape (T,).
        fps: The frame rate, which gives the last frame's duration.

    Returns:
        Seconds, shape (T + 1,).
    """
    return np.append(np.asarray(times, np.float64), float(times[-1]) + 1 / fps)


def compute_recorded_edges(times: Array, fps: float) -> Array:
    """Compute the frame edges on a time axis on which pauses have no width.

    Args:
        times: Each frame's start in seconds, shape (T,).
        fps: The frame rate, which gives the duration of each segment's last frame.

    Returns:
        Seconds, shape (T + 1,). Up to the first pause they equal `compute_frame_edges`.
    """
    edges = compute_frame_edges(times, fps)
    if len(frames := find_pauses(times)):
        pauses_s = np.zeros(len(edges))
        pauses_s[frames] = edges[frames] - edges[frames - 1] - 1 / fps
        edges -= pauses_s.cumsum()
    return edges


def has_variable_rate(intervals_s: Array, nominal_s: float) -> bool:
    """Check whether counting frames or samples would misrepresent time.

    Args:
        intervals_s: The seconds from each frame, or sample, to the next.
        nominal_s: The interval that the video's frame rate implies.

    Returns:
        True if any interval is longer or shorter by more than `MAX_INTERVAL_RATIO`.
    """
    is_longer = intervals_s.max(initial=nominal_s) > nominal_s * MAX_INTERVAL_RATIO
    is_shorter = intervals_s.min(initial=nominal_s) < nominal_s / MAX_INTERVAL_RATIO
    return bool(is_longer or is_shorter)


def find_merged_runs(
    flags: np.ndarray, timeline: TimeIntervals, merge_gap_s: float
) -> tuple[Indices, Indices]:
    """Find runs of true values, and merge nearby runs of the same segment.

    Args:
        flags: One boolean per interval of `timeline`.
        timeline: The intervals of frames or samples.
        merge_gap_s: Runs that are separated by less than this many seconds are merged.

    Returns:
        The first and the last index of each run. No run spans a pause.
    """
    flagged = np.flatnonzero(flags)
    before, after = flagged[:-1], flagged[1:]
    is_long_gap = timeline.start_s[after] - timeline.end_s[before] >= merge_gap_s - _TOLERANCE_S
    is_pause = timeline.segment[after] != timeline.segment[before]
    is_split = (is_long_gap & (after - before > 1)) | is_pause
    return np.append(flagged[:1], after[is_split]), np.append(before[is_split], flagged[-1:])


def find_span_around(frame: int, timeline: TimeIntervals, radius_s: float) -> tuple[int, int]:
    """Find the frames of the same segment that start within `radius_s` of a frame.

    Args:
        frame: The index of the central frame.
        timeline: The intervals of the video's frames.
        radius_s: The maximum distance in seconds.

    Returns:
        The first and the last index.
    """
    times, _, segment = timeline
    first = max(times.searchsorted(times[frame] - radius_s), segment.searchsorted(segment[frame]))
    stop = min(
        times.searchsorted(times[frame] + radius_s, side="right"),
        segment.searchsorted(segment[frame], side="right"),
    )
    return int(first), int(stop) - 1


def find_highest_peaks(curve: Array, times: Array) -> list[int]:
    """Find the highest local maxima that are at least `MOMENT_SPACING_S` apart.

    Args:
        curve: Shape (N,).
        times: The time of each value in seconds.

    Returns:
        Up to `MOMENTS_PER_VIDEO` indices, highest first.
    """
    rises = np.append(True, curve[1:] > curve[:-1])
    falls = np.append(curve[:-1] >= curve[1:], True)
    candidates = np.flatnonzero(rises & falls)
    peaks: list[int] = []
    while len(candidates) and len(peaks) < MOMENTS_PER_VIDEO:
        peaks.append(int(candidates[curve[candidates].argmax()]))
        candidates = candidates[abs(times[candidates] - times[peaks[-1]]) >= MOMENT_SPACING_S]
    return peaks
