"""`dismiss` from Python."""

from pathlib import Path

from nova_vad.events.feedback_table import FeedbackRow
from nova_vad.results.dismissing import RunDirectory


def dismiss(
    results: Path | str,
    video: str,
    at: float,
    *,
    bank: str | None = None,
    method: str | None = None,
    note: str = "",
) -> FeedbackRow:
    """Mark an event as normal. The next run suppresses it, and similar events of its camera.

    Args:
        results: The `out` of `detect`, or `results/<dataset>`.
        video: The video's name, with or without directories.
        at: A moment of the event, in seconds from the video's start.
        bank: The bank of the event, if several have one there. The default is the first.
        method: Likewise for methods.
        note: A comment for the row.

    Returns:
        The row that was added to the run's feedback file. Deleting it there undoes the dismissal.

    Raises:
        NovaError: There is no such event, or the feedback file is invalid.
    """
    directory = RunDirectory(Path(results))
    return directory.dismiss_event(directory.find_event_at(video, at, bank, method), note)
