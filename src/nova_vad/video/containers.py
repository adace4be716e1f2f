"""Open a video file safely, select its main stream, and diagnose files that are not videos."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import av
from av.container import InputContainer

from nova_vad import limits
from nova_vad.video.errors import (
    VideoError,
    create_limit_error,
    create_unfinished_error,
    create_unreadable_error,
)

# Only self-contained formats: playlists and scripts would open other files or URLs. Audio formats
# are allowed so that the error can identify an audio file.
ALLOWED_FORMATS = (
    "mov,matroska,avi,asf,flv,live_flv,mpegts,mpeg,mpegvideo,ogg,mxf,dv,yuv4mpegpipe,nut,rm,gif,"
    "h264,hevc,m4v,obu,ivf,dhav,mjpeg,mpjpeg,jpeg_pipe,mp3,wav,flac,aac,ac3,aiff,amr"
)
DEMUXER_OPTIONS = {
    "format_whitelist": ALLOWED_FORMATS,
    "protocol_whitelist": "file",
    "fflags": "-genpts",  # generated timestamps are out of order for B-frames in AVI
}
IMAGE_CODECS = ("mjpeg", "png", "bmp", "webp")
THUMBNAIL_DISPOSITIONS = av.stream.Disposition.attached_pic | av.stream.Disposition.timed_thumbnails
END_MARKERS = {"mjpeg": b"\xff\xd9", "jpeg_pipe": b"\xff\xd9", "gif": b"\0;"}
# The seven bytes after this marker hold the size of the rest of the file.
MATROSKA_SEGMENT_MARKER = b"\x18\x53\x80\x67\x01"
MATROSKA_UNKNOWN_SIZE = 2**56 - 1


def get_format_name(container: av.container.Container) -> str:
    """Return the first of FFmpeg's names for the format of `container`.

    Args:
        container: An open container.

    Returns:
        For example "mov" for MP4 and QuickTime, or "matroska" for MKV and WebM.
    """
    return container.format.name.partition(",")[0]


@contextmanager
def open_video(path: Path, **options: str) -> Iterator[tuple[InputContainer, av.VideoStream]]:
    """Open a video file for reading.

    Args:
        path: The video file.
        **options: Additional options for FFmpeg's demuxer.

    Yields:
        The container and its main video stream.

    Raises:
        VideoError: If `path` is unreadable, too large, truncated or has no decodable video stream.
    """
    try:
        if (size := path.stat().st_size) > limits.MAX_VIDEO_FILE_BYTES:
            raise create_limit_error(path, f"{limits.MAX_VIDEO_FILE_BYTES // 2**40} TiB a file")
        if not path.is_file():
            raise VideoError(f"{path} is not a file. Pass a video that is saved on disk.")
        with path.open("rb") as file:
            head, tail = file.read(512), os.pread(file.fileno(), 4096, max(0, size - 4096))
    except OSError as error:
        raise create_unreadable_error(path, error) from None
    try:
        container = av.open(
            f"file:{path.absolute()}",
            options={"max_pixels": str(limits.MAX_FRAME_PIXELS)},
            container_options=DEMUXER_OPTIONS | options,
        )
    except av.FFmpegError:
        raise _create_open_error(path, head) from None
    with container:
        stream = _select_main_stream(path, container)
        format_name = get_format_name(container)
        if (
            (format_name == "mov" and _read_last_box_type(path) == b"moof")  # header without data
            or _is_index_beyond_end(stream, size)
            or _is_truncated(format_name, head, tail, size)
        ):
            raise create_unfinished_error(path, "its end is missing")
        yield container, stream


def list_footage_streams(container: InputContainer) -> list[av.VideoStream]:
    """List the video streams that the header does not identify as cover art or thumbnails.

    Args:
        container: An open container.

    Returns:
        The streams, in file order.
    """
    return [
        stream
        for stream in container.streams.video
        if not stream.disposition & THUMBNAIL_DISPOSITIONS and stream.frames != 1
    ]


def _may_be_still_image(stream: av.VideoStream) -> bool:
    if stream.frames:
        return stream.frames == 1
    return stream.codec_context is not None and stream.codec_context.name in IMAGE_CODECS


def _is_index_beyond_end(stream: av.VideoStream, size: int) -> bool:
    format_name = get_format_name(stream.container)
    if format_name == "mov" and (entries := stream.index_entries):
        return entries[-1].pos + entries[-1].size > size
    # FFmpeg shortens an AVI's duration by the fraction of its bytes that is missing.
    return format_name == "avi" and (stream.duration or 0) < stream.frames


def _read_last_box_type(path: Path) -> bytes:
    """Return the type of the last top-level box whose header is in an MP4 file."""
    box_type, position = b"", 0
    with path.open("rb") as file:
        while len(header := os.pread(file.fileno(), 16, position)) >= 8 and any(header):
            box_type, length = header[4:8], int.from_bytes(header[:4])
            length = int.from_bytes(header[8:]) if length == 1 else length
            if not 8 <= length <= limits.MAX_VIDEO_FILE_BYTES:  # 0 means the rest of the file
                break
            position += length
    return box_type


def _is_truncated(format_name: str, head: bytes, tail: bytes, size: int) -> bool:
    """Detect the truncations for which FFmpeg reports no error."""
    if format_name == "matroska":  # its duration does not reveal the loss of the last few frames
        prefix, marker, suffix = head.partition(MATROSKA_SEGMENT_MARKER)
        expected_size = len(prefix + marker) + 7 + int.from_bytes(suffix[:7])
        return size < expected_size < MATROSKA_UNKNOWN_SIZE
    if format_name in ("h264", "hevc", "mpegts", "ivf"):  # some copy tools preallocate the file
        return not any(tail[-204:] if format_name == "mpegts" else tail)
    return END_MARKERS.get(format_name, b"") not in tail[-16:]


def _create_open_error(path: Path, head: bytes) -> VideoError:
    if not head:
        return VideoError(f"{path} is empty (0 bytes). Copy it again, or exclude it.")
    if head[4:8] == b"ftyp" or not any(head):
        return VideoError(f"{path} is damaged, or still being recorded or copied: it has no index.")
    if all(byte >= 32 or byte in b"\t\n\r" for byte in head):
        return VideoError(
            f"{path} is text, not a video; it starts with {head[:40].decode(errors='replace')!r}. "
            "Download the video again. Playlists are never followed: pass their videos instead."
        )
    return VideoError(
        f"{path} is damaged, or is not in a supported video format. If another program plays it, "
        "export it as MP4; otherwise exclude it."
    )


def _select_main_stream(path: Path, container: InputContainer) -> av.VideoStream:
    cover_art = av.stream.Disposition.attached_pic
    streams = [stream for stream in container.streams.video if not stream.disposition & cover_art]
    if not streams:
        content = "only audio" if container.streams.audio else "no video stream"
        raise VideoError(f"{path} contains {content}, so it has no frames to score. Exclude it.")
    if not (streams := [stream for stream in streams if stream.codec_context is not None]):
        raise VideoError(f"{path} uses a codec that cannot be decoded. Export it as H.264.")
    return max(streams, key=_rank_stream)


def _rank_stream(stream: av.VideoStream) -> tuple[bool, int, bool]:
    codec = stream.codec_context
    is_default = bool(stream.disposition & av.stream.Disposition.default)
    return not _may_be_still_image(stream), codec.width * codec.height, is_default
