"""The people and cars that pass the camera."""

import math
from dataclasses import dataclass

from canvas import SCALE, Canvas
from PIL import Image, ImageOps

_INK = "#30343f"
_SPRITE = 130  # wide enough for a car at any tilt


@dataclass(frozen=True)
class Walker:
    start: float
    speed: float  # pixels per frame; negative is leftwards
    coat: str
    skin: str
    size: float = 1

    def draw(self, image: Image.Image, frame: int) -> None:
        travelled = self.speed * frame
        canvas = Canvas(image, (self.start + travelled, 183), self.size)
        swing = 5 * math.sin(self.start + travelled / 4)
        for side in (-1, 1):
            canvas.draw_line((0, -16), (side * swing, -1), 3.6, "#3d4a66")
        canvas.draw_box(-4.5, -30, 9, 16, self.coat, 3.5)
        canvas.draw_line((0, -27), (-0.8 * swing, -17), 3, self.coat)
        canvas.draw_disc(-0.8 * swing, -16, 1.7, self.skin)
        canvas.draw_disc(0, -36, 4.8, _INK)
        canvas.draw_disc(math.copysign(1, self.speed), -34.5, 4, self.skin)


def draw_car(
    image: Image.Image,
    x: float,
    y: float,
    colour: str,
    *,
    leftwards: bool = False,
    tilt: float = 0,
    wrecked: bool = False,
) -> None:
    """A car whose wheels touch the road at (x, y), its nose raised by `tilt` degrees."""
    sprite = Image.new("RGBA", (_SPRITE * SCALE, _SPRITE * SCALE))
    canvas = Canvas(sprite, (_SPRITE / 2, _SPRITE / 2))
    glass = _INK if wrecked else "#d8eefa"
    canvas.draw_polygon([(-37, -22), (-26, -39), (10, -39), (26, -22)], colour)
    canvas.draw_polygon([(-31, -24), (-24, -36), (-9, -36), (-9, -24)], glass)
    canvas.draw_polygon([(-6, -24), (-6, -36), (8, -36), (19, -24)], glass)
    if wrecked:
        canvas.draw_box(-48, -24, 76, 18, colour, 5)
        canvas.draw_polygon(
            [(22, -23), (31, -34), (35, -23), (43, -26), (38, -16), (42, -6), (22, -6)], colour
        )
    else:
        canvas.draw_box(-48, -24, 96, 18, colour, 6)
        canvas.draw_box(42, -20, 6, 4, "#fff3c2", 2)
    canvas.draw_box(-48, -20, 4, 4, "#b8403a", 1)
    canvas.draw_box(-4, -20, 6, 1.5, _INK)
    for axle in (-28, 28):
        canvas.draw_disc(axle, -8, 8.5, _INK)
        canvas.draw_disc(axle, -8, 4, "#c9ced6")
    sprite = sprite.rotate(tilt, Image.Resampling.BICUBIC)
    if leftwards:
        sprite = ImageOps.mirror(sprite)
    image.paste(
        sprite, (round((x - _SPRITE / 2) * SCALE), round((y - _SPRITE / 2) * SCALE)), sprite
    )


@dataclass(frozen=True)
class Car:
    start: float
    speed: float
    colour: str

    def draw(self, image: Image.Image, frame: int) -> None:
        leftwards = self.speed < 0
        lane = 217 if leftwards else 254
        draw_car(image, self.start + self.speed * frame, lane, self.colour, leftwards=leftwards)
