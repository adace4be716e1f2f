"""How well events agree with annotations, at the configured limit and at a grid of limits."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Literal

import numpy as np

from nova_vad.evaluation.ground_truth import GroundTruth, Labels
from nova_vad.evaluation.metrics import Row, estimate_video_level_auc, to_optional_float
from nova_vad.events.changes import EventRecord, EventSet
from nova_vad.events.findings import BankFindings, Event
from nova_vad.events.spans import FrameSpans, build_frame_timeline, has_variable_rate
from nova_vad.method.arrays import Array, Indices
from nova_vad.scoring.index import IndexedVideo
from nova_vad.scoring.recordings import FileIndex
from nova_vad.settings import EventSettings
from nova_vad.utils.runs import find_runs

if TYPE_CHECKING:  # It imports SciPy, which `nova-vad evaluate` does not need.
    from nova_vad.events.scored_videos import ScoredVideoSet

COMPARED_EVENT_METRICS = {
    "event_recall": "Event recall",
    "event_precision": "Event precision",
    "temporal_iou": "Mean temporal IoU",
    "false_alarms_per_hour": "False alarms per hour",
    "category_accuracy": "Category accuracy",
}
EVENT_METRICS = COMPARED_EVENT_METRICS | {"auc_video_level": "Video-level AUC"}
LIMIT_COLUMNS = (
    *("bank", "method", "limit", "events", "event_recall", "event_precision", "temporal_iou"),
    *("false_alarms", "false_alarms_per_hour"),
)
MIN_FRAME_DURATION_S = 1e-4
LIMIT_GRID = [step / 20 for step in range(2, 51)]


class EventEvaluator:
    """Compares any number of event sets with one set of labels.

    Files that follow on without a gap count as one video, so an anomaly that spans them is one.

    Args:
        files: Supplies the recordings, and their frame times and rates.
        truth: The labels of the same files.
    """

    def __init__(self, files: FileIndex, truth: GroundTruth) -> None:
        self._files, self._file_truth = files.split_at_gaps(), truth
        self.frame_counts = files.frame_counts

    @cached_property
    def _truth(self) -> GroundTruth:
        return self._file_truth.join_files(self._files)

    @cached_property
    def _frame_flags(self) -> Mapping[str, Labels]:
        """By recording, the frames that are anomalous, or else those of anomalous files."""
        if self._truth.frame_level:
            return self._truth.labels
        is_anomalous = self._file_truth.is_anomalous
        flags = {
            name: np.full(size, is_anomalous[name]) for name, size in self.frame_counts.items()
        }
        return self._files.join_labels(flags)

    @cached_property
    def _annotations(self) -> _AnnotatedIntervals:
        return _AnnotatedIntervals(self._files.recordings, self._truth)

    @cached_property
    def _category_groups(self) -> tuple[dict[str, str], GroundTruth]:
        """Each file's group, and one label per group. A file of other categories starts a group."""
        truth, group_names, categories = self._file_truth, {}, dict[str, Sequence[str]]()
        is_anomalous: dict[str, bool] = {}
        for group_name, recording in self._files.recordings.items():
            for name in (file.name for file in recording.files):
                if truth.is_anomalous[name]:
                    file_categories = truth.categories.get(name, ())
                    if set(categories.get(group_name, file_categories)) != set(file_categories):
                        group_name = name
                    categories[group_name] = file_categories
                group_names[name], is_anomalous[group_name] = group_name, group_name in categories
        labels = {name: np.array([flag]) for name, flag in is_anomalous.items()}
        return group_names, GroundTruth(labels, categories)

    def get_label(
        self, event: EventRecord, frame_count: int
    ) -> Literal["anomaly", "anomalous_video", "false_alarm"] | None:
        """Classify one event.

        Args:
            event: The event.
            frame_count: The length of its video when it was detected.

        Returns:
            "anomaly" if it includes an anomalous frame, "anomalous_video" if only its video is
            labelled anomalous, and else "false_alarm". None if that video has no labels.
        """
        if self.frame_counts.get(event.video) != frame_count:
            return None
        event = self._to_recording(event)
        if not self._frame_flags[event.video][event.start_frame : event.end_frame + 1].any():
            return "false_alarm"
        return "anomaly" if self._truth.frame_level else "anomalous_video"

    def compute_metrics(self, event_set: EventSet) -> Row:
        """Return the columns of `COMPARED_EVENT_METRICS`. An undefined metric is None."""
        group_names, group_truth = self._category_groups
        events = [event._replace(video=group_names[event.video]) for event in event_set.events]
        grouped_set = replace(event_set, events=events)
        matches = match_event_categories(grouped_set, event_set.categories, group_truth)
        row: Row = {"category_accuracy": _compute_ratio(sum(matches), len(matches))}
        if self._truth.frame_level:
            video_indices = {name: index for index, name in enumerate(self._files.recordings)}
            spans = sorted(
                (video_indices[event.video], event.start_frame, event.end_frame)
                for event in map(self._to_recording, event_set.events)
            )
            columns = np.array(spans, int).reshape(-1, 3).T
            row |= self._annotations.compare_events(FrameSpans(*columns), self._annotations.offsets)
        return {name: row.get(name) for name in COMPARED_EVENT_METRICS}

    def _to_recording(self, event: EventRecord) -> EventRecord:
        """An event of a run that joined other files may lie outside its recording here."""
        event = event.to_recording(self._files.joined_offsets)
        last_frame = len(self._files.recordings[event.video].times) - 1
        first, last = (min(max(f, 0), last_frame) for f in (event.start_frame, event.end_frame))
        return event._replace(start_frame=first, end_frame=last)


