"""Every distinct result so far, with what is needed to compare with it and to restore it."""

import csv
import json
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

from nova_vad.errors import NovaError
from nova_vad.evaluation.metrics import Row
from nova_vad.events.changes import EventSet, read_event_set, write_event_set
from nova_vad.events.findings import REFERENCE_NOTE
from nova_vad.results.layout import ResultsLayout
from nova_vad.scoring.detectors import Detector
from nova_vad.settings import NOVA, REFERENCE
from nova_vad.utils.csv_files import escape_formula, write_csv
from nova_vad.utils.files import compute_digest, copy_file, write_text

# Scores take 4 bytes a frame. Those of the current runs and their predecessors are kept as well.
RUNS_WITH_SCORES = 10
RUN_COLUMNS = ("run_name", "is_current", "previous_run")


class BankResult(NamedTuple):
    """One detector's result of the run that has just ended.

    Attributes:
        row: Holds at least `bank`.
        events: None if the detector has no threshold.
        settings: The sections of the run's settings that are added or replaced for its method.
    """

    row: Row
    bank_text: str
    scores_path: Path
    events: EventSet | None
    settings: Mapping[str, object] = {}


@dataclass(frozen=True)
class HistoryEntry:
    """A row of history.csv."""

    layout: ResultsLayout
    row: Row

    @property
    def name(self) -> str:
        """Its number, detector and encoder, such as `2-mine-ViT-B-16-SigLIP2`."""
        return str(self.row["run_name"])

    @property
    def number(self) -> int:
        """Runs are numbered from 1."""
        return _parse_run_number(self.name)

    @property
    def is_current(self) -> bool:
        """Whether the directory holds this run's results."""
        return bool(self.row["is_current"])

    @property
    def bank_file(self) -> Path:
        """The copy of its bank."""
        return self.layout.root / (self.row.get("bank_text") or "")

    @property
    def scores_file(self) -> Path:
        """The copy of its scores, which exists only for recent runs."""
        return self.layout.get_history_scores(self._file_stem)

    @property
    def events_file(self) -> Path:
        """Its events, which version 0.2 did not record."""
        return self.layout.get_history_events(self._file_stem)

    @property
    def _file_stem(self) -> str:
        return "r" + re.sub("[^0-9a-f]", "", self.row["result"] or "")

    def read_events(self) -> EventSet | None:
        """Read its events, or return None if they were not recorded."""
        return read_event_set(self.events_file) if self.events_file.exists() else None

    @property
    def settings(self) -> dict[str, Any]:
        """Its settings by section. Empty if the user has damaged the cell."""
        return _parse_settings(self.row)

    def get_metric(self, name: str) -> float | None:
        """Return the value in the column `name`, or None if it holds no number."""
        with suppress(TypeError, ValueError):
            return float(self.row.get(name, ""))
        return None

    @property
    def detector(self) -> Detector:
        """The names of its bank and method, as the file spells them."""
        return Detector.from_row(self.row)

    @property
    def notes(self) -> list[str]:
        """Sentences that qualify its results. Without metrics, they follow from its settings."""
        if text := self.row.get("notes"):
            return [text]
        has_feedback = "feedback" in (self.settings.get("inputs") or {})
        is_reference = self.detector.method == REFERENCE
        return [REFERENCE_NOTE] * is_reference + ["It was run with feedback."] * has_feedback

    def has_detector(self, name: str) -> bool:
        """Whether this is a run of the detector `name`."""
        return self.detector.name in (name, escape_formula(name))


