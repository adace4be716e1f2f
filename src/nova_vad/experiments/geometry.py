"""Where sentences, frames and the anchor lie in the embedding space. For analysis only."""

from typing import NamedTuple

import numpy as np

from nova_vad.evaluation.ground_truth import Labels
from nova_vad.method.arrays import Array, compute_centroid
from nova_vad.scoring.encoded_bank import EncodedBank
from nova_vad.scoring.samples import VideoSamples
from nova_vad.scoring.video_scorer import VideoScorer
from nova_vad.settings import Method


class Sides(NamedTuple):
    """All sentences of a bank. Shapes (n, D)."""

    anomaly: Array
    normal: Array


class AnchorCosines(NamedTuple):
    """Cosines to the unit mean of one video's truly normal samples."""

    anchor: float
    normal_sentences: float
    anomaly_sentences: float


def concatenate_sides(bank: EncodedBank) -> Sides:
    """Return the sentence embeddings of each side of `bank`, concatenated over categories."""
    normal = np.concatenate(bank.normal)[bank.distinct_normal_rows]
    return Sides(np.concatenate(bank.anomaly), normal)


def compute_centroid_cosines(bank: EncodedBank) -> tuple[float, float]:
    """Compute the cosine between the centroids of the anomaly and normal sides.

    Args:
        bank: A bank with both sides.

    Returns:
        The cosine over the whole bank, and the mean of the cosines within each category.
    """
    anomaly, normal = concatenate_sides(bank)
    category_cosines = [
        compute_centroid(anomaly_pool) @ compute_centroid(normal_pool)
        for anomaly_pool, normal_pool in zip(bank.anomaly, bank.normal, strict=True)
    ]
    return float(compute_centroid(anomaly) @ compute_centroid(normal)), float(
        np.mean(category_cosines)
    )


def compute_video_anchor(video: VideoSamples, bank: EncodedBank, method: Method) -> Array:
    """Compute a video's visual anchor from its warm-up samples.

    Args:
        video: The samples.
        bank: The bank that weights them.
        method: The parameters, with `visual_anchor` enabled.

    Returns:
        A unit vector, (D,).
    """
    scorer = VideoScorer(video, bank).slice_samples(0, method.warmup_samples)
    anchor = scorer.score_samples(method).contrast.anchor
    assert anchor is not None, "method.visual_anchor must be enabled"
    return anchor


def compute_anchor_cosines(
    normal_samples: Array, anchor: Array, text_centroids: Sides
) -> AnchorCosines:
    """Compare the anchor and the sentence centroids with a video's normal samples.

    Args:
        normal_samples: The samples that are labelled normal, (S, D).
        anchor: The video's anchor, (D,).
        text_centroids: The unit centroid of each side, (D,).

    Returns:
        Each reference's cosine to the centroid of `normal_samples`.
    """
    centre = compute_centroid(normal_samples)
    references = (anchor, text_centroids.normal, text_centroids.anomaly)
    return AnchorCosines(*(float(reference @ centre) for reference in references))


def project_sentences(bank: EncodedBank, seed: int) -> Sides:
    """Project a bank's sentences with t-SNE.

    Args:
        bank: The sentence embeddings.
        seed: The random seed.

    Returns:
        The coordinates of each side, (n, 2).
    """
    from sklearn.manifold import TSNE

    anomaly, normal = concatenate_sides(bank)
    sentences = np.concatenate([anomaly, normal])
    perplexity = min(30, len(sentences) / 3)
    tsne = TSNE(perplexity=perplexity, metric="cosine", random_state=seed % 2**32)
    return Sides(*np.split(tsne.fit_transform(sentences), [len(anomaly)]))


def project_video(
    samples: Array, labels: Labels, anchor: Array, bank: EncodedBank | None = None
) -> dict[str, Array]:
    """Project a video's samples onto the first two principal components.

    Args:
        samples: Unit embeddings, (S, D).
        labels: Whether each sample is anomalous, (S,).
        anchor: The video's anchor, (D,).
        bank: A bank whose sentences are projected too, or None.

    Returns:
        The coordinates (n, 2) of each non-empty group, by legend label.
    """
    from sklearn.decomposition import PCA

    anomaly, normal = concatenate_sides(bank) if bank else Sides(samples[:0], samples[:0])
    with np.errstate(invalid="ignore"):  # a static video has no variance to explain
        pca = PCA(2, random_state=0).fit(np.concatenate([samples, anchor[None], anomaly, normal]))
    groups = {
        "normal frames": samples[~labels],
        "anomalous frames": samples[labels],
        "normal sentences": normal,
        "anomaly sentences": anomaly,
        "anchor": anchor[None],
    }
    if not labels.all():
        groups["mean of normal frames"] = compute_centroid(samples[~labels])[None]
    return {name: pca.transform(points) for name, points in groups.items() if len(points)}
