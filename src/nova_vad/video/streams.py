"""How the main video stream relates to a file's other streams: its start, and further cameras."""

from collections import Counter
from contextlib import suppress
from pathlib import Path

import av
from av.container import InputContainer

from nova_vad.video.containers import list_footage_streams, open_video
from nova_vad.video.errors import VideoError
from nova_vad.video.packets import read_packets

# Audio priming and B-frame reordering delay the first frame by less than this.
MAX_CODEC_DELAY_SECONDS = 0.25
# A stream that starts more than this before the video uses an unrelated clock.
MAX_STREAM_LEAD_SECONDS = 3600


def compute_start_time(
    container: InputContainer,
    stream: av.VideoStream,
    first_frame: av.VideoFrame,
    first_keyframe_dts: int | None,
) -> float:
    """Compute the time at which a player displays the first decodable frame.

    A player's timeline starts with the earliest audio or video stream, decodable or not.

    Args:
        container: The open container.
        stream: Its main video stream.
        first_frame: The first frame that `stream` decodes to.
        first_keyframe_dts: Replaces the frame's PTS in formats that have none, such as AVI.

    Returns:
        Seconds; 0 if the frame is at most `MAX_CODEC_DELAY_SECONDS` late, or has no timestamp.
    """
    ticks = first_keyframe_dts if first_frame.pts is None else first_frame.pts
    if ticks is None or not stream.time_base:
        return 0.0
    timestamp = float(ticks * stream.time_base)
    stream_starts = (
        float(other.start_time * other.time_base)
        for other in (*container.streams.audio, *list_footage_streams(container))
        if other.start_time is not None and other.time_base
    )
    origin = min(
        (start for start in stream_starts if timestamp - start <= MAX_STREAM_LEAD_SECONDS),
        default=timestamp,
    )
    if timestamp - origin <= MAX_CODEC_DELAY_SECONDS:
        return 0.0
    # Timestamps that start near 0 are already playback times; others have a clock offset.
    return timestamp if abs(origin) <= MAX_CODEC_DELAY_SECONDS else timestamp - origin


def list_ignored_streams(path: Path) -> list[str]:
    """Describe each further camera stream of a file, since only the main stream is scored.

    Nothing is decoded. Cover art and thumbnails are not camera streams.

    Args:
        path: A video file or a frame directory.

    Returns:
        One message with a remedy for each ignored stream. It is empty for a directory, and for an
        unreadable video, whose error `decode` reports.
    """
    with suppress(VideoError):
        if not path.is_dir():
            with open_video(path) as (container, main_stream):
                return [
                    f"{path} has a further video {_describe_stream(stream)} that is not scored; "
                    f"only {_describe_stream(main_stream)} is. To score it, extract it with "
                    f"`ffmpeg -i FILE -map 0:{stream.index} -c copy camera{stream.index}.mkv`."
                    for stream in _find_other_cameras(path, container, main_stream)
                ]
    return []


def _find_other_cameras(
    path: Path, container: InputContainer, main_stream: av.VideoStream
) -> list[av.VideoStream]:
    """Return the other video streams with several frames, counted if the header has no count."""
    streams = [
        stream for stream in list_footage_streams(container) if stream.index != main_stream.index
    ]
    frame_counts = Counter({stream.index: stream.frames for stream in streams})
    packets = read_packets(path, container)
    while any(frame_counts[stream.index] < 2 for stream in streams):
        if (packet := next(packets, None)) is None:
            break
        frame_counts[packet.stream_index] += 1
    return [stream for stream in streams if frame_counts[stream.index] > 1]


def _describe_stream(stream: av.VideoStream) -> str:
    codec = stream.codec_context
    details = "unsupported codec" if codec is None else f"{codec.width}x{codec.height} {codec.name}"
    return f"stream {stream.index} ({details})"
