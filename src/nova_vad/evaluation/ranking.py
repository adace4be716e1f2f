"""Areas under the ROC and precision-recall curves, equal to scikit-learn's but much faster."""

from typing import NamedTuple

import numpy as np

from nova_vad.method.arrays import Array


class Counts(NamedTuple):
    """Frames at or above each threshold, from the highest threshold to the lowest.

    The first threshold selects no frame and the last selects all. Leading axes are resamples.
    """

    anomalous: Array
    normal: Array


def compute_exact_counts(anomalous: Array, normal: Array) -> Counts:
    """Count the frames of each class at every threshold where the curves change direction.

    These thresholds are at and just above the score of each anomalous frame.

    Args:
        anomalous: The scores of the anomalous frames, in ascending order.
        normal: The scores of the normal frames, in ascending order.

    Returns:
        One-dimensional counts.
    """
    first_indices = np.flatnonzero(np.r_[True, anomalous[1:] != anomalous[:-1]][: len(anomalous)])
    levels = anomalous[first_indices]
    anomalous_below = np.repeat(np.r_[first_indices, len(anomalous)], 2)
    normal_below = np.empty_like(anomalous_below)
    normal_below[0], normal_below[-1] = 0, len(normal)
    normal_below[1:-1:2] = normal_below[2:-1:2] = below = np.searchsorted(normal, levels)
    if len(normal):
        tied = normal.take(below, mode="clip") == levels
        normal_below[2:-1:2][tied] = np.searchsorted(normal, levels[tied], "right")
    return Counts(
        float(len(anomalous)) - anomalous_below[::-1], float(len(normal)) - normal_below[::-1]
    )


def compute_roc_area(counts: Counts) -> Array:
    """Compute the area under the ROC curve.

    Args:
        counts: Shape (..., thresholds).

    Returns:
        Shape (...). NaN where a class is missing.
    """
    anomalous, normal = counts
    doubled_area = np.vecdot(np.diff(normal), anomalous[..., 1:] + anomalous[..., :-1])
    return doubled_area / (2 * _count_anomalous(counts) * normal[..., -1])


def compute_precision(counts: Counts) -> Array:
    """Compute the precision at each threshold.

    Args:
        counts: Shape (..., thresholds).

    Returns:
        The same shape. The precision is 1 where no frame is selected.
    """
    positives = counts.anomalous + counts.normal
    return np.divide(counts.anomalous, positives, out=np.ones_like(positives), where=positives > 0)


def compute_precision_recall_areas(counts: Counts) -> tuple[Array, Array]:
    """Compute two areas under the precision-recall curve.

    Args:
        counts: Shape (..., thresholds).

    Returns:
        Average precision, which sums steps, and the trapezoid area. Each has the shape (...) and
        is NaN where a class is missing.
    """
    recall_steps, precision = np.diff(counts.anomalous), compute_precision(counts)
    after = np.vecdot(recall_steps, precision[..., 1:]) / _count_anomalous(counts)
    before = np.vecdot(recall_steps, precision[..., :-1]) / _count_anomalous(counts)
    return after, (after + before) / 2


def _count_anomalous(counts: Counts) -> Array:
    """Return the number of anomalous frames, or NaN if either class is missing."""
    anomalous, normal = counts.anomalous[..., -1], counts.normal[..., -1]
    return np.where((anomalous > 0) & (normal > 0), anomalous, np.nan)
