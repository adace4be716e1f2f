"""Split an annotation file into rows: a table under a header, or a list as the benchmarks use."""

import csv
import io
import re
from collections.abc import Iterator, Mapping
from itertools import islice
from typing import NamedTuple

from nova_vad.datasets.headers import COMMENT_HEADING, Header, normalize_heading, parse_header
from nova_vad.datasets.names import get_last_component, parse_ucf_category
from nova_vad.datasets.search import strip_video_extension
from nova_vad.datasets.values import BLANK, NUMERIC, normalize_category

DELIMITERS = "\t;,| "
ROWS_SAMPLED = 50
_BRACKETED = re.compile(r"\|\s*\d+\s*\|\s*\[")
_ELAN_CLOCK = re.compile(r"\d\d:\d\d:\d\d[.,]\d{3}")

NumberedRow = tuple[int, list[str]]


class TextRow(NamedTuple):
    """One line's cells, not yet parsed as numbers."""

    line: int
    video: str
    labels: dict[int, str]  # the non-blank labels by column index; -1 if there is no column
    values: list[str]  # starts and ends in turn
    problem: str | None = None
    frame_count: int | None = None
    in_brackets: bool = False
    cells: Mapping[int, str] = {}  # by column index, in a table with a header
    offset_s: float = 0  # the table's time at the video's first frame


def split_rows(text: str, default_video: str) -> tuple[list[TextRow], str, Header | None]:
    """Detect a file's layout and split it into rows.

    Args:
        text: The content of an annotation file.
        default_video: The video of an ELAN export that names none.

    Returns:
        The rows, the delimiter, and the header if there is one.

    Raises:
        csv.Error: If the text is not a table.
    """
    samples = _sample_rows(text)
    if any(_BRACKETED.search("|".join(cells)) for _, cells in samples["|"]):
        return [_parse_bracketed_row(*row) for row in _iter_body(text, "|")], "|", None
    candidates = [
        (header, delimiter, line, cells)
        for delimiter, sample in samples.items()
        for line, cells in sample
        if (header := parse_header(cells[delimiter == " " and _is_comment(cells) :]))
        and (header.values or not _is_list_title(header, delimiter, sample[-1][1]))
    ]
    if candidates:
        # A title or a comment can resemble a header, so prefer one with times, then a non-comment.
        header, delimiter, line, headings = min(
            candidates, key=lambda candidate: (not candidate[0].values, _is_comment(candidate[3]))
        )
        body = [row for row in _iter_body(text, delimiter) if row[0] > line and row[1] != headings]
        rows = [_parse_table_row(*row, header, delimiter, default_video) for row in body]
        if header.dialect == "ELAN" and header.categories:
            rows = [row for row in rows if not _is_elan_comment(row, header)]
        return rows, delimiter, header
    for delimiter in "\t,;":
        if rows := _parse_elan_rows(text, delimiter, samples[delimiter], default_video):
            return rows, delimiter, None

    def count_numbers(delimiter: str) -> int:
        return sum(bool(NUMERIC.fullmatch(cell)) for _, row in samples[delimiter] for cell in row)

    delimiter = max(reversed(DELIMITERS), key=count_numbers)
    return (
        [_parse_list_row(*row, delimiter) for row in _iter_body(text, delimiter)],
        delimiter,
        None,
    )


def find_heading_row(text: str) -> list[str]:
    """Find the row that was most likely meant as a header, for an error message.

    Args:
        text: The content of an annotation file in which `split_rows` found no header.

    Returns:
        The cells of the widest row without numbers. Spaces delimit only if nothing else does.
    """
    rows = [
        (delimiter != " ", len(cells), cells)
        for delimiter, sample in _sample_rows(text).items()
        for _, cells in sample
        if len(cells) > 1 and not any(map(NUMERIC.fullmatch, cells))
    ]
    return max(rows, key=lambda row: row[:2])[2] if rows else []


