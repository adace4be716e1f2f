"""Connect to an RTSP or HTTP stream. FFmpeg's errors quote the URL, so none leaves this module."""

import errno
import ssl
import time
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import av
from av.container import InputContainer

from nova_vad import limits
from nova_vad.errors import NovaError
from nova_vad.monitoring.recorder_clock import StreamClock
from nova_vad.monitoring.recorder_https import HlsDownloader
from nova_vad.monitoring.urls import UNTRUSTED_CERTIFICATE, SecretUrl, describe_request_error
from nova_vad.video.containers import get_format_name
from nova_vad.video.packets import get_header_fps, has_timestamps

MAX_KEYFRAME_INTERVAL_S = 60
# A playlist can name any URL, so local files and formats that open them are excluded.
ALLOWED_PROTOCOLS = "http,https,httpproxy,tcp,tls,crypto"
ALLOWED_FORMATS = (
    "rtsp,hls,mpegts,mov,matroska,avi,flv,live_flv,mpjpeg,mjpeg,jpeg_pipe,h264,hevc,"
    "aac,ac3,mp3,webvtt"  # the other renditions of HLS
)
RECORDABLE_CODECS = ("h264", "hevc", "mjpeg", "mpeg4", "mpeg2video", "vp9", "av1")  # MP4 holds them
JPEG_FORMATS = ("mpjpeg", "mjpeg", "jpeg_pipe")  # FFmpeg invents timestamps at 25 fps for these
MAX_DECLARED_FILE_BYTES = 2 * 10**9  # a live stream may declare the largest 32-bit length
TLS_REMEDY = ". If its certificate is self-signed, pass --no-verify-tls"
PROBE_DURATION_S = 2  # FLV, and a stream with a silent track, take all of it


class StreamError(NovaError):
    """Why a stream cannot be recorded now. The message has no part of its URL."""


class TimedPacket(NamedTuple):
    """A frame's packet, its time on the connection's axis, and its `time.monotonic` at arrival."""

    packet: av.Packet
    time_s: float
    arrival_s: float


class StreamConnection:
    """The video of an open stream.

    Attributes:
        stream: The largest video stream.
        is_file: Whether the server declared an end.
        clock: The time axis of `read_packets`.
    """

    def __init__(self, container: InputContainer, timeout_s: float) -> None:
        self._container, self._timeout_s = container, timeout_s
        format_name = get_format_name(container)
        if format_name in ("hls", "rtsp"):
            self.is_file = bool(container.duration)
        else:
            self.is_file = 0 < (container.size or 0) < MAX_DECLARED_FILE_BYTES
        if self.is_file and format_name == "jpeg_pipe":
            raise StreamError("it is a single image. Pass the URL of the camera's video stream")
        self.stream = _select_stream(container)
        is_untimed = format_name in JPEG_FORMATS or not has_timestamps(container)
        # FFmpeg counts RTP time from the first packet, but gives that packet no timestamp.
        # Without B-frames, the next packet's implies it.
        self._starts_at_zero = format_name == "rtsp" and self.stream.codec_context.has_b_frames
        self._uses_arrival_times = is_untimed and not self.is_file
        self.clock = StreamClock(1 / get_header_fps(container, self.stream), self.is_file)

    def read_packets(self) -> Iterator[TimedPacket]:
        """Read the stream until the server ends it.

        Yields:
            Each packet that can be decoded from the last keyframe on, starting with a keyframe.

        Raises:
            StreamError: If reading fails, or keyframes are too rare.
        """
        keyframe_time_s = None
        try:
            for packet in self._container.demux(self.stream):
                if not packet.size:
                    continue
                arrival_s = time.monotonic()
                pts_s, dts_s = self._get_timestamps(packet, arrival_s)
                time_s = self.clock.add_packet(pts_s, dts_s, packet.is_keyframe, arrival_s)
                if packet.is_keyframe:
                    keyframe_time_s = time_s
                elif not self.is_file and time_s - (keyframe_time_s or 0) > MAX_KEYFRAME_INTERVAL_S:
                    raise _create_keyframe_error()
                # In an open GOP, frames that precede their keyframe refer to the previous GOP.
                if keyframe_time_s is not None and (time_s >= keyframe_time_s or pts_s == dts_s):
                    yield TimedPacket(packet, time_s, arrival_s)
        except av.FFmpegError as error:
            if error.errno != errno.EIO:  # how an HTTP response without a length ends
                raise StreamError(_describe_ffmpeg_error(error, self._timeout_s)) from None
        if keyframe_time_s is None:
            raise _create_keyframe_error()

    def _get_timestamps(self, packet: av.Packet, arrival_s: float) -> list[float | None]:
        if self._uses_arrival_times:
            return [arrival_s, arrival_s]
        is_at_zero, self._starts_at_zero = self._starts_at_zero and packet.pts is None, False
        if is_at_zero:
            return [0, None]
        time_base = float(packet.time_base)
        return [None if ticks is None else ticks * time_base for ticks in (packet.pts, packet.dts)]


