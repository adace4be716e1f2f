"""A video to be embedded, and the validation of a store entry against it."""

from dataclasses import dataclass, replace
from pathlib import Path

from nova_vad.store.entry import DamagedEntryError, Entry, read_entry
from nova_vad.video.errors import VideoError
from nova_vad.video.frame_directories import compute_video_digest, get_video_signature
from nova_vad.video.regions import WHOLE_FRAME, Region

# The decoder versions that introduced each rule. Earlier entries are checked against their video.
MEASURED_RATE_VERSION = 2
START_TIME_VERSION = 3


@dataclass(frozen=True)
class VideoFile:
    """A video file or a frame directory, as it was when its digest was computed.

    The lookup cache stores these fields by name, except `region`.

    Attributes:
        path: The file or directory.
        stamp: Its signature, from `get_video_signature`.
        sha256: The digest of its content.
        fps: Its frame rate.
        estimated_frames: Its frame count according to `probe`.
        region: The crop and masks with which it is to be embedded.
    """

    path: Path
    stamp: list[int]
    sha256: str
    fps: float
    estimated_frames: int
    region: Region = WHOLE_FRAME

    def is_unchanged(self) -> bool:
        """Compare the video's current signature with the recorded one.

        Returns:
            False if they differ, or if the video cannot be accessed.
        """
        try:
            return get_video_signature(self.path) == self.stamp
        except OSError:
            return False

    def check_unchanged(self) -> None:
        """Require that the video's signature is still the recorded one.

        Raises:
            VideoError: If it is not. The error is not permanent.
        """
        if not self.is_unchanged():
            raise VideoError(
                f"{self.path} changed while it was read; it may still be being copied or recorded.",
                is_permanent=False,
            )


def read_video_file(path: Path, cached_sha256: str | None = None) -> VideoFile:
    """Probe a video and compute its digest.

    Args:
        path: A video file or a frame directory.
        cached_sha256: The digest, if it is cached for the video's current signature.

    Returns:
        The video's description.

    Raises:
        VideoError: If the video is unreadable or invalid, or changes during reading.
    """
    from nova_vad.video.decoding import probe  # imports av

    try:
        signature, info = get_video_signature(path), probe(path)
        sha256 = cached_sha256 or compute_video_digest(path)
    except OSError as error:
        raise VideoError(f"{path} cannot be read: {error.strerror}.", is_permanent=False) from error
    video = VideoFile(path, signature, sha256, info.fps, info.estimated_frames)
    video.check_unchanged()
    return video


def read_video_entry(video: Path, path: Path, fps: float | None = None) -> Entry:
    """Read an entry, with the frame times that the current decoder gives.

    The video is opened only if an earlier decoder wrote the entry, and is then read up to its first
    decodable frame. The entry's file is never modified.

    Args:
        video: The video file or frame directory that the entry belongs to.
        path: The entry's file.
        fps: The frame rate of a frame directory. Ignored for a video file.

    Returns:
        The entry.

    Raises:
        UnusableEntryError: If the entry is unreadable; `DamagedEntryError` if it is invalid or
            contradicts the video.
        VideoError: If the video is needed and cannot be read.
    """
    entry = read_entry(path, fps)
    decoder_version = entry.provenance.get("decoder", 1)
    if decoder_version >= START_TIME_VERSION:
        return entry
    from nova_vad.video.decoding import is_timing_inconsistent, read_start_time  # imports av

    if decoder_version < MEASURED_RATE_VERSION and is_timing_inconsistent(
        video, entry.times.tolist(), entry.provenance["damage"]
    ):
        raise DamagedEntryError(f"The store entry {path} has wrong frame times for {video}.", path)
    return replace(entry, times=entry.times - entry.times[0] + read_start_time(video))
