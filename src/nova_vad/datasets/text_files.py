"""Labels in a text file: a table, a list as UCF-Crime and XD-Violence give it, or UCSD's script."""

import csv
import math
import re
from pathlib import Path

from nova_vad import limits
from nova_vad.datasets.annotation_records import UNNAMED_CATEGORY, AnnotationRecord, Annotations
from nova_vad.datasets.error_messages import format_by_cause, format_normal_labels, format_subjects
from nova_vad.datasets.headers import Header, describe_invalid_header
from nova_vad.datasets.names import is_benchmark_name, parse_xd_categories
from nova_vad.datasets.normal_labels import is_normal_label
from nova_vad.datasets.row_labels import RowLabels, classify_labels
from nova_vad.datasets.tables import TextRow, find_heading_row, split_rows
from nova_vad.datasets.unread_columns import find_unread_labels, find_unread_times
from nova_vad.datasets.values import BLANK, PADDING, SECONDS, Unit, detect_decimal_mark, parse_value
from nova_vad.errors import NovaError

# A list's frame counts come from other decoders, and other methods round lengths to snippets.
COUNT_TOLERANCE = 64
_LAYOUT = (
    "Give a table with a header such as `video,start_s,end_s,category`, or lines of "
    "`video category start end` padded with -1 as in UCF-Crime."
)
_AMBIGUOUS_LABEL = "the category may or may not mean normal; write Normal or a name"
_UCSD_LINE = re.compile(r"TestVideoFile\{end\+1\}\.gt_frame=\[([\d:,]*)\]", re.IGNORECASE)
_UCSD_RANGE = re.compile(r"([1-9]\d{0,8})(?::([1-9]\d{0,8}))?")


def read_table(path: Path, unit: Unit | None) -> Annotations:
    """Read a table with a header, or a benchmark's list.

    Args:
        path: The text file.
        unit: The unit of its numbers. Required only if the file does not state it.

    Returns:
        One record per row.

    Raises:
        NovaError: If the layout or the unit is ambiguous, or a row is invalid.
    """
    text = _read_text(path)
    try:
        rows, delimiter, header = split_rows(text, default_video=path.stem)
    except csv.Error as error:
        raise NovaError(f"Cannot read the annotations {path}: {error}.") from None
    _check_layout(path, text, rows, header)
    stated = header.notation if header else None
    if stated and unit and (stated == "frames") != (unit == "frames"):
        raise NovaError(f"The header of {path} gives {stated}, but `annotation_unit` says {unit}.")
    cells = [cell for row in rows for cell in row.values if not BLANK.fullmatch(cell)]
    notation = stated or unit or _infer_notation(path, rows, cells, is_list=not header)
    mark = detect_decimal_mark(cells, delimiter)
    is_untimed = bool(header) and not cells and all(row.labels for row in rows)
    has_no_time_columns = bool(header and not header.values)
    try:
        row_labels = classify_labels(rows, header, is_untimed or has_no_time_columns)
    except NovaError as error:
        raise NovaError(f"{path}: {error}") from None
    has_category = any(labels.categories for labels in row_labels)
    is_video_level = has_no_time_columns or (is_untimed and has_category)

    records, problems = [], []
    for row, labels in zip(rows, row_labels, strict=True):
        try:
            _check_row(row, labels)
            if is_video_level:
                records.append(_build_video_record(row, labels))
            else:
                records.append(_build_event_record(row, labels, notation, mark))
        except ValueError as error:
            excerpt = " ".join([row.video, *row.values]).strip()
            problems.append((f"line {row.line} ({excerpt:.80})", str(error)))
    if problems:
        raise NovaError(f"Correct these lines of {path}:\n{format_by_cause(problems)}")
    if header:
        _check_unread_columns(path, header, rows, records, is_video_level)
    unit = "frames" if notation == "frames" or is_video_level else "seconds"
    summary = _summarize(path, header, rows, row_labels, None if is_video_level else unit)
    return Annotations(path, unit, tuple(records), not is_video_level, summary)


