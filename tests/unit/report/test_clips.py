import csv
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from nova_vad.datasets.search import SKIP_MARKER
from nova_vad.errors import NovaError
from nova_vad.report.clips import CLIP_COLUMNS, export_clips
from nova_vad.sources.feature_file import FeatureLayout
from nova_vad.video.decoding import decode
from nova_vad.video.transcoding import get_playback_duration
from support.exports import (
    FPS,
    index_file,
    join_files,
    make_event,
    make_export_input,
    make_numbered_frames,
    read_files,
    read_number,
    read_numbers,
    write_numbered_file,
)
from support.videos import write_frame_directory, write_video


def export_and_read_table(recordings, events, out, context_s=0.5):
    export_clips(make_export_input(recordings, events), out, context_s)
    with (out / "clips.csv").open(newline="") as file:
        return list(csv.DictReader(file))


def read_thumbnail_number(path):
    return read_number(np.asarray(Image.open(path)))


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def video(tmp_path):
    return write_numbered_file(tmp_path / "a.mp4", range(60), name="=site/a")


@pytest.fixture
def recording(tmp_path):
    """Three files of 2 s."""
    files = [
        write_numbered_file(tmp_path / f"{start}.mp4", range(start, start + 20))
        for start in (0, 20, 40)
    ]
    return join_files(files, [0, 2, 4])


def test_a_clip_has_its_event_with_context_a_thumbnail_and_a_row(video, out):
    event = make_event(video, 30, 39, peak=36)
    [row] = export_and_read_table([video], [event], out)
    assert row["clip"] == f"clips/=site/a_00h00m03s_{event.event_id}.mp4"
    assert read_numbers(out / row["clip"]) == list(range(25, 45))
    assert get_playback_duration(out / row["clip"], 2) == pytest.approx(2)
    assert read_thumbnail_number(out / row["thumbnail"]) == 36
    assert (row["clip_duration_s"], row["clip_event_start_s"]) == ("2.0", "0.5")
    assert (row["video"], row["event_id"], row["start_s"]) == ("'=site/a", event.event_id, "3.0")


@pytest.mark.parametrize(("context_s", "expected"), [(0, range(30, 40)), (np.inf, range(60))])
def test_the_context_may_be_empty_or_exceed_the_video(video, out, context_s, expected):
    [row] = export_and_read_table([video], [make_event(video, 30, 39)], out, context_s)
    assert read_numbers(out / row["clip"]) == list(expected)


def test_a_clip_continues_across_files(recording, out):
    [row] = export_and_read_table([recording], [make_event(recording, 22, 42, peak=41)], out)
    assert read_numbers(out / row["clip"]) == list(range(17, 48))
    assert [frame.time for frame in decode(out / row["clip"])] == pytest.approx(np.arange(31) / FPS)
    assert read_thumbnail_number(out / row["thumbnail"]) == 41
    assert (row["video"], row["start_time"]) == ("20", "2026-03-01T12:00:02.200+00:00")


def test_overlapping_files_show_each_frame_once(tmp_path, out):
    first = write_numbered_file(tmp_path / "a.mp4", range(40))
    recording = join_files([first, write_numbered_file(tmp_path / "b.mp4", range(20, 60))], [0, 2])
    [row] = export_and_read_table([recording], [make_event(recording, 35, 44)], out)
    assert read_numbers(out / row["clip"]) == list(range(30, 50))


def test_the_context_ends_at_a_pause_in_a_file_and_at_a_gap_between_files(tmp_path, out):
    times = [*np.arange(20) / FPS, *100 + np.arange(20) / FPS]
    first = write_numbered_file(tmp_path / "a.mp4", range(40), times=times)
    second = write_numbered_file(tmp_path / "b.mp4", range(40, 60))
    recording = join_files([first, second], [0, 110])
    [row] = export_and_read_table([recording], [make_event(recording, 28, 31)], out, 1000)
    assert read_numbers(out / row["clip"]) == list(range(20, 40))


def test_a_change_of_resolution_keeps_the_larger_size_and_every_shape(tmp_path, out):
    square = index_file(write_video(tmp_path / "a.mp4", np.full((20, 32, 32, 3), 255, "u1"), FPS))
    recording = join_files([square, write_numbered_file(tmp_path / "b.mp4", range(20))], [0, 2])
    [row] = export_and_read_table([recording], [make_event(recording, 18, 22)], out, 0)
    images = [frame.to_rgb() for frame in decode(out / row["clip"])]
    assert {image.shape for image in images} == {(80, 128, 3)}
    assert np.flatnonzero(images[0][40, :, 0] > 128).tolist() == list(range(24, 104))
    assert [read_number(image) for image in images[2:]] == [0, 1, 2]


def test_a_change_of_the_colour_matrix_keeps_the_colours(tmp_path, out):
    def tag_as_bt709(stream):
        stream.codec_context.colorspace = 1

    pixels = np.full((20, 32, 32, 3), (40, 200, 60), "u1")
    files = [
        index_file(write_video(tmp_path / "a.mp4", pixels, FPS)),
        index_file(write_video(tmp_path / "b.mp4", pixels, FPS, prepare=tag_as_bt709)),
    ]
    recording = join_files(files, [0, 2])
    [row] = export_and_read_table([recording], [make_event(recording, 19, 20)], out, 0)
    for frame, file in zip(decode(out / row["clip"]), files, strict=True):
        expected = next(decode(file.path)).to_rgb()
        assert abs(frame.to_rgb().astype(int) - expected).max() < 8


