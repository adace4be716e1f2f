"""Interpret a table's header: which columns hold the video, the times and the labels."""

import re
import unicodedata
from typing import NamedTuple

from nova_vad.datasets.values import NUMERIC

# The schema: the words of which each column's heading may consist.
VIDEO = ("video", "videoname", "videoid", "filename", "file", "clip", "path", "name")
FLAG = ("anomaly", "anomalous", "abnormal", "normal")
CATEGORY = ("category", "class", "label", "type", "event", *FLAG, "categories", "classes", "labels")
# These name the category only in a table that has no heading of `CATEGORY`.
FALLBACK_CATEGORY = (
    *("behavior", "behaviour", "incident", "crime", "action", "activity", "gt", "truth"),
    *("annotation", "groundtruth", "classname"),
)
START = {"start", "starts", "starting", "started", "begin", "begins", "beginning"}
START |= {"from", "first", "onset"}
END = {"end", "ends", "ending", "ended", "stop", "stops", "stopping", "stopped"}
END |= {"to", "last", "offset", "finish", "finished", "until"}
UNITS: dict[str | None, set[str]] = {  # in order of preference: frames are exact
    "frames": {"frame", "frames"},
    "clock": {"ss"},
    "seconds": {"s", "sec", "secs", "second", "seconds"},
    "milliseconds": {"ms", "msec", "millisecond", "milliseconds"},
    "minutes": {"min", "mins", "minute", "minutes"},
    None: set(),
}
_CLOCK_PARTS = {"h", "hh", "m", "mm"}
_CATEGORY_WORDS = {*CATEGORY, *FALLBACK_CATEGORY, "name", "of", "is", "video", "clip"}
_CATEGORY_WORDS |= {"ground", "true"}
_TIME_WORDS = {"time", "timestamp", "t", "in", "at", "of", "index", "idx", "number", "no", "id"}
_TIME_WORDS.update(START, END, CATEGORY, _CLOCK_PARTS, *UNITS.values())
_TIME_INDICATORS = {*START, *END, "time", "timestamp", "frame"}
_ELAN_TIME = re.compile(r"(begin|end) time - .+|duration - .+")
COMMENT_HEADING = re.compile(r"(note|comment|remark)s?", re.IGNORECASE)
_ELAN_METADATA = {"file", "file path", "tier", "participant", "annotator", ""}


class Header(NamedTuple):
    """The meaning of a table's columns, by column index."""

    headings: list[str]
    video: int | None  # None if the table describes the video that it is named after
    categories: list[int]
    notation: str | None
    values: list[int]  # starts and ends in turn; empty for video-level labels
    unused_columns: set[int]  # starts and ends in other units
    dialect: str | None = None  # BORIS, ELAN or MSAD


def parse_header(cells: list[str]) -> Header | None:
    """Interpret a row as a header.

    Args:
        cells: The row's cells.

    Returns:
        None unless `cells` name a video, and either starts and ends or only a category.
    """
    keys = [normalize_heading(cell) for cell in cells]
    if "behavior" in keys and {"observation id", "behavior type"}.intersection(keys):
        media = [keys.index(key) for key in ("media file name", "media file") if key in keys]
        if media and "start (s)" in keys and "stop (s)" in keys:
            values = [keys.index("start (s)"), keys.index("stop (s)")]
            behavior = [keys.index("behavior")]
            return Header(cells, media[0], behavior, "seconds", values, set(), "BORIS")
    words = {column: terms for column, terms in enumerate(map(split_heading, cells)) if terms}
    if any(key.startswith("begin time - ") for key in keys):
        return _parse_elan_header(cells, keys, words)
    categories = _find_categories(words, CATEGORY) or _find_categories(words, FALLBACK_CATEGORY)
    # Other words are harmless here: a wrong column of names matches no video.
    videos = [c for word in VIDEO for c in words if word in words[c] and c not in categories]
    edges = _find_edges(words)
    notation, values = _select_pairs(edges)
    if values:
        # start_2 in another unit than start_1 is a further event, which would be lost.
        numbers = {column: "".join(filter(str.isdigit, cells[column])) for column in edges}
        is_valid = set(numbers.values()) <= {"", *(numbers[column] for column in values)}
    else:
        has_times = any(terms & _TIME_INDICATORS for terms in words.values())
        is_valid = bool(categories) and not has_times and not any(map(NUMERIC.fullmatch, cells))
    if not videos or not is_valid:
        return None
    video = min(videos, key=lambda column: len(words[column].difference(VIDEO)))
    dialect = "MSAD" if "starting frame of anomaly" in keys else None
    return Header(cells, video, categories, notation, values, edges.keys() - values, dialect)


