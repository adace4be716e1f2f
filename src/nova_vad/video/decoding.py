"""Decode a video file, or a directory of numbered images, sequentially."""

import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from math import isclose
from pathlib import Path
from typing import NamedTuple

import av
from av.container import InputContainer

from nova_vad import limits
from nova_vad.video.containers import get_format_name, open_video
from nova_vad.video.damage import StreamReader
from nova_vad.video.errors import VideoError, create_limit_error, has_lost_frames
from nova_vad.video.frame_directories import DEFAULT_DIRECTORY_FPS, list_frame_files
from nova_vad.video.frames import Frame, FrameConverter
from nova_vad.video.images import read_image
from nova_vad.video.packets import (
    count_frames_beyond_duration,
    get_header_fps,
    has_timestamps,
    read_frame_timestamps,
)
from nova_vad.video.streams import compute_start_time
from nova_vad.video.timestamps import FrameClock, estimate_frame_rate

__all__ = [
    "Frame",
    "VideoError",
    "VideoInfo",
    "count_frames",
    "decode",
    "is_timing_inconsistent",
    "probe",
    "read_frame_size",
    "read_start_time",
]


class VideoInfo(NamedTuple):
    """Agrees with `decode`, unless packets are damaged or each holds one field of a frame."""

    fps: float
    estimated_frames: int


def probe(path: Path, fps: float | None = None) -> VideoInfo:
    """Estimate a video's frame rate and frame count without decoding it.

    Args:
        path: A video file or a frame directory.
        fps: The frame rate of a frame directory. Ignored for a file.

    Returns:
        The frame rate and the frame count.

    Raises:
        VideoError: If `path` is not a complete, readable video within the limits.
    """
    path = Path(path)
    if path.is_dir():
        return VideoInfo(fps or DEFAULT_DIRECTORY_FPS, len(list_frame_files(path)))
    with open_video(path) as (container, stream):
        header_fps = get_header_fps(container, stream)
        clock = FrameClock(header_fps)
        for timestamp in read_frame_timestamps(path, container, stream):
            _check_length(path, clock.add_frame(timestamp), len(clock.times))
    return VideoInfo(estimate_frame_rate(clock.times, header_fps), len(clock.times))


def decode(
    path: Path,
    threads: int = 1,
    on_damage: Callable[[str], None] | None = None,
    fps: float | None = None,
) -> Iterator[Frame]:
    """Decode every frame, in presentation order.

    Damage and some errors are detected only after the last frame, so publish no result until the
    iterator is exhausted.

    Args:
        path: A video file or a frame directory.
        threads: The number of decoder threads; 0 lets FFmpeg choose.
        on_damage: Called with each message about minor damage. The default logs a warning.
        fps: The frame rate of a frame directory. Ignored for a file.

    Returns:
        An iterator over the frames.

    Raises:
        VideoError: During iteration, if `path` is not a complete, readable video within the limits.
    """
    path = Path(path)
    if path.is_dir():
        return _decode_directory(path, fps or DEFAULT_DIRECTORY_FPS)
    return _decode_file(path, threads, on_damage or logging.getLogger(__name__).warning)


def count_frames(path: Path) -> int:
    """Count a video's frames by decoding it, since the count in a header is often wrong.

    Args:
        path: A video file or a frame directory.

    Returns:
        The number of frames that `decode` yields.

    Raises:
        VideoError: If `decode` does.
    """
    return sum(1 for _ in decode(path, on_damage=lambda message: None))


def read_frame_size(path: Path) -> tuple[int, int]:
    """Decode a video's first frame, and return the size that crops and masks refer to.

    Args:
        path: A video file or a frame directory.

    Returns:
        The width and height of the upright frame, in stored pixels.

    Raises:
        VideoError: If `path` cannot be opened as a video, or has no decodable frame.
    """
    return next(decode(path)).size


def read_start_time(path: Path) -> float:
    """Read a video up to its first decodable frame, and return that frame's time.

    Args:
        path: A video file or a frame directory.

    Returns:
        Seconds, as in `decode`. It is 0 unless the audio or undecodable frames come first.

    Raises:
        VideoError: If `path` cannot be opened as a video, or has no decodable frame.
    """
    if path.is_dir():
        return 0.0
    with open_video(path) as (container, stream):
        reader = _create_reader(path, container, stream, threads=1)
        first_frame = next(reader.read_frames())
        return compute_start_time(container, stream, first_frame, reader.first_keyframe_dts)


def is_timing_inconsistent(path: Path, times: Sequence[float], damage: Iterable[str]) -> bool:
    """Check a store entry of decoder version 1 against its video. Only a GIF is decoded.

    Such an entry can hold a raw stream at twice its rate, or an MP4 or a GIF whose lost frames
    were not detected.

    Args:
        path: A video file or a frame directory.
        times: The entry's frame times, in seconds.
        damage: The entry's damage messages.

    Returns:
        Whether the video contradicts `times` or `damage`.

    Raises:
        VideoError: If `path` cannot be opened as a video.
    """
    if path.is_dir():
        return False
    with open_video(path) as (container, stream):
        if not has_timestamps(container):
            header_fps = get_header_fps(container, stream)
            return not isclose(estimate_frame_rate(times, header_fps), header_fps, rel_tol=0.01)
        is_incomplete = count_frames_beyond_duration(path, stream) > 0
        if get_format_name(container) == "gif":
            reader = StreamReader(path, container, stream)
            is_incomplete = sum(1 for _ in reader.read_frames()) < reader.count_expected_frames()
    return is_incomplete and not has_lost_frames(damage)


def _create_reader(
    path: Path, container: InputContainer, stream: av.VideoStream, threads: int
) -> StreamReader:
    codec = stream.codec_context
    codec.options = {"max_pixels": str(limits.MAX_FRAME_PIXELS)}
    codec.thread_count, codec.thread_type = threads, "AUTO"
    return StreamReader(path, container, stream)


def _decode_file(path: Path, threads: int, on_damage: Callable[[str], None]) -> Iterator[Frame]:
    with open_video(path) as (container, stream):
        header_fps = get_header_fps(container, stream)
        clock, reader = FrameClock(header_fps), _create_reader(path, container, stream, threads)
        time_base, converter, start_time = float(stream.time_base or 0), None, 0.0
        for raw in reader.read_frames():
            timestamp = raw.best_effort_timestamp
            time = clock.add_frame(None if timestamp is None else timestamp * time_base)
            _check_length(path, time, len(clock.times))
            if converter is None:
                converter = FrameConverter(path, raw, float(stream.sample_aspect_ratio or 1))
                start_time = compute_start_time(container, stream, raw, reader.first_keyframe_dts)
            yield Frame(start_time + time, raw, converter)
        fps = estimate_frame_rate(clock.times, header_fps)
        for message in reader.report_damage(clock.times, fps, start_time):
            on_damage(message)


def _decode_directory(directory: Path, fps: float) -> Iterator[Frame]:
    files, converter = list_frame_files(directory), None
    _check_length(directory, (len(files) - 1) / fps, len(files))
    for index, file in enumerate(files):
        raw = read_image(file)
        converter = converter or FrameConverter(directory, raw, 1)
        yield Frame(index / fps, raw, converter)


def _check_length(path: Path, seconds: float, frame_count: int) -> None:
    if frame_count > limits.MAX_VIDEO_FRAMES:
        raise create_limit_error(path, f"{limits.MAX_VIDEO_FRAMES:,} frames")
    if seconds > limits.MAX_VIDEO_HOURS * 3600:
        raise create_limit_error(path, f"{limits.MAX_VIDEO_HOURS} hours")