def test_a_frame_directory_is_cut_at_its_rate(tmp_path, out):
    path = write_frame_directory(tmp_path / "frames", make_numbered_frames(range(20), (128, 81)))
    video = index_file(path, fps=4)
    [row] = export_and_read_table([video], [make_event(video, 10, 12)], out)
    assert read_numbers(out / row["clip"]) == list(range(8, 15))
    assert get_playback_duration(out / row["clip"], 1.75) == pytest.approx(1.75)


@pytest.mark.parametrize(
    "name",
    [
        *("av1.mp4", "cam.ts", "dvr.h264", "frag.mp4", "hevc10.mkv", "mjpeg.avi", "mpeg2.mpg"),
        *("mpeg4.avi", "rotated.mp4", "trimmed.mp4", "vfr.mp4", "vp9.webm"),
    ],
)
def test_clips_of_odd_videos_have_the_scored_frames_upright(shared_data, out, name):
    video = index_file(shared_data / "odd-videos" / name)
    [row] = export_and_read_table([video], [make_event(video, 43, 48)], out, 0)
    hidden_count = 30 if name == "trimmed.mp4" else 0
    assert read_numbers(out / row["clip"]) == list(range(43 + hidden_count, 49 + hidden_count))
    times = [frame.time for frame in decode(out / row["clip"])]
    assert times == pytest.approx(video.times[43:49] - video.times[43], abs=0.002)


def test_the_events_of_several_detectors_get_their_own_clips(video, out):
    events = [
        make_event(video, 30, 31, bank="b"),
        make_event(video, 10, 11, method="mine"),
        make_event(video, 30, 34),
    ]
    rows = export_and_read_table([video], events, out, 0)
    assert [(row["bank"], row["method"], read_numbers(out / row["clip"])) for row in rows] == [
        ("bank", "mine", [10, 11]),
        ("b", "nova", [30, 31]),
        ("bank", "nova", [30, 31, 32, 33, 34]),
    ]


def test_without_events_the_table_has_only_its_header(video, out):
    video.path.unlink()
    assert export_and_read_table([video], [], out) == []
    assert read_files(out) == {"clips.csv": ",".join(CLIP_COLUMNS).encode() + b"\r\n"}


def test_features_that_extend_past_their_video_give_its_last_frames(video, out):
    features = replace(video, times=np.arange(64) / FPS, features=FeatureLayout(16))
    [row] = export_and_read_table([features], [make_event(features, 56, 63, peak=62)], out, 0)
    assert read_numbers(out / row["clip"]) == [56, 57, 58, 59]
    assert read_thumbnail_number(out / row["thumbnail"]) == 59


def test_features_without_a_video_are_refused(video, out):
    features = replace(video, path=video.entry, features=FeatureLayout(16))
    with pytest.raises(NovaError, match=r"(?s)Nothing was written.*=site/a .* has no video"):
        export_and_read_table([features], [make_event(features, 30, 39)], out)
    assert not out.exists()


def test_a_changed_video_is_refused(video, out):
    write_video(video.path, 60)
    with pytest.raises(NovaError, match=r"a\.mp4 has changed since it was scored"):
        export_and_read_table([video], [make_event(video, 30, 39)], out)
    assert not out.exists()


def test_a_moved_file_omits_its_events_and_shortens_the_context_of_others(recording, out):
    recording.files[1].path.rename(out.with_name("moved.mp4"))
    events = [make_event(recording, *frames) for frames in ((12, 17), (19, 21), (42, 45))]
    export_input = make_export_input([recording], events)
    assert export_clips(export_input, out, 0.5) == 2
    clips = [read_numbers(path) for path in sorted(out.glob("clips/*.mp4"))]
    assert clips == [list(range(7, 20)), list(range(40, 51))]
    assert "20.mp4 does not exist" in export_input.problems["20"]


def test_a_second_export_replaces_its_own_files_and_deletes_nothing(video, out):
    events = [make_event(video, 10, 11), make_event(video, 30, 31)]
    stale_row, _ = export_and_read_table([video], events, out)
    (out / "notes.txt").write_text("mine")
    [row] = export_and_read_table([video], events[1:], out, 0)
    assert read_numbers(out / row["clip"]) == [30, 31]
    assert (out / stale_row["clip"]).exists() and (out / "notes.txt").read_text() == "mine"


@pytest.mark.parametrize("column", ["clip", "thumbnail", None])
def test_an_edited_file_is_not_replaced(video, out, column):
    [row] = export_and_read_table([video], [make_event(video, 30, 31)], out)
    (out / row.get(column, "clips.csv")).write_text("edited")
    expected = read_files(out)
    with pytest.raises(NovaError, match="would replace files that nova-vad did not write"):
        export_and_read_table([video], [make_event(video, 30, 31)], out, 0)
    assert read_files(out) == expected


@pytest.mark.parametrize("is_users_directory", [False, True])
def test_only_a_new_directory_is_excluded_from_searches(video, out, is_users_directory):
    if is_users_directory:
        (out / "clips").mkdir(parents=True)
    export_and_read_table([video], [make_event(video, 30, 31)], out, 0)
    assert (out / "clips" / SKIP_MARKER).exists() != is_users_directory
