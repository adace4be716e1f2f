"""Select the videos of a dataset and assign each a unique name."""

import fnmatch
import logging
import re
from collections.abc import Sequence
from functools import cache
from itertools import accumulate
from os.path import abspath
from pathlib import Path

from nova_vad.datasets.error_messages import format_by_cause, format_subjects
from nova_vad.datasets.names import VideoNameIndex, normalize_name
from nova_vad.datasets.search import VideoCandidate, search
from nova_vad.errors import NovaError, format_bullet_list
from nova_vad.video.frame_directories import VIDEO_SUFFIXES

logger = logging.getLogger(__name__)


def find_videos(
    sources: Sequence[Path],
    include: Sequence[str] = (),
    exclude: Sequence[str] = (),
    problems: dict[str, str] | None = None,
) -> dict[str, Path]:
    """Find the videos in files and directories.

    Args:
        sources: Video files, and directories to search recursively.
        include: Names, paths, directories or patterns to select. Empty selects every video.
        exclude: Names, paths, directories or patterns to omit. An entry may match nothing.
        problems: If provided, receives an error message for each unusable video, by name.

    Returns:
        Absolute paths by video name, sorted.

    Raises:
        NovaError: If an entry of `include` matches nothing, no video is usable, or a
            video is unusable and `problems` is None.
    """
    return index_by_name(filter_videos(search(sources), include, exclude), sources, problems)


def filter_videos(
    videos: Sequence[VideoCandidate], include: Sequence[str], exclude: Sequence[str]
) -> list[VideoCandidate]:
    """Apply `include` and `exclude`.

    Args:
        videos: The result of `search`.
        include: As for `find_videos`.
        exclude: As for `find_videos`.

    Returns:
        The videos that pass both lists, in their original order. A directory of photos passes
        only if `include` has its exact name.

    Raises:
        NovaError: If an entry of `include` matches nothing.
    """
    matches = _match_entries([*include, *exclude], videos) if include or exclude else {}
    if videos and (unmatched := [entry for entry in include if not matches[entry]]):
        raise NovaError(
            f"These entries of `include` match no video:\n{format_bullet_list(unmatched)}"
            f"\nRemove them, or use a pattern, a directory or a name such as {videos[0].name}."
        )
    selected = set().union(*(matches[entry] for entry in include)) if include else set(videos)
    selected.difference_update(*(matches[entry] for entry in exclude))
    photos = {video for video in selected if video.is_photos and video.name not in include}
    if photos:
        _warn_about_photos(format_subjects(sorted(_escape_surrogates(v.path) for v in photos)))
    return [video for video in videos if video in selected and video not in photos]


@cache  # a run selects its videos several times
def _warn_about_photos(directories: str) -> None:
    logger.warning("Skipped as photos: %s. To score one as a video, pass its path.", directories)


def _match_entries(
    entries: Sequence[str], videos: Sequence[VideoCandidate]
) -> dict[str, set[VideoCandidate]]:
    """Match each entry as a video's name, else as a path or a directory, else as a pattern."""
    by_name: dict[str, set[VideoCandidate]] = {}
    by_path: dict[str, set[VideoCandidate]] = {}
    for video in videos:
        name = normalize_name(video.name)
        for key in (name, name + video.extension):
            by_name.setdefault(key, set()).add(video)
        directories = name.split("/")[:-1]
        for key in (video.path, *directories, *accumulate(directories, "{}/{}".format)):
            by_path.setdefault(normalize_name(key), set()).add(video)
    name_index = VideoNameIndex(by_name)
    missing_index = VideoNameIndex(normalize_name(video.name) for video in videos if not video.path)

    def match_entry(entry: str) -> set[VideoCandidate]:
        # The directory and the extension of a video without a file are unknown.
        names = (*name_index.find_by_suffix(entry), *missing_index.find(entry))
        groups = [by_name[name] for name in names]
        if entry not in by_name:
            paths = (entry.rstrip("/"), abspath(entry))  # noqa: PTH100
            groups += [by_path[path] for path in paths if path in by_path]
        if not groups:
            match = re.compile(fnmatch.translate(entry)).match
            groups = [by_name[key] for key in by_name if match(key) or match(key.split("/")[-1])]
            groups += [by_path[key] for key in by_path if key[:1] not in "/" and match(key)]
        return set().union(*groups)

    return {entry: match_entry(normalize_name(entry)) for entry in entries}


def index_by_name(
    videos: Sequence[VideoCandidate], sources: Sequence[Path], problems: dict[str, str] | None
) -> dict[str, Path]:
    """Index the videos that are readable and have a unique name.

    Args:
        videos: The selected videos.
        sources: The searched paths, for the error message.
        problems: If provided, receives an error message for each unusable video, by name.

    Returns:
        Absolute paths by video name, sorted.

    Raises:
        NovaError: If no video is usable, or a video is unusable and `problems` is None.
    """
    if not videos:
        raise NovaError(
            f"No videos to read in {', '.join(map(str, sources))}. Check the path, `include` and "
            "`exclude`, and unpack any archives. Directories are searched for directories of "
            "numbered JPEG, PNG, TIFF, BMP or WebP images, and for files that end in "
            f"{' '.join(sorted(VIDEO_SUFFIXES))}. For .npy files, set `features` (`--features`)."
        )
    errors: dict[str, tuple[str, str]] = {}  # the files and the cause, by name
    paths: dict[str, str] = {}
    for video in videos:
        if video.problem:
            errors[_escape_surrogates(video.name)] = _escape_surrogates(video.path), video.problem
        elif paths.setdefault(video.name, video.path) != video.path:
            errors[video.name] = f"{paths[video.name]} and {video.path}", "would share one name"
    # HDF5 cannot store a dataset and a group under one name.
    directories = {name[: slash.start()] for name in paths for slash in re.finditer("/", name)}
    for name in sorted(directories & paths.keys()):
        errors[name] = paths[name], "has the same name as the directory of videos beside it"
    usable = {name: Path(paths[name]) for name in sorted(paths) if name not in errors}
    if errors and (problems is None or not usable):
        raise NovaError(
            f"Some videos cannot be used:\n{format_by_cause(errors.values())}\n"
            "Repair, rename or move them, or add their file names to `exclude` (`--exclude`)."
        )
    if problems is not None:
        problems.update({name: f"{files} {cause}." for name, (files, cause) in errors.items()})
    return usable


def _escape_surrogates(path: str) -> str:
    return path.encode(errors="backslashreplace").decode()
