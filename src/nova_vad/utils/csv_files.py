"""CSV output that spreadsheets do not evaluate as formulas."""

import csv
import io
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TextIO

import numpy as np

from nova_vad.utils.files import write_atomically

_FORMULA_START = re.compile(r"[\t\r\n]|\s*[=+\-@＝＋－＠]")
_NEGATIVE_NUMBER = re.compile(r"-\d+(\.\d+)?([eE][+-]?\d+)?")
Rows = Iterable[Sequence[object] | Mapping[str, object]]


def escape_formula(cell: object) -> object:
    """Prefix an apostrophe to text that a spreadsheet would evaluate as a formula.

    Args:
        cell: A cell's value.

    Returns:
        The escaped text, or the unchanged value. A path is converted to text.
    """
    if isinstance(cell, Path):
        cell = str(cell)
    is_formula = isinstance(cell, str) and _FORMULA_START.match(cell)
    return f"'{cell}" if is_formula and not _NEGATIVE_NUMBER.fullmatch(str(cell)) else cell


def write_csv(path: Path, columns: Sequence[str], rows: Rows) -> None:
    """Write a UTF-8 CSV file atomically, with formulas escaped.

    Args:
        path: The output file.
        columns: The header.
        rows: Per row, its cells in order or a mapping from column to cell. None is an empty cell.

    Raises:
        OSError: If the file cannot be written.
    """
    with (
        write_atomically(path) as temporary_path,
        temporary_path.open("w", encoding="utf-8", newline="") as file,
    ):
        _write_rows(file, columns, rows)


def format_csv(columns: Sequence[str], rows: Rows) -> str:
    """Return the text that `write_csv` writes, with `\\n` as the line ending."""
    text = io.StringIO(newline=None)
    _write_rows(text, columns, rows)
    return text.getvalue()


def _write_rows(file: TextIO, columns: Sequence[str], rows: Rows) -> None:
    writer = csv.writer(file)
    writer.writerow(map(escape_formula, columns))
    for row in rows:
        cells = map(row.get, columns) if isinstance(row, Mapping) else row
        writer.writerow(map(escape_formula, cells))


def format_number_rows(columns: Sequence[np.ndarray], decimals: Sequence[int]) -> bytes:
    """Format numbers as CSV lines, with a fixed precision per column.

    The digits are computed for all rows at once, which is many times as fast as `%f`.

    Args:
        columns: One array of shape (N,) per column, with N > 0.
        decimals: The number of decimals of each column.

    Returns:
        N ASCII lines, each ending in a newline.
    """
    comma, point, newline = (np.full((1, len(columns[0])), byte, np.uint8) for byte in b",.\n")
    characters = []
    for column, decimal_count in zip(columns, decimals, strict=True):
        if (is_negative := column < 0).any():
            characters.append(is_negative[None] * np.uint8(ord("-")))
            column = abs(column)
        digits = _format_digits(
            _round_to_fixed_point(column, decimal_count), min_width=decimal_count + 1
        )
        characters += (
            [digits[:-decimal_count], point, digits[-decimal_count:]] if decimal_count else [digits]
        )
        characters.append(comma)
    return np.concatenate([*characters[:-1], newline]).T.tobytes().replace(b"\0", b"")


def _round_to_fixed_point(numbers: np.ndarray, decimal_count: int) -> np.ndarray:
    """Return `numbers * 10**decimal_count`, rounded as `%f` rounds."""
    scaled = numbers * np.float64(10**decimal_count)
    rounded = np.rint(scaled)
    ties = np.flatnonzero(abs(scaled - rounded) == 0.5)  # possibly rounding errors of `scaled`
    rounded[ties] = [
        round(round(tie, decimal_count) * 10**decimal_count) for tie in numbers[ties].tolist()
    ]
    return rounded


def _format_digits(numbers: np.ndarray, min_width: int) -> np.ndarray:
    """Convert integers (N,) to characters (width, N), padded on the left with null bytes."""
    width = max(len(str(int(numbers.max()))), min_width)
    dtype = np.min_scalar_type(10**width - 1)
    # The decimal prefixes of 123 are 1, 12 and 123.
    prefixes = numbers.astype(dtype) // 10 ** np.arange(width, dtype=dtype)[::-1, None]
    digits = prefixes.astype(np.uint8)  # overflow cancels out in the next line
    digits[1:] -= 10 * digits[:-1]
    digits += ord("0")
    digits[:-min_width] *= prefixes[:-min_width] > 0
    return digits
