"""Join the readable files of a split into recordings."""

import logging
from collections.abc import Collection, Iterable, Mapping

from nova_vad.datasets.cameras import parse_timezone
from nova_vad.datasets.start_times import FileTiming, resolve_cameras
from nova_vad.pipeline.video_sets import VideoSet
from nova_vad.scoring.index import IndexedVideo
from nova_vad.scoring.joining import join_recordings

logger = logging.getLogger(__name__)


def join_video_set(
    video_set: VideoSet,
    files: Collection[IndexedVideo],
    creation_times: Mapping[str, float | None],
    unreadable_names: Iterable[str] = (),
) -> list[IndexedVideo]:
    """Determine each file's camera and start time, and join the files of each camera.

    Args:
        video_set: The split, which gives the cameras by path.
        files: Its readable files.
        creation_times: The result of `read_creation_time` by name, where it was called.
        unreadable_names: Its other files, which are gaps.

    Returns:
        The recordings and the files that join nothing, sorted by name.
    """
    identifier = video_set.identifier
    timings = {
        file.name: FileTiming(video_set.paths[file.name], file.end_s, creation_times.get(file.name))
        for file in files
    }
    cameras, warnings = resolve_cameras(identifier, video_set.cameras, timings)
    for warning in warnings:
        logger.warning("Warning: %s", warning)
    # Start times show a gap by themselves, so only numbered cameras need their unreadable files.
    numbered_cameras = {
        _get_directory(name): camera for name, camera in cameras.items() if not camera.start_time
    }
    for name in unreadable_names:
        if camera := numbered_cameras.get(_get_directory(name)):
            cameras[name] = camera
    zone = parse_timezone(identifier.timezone) if identifier.timezone else None
    return join_recordings(files, cameras, zone)


def _get_directory(name: str) -> str:
    return name.rpartition("/")[0]
