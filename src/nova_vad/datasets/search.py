"""Walk files and directories, and name every video in them."""

import os
import re
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import count
from pathlib import Path
from typing import NamedTuple

from nova_vad import limits
from nova_vad.datasets.error_messages import describe_missing_path
from nova_vad.errors import NovaError
from nova_vad.video.frame_directories import (
    IMAGE_SUFFIXES,
    MASK_DIRECTORY_NAME,
    VIDEO_SUFFIXES,
    has_mixed_sizes,
    is_frame_directory,
    is_photo_directory,
)

SKIP_MARKER = ".nomedia"
# Recycle bins, snapshots and thumbnails. Those of ZFS (.zfs), macOS (.Trashes), Linux (.Trash-1000)
# and NetApp over NFS (.snapshot) are hidden, and are skipped for that reason.
SYSTEM_DIRECTORY_NAME = re.compile(
    r"#recycle|#snapshot|@eaDir|@sharesnap|@tmp"  # Synology
    r"|@Recycle|@Recently-Snapshot|@__thumb|@Transcode"  # QNAP
    r"|~snapshot"  # NetApp over SMB
    r"|\$RECYCLE\.BIN|RECYCLER|System Volume Information|@GMT-[\d.-]+"  # Windows, Samba
    r"|__MACOSX|Network Trash Folder|Temporary Items|Backups\.backupdb"  # macOS
    r"|lost\+found",
    re.IGNORECASE,
)


class VideoCandidate(NamedTuple):
    """A video, or an unusable entry. Its `problem` is reported only if it is not excluded."""

    name: str
    extension: str = ""
    path: str = ""  # empty for a video that is annotated but has no file
    problem: str | None = None
    is_photos: bool = False  # numbered still images, beside real footage


def strip_video_extension(name: str) -> str:
    """Remove a video extension only, since other dots are part of a name.

    Args:
        name: A file name or a path.

    Returns:
        `name` without a suffix of `VIDEO_SUFFIXES`.
    """
    stem, dot, extension = name.rpartition(".")
    return stem if stem and (dot + extension).lower() in VIDEO_SUFFIXES else name


def search(
    sources: Sequence[Path], scan_source: Callable[[Path], Iterable[VideoCandidate]] | None = None
) -> list[VideoCandidate]:
    """Find every video of every source, once.

    Args:
        sources: Video files, and directories to search recursively.
        scan_source: Lists the candidates of one source. The default lists its videos.

    Returns:
        The videos, named by their paths below their source. Names from sources that share a name
        are prefixed with as many of the source's directories as make them distinct.

    Raises:
        NovaError: If a source does not exist, or the videos exceed `limits.MAX_VIDEOS`.
    """
    videos: dict[str, tuple[VideoCandidate, tuple[str, ...]]] = {}  # with the source's directories
    roots_by_name = defaultdict(set)
    for source in (Path(path).expanduser().absolute() for path in sources):
        if not os.path.lexists(source):
            raise NovaError(f"Cannot read the videos at {source}: {describe_missing_path(source)}")
        normalized = Path(os.path.normpath(source))
        for video in (scan_source or _scan_source)(source):
            root = (normalized.parent if video.path == str(source) else normalized).parts[1:]
            if video.path not in videos or videos[video.path][0].is_photos:
                videos[video.path] = video, root
                roots_by_name[video.name].add(root)
            if len(videos) > limits.MAX_VIDEOS:
                raise NovaError(f"The count of videos is past the limit of {limits.MAX_VIDEOS:,}.")
    colliding = {root for roots in roots_by_name.values() if len(roots) > 1 for root in roots}
    depth = next(n for n in count(1) if len({root[-n:] for root in colliding}) == len(colliding))
    return [
        video._replace(name="/".join((*root[-depth:], video.name))) if root in colliding else video
        for video, root in videos.values()
    ]