def compute_event_metrics(
    findings: BankFindings, video_set: ScoredVideoSet, truth: GroundTruth
) -> Row:
    """Compare one bank's events with the annotations.

    Args:
        findings: The events.
        video_set: The videos in which they were detected.
        truth: The labels of those videos.

    Returns:
        The columns of `EVENT_METRICS`. An undefined metric is None.
    """
    row: Row = dict.fromkeys(COMPARED_EVENT_METRICS)
    if event_set := EventSet.from_findings(findings, video_set.files, video_set.bank.categories):
        row = EventEvaluator(video_set.files, truth).compute_metrics(event_set)
    return row | {"auc_video_level": compute_video_level_auc(video_set.file_curves, truth)}


def build_limit_rows(
    video_set: ScoredVideoSet, truth: GroundTruth, settings: EventSettings
) -> list[Row]:
    """Compute the event metrics at each limit of `LIMIT_GRID`.

    Args:
        video_set: One bank's scores.
        truth: The labels of the same videos.
        settings: Supplies `merge_gap_s`.

    Returns:
        The rows of limits.csv. Video-level labels give none, nor does a method without a margin.
    """
    if not (truth.frame_level and video_set.detector.has_margin):
        return []
    parts = video_set.files.split_at_gaps()
    annotations = _AnnotatedIntervals(parts.recordings, truth.join_files(parts))
    offsets = np.cumsum([0, *(len(video.times) for video in video_set.videos.values())])
    return [
        video_set.detector.to_row()
        | {"limit": limit}
        | annotations.compare_events(
            video_set.find_spans_at_limit(limit, settings.merge_gap_s), offsets
        )
        for limit in LIMIT_GRID
    ]


def compute_video_level_auc(curves: Mapping[str, Array], truth: GroundTruth) -> float | None:
    """Compute the AUC of each video's maximum score against the video's label.

    Args:
        curves: One score per frame, by video name.
        truth: The labels of the same videos.

    Returns:
        The AUC, or None unless there are both normal and anomalous videos.
    """
    return to_optional_float(estimate_video_level_auc(curves, truth, resamples=0, seed=0).value)


def match_event_categories(
    findings: BankFindings | EventSet, categories: Sequence[str], truth: GroundTruth
) -> list[bool]:
    """Check the category of each anomalous video's highest-scoring event.

    Args:
        findings: The events.
        categories: The bank's categories.
        truth: The labels.

    Returns:
        For each video whose label is in `categories`, whether that event has this category.
        A video without an event gives False.
    """
    events: Sequence[Event | EventRecord] = findings.events
    by_score = sorted(events, key=lambda event: event.score)
    predicted = {event.video: _normalize_category(event.category) for event in by_score}
    bank_stems = set(map(_normalize_category, categories))
    return [
        predicted.get(name) in labels
        for name in truth.names
        if truth.is_anomalous[name]
        and (
            labels := bank_stems.intersection(
                map(_normalize_category, truth.categories.get(name, ()))
            )
        )
    ]


