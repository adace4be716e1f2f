"""Draw the demo's clips and write their annotations: `python config/demo/render.py`."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import av
import numpy as np
from actors import Car, Walker, draw_car
from canvas import HEIGHT, SCALE, WIDTH
from fire import add_fire, draw_debris
from PIL import Image
from scenery import EVENING, MORNING, NOON, SceneStyle, draw_backdrop

DEMO_DIRECTORY = Path(__file__).parent
FPS = 30
IMPACT, FIRE_FRAMES = 150, 170
CRASH_SITE = (240, 232)

_get_backdrop = cache(draw_backdrop)


def draw_street(style: SceneStyle, frame: int, *actors: Walker | Car) -> Image.Image:
    image = _get_backdrop(style).copy()
    for actor in actors:
        actor.draw(image, frame)
    return image


def draw_morning(frame: int) -> Image.Image:
    return draw_street(
        MORNING,
        frame,
        Walker(50, 0.6, "#d9695f", "#f0c8a8"),
        Walker(34, 0.6, "#f0b840", "#f0c8a8", size=0.7),
        Walker(420, -0.7, "#4f74b3", "#a8734f"),
        Car(-60, 2.2, "#58a8a0"),
    ).reduce(SCALE)


def draw_evening(frame: int) -> Image.Image:
    return draw_street(
        EVENING,
        frame,
        Walker(330, -0.5, "#b5689a", "#8a5a3c"),
        Walker(346, -0.5, "#3f8f8a", "#f0c8a8"),
        Walker(20, 0.8, "#f0b840", "#d9a47c"),
        Car(560, -2.4, "#f2e6c9"),
    ).reduce(SCALE)


def draw_crash(frame: int) -> Image.Image:
    image = draw_street(
        NOON,
        frame,
        Walker(80, -0.7, "#d9695f", "#d9a47c"),
        Walker(400, 0.7, "#3f8f8a", "#f0c8a8"),
    )
    age = frame - IMPACT
    x, y = CRASH_SITE
    gap = float(np.interp(age, [-IMPACT, 0, 10], [48 + 4.5 * IMPACT, 48, 62]))
    tilt = float(np.interp(age, [0, 8, 20], [0, 24, 0]))
    for side, colour in ((-1, "#d9544a"), (1, "#3f74c4")):
        draw_car(
            image, x + side * gap, y + 14, colour, leftwards=side > 0, tilt=tilt, wrecked=age > 0
        )
    if age < 0:
        return image.reduce(SCALE)
    draw_debris(image, CRASH_SITE, age)
    return add_fire(image.reduce(SCALE), CRASH_SITE, age, FIRE_FRAMES)


@dataclass(frozen=True)
class Clip:
    name: str
    frame_count: int
    draw: Callable[[int], Image.Image]
    category: str = "Normal"
    interval: tuple[int, int] = (-1, -1)


CLIPS = (
    Clip("calm-evening.mp4", 240, draw_evening),
    Clip("calm-morning.mp4", 240, draw_morning),
    Clip("crash-and-fire.mp4", 420, draw_crash, "Explosion", (IMPACT, IMPACT + FIRE_FRAMES - 1)),
)


def write_clip(clip: Clip, path: Path) -> None:
    with av.open(path, "w", options={"movflags": "+faststart"}) as container:
        # Otherwise x264's output varies with the processor, and even between runs.
        options = {"crf": "24", "threads": "1", "x264-params": "cpu-independent=1"}
        stream = container.add_stream(
            "libx264", FPS, options, width=WIDTH, height=HEIGHT, pix_fmt="yuv420p"
        )
        for frame in range(clip.frame_count):
            container.mux(stream.encode(av.VideoFrame.from_image(clip.draw(frame))))
        container.mux(stream.encode())


def main() -> None:
    videos = DEMO_DIRECTORY / "videos"
    videos.mkdir(exist_ok=True)
    lines = []
    for clip in CLIPS:
        write_clip(clip, videos / clip.name)
        start, end = clip.interval
        lines.append(f"{clip.name}  {clip.category}  {start}  {end}  -1  -1\n")
    (DEMO_DIRECTORY / "annotations.txt").write_text("".join(lines), encoding="utf-8")


if __name__ == "__main__":
    main()
