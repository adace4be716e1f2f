"""The effect of dismissing one false alarm per video, on the development set."""

import shutil
import tempfile
from collections.abc import Iterable
from pathlib import Path

from benchmarks.events import (
    METHOD,
    MODELS,
    SURVEILLANCE,
    LabelledVideos,
    read_labelled_videos,
    score_video,
)
from benchmarks.measurement import Figures, Setup
from nova_vad.encoder.sentences import SentenceEncoder
from nova_vad.encoder.weights import fetch_weights
from nova_vad.events.detection import find_events
from nova_vad.events.exports import group_events_by_video
from nova_vad.events.feedback import Feedback, apply_feedback
from nova_vad.events.feedback_table import FeedbackRow, append_feedback_row
from nova_vad.events.findings import Event
from nova_vad.events.scored_videos import ScoredVideoSet
from nova_vad.events.strength import DEFAULT_LIMIT
from nova_vad.resources import get_shipped_bank_path
from nova_vad.scoring.encoded_bank import encode_bank
from nova_vad.settings import EncoderSettings, EventSettings

LIMITS = (DEFAULT_LIMIT, 1.0, 0.5)  # the lower ones give more false alarms and anomalies


def measure_dismissals(setup: Setup) -> Figures:
    store = setup.work / "feedback/store"
    shutil.copytree(setup.data / "store", store, dirs_exist_ok=True, copy_function=shutil.copyfile)
    figures = {}
    for model in MODELS:
        encoder = SentenceEncoder(fetch_weights(EncoderSettings(model=model)))
        bank = encode_bank(get_shipped_bank_path("surveillance"), encoder, METHOD)
        labelled = read_labelled_videos([setup.data / item for item in SURVEILLANCE], model, store)
        videos = {
            name: score_video(video, labelled.times[name], bank)
            for name, video in labelled.samples.items()
        }
        video_set = ScoredVideoSet(bank, videos, METHOD)
        figures[model] = {
            f"limit {limit}": Experiment(video_set, labelled, limit).measure() for limit in LIMITS
        }
    return figures


class Experiment:
    """All videos are in one directory, so only their appearance tells their cameras apart."""

    def __init__(self, video_set: ScoredVideoSet, labelled: LabelledVideos, limit: float) -> None:
        self.video_set, self.labelled = video_set, labelled
        self.findings = find_events(video_set, EventSettings(limit=limit))
        self.false_alarms = [e for e in self.findings.events if not self.is_anomaly(e)]

    def measure(self) -> Figures:
        groups = group_events_by_video(self.false_alarms).values()
        other_count = len(self.false_alarms) - len(groups)
        figures = {}
        for choice, dismissed in {
            "first": [events[0] for events in groups],
            "strongest": [max(events, key=lambda event: event.strength) for events in groups],
        }.items():
            remaining = self.dismiss_events(dismissed)
            remaining_count = len(remaining.intersection(self.false_alarms))
            key = f"other false alarms that remain, after dismissing each video's {choice}"
            figures[key] = f"{remaining_count} of {other_count}"
        lost_events = {
            (dismissed, event)
            for dismissed in self.false_alarms
            for event in set(self.findings.events) - self.dismiss_events([dismissed])
        }
        lost_anomalies = {event for _, event in lost_events if self.is_anomaly(event)}
        anomaly_count = len(self.findings.events) - len(self.false_alarms)
        return figures | {
            "events on anomalies that any dismissal suppresses": (
                f"{len(lost_anomalies)} of {anomaly_count}"
            ),
            "events of other videos that any dismissal changes": sum(
                dismissed.video != event.video for dismissed, event in lost_events
            ),
        }

    def is_anomaly(self, event: Event) -> bool:
        labels = self.labelled.truth.labels[event.video]
        return bool(labels[event.start_frame : event.end_frame + 1].any())

    def dismiss_events(self, events: Iterable[Event]) -> set[Event]:
        """Return the events that remain."""
        with tempfile.TemporaryDirectory() as directory:
            path = Path(directory, "feedback.csv")
            for event in events:
                append_feedback_row(path, FeedbackRow(event.video, event.start_s, event.end_s))
            read_samples = self.labelled.samples.__getitem__
            feedback = Feedback(path, self.video_set.files, read_samples, METHOD, "encoder")
            return set(apply_feedback(self.findings, self.video_set, feedback).events)
