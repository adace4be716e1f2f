"""The loop of `watch`: find files, embed them on worker threads, and score them in order."""

import logging
import threading
import time
from collections.abc import Sequence
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from nova_vad.monitoring.database import Database, RecordingKey
from nova_vad.monitoring.directories import get_queue_title, is_ordered
from nova_vad.monitoring.file_embedder import EmbeddedFile, FileEmbedder
from nova_vad.monitoring.file_queues import FileQueues, QueuedFile
from nova_vad.monitoring.live_feedback import LiveFeedback
from nova_vad.monitoring.live_recordings import LiveRecordings
from nova_vad.monitoring.maintenance import StateMaintenance
from nova_vad.monitoring.scanning import DirectoryScanner
from nova_vad.video.errors import VideoError
from nova_vad.video.metadata import read_creation_time
from nova_vad.video.regions import RegionError

POLL_INTERVAL_S = 0.1
# The encoder alternates between these files frame by frame, so a long one delays no other camera.
MAX_CONCURRENT_FILES = 8
# A recording is flushed once its next file is this much later than its files' length suggests.
INACTIVITY_MARGIN_S = 30.0
MAX_DELAY_S = 30.0  # a longer wait of a finished file is reported
DELAY_REPORT_INTERVAL_S = 60.0
logger = logging.getLogger(__name__)


class _Job(NamedTuple):
    file: QueuedFile
    future: Future[tuple[EmbeddedFile, float | None]]  # with the creation time


class _Timer(NamedTuple):
    start: float  # of `time.monotonic`
    timeout_s: float