class History:
    """A history.csv. Users may sort it and add columns, so nothing depends on its order.

    Args:
        directory: The results directory. It need not have a history yet.

    Raises:
        NovaError: The file cannot be read.
    """

    def __init__(self, directory: Path) -> None:
        self.layout = ResultsLayout(directory)
        self._columns, rows = _read_table(self.layout.history)
        self.entries = [HistoryEntry(self.layout, row) for row in rows]
        # Version 0.1 wrote neither `run_name` nor `is_current`.
        number = max((_parse_run_number(row.get("run_name")) for row in rows), default=0)
        last_time = max((row.get("time") or "" for row in rows), default="")
        for row in sorted(rows, key=lambda row: row.get("time") or ""):
            if "is_current" not in row:
                row["is_current"] = "yes" * (row.get("time") == last_time)
            if not _parse_run_number(row.get("run_name")):
                number += 1
                row["run_name"] = _build_run_name(number, row)

    def find(self, run: str | int) -> HistoryEntry:
        """Return the entry whose number or name is `run`.

        Raises:
            NovaError: There is none.
        """
        for entry in self.entries:
            if str(run) in (entry.name, str(entry.number)):
                return entry
        raise NovaError(f"There is no run {run}. `nova-vad history {self.layout.root}` lists them.")

    def find_current(self, name: str) -> HistoryEntry | None:
        """Return the current run of the detector `name`, if there is one."""
        return next((e for e in self.entries if e.is_current and e.has_detector(name)), None)

    def find_previous(self, entry: HistoryEntry) -> HistoryEntry | None:
        """Return the run that `entry` replaced: itself, if only other banks have changed since."""
        return next((e for e in self.entries if e.name == entry.row.get("previous_run")), None)

    def record(
        self, results: Sequence[BankResult], settings: Mapping[str, object]
    ) -> list[HistoryEntry]:
        """Make `results` the current runs. The file is replaced atomically.

        Args:
            results: One for each detector. A result that is already listed gets no second row.
            settings: What distinguishes them from other runs of the same banks.

        Returns:
            The entry of each result.
        """
        replaced_entries = [entry for entry in self.entries if entry.is_current]
        current_entries = [self._add_result(result, settings) for result in results]
        current_names = {entry.name for entry in current_entries}
        if current_names != {entry.name for entry in replaced_entries}:
            detectors = [Detector.from_row(result.row) for result in results]
            names = [detector.name for detector in detectors]
            removed_entries = [e for e in replaced_entries if not any(map(e.has_detector, names))]
            for detector, entry in zip(detectors, current_entries, strict=True):
                # A renamed bank follows the removed one, with the same method.
                renamed = (e for e in removed_entries if e.detector.method == detector.method)
                previous = self.find_current(detector.name) or next(renamed, None)
                removed_entries = [e for e in removed_entries if e is not previous]
                entry.row["previous_run"] = previous and previous.name
        for entry in self.entries:
            entry.row["is_current"] = "yes" * (entry.name in current_names)
        new_columns = (column for entry in current_entries for column in entry.row if column)
        columns = list(dict.fromkeys([*self._columns, *new_columns, *RUN_COLUMNS]))
        write_csv(self.layout.history, columns, (entry.row for entry in self.entries))
        self._remove_old_scores(current_entries)
        return current_entries

    def _add_result(self, result: BankResult, settings: Mapping[str, object]) -> HistoryEntry:
        """The entry of this result, added if it is new, with its bank, scores and events saved."""
        row, text, settings = result.row, result.bank_text, {**settings, **result.settings}
        bank_path = self.layout.get_history_bank(row["bank"], compute_digest(text)[:8])
        # Version 0.2 had neither column, and its results must keep their digests.
        new_cells = [("method", NOVA), ("notes", None)]
        cells = [cell for column, cell in row.items() if (column, cell) not in new_cells]
        # Rounded, since the last digits can differ from one machine to the next.
        cells = [round(cell, 5) if isinstance(cell, float) else cell for cell in cells]
        # The letter keeps a spreadsheet from reading the digest as a number.
        digest = "r" + compute_digest([cells, text, settings])
        entry = self._find_result(digest)
        # Other calibration footage changes only the events, if there are no metrics.
        events_digest = result.events and _compute_events_digest(result.events)
        recorded_events = entry.read_events() if entry else None
        if recorded_events and _compute_events_digest(recorded_events) != events_digest:
            digest = "r" + compute_digest([digest, events_digest])
            entry = self._find_result(digest)
        if entry is None:
            time = datetime.now().astimezone().isoformat(timespec="seconds")
            row = dict.fromkeys(RUN_COLUMNS, "") | {"time": time} | row
            row["bank_text"] = self.layout.get_relative_name(bank_path)
            row |= {"settings": json.dumps(settings), "result": digest}
            number = 1 + max((entry.number for entry in self.entries), default=0)
            entry = HistoryEntry(self.layout, row | {"run_name": _build_run_name(number, row)})
            self.entries.append(entry)
        if not bank_path.exists():
            write_text(bank_path, text)
        copy_file(result.scores_path, entry.scores_file)
        if result.events:
            write_event_set(entry.events_file, result.events)
        return entry

    def _find_result(self, digest: str) -> HistoryEntry | None:
        return next((entry for entry in self.entries if entry.row["result"] == digest), None)

    def _remove_old_scores(self, current_entries: Sequence[HistoryEntry]) -> None:
        retained_names = {entry.name for entry in current_entries}
        retained_names |= {entry.row.get("previous_run") or "" for entry in current_entries}
        for entry in sorted(self.entries, key=lambda entry: entry.number)[:-RUNS_WITH_SCORES]:
            if entry.name not in retained_names:
                entry.scores_file.unlink(missing_ok=True)


def format_encoder_name(encoder: Mapping[str, Any]) -> str:
    """Return a short name for the settings in `encoder`, with no directory or whole commit."""
    parts = (str(encoder.get(key) or "").rstrip("/") for key in ("model", "pretrained"))
    name = "-".join(re.split("[/:]", part)[-1] for part in parts if part)
    return re.sub("(@[0-9a-f]{7})[0-9a-f]{33}", r"\1", name)


def _compute_events_digest(event_set: EventSet) -> str:
    """Scores are omitted, since their last digits can differ from one machine to the next."""
    return compute_digest(
        sorted((e.video, e.start_frame, e.end_frame, e.category) for e in event_set.events)
    )


def _build_run_name(number: int, row: Row) -> str:
    encoder_name = format_encoder_name(_parse_settings(row).get("encoder", {}))
    return "-".join(filter(None, [str(number), Detector.from_row(row).name, encoder_name]))


def _parse_run_number(name: str | None) -> int:
    return int(match[0]) if (match := re.match(r"\d{1,9}", name or "")) else 0


def _parse_settings(row: Row) -> dict[str, Any]:
    with suppress(ValueError):
        if isinstance(settings := json.loads(row.get("settings") or ""), dict):
            return settings
    return {}


def _read_table(path: Path) -> tuple[Sequence[str], list[Row]]:
    if not path.exists() or not path.stat().st_size:
        return [], []
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            reader = csv.DictReader(file)
            columns, rows = reader.fieldnames or [], list(reader)
    except UnicodeDecodeError, csv.Error:
        columns, rows = [], []
    if "result" not in columns:
        raise NovaError(
            f"Cannot read {path.resolve()}: it is no longer a comma-separated UTF-8 file with a "
            "`result` column. Save it in that form, or rename it to start a new history."
        )
    return columns, [row for row in rows if any(row.values())]
