"""Convert the measurements of variants to CSV rows and to formatted tables."""

import statistics
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from nova_vad.evaluation.formatting import format_percent, format_with_interval
from nova_vad.evaluation.metrics import (
    METRICS,
    Estimate,
    Measurement,
    Row,
    build_metrics_row,
    compute_mean_estimate,
    describe_undefined_metrics,
)
from nova_vad.experiments import published
from nova_vad.experiments.study import Study, VariantRun
from nova_vad.experiments.variants import Comparison, Variant
from nova_vad.report.sections import Table
from nova_vad.settings import NOVA

Measurements = Mapping[VariantRun, Measurement]
PUBLISHED_COLUMN = "published_{}_percent"


class TableRow(NamedTuple):
    """A row of a table: a variant with one listed bank, or with all generated ones."""

    label: str
    bank: str
    runs: list[VariantRun]


def group_rows_by_table(comparison: Comparison, study: Study) -> dict[str, list[TableRow]]:
    """Lay out a comparison's tables.

    A single variant has one row per bank. Several variants have one table per bank, in which the
    banks with and without NA are paired in their listed order.

    Args:
        comparison: The variants to compare.
        study: Supplies the banks.

    Returns:
        Each table's rows by bank name. The name is empty if there is only one table.
    """
    groups = [list(study.group_runs(variant).items()) for variant in comparison.variants]
    largest_group = max(reversed(groups), key=len)
    if len(groups) == 1 and len(largest_group) > 1:
        return {"": [TableRow(bank, bank, runs) for bank, runs in largest_group]}
    return {
        bank if len(largest_group) > 1 else "": [
            TableRow(variant.label, *variant_groups[min(index, len(variant_groups) - 1)])
            for variant, variant_groups in zip(comparison.variants, groups, strict=True)
        ]
        for index, (bank, _) in enumerate(largest_group)
    }


def build_summary_rows(
    comparison: Comparison,
    table_rows: Sequence[TableRow],
    study: Study,
    measurements: Measurements,
    benchmark: str | None,
) -> list[Row]:
    """Aggregate the measurements of one table.

    Args:
        comparison: The variants to compare.
        table_rows: One table of `group_rows_by_table`.
        study: Supplies the labels.
        measurements: The metrics of every run.
        benchmark: The complete official benchmark that the dataset equals, if any.

    Returns:
        For each row, each metric's mean and standard deviation over banks, its change from the
        first row, and its published value. A user's method has its change from NOVA instead of
        a published value.
    """
    rows = []
    reference: dict[str, Estimate] = {}
    for _, bank, runs in table_rows:
        variant = runs[0].variant
        row = _build_key_columns(comparison, variant) | {"banks": len(runs)}
        for metric in METRICS:
            estimates = [measurements[run].estimates[metric] for run in runs]
            mean = compute_mean_estimate(estimates)
            row |= mean.to_columns(metric)
            has_deviation = len(runs) > 1 and row[metric] is not None
            values = [estimate.value for estimate in estimates]
            row[f"{metric}_sd"] = statistics.stdev(values) if has_deviation else None
            if len(table_rows) > 1:
                row |= (mean - reference.setdefault(metric, mean)).to_columns(f"{metric}_change")
            if variant.method_name != NOVA:
                nova_runs = [VariantRun(variant.nova_counterpart, run.bank) for run in runs]
                nova_estimates = [measurements[run].estimates[metric] for run in nova_runs]
                change = mean - compute_mean_estimate(nova_estimates)
                row |= change.to_columns(f"{metric}_change_from_nova")
        published_results = _get_published_results(comparison, variant, benchmark)
        row |= {PUBLISHED_COLUMN.format(metric): text for metric, text in published_results.items()}
        rows.append(row | {"undefined": describe_undefined_metrics(study.truth), "bank": bank})
    return rows


def _get_published_results(
    comparison: Comparison, variant: Variant, benchmark: str | None
) -> dict[str, str]:
    if variant.method_name != NOVA or len(comparison.parameters) > 1:
        return {}
    if comparison.parameters:
        return published.get_sweep_results(
            comparison.parameters[0], variant.swept_value, variant.published_name, benchmark
        )
    return published.get_results(variant.published_name, benchmark)


def build_bank_rows(comparison: Comparison, study: Study, measurements: Measurements) -> list[Row]:
    """List the measurements without aggregating over banks.

    Args:
        comparison: The variants to compare.
        study: Supplies the banks and labels.
        measurements: The metrics of every run.

    Returns:
        One row per variant and bank.
    """
    return [
        _build_key_columns(comparison, variant)
        | build_metrics_row(study.get_banks(variant)[run.bank].name, measurements[run], study.truth)
        for variant in comparison.variants
        for run in study.list_runs(variant)
    ]


