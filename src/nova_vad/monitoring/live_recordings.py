"""Append embedded files to their camera's recording, and report the events that follow."""

import logging
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import numpy as np

from nova_vad.datasets.start_times import FileTiming, resolve_cameras
from nova_vad.errors import NovaError
from nova_vad.method.frame_rate import scale_to_frame_rate
from nova_vad.monitoring.database import Database, RecordingKey
from nova_vad.monitoring.directories import (
    WatchedDirectory,
    build_sort_key,
    get_start_key,
    is_ordered,
)
from nova_vad.monitoring.file_embedder import EmbeddedFile, FileEmbedder
from nova_vad.monitoring.file_queues import FileQueues, QueuedFile
from nova_vad.monitoring.live_feedback import LiveFeedback
from nova_vad.monitoring.recording_state import RecordingState, Segment
from nova_vad.monitoring.tracking import Transition, advance_recording, end_runs
from nova_vad.monitoring.window import DetectionSettings
from nova_vad.scoring.index import IndexedVideo
from nova_vad.scoring.joining import append_file
from nova_vad.store.entry import Entry, UnusableEntryError, read_entry
from nova_vad.video.errors import VideoError

MAX_COMPARED_ROWS = 256
EMBEDDING_TOLERANCE = 2e-3  # fp16 storage, and batches of another size on a GPU
UNSTABLE_ROW_COUNT = 4  # the end of an unfinished file may lack reordered frames
logger = logging.getLogger(__name__)


class LiveRecordings:
    """The recordings of all cameras. Each call loads one from the database and saves it.

    A transition is reported before the caller commits, so a kill can only repeat a report.

    Args:
        database: The state.
        queues: The files.
        embedder: Restores the entries of trailing files, if they are gone or of another model.
        settings: The bank, the method and the rule.
        feedback: The dismissals. It is told of each file.
        report: Called with each transition and its queue. It must ignore a repeated one.
    """

    def __init__(
        self,
        database: Database,
        queues: FileQueues,
        embedder: FileEmbedder,
        settings: DetectionSettings,
        feedback: LiveFeedback,
        report: Callable[[Transition, str], None],
    ) -> None:
        self._database, self._queues, self._embedder = database, queues, embedder
        self._settings, self._feedback, self._report = settings, feedback, report
        self._unjoined_queues: set[str] = set()

    def add_file(
        self, file: QueuedFile, embedded_file: EmbeddedFile, creation_time: float | None
    ) -> RecordingKey | None:
        """Score a file as the continuation of its camera's recording, or else as a new one.

        Args:
            file: Its row.
            embedded_file: Its embeddings.
            creation_time: The result of `read_creation_time`.

        Returns:
            The key of its recording, or None if its footage has been scored before.
        """
        directory, entry = self._queues.get_directory(file), embedded_file.entry
        segment = _build_segment(directory, Path(file.path), embedded_file, creation_time)
        scored_entry = self._queues.find_scored_entry(file)
        scored_frame_count = _count_repeated_frames(scored_entry, entry) if scored_entry else 0
        if scored_frame_count == entry.frame_count:
            return None  # touched, renamed or remuxed
        for key in (RecordingKey(file.queue, False), RecordingKey(file.queue, True)):
            state = self._database.load_recording(key)
            last = state.segments[-1] if state else None
            has_grown = bool(scored_frame_count and last and last.entry == scored_entry)
            if not last or has_grown or not is_ordered(key.queue):
                break
            if segment.sort_key > last.sort_key:
                break
        if scored_frame_count and not has_grown:
            logger.warning("%s grew after later files were scored. Its end is skipped.", file.path)
            return None
        if key.is_late and not has_grown and (not state or state.is_flushed):
            logger.warning(
                "%s is earlier than files that are scored, so it starts a separate recording.",
                file.path,
            )
        if state and has_grown:
            _replace_last_segment(state, segment)
        else:
            state = self._append_segment(key, state, segment, directory)
        self._feedback.add_segment(state)
        self._advance(key, state, flush=not state.segments[-1].camera)
        return key

    def flush(self, key: RecordingKey) -> None:
        """Process the rest of a recording as if it had ended, and end its open event."""
        if state := self._database.load_recording(key):
            self._advance(key, state, flush=True)

    def end_open_events(self) -> None:
        """End every open event with the values that it has reached, without scoring."""
        for key in self._database.list_recording_keys():
            if state := self._database.load_recording(key):
                self._report_all(key, end_runs(state))
                state.cameras.clear()
                self._database.save_recording(key, state)

    def _append_segment(
        self,
        key: RecordingKey,
        state: RecordingState | None,
        segment: Segment,
        directory: WatchedDirectory,
    ) -> RecordingState:
        if not state:
            return self._start_recording(segment)
        last = state.segments[-1]
        _apply_creation_times(directory, last, segment)
        _correct_session_time(directory, last, segment)
        is_unexplained = directory.identifier.segments is None and not segment.camera
        if is_unexplained and key.queue not in self._unjoined_queues:
            self._unjoined_queues.add(key.queue)
            logger.info(
                "%s has no start time of its own, so such files are scored one by one. To join "
                "them, give --segments or --time-pattern.",
                segment.path,
            )
        if not segment.camera or segment.camera != last.camera or segment.sort_key <= last.sort_key:
            self._advance(key, state, flush=True)
            return self._start_recording(segment)
        segment.unreadable_count = self._queues.count_files(
            key.queue, "unreadable", last.sort_key, segment.sort_key
        )
        file, end = append_file(
            state.end, segment.to_video(), segment.unreadable_count, segment.resolution_s
        )
        if end.file_count == 1:
            self._advance(key, state, flush=True)
            return self._start_recording(segment)
        if end.frame_count > state.end.frame_count:  # and otherwise it only overlaps
            segment.placement = file.placement
            state.segments.append(segment)
            state.previous_end, state.end = state.end, end
        return state

    def _start_recording(self, segment: Segment) -> RecordingState:
        if segment.camera:
            logger.info("Camera %s: a recording starts with %s.", segment.camera, segment.name)
        _, end = append_file(None, segment.to_video())
        embedding_key = self._embedder.compute_key(segment.region)
        return RecordingState(segments=[segment], end=end, embedding_key=embedding_key)

    def _advance(self, key: RecordingKey, state: RecordingState, flush: bool) -> None:
        if flush and state.is_flushed:
            return
        transitions, create_rule = None, self._feedback.create_rule
        region = self._embedder.get_region(state.segments[-1].path)
        embedding_key = self._embedder.compute_key(region)
        if state.embedding_key != embedding_key:
            state.embedding_key, state.warmup = embedding_key, None
        else:
            with suppress(UnusableEntryError):
                transitions = advance_recording(state, self._settings, create_rule, flush)
        if transitions is None:
            transitions = self._restore_entries(state)
            if not state.segments:
                self._report_all(key, transitions)
                self._database.delete_recording(key)
                return
            transitions += advance_recording(state, self._settings, create_rule, flush)
        self._report_all(key, transitions)
        self._database.save_recording(key, state)

    def _restore_entries(self, state: RecordingState) -> list[Transition]:
        """Embed the trailing files again, and drop those up to the last one that is unreadable."""
        for index, segment in reversed(list(enumerate(state.segments))):
            with suppress(VideoError):
                entry, segment.window_entry = self._embedder.embed_file(segment.path)
                segment.entry, segment.region = entry.path, entry.region
                if entry.frame_count == len(segment.times):
                    continue
            logger.warning(
                "%s is gone or has changed, and so has its store entry. Events in it may be lost.",
                segment.path,
            )
            del state.segments[: index + 1]
            stride = scale_to_frame_rate(self._settings.method, state.end.fps).stride
            if state.segments and (
                state.end.frame_count - state.segments[0].placement.first_frame < stride
            ):
                state.segments.clear()  # it may hold no sample
            return end_runs(state)
        return []

    def _report_all(self, key: RecordingKey, transitions: list[Transition]) -> None:
        for transition in transitions:
            self._report(transition, key.queue)


