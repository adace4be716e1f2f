"""The metrics of one method on one set of videos."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from nova_vad.evaluation import bootstrap
from nova_vad.evaluation.ground_truth import GroundTruth, SortedScores
from nova_vad.evaluation.ranking import (
    Counts,
    compute_exact_counts,
    compute_precision_recall_areas,
    compute_roc_area,
)
from nova_vad.method.arrays import Array

METRICS = {
    "auc": "AUC",
    "ap": "AP",
    "ap_trapezoid": "AP (trapezoid)",
    "auc_anomalous_videos": "AUC, anomalous videos",
    "auc_video_mean": "Mean per-video AUC",
}
Row = dict[str, Any]


@dataclass(frozen=True)
class Estimate:
    """A metric's value and its value in each resample. NaN means undefined."""

    value: float
    resampled: Array

    @property
    def interval(self) -> bootstrap.Interval | None:
        """The 95% interval, or None if no resample defines the metric."""
        return bootstrap.compute_interval(self.resampled)

    def __sub__(self, other: Estimate) -> Estimate:
        """Subtract per resample. The result is paired if the videos and the seed are the same."""
        return Estimate(self.value - other.value, self.resampled - other.resampled)

    def to_columns(self, name: str) -> Row:
        """Convert the estimate to table columns.

        Args:
            name: The metric's column name.

        Returns:
            `name`, `<name>_low` and `<name>_high`. An undefined value is None.
        """
        low, high = self.interval or (None, None)
        return {name: to_optional_float(self.value), f"{name}_low": low, f"{name}_high": high}


@dataclass(frozen=True)
class Measurement:
    """An estimate for each key of `METRICS`, and the AUC of each video that has both classes."""

    estimates: dict[str, Estimate]
    video_auc: dict[str, float]


def to_optional_float(value: float | Array) -> float | None:
    """Convert a metric to a value that JSON and CSV can hold.

    Args:
        value: A number or a zero-dimensional array.

    Returns:
        A Python float, or None for NaN.
    """
    return None if math.isnan(value) else float(value)


def compute_mean_estimate(estimates: Sequence[Estimate]) -> Estimate:
    """Average estimates, resample by resample.

    Args:
        estimates: Estimates from the same videos and seed.

    Returns:
        The estimate of their mean.
    """
    return Estimate(
        float(np.mean([estimate.value for estimate in estimates])),
        np.mean([estimate.resampled for estimate in estimates], axis=0),
    )


def compute_video_aucs(scores: SortedScores) -> dict[str, float]:
    """Compute the AUC within each video.

    Args:
        scores: One method's scores.

    Returns:
        The AUC by video name, for the videos that have both normal and anomalous frames.
    """
    return {
        name: float(
            compute_roc_area(compute_exact_counts(scores.anomalous[name], scores.normal[name]))
        )
        for name in scores.truth.mixed
    }


def measure_metrics(scores: SortedScores, resamples: int, seed: int) -> Measurement:
    """Compute the frame metrics and bootstrap them over videos.

    Args:
        scores: One method's scores.
        resamples: The number of bootstrap resamples.
        seed: The bootstrap's seed.

    Returns:
        The metrics. Their resamples are NaN unless at least two videos are anomalous.
    """
    truth = scores.truth
    anomalous, normal = scores.merge_videos(truth.names)
    video_auc = compute_video_aucs(scores)
    values = _compute_metrics(
        compute_exact_counts(anomalous, normal),
        scores.count_frames(truth.anomalous),
        np.array(np.mean(list(video_auc.values())) if video_auc else np.nan),
    )
    resampled = np.full((len(METRICS), resamples), np.nan)
    if len(truth.anomalous) > 1:
        thresholds = bootstrap.compute_quantile_thresholds(anomalous, normal)
        resampled = _bootstrap_metrics(scores, video_auc, thresholds, resamples, seed)
    if len(truth.mixed) == 1:
        resampled[list(METRICS).index("auc_video_mean")] = np.nan
    estimates = {
        name: Estimate(float(value), draws)
        for name, value, draws in zip(METRICS, values, resampled, strict=True)
    }
    return Measurement(estimates, video_auc)


def _compute_metrics(all_videos: Counts, anomalous_videos: Counts, video_mean: Array) -> Array:
    """Return the metrics along the first axis, in the order of `METRICS`."""
    ap, trapezoid = compute_precision_recall_areas(all_videos)
    return np.stack(
        [
            compute_roc_area(all_videos),
            ap,
            trapezoid,
            compute_roc_area(anomalous_videos),
            video_mean,
        ]
    )


