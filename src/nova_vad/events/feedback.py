"""Remove from a detector's events those that the user has dismissed, and similar ones."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from nova_vad.events.detection import EventBuilder
from nova_vad.events.feedback_archive import DismissalArchive
from nova_vad.events.feedback_footage import Footage, SampleReader
from nova_vad.events.feedback_rule import DismissalSet, FeedbackRule
from nova_vad.events.feedback_table import FeedbackRow, read_feedback_rows
from nova_vad.events.findings import BankFindings, Event
from nova_vad.events.placement import split_event, to_recording_event
from nova_vad.events.scored_videos import ScoredVideoSet
from nova_vad.scoring.recordings import FileIndex
from nova_vad.settings import Method

MAX_NAMED_ROWS = 3


class Feedback:
    """A feedback file as it applies to one run's videos, with any bank or method.

    The samples of a row that has none yet are saved beside the file.

    Args:
        path: The feedback file, which need not exist.
        files: The run's recordings.
        read_samples: Returns the untransformed samples of a recording's name.
        method: The parameters with which they were sampled.
        image_key: The encoder's `Weights.image_key`.

    Raises:
        NovaError: If the file is invalid.
    """

    def __init__(
        self,
        path: Path,
        files: FileIndex,
        read_samples: SampleReader,
        method: Method,
        image_key: str,
    ) -> None:
        self.path, self.rows = path, read_feedback_rows(path)
        self.footage = Footage(files, read_samples, method, image_key)

    @cached_property
    def rule(self) -> FeedbackRule:
        """The rule of the rows whose footage is known."""
        archive = DismissalArchive(self.path)
        resolved = {row.id: self.footage.resolve_row(row, archive) for row in self.rows}
        dismissals = {row_id: found for row_id, found in resolved.items() if found}
        return FeedbackRule(DismissalSet(dismissals, self.footage.image_key), self.footage)


def apply_feedback(
    findings: BankFindings, video_set: ScoredVideoSet, feedback: Feedback
) -> BankFindings:
    """Move dismissed events, and similar ones of the same camera, to `suppressed`.

    A dismissed interval is cut out of a longer event. The rest stays an event if it reaches the
    limit, so that an anomaly beside a dismissed event is not lost.

    Args:
        findings: The result of `find_events`.
        video_set: Its argument; for the method `reference`, after `with_reference`.
        feedback: The feedback on those videos.

    Returns:
        The findings without the suppressed events, and without moments in dismissed intervals.
    """
    if not feedback.rows:
        return findings
    rule, files = feedback.rule, video_set.files
    video_indices = {name: index for index, name in enumerate(video_set.videos)}
    judged_events: list[Event] = []
    for event in findings.events:
        name = files.get_recording(event.video).name
        builder = EventBuilder(video_set, video_indices[name], name)
        judged_events += _judge_event(event, builder, findings, rule, files)
    suppressed = tuple(event for event in judged_events if event.suppression)
    affected_names = {part.video for event in suppressed for part in split_event(event, files)}
    affected_names |= {
        file.name
        for name, intervals in rule.intervals.items()
        for first, last, _ in intervals
        for file in files.recordings[name].files
        if first < file.placement.frame_offset + len(file.times)
        and last >= file.placement.first_frame
    }
    return replace(
        findings,
        events=tuple(event for event in judged_events if not event.suppression),
        moments=tuple(m for m in findings.moments if not _is_dismissed(m, rule, files)),
        suppressed=suppressed,
        feedback_videos=tuple(name for name in files.files if name in affected_names),
        feedback_warnings=tuple(
            describe_unused_rows(feedback.path, feedback.rows, rule.dismissals)
        ),
    )


def describe_unused_rows(
    path: Path, rows: list[FeedbackRow], dismissals: DismissalSet
) -> Iterator[str]:
    """Yield a warning on the rows without footage, and one on those without comparable samples.

    Args:
        path: The feedback file.
        rows: Its rows.
        dismissals: Those of the rows whose footage is known.
    """
    if unknown_rows := [row for row in rows if row.id not in dismissals.dismissals]:
        yield (
            f"{path} has no effect for {_format_rows(unknown_rows)}: no single scored video has "
            "that name and interval."
        )
    known_rows = (row for row in rows if row.id in dismissals.dismissals)
    if incomparable_rows := [row for row in known_rows if not dismissals.is_comparable(row.id)]:
        yield (
            f"Events like {_format_rows(incomparable_rows)} are not suppressed, since they were "
            f"dismissed with another encoder. Score that footage once with this one."
        )


def _judge_event(
    event: Event,
    builder: EventBuilder,
    findings: BankFindings,
    rule: FeedbackRule,
    files: FileIndex,
) -> Iterator[Event]:
    """Yield `event`, or else its pieces that reach the limit, each with its suppression."""
    span = to_recording_event(event, files)
    threshold = findings.get_video_rule(event.video).threshold
    assert threshold is not None, "a video without a threshold has no events"
    pieces = rule.split_span(span.video, span.start_frame, span.end_frame)
    for piece in pieces:
        part = builder.build_event(piece.first, piece.last) if len(pieces) > 1 else event
        if part is event or findings.get_compared_value(part) >= threshold:
            yield rule.dismissals.mark_event(part, rule.match_piece(span.video, piece))


def _is_dismissed(moment: Event, rule: FeedbackRule, files: FileIndex) -> bool:
    span = to_recording_event(moment, files)
    pieces = rule.split_span(span.video, span.start_frame, span.end_frame)
    return any(piece.dismissal_id for piece in pieces)


def _format_rows(rows: list[FeedbackRow]) -> str:
    titles = ", ".join(row.title for row in rows[:MAX_NAMED_ROWS])
    return titles + f" and {len(rows) - MAX_NAMED_ROWS} more" * (len(rows) > MAX_NAMED_ROWS)
