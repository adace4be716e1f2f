"""`events.jsonl`: one line when an event is raised, and one when it ends."""

import json
import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any, Literal

from nova_vad.errors import NovaError
from nova_vad.utils.files import report_write_errors_as

EventStatus = Literal["raised", "ended"]
LogRecord = dict[str, Any]
LINE_PREFIX = b'{"record_id": "'
RECORD_KEYS = {"record_id", "status", "logged_at", "event_id"}
MAX_LINE_BYTES = 2**20


def build_record_id(event_id: str, status: EventStatus) -> str:
    """Return the ID of the one record that an event can have with `status`."""
    return f"{event_id}:{status}"


class EventLog:
    """An append-only file of JSON records, for one thread of one process.

    Args:
        path: The file. It is created if it is missing, and an incomplete last line is removed.

    Attributes:
        listeners: Each is called with every new record, once that is on disk.

    Raises:
        NovaError: If `path` holds anything that nova-vad did not write. It stays unchanged.
        OSError: If `path` cannot be written.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self.listeners: list[Callable[[LogRecord], None]] = []
        self._record_ids: set[str] = set()
        self._load_file()

    def append(self, status: EventStatus, event: Mapping[str, Any]) -> bool:
        """Write a record and sync it to disk, unless the log has it already.

        Args:
            status: What happened to the event.
            event: JSON values, with the key `event_id`.

        Returns:
            Whether a record was written.

        Raises:
            NovaError: If the file was replaced by one that nova-vad did not write.
            OSError: If it cannot be written. The same record can then be appended again.
        """
        if self._get_signature() != self._signature:  # rotated, or the last write failed
            self._load_file()
        if self.has_record(event["event_id"], status):
            return False
        record = {
            "record_id": build_record_id(event["event_id"], status),
            "status": status,
            "logged_at": datetime.now().astimezone().isoformat(timespec="milliseconds"),
            **event,
        }
        self._append_bytes(encode_record(record))
        self._record_ids.add(record["record_id"])
        for listener in self.listeners:
            listener(record)
        return True

    def has_record(self, event_id: str, status: EventStatus) -> bool:
        """Check whether an event was logged with `status`."""
        return build_record_id(event_id, status) in self._record_ids

    def read_records(self) -> Iterator[LogRecord]:
        """Yield the file's records, oldest first."""
        return read_log_records(self.path)

    def list_open_events(self) -> list[LogRecord]:
        """Return the "raised" record of each event that has not ended, oldest first."""
        records = self.read_records()
        return [record for record in records if not self.has_record(record["event_id"], "ended")]

    def _load_file(self) -> None:
        if self.path.is_symlink() or (self.path.exists() and not self.path.is_file()):
            raise self._create_foreign_file_error("it is not a regular file")
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with self.path.open("a+b") as file:
            file.seek(0)
            line, line_number = b"\n", 0
            while next_line := file.readline(MAX_LINE_BYTES):
                line, line_number = next_line, line_number + 1
                if record := _parse_record(line):
                    self._record_ids.add(record["record_id"])
                elif _is_torn_line(line) and not file.peek(1):
                    file.truncate(file.tell() - len(line))
                    line = b"\n"
                    break
                elif line.strip():
                    raise self._create_foreign_file_error(f"line {line_number:,} is not a record")
        self._append_bytes(b"" if line.endswith(b"\n") else b"\n")

    def _append_bytes(self, data: bytes) -> None:
        with report_write_errors_as(self.path), self.path.open("ab") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        self._signature = self._get_signature()

    def _get_signature(self) -> tuple[int, int] | None:
        try:
            status = self.path.lstat()
        except FileNotFoundError:
            return None
        return status.st_ino, status.st_size

    def _create_foreign_file_error(self, evidence: str) -> NovaError:
        return NovaError(
            f"{self.path} was not written by nova-vad, or was edited: {evidence}. "
            "Move it, or choose another --out."
        )


def read_log_records(path: Path) -> Iterator[LogRecord]:
    """Yield the records of the log `path`, oldest first, without changing it. It may be missing."""
    with suppress(FileNotFoundError), path.open("rb") as file:
        yield from filter(None, map(_parse_record, file))


def encode_record(record: LogRecord) -> bytes:
    """Return a record as one line of ASCII JSON, as the log and the receivers get it."""
    return json.dumps(record, allow_nan=False).encode() + b"\n"


def _parse_record(line: bytes) -> LogRecord | None:
    try:
        record = json.loads(line) if line.startswith(LINE_PREFIX) else {}
    except ValueError:
        return None
    return record if record.keys() >= RECORD_KEYS else None


def _is_torn_line(line: bytes) -> bool:
    """Check for the start of a record. After a power failure, zeros can replace its end."""
    try:
        json.loads(line)
    except ValueError:
        start = line.rstrip(b"\0")[: len(LINE_PREFIX)]
        return not line.endswith(b"\n") and LINE_PREFIX.startswith(start)
    return False
