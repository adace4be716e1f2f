"""Order a camera's files across the start and the end of daylight saving time."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

# Allows for a delayed upload, and is below half of the smallest clock change, 30 minutes.
CLOCK_TOLERANCE_S = 600
# How far a file may start from the end of the previous one, beyond the resolution of its name.
JITTER_S = 0.5
MAX_CHANNELS_PER_COUNTER = 4


class FileTiming(NamedTuple):
    """What a job has read about a file.

    Attributes:
        path: The file.
        duration_s: The time at which its last frame ends.
        creation_time: The result of `read_creation_time`.
    """

    path: Path
    duration_s: float
    creation_time: float | None = None

    def read_modification_time(self) -> float | None:
        """Return the file's modification time in POSIX seconds, or None if it is gone."""
        with suppress(OSError):
            return self.path.stat().st_mtime
        return None


class TimedFile(NamedTuple):
    """A file with a local time in its path, which has two `readings` in the repeated hour."""

    name: str
    readings: tuple[datetime, ...]
    resolution_s: float
    sequence_number: int | None
    timing: FileTiming


class _Interval(NamedTuple):
    start: float
    end: float
    name: str
    reading: datetime


Choices = dict[str, datetime]


def resolve_repeated_hour(
    files: Sequence[TimedFile], other_files: Sequence[TimedFile]
) -> tuple[Choices, list[str]]:
    """Choose a reading for each file of one camera in one repeated hour.

    Args:
        files: The files with two readings.
        other_files: The camera's files with one reading, by start time.

    Returns:
        The start times by name, and the names that no evidence decided. These have their first
        reading, or no start time if that would overlap other files.
    """
    hour_start = min(file.readings[0] for file in files)
    previous_file = next((f for f in reversed(other_files) if f.readings[0] < hour_start), None)
    for choices in (*_choose_by_clocks(files, previous_file), _choose_by_sequence(files)):
        if len(choices) == len(files) and not _has_overlap(files, choices):
            return choices, []
    choices = _choose_by_continuity(files, other_files)
    undecided = {file.name: file.readings[0] for file in files if file.name not in choices}
    if not _has_overlap(files, choices | undecided):
        choices |= undecided
    return choices, list(undecided)


def _estimate_starts(timing: FileTiming) -> list[float | None]:
    """Return the start according to `creation_time` as a start and as an end, and to mtime."""
    end_times = (timing.creation_time, timing.read_modification_time())
    return [timing.creation_time, *(end and end - timing.duration_s for end in end_times)]


def _match_clocks(file: TimedFile) -> list[datetime | None]:
    """Return the reading with which each of `_estimate_starts` agrees."""
    return [
        next(
            (time for time in file.readings if abs(time.timestamp() - start) < CLOCK_TOLERANCE_S),
            None,
        )
        if start
        else None
        for start in _estimate_starts(file.timing)
    ]


def _choose_by_clocks(
    files: Sequence[TimedFile], previous_file: TimedFile | None
) -> Iterator[Choices]:
    """A clock that disagrees with `previous_file` may hold local time as if it were UTC."""
    matches = {file.name: _match_clocks(file) for file in files}
    for index, reference in enumerate(_match_clocks(previous_file or files[0])):
        if reference:
            yield {name: time for name, times in matches.items() if (time := times[index])}


def _choose_by_sequence(files: Sequence[TimedFile]) -> Choices:
    """In the order of a counter, the local time steps back exactly once."""
    numbered = {file.sequence_number: file for file in files if file.sequence_number is not None}
    if not numbered or max(numbered) - min(numbered) > MAX_CHANNELS_PER_COUNTER * len(files):
        return {}
    ordered = [numbered[number] for number in sorted(numbered)]
    steps = [
        index
        for index, (file, next_file) in enumerate(pairwise(ordered), start=1)
        if next_file.readings[0] <= file.readings[0]
    ]
    if len(steps) != 1:
        return {}
    return {file.name: file.readings[index >= steps[0]] for index, file in enumerate(ordered)}


def _choose_by_continuity(files: Sequence[TimedFile], other_files: Sequence[TimedFile]) -> Choices:
    """Extend the footage around the hour by each file that is the only one to follow on."""
    tolerance_s = max(file.resolution_s for file in files) + JITTER_S
    candidates = [_get_interval(file, time) for file in files for time in file.readings]
    by_start, by_end = sorted(candidates), sorted(candidates, key=lambda interval: interval.end)
    starts, ends = [i.start for i in by_start], [i.end for i in by_end]
    choices: Choices = {}

    def find_adjacent(interval: _Interval, is_forward: bool) -> _Interval | None:
        time = interval.end if is_forward else interval.start
        times, intervals = (starts, by_start) if is_forward else (ends, by_end)
        low, high = bisect_left(times, time - tolerance_s), bisect_right(times, time + tolerance_s)
        matches = [match for match in intervals[low:high] if match.name != interval.name]
        matches = [match for match in matches if match.name not in choices]
        return matches[0] if len(matches) == 1 else None

    def extend_chain(interval: _Interval, is_forward: bool) -> None:
        while adjacent := find_adjacent(interval, is_forward):
            choices[adjacent.name], interval = adjacent.reading, adjacent

    # Backward first: if the names of both hours are equal, the second hour overwrote the first.
    for is_forward in (False, True):
        for file in other_files:
            extend_chain(_get_interval(file, file.readings[0]), is_forward)
    for interval in by_start:  # a pair of files that follow on across the clock change itself
        adjacent = None if interval.name in choices else find_adjacent(interval, True)
        if adjacent and adjacent.reading.utcoffset() != interval.reading.utcoffset():
            choices[interval.name] = interval.reading
            extend_chain(interval, True)
            extend_chain(interval, False)
    return choices


def _get_interval(file: TimedFile, reading: datetime) -> _Interval:
    start = reading.timestamp()
    return _Interval(start, start + file.timing.duration_s, file.name, reading)


def _has_overlap(files: Sequence[TimedFile], choices: Mapping[str, datetime]) -> bool:
    """Recorders repeat a second or two at a file's start, which is not counted as an overlap."""
    intervals = sorted(_get_interval(file, choices[file.name]) for file in files)
    return any(
        interval.end - following.start > max(2.0, (interval.end - interval.start) / 4)
        for interval, following in pairwise(intervals)
    )
