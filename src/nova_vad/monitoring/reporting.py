"""Log each transition with its thumbnail, from where the receivers get it."""

import logging
from collections.abc import Mapping
from datetime import datetime
from functools import cached_property
from typing import Any

from nova_vad.errors import describe_error
from nova_vad.monitoring.directories import STREAM_QUEUE
from nova_vad.monitoring.event_log import RECORD_KEYS, EventLog, EventStatus
from nova_vad.monitoring.layout import WatchLayout
from nova_vad.monitoring.retention import SegmentArchive
from nova_vad.monitoring.tracking import Transition
from nova_vad.report.thumbnail import write_thumbnail
from nova_vad.video.errors import VideoError

logger = logging.getLogger(__name__)


class EventReporter:
    """Reports each status of an event once, however often it is told.

    Args:
        layout: The output directory.
        log: Its log.
        archive: The recorded segments, if there are streams.
    """

    def __init__(self, layout: WatchLayout, log: EventLog, archive: SegmentArchive | None) -> None:
        self._layout, self._log, self._archive = layout, log, archive

    def report_transition(self, transition: Transition, queue: str) -> None:
        """Keep the event's segments, write its thumbnail, and log it.

        Args:
            transition: The event and its new status.
            queue: The queue of its files.

        Raises:
            OSError: If the log cannot be written.
        """
        status, run = transition
        assert run.record is not None, "only an event has transitions"
        if self._archive and queue.startswith(STREAM_QUEUE):
            times = (datetime.fromisoformat(run.record[key]) for key in ("start_time", "end_time"))
            self._archive.keep_interval(run.record["camera"], *times)
        thumbnail = self._layout.get_thumbnail(run.record["event_id"])
        if status != "ended" and not thumbnail.exists():
            try:
                write_thumbnail(run.peak_path, run.peak_time_s, thumbnail)
            except (VideoError, OSError) as error:
                logger.warning("An event has no thumbnail. %s", describe_error(error))
        thumbnail_text = str(thumbnail) if thumbnail.exists() else None
        record = run.record | {"thumbnail": thumbnail_text}
        if status != "suppressed":
            self._append(status, record)
            return
        record |= {"suppression": run.event.suppression, "dismissal_id": run.event.dismissal_id}
        if self._suppressed_log.append("ended", record):
            logger.info("%s", _format_event(status, record))

    @cached_property
    def _suppressed_log(self) -> EventLog:
        return EventLog(self._layout.suppressed_log)

    def end_logged_events(self) -> None:
        """End each event that the log shows as open, with the values with which it was raised."""
        for record in self._log.list_open_events():
            event = {key: record[key] for key in record if key not in RECORD_KEYS - {"event_id"}}
            self._append("ended", event)

    def _append(self, status: EventStatus, event: Mapping[str, Any]) -> None:
        if self._log.append(status, event):
            logger.info("%s", _format_event(status, event))


def _format_event(status: str, event: Mapping[str, Any]) -> str:
    location = f"{event['video']} at {event['start_s']:.1f} s"
    if event["start_time"]:
        start_time = datetime.fromisoformat(event["start_time"])
        location = f"{event['camera']} at {start_time:%Y-%m-%d %H:%M:%S}"
    measure = "strength" if event["rule"] == "limit" else "score"
    duration = f", {event['end_s'] - event['start_s']:.1f} s long" * (status != "raised")
    return (
        f"Event {event['event_id']} {status}: {event['category']} in {location}, "
        f"{measure} {event[measure]:#.3g}{duration}."
    )
