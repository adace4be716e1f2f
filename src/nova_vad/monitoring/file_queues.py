"""The files that wait to be scored, by camera, and the record of those that need not be."""

import logging
import math
import os
import stat
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple

from nova_vad.monitoring.database import Database
from nova_vad.monitoring.directories import (
    WatchedDirectory,
    build_sort_key,
    find_directory,
    get_start_key,
    is_ordered,
)
from nova_vad.store.directory import is_unused_path

Status = Literal["waiting", "scored", "unreadable", "skipped"]
# A file that was not seen to be closed is finished once it is unchanged for this many seconds:
# without a later file of its camera, and with one.
STABLE_AFTER_S = 10.0, 2.0
# A file that could not be read gets its second attempt once it is unchanged for this long.
RETRY_S = 60.0, 10.0
# Files that are copied in arrive in any order, so a burst is awaited, for a limited time.
BURST_INTERVAL_S, MAX_BURST_S = 0.5, 30.0
MAX_CLIPS_CONSIDERED = 16
PRUNE_BATCH_SIZE = 200
logger = logging.getLogger(__name__)


class QueuedFile(NamedTuple):
    """A row of the table `files`. Times are POSIX seconds.

    Attributes:
        signature: The size and mtime.
        changed_at: When `signature` was last seen to change.
        is_closed: Whether its writer is known to have finished.
        has_failed: Whether reading it with this signature has failed once.
        entry: The store entry from which it was last scored.
    """

    path: str
    status: Status
    queue: str
    sort_key: str
    signature: str
    found_at: float
    changed_at: float
    is_closed: bool = False
    has_failed: bool = False
    entry: str | None = None