@contextmanager
def connect(url: SecretUrl, timeout_s: float, verify_tls: bool) -> Iterator[StreamConnection]:
    """Open a stream.

    Args:
        url: An RTSP, RTSPS, HTTP or HTTPS URL.
        timeout_s: For connecting, and for each read from the socket.
        verify_tls: Whether the server's certificate must be trusted.

    Yields:
        The connection.

    Raises:
        StreamError: If it cannot be opened, or has no video that can be recorded.
    """
    # Which options apply depends on the format and on redirects, which only opening reveals.
    warnings.filterwarnings("ignore", category=av.error.UnusedOptionWarning, module=__name__)
    address, options = url.reveal(), _build_options(url, timeout_s, verify_tls)
    downloader: HlsDownloader | None = None
    if url.scheme == "https" and ".m3u8" in url.path.lower():
        downloader = HlsDownloader(url, timeout_s, verify_tls)
        address = downloader.resolve_playlist_url()
        options |= {"http_persistent": "0", "http_multiple": "0"}  # these need FFmpeg's client
    try:
        container = av.open(
            address,
            options={"max_pixels": str(limits.MAX_FRAME_PIXELS)},
            container_options=options,
            io_open=downloader.open_url if downloader else None,
            timeout=3 * timeout_s,  # HLS also waits for the playlist's next entry
        )
    except av.FFmpegError as error:
        cause = _describe_ffmpeg_error(error, timeout_s)
        if downloader and downloader.error:
            cause = _describe_download_error(downloader.error, timeout_s)
        elif error.errno == errno.EIO:  # FFmpeg has one code for these causes
            is_verified = verify_tls and url.scheme.endswith("s")
            cause = "its host name is unknown, or the connection failed"
            cause += TLS_REMEDY if is_verified else ""
        raise StreamError(cause) from None
    with container:
        yield StreamConnection(container, timeout_s)


def _build_options(url: SecretUrl, timeout_s: float, verify_tls: bool) -> dict[str, str]:
    timeout_us = str(round(timeout_s * 1e6))
    options = {
        "protocol_whitelist": ALLOWED_PROTOCOLS,
        "format_whitelist": ALLOWED_FORMATS,
        "analyzeduration": str(PROBE_DURATION_S * 10**6),
        "fpsprobesize": "0",
        "timeout": timeout_us,
        "tls_verify": str(int(verify_tls)),
    }
    if ca_file := ssl.get_default_verify_paths().cafile:  # PyAV's own default is Red Hat's path
        options["ca_file"] = ca_file
    if url.scheme.startswith("rtsp"):
        return options | {"rtsp_transport": "tcp", "allowed_media_types": "video"}
    return options | {"rw_timeout": timeout_us, "live_start_index": "-1"}


def _select_stream(container: InputContainer) -> av.VideoStream:
    if not (streams := container.streams.video):
        raise StreamError("it has no video")
    recordable_streams = [
        stream
        for stream in streams
        if stream.codec_context and stream.codec_context.codec.canonical_name in RECORDABLE_CODECS
    ]
    if not recordable_streams:
        raise StreamError("its codec cannot be recorded. Set the camera to H.264, H.265 or MJPEG")
    stream = max(recordable_streams, key=lambda item: item.codec_context.width)
    for other_stream in container.streams:
        if other_stream.index != stream.index:  # or HLS would download every variant
            other_stream.discard = av.stream.Discard.all
    return stream


def _create_keyframe_error() -> StreamError:
    return StreamError(
        f"it sent no keyframe before it ended, or for {MAX_KEYFRAME_INTERVAL_S} s. Set the "
        "camera's keyframe (I-frame) interval to a few seconds"
    )


def _describe_download_error(error: Exception, timeout_s: float) -> str:
    if isinstance(error, NovaError):
        return str(error).removesuffix(".")
    cause = describe_request_error(error, timeout_s)
    return cause + TLS_REMEDY if cause == UNTRUSTED_CERTIFICATE else cause


def _describe_ffmpeg_error(error: av.FFmpegError, timeout_s: float) -> str:
    match error:
        case av.error.HTTPUnauthorizedError():
            return "the user name or password is wrong or missing (401)"
        case av.error.HTTPForbiddenError():
            return "access is forbidden (403). Check the password and the user's permissions"
        case av.error.HTTPNotFoundError():
            return "the server has no stream at this path (404). Check the URL after the port"
        case av.error.HTTPBadRequestError():
            return "the server rejected the request (400). Check the URL after the port"
        case ConnectionRefusedError():
            return "the connection was refused. Check the host and the port"
        case TimeoutError():
            return f"it sent nothing for {timeout_s:g} s"
        case av.error.EOFError():
            return "the server closed the connection"
        case av.error.InvalidDataError() | av.error.ArgumentError():
            return (
                "it is not a supported video stream. Check the scheme and the port, and that the "
                "URL is not that of a web page or a single image"
            )
    return str(error.strerror)
