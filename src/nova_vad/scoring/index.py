"""A project's index of embedded videos, in which a camera's joined files are one video."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from itertools import groupby
from pathlib import Path
from typing import NamedTuple
from zoneinfo import ZoneInfo

import numpy as np

from nova_vad.method.arrays import Array
from nova_vad.sources.feature_file import FeatureLayout
from nova_vad.store.names import parse_entry_name
from nova_vad.utils.files import compute_digest, memoize_last_call
from nova_vad.utils.record_files import Record, read_records, write_records
from nova_vad.video.regions import WHOLE_FRAME, Region


class Placement(NamedTuple):
    """The position of a file in its recording.

    Attributes:
        frame_offset: The recording's frame index minus the file's, after the overlap.
        time_offset_s: The recording's time minus the file's.
        overlap_count: The number of leading frames that earlier files have already recorded.
    """

    frame_offset: int = 0
    time_offset_s: float = 0.0
    overlap_count: int = 0

    @property
    def first_frame(self) -> int:
        """The recording's index of the file's first frame after the overlap."""
        return self.frame_offset + self.overlap_count


@dataclass(frozen=True)
class IndexedVideo:
    """One file, or one recording of several. `fps` and `times` override those of a store entry.

    A recording has the name, path, entry and start time of its first file.
    """

    name: str
    path: Path  # the video file or frame directory; without `has_video`, equal to `entry`
    entry: Path  # its store entry, its feature file or its sample file
    fps: float
    times: Array  # (T,): each frame's time in seconds; the first may be later than 0
    features: FeatureLayout | None = None  # set if it comes from a feature file
    feature_digest: str | None = None  # `content_id`, unless `entry` is a store entry
    is_exported: bool = False  # whether `entry` is a sample file
    camera: str = ""
    start_time: datetime | None = None  # the wall-clock time at which `times` is 0
    placement: Placement = Placement()  # noqa: RUF009 (a tuple is immutable)
    joined_files: tuple[IndexedVideo, ...] = ()
    window_entry: Path | None = None  # the store entry of its motion windows
    region: Region = WHOLE_FRAME  # the crop and masks with which it was embedded

    @property
    def files(self) -> tuple[IndexedVideo, ...]:
        """The files of a recording, in order. A video that joins nothing is its own only file."""
        return self.joined_files or (self,)

    @property
    def end_s(self) -> float:
        """The time at which the last frame ends."""
        return float(self.times[-1]) + 1 / self.fps

    @property
    def has_video(self) -> bool:
        """Whether `path` can be played. Features and exported samples need not have a video."""
        return self.path != self.entry

    @property
    def content_id(self) -> str | None:
        """A digest of the scored content, which is independent of its path."""
        if self.joined_files:
            return compute_digest([[file.content_id, file.placement] for file in self.joined_files])
        entry_name = parse_entry_name(self.entry)
        return entry_name.video_id if entry_name else self.feature_digest

    def get_clock_time(self, time_s: float) -> datetime | None:
        """Return the wall-clock time `time_s` seconds into a file, or None if it is unknown."""
        if self.start_time is None:
            return None
        instant = self.start_time.astimezone(UTC) + timedelta(seconds=time_s)
        return instant.astimezone(self.start_time.tzinfo)

    def format_clock_time(self, time_s: float) -> str:
        """Return `get_clock_time` in ISO 8601 with its UTC offset, or "" if it is unknown."""
        clock_time = self.get_clock_time(time_s)
        return clock_time.isoformat(timespec="milliseconds") if clock_time else ""


def build_recording(
    files: Sequence[IndexedVideo], fps: float | None = None, stride: int = 1
) -> IndexedVideo:
    """Build the video that consecutive files form.

    Args:
        files: All files of a recording with their placements, or only its trailing files.
        fps: The recording's frame rate. The default is that of `files[0]`.
        stride: Trailing files start at the first frame whose index in the whole recording is a
            multiple of `stride`, so that they keep its sample grid.

    Returns:
        The recording. Its frames count from 0, and its times are those of the whole recording.
    """
    first_file = files[0]
    if len(files) == 1 and first_file.placement == Placement():
        return first_file
    if (first_frame := -(-first_file.placement.first_frame // stride) * stride) > 0:
        files = [_trim_file(file, first_frame) for file in files]
    times = np.concatenate(
        [f.times[f.placement.overlap_count :] + f.placement.time_offset_s for f in files]
    )
    fps = fps or first_file.fps
    return replace(first_file, fps=fps, times=times, joined_files=tuple(files))


def _trim_file(file: IndexedVideo, first_frame: int) -> IndexedVideo:
    """Renumber the recording from `first_frame`, and count the frames before it as overlap."""
    frame_offset, time_offset_s, overlap_count = file.placement
    overlap_count = min(max(overlap_count, first_frame - frame_offset), len(file.times))
    placement = Placement(frame_offset - first_frame, time_offset_s, overlap_count)
    return replace(file, placement=placement)


def format_start_time(start_time: datetime | None) -> str | None:
    """Serialize a time as in RFC 9557, such as `2027-01-09T04:00:00+01:00[Europe/Paris]`."""
    if start_time is None:
        return None
    zone = start_time.tzinfo
    return start_time.isoformat() + (f"[{zone.key}]" if isinstance(zone, ZoneInfo) else "")


def parse_start_time(text: str | None) -> datetime | None:
    """Parse the result of `format_start_time`."""
    if text is None:
        return None
    timestamp, _, zone_name = text.removesuffix("]").partition("[")
    start_time = datetime.fromisoformat(timestamp)
    return start_time.astimezone(ZoneInfo(zone_name)) if zone_name else start_time


def write_index(path: Path, videos: Iterable[IndexedVideo]) -> None:
    """Write an index, with one record per file.

    Args:
        path: The HDF5 file to write.
        videos: The recordings, in the order in which all later stages process them.
    """
    write_records(path, (record for video in videos for record in _build_records(video)))


@memoize_last_call
def read_index(path: Path) -> dict[str, IndexedVideo]:
    """Return the recordings of the index file `path` by name, in the order that it lists."""
    groups = groupby(read_records(path), lambda record: record.get("recording", record["name"]))
    return {name: build_recording(list(map(_parse_record, records))) for name, records in groups}


def _build_records(video: IndexedVideo) -> Iterator[Record]:
    for file in video.files:
        record = vars(file) | {"path": str(file.path), "entry": str(file.entry)}
        del record["joined_files"]
        record["window_entry"] = str(file.window_entry) if file.window_entry else None
        record["region"] = file.region.to_json()
        yield record | {"start_time": format_start_time(file.start_time), "recording": video.name}


def _parse_record(record: Record) -> IndexedVideo:
    return IndexedVideo(
        name=record["name"],
        path=Path(record["path"]),
        entry=Path(record["entry"]),
        fps=record["fps"],
        times=record["times"],
        features=FeatureLayout(*record["features"]) if record.get("features") else None,
        feature_digest=record.get("feature_digest"),
        is_exported=record.get("is_exported", False),
        camera=record.get("camera", ""),
        start_time=parse_start_time(record.get("start_time")),
        placement=Placement(*record.get("placement", ())),
        window_entry=Path(record["window_entry"]) if record.get("window_entry") else None,
        region=Region.from_json(record.get("region")),
    )
