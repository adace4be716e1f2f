"""Settle each file's camera and start time, once a job has read durations and container times."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta
from itertools import groupby, pairwise
from pathlib import Path
from typing import NamedTuple

from nova_vad.datasets.cameras import CameraFile, CameraIdentifier, get_natural_key, group_by_camera
from nova_vad.datasets.clock_changes import FileTiming, TimedFile, resolve_repeated_hour
from nova_vad.datasets.time_formats import LABEL_SEPARATORS

__all__ = ["FileTiming", "ResolvedCameras", "get_counter_camera", "resolve_cameras"]

# Creation times are whole seconds, and dashcams repeat a second at the start of each file.
CREATION_TIME_TOLERANCE_S = 2.0
Timings = Mapping[str, FileTiming]


class ResolvedCameras(NamedTuple):
    """The final camera and start of each file that may be joined, and messages for the user."""

    cameras: dict[str, CameraFile]
    warnings: list[str]


def resolve_cameras(
    identifier: CameraIdentifier, cameras: Mapping[str, CameraFile], timings: Timings
) -> ResolvedCameras:
    """Check the times in paths against durations and clock changes, and add container times.

    Args:
        identifier: The identifier that gave `cameras`.
        cameras: Results of `identify`, or of an earlier call, by video name.
        timings: Every readable video, also those that `cameras` lacks.

    Returns:
        The cameras of those `timings` that have one.
    """
    resolver = _Resolver(identifier, timings, {n: cameras[n] for n in timings if n in cameras})
    for names in group_by_camera(resolver.cameras):
        if resolver.cameras[names[0]].start_time:
            resolver.resolve_missing_hour(names)
            resolver.resolve_repeated_hours(names)
    for names in group_by_camera(resolver.cameras):
        if resolver.cameras[names[0]].start_time:
            resolver.reject_false_times(names)
    resolver.add_creation_times()
    return ResolvedCameras(resolver.cameras, resolver.warnings)


def get_counter_camera(identifier: CameraIdentifier, path: Path, stem: str) -> str:
    """Return the camera of a file without a time in its path, should its container time join it."""
    return identifier.get_directory_camera(path, "_".join(filter(None, _split_counter(stem))))


class _Resolver:
    """The steps of `resolve_cameras`. Each takes one camera's names, and updates `cameras`."""

    def __init__(
        self, identifier: CameraIdentifier, timings: Timings, cameras: dict[str, CameraFile]
    ) -> None:
        self.identifier, self.timings, self.cameras = identifier, timings, cameras
        self.warnings: list[str] = []

    def resolve_missing_hour(self, names: Sequence[str]) -> None:
        """A clock that shows the missing hour was not advanced, and keeps its offset afterwards."""
        times = {name: self._get_start(name) for name in names}
        for time in times.values():
            if time.utcoffset() != self.identifier.localize(time.timestamp()).utcoffset():
                break
        else:
            return
        for name, other_time in times.items():
            if (corrected_time := other_time.replace(tzinfo=time.tzinfo)) >= time:
                self._set_start(name, corrected_time)
        self.warnings.append(
            f"The camera {self.cameras[names[0]].camera} has files in the hour that daylight "
            f"saving time skips, so its later times are read as UTC{time:%:z}. If its clock never "
            f"changes, set `timezone` (--timezone) to {time:%:z}."
        )

    def resolve_repeated_hours(self, names: Sequence[str]) -> None:
        """Choose one reading for each file that has two."""
        if not any(self.cameras[name].alternative_time for name in names):
            return
        camera, files = self.cameras[names[0]].camera, list(map(self._get_timed_file, names))
        other_files = [file for file in files if len(file.readings) == 1]
        ambiguous_files = (file for file in files if len(file.readings) == 2)
        for date, group in groupby(ambiguous_files, lambda file: file.readings[0].date()):
            choices, undecided = resolve_repeated_hour(list(group), other_files)
            for name, time in choices.items():
                self._set_start(name, time)
            if not undecided:
                continue
            consequence = "Their times may be an hour early."
            if undecided[0] not in choices:
                consequence = "They overlap, so each is scored alone."
                for name in undecided:
                    del self.cameras[name]
            self.warnings.append(
                f"The clock of the camera {camera} repeats an hour on {date}, and no metadata, "
                "modification time or sequence number shows the order of "
                f"{len(undecided)} of its files, such as {undecided[0]}. {consequence}"
            )

    def reject_false_times(self, names: Sequence[str]) -> None:
        """Detect times that are those of a session or of an export, and counters read as times."""
        sessions = [list(group) for _, group in groupby(names, self._get_start)]
        split_sessions = list(filter(self._is_split_session, sessions))
        if self.identifier.segments:
            for name, following in (pair for parts in split_sessions for pair in pairwise(parts)):
                duration = timedelta(seconds=self.timings[name].duration_s)
                self._set_start(following, self._get_start(name) + duration)
            # Parallel cameras would hide each other's frames as overlaps.
            if self._count_overlaps(names, min_share=0.5) >= len(names) / 3:
                for name in names:
                    camera = self.identifier.get_directory_camera(self.timings[name].path)
                    self.cameras[name] = CameraFile(camera, None)
            return
        first_names = [session[0] for session in sessions]
        if self._count_overlaps(first_names, min_share=0.75) > max(1, (len(first_names) - 1) / 2):
            self._discard_times(names)
        elif split_sessions:
            self._discard_times([name for parts in split_sessions for name in parts])

    def add_creation_times(self) -> None:
        """Give a start to files that have none, if their container times follow on."""
        groups: dict[str, list[str]] = defaultdict(list)
        for name, timing in self.timings.items():
            stem = name.rpartition("/")[2]
            if name in self.cameras:
                if not self.cameras[name].start_time:
                    groups[self.cameras[name].camera].append(name)
            elif timing.creation_time and self.identifier.is_joinable(stem):
                groups[get_counter_camera(self.identifier, timing.path, stem)].append(name)
        for camera, names in groups.items():
            names.sort(key=get_natural_key)
            starts = _find_creation_starts([self.timings[name] for name in names])
            if self.identifier.segments and None in starts:
                continue  # the directory stays one recording
            for name, start in zip(names, starts, strict=True):
                if start:
                    self.cameras[name] = CameraFile(camera, self.identifier.localize(start))

    def _is_split_session(self, names: Sequence[str]) -> bool:
        """Whether files with one start time differ only in their sequence numbers."""
        numbers = {self.cameras[name].sequence_number for name in names} - {None}
        return len(numbers) > 1 and len(set(map(_split_counter, names))) == 1

    def _count_overlaps(self, names: Sequence[str], min_share: float) -> int:
        """Count the files of whose duration the next one covers at least `min_share`."""
        return sum(
            (self._get_start(following) - self._get_start(name)).total_seconds()
            <= (1 - min_share) * self.timings[name].duration_s
            for name, following in pairwise(names)
        )

    def _discard_times(self, names: Sequence[str]) -> None:
        for name in names:
            del self.cameras[name]
        self.warnings.append(
            f"The times in {len(names)} names, such as {names[0]} and {names[1]}, are too close "
            "to be one camera's start times, and are ignored. To join the files in name order, "
            "set `segments` (--segments); for several cameras, `time_pattern` (--time-pattern)."
        )

    def _get_start(self, name: str) -> datetime:
        start_time = self.cameras[name].start_time
        assert start_time is not None
        return start_time

    def _set_start(self, name: str, time: datetime) -> None:
        self.cameras[name] = self.cameras[name]._replace(start_time=time, alternative_time=None)

    def _get_timed_file(self, name: str) -> TimedFile:
        file = self.cameras[name]
        readings = tuple(filter(None, (file.start_time, file.alternative_time)))
        return TimedFile(
            name, readings, file.resolution_s, file.sequence_number, self.timings[name]
        )


