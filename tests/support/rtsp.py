"""A real RTSP server (MediaMTX) on loopback, with a password and a controllable publisher."""

import json
import shutil
import socket
import subprocess
import time
import urllib.request
from collections import deque
from contextlib import contextmanager, suppress
from urllib.parse import quote

import av
import psutil
import pytest
import yaml

USER, PASSWORD = "viewer", "s3cr@t#Pw"
WAIT_TIMEOUT_S = 60


def wait_until(predicate, timeout_s=WAIT_TIMEOUT_S):
    """Poll `predicate`, and return its first true result."""
    deadline = time.monotonic() + timeout_s
    while not (result := predicate()):
        assert time.monotonic() < deadline, f"the condition was false for {timeout_s} s"
        time.sleep(0.01)
    return result


def find_free_ports(count):
    sockets = [socket.create_server(("127.0.0.1", 0)) for _ in range(count)]
    ports = [server.getsockname()[1] for server in sockets]
    for server in sockets:
        server.close()
    return ports


class Publisher:
    """Sends the packets of a video file, in parts."""

    def __init__(self, server, name, source, output, speed):
        self._server, self._name, self._output, self._speed = server, name, output, speed
        self._stream = output.add_stream_from_template(source.streams.video[0])
        self._packets = deque(packet for packet in source.demux(video=0) if packet.size)
        output.start_encoding()

    def send_until(self, stop_s=float("inf")):
        """Wait for a reader, then send the packets that are decoded before `stop_s`."""
        wait_until(lambda: self._server.list_readers(self._name))
        origin = None
        while self._packets:
            packet = self._packets[0]
            time_s = float(packet.dts * packet.time_base)
            if time_s >= stop_s:
                break
            origin = origin or time.monotonic() - time_s / self._speed
            time.sleep(max(0, origin + time_s / self._speed - time.monotonic()))
            packet.stream = self._stream
            self._output.mux(self._packets.popleft())
        self._server.wait_until_idle(self._name)


class RtspServer:
    """Runs MediaMTX. Readers need `USER` and `PASSWORD`; only RTSP over TCP and the API are on.

    With `certificate`, the paths of a certificate and its key, readers connect with RTSPS.
    """

    def __init__(self, directory, certificate=None):
        self._port, self._tls_port, self._api_port = find_free_ports(3)
        self._directory, self._certificate = directory, certificate

    def __enter__(self):
        self._directory.mkdir(parents=True, exist_ok=True)
        config_path, log_path = self._directory / "mediamtx.yml", self._directory / "mediamtx.log"
        config_path.write_text(yaml.safe_dump(self._build_config()))
        with log_path.open("w") as log:
            self._process = subprocess.Popen(
                ["mediamtx", config_path], stdout=log, stderr=log, cwd=self._directory
            )
        try:
            wait_until(lambda: self._process.poll() is not None or self._is_ready())
            assert self._process.poll() is None, log_path.read_text()
            sockets = psutil.Process(self._process.pid).net_connections()
            assert {connection.laddr.ip for connection in sockets} == {"127.0.0.1"}
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *exception_info):
        self._process.kill()
        self._process.wait()

    def get_url(self, name, password=PASSWORD):
        """Return a reader's URL. The password is not escaped, as users write it."""
        scheme, port = ("rtsps", self._tls_port) if self._certificate else ("rtsp", self._port)
        return f"{scheme}://{USER}:{password}@127.0.0.1:{port}/{name}"

    @contextmanager
    def publish(self, name, video_path, speed=1):
        """Announce a video at the path `name`, and yield its `Publisher`."""
        url, options = f"rtsp://127.0.0.1:{self._port}/{name}", {"rtsp_transport": "tcp"}
        with (
            av.open(video_path) as source,
            av.open(url, "w", "rtsp", container_options=options) as output,
        ):
            yield Publisher(self, name, source, output, speed)

    def list_readers(self, name=None):
        """List the sessions that are playing the path `name`, or any path."""
        return [
            session
            for session in self._call_api(f"{self._get_session_api()}/list")["items"]
            if session["state"] == "read" and name in (None, session["path"])
        ]

    def drop_readers(self):
        """Close every reader's connection. Publishers stay connected."""
        for session in self.list_readers():
            self._call_api(f"{self._get_session_api()}/kick/{quote(session['id'])}", b"")

    def wait_until_idle(self, name):
        """Wait until the server has passed on what it received for the path `name`."""
        previous = None
        while (current := self._call_api(f"paths/get/{name}")) != previous:
            previous = current
            time.sleep(0.1)

    def _get_session_api(self):
        return "rtspssessions" if self._certificate else "rtspsessions"

    def _call_api(self, endpoint, body=None):
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with opener.open(f"http://127.0.0.1:{self._api_port}/v3/{endpoint}", body, 10) as response:
            return json.loads(response.read() or "{}")

    def _is_ready(self):
        with suppress(OSError):
            return bool(self._call_api("paths/list"))

    def _build_config(self):
        disabled = ("rtmp", "hls", "webrtc", "srt", "metrics", "pprof", "playback")
        config = dict.fromkeys(disabled, False) | {
            "api": True,
            "apiAddress": f"127.0.0.1:{self._api_port}",
            "rtspAddress": f"127.0.0.1:{self._port}",
            "rtspTransports": ["tcp"],
            "readTimeout": "10m",  # a publisher may wait for a reader
            "writeQueueSize": 8192,
            "authInternalUsers": [
                {"user": "any", "permissions": [{"action": "publish"}, {"action": "api"}]},
                {"user": USER, "pass": PASSWORD, "permissions": [{"action": "read"}]},
            ],
            "paths": {"all_others": {}},
        }
        if self._certificate:
            config["rtspEncryption"] = "optional"
            config["rtspsAddress"] = f"127.0.0.1:{self._tls_port}"
            config["rtspServerCert"], config["rtspServerKey"] = map(str, self._certificate)
        return config


def skip_without_mediamtx():
    if not shutil.which("mediamtx"):
        pytest.skip("needs mediamtx on PATH; see .ci/run")


@pytest.fixture
def rtsp_server(tmp_path_factory):
    skip_without_mediamtx()
    with RtspServer(tmp_path_factory.mktemp("mediamtx")) as server:
        yield server
