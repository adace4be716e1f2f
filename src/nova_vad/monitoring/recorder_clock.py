"""From a stream's timestamps to a continuous time axis, and from that axis to the wall clock."""

import math
from collections import deque

# Larger steps are a reset or a wraparound. A forward step also counts the time that passed.
MAX_BACKWARD_STEP_S, MAX_FORWARD_STEP_S = 1, 10
MIN_FRAME_INTERVAL_S, MAX_FRAME_INTERVAL_S = 0.001, 1

# A correction this small leaves consecutive segments contiguous for `scoring.joining`.
MAX_SLEW_RATE, MAX_SLEW_S = 0.02, 0.5
# Larger errors are corrected at once, which leaves a gap or an overlap.
MAX_LAG_S, MAX_LEAD_S = 5, 60
OFFSET_WINDOW_S = 30  # longer than the bursts in which HLS arrives
MAX_LIVE_SPEED = 2  # a segment that arrives faster than this, relative to real time, is a burst


class StreamClock:
    """Removes the resets and jumps from one connection's timestamps.

    Args:
        frame_interval_s: The estimate to use until two packets have timestamps.
        is_file: Whether forward jumps of any length are pauses, since arrival times say nothing.

    Attributes:
        end_s: The end of the latest frame so far. The first packet is at 0.
    """

    def __init__(self, frame_interval_s: float, is_file: bool = False) -> None:
        self._interval_s, self._is_file = frame_interval_s, is_file
        self._latest_s = -frame_interval_s
        self._shift_s = 0.0
        self._previous: tuple[float, float] | None = None  # decoding timestamp and arrival time

    @property
    def end_s(self) -> float:
        return self._latest_s + self._interval_s

    def add_packet(
        self, pts_s: float | None, dts_s: float | None, is_keyframe: bool, arrival_s: float
    ) -> float:
        """Return the presentation time of the next packet, in decoding order.

        Args:
            pts_s: Its presentation timestamp, if it has one.
            dts_s: Its decoding timestamp, if it has one.
            is_keyframe: A keyframe is always placed after all earlier frames.
            arrival_s: When it was read, by a monotonic clock.
        """
        pts_s = dts_s if pts_s is None else pts_s
        if pts_s is None:
            self._latest_s = self.end_s
            return self._latest_s
        dts_s = pts_s if dts_s is None else dts_s
        is_continuous = False
        if self._previous:
            step_s, elapsed_s = dts_s - self._previous[0], arrival_s - self._previous[1]
            max_step_s = math.inf if self._is_file else elapsed_s + MAX_FORWARD_STEP_S
            is_continuous = -MAX_BACKWARD_STEP_S <= step_s <= max_step_s
            if MIN_FRAME_INTERVAL_S <= step_s <= MAX_FRAME_INTERVAL_S:
                self._interval_s = step_s
        if not is_continuous or (is_keyframe and pts_s + self._shift_s <= self._latest_s):
            self._shift_s = self.end_s - (pts_s if is_keyframe else dts_s)
        self._previous = dts_s, arrival_s
        self._latest_s = max(self._latest_s, pts_s + self._shift_s)
        return pts_s + self._shift_s


class SegmentClock:
    """Gives the segments of one connection their start times, on the clock of the arrival times.

    A packet can only be late, so the smallest recent difference between arrival time and stream
    time is the best estimate of the offset between the two clocks.

    Args:
        previous_end: The end of the camera's last segment, which the first must not overlap.
        is_file: Whether to keep the first offset, since a download has no real-time rate.
    """

    def __init__(self, previous_end: float, is_file: bool = False) -> None:
        self._previous_end, self._is_file = previous_end, is_file
        self._offset: float | None = None
        self._segment_offset = math.inf
        self._recent_offsets: deque[tuple[float, float]] = deque(maxlen=2 * OFFSET_WINDOW_S)
        self._first_arrival_s = self._last_arrival_s = 0.0

    def add_packet(self, time_s: float, arrival_s: float) -> None:
        """Observe a packet of the current segment, with its time from `StreamClock`."""
        if self._segment_offset == math.inf:
            self._first_arrival_s = arrival_s
        self._last_arrival_s = arrival_s
        self._segment_offset = min(self._segment_offset, arrival_s - time_s)

    def estimate_start(self, start_s: float) -> float:
        """Return the start of the current segment, given the stream time of its first packet."""
        if self._offset is not None:
            return start_s + self._offset
        start = start_s + self._segment_offset
        is_overlap = 0 < self._previous_end - start <= MAX_LEAD_S
        return self._previous_end if is_overlap else start

    def finish_segment(self, start_s: float, duration_s: float) -> float:
        """Correct the offset by the current segment's packets, and return that segment's start."""
        self._recent_offsets.append((self._last_arrival_s, self._segment_offset))
        while self._recent_offsets[0][0] < self._last_arrival_s - OFFSET_WINDOW_S:
            self._recent_offsets.popleft()
        if self._offset is None:
            self._offset = self.estimate_start(start_s) - start_s
        elif not self._is_file:
            error_s = min(offset for _, offset in self._recent_offsets) - self._offset
            self._offset += self._limit_correction(error_s, duration_s)
        self._segment_offset = math.inf
        return start_s + self._offset

    def _limit_correction(self, error_s: float, duration_s: float) -> float:
        if error_s > MAX_LAG_S:
            return error_s
        if duration_s > MAX_LIVE_SPEED * (self._last_arrival_s - self._first_arrival_s):
            return 0
        if error_s < -MAX_LEAD_S:
            return error_s
        max_slew_s = min(MAX_SLEW_S, MAX_SLEW_RATE * duration_s)
        return max(-max_slew_s, min(max_slew_s, error_s))
