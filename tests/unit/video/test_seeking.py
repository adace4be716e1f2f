import numpy as np
import pytest

from nova_vad.video import seeking
from nova_vad.video.damage import StreamReader
from nova_vad.video.decoding import decode
from nova_vad.video.seeking import SeekingDecoder
from support.exports import FPS, make_numbered_frames, read_number
from support.streams import write_video_after_audio
from support.videos import write_frame_directory, write_video

SIZE, FRAME_COUNT = (32, 16), 200
CLOSED_GOPS = {"x264-params": "keyint=20:scenecut=0"}
OPEN_GOPS = {"x264-params": "keyint=20:scenecut=0:open-gop=1:b-adapt=0"}
NO_B_FRAMES = {"x264-params": "keyint=20:scenecut=0:bframes=0"}


def write_numbered_video(path, numbers=range(FRAME_COUNT), options=CLOSED_GOPS, **arguments):
    return write_video(path, make_numbered_frames(numbers, SIZE), FPS, options=options, **arguments)


def read_times(path):
    return np.array([frame.time for frame in decode(path, on_damage=lambda message: None)])


def read_range(decoder, indices, times):
    return [read_number(frame.to_rgb()) for frame in decoder.read_frames(indices, times)]


@pytest.fixture
def decoded_frames(monkeypatch):
    """Grows by one item for each frame that is decoded from a file."""
    frames, read_frames = [], StreamReader.read_frames

    def record_frames(reader):
        for frame in read_frames(reader):
            frames.append(frame.pts)
            yield frame

    monkeypatch.setattr(StreamReader, "read_frames", record_frames)
    return frames


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("a.mp4", CLOSED_GOPS),
        ("a.mp4", OPEN_GOPS),
        ("a.mkv", OPEN_GOPS),
        ("a.ts", CLOSED_GOPS),
        ("a.ts", OPEN_GOPS),
        ("a.flv", CLOSED_GOPS),
        ("a.avi", NO_B_FRAMES),
        ("a.asf", NO_B_FRAMES),
    ],
)
def test_a_seek_gives_the_exact_frames_without_decoding_the_start(
    tmp_path, decoded_frames, name, options
):
    path = write_numbered_video(tmp_path / name, options=options)
    times, decoder = read_times(path), SeekingDecoder(path)
    for start in (197, 119, 160):
        decoded_frames.clear()
        assert read_range(decoder, range(start, start + 3), times) == [start, start + 1, start + 2]
        assert len(decoded_frames) < 70


@pytest.mark.parametrize("name", ["a.h264", "a.avi", "a.mpg"])
def test_a_file_without_exact_seeks_is_decoded_once_for_consecutive_ranges(
    tmp_path, decoded_frames, name
):
    path = write_numbered_video(tmp_path / name)
    times, decoder = read_times(path), SeekingDecoder(path)
    decoded_frames.clear()
    assert read_range(decoder, range(150, 152), times) == [150, 151]
    assert read_range(decoder, range(190, 192), times) == [190, 191]
    assert len(decoded_frames) < FRAME_COUNT


@pytest.mark.parametrize("suffix", [".ts", ".mkv"])
def test_a_clock_reset_does_not_shift_the_frames(tmp_path, suffix):
    first = write_numbered_video(tmp_path / f"a{suffix}", range(40))
    second = write_numbered_video(tmp_path / f"b{suffix}", range(40, 200))
    (path := tmp_path / f"joined{suffix}").write_bytes(first.read_bytes() + second.read_bytes())
    times = read_times(path)
    assert read_range(SeekingDecoder(path), range(130, 132), times) == [130, 131]
    assert read_number(SeekingDecoder(path).read_frame_at(times[130]).to_rgb()) == 130


@pytest.mark.parametrize(
    "name",
    [
        *("jitter-25fps-asf.asf", "jitter-25fps-ts.ts", "pause-25fps.mp4", "raw-12fps.h264"),
        *("wall-clock.mkv", "webcam-15fps.avi"),
    ],
)
def test_the_clocks_of_recorders_give_the_same_last_frames_as_decode(shared_data, name):
    frames = list(decode(path := shared_data / "recorder-videos" / name))
    times, indices = np.array([frame.time for frame in frames]), range(len(frames))[-3:]
    for index, frame in zip(indices, SeekingDecoder(path).read_frames(indices, times), strict=True):
        assert frame.time == pytest.approx(times[index], abs=1e-5)
        assert np.array_equal(frame.to_rgb(), frames[index].to_rgb())


def test_an_earlier_range_can_be_read_after_a_later_one(tmp_path):
    path = write_numbered_video(tmp_path / "a.h264")
    times, decoder = read_times(path), SeekingDecoder(path)
    assert read_range(decoder, range(50, 52), times) == [50, 51]
    assert read_range(decoder, range(51, 53), times) == [51, 52]


def test_times_that_the_video_lacks_fall_back_to_counting_frames(tmp_path):
    path = write_numbered_video(tmp_path / "a.mp4")
    times = np.arange(FRAME_COUNT) * 0.1037
    assert read_range(SeekingDecoder(path), range(150, 152), times) == [150, 151]


@pytest.mark.parametrize(
    ("time_s", "expected"), [(-1, 0), (9.9, 99), (500, 99), (1004.9995, 150), (1e9, 199)]
)
def test_the_frame_on_screen_is_found_around_a_pause(tmp_path, time_s, expected):
    times = [*np.arange(100) / FPS, *1000 + np.arange(100) / FPS]
    path = write_numbered_video(tmp_path / "a.mp4", times=times)
    assert read_number(SeekingDecoder(path).read_frame_at(time_s).to_rgb()) == expected


def test_times_include_the_delay_after_the_audio(tmp_path):
    path = write_video_after_audio(tmp_path / "a.mp4", delay=4)
    assert SeekingDecoder(path).read_frame_at(4.5).time == pytest.approx(4.48, abs=0.001)


def test_a_frame_directory_reads_only_the_requested_images(tmp_path, monkeypatch):
    path = write_frame_directory(tmp_path / "frames", make_numbered_frames(range(30), SIZE))
    names, read_image = [], seeking.read_image
    monkeypatch.setattr(
        seeking, "read_image", lambda file: names.append(file.name) or read_image(file)
    )
    assert read_range(SeekingDecoder(path, 5), range(20, 22), np.arange(30) / 5) == [20, 21]
    assert names == ["21.png", "22.png"]
