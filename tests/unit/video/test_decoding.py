"""Undamaged videos, in the formats that cameras and editors write."""

from fractions import Fraction

import av
import numpy as np
import pytest

from nova_vad.video.decoding import VideoError, count_frames, decode, probe
from support.videos import make_moving_frames, write_video

ODD_VIDEOS = (
    "av1.mp4 cam.ts dvr.h264 frag.mp4 h264.mp4 hevc.mp4 hevc10.mkv mjpeg.avi mpeg2.mpg mpeg4.avi "
    "rotated.mp4 trimmed.mp4 vfr.mp4 vp8.webm vp9.webm"
)
COLOUR = (200, 60, 40)


def decode_undamaged(path, threads=1):
    return list(decode(path, threads, on_damage=pytest.fail))


def compute_mean_error(first, second):
    return np.abs(np.subtract(first, second, dtype=int)).mean()


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("name", ODD_VIDEOS.split())
def test_odd_videos_decode_upright_with_correct_times(shared_data, name, threads):
    frames = decode_undamaged(shared_data / "odd-videos" / name, threads)
    images = [frame.to_rgb() for frame in frames]
    frame_indices = [
        sum(int(image[100, 20 * bit + 10].mean() > 128) << bit for bit in range(8))
        for image in images
    ]
    assert frame_indices == list(range(30 if name == "trimmed.mp4" else 0, 90))
    assert all(compute_mean_error(image[8, 8], (230, 30, 30)) < 10 for image in images)
    ticks = np.arange(len(frames))
    if name == "vfr.mp4":
        ticks += 3 * np.maximum(0, ticks - 45)
    assert [frame.time for frame in frames] == pytest.approx(ticks / 30, abs=1e-3)


@pytest.mark.parametrize("threads", [1, 3])
def test_interrupted_copy_is_rejected(shared_data, threads):
    with pytest.raises(VideoError, match="truncated"):
        decode_undamaged(shared_data / "odd-videos" / "cut.mp4", threads)


def test_benchmark_videos_decode_without_damage(shared_data):
    paths = (shared_data / "ucf-sample").rglob("*.mp4")
    assert sum(1 for path in paths for _ in decode(path, on_damage=pytest.fail)) == 8496


@pytest.mark.parametrize(
    ("name", "codec"),
    [
        *((f"a.{extension}", "libx264") for extension in ("mp4", "mkv", "avi", "flv", "ts")),
        ("a.m2ts", "libx264"),
        ("a.h264", "libx264"),
        ("a.webm", "libvpx"),
        ("a.wmv", "wmv2"),
        ("a.mpg", "mpeg2video"),
        ("a.y4m", "rawvideo"),
    ],
)
def test_each_format_yields_every_frame_once_with_times_from_zero(tmp_path, name, codec):
    frames = decode_undamaged(write_video(tmp_path / name, 20, codec=codec))
    originals = list(make_moving_frames(20))
    nearest = [
        np.argmin([compute_mean_error(frame.to_rgb(), original) for original in originals])
        for frame in frames
    ]
    assert nearest == list(range(20))
    assert [frame.time for frame in frames] == pytest.approx(np.arange(20) / 30, abs=2e-3)


@pytest.mark.parametrize("count", [1, 2, 17])
def test_very_short_video_yields_all_frames(tmp_path, count):
    path = write_video(tmp_path / "a.mp4", count)
    assert len(decode_undamaged(path, 3)) == count_frames(path) == count


def test_rgb_conversion_matches_pyav(tmp_path):
    path = write_video(tmp_path / "a.mp4", 3, size=(320, 240))
    assert probe(path) == (30, 3)
    with av.open(path) as container:
        expected = [frame.to_ndarray(format="rgb24") for frame in container.decode(video=0)]
    np.testing.assert_array_equal([frame.to_rgb() for frame in decode_undamaged(path)], expected)


@pytest.mark.parametrize("bits", [8, 10])
@pytest.mark.parametrize("full_range", [False, True])
@pytest.mark.parametrize(("matrix", "red", "blue"), [(6, 0.299, 0.114), (1, 0.2126, 0.0722)])
@pytest.mark.parametrize("codec", ["libx264", "ffv1"])
def test_colour_range_and_matrix_are_applied(tmp_path, codec, matrix, red, blue, full_range, bits):
    r, g, b = np.divide(COLOUR, 255)
    luma = red * r + (1 - red - blue) * g + blue * b
    chroma = np.array([(b - luma) / (2 - 2 * blue), (r - luma) / (2 - 2 * red)])
    levels = (luma * 255, *128 + chroma * 255)
    if not full_range:
        levels = (16 + luma * 219, *128 + chroma * 224)
    frame = av.VideoFrame(64, 48, "yuv420p" if bits == 8 else "yuv420p10le")
    for plane, level in zip(frame.planes, levels, strict=True):
        np.frombuffer(plane, np.uint8 if bits == 8 else "<u2")[:] = round(level * 2 ** (bits - 8))
    with av.open(tmp_path / "a.mkv", "w") as output:
        stream = output.add_stream(codec, 30, width=64, height=48, pix_fmt=frame.format.name)
        for target in (frame, stream.codec_context):
            target.colorspace, target.color_range = matrix, 2 if full_range else 1
        output.mux(stream.encode(frame) + stream.encode())
    (decoded,) = decode_undamaged(tmp_path / "a.mkv")
    assert decoded.to_rgb()[20, 20].tolist() == pytest.approx(COLOUR, abs=3)


