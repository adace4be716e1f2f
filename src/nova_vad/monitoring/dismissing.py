"""Dismiss the events of a `watch` directory from another process, while `watch` may be running."""

from datetime import datetime
from functools import cached_property
from pathlib import Path

from nova_vad.datasets.names import find_video
from nova_vad.errors import NovaError
from nova_vad.events.feedback_table import FeedbackRow, append_feedback_row
from nova_vad.monitoring.database import Database
from nova_vad.monitoring.event_log import read_log_records
from nova_vad.monitoring.layout import WatchLayout
from nova_vad.monitoring.recording_state import Segment
from nova_vad.monitoring.segment_table import (
    FEEDBACK_PROPERTY,
    FeedbackSettings,
    SegmentRow,
    SegmentTable,
)
from nova_vad.results.dismissing import EventDirectory, EventRecord
from nova_vad.results.feedback import build_feedback_row, save_feedback_row
from nova_vad.results.layout import ResultsLayout
from nova_vad.store.entry import Entry, read_entry
from nova_vad.store.names import get_image_key


class WatchDirectory(EventDirectory):
    """The output directory of `watch`.

    Args:
        layout: The directory.
        database: Its state, from `read_database`.

    Raises:
        NovaError: If `watch` has not finished starting in it.
    """

    def __init__(self, layout: WatchLayout, database: Database) -> None:
        if not (text := database.get_property(FEEDBACK_PROPERTY)):
            raise NovaError(f"`watch` has not finished starting in {layout.root}. Run it first.")
        self._layout, self._segments = layout, SegmentTable(database)
        self._settings = FeedbackSettings.model_validate_json(text)

    @property
    def feedback_path(self) -> Path:
        """The feedback file of the last `watch`."""
        return self._settings.path or ResultsLayout(self._layout.root).feedback

    def list_events(self) -> list[EventRecord]:
        """Return each event's last record, latest first."""
        return self._events

    def find_video(self, query: str) -> str:
        """Search the files that have been scored, and the videos of events."""
        names = {row.segment.name for row in self._segments.find_by_name(query)}
        return find_video(query, names or {event["video"] for event in self._events})

    def locate_video(self, name: str) -> tuple[str, float] | None:
        """Return the `recording_id` and `start_s` of its `SegmentRow`."""
        rows = (row for row in self._segments.find_by_name(name) if row.segment.name == name)
        return next(((row.recording_id, row.start_s) for row in rows), None)

    def dismiss_event(self, event: EventRecord, note: str) -> FeedbackRow:
        """Save the row, and its samples unless `watch` has to embed the footage again."""
        missing_error = NovaError(
            f"The footage of {event['video']} has been deleted or replaced, so there is nothing "
            "to compare other events with. Dismiss a later event of that kind."
        )
        rows = [r for r in self._segments.find_by_name(event["video"]) if _is_scored_for(r, event)]
        if not rows:
            raise missing_error
        segment = rows[0].segment
        row = build_feedback_row(segment.to_video(), event, note)
        if footage := self._segments.build_footage(rows[0], row, self._load_entry, self._settings):
            save_feedback_row(self.feedback_path, row, footage)
        elif segment.path.exists():
            append_feedback_row(self.feedback_path, row)
        else:
            raise missing_error
        return row

    def _load_entry(self, segment: Segment) -> Entry:
        if get_image_key(segment.entry) not in self._settings.image_keys:
            raise NovaError(f"{segment.path} was scored with another encoder.")
        return read_entry(segment.entry)

    @cached_property
    def _events(self) -> list[EventRecord]:
        events: list[EventRecord] = []
        for path in (self._layout.event_log, self._layout.suppressed_log):
            events += reversed({r["event_id"]: r for r in read_log_records(path)}.values())
        return events


def _is_scored_for(row: SegmentRow, event: EventRecord) -> bool:
    """A recorder that reuses its file names may have replaced the footage since the event."""
    logged_at = event.get("logged_at") if event.get("status") == "ended" else None
    is_replaced = logged_at and row.scored_at > datetime.fromisoformat(logged_at).timestamp() + 1e-3
    return row.segment.name == event["video"] and not is_replaced
