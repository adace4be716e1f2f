"""Add the events of a run that version 0.2 recorded to the history, before they are replaced."""

import csv
from contextlib import suppress

from nova_vad.banks.bank import read_bank
from nova_vad.errors import NovaError
from nova_vad.events.changes import EventRecord, EventSet, write_event_set
from nova_vad.results.history import History, HistoryEntry
from nova_vad.results.layout import ResultsLayout
from nova_vad.scoring.detectors import Detector
from nova_vad.scoring.score_file import read_scores
from nova_vad.settings import NOVA
from nova_vad.utils.csv_files import escape_formula
from nova_vad.utils.files import compute_file_digest, read_json


def recover_current_events(layout: ResultsLayout) -> None:
    """Save the events of each current run that has none in the history, if they are still known.

    They are read from events.csv, because Snakemake deletes findings.json before its job starts.

    Args:
        layout: The results directory.
    """
    # Without one of these files, comparisons report that the events were not recorded.
    with suppress(NovaError, FileNotFoundError):
        entries = [
            entry
            for entry in History(layout.root).entries
            if entry.is_current and entry.detector.method == NOVA
            if not entry.events_file.exists() and entry.scores_file.exists()
        ]
        if entries and _is_event_table_current(layout):
            with layout.events.open(encoding="utf-8-sig", newline="") as file:
                rows = list(csv.DictReader(file))
            for entry in entries:
                write_event_set(entry.events_file, _build_event_set(entry, rows))


def _is_event_table_current(layout: ResultsLayout) -> bool:
    """False if events.csv was edited, or written by a run that ended before the history was."""
    versions = read_json(layout.ownership_record)
    table, history = (
        versions.get(layout.get_relative_name(path)) for path in (layout.events, layout.history)
    )
    if not table or not history:
        return False
    (_, table_mtime, digest), (_, history_mtime, _) = table, history
    return bool(table_mtime <= history_mtime and digest == compute_file_digest(layout.events))


def _build_event_set(entry: HistoryEntry, rows: list[dict[str, str]]) -> EventSet:
    frame_counts = {name: len(curve) for name, curve in read_scores(entry.scores_file).items()}
    categories = list(read_bank(entry.bank_file).categories)
    names_by_cell = {escape_formula(name): name for name in [*frame_counts, *categories]}
    events = [
        EventRecord(
            video=names_by_cell.get(row["video"], row["video"]),
            start_frame=int(row["start_frame"]),
            end_frame=int(row["end_frame"]),
            start_s=float(row["start_s"]),
            end_s=float(row["end_s"]),
            category=names_by_cell.get(row["category"], row["category"]),
            score=float(row["score"]),
        )
        for row in rows
        if entry.has_detector(Detector.from_row(row).name)
    ]
    return EventSet(events, frame_counts, categories)
