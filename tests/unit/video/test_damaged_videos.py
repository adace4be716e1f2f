"""Incomplete and non-video files are rejected with their cause, and minor damage is reported."""

import os
import socket
import wave

import av
import numpy as np
import pytest

from nova_vad.video.decoding import VideoError, count_frames, decode, is_timing_inconsistent, probe
from nova_vad.video.errors import has_lost_frames
from support.videos import write_video

FORMATS = {
    "index-last_position.mp4": {},
    "index-first.mp4": {"container_options": {"movflags": "faststart"}},
    "fragments.mp4": {"container_options": {"movflags": "frag_keyframe+empty_moov"}},
    "a.mkv": {},
    "a.flv": {},
    "a.ts": {},
    "a.m2ts": {},
    "a.webm": {"codec": "libvpx"},
    "a.avi": {"codec": "mpeg4"},
    "a.wmv": {"codec": "wmv2"},
    "a.mjpeg": {"codec": "mjpeg", "pix_fmt": "yuvj420p"},
    "a.gif": {"codec": "gif", "pix_fmt": "rgb8"},
    "a.y4m": {"codec": "rawvideo"},
}
FRAME_COUNT = 240


@pytest.fixture(scope="module")
def copy_video(tmp_path_factory):
    """Return a function that copies a video of `FORMATS`, applying `transform` to its bytes."""
    originals = tmp_path_factory.mktemp("originals")

    def create_copy(name, transform=bytes):
        if not (originals / name).exists():
            write_video(originals / name, FRAME_COUNT, options={"g": "15"}, **FORMATS[name])
        path = tmp_path_factory.mktemp("copy") / name
        path.write_bytes(transform((originals / name).read_bytes()))
        return path

    return create_copy


