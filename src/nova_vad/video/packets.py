"""Read frame timestamps and counts from a video's packets and index, without decoding."""

from collections.abc import Iterator
from math import isnan
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer
from numpy.typing import NDArray

from nova_vad.video.containers import get_format_name, open_video
from nova_vad.video.errors import create_growing_file_error, create_unfinished_error
from nova_vad.video.timestamps import DEFAULT_FPS

# An encoder without a configured frame rate writes its clock rate, such as 1,000 or 90,000.
MIN_CLOCK_RATE = 1000


def read_packets(path: Path, container: InputContainer) -> Iterator[av.Packet]:
    """Demux all streams.

    Args:
        path: The video file, for messages.
        container: The open container.

    Yields:
        Each non-empty packet, in file order.

    Raises:
        VideoError: As soon as the file's size changes or demuxing fails.
    """
    size = container.size
    try:
        for packet in container.demux():
            if container.size != size:
                raise create_growing_file_error(path)
            if packet.size:  # an empty packet would flush the decoder
                yield packet
    except av.FFmpegError as error:
        evidence = f"reading stopped with: {error.strerror}"
        raise create_unfinished_error(
            path, evidence, is_permanent=not isinstance(error, OSError)
        ) from None


def has_timestamps(container: InputContainer) -> bool:
    """Check whether a container's format stores timestamps.

    Args:
        container: The open container.

    Returns:
        False for raw streams, such as H.264 without a container.
    """
    return not container.format.flags & av.format.Flags.no_timestamps.value


def get_header_fps(container: InputContainer, stream: av.VideoStream) -> float:
    """Return the frame rate in the header, which applies only to frames without timestamps.

    Args:
        container: The open container.
        stream: Its video stream.

    Returns:
        Frames per second, or `DEFAULT_FPS` if the header has no plausible rate.
    """
    # In a raw stream, `average_rate` is only FFmpeg's default and `guessed_rate` can count fields.
    rate = stream.average_rate if has_timestamps(container) else stream.codec_context.framerate
    rate = rate or stream.guessed_rate
    return float(rate) if rate and rate < MIN_CLOCK_RATE else DEFAULT_FPS


def read_frame_timestamps(
    path: Path, container: InputContainer, stream: av.VideoStream
) -> Iterator[float | None]:
    """Read each frame's timestamp from the index or the packets.

    Args:
        path: The video file, for messages.
        container: The open container, positioned at its start.
        stream: Its video stream.

    Returns:
        Seconds in presentation order, with None for a frame that has no timestamp.

    Raises:
        VideoError: If `read_packets` does.
    """
    timestamps = _read_constant_rate_index(stream)
    if timestamps is None:
        pts, dts = read_packet_timestamps(path, container, stream)
        # Where the DTS decreases, another recording was concatenated.
        recording_indices = np.cumsum(np.diff(dts, prepend=np.nan) < 0)
        timestamps = dts if np.isnan(pts).any() else pts[np.lexsort((pts, recording_indices))]
    times = map(float, timestamps * float(stream.time_base or 0))
    return (None if isnan(time) else time for time in times)


def read_packet_timestamps(
    path: Path, container: InputContainer, stream: av.VideoStream
) -> NDArray[np.float64]:
    """Read the timestamps of a stream's packets, except those that an edit list discards.

    Args:
        path: The video file, for messages.
        container: The open container, positioned at its start.
        stream: Its video stream.

    Returns:
        PTS and DTS in file order, of shape (2, T), in the stream's time base. NaN where absent.

    Raises:
        VideoError: If `read_packets` does.
    """
    pairs = (
        (packet.pts, packet.dts)
        for packet in read_packets(path, container)
        if packet.stream_index == stream.index and not packet.is_discard
    )
    return np.fromiter(pairs, np.dtype((float, 2))).astype(float, copy=False).T


def count_frames_beyond_duration(path: Path, stream: av.VideoStream) -> int:
    """Count the frames that an MP4 declares but its corrupt index hides.

    An edit list hides frames too, but those lie within the track's declared duration.

    Args:
        path: The video file, which may be opened again without its edit list.
        stream: Its video stream.

    Returns:
        The number of hidden frames; 0 for other formats.

    Raises:
        VideoError: If `path` cannot be opened again.
    """
    if get_format_name(stream.container) != "mov":
        return 0
    entries = stream.index_entries
    stops = range(len(entries), 0, -1)
    displayed_stop = next((stop for stop in stops if not entries[stop - 1].is_discard), 0)
    if displayed_stop >= stream.frames:
        return 0
    with open_video(path, ignore_editlist="1") as (_, track):
        entries = track.index_entries
        in_range_count = sum(
            entry.timestamp - entries[0].timestamp <= (track.duration or 0) for entry in entries
        )
    return max(0, stream.frames - max(displayed_stop, in_range_count))


def _read_constant_rate_index(stream: av.VideoStream) -> NDArray[np.float64] | None:
    """Return the timestamps of a constant-rate MP4, which avoids reading the whole file."""
    if get_format_name(stream.container) != "mov":
        return None
    entries = stream.index_entries
    timestamps = np.fromiter((entry.timestamp for entry in entries if not entry.is_discard), float)
    return timestamps if len(np.unique(np.diff(timestamps))) == 1 else None
