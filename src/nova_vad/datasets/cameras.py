"""Identify each file's camera and start time from its path. No video is opened."""

import os
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import UTC, datetime, timezone, tzinfo
from itertools import count
from pathlib import Path
from typing import NamedTuple, Self
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from nova_vad.datasets.names import is_benchmark_name
from nova_vad.datasets.search import strip_video_extension
from nova_vad.datasets.time_formats import (
    ParsedPath,
    compile_time_pattern,
    find_date_directories,
    join_directories,
    parse_path,
    parse_utc_offset,
)
from nova_vad.errors import NovaError
from nova_vad.settings import DatasetSettings

Components = tuple[str, ...]


class CameraFile(NamedTuple):
    """A file's camera and start.

    Attributes:
        camera: The camera's name, which may contain slashes.
        start_time: None for a numbered file. Its UTC offset is fixed, so differences are exact
            across a change of daylight saving time.
        resolution_s: The unit to which `start_time` is truncated.
        alternative_time: The later reading of a local time in the repeated hour, until
            `resolve_cameras` has chosen one.
        sequence_number: A counter in the name, beside the time.
    """

    camera: str
    start_time: datetime | None
    resolution_s: float = 1.0
    alternative_time: datetime | None = None
    sequence_number: int | None = None


class _Location(NamedTuple):
    """A file's absolute directory, whose first `root_length` components are its source's."""

    directories: Components
    root_length: int


