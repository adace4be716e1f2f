"""Crops and masks of decoded frames."""

import json
from pathlib import Path

import numpy as np
import pytest

from nova_vad.settings.regions import Rectangle
from nova_vad.video.decoding import decode, read_frame_size
from nova_vad.video.regions import MASK_LEVEL, WHOLE_FRAME, Region, RegionError, select_region
from support.videos import write_video

FIRST, SECOND, THIRD = (Rectangle(x, 0, 8, 8) for x in (1, 2, 3))


@pytest.mark.parametrize("degrees", [0, 90, 180])
def test_rectangles_are_in_pixels_of_the_upright_uncropped_frame(tmp_path, degrees):
    path = write_video(tmp_path / "a.mp4", 1, prepare=lambda s: s.set_display_rotation(degrees))
    (frame,) = decode(path)
    expected = frame.to_rgb().copy()
    assert read_frame_size(path) == expected.shape[1::-1]
    expected[9:12, 5:25] = MASK_LEVEL
    region = Region(Rectangle(11, 7, 31, 21), (Rectangle(5, 9, 20, 3),))
    np.testing.assert_array_equal(frame.apply_region(region).to_rgb(), expected[7:28, 11:42])


def test_masking_does_not_modify_its_input():
    pixels = np.zeros((8, 16, 3), np.uint8)
    assert Region(masks=(FIRST,)).select_pixels(pixels, MASK_LEVEL).any()
    assert not pixels.any()


def test_rectangle_may_touch_the_edges(tmp_path):
    (frame,) = decode(write_video(tmp_path / "a.mp4", 1))
    np.testing.assert_array_equal(frame.to_rgb(Region(Rectangle(0, 0, 64, 48))), frame.to_rgb())


@pytest.mark.parametrize(
    ("region", "message"),
    [
        (Region(Rectangle(1, 0, 64, 48)), r"--crop\) 1,0,64,48 does not fit a.mp4.* 64 × 48"),
        (Region(masks=(Rectangle(0, 40, 8, 9),)), r"--mask\) 0,40,8,9 does not fit.*y=49"),
        (Region(FIRST, (Rectangle(0, 0, 4, 8), Rectangle(4, 0, 9, 8))), "leaves no pixel of a.mp4"),
    ],
)
def test_invalid_region_is_rejected(region, message):
    with pytest.raises(RegionError, match=message):
        region.check_frame_size(Path("a.mp4"), 64, 48)


@pytest.mark.parametrize("region", [WHOLE_FRAME, Region(FIRST), Region(None, (FIRST, SECOND))])
def test_region_survives_json(region):
    assert Region.from_json(json.loads(json.dumps(region.to_json()))) == region


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        (["gate"], Region(SECOND, (FIRST, THIRD))),
        (["gate/a", "gate"], Region(THIRD, (FIRST, THIRD))),
        (["yard"], Region(FIRST, (THIRD,))),
    ],
)
def test_most_specific_crop_applies_with_all_masks(names, expected):
    crops = {"*": FIRST, "gate": SECOND, "gate/a": THIRD}
    assert select_region(crops, {"*": [THIRD], "gate": [THIRD, FIRST]}, names) == expected
