"""Record a stream into segments, without re-encoding, and reconnect whenever it fails."""

import errno
import hashlib
import logging
import threading
import time
from collections.abc import Callable
from itertools import chain
from pathlib import Path
from typing import Self

import av

from nova_vad.errors import NovaError
from nova_vad.monitoring.recorder_clock import MAX_LIVE_SPEED, SegmentClock
from nova_vad.monitoring.recorder_input import StreamConnection, StreamError, TimedPacket, connect
from nova_vad.monitoring.recorder_segments import (
    MIN_FREE_BYTES,
    PartialSegment,
    publish_partial_segments,
)
from nova_vad.monitoring.retention import SegmentArchive
from nova_vad.monitoring.urls import StreamSource

logger = logging.getLogger(__name__)

DEFAULT_SEGMENT_S = 10
MIN_SEGMENT_S, MAX_SEGMENT_S = 1, 600
CUT_TOLERANCE_S = 0.02  # a keyframe that jitter makes this early still starts a segment
DEFAULT_TIMEOUT_S = 10
INITIAL_RETRY_DELAY_S, MAX_RETRY_DELAY_S = 1.0, 30.0
MIN_STABLE_CONNECTION_S = 2  # of footage, after which the delay is reset


class StreamRecorder:
    """Records one stream on a thread of its own, for the duration of a `with` block.

    It first publishes what a killed run left. Leaving the block publishes the current segment
    without waiting for the network.

    Args:
        source: The camera and its URL.
        archive: Receives the segments.
        segment_s: A segment ends at the first keyframe after this many seconds.
        on_segment: Called with each complete segment, in order. It must not block.
        verify_tls: Whether the certificate of an RTSPS or HTTPS server must be trusted.
        timeout_s: For connecting, and for each read.

    Attributes:
        is_finished: Whether the URL is a finite file that has been recorded.
        error: Why the stream is not being recorded, or None.

    Raises:
        NovaError: If `segment_s` is out of range.
    """

    def __init__(
        self,
        source: StreamSource,
        archive: SegmentArchive,
        segment_s: float = DEFAULT_SEGMENT_S,
        on_segment: Callable[[Path], None] | None = None,
        verify_tls: bool = True,
        timeout_s: float = DEFAULT_TIMEOUT_S,
    ) -> None:
        if not MIN_SEGMENT_S <= segment_s <= MAX_SEGMENT_S:
            raise NovaError(
                f"--segment-seconds must be from {MIN_SEGMENT_S} to {MAX_SEGMENT_S}, "
                f"not {segment_s:g}."
            )
        self.source, self.is_finished = source, False
        self.error: str | None = None
        self._archive, self._segment_s, self._on_segment = archive, segment_s, on_segment
        self._verify_tls, self._timeout_s = verify_tls, timeout_s
        self._label = f"Camera {source.camera} ({source.url})"
        self._retry_delay_s = INITIAL_RETRY_DELAY_S
        self._stop_event = threading.Event()
        self._segment_lock = threading.Lock()  # guards the files, and the attributes below
        self._segment: PartialSegment | None = None
        self._segment_clock = SegmentClock(previous_end=0)
        self._segment_start_s = self._segment_end_s = 0.0

    def __enter__(self) -> Self:
        # A daemon thread, because a blocked read cannot be interrupted.
        threading.Thread(target=self._record_until_stopped, daemon=True).start()
        return self

    def __exit__(self, *exception_info: object) -> None:
        with self._segment_lock:
            self._stop_event.set()
            try:
                self._finish_segment()
            except OSError as error:
                cause = self._describe_write_error(error)
                logger.warning("%s: the next start saves its last segment; %s.", self._label, cause)

    def _record_until_stopped(self) -> None:
        while not self._stop_event.is_set() and not self.is_finished:
            try:
                self._record_connection()
            except StreamError as error:
                self._report_error(str(error))
            except OSError as error:
                self._report_error(self._describe_write_error(error))
            except Exception as error:  # only its type is certain to hold no secret
                self._report_error(f"an unexpected {type(error).__name__} occurred")
            delay_s = self._retry_delay_s
            self._retry_delay_s = min(MAX_RETRY_DELAY_S, 2 * delay_s)
            self._stop_event.wait(delay_s)

    def _record_connection(self) -> None:
        self._flush_segments()
        try:
            with connect(self.source.url, self._timeout_s, self._verify_tls) as connection:
                self._record_packets(connection)
        finally:
            self._flush_segments()

    def _record_packets(self, connection: StreamConnection) -> None:
        camera, packets = self.source.camera, connection.read_packets()
        first_packet = next(packets)
        digest = f"{first_packet.packet.pts}:{hashlib.sha256(first_packet.packet).hexdigest()}"
        if self._archive.has_recorded_file(camera, digest):
            message = "%s is a finite file, not a live stream. It was recorded once."
            logger.warning(message, self._label)
            self.is_finished, self.error = True, None
            return
        previous_end = self._archive.get_end_time(camera) - _get_monotonic_epoch()
        self._segment_clock = SegmentClock(previous_end, connection.is_file)
        for timed_packet in chain([first_packet], packets):
            with self._segment_lock:
                if self._stop_event.is_set():
                    return
                self._write_packet(connection.stream, timed_packet)
                if timed_packet.time_s >= MIN_STABLE_CONNECTION_S:
                    self._retry_delay_s = INITIAL_RETRY_DELAY_S
                if timed_packet is first_packet:
                    self._report_recording()
                    if connection.is_file:
                        self._archive.add_recorded_file(camera, digest)
        # A file without a declared length arrives faster than it plays. So can a live stream's
        # buffer, so only the next connection decides, by starting with the same frame.
        elapsed_s = time.monotonic() - first_packet.arrival_s
        is_download = connection.clock.end_s > MAX_LIVE_SPEED * elapsed_s
        if is_download and self.source.url.scheme.startswith("http"):
            self._archive.add_recorded_file(camera, digest)
        if not connection.is_file:
            raise StreamError("the stream ended")

    def _write_packet(self, stream: av.VideoStream, timed_packet: TimedPacket) -> None:
        packet, time_s, arrival_s = timed_packet
        is_due = time_s - self._segment_start_s >= self._segment_s - CUT_TOLERANCE_S
        if packet.is_keyframe and is_due:
            self._finish_segment()
        self._segment_clock.add_packet(time_s, arrival_s)
        if self._segment is None:
            start_time = self._segment_clock.estimate_start(time_s) + _get_monotonic_epoch()
            self._segment = PartialSegment(self._archive, self.source.camera, stream, start_time)
            self._segment_start_s = time_s
        self._segment_end_s = time_s
        self._segment.write_packet(packet, time_s - self._segment_start_s)

    def _finish_segment(self) -> None:
        segment, self._segment = self._segment, None
        if segment:
            duration_s = self._segment_end_s - self._segment_start_s
            start = self._segment_clock.finish_segment(self._segment_start_s, duration_s)
            segment.close(start + _get_monotonic_epoch())
        for path in publish_partial_segments(self._archive, self.source.camera):
            if self._on_segment:
                self._on_segment(path)

    def _flush_segments(self) -> None:
        with self._segment_lock:
            if not self._stop_event.is_set():
                self._finish_segment()

    def _report_recording(self) -> None:
        directory = self._archive.get_camera_directory(self.source.camera)
        logger.info("%s: recording to %s.", self._label, directory)
        self.error = None

    def _report_error(self, cause: str) -> None:
        if cause != self.error and not self._stop_event.is_set():
            logger.warning("%s is not recording: %s. Retrying.", self._label, cause)
            self.error = cause

    def _describe_write_error(self, error: OSError) -> str:
        directory = self._archive.get_camera_directory(self.source.camera)
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            return (
                f"the disk or quota is full at {directory}; {MIN_FREE_BYTES // 2**20} MiB must "
                "stay free. Make room, or lower --retention-hours"
            )
        return f"{directory} cannot be written ({error.strerror})"


def _get_monotonic_epoch() -> float:
    """Return the POSIX time at which `time.monotonic` was 0. It follows a step of the clock."""
    return time.time() - time.monotonic()