class Watcher:
    """Follows the directories. Only embedding runs on other threads, one file per queue at a time.

    Args:
        database: The state.
        scanners: One per directory, whose existing files are in `queues`.
        queues: The files.
        recordings: Scores them.
        embedder: Embeds them.
        feedback: Is reloaded when its file changes.
        maintenance: Deletes what has expired.

    Attributes:
        scored_count: The number of files that this instance has scored.
    """

    def __init__(
        self,
        database: Database,
        scanners: Sequence[DirectoryScanner],
        queues: FileQueues,
        recordings: LiveRecordings,
        embedder: FileEmbedder,
        feedback: LiveFeedback,
        maintenance: StateMaintenance,
    ) -> None:
        self._database, self._scanners, self._queues = database, scanners, queues
        self._recordings, self._embedder, self._maintenance = recordings, embedder, maintenance
        self._feedback = feedback
        self._executor = ThreadPoolExecutor(MAX_CONCURRENT_FILES)
        self._jobs: dict[str, _Job] = {}
        self._job_finished = threading.Event()
        self._is_stopping = False
        self._inactivity_timers: dict[RecordingKey, _Timer] = {}
        self._delay_report_times: dict[str, float] = {}
        self.scored_count = 0
        for key in database.list_recording_keys():
            self._reset_inactivity_timer(key)

    @property
    def is_idle(self) -> bool:
        """Whether no file that has been found is waiting."""
        return not self._jobs and not self._queues.list_queues()

    def run(self) -> None:
        """Call `run_step` until `stop` is called."""
        while not self._is_stopping:
            self.run_step()

    def stop(self) -> None:
        """Make `run` return, and cancel embedding. A signal handler may call it."""
        self._is_stopping = True

    def close(self) -> None:
        """Stop, and wait for the worker threads."""
        self.stop()
        self._executor.shutdown(cancel_futures=True)

    def run_step(self) -> None:
        """Do all that is due, and then wait up to `POLL_INTERVAL_S` for a file to be embedded.

        Raises:
            NovaError: If the store cannot be written, or the encoder fails.
            OSError: If the output directory cannot be written.
        """
        self._job_finished.clear()
        self._feedback.reload_if_changed()
        for scanner in self._scanners:
            for change in scanner.poll():
                self._queues.add_file(*change)
        for queue, job in list(self._jobs.items()):
            if job.future.done() and not self._is_stopping:
                del self._jobs[queue]
                self._finish_job(job)
        for queue in self._queues.list_queues():
            if queue not in self._jobs and len(self._jobs) < MAX_CONCURRENT_FILES:
                self._start_job(queue)
        self._report_delays()
        self._flush_inactive_recordings()
        self._maintenance.run_step()
        self._job_finished.wait(POLL_INTERVAL_S)

    def _start_job(self, queue: str) -> None:
        if file := self._queues.find_finished_file(queue):
            self._jobs[queue] = _Job(file, self._executor.submit(self._embed, Path(file.path)))
            self._jobs[queue].future.add_done_callback(lambda _: self._job_finished.set())

    def _embed(self, path: Path) -> tuple[EmbeddedFile, float | None]:
        def check_cancelled(frame_count: int) -> None:
            if self._is_stopping:
                raise CancelledError

        return self._embedder.embed_file(path, check_cancelled), read_creation_time(path)

    def _finish_job(self, job: _Job) -> None:
        """A file that changed meanwhile, or that an earlier one now precedes, stays queued."""
        file = self._queues.get_file(job.file.path)
        if not file or file.signature != job.file.signature:
            return
        try:
            embedded_file, creation_time = job.future.result()
        except VideoError as error:
            if not self._queues.refresh_file(file):
                return
            if isinstance(error, RegionError):  # a restart tries the file again
                logger.warning("Skipped a file. %s", error)
                file = file._replace(status="unreadable")
            elif file.has_failed:
                logger.warning("Skipped an unreadable file. %s", error)
                file = file._replace(status="unreadable")
            self._queues.save_file(file._replace(has_failed=True))
            return
        if is_ordered(file.queue) and self._queues.list_waiting_files(file.queue, 1) != [file]:
            return
        entry = embedded_file.entry
        for message in entry.provenance["damage"][:1]:
            logger.warning("%s is damaged: %s", file.path, message)
        key = self._recordings.add_file(file, embedded_file, creation_time)
        self._queues.save_file(file._replace(status="scored", entry=str(entry.path)))
        self._database.commit()
        self.scored_count += 1
        if key:
            self._reset_inactivity_timer(key)

    def _reset_inactivity_timer(self, key: RecordingKey) -> None:
        self._inactivity_timers.pop(key, None)
        if (state := self._database.load_recording(key)) and not state.is_flushed:
            timeout_s = max(segment.duration_s for segment in state.segments) + INACTIVITY_MARGIN_S
            self._inactivity_timers[key] = _Timer(time.monotonic(), timeout_s)

    def _flush_inactive_recordings(self) -> None:
        for key, timer in list(self._inactivity_timers.items()):
            elapsed_s = time.monotonic() - timer.start
            if elapsed_s < timer.timeout_s or self._is_stopping:
                continue
            if self._has_waiting_file(key):
                timeout_s = elapsed_s + 10 * POLL_INTERVAL_S
                self._inactivity_timers[key] = timer._replace(timeout_s=timeout_s)
                continue
            del self._inactivity_timers[key]
            self._recordings.flush(key)
            self._database.commit()
            if not key.is_late:
                message = "%s: no new file for %.0f s, so its recording is scored to the end."
                logger.warning(message, get_queue_title(key.queue), elapsed_s)

    def _has_waiting_file(self, key: RecordingKey) -> bool:
        """Check for a file that would continue the recording `key`."""
        main_state = self._database.load_recording(key._replace(is_late=False))
        last_sort_key = main_state.segments[-1].sort_key if main_state else ""
        if key.is_late:
            return self._queues.has_waiting_file(key.queue, "", last_sort_key)
        return self._queues.has_waiting_file(key.queue, last_sort_key, "~")

    def _report_delays(self) -> None:
        now, report_times = time.time(), self._delay_report_times
        for queue, (file, _) in self._jobs.items():
            delay_s = now - max(file.found_at, file.changed_at)
            if delay_s < MAX_DELAY_S or file.has_failed:
                continue
            if now - report_times.get(queue, 0) >= DELAY_REPORT_INTERVAL_S and (
                len(self._queues.list_waiting_files(queue, 2)) > 1
            ):
                report_times[queue] = now
                logger.warning(
                    "%s is behind by %.0f s, with %d files waiting. If that keeps growing, watch "
                    "fewer cameras, or use their sub streams, --fast, a smaller --model or a GPU.",
                    *(get_queue_title(queue), delay_s, self._queues.count_files(queue, "waiting")),
                )
        for queue in [queue for queue in report_times if queue not in self._jobs]:
            if len(self._queues.list_waiting_files(queue, 2)) < 2:
                del report_times[queue]
                logger.info("%s has caught up.", get_queue_title(queue))
