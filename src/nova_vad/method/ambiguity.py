"""Normality-aware prompts (NA): how much a normal sentence resembles the anomaly."""

from nova_vad.method.arrays import Array, compute_centroid


def compute_ambiguity(normal: Array, anomaly: Array) -> Array:
    """Return each normal sentence's cosine to the anomaly centroid (Eq. 1-2).

    Args:
        normal: Unit embeddings of the normal sentences, (n, D).
        anomaly: Unit embeddings of the anomaly sentences, (m, D).

    Returns:
        Shape (n,).
    """
    return normal @ compute_centroid(anomaly)
