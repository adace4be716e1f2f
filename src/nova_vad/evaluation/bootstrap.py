"""Confidence intervals from resampling videos. Frames of one video are far from independent.

A resample only reweights videos, so its curves are a weighted sum of per-video counts at fixed
thresholds: one matrix product for all resamples, instead of one sort for each.
"""

from collections.abc import Iterable, Iterator

import numpy as np

from nova_vad.method.arrays import Array

QUANTILES_PER_CLASS = 384
RESAMPLES_PER_BATCH = 250
Interval = tuple[float, float]


def generate_video_weights(video_count: int, resamples: int, seed: int) -> Iterator[Array]:
    """Draw videos with replacement.

    Args:
        video_count: The number of videos, and of draws in each resample.
        resamples: The total number of resamples.
        seed: Equal arguments give equal draws, which pairs the resamples of two variants.

    Yields:
        Batches of shape (resamples in the batch, videos): how often each video is drawn.
    """
    generator = np.random.default_rng(seed)
    for start in range(0, resamples, RESAMPLES_PER_BATCH):
        row_count = min(RESAMPLES_PER_BATCH, resamples - start)
        draws = generator.integers(video_count, size=(row_count, video_count))
        draws += video_count * np.arange(row_count)[:, None]
        counts = np.bincount(draws.ravel(), minlength=row_count * video_count)
        yield counts.reshape(row_count, video_count).astype(np.float64)


def compute_quantile_thresholds(*classes: Array, count: int = QUANTILES_PER_CLASS) -> Array:
    """Choose thresholds such that only a small fraction of any class lies between two.

    Args:
        *classes: Each class's scores, in ascending order.
        count: The number of quantiles of each class.

    Returns:
        Distinct thresholds in ascending order.
    """
    # Denser among the highest scores, where precision changes fastest.
    quantiles = np.sin(np.linspace(0, np.pi / 2, count))
    thresholds = [
        scores[np.rint(quantiles * (len(scores) - 1)).astype(int)]
        for scores in classes
        if len(scores)
    ]
    return np.unique(np.concatenate(thresholds))


def count_frames_per_video(videos: Iterable[Array], thresholds: Array) -> Array:
    """Count each video's frames at or above each threshold.

    Args:
        videos: Each video's scores, in ascending order.
        thresholds: In ascending order.

    Returns:
        Shape (videos, thresholds + 1), with the columns in the order of `Counts`.
    """
    counts = np.array([len(scores) - scores.searchsorted(thresholds) for scores in videos], float)
    return np.pad(counts[:, ::-1], ((0, 0), (1, 0)))


def compute_interval(resampled: Array) -> Interval | None:
    """Compute a 95% percentile interval.

    Args:
        resampled: A metric's value in each resample. NaN values are ignored.

    Returns:
        The lower and upper bound, or None if all values are NaN.
    """
    defined = resampled[~np.isnan(resampled)]
    if not len(defined):
        return None
    low, high = np.quantile(defined, [0.025, 0.975])
    return float(low), float(high)
