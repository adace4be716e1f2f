"""The recorder against HTTP servers. tests/system/test_rtsp_recording.py covers RTSP and TLS."""

# ruff: noqa: F811  # imported fixtures
import base64
import socket
import time

import av
import numpy as np
import pytest

from nova_vad.errors import NovaError
from nova_vad.monitoring import recorder_input, recorder_segments
from nova_vad.video.decoding import probe
from nova_vad.video.transcoding import get_playback_duration
from support.http_server import run_http_server
from support.recorders import (
    FPS,
    archive,  # noqa: F401
    compute_frame_checksums,
    create_recorder,
    list_segments,
    read_packet_bytes,
    read_start_times,
    write_footage,
)
from support.rtsp import wait_until
from support.videos import write_video


@pytest.fixture(scope="module")
def video(tmp_path_factory):
    return write_footage(tmp_path_factory.mktemp("footage") / "video.ts", 3)


def record_file(content, archive, has_length=True, **options):
    with (
        run_http_server(
            lambda request: request.send_body(content, has_length=has_length)
        ) as server,
        create_recorder(server.url, archive, **options) as recorder,
    ):
        wait_until(lambda: recorder.is_finished)
    return list_segments(archive)


def wait_for_error(respond, archive, **options):
    with (
        run_http_server(respond) as server,
        create_recorder(f"{server.url}/live?token=SECRET", archive, **options) as recorder,
    ):
        return wait_until(lambda: recorder.error)


def send_live(request, content):
    request.send_body(content, has_length=False)
    request.hang()


@pytest.mark.parametrize(
    ("name", "codec", "b_frames"),
    [
        ("video.ts", "libx264", 0),
        ("video.ts", "libx264", 2),
        ("video.ts", "libx265", 2),
        ("video.flv", "libx264", 2),
        ("video.mkv", "mjpeg", 0),
    ],
)
def test_segments_hold_every_frame_unchanged_and_contiguous(
    archive, tmp_path, name, codec, b_frames
):
    video = write_footage(tmp_path / name, 3, codec, b_frames)
    published_paths = []
    paths = record_file(video.read_bytes(), archive, on_segment=published_paths.append)
    assert published_paths == paths
    assert [probe(path) for path in paths] == [(FPS, FPS)] * 3
    assert compute_frame_checksums(*paths) == compute_frame_checksums(video)
    assert np.diff(read_start_times(archive)) == pytest.approx(1, abs=0.01)


@pytest.mark.parametrize("b_frames", [0, 2])
def test_browsers_play_h264_segments_as_they_are(archive, tmp_path, b_frames):
    video = write_footage(tmp_path / "video.ts", 2, b_frames=b_frames)
    paths = record_file(video.read_bytes(), archive)
    assert [get_playback_duration(path, 1) for path in paths] == [1, 1]


def test_segment_ends_at_the_first_keyframe_after_its_length(archive, video):
    paths = record_file(video.read_bytes(), archive, segment_s=1.5)
    assert [probe(path).estimated_frames for path in paths] == [2 * FPS, FPS]


