"""A run's change since its predecessor in the history."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from nova_vad.evaluation.changes import (
    Evaluation,
    compute_paired_change,
    read_snapshot,
    write_snapshot,
)
from nova_vad.evaluation.event_changes import compute_event_change
from nova_vad.evaluation.event_metrics import EventEvaluator
from nova_vad.evaluation.metrics import Row
from nova_vad.events.changes import EventSet
from nova_vad.results.edits import list_run_edits
from nova_vad.results.history import BankResult, History, HistoryEntry
from nova_vad.results.layout import ResultsLayout
from nova_vad.scoring.detectors import Detector
from nova_vad.scoring.score_file import read_scores
from nova_vad.utils.files import compute_digest

SNAPSHOT_SUFFIX = ".measured.json"
SNAPSHOT_VERSION = 1  # increment it when the same scores would give other metrics


def record_changes(
    layout: ResultsLayout,
    results: Sequence[BankResult],
    run_description: Mapping[str, object],
    evaluations: Mapping[str, Evaluation] | None = None,
    evaluator: EventEvaluator | None = None,
) -> dict[str, Row]:
    """Add each detector's result to the history, and compare it with its previous run.

    Args:
        layout: The results directory.
        results: One for each detector.
        run_description: The settings and inputs to record beside them.
        evaluations: By detector name, if there are metrics.
        evaluator: The labels of events, if there are metrics.

    Returns:
        By detector name: the names of both runs, what was edited, and the change in the events
        and in each metric.

    Raises:
        NovaError: history.csv cannot be read.
    """
    history = History(layout.root)
    entries = history.record(results, run_description)
    changes: dict[str, Row] = {}
    for result, entry in zip(results, entries, strict=True):
        name, previous = Detector.from_row(result.row).name, history.find_previous(entry)
        change = changes[name] = {"run": entry.name, "previous_run": None}
        if previous is None or previous is entry:
            continue
        scores_name = layout.get_relative_name(previous.scores_file)
        change |= {
            "previous_run": previous.name,
            "previous_time": previous.row.get("time"),
            "previous_scores": scores_name if previous.scores_file.exists() else None,
            "edits": list_run_edits(previous, entry),
        }
        if evaluations:
            change |= _compare_with_previous(previous, evaluations[name])
        if result.events:
            sides = (previous.name, previous.read_events()), (entry.name, result.events)
            change |= compare_run_events(*sides, evaluator)
    if evaluations:
        _replace_snapshots(layout, entries, evaluations.values())
    return changes


def compare_run_events(
    a: tuple[str, EventSet | None], b: tuple[str, EventSet | None], evaluator: EventEvaluator | None
) -> Row:
    """Compare the events of two runs of the history.

    Args:
        a: The earlier run's name, and its events or None if they were not recorded.
        b: Likewise for the later run.
        evaluator: The labels, if there are any.

    Returns:
        The result of `compute_event_change`, or else the reason under `events_not_compared`.
    """
    if a[1] and b[1]:
        return compute_event_change(a[1], b[1], evaluator)
    name = b[0] if a[1] else a[0]
    return {"events_not_compared": f"those of run {name} were not recorded"}


def _replace_snapshots(
    layout: ResultsLayout, entries: Sequence[HistoryEntry], evaluations: Iterable[Evaluation]
) -> None:
    """The next run then need not evaluate these again."""
    for path in layout.work.snapshots_directory.glob(f"*{SNAPSHOT_SUFFIX}"):
        path.unlink()
    for entry, evaluation in zip(entries, evaluations, strict=True):
        write_snapshot(_get_snapshot_path(entry, evaluation), evaluation)


def _get_snapshot_path(entry: HistoryEntry, evaluation: Evaluation) -> Path:
    """The file exists if `entry` was evaluated with the labels and resamples of `evaluation`."""
    conditions = [SNAPSHOT_VERSION, evaluation.truth.digest, evaluation.resamples, evaluation.seed]
    digest = compute_digest([entry.row["result"], conditions])
    return entry.layout.work.snapshots_directory / f"{digest}{SNAPSHOT_SUFFIX}"


def _compare_with_previous(previous: HistoryEntry, current: Evaluation) -> Row:
    if not previous.scores_file.exists():
        return {"not_compared": "its scores were not kept"}
    if (snapshot_path := _get_snapshot_path(previous, current)).exists():
        return compute_paired_change(read_snapshot(snapshot_path), current)
    curves = read_scores(previous.scores_file)
    lengths = {name: len(curve) for name, curve in curves.items()}
    if lengths != {name: len(curve) for name, curve in current.curves.items()}:
        return {"not_compared": "it scored other videos"}
    evaluation = Evaluation(curves, current.truth, current.resamples, current.seed)
    return compute_paired_change(evaluation, current)
