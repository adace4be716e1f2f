"""Follow a recording's runs from window to window, and say when events are raised and end."""

from collections.abc import Callable
from dataclasses import replace
from typing import Literal, NamedTuple

import numpy as np

from nova_vad.events.detection import label_unusual_event, rank_categories
from nova_vad.events.exports import build_event_record
from nova_vad.events.feedback_rule import FeedbackRule, Piece
from nova_vad.events.placement import to_file_event
from nova_vad.method.frame_rate import scale_to_frame_rate
from nova_vad.monitoring.recording_state import RecordingState, Run
from nova_vad.monitoring.window import DetectionSettings, ScoredWindow
from nova_vad.monitoring.window_events import WindowEvents
from nova_vad.scoring.index import IndexedVideo, build_recording
from nova_vad.scoring.recordings import locate_frame
from nova_vad.scoring.samples import VideoSamples

type FeedbackRuleFactory = Callable[[IndexedVideo, VideoSamples], FeedbackRule]


class Transition(NamedTuple):
    """A change in an event's status. `run.record` is set. A suppressed event has no other."""

    status: Literal["raised", "ended", "suppressed"]
    run: Run


def advance_recording(
    state: RecordingState,
    settings: DetectionSettings,
    create_feedback_rule: FeedbackRuleFactory,
    flush: bool = False,
) -> list[Transition]:
    """Process the frames that have become final, and drop the files that are no longer needed.

    Args:
        state: The recording, which is updated.
        settings: The bank, the method and the rule.
        create_feedback_rule: Returns the feedback on a window's files and samples.
        flush: Whether to process all frames, as if the recording ended here. It may still grow.

    Returns:
        The transitions, in order.

    Raises:
        NovaError: If a store entry cannot be read. `state` is then unchanged.
    """
    fps, files = state.end.fps, [segment.to_video() for segment in state.segments]
    recording = build_recording(files, fps, scale_to_frame_rate(settings.method, fps).stride)
    window = ScoredWindow(recording, state.warmup, settings)
    frame_count = len(recording.times)
    offset = state.end.frame_count - frame_count  # of the window in the whole recording
    final_count = frame_count if flush else window.count_final_frames()
    final_count = max(final_count, state.cursor - offset)

    feedback = create_feedback_rule(recording, window.samples)
    state.cameras = window.match_cameras(state.cameras)
    transitions: list[Transition] = []
    for detector in window.create_detectors(state.cameras).values():
        tracker = _RunTracker(state, recording, detector, feedback)
        transitions += tracker.process_frames(final_count, flush)

    state.cursor, state.warmup = offset + final_count, window.warmup
    if state.warmup is not None:
        next_frame = min([state.cursor, *(run.event.end_frame for run in state.runs.values())])
        context_start = offset + window.find_context_start(next_frame - offset)
        while len(state.segments) > 1 and state.segments[1].placement.first_frame <= context_start:
            del state.segments[0]
    return transitions


def end_runs(state: RecordingState) -> list[Transition]:
    """Remove the open runs from `state`, and return the transitions of those that are events."""
    return [transition for method in list(state.runs) for transition in _end_run(state, method)]


def _end_run(state: RecordingState, method: str) -> list[Transition]:
    run = state.runs.pop(method, None)
    if not (run and run.record):
        return []
    return [Transition("ended" if run.is_raised else "suppressed", run)]


