"""A project's cache of each video's digest, and of the entry that it chose for the video."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import override

from nova_vad.embedding.video_file import VideoFile, read_video_file
from nova_vad.store.entry import DECODER_VERSION, UnusableEntryError
from nova_vad.store.names import parse_entry_name
from nova_vad.utils.files import compute_digest, get_file_signature, read_json, write_json


class LookupCache:
    """Stores one small JSON file per record, so that concurrent jobs never write the same file.

    Args:
        directory: The directory of the records, created on the first write.
    """

    def __init__(self, directory: Path) -> None:
        self._directory = directory

    def get_video_file(self, path: Path) -> VideoFile:
        """Describe a video, reading it only if its file signature differs from the cached one.

        Args:
            path: A video file or frame directory.

        Returns:
            The video's current digest, frame rate and estimated length.

        Raises:
            VideoError: If the video cannot be read.
        """
        cached_sha256 = None
        with suppress(FileNotFoundError):
            record = read_json(self._get_video_record_path(path))
            decoder_version = record.pop("decoder", 1)
            cached_video = VideoFile(**record | {"path": path})
            if cached_video.is_unchanged():
                if decoder_version == DECODER_VERSION:
                    return cached_video
                cached_sha256 = cached_video.sha256  # unlike the frame rate, it is still valid
        video = read_video_file(path, cached_sha256)
        self.save_video_file(video)
        return video

    def save_video_file(self, video: VideoFile) -> None:
        """Cache the description of a video.

        Args:
            video: What `get_video_file` returns from now on, while the video is unchanged.
        """
        record = asdict(video) | {"path": str(video.path), "decoder": DECODER_VERSION}
        del record["region"]
        write_json(self._get_video_record_path(video.path), record)

    def choose_entry(
        self,
        video_keys: list[str],
        spec_id: str,
        candidates: list[Path],
        verify_entry: Callable[[Path], None],
    ) -> Path | None:
        """Choose an entry and record the choice, so that an unchanged entry is verified only once.

        Args:
            video_keys: The video's key for each of the encoder's `image_keys`.
            spec_id: Identifies the `EmbeddingSpec` and the region.
            candidates: Entry paths in order of preference. They need not exist.
            verify_entry: Raises `UnusableEntryError` for an entry that must not be chosen.

        Returns:
            The previous choice if it is still usable, else the first usable candidate, else None.
        """
        record_paths = [self._directory / f"choice-{key}-{spec_id}.json" for key in video_keys]
        record_path = next(filter(Path.exists, record_paths), record_paths[0])
        previous_choice = read_json(record_path) if record_path.exists() else [None]
        for path in sorted(candidates, key=lambda path: path.name != previous_choice[0]):
            try:
                choice = [path.name, get_file_signature(path), DECODER_VERSION]
                if choice == previous_choice:
                    return path
                verify_entry(path)
            except OSError, UnusableEntryError:
                continue
            write_json(record_path, choice)
            return path
        return None

    def invalidate_entry(self, entry_path: Path) -> None:
        """Make `choose_entry` verify an entry again, even if its file signature is unchanged.

        Args:
            entry_path: The entry that failed to read.
        """
        if entry_name := parse_entry_name(entry_path):
            for record_path in self._directory.glob(f"choice-{entry_name.video_id}-*.json"):
                write_json(record_path, read_json(record_path)[:1])

    def _get_video_record_path(self, video_path: Path) -> Path:
        return self._directory / f"file-{compute_digest(str(video_path))}.json"


class NullLookupCache(LookupCache):
    """Records nothing, for videos that are each looked up once."""

    def __init__(self) -> None:
        pass

    @override
    def get_video_file(self, path: Path) -> VideoFile:
        return read_video_file(path)

    @override
    def save_video_file(self, video: VideoFile) -> None:
        pass

    @override
    def choose_entry(
        self,
        video_keys: list[str],
        spec_id: str,
        candidates: list[Path],
        verify_entry: Callable[[Path], None],
    ) -> Path | None:
        for path in filter(Path.exists, candidates):
            with suppress(OSError, UnusableEntryError):
                verify_entry(path)
                return path
        return None

    @override
    def invalidate_entry(self, entry_path: Path) -> None:
        pass
