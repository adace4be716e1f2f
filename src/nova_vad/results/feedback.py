"""Dismiss the events of a results directory, and read its feedback file."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from nova_vad.errors import NovaError
from nova_vad.events.feedback import Feedback
from nova_vad.events.feedback_archive import DismissalArchive
from nova_vad.events.feedback_footage import (
    EVENT_PADDING_S,
    INTERVAL_PADDING_S,
    Footage,
    build_footage_id,
)
from nova_vad.events.feedback_table import FeedbackRow, append_feedback_row, remove_feedback_rows
from nova_vad.events.findings import Event
from nova_vad.events.placement import to_recording_event
from nova_vad.results.layout import VIDEOS
from nova_vad.results.saved_run import SavedRun
from nova_vad.scoring.index import IndexedVideo
from nova_vad.scoring.recordings import FileIndex
from nova_vad.scoring.samples import VideoSamples


def get_feedback_path(run: SavedRun) -> Path:
    """Return the feedback file that `run` read, which need not exist."""
    return run.manifest.feedback or run.layout.feedback


def read_run_feedback(run: SavedRun) -> Feedback:
    """Read the feedback file of `run` as it is now, or raise NovaError if it is invalid."""

    def read_samples(name: str) -> VideoSamples:
        return next(iter(run.select_samples(VIDEOS, name)))

    path, image_key = get_feedback_path(run), run.recorded_weights.image_key
    return Feedback(path, run.files, read_samples, run.manifest.method, image_key)


def dismiss_event(run: SavedRun, event: Event, note: str = "") -> FeedbackRow:
    """Mark an event as normal. The published results change at the next run.

    Args:
        run: The run.
        event: An event or a moment on its videos, of any bank or method.
        note: The user's comment.

    Returns:
        The row, which is added to the feedback file unless it is there already.

    Raises:
        NovaError: If the feedback file is invalid, or `run` lacks the video or its samples.
        OSError: If the feedback file cannot be written.
    """
    if event.video not in run.files.files:
        raise NovaError(f"{run.directory} has no video {event.video}.")
    row = build_feedback_row(run.files.files[event.video], vars(event), note)
    feedback = read_run_feedback(run)
    findings = run.read_findings().banks.values()
    others = (other for bank in findings for other in (*bank.events, *bank.suppressed))
    save_feedback_row(feedback.path, row, feedback.footage, measure_gaps(event, others, run.files))
    return row


def undo_dismissal(run: SavedRun, dismissal_id: str) -> None:
    """Remove a row from the feedback file.

    Args:
        run: The run.
        dismissal_id: The row's `id`, which its suppressed events have as `dismissal_id`.

    Raises:
        NovaError: If the file is invalid, or has no such row.
        OSError: If it cannot be written.
    """
    if not remove_feedback_rows(path := get_feedback_path(run), [dismissal_id]):
        raise NovaError(f"{path} has no row with the ID {dismissal_id}. It may have been removed.")


def build_feedback_row(file: IndexedVideo, event: Mapping[str, Any], note: str) -> FeedbackRow:
    """Return the row for an `event` of `file`, which needs only `start_s` and `end_s`."""
    return FeedbackRow(
        video=file.name,
        start_s=round(event["start_s"], 3),
        end_s=round(event["end_s"], 3),
        camera=file.camera,
        start_time=file.format_clock_time(event["start_s"]),
        category=event.get("category", ""),
        note=note,
        event_id=event.get("event_id", ""),
        footage_id=build_footage_id(file),
    )


def measure_gaps(event: Event, others: Iterable[Event], files: FileIndex) -> tuple[float, float]:
    """Return the seconds from `event` to the previous and the next of `others`.

    These bound its padding, so that a dismissal never grows into another event. Both are at most
    `EVENT_PADDING_S`.
    """
    span, before_s, after_s = to_recording_event(event, files), EVENT_PADDING_S, EVENT_PADDING_S
    for other in (to_recording_event(other, files) for other in others):
        if other.video == span.video and other.end_s <= span.start_s:
            before_s = min(before_s, span.start_s - other.end_s)
        elif other.video == span.video and other.start_s >= span.end_s:
            after_s = min(after_s, other.start_s - span.end_s)
    return before_s, after_s


def save_feedback_row(
    path: Path,
    row: FeedbackRow,
    footage: Footage,
    max_padding_s: tuple[float, float] = (INTERVAL_PADDING_S, INTERVAL_PADDING_S),
) -> None:
    """Save a row's samples, and then the row, so that a running `watch` finds both.

    Args:
        path: The feedback file.
        row: The row.
        footage: Holds its interval.
        max_padding_s: The result of `measure_gaps` for a whole event.

    Raises:
        NovaError: If the feedback file `path` is invalid, or `footage` lacks the interval.
        OSError: If it cannot be written.
    """
    if not footage.resolve_row(row, DismissalArchive(path), max_padding_s=max_padding_s):
        raise NovaError(f"There is no frame of {row.title}.")
    append_feedback_row(path, row)
