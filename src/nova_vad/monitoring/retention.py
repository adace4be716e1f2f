"""The directory of recorded segments, and the database that says which of them may be deleted."""

import errno
import json
import logging
import os
import sqlite3
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from stat import S_ISREG
from typing import Self

from nova_vad.datasets.cameras import build_segment_name
from nova_vad.errors import describe_error

logger = logging.getLogger(__name__)

DEFAULT_RETENTION_HOURS = 24
EVENT_MARGIN_S = 10
DATABASE_NAME = ".nova-vad/segments.sqlite"
SCHEMA = """
CREATE TABLE IF NOT EXISTS segments (
    name TEXT PRIMARY KEY,  -- CAMERA/DATE/FILE
    camera TEXT, start_time REAL, end_time REAL, size INTEGER, mtime_ns INTEGER,
    is_scored INTEGER DEFAULT 0, is_kept INTEGER DEFAULT 0, derived_paths TEXT DEFAULT '[]'
);
CREATE INDEX IF NOT EXISTS by_camera ON segments (camera, end_time);
CREATE INDEX IF NOT EXISTS unscored ON segments (camera, start_time) WHERE NOT is_scored;
CREATE INDEX IF NOT EXISTS deletable ON segments (end_time) WHERE is_scored AND NOT is_kept;
CREATE TABLE IF NOT EXISTS recorded_files (camera TEXT, digest TEXT, PRIMARY KEY (camera, digest));
"""


