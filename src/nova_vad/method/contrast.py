"""Contrast of a sample with the two pools, and the visual normality anchor (VNA)."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import expit, softmax

from nova_vad.method.arrays import Array, normalize_vectors
from nova_vad.settings import Method


class TopSimilarities(NamedTuple):
    """Mean and minimum of the k highest similarities to each pool. Shapes (S, C)."""

    mean: Array
    lowest: Array


class Contrast(NamedTuple):
    """Each category's score, and its terms. Shapes (S, C)."""

    scores: Array
    anomalous: Array  # u+
    normal: Array  # u-, before the anchor
    anchored: Array  # u-, with the anchor
    anchor: Array | None  # (D,); None without VNA


def count_top_sentences(sentence_count: int, share: float) -> int:
    """Return k of Eq. 3-4. The 1e-9 tolerance prevents rounding 0.29 * 100 down to 28."""
    return max(1, math.floor(share * sentence_count + 1e-9))


def compute_top_similarities(pools: Sequence[Array], share: float) -> TopSimilarities:
    """Compute u+ or u- (Eq. 3-4).

    Args:
        pools: The samples' similarities to each of C pools, (S, n); n may differ by pool.
        share: The fraction of a pool that is averaged.

    Returns:
        The mean, which is u+ or u-, and the k-th highest similarity.
    """
    sizes = [pool.shape[1] for pool in pools]
    mean, lowest = np.empty((2, len(pools), len(pools[0])), pools[0].dtype)
    for size in set(sizes):  # pools of equal size are sorted in one call
        indices = [index for index, pool_size in enumerate(sizes) if pool_size == size]
        k = count_top_sentences(size, share)
        ranked = np.array([pools[index] for index in indices])
        ranked.sort()
        mean[indices] = np.einsum("csk->cs", ranked[..., -k:]) / k
        lowest[indices] = ranked[..., -k]
    return TopSimilarities(mean.T, lowest.T)


def compute_category_scores(anomalous: Array, normal: Array, method: Method) -> Array:
    """Return each category's score from u+ (`anomalous`) and u- (`normal`) (Eq. 5). (S, C)."""
    return expit((method.anomaly_scale * anomalous - normal) / method.temperature)


def compute_visual_anchor(samples: Array, scores: Array, temperature: float) -> Array:
    """Return the unit mean of `samples` (N, D), weighted towards low `scores` (Eq. 6-7). (D,)."""
    return normalize_vectors(softmax(-scores / temperature, axis=-1) @ samples)


def compute_contrast(
    samples: Array, anomalous: Array, normal: TopSimilarities, method: Method
) -> Contrast:
    """Score one video's samples by category, with its anchor if VNA is enabled (Eq. 5-7).

    Args:
        samples: Unit embeddings, (S, D).
        anomalous: u+, (S, C), or (B, S, C) for B stacked banks.
        normal: u- and the k-th highest normal similarity, which may be stacked too.
        method: The parameters.

    Returns:
        The scores and their terms, stacked if an input is.
    """
    anchor, anchored = None, normal.mean
    if method.visual_anchor:
        warmup = np.s_[..., : method.warmup_samples, :]
        scores = compute_category_scores(anomalous[warmup], normal.mean[warmup], method).max(-1)
        anchor = compute_visual_anchor(samples[warmup], scores, method.anchor_temperature)
        # The anchor joins every normal pool, with a weight independent of the pool's size.
        gain = np.maximum(0, (anchor @ samples.T)[..., None] - normal.lowest)
        anchored = normal.mean + method.anchor_weight * gain
    scores = compute_category_scores(anomalous, anchored, method)
    return Contrast(scores, anomalous, normal.mean, anchored, anchor)
