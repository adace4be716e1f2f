"""Which half-size window of a frame is the second view."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nova_vad.embedding.motion_windows import GRID_SIZE, MotionWindowFinder, find_motion_window
from nova_vad.settings.regions import Rectangle
from nova_vad.video.decoding import decode
from nova_vad.video.regions import MASK_LEVEL, WHOLE_FRAME, Region
from support.videos import write_frame_directory

CELLS, OFFSETS, LENGTHS = st.integers(0, GRID_SIZE - 1), st.integers(0, 99), st.integers(1, 4000)


def find_windows(directory, frame_count, boxes, region=WHOLE_FRAME, stride=4):
    """Return the windows and frames of a 64 × 48 video in which each of `boxes` brightens."""
    frames = np.zeros((frame_count, 48, 64, 3), np.uint8)
    for x, y, width, height in boxes:
        frames[:, y : y + height, x : x + width] = 20 * np.arange(frame_count).reshape(-1, 1, 1, 1)
    finder = MotionWindowFinder(stride, region)
    window_frames = dict(finder.crop_frames(decode(write_frame_directory(directory, frames))))
    return finder.windows, window_frames


@given(CELLS, CELLS, st.builds(Rectangle, OFFSETS, OFFSETS, LENGTHS, LENGTHS))
def test_window_is_half_size_inside_its_bounds_and_contains_the_motion(row, column, bounds):
    motion = np.zeros((GRID_SIZE, GRID_SIZE))
    motion[row, column] = 1
    window = find_motion_window(motion, bounds)
    for axis, cell in enumerate((column, row)):
        start, size, length = window[axis] - bounds[axis], window[2 + axis], bounds[2 + axis]
        assert size == max(1, length // 2)
        assert 0 <= start <= length - size
        assert start <= (cell + 0.5) * length / GRID_SIZE <= start + size


def test_window_is_centred_on_the_larger_moving_object(tmp_path):
    windows, _ = find_windows(tmp_path, 6, [(0, 0, 2, 2), (38, 26, 4, 4)])
    assert windows == [Rectangle(24, 16, 32, 24)] * 2


@pytest.mark.parametrize(
    ("frame_count", "stride", "expected"),
    [(1, 4, [0]), (4, 4, [0]), (9, 4, [0, 4, 8]), (5, 2, [0, 2, 4]), (3, 32, [0])],
)
def test_every_stride_has_one_window(tmp_path, frame_count, stride, expected):
    windows, frames = find_windows(tmp_path, frame_count, [(0, 0, 4, 4)], stride=stride)
    assert list(frames) == expected
    assert len(windows) == len(expected)


def test_window_shows_its_own_frame_with_the_masks(tmp_path):
    region = Region(masks=(Rectangle(4, 4, 2, 2),))
    _, frames = find_windows(tmp_path, 6, [(0, 0, 4, 4)], region)
    expected = np.zeros((24, 32, 3), np.uint8)
    expected[:4, :4], expected[4:6, 4:6] = 80, MASK_LEVEL
    np.testing.assert_array_equal(frames[4].to_rgb(), expected)


def test_window_lies_inside_the_crop_in_pixels_of_the_whole_frame(tmp_path):
    windows, _ = find_windows(tmp_path, 3, [(62, 46, 2, 2)], Region(Rectangle(32, 16, 32, 32)))
    assert windows == [Rectangle(48, 32, 16, 16)]


def test_static_frame_has_the_central_window(tmp_path):
    assert find_windows(tmp_path, 3, [])[0] == [Rectangle(16, 12, 32, 24)]


def test_window_of_a_static_frame_avoids_the_masks(tmp_path):
    (window,), _ = find_windows(tmp_path, 3, [], Region(masks=(Rectangle(0, 0, 56, 48),)))
    assert window.x == 32
