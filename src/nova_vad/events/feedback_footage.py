"""Find the footage of a feedback row by its content, and save its samples."""

import logging
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from dataclasses import replace
from functools import cached_property

import numpy as np

from nova_vad.datasets.names import VideoNameIndex
from nova_vad.errors import describe_error
from nova_vad.events.feedback_archive import (
    Dismissal,
    DismissalArchive,
    FilePart,
    compute_distances,
)
from nova_vad.events.feedback_table import FeedbackRow
from nova_vad.method.arrays import Array, Indices
from nova_vad.scoring.index import IndexedVideo
from nova_vad.scoring.recordings import FileIndex, find_recording_frames
from nova_vad.scoring.samples import VideoSamples
from nova_vad.scoring.scenes import get_camera_label
from nova_vad.settings import Method
from nova_vad.utils.files import compute_digest
from nova_vad.video.regions import Region

CONTEXT_RADIUS_S = 60.0
MAX_DISMISSED_SAMPLES, MAX_CONTEXT_SAMPLES = 512, 64
# An event's edges move with the bank, the limit and the encoder. An interval that the user chose
# may grow by the second value, and a whole event by the third, if it meets nothing novel.
MIN_PADDING_S, INTERVAL_PADDING_S, EVENT_PADDING_S = 1.0, 2.0, 10.0
MAX_PADDING_DISTANCE = 0.9  # in units of `Dismissal.typical_distance`
CONTENT_PREFIX_LENGTH = 16
_TOLERANCE_S = 0.001  # events' times are rounded to it
logger = logging.getLogger(__name__)
type SampleReader = Callable[[str], VideoSamples]


def build_footage_id(file: IndexedVideo) -> str:
    """Return the prefix of a file's content digest, and a checksum of its name.

    The checksum shows whether a row's `video` was edited. The leading letter keeps a spreadsheet
    from reading the value as a number.
    """
    content_prefix = (file.content_id or "")[:CONTENT_PREFIX_LENGTH]
    return f"f{content_prefix}-{compute_digest(file.name)[:4]}" if content_prefix else ""


def get_content_prefix(row: FeedbackRow) -> str:
    """Return the start of the content digest in `row.footage_id`, or "" in a handwritten row."""
    return row.footage_id[1 : 1 + CONTENT_PREFIX_LENGTH]


def get_archive_key(row: FeedbackRow) -> str:
    """Return the key of a row's files in the `DismissalArchive`."""
    return compute_digest([row.footage_id or row.video, *row.interval_ms])


def get_region_key(region: Region) -> str:
    """Return the value of `Dismissal.region_key` for footage with `region`."""
    return compute_digest(region.to_json())[:8]


def list_row_readings(row: FeedbackRow) -> list[FeedbackRow]:
    """Return the row, preceded by one without its `footage_id` if its `video` was edited.

    The user may have copied the row for another video. If no video has the new name, a spreadsheet
    has changed it, such as 007 to 7.
    """
    if not row.footage_id or row.footage_id.endswith(f"-{compute_digest(row.video)[:4]}"):
        return [row]
    return [replace(row, footage_id=""), row]


