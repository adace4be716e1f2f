import shutil
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
import pytest

from nova_vad.datasets.search import search
from nova_vad.report import previews
from nova_vad.utils.files import get_file_signature, read_json
from nova_vad.video.decoding import decode
from support.reports import make_indexed_video
from support.videos import make_moving_frames, write_frame_directory, write_video

THREE_HOURS = 3 * 3600


def create_previews(directory, *videos):
    manifest_path = directory / "media/previews.json"
    previews.write_previews(manifest_path, videos, threads=2)
    return [
        record["file"] and manifest_path.with_name(record["file"])
        for record in read_json(manifest_path).values()
    ]


def decode_pixels(path):
    return np.array([frame.to_rgb() for frame in decode(path, on_damage=pytest.fail)], int)


def assert_same_times(copy, video):
    """A frame may come up to a millisecond early, but is never late."""
    lead_times = video.times - make_indexed_video(copy).times
    assert -1e-6 < lead_times.min() <= lead_times.max() < 1e-3
    with av.open(copy) as container:
        assert container.streams.video[0].start_time == 0
        assert container.duration / av.time_base > video.times[-1]


def test_a_playable_source_is_linked_and_not_modified(tmp_path):
    video = make_indexed_video(write_video(tmp_path / "clip.mp4", 15))
    signature = get_file_signature(video.path)
    for _ in range(2):
        [link] = create_previews(tmp_path, video)
        assert link.is_symlink() and link.samefile(video.path)
        source = read_json(link.with_name("previews.json"))["clip"]["source"]
        assert source == {"bytes": signature[0], "seconds": 0.5}
    assert [source.name for source in search([tmp_path])] == ["clip"]
    create_previews(tmp_path)
    assert not link.is_symlink()
    assert get_file_signature(video.path) == signature


def test_a_directory_with_videos_and_results_plays_after_a_move(tmp_path):
    video = make_indexed_video(write_video(tmp_path / "old/videos/clip.mp4", 5))
    [link] = create_previews(tmp_path / "old/found", video)
    (tmp_path / "old").rename(tmp_path / "new")
    assert (tmp_path / "new/found/media" / link.name).samefile(tmp_path / "new/videos/clip.mp4")


@pytest.mark.parametrize(
    ("name", "b_frames"),
    [
        *((f"a.{extension}", "3") for extension in ("mkv", "ts", "flv", "mov", "mp4")),
        ("a.avi", "0"),
        ("a.h264", "0"),
    ],
)
def test_h264_is_copied_losslessly_with_the_indexed_times(tmp_path, name, b_frames):
    pause = 0 if name in ("a.avi", "a.flv") else THREE_HOURS  # unsupported by these containers
    times = 3 + np.arange(40) / 25 + pause * (np.arange(40) > 20)
    times = None if name == "a.h264" else times
    video = make_indexed_video(
        write_video(tmp_path / name, 40, 25, times=times, options={"bf": b_frames})
    )
    [copy] = create_previews(tmp_path, video)
    np.testing.assert_array_equal(decode_pixels(copy), decode_pixels(video.path))
    assert_same_times(copy, video)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("a.mkv", {"codec": "mpeg4"}),
        ("a.mkv", {"codec": "ffv1", "pix_fmt": "bgr0"}),
        ("a.mkv", {"codec": "mjpeg", "pix_fmt": "yuvj420p"}),
        ("a.mp4", {"pix_fmt": "yuv444p"}),
        ("a.mp4", {"pix_fmt": "yuv420p10le"}),
    ],
)
def test_other_video_is_transcoded_with_its_colours_and_times(tmp_path, name, options):
    times = [3, 3.04, 3.08, 3.5, 5, 5.04, 5 + THREE_HOURS, 5.04 + THREE_HOURS]
    frames = [np.full((90, 1000, 3), (230, 20 * index, 30), np.uint8) for index in range(8)]
    video = make_indexed_video(write_video(tmp_path / name, frames, 25, times=times, **options))
    [copy] = create_previews(tmp_path, video)
    assert decode_pixels(copy).shape == (8, 58, 640, 3)
    assert abs(decode_pixels(copy)[:, 9, 9] - decode_pixels(video.path)[:, 9, 9]).max() <= 6
    assert_same_times(copy, video)


