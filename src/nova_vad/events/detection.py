"""From one detector's scores to events that name their categories and best sentences."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import starmap

import numpy as np

from nova_vad.events.findings import RUNNERS_UP, UNUSUAL, BankFindings, Event
from nova_vad.events.placement import to_file_event
from nova_vad.events.rules import choose_calibrated_rules, choose_reference_rules
from nova_vad.events.scored_videos import ScoredVideoSet
from nova_vad.events.spans import MOMENT_RADIUS_S, find_highest_peaks, find_span_around
from nova_vad.events.strength import DEFAULT_LIMIT, RISE_FRACTION
from nova_vad.method.arrays import Array
from nova_vad.scoring.reference_scores import ReferenceScores
from nova_vad.scoring.scenes import CameraAssignment
from nova_vad.settings import REFERENCE, EventSettings

# Some scenes resemble a category all the time, so below the default limit, a category names an
# event of the method `reference` only if the margin rises by this much.
MIN_NAMING_RISE = 0.35


def find_events(
    video_set: ScoredVideoSet,
    settings: EventSettings,
    normal: ScoredVideoSet | None = None,
    *,
    cameras: CameraAssignment | None = None,
    reference: ReferenceScores | None = None,
) -> BankFindings:
    """Detect events, and the highest moments of the videos that have none.

    Args:
        video_set: One detector's scores.
        settings: The rule's settings. A `threshold` or a `limit` overrides calibration.
            A detector's own threshold overrides all of them.
        normal: The footage to calibrate on, scored with the same detector.
        cameras: The camera of `normal` that each video shows. Without it, all show the same one.
        reference: Required by the method `reference`, and ignored by the others.

    Returns:
        The events and moments, with the rule that was applied to each camera.
    """
    if video_set.detector.kind == "reference":
        assert reference, "the method reference requires its scores"
        video_set = video_set.with_reference(reference)
        findings = choose_reference_rules(video_set, settings, reference)
    else:
        findings = choose_calibrated_rules(video_set, settings, normal, cameras)
    if findings.threshold is None and not findings.cameras:
        scores = np.concatenate([video.curve for video in video_set.videos.values()])
        score_range = f"The scores are {scores.min():.3g} to {scores.max():.3g}."
        findings = replace(findings, origin=f"{findings.origin} {score_range}")
    return apply_rules(findings, video_set, settings.merge_gap_s)


def apply_rules(
    findings: BankFindings, video_set: ScoredVideoSet, merge_gap_s: float
) -> BankFindings:
    """Return `findings` with the events and moments that its rules give on `video_set`.

    The videos of the method `reference` must have their nearest normal frames.
    """
    spans = _find_spans(video_set, findings, merge_gap_s)
    events: list[Event] = []
    moments: list[Event] = []
    for video_index, (name, video) in enumerate(video_set.videos.items()):
        if video_set.detector.kind == "reference" and not video.nearest:
            continue  # its scores are placeholders, so it has no highest moments either
        builder = EventBuilder(video_set, video_index, name)
        events += starmap(builder.build_event, spans[name])
        if not spans[name]:
            moments += builder.build_moments(findings.rule == "limit")
    moments.sort(key=findings.get_compared_value, reverse=True)
    return replace(findings, events=tuple(events), moments=tuple(moments))


def rank_categories(max_similarities: Array) -> list[int]:
    """Return the indices of an event's category and runners-up, from each one's highest u+ (C,)."""
    # Only the anomaly side determines the category. The top category of the score is often
    # the one whose normal sentences fit the scene least.
    return list(map(int, np.argsort(-max_similarities, kind="stable")[: 1 + RUNNERS_UP]))


def label_unusual_event(event: Event) -> Event:
    """Return `event`, as `UNUSUAL` if the method `reference` found it and no category fits.

    A category fits if the strength reaches the default limit, or the margin rises to above 0.
    """
    is_rising = event.rise >= MIN_NAMING_RISE and event.strength > RISE_FRACTION * event.rise
    if event.method != REFERENCE or is_rising or event.strength >= DEFAULT_LIMIT:
        return event
    candidates = [name for name in (event.category, *event.runners_up) if name != UNUSUAL]
    return replace(event, category=UNUSUAL, sentences=(), runners_up=tuple(candidates[:RUNNERS_UP]))


def _find_spans(
    video_set: ScoredVideoSet, findings: BankFindings, merge_gap_s: float
) -> dict[str, list[tuple[int, int]]]:
    """Return the first and last frame of each event, by recording."""
    names_by_level = defaultdict(list)
    for name, recording in video_set.files.recordings.items():
        if (level := findings.get_video_rule(recording.files[0].name).threshold) is not None:
            names_by_level[level].append(name)
    spans: dict[str, list[tuple[int, int]]] = {name: [] for name in video_set.videos}
    for level, names in names_by_level.items():
        subset, by_limit = video_set.select_videos(names), findings.rule == "limit"
        find_spans = subset.find_spans_at_limit if by_limit else subset.find_spans_at_threshold
        for index, first, last in np.transpose(find_spans(level, merge_gap_s)).tolist():
            spans[names[index]].append((first, last))
    return spans


class EventBuilder:
    """Builds `Event` objects from frame ranges of one video.

    Args:
        video_set: One detector's scores.
        video_index: The video's position in `video_set.videos`.
        name: Its name.
    """

    def __init__(self, video_set: ScoredVideoSet, video_index: int, name: str) -> None:
        sample_slice = video_set.get_sample_slice(video_index)
        self.bank, self.name, self.video = video_set.bank, name, video_set.videos[name]
        self.method_name = video_set.detector.method
        self.recording = video_set.files.recordings[name]
        self.strength = video_set.levels.strength[sample_slice]
        self.rise = video_set.levels.rise[sample_slice]
        self.first_frames = video_set.sample_spans.first[sample_slice]

    def build_event(self, first: int, last: int) -> Event:
        """Return the event of the video's frames `first` to `last`, assigned to its file."""
        frames, samples = self.video.frames, self.video.samples
        peak = first + int(self.video.curve[first : last + 1].argmax())
        peak_sample, nearest = self.video.find_sample(peak), self.video.nearest
        start, stop = self.first_frames.searchsorted([first, last], side="right")
        similarities = samples.anomalous[start - 1 : stop]
        category, *runners_up = rank_categories(similarities.max(axis=0))
        sentence_indices = samples.sentences[start - 1 + similarities[:, category].argmax()]
        event = Event(
            bank=self.bank.name,
            video=self.name,
            start_s=round(float(frames.start_s[first]), 3),
            end_s=round(float(frames.end_s[last]), 3),
            start_frame=first,
            end_frame=last,
            peak_s=round(float(frames.start_s[peak]), 3),
            category=self.bank.categories[category],
            score=float(f"{self.video.curve[peak]:.6g}"),
            sentences=tuple(
                self.bank.anomaly_sentences[category][index]
                for index in sentence_indices
                if index >= 0
            ),
            strength=round(float(self.strength[start - 1 : stop].max()), 4),
            runners_up=tuple(self.bank.categories[other] for other in runners_up),
            method=self.method_name,
            nearest_normal=nearest.get_frame(peak_sample) if nearest else None,
            rise=round(float(self.rise[start - 1 : stop].max()), 4) if nearest else 0.0,
            motion_window=samples.get_window(peak_sample),
        )
        return to_file_event(label_unusual_event(event), self.recording)

    def build_moments(self, by_strength: bool) -> Iterator[Event]:
        """Yield the spans around the highest peaks of the strength, or else of the score."""
        frames, curve = self.video.frames, self.strength if by_strength else self.video.curve
        curve_frames = self.video.sample_frames if by_strength else np.arange(len(curve))
        for peak in curve_frames[find_highest_peaks(curve, frames.start_s[curve_frames])].tolist():
            yield self.build_event(*find_span_around(peak, frames, MOMENT_RADIUS_S))