class Footage:
    """Recordings in which feedback rows are looked up.

    Args:
        files: The recordings.
        read_samples: Returns the samples of a recording's name.
        method: The parameters with which they were sampled.
        image_key: The encoder's `Weights.image_key`.
        other_cameras: The result of `get_camera_label` for videos besides those of `files`.
    """

    def __init__(
        self,
        files: FileIndex,
        read_samples: SampleReader,
        method: Method,
        image_key: str,
        other_cameras: Collection[str] = (),
    ) -> None:
        self.files, self.image_key = files, image_key
        self.cameras = {get_camera_label(f.name, f.camera) for f in files.files.values()}
        self.cameras.update(other_cameras)
        self._read_samples, self._method = read_samples, method
        self._last_video: VideoSamples | None = None

    def read_samples(self, name: str, first: int, last: int) -> tuple[Array, Array]:
        """Return the samples of the frames `first` to `last` of a recording, and their times."""
        return self._read_rows(name, np.array(self._find_sample_rows(name, first, last)))

    def resolve_row(
        self,
        row: FeedbackRow,
        archive: DismissalArchive,
        refresh: bool = False,
        max_padding_s: tuple[float, float] = (INTERVAL_PADDING_S, INTERVAL_PADDING_S),
    ) -> list[Dismissal]:
        """Return the saved dismissals of a row, after adding one for this encoder and region.

        Args:
            row: The row.
            archive: Receives the new dismissal. A write error is logged.
            refresh: Whether to ignore and replace what is saved.
            max_padding_s: The bounds of a new row's `Dismissal.padding_s`.

        Returns:
            Nothing if the row's footage is neither in `archive` nor among the recordings.
        """
        for reading in list_row_readings(row):
            key = get_archive_key(reading)
            saved = [] if refresh else archive.read_dismissals(key)
            spans = self.locate_dismissal(saved[0]) if saved else self._locate_row(reading)
            if not spans:
                if saved:
                    return saved
                continue
            keys = self.image_key, get_region_key(self.files.recordings[spans[0][0]].region)
            if any((other.image_key, other.region_key) == keys for other in saved):
                return saved
            dismissal = self._build_dismissal(*spans[0], max_padding_s)
            if saved:  # some of its files may have been deleted since
                dismissal = replace(dismissal, parts=saved[0].parts, padding_s=saved[0].padding_s)
            try:
                archive.write_dismissal(key, dismissal)
            except OSError as error:
                message = "Warning: the samples of %s were not saved. %s"
                logger.warning(message, row.title, describe_error(error))
            return [*saved, dismissal]
        return []

    def locate_dismissal(self, dismissal: Dismissal) -> list[tuple[str, int, int]]:
        """Return the recording's name and the first and last frame of each dismissed span."""
        spans: list[tuple[str, int, int]] = []
        for content_id, first, last in dismissal.parts:
            for file in self._find_files(content_id, dismissal.name, dismissal.camera):
                recording = self.files.get_recording(file.name)
                frames = find_recording_frames(recording, file)[first : last + 1]
                if not len(frames):
                    continue
                start, end = int(frames[0]), int(frames[-1])
                if (
                    spans
                    and spans[-1][0] == recording.name
                    and start <= spans[-1][2] + 1 <= end + 1
                ):
                    start = min(start, spans.pop()[1])
                spans.append((recording.name, start, end))
        return spans

    def _locate_row(self, row: FeedbackRow) -> list[tuple[str, int, int]]:
        if row.footage_id:
            files = self._find_files(get_content_prefix(row), row.video, row.camera)
        else:
            files = [self.files.files[name] for name in self._name_index.find(row.video)]
            files = files if len(files) == 1 else []
        spans = []
        for file in files:
            recording = self.files.get_recording(file.name)
            edges_s = np.add([row.start_s, row.end_s], file.placement.time_offset_s - _TOLERANCE_S)
            first, stop = recording.times.searchsorted(edges_s).tolist()
            if first < stop:
                spans.append((recording.name, first, stop - 1))
        return spans

    def _find_files(self, content_id: str, name: str, camera: str) -> list[IndexedVideo]:
        """A copy under another name or camera counts only if the original has been moved."""
        files = self._files_by_content.get(content_id[:CONTENT_PREFIX_LENGTH], [])
        if originals := [file for file in files if file.name == name]:
            return originals
        if (label := get_camera_label(name, camera)) and label in self.cameras:
            return [file for file in files if get_camera_label(file.name, file.camera) == label]
        return files

    def _build_dismissal(
        self, name: str, first: int, last: int, max_padding_s: tuple[float, float]
    ) -> Dismissal:
        recording, samples = self.files.recordings[name], self._read_video(name).samples
        times = recording.times
        edges_s = [times[first] - CONTEXT_RADIUS_S, times[last] + CONTEXT_RADIUS_S]
        context_first, context_stop = times.searchsorted(edges_s).tolist()
        rows = self._find_sample_rows(name, first, last)
        context_rows = np.setdiff1d(
            self._find_sample_rows(name, context_first, context_stop - 1), rows
        )
        parts = list(_split_by_file(recording, first, last))
        dismissal = Dismissal(
            name=parts[0][0].name,
            camera=recording.camera,
            parts=tuple(part for _, part in parts),
            duration_s=float(times[last] - times[first]) + 1 / recording.fps,
            padding_s=max_padding_s,
            image_key=self.image_key,
            region_key=get_region_key(recording.region),
            samples=samples[_subsample_rows(np.array(rows), MAX_DISMISSED_SAMPLES)],
            context=samples[_subsample_rows(context_rows, MAX_CONTEXT_SAMPLES)],
        )
        context, context_times = self._read_rows(name, context_rows)
        offsets_s = times[first] - context_times, context_times - times[last]
        before_s, after_s = (
            _limit_padding(dismissal, context, side_offsets_s, side_padding_s)
            for side_offsets_s, side_padding_s in zip(offsets_s, max_padding_s, strict=True)
        )
        return replace(dismissal, padding_s=(before_s, after_s))

    def _read_rows(self, name: str, rows: Indices) -> tuple[Array, Array]:
        video = self._read_video(name)
        frames = rows * video.resolve_method(self._method).stride
        return video.samples[rows], self.files.recordings[name].times[frames]

    def _find_sample_rows(self, name: str, first: int, last: int) -> range:
        video = self._read_video(name)
        stride = video.resolve_method(self._method).stride
        rows = (np.array([first, last]) - video.sample_offset + stride // 2) // stride
        first_row, last_row = rows.clip(0, len(video.samples) - 1).tolist()
        return range(first_row, last_row + 1)

    def _read_video(self, name: str) -> VideoSamples:
        """Only the last recording is cached, since a day of samples takes 0.5 GB."""
        if not self._last_video or self._last_video.name != name:
            self._last_video = None
            self._last_video = self._read_samples(name)
        return self._last_video

    @cached_property
    def _name_index(self) -> VideoNameIndex:
        return VideoNameIndex(self.files.files)

    @cached_property
    def _files_by_content(self) -> dict[str, list[IndexedVideo]]:
        files = defaultdict(list)
        for file in self.files.files.values():
            files[_get_content_id(file)[:CONTENT_PREFIX_LENGTH]].append(file)
        return files


def _limit_padding(
    dismissal: Dismissal, context: Array, offsets_s: Array, max_padding_s: float
) -> float:
    """End one side's padding at the first sample that is unlike both the event and the scene.

    `offsets_s` is the time from the interval to each sample of `context`, positive on that side.
    """
    is_on_side = (offsets_s > 0) & (offsets_s <= EVENT_PADDING_S)
    is_scene = (offsets_s <= 0) | (offsets_s > CONTEXT_RADIUS_S / 2)
    distances = compute_distances(
        context[is_on_side], np.vstack([dismissal.samples, context[is_scene]])
    )
    is_novel = distances > MAX_PADDING_DISTANCE * dismissal.typical_distance
    return max(float(offsets_s[is_on_side][is_novel].min(initial=max_padding_s)), MIN_PADDING_S)


def _split_by_file(
    recording: IndexedVideo, first: int, last: int
) -> Iterator[tuple[IndexedVideo, FilePart]]:
    for file in recording.files:
        frame_offset, _, overlap_count = file.placement
        start = max(first - frame_offset, overlap_count)
        end = min(last - frame_offset, len(file.times) - 1)
        if start <= end:
            yield file, FilePart(_get_content_id(file), start, end)


def _get_content_id(file: IndexedVideo) -> str:
    """An array in memory has no digest, and is identified by its name."""
    return file.content_id or compute_digest(file.name)


def _subsample_rows(rows: Indices, max_count: int) -> Indices:
    return rows[:: 1 + max(0, len(rows) - 1) // max_count]