class FileQueues:
    """One row per file on disk. No operation reads more than a few of them.

    Files that were waiting or unreadable in the previous run count as changed, so that the first
    scan adds them again with today's settings.

    Args:
        database: The state. The caller commits.
        directories: The watched directories.
    """

    def __init__(self, database: Database, directories: Sequence[WatchedDirectory]) -> None:
        self._execute, self._directories = database.connection.execute, directories
        is_pending = "status IN ('waiting', 'unreadable')"
        self._execute(f"DELETE FROM files WHERE {is_pending} AND entry IS NULL")
        self._execute(f"UPDATE files SET status = 'scored', signature = '' WHERE {is_pending}")
        # When each non-empty queue last got a file, least recently served first.
        self._arrival_times: dict[str, float] = {}
        self._invalid_paths: set[str] = set()

    def is_known(self, path: str, status: os.stat_result) -> bool:
        """Check whether `path` has been added, and has not changed since it was processed."""
        if not _is_utf8(path):
            return path in self._invalid_paths
        file = self.get_file(path)
        return bool(file and (file.status == "waiting" or file.signature == _get_signature(status)))

    def add_file(self, path: str, is_closed: bool = False, skip_before: float = -math.inf) -> None:
        """Queue a file, unless it was processed in its present state.

        Args:
            path: A video file below one of the directories.
            is_closed: Whether its writer has finished.
            skip_before: If its mtime is earlier than this POSIX time, it is only recorded.
        """
        if not _is_utf8(path):
            if path not in self._invalid_paths:
                self._invalid_paths.add(path)
                logger.warning("Skipped %a, whose name is not UTF-8. Rename it.", path)
            return
        directory, status = find_directory(self._directories, path), _read_status(path)
        if not (directory and status):
            return
        now, signature, previous = time.time(), _get_signature(status), self.get_file(path)
        is_closed |= directory.has_streams
        if previous and previous.signature == signature:
            if previous.status == "waiting" and is_closed:
                self.save_file(previous._replace(is_closed=True))
            return
        if status.st_mtime < skip_before or directory.is_excluded(Path(path)):
            self.save_file(QueuedFile(path, "skipped", "", "", signature, now, now))
            return
        camera_file = directory.identify(Path(path))
        queue = directory.get_queue(Path(path), camera_file)
        file = QueuedFile(
            path=path,
            status="waiting",
            queue=queue,
            sort_key=build_sort_key(Path(path), camera_file),
            signature=signature,
            found_at=now,
            changed_at=now if previous else min(now, status.st_mtime),
            is_closed=is_closed,
            entry=previous.entry if previous else None,
        )
        if previous and previous.sort_key != file.sort_key:  # overwritten in a repeated hour
            file = file._replace(entry=None)
        self.save_file(file)
        self._arrival_times[queue] = now

    def get_file(self, path: str) -> QueuedFile | None:
        """Return the row of `path`, if there is one."""
        return next(self._select("path = ?", path), None)

    def save_file(self, file: QueuedFile) -> None:
        """Insert or replace a row."""
        self._execute(f"REPLACE INTO files VALUES ({', '.join('?' * len(file))})", file)

    def list_queues(self) -> list[str]:
        """Return the queues that may have waiting files, least recently served first."""
        return list(self._arrival_times)

    def list_waiting_files(self, queue: str, count: int) -> list[QueuedFile]:
        """Return the first `count` waiting files of `queue`, in order."""
        condition = "queue = ? AND status = 'waiting' ORDER BY sort_key LIMIT ?"
        return list(self._select(condition, queue, count))

    def find_finished_file(self, queue: str) -> QueuedFile | None:
        """Return the file of `queue` to read next, or None if it is empty or must wait."""
        files = self.list_waiting_files(queue, 2 if is_ordered(queue) else MAX_CLIPS_CONSIDERED)
        if not files:
            del self._arrival_times[queue]
            return None
        now, has_successor = time.time(), is_ordered(queue) and len(files) > 1
        is_burst = now - self._arrival_times[queue] < BURST_INTERVAL_S
        is_burst = is_burst and has_successor and files[1].is_closed
        if is_burst and now - files[0].found_at < MAX_BURST_S:
            return None
        for file in files[:1] if is_ordered(queue) else files:
            timeouts_s = RETRY_S if file.has_failed else STABLE_AFTER_S
            is_due = abs(now - file.changed_at) >= timeouts_s[has_successor]
            if self.refresh_file(file) and (is_due or (file.is_closed and not file.has_failed)):
                self._arrival_times[queue] = self._arrival_times.pop(queue)
                return file
        return None

    def refresh_file(self, file: QueuedFile) -> bool:
        """Check that a waiting file is unchanged on disk, and otherwise update its row."""
        if not (status := _read_status(file.path)):
            logger.warning("%s was deleted or renamed before it was scored.", file.path)
            self.save_file(file._replace(status="unreadable", signature=""))
            return False
        self.add_file(file.path)
        return _get_signature(status) == file.signature

    def count_files(self, queue: str, status: Status, after: str = "", before: str = "~") -> int:
        """Count the files of `queue` with `status` whose sort keys lie between the two given."""
        return self._execute(
            "SELECT count(*) FROM files WHERE queue = ? AND status = ? "
            "AND sort_key > ? AND sort_key < ?",
            [queue, status, after, before],
        ).fetchone()[0]

    def has_waiting_file(self, queue: str, first_key: str, last_key: str) -> bool:
        """Check whether a file of `queue` waits whose sort key lies in the inclusive range."""
        condition = "queue = ? AND status = 'waiting' AND sort_key BETWEEN ? AND ? LIMIT 1"
        return any(self._select(condition, queue, first_key, last_key))

    def get_directory(self, file: QueuedFile) -> WatchedDirectory:
        """Return the source of a waiting file."""
        directory = find_directory(self._directories, file.path)
        assert directory, "only files below the directories are queued"
        return directory

    def find_scored_entry(self, file: QueuedFile) -> Path | None:
        """Return the entry of an earlier version of `file`, or of a file with its start time."""
        entry, start_time = file.entry, get_start_key(file.sort_key)
        if start_time and not entry:
            condition = "queue = ? AND status = 'scored' AND sort_key BETWEEN ? AND ? LIMIT 1"
            files = self._select(condition, file.queue, start_time, f"{start_time}!")
            entry = next((other.entry for other in files), None)
        return Path(entry) if entry else None

    def has_files(self, queue: str) -> bool:
        """Check whether any row belongs to `queue`."""
        return any(self._select("queue = ? LIMIT 1", queue))

    def prune_deleted_files(self) -> Iterator[None]:
        """Delete the rows of the directories' missing files, yielding after each batch."""
        last_path, condition = "", "path > ? ORDER BY path LIMIT ?"
        while files := list(self._select(condition, last_path, PRUNE_BATCH_SIZE)):
            # An unmounted share is empty, and its files must not seem new when it returns.
            directories = [d for d in self._directories if _has_entries(d.root)]
            for file in files:
                is_prunable = file.status != "waiting" and find_directory(directories, file.path)
                if is_prunable and is_unused_path(Path(file.path)):
                    self._execute("DELETE FROM files WHERE path = ?", [file.path])
                    self._execute("DELETE FROM segments WHERE path = ?", [file.path])
            last_path = files[-1].path
            yield

    def _select(self, condition: str, *values: object) -> Iterator[QueuedFile]:
        rows = self._execute(f"SELECT * FROM files WHERE {condition}", values).fetchall()
        return map(QueuedFile._make, rows)


def _read_status(path: str) -> os.stat_result | None:
    """Return None unless `path` is a regular file."""
    with suppress(OSError):
        if stat.S_ISREG((status := os.stat(path)).st_mode):  # noqa: PTH116
            return status
    return None


def _get_signature(status: os.stat_result) -> str:
    """The ctime is omitted, so that a `chmod` or a backup's hard link queues nothing."""
    return f"{status.st_size} {status.st_mtime_ns}"


def _has_entries(directory: Path) -> bool:
    with suppress(OSError), os.scandir(directory) as entries:
        return next(entries, None) is not None
    return False


def _is_utf8(path: str) -> bool:
    return path.isascii() or not any("\udc80" <= character <= "\udcff" for character in path)