def _split_counter(name: str) -> tuple[str, ...]:
    """Return the text before and after the last number of `name`."""
    parts = re.split(r"[0-9]+(?=[^0-9]*$)", name)
    return tuple(part.strip(LABEL_SEPARATORS) for part in parts)


def _find_creation_starts(timings: Sequence[FileTiming]) -> list[float | None]:
    """Return the start of each file whose creation time follows on from a neighbour's.

    Unless half of the files follow on, the times are taken to be those of a copy or transcoding.
    """
    as_starts = [timing.creation_time for timing in timings]
    as_ends = [t.creation_time and t.creation_time - t.duration_s for t in timings]
    # Files of equal durations follow on under both readings. Writing ends at the modification time.
    readings = (
        [as_ends, as_starts] if _is_modified_at_creation(timings[0]) else [as_starts, as_ends]
    )
    starts = max(readings, key=lambda times: len(_find_links(times, timings)))
    links = _find_links(starts, timings)
    if 2 * len(links) < len(timings) - 1:
        return [None] * len(timings)
    return [start if {index - 1, index} & links else None for index, start in enumerate(starts)]


def _find_links(starts: Sequence[float | None], timings: Sequence[FileTiming]) -> set[int]:
    """Return the indices of the files at whose end the next one starts."""
    return {
        index
        for index, (start, following) in enumerate(pairwise(starts))
        if start
        and following
        and abs(following - start - timings[index].duration_s)
        <= min(CREATION_TIME_TOLERANCE_S, timings[index].duration_s / 4)
    }


def _is_modified_at_creation(timing: FileTiming) -> bool:
    if not (timing.creation_time and (modification_time := timing.read_modification_time())):
        return False
    difference_s = abs(modification_time - timing.creation_time)
    return difference_s <= min(CREATION_TIME_TOLERANCE_S, timing.duration_s / 2)
