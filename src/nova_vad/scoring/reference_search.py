"""Select the normal samples to search, and find the nearest of them."""

import numpy as np

from nova_vad.method.arrays import Array, Indices

NEIGHBOUR_COUNT = 5
SEARCH_BLOCK_SAMPLES = 256  # bounds the memory of the similarities
SELECTION_BLOCK_SAMPLES = 1024


def find_nearest_samples(
    samples: Array, positions: Array, normal: Array, normal_positions: Array, radius: float
) -> tuple[Array, Indices]:
    """Search the nearest normal samples, exactly.

    Args:
        samples: Unit embeddings, (S, D).
        positions: Their positions in the normal footage, or NaN for those outside it, (S,).
        normal: The unit embeddings to search, (R, D).
        normal_positions: Their positions, (R,).
        radius: A normal sample is ignored if the two positions differ by at most this.

    Returns:
        The mean cosine distance to the `NEIGHBOUR_COUNT` nearest, and the index of the nearest.
    """
    distances, rows = np.empty(len(samples)), np.empty(len(samples), np.int32)
    for start in range(0, len(samples), SEARCH_BLOCK_SAMPLES):
        block = slice(start, start + SEARCH_BLOCK_SAMPLES)
        similarities = samples[block] @ normal.T
        if np.isfinite(positions[block]).any():
            is_after_start = normal_positions >= positions[block, None] - radius
            similarities[
                is_after_start & (normal_positions <= positions[block, None] + radius)
            ] = -1
        rows[block] = similarities.argmax(axis=1)
        similarities.partition(-NEIGHBOUR_COUNT, axis=1)
        distances[block] = 1 - similarities[:, -NEIGHBOUR_COUNT:].mean(axis=1, dtype=float)
    return distances.clip(0), rows


def select_diverse_samples(samples: Array, count: int) -> Indices:
    """Return the ascending indices of `count` unit `samples`, by farthest-point sampling."""
    if count >= len(samples):
        return np.arange(len(samples))
    similarities, indices = np.full(len(samples), -np.inf, samples.dtype), []
    for _ in range(count):
        indices.append(index := int(similarities.argmin()))
        np.maximum(similarities, samples @ samples[index], out=similarities)
        similarities[index] = np.inf
    return np.sort(np.array(indices, int))


class SampleSelector:
    """Retains a fraction of a stream of samples, and prefers those that differ from the others.

    Uniform sampling would drop what is normal but rare, such as a daily delivery.

    Args:
        fraction: With 1 or more, all samples are retained.
    """

    def __init__(self, fraction: float) -> None:
        self._fraction, self._processed_count = min(fraction, 1), 0
        self._buffer: list[Array] = []
        self._samples: list[Array] = []
        self._indices: list[Indices] = []

    def add_samples(self, samples: Array) -> None:
        """Append `samples`, (S, D), to the stream. No reference to the array is retained."""
        for start in range(0, len(samples), SELECTION_BLOCK_SAMPLES):
            self._buffer.append(samples[start : start + SELECTION_BLOCK_SAMPLES].astype(np.float32))
            if sum(map(len, self._buffer)) >= SELECTION_BLOCK_SAMPLES:
                self._flush_buffer()

    def finish(self) -> tuple[Array, Indices]:
        """Return the retained samples, and their ascending indices in the stream."""
        if self._buffer:
            self._flush_buffer()
        return np.concatenate(self._samples), np.concatenate(self._indices)

    def _flush_buffer(self) -> None:
        block, start = np.concatenate(self._buffer), self._processed_count
        self._buffer, self._processed_count = [], start + len(block)
        count = round(self._processed_count * self._fraction) - round(start * self._fraction)
        indices = select_diverse_samples(block, count)
        self._samples.append(block[indices])
        self._indices.append(start + indices)
