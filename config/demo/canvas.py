"""Smooth shapes: drawn at twice the size of the clips, then reduced."""

from collections.abc import Iterable

from PIL import Image, ImageDraw

WIDTH, HEIGHT = 480, 270
SCALE = 2
FULL_SIZE = (WIDTH * SCALE, HEIGHT * SCALE)

Point = tuple[float, float]


class Canvas:
    """Draws on `image` in the clips' own pixels, measured from `origin`."""

    def __init__(self, image: Image.Image, origin: Point = (0, 0), zoom: float = 1) -> None:
        self._draw = ImageDraw.Draw(image)
        self._origin = origin
        self._zoom = zoom

    def _transform_points(self, points: Iterable[Point]) -> list[Point]:
        left, top = self._origin
        return [
            ((left + x * self._zoom) * SCALE, (top + y * self._zoom) * SCALE) for x, y in points
        ]

    def draw_box(
        self, x: float, y: float, width: float, height: float, colour: str, radius: float = 0
    ) -> None:
        corners = self._transform_points([(x, y), (x + width, y + height)])
        self._draw.rounded_rectangle(corners, radius * self._zoom * SCALE, colour)

    def draw_disc(self, x: float, y: float, radius: float, colour: str) -> None:
        corners = self._transform_points([(x - radius, y - radius), (x + radius, y + radius)])
        self._draw.ellipse(corners, colour)

    def draw_polygon(self, points: Iterable[Point], colour: str) -> None:
        self._draw.polygon(self._transform_points(points), colour)

    def draw_line(self, start: Point, end: Point, width: float, colour: str) -> None:
        self._draw.line(
            self._transform_points([start, end]), colour, round(width * self._zoom * SCALE)
        )
        for x, y in (start, end):
            self.draw_disc(x, y, width / 2, colour)
