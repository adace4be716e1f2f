"""The cameras that are known when `watch` starts, before any file is read."""

import logging
from collections.abc import Iterable, Sequence
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

from nova_vad.datasets.cameras import build_segment_name
from nova_vad.datasets.error_messages import format_subjects
from nova_vad.datasets.regions import list_region_keys
from nova_vad.monitoring.directories import WatchedDirectory
from nova_vad.monitoring.scanning import DirectoryScanner
from nova_vad.pipeline.video_sets import VideoSet, select_regions
from nova_vad.scoring.samples import NO_SAMPLES
from nova_vad.scoring.scenes import Scene
from nova_vad.settings import DatasetSettings

logger = logging.getLogger(__name__)


def list_known_cameras(
    directories: Sequence[WatchedDirectory],
    stream_cameras: Sequence[str],
    output_directory: Path,
    dataset: DatasetSettings,
) -> list[VideoSet]:
    """List one file of each camera in each watched directory.

    Args:
        directories: The watched directories.
        stream_cameras: The names of the streams.
        output_directory: Is not searched.
        dataset: Gives the regions.

    Returns:
        One set per directory. A stream or an empty directory has a file that does not exist yet.
    """
    video_sets = []
    for directory in directories:
        identifier, root = directory.identifier, directory.root
        if directory.has_streams:
            name = f"{build_segment_name(datetime.now(UTC))}.mp4"
            paths = [root / camera / name for camera in stream_cameras]
        else:
            paths = _list_representative_files(directory, output_directory)
        videos = {identifier.get_video_name(path): path for path in paths}
        regions = select_regions(dataset, identifier, videos)
        video_sets.append(VideoSet(videos, {}, identifier=identifier, regions=regions))
    return video_sets


def list_scene_names(video_sets: Iterable[VideoSet]) -> list[Scene]:
    """Return the scenes of `list_known_cameras`, without appearances, for `CameraMatcher`."""
    return [
        Scene(name, file.camera if file else "", str(path.parent), NO_SAMPLES)
        for videos in video_sets
        for name, path in videos.paths.items()
        for file in [videos.cameras.get(name)]
    ]


def warn_of_unknown_regions(dataset: DatasetSettings, video_sets: Iterable[VideoSet]) -> None:
    """Warn of each camera of `crop` and `mask` that none of `video_sets` has. It may come later."""
    matched_keys = {key for videos in video_sets for key in videos.find_region_keys(dataset)}
    if unknown_keys := [key for key in list_region_keys(dataset) if key not in matched_keys]:
        message = "--crop or --mask names %s, which is not a watched camera or directory so far."
        logger.warning(message, format_subjects(unknown_keys))


def _list_representative_files(directory: WatchedDirectory, output_directory: Path) -> list[Path]:
    paths: dict[object, Path] = {}
    with closing(DirectoryScanner(directory.root, output_directory, lambda *_: False)) as scanner:
        for text, _ in scanner.iter_files():
            camera_file = directory.identifier.identify(path := Path(text))
            paths.setdefault(camera_file.camera if camera_file else path.parent, path)
    subdirectories = [path for path in directory.root.glob("*/") if path != output_directory]
    empty_directories = [
        subdirectory
        for subdirectory in subdirectories or [directory.root]
        if not any(path.is_relative_to(subdirectory) for path in paths.values())
    ]
    return [*paths.values(), *(empty / "video.mp4" for empty in empty_directories)]