def _sample_rows(text: str) -> dict[str, list[NumberedRow]]:
    return {
        delimiter: list(islice(_iter_rows(text, delimiter), ROWS_SAMPLED))
        for delimiter in DELIMITERS
    }


def _iter_rows(text: str, delimiter: str) -> Iterator[NumberedRow]:
    """Yield each non-blank row, with the line on which it starts."""
    if delimiter == " ":
        text = re.sub(r"[\t\xa0]", " ", text)
    reader = csv.reader(io.StringIO(text + "\n\n"), delimiter=delimiter, skipinitialspace=True)
    line = 1
    for raw in reader:
        if any(cell.strip(" -:=,;") for cell in raw):
            yield line, [cell.strip() for cell in raw if cell or delimiter != " "]
        start, line = line, reader.line_num + 1
    if raw and delimiter in text:  # the appended empty row became part of a cell
        raise csv.Error(f"line {start}: a quote is never closed")


def _iter_body(text: str, delimiter: str) -> Iterator[NumberedRow]:
    return (row for row in _iter_rows(text, delimiter) if not _is_comment(row[1]))


def _is_comment(cells: list[str]) -> bool:
    return re.match(r"#+(\s|$)", cells[0]) is not None


def _is_list_title(header: Header, delimiter: str, last_row: list[str]) -> bool:
    """Whether a line such as `# video labels` precedes rows with more numbers than it has cells."""
    surplus = last_row[len(header.headings) - 1 :]
    return delimiter == " " and sum(bool(NUMERIC.fullmatch(cell)) for cell in surplus) >= 2


def _parse_table_row(
    line: int, cells: list[str], header: Header, delimiter: str, default_video: str
) -> TextRow:
    width = len(header.headings)
    if delimiter == " " and header.video == 0:
        cells = _join_name(cells)
        if width - 1 in header.categories:
            cells = [*cells[: width - 1], " ".join(cells[width - 1 :])]
    by_column = dict(enumerate(cells))
    filled = {column for column, cell in by_column.items() if not BLANK.fullmatch(cell)}
    problem = None
    if any(cells[width:]):
        problem = f"more cells than the header; put quotes round a cell that contains {delimiter!r}"
    elif filled & header.unused_columns and filled.isdisjoint(header.values):
        problem = f"the table is read in {header.notation}; fill in those columns, or remove them"
    # A row has no more pairs than cells, however wide the header is.
    values = [by_column.get(column, "") for column in header.values[: 2 * len(cells)]]
    # `None` means normal as a row's only label, and is a blank beside another.
    columns = [column for column in header.categories if column in filled] or [
        column for column in header.categories if by_column.get(column, "").lower() == "none"
    ]
    labels = {column: normalize_category(by_column[column]) for column in columns}
    video = default_video if header.video is None else by_column.get(header.video, "")
    row = TextRow(line, video, labels, values, problem, cells=by_column)
    match header.dialect:
        case "BORIS":
            return _add_boris_offset(row, header)
        case "ELAN":
            return row._replace(video=video.removesuffix(".eaf"))
        case "MSAD" if not header.categories:  # Traffic_accident_12 is a Traffic accident
            name = re.fullmatch(r"(\D+)_\d+", get_last_component(video))
            if name and not filled.isdisjoint(header.values):
                return row._replace(labels={-1: name[1].replace("_", " ")})
    return row


def _is_elan_comment(row: TextRow, header: Header) -> bool:
    """Whether the row exists only for an annotation on a tier of comments."""
    return not row.labels and any(
        row.cells.get(column) and COMMENT_HEADING.fullmatch(heading)
        for column, heading in enumerate(header.headings)
    )


