"""The pixel differences of sparse mode."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from nova_vad.embedding.pixel_changes import PixelChangeMeter
from nova_vad.method.motion import find_neighbours, sample_frames


def measure_changes(images, stride, distance):
    meter = PixelChangeMeter(stride, distance, lambda frame: frame["pixels"])
    for image in images:
        meter.add_frame({"pixels": image})
    return meter.finish()


def fill_image(level, size=(6, 4)):
    return np.full((*size, 3), level, np.uint8)


@given(
    levels=st.lists(st.integers(0, 255), min_size=1, max_size=40),
    stride=st.integers(1, 9),
    distance=st.integers(1, 12),
)
def test_each_sample_is_compared_with_its_earlier_neighbour_and_the_previous_sample(
    levels, stride, distance
):
    levels = np.array(levels)
    before, after = find_neighbours(sample_frames(len(levels), stride), distance, len(levels))
    expected = [levels[after] - levels[before], np.diff(levels[after], prepend=levels[after[0]])]
    changes = measure_changes(map(fill_image, levels), stride, distance)
    np.testing.assert_allclose(changes, np.abs(expected).T, rtol=1e-5)


def test_frames_of_different_resolutions_are_compared():
    images = [fill_image(10, (6, 4)), fill_image(30, (300, 500))]
    np.testing.assert_allclose(measure_changes(images, 16, 2), [[20, 0]])
