"""The recorder against a real RTSP server, over TLS, and across a kill."""

# ruff: noqa: F811  # imported fixtures
import os
import shutil
import subprocess
import sys
import time
from contextlib import suppress

import av
import numpy as np
import pytest

from nova_vad.monitoring import recorder_segments
from nova_vad.monitoring.retention import SegmentArchive
from support.http_server import create_certificate, run_http_server
from support.recorders import (
    CAMERA,
    FPS,
    archive,  # noqa: F401
    compute_frame_checksums,
    create_recorder,
    list_segments,
    read_packet_bytes,
    read_start_times,
    write_footage,
)
from support.rtsp import (
    PASSWORD,
    RtspServer,
    rtsp_server,  # noqa: F401
    skip_without_mediamtx,
    wait_until,
)

pytestmark = pytest.mark.system
SPEED = 10
RECORDER_SCRIPT = """
import pathlib, sys, time
from nova_vad.monitoring.recorder import StreamRecorder
from nova_vad.monitoring.retention import SegmentArchive
from nova_vad.monitoring.urls import parse_stream_sources

[source] = parse_stream_sources(sys.argv[1:2])
with StreamRecorder(source, SegmentArchive(pathlib.Path(sys.argv[2])), segment_s=600):
    time.sleep(600)
"""


@pytest.fixture(scope="module")
def video(tmp_path_factory):
    return write_footage(tmp_path_factory.mktemp("footage") / "video.mp4", 8)


@pytest.fixture(scope="module")
def certificate(tmp_path_factory):
    return create_certificate(tmp_path_factory.mktemp("tls"))


@pytest.mark.parametrize(("codec", "b_frames"), [("libx264", 0), ("libx264", 2), ("libx265", 0)])
def test_stream_is_recorded_frame_for_frame(rtsp_server, archive, tmp_path, codec, b_frames):
    video = write_footage(tmp_path / "video.mp4", 6, codec, b_frames)
    with create_recorder(rtsp_server.get_url(CAMERA), archive, segment_s=2):
        with rtsp_server.publish(CAMERA, video, SPEED) as publisher:
            start_time = time.time()
            publisher.send_until()
        wait_until(lambda: len(list_segments(archive)) == 3)
    assert compute_frame_checksums(*list_segments(archive)) == compute_frame_checksums(video)
    assert np.diff(read_start_times(archive)) == pytest.approx(2, abs=0.01)
    assert start_time - 3 < read_start_times(archive)[0] < time.time()


def test_dropped_connection_loses_only_the_frames_before_a_keyframe(rtsp_server, archive, video):
    with create_recorder(rtsp_server.get_url(CAMERA), archive):
        with rtsp_server.publish(CAMERA, video, SPEED) as publisher:
            publisher.send_until(3.5)
            rtsp_server.drop_readers()
            publisher.send_until()
        wait_until(lambda: len(list_segments(archive)) == 8)
    checksums = compute_frame_checksums(video)
    assert compute_frame_checksums(*list_segments(archive)) == checksums[:35] + checksums[40:]


def count_partial_packets(archive):
    with suppress(av.FFmpegError):  # the header is incomplete
        return sum(len(read_packet_bytes(path)) for path in archive.directory.rglob("*.nut"))
    return 0


def test_segment_of_a_killed_recorder_is_recovered(rtsp_server, archive, video):
    command = [sys.executable, "-c", RECORDER_SCRIPT, f"{CAMERA}=env:URL", archive.directory]
    with (
        rtsp_server.publish(CAMERA, video, SPEED) as publisher,
        subprocess.Popen(command, env=os.environ | {"URL": rtsp_server.get_url(CAMERA)}) as process,
    ):
        try:
            publisher.send_until(5)
            wait_until(lambda: count_partial_packets(archive) >= 5 * FPS - 1)
        finally:
            process.kill()
    assert list_segments(archive) == []
    with create_recorder(rtsp_server.get_url(CAMERA), archive):
        [path] = wait_until(lambda: list_segments(archive))
    checksums = compute_frame_checksums(path)
    assert len(checksums) >= 5 * FPS - 2  # the file's last frame, and one in FFmpeg's parser
    assert checksums == compute_frame_checksums(video)[: len(checksums)]


@pytest.mark.parametrize(
    ("name", "password", "message"),
    [(CAMERA, "s3cr@tX", "password is wrong"), ("typo", PASSWORD, "no stream at this path")],
)
def test_wrong_url_is_explained(rtsp_server, archive, name, password, message, caplog, capfd):
    with create_recorder(rtsp_server.get_url(name, password), archive) as recorder:
        assert message in wait_until(lambda: recorder.error)
    assert "s3cr" not in caplog.text + "".join(capfd.readouterr())