def _add_boris_offset(row: TextRow, header: Header) -> TextRow:
    """BORIS's times include the observation's offset and the preceding files of its playlist."""
    cells = {
        normalize_heading(name): row.cells.get(i, "") for i, name in enumerate(header.headings)
    }
    terms = [cells.get("time offset (s)", "")]
    playlist = re.sub(r"^player #\d+:", "", cells.get("source", "").partition("|")[0]).split(";")
    if row.video in playlist[1:]:
        durations = cells.get("media duration (s)", "").partition("|")[0].split(";")
        if len(durations) != len(playlist):
            return row._replace(problem="'Media duration (s)' must list each file of 'Source'")
        terms += durations[: playlist.index(row.video)]
    try:
        numbers = [float(term.replace(",", ".")) for term in terms if not BLANK.fullmatch(term)]
    except ValueError:
        return row._replace(problem="'Time offset (s)' and 'Media duration (s)' must be numbers")
    return row._replace(offset_s=sum(numbers))


def _parse_elan_rows(
    text: str, delimiter: str, sample: list[NumberedRow], default_video: str
) -> list[TextRow]:
    """Parse ELAN's default export, which has no header. Return no rows for any other file.

    A row is: tier, participant, the begin, end and duration in each selected notation (hh:mm:ss.ms
    first), the annotation, and optionally the .eaf file's name and path.
    """

    def parse_row(line: int, cells: list[str]) -> TextRow | None:
        clocks = [column for column, cell in enumerate(cells) if _ELAN_CLOCK.fullmatch(cell)]
        if len(clocks) not in (2, 3) or clocks[0] != 2:
            return None
        annotation, *files = cells[clocks[-1] + clocks[1] - clocks[0] :] or [""]
        video = next((name[:-4] for name in files if name.endswith(".eaf")), default_video)
        labels = {-1: normalize_category(annotation)} if annotation else {}
        return TextRow(line, video, labels, [cells[2], cells[clocks[1]]])

    # A list of `video category start end` has nothing after its times.
    if not any((row := parse_row(*numbered)) and row.labels for numbered in sample):
        return []
    problem = "expected ELAN's tier, participant, begin, end and annotation"
    return [
        parse_row(line, cells) or TextRow(line, cells[0], {}, [], problem)
        for line, cells in _iter_body(text, delimiter)
        if not cells[0].startswith("#file:")
    ]


def _parse_list_row(line: int, cells: list[str], delimiter: str) -> TextRow:
    """Parse `video [[frame count] category] start end ...` or `video start end ... category`."""
    video, *rest = _join_name(cells) if delimiter == " " else cells
    while rest and BLANK.fullmatch(rest[-1]):
        rest.pop()
    shape = "".join("n" if NUMERIC.fullmatch(cell) else "w" for cell in rest)
    values = [cell for cell in rest if NUMERIC.fullmatch(cell)]
    frame_count = _parse_count(values.pop(0)) if shape.startswith("nw") else None
    category = " ".join(cell for cell in rest if not NUMERIC.fullmatch(cell)).strip()
    problem = None
    if not re.fullmatch("w*n*|nw+n+|nn+w+", shape):
        problem = "expected a video, an optional category, and pairs of start and end"
    labels = {} if BLANK.fullmatch(category) else {-1: category}
    return TextRow(line, video, labels, values, problem, frame_count)


def _parse_bracketed_row(line: int, cells: list[str]) -> TextRow:
    """Parse `video|frame count|[start, end, ...]`. The category is in the video's name."""
    video, count, events = [*cells, "", ""][:3]
    if any(cells[3:]) or not _parse_count(count) or not re.fullmatch(r"\[.*\],*", events):
        return TextRow(line, video, {}, [], "expected `video|frames|[start, end]`", None, True)
    values = re.findall(r"[^\s,\[\]()]+", events)
    labels = dict(enumerate(parse_ucf_category(video), -1))
    return TextRow(line, video, labels, values, None, _parse_count(count), True)


def _parse_count(cell: str) -> int | None:
    return int(cell) if re.fullmatch("[0-9]{1,9}", cell) else None


def _join_name(cells: list[str]) -> list[str]:
    """Where spaces delimit the cells, an extension marks the end of a name with spaces."""
    last = next((i for i, cell in enumerate(cells) if strip_video_extension(cell) != cell), 0)
    return [" ".join(cells[: last + 1]), *cells[last + 1 :]]
