"""Find the half-size window of a frame that has the most pixel motion."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from nova_vad.method.arrays import Array
from nova_vad.settings.regions import Rectangle
from nova_vad.video.frames import Frame
from nova_vad.video.regions import Region

GRID_SIZE = 128  # frames are compared on this many cells per side, which averages out noise
WINDOW_CELLS = GRID_SIZE // 2
# A frame is compared with those an eighth of a stride before and after it. Adjacent frames are
# often repeats.
STRIDES_PER_DISTANCE = 8


class _PendingFrame(NamedTuple):
    """A selected frame that waits for the later frame with which it is compared."""

    frame_index: int
    frame: Frame
    thumbnail: Array
    motion: Array


class MotionWindowFinder:
    """Crops every `stride`-th frame of one video to its motion window.

    Args:
        stride: The number of frames between windows, at least 2.
        region: The window lies inside its crop, and its masks hide their motion.

    Attributes:
        windows: The rectangle of each window so far, in pixels of the uncropped frame.
    """

    def __init__(self, stride: int, region: Region) -> None:
        self._stride, self._region = stride, region
        self._distance = max(1, stride // STRIDES_PER_DISTANCE)
        self.windows: list[Rectangle] = []

    def crop_frames(self, frames: Iterable[Frame]) -> Iterator[tuple[int, Frame]]:
        """Find the windows of a video.

        Args:
            frames: All its frames, from index 0.

        Yields:
            The index of each selected frame, and the pixels of its window.

        Raises:
            RegionError: If the region does not fit a frame.
        """
        earlier: Array | None = None
        pending: _PendingFrame | None = None
        for index, frame in enumerate(frames):
            phase = index % self._stride
            if phase == 0:
                thumbnail = self._create_thumbnail(frame)
                motion = _compute_motion(thumbnail if earlier is None else earlier, thumbnail)
                pending = _PendingFrame(index, frame, thumbnail, motion)
            if pending and phase == self._distance:
                yield self._crop_frame(pending, frame)
                pending = None
            if phase == self._stride - self._distance:
                earlier = self._create_thumbnail(frame)
        if pending:
            yield self._crop_frame(pending, frame)

    def _create_thumbnail(self, frame: Frame) -> Array:
        return _resize_to_grid(frame.to_rgb(self._region))

    def _crop_frame(self, pending: _PendingFrame, later_frame: Frame) -> tuple[int, Frame]:
        later_thumbnail = self._create_thumbnail(later_frame)
        motion = pending.motion + _compute_motion(pending.thumbnail, later_thumbnail)
        frame_size = pending.frame.size
        if not motion.any():  # choose the visible pixels, and without masks the centre
            visible = self._region.find_visible_pixels(*frame_size)
            motion = _resize_to_grid(visible.astype(np.float32)) * _create_centre_weights()
        window = find_motion_window(motion, self._region.crop or Rectangle(0, 0, *frame_size))
        self.windows.append(window)
        return pending.frame_index, pending.frame.apply_region(self._region._replace(crop=window))


def find_motion_window(motion: Array, bounds: Rectangle) -> Rectangle:
    """Find the half-size window with the largest sum of motion, and centre it on that motion.

    Args:
        motion: Non-negative and not all 0, of shape (`GRID_SIZE`, `GRID_SIZE`).
        bounds: The pixels that `motion` covers.

    Returns:
        A rectangle inside `bounds`, of half its width and half its height.
    """
    integral = np.pad(motion.astype(np.float64).cumsum(axis=0).cumsum(axis=1), (1, 0))
    band_sums = integral[WINDOW_CELLS:] - integral[:-WINDOW_CELLS]
    window_sums = band_sums[:, WINDOW_CELLS:] - band_sums[:, :-WINDOW_CELLS]
    top, left = divmod(int(window_sums.argmax()), window_sums.shape[1])
    # Many windows contain a small object, and the first of them has it at its edge.
    window_motion = motion[top : top + WINDOW_CELLS, left : left + WINDOW_CELLS]
    x, width = _centre_interval(window_motion.sum(axis=0), left, bounds.width)
    y, height = _centre_interval(window_motion.sum(axis=1), top, bounds.height)
    return Rectangle(bounds.x + x, bounds.y + y, width, height)


def _centre_interval(weights: Array, first_cell: int, length: int) -> tuple[int, int]:
    """Return the start and size of half of `length` pixels, around the centroid of `weights`."""
    centre_cell = first_cell + 0.5 + float(np.average(np.arange(len(weights)), weights=weights))
    size = max(1, length // 2)
    start = round(centre_cell * length / GRID_SIZE - size / 2)
    return min(max(start, 0), length - size), size


def _resize_to_grid(pixels: NDArray[np.uint8] | NDArray[np.float32]) -> Array:
    image = Image.fromarray(pixels).resize((GRID_SIZE, GRID_SIZE), Image.Resampling.BOX)
    return np.asarray(image, np.float32)


def _compute_motion(first: Array, second: Array) -> Array:
    """Return each cell's absolute difference, summed over the colour channels."""
    return np.abs(first - second).sum(axis=2)


def _create_centre_weights() -> Array:
    weights = np.hamming(GRID_SIZE)
    return np.outer(weights, weights)
