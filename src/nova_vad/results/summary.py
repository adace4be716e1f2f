"""Results in a few lines for the terminal: the end of a run, a comparison, and the history."""

import shlex
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from nova_vad.errors import NovaError, format_bullet_list
from nova_vad.evaluation.change_formatting import (
    describe_event_change,
    format_event,
    format_event_metric_changes,
    format_frame_metric_changes,
    has_event_changes,
)
from nova_vad.evaluation.changes import COMPARED_METRICS
from nova_vad.evaluation.event_changes import EVENT_CHANGE_KINDS
from nova_vad.evaluation.formatting import (
    describe_intervals,
    describe_set,
    describe_verdict,
    format_columns,
    format_percent,
    format_with_interval,
)
from nova_vad.evaluation.metrics import Row
from nova_vad.events.findings import BankFindings
from nova_vad.resources import CONFIG
from nova_vad.results.changes import compare_run_events
from nova_vad.results.edits import list_run_edits
from nova_vad.results.history import History
from nova_vad.results.layout import VIDEOS, ResultsLayout
from nova_vad.results.problems import read_problems
from nova_vad.results.saved_run import SavedRun, read_manifest
from nova_vad.scoring.detectors import Detector
from nova_vad.utils.files import read_json

MAX_EDITS_AFTER_RUN = 6
MAX_EDITS_IN_COMPARISON = 40
MAX_EVENTS_AFTER_RUN = 3  # of each kind
MAX_EVENTS_IN_COMPARISON = 20
MAX_LISTED_RUNS = 30
MAX_LISTED_CAMERAS = 40


def format_closing_lines(layout: ResultsLayout) -> list[str]:
    """Summarise a finished run: warnings, metrics, their change, the edits, and the page's path."""
    work = layout.work
    problems, manifest = read_problems(work.get_problems(VIDEOS)), read_manifest(layout)
    lines = [manifest.joining_summary] if manifest.joining_summary else []
    if problems.damaged:
        reports = (f"{name}: {' '.join(texts[-2:])}" for name, texts in problems.damaged.items())
        lines.append(f"Warning: some videos are damaged.\n{format_bullet_list(reports)}")
    if problems.ignored_streams:
        reports = (text for texts in problems.ignored_streams.values() for text in texts)
        lines.append(f"Warning: some video streams are not scored.\n{format_bullet_list(reports)}")
    summary = read_json(work.metrics) if manifest.labelled else {}
    return [*lines, *format_run_metrics(manifest.changes, summary), f"Report: {layout.page}"]


def format_camera_rules(findings: BankFindings) -> list[str]:
    """Say which camera has which limit or threshold and why, and what qualifies the results."""
    lines = []
    for rule in findings.cameras:
        match = f"matched to {rule.camera} by {rule.matched_by}" if rule.camera else "no match"
        lines.append(f"{rule.title} ({match}): {rule.origin}")
    if (omitted_count := len(lines) - MAX_LISTED_CAMERAS) > 0:
        # The videos without a match come last, and are always listed.
        lines[MAX_LISTED_CAMERAS - 1 : -1] = [f"... and {omitted_count:,} more"]
    return [*lines, *findings.notes]


def format_run_metrics(changes: dict[str, Row], summary: Row) -> Iterator[str]:
    """Yield the lines about each detector's metrics, their change, its events and its edits.

    Args:
        changes: The result of `record_changes`.
        summary: The result of `build_metrics_summary`. Empty without metrics.
    """
    rows = {Detector.from_row(row).name: row for row in summary.get("banks", ())}
    first_row: Row = next(iter(rows.values()), {})
    metrics = ["auc", "ap"] if first_row.get("auc") is not None else ["auc_video_level"]

    def format_values(row: Row, suffix: str = "") -> str:
        return ", ".join(
            f"{COMPARED_METRICS[metric]} {format_with_interval(row, metric + suffix, bool(suffix))}"
            for metric in metrics
        )

    def format_change(row: Row) -> str:
        verdict = describe_verdict(row, metrics[0])
        if verdict in ("the same", "no clear change") and has_event_changes(row):
            verdict += ", but events changed"
        return ": ".join(filter(None, [format_values(row, "_change"), verdict]))

    if label_summary := summary.get("label_summary"):
        yield label_summary
    for name, change in changes.items():
        if name in rows:
            yield f"Run {change['run']}: {format_values(rows[name])}"
        if not (previous_run := change["previous_run"]):
            continue
        if name not in rows:
            yield f"Run {change['run']} follows run {previous_run}."
        elif "not_compared" in change:
            yield f"  Not compared with run {previous_run}: {change['not_compared']}."
        else:
            yield f"  Since run {previous_run}: {format_change(change)}"
        yield from _format_event_summary(change)
        yield from _format_edits(change["edits"], MAX_EDITS_AFTER_RUN, "  ")
    for pair in summary.get("side_by_side", ()):
        yield f"{pair['b']} against {pair['a']}: {format_change(pair)}"
        yield from _format_event_summary(pair)
    if mean := summary.get("generated"):
        values = (
            f"{COMPARED_METRICS[metric]} {format_percent(mean[metric])} "
            f"± {format_percent(mean[f'{metric}_sd'])}"
            for metric in metrics
        )
        yield f"Mean and deviation of {mean['banks']} generated banks: {', '.join(values)}"
    if first_row:
        yield first_row["undefined"] or "Metrics are in percent, with 95% intervals."


