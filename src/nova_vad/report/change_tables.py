"""The report's tables of changes since the previous run, and between banks."""

from collections.abc import Mapping, Sequence

from nova_vad.evaluation.change_formatting import (
    describe_change,
    describe_event_change,
    format_event_metric_changes,
    format_frame_metric_changes,
    list_changed_events,
)
from nova_vad.evaluation.formatting import format_percent
from nova_vad.evaluation.metrics import Row
from nova_vad.report.sections import Section, Table
from nova_vad.scoring.detectors import Detector
from nova_vad.scoring.index import IndexedVideo
from nova_vad.settings import NOVA
from nova_vad.utils.formatting import format_count


def format_headline(change: Row) -> str | None:
    """Summarize one bank's change since its previous run in one line.

    Args:
        change: The bank's entry in `changes` of the run manifest, or an empty mapping.

    Returns:
        The counts of edits and changed events, and the first compared metric. None if there is
        no previous run.
    """
    if not change.get("previous_run"):
        return None
    parts = [format_count(len(change["edits"]), "edit"), describe_change(change)]
    return f"Since the previous run: {'; '.join(filter(None, parts))}"


def build_changes_section(
    changes: Mapping[str, Row],
    side_by_side: Sequence[Row],
    detectors: Mapping[str, Detector],
    files: Mapping[str, IndexedVideo],
) -> Section:
    """Build the section "Changes".

    Args:
        changes: Each detector's change since its previous run, by detector name.
        side_by_side: Paired comparisons, each of its detector `b` with its detector `a`.
        detectors: The run's detectors, by name.
        files: The run's files by name, which give the events their wall-clock times.

    Returns:
        The section, which has no notes or tables if there is nothing to compare.
    """
    notes, tables = [], []
    for bank, change in changes.items():
        if not change["previous_run"]:
            continue
        previous_time = (change["previous_time"] or "an unknown time")[:16].replace("T", " ")
        heading = f"Run {change['run']} follows run {change['previous_run']} of {previous_time}"
        notes.append(_build_note(heading, change))
        if reason := change.get("not_compared"):
            notes.append(f"Its frame metrics are not compared with that run's, because {reason}.")
        edits = [[edit] for edit in change["edits"]]
        title = detectors[bank].title
        caption = _capitalize_first(f"{title} against its previous run")
        tables += [
            Table(f"What differs from the previous run of {title}.", ["Edit"], edits),
            _build_event_table(caption, change, bank, bank, files),
            *_build_metric_tables(caption, change, "Previous", "Now"),
            _build_video_change_table(f"Videos whose AUC changed most with {title}", change, bank),
        ]
    for pair in side_by_side:
        baseline, candidate = detectors[pair["a"]], detectors[pair["b"]]
        caption = _capitalize_first(
            f"{candidate.title} against {_name_baseline(baseline, candidate)}"
        )
        notes.append(_build_note(caption, pair))
        tables += [
            _build_event_table(caption, pair, pair["a"], pair["b"], files),
            *_build_metric_tables(caption, pair, pair["a"], pair["b"]),
        ]
    if any(map(format_frame_metric_changes, [*changes.values(), *side_by_side])):
        notes.append(
            "Brackets hold paired 95% intervals. A change is clear when its interval leaves out 0."
        )
    return Section("Changes", notes, [table for table in tables if table.rows])


def _capitalize_first(text: str) -> str:
    """Unlike `str.capitalize`, preserve the case of the names in `text`."""
    return text[0].upper() + text[1:]


def _name_baseline(baseline: Detector, candidate: Detector) -> str:
    if baseline.method != NOVA:
        return baseline.title
    return baseline.bank if candidate.method == NOVA else f"NOVA on {baseline.title}"


def _build_note(heading: str, change: Row) -> str:
    return ": ".join(filter(None, [heading, describe_event_change(change)])) + "."


def _build_event_table(
    caption: str, change: Row, baseline_bank: str, bank: str, files: Mapping[str, IndexedVideo]
) -> Table:
    events = list_changed_events(change)
    columns = ["Event", "Video", "Time", "Category"]
    if any(cells.label for cells, _ in events):
        columns.append("By the labels")
    rows = [list(cells[: len(columns)]) for cells, _ in events]
    clock_times = [
        files[cells.video].get_clock_time(time) if cells.video in files else None
        for cells, time in events
    ]
    if any(clock_times):
        columns.insert(1, "Start")
        for row, clock_time in zip(rows, clock_times, strict=True):
            row.insert(1, clock_time.isoformat(" ", "seconds") if clock_time else "")
    return Table(
        f"{caption}: events lost, gained and renamed ({len(events):,}).",
        columns,
        rows,
        link_targets=[
            (baseline_bank if cells.kind == "lost" else bank, time) for cells, time in events
        ],
    )


def _build_metric_tables(
    caption: str, change: Row, baseline_title: str, candidate_title: str
) -> list[Table]:
    columns = ["Metric", baseline_title, candidate_title, "Change"]
    event_rows = [list(cells[: len(columns)]) for cells in format_event_metric_changes(change)]
    frame_rows = [list(cells) for cells in format_frame_metric_changes(change)]
    return [
        Table(f"{caption}: event metrics; shares are in percent.", columns, event_rows),
        Table(f"{caption}: frame scores, in percent.", [*columns, "Verdict"], frame_rows),
    ]


def _build_video_change_table(caption: str, change: Row, bank: str) -> Table:
    rows = [
        [
            video["video"],
            format_percent(video["auc_a"]),
            format_percent(video["auc_b"]),
            format_percent(video["auc_change"], signed=True),
            video["compared"],
        ]
        for video in [*change.get("gained", ()), *change.get("lost", ())]
    ]
    columns = ["Video", "Previous", "Now", "Change", "What is compared"]
    return Table(f"{caption}, in percent.", columns, rows, bank)
