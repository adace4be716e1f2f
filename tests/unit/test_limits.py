"""Input that exceeds a limit is rejected before the expensive step."""

import os
import re
import subprocess
import sys
import tracemalloc

import numpy as np
import pytest

from nova_vad import limits
from nova_vad.datasets.annotation_file import read_annotations
from nova_vad.datasets.videos import find_videos
from nova_vad.errors import NovaError
from nova_vad.resources import ROOT
from nova_vad.video.decoding import VideoError, count_frames
from support.videos import write_video

# A new process, because the peak resident size never falls and FFmpeg bypasses tracemalloc.
MEASURE_DECODING = r"""
import re, sys
from pathlib import Path
import av
from nova_vad.errors import NovaError
from nova_vad.video.decoding import count_frames

def read_peak_bytes():
    return 1024 * int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1])

initial_bytes = read_peak_bytes()
try:
    count_frames(Path(sys.argv[1]))
except NovaError as error:
    print(read_peak_bytes() - initial_bytes, error)
"""


@pytest.fixture
def get_peak_bytes():
    """A function that returns the peak size of Python's and NumPy's allocations in this test."""
    tracemalloc.start()
    yield lambda: tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()


def test_docs_state_every_limit():
    page = (ROOT / "docs" / "inputs.md").read_text(encoding="utf-8")
    table = page.partition("## Size limits")[2]
    documented_limits = re.findall(r"\| ([\d,]+) ?(MiB|TiB)? \|$", table, re.M)
    scale = {"": 1, "MiB": 2**20, "TiB": 2**40}
    assert [int(number.replace(",", "")) * scale[unit] for number, unit in documented_limits] == [
        value for name, value in vars(limits).items() if name.startswith("MAX_")
    ]


def test_oversized_frame_is_rejected_before_it_is_allocated(tmp_path):
    path = write_video(tmp_path / "a.avi", 2, codec="mjpeg", pix_fmt="yuvj420p")
    side = 16000
    data = path.read_bytes()
    data = data.replace(np.array([48, 64], ">u2").tobytes(), np.full(2, side, ">u2").tobytes())
    data = data.replace(np.array([64, 48], "<u4").tobytes(), np.full(2, side, "<u4").tobytes())
    path.write_bytes(data)
    output = subprocess.check_output([sys.executable, "-c", MEASURE_DECODING, path], text=True)
    allocated_bytes, message = output.split(maxsplit=1)
    assert f"limit of {limits.MAX_FRAME_PIXELS:,} pixels" in message
    assert int(allocated_bytes) < side * side // 2  # a frame has 1.5 bytes per pixel


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.ts", "a.h264"])
def test_pixel_limit_applies_to_each_format(tmp_path, monkeypatch, name):
    path = write_video(tmp_path / name, 3, size=(128, 128))
    monkeypatch.setattr(limits, "MAX_FRAME_PIXELS", 128 * 128)
    assert count_frames(path) == 3
    monkeypatch.setattr(limits, "MAX_FRAME_PIXELS", 100 * 100)
    with pytest.raises(VideoError, match="10,000 pixels"):
        count_frames(path)


def test_pixel_limit_applies_in_mid_stream(tmp_path, monkeypatch):
    small = write_video(tmp_path / "a.h264", 300)
    large = write_video(tmp_path / "b.h264", 3, size=(128, 128))
    small.write_bytes(small.read_bytes() + large.read_bytes() + small.read_bytes())
    monkeypatch.setattr(limits, "MAX_FRAME_PIXELS", 100 * 100)
    with pytest.raises(VideoError, match="10,000 pixels"):
        count_frames(small)


def test_duration_limit_precedes_per_frame_allocation(tmp_path, get_peak_bytes):
    days = np.arange(0, limits.MAX_VIDEO_HOURS / 24 + 2)
    path = write_video(tmp_path / "a.mkv", len(days), times=days * 86400)
    with pytest.raises(VideoError, match=f"limit of {limits.MAX_VIDEO_HOURS} hours"):
        count_frames(path)
    assert get_peak_bytes() < 30 * 3600 * limits.MAX_VIDEO_HOURS  # one byte per frame at 30 fps


def test_frame_limit_applies_without_a_header_count(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_VIDEO_FRAMES", 5)
    with pytest.raises(VideoError, match="limit of 5 frames"):
        count_frames(write_video(tmp_path / "a.h264", 6))


def test_video_file_size_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_VIDEO_FILE_BYTES", 100)
    with pytest.raises(VideoError, match="TiB a file"):
        count_frames(write_video(tmp_path / "a.mp4", 1))


def test_oversized_annotation_file_is_not_read_completely(tmp_path, get_peak_bytes):
    (tmp_path / "a.txt").touch()
    os.truncate(tmp_path / "a.txt", 3 * 10**9)  # sparse
    with pytest.raises(NovaError, match="limit of 16 MiB"):
        read_annotations(tmp_path / "a.txt")
    assert get_peak_bytes() < 10 * limits.MAX_TEXT_FILE_BYTES


@pytest.mark.parametrize(("fragment", "limit"), [("a\n", "lines"), ("1 ", "characters")])
def test_annotation_line_limits_precede_parsing(tmp_path, fragment, limit):
    (tmp_path / "a.txt").write_text(fragment * (limits.MAX_TEXT_FILE_BYTES // 2))
    # No line is valid, so parsing before the check would raise a different error.
    with pytest.raises(NovaError, match=f"limit of [0-9,]+ {limit}"):
        read_annotations(tmp_path / "a.txt")


def test_video_count_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_VIDEOS", 2)
    for name in "abc":
        (tmp_path / f"{name}.mp4").touch()
    with pytest.raises(NovaError, match="limit of 2"):
        find_videos([tmp_path])
