"""The errors for unusable videos, and the interpretation of damage messages."""

from collections.abc import Iterable
from pathlib import Path

from nova_vad.errors import NovaError

# Store entries keep damage messages as text, so phrases of earlier releases must stay listed.
FRAME_LOSS_PHRASES = (
    "could not be decoded",
    "an unreadable stretch was skipped",
    "They were lost, or never recorded",
    "less than its header says",
    "sooner than its header says",
)


class VideoError(NovaError):
    """A file or directory cannot be read as a complete video.

    Args:
        message: The cause and its remedy.
        is_permanent: False if a retry may succeed, as after an I/O error.
    """

    def __init__(self, message: str, is_permanent: bool = True) -> None:
        super().__init__(message)
        self.is_permanent = is_permanent


def has_lost_frames(damage: Iterable[str]) -> bool:
    """Check whether damage messages report missing frames, which shift later frame indices.

    Args:
        damage: Messages from `decode`, of this or any earlier release.

    Returns:
        Whether any message reports missing frames.
    """
    return any(phrase in message for message in damage for phrase in FRAME_LOSS_PHRASES)


def create_unfinished_error(path: Path, evidence: str, is_permanent: bool = True) -> VideoError:
    """Create the error for a truncated file.

    Args:
        path: The video file.
        evidence: A clause that says how the truncation was detected.
        is_permanent: False if a retry may succeed.

    Returns:
        The error, for the caller to raise.
    """
    return VideoError(
        f"{path} is damaged: it is truncated or still being copied ({evidence}). Wait for the "
        "copy to finish, or copy it again. To use the existing part, remux it with "
        "`ffmpeg -i FILE -c copy remuxed.mkv`.",
        is_permanent,
    )


def create_growing_file_error(path: Path) -> VideoError:
    """Create the error for a file whose size changed during reading.

    Args:
        path: The video file.

    Returns:
        A non-permanent error, for the caller to raise.
    """
    return VideoError(
        f"{path} changed while it was being read: it is still being recorded or copied. Run "
        "again once it is complete.",
        is_permanent=False,
    )


def create_unreadable_error(path: Path, error: OSError) -> VideoError:
    """Create the error for a failed file system call.

    Args:
        path: The file or directory that could not be read.
        error: The cause.

    Returns:
        A non-permanent error, for the caller to raise.
    """
    message = f"Cannot read {path}: {error.strerror}. Check the path and its permissions."
    return VideoError(message, is_permanent=False)


def create_limit_error(
    path: Path, limit: str, remedy: str = "Split it into shorter videos"
) -> VideoError:
    """Create the error for a video that exceeds one of `nova_vad.limits`.

    Args:
        path: The video.
        limit: The limit with its unit, such as "720 hours".
        remedy: A sentence without its full stop.

    Returns:
        The error, for the caller to raise.
    """
    return VideoError(f"{path} is past the limit of {limit}. {remedy}.")
