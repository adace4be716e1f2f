"""The videos and frames on which a method performs worst."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple, TypedDict

import numpy as np

from nova_vad.evaluation.ground_truth import GroundTruth, SortedScores
from nova_vad.evaluation.ranking import compute_exact_counts, compute_roc_area
from nova_vad.method.arrays import Array
from nova_vad.scoring.explanation import Explanation, Sentence
from nova_vad.utils.runs import find_runs

MAX_LISTED_PER_REASON = 5
# Both texts are stored in results directories.
LOCALIZATION_REASON = "its anomalous frames against its own normal frames"
FALSE_ALARM_REASON = "all anomalous frames against this normal video"
VideoFrame = tuple[str, int]  # a video name and a frame index


class VideoAuc(NamedTuple):
    """`auc` is the AUC of the comparison that `reason` names; lower is worse."""

    name: str
    reason: str
    auc: float


class ErrorAttribution(TypedDict):
    """A wrongly scored frame, with the best sentence of each side in its top category."""

    video: str
    time_s: float
    score: float
    category: str
    anomaly_sentence: Sentence
    normal_sentence: Sentence


def compute_error_aucs(scores: SortedScores, video_auc: dict[str, float]) -> list[VideoAuc]:
    """Compute an AUC for each video that has one.

    Args:
        scores: One method's scores.
        video_auc: The AUC of each video that has frames of both classes.

    Returns:
        The videos of `video_auc`, then each normal video against all anomalous frames.
    """
    anomalous, _ = scores.merge_videos(scores.truth.anomalous)
    aucs = [VideoAuc(name, LOCALIZATION_REASON, auc) for name, auc in video_auc.items()]
    for name, normal in scores.normal.items():
        if len(anomalous) and not len(scores.anomalous[name]):
            # With the classes swapped, the cost depends on the video's length, not the dataset's.
            swapped_auc = float(compute_roc_area(compute_exact_counts(normal, anomalous)))
            aucs.append(VideoAuc(name, FALSE_ALARM_REASON, 1 - swapped_auc))
    return aucs


def find_worst_videos(videos: Iterable[VideoAuc]) -> list[VideoAuc]:
    """Select the videos with the lowest AUCs below 1.

    Args:
        videos: The result of `compute_error_aucs`.

    Returns:
        Up to `MAX_LISTED_PER_REASON` anomalous videos, then as many normal ones, worst first.
    """
    imperfect = sorted((video for video in videos if video.auc < 1), key=lambda video: video.auc)
    worst = []
    for reason in (LOCALIZATION_REASON, FALSE_ALARM_REASON):
        worst += [video for video in imperfect if video.reason == reason][:MAX_LISTED_PER_REASON]
    return worst


def find_worst_moments(
    curves: Mapping[str, Array], truth: GroundTruth
) -> tuple[list[VideoFrame], list[VideoFrame]]:
    """Find the worst false alarms and misses, at most one of each per video.

    Args:
        curves: One score per frame, by video name.
        truth: The labels of the same videos.

    Returns:
        The highest local maxima among normal frames, which excludes the slope next to an
        annotated interval, and the maxima of the lowest-scoring annotated intervals.
    """
    false_alarms, misses = [], []
    for name in truth.names:
        curve, labels = curves[name], truth.labels[name]
        padded = np.pad(curve, 1, "edge")
        peaks = np.flatnonzero(~labels & (curve >= padded[:-2]) & (curve >= padded[2:]))
        if len(peaks):
            false_alarms.append((name, int(peaks[curve[peaks].argmax()])))
        intervals = zip(*find_runs(labels), strict=True)
        if maxima := [int(start + curve[start:stop].argmax()) for start, stop in intervals]:
            misses.append((name, maxima[curve[maxima].argmin()]))

    def get_score(video_frame: VideoFrame) -> float:
        name, frame = video_frame
        return curves[name][frame]

    false_alarms.sort(key=get_score, reverse=True)
    misses.sort(key=get_score)
    return false_alarms[:MAX_LISTED_PER_REASON], misses[:MAX_LISTED_PER_REASON]


def attribute_error(explanation: Explanation) -> ErrorAttribution:
    """Reduce an explanation to the sentences that contribute most.

    Args:
        explanation: The explanation of a wrongly scored frame.

    Returns:
        The frame's time and score, its top category, and the best sentence of each side.
    """
    category = explanation["categories"][0]
    return ErrorAttribution(
        video=explanation["video"],
        time_s=explanation["time_s"],
        score=explanation["score"],
        category=category["category"],
        anomaly_sentence=category["anomaly_sentences"][0],
        normal_sentence=category["normal_sentences"][0],
    )
