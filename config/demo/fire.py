"""A fireball with its smoke and debris, shaped by seeded noise."""

import math
import random

import numpy as np
from canvas import HEIGHT, WIDTH, Canvas, Point
from numpy.typing import NDArray
from PIL import Image
from scipy.ndimage import gaussian_filter

Field = NDArray[np.floating]
Ramp = dict[float, tuple[int, int, int]]

_FLAME: Ramp = {
    0: (120, 24, 12),
    0.2: (226, 66, 16),
    0.45: (255, 146, 24),
    0.75: (255, 216, 84),
    1.1: (255, 252, 226),
}
_SMOKE: Ramp = {-2: (16, 15, 18), 0: (48, 45, 48), 2: (104, 98, 98)}
_ROWS, _COLUMNS = np.mgrid[:HEIGHT, :WIDTH]


def _generate_noise(seed: int) -> Field:
    """Noise that wraps around, with rounded lumps of several sizes."""
    white = np.random.RandomState(seed).standard_normal((2 * HEIGHT, WIDTH))
    octaves = [(size, gaussian_filter(white, size, mode="wrap")) for size in (18, 9, 4, 2)]
    noise = np.sum([size * np.abs(octave) / octave.std() for size, octave in octaves], axis=0)
    return (noise - noise.mean()) / noise.std()


_FLAME_NOISE, _SMOKE_NOISE = _generate_noise(1), _generate_noise(2)


def _scroll_up(noise: Field, pixels: int) -> Field:
    return np.roll(noise, -pixels, axis=0)[:HEIGHT]


def _compute_falloff(x: float, y: float, width: float, height: float) -> Field:
    """1 at (x, y), falling to 0 on an ellipse with these half-axes."""
    return 1 - np.hypot((_COLUMNS - x) / width, (_ROWS - y) / height)


def _apply_ramp(field: Field, ramp: Ramp) -> Field:
    channels = zip(*ramp.values(), strict=True)
    return np.stack([np.interp(field, list(ramp), channel) for channel in channels], axis=-1)


def _blend(below: Field, above: Field, opacity: Field) -> Field:
    return below + (above - below) * np.clip(opacity, 0, 1)[..., None]


def draw_debris(image: Image.Image, origin: Point, age: int) -> None:
    generator = random.Random(3)
    for _ in range(70):
        angle, speed = generator.uniform(0.1, math.pi - 0.1), generator.uniform(2, 7)
        landing, size = generator.uniform(4, 28), generator.uniform(0.4, 1.2)
        up = speed * math.sin(angle)
        flight = min(age, (up + math.sqrt(up**2 + 0.2 * landing)) / 0.1)
        x = origin[0] + 0.7 * speed * math.cos(angle) * flight
        y = origin[1] - up * flight + 0.05 * flight**2
        turns = [angle + 0.2 * flight + corner for corner in (0, 1.9, 3.6)]
        corners = [(4 * math.cos(turn), 4 * math.sin(turn)) for turn in turns]
        if flight == age:
            Canvas(image, (x, y), size).draw_polygon(corners, "#24222a")


def add_fire(image: Image.Image, origin: Point, age: int, duration: int) -> Image.Image:
    """Return `image` with a fire that is `age` frames old and lasts `duration` frames."""
    strength = float(np.interp(age, [0, 8, duration - 45, duration], [0.15, 1, 1, 0]))
    if not strength:
        return image
    x, y = origin
    pixels = np.asarray(image, dtype=float)
    glow = np.clip(_compute_falloff(x, y - 30, 330, 240), 0, 1)[..., None]
    pixels = pixels * (1 - 0.5 * strength) + strength * glow * (170, 70, 0)

    smoke_noise = _scroll_up(_SMOKE_NOISE, 2 * age)
    plume = (
        _compute_falloff(x + 10, y - 150 * strength, 250 * strength, 140 * strength)
        + 0.12 * smoke_noise
    )
    pixels = _blend(pixels, _apply_ramp(smoke_noise, _SMOKE), 9 * plume)

    heat = _compute_falloff(x, y - 58 * strength, 140 * strength, 105 * strength)
    heat += 0.17 * _scroll_up(_FLAME_NOISE, 4 * age) - np.clip((_ROWS - y + 14) / 30, 0, None)
    pixels = _blend(pixels, _apply_ramp(heat, _FLAME), 14 * heat)
    return Image.fromarray(np.clip(pixels, 0, 255).astype(np.uint8))