def overwrite_packets(path, indices):
    with av.open(path) as container:
        spans = [(packet.pos, packet.size) for packet in container.demux() if packet.size]
    with path.open("r+b") as file:
        for position, size in (spans[index] for index in indices):
            file.seek(position)
            file.write(b"\xff" * size)


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("is_preallocated", [False, True], ids=["truncated", "preallocated"])
@pytest.mark.parametrize("name", FORMATS)
def test_incomplete_copy_is_rejected(copy_video, name, is_preallocated, threads):
    path = copy_video(
        name, lambda data: data[: len(data) // 2 + 51].ljust(is_preallocated * len(data), b"\0")
    )
    with pytest.raises(VideoError, match=r"still being (recorded or )?copied"):
        list(decode(path, threads, on_damage=lambda message: None))


@pytest.mark.parametrize("is_preallocated", [False, True])
def test_copy_truncated_in_a_fragment_header_is_rejected(copy_video, is_preallocated):
    for byte_count in range(4, 240, 7):

        def truncate(data, byte_count=byte_count):
            return data[: data.rindex(b"moof") + byte_count].ljust(
                is_preallocated * len(data), b"\0"
            )

        with pytest.raises(VideoError, match=r"still being (recorded or )?copied"):
            count_frames(copy_video("fragments.mp4", truncate))


@pytest.mark.parametrize("name", ["a.mkv", "a.avi", "a.ts", "a.m2ts", "a.mjpeg", "index-first.mp4"])
def test_copy_without_its_last_frame_is_rejected(copy_video, name):
    with av.open(copy_video(name)) as container:
        last_position = max(packet.pos or 0 for packet in container.demux())
    with pytest.raises(VideoError, match="truncated"):
        count_frames(copy_video(name, lambda data: data[: last_position + 4]))


def test_file_that_grows_during_reading_is_rejected(copy_video):
    path = copy_video("a.ts", lambda data: data[: 188 * 300])
    frames = decode(path)
    next(frames)
    path.write_bytes(copy_video("a.ts").read_bytes())
    with pytest.raises(VideoError, match="changed while it was being read") as error_info:
        next(frames), next(frames)  # immediately, and not after the last_position frame
    assert not error_info.value.is_permanent


@pytest.mark.parametrize("threads", [1, 3])
def test_few_corrupt_packets_are_reported_and_other_frames_keep_their_times(copy_video, threads):
    path = copy_video("index-first.mp4")
    expected_images = {round(frame.time * 30): frame.to_rgb() for frame in decode(path)}
    overwrite_packets(path, [50, 110])
    messages = []
    frames = list(decode(path, threads, messages.append))
    indices = [round(frame.time * 30) for frame in frames]
    assert indices == sorted(set(indices)) and FRAME_COUNT - 30 < len(frames) < FRAME_COUNT
    assert (
        f"{FRAME_COUNT - len(frames)} of its {FRAME_COUNT} frames could not be decoded"
        in messages[-1]
    )
    assert all(str(path) in message for message in messages)
    for index, frame in zip(indices[-60:], frames[-60:], strict=True):
        np.testing.assert_array_equal(frame.to_rgb(), expected_images[index])


@pytest.mark.parametrize("name", ["a.mkv", "a.webm", "a.avi", "a.flv", "a.wmv", "a.ts"])
def test_zeroed_byte_range_is_reported(copy_video, name):
    def insert_zeros(data):
        middle = len(data) // 2
        return data[:middle] + bytes(900) + data[middle + 900 :]

    messages = []
    frames = list(decode(copy_video(name, insert_zeros), on_damage=messages.append))
    assert messages and FRAME_COUNT / 2 < len(frames) <= FRAME_COUNT
    assert len(frames) == FRAME_COUNT or has_lost_frames(messages)
    if name != "a.avi":  # AVI derives times from frame indices
        assert frames[-1].time == pytest.approx((FRAME_COUNT - 1) / 30, abs=0.01)


def test_damage_is_logged_without_a_callback(copy_video, caplog):
    path = copy_video("index-first.mp4")
    overwrite_packets(path, [50])
    list(decode(path))
    assert "is damaged near" in caplog.text


@pytest.mark.parametrize(
    ("packets", "message"), [(range(20, 200), "too damaged"), (range(FRAME_COUNT), "No frame of")]
)
def test_major_damage_is_rejected(copy_video, packets, message):
    path = copy_video("index-first.mp4")
    overwrite_packets(path, packets)
    with pytest.raises(VideoError, match=message):
        count_frames(path)


def test_recording_that_starts_between_keyframes_reports_lost_frames(copy_video):
    messages = []
    frames = list(decode(copy_video("a.ts", lambda data: data[188 * 12 :]), 1, messages.append))
    assert len(frames) == FRAME_COUNT - 15 and "could not be decoded" in messages[-1]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is empty"),
        (bytes(5000), "still being recorded or copied"),
        (b"<!DOCTYPE html><title>404</title>", "is text, not a video"),
        (b"version https://git-lfs.github.com/spec/v1\n", "is text, not a video"),
        (np.random.default_rng(0).bytes(5000), "not in a supported video format"),
    ],
    ids=["empty", "zeros", "web-page", "lfs-pointer", "noise"],
)
def test_non_video_file_is_identified(tmp_path, content, message):
    (tmp_path / "a.mp4").write_bytes(content)
    with pytest.raises(VideoError, match=f"a.mp4 .*{message}"):
        probe(tmp_path / "a.mp4")


def test_audio_only_file_is_rejected(tmp_path):
    with wave.open(str(tmp_path / "a.mp4"), "wb") as audio:
        audio.setparams((1, 2, 8000, 0, "NONE", ""))
        audio.writeframes(bytes(16000))
    with pytest.raises(VideoError, match="contains only audio"):
        probe(tmp_path / "a.mp4")


def test_missing_file_is_rejected(tmp_path):
    with pytest.raises(VideoError, match="No such file"):
        probe(tmp_path / "a.mp4")


def test_named_pipe_is_rejected(tmp_path):
    os.mkfifo(tmp_path / "a.mp4")
    with pytest.raises(VideoError, match="is not a file"):
        probe(tmp_path / "a.mp4")


