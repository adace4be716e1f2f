"""feedback.csv, which belongs to the user. An edit keeps its other lines and its dialect."""

import csv
import io
import re
import shutil
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, fields
from pathlib import Path
from typing import NamedTuple

import filelock

from nova_vad.datasets.values import parse_value
from nova_vad.errors import NovaError, format_bullet_list
from nova_vad.limits import MAX_TEXT_FILE_BYTES
from nova_vad.utils.csv_files import escape_formula
from nova_vad.utils.files import compute_digest, write_atomically

REQUIRED_COLUMNS = ("video", "start_s", "end_s")
DELIMITERS = ",;\t"
BYTE_ORDER_MARK = "\ufeff"  # without it, Excel misreads UTF-8
LOCK_TIMEOUT_S = 30


@dataclass(frozen=True)
class FeedbackRow:
    """An interval that the user marked as normal. The fields are the file's columns.

    Attributes:
        video: The name of the file in which the interval starts.
        start_s: Seconds from that file's start.
        end_s: Likewise. In a recording, it may pass the file's end.
        camera: That file's camera. `start_time`, `category`, `note` and `event_id` are only shown.
        footage_id: The result of `build_footage_id`, or "" in a handwritten row.
    """

    video: str
    start_s: float
    end_s: float
    camera: str = ""
    start_time: str = ""
    category: str = ""
    note: str = ""
    event_id: str = ""
    footage_id: str = ""

    @property
    def id(self) -> str:
        """A digest of the columns that affect events."""
        return compute_digest([self.video, self.footage_id, *self.interval_ms])

    @property
    def interval_ms(self) -> tuple[int, int]:
        """`start_s` and `end_s`, independent of their notation."""
        return round(self.start_s * 1000), round(self.end_s * 1000)

    @property
    def title(self) -> str:
        """The video and the interval, for messages."""
        return f"{self.video} from {self.start_s:.1f} to {self.end_s:.1f} s"


COLUMNS = tuple(field.name for field in fields(FeedbackRow))


class _Record(NamedTuple):
    """A CSV record. `text` is its source, and `line_number` counts from 1."""

    cells: list[str]
    text: str
    line_number: int


class _Table(NamedTuple):
    """A file's text: `preamble` holds any BOM and title, and `records` starts with the header."""

    preamble: str
    records: list[_Record]
    delimiter: str

    @property
    def columns(self) -> list[str]:
        return [cell.strip().lower() for cell in self.records[0].cells]

    @property
    def line_ending(self) -> str:
        match = re.search(r"(\r\n|\r|\n)\Z", self.records[0].text)
        return match[0] if match else "\n"

    def format_cells(self, cells: list[object]) -> str:
        csv.writer(text := io.StringIO(), delimiter=self.delimiter).writerow(cells)
        return text.getvalue().removesuffix("\r\n")


def get_samples_directory(path: Path) -> Path:
    """Return the directory of the dismissed samples that belong to the feedback file `path`."""
    path = path.resolve()
    return path.with_name(f"{path.stem}-samples")


def read_feedback_rows(path: Path) -> list[FeedbackRow]:
    """Read a feedback file.

    Args:
        path: The CSV file. A missing one has no rows.

    Returns:
        The rows, in order.

    Raises:
        NovaError: If the file lacks a required column, or a line is invalid.
    """
    return list(_parse_rows(path, _read_table(path)).values())


def compute_feedback_digest(path: Path) -> str:
    """Return a digest of all in the feedback file `path` that affects events, or "" if nothing."""
    row_ids = [row.id for row in read_feedback_rows(path)]
    return compute_digest(sorted(set(row_ids))) if row_ids else ""


def append_feedback_row(path: Path, row: FeedbackRow) -> bool:
    """Append a row, and any column that the header lacks.

    Args:
        path: The CSV file, which is created if it is missing.
        row: The row.

    Returns:
        False if the file has such a row already.

    Raises:
        NovaError: If the file is invalid, or another process holds its lock for too long.
        OSError: If it cannot be written.
    """
    with _lock_table(path):
        table = _read_table(path)
        if any(other.id == row.id for other in _parse_rows(path, table).values()):
            return False
        header, *records = table.records
        columns, line_ending, header_text = table.columns, table.line_ending, header.text
        if missing_columns := [column for column in COLUMNS if column not in columns]:
            # Cells beyond the header are the user's, and must not fall under a new column.
            padding = [""] * (max(len(record.cells) for record in table.records) - len(columns))
            columns += [*padding, *missing_columns]
            header_text = table.format_cells([*header.cells, *padding, *missing_columns])
            header_text += line_ending
        values = vars(row) | _format_interval(row, table)
        line = table.format_cells([escape_formula(values.get(column, "")) for column in columns])
        text = table.preamble + header_text + "".join(record.text for record in records)
        text += line_ending * (not text.endswith(("\r", "\n"))) + line + line_ending
        if not line.isascii():
            text = BYTE_ORDER_MARK + text.removeprefix(BYTE_ORDER_MARK)
        _replace_file(path, text)
    return True


