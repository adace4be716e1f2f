"""The wall-clock time along a recording's time axis."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from datetime import datetime, timedelta, timezone
from math import ceil, floor
from typing import NamedTuple

import numpy as np

from nova_vad.method.arrays import Array
from nova_vad.scoring.index import IndexedVideo

TOLERANCE_S = 1e-3


class ClockInterval(NamedTuple):
    """A part of a recording in which the clock runs evenly. It lasts until the next one.

    Attributes:
        start_s: Its start on the recording's axis.
        timestamp: The same instant as POSIX time.
        utc_offset_s: The camera's local time minus UTC.
    """

    start_s: float
    timestamp: float
    utc_offset_s: int


class RecordingClock:
    """Each moment has the time of the file that shows it, in the camera's time zone.

    Args:
        recording: A recording with a `start_time`.

    Attributes:
        intervals: In order. A new one starts where a file's start time deviates from the earlier
            files' durations, and where the UTC offset changes.
        spans_days: Whether the recording ends on another date than it starts.
        has_offset_change: Whether the UTC offset changes, as it does for daylight saving.
    """

    def __init__(self, recording: IndexedVideo) -> None:
        self.intervals: list[ClockInterval] = []
        for file in recording.files:
            for interval in _iterate_file_intervals(file):
                if not self.intervals or not _is_continuation(self.intervals[-1], interval):
                    self.intervals.append(interval)
        self._starts, self._timestamps, self._utc_offsets = np.array(self.intervals).T
        first_date, last_date = (self.get_time(time).date() for time in recording.times[[0, -1]])
        self.spans_days = first_date != last_date
        self.has_offset_change = bool(np.ptp(self._utc_offsets))

    def convert_times(self, times: Array) -> tuple[Array, Array]:
        """Return the POSIX time and the UTC offset in seconds at the recording's `times`."""
        indices = (self._starts.searchsorted(times, side="right") - 1).clip(0)
        return times - self._starts[indices] + self._timestamps[indices], self._utc_offsets[indices]

    def get_time(self, time_s: float) -> datetime:
        """Return the local time at `time_s` on the recording's axis, to the millisecond."""
        (timestamp,), (utc_offset_s,) = self.convert_times(np.array([time_s]))
        return datetime.fromtimestamp(round(timestamp, 3), timezone(timedelta(0, utc_offset_s)))

    def format_context(self, time: datetime) -> list[str]:
        """Return the date and the UTC offset of `time`, each only if it varies in the recording."""
        sign, hours, minutes = re.findall(r"[+-]|\d\d", f"{time:%z}")[:3]
        zone = f"UTC{sign}{int(hours)}:{minutes}".removesuffix(":00")
        return [f"{time.day} {time:%b}"] * self.spans_days + [zone] * self.has_offset_change


def _iterate_file_intervals(file: IndexedVideo) -> Iterator[ClockInterval]:
    """Yield the interval that `file` starts, and another if the UTC offset changes within it."""
    times = file.times[file.placement.overlap_count :]
    if not len(times):
        return

    def build_interval(time_s: float) -> ClockInterval:
        time = file.get_clock_time(time_s)
        assert time, "every file of a recording with a start time has one"
        utc_offset_s = int((time.utcoffset() or timedelta()).total_seconds())
        return ClockInterval(time_s + file.placement.time_offset_s, time.timestamp(), utc_offset_s)

    first, last = build_interval(float(times[0])), build_interval(float(times[-1]))
    yield first
    if first.utc_offset_s != last.utc_offset_s:
        # Offsets change on a whole second.
        file_timestamp = first.timestamp - float(times[0])
        timestamps = range(floor(first.timestamp), ceil(last.timestamp) + 1)
        index = bisect_left(
            timestamps,
            True,
            key=lambda value: (
                build_interval(value - file_timestamp).utc_offset_s != first.utc_offset_s
            ),
        )
        yield build_interval(timestamps[index] - file_timestamp)


def _is_continuation(previous: ClockInterval, interval: ClockInterval) -> bool:
    drift_s = (interval.timestamp - previous.timestamp) - (interval.start_s - previous.start_s)
    return abs(drift_s) < TOLERANCE_S and interval.utc_offset_s == previous.utc_offset_s
