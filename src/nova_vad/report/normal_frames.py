"""Thumbnails of the reference frames that are nearest to the events of the method `reference`."""

import logging
import re
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from nova_vad.datasets.search import SKIP_MARKER
from nova_vad.events.findings import BankFindings
from nova_vad.scoring.reference_scores import NormalFrame
from nova_vad.utils.files import compute_digest, write_atomically

logger = logging.getLogger(__name__)

NORMAL_FRAMES_DIRECTORY = "normal"  # beside the page
NORMAL_FRAME_FILE_PATTERN = re.compile(r"[0-9a-f]{16}\.jpg")
MAX_NORMAL_FRAMES = 1000
MAX_SIDE_PIXELS = 320


def get_normal_frame_key(frame: NormalFrame) -> str:
    """Return the key under which the page's events find the thumbnail of `frame`."""
    return f"{frame.video}#{frame.frame}"


def list_normal_frames(findings: BankFindings) -> list[NormalFrame]:
    """Return the frames that have a video: of events first, and within each kind highest first."""
    events = (
        event
        for group in (findings.events, findings.suppressed, findings.moments)
        for event in sorted(group, key=findings.get_compared_value, reverse=True)
    )
    frames = (event.nearest_normal for event in events)
    return list(dict.fromkeys(frame for frame in frames if frame and frame.path))


def write_normal_frames(directory: Path, frames: Iterable[NormalFrame]) -> dict[str, Path]:
    """Write the missing thumbnails, and delete those of earlier runs.

    A thumbnail is named by its video's signature and its frame, so a rerun decodes nothing.

    Args:
        directory: The directory of the thumbnails. It is created only if there are any.
        frames: Only the first `MAX_NORMAL_FRAMES` are used. An unreadable video logs a warning.

    Returns:
        The file of each frame that could be read, by `get_normal_frame_key`.
    """
    frames_by_path = defaultdict(list)
    for frame in list(frames)[:MAX_NORMAL_FRAMES]:
        frames_by_path[Path(frame.path)].append(frame)
    files: dict[str, Path] = {}
    for video_path, video_frames in frames_by_path.items():
        files |= _write_video_frames(directory, video_path, video_frames)
    for path in set(directory.glob("*.jpg")).difference(files.values()):
        if NORMAL_FRAME_FILE_PATTERN.fullmatch(path.name):
            path.unlink()
    return files


def _write_video_frames(
    directory: Path, video_path: Path, frames: list[NormalFrame]
) -> dict[str, Path]:
    # These import the decoder, which a page without reference footage does not need.
    from nova_vad.report.thumbnail import save_thumbnail
    from nova_vad.video.errors import VideoError
    from nova_vad.video.frame_directories import get_video_signature
    from nova_vad.video.seeking import SeekingDecoder

    signature = None
    with suppress(OSError):  # the decoder reports a missing video
        signature = get_video_signature(video_path)
    last = max(frames, key=lambda frame: frame.frame)
    directory_fps = last.frame / last.time_s if last.time_s else None
    decoder, files = SeekingDecoder(video_path, directory_fps), {}
    directory.mkdir(parents=True, exist_ok=True)
    (directory / SKIP_MARKER).touch()  # so that it is not taken for a frame directory
    try:
        for frame in frames:
            key = get_normal_frame_key(frame)
            path = directory / f"{compute_digest([key, signature])}.jpg"
            if not path.exists():
                decoded_frame = decoder.read_frame_at(frame.time_s)
                with write_atomically(path) as temporary_path:
                    save_thumbnail(decoded_frame, temporary_path, MAX_SIDE_PIXELS)
            files[key] = path
    except VideoError as error:
        logger.warning("The report cannot show the normal frames of %s: %s", last.video, error)
    return files