def remove_feedback_rows(path: Path, row_ids: Collection[str]) -> list[FeedbackRow]:
    """Remove rows. Their samples stay, so that pasting a row back restores it.

    Args:
        path: The CSV file.
        row_ids: Values of `FeedbackRow.id`.

    Returns:
        The removed rows.

    Raises:
        NovaError: If the file is invalid, or another process holds its lock for too long.
        OSError: If it cannot be written.
    """
    if not path.exists():
        return []
    with _lock_table(path):
        table = _read_table(path)
        rows = {n: row for n, row in _parse_rows(path, table).items() if row.id in row_ids}
        if rows:
            texts = (record.text for record in table.records if record.line_number not in rows)
            _replace_file(path, table.preamble + "".join(texts))
    return list(rows.values())


@contextmanager
def _lock_table(path: Path) -> Iterator[None]:
    lock_path = get_samples_directory(path) / ".lock"
    lock_path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with filelock.FileLock(lock_path, timeout=LOCK_TIMEOUT_S, mode=0o666):
            yield
    except filelock.Timeout:
        raise NovaError(
            f"Another process has been editing {path} for {LOCK_TIMEOUT_S} s. Try again."
        ) from None


def _replace_file(path: Path, text: str) -> None:
    path = path.resolve()
    path.open("ab").close()  # raises for a read-only file, which a rename would replace
    with write_atomically(path) as temporary_path:
        temporary_path.write_text(text, encoding="utf-8", newline="")
        shutil.copymode(path, temporary_path)


def _read_table(path: Path) -> _Table:
    text = _read_text(path)
    body = text.removeprefix(BYTE_ORDER_MARK)
    if not body.strip():
        return _Table("", [_Record([], "", 1)], ",")
    lines = io.StringIO(body, newline="").readlines()
    header_index, delimiter = _find_header(path, lines)
    reader = csv.reader(
        lines[header_index:], delimiter=delimiter, skipinitialspace=True, strict=True
    )
    records, start = list[_Record](), header_index
    try:
        for cells in reader:
            stop = header_index + reader.line_num
            records.append(_Record(cells, "".join(lines[start:stop]), start + 1))
            start = stop
    except csv.Error as error:
        raise NovaError(f"Correct line {start + 1} of {path}: {error}.") from None
    return _Table(text.removesuffix("".join(lines[header_index:])), records, delimiter)


def _find_header(path: Path, lines: list[str]) -> tuple[int, str]:
    """Return the index of the first line that has `REQUIRED_COLUMNS`, and its delimiter."""
    for index, line in enumerate(lines):
        for delimiter in DELIMITERS:
            names = {cell.strip().strip('"').strip().lower() for cell in line.split(delimiter)}
            if names.issuperset(REQUIRED_COLUMNS):
                return index, delimiter
    raise NovaError(
        f"The feedback file {path} has no header with the columns {','.join(REQUIRED_COLUMNS)}."
    )


def _read_text(path: Path) -> str:
    try:
        with path.open(encoding="utf-8", newline="") as file:
            text = file.read(MAX_TEXT_FILE_BYTES + 1)
    except FileNotFoundError, NotADirectoryError:
        return ""
    except OSError as error:
        raise NovaError(f"Cannot read the feedback file {path}: {error.strerror}.") from None
    except UnicodeDecodeError:
        advice = "Save it as UTF-8; in Excel, as CSV UTF-8."
        raise NovaError(f"{path} is not UTF-8 text. {advice}") from None
    if len(text) > MAX_TEXT_FILE_BYTES:
        raise NovaError(f"{path} is larger than {MAX_TEXT_FILE_BYTES // 2**20} MiB.")
    return text


def _parse_rows(path: Path, table: _Table) -> dict[int, FeedbackRow]:
    """Return the rows by line number. Records without a video and an interval are skipped."""
    rows, problems, columns = {}, [], table.columns
    for record in table.records[1:]:
        try:
            if row := _parse_row(dict(zip(columns, record.cells, strict=False))):
                rows[record.line_number] = row
        except ValueError as error:
            problems.append(f"line {record.line_number} ({record.text.strip():.60}): {error}")
    if problems:
        raise NovaError(f"Correct these lines of {path}:\n{format_bullet_list(problems)}")
    return rows


def _parse_row(cells: dict[str, str]) -> FeedbackRow | None:
    values = {column: _unescape_formula(cells.get(column, "").strip()) for column in COLUMNS}
    if not any(values[column] for column in REQUIRED_COLUMNS):
        return None
    if missing_columns := [column for column in REQUIRED_COLUMNS if not values[column]]:
        raise ValueError(f"{missing_columns[0]} is empty")
    start_s, end_s = (_parse_seconds(values.pop(column)) for column in ("start_s", "end_s"))
    if end_s <= start_s:
        raise ValueError("end_s must be greater than start_s")
    return FeedbackRow(start_s=start_s, end_s=end_s, **values)


def _parse_seconds(cell: str) -> float:
    """The last mark is the decimal mark, since rows of two locales may share a file."""
    return parse_value(cell, "seconds", "," if cell.rfind(",") > cell.rfind(".") else ".")


def _unescape_formula(cell: str) -> str:
    return cell[1:] if cell and escape_formula(cell[1:]) == cell else cell


def _format_interval(row: FeedbackRow, table: _Table) -> dict[str, str]:
    """Use a decimal comma if the file does. A spreadsheet would misread the other mark."""
    cells = (
        cell
        for record in table.records[1:]
        for column, cell in zip(table.columns, record.cells, strict=False)
        if column in ("start_s", "end_s")
    )
    mark = "," if any(re.fullmatch(r"\d+,\d+", cell) for cell in cells) else "."
    return {name: str(getattr(row, name)).replace(".", mark) for name in ("start_s", "end_s")}