def format_comparison(change: Row) -> Iterator[str]:
    """Yield the lines that `nova-vad compare` prints for the result of `compare`."""
    yield f"A: {change['a']}\nB: {change['b']}"
    yield from change.get("notes", ())
    yield from _format_edits(change["edits"], MAX_EDITS_IN_COMPARISON)
    if events := list(_format_events(change, MAX_EVENTS_IN_COMPARISON)):
        yield from ("", *events)
    if rows := [*format_frame_metric_changes(change), *format_event_metric_changes(change)]:
        yield ""
        yield from format_columns([["In percent, or per hour", "A", "B", "B minus A", ""], *rows])
    if reason := change.get("not_compared"):
        yield f"\nFrame metrics are not compared, because {reason}."
        return
    for direction in ("gained", "lost"):
        if change[direction]:
            yield f"\nVideos whose AUC {direction} most:"
            yield from format_columns(
                [format_percent(video["auc_change"], True), video["video"], video["compared"]]
                for video in change[direction]
            )
    yield f"\n{describe_set(change)}"
    yield change["undefined"] or describe_intervals(change["resamples"], change["seed"])


def format_history(directory: Path) -> Iterator[str]:
    """Yield the lines that `nova-vad history` prints for a results directory.

    Raises:
        NovaError: It is no results directory, or its history cannot be read.
    """
    history, layout = History(directory), ResultsLayout(directory)
    needs_manifest = layout.work.manifest.exists() or not history.entries
    banks = read_manifest(layout).banks if needs_manifest else {}
    evaluator = None
    with suppress(NovaError):  # Without work/, events are listed without labels.
        evaluator = SavedRun(directory).event_evaluator
    entries = sorted(history.entries, key=lambda entry: entry.number)
    if (hidden_count := len(entries) - MAX_LISTED_RUNS) > 0:
        yield f"{hidden_count} earlier runs are in {layout.history}."
    for index, entry in enumerate(entries):
        if index < hidden_count and not entry.is_current:
            continue
        values = [
            f"{title} {format_percent(value)}"
            for metric, title in COMPARED_METRICS.items()
            if (value := entry.get_metric(metric)) is not None
        ]
        time = (entry.row.get("time") or "")[:16].replace("T", " ")
        yield "  ".join([f"Run {entry.name}", time, *values[:2], *["(current)"] * entry.is_current])
        yield f"  Bank: {entry.bank_file}"
        yield from (f"  {note}" for note in entry.notes)
        earlier_runs = [other for other in entries[:index] if other.detector == entry.detector]
        previous = earlier_runs[-1] if earlier_runs else history.find_previous(entry)
        if previous and previous.number < entry.number:
            a, b = ((run.name, run.read_events()) for run in (previous, entry))
            yield from _format_event_summary(compare_run_events(a, b, evaluator))
            yield from _format_edits(list_run_edits(previous, entry), MAX_EDITS_AFTER_RUN, "  ")
    yield f"\nTo compare two: nova-vad compare {shlex.quote(str(directory))} --run N --run M"
    user_banks = [str(b.source) for b in banks.values() if not b.source.is_relative_to(CONFIG)]
    instruction = "copy its bank, give the copy as `--bank` or under `banks`"
    if user_banks:
        instruction = f"copy its bank over {' or '.join(user_banks)}"
    yield f"To go back to one: {instruction}, and run again."


def _format_event_summary(change: Row) -> Iterator[str]:
    """Yield a few changed events, and one line with the event metrics that changed."""
    yield from _format_events(change, MAX_EVENTS_AFTER_RUN, "  ")
    values = [
        f"{cells.title} {cells.before} -> {cells.after}"
        for cells in format_event_metric_changes(change)
        if cells.before != cells.after
    ]
    if values:
        yield f"    {', '.join(values)}"


def _format_events(change: Row, max_count: int, indent: str = "") -> Iterator[str]:
    """List up to `max_count` events of each kind."""
    if not (description := describe_event_change(change)):
        return
    heading = indent + description[0].upper() + description[1:]
    if not has_event_changes(change):
        yield f"{heading}."
        return
    yield f"{heading} ({change['events_a']:,} -> {change['events_b']:,} in total)"
    events = {kind: change[f"events_{kind}"] for kind in EVENT_CHANGE_KINDS}
    rows = [format_event(kind, event) for kind in events for event in events[kind][:max_count]]
    yield from (indent + line for line in format_columns(rows))
    omitted_counts = [
        f"{len(events[kind]) - max_count:,} more {kind}"
        for kind in events
        if len(events[kind]) > max_count
    ]
    if omitted_counts:
        yield f"{indent}  ... and {', '.join(omitted_counts)}"


def _format_edits(edits: Sequence[str], max_count: int, indent: str = "") -> Iterator[str]:
    if edits:
        yield f"{indent}Edited:"
    yield from (f"{indent}  {edit}" for edit in edits[:max_count])
    if len(edits) > max_count:
        yield f"{indent}  ... and {len(edits) - max_count} more"