@pytest.mark.parametrize("name", ["a.mp4", "a.m3u8"])
@pytest.mark.parametrize(
    "playlist",
    [
        "ffconcat version 1.0\nfile other.ts\n",
        "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\nother.ts\n#EXT-X-ENDLIST\n",
        "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{url}/other.ts\n#EXT-X-ENDLIST\n",
    ],
    ids=["concat", "hls-file", "hls-http"],
)
def test_playlist_is_never_followed(tmp_path, playlist, name):
    write_video(tmp_path / "other.ts", 3)
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setblocking(False)
        url = f"http://127.0.0.1:{server.getsockname()[1]}"
        (tmp_path / name).write_text(playlist.format(url=url))
        with pytest.raises(VideoError, match="Playlists are never followed"):
            count_frames(tmp_path / name)
        with pytest.raises(BlockingIOError):
            server.accept()


def test_frames_hidden_by_a_corrupt_index_are_reported(copy_video):
    def write_corrupt_index(data):
        start = data.rindex(b"ctts") + 600
        return data[:start] + b"\x10" * 40 + data[start + 40 :]

    warnings = []
    frames = list(
        decode(
            copy_video("index-last_position.mp4", write_corrupt_index), on_damage=warnings.append
        )
    )
    assert len(frames) < FRAME_COUNT
    assert "less than its header says" in warnings[0]


def test_frames_after_a_zeroed_range_in_a_gif_count_as_lost(copy_video):
    def insert_zeros(data):
        offset = len(data) * 3 // 4
        return data[:offset] + bytes(1500) + data[offset + 1500 :]

    path, messages = copy_video("a.gif", insert_zeros), []
    times = [frame.time for frame in decode(path, on_damage=messages.append)]
    assert len(times) < 0.8 * FRAME_COUNT and has_lost_frames(messages)
    assert is_timing_inconsistent(path, times, [])
    assert not is_timing_inconsistent(path, times, messages)
    assert not is_timing_inconsistent(copy_video("a.gif"), np.arange(FRAME_COUNT) / 30, [])


@pytest.mark.parametrize("edit_list", [True, False])
@pytest.mark.parametrize("ticks", [512 + 16, 512 + 256, 512 + 8192])
def test_flipped_bit_in_the_duration_table_is_reported(tmp_path, ticks, edit_list):
    options = {"use_editlist": str(int(edit_list))}
    path = write_video(
        tmp_path / "a.mp4", FRAME_COUNT, options={"bf": "0"}, container_options=options
    )
    data = bytearray(path.read_bytes())
    offset = data.rindex(b"stts") + 16
    data[offset : offset + 4] = ticks.to_bytes(4)
    path.write_bytes(data)
    messages = []
    try:
        list(decode(path, on_damage=messages.append))
    except VideoError as error:
        messages.append(str(error))
    assert messages and has_lost_frames(messages) == edit_list


def test_frames_trimmed_by_an_edit_list_are_not_damage(copy_video):
    def trim_edit_list(data):
        offset = data.rindex(b"elst") + 12
        return (
            data[:offset]
            + (int.from_bytes(data[offset : offset + 4]) // 2).to_bytes(4)
            + data[offset + 4 :]
        )

    assert (
        len(
            list(
                decode(copy_video("index-last_position.mp4", trim_edit_list), on_damage=pytest.fail)
            )
        )
        == FRAME_COUNT / 2
    )


@pytest.mark.parametrize(
    ("message", "is_lost"),
    [
        ("a.ts is damaged near 1.0 s: a frame decoded with errors.", False),
        ("a.ts is damaged near 1.0 s (faults in all: 2).", False),
        (
            "a.flv has no frames between 1.00 and 1.20 s (gaps in all: 1). "
            "They were lost, or never recorded.",
            True,
        ),
        ("a.ts is damaged near 1.0 s: a packet is incomplete.", False),
        ("a.webm is damaged near 1.0 s: a packet could not be decoded.", True),
        ("a.mkv is damaged near 1.0 s: an unreadable stretch was skipped.", True),
        ("a.avi ends 0.3 s sooner than its header says.", True),
    ],
)
def test_damage_messages_of_earlier_releases_are_recognised(message, is_lost):
    assert has_lost_frames([message]) == is_lost