def read_ucsd_script(path: Path) -> Annotations:
    """Parse UCSD's MATLAB list without running it.

    Args:
        path: The .m file, whose frames count from 1.

    Returns:
        One record per statement, for Test001 onwards, with frames counted from 0.

    Raises:
        NovaError: If the file contains no list, or any other statement.
    """
    entries: list[AnnotationRecord] = []
    for number, line in enumerate(_read_text(path).split("\n"), 1):
        # In MATLAB, a space between two numbers separates them as a comma does.
        code = re.sub(r"\s", "", re.sub(r"(?<=\d)\s+(?=\d)", ",", line.partition("%")[0]))
        for statement in code.split(";"):
            if statement.lower() in ("", "testvideofile={}"):
                continue
            match = _UCSD_LINE.fullmatch(statement)
            parts = filter(None, match[1].split(",")) if match else [statement]
            ranges = [_UCSD_RANGE.fullmatch(part) for part in parts]
            spans = tuple(
                (int(part[1]) - 1, int(part[2] or part[1]) - 1) for part in ranges if part
            )
            if not match or len(spans) < len(ranges) or any(start > end for start, end in spans):
                raise NovaError(
                    f"{path}, line {number}: expected rising frame ranges from 1 up, as in "
                    "`TestVideoFile{end+1}.gt_frame = [5:90, 140:200];`. The file is never run."
                )
            video, categories = f"Test{len(entries) + 1:03}", (UNNAMED_CATEGORY,) if spans else ()
            entries.append(AnnotationRecord(f"line {number}", video, categories, spans))
    if not entries:
        raise NovaError(f"{path} holds no line `TestVideoFile{{end+1}}.gt_frame = [...];`.")
    return Annotations(path, "frames", tuple(entries))


