"""Detect frames that repeat the last encoded frame."""

from collections.abc import Sequence
from typing import Any

import av
import numpy as np
from numpy.typing import NDArray

BLOCK_SIZE = 8
MAX_MEAN_DIFFERENCE = 1  # in 8-bit levels
BAND_ROWS = 128  # a band fits the CPU cache, and most changes appear in the first few bands
PLANAR_8_BIT = {"gray", *(f"yuv{j}{layout}p" for j in ("", "j") for layout in (420, 422, 444))}
Plane = NDArray[np.uint8]


class RepeatDetector:
    """Compares each frame with the last one that was no repeat, so that slow fades accumulate."""

    def __init__(self) -> None:
        self._reference_planes: list[Plane] = []

    def is_repeat(self, frame: av.VideoFrame) -> bool:
        """Compare `frame` with the reference frame, and make it the reference if they differ.

        Args:
            frame: The video's next frame.

        Returns:
            Whether all planes match those of the reference.
        """
        planes = _get_planes(frame)
        is_comparable = len(planes) == len(self._reference_planes)
        if is_comparable and all(map(is_same_plane, planes, self._reference_planes, strict=True)):
            return True
        self._reference_planes = planes
        return False


def is_same_plane(first: Plane, second: Plane) -> bool:
    """Compare two planes block by block.

    Args:
        first: A luma or chroma plane, of shape (H, W).
        second: The same plane of another frame.

    Returns:
        Whether the shapes match and no 8 × 8 block differs by more than one level on average.
    """
    if first.shape != second.shape:
        return False
    for top in range(0, len(first), BAND_ROWS):
        first_band, second_band = first[top : top + BAND_ROWS], second[top : top + BAND_ROWS]
        difference = np.maximum(first_band, second_band) - np.minimum(first_band, second_band)
        if difference.max() <= MAX_MEAN_DIFFERENCE:
            continue
        padding = [(0, -size % BLOCK_SIZE) for size in difference.shape]
        if any(after for _, after in padding):
            difference = np.pad(difference, padding, mode="symmetric")
        block_rows = difference.reshape(-1, BLOCK_SIZE, difference.shape[1])
        block_sums = block_rows.sum(axis=1, dtype=np.uint16).reshape(-1, BLOCK_SIZE).sum(axis=1)
        if block_sums.max() > MAX_MEAN_DIFFERENCE * BLOCK_SIZE**2:
            return False
    return True


def _get_planes(frame: av.VideoFrame) -> list[Plane]:
    """Return luma and chroma at full resolution, where scaling has not blurred small objects."""
    if frame.format.name not in PLANAR_8_BIT:
        frame = frame.reformat(format="yuv444p")
    planes: Sequence[Any] = frame.planes  # PyAV's stubs omit that a plane is a buffer
    return [
        np.frombuffer(plane, np.uint8).reshape(-1, plane.line_size)[: plane.height, : plane.width]
        for plane in planes
    ]
