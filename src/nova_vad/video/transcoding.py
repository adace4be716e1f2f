"""Convert a video to an MP4 that browsers play, with each frame at the time that `decode` gives.

Browsers disagree on the timeline of a file that starts after 0, so a late first frame is displayed
from 0 on.
"""

import math
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from fractions import Fraction
from itertools import chain
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer, OutputContainer
from av.video.reformatter import VideoReformatter
from numpy.typing import NDArray

from nova_vad.utils.files import write_atomically
from nova_vad.video.containers import get_format_name, open_video
from nova_vad.video.decoding import Frame, decode
from nova_vad.video.frames import FrameConverter
from nova_vad.video.packets import read_packet_timestamps, read_packets

# The combinations of file extension, container and codec that every current browser plays.
BROWSER_FORMATS = {
    (".mp4", "mov", "h264"),
    (".m4v", "mov", "h264"),
    (".webm", "matroska", "vp8"),
    (".webm", "matroska", "vp9"),
}
BROWSER_PIXEL_FORMATS = ("yuv420p", "yuvj420p")
START_TOLERANCE_S = 0.001
DURATION_TOLERANCE_S = 0.25

MAX_SIDE_PIXELS = 640
KEYFRAME_INTERVAL_S = 2
ENCODER_OPTIONS = {"preset": "superfast", "crf": "28", "bf": "0"}
MAX_EXPORT_SIDE_PIXELS = 1920
EXPORT_ENCODER_OPTIONS = {"preset": "veryfast", "crf": "21", "bf": "0"}
# Values of FFmpeg's AVColorSpace.
BT709_COLORSPACE, UNSPECIFIED_COLORSPACE, BT601_COLORSPACE = 1, 2, 6


def get_playback_duration(path: Path, expected_seconds: float) -> float | None:
    """Check whether a browser plays a file as it is, with each frame at its time in `decode`.

    Args:
        path: A video file or a frame directory.
        expected_seconds: The time at which the last decoded frame ends.

    Returns:
        The duration that a browser reports, including audio, or None if a conversion is needed.

    Raises:
        VideoError: If `path` cannot be opened as a video.
    """
    if path.is_dir():
        return None
    with open_video(path) as (container, stream):
        codec, time_base = stream.codec_context, float(stream.time_base or 0)
        container_seconds = (container.duration or 0) / av.time_base
        stream_seconds = (stream.duration or 0) * time_base or container_seconds
        packets = _read_stream_packets(path, container, stream)
        is_playable = (
            (path.suffix.lower(), get_format_name(container), codec.name) in BROWSER_FORMATS
            and codec.pix_fmt in BROWSER_PIXEL_FORMATS
            and stream.index == container.streams.video[0].index
            and abs((stream.start_time or 0) * time_base) <= START_TOLERANCE_S
            and abs(stream_seconds - expected_seconds) <= DURATION_TOLERANCE_S
            and next((packet.is_keyframe for packet in packets), False)
        )
    return container_seconds if is_playable and container_seconds else None


def remux(source: Path, target: Path, times: NDArray[np.floating], fps: float) -> bool:
    """Copy an H.264 stream into an MP4 without re-encoding it, and without audio.

    Args:
        source: A video file or a frame directory.
        target: The MP4 file, which is replaced atomically.
        times: The frame times that `decode` gives, in seconds, of shape (T,).
        fps: The frame rate, which sets the last frame's duration.

    Returns:
        False if the stream cannot be copied. Nothing is written then.

    Raises:
        VideoError: If `source` cannot be read.
    """
    frame_indices = None if source.is_dir() else _read_frame_indices(source)
    if frame_indices is None or len(frame_indices) != len(times):
        return False
    time_base, positions = _choose_time_base(fps), np.arange(len(times))
    ticks = _convert_to_ticks(times, time_base)
    ticks[0] = 0
    pts = np.maximum.accumulate(ticks - positions) + positions  # strictly increasing
    # A packet's DTS must not exceed its PTS, even if it is stored after later frames.
    delay = int((positions - frame_indices).max())
    dts = np.concatenate([np.arange(-delay, 0), pts[: len(pts) - delay]])
    # Playback ends with the last packet, so its duration extends to the end of the last frame.
    durations = np.diff(dts, append=pts[-1] + math.ceil(1 / fps / time_base))
    with open_video(source) as (container, stream), _create_mp4(target, time_base) as output:
        output_stream = output.add_stream_from_template(stream)
        packets = _read_stream_packets(source, container, stream)
        for position, (packet, frame_index) in enumerate(zip(packets, frame_indices, strict=False)):
            packet.time_base, packet.duration = time_base, int(durations[position])
            packet.pts, packet.dts = int(pts[frame_index]), int(dts[position])
            packet.stream = output_stream
            output.mux(packet)
    return True


