"""Check that a scored file's video can still be read, and has the content that was scored."""

from pathlib import Path

from nova_vad.embedding.lookup_cache import LookupCache
from nova_vad.embedding.video_file import VideoFile
from nova_vad.errors import NovaError
from nova_vad.scoring.index import IndexedVideo
from nova_vad.store.names import get_video_id
from nova_vad.video.frame_directories import compute_video_digest


class _ReadOnlyLookupCache(LookupCache):
    def save_video_file(self, video: VideoFile) -> None:
        """Write nothing, since only a run may write to its results directory."""


def has_video_digest(file: IndexedVideo) -> bool:
    """Whether `file` was scored from its video, and not from features or exported samples."""
    return not (file.features or file.is_exported)


def check_source_video(file: IndexedVideo, lookup_directory: Path | None = None) -> None:
    """Require that a file has a video, and that the video is unchanged.

    Args:
        file: A file of the index.
        lookup_directory: The run's lookup cache, which avoids reading an untouched video.

    Raises:
        NovaError: If `file` has no video, or its video is missing, unreadable or changed.
    """
    if not file.has_video:
        raise NovaError(
            f"{file.name} was scored from the file {file.entry}, and has no video. "
            "Run again with its video among `videos` (the paths of `detect`)."
        )
    if not file.path.exists():
        raise NovaError(
            f"The source video {file.path} does not exist. "
            "Restore it, or run again with its new path."
        )
    if not has_video_digest(file):
        return
    if lookup_directory:
        digest = _ReadOnlyLookupCache(lookup_directory).get_video_file(file.path).sha256
    else:
        digest = compute_video_digest(file.path)
    if file.content_id != get_video_id(digest):
        raise NovaError(f"{file.path} has changed since it was scored. Run again first.")