def _build_segment(
    directory: WatchedDirectory,
    path: Path,
    embedded_file: EmbeddedFile,
    creation_time: float | None,
) -> Segment:
    name, (entry, window_entry) = directory.identifier.get_video_name(path), embedded_file
    video = IndexedVideo(name, path, entry.path, entry.fps, entry.times)
    segment = Segment.from_video(
        video, creation_time=creation_time, window_entry=window_entry, region=entry.region
    )
    if camera_file := directory.identify(path, segment.duration_s):
        segment.camera, segment.resolution_s = camera_file.camera, camera_file.resolution_s
        segment.start_time = directory.format_start_time(camera_file.start_time)
    segment.sort_key = build_sort_key(path, camera_file)
    return segment


def _replace_last_segment(state: RecordingState, segment: Segment) -> None:
    """The file was read while it was unfinished. The frames before the cursor stay as read."""
    last = state.segments[-1]
    last.path, last.entry, last.times = segment.path, segment.entry, segment.times
    last.window_entry = segment.window_entry
    _, state.end = append_file(
        state.previous_end, last.to_video(), last.unreadable_count, last.resolution_s
    )


def _apply_creation_times(directory: WatchedDirectory, previous: Segment, segment: Segment) -> None:
    """Give two files without a time in their paths their container times, if these follow on."""
    if segment.start_time or not segment.creation_time:
        return
    segments = {previous.name: previous, segment.name: segment}
    timings = {n: FileTiming(s.path, s.duration_s, s.creation_time) for n, s in segments.items()}
    paths = {name: timing.path for name, timing in timings.items()}
    identifier = directory.identifier
    cameras, _ = resolve_cameras(identifier, identifier.identify_all(paths), timings)
    for name, camera_file in cameras.items():
        if camera_file.start_time and not segments[name].start_time:
            segments[name].camera = camera_file.camera
            segments[name].start_time = directory.format_start_time(camera_file.start_time)


def _correct_session_time(directory: WatchedDirectory, previous: Segment, segment: Segment) -> None:
    """Other footage with the same time in its name would count as an overlap, and be skipped."""
    start_key = get_start_key(segment.sort_key)
    if not start_key or start_key != get_start_key(previous.sort_key):
        return
    if directory.identifier.segments:
        previous_end = previous.to_video().get_clock_time(previous.duration_s)
        segment.start_time = directory.format_start_time(previous_end)
    else:
        segment.camera, segment.start_time = "", None


def _count_repeated_frames(scored_path: Path, entry: Entry) -> int:
    """Return how many frames of `entry` the entry `scored_path` has, or 0 for other footage."""
    if scored_path == entry.path:
        return entry.frame_count
    with suppress(NovaError):
        scored = read_entry(scored_path)
        frames = scored.frames[: max(1, len(scored.frames) - UNSTABLE_ROW_COUNT)]
        frames = frames[:: 1 + len(frames) // MAX_COMPARED_ROWS]
        rows, scored_rows = entry.read(frames), scored.read(frames)
        if rows.shape == scored_rows.shape and np.allclose(
            rows, scored_rows, atol=EMBEDDING_TOLERANCE
        ):
            return min(scored.frame_count, entry.frame_count)
    return 0
