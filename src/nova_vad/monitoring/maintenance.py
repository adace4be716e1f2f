"""Delete expired segments, and forget the files that are gone."""

import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from nova_vad.monitoring.database import Database, RecordingKey
from nova_vad.monitoring.directories import STREAM_QUEUE
from nova_vad.monitoring.file_queues import FileQueues, QueuedFile
from nova_vad.monitoring.retention import SegmentArchive
from nova_vad.monitoring.segment_table import SegmentTable
from nova_vad.store.directory import Store
from nova_vad.store.names import parse_entry_name

RETENTION_INTERVAL_S = 10.0
PRUNING_INTERVAL_S = 3600.0


class StateMaintenance:
    """Does its work in short steps, between which files are scored.

    Args:
        database: The state.
        queues: The files, which know the watched directories.
        archive: The recorded segments, if there are streams.
        cameras: The names of the streams.
        retention_s: The time for which a segment without an event is retained.
    """

    def __init__(
        self,
        database: Database,
        queues: FileQueues,
        archive: SegmentArchive | None,
        cameras: Sequence[str],
        retention_s: float,
    ) -> None:
        self._database, self._queues = database, queues
        self._archive, self._cameras, self._retention_s = archive, cameras, retention_s
        self._last_retention_time = self._last_pruning_time = time.monotonic()
        self._pruning: Iterator[None] = iter(())

    def run_step(self) -> None:
        """Do what is due.

        Raises:
            OSError: If the archive's database cannot be written.
        """
        now = time.monotonic()
        if self._archive and now - self._last_retention_time >= RETENTION_INTERVAL_S:
            self._last_retention_time = now
            for camera in self._cameras:
                self._release_segments(self._archive, camera)
            self._archive.delete_expired(self._retention_s)
        if now - self._last_pruning_time >= PRUNING_INTERVAL_S:
            self._last_pruning_time, self._pruning = now, self._prune_state()
        next(self._pruning, None)

    def _release_segments(self, archive: SegmentArchive, camera: str) -> None:
        """Let the scored segments expire that no future event can include."""
        needed_ranges = []
        for is_late in (False, True):
            state = self._database.load_recording(RecordingKey(STREAM_QUEUE + camera, is_late))
            if state and not state.is_flushed:
                segments = [*(run.first_segment for run in state.runs.values()), *state.segments]
                sort_keys = [segment.sort_key for segment in segments]
                needed_ranges.append((min(sort_keys), max(sort_keys)))
        for path in archive.list_unscored(camera):
            file = self._queues.get_file(str(path))
            if not file or file.status == "waiting":
                break
            if not any(first <= file.sort_key <= last for first, last in needed_ranges):
                store_files = _list_store_files(file)
                row = SegmentTable(self._database).get_row(path)
                if row and row.segment.window_entry:
                    store_files.append(row.segment.window_entry)
                archive.mark_scored(path, store_files)

    def _prune_state(self) -> Iterator[None]:
        yield from self._queues.prune_deleted_files()
        for key in self._database.list_recording_keys():
            state = self._database.load_recording(key)
            if state and state.is_flushed and not self._queues.has_files(key.queue):
                self._database.delete_recording(key)
        self._database.commit()


def _list_store_files(file: QueuedFile) -> list[Path]:
    """Return the entry and the lock file that embedding `file` left."""
    if not (file.entry and (entry_name := parse_entry_name(entry := Path(file.entry)))):
        return []
    return [entry, Store(entry.parent).get_lock_path(entry_name.video_key)]
