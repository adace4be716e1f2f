"""A .npy file of features, as VadCLIP and similar methods publish them, as an embedding source."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from tokenize import TokenError
from typing import NamedTuple

import numpy as np
from numpy.lib.format import open_memmap

from nova_vad.errors import NovaError
from nova_vad.limits import MAX_VIDEO_FRAMES
from nova_vad.method.arrays import Array
from nova_vad.sources.array import CROP_COUNTS, ArraySource
from nova_vad.video.timestamps import find_pauses

MAX_FEATURE_FILE_BYTES = 2 * 2**30


class FeatureLayout(NamedTuple):
    """How to read a feature file.

    Attributes:
        stride: The number of frames per row.
        crop_axis: The axis of the crops in an array with three axes: 0 or 1.
        crop: The index on that axis, or None for the mean over it.
    """

    stride: int
    crop_axis: int = 1
    crop: int | None = None


class FeatureFileSource(ArraySource):
    """One video's features. They span `stride` frames per row, whatever the video's length.

    Args:
        path: The .npy file. Its rows need not be normalized.
        layout: How to read it.
        fps: The video's frame rate.
        times: Each frame's time in seconds, (T,), which gives the pauses.

    Raises:
        NovaError: If `read_feature_rows` does.
    """

    def __init__(self, path: Path, layout: FeatureLayout, fps: float, times: Array) -> None:
        super().__init__(read_feature_rows(path, layout), fps, layout.stride)
        self.pauses = find_pauses(times).tolist()


def read_feature_rows(path: Path, layout: FeatureLayout) -> Array:
    """Read and validate a feature file. Pickled objects are never loaded.

    Args:
        path: The .npy file.
        layout: How to read it.

    Returns:
        The rows, not normalized, (rows, D).

    Raises:
        NovaError: If the file is unreadable, exceeds a limit, or does not hold embeddings.
    """
    rows = _map_array(path)
    if rows.dtype.kind != "f" or rows.ndim not in (2, 3) or not rows.size:
        raise NovaError(
            f"{path} has shape {rows.shape} and dtype {rows.dtype}. Features are floating-point "
            "numbers of shape (rows, D), with at least one row and optionally an axis of crops."
        )
    if rows.ndim == 3:
        rows = _reduce_crops(path, rows, layout)
    if len(rows) * layout.stride > MAX_VIDEO_FRAMES:
        raise NovaError(
            f"{path} has {len(rows):,} rows of {layout.stride:,} frames, which is past the limit "
            f"of {MAX_VIDEO_FRAMES:,} frames."
        )
    if len(invalid_rows := np.flatnonzero(~np.isfinite(rows).all(axis=1))):
        raise NovaError(f"{path} has NaN or infinity in row {invalid_rows[0]}.")
    if len(zero_rows := np.flatnonzero(~rows.any(axis=1))):
        raise NovaError(f"{path} has only zeros in row {zero_rows[0]}. Remove any padding.")
    return rows


def find_crop_axis(paths: Iterable[Path]) -> int:
    """Tell (crops, rows, D) from (rows, crops, D), which one file of 5 or 10 rows cannot.

    Args:
        paths: All feature files of a dataset. Only their headers are read.

    Returns:
        The axis that has a length in `CROP_COUNTS` in more of the files, or 1 if neither has.
    """
    file_counts = np.zeros(2, int)
    for path in paths:
        with suppress(NovaError):  # `read_feature_rows` reports it
            if len(shape := _map_array(path).shape) == 3:
                file_counts += [length in CROP_COUNTS for length in shape[:2]]
    return 0 if file_counts[0] > file_counts[1] else 1


def _map_array(path: Path) -> np.ndarray:
    try:
        if path.stat().st_size > MAX_FEATURE_FILE_BYTES:
            raise NovaError(f"{path} is past the limit of {MAX_FEATURE_FILE_BYTES // 2**30} GiB.")
        return np.asarray(open_memmap(path, "r"))
    except OSError as error:
        raise NovaError(f"{path} cannot be read: {error.strerror}.") from None
    except (ValueError, OverflowError, TokenError) as error:
        raise NovaError(f"{path} is not a complete .npy file of numbers ({error}).") from None


def _reduce_crops(path: Path, array: Array, layout: FeatureLayout) -> Array:
    crops = np.moveaxis(array, layout.crop_axis, 0)
    if len(crops) not in CROP_COUNTS:
        raise NovaError(
            f"{path} has shape {array.shape}, but axis {layout.crop_axis} must hold 1, 5 or 10 "
            "crops. All files need the same order of axes."
        )
    if layout.crop is None:
        return crops[0] if len(crops) == 1 else crops.mean(axis=0, dtype=np.float32)
    if layout.crop >= len(crops):
        raise NovaError(f"{path} has shape {array.shape}, and no `feature_crop: {layout.crop}`.")
    return crops[layout.crop]
