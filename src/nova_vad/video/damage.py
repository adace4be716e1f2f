"""Decode a video stream and assess its damage: minor damage is reported, major damage raises."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer

from nova_vad import limits
from nova_vad.video.containers import get_format_name
from nova_vad.video.errors import VideoError, create_limit_error, create_unfinished_error
from nova_vad.video.packets import count_frames_beyond_duration, read_packets
from nova_vad.video.timestamps import find_gaps, find_pauses

# A video is rejected if its decoding errors exceed both of these.
MAX_ERROR_COUNT = 10
MAX_ERRORS_PER_PACKET = 0.1
FORMATS_WITH_DURATION = ("matroska", "avi", "flv", "asf")  # their header declares the duration
MAX_MISSING_SECONDS = 0.5  # at the end of those formats
FORMATS_WITH_SIZE = ("mov", "matroska", "avi")  # `open_video` has checked their size
MAX_MATROSKA_HEADER_BYTES = 128  # upper bound for the headers between two blocks
# After a corrupt byte range in a GIF, FFmpeg returns all remaining frames as one packet. Only the
# blocks that start them reveal the loss.
GIF_FRAME_START = re.compile(rb"\x21\xf9\x04....\x00\x2c", re.DOTALL)


class StreamReader:
    """Decodes one video stream, and records all evidence of damage.

    Args:
        path: The video file, for messages.
        container: The open container, positioned at its start.
        stream: The stream of `container` to decode.

    Attributes:
        first_keyframe_dts: In the stream's time base. None until a keyframe has been read.
    """

    def __init__(self, path: Path, container: InputContainer, stream: av.VideoStream) -> None:
        self._path, self._container, self._stream = path, container, stream
        self._format_name = get_format_name(container)
        self._error_indices: list[int] = []  # for each error, the number of frames before it
        self._packet_count = self._frame_count = self._gif_frame_count = self._end_offset = 0
        self._demuxed_seconds = 0.0  # comparable with the duration in the header
        self._is_interlaced = self._has_skipped_data = False
        self._last_packet_duration = 0.0
        self.first_keyframe_dts: int | None = None

    def read_frames(self) -> Iterator[av.VideoFrame]:
        """Decode the stream from start to end.

        Yields:
            Every decodable frame, in presentation order.

        Raises:
            VideoError: If the file grows or exceeds the pixel limit; and, after the last frame,
                if it is truncated or has no decodable frame.
        """
        last_packet = None
        for packet in read_packets(self._path, self._container):
            self._record_packet(packet)
            if packet.stream_index == self._stream.index:
                yield from self._decode_packet(last_packet := packet)
        yield from self._decode_packet(None)
        if last_packet is None or not self._frame_count:
            raise VideoError(
                f"No frame of {self._path} can be decoded: it is damaged, encrypted, or past the "
                f"limit of {limits.MAX_FRAME_PIXELS:,} pixels a frame. Export it again as MP4."
            )
        if self._is_last_frame_truncated(last_packet):
            raise create_unfinished_error(self._path, "it ends in the middle of a frame")

    def count_expected_frames(self) -> int:
        """Count the frames that the index and the packets imply. Call after `read_frames`.

        Returns:
            At least the number of decoded frames. Any excess was lost.
        """
        # In these streams a packet may hold one field, or a reference frame that is not displayed.
        is_inexact = self._is_interlaced or self._stream.codec_context.name == "vp8"
        index_count = len(self._stream.index_entries) if self._format_name == "avi" else 0
        count = 0 if is_inexact else max(index_count, self._packet_count, self._gif_frame_count)
        hidden_count = count_frames_beyond_duration(self._path, self._stream)
        return max(count, self._frame_count) + hidden_count

    def report_damage(self, times: Sequence[float], fps: float, start_time: float) -> Iterator[str]:
        """Describe the damage that `read_frames` encountered.

        Store entries keep these messages as text, and `errors.FRAME_LOSS_PHRASES` matches them.

        Args:
            times: The time of each decoded frame, in seconds since the first.
            fps: The frame rate.
            start_time: The first frame's time, which is added to the times in messages.

        Yields:
            One message for each kind of damage.

        Raises:
            VideoError: If the video is truncated or too damaged to use.
        """
        path, error_count = self._path, len(self._error_indices)
        expected_count, declared_seconds = self.count_expected_frames(), self._get_header_duration()
        lost_count = expected_count - self._frame_count
        missing_seconds = declared_seconds - self._demuxed_seconds
        has_duration = self._format_name in FORMATS_WITH_DURATION
        if has_duration and missing_seconds > max(MAX_MISSING_SECONDS, 2 / fps):
            raise create_unfinished_error(path, f"the last {missing_seconds:.1f} s are missing")
        loss = f"{lost_count:,} of its {expected_count:,} frames could not be decoded"
        if error_count > max(MAX_ERROR_COUNT, MAX_ERRORS_PER_PACKET * self._packet_count):
            raise self._create_damage_error(
                f"{error_count:,} errors in {self._packet_count:,} packets"
            )
        if lost_count > self._frame_count:
            raise self._create_damage_error(loss)
        if error_count:
            time = start_time + times[max(0, self._error_indices[0] - 1)]
            detail = ": an unreadable stretch was skipped" if self._has_skipped_data else ""
            yield f"{path} is damaged near {time:.1f} s{detail} (error count: {error_count:,})."
        if lost_count:
            yield f"{path}: {loss} and have no score. The frames after them get lower numbers."
        elif gap_ends := self._find_suspicious_gaps(times):
            start, end = start_time + times[gap_ends[0] - 1], start_time + times[gap_ends[0]]
            yield (
                f"{path} has no frames between {start:.2f} and {end:.2f} s "
                f"(gap count: {len(gap_ends):,}). They were lost, or never recorded."
            )
        elif missing_seconds > self._get_duration_tolerance(fps):
            yield f"{path} shows {missing_seconds:.2f} s less than its header says."
        elif (excess := self._compute_index_duration() - declared_seconds) > max(0.15, 3 / fps):
            yield f"{path} lasts {excess:.2f} s longer than its header says. Times may be wrong."

    def _create_damage_error(self, evidence: str) -> VideoError:
        return VideoError(
            f"{self._path} is too damaged to use: {evidence}. Copy it again, or recover the "
            "decodable frames with `ffmpeg -i FILE repaired.mp4`."
        )

    def _record_packet(self, packet: av.Packet) -> None:
        time_base = float(packet.time_base or 0)
        start = (packet.pts or packet.dts or 0) * time_base
        duration = (packet.duration or 0) * time_base
        is_displayed = packet.stream_index == self._stream.index and not packet.is_discard
        self._packet_count += is_displayed
        if self.first_keyframe_dts is None and is_displayed and packet.is_keyframe:
            self.first_keyframe_dts = packet.dts
        if is_displayed and packet.is_corrupt:
            self._error_indices.append(self._frame_count)
        # The Matroska demuxer skips corrupt data without an error, leaving a gap in bytes and time.
        has_byte_gap = 0 < self._end_offset < (packet.pos or 0) - MAX_MATROSKA_HEADER_BYTES
        has_time_gap = start - self._demuxed_seconds > duration / 2
        if self._format_name == "matroska" and has_byte_gap and has_time_gap:
            self._error_indices.append(self._frame_count)
            self._has_skipped_data = True
        if self._format_name == "gif":
            self._gif_frame_count += len(GIF_FRAME_START.findall(bytes(packet)))
        self._end_offset = max(self._end_offset, packet.pos or 0) + packet.size
        self._last_packet_duration = duration
        if self._format_name == "mov":  # a corrupt index can mark any frame as discarded
            self._demuxed_seconds += duration * is_displayed
        else:  # the audio may be longer than the video
            self._demuxed_seconds = max(self._demuxed_seconds, start + duration)

    def _decode_packet(self, packet: av.Packet | None) -> Iterator[av.VideoFrame]:
        codec = self._stream.codec_context
        try:
            for frame in codec.decode(packet):
                if frame.is_corrupt or frame.decode_error_flags:
                    self._error_indices.append(self._frame_count)
                self._frame_count += 1
                self._is_interlaced = self._is_interlaced or frame.interlaced_frame
                yield frame
        except av.FFmpegError:
            self._error_indices.append(self._frame_count)
            self._has_skipped_data = True
        if codec.width * codec.height > limits.MAX_FRAME_PIXELS:
            limit = f"{limits.MAX_FRAME_PIXELS:,} pixels a frame"
            raise create_limit_error(self._path, limit, "Scale it down")

    def _is_last_frame_truncated(self, last_packet: av.Packet) -> bool:
        size = self._container.size or 0
        if self._format_name in FORMATS_WITH_SIZE:
            return bool(self._error_indices) and not any(bytes(last_packet))
        if self._format_name == "yuv4mpegpipe":
            return self._end_offset != size
        # MPEG-TS is a sequence of packets that all have one of these lengths.
        position = last_packet.pos or 0
        remainders = [size % length for length in (188, 192, 204) if position % length == 0]
        if self._format_name == "mpegts" and remainders and all(remainders):
            return True
        # With reordering, up to `depth` frames are displayed after the file's last frame.
        depth, errors = self._stream.codec_context.reorder_depth, self._error_indices
        return bool(errors) and self._frame_count - errors[-1] <= depth + 1

    def _find_suspicious_gaps(self, times: Sequence[float]) -> Sequence[int]:
        """Return the frame index after each time gap that may be the only evidence of a loss."""
        if self._format_name in (*FORMATS_WITH_SIZE, "gif"):  # their structure reveals any loss
            return []
        gap_ends = find_gaps(times)
        # In MPEG-TS, a long loss would have broken the continuity counters.
        if self._format_name == "mpegts" and not self._error_indices:
            gap_ends = np.setdiff1d(gap_ends, find_pauses(times))
        # A repeated time means that the timestamps had only run ahead, as they do in MPEG-PS.
        return gap_ends[np.count_nonzero(np.diff(times) == 0) :].tolist()

    def _get_header_duration(self) -> float:
        if self._format_name == "mov":
            return float((self._stream.duration or 0) * (self._stream.time_base or 0))
        is_declared = self._container.duration_estimation_method == "stream"
        return (self._container.duration or 0) / av.time_base if is_declared else 0

    def _compute_index_duration(self) -> float:
        """Return a lower bound, by an MP4's duration table, for the displayed frames' seconds."""
        entries = self._stream.index_entries
        if self._format_name != "mov" or len(entries) != self._stream.frames:
            return 0
        span = (entries[-1].timestamp - entries[0].timestamp) * (self._stream.time_base or 0)
        return min(float(span), self._demuxed_seconds)

    def _get_duration_tolerance(self, fps: float) -> float:
        """Return the largest error, in seconds, of the duration in an undamaged file's header."""
        if self._format_name == "mov" and self._packet_count < self._stream.frames:
            return 1.5 / fps  # an edit may start within a frame
        is_exact = self._format_name in ("matroska", "avi") and len(self._container.streams) == 1
        return 0.75 / fps if is_exact and self._last_packet_duration else max(0.15, 3 / fps)
