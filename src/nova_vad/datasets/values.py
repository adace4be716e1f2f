"""Parse the numbers and clock times of an annotation file, without guessing their unit."""

import re
import unicodedata
from collections.abc import Iterable
from typing import Literal

Unit = Literal["frames", "seconds"]
SECONDS_IN = {"seconds": 1, "milliseconds": 0.001, "minutes": 60}

BLANK = re.compile(r"|[-–—]|#?n/?a|nan|none|null", re.IGNORECASE)
PADDING = re.compile(r"[-−]1([.,]0+)?")
NUMERIC = re.compile(r"[-−+]?[.,]?\d[\d.,:]*(e[+-]?\d+)?( ?(s|secs?|seconds?))?", re.IGNORECASE)
SECONDS = re.compile(r"(\d[\d.,]*) ?(s|secs?|seconds?)", re.IGNORECASE)
_CLOCK = re.compile(r"(?:(\d{1,4}):(?=[0-5]?\d:))?(\d{1,6}):([0-5]\d(?:[.,]\d+)?)")
_DECIMAL = re.compile(r"\+?(\d{1,15}([.,]\d*)?|[.,]\d+)([eE][+-]?\d{1,2})?")
_THOUSANDS = re.compile(r"[1-9]\d{0,2}([.,'’\s])\d{3}(\1\d{3}){0,3}")
_WITH_BOTH_MARKS = re.compile(_THOUSANDS.pattern + r"(?!\1)[.,]\d+")


def detect_decimal_mark(cells: Iterable[str], delimiter: str) -> str:
    """Determine a file's decimal mark.

    Args:
        cells: The file's starts and ends.
        delimiter: The character between its cells.

    Returns:
        The mark of the unambiguous numbers, or else the one that `delimiter` implies.
    """
    numbers = (_DECIMAL.fullmatch(cell) for cell in cells if not _THOUSANDS.fullmatch(cell))
    marks = {match[2][0] for match in numbers if match and match[2]}
    return marks.pop() if len(marks) == 1 else "," if delimiter == ";" else "."


def normalize_category(cell: str) -> str:
    """Normalize a label's spelling.

    Args:
        cell: The label as written.

    Returns:
        The label in NFKC, which has no full-width letters, with 0 or 1 for numbers such as 1.00.
    """
    cell = unicodedata.normalize("NFKC", cell)
    number = float(cell.replace(",", ".")) if _DECIMAL.fullmatch(cell) else None
    return f"{number:.0f}" if number in (0, 1) else cell


def parse_value(cell: str, notation: str, mark: str) -> float:
    """Parse a start or an end.

    Args:
        cell: The text to parse.
        notation: `frames`, `clock` or a key of `SECONDS_IN`.
        mark: The file's decimal mark.

    Returns:
        A frame number if `notation` is `frames`, and otherwise seconds.

    Raises:
        ValueError: If `cell` is not a non-negative value of `notation`, or is ambiguous.
    """
    in_frames = notation == "frames"
    if not in_frames and (clock := _CLOCK.fullmatch(cell)):
        hours, minutes, seconds = clock.groups("0")
        return int(hours) * 3600 + int(minutes) * 60 + float(seconds.replace(",", "."))
    if not in_frames and (match := SECONDS.fullmatch(cell)):
        cell, notation = match[1], "seconds"
    if grouped := _WITH_BOTH_MARKS.fullmatch(cell):
        cell = cell.replace(grouped[1], "")
    elif grouped := _THOUSANDS.fullmatch(cell):
        if in_frames == (grouped[1] == mark):
            raise ValueError("the mark could be for decimals or thousands; drop it, or add a digit")
        cell = cell.replace(grouped[1], "") if in_frames else cell
    if not _DECIMAL.fullmatch(cell):
        raise ValueError(f"expected {'frames' if in_frames else 'mm:ss or a number'} from 0 up")
    number = float(cell.replace(",", "."))
    if in_frames and number % 1:
        raise ValueError("frame numbers are integers; are these seconds?")
    if number and notation == "clock":
        raise ValueError("a number has no unit; write it as mm:ss or with an s")
    return int(number) if in_frames else number * SECONDS_IN.get(notation, 0)
