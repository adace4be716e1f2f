"""Detection of repeated frames."""

import av
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nova_vad.video.repeats import RepeatDetector, is_same_plane


def detect_repeats(images, pixel_format="gray"):
    detector = RepeatDetector()
    return [detector.is_repeat(av.VideoFrame.from_ndarray(image, pixel_format)) for image in images]


@given(st.integers(0, 10**6), st.integers(1, 20), st.integers(1, 4), st.floats(0, 0.5))
def test_planes_match_if_no_block_mean_differs_by_more_than_one(
    seed, rows, columns, changed_fraction
):
    random = np.random.default_rng(seed)
    first = random.integers(3, 250, (8 * rows, 8 * columns))
    second = first + random.choice([-3, 3], first.shape) * (
        random.random(first.shape) < changed_fraction
    )
    max_block_mean = abs(first - second).reshape(rows, 8, columns, 8).mean(axis=(1, 3)).max()
    assert is_same_plane(first.astype(np.uint8), second.astype(np.uint8)) == (max_block_mean <= 1)


def test_slow_fade_accumulates():
    fade = [np.full((48, 64), 100 + step // 4, np.uint8) for step in range(24)]
    assert np.flatnonzero(np.logical_not(detect_repeats(fade))).tolist() == [0, 8, 16]


@pytest.mark.parametrize("shape", [(48, 64), (2160, 3840), (131, 67)])
def test_small_object_moving_in_the_last_corner_is_never_skipped(shape):
    images = [np.full(shape, 100, np.uint8) for _ in range(4)]
    for step, image in enumerate(images):
        image[-2:, -3 - 2 * step : -1 - 2 * step] = 160
    assert not any(detect_repeats(images))


def test_change_of_colour_or_size_is_not_a_repeat():
    red, green = (np.full((16, 16, 3), rgb, np.uint8) for rgb in ([196, 0, 0], [0, 100, 0]))
    assert detect_repeats([red, red, green, green[:8]], "rgb24") == [False, True, False, False]
