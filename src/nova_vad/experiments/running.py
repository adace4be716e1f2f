"""One experiment on one dataset, from its checkpoints to its files and its report section."""

from collections.abc import Sequence
from pathlib import Path

from nova_vad.datasets.benchmark_sets import find_official_benchmark
from nova_vad.evaluation.formatting import describe_intervals
from nova_vad.evaluation.metrics import Row
from nova_vad.experiments import notes
from nova_vad.experiments.comparison import (
    build_bank_rows,
    build_grid_tables,
    build_other_systems_table,
    build_summary_rows,
    build_tables,
    group_rows_by_table,
)
from nova_vad.experiments.study import Study
from nova_vad.experiments.sweeps import get_method_name
from nova_vad.experiments.variants import TITLES, Comparison, list_variants
from nova_vad.report.sections import Figure, Section, Table
from nova_vad.report.tables import format_latex, format_markdown
from nova_vad.settings import NOVA, EncoderSettings, Method
from nova_vad.utils.csv_files import write_csv
from nova_vad.utils.files import write_text

ANCHOR_COLUMNS = ("bank", "video", "anchor", "normal_sentences", "anomaly_sentences")


def run_experiment(
    name: str,
    comparisons: Sequence[Comparison],
    study: Study,
    *,
    encoder: EncoderSettings,
    method: Method,
    videos: Sequence[str],
    directory: Path,
    omission_notes: Sequence[str] = (),
) -> Section:
    """Run one experiment and write its tables and figures.

    Args:
        name: A key of `TITLES`.
        comparisons: The experiment's tables.
        study: The samples, banks and labels.
        encoder: The configured encoder, for the note on published results.
        method: The configured method, for the same note.
        videos: The videos to plot. If empty, they are selected automatically.
        directory: The output directory.
        omission_notes: Which of the experiment's variants are not in `comparisons`, and why.

    Returns:
        The experiment's section of the report.
    """
    variants = list_variants(comparisons)
    benchmark = find_official_benchmark(study.truth.names)
    remarks = notes.describe_videos(study.truth)
    banks = {variant.normality_aware: study.get_banks(variant) for variant in variants}
    remarks += [notes.describe_banks(banks[aware], aware) for aware in sorted(banks, reverse=True)]
    remarks += omission_notes
    if name == "analyses":
        tables, figures = _run_analyses(comparisons[0], study, benchmark, videos, directory)
        if any(len(group) > 1 for group in banks.values()):
            remarks.append(
                "The table and the plots use the first bank. If that is generated, the table has "
                "the mean ± standard deviation over the generated banks."
            )
    else:
        tables, figures = _run_comparisons(name, comparisons, study, benchmark, directory)
        remarks.append(
            describe_intervals(study.resamples, study.seed)
            + " They leave out the variation between banks."
        )
    remarks.append(notes.describe_published_results(benchmark, encoder, method))
    write_text(directory / f"{name}.md", format_markdown(tables, remarks))
    write_text(directory / f"{name}.tex", format_latex(tables, remarks))
    return Section(TITLES[name], remarks, tables, figures)


def _run_comparisons(
    name: str,
    comparisons: Sequence[Comparison],
    study: Study,
    benchmark: str | None,
    directory: Path,
) -> tuple[list[Table], list[Figure]]:
    measurements = study.measure(list_variants(comparisons))
    tables, rows, by_bank, sweeps = [], [], [], {}
    for comparison in comparisons:
        subject, is_grid = " by ".join(comparison.parameters), len(comparison.parameters) > 1
        title = f"{'Grid' if is_grid else 'Sweep'} of {subject}" if subject else TITLES[name]
        for bank, table_rows in group_rows_by_table(comparison, study).items():
            summary = build_summary_rows(comparison, table_rows, study, measurements, benchmark)
            qualifier = _format_qualifier(comparison, bank)
            has_bank_rows = len(table_rows) > len(comparison.variants)
            heading = ", ".join(comparison.parameters) or ("Bank" if has_bank_rows else "Variant")
            if is_grid:
                tables += build_grid_tables(title + qualifier, summary[1:])
            tables += build_tables(title + qualifier, heading, table_rows, summary)
            rows += summary
            if subject:
                sweeps[subject + qualifier] = summary
        by_bank += build_bank_rows(comparison, study, measurements)
    if name == "main_result" and benchmark:
        tables.append(build_other_systems_table(benchmark))
    _write_rows(directory / f"{name}.csv", rows)
    _write_rows(directory / f"{name}_by_bank.csv", by_bank)
    if not sweeps:
        return tables, []
    from nova_vad.report.plots import plot_sweeps

    plot_sweeps(directory / name, sweeps)
    return tables, [
        Figure.from_png("Change from the configured method.", directory / f"{name}.png")
    ]


def _format_qualifier(comparison: Comparison, bank: str) -> str:
    """Name the method unless it is NOVA or a parameter names it, and the bank if there is one."""
    is_named = comparison.method_name in (NOVA, *map(get_method_name, comparison.parameters))
    method_suffix = "" if is_named else f" for {comparison.method_name}"
    return method_suffix + (f" with {bank}" if bank else "")


def _run_analyses(
    comparison: Comparison,
    study: Study,
    benchmark: str | None,
    videos: Sequence[str],
    directory: Path,
) -> tuple[list[Table], list[Figure]]:
    from nova_vad.experiments import analyses  # which loads matplotlib

    if files := study.files:  # an anchor belongs to a recording
        videos = list(dict.fromkeys(files.get_recording(name).name for name in videos))
    study = study.join_files()
    anchors = analyses.build_anchor_rows(study, comparison.variants[-1])
    rows = analyses.build_statistic_rows(study, comparison.variants, anchors, benchmark)
    write_csv(directory / "analyses_by_video.csv", ANCHOR_COLUMNS, anchors)
    _write_rows(directory / "analyses.csv", rows)
    figures = analyses.draw_figures(study, comparison.variants, videos, directory)
    return [analyses.build_statistics_table(rows)], figures


def _write_rows(path: Path, rows: Sequence[Row]) -> None:
    write_csv(path, list(dict.fromkeys(column for row in rows for column in row)), rows)