class CameraIdentifier:
    """Identifies files one at a time, with the same result in any order.

    Args:
        sources: The files and directories in which the videos are searched.
        segments: None joins files by time, and False joins none. With True, a directory is one
            camera, unless the format of its names defines several.
        time_pattern: A format to try before the built-in ones. See `compile_time_pattern`.
        timezone: The zone of local times, as for `parse_timezone`. None is the machine's.

    Raises:
        NovaError: If `time_pattern` or `timezone` is invalid.
    """

    def __init__(
        self,
        sources: Sequence[Path],
        segments: bool | None = None,
        time_pattern: str | None = None,
        timezone: str | None = None,
    ) -> None:
        self.segments, self.time_pattern, self.timezone = segments, time_pattern, timezone
        self._zone = parse_timezone(timezone) if timezone is not None else None
        self._user_format = compile_time_pattern(time_pattern) if time_pattern is not None else None
        paths = [Path(source).expanduser().absolute() for source in sources]
        is_directory = {_split_path(path): os.path.isdir(path) for path in paths}  # noqa: PTH112
        self._directory_sources = [source for source in is_directory if is_directory[source]]
        roots = {source if is_directory[source] else source[:-1] for source in is_directory}
        self._name_depth = _find_distinct_depth(roots)
        self._camera_depth = _find_distinct_depth(set(map(_remove_dates, roots)))
        self._locations: dict[str, _Location] = {}
        self._camera_directories: dict[tuple[object, ...], tuple[Components, str]] = {}

    @classmethod
    def from_settings(
        cls, settings: DatasetSettings, sources: Sequence[Path] | None = None
    ) -> Self:
        """Create the identifier of a dataset, or of other `sources` with its settings."""
        segments = False if settings.benchmark or settings.samples else settings.segments
        sources = settings.input_paths if sources is None else sources
        return cls(sources, segments, settings.time_pattern, settings.timezone)

    @property
    def has_several_roots(self) -> bool:
        """Whether `get_video_name` prefixes names with their source."""
        return self._name_depth > 0

    def identify(self, path: Path, stem: str | None = None) -> CameraFile | None:
        """Identify one file.

        Args:
            path: An absolute path, which is a source or lies below one.
            stem: The last component of its video name, if the file has no video extension.

        Returns:
            None if its path joins it to nothing.
        """
        stem = stem or strip_video_extension(path.name)
        if not self.is_joinable(stem):
            return None
        location = self._locate(path)
        if not (parsed := parse_path(location.directories, stem, self._user_format)):
            return CameraFile(self.get_directory_camera(path), None) if self.segments else None
        label = parsed.channel if self.segments else parsed.label
        camera = _join_camera_name(*self._get_camera_directories(location, parsed), label)
        start_time, alternative_time = self._list_readings(parsed.time)
        return CameraFile(
            camera, start_time, parsed.resolution_s, alternative_time, parsed.sequence_number
        )

    def identify_all(self, paths: Mapping[str, Path]) -> dict[str, CameraFile]:
        """Identify the files `paths`, by video name. Those that join nothing are omitted."""
        return {
            name: camera_file
            for name, path in paths.items()
            if (camera_file := self.identify(path, name.rpartition("/")[2]))
        }

    def check_time_pattern(self, paths: Mapping[str, Path]) -> None:
        """Raise a NovaError if `time_pattern` is set and matches none of the videos `paths`."""
        if not self._user_format or self.segments is False:
            return
        for name, path in paths.items():
            stem = name.rpartition("/")[2]
            parsed = parse_path(self._locate(path).directories, stem, self._user_format)
            if parsed and parsed.time_format is self._user_format:
                return
        raise NovaError(
            f"`time_pattern` (--time-pattern) {self.time_pattern!r} gives a date and a time for "
            f"none of the videos, such as {next(iter(paths.values()))}. Correct or remove it."
        )

    def is_joinable(self, stem: str) -> bool:
        """Whether joining is enabled, and `stem` is not that of a benchmark's clip."""
        return self.segments is not False and "__#" not in stem and not is_benchmark_name(stem)

    def get_video_name(self, path: Path, stem: str | None = None) -> str:
        """Return the name of a camera's file, which no other file can change.

        Args:
            path: A file below one of the source directories.
            stem: As for `identify`.
        """
        directories, root_length = self._locate(path)
        start = max(0, root_length - self._name_depth)
        return "/".join([*directories[start:], stem or strip_video_extension(path.name)])

    def is_below_source(self, path: Path) -> bool:
        """Whether `path` lies in a source directory, to which files may be added."""
        directories, root_length = self._locate(path)
        return directories[:root_length] in self._directory_sources

    def get_directory_camera(self, path: Path, label: str = "") -> str:
        """Return the camera of a file that has no time in its path: its directory, and `label`."""
        directories, root_length = self._locate(path)
        start = max(0, root_length - self._name_depth)
        return _join_camera_name(directories[start:], "".join(directories[-1:]), label)

    def localize(self, timestamp: float) -> datetime:
        """Convert a POSIX time to the time zone, with a fixed UTC offset."""
        time = datetime.fromtimestamp(timestamp, UTC).astimezone(self._zone)
        return time.replace(tzinfo=_get_fixed_zone(time), fold=0)

    def _list_readings(self, time: datetime) -> tuple[datetime, datetime | None]:
        if time.tzinfo:
            return self.localize(time.timestamp()), None
        first, second = (time.replace(tzinfo=self._zone, fold=fold).timestamp() for fold in (0, 1))
        if first > second:  # in the missing hour, so the camera still has the earlier offset
            return time.replace(tzinfo=self.localize(second).tzinfo), None
        return self.localize(first), self.localize(second) if first < second else None

    def _locate(self, path: Path) -> _Location:
        directory = os.path.dirname(path)  # noqa: PTH120
        if directory not in self._locations:
            directories = _split_path(directory)
            # As in `search`, the first source that contains a file names it.
            roots = (root for root in self._directory_sources if directories[: len(root)] == root)
            self._locations[directory] = _Location(directories, len(next(roots, directories)))
        return self._locations[directory]

    def _get_camera_directories(
        self, location: _Location, parsed: ParsedPath
    ) -> tuple[Components, str]:
        """Return the directories in the camera's name, and the name to use if it has no other."""
        key = location, parsed.time_format, parsed.time.year, parsed.time.month
        if key not in self._camera_directories:
            directories, root_length = location
            date_indices = _find_date_indices(directories)
            root_indices = [index for index in range(root_length) if index not in date_indices]
            start = min(root_indices[::-1][: self._camera_depth], default=root_length)
            ignored = date_indices | self._find_ignored_indices(directories, parsed)
            retained = {i: name for i, name in enumerate(directories) if i not in ignored}
            self._camera_directories[key] = (
                tuple(name for index, name in retained.items() if index >= start),
                next(reversed(retained.values()), ""),
            )
        return self._camera_directories[key]

    def _find_ignored_indices(self, directories: Components, parsed: ParsedPath) -> set[int]:
        """Find the directories other than dates that change while one camera records."""
        time_format, time = parsed.time_format, parsed.time
        indices = set(range(len(directories) - time_format.directory_count, len(directories)))
        if regex := time_format.ignored_directories:
            indices |= _find_matched_indices(regex.finditer(join_directories(directories)))
        partial_date = re.compile(rf"{time.year}([-_.]?{time.month:02})?")
        for index, name in enumerate(directories):
            if partial_date.fullmatch(name):
                indices.add(index)
                if directories[index + 1 : index + 2] == (f"{time.month:02}",):
                    indices.add(index + 1)
        last_date_index = max(_find_date_indices(directories), default=len(directories))
        for index in range(last_date_index + 1, len(directories)):
            if index not in indices and self._is_hour_directory(directories, index):
                return indices | {index}
        return indices

    def _is_hour_directory(self, directories: Components, index: int) -> bool:
        """A number below a date is an hour, not a channel, if it is the hour of all its files."""
        if not (match := re.fullmatch(r"([0-9]{2})(?:hour)?", directories[index])):
            return False
        try:
            names = os.listdir(join_directories(directories))  # noqa: PTH208
        except OSError:
            return False
        stems = (stem for name in names if (stem := strip_video_extension(name)) != name)
        paths = (parse_path(directories, stem, self._user_format) for stem in stems)
        return all(parsed.time.hour == int(match[1]) for parsed in paths if parsed)