def transcode(source: Path, target: Path, fps: float, threads: int = 1) -> None:
    """Re-encode any video as H.264: upright, without audio, and at most 640 pixels on a side.

    Args:
        source: A video file or a frame directory.
        target: The MP4 file, which is replaced atomically.
        fps: The frame rate.
        threads: The number of threads for the decoder, and for the encoder.

    Raises:
        VideoError: If `source` cannot be decoded.
    """
    frames = decode(source, threads, on_damage=lambda message: None, fps=fps)
    first_frame = next(frames)
    size = compute_display_size(first_frame, MAX_SIDE_PIXELS)
    timed_frames = (
        (frame.time, frame.converter.scale_to_yuv(frame.raw, *size))
        for frame in chain([first_frame], frames)
    )
    encode_video(timed_frames, target, fps, ENCODER_OPTIONS | {"threads": str(threads)})


def encode_for_export(
    timed_frames: Iterable[tuple[float, Frame]],
    target: Path,
    fps: float,
    first_frames: Iterable[Frame] = (),
) -> None:
    """Encode frames of any sizes as H.264: upright, and at most 1,920 pixels on a side.

    Args:
        timed_frames: At least one pair of a time in seconds and a decoded frame.
        target: The MP4 file, which is replaced atomically.
        fps: The frame rate.
        first_frames: One frame of each source. The largest of these and the first of
            `timed_frames` sets the size. Frames of another shape get black bars.

    Raises:
        VideoError: If a frame cannot be decoded or converted.
    """
    timed_frames = iter(timed_frames)
    first = next(timed_frames)
    largest_frame = max(
        chain([first[1]], first_frames), key=lambda frame: frame.raw.width * frame.raw.height
    )
    scaler = _LetterboxScaler(largest_frame)
    images = ((time, scaler.scale_frame(frame)) for time, frame in chain([first], timed_frames))
    encode_video(images, target, fps, EXPORT_ENCODER_OPTIONS)


def encode_video(
    timed_frames: Iterable[tuple[float, av.VideoFrame]],
    target: Path,
    fps: float,
    options: dict[str, str],
) -> None:
    """Encode frames as H.264 in an MP4.

    Args:
        timed_frames: Pairs of a time in seconds and a YUV 4:2:0 frame, all of one size. The
            first frame is displayed from 0 on, whatever its time.
        target: The MP4 file, which is replaced atomically.
        fps: The frame rate, which sets the keyframe interval and the last frame's duration.
        options: Options for x264.
    """
    time_base, pts = _choose_time_base(fps), -1
    options = options | {"g": str(max(1, round(KEYFRAME_INTERVAL_S * fps)))}
    with _create_mp4(target, time_base) as output:
        stream = output.add_stream("libx264", Fraction(fps).limit_denominator(1001), options)
        codec = stream.codec_context
        for time, frame in timed_frames:
            if pts < 0:
                codec.width, codec.height = frame.width, frame.height
                codec.pix_fmt, codec.time_base = "yuv420p", time_base
                # For untagged video, browsers assume another colour matrix than FFmpeg does.
                is_tagged = frame.colorspace != UNSPECIFIED_COLORSPACE
                codec.colorspace = frame.colorspace if is_tagged else BT601_COLORSPACE
            pts = 0 if pts < 0 else max(pts + 1, int(_convert_to_ticks(time, time_base)))
            frame.pts, frame.time_base = pts, time_base
            frame.duration = max(1, round(1 / fps / time_base))
            frame.pict_type = av.video.frame.PictureType.NONE  # or x264 copies the source's type
            output.mux(stream.encode(frame))
        output.mux(stream.encode())


