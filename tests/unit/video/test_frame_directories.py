"""A directory of numbered images is a video."""

import os
import shutil
import subprocess
import sys
import tracemalloc
from pathlib import Path

import numpy as np
import pytest

from nova_vad.utils.files import compute_file_digest, get_file_signature
from nova_vad.video.decoding import VideoError, count_frames, decode, probe
from nova_vad.video.frame_directories import (
    compute_video_digest,
    get_video_signature,
    is_frame_directory,
    list_frame_files,
)
from support.videos import make_moving_frames, write_frame_directory, write_video


@pytest.mark.parametrize("name", ["{}.png", "cam2_{:03}.TIF", "frame {} (raw).tiff"])
def test_a_lossless_dump_gives_the_images_of_its_video_in_numeric_order(tmp_path, name):
    images = [frame.to_rgb() for frame in decode(write_video(tmp_path / "a.mp4", 12))]
    directory = write_frame_directory(tmp_path / "a", images, name)
    for unrelated in (f"._{name.format(3)}", "notes1.txt", "cover.png", "Thumbs.db"):
        (directory / unrelated).write_text("no frame")
    frames = list(decode(directory, fps=12.5))
    np.testing.assert_array_equal([frame.to_rgb() for frame in frames], images)
    assert [frame.time for frame in frames] == [index / 12.5 for index in range(12)]
    assert (probe(directory, 12.5), probe(directory)) == ((12.5, 12), (30, 12))


@pytest.mark.parametrize("name", ["{}.jpg", "{}.png", "{}.tif"])
def test_grey_images_keep_their_levels(tmp_path, name):
    greys = [np.full((16, 24), level, np.uint8) for level in (0, 10, 128, 255)]
    frames = decode(write_frame_directory(tmp_path, greys, name, first=0))
    assert [frame.to_rgb()[3, 3].tolist() for frame in frames] == [
        [n] * 3 for n in (0, 10, 128, 255)
    ]


def test_an_image_is_read_by_its_content(tmp_path):
    directory = write_frame_directory(tmp_path, make_moving_frames(2))
    (directory / "2.png").rename(directory / "2.jpg")
    assert count_frames(directory) == 2


@pytest.mark.parametrize(
    ("names", "message"),
    [
        ("1.jpg 2.jpg 10.jpg", "numbered 3: 2.jpg is followed by 10.jpg"),
        ("1.jpg 2.jpg 02.png", "one frame twice"),
        ("a1.jpg a2.jpg b1.jpg b2.jpg", "several series"),
        ("cover.jpg 1.txt", "no numbered"),
    ],
)
def test_a_directory_that_is_not_one_complete_series_is_refused(tmp_path, names, message):
    for name in names.split():
        (tmp_path / name).touch()
    with pytest.raises(VideoError, match=message):
        probe(tmp_path)


@pytest.mark.parametrize("fraction", [0, 0.8])
@pytest.mark.parametrize(
    ("suffix", "reserved"),
    [("jpg", False), ("jpg", True), ("png", False), ("png", True), ("tif", False)],
)
def test_an_unreadable_image_is_named(tmp_path, suffix, reserved, fraction):
    path = write_frame_directory(tmp_path, make_moving_frames(3), "{}." + suffix) / f"2.{suffix}"
    data = path.read_bytes()
    path.write_bytes(data[: int(fraction * len(data))].ljust(reserved * len(data), b"\0"))
    with pytest.raises(VideoError, match=f"2.{suffix} is not a whole"):
        count_frames(tmp_path)


@pytest.mark.parametrize("read", [count_frames, compute_video_digest])
def test_a_broken_link_is_named_but_still_has_a_signature(tmp_path, read):
    write_frame_directory(tmp_path, make_moving_frames(2))
    size = get_video_signature(tmp_path)[0]
    (tmp_path / "3.png").symlink_to("gone.png")
    assert get_video_signature(tmp_path)[0] == size
    with pytest.raises(VideoError, match=r"3\.png: No such file"):
        read(tmp_path)


@pytest.mark.parametrize(
    ("directory", "names", "expected"),
    [
        ("Test001", "001.tif 002.tif ._001.tif .DS_Store", True),
        ("01_0014", "000.jpg 001.jpg 003.jpg cover.jpg", True),
        ("face_mask", "1.png 2.png", True),
        ("Test001_gt", "001.png 002.png", False),
        ("masks", "001.png 002.png", False),
        ("yard", "1.jpg 2.jpg 3.jpg cam.MP4", False),
        ("photos", "beach.jpg dog.jpg cat.jpg shot1.png shot2.png", False),
        ("poster", "1.jpg", False),
        ("copied", "._1.jpg ._2.jpg", False),
    ],
)
def test_which_directories_are_footage(directory, names, expected):
    assert is_frame_directory(Path(directory), names.split()) == expected


def test_the_digest_follows_the_images_and_their_order_but_not_their_names(tmp_path):
    images = list(make_moving_frames(11))
    digest = compute_video_digest(write_frame_directory(tmp_path / "a", images))
    assert (
        compute_video_digest(write_frame_directory(tmp_path / "b", images, "f{:04}.png", 0))
        == digest
    )
    assert compute_video_digest(write_frame_directory(tmp_path / "c", images[::-1])) != digest


def test_the_signature_changes_with_any_image_and_nothing_else(tmp_path):
    directory = write_frame_directory(tmp_path, make_moving_frames(3))
    signature = get_video_signature(directory)
    assert signature[0] == sum(path.stat().st_size for path in list_frame_files(directory))
    (directory / "notes.txt").touch()
    assert get_video_signature(directory) == signature
    os.utime(directory / "2.png", (1, 1))
    assert get_video_signature(directory) != signature


def test_a_file_keeps_its_usual_signature_and_digest(tmp_path):
    path = write_video(tmp_path / "a.mp4", 1)
    assert (get_video_signature(path), compute_video_digest(path)) == (
        get_file_signature(path),
        compute_file_digest(path),
    )


def test_memory_holds_only_the_names(tmp_path):
    first = write_frame_directory(tmp_path, make_moving_frames(1)) / "1.png"
    for number in range(2, 1001):
        shutil.copy(first, tmp_path / f"{number}.png")
    tracemalloc.start()
    assert count_frames(tmp_path) == 1000
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 1000 * 300


def test_planning_a_run_needs_no_decoder():
    code = (
        "import sys; from nova_vad.video import frame_directories, timestamps; "
        "sys.exit('av' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_a_zoneminder_event_is_its_capture_frames(tmp_path):
    frames = [f"{number:05}-capture.jpg" for number in (3, 4, 5)]
    others = ["00004-analyse.jpg", "00005-analyse.jpg", "snapshot.jpg", "alarm.jpg"]
    for name in frames + others:
        (tmp_path / name).touch()
    assert is_frame_directory(tmp_path, frames + others)
    assert [file.name for file in list_frame_files(tmp_path)] == frames


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        ("1.bmp 2.bmp", "1.bmp 2.bmp"),
        ("1.webp 2.webp cover.jpg", "1.webp 2.webp"),
        ("1.tif 2.tif 1.bmp 2.bmp", "1.tif 2.tif"),
    ],
)
def test_bmp_and_webp_are_frames_unless_they_accompany_others(tmp_path, names, expected):
    for name in names.split():
        (tmp_path / name).touch()
    assert [file.name for file in list_frame_files(tmp_path)] == expected.split()
