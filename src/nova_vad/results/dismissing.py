"""Select the event or the feedback rows that the arguments of `nova-vad dismiss` refer to."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

from nova_vad.datasets.names import VideoNameIndex
from nova_vad.errors import NovaError
from nova_vad.events.feedback_rule import DISMISSED
from nova_vad.events.feedback_table import FeedbackRow, read_feedback_rows
from nova_vad.events.findings import Event
from nova_vad.results.feedback import (
    build_feedback_row,
    dismiss_event,
    get_feedback_path,
    read_run_feedback,
    save_feedback_row,
)
from nova_vad.results.layout import ResultsLayout
from nova_vad.results.results import Results
from nova_vad.results.saved_run import SavedRun

# The keys of an event's JSON object. A suppressed event also has `suppression` and `dismissal_id`.
type EventRecord = Mapping[str, Any]
TIME_TOLERANCE_S = 0.05  # summaries round times to 0.1 s
MAX_NAMED_EVENTS = 5


class EventDirectory(ABC):
    """The output of `detect`, of the workflow or of `watch`. Its methods raise `NovaError`."""

    @property
    @abstractmethod
    def feedback_path(self) -> Path:
        """The feedback file that applies, which need not exist."""

    @abstractmethod
    def list_events(self) -> list[EventRecord]:
        """Return the events, and then the suppressed ones."""

    @abstractmethod
    def find_video(self, query: str) -> str:
        """Return the name of the one video that `query` refers to."""

    @abstractmethod
    def locate_video(self, name: str) -> tuple[str, float] | None:
        """Return an ID of a file's recording and its start in that, or None if it is unknown."""

    @abstractmethod
    def dismiss_event(self, event: EventRecord, note: str) -> FeedbackRow:
        """Save the row of an event, which needs only `video`, `start_s` and `end_s`."""

    def find_event_by_id(self, event_id: str) -> EventRecord:
        """Return the event with `event_id`."""
        for event in self.list_events():
            if event["event_id"] == event_id:
                return event
        raise NovaError(f"No event has the event_id {event_id}.")

    def find_event_at(
        self, query: str, time_s: float, bank: str | None, method: str | None
    ) -> EventRecord:
        """Return the first event at `time_s` of a video, of `bank` and `method` if they are set."""
        name, events = self.find_video(query), self.list_events()
        events = [e for e in events if bank in (None, e["bank"]) and method in (None, e["method"])]
        for tolerance_s in (0, TIME_TOLERANCE_S):
            for event in events:
                if self._contains_time(event, name, time_s, tolerance_s):
                    return event
        intervals = [
            f"{e['start_s']:.1f} to {e['end_s']:.1f} s" for e in events if e["video"] == name
        ]
        hint = f"It has events from {', '.join(intervals[:MAX_NAMED_EVENTS])}. " * bool(intervals)
        raise NovaError(
            f"{name} has no event at {time_s:g} s. {hint}"
            "To mark any interval as normal, add --until SECONDS."
        )

    def find_rows_by_id(self, identifier: str) -> list[FeedbackRow]:
        """Return at least one row whose `id` or `event_id` is `identifier`."""
        rows = read_feedback_rows(self.feedback_path)
        if rows := [row for row in rows if identifier in (row.id, row.event_id)]:
            return rows
        raise NovaError(f"{self.feedback_path} has no row with the ID {identifier}. See --list.")

    def find_rows_at(self, query: str, time_s: float) -> list[FeedbackRow]:
        """Return at least one row that covers `time_s` of a video."""
        rows = read_feedback_rows(self.feedback_path)
        if len(names := VideoNameIndex(row.video for row in rows).find(query)) == 1:
            rows_of_name = (row for row in rows if row.video == names[0])  # it may be deleted
            if found := [r for r in rows_of_name if self._contains_time(vars(r), r.video, time_s)]:
                return found
        name = self.find_video(query)
        events = [e for e in self.list_events() if self._contains_time(e, name, time_s)]
        row_ids = {e["dismissal_id"] for e in events if e.get("suppression") == DISMISSED}
        if found := [
            row for row in rows if row.id in row_ids or self._contains_time(vars(row), name, time_s)
        ]:
            return found
        hints = (
            f" The event there resembles {row.title}; undo that with --undo --id {row.id}."
            for row in rows
            if any(event.get("dismissal_id") == row.id for event in events)
        )
        raise NovaError(
            f"{self.feedback_path} has no row for {name} at {time_s:g} s.{next(hints, '')}"
        )

    def _contains_time(
        self, event: EventRecord, name: str, time_s: float, tolerance_s: float = TIME_TOLERANCE_S
    ) -> bool:
        if event["video"] != name:
            location, event_location = self.locate_video(name), self.locate_video(event["video"])
            if not (location and event_location and location[0] == event_location[0]):
                return False
            time_s += location[1] - event_location[1]
        return bool(event["start_s"] - tolerance_s <= time_s < event["end_s"] + tolerance_s)


class RunDirectory(EventDirectory):
    """A results directory. Without its work/, rows can still be listed and removed.

    Args:
        directory: The `out` of `detect`, or `results/<dataset>`.
    """

    def __init__(self, directory: Path) -> None:
        self._layout = layout = ResultsLayout(directory.expanduser())
        self._has_only_feedback = layout.feedback.exists() and not layout.work.manifest.exists()

    @cached_property
    def _run(self) -> SavedRun:
        return SavedRun(self._layout.root)

    @property
    def feedback_path(self) -> Path:
        """The feedback file of the last run."""
        return self._layout.feedback if self._has_only_feedback else get_feedback_path(self._run)

    def list_events(self) -> list[EventRecord]:
        """Return those of the last run, by detector."""
        if self._has_only_feedback:
            return []
        banks = self._run.read_findings().banks.values()
        events = [event for bank in banks for event in bank.events]
        return list(map(vars, events + [event for bank in banks for event in bank.suppressed]))

    def find_video(self, query: str) -> str:
        """See `Results.find_video`."""
        return Results.read(self._run, self._run.choose_detector(None)).find_video(query)

    def locate_video(self, name: str) -> tuple[str, float] | None:
        """Return the recording's name and the file's `time_offset_s`."""
        files = self._run.files
        if name not in files.files:
            return None
        return files.get_recording(name).name, files.files[name].placement.time_offset_s

    def dismiss_event(self, event: EventRecord, note: str) -> FeedbackRow:
        """Save the row and its samples."""
        if "event_id" in event:
            return dismiss_event(self._run, Event(**event), note)
        row = build_feedback_row(self._run.files.files[event["video"]], event, note)
        save_feedback_row(self.feedback_path, row, read_run_feedback(self._run).footage)
        return row
