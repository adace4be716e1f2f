"""AUC and AP over the videos of each category, with intervals from resampling those videos."""

from collections.abc import Sequence

import numpy as np

from nova_vad.evaluation import bootstrap
from nova_vad.evaluation.ground_truth import SortedScores
from nova_vad.evaluation.metrics import Estimate, Row
from nova_vad.evaluation.ranking import (
    Counts,
    compute_exact_counts,
    compute_precision_recall_areas,
    compute_roc_area,
)
from nova_vad.method.arrays import Array

CATEGORY_METRICS = ("auc", "ap")
# Every prompt edit bootstraps each category. Fewer thresholds and float32 keep that fast.
QUANTILES_PER_CLASS = 128


def estimate_category_metrics(
    scores: SortedScores, names: Sequence[str], resamples: int, seed: int
) -> dict[str, Estimate]:
    """Compute the pooled metrics of some videos, and bootstrap them.

    Args:
        scores: One method's scores.
        names: The videos of one category. Equal names and seeds give paired resamples.
        resamples: The number of bootstrap resamples.
        seed: The bootstrap's seed.

    Returns:
        An estimate for each of `CATEGORY_METRICS`. With one video, its resamples are NaN.
    """
    classes = scores.merge_videos(names)
    values = _compute_metrics(compute_exact_counts(*classes))
    resampled = np.full((len(CATEGORY_METRICS), resamples), np.nan)
    if len(names) > 1:
        thresholds = bootstrap.compute_quantile_thresholds(*classes, count=QUANTILES_PER_CLASS)
        anomalous, normal = (
            bootstrap.count_frames_per_video(map(side.__getitem__, names), thresholds).astype("f4")
            for side in (scores.anomalous, scores.normal)
        )
        batches = []
        for weights in bootstrap.generate_video_weights(len(names), resamples, seed):
            weights = weights.astype("f4")
            batches.append(_compute_metrics(Counts(weights @ anomalous, weights @ normal)))
        # The thresholds' error is removed, since with few videos a bound can equal the value.
        errors = _compute_metrics(Counts(anomalous.sum(axis=0), normal.sum(axis=0))) - values
        resampled = (np.concatenate(batches, axis=1) - errors[:, None]).clip(0, 1)
    return {
        metric: Estimate(float(value), draws)
        for metric, value, draws in zip(CATEGORY_METRICS, values, resampled, strict=True)
    }


def describe_undefined_category(auc: Estimate) -> str | None:
    """Say why a category's metrics or intervals are undefined, or return None if they are not."""
    if np.isnan(auc.value):
        return "Undefined: its videos have no normal frame."
    return None if auc.interval else "The intervals are undefined: it has only one video."


def build_category_rows(scores: SortedScores, resamples: int, seed: int) -> list[Row]:
    """Compute AUC and AP over the frames of each category's videos.

    Args:
        scores: One method's scores.
        resamples: The number of bootstrap resamples.
        seed: The bootstrap's seed.

    Returns:
        The rows of metrics_by_category.csv, without the columns `bank` and `method`.
    """
    rows = []
    for category, names in scores.truth.group_by_category().items():
        row: Row = {"category": category}
        estimates = estimate_category_metrics(scores, names, resamples, seed)
        for metric, estimate in estimates.items():
            row |= estimate.to_columns(metric)
        reason = describe_undefined_category(estimates["auc"])
        rows.append(row | scores.truth.count_totals(names) | {"undefined": reason})
    return rows


def _compute_metrics(counts: Counts) -> Array:
    return np.stack([compute_roc_area(counts), compute_precision_recall_areas(counts)[0]])