def test_stream_that_starts_long_before_a_keyframe_is_recorded_from_it(archive, tmp_path):
    options = {"x264-params": "keyint=90:scenecut=0:bframes=0"}
    video = write_video(tmp_path / "video.ts", 100, FPS, options=options)
    content = video.read_bytes()
    [path] = record_file(content[len(content) // 188 // 6 * 188 :], archive)
    assert compute_frame_checksums(path) == compute_frame_checksums(video)[90:]
    with av.open(path) as container:
        codec = container.streams.video[0].codec_context
        assert (codec.width, codec.height) == (64, 48)


def test_open_gop_gives_segments_that_decode_without_damage(archive, tmp_path):
    options = {"x264-params": "keyint=10:scenecut=0:bframes=3:b-adapt=0:open-gop=1"}
    video = write_video(tmp_path / "video.ts", 30, FPS, options=options)
    checksums = compute_frame_checksums(*record_file(video.read_bytes(), archive))
    assert len(checksums) > 24
    assert set(checksums) <= set(compute_frame_checksums(video))


def test_change_of_resolution_and_timestamps_loses_no_frame(archive, tmp_path, video):
    larger_video = write_footage(tmp_path / "larger.ts", 2, size=(96, 64))
    paths = record_file(video.read_bytes() + larger_video.read_bytes(), archive)
    assert compute_frame_checksums(*paths) == compute_frame_checksums(video, larger_video)
    assert np.diff(read_start_times(archive)) == pytest.approx(1, abs=0.01)


@pytest.mark.parametrize("has_length", [True, False])
def test_finite_file_is_recorded_once_also_after_a_restart(archive, video, has_length, caplog):
    if not has_length:  # the download must be much shorter than the video
        video = write_video(video.with_name("slow.ts"), 3, fps=0.1, options={"g": "1"})
    paths = record_file(video.read_bytes(), archive, has_length)
    assert record_file(video.read_bytes(), archive, has_length) == paths
    assert len(paths) == 3
    assert "is a finite file, not a live stream. It was recorded once." in caplog.text


def test_mjpeg_frames_are_timed_by_their_arrival(archive, tmp_path):
    video = write_footage(tmp_path / "video.mkv", 0.8, "mjpeg")

    def respond(request):
        request.send_body(has_length=False, Content_Type="multipart/x-mixed-replace;boundary=b")
        for image in read_packet_bytes(video):
            header = f"--b\r\nContent-Type: image/jpeg\r\nContent-Length: {len(image)}\r\n\r\n"
            request.wfile.write(header.encode() + image + b"\r\n")
            time.sleep(0.1)
        server.respond = lambda request: request.hang()

    with run_http_server(respond) as server, create_recorder(server.url, archive, segment_s=600):
        [path] = wait_until(lambda: list_segments(archive))
    assert compute_frame_checksums(path) == compute_frame_checksums(video)
    assert probe(path).fps != 25  # which FFmpeg assumes


def test_live_hls_is_followed_from_its_newest_entry(archive, tmp_path):
    options = {"hls_time": "1", "hls_list_size": "0", "hls_flags": "omit_endlist"}
    write_footage(tmp_path / "live.m3u8", 3, container="hls", container_options=options)
    playlist = (tmp_path / "live.m3u8").read_bytes()
    playlists = [playlist[: playlist.rindex(b"#EXTINF")]]

    def respond(request):
        if request.path.endswith(".ts"):
            request.send_body((tmp_path / request.path[1:]).read_bytes())
        else:
            request.send_body(playlists.pop() if playlists else playlist)

    with run_http_server(respond) as server, create_recorder(f"{server.url}/live.m3u8", archive):
        paths = wait_until(lambda: list_segments(archive))
    assert compute_frame_checksums(paths[0]) == compute_frame_checksums(tmp_path / "live1.ts")


def test_playlist_cannot_name_a_local_file(archive, video):
    playlist = f"#EXTM3U\n#EXT-X-TARGETDURATION:3\n#EXTINF:3,\nfile:{video}\n#EXT-X-ENDLIST\n"

    def respond(request):
        request.send_body(playlist.encode(), Content_Type="application/vnd.apple.mpegurl")

    assert "not a supported video stream" in wait_for_error(respond, archive)


def test_recorder_reconnects_and_reports_each_failure_once(archive, video, caplog):
    def respond(request):
        if len(server.requests) <= 3:
            request.send_body(status=503)
        else:
            send_live(request, video.read_bytes())

    with run_http_server(respond) as server, create_recorder(server.url, archive) as recorder:
        wait_until(lambda: list_segments(archive))
        assert recorder.error is None
    assert caplog.text.count("is not recording: Server returned 5XX") == 1


def test_leaving_publishes_the_current_segment_while_the_read_blocks(archive, tmp_path):
    video = write_footage(tmp_path / "video.flv", 4)
    with (
        run_http_server(lambda request: send_live(request, video.read_bytes())) as server,
        create_recorder(server.url, archive, segment_s=600, timeout_s=600),
    ):
        wait_until(lambda: list(archive.directory.rglob("*.nut")))
        assert list_segments(archive) == []
    checksums = compute_frame_checksums(*list_segments(archive))
    assert checksums == compute_frame_checksums(video)[: max(1, len(checksums))]


@pytest.mark.parametrize(
    ("respond", "message"),
    [
        (lambda request: request.send_body(status=401), "user name or password is wrong"),
        (lambda request: request.send_body(status=403), "access is forbidden"),
        (lambda request: request.send_body(status=404), "no stream at this path"),
        (lambda request: request.send_body(b"<html>Log in</html>"), "not a supported video stream"),
        (lambda request: None, "closed the connection"),
    ],
)
def test_failure_is_explained_without_the_url(archive, respond, message, caplog, capfd):
    assert message in wait_for_error(respond, archive)
    assert "SECRET" not in caplog.text + "".join(capfd.readouterr())


def test_silent_server_times_out(archive):
    error = wait_for_error(lambda request: request.hang(), archive, timeout_s=0.1)
    assert error == "it sent nothing for 0.1 s"


def test_refused_connection_is_explained(archive):
    with socket.socket() as unlistening_socket:
        unlistening_socket.bind(("127.0.0.1", 0))
        url = f"rtsp://127.0.0.1:{unlistening_socket.getsockname()[1]}/door"
        with create_recorder(url, archive) as recorder:
            assert "connection was refused" in wait_until(lambda: recorder.error)


def test_snapshot_url_is_explained(archive, tmp_path):
    [image] = read_packet_bytes(write_footage(tmp_path / "image.mkv", 0.1, "mjpeg"))
    assert "single image" in wait_for_error(lambda request: request.send_body(image), archive)


def test_stream_without_keyframes_is_explained(archive, tmp_path, video):
    with av.open(video) as source, av.open(tmp_path / "no-keyframes.ts", "w") as output:
        stream = output.add_stream_from_template(source.streams.video[0])
        for packet in source.demux():
            if packet.size and not packet.is_keyframe:
                packet.stream = stream
                output.mux(packet)
    content = (tmp_path / "no-keyframes.ts").read_bytes()
    assert "sent no keyframe" in wait_for_error(lambda request: request.send_body(content), archive)


def test_segment_does_not_grow_without_end_when_keyframes_stop(archive, tmp_path, monkeypatch):
    monkeypatch.setattr(recorder_input, "MAX_KEYFRAME_INTERVAL_S", 2)
    options = {"x264-params": "keyint=infinite:scenecut=0:bframes=0"}
    content = write_video(tmp_path / "video.ts", 4 * FPS, FPS, options=options).read_bytes()
    error = wait_for_error(lambda request: request.send_body(content, has_length=False), archive)
    assert "sent no keyframe" in error
    assert probe(list_segments(archive)[0]).estimated_frames <= 2 * FPS + 1


def test_recording_pauses_while_the_disk_is_nearly_full(archive, video, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(recorder_segments, "MIN_FREE_BYTES", 2**70)
        error = wait_for_error(lambda request: request.send_body(video.read_bytes()), archive)
    assert error.startswith(f"the disk or quota is full at {archive.directory}")
    assert len(record_file(video.read_bytes(), archive)) == 3


def test_password_reaches_the_server_and_no_file_or_message(archive, video, caplog, capfd):
    password = "SECRET@#/+ 1%"

    def respond(request):
        expected = "Basic " + base64.b64encode(f"admin:{password}".encode()).decode()
        if request.headers["Authorization"] == expected:
            request.send_body(video.read_bytes())
        else:
            request.send_body(status=401, WWW_Authenticate='Basic realm="camera"')

    with run_http_server(respond) as server:
        url = server.url.replace("://", f"://admin:{password}@") + "/live?token=SECRET"
        with create_recorder(url, archive) as recorder:
            wait_until(lambda: recorder.is_finished or recorder.error)
    assert len(list_segments(archive)) == 3
    assert "SECRET" not in caplog.text + "".join(capfd.readouterr())
    for path in filter(lambda path: path.is_file(), archive.directory.rglob("*")):
        assert b"SECRET" not in bytes(path) + path.read_bytes()


@pytest.mark.parametrize("segment_s", [0, 601, float("nan")])
def test_segment_length_out_of_range_is_refused(archive, segment_s):
    with pytest.raises(NovaError, match="--segment-seconds must be from 1 to 600"):
        create_recorder("rtsp://127.0.0.1/door", archive, segment_s=segment_s)
