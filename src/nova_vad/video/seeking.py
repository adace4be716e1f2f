"""Decode a part of a video, with the frames and times that `decode` gives from its start."""

from collections.abc import Iterator
from functools import cached_property
from itertools import chain, dropwhile, islice
from pathlib import Path

import av
import numpy as np
from numpy.typing import NDArray

from nova_vad import limits
from nova_vad.video.containers import get_format_name, open_video
from nova_vad.video.damage import StreamReader
from nova_vad.video.decoding import Frame, decode
from nova_vad.video.errors import VideoError
from nova_vad.video.frame_directories import DEFAULT_DIRECTORY_FPS, list_frame_files
from nova_vad.video.images import read_image
from nova_vad.video.packets import get_header_fps, read_packet_timestamps
from nova_vad.video.timestamps import FrameClock

# In other formats, such as MPEG-PS and raw streams, a frame's time depends on the frames before it.
SEEKABLE_FORMATS = ("mov", "matroska", "avi", "mpegts", "flv", "asf")
# A seek can end after its target, so it is repeated this many seconds earlier.
SEEK_MARGINS_S = (1, 4, 16, 64, 256)
TIME_TOLERANCE_S = 0.001  # displayed times are rounded to 1 ms
MATCH_TOLERANCE_S = 1e-5  # between two computations of one frame's time


class SeekingDecoder:
    """Reads frames from anywhere in one video. Where a seek is inexact, it decodes from the start.

    Every method raises `VideoError` if the video cannot be decoded.

    Args:
        path: A video file or a frame directory.
        fps: The frame rate of a frame directory. Ignored for a file.
    """

    def __init__(self, path: Path, fps: float | None = None) -> None:
        self.path, self._fps = path, fps or DEFAULT_DIRECTORY_FPS
        self._frames: Iterator[Frame] | None = None
        self._next_index = 0  # of `_frames`

    @cached_property
    def first_frame(self) -> Frame:
        """The frame with index 0."""
        return next(self._decode_from_start())

    def read_frame_at(self, time_s: float) -> Frame:
        """Return the frame on screen at `time_s`, or the nearest one outside the video."""
        time_s += TIME_TOLERANCE_S
        frames = self._seek(time_s - self.first_frame.time) or self._decode_from_start()
        displayed_frame = next(frames)
        for frame in frames:
            if frame.time > time_s:
                break
            displayed_frame = frame
        return displayed_frame

    def read_frames(self, indices: range, times: NDArray[np.floating]) -> Iterator[Frame]:
        """Decode consecutive frames. A call invalidates the iterator of the previous one.

        Args:
            indices: Frame indices, as counted in `decode`.
            times: The times of all frames in seconds, of shape (T,).

        Yields:
            The frames of `indices` that the video has.
        """
        if self._frames is None or self._next_index > indices.start:
            self._frames, self._next_index = self._decode_from_start(), 0
        if self._next_index < indices.start and (position := self._seek_index(indices, times)):
            self._frames, self._next_index = position
        for frame in islice(self._frames, indices.stop - self._next_index):
            self._next_index += 1
            if self._next_index > indices.start:
                yield frame

    def _decode_from_start(self) -> Iterator[Frame]:
        return decode(self.path, threads=0, on_damage=lambda message: None, fps=self._fps)

    def _seek_index(
        self, indices: range, times: NDArray[np.floating]
    ) -> tuple[Iterator[Frame], int] | None:
        """Return frames that start at or before `indices`, and the index of the first."""
        if not (frames := self._seek(float(times[indices.start] - times[0]))):
            return None
        frame = next(frames)
        time = frame.time - self.first_frame.time + times[0]
        start, stop = times.searchsorted([time - MATCH_TOLERANCE_S, time + MATCH_TOLERANCE_S])
        is_identified = stop == start + 1 and start <= indices.start
        return (chain([frame], frames), int(start)) if is_identified else None

    def _seek(self, offset_s: float) -> Iterator[Frame] | None:
        """Return frames that start at most `offset_s` after the first, unless no seek is exact."""
        if self.path.is_dir():
            return self._decode_images(offset_s)
        for margin_s in SEEK_MARGINS_S:
            if offset_s <= margin_s or not self._is_seekable:
                break
            frames = self._decode_from_keyframe(offset_s - margin_s)
            try:
                keyframe = next(frames, None)
            except VideoError, av.FFmpegError:  # the seek failed, or ended after the last keyframe
                continue
            if keyframe and keyframe.time - self.first_frame.time <= offset_s:
                return chain([keyframe], frames)
        return None

    @cached_property
    def _is_seekable(self) -> bool:
        """Whether each frame's time is its own timestamp minus a constant."""
        with open_video(self.path) as (container, stream):
            format_name = get_format_name(container)
            if (
                format_name not in SEEKABLE_FORMATS
                or self.first_frame.raw.best_effort_timestamp is None
                or (self.first_frame.raw.pts is None and stream.codec_context.has_b_frames)
            ):
                return False
            if format_name == "mov":  # which avoids reading the whole file
                dts = np.fromiter((entry.timestamp for entry in stream.index_entries), float)
            else:
                _, dts = read_packet_timestamps(self.path, container, stream)
        # Where the DTS decreases, another recording was concatenated.
        return not (np.diff(dts[~np.isnan(dts)]) < 0).any()

    def _decode_from_keyframe(self, offset_s: float) -> Iterator[Frame]:
        origin = self.first_frame.raw.best_effort_timestamp or 0
        with open_video(self.path) as (container, stream):
            time_base, codec = float(stream.time_base or 1), stream.codec_context
            codec.options = {"max_pixels": str(limits.MAX_FRAME_PIXELS)}
            codec.thread_count, codec.thread_type = 0, "AUTO"
            clock = FrameClock(get_header_fps(container, stream))
            start_time: float | None = None
            container.seek(origin + int(offset_s / time_base), stream=stream)
            raw_frames = StreamReader(self.path, container, stream).read_frames()
            for raw in dropwhile(lambda raw: not raw.key_frame, raw_frames):
                ticks = raw.best_effort_timestamp
                timestamp = None if ticks is None else (ticks - origin) * time_base
                if start_time is None:
                    if timestamp is None:
                        return
                    start_time = self.first_frame.time + timestamp
                time = start_time + clock.add_frame(timestamp)
                yield Frame(time, raw, self.first_frame.converter)

    def _decode_images(self, offset_s: float) -> Iterator[Frame]:
        files = list_frame_files(self.path)
        start = int(np.clip(offset_s * self._fps, 0, len(files) - 1))
        for index in range(start, len(files)):
            yield Frame(index / self._fps, read_image(files[index]), self.first_frame.converter)