def _read_text(path: Path) -> str:
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(limits.MAX_TEXT_FILE_BYTES + 1)
    except OSError as error:
        raise NovaError(f"Cannot read the annotations {path}: {error.strerror}.") from None
    except UnicodeDecodeError:
        advice = "Labels are read from tables and lists, and from .npy, .mat and .m files."
        if path.suffix.lower() in (".csv", ".tsv", ".txt", ".xlsx", ".xls"):
            advice = "Save it as UTF-8; in Excel, as CSV UTF-8."
        raise NovaError(f"{path} is not UTF-8 text. {advice}") from None
    lengths = [len(line) for line in text.split("\n")]
    for size, limit, quantity in (
        (len(text.encode()) / 2**20, limits.MAX_TEXT_FILE_BYTES // 2**20, "MiB"),
        (len(lengths) - 1, limits.MAX_ANNOTATION_LINES, "lines"),
        (max(lengths), limits.MAX_ANNOTATION_LINE_CHARACTERS, "characters a line"),
    ):
        if size > limit:
            raise NovaError(
                f"{path} is past the limit of {limit:,} {quantity}. Give a line per event."
            )
    return text


def _check_layout(path: Path, text: str, rows: list[TextRow], header: Header | None) -> None:
    if not rows or not (header or any(row.values or row.in_brackets for row in rows)):
        problem = f"{path} holds no starts and ends of events."
    elif not (header or rows[0].values or rows[0].in_brackets) and not _is_normal_row(rows[0]):
        problem = f"{path}: line {rows[0].line} is neither an event nor a header."
    else:
        return
    details = "" if header else describe_invalid_header(find_heading_row(text))
    raise NovaError(f"{problem} {details}{_LAYOUT}")


def _is_normal_row(row: TextRow) -> bool:
    return all(map(is_normal_label, row.labels.values()))


def _check_unread_columns(
    path: Path,
    header: Header,
    rows: list[TextRow],
    records: list[AnnotationRecord],
    is_video_level: bool,
) -> None:
    if is_video_level:
        headings = find_unread_times(header, [row.cells for row in rows])
        problem = (
            "could hold times. Rename to `start_s` and `end_s` (or `start_frame`, `end_frame`)"
        )
    else:
        pairs = zip(rows, records, strict=True)
        headings = find_unread_labels(
            header, [row.cells for row, event in pairs if event.intervals]
        )
        problem = "could hold the label, and would make an event normal. Rename to `category`"
    if headings:
        names = format_subjects([repr(heading) for heading in headings])
        raise NovaError(f"{path}: the unread columns {names} {problem}, or remove them.")


def _summarize(
    path: Path,
    header: Header | None,
    rows: list[TextRow],
    row_labels: list[RowLabels],
    unit: Unit | None,
) -> str:
    """Describe the interpretation. `unit` is None for video-level labels."""
    normal = {label for labels in row_labels for label in labels.normal}
    if not header:
        is_standard = unit == "frames" and all(label.lower() == "normal" for label in normal)
        return "" if is_standard else f"{path.name}: no header. {format_normal_labels(normal)}"

    def format_headings(columns: list[int]) -> str:
        return format_subjects([repr(header.headings[column]) for column in columns])

    video = "the file name" if header.video is None else format_headings([header.video])
    times = f"{unit} from {format_headings(header.values)}" if unit else "no times"
    if any(row.offset_s for row in rows):
        times += " minus BORIS's offsets"
    if header.categories:
        labels = f"labels from {format_headings(header.categories)}"
    else:
        labels = "labels from the names" if any(row.labels for row in rows) else "no label column"
    summary = f"{path.name}: videos from {video}; {times}; {labels}."
    return f"{summary}\n{format_normal_labels(normal)}" if header.categories else summary


def _infer_notation(path: Path, rows: list[TextRow], cells: list[str], is_list: bool) -> str:
    """Clock times carry their unit. The benchmarks' padding and names imply frames."""
    if any(":" in cell or SECONDS.fullmatch(cell) for cell in cells):
        return "clock"
    named = any(row.in_brackets or is_benchmark_name(row.video) for row in rows)
    padding = [PADDING.fullmatch(cell) for cell in cells]
    if all(padding) or (is_list and (named or any(padding))):
        return "frames"
    raise NovaError(
        f"{path} does not say whether its numbers are frames or seconds. Head its columns "
        "`video,start_frame,end_frame` or `video,start_s,end_s`, or set `annotation_unit`."
    )


def _check_row(row: TextRow, labels: RowLabels) -> None:
    if row.problem or not row.video:
        raise ValueError(row.problem or "no video is named; repeat the name on each of its rows")
    if re.search(r"[\x00-\x08\x0e-\x1f]", "".join([row.video, *row.labels.values()])):
        raise ValueError("it holds a control character; save the file as plain UTF-8 text")
    if labels.categories and (labels.normal or labels.ambiguous):
        raise ValueError("one column calls it normal and another does not; correct or rename one")


def _build_video_record(row: TextRow, labels: RowLabels) -> AnnotationRecord:
    if not row.labels:
        raise ValueError("no category is given; write Normal or a name")
    if labels.ambiguous and not labels.normal:
        raise ValueError(_AMBIGUOUS_LABEL)
    return AnnotationRecord(f"line {row.line}", row.video, tuple(labels.categories[:1]))


def _build_event_record(
    row: TextRow, labels: RowLabels, notation: str, mark: str
) -> AnnotationRecord:
    intervals = _parse_intervals(row.values, notation, mark)
    xd_categories, count = parse_xd_categories(row.video), row.frame_count
    lengths = range(count - COUNT_TOLERANCE, count + COUNT_TOLERANCE + 1) if count else None
    record = AnnotationRecord(f"line {row.line}", row.video, lengths=lengths)
    if labels.normal:
        # A benchmark's list gives times only to events, whereas other files also time normal spans.
        if intervals and not row.cells and notation == "frames":
            raise ValueError("it is called normal but has an event")
        return record
    if not intervals:
        is_padded = row.in_brackets or any(map(PADDING.fullmatch, row.values))
        if xd_categories or (labels.categories and not is_padded):
            raise ValueError("it has a category but no start and end; give them, or write Normal")
        return record
    if labels.ambiguous:
        raise ValueError(_AMBIGUOUS_LABEL)
    if row.offset_s:
        # BORIS writes milliseconds, so rounding removes only floating-point error.
        intervals = tuple(
            (round(start - row.offset_s, 3), round(end - row.offset_s, 3))
            for start, end in intervals
        )
        if not all(0 <= start <= end < math.inf for start, end in intervals):
            raise ValueError(f"it starts before its video, whose offset is {row.offset_s:g} s")
    categories = xd_categories or (*labels.categories, UNNAMED_CATEGORY)[:1]
    return record._replace(categories=categories, intervals=intervals)


def _parse_intervals(cells: list[str], notation: str, mark: str) -> tuple[tuple[float, float], ...]:
    filled = [i for i, c in enumerate(cells) if not BLANK.fullmatch(c) and not PADDING.fullmatch(c)]
    if len(cells) % 2 or len(filled) != 2 * len({index // 2 for index in filled}):
        raise ValueError("each event needs both a start and an end")
    numbers = [parse_value(cells[index], notation, mark) for index in filled]
    intervals = tuple(zip(numbers[::2], numbers[1::2], strict=True))
    if any(start > end for start, end in intervals):
        raise ValueError("an event ends before it starts")
    return intervals