def compute_display_size(frame: Frame, max_side: int, enlarge: bool = False) -> tuple[int, int]:
    """Compute the upright size of a frame with square pixels.

    Args:
        frame: A decoded frame.
        max_side: The maximum length of the longer side, in pixels.
        enlarge: Whether to scale a smaller frame up to `max_side`.

    Returns:
        Width and height, both even as H.264 requires.
    """
    height, width, _ = frame.to_rgb().shape
    display_width = width * frame.pixel_aspect
    scale = min(math.inf if enlarge else 1, max_side / max(display_width, height))
    return _round_to_even(display_width * scale), _round_to_even(height * scale)


class _LetterboxScaler:
    """Converts frames to the size and the colour matrix of `reference`, without distortion."""

    def __init__(self, reference: Frame) -> None:
        self._size = compute_display_size(reference, MAX_EXPORT_SIDE_PIXELS)
        self._matrix = _get_matrix(reference.converter.scale_to_yuv(reference.raw, *self._size))
        self._source: tuple[FrameConverter, int, int] | None = None
        self._scaled_size = self._size  # of the frames of `_source`
        self._to_rgb, self._to_yuv = VideoReformatter(), VideoReformatter()

    def scale_frame(self, frame: Frame) -> av.VideoFrame:
        if (source := (frame.converter, frame.raw.width, frame.raw.height)) != self._source:
            self._source, self._scaled_size = source, self._compute_scaled_size(frame)
        image = frame.converter.scale_to_yuv(frame.raw, *self._scaled_size)
        if self._scaled_size == self._size and _get_matrix(image) == self._matrix:
            return image
        width, height = self._size
        left, top = (width - image.width) // 2, (height - image.height) // 2
        canvas = np.zeros((height, width, 3), np.uint8)
        pixels = self._to_rgb.reformat(image, format="rgb24").to_ndarray()
        canvas[top : top + image.height, left : left + image.width] = pixels
        return self._to_yuv.reformat(
            av.VideoFrame.from_ndarray(canvas, "rgb24"),
            format="yuv420p",
            dst_colorspace=self._matrix,
            dst_color_range="MPEG",
        )

    def _compute_scaled_size(self, frame: Frame) -> tuple[int, int]:
        width, height = compute_display_size(frame, MAX_EXPORT_SIDE_PIXELS)
        scale = min(self._size[0] / width, self._size[1] / height)
        return _round_to_even(width * scale), _round_to_even(height * scale)


def _get_matrix(image: av.VideoFrame) -> str:
    return "ITU709" if image.colorspace == BT709_COLORSPACE else "ITU601"


def _round_to_even(length: float) -> int:
    return 2 * max(1, round(length / 2))


def _read_stream_packets(
    path: Path, container: InputContainer, stream: av.VideoStream
) -> Iterator[av.Packet]:
    packets = read_packets(path, container)
    return (packet for packet in packets if packet.stream_index == stream.index)


def _read_frame_indices(source: Path) -> NDArray[np.intp] | None:
    """Return each packet's frame index, or None unless the video is H.264 that can be copied."""
    with open_video(source) as (container, stream):
        codec = stream.codec_context
        has_hidden_frames = any(entry.is_discard for entry in stream.index_entries)
        if codec.name != "h264" or codec.pix_fmt not in BROWSER_PIXEL_FORMATS or has_hidden_frames:
            return None
        pts, dts = read_packet_timestamps(source, container, stream)
        if (np.diff(dts) < 0).any():  # concatenated recordings, which may differ in size
            return None
        if np.isnan(pts).any():  # without PTS, only decoding gives the order of B-frames
            return None if codec.has_b_frames else np.arange(len(pts))
        return pts.argsort(kind="stable").argsort()


@contextmanager
def _create_mp4(target: Path, time_base: Fraction) -> Iterator[OutputContainer]:
    options = {"movflags": "+faststart", "video_track_timescale": str(time_base.denominator)}
    # `target` is replaced by a rename, so nothing is written through a link.
    with (
        write_atomically(target) as temporary,
        av.open(f"file:{temporary}", "w", "mp4", container_options=options) as output,
    ):
        yield output


def _choose_time_base(fps: float) -> Fraction:
    """Return 1 ms unless `fps` needs less, since MP4 cannot hold a pause of over 2**31 ticks."""
    return Fraction(1, 1000 * math.ceil(fps / 250))


def _convert_to_ticks(
    seconds: NDArray[np.floating] | float, time_base: Fraction
) -> NDArray[np.int64]:
    """Round down, so that seeking to a frame's time displays that frame."""
    return np.asarray(seconds * time_base.denominator + 1e-3).astype(np.int64)
