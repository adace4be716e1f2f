"""The report's tables of metrics."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from nova_vad.evaluation.event_metrics import EVENT_METRICS
from nova_vad.evaluation.formatting import (
    describe_chance,
    describe_intervals,
    describe_set,
    format_event_metric,
    format_percent,
    format_with_interval,
)
from nova_vad.evaluation.metrics import METRICS, Row
from nova_vad.report.sections import Section, Table
from nova_vad.scoring.detectors import Detector

LIMIT_METRICS = ("event_recall", "event_precision", "temporal_iou", "false_alarms_per_hour")


def build_metrics_sections(
    summary: Mapping[str, Any], damaged: Collection[str] = (), caveats: Sequence[str] = ()
) -> list[Section]:
    """Build the sections "Metrics" and "Worst videos".

    Args:
        summary: The metrics stage's JSON summary.
        damaged: The names of the videos that decoded with errors.
        caveats: The `notes` of all detectors' findings, such as that some videos have feedback.

    Returns:
        The sections. If `summary` has the key "refused", one section with that reason.
    """
    if "refused" in summary:
        return [Section("Metrics", [summary["refused"]])]
    worst_videos = _build_worst_videos_section(summary["worst"], summary["banks"])
    return [
        _build_metrics_section(summary, damaged, caveats),
        *([worst_videos] if worst_videos.tables else []),
    ]


def _build_metrics_section(
    summary: Mapping[str, Any], damaged: Collection[str], caveats: Sequence[str]
) -> Section:
    rows, categories = summary["banks"], summary["categories"]
    first_row, heading = rows[0], _get_heading(rows)
    tables, notes = [], [describe_set(first_row), first_row["undefined"], *caveats]
    if damaged:
        notes.append(
            f"Damaged videos among them: {len(damaged):,}. Where frames were lost, labels may be "
            "out of step. Filter the videos by “damaged” to see which."
        )
    if any(first_row[name] is not None for name in METRICS):
        cells = [
            [_get_name(row), *(format_with_interval(row, name) for name in METRICS)] for row in rows
        ]
        if mean := summary["generated"]:
            mean_cells = [
                f"{format_percent(mean[name])} ± {format_percent(mean[f'{name}_sd'])}"
                for name in METRICS
            ]
            cells.append([f"Mean ± deviation of {mean['banks']} generated banks", *mean_cells])
        tables.append(Table("Frames, in percent.", [heading, *METRICS.values()], cells))
        notes += [
            describe_chance(first_row),
            describe_intervals(summary["resamples"], summary["seed"]),
            "Pooled AUC mostly ranks whole videos. The last two frame metrics show how well "
            "anomalies are located in time.",
        ]
    if names := [
        name for name in EVENT_METRICS if any(bank_row[name] is not None for bank_row in rows)
    ]:
        cells = [[_get_name(row), *_format_event_cells(row, names)] for row in rows]
        columns = [heading, *(EVENT_METRICS[name] for name in names)]
        tables.append(Table("Events and whole videos; shares are in percent.", columns, cells))
    thresholds = summary.get("thresholds", {})  # absent in version 0.2
    tables += [
        _build_limits_table(detector, summary["limits"], thresholds.get(detector.name))
        for detector in map(Detector.from_row, rows)
    ]
    tables.append(build_category_table(categories))
    notes += [f"{row['category']}: {row['undefined']}" for row in categories if row["auc"] is None]
    notes = list(dict.fromkeys(filter(None, notes)))
    return Section("Metrics", notes, [table for table in tables if table.rows])


def _get_name(row: Row) -> str:
    return Detector.from_row(row).name


def _get_heading(rows: Sequence[Row]) -> str:
    return "Bank+method" if any(_get_name(row) != row["bank"] for row in rows) else "Bank"


def _format_event_cells(row: Row, names: Sequence[str]) -> list[str]:
    return [
        format_with_interval(row, name)
        if f"{name}_low" in row
        else format_event_metric(name, row[name])
        for name in names
    ]


def _build_limits_table(detector: Detector, rows: Sequence[Row], threshold: float | None) -> Table:
    caption = f"What each event limit finds and costs with {detector.title}."
    if threshold is not None:
        caption += (
            " Limits apply to the strength. This run used the threshold "
            f"{threshold:g} on the score instead, which is on another scale."
        )
    return Table(
        caption,
        ["Limit on the strength", "Events", *(EVENT_METRICS[name] for name in LIMIT_METRICS)],
        [
            [f"{row['limit']:.2f}", f"{row['events']:,}", *_format_event_cells(row, LIMIT_METRICS)]
            for row in rows
            if _get_name(row) == detector.name
        ],
    )


def build_category_table(rows: Sequence[Row]) -> Table:
    """Format the rows of metrics_by_category.csv. Those of version 0.2 have no intervals."""
    no_intervals = dict.fromkeys(["auc_low", "auc_high", "ap_low", "ap_high"])
    return Table(
        "By category, over that category's own videos, in percent. Brackets hold 95% intervals, "
        "which need at least two videos and are too narrow with only a few.",
        ["Category", _get_heading(rows), "Videos", "AUC", "AP", "AP by chance"],
        [
            [
                *(row["category"], _get_name(row), str(row["videos"])),
                *(format_with_interval(no_intervals | row, metric) for metric in ("auc", "ap")),
                format_percent(row["anomalous_frames"] / row["frames"]),
            ]
            for row in sorted(rows, key=lambda row: row["category"])
        ],
        label_column_count=2,
    )


def _build_worst_videos_section(
    by_detector: Mapping[str, Sequence[Any]], rows: Sequence[Row]
) -> Section:
    tables = [
        Table(
            f"With {detector.title}. AUC is in percent.",
            ["Video", "AUC", "What is compared"],
            [[name, format_percent(auc), reason] for name, reason, auc in videos],
            detector.name,
        )
        for detector in map(Detector.from_row, rows)
        if (videos := by_detector[detector.name])
    ]
    note = (
        "The anomalous videos whose anomaly is located worst, then the normal videos that look "
        "most anomalous."
    )
    return Section("Worst videos", [note], tables)
