"""Decoded frames, and their conversion to upright RGB."""

import copy
import threading
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import av
import numpy as np
from av.video.reformatter import VideoReformatter
from numpy.typing import NDArray

from nova_vad.video.errors import VideoError
from nova_vad.video.regions import MASK_LEVEL, WHOLE_FRAME, Region

RGB_COLORSPACE = 0  # AVCOL_SPC_RGB


class Orientation(NamedTuple):
    """How to make a frame upright: swap the axes or not, then step through rows and columns."""

    is_transposed: bool = False
    row_step: int = 1
    column_step: int = 1


UPRIGHT = Orientation()


class FrameConverter:
    """Converts the frames of one video. It is thread-safe.

    Args:
        path: The video, for messages.
        first_frame: The frame whose orientation applies to all frames.
        stored_pixel_aspect: Width over height of one pixel, before rotation.

    Raises:
        VideoError: If FFmpeg cannot convert the colour space of `first_frame`.
    """

    def __init__(self, path: Path, first_frame: av.VideoFrame, stored_pixel_aspect: float) -> None:
        self._path = path
        self._thread_local = threading.local()  # a reformatter is slow to create, not thread-safe
        self._orientation = get_orientation(first_frame)
        is_transposed = self._orientation.is_transposed
        self.pixel_aspect = 1 / stored_pixel_aspect if is_transposed else stored_pixel_aspect
        self.convert_to_rgb(first_frame)  # rejects an unsupported colour space before other work

    def get_upright_size(self, raw: av.VideoFrame) -> tuple[int, int]:
        """Return the width and height in pixels that `convert_to_rgb` gives the whole frame."""
        is_transposed = self._orientation.is_transposed
        return (raw.height, raw.width) if is_transposed else (raw.width, raw.height)

    def copy_without_rotation(self) -> FrameConverter:
        """Return a converter for this video's frames once they are upright."""
        converter = copy.copy(self)
        converter._orientation = UPRIGHT
        return converter

    def convert_to_rgb(self, raw: av.VideoFrame, region: Region = WHOLE_FRAME) -> NDArray[np.uint8]:
        """Convert a frame to upright RGB at its stored size.

        Args:
            raw: A decoded frame.
            region: The crop and masks to apply.

        Returns:
            The image, of shape (H, W, 3).

        Raises:
            VideoError: If FFmpeg cannot convert the colour space; `RegionError` if `region` does
                not fit the frame.
        """
        pixels = self._apply_orientation(self._convert_frame(raw, format="rgb24"))
        if region == WHOLE_FRAME:
            return pixels
        region.check_frame_size(self._path, *self.get_upright_size(raw))
        return region.select_pixels(pixels, MASK_LEVEL)

    def scale_to_yuv(self, raw: av.VideoFrame, width: int, height: int) -> av.VideoFrame:
        """Scale a frame for a video encoder.

        Args:
            raw: A decoded frame.
            width: The upright output's width, in pixels.
            height: The upright output's height, in pixels.

        Returns:
            The upright frame as limited-range YUV 4:2:0.

        Raises:
            VideoError: If FFmpeg cannot convert the colour space.
        """
        if self._orientation != UPRIGHT:
            if self._orientation.is_transposed:
                width, height = height, width
            resized = self._convert_frame(raw, width=width, height=height, format="rgb24")
            return av.VideoFrame.from_ndarray(self._apply_orientation(resized), "rgb24").reformat(
                format="yuv420p", dst_colorspace="ITU601", dst_color_range="MPEG", threads=1
            )
        # Converting between colour matrices is slow, so only RGB frames are assigned one.
        matrix = "ITU601" if raw.colorspace == RGB_COLORSPACE else None
        return self._convert_frame(
            raw,
            width=width,
            height=height,
            format="yuv420p",
            dst_colorspace=matrix,
            dst_color_range="MPEG",
        )

    def _convert_frame(self, raw: av.VideoFrame, **options: Any) -> av.VideoFrame:
        if not hasattr(self._thread_local, "reformatter"):
            self._thread_local.reformatter = VideoReformatter()
        reformatter: VideoReformatter = self._thread_local.reformatter
        try:
            return reformatter.reformat(raw, threads=1, **options)
        except av.FFmpegError:
            raise VideoError(
                f"{self._path} uses a colour space that cannot be converted to RGB "
                f"(colorspace={raw.colorspace}). Export it as BT.709, or exclude it."
            ) from None

    def _apply_orientation(self, frame: av.VideoFrame) -> NDArray[np.uint8]:
        is_transposed, row_step, column_step = self._orientation
        pixels = frame.to_ndarray()
        if is_transposed:
            pixels = pixels.swapaxes(0, 1)
        return np.ascontiguousarray(pixels[::row_step, ::column_step], np.uint8)


def get_orientation(frame: av.VideoFrame) -> Orientation:
    """Read a frame's display matrix, which moves the pixel (x, y) to (a x + c y, b x + d y).

    Unlike `frame.rotation`, the matrix also covers the mirrored video of front cameras.

    Args:
        frame: A decoded frame.

    Returns:
        The orientation, rounded to a multiple of 90 degrees.
    """
    matrix = frame.side_data.get("DISPLAYMATRIX")
    if matrix is None:
        return UPRIGHT
    a, b, _, c, d = np.frombuffer(bytes(matrix), np.int32)[:5].tolist()
    is_transposed = abs(b) > abs(a)
    row_scale, column_scale = (b, c) if is_transposed else (d, a)
    return Orientation(is_transposed, -1 if row_scale < 0 else 1, -1 if column_scale < 0 else 1)


@dataclass(frozen=True, slots=True)
class Frame:
    """A decoded frame, which is converted to RGB only on demand."""

    time: float  # seconds, as a player displays them; the first frame may lie after 0
    raw: av.VideoFrame
    converter: FrameConverter

    def to_rgb(self, region: Region = WHOLE_FRAME) -> NDArray[np.uint8]:
        """Convert the frame to upright RGB.

        Args:
            region: The crop and masks to apply.

        Returns:
            The image, of shape (H, W, 3).

        Raises:
            VideoError: If FFmpeg cannot convert the colour space; `RegionError` if `region` does
                not fit the frame.
        """
        return self.converter.convert_to_rgb(self.raw, region)

    def apply_region(self, region: Region) -> Frame:
        """Return a frame whose `raw` holds only `to_rgb(region)`, or this one for `WHOLE_FRAME`."""
        if region == WHOLE_FRAME:
            return self
        raw = av.VideoFrame.from_ndarray(self.to_rgb(region), "rgb24")
        return Frame(self.time, raw, self.converter.copy_without_rotation())

    @property
    def size(self) -> tuple[int, int]:
        """The width and height of the upright image, in pixels."""
        return self.converter.get_upright_size(self.raw)

    @property
    def pixel_aspect(self) -> float:
        """The displayed width over height of one pixel of the upright image."""
        return self.converter.pixel_aspect
