"""The rows of a leaderboard, and their formats."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, get_args

from nova_vad.errors import NovaError
from nova_vad.evaluation.changes import COMPARED_METRICS
from nova_vad.evaluation.formatting import (
    format_columns,
    format_with_interval,
)
from nova_vad.evaluation.metrics import Row
from nova_vad.report.sections import Table
from nova_vad.report.tables import format_latex, format_markdown
from nova_vad.settings import NOVA
from nova_vad.utils.csv_files import format_csv
from nova_vad.utils.formatting import format_count

TableFormat = Literal["text", "markdown", "latex", "csv", "json"]


@dataclass(frozen=True)
class Leaderboard:
    """The result of `build_leaderboard`.

    Attributes:
        rows: As in leaderboard.csv, with None for an empty cell. Each `group` of rows is paired.
        notes: Which sources are not paired and why, and how the intervals were computed.
    """

    rows: list[Row]
    notes: list[str]

    def format(self, table_format: TableFormat = "text", metrics: str | Sequence[str] = ()) -> str:
        """Format the leaderboard.

        Args:
            table_format: `csv` and `json` give all of `rows`. The others give a table in percent
                for each group, and the notes.
            metrics: The columns of those tables. The default is `auc` and `ap`, or
                `auc_video_level` with labels for whole videos.

        Returns:
            Text that ends in a newline.

        Raises:
            NovaError: If `table_format` or a metric is unknown.
        """
        if table_format not in (formats := get_args(TableFormat)):
            raise NovaError(f"There is no format {table_format}. Choose from {', '.join(formats)}.")
        metrics = [metrics] if isinstance(metrics, str) else metrics
        available = [metric for metric in COMPARED_METRICS if metric in self.rows[0]]
        for metric in metrics:
            if metric not in available:
                choices = ", ".join(available)
                raise NovaError(f"The table has no metric {metric}. Choose from {choices}.")
        if table_format == "json":
            return json.dumps(self.rows, allow_nan=False) + "\n"
        if table_format == "csv":
            return format_csv(list(self.rows[0]), self.rows)
        tables = [
            _build_table([row for row in self.rows if row["group"] == group], metrics)
            for group in dict.fromkeys(row["group"] for row in self.rows)
        ]
        reasons = (
            ": ".join(filter(None, [row.get("category"), row["undefined"]]))
            for row in self.rows
            if row["undefined"]
        )
        notes = [*dict.fromkeys(reasons), *self.notes]
        formatters = {"markdown": format_markdown, "latex": format_latex, "text": _format_text}
        return formatters[table_format](tables, notes)


def _build_table(rows: Sequence[Row], metrics: Sequence[str]) -> Table:
    """Tabulate one group. A label that all rows share goes into the caption."""
    has_frame_labels = rows[0]["anomalous_frames"] is not None
    metrics = metrics or (["auc", "ap"] if has_frame_labels else ["auc_video_level"])
    keys = _choose_label_keys(rows)
    header = [key.capitalize() for key in keys]
    cells = [[_format_label(row, key) for key in keys] for row in rows]
    is_baseline = [
        index == 0 or row.get("category") != rows[index - 1].get("category")
        for index, row in enumerate(rows)
    ]
    # This column would repeat the other change if the first row is every method's NOVA.
    has_nova_column = any(
        row[f"{metric}_change_from_nova"] not in (None, row[f"{metric}_change"])
        for row in rows
        for metric in metrics
    )
    for metric in metrics:
        title = COMPARED_METRICS[metric]
        columns = {title: [format_with_interval(row, metric) for row in rows]}
        if not all(is_baseline):
            columns[f"Δ {title}"] = [
                "" if is_first else format_with_interval(row, f"{metric}_change", signed=True)
                for row, is_first in zip(rows, is_baseline, strict=True)
            ]
        if has_nova_column:
            key = f"{metric}_change_from_nova"
            columns[f"Δ {title} from NOVA"] = [
                "" if row[key] is None else format_with_interval(row, key, signed=True)
                for row in rows
            ]
        header += columns
        for row_cells, *metric_cells in zip(cells, *columns.values(), strict=True):
            row_cells += metric_cells
    caption = _build_caption(rows, keys, not all(is_baseline), has_nova_column)
    return Table(caption, header, cells, label_column_count=len(keys))


def _choose_label_keys(rows: Sequence[Row]) -> list[str]:
    keys = [
        key
        for key in ("encoder", "method", "bank")
        if key == "method" or len({row[key] for row in rows}) > 1
    ]
    labels = {tuple(row.get(key) for key in ("category", *keys)) for row in rows}
    if len(labels) < len(rows):
        keys.insert(0, "source")
    return ["category", "videos", *keys] if "category" in rows[0] else keys


def _format_label(row: Row, key: str) -> str:
    return "NOVA" if key == "method" and row[key] == NOVA else str(row[key] or "")


def _build_caption(
    rows: Sequence[Row], label_keys: Sequence[str], has_changes: bool, has_nova_column: bool
) -> str:
    first_row, is_by_category = rows[0], "category" in rows[0]
    subject = ", ".join(dict.fromkeys(row["source"] for row in rows))
    shared_labels = [
        f"the {key} {first_row[key]}"
        for key in ("encoder", "bank")
        if key not in label_keys and first_row[key]
    ]
    if shared_labels:
        subject += f", with {' and '.join(shared_labels)}"
    scope = (
        "each category's own videos"
        if is_by_category
        else format_count(first_row["videos"], "video")
    )
    sentences = [f"{subject}: in percent over {scope}, with 95% intervals."]
    if has_changes:
        baseline = "the category's first row" if is_by_category else "the first row"
        sentences.append(f"Δ is the paired change from {baseline}.")
    if has_nova_column:
        sentences.append("Δ from NOVA is paired with NOVA on the same encoder and bank.")
    return " ".join(sentences)


def _format_text(tables: Sequence[Table], notes: Sequence[str]) -> str:
    lines = []
    for table in tables:
        lines += [table.caption, *format_columns([table.columns, *table.rows]), ""]
    return "\n".join([*lines, *notes]) + "\n"
