"""The backdrop that a fixed camera sees: sky, shops, trees and road."""

from dataclasses import dataclass

from canvas import FULL_SIZE, HEIGHT, WIDTH, Canvas
from PIL import Image, ImageOps

PAVEMENT_Y, ROAD_Y = 168, 190


@dataclass(frozen=True)
class SceneStyle:
    sky: tuple[str, str]
    skyline: str
    glass: str
    walls: tuple[str, ...]
    trees: tuple[int, ...]


MORNING = SceneStyle(
    ("#9fd3f0", "#fdf3dc"),
    "#c5dce6",
    "#d9f0fa",
    ("#f3d9a4", "#9cc5b0", "#f6ece0", "#e3a994", "#a9bfdc"),
    (98, 290, 462),
)
NOON = SceneStyle(
    ("#6fbbec", "#dff2fb"),
    "#b4d3e6",
    "#d3ecf8",
    ("#a9bfdc", "#f6ece0", "#9cc5b0", "#f3d9a4", "#d9b8c9"),
    (20, 194, 386),
)
EVENING = SceneStyle(
    ("#7384c2", "#f7d3c4"),
    "#a9a3c9",
    "#ffedb8",
    ("#8fa8b8", "#c9a2a6", "#8f9bc4", "#d8c3a5", "#8db3a2"),
    (98, 194, 386),
)
_HOUSE_HEIGHTS = (104, 128, 96, 122, 108)
_AWNINGS = ("#3f8f8a", "#d9695f", "#4f74b3", "#5d9c59", "#b5689a")


def _draw_cloud(canvas: Canvas, x: float, y: float) -> None:
    canvas.draw_box(x, y, 56, 11, "#ffffff", 5.5)
    canvas.draw_disc(x + 19, y + 1, 9, "#ffffff")
    canvas.draw_disc(x + 34, y - 1, 11, "#ffffff")


def _draw_house(canvas: Canvas, number: int, style: SceneStyle) -> None:
    x, top = 4 + 96 * number, PAVEMENT_Y - _HOUSE_HEIGHTS[number]
    canvas.draw_box(x, top, 88, PAVEMENT_Y - top, style.walls[number])
    canvas.draw_box(x - 2, top - 4, 92, 6, "#5f6675", 1.5)
    for y in range(top + 10, PAVEMENT_Y - 64, 26):
        for left in (x + 10, x + 36, x + 62):
            canvas.draw_box(left - 1.5, y - 1.5, 19, 20, "#ffffff", 1.5)
            canvas.draw_box(left, y, 16, 17, style.glass)
            canvas.draw_box(left + 7.5, y, 1, 17, "#ffffff")
            canvas.draw_box(left - 2, y + 17, 20, 2.5, "#6fa868", 1)
    canvas.draw_box(x + 7, PAVEMENT_Y - 36, 50, 29, "#5f6675", 1)
    canvas.draw_box(x + 9, PAVEMENT_Y - 34, 46, 25, style.glass)
    canvas.draw_box(x + 63, PAVEMENT_Y - 36, 18, 36, _AWNINGS[number], 1)
    canvas.draw_box(x + 66, PAVEMENT_Y - 30, 12, 15, style.glass)
    for stripe in range(9):
        colour = "#ffffff" if stripe % 2 else _AWNINGS[number]
        canvas.draw_box(x + 3.5 + 9 * stripe, PAVEMENT_Y - 45, 9, 9, colour)
        canvas.draw_disc(x + 8 + 9 * stripe, PAVEMENT_Y - 36, 4.5, colour)


def _draw_tree(canvas: Canvas, x: float) -> None:
    canvas.draw_line((x, PAVEMENT_Y + 5), (x, PAVEMENT_Y - 40), 4.5, "#80604a")
    for right, up, radius in ((-12, 44, 15), (12, 45, 15), (0, 60, 18)):
        canvas.draw_disc(x + right, PAVEMENT_Y - up, radius, "#4f9a5e")
    canvas.draw_disc(x - 5, PAVEMENT_Y - 61, 11, "#6db673")
    canvas.draw_disc(x - 14, PAVEMENT_Y - 46, 8, "#6db673")


def draw_backdrop(style: SceneStyle) -> Image.Image:
    top, horizon = style.sky
    gradient = Image.linear_gradient("L").resize(FULL_SIZE)
    image = ImageOps.colorize(gradient, top, horizon, whitepoint=130)
    canvas = Canvas(image)
    for x, y in ((28, 24), (214, 30), (392, 18)):
        _draw_cloud(canvas, x, y)
    for number, x in enumerate(range(-10, WIDTH, 38)):
        canvas.draw_box(x, 46 + number * 17 % 40, 36, 130, style.skyline)
    for number in range(len(style.walls)):
        _draw_house(canvas, number, style)
    canvas.draw_box(0, PAVEMENT_Y, WIDTH, ROAD_Y - PAVEMENT_Y, "#ddd8cf")
    canvas.draw_box(0, ROAD_Y - 3, WIDTH, 3, "#b9b4ac")
    canvas.draw_box(0, ROAD_Y, WIDTH, HEIGHT - ROAD_Y, "#69707d")
    for x in range(8, WIDTH, 48):
        canvas.draw_box(x, 224, 26, 2.5, "#f2f0e6", 1)
    canvas.draw_box(0, HEIGHT - 9, WIDTH, 9, "#ddd8cf")
    for x in style.trees:
        _draw_tree(canvas, x)
    return image