class _RunTracker:
    """Updates one method's run in `state`. Its arguments are frame indices of the window."""

    def __init__(
        self,
        state: RecordingState,
        recording: IndexedVideo,
        detector: WindowEvents,
        feedback: FeedbackRule,
    ) -> None:
        self._state, self._recording = state, recording
        self._detector, self._feedback, self._method = detector, feedback, detector.rule.method
        self._offset = state.end.frame_count - len(recording.times)
        self._transitions: list[Transition] = []

    def process_frames(self, final_count: int, flush: bool) -> list[Transition]:
        """Process the frames from the cursor up to `final_count`, and return the transitions."""
        runs, cursor = self._state.runs, self._state.cursor - self._offset
        if run := runs.get(self._method):
            self._update_status(run)  # a dismissal may have been undone
        for first, last in self._detector.find_runs(final_count):
            if last < cursor:
                continue
            run = runs.get(self._method)
            if run and first + self._offset <= run.event.end_frame:
                first = run.event.end_frame + 1 - self._offset
            else:
                self._end_run()
                first = max(first, cursor)  # it starts earlier only after a flush
            for piece in self._feedback.split_span(self._recording.name, first, last):
                self._add_piece(piece)
        if (run := runs.get(self._method)) and (
            flush or not self._detector.can_merge(run.event.end_frame - self._offset, final_count)
        ):
            self._end_run()
        return self._transitions

    def _add_piece(self, piece: Piece) -> None:
        run, earlier = self._build_run(piece), self._state.runs.get(self._method)
        if earlier and earlier.dismissal_id == run.dismissal_id:
            run = _merge_runs(earlier, run, self._detector.categories)
        else:
            self._end_run()
        self._state.runs[self._method] = run
        self._update_status(run)

    def _update_status(self, run: Run) -> None:
        """Raise `run` once it reaches the limit, as soon as no dismissal accounts for it."""
        if not run.reaches_limit:
            return
        event = label_unusual_event(replace(run.event, method=self._method))
        event = to_file_event(event, run.first_segment.to_video())
        run.record = build_event_record(event, self._detector.rule)
        if not run.is_raised:
            run.event = self._feedback.dismissals.mark_event(run.event, run.matches)
            run.is_raised = not run.event.suppression
            self._transitions += [Transition("raised", run)] * run.is_raised

    def _end_run(self) -> None:
        self._transitions += _end_run(self._state, self._method)

    def _build_run(self, piece: Piece) -> Run:
        (first, last, dismissal_id), recording, offset = piece, self._recording, self._offset
        event, max_similarities = self._detector.build_event(first, last)
        peak_frame = first + int(abs(recording.times[first : last + 1] - event.peak_s).argmin())
        peak_file, peak_file_frame = locate_frame(recording, peak_frame)
        first_file, _ = locate_frame(recording, first)
        segments = zip(recording.files, self._state.segments, strict=True)
        return Run(
            event=replace(event, start_frame=first + offset, end_frame=last + offset),
            max_similarities=max_similarities.tolist(),
            first_segment=next(segment for file, segment in segments if file is first_file),
            peak_path=peak_file.path,
            peak_time_s=float(peak_file.times[peak_file_frame]),
            dismissal_id=dismissal_id,
            matches=self._feedback.match_piece(recording.name, piece),
            reaches_limit=self._detector.reaches_limit(first, last),
        )


def _merge_runs(earlier: Run, later: Run, categories: list[str]) -> Run:
    """Return the summary of two adjacent parts of one run, as if it were built in one piece."""
    similarities = np.maximum(earlier.max_similarities, later.max_similarities)
    category, *runners_up = (categories[i] for i in rank_categories(similarities))
    highest = max(earlier, later, key=lambda run: run.event.score)
    best_fitting = max(earlier, later, key=lambda run: max(run.max_similarities))
    event = replace(
        earlier.event,
        end_s=later.event.end_s,
        end_frame=later.event.end_frame,
        peak_s=highest.event.peak_s,
        score=highest.event.score,
        nearest_normal=highest.event.nearest_normal,
        motion_window=highest.event.motion_window,
        strength=max(earlier.event.strength, later.event.strength),
        rise=max(earlier.event.rise, later.event.rise),
        category=category,
        runners_up=tuple(runners_up),
        sentences=best_fitting.event.sentences,
    )
    return Run(
        event=event,
        max_similarities=similarities.tolist(),
        first_segment=earlier.first_segment,
        peak_path=highest.peak_path,
        peak_time_s=highest.peak_time_s,
        dismissal_id=earlier.dismissal_id,
        matches=earlier.matches.intersect(later.matches),
        reaches_limit=earlier.reaches_limit or later.reaches_limit,
        is_raised=earlier.is_raised,
    )
