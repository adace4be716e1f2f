"""Array types and vector helpers that the equations share."""

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.floating]
Indices = NDArray[np.integer]


def normalize_vectors(vectors: Array) -> Array:
    """Return `vectors` with the last axis scaled to length 1. A zero vector stays zero."""
    length = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return vectors / np.maximum(length, 1e-12)


def compute_centroid(vectors: Array) -> Array:
    """Return the normalized mean of `vectors`. Shape (n, D) to (D,)."""
    return normalize_vectors(vectors.mean(axis=0))
