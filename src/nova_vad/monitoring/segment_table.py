"""Each scored file's position in its recording, from which dismissed footage is read again."""

import time
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from pydantic import BaseModel

from nova_vad.datasets.names import VideoNameIndex
from nova_vad.datasets.search import strip_video_extension
from nova_vad.errors import NovaError
from nova_vad.events.feedback_footage import CONTENT_PREFIX_LENGTH, CONTEXT_RADIUS_S, Footage
from nova_vad.events.feedback_table import FeedbackRow
from nova_vad.method.frame_rate import scale_to_frame_rate
from nova_vad.monitoring.database import Database
from nova_vad.monitoring.recording_state import RecordingState, Segment
from nova_vad.scoring.index import IndexedVideo, build_recording
from nova_vad.scoring.indexed_sampling import sample_indexed_video
from nova_vad.scoring.recordings import FileIndex
from nova_vad.settings import Method
from nova_vad.store.entry import Entry

FEEDBACK_PROPERTY = "feedback"
type EntryLoader = Callable[[Segment], Entry]


class FeedbackSettings(BaseModel):
    """The settings of the last `watch` that `dismiss` needs. They are saved as a property.

    Attributes:
        path: The value of `--feedback`, or None for the file in the output directory.
        image_keys: The encoder's `Weights.image_keys`.
    """

    path: Path | None
    method: Method
    is_fast: bool
    image_keys: list[str]


class SegmentRow(NamedTuple):
    """A scored file. `segment` has no frame times, which its entry holds.

    Attributes:
        start_s: Its start on the time axis of its recording.
        fps: The recording's frame rate.
        scored_at: In POSIX seconds.
    """

    recording_id: str
    start_s: float
    fps: float
    scored_at: float
    segment: Segment


class SegmentTable:
    """The table `segments`. A row is deleted with that of its file in `FileQueues`."""

    def __init__(self, database: Database) -> None:
        self._execute = database.connection.execute

    def add_segment(self, state: RecordingState) -> SegmentRow:
        """Save the last file of `state`, and return its row."""
        segment = state.segments[-1].model_copy(update={"times": []})
        row = SegmentRow(
            state.id, segment.placement.time_offset_s, state.end.fps, time.time(), segment
        )
        content_prefix = (segment.to_video().content_id or "")[:CONTENT_PREFIX_LENGTH]
        keys = str(segment.path), _get_stem(segment.name), content_prefix
        values = [*keys, *row[:-1], segment.model_dump_json()]
        self._execute(f"REPLACE INTO segments VALUES ({', '.join('?' * len(values))})", values)
        return row

    def get_row(self, path: Path) -> SegmentRow | None:
        """Return the row of the file `path`, if there is one."""
        return next(iter(self._select("path = ?", str(path))), None)

    def find_by_name(self, query: str) -> list[SegmentRow]:
        """Return the files to which a video name can refer. See `VideoNameIndex.find`."""
        stems = _get_stem(query), strip_video_extension(_get_stem(query))
        rows = self._select("stem IN (?, ?)", *stems)
        names = VideoNameIndex(row.segment.name for row in rows).find(query)
        return [row for row in rows if row.segment.name in names]

    def find_by_content(self, content_id: str) -> list[SegmentRow]:
        """Return the files with a content digest, or with that prefix of a `footage_id`."""
        return self._select("content_id = ?", content_id[:CONTENT_PREFIX_LENGTH])

    def build_footage(
        self,
        first_row: SegmentRow,
        feedback_row: FeedbackRow,
        load_entry: EntryLoader,
        settings: FeedbackSettings,
        cameras: Collection[str] = (),
    ) -> Footage | None:
        """Join the files of a dismissed interval and of its context.

        Args:
            first_row: The file in which the interval starts.
            feedback_row: The interval.
            load_entry: Returns a file's store entry, or raises NovaError if it has none.
            settings: How to sample.
            cameras: The names of all cameras.

        Returns:
            The consecutive files that have entries, or None if that of `first_row` has none.
        """
        start_s = first_row.start_s + min(0, feedback_row.start_s - CONTEXT_RADIUS_S)
        end_s = first_row.start_s + feedback_row.end_s + CONTEXT_RADIUS_S
        condition = "recording_id = ? AND start_s BETWEEN ? AND ? ORDER BY start_s"
        rows = self._select(condition, first_row.recording_id, start_s, end_s)
        index = rows.index(first_row)
        if not (later_files := _load_files(rows[index:], load_entry, step=1)):
            return None
        files = _load_files(rows[: index + 1][::-1], load_entry, step=-1)[:0:-1] + later_files
        # Only a grid that starts before `first_row` leaves all of its frames in the recording.
        stride = scale_to_frame_rate(settings.method, first_row.fps).stride
        is_trimmable = (
            later_files[0].placement.first_frame - files[0].placement.first_frame > stride
        )
        recording = build_recording(files, first_row.fps, stride if is_trimmable else 1)
        return Footage(
            FileIndex({recording.name: recording}),
            lambda name: sample_indexed_video(recording, settings.method, settings.is_fast),
            settings.method,
            settings.image_keys[0],
            cameras,
        )

    def _select(self, condition: str, *values: object) -> list[SegmentRow]:
        columns = ", ".join(SegmentRow._fields)
        rows = self._execute(f"SELECT {columns} FROM segments WHERE {condition}", values)
        return [SegmentRow._make([*row[:-1], Segment.model_validate_json(row[-1])]) for row in rows]


def _load_files(rows: list[SegmentRow], load_entry: EntryLoader, step: int) -> list[IndexedVideo]:
    """Load `rows` up to the first that is missing. `step` is -1 if they are in reverse order."""
    files: list[IndexedVideo] = []
    with suppress(NovaError):
        for row in rows:
            entry, file = load_entry(row.segment), row.segment.to_video()
            file = replace(
                file, entry=entry.path, times=entry.times, region=entry.region, window_entry=None
            )
            if files:
                earlier, later = (files[-1], file)[::step]
                if (
                    earlier.placement.frame_offset + len(earlier.times)
                    != later.placement.first_frame
                ):
                    break
            files.append(file)
    return files


def _get_stem(name: str) -> str:
    return name.rpartition("/")[2]
