"""A video's crop and masks, which select the pixels that are embedded. No decoder is imported."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from nova_vad.settings.regions import ALL_CAMERAS, Rectangle
from nova_vad.video.errors import VideoError

MASK_LEVEL = 128  # mid-grey, which the encoders' normalization maps to about 0


class RegionError(VideoError):
    """A crop or mask does not fit a video's frames. The video itself is valid.

    Args:
        message: The cause and its remedy.
    """

    def __init__(self, message: str) -> None:
        super().__init__(message, is_permanent=False)


class Region(NamedTuple):
    """The part of a frame that is embedded. All rectangles are in pixels of the uncropped frame.

    Attributes:
        crop: The rectangle to keep, or None for the whole frame.
        masks: The rectangles to fill with `MASK_LEVEL`.
    """

    crop: Rectangle | None = None
    masks: tuple[Rectangle, ...] = ()

    @classmethod
    def from_json(cls, value: Mapping[str, Any] | None) -> Self:
        """Parse the result of `to_json`. None is the whole frame."""
        if not value:
            return cls()
        crop = Rectangle(*value["crop"]) if value["crop"] else None
        return cls(crop, tuple(Rectangle(*mask) for mask in value["masks"]))

    def to_json(self) -> dict[str, Any] | None:
        """Serialize the region, independently of the order of `masks`. The whole frame is None."""
        if self == WHOLE_FRAME:
            return None
        crop = list(self.crop) if self.crop else None
        return {"crop": crop, "masks": sorted(map(list, set(self.masks)))}

    def describe(self) -> str:
        """Return a phrase such as `crop 0,0,320,240; mask 1,2,3,4`, or "" for the whole frame."""
        return "; ".join(f"{kind} {rectangle}" for kind, rectangle in self.list_rectangles())

    def list_rectangles(self) -> list[tuple[str, Rectangle]]:
        """List the rectangles, each after its kind: "crop" or "mask"."""
        crops = [("crop", self.crop)] if self.crop else []
        return crops + [("mask", mask) for mask in self.masks]

    def check_frame_size(self, path: Path, width: int, height: int) -> None:
        """Require that every rectangle lies inside the frame, and that some pixel remains.

        Args:
            path: The video, for the message.
            width: The width of its upright frame, in pixels.
            height: The height of that frame.

        Raises:
            RegionError: If either condition is violated.
        """
        for kind, rectangle in self.list_rectangles():
            right, bottom = rectangle.x + rectangle.width, rectangle.y + rectangle.height
            if right > width or bottom > height:
                raise RegionError(
                    f"`{kind}` (--{kind}) {rectangle} does not fit {path}: it ends at x={right}, "
                    f"y={bottom}, and the upright frame is {width} × {height} pixels. Correct "
                    "X,Y,W,H, or apply it to one camera as CAMERA=X,Y,W,H."
                )
        if not _has_visible_pixels(self, width, height):
            raise RegionError(
                f"`mask` (--mask) leaves no pixel of {path} ({self.describe()}). Masks are the "
                "rectangles to hide; correct or remove them."
            )

    def select_pixels[T: np.generic](self, pixels: NDArray[T], fill_value: int) -> NDArray[T]:
        """Mask and crop an image that `check_frame_size` accepts.

        Args:
            pixels: The upright frame, of shape (H, W, ...). It is not modified.
            fill_value: The value of masked pixels.

        Returns:
            The crop, which is a copy unless this is `WHOLE_FRAME`.
        """
        selected = pixels.copy() if self.masks else pixels
        for mask in self.masks:
            selected[_get_slices(mask)] = fill_value
        return selected[_get_slices(self.crop)].copy() if self.crop else selected

    def find_visible_pixels(self, width: int, height: int) -> NDArray[np.bool_]:
        """Return False for each masked pixel of the crop, in a frame of `width` × `height`."""
        return self.select_pixels(np.ones((height, width), bool), False)


WHOLE_FRAME = Region()


def select_region(
    crops: Mapping[str, Rectangle],
    masks: Mapping[str, Sequence[Rectangle]],
    camera_names: Sequence[str],
) -> Region:
    """Select the rectangles that apply to one video.

    Args:
        crops: The setting `crop`, by camera.
        masks: The setting `mask`, by camera.
        camera_names: The names that address the video, the most specific first.

    Returns:
        The crop of the first name that has one, else that of `ALL_CAMERAS`, and the masks of all
        names and of `ALL_CAMERAS`.
    """
    names = [*camera_names, ALL_CAMERAS]
    crop = next((crops[name] for name in names if name in crops), None)
    return Region(crop, tuple(sorted({mask for name in names for mask in masks.get(name, ())})))


def _get_slices(rectangle: Rectangle) -> tuple[slice, slice]:
    x, y, width, height = rectangle
    return slice(y, y + height), slice(x, x + width)


@lru_cache
def _has_visible_pixels(region: Region, width: int, height: int) -> bool:
    return bool(region.find_visible_pixels(width, height).any())
