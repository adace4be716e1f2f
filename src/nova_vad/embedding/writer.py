"""The writer: saves a video's rows in checkpoints for resuming, and finally as its entry."""

import time
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from nova_vad.embedding.video_file import VideoFile, read_video_entry
from nova_vad.method.arrays import Array, Indices
from nova_vad.store.directory import Store, is_unused_path
from nova_vad.store.entry import DamagedEntryError, EmbeddedFrames, UnusableEntryError, write_entry
from nova_vad.store.names import get_recorded_key

CHECKPOINT_INTERVAL_S = 30
CHECKPOINT_INTERVAL_ROWS = 8192


class MissingCheckpointError(Exception):
    """A checkpoint is missing or unreadable, for example after a duplicate run finished first."""


class EntryWriter:
    """Collects one video's rows, starting from the readable checkpoints in the store.

    Args:
        store: The store, already prepared for writing.
        entry_key: The key under which checkpoints are saved.
        video: The video, which must be unchanged whenever a checkpoint is saved.

    Attributes:
        resume_index: The first frame index that no checkpoint covers.
    """

    def __init__(self, store: Store, entry_key: str, video: VideoFile) -> None:
        self._store = store
        self._entry_key = entry_key
        self._video = video
        self._checkpoint_paths: list[Path] = []
        self._pending_rows: list[EmbeddedFrames] = []
        self._pending_row_count = 0
        self._last_save_time = time.monotonic()
        self.resume_index = 0
        for checkpoint in store.list_checkpoints(entry_key):
            if checkpoint.start == self.resume_index:
                with suppress(MissingCheckpointError):
                    _load_checkpoint(checkpoint.path)
                    self._checkpoint_paths.append(checkpoint.path)
                    self.resume_index = checkpoint.stop

    def add_rows(self, rows: EmbeddedFrames) -> None:
        """Append rows, and save a checkpoint if one is due.

        Args:
            rows: The rows that follow all earlier ones.

        Raises:
            VideoError: If the video has changed.
            OSError: If writing the checkpoint fails.
        """
        self._pending_rows.append(rows)
        self._pending_row_count += len(rows.frames)
        if (
            time.monotonic() - self._last_save_time > CHECKPOINT_INTERVAL_S
            or self._pending_row_count >= CHECKPOINT_INTERVAL_ROWS
        ):
            self._save_checkpoint()

    def iter_rows(self) -> Iterator[EmbeddedFrames]:
        """Read back all rows, with one checkpoint in memory at a time.

        Yields:
            The rows of each checkpoint, then the rows added since the last one.

        Raises:
            MissingCheckpointError: If a checkpoint is no longer readable.
        """
        yield from map(_load_checkpoint, self._checkpoint_paths)
        if self._pending_rows:
            yield _concatenate_rows(self._pending_rows)

    def publish_entry(
        self,
        entry_key: str,
        fps: float,
        times: Array,
        provenance: dict[str, Any],
        pixel_changes: Array | None = None,
        windows: Indices | None = None,
    ) -> Path:
        """Write the entry. An existing file is replaced only if it was read and is damaged.

        Args:
            entry_key: The final key, which lacks `+skip` if no frame was skipped.
            fps: The video's frame rate.
            times: The time of every frame of the video, in seconds.
            provenance: The entry's `provenance` attribute.
            pixel_changes: Those of a sparse entry.
            windows: The rectangles of an entry of motion windows.

        Returns:
            The path of the new entry, or of a valid one that another process published first.

        Raises:
            MissingCheckpointError: If a checkpoint is no longer readable.
            OSError: If writing fails, or every copy's path holds an unreadable file.
        """
        for path in self._store.iter_copy_paths(entry_key):
            try:
                read_video_entry(self._video.path, path).verify()
                return path  # it may be in use already
            except DamagedEntryError:
                if self._store.can_replace(path):
                    break
            except UnusableEntryError:
                if is_unused_path(path):
                    break
        else:
            raise OSError(f"every copy of the entry {entry_key} is unreadable")
        with self._store.publish_file(path) as temporary_path:
            recorded_key = get_recorded_key(path)
            write_entry(
                temporary_path,
                recorded_key,
                fps,
                times,
                self.iter_rows(),
                provenance,
                pixel_changes=pixel_changes,
                windows=windows,
            )
        return path

    def delete_checkpoints(self) -> None:
        """Delete this key's checkpoints, including other processes', where that is permitted."""
        for checkpoint in self._store.list_checkpoints(self._entry_key):
            with suppress(OSError):
                checkpoint.path.unlink()

    def _save_checkpoint(self) -> None:
        self._video.check_unchanged()
        rows = _concatenate_rows(self._pending_rows)
        stop = int(rows.frames[-1]) + 1
        path = self._store.get_checkpoint_path(self._entry_key, self.resume_index, stop)
        with self._store.publish_file(path) as temporary_path, temporary_path.open("wb") as file:
            np.savez(file, **rows._asdict())
        self._checkpoint_paths.append(path)
        self.resume_index = stop
        self._pending_rows = []
        self._pending_row_count = 0
        self._last_save_time = time.monotonic()


def _concatenate_rows(chunks: list[EmbeddedFrames]) -> EmbeddedFrames:
    return EmbeddedFrames(*(np.concatenate(column) for column in zip(*chunks, strict=True)))


def _load_checkpoint(path: Path) -> EmbeddedFrames:
    try:
        with path.open("rb") as file:
            return EmbeddedFrames(**np.load(file))
    except (OSError, EOFError, ValueError, zipfile.BadZipFile) as error:
        raise MissingCheckpointError from error
