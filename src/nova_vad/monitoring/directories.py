"""A watched directory: the names, cameras and order of its files."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from nova_vad.datasets.cameras import CameraFile, CameraIdentifier, parse_timezone
from nova_vad.datasets.regions import select_video_region
from nova_vad.datasets.search import VideoCandidate, strip_video_extension
from nova_vad.datasets.start_times import FileTiming, resolve_cameras
from nova_vad.datasets.videos import filter_videos
from nova_vad.scoring.index import format_start_time
from nova_vad.settings import DatasetSettings
from nova_vad.video.regions import WHOLE_FRAME, Region

# The prefixes of the queues' names. The rest is a camera or a directory.
CAMERA_QUEUE, STREAM_QUEUE, NUMBERED_QUEUE, CLIP_QUEUE = "camera:", "stream:", "numbered:", "clips:"
MAX_COUNTER_DIGITS = 20


@dataclass(frozen=True)
class WatchedDirectory:
    """A source directory, or the directory into which the streams are recorded.

    Attributes:
        root: Its absolute path.
        identifier: Finds the cameras, as it would for `detect` on the same sources.
        exclude: The entries of `--exclude`.
        has_streams: Whether `watch` records into it. A visible file is then complete.
    """

    root: Path
    identifier: CameraIdentifier
    exclude: Sequence[str] = ()
    has_streams: bool = False

    def is_excluded(self, path: Path) -> bool:
        """Check whether `exclude` matches the file `path`."""
        if not self.exclude:
            return False
        candidate = VideoCandidate(self.identifier.get_video_name(path), path.suffix, str(path))
        return not filter_videos([candidate], (), self.exclude)

    def identify(self, path: Path, duration_s: float = 0.0) -> CameraFile | None:
        """Return the camera in `path`. In a repeated hour, the file's mtime chooses the time."""
        camera_file = self.identifier.identify(path)
        if camera_file and camera_file.alternative_time:
            timings = {path.name: FileTiming(path, duration_s)}
            cameras, _ = resolve_cameras(self.identifier, {path.name: camera_file}, timings)
            return cameras.get(path.name)
        return camera_file

    def format_start_time(self, start_time: datetime | None) -> str | None:
        """Serialize a start time with the zone of `--timezone`, which events' times then have."""
        if start_time and self.identifier.timezone:
            start_time = start_time.astimezone(parse_timezone(self.identifier.timezone))
        return format_start_time(start_time)

    def get_queue(self, path: Path, camera_file: CameraFile | None) -> str:
        """Return the name of the queue whose files may join `path`."""
        if camera_file and camera_file.start_time:
            return (STREAM_QUEUE if self.has_streams else CAMERA_QUEUE) + camera_file.camera
        return (NUMBERED_QUEUE if camera_file else CLIP_QUEUE) + str(path.parent)


def find_directory(directories: Sequence[WatchedDirectory], path: str) -> WatchedDirectory | None:
    """Return the first of `directories` that contains `path`."""
    return next((d for d in directories if path.startswith(os.path.join(d.root, ""))), None)  # noqa: PTH118


def find_region(
    directories: Sequence[WatchedDirectory], dataset: DatasetSettings, path: Path
) -> Region:
    """Return the crop and masks of the file `path`, which has none outside `directories`."""
    if not (directory := find_directory(directories, str(path))):
        return WHOLE_FRAME
    identifier = directory.identifier
    return select_video_region(dataset, identifier, identifier.get_video_name(path), path)


def build_sort_key(path: Path, camera_file: CameraFile | None) -> str:
    """Return text that sorts like `group_by_camera`: the start time, a space, and the name."""
    start_time = camera_file and camera_file.start_time
    stem = strip_video_extension(path.name)
    name = re.sub(r"[0-9]+", lambda match: match[0].zfill(MAX_COUNTER_DIGITS), stem)
    return f"{start_time.timestamp():016.3f} {name}" if start_time else f" {name}"


def get_start_key(sort_key: str) -> str:
    """Return the part of a sort key that gives the start time, which may be empty."""
    return sort_key.partition(" ")[0]


def is_ordered(queue: str) -> bool:
    """Check whether the files of `queue` are joined in the order of their sort keys."""
    return not queue.startswith(CLIP_QUEUE)


def get_queue_title(queue: str) -> str:
    """Return the camera or the directory of `queue`, for messages."""
    return queue.partition(":")[2]