def _normalize_category(category: str) -> str:
    """Map `RoadAccidents` and `Road Accident`, or `fight` and `Fighting`, to one string."""
    letters = "".join(filter(str.isalnum, category.casefold())) or category
    return re.sub(r"(?<=...)(ing|e)?s?$", "", letters)


class _AnnotatedIntervals:
    """The annotated intervals of all videos, on one axis along their concatenated frames.

    A frame has the length 1 on that axis. In a video with a variable frame rate, its length is
    proportional to its duration instead.
    """

    def __init__(self, videos: Mapping[str, IndexedVideo], truth: GroundTruth) -> None:
        self.offsets = np.cumsum([0, *(len(truth.labels[name]) for name in videos)])
        self.normal_s = 0.0
        intervals, knot_frames, knot_positions = [], [np.zeros(1)], [np.zeros(1)]
        for (name, video), offset in zip(videos.items(), self.offsets, strict=False):
            timeline = build_frame_timeline(video.times, video.fps)
            labels, durations_s = truth.labels[name], timeline.end_s - timeline.start_s
            self.normal_s += float(durations_s[~labels].sum())
            intervals.append(np.add(find_runs(labels), offset))
            frames = np.array([len(labels)])
            positions: Array = frames.astype(float)
            if has_variable_rate(durations_s, 1 / video.fps):
                # Frames that share a timestamp need a positive length to overlap anything.
                ends_s = np.cumsum(durations_s.clip(MIN_FRAME_DURATION_S))
                frames, positions = np.arange(len(labels)) + 1, ends_s / ends_s[-1] * len(labels)
            knot_frames.append(offset + frames)
            knot_positions.append(offset + positions)
        self.knots = np.concatenate(knot_frames), np.concatenate(knot_positions)
        self.starts, self.stops = self.to_positions(np.concatenate(intervals, axis=1))
        self.annotated_lengths = np.diff(self.measure_annotated_before(self.offsets))

    def to_positions(self, frames: Indices) -> Array:
        """Convert indices in the concatenated frames to positions on the axis."""
        return np.interp(frames, *self.knots)

    def measure_annotated_before(self, positions: Array) -> Array:
        """Interpolate the cumulative length: its slope is 1 inside intervals and 0 elsewhere."""
        edges = np.append(0, np.column_stack([self.starts, self.stops]))
        totals = np.append(0, np.cumsum(self.stops - self.starts)).repeat(2)[:-1]
        return np.interp(positions, edges, totals)

    def compare_events(self, events: FrameSpans, offsets: Indices) -> Row:
        """Return the columns of limits.csv, from `events` on. `offsets` locates their videos."""
        first_frames = offsets[events.video_index] + events.first
        video_indices = self.offsets.searchsorted(first_frames, side="right") - 1
        starts = self.to_positions(first_frames)
        stops = self.to_positions(offsets[events.video_index] + events.last + 1)
        overlaps = self.measure_annotated_before(stops) - self.measure_annotated_before(starts)
        # An interval is detected if more events start before its end than end before its start.
        ended_counts = stops.searchsorted(self.starts, side="right")
        is_detected = starts.searchsorted(self.stops) > ended_counts
        intersections, flagged = (
            np.bincount(video_indices, lengths, len(self.annotated_lengths))
            for lengths in (overlaps, stops - starts)
        )
        unions = flagged + self.annotated_lengths - intersections
        is_anomalous = self.annotated_lengths > 0
        ious = intersections[is_anomalous] / unions[is_anomalous]
        false_alarms = int(np.count_nonzero(overlaps == 0))
        return {
            "events": len(starts),
            "event_recall": _compute_ratio(is_detected.sum(), len(is_detected)),
            "event_precision": _compute_ratio(len(starts) - false_alarms, len(starts)),
            "temporal_iou": _compute_ratio(ious.sum(), len(ious)),
            "false_alarms": false_alarms,
            "false_alarms_per_hour": _compute_ratio(false_alarms, self.normal_s / 3600),
        }


def _compute_ratio(numerator: float, denominator: float) -> float | None:
    return float(numerator / denominator) if denominator else None