def _build_key_columns(comparison: Comparison, variant: Variant) -> Row:
    row: Row = {} if comparison.parameters else {"variant": variant.label}
    for index, parameter in enumerate(comparison.parameters):
        suffix = f"_{index + 1}" if index else ""
        label = variant.value_labels[index] if variant.value_labels else variant.label
        row |= {f"parameter{suffix}": parameter, f"value{suffix}": label}
    return row | {"method": variant.method_name}


def build_tables(
    title: str, heading: str, table_rows: Sequence[TableRow], rows: Sequence[Row]
) -> list[Table]:
    """Format one table's summary rows, in percent.

    Args:
        title: The start of each caption.
        heading: The heading of the first column.
        table_rows: Supplies the row labels.
        rows: The result of `build_summary_rows`.

    Returns:
        The standard deviations if a row has several banks, the intervals, the paired changes
        if there are several rows, and the paired changes from NOVA for a user's method.
    """
    columns = [heading, *METRICS.values()]
    labelled = [(table_row.label, row) for table_row, row in zip(table_rows, rows, strict=True)]
    published_metrics = [
        name for name in METRICS if any(PUBLISHED_COLUMN.format(name) in row for row in rows)
    ]
    formatters: dict[str, Callable[[Row, str], str]] = {
        ", with 95% intervals": format_with_interval
    }
    if any(row["banks"] > 1 for row in rows):
        formatters = {
            ": mean ± standard deviation over generated banks": _format_with_deviation
        } | formatters
    tables: list[Table] = []
    for caption_suffix, format_cell in formatters.items():
        extra_metrics = [] if tables else published_metrics
        cells = [
            [label]
            + [format_cell(row, name) for name in METRICS]
            + [row.get(PUBLISHED_COLUMN.format(name), "") for name in extra_metrics]
            for label, row in labelled
        ]
        header = columns + [f"Published {METRICS[name]}" for name in extra_metrics]
        tables.append(Table(f"{title}, in percent{caption_suffix}.", header, cells))

    def add_change_table(suffix: str, reference: str, first_row: int) -> None:
        changes = [
            [label, *(format_with_interval(row, name + suffix, signed=True) for name in METRICS)]
            for label, row in labelled[first_row:]
        ]
        caption = f"{title}: change from {reference} in points, with paired 95% intervals."
        tables.append(Table(caption, columns, changes))

    if len(rows) > 1:
        add_change_table("_change", f"“{labelled[0][0]}”", first_row=1)
    if rows[0]["method"] != NOVA:
        add_change_table("_change_from_nova", "NOVA with the same settings", first_row=0)
    return tables


def build_grid_tables(title: str, rows: Sequence[Row]) -> list[Table]:
    """Format the AUC and the AP of a grid as matrices.

    Args:
        title: The start of each caption.
        rows: The result of `build_summary_rows` for a grid, without the configured variant.

    Returns:
        One table per metric, with a row for each value of the first parameter.
    """
    points = {(row["value"], row["value_2"]): row for row in rows}
    first_values, second_values = (dict.fromkeys(values) for values in zip(*points, strict=True))
    columns = [rows[0]["parameter"], *(f"{rows[0]['parameter_2']} = {v}" for v in second_values)]
    return [
        Table(
            f"{title}: {METRICS[metric]} in percent.",
            columns,
            [
                [first, *(_format_with_deviation(points[first, s], metric) for s in second_values)]
                for first in first_values
            ],
        )
        for metric in ("auc", "ap")
    ]


def _format_with_deviation(row: Row, metric: str) -> str:
    deviation = row[f"{metric}_sd"]
    return format_percent(row[metric]) + (
        "" if deviation is None else f" ± {format_percent(deviation)}"
    )


def build_other_systems_table(benchmark: str) -> Table:
    """Tabulate the published results of other training-free systems.

    Args:
        benchmark: A key of `published.BENCHMARKS`.

    Returns:
        One row per system.
    """
    published_results = {
        system: published.get_results(system, benchmark) for system in published.OTHER_SYSTEMS
    }
    metrics = [name for name in METRICS if any(name in row for row in published_results.values())]
    return Table(
        "Published figures of other training-free systems, as the NOVA paper lists them.",
        ["System", *(f"Published {METRICS[name]}" for name in metrics)],
        [
            [system, *(row.get(name, "") for name in metrics)]
            for system, row in published_results.items()
        ],
    )
