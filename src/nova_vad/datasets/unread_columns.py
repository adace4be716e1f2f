"""Find columns that the header does not select, but whose cells look like labels or times."""

import re
from collections.abc import Mapping
from itertools import pairwise

from nova_vad.datasets.headers import Header, split_heading
from nova_vad.datasets.normal_labels import EVENT_WORD, FALSE_FLAGS, TRUE_FLAGS, is_normal_label
from nova_vad.datasets.values import BLANK, NUMERIC, PADDING, normalize_category, parse_value

# Headings of a recording's or an annotation's properties, as in `lens_type` or `frame_count`.
_METADATA_WORD = re.compile(
    r"(lens|camera|priority|severity|quality|weather|light|lighting|speed|visibility|difficulty"
    r"|confidence|resolution|density|angle|view|scene|scenario|location|note|comment|review"
    r"|width|height|fps|rate|frames|duration|length|size|count|total|id|index|fold|split|date"
    r"|year|month|day|score|age|x|y|w|h)s?"
)
_LABEL_WORDS = {"label", "category", "annotation", "gt", "truth", "behavior", "behaviour"}
_RANGE = re.compile(r"[\[(]*\d[\d.:]*s? ?([-–~]|to|, ) ?\d[\d.:]*s?[\])]*([,;] ?.*)?|\[+\d.*,.*\]")
_TRIVIAL_VALUES = {"no", "false", "ok", "none", "nothing"}

Row = Mapping[int, str]


def find_unread_labels(header: Header, event_rows: list[Row]) -> list[str]:
    """Find unread columns that label an event as normal.

    Args:
        header: The table's header.
        event_rows: The cells, by column index, of each row that is read as an event.

    Returns:
        The headings of these columns.
    """
    columns = _list_unread_columns(header)
    if header.categories:
        columns = {column: words for column, words in columns.items() if words & _LABEL_WORDS}
    # Flags such as `violence`, or `fight` and `fall`, cancel a row only if none of them is set.
    flag_columns = [
        column
        for column, words in columns.items()
        if words & _LABEL_WORDS or any(map(EVENT_WORD.fullmatch, words))
    ]
    suspects = set()
    for column in columns:
        cells = {row.get(column, "") for row in event_rows}
        if any(is_normal_label(cell) and cell.lower() not in _TRIVIAL_VALUES for cell in cells):
            suspects.add(column)
    for row in event_rows if not header.categories else ():
        flags = {column: normalize_category(row.get(column, "")).lower() for column in flag_columns}
        if TRUE_FLAGS.isdisjoint(flags.values()):
            suspects.update(column for column, flag in flags.items() if flag in FALSE_FLAGS)
    return [header.headings[column] for column in sorted(suspects)]


def find_unread_times(header: Header, rows: list[Row]) -> list[str]:
    """Find unread columns that could hold the events' times, in a table without times.

    Args:
        header: The table's header.
        rows: Each row's cells, by column index.

    Returns:
        The headings of columns of ranges, and of adjacent numeric columns that never decrease.
    """
    cells = {
        column: {
            index: cell
            for index, row in enumerate(rows)
            if not BLANK.fullmatch(cell := row.get(column, "")) and not PADDING.fullmatch(cell)
        }
        for column in _list_unread_columns(header)
    }
    suspects = {c for c in cells if cells[c] and all(map(_RANGE.fullmatch, cells[c].values()))}
    numeric = [c for c in cells if cells[c] and all(map(NUMERIC.fullmatch, cells[c].values()))]
    for first, second in pairwise(numeric):
        indices = cells[first].keys() & cells[second].keys()
        if indices and all(_is_ordered(cells[first][i], cells[second][i]) for i in indices):
            suspects |= {first, second}
    return [header.headings[column] for column in sorted(suspects)]


def _list_unread_columns(header: Header) -> dict[int, set[str]]:
    """Return the heading's words for each column that is neither read nor known metadata."""
    if header.dialect:
        return {}
    selected = {header.video, *header.categories, *header.values, *header.unused_columns}
    return {
        column: words
        for column, words in enumerate(map(split_heading, header.headings))
        if words and column not in selected and not any(map(_METADATA_WORD.fullmatch, words))
    }


def _is_ordered(start: str, end: str) -> bool:
    try:
        return parse_value(start, "seconds", ".") <= parse_value(end, "seconds", ".")
    except ValueError:
        return True  # possibly times in a notation that is not read