def parse_timezone(name: str) -> tzinfo:
    """Parse the setting `timezone`.

    Args:
        name: An IANA name such as `Europe/Berlin`, `UTC`, or an offset such as `+01:00`.

    Raises:
        NovaError: If `name` is none of these.
    """
    try:
        if re.fullmatch(r"[-+][0-9]{2}:?[0-5][0-9]", name):
            return parse_utc_offset(name)
        return UTC if name.upper() == "UTC" else ZoneInfo(name)
    except ZoneInfoNotFoundError, ValueError, OSError:
        raise NovaError(
            f"`timezone` (--timezone) {name!r} is not a time zone. "
            "Give a name such as Europe/Berlin or UTC, or an offset such as +01:00."
        ) from None


def group_by_camera(cameras: Mapping[str, CameraFile]) -> list[list[str]]:
    """Group files by camera.

    Args:
        cameras: The files, by video name.

    Returns:
        Each camera's video names by start time, or else in natural order. Numbered files are
        never in one list with timed files, nor with those of another directory.
    """
    groups: dict[tuple[str, str | None], list[str]] = defaultdict(list)
    for name in sorted(cameras, key=get_natural_key):
        camera, start_time = cameras[name][:2]
        groups[camera, None if start_time else name.rpartition("/")[0]].append(name)
    return [
        sorted(names, key=lambda name: cameras[name].start_time or 0) for names in groups.values()
    ]


def get_natural_key(name: str) -> tuple[str | int, ...]:
    """Return a sort key that puts `segment2` before `segment10`."""
    parts = re.split(r"([0-9]+)", name)
    return tuple(int(part) if index % 2 else part for index, part in enumerate(parts))


def build_segment_name(start_time: datetime) -> str:
    """Return a stem such as `20250131T120000.123Z`, which means the same in every time zone."""
    time = start_time.astimezone(UTC)
    return f"{time:%Y%m%dT%H%M%S}.{time.microsecond // 1000:03}Z"


def _get_fixed_zone(time: datetime) -> tzinfo:
    return timezone(offset) if (offset := time.utcoffset()) else UTC


def _split_path(path: Path | str) -> Components:
    return Path(os.path.normpath(path)).parts[1:]


def _find_distinct_depth(roots: Collection[Components]) -> int:
    """Return how many last components tell `roots` apart, which is 0 for a single root."""
    if len(roots) < 2:
        return 0
    return next(n for n in count(1) if len({root[-n:] for root in roots}) == len(roots))


def _find_matched_indices(matches: Iterable[re.Match[str]]) -> set[int]:
    """Return the indices of the directories that matches in `join_directories` cover."""
    indices = set[int]()
    for match in matches:
        first = match.string.count("/", 0, match.start() + 1) - 1
        indices.update(range(first, first + match[0].strip("/").count("/") + 1))
    return indices


def _find_date_indices(directories: Components) -> set[int]:
    return _find_matched_indices(find_date_directories(directories))


def _remove_dates(directories: Components) -> Components:
    date_indices = _find_date_indices(directories)
    return tuple(name for index, name in enumerate(directories) if index not in date_indices)


def _join_camera_name(directories: Components, default_name: str, label: str) -> str:
    parts = directories if not label or directories[-1:] == (label,) else (*directories, label)
    return "/".join(parts) or default_name or "camera"
