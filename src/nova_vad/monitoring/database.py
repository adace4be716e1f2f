"""The SQLite file from which `watch` resumes. One transaction covers a file and its effects."""

import io
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np

from nova_vad.errors import NovaError
from nova_vad.monitoring.recording_state import RecordingState

FORMAT_VERSION = 1
CACHE_KIBIBYTES = 512
SCHEMA = """
CREATE TABLE IF NOT EXISTS properties (name TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS files (
    path TEXT PRIMARY KEY, status TEXT NOT NULL, queue TEXT NOT NULL, sort_key TEXT NOT NULL,
    signature TEXT NOT NULL, found_at REAL NOT NULL, changed_at REAL NOT NULL,
    is_closed INTEGER NOT NULL, has_failed INTEGER NOT NULL, entry TEXT
) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS files_in_order ON files (queue, status, sort_key);
CREATE TABLE IF NOT EXISTS segments (
    path TEXT PRIMARY KEY, stem TEXT NOT NULL, content_id TEXT NOT NULL,
    recording_id TEXT NOT NULL, start_s REAL NOT NULL, fps REAL NOT NULL, scored_at REAL NOT NULL,
    segment TEXT NOT NULL
);
CREATE INDEX IF NOT EXISTS segments_by_stem ON segments (stem);
CREATE INDEX IF NOT EXISTS segments_by_content ON segments (content_id);
CREATE INDEX IF NOT EXISTS segments_in_order ON segments (recording_id, start_s);
CREATE TABLE IF NOT EXISTS recordings (
    queue TEXT, is_late INTEGER, state TEXT NOT NULL, PRIMARY KEY (queue, is_late)
);
CREATE TABLE IF NOT EXISTS warmups (
    queue TEXT, is_late INTEGER, samples BLOB NOT NULL, PRIMARY KEY (queue, is_late)
);
"""


class RecordingKey(NamedTuple):
    """A queue has one recording of the files that arrive in order, and one of those that do not."""

    queue: str
    is_late: bool


@contextmanager
def open_database(path: Path) -> Iterator[Database]:
    """Open or create the state. What is not committed when the block ends is rolled back.

    Args:
        path: The file. The caller holds the lock of the output directory.

    Raises:
        NovaError: If the file is damaged, has a newer format, or cannot be written.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        # Network file systems may have no locks.
        with closing(sqlite3.connect(f"{path.as_uri()}?nolock=1", uri=True)) as connection:
            (version,) = connection.execute("PRAGMA user_version").fetchone()
            if version > FORMAT_VERSION:
                raise NovaError(
                    f"{path} is in format {version}, and this nova-vad reads up to "
                    f"{FORMAT_VERSION}. Upgrade nova-vad, or choose another --out."
                )
            connection.executescript(
                f"PRAGMA cache_size = -{CACHE_KIBIBYTES}; PRAGMA journal_mode = TRUNCATE;"
                f"{SCHEMA} PRAGMA user_version = {FORMAT_VERSION};"
            )
            yield Database(connection)
    except sqlite3.OperationalError as error:
        raise NovaError(
            f"Failed to save the state in {path.parent.parent}: {error}. Make room or fix the "
            "cause, then run the same command again."
        ) from error
    except sqlite3.DatabaseError as error:
        raise NovaError(
            f"The state {path} is damaged: {error}. Delete it to start as on a first run."
        ) from error


@contextmanager
def read_database(path: Path) -> Iterator[Database]:
    """Open the state for a short read, while `watch` may be running.

    Raises:
        NovaError: If it cannot be read, as may happen during a commit.
    """
    # The writer takes no lock, so any other mode would roll back its open transaction.
    try:
        with closing(sqlite3.connect(f"{path.as_uri()}?immutable=1", uri=True)) as connection:
            yield Database(connection)
    except sqlite3.DatabaseError as error:
        raise NovaError(f"Failed to read the state {path}: {error}. Try again.") from error


class Database:
    """The tables that `FileQueues` (`files`) and `SegmentTable` (`segments`) do not have."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self.connection = connection

    def commit(self) -> None:
        """Make all changes durable. Without any, it does nothing."""
        self.connection.commit()

    def get_property(self, name: str) -> str | None:
        """Return the value of a property, or None if it is not set."""
        row = self.connection.execute("SELECT value FROM properties WHERE name = ?", [name])
        return next((value for (value,) in row), None)

    def set_property(self, name: str, value: str) -> None:
        """Set a property."""
        self.connection.execute("REPLACE INTO properties VALUES (?, ?)", [name, value])

    def list_recording_keys(self) -> list[RecordingKey]:
        """Return the key of every saved recording."""
        rows = self.connection.execute("SELECT queue, is_late FROM recordings")
        return [RecordingKey(queue, bool(is_late)) for queue, is_late in rows]

    def load_recording(self, key: RecordingKey) -> RecordingState | None:
        """Return the recording that is saved under `key`, if there is one."""
        row = self.connection.execute(
            "SELECT state, samples FROM recordings LEFT JOIN warmups USING (queue, is_late) "
            "WHERE queue = ? AND is_late = ?",
            key,
        ).fetchone()
        if row is None:
            return None
        state = RecordingState.model_validate_json(row[0])
        state.warmup = np.load(io.BytesIO(row[1])) if row[1] else None
        return state

    def save_recording(self, key: RecordingKey, state: RecordingState) -> None:
        """Replace the recording that is saved under `key`."""
        execute = self.connection.execute
        execute("REPLACE INTO recordings VALUES (?, ?, ?)", [*key, state.model_dump_json()])
        if state.warmup is None:
            execute("DELETE FROM warmups WHERE queue = ? AND is_late = ?", key)
            return
        np.save(buffer := io.BytesIO(), state.warmup)
        execute(
            "INSERT INTO warmups VALUES (?, ?, ?) ON CONFLICT DO UPDATE "
            "SET samples = excluded.samples WHERE samples != excluded.samples",
            [*key, buffer.getvalue()],
        )

    def delete_recording(self, key: RecordingKey) -> None:
        """Delete the recording that is saved under `key`."""
        for table in ("recordings", "warmups"):
            self.connection.execute(f"DELETE FROM {table} WHERE queue = ? AND is_late = ?", key)
