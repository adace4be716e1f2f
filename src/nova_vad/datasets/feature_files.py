"""Find a dataset's .npy feature files, one per video, and the videos that they were made from."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from nova_vad.datasets.benchmark_sets import UCF_COPIES
from nova_vad.datasets.names import VideoNameIndex
from nova_vad.datasets.search import (
    VideoCandidate,
    find_file_problem,
    search,
    strip_video_extension,
    walk_directory,
)
from nova_vad.errors import NovaError

FEATURE_SUFFIX = ".npy"
# As in VadCLIP: 0 is the centre, 1 to 4 are the corners, and 5 to 9 are their mirror images.
CROP_NAME = re.compile(r"(.*[^/])__([0-9]+)", re.DOTALL)
TEN_CROPS = {str(crop) for crop in range(10)}


def search_feature_files(sources: Sequence[Path], crop: int | None) -> list[VideoCandidate]:
    """Find one feature file per video.

    Args:
        sources: .npy files, and directories to search recursively. Other files are skipped.
        crop: Which of the files `<video>__0.npy` to `<video>__9.npy` to select, or None for the
            first that exists.

    Returns:
        The files, named without their crop. A video that lacks `crop` has a `problem`.

    Raises:
        NovaError: If a source does not exist, or there is no feature file.
    """
    videos: list[VideoCandidate] = []
    crops_by_video: dict[str, dict[str, VideoCandidate]] = defaultdict(dict)
    for file in search(sources, _scan_source):
        if file.extension and (match := CROP_NAME.fullmatch(file.name)):
            crops_by_video[match[1]][match[2]] = file
        else:
            videos.append(file)
    for name, files in crops_by_video.items():
        videos += [_select_crop(name, files, crop)] if _are_crops(files) else files.values()
    if not videos:
        raise NovaError(
            f"No {FEATURE_SUFFIX} feature files in {', '.join(map(str, sources))}. "
            "Check the path, and unpack any archives."
        )
    return videos


def find_matching_videos(names: Iterable[str], sources: Sequence[Path]) -> dict[str, Path]:
    """Find the video of each feature file by its name.

    Args:
        names: The names of the feature files. Their directories may differ from the videos'.
        sources: Video files, and directories to search recursively.

    Returns:
        The path for each of `names` that matches exactly one video.

    Raises:
        NovaError: If a source does not exist.
    """
    paths = {
        video.name: Path(video.path)
        for video in search(sources)
        if not video.problem and video.extension.lower() != FEATURE_SUFFIX
    }
    name_index, matches = VideoNameIndex(paths), {}
    for name in names:
        candidates = name_index.find(name)
        originals = [match for match in candidates if UCF_COPIES.isdisjoint(match.split("/"))]
        if len(candidates := originals or candidates) == 1:
            matches[name] = paths[candidates[0]]
    return matches


def _scan_source(source: Path) -> Iterator[VideoCandidate]:
    if os.path.isdir(source):  # noqa: PTH112
        # Without an extension or a problem, a candidate is a directory of images.
        files = walk_directory(source, _strip_feature_extension)
        yield from (file for file in files if file.extension or file.problem)
    elif (name := _strip_feature_extension(source.name)) != source.name:
        problem = find_file_problem(source, source.name)
        yield VideoCandidate(name, source.name[len(name) :], str(source), problem)


def _strip_feature_extension(file_name: str) -> str:
    """Some extractors append .npy to the video's whole file name."""
    if not file_name.lower().endswith(FEATURE_SUFFIX):
        return file_name
    return strip_video_extension(file_name[: -len(FEATURE_SUFFIX)])


def _are_crops(files: dict[str, VideoCandidate]) -> bool:
    """Crops have equal sizes, unlike numbered recordings such as `door__1` and `door__2`."""
    if not files.keys() <= TEN_CROPS:
        return False
    if len(files) in (1, len(TEN_CROPS)):
        return True
    return len({Path(file.path).stat().st_size for file in files.values() if not file.problem}) <= 1


def _select_crop(name: str, files: dict[str, VideoCandidate], crop: int | None) -> VideoCandidate:
    file = files.get(str(crop)) or files[min(files)]
    if crop is not None and str(crop) not in files:
        file = file._replace(problem=f"has no file for `feature_crop: {crop}` beside it")
    extension = file.name[len(name) :] + file.extension
    return file._replace(name=strip_video_extension(name), extension=extension)
