"""The pixel differences from which sparse mode estimates the motion at each sample."""

import array
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from nova_vad.method.arrays import Array
from nova_vad.video.decoding import Frame

THUMBNAIL_SIZE = (56, 56)
Thumbnail = NDArray[np.float32]


class PixelChangeMeter:
    """Compares each sample's encoded frame with two earlier frames, while the video is decoded.

    The first is the other frame of fast mode's pair, and the second is the previous sample's
    encoded frame. Each difference is the root mean square over a grey thumbnail, in 8-bit levels.
    `method.motion.estimate_motion` takes the result.

    Args:
        stride: The number of frames between samples.
        distance: The number of frames between a sample's two neighbours.
        get_pixels: Returns the RGB image that the encoder sees of a frame, of shape (H, W, 3).
    """

    def __init__(
        self, stride: int, distance: int, get_pixels: Callable[[Frame], NDArray[np.uint8]]
    ) -> None:
        self._stride, self._distance, self._get_pixels = stride, distance, get_pixels
        self._frame_count = self._sample_count = 0
        self._last_frame: Frame | None = None
        self._thumbnails: dict[int, Thumbnail] = {}  # of the earlier neighbours, by frame index
        self._previous_sample: Thumbnail | None = None
        self._changes = array.array("f")

    def add_frame(self, frame: Frame) -> None:
        """Take the video's next frame. Every frame must be added, from index 0."""
        index, self._last_frame = self._frame_count, frame
        self._frame_count += 1
        offset = index - self._distance // 2
        is_later_neighbour = offset == self._sample_count * self._stride
        is_earlier_neighbour = index == 0 or (offset + self._distance) % self._stride == 0
        if is_earlier_neighbour or is_later_neighbour:
            thumbnail = self._create_thumbnail(frame)
            if is_earlier_neighbour:
                self._thumbnails[index] = thumbnail
            if is_later_neighbour:
                self._add_sample(thumbnail)

    def finish(self) -> Array:
        """Return both differences of each sample, (S, 2). The first sample's second one is 0."""
        while self._last_frame and self._sample_count * self._stride < self._frame_count:
            self._add_sample(self._create_thumbnail(self._last_frame))  # clamped to the video
        return np.array(self._changes, np.float32).reshape(-1, 2)

    def _add_sample(self, thumbnail: Thumbnail) -> None:
        later_index = self._sample_count * self._stride + self._distance // 2
        earlier_index = max(0, later_index - self._distance)
        previous = thumbnail if self._previous_sample is None else self._previous_sample
        for other in (self._thumbnails[earlier_index], previous):
            self._changes.append(float(np.sqrt(np.square(thumbnail - other).mean())))
        self._thumbnails = {i: item for i, item in self._thumbnails.items() if i >= earlier_index}
        self._previous_sample = thumbnail
        self._sample_count += 1

    def _create_thumbnail(self, frame: Frame) -> Thumbnail:
        image = Image.fromarray(self._get_pixels(frame)).convert("L")
        return np.asarray(image.resize(THUMBNAIL_SIZE, Image.Resampling.BOX), np.float32)
