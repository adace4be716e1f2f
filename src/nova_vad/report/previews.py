"""One browser-playable file per video, with the index's frame times: a symlink or a copy."""

import logging
import os
import re
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from pathlib import Path
from threading import Lock
from typing import Any

import av

from nova_vad.datasets.search import SKIP_MARKER
from nova_vad.scoring.index import IndexedVideo
from nova_vad.utils.files import compute_digest, write_json
from nova_vad.video.decoding import read_frame_size
from nova_vad.video.errors import VideoError, create_unreadable_error
from nova_vad.video.frame_directories import get_video_signature
from nova_vad.video.transcoding import get_playback_duration, remux, transcode

logger = logging.getLogger(__name__)

PREVIEW_VERSION = 2
# Matches previews, and the temporary files of a killed job.
PREVIEW_FILE_PATTERN = re.compile(r"[0-9a-f]{16}\.(mp4|m4v|webm)|\.[0-9a-f]{32}\.tmp")


def write_previews(
    manifest_path: Path,
    videos: Iterable[IndexedVideo],
    threads: int = 1,
    directory: Path | None = None,
) -> None:
    """Create missing previews, delete stale ones, and write their manifest.

    The manifest gives each video's `file` or its `problem`. For a symlink, `source` holds the
    target's current `bytes` and `seconds`, so that the player can detect a replaced video.
    The first file of each recording has `size`, the width and height that rectangles refer to.

    Args:
        manifest_path: The JSON manifest.
        videos: The video files. An unreadable one gets a `problem` and a logged warning.
        threads: The total thread count for decoding and encoding.
        directory: The directory of the previews. The default is that of the manifest.

    Raises:
        OSError: If the directory cannot be written.
    """
    directory, videos = directory or manifest_path.parent, list(videos)
    directory.mkdir(parents=True, exist_ok=True)
    (directory / SKIP_MARKER).touch()
    threads_per_video = max(1, threads // max(1, len(videos)))
    log_cached, log_lock = cache(logger.info), Lock()

    def log_once(message: str) -> None:  # a camera has thousands of files
        with log_lock:
            log_cached(message)

    with ThreadPoolExecutor(threads) as executor:
        records = executor.map(
            lambda video: _create_preview_record(video, directory, threads_per_video, log_once),
            videos,
        )
        previews = dict(zip((video.name for video in videos), records, strict=True))
    current_files = {preview["file"] for preview in previews.values()}
    for path in directory.iterdir():
        if path.name not in current_files and PREVIEW_FILE_PATTERN.fullmatch(path.name):
            path.unlink()
    write_json(manifest_path, previews)


def _create_preview_record(
    video: IndexedVideo, directory: Path, threads: int, log: Callable[[str], None]
) -> dict[str, Any]:
    try:
        file, source = _create_preview(video, directory, threads, log)
        size = {} if video.placement.frame_offset else {"size": read_frame_size(video.path)}
    except VideoError as error:
        problem = str(error)
    except av.FFmpegError as error:
        if isinstance(error, OSError):  # such as a full disk, which is not specific to this video
            raise
        problem = f"{video.path} cannot be converted for browsers: {error.strerror}."
    else:
        return {"file": file.name, "problem": None, "source": source} | size
    logger.warning("The report cannot play %s: %s", video.name, problem)
    return {"file": None, "problem": problem, "source": None}


def _create_preview(
    video: IndexedVideo, directory: Path, threads: int, log: Callable[[str], None]
) -> tuple[Path, dict[str, float] | None]:
    try:
        signature = get_video_signature(video.path)
    except OSError as error:
        raise create_unreadable_error(video.path, error) from None
    # A copy has the frame times built in, so one made for another start time is stale.
    start = [float(video.times[0])] if video.times[0] else []
    key = compute_digest([video.name, signature, video.fps, PREVIEW_VERSION, *start])
    link, copy = directory / f"{key}{video.path.suffix.lower()}", directory / f"{key}.mp4"
    if copy.exists() and not copy.is_symlink():
        return copy, None
    if seconds := get_playback_duration(video.path, float(video.times[-1]) + 1 / video.fps):
        with suppress(OSError):  # some file systems do not support symlinks
            link.unlink(missing_ok=True)
            link.symlink_to(_get_link_target(video.path.resolve(), directory.resolve()))
            return link, {"bytes": signature[0], "seconds": seconds}
    log(
        f"Making previews of the camera {video.camera}"
        if video.camera
        else f"Making a preview of {video.name}"
    )
    if not remux(video.path, copy, video.times, video.fps):
        transcode(video.path, copy, video.fps, threads)
    return copy, None


def _get_link_target(source: Path, directory: Path) -> Path:
    """Return a relative path if both share a directory, which may be moved or remounted."""
    shares_only_root = os.path.commonpath([source, directory]) == source.anchor
    return source if shares_only_root else Path(os.path.relpath(source, directory))