@pytest.fixture(params=["trusted", "unverified"])
def verify_tls(request, certificate, monkeypatch):
    """Either way to accept a self-signed certificate."""
    if request.param == "trusted":
        monkeypatch.setenv("SSL_CERT_FILE", str(certificate[0]))
    return request.param == "trusted"


@pytest.fixture
def rtsps_server(certificate, tmp_path):
    skip_without_mediamtx()
    with RtspServer(tmp_path / "mediamtx", certificate) as server:
        yield server


def test_rtsps_is_recorded(rtsps_server, archive, video, verify_tls):
    with (
        create_recorder(rtsps_server.get_url(CAMERA), archive, verify_tls=verify_tls),
        rtsps_server.publish(CAMERA, video, SPEED) as publisher,
    ):
        publisher.send_until(4)
        paths = wait_until(lambda: list_segments(archive))
    assert compute_frame_checksums(paths[0]) == compute_frame_checksums(video)[:FPS]


def test_untrusted_certificate_is_refused(rtsps_server, archive):
    with create_recorder(rtsps_server.get_url(CAMERA), archive) as recorder:
        assert "pass --no-verify-tls" in wait_until(lambda: recorder.error)


@pytest.fixture(params=["0", "single_file"], ids=["files", "byte ranges"])
def hls_url(request, tmp_path, certificate):
    """A playlist behind a redirect and a password, on an HTTPS server."""
    options = {"hls_time": "1", "hls_list_size": "0", "hls_flags": request.param}
    write_footage(tmp_path / "hls" / "video.m3u8", 3, container="hls", container_options=options)

    def respond(handler):
        if handler.path == "/start.m3u8":
            return handler.send_body(status=302, Location="/hls/video.m3u8")
        if handler.headers["Authorization"] != "Basic YTpi":
            return handler.send_body(status=401)
        content = (tmp_path / handler.path[1:]).read_bytes()
        first, last = (handler.headers["Range"] or f"bytes=0-{len(content)}")[6:].split("-")
        handler.send_body(content[int(first) : int(last) + 1])

    with run_http_server(respond, certificate) as server:
        yield server.url.replace("://", "://a:b@") + "/start.m3u8"


def test_hls_over_https_is_recorded(archive, hls_url, verify_tls):
    with create_recorder(hls_url, archive, verify_tls=verify_tls) as recorder:
        wait_until(lambda: recorder.is_finished or recorder.error)
    assert recorder.error is None
    assert len(set(compute_frame_checksums(*list_segments(archive)))) == 3 * FPS
    assert len(list_segments(archive)) == 3


def test_hls_with_an_untrusted_certificate_is_refused(archive, hls_url):
    with create_recorder(hls_url, archive) as recorder:
        assert "certificate is not trusted" in wait_until(lambda: recorder.error)


def test_https_playlist_cannot_name_a_local_file(archive, certificate, video):
    playlist = f"#EXTM3U\n#EXT-X-TARGETDURATION:8\n#EXTINF:8,\nfile:{video}\n#EXT-X-ENDLIST\n"
    with (
        run_http_server(
            lambda handler: handler.send_body(playlist.encode()), certificate
        ) as server,
        create_recorder(f"{server.url}/a.m3u8", archive, verify_tls=False) as recorder,
    ):
        assert "one that is not HTTP" in wait_until(lambda: recorder.error)


@pytest.mark.skipif(os.geteuid() != 0, reason="needs root")
def test_segment_that_filled_the_disk_is_published_once_there_is_room(tmp_path, monkeypatch):
    monkeypatch.setattr(recorder_segments, "MIN_FREE_BYTES", 0)  # another program fills it quickly
    video, disk = write_footage(tmp_path / "video.ts", 30), tmp_path / "disk"

    def respond(request):
        server.respond = lambda request: request.hang()
        request.send_body(video.read_bytes(), has_length=False)

    disk.mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=1m", "tmpfs", disk], check=True)
    try:
        with SegmentArchive(disk) as archive, run_http_server(respond) as server:
            (disk / "filler").write_bytes(bytes(shutil.disk_usage(disk).free - 40_000))
            with create_recorder(server.url, archive, segment_s=600) as recorder:
                assert "disk or quota is full" in wait_until(lambda: recorder.error)
                (disk / "filler").unlink()
                [path] = wait_until(lambda: list_segments(archive))
        checksums = compute_frame_checksums(path)
        assert checksums == compute_frame_checksums(video)[: len(checksums)]
    finally:
        subprocess.run(["umount", disk], check=True)