def describe_invalid_header(cells: list[str]) -> str:
    """Explain why `parse_header` rejects a row.

    Args:
        cells: The row's cells.

    Returns:
        A sentence that names the columns, with a trailing space. Empty if none is recognized.
    """
    keys = {normalize_heading(cell) for cell in cells}
    if {"behavior", "time"} <= keys and keys & {"behavior type", "status"}:
        return "It has BORIS's single 'Time' column; use `Export events > Aggregated events`. "
    has_video = any(split_heading(cell).intersection(VIDEO) for cell in cells)
    indicators = {*_TIME_INDICATORS, "duration"}
    times = ", ".join(repr(cell) for cell in cells if split_heading(cell) & indicators)
    if has_video and times:
        return f"The columns {times:.300} do not form pairs of a start and an end in one unit. "
    if has_video or times:
        missing = "times or a label" if has_video else "the video"
        return f"None of the columns {', '.join(map(repr, cells)):.300} names {missing}. "
    return ""


def normalize_heading(cell: str) -> str:
    """Normalize a heading for comparison with a tool's fixed headings.

    Args:
        cell: The heading.

    Returns:
        The heading in NFKC and lower case, with single spaces.
    """
    return " ".join(unicodedata.normalize("NFKC", cell).lower().replace("_", " ").split())


def split_heading(cell: str) -> set[str]:
    """Split a heading at punctuation, digits and camelCase.

    Args:
        cell: The heading.

    Returns:
        Its lower-case words.
    """
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", cell).lower()
    spaced = re.sub(r"(?<!:)\bss\.msec", "seconds", spaced)  # ELAN's decimal seconds
    spaced = re.sub(r"\b(start|end|begin|stop)(?=frame|time|sec)", r"\1 ", spaced)
    spaced = re.sub(r"\b(t|time|frame)(?=(start|end|begin|stop)\b)", r"\1 ", spaced)
    return set(re.findall(r"[^\W\d_]+", spaced))


def _parse_elan_header(
    cells: list[str], keys: list[str], words: dict[int, set[str]]
) -> Header | None:
    """ELAN writes one column per tier, under the tier's name, and the file name only on request."""
    times = {column for column, key in enumerate(keys) if _ELAN_TIME.fullmatch(key)}
    notation, values = _select_pairs(_find_edges({column: words[column] for column in times}))
    video = next((keys.index(key) for key in ("file", "file path", *VIDEO) if key in keys), None)
    tiers = [
        column
        for column, key in enumerate(keys)
        if column not in times
        and column != video
        and key not in _ELAN_METADATA
        and not COMMENT_HEADING.fullmatch(key)
    ]
    preferred = _find_categories({c: words[c] for c in tiers if c in words}, CATEGORY)
    categories = list(dict.fromkeys([*preferred, *tiers]))
    return Header(cells, video, categories, notation, values, set(), "ELAN") if values else None


def _find_categories(words: dict[int, set[str]], keywords: tuple[str, ...]) -> list[int]:
    columns = [column for column, terms in words.items() if terms <= _CATEGORY_WORDS]
    return list(dict.fromkeys(c for keyword in keywords for c in columns if keyword in words[c]))


def _find_edges(words: dict[int, set[str]]) -> dict[int, set[str]]:
    return {
        c: terms for c, terms in words.items() if terms <= _TIME_WORDS and terms & (START | END)
    }


def _select_pairs(edges: dict[int, set[str]]) -> tuple[str | None, list[int]]:
    """Return the first notation with as many starts as ends, and its starts and ends in turn."""
    for notation, unit in UNITS.items():
        columns = [
            c for c, terms in edges.items() if terms & unit or not (unit or terms & _CLOCK_PARTS)
        ]
        starts, ends = ([c for c in sorted(columns) if edges[c] & edge] for edge in (START, END))
        # Several pairs are several events only under equal headings: start_1, end_1, start_2...
        if len(starts) == len(ends) and len({frozenset(edges[c]) for c in starts}) == 1:
            return notation, [column for pair in zip(starts, ends, strict=True) for column in pair]
        edges = {column: terms for column, terms in edges.items() if column not in columns}
    return None, []