def _bootstrap_metrics(
    scores: SortedScores, video_auc: dict[str, float], thresholds: Array, resamples: int, seed: int
) -> Array:
    truth = scores.truth
    is_anomalous = np.isin(truth.names, truth.anomalous)
    is_mixed = np.isin(truth.names, truth.mixed)
    anomalous = bootstrap.count_frames_per_video(
        map(scores.anomalous.__getitem__, truth.anomalous), thresholds
    )
    normal = bootstrap.count_frames_per_video(scores.normal.values(), thresholds)
    normal_in_anomalous_videos, normal_in_normal_videos = (
        normal[is_anomalous],
        normal[~is_anomalous],
    )
    batches = []
    for weights in bootstrap.generate_video_weights(len(truth.names), resamples, seed):
        anomalous_videos = Counts(
            weights[:, is_anomalous] @ anomalous,
            weights[:, is_anomalous] @ normal_in_anomalous_videos,
        )
        all_videos = Counts(
            anomalous_videos.anomalous,
            anomalous_videos.normal + weights[:, ~is_anomalous] @ normal_in_normal_videos,
        )
        mixed_weights = weights[:, is_mixed]
        with np.errstate(invalid="ignore"):
            video_mean = (
                mixed_weights @ np.array(list(video_auc.values())) / mixed_weights.sum(axis=1)
            )
        batches.append(_compute_metrics(all_videos, anomalous_videos, video_mean))
    return np.concatenate(batches, axis=1)


def estimate_video_level_auc(
    curves: Mapping[str, Array], truth: GroundTruth, resamples: int, seed: int
) -> Estimate:
    """Estimate the AUC of each video's maximum score against the video's label.

    Args:
        curves: One score per frame, by video name.
        truth: The labels of the same videos.
        resamples: The number of bootstrap resamples, which may be 0.
        seed: The bootstrap's seed.

    Returns:
        The estimate. Its resamples are NaN unless each class has at least two videos.
    """
    maxima = np.array([curves[name].max() for name in truth.names])
    anomalous = np.array([truth.is_anomalous[name] for name in truth.names])
    classes = np.sort(maxima[anomalous]), np.sort(maxima[~anomalous])
    resampled = np.full(resamples, np.nan)
    if resamples and min(map(len, classes)) > 1:
        counts = bootstrap.count_frames_per_video(
            maxima[:, None], bootstrap.compute_quantile_thresholds(*classes)
        )
        resampled = np.concatenate(
            [
                compute_roc_area(
                    Counts(*(weights[:, mask] @ counts[mask] for mask in (anomalous, ~anomalous)))
                )
                for weights in bootstrap.generate_video_weights(len(maxima), resamples, seed)
            ]
        )
    return Estimate(float(compute_roc_area(compute_exact_counts(*classes))), resampled)


def describe_undefined_metrics(truth: GroundTruth) -> str | None:
    """Say which metrics and intervals the labels leave undefined, and why.

    Args:
        truth: The labels.

    Returns:
        One or two sentences, or None if everything is defined.
    """
    if not truth.frame_level:
        return "The frame metrics are undefined: the labels are for whole videos."
    if not truth.anomalous:
        return "Every metric is undefined: no frame is anomalous."
    if not truth.mixed and truth.anomalous == truth.names:
        return "Every metric is undefined: no frame is normal."
    reasons = []
    if not truth.mixed:
        reasons.append(
            "auc_anomalous_videos and auc_video_mean are undefined: "
            "no video has both normal and anomalous frames."
        )
    if len(truth.anomalous) == 1:
        reasons.append("The intervals are undefined: only one video is anomalous.")
    elif len(truth.mixed) == 1:
        reasons.append(
            "The interval of auc_video_mean is undefined: "
            "only one video has both normal and anomalous frames."
        )
    return " ".join(reasons) or None


def build_metrics_row(bank: str | None, measurement: Measurement, truth: GroundTruth) -> Row:
    """Build the frame metrics' part of a row of metrics.csv.

    Args:
        bank: The value of the `bank` column.
        measurement: The metrics.
        truth: The labels that they were computed with.

    Returns:
        The values, intervals and totals. An undefined value is None.
    """
    row: Row = {"bank": bank} | dict.fromkeys(METRICS)
    for name, estimate in measurement.estimates.items():
        row |= estimate.to_columns(name)
    return row | truth.count_totals(truth.names) | {"undefined": describe_undefined_metrics(truth)}