@pytest.mark.parametrize("pix_fmt", ["gray", "gray16le", "yuv420p", "yuv444p", "bgr0"])
def test_greyscale_and_odd_sizes_are_converted(tmp_path, pix_fmt):
    image = np.full((37, 51, 3), 200, np.uint8)
    image[:, :20] = 30
    path = write_video(tmp_path / "a.mkv", [image], codec="ffv1", pix_fmt=pix_fmt)
    (frame,) = decode_undamaged(path)
    assert frame.to_rgb().shape == image.shape and frame.to_rgb().dtype == np.uint8
    assert compute_mean_error(frame.to_rgb(), image) < 3


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("degrees", [0, 90, 180, 270])
def test_rotation_mirroring_and_pixel_aspect_are_applied(tmp_path, degrees, mirrored):
    def set_metadata(stream):
        stream.set_display_rotation(degrees, hflip=mirrored)
        stream.codec_context.sample_aspect_ratio = Fraction(4, 3)

    (stored,) = decode_undamaged(write_video(tmp_path / "plain.mp4", 1))
    (frame,) = decode_undamaged(write_video(tmp_path / "a.mp4", 1, prepare=set_metadata))
    upright = np.rot90(stored.to_rgb(), degrees // 90)
    assert compute_mean_error(frame.to_rgb(), upright[:, ::-1] if mirrored else upright) < 1
    assert frame.pixel_aspect == pytest.approx(3 / 4 if degrees % 180 else 4 / 3)


def test_concatenated_recordings_change_size_and_continue_their_times(tmp_path):
    parts = [write_video(tmp_path / f"{w}.ts", 32, size=(w, 48)).read_bytes() for w in (64, 96)]
    (tmp_path / "a.ts").write_bytes(b"".join(parts))
    frames = list(decode(tmp_path / "a.ts", on_damage=lambda message: None))
    assert [frame.to_rgb().shape[1] for frame in frames] == [64] * 32 + [96] * 32
    assert [frame.time for frame in frames] == pytest.approx(np.arange(64) / 30, abs=1e-3)


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.ts"])
def test_variable_rate_with_a_clock_offset_starts_at_zero(tmp_path, name):
    times = np.cumsum([100, *[0.04, 0.2, 0.08] * 6])
    frames = decode_undamaged(write_video(tmp_path / name, len(times), times=times))
    assert [frame.time for frame in frames] == pytest.approx(times - 100, abs=2e-3)


def test_main_stream_is_selected_over_cover_art_and_smaller_streams(tmp_path):
    with av.open(tmp_path / "a.mkv", "w") as output:
        cover = output.add_stream("mjpeg", 30, width=320, height=240, pix_fmt="yuvj420p")
        cover.disposition = av.stream.Disposition.attached_pic
        preview = output.add_stream("libx264", 30, width=32, height=24)
        main = output.add_stream("libx264", 30, width=64, height=48)
        audio = output.add_stream("pcm_s16le", 8000, layout="mono")
        for stream, count in ((cover, 1), (preview, 5), (main, 9)):
            for pixels in make_moving_frames(count):
                output.mux(stream.encode(av.VideoFrame.from_ndarray(pixels, "rgb24")))
            output.mux(stream.encode())
        silence = av.AudioFrame.from_ndarray(np.zeros((1, 24000), np.int16), "s16", "mono")
        silence.sample_rate = 8000
        output.mux(audio.encode(silence) + audio.encode())
    assert [frame.raw.width for frame in decode_undamaged(tmp_path / "a.mkv")] == [64] * 9


def test_non_utf8_metadata_is_ignored(tmp_path):
    def set_metadata(stream):
        stream.metadata["title"] = stream.container.metadata["title"] = "cafe noir"

    path = write_video(tmp_path / "a.avi", 4, codec="mpeg4", prepare=set_metadata)
    path.write_bytes(path.read_bytes().replace(b"cafe noir", b"caf\xe9 \xff\xfeir"))
    assert len(decode_undamaged(path)) == 4


@pytest.mark.parametrize(
    "name", ["12:30.mp4", "concat:a.mp4", "-a.mp4", "a%03d.mp4", "a #1={b},'c'?.mp4", "火事.mp4"]
)
def test_file_name_is_never_a_protocol_or_a_pattern(tmp_path, monkeypatch, name):
    write_video(tmp_path / name, 3)
    monkeypatch.chdir(tmp_path)
    assert count_frames(name) == 3