class SegmentArchive:
    """The segments that the recorders wrote. Any thread of one process may use it.

    Every method raises `OSError` if the database cannot be read or written.

    Args:
        directory: Holds one directory per camera. It is created if it is missing.
    """

    def __init__(self, directory: Path) -> None:
        self.directory = directory.absolute()
        self._database_path = self.directory / DATABASE_NAME
        self._database_path.parent.mkdir(parents=True, exist_ok=True)
        self._database_path.touch()  # unlike SQLite, it names the cause of a failure
        self._lock = threading.Lock()
        self._connection = sqlite3.connect(self._database_path, check_same_thread=False)
        with self._open_transaction() as database:
            database.executescript(SCHEMA)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception_info: object) -> None:
        with self._lock:
            self._connection.close()

    def get_camera_directory(self, camera: str) -> Path:
        """Return the directory of a camera's segments, which need not exist."""
        return self.directory / camera

    def add_segment(self, camera: str, source: Path, start_time: float, duration_s: float) -> Path:
        """Record a complete file as ours, and rename it to its final name.

        Args:
            camera: The camera's name.
            source: The MP4 file, on the file system of the camera's directory.
            start_time: Of its first frame, in POSIX seconds.
            duration_s: Its duration.

        Returns:
            The new path. A name that is taken is advanced by a millisecond.
        """
        start, status = datetime.fromtimestamp(start_time, UTC), source.stat()
        while os.path.lexists(path := self._build_path(camera, start)):
            start += timedelta(milliseconds=1)
        with self._open_transaction() as database:
            database.execute(
                "INSERT OR REPLACE INTO segments (name, camera, start_time, end_time, size, "
                "mtime_ns) VALUES (?, ?, ?, ?, ?, ?)",
                (
                    _get_relative_name(path),
                    camera,
                    start_time,
                    start_time + duration_s,
                    status.st_size,
                    status.st_mtime_ns,
                ),
            )
            database.commit()  # first, so that a kill leaves no segment without a row
            path.parent.mkdir(parents=True, exist_ok=True)
            source.rename(path)
        return path

    def get_end_time(self, camera: str) -> float:
        """Return the latest end of a camera's segments in POSIX seconds, or 0 if it has none."""
        with self._open_transaction() as database:
            query = "SELECT max(end_time) FROM segments WHERE camera = ?"
            return database.execute(query, (camera,)).fetchone()[0] or 0

    def list_unscored(self, camera: str) -> list[Path]:
        """List a camera's existing segments that `mark_scored` was not called for, oldest first."""
        with self._open_transaction() as database:
            query = (
                "SELECT name FROM segments WHERE camera = ? AND NOT is_scored ORDER BY start_time"
            )
            paths = [self.directory / name for (name,) in database.execute(query, (camera,))]
        return [path for path in paths if path.exists()]

    def mark_scored(self, path: Path, derived_paths: Iterable[Path] = ()) -> None:
        """Allow a segment to expire, once no later event can include it.

        Args:
            path: Any video. Nothing happens unless a recorder wrote it.
            derived_paths: Files to delete with it, such as its store entry.
        """
        name = _get_relative_name(path)
        if (self.directory / name).resolve() == path.resolve():
            paths = json.dumps([str(derived_path.absolute()) for derived_path in derived_paths])
            with self._open_transaction() as database:
                query = "UPDATE segments SET is_scored = 1, derived_paths = ? WHERE name = ?"
                database.execute(query, (paths, name))

    def keep_interval(self, camera: str, start_time: datetime, end_time: datetime) -> None:
        """Never delete the segments within `EVENT_MARGIN_S` of an event.

        Args:
            camera: Any camera. Nothing happens unless a recorder wrote its segments.
            start_time: The event's start, with a time zone.
            end_time: Its end, or its latest known moment.
        """
        start, end = start_time.timestamp() - EVENT_MARGIN_S, end_time.timestamp() + EVENT_MARGIN_S
        with self._open_transaction() as database:
            database.execute(
                "UPDATE segments SET is_kept = 1 "
                "WHERE camera = ? AND end_time > ? AND start_time < ?",
                (camera, start, end),
            )

    def delete_expired(self, retention_s: float) -> list[Path]:
        """Delete the scored segments without an event, and their derived files, by age.

        A file that was modified or replaced since it was recorded is the user's, and stays.

        Args:
            retention_s: The seconds after its end for which a segment is retained.

        Returns:
            The deleted segments.
        """
        with self._open_transaction() as database:
            rows = database.execute(
                "SELECT name, size, mtime_ns, derived_paths FROM segments "
                "WHERE is_scored AND NOT is_kept AND end_time < ? ORDER BY end_time",
                (time.time() - retention_s,),
            ).fetchall()
        # The files go first: on a full disk, the database cannot change until they have gone.
        deleted_paths = [
            self.directory / name
            for name, size, mtime_ns, derived_paths in rows
            if _delete_segment(self.directory / name, (size, mtime_ns), json.loads(derived_paths))
        ]
        with self._open_transaction() as database:
            database.executemany("DELETE FROM segments WHERE name = ?", [row[:1] for row in rows])
            for directory in {path.parent for path in deleted_paths}:
                with suppress(OSError):  # not empty
                    directory.rmdir()
        return deleted_paths

    def add_recorded_file(self, camera: str, digest: str) -> None:
        """Remember that a camera's URL served a finite file, which starts with `digest`."""
        with self._open_transaction() as database:
            database.execute("INSERT OR IGNORE INTO recorded_files VALUES (?, ?)", (camera, digest))

    def has_recorded_file(self, camera: str, digest: str) -> bool:
        """Check whether `add_recorded_file` was called with these arguments, in any run."""
        with self._open_transaction() as database:
            query = "SELECT 1 FROM recorded_files WHERE camera = ? AND digest = ?"
            return database.execute(query, (camera, digest)).fetchone() is not None

    def _build_path(self, camera: str, start: datetime) -> Path:
        return self.directory / camera / f"{start:%Y-%m-%d}" / f"{build_segment_name(start)}.mp4"

    @contextmanager
    def _open_transaction(self) -> Iterator[sqlite3.Connection]:
        try:
            with self._lock, self._connection:
                yield self._connection
        except sqlite3.DatabaseError as error:
            is_full = getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_FULL
            code = errno.ENOSPC if is_full else errno.EIO
            raise OSError(code, str(error), str(self._database_path)) from error


def _get_relative_name(path: Path) -> str:
    return "/".join(path.parts[-3:])


def _delete_segment(path: Path, signature: tuple[int, int], derived_paths: list[str]) -> bool:
    """Delete a segment if it still has the size and mtime in `signature`."""
    try:
        if is_present := os.path.lexists(path):
            status = path.lstat()
            if not S_ISREG(status.st_mode) or (status.st_size, status.st_mtime_ns) != signature:
                return False
            path.unlink()
        for derived_path in derived_paths:
            Path(derived_path).unlink(missing_ok=True)
    except OSError as error:
        logger.warning("An expired file was not deleted. %s", describe_error(error))
        return not os.path.lexists(path)
    return is_present