def _scan_source(source: Path) -> Iterator[VideoCandidate]:
    if not os.path.isdir(source):  # noqa: PTH112
        problem = find_file_problem(source, source.name)
        yield VideoCandidate(source.stem, source.suffix, str(source), problem)
        return
    frame_directories, reserved, has_files = [], set[str](), False
    for video in walk_directory(source, strip_video_extension):
        reserved.update(video.name[: end.start()] for end in re.finditer("^(?=.)|/", video.name))
        if video.extension or (video.problem and not video.is_photos):
            reserved.add(video.name)
            has_files = True
            yield video
        else:
            frame_directories.append(video)
    # Images are not footage if videos lie below them, and are a copy of a file of the same name.
    frame_directories = [video for video in frame_directories if video.name not in reserved]
    # Where a source has nothing else, even images that are named like photos are its footage.
    has_footage = has_files or not all(video.is_photos for video in frame_directories)
    for video in frame_directories:
        name = video.name or Path(os.path.normpath(source)).name
        is_photos = video.is_photos or (has_files and has_mixed_sizes(Path(video.path)))
        yield video._replace(name=name, is_photos=is_photos and has_footage)


def walk_directory(root: Path, strip_extension: Callable[[str], str]) -> Iterator[VideoCandidate]:
    """Walk a directory recursively, skipping hidden and system entries.

    Args:
        root: The directory.
        strip_extension: Shortens the name of each file to list, and returns others unchanged.

    Yields:
        Those files, the frame directories, and the directories that cannot be listed.
    """
    # A link to an ancestor would include the siblings of the root.
    visited = set(root.resolve().parents)
    pending = deque([(root, "")])
    while pending:
        directory, prefix = pending.popleft()
        resolved = directory.resolve()
        if resolved in visited and prefix:
            continue
        visited.add(resolved)
        try:
            images, entries = _list_directory(directory)
        except OSError as error:
            problem = f"cannot be listed ({error.strerror})"
            yield VideoCandidate(prefix.rstrip("/") or root.name, "", str(directory), problem)
            continue
        if prefix and any(entry.name == SKIP_MARKER for entry in entries):
            continue
        file_names = images + [entry.name for entry in entries]
        is_in_masks = any(map(MASK_DIRECTORY_NAME.fullmatch, prefix.split("/")))
        if not is_in_masks and is_frame_directory(directory, file_names):
            is_photos = bool(prefix) and is_photo_directory(directory, images)
            name_problem = _find_name_problem(prefix)
            yield VideoCandidate(prefix.rstrip("/"), "", str(directory), name_problem, is_photos)
        for entry in entries:
            if is_skipped_name(entry.name):
                continue
            name, stem = prefix + entry.name, strip_extension(entry.name)
            if entry.is_dir(follow_symlinks=False):
                pending.appendleft((Path(entry.path), f"{name}/"))
            elif entry.is_symlink() and os.path.isdir(entry):  # noqa: PTH112
                # Links are visited last, so a directory that is also reached directly has its name.
                pending.append((Path(entry.path), f"{name}/"))
            elif stem != entry.name:
                extension, file_problem = entry.name[len(stem) :], find_file_problem(entry, name)
                yield VideoCandidate(prefix + stem, extension, entry.path, file_problem)


def is_skipped_name(name: str) -> bool:
    """Whether a directory entry is hidden, or belongs to the operating system or a NAS."""
    return name.startswith(".") or bool(SYSTEM_DIRECTORY_NAME.fullmatch(name))


def _list_directory(directory: Path) -> tuple[list[str], list[os.DirEntry[str]]]:
    """Return the names of the images, which may be very many, and the other entries, sorted."""
    images, entries = [], []
    with os.scandir(directory) as iterator:
        for entry in iterator:
            is_directory = entry.is_dir(follow_symlinks=False)
            if entry.name.lower().endswith(tuple(IMAGE_SUFFIXES)) and not is_directory:
                images.append(entry.name)
            else:
                entries.append(entry)
    return images, sorted(entries, key=lambda entry: entry.name)


def find_file_problem(file: Path | os.DirEntry[str], name: str) -> str | None:
    """Return why `file` cannot be used under the name `name`, or None if it can."""
    try:
        if file.is_file():
            return _find_name_problem(name)
        file.stat()
    except OSError as error:
        return f"is a broken link ({error.strerror})"
    return "is a pipe or a device, not a file"


def _find_name_problem(name: str) -> str | None:
    # Python represents the bytes of such a name as lone surrogates.
    return "has a name that is not UTF-8" if re.search("[\udc80-\udcff]", name) else None
