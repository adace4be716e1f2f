"""Write packets to a partial file that survives a kill, and publish it as an MP4.

A partial file is NUT, which needs no index or trailer and keeps each packet's exact timestamp.
Finished and interrupted ones are published by the same code.
"""

import errno
import logging
import os
import re
import shutil
import uuid
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer

from nova_vad.monitoring.retention import SegmentArchive
from nova_vad.video.timestamps import DEFAULT_FPS

logger = logging.getLogger(__name__)

PARTIAL_DIRECTORY_NAME = ".partial"
PARTIAL_STEM = re.compile(r"(?P<start_ms>\d+)-[\da-f]{32}")
TICKS_PER_SECOND = 90_000
TIME_BASE = Fraction(1, TICKS_PER_SECOND)
PLACEHOLDER_SIDE_PIXELS = 16
MIN_FREE_BYTES = 256 * 2**20  # for publishing, the event log and thumbnails


class PartialSegment:
    """The segment that is being recorded.

    Args:
        archive: Holds the camera's directory.
        camera: The camera's name.
        template: The stream whose packets are written.
        start_time: The estimated start in POSIX seconds, which applies after a kill.

    Raises:
        OSError: If the file cannot be created, or the disk is nearly full.
    """

    def __init__(
        self, archive: SegmentArchive, camera: str, template: av.VideoStream, start_time: float
    ) -> None:
        directory = _get_partial_directory(archive, camera)
        directory.mkdir(parents=True, exist_ok=True)
        if shutil.disk_usage(directory).free < MIN_FREE_BYTES:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), str(directory))
        self._path = directory / _build_partial_name(start_time)
        options = {"flush_packets": "1", "write_index": "1"}
        self._output = av.open(f"file:{self._path}", "w", "nut", container_options=options)
        self._stream = self._output.add_stream_from_template(template, opaque=True)
        self._stream.time_base = TIME_BASE
        codec = self._stream.codec_context
        if not codec.width:  # probing saw no keyframe; publishing reads the size from the first
            codec.width = codec.height = PLACEHOLDER_SIDE_PIXELS
        self._packet_count = 0

    def write_packet(self, packet: av.Packet, time_s: float) -> None:
        """Append a packet, which is displayed `time_s` after the segment's first frame."""
        # NUT stores no DTS. The muxer only requires one that increases and is at most the PTS.
        packet.pts = max(self._packet_count, round(time_s * TICKS_PER_SECOND))
        packet.dts, packet.duration = self._packet_count, 0
        packet.time_base, packet.stream = TIME_BASE, self._stream
        self._output.mux(packet)
        self._packet_count += 1

    def close(self, start_time: float) -> None:
        """Close the file, and name it after its final `start_time` in POSIX seconds."""
        self._output.close()
        if self._path.exists():  # the first packet creates it
            self._path.rename(self._path.with_name(_build_partial_name(start_time)))


def publish_partial_segments(archive: SegmentArchive, camera: str) -> Iterator[Path]:
    """Publish a camera's partial files, none of which may be open. A kill at any point is safe.

    Args:
        archive: Receives the segments.
        camera: The camera's name.

    Yields:
        Each new segment, oldest first.

    Raises:
        OSError: If one cannot be written. Its partial file stays for the next call.
    """
    directory = _get_partial_directory(archive, camera)
    for stem in sorted({path.stem for path in directory.glob("*")}):
        if not (match := PARTIAL_STEM.fullmatch(stem)):
            continue
        start_time = int(match["start_ms"]) / 1000
        partial_path, mp4_path = directory / f"{stem}.nut", directory / f"{stem}.mp4"
        if partial_path.exists():  # otherwise the MP4 is complete
            try:
                _convert_to_mp4(partial_path, mp4_path, camera, start_time)
            except (OSError, av.FFmpegError) as error:
                mp4_path.unlink(missing_ok=True)
                if isinstance(error, OSError):
                    raise
                message = "Camera %s: an unreadable partial segment was discarded (%s)."
                logger.warning(message, camera, error.strerror)
            partial_path.unlink()
        if mp4_path.exists():
            with av.open(f"file:{mp4_path}") as container:
                duration_s = (container.duration or 0) / av.time_base
            yield archive.add_segment(camera, mp4_path, start_time, duration_s)


def _get_partial_directory(archive: SegmentArchive, camera: str) -> Path:
    return archive.get_camera_directory(camera) / PARTIAL_DIRECTORY_NAME


def _build_partial_name(start_time: float) -> str:
    return f"{round(start_time * 1000)}-{uuid.uuid4().hex}.nut"


def _read_complete_packets(container: InputContainer) -> Iterator[av.Packet]:
    with suppress(av.error.InvalidDataError, av.error.EOFError):
        for packet in container.demux():
            # A closed file ends with its index. In another, the last packet may be incomplete.
            if (packet.pos or 0) + packet.size >= (container.size or 0):
                return
            if packet.size:
                yield packet


def _convert_to_mp4(source: Path, target: Path, camera: str, start_time: float) -> None:
    """Write `target` and sync it, unless `source` has no complete packet."""
    with av.open(f"file:{source}", format="nut") as container:
        timestamps = [
            round((packet.pts or 0) * packet.time_base * TICKS_PER_SECOND)
            for packet in _read_complete_packets(container)
        ]
    if not timestamps:
        return
    options = {"movflags": "+faststart", "video_track_timescale": str(TICKS_PER_SECOND)}
    with (
        av.open(f"file:{source}", format="nut") as container,
        av.open(f"file:{target}", "w", "mp4", container_options=options) as output,
    ):
        # These also make the content unique, so that no other video shares its store entry.
        start = datetime.fromtimestamp(start_time, UTC).isoformat()
        output.metadata.update(creation_time=start, title=f"{camera} {start}")
        stream = output.add_stream_from_template(container.streams.video[0], opaque=True)
        packets = _read_complete_packets(container)
        for timing, packet in zip(_compute_timing(timestamps), packets, strict=False):
            packet.pts, packet.dts, packet.duration = timing
            packet.time_base, packet.stream = TIME_BASE, stream
            output.mux(packet)
    with target.open("rb") as file:
        os.fsync(file.fileno())


def _compute_timing(timestamps: list[int]) -> list[list[int]]:
    """Return each packet's PTS, DTS and duration, from its PTS in decoding order."""
    positions = np.arange(len(timestamps))
    frame_indices = np.argsort(timestamps, kind="stable").argsort()
    pts = np.maximum.accumulate(np.sort(timestamps) - positions) + positions  # strictly increasing
    interval = int(np.median(np.diff(pts))) if len(pts) > 1 else int(TICKS_PER_SECOND / DEFAULT_FPS)
    # A packet's DTS must not exceed its PTS, even if it is stored after later frames.
    delay = int((positions - frame_indices).max())
    dts = np.concatenate([np.arange(-delay, 0) * interval, pts[: len(pts) - delay]])
    durations = np.diff(dts, append=dts[-1] + interval)
    return np.column_stack([pts[frame_indices], dts, durations]).tolist()
