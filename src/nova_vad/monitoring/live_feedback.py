"""Follow the feedback file while `watch` runs, and save the samples that its rows lack."""

import logging
from contextlib import suppress
from pathlib import Path

from nova_vad.datasets.names import get_last_component
from nova_vad.errors import NovaError, describe_error
from nova_vad.events.feedback import describe_unused_rows
from nova_vad.events.feedback_archive import Dismissal, DismissalArchive
from nova_vad.events.feedback_footage import (
    CONTEXT_RADIUS_S,
    Footage,
    get_archive_key,
    get_content_prefix,
    get_region_key,
    list_row_readings,
)
from nova_vad.events.feedback_rule import DismissalSet, FeedbackRule
from nova_vad.events.feedback_table import FeedbackRow, read_feedback_rows
from nova_vad.monitoring.database import Database
from nova_vad.monitoring.file_embedder import FileEmbedder
from nova_vad.monitoring.recording_state import RecordingState
from nova_vad.monitoring.segment_table import FeedbackSettings, SegmentRow, SegmentTable
from nova_vad.scoring.index import IndexedVideo
from nova_vad.scoring.recordings import FileIndex
from nova_vad.scoring.samples import VideoSamples
from nova_vad.scoring.scenes import get_camera_label
from nova_vad.utils.files import get_file_signature
from nova_vad.utils.formatting import format_count

logger = logging.getLogger(__name__)


class LiveFeedback:
    """The dismissals in force.

    Args:
        path: The feedback file, which need not exist.
        settings: How to sample.
        database: The state, which knows the scored files.
        embedder: Restores the entries of dismissed footage.

    Attributes:
        dismissals: Those of the file's last valid version.
    """

    def __init__(
        self, path: Path, settings: FeedbackSettings, database: Database, embedder: FileEmbedder
    ) -> None:
        self._path, self._settings, self._image_key = path, settings, settings.image_keys[0]
        self._segments, self._embedder = SegmentTable(database), embedder
        states = filter(None, map(database.load_recording, database.list_recording_keys()))
        self._cameras = {_get_camera_label(state) for state in states}
        self._signature: list[int] | None = None
        self._rows: dict[str, FeedbackRow] = {}
        # The rows whose footage was read before its recording had their whole context.
        self._incomplete_rows: dict[str, SegmentRow] = {}
        self.dismissals = DismissalSet({}, self._image_key)

    def create_rule(self, recording: IndexedVideo, video: VideoSamples) -> FeedbackRule:
        """Return the rule for the trailing files `recording`, whose samples are `video`."""
        files, method = FileIndex({recording.name: recording}), self._settings.method
        footage = Footage(files, lambda name: video, method, self._image_key, self._cameras)
        return FeedbackRule(self.dismissals, footage)

    def reload_if_changed(self) -> None:
        """Read the file if it has changed. If it is invalid, the previous rows stay in force."""
        signature = None
        with suppress(OSError):
            signature = get_file_signature(self._path)
        if signature == self._signature:
            return
        self._signature = signature
        try:
            rows = {row.id: row for row in read_feedback_rows(self._path)}
        except NovaError as error:
            logger.warning("%s\nThe previous feedback stays in force.", describe_error(error))
            return
        if rows.keys() == self._rows.keys():
            return
        new_rows = [row for row_id, row in rows.items() if row_id not in self._rows]
        self._rows = rows
        self._resolve_rows(new_rows)
        logger.info("%s has %s.", self._path, format_count(len(rows), "dismissal"))
        for warning in describe_unused_rows(self._path, new_rows, self.dismissals):
            logger.warning("%s", warning)

    def add_segment(self, state: RecordingState) -> None:
        """Record the last file of `state`, and resolve the rows that were waiting for it."""
        file = self._segments.add_segment(state).segment.to_video()
        self._cameras.add(_get_camera_label(state))
        waiting_rows = [row for row in self._rows.values() if self._is_waiting(row, state.id, file)]
        if waiting_rows:
            self._resolve_rows(waiting_rows)
        for row_id, first_row in list(self._incomplete_rows.items()):
            row = self._rows.get(row_id)
            if not row or (
                first_row.recording_id == state.id
                and state.end.end_s >= first_row.start_s + row.end_s + CONTEXT_RADIUS_S
            ):
                del self._incomplete_rows[row_id]

    def _is_waiting(self, row: FeedbackRow, recording_id: str, file: IndexedVideo) -> bool:
        """Check whether `file` may be the footage of `row`, or more of its context."""
        if first_row := self._incomplete_rows.get(row.id):
            return first_row.recording_id == recording_id
        if self.dismissals.is_comparable(row.id):
            return False
        content_prefix = get_content_prefix(row)
        is_same_content = bool(content_prefix) and str(file.content_id).startswith(content_prefix)
        return is_same_content or get_last_component(file.name) in row.video

    def _resolve_rows(self, rows: list[FeedbackRow]) -> None:
        archive = DismissalArchive(self._path)
        resolved = dict(self.dismissals.dismissals)
        resolved |= {row.id: self._resolve_row(row, archive) for row in rows}
        dismissals = {row_id: found for row_id in self._rows if (found := resolved.get(row_id))}
        self.dismissals = DismissalSet(dismissals, self._image_key)

    def _resolve_row(self, row: FeedbackRow, archive: DismissalArchive) -> list[Dismissal]:
        """Like `Footage.resolve_row`, with the files around the row's if they have been scored."""
        for reading in list_row_readings(row):
            saved = archive.read_dismissals(get_archive_key(reading))
            if first_row := self._find_first_segment(reading, saved):
                region = self._embedder.get_region(first_row.segment.path)
                keys = self._image_key, get_region_key(region)
                is_saved = any((d.image_key, d.region_key) == keys for d in saved)
                is_incomplete = row.id in self._incomplete_rows
                if is_saved and not is_incomplete:
                    return saved
                load_entry = self._embedder.load_entry
                if footage := self._segments.build_footage(
                    first_row, row, load_entry, self._settings, self._cameras
                ):
                    (recording,) = footage.files.recordings.values()
                    if recording.end_s < first_row.start_s + row.end_s + CONTEXT_RADIUS_S:
                        self._incomplete_rows[row.id] = first_row
                    return footage.resolve_row(reading, archive, is_incomplete) or saved
            if saved:
                return saved
        return []

    def _find_first_segment(self, row: FeedbackRow, saved: list[Dismissal]) -> SegmentRow | None:
        if content_id := saved[0].parts[0].content_id if saved else get_content_prefix(row):
            rows = self._segments.find_by_content(content_id)
            return max(rows, key=lambda other: other.segment.name == row.video, default=None)
        rows = self._segments.find_by_name(row.video)
        return rows[0] if len(rows) == 1 else None


def _get_camera_label(state: RecordingState) -> str:
    return get_camera_label(state.segments[-1].name, state.segments[-1].camera)
