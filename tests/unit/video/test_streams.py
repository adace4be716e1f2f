"""The first frame has the time that a player displays, and further cameras are reported."""

from fractions import Fraction

import av
import numpy as np
import pytest

from nova_vad.video.decoding import decode, read_start_time
from nova_vad.video.streams import list_ignored_streams
from nova_vad.video.transcoding import get_playback_duration, remux, transcode
from support.streams import write_video_after_audio, write_video_without_first_keyframe
from support.videos import make_moving_frames, write_frame_directory, write_video


def decode_times(path, threads=1):
    return np.array([frame.time for frame in decode(path, threads, lambda message: None)])


def write_streams(path, *stream_specs):
    """Write one video stream for each triple of codec, frame count and disposition."""
    with av.open(path, "w") as output:
        streams = []
        for codec, _, disposition in stream_specs:
            pix_fmt = "yuvj420p" if codec == "mjpeg" else "yuv420p"
            streams.append(output.add_stream(codec, 25, width=64, height=48, pix_fmt=pix_fmt))
            streams[-1].disposition = av.stream.Disposition(disposition)
        for stream, (_, frame_count, _) in zip(streams, stream_specs, strict=True):
            for pixels in make_moving_frames(frame_count):
                output.mux(stream.encode(av.VideoFrame.from_ndarray(pixels, "rgb24")))
            output.mux(stream.encode())
    return path


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.flv", "a.ts"])
@pytest.mark.parametrize("clock_offset", [0, 500])
def test_video_after_audio_keeps_its_delay(tmp_path, name, clock_offset, threads):
    path = write_video_after_audio(tmp_path / name, 2, clock_offset)
    times = decode_times(path, threads)
    np.testing.assert_allclose(times, 2 + np.arange(25) / 25, atol=0.03)  # audio priming
    assert read_start_time(path) == times[0]


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.flv", "a.ts"])
def test_codec_delay_after_audio_is_ignored(tmp_path, name):
    assert decode_times(write_video_after_audio(tmp_path / name, 0.08))[0] == 0


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.ts"])
def test_frames_after_a_missing_keyframe_keep_their_times(tmp_path, name, threads):
    path = write_video_without_first_keyframe(tmp_path / name)
    times = decode_times(path, threads)
    np.testing.assert_allclose(times, np.arange(25, 75) / 25, atol=1e-6)
    assert read_start_time(path) == times[0]


@pytest.mark.parametrize(
    ("name", "codec"),
    [
        *(
            (f"a.{suffix}", "libx264")
            for suffix in ("mp4", "mkv", "avi", "asf", "flv", "ts", "h264")
        ),
        ("a.avi", "mpeg4"),
        ("a.mpg", "mpeg2video"),
    ],
)
def test_b_frame_delay_at_a_low_rate_is_ignored(tmp_path, name, codec):
    path = write_video(tmp_path / name, 12, Fraction(2), codec=codec, options={"bf": "2"})
    assert decode_times(path)[0] == read_start_time(path) == 0


@pytest.mark.parametrize(
    ("name", "flash_time"), [("no-first-keyframe.mp4", 4), ("video-starts-after-sound.mp4", 6)]
)
def test_reported_flash_times(shared_data, name, flash_time):
    frames = decode(shared_data / "reported-files" / name, on_damage=lambda message: None)
    assert max(frames, key=lambda frame: frame.to_rgb().mean()).time == pytest.approx(flash_time)


def test_remuxed_preview_starts_at_zero_and_keeps_later_times(tmp_path):
    times = decode_times(path := write_video_after_audio(tmp_path / "a.mp4", 2))
    assert get_playback_duration(path, 3) is None
    preview = tmp_path / "preview.mp4"
    assert remux(path, preview, times, 25)
    np.testing.assert_allclose(decode_times(preview), [0, *times[1:]], atol=1e-3)


def test_transcoded_preview_starts_at_zero_and_keeps_later_times(tmp_path):
    times = decode_times(path := write_video_without_first_keyframe(tmp_path / "a.mp4"))
    transcode(path, preview := tmp_path / "preview.mp4", 25)
    np.testing.assert_allclose(decode_times(preview), [0, *times[1:]], atol=1e-3)


def test_file_that_starts_with_undecodable_frames_is_not_played_directly(tmp_path):
    path = write_video_without_first_keyframe(tmp_path / "a.mp4", shift=-1)
    assert get_playback_duration(path, decode_times(path)[-1] + 1 / 25) is None


@pytest.mark.parametrize(
    ("name", "codec"),
    [("a.mp4", "libx264"), ("a.mkv", "libx264"), ("a.ts", "libx264"), ("a.mkv", "mjpeg")],
)
def test_second_camera_is_reported(tmp_path, name, codec):
    path = write_streams(tmp_path / name, (codec, 5, 1), (codec, 5, 0))
    (message,) = list_ignored_streams(path)
    assert f"{path} has a further video stream 1 (64x48" in message and "-map 0:1" in message


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv"])
@pytest.mark.parametrize("disposition", [0, av.stream.Disposition.attached_pic])
def test_cover_art_and_thumbnails_are_not_cameras(tmp_path, name, disposition):
    path = write_streams(tmp_path / name, ("libx264", 5, 1), ("mjpeg", 1, disposition))
    assert list_ignored_streams(path) == []


def test_frame_directory_has_no_ignored_streams(tmp_path):
    assert list_ignored_streams(write_frame_directory(tmp_path, make_moving_frames(2))) == []


def test_unreadable_video_has_no_ignored_streams(tmp_path):
    assert list_ignored_streams(tmp_path / "missing.mp4") == []
