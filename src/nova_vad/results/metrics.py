"""All metrics of a run, as the work directory stores them, and their tables."""

import statistics
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from nova_vad.datasets.annotations import VideoAnnotation
from nova_vad.evaluation.category_metrics import build_category_rows
from nova_vad.evaluation.changes import COMPARED_METRICS, Evaluation, compute_paired_change
from nova_vad.evaluation.error_analysis import find_worst_videos
from nova_vad.evaluation.event_changes import compute_event_change
from nova_vad.evaluation.event_metrics import (
    LIMIT_COLUMNS,
    EventEvaluator,
    build_limit_rows,
    compute_event_metrics,
)
from nova_vad.evaluation.formatting import describe_intervals
from nova_vad.evaluation.ground_truth import GroundTruth
from nova_vad.evaluation.metrics import Row, build_metrics_row
from nova_vad.events.changes import EventSet
from nova_vad.events.findings import BankFindings, Findings
from nova_vad.events.scored_videos import ScoredVideoSet
from nova_vad.report.metrics_tables import build_category_table
from nova_vad.report.tables import format_latex
from nova_vad.results.changes import record_changes
from nova_vad.results.history import BankResult
from nova_vad.results.layout import ResultsLayout
from nova_vad.scoring.detectors import Detector
from nova_vad.scoring.index import read_index
from nova_vad.scoring.recordings import FileIndex
from nova_vad.settings import NOVA, Settings
from nova_vad.utils.csv_files import write_csv
from nova_vad.utils.files import write_text

CATEGORY_COLUMNS = (
    *("bank", "method", "category", "auc", "auc_low", "auc_high", "ap", "ap_low", "ap_high"),
    *("videos", "frames", "anomalous_frames", "undefined"),
)


def read_ground_truth(annotations: Mapping[str, VideoAnnotation], index_path: Path) -> GroundTruth:
    """Label each frame of the files in an index.

    Raises:
        NovaError: An annotation does not fit its video.
    """
    files = FileIndex(read_index(index_path))
    times = {name: file.times for name, file in files.files.items()}
    return GroundTruth.from_annotations(annotations, files.frame_counts, times)


def build_metrics_summary(
    layout: ResultsLayout,
    settings: Settings,
    ground_truth: GroundTruth,
    scored_detectors: Iterable[tuple[ScoredVideoSet, Path, Mapping[str, object]]],
    findings: Findings,
    run_description: Mapping[str, object],
    generated_banks: Collection[str] = (),
) -> Row:
    """Evaluate each detector, and add the results to the history.

    Args:
        layout: The results directory.
        settings: The run's settings.
        ground_truth: The labels.
        scored_detectors: Each detector's scored videos, its file of frame scores, and its
            `BankResult.settings`.
        findings: The events of all detectors.
        run_description: What the history records beside each result.
        generated_banks: The names of the banks that an LLM wrote.

    Returns:
        The content of `WorkLayout.metrics`.

    Raises:
        NovaError: history.csv cannot be read.
    """
    bootstrap_settings = settings.experiments.get_stage_values("metrics")
    evaluations, results, category_rows, limit_rows = {}, [], [], []
    detectors, event_sets, evaluator = [], {}, None
    for scored, scores_path, method_settings in scored_detectors:
        bank, detector, name = scored.bank, scored.detector, scored.detector.name
        detectors.append(detector)
        curves, files = scored.file_curves, scored.files
        evaluations[name] = evaluation = Evaluation(curves, ground_truth, **bootstrap_settings)
        row = build_full_row(evaluation, findings.banks[name], scored)
        event_sets[name] = EventSet.from_findings(findings.banks[name], files, bank.categories)
        evaluator = evaluator or EventEvaluator(files, ground_truth)
        results.append(BankResult(row, bank.text, scores_path, event_sets[name], method_settings))
        category_rows += [
            detector.to_row() | r
            for r in build_category_rows(evaluation.scores, **bootstrap_settings)
        ]
        limit_rows += build_limit_rows(scored, ground_truth, settings.events)
    side_by_side = []
    for a, b in _list_compared_pairs(detectors, generated_banks):
        pair = {"a": a, "b": b} | compute_paired_change(evaluations[a], evaluations[b])
        if (a_events := event_sets[a]) and (b_events := event_sets[b]):
            pair |= compute_event_change(a_events, b_events, evaluator)
        side_by_side.append(pair)
    rows = [result.row for result in results]
    return {
        "banks": rows,
        "categories": category_rows,
        "limits": limit_rows,
        "thresholds": {
            name: bank.threshold
            for name, bank in findings.banks.items()
            if bank.rule == "threshold"
        },
        "worst": {name: find_worst_videos(value.videos) for name, value in evaluations.items()},
        "changes": record_changes(layout, results, run_description, evaluations, evaluator),
        "side_by_side": side_by_side,
        "generated": _average_rows(
            [row for row in rows if row["bank"] in generated_banks and row["method"] == NOVA]
        ),
    } | bootstrap_settings


def write_metrics_tables(layout: ResultsLayout, summary: Row) -> None:
    """Write the tables of `layout.metrics_tables` from the result of `build_metrics_summary`."""
    bank_table, category_table, category_latex, limit_table = layout.metrics_tables
    write_csv(bank_table, list(summary["banks"][0]), summary["banks"])
    write_csv(category_table, CATEGORY_COLUMNS, summary["categories"])
    note = describe_intervals(summary["resamples"], summary["seed"])
    write_text(category_latex, format_latex([build_category_table(summary["categories"])], [note]))
    write_csv(limit_table, LIMIT_COLUMNS, summary["limits"])


def build_full_row(evaluation: Evaluation, findings: BankFindings, scored: ScoredVideoSet) -> Row:
    """Return one detector's row of metrics.csv, with the metrics of frames and of events."""
    row = scored.detector.to_row()
    row |= build_metrics_row(findings.bank, evaluation.measurement, evaluation.truth)
    video_level = evaluation.estimates["auc_video_level"].to_columns("auc_video_level")
    row |= compute_event_metrics(findings, scored, evaluation.truth) | video_level
    return row | {"notes": " ".join(findings.notes) or None}


def _list_compared_pairs(
    detectors: Sequence[Detector], generated_banks: Collection[str]
) -> Iterator[tuple[str, str]]:
    """Pair each method with NOVA on the same bank, and each other bank with the first."""
    first, *others = detectors
    for detector in others:
        if detector.method != NOVA:
            yield detector.bank, detector.name
        elif first.bank not in generated_banks:  # samples of one procedure are averaged instead
            yield first.name, detector.name


def _average_rows(rows: Sequence[Row]) -> Row | None:
    if len(rows) < 2:
        return None
    summary: Row = {"banks": len(rows)}
    for name in COMPARED_METRICS:
        values = [row[name] for row in rows if row[name] is not None]
        summary[name] = statistics.mean(values) if values else None
        summary[f"{name}_sd"] = statistics.stdev(values) if values else None
    return summary
