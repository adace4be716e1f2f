"""An array in memory as an embedding source."""

from typing import override

import numpy as np
from numpy.typing import ArrayLike

from nova_vad.errors import NovaError
from nova_vad.method.arrays import Array, Indices, normalize_vectors
from nova_vad.sources.base import EmbeddingSource

CROP_COUNTS = (1, 5, 10)


class ArraySource(EmbeddingSource):
    """One row per frame, or one per snippet of `stride` frames.

    Args:
        embeddings: Shape (rows, D), or (rows, crops, D) with 1, 5 or 10 crops, which are
            averaged. The rows need not be normalized.
        fps: The video's frame rate.
        stride: The number of frames per row.

    Attributes:
        rows: The validated embeddings, (rows, D).

    Raises:
        NovaError: If `embeddings` is not a non-empty array of finite numbers of such a shape.
    """

    def __init__(self, embeddings: ArrayLike, fps: float, stride: int = 1) -> None:
        self.rows, self._stride = _validate_rows(embeddings), stride
        self.frame_count, self.fps = len(self.rows) * stride, fps
        self.snippet_length = stride if stride > 1 else None

    @override
    def read(self, frames: Indices) -> Array:
        return normalize_vectors(self.rows[frames // self._stride].astype(np.float32))


def _validate_rows(embeddings: ArrayLike) -> Array:
    try:
        rows = np.asarray(embeddings)
    except (TypeError, ValueError, RuntimeError) as error:
        raise NovaError(f"`embeddings` is not an array: {error}") from None
    if rows.dtype.kind not in "fiu":
        raise NovaError(
            "`embeddings` must be a store entry or an array of numbers, not "
            f"{type(embeddings).__name__} (dtype={rows.dtype})."
        )
    if not np.isfinite(rows).all():
        raise NovaError("`embeddings` contains NaN or infinity. Pass finite numbers.")
    if rows.ndim == 3 and rows.shape[1] == 1:
        rows = rows[:, 0]
    elif rows.ndim == 3 and rows.shape[1] in CROP_COUNTS:
        rows = rows.mean(axis=1, dtype=np.float32)
    if rows.ndim != 2 or not rows.size:
        raise NovaError(f"`embeddings` has shape {rows.shape}. Pass one row per frame or snippet.")
    return rows