@pytest.mark.parametrize("name", ["dvr.h264", "trimmed.mp4", "cam.ts", "frag.mp4", "mpeg2.mpg"])
def test_odd_videos_show_each_frame_at_its_time(shared_data, tmp_path, name):
    video = make_indexed_video(shared_data / "odd-videos" / name)
    [copy] = create_previews(tmp_path, video)
    bits = [decode_pixels(path)[:, 100, 10::20].mean(axis=2) > 128 for path in (copy, video.path)]
    np.testing.assert_array_equal(*bits)
    assert_same_times(copy, video)


@pytest.mark.parametrize("codec", ["mpeg4", "libx264"])
def test_a_copy_is_upright_and_as_wide_as_the_source_is_shown(tmp_path, codec):
    def rotate_stream(stream):
        stream.set_display_rotation(90)
        stream.codec_context.sample_aspect_ratio = Fraction(2)

    video = make_indexed_video(
        write_video(tmp_path / "clip.mov", 3, codec=codec, prepare=rotate_stream)
    )
    frame, source = (
        next(decode(create_previews(tmp_path, video)[0])),
        next(decode(video.path)).to_rgb(),
    )
    height, width, _ = frame.to_rgb().shape
    assert (height, width * frame.pixel_aspect) == (64, 24)
    assert abs(frame.to_rgb().astype(int) - source[:, :: 48 // width]).mean() < 20


def test_a_directory_of_images_plays_at_its_rate(tmp_path):
    video = make_indexed_video(write_frame_directory(tmp_path / "Test.001", make_moving_frames(6)))
    video = replace(video, fps=10, times=np.arange(6) / 10)
    [copy] = create_previews(tmp_path, video)
    assert abs(decode_pixels(copy) - decode_pixels(video.path)).mean() < 20
    assert_same_times(copy, video)


def test_a_source_on_another_timeline_is_not_linked(tmp_path):
    late = make_indexed_video(write_video(tmp_path / "late.mp4", 5, times=2 + np.arange(5) / 30))
    plain = make_indexed_video(write_video(tmp_path / "plain.mp4", 30))
    paths = create_previews(tmp_path, late, replace(plain, times=2 * plain.times))
    assert [path.is_symlink() for path in paths] == [False, False]


def test_each_video_is_copied_once_and_stale_copies_are_deleted(tmp_path, monkeypatch):
    unchanged, edited = (
        make_indexed_video(write_video(tmp_path / f"{n}.avi", 5, codec="mpeg4")) for n in "ab"
    )
    _, old = create_previews(tmp_path, unchanged, edited)
    user_file = Path(shutil.copy(old, old.with_name("my own.mp4")))
    write_video(edited.path, 6, codec="mpeg4")
    copied, transcode = [], previews.transcode
    monkeypatch.setattr(previews, "transcode", lambda *a: (copied.append(a[0]), transcode(*a)))
    create_previews(tmp_path, unchanged, edited)
    assert copied == [edited.path]
    assert (old.exists(), user_file.exists()) == (False, True)


def test_a_file_system_without_links_gets_a_copy(tmp_path, monkeypatch):
    def raise_permission_error(*_):
        raise PermissionError

    monkeypatch.setattr(Path, "symlink_to", raise_permission_error)
    [copy] = create_previews(tmp_path, make_indexed_video(write_video(tmp_path / "clip.mp4", 5)))
    assert len(make_indexed_video(copy).times) == 5


@pytest.mark.parametrize("corrupt", [Path.unlink, lambda path: path.write_text("text")])
def test_an_unreadable_source_does_not_affect_other_previews(tmp_path, corrupt):
    good, bad = (
        make_indexed_video(write_video(tmp_path / f"{name}.mp4", 5)) for name in ("good", "bad")
    )
    corrupt(bad.path)
    assert [bool(path) for path in create_previews(tmp_path, good, bad)] == [True, False]
    assert "bad.mp4" in read_json(tmp_path / "media/previews.json")["bad"]["problem"]


def test_a_copy_for_another_start_time_is_replaced(tmp_path):
    video = make_indexed_video(write_video(tmp_path / "clip.mkv", 5))
    [stale_copy] = create_previews(tmp_path, video)
    [copy] = create_previews(tmp_path, replace(video, times=2 + video.times))
    assert (stale_copy.exists(), copy.exists()) == (False, True)


def test_a_cameras_conversions_are_logged_once(tmp_path, caplog):
    video = make_indexed_video(write_video(tmp_path / "a.avi", 3, codec="mpeg4"))
    files = [replace(video, name=name, camera="gate") for name in "abc"]
    with caplog.at_level("INFO", previews.logger.name):
        previews.write_previews(tmp_path / "media/previews.json", files)
    assert caplog.messages == ["Making previews of the camera gate"]
