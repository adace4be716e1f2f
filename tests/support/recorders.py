"""Footage for the stream recorder, and checks of what it wrote."""

import logging
import zlib

import av
import pytest

from nova_vad.datasets.cameras import CameraIdentifier
from nova_vad.monitoring import recorder
from nova_vad.monitoring.retention import SegmentArchive
from nova_vad.monitoring.urls import parse_stream_sources
from nova_vad.video.decoding import decode
from support.videos import write_video

FPS = 10
CAMERA = "door"


@pytest.fixture
def archive(tmp_path, monkeypatch, caplog):
    """An empty archive, for recorders that retry at once and log every message."""
    monkeypatch.setattr(recorder, "INITIAL_RETRY_DELAY_S", 0.01)
    caplog.set_level(logging.DEBUG, "nova_vad")
    with SegmentArchive(tmp_path / "recordings") as segment_archive:
        yield segment_archive


def create_recorder(url, archive, **options):
    [source] = parse_stream_sources([f"{CAMERA}={url}"])
    return recorder.StreamRecorder(source, archive, **{"segment_s": 1} | options)


def write_footage(path, seconds, codec="libx264", b_frames=0, **arguments):
    """Write a video with one keyframe per second, and closed GOPs."""
    parameters = f"keyint={FPS}:min-keyint={FPS}:scenecut=0:bframes={b_frames}:b-adapt=0"
    options = {
        "libx264": {"preset": "veryfast", "x264-params": parameters},
        "libx265": {"x265-params": f"{parameters}:open-gop=0:log-level=none:pools=none"},
    }.get(codec)
    pix_fmt = "yuvj420p" if codec == "mjpeg" else "yuv420p"
    frame_count = round(seconds * FPS)
    return write_video(
        path, frame_count, FPS, codec=codec, pix_fmt=pix_fmt, options=options, **arguments
    )


def read_packet_bytes(path):
    with av.open(path) as container:
        return [bytes(packet) for packet in container.demux() if packet.size]


def compute_frame_checksums(*paths):
    """Decode videos as `detect` does, and fail on any sign of damage."""
    frames = (frame for path in paths for frame in decode(path, on_damage=pytest.fail))
    return [zlib.crc32(frame.to_rgb().tobytes()) for frame in frames]


def list_segments(archive):
    return sorted(archive.get_camera_directory(CAMERA).glob("[!.]*/*"))


def read_start_times(archive):
    """Return the POSIX times that `detect` reads from the segments' names."""
    identifier = CameraIdentifier([archive.directory])
    return [identifier.identify(path).start_time.timestamp() for path in list_segments(archive)]
