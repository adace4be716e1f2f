"""The values of the keys `crop` and `mask`: rectangles, by camera."""

import re
from collections.abc import Mapping, Sequence
from typing import Annotated, Any, NamedTuple, Self

from pydantic import BeforeValidator

ALL_CAMERAS = "*"
MAX_COORDINATE = 99_999
MAX_MASKS_PER_CAMERA = 100
RegionInput = str | Sequence[Any] | Mapping[str, Any]  # the Python keywords `crop` and `mask`


class Rectangle(NamedTuple):
    """Pixels of the upright frame, counted from its top left corner."""

    x: int
    y: int
    width: int
    height: int

    @classmethod
    def parse(cls, value: object) -> Self:
        """Convert `X,Y,W,H` or a list of four integers, or raise a ValueError."""
        text = ",".join(map(str, value)) if isinstance(value, list | tuple) else str(value)
        parts = [part.strip() for part in text.split(",")]
        if len(parts) != 4 or not all(re.fullmatch("[0-9]{1,9}", part) for part in parts):
            raise ValueError(
                f"expected X,Y,W,H in whole pixels, such as 0,120,640,360, but found {text[:70]!r}"
            )
        rectangle = cls(*map(int, parts))
        if not (rectangle.width and rectangle.height) or max(rectangle) > MAX_COORDINATE:
            raise ValueError(
                f"{text!r} needs W and H above 0, and no value above {MAX_COORDINATE:,}"
            )
        return rectangle

    def __str__(self) -> str:
        return ",".join(map(str, self))


def _list_rectangle_values(value: object) -> list[object]:
    """A list of numbers is one rectangle. YAML's numbers arrive as text."""
    if not isinstance(value, list | tuple):
        return [value]
    is_rectangle = not any(isinstance(item, list | tuple) or "," in str(item) for item in value)
    return [value] if value and is_rectangle else list(value)


def _group_by_camera(value: object) -> dict[str, list[Rectangle]]:
    pairs: list[tuple[str, object]] = []
    if isinstance(value, Mapping):
        for camera, values in value.items():
            pairs += [(str(camera), item) for item in _list_rectangle_values(values)]
    else:
        for item in _list_rectangle_values(value):
            camera, separator, text = item.rpartition("=") if isinstance(item, str) else 3 * [""]
            pairs.append((camera, text) if separator else (ALL_CAMERAS, item))
    rectangles: dict[str, list[Rectangle]] = {}
    for camera, item in pairs:
        if not camera.strip("/"):
            raise ValueError(f"expected a camera's name before {item!r}")
        rectangles.setdefault(camera.strip("/"), []).append(Rectangle.parse(item))
    return rectangles


def _parse_crops(value: object) -> dict[str, Rectangle]:
    crops = _group_by_camera(value)
    for camera, rectangles in crops.items():
        if len(set(rectangles)) > 1:
            raise ValueError(
                f"give one rectangle per camera, as CAMERA=X,Y,W,H; {camera!r} has "
                f"{len(rectangles)}"
            )
    return {camera: rectangles[0] for camera, rectangles in crops.items()}


def _parse_masks(value: object) -> dict[str, list[Rectangle]]:
    masks = _group_by_camera(value)
    for camera, rectangles in masks.items():
        if len(rectangles) > MAX_MASKS_PER_CAMERA:
            raise ValueError(f"{camera!r} has more than {MAX_MASKS_PER_CAMERA} rectangles")
    return {camera: sorted(set(rectangles)) for camera, rectangles in masks.items()}


Crops = Annotated[dict[str, Rectangle], BeforeValidator(_parse_crops)]
Masks = Annotated[dict[str, tuple[Rectangle, ...]], BeforeValidator(_parse_masks)]
