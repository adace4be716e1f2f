"""Recognize an array of embeddings by its content, after its type and attributes are lost.

The rows of a fast entry are indistinguishable from the consecutive frames of a video that repeats
frames, so their origin cannot be inferred. It is recorded under a fingerprint instead, which
survives copying, scaling, conversion between NumPy's float types, and saving and loading.
"""

import hashlib
from contextlib import suppress
from pathlib import Path

import numpy as np

from nova_vad.settings import get_cache_directory
from nova_vad.utils.files import write_text

MAX_FINGERPRINT_ROWS = 64  # makes the cost independent of the video's length
_origins: dict[str, str] = {}  # by fingerprint; serves this process if the cache is read-only


def register_array(rows: np.ndarray, origin: str) -> None:
    """Record an array's origin, in this process and in the user's cache directory.

    Args:
        rows: Embeddings, (n, D).
        origin: The text that `find_array_origin` returns for them.
    """
    fingerprint = _compute_fingerprint(rows)
    _origins[fingerprint] = origin
    with suppress(OSError):
        if not (path := _get_record_path(fingerprint)).exists():
            write_text(path, origin)


def find_array_origin(rows: np.ndarray) -> str | None:
    """Look up an array that any process of this user registered.

    Args:
        rows: Finite embeddings, (n, D).

    Returns:
        The `origin` passed to `register_array`, or None if `rows` was not registered.
    """
    fingerprint = _compute_fingerprint(rows)
    with suppress(OSError):
        return _origins.get(fingerprint) or _get_record_path(fingerprint).read_text("utf-8")
    return None


def _compute_fingerprint(rows: np.ndarray) -> str:
    """Hash the shape and some unit rows, rounded to the store's precision of fp16."""
    probe = np.asarray(rows[:: -(-len(rows) // MAX_FINGERPRINT_ROWS)], np.float64)
    probe = probe / np.maximum(np.linalg.norm(probe, axis=1, keepdims=True), 1e-12)
    return hashlib.sha256(repr(rows.shape).encode() + probe.astype("<f2").tobytes()).hexdigest()


def _get_record_path(fingerprint: str) -> Path:
    return get_cache_directory() / "arrays" / fingerprint
