"""Match annotations to videos and convert them to one label per frame."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from nova_vad.datasets.annotation_records import AnnotationRecord, Annotations
from nova_vad.datasets.error_messages import MAX_SUBJECTS_PER_CAUSE, format_by_cause
from nova_vad.datasets.names import VideoNameIndex, parse_xd_categories
from nova_vad.datasets.values import Unit
from nova_vad.errors import NovaError

# An event that ends at most this far past its video is clipped.
END_TOLERANCE = {"frames": 30, "seconds": 1.0}
# Times are commonly rounded to the millisecond.
TIME_TOLERANCE_S = 0.001


class LengthMismatchError(NovaError):
    """The extent of the labels contradicts the length of their video."""

    def __init__(self, cause: str, label_extent: float, video_length: float, unit: Unit) -> None:
        self.cause = cause
        self.details = f"labels to {label_extent:.10g}, has {round(video_length, 2):.10g} {unit}"
        super().__init__(f"{cause} ({self.details})")


@dataclass(frozen=True)
class VideoAnnotation:
    """The events of one video. Intervals include both ends; a normal video has none.

    If `frame_level` is false, only the video's categories are defined, and `intervals` is empty.
    """

    categories: tuple[str, ...] = ()
    intervals: tuple[tuple[float, float], ...] = ()
    unit: Unit = "frames"
    frame_level: bool = True
    lengths: range | None = field(default=None, compare=False)  # valid frame counts, if stated
    # The frames by which the scored length may differ from the video's, as with snippet features,
    # whose last partial snippet is dropped or padded.
    length_tolerance: int = field(default=0, compare=False)

    @property
    def anomalous(self) -> bool:
        """Whether the video has a category or an event."""
        return bool(self.categories or self.intervals)

    @property
    def stated_length(self) -> int | None:
        """The frame count that the labels state, if any."""
        return self.lengths[len(self.lengths) // 2] if self.lengths else None

    def build_labels(self, frame_count: int, times: ArrayLike | None = None) -> NDArray[np.bool_]:
        """Build the frame labels.

        Args:
            frame_count: The video's length.
            times: Each frame's time in seconds. Required if `unit` is seconds.

        Returns:
            True for each frame that is displayed during an event. Shape (frame_count,).

        Raises:
            LengthMismatchError: If the labels state another length, or an event exceeds the video.
        """
        tolerance = self.length_tolerance
        if self.lengths and not (
            self.lengths.start - tolerance <= frame_count < self.lengths.stop + tolerance
        ):
            cause = "the labels are for another length"
            raise LengthMismatchError(cause, self.stated_length or 0, frame_count, "frames")
        labels = np.zeros(frame_count, dtype=bool)
        if not self.intervals:
            return labels
        if self.unit == "frames":
            spans, length = np.array(self.intervals), float(frame_count)
        else:
            seconds = np.asarray(times, dtype=float)
            spans = np.searchsorted(seconds, np.add(self.intervals, TIME_TOLERANCE_S), "right") - 1
            length = seconds[-1] + (seconds[-1] - seconds[0]) / max(1, len(seconds) - 1)
        frame_duration = 1 if self.unit == "frames" else (length - seconds[0]) / frame_count
        if not self.is_within(length + tolerance * frame_duration):
            last_end = max(end for _, end in self.intervals)
            cause = "an event runs past the end of the video"
            raise LengthMismatchError(cause, last_end, length, self.unit)
        for (start, _), (first, last) in zip(self.intervals, spans.astype(int), strict=True):
            if start < max(length, TIME_TOLERANCE_S):  # else it lies in a dropped snippet
                labels[max(first, 0) : last + 1] = True
        return labels

    def is_within(self, length: float) -> bool:
        """Check the events against a video's length.

        Args:
            length: The video's length, in `unit`.

        Returns:
            Whether each event starts in the video and ends within `END_TOLERANCE` of its end.
        """
        stop, tolerance = max(length, TIME_TOLERANCE_S), END_TOLERANCE[self.unit]
        return all(start < stop and end <= stop + tolerance for start, end in self.intervals)


def label_videos(
    annotations: Mapping[str, VideoAnnotation],
    frame_counts: Mapping[str, int],
    times: Mapping[str, ArrayLike] | None = None,
) -> dict[str, NDArray[np.bool_]]:
    """Build the frame labels of several videos.

    Args:
        annotations: The annotations by video name.
        frame_counts: The length of each video to label.
        times: Each video's frame times in seconds. Required for annotations in seconds.

    Returns:
        One boolean array for each key of `frame_counts`.

    Raises:
        NovaError: Lists every video whose length contradicts its annotation.
    """
    labels, problems = {}, []
    for name, frame_count in frame_counts.items():
        try:
            labels[name] = annotations[name].build_labels(frame_count, (times or {}).get(name))
        except LengthMismatchError as error:
            problems.append((f"{name} ({error.details})", error.cause))
    if problems:
        advice = "Check their unit, and that the videos are complete and at their original rate."
        if any(annotation.unit == "seconds" for annotation in annotations.values()):
            advice += " A spreadsheet may convert 01:05 to 01:05:00, which is over an hour."
        raise NovaError(
            f"Some annotations do not fit their videos:\n{format_by_cause(problems)}\n{advice}"
        )
    return labels


def match_annotations(
    annotations: Annotations,
    names: Iterable[str],
    unlisted: Literal["error", "normal"] = "error",
    excluded: Iterable[str] = (),
    advice: str = "Correct the names, or omit videos with `exclude` (`--exclude`).",
) -> dict[str, VideoAnnotation]:
    """Assign each record to its video.

    Args:
        annotations: The result of a label reader.
        names: The videos to annotate.
        unlisted: The treatment of a video that no record matches.
        excluded: Further videos, whose records are skipped.
        advice: The remedy that ends the error message.

    Returns:
        The merged annotation of each of `names`.

    Raises:
        NovaError: Lists every unmatched, ambiguous or conflicting record, and each unlisted video.
    """
    records_by_video: dict[str, list[AnnotationRecord]] = {name: [] for name in names}
    name_index = VideoNameIndex([*excluded, *records_by_video])
    _reject_joined_array(annotations, list(records_by_video))
    problems: list[tuple[str, str]] = []
    for record in annotations.entries:
        candidates = name_index.find(record.video)
        matches = [name for name in candidates if name in records_by_video]
        subject = f"{record.location}: {record.video}"
        if not candidates:
            is_listed = len(problems) < MAX_SUBJECTS_PER_CAUSE
            hint = name_index.format_nearest_hint(record.video) if is_listed else ""
            problems.append((subject + hint, "matches no video"))
        elif len(matches) > 1:
            problems.append((f"{subject} could be {' or '.join(matches[:5])}", "add its directory"))
        elif matches:
            records = records_by_video[matches[0]]
            if records and (cause := _find_conflict(records[0], record, annotations.frame_level)):
                subject += f" and {records[0].location} both match {matches[0]}"
                problems.append((subject, cause))
            records.append(record)
    for name, records in records_by_video.items():
        xd_categories = parse_xd_categories(name)
        if not records and (xd_categories or (xd_categories is None and unlisted == "error")):
            problems.append((name, "not listed; `unlisted: normal` counts such videos as normal"))
    if problems:
        raise NovaError(
            f"{annotations.path} does not match the videos:\n{format_by_cause(problems)}\n{advice}"
        )
    spellings: dict[str, str] = {}
    return {
        name: _merge_records(records, annotations, spellings)
        for name, records in records_by_video.items()
    }


def _reject_joined_array(annotations: Annotations, names: list[str]) -> None:
    """Reject a single array, such as `gt-ucf.npy`, that is named after none of the videos."""
    if len(annotations.entries) != 1 or not names:
        return
    (record,) = annotations.entries
    is_array = record.lengths and record.location.lower().endswith(".npy")
    if is_array and not VideoNameIndex(names).find(record.video):
        raise NovaError(
            f"{annotations.path} holds one array of frame labels, and {record.video} matches no "
            "video. One array for all videos has no video boundaries, so it cannot be used. Pass "
            "the dataset's annotation file, or a directory with one .npy file named after each "
            "video."
        )


def _find_conflict(
    first: AnnotationRecord, second: AnnotationRecord, frame_level: bool
) -> str | None:
    """Return why two records that match the same video cannot both apply to it."""
    if first.video != second.video and not VideoNameIndex([first.video]).find(second.video):
        return "their directories differ"
    if first.lengths and len(first.lengths) == 1:
        return "a video has one mask"
    if not frame_level and bool(first.categories) != bool(second.categories):
        return "one labels it normal and the other does not"
    return None


def _merge_records(
    records: list[AnnotationRecord], source: Annotations, spellings: dict[str, str]
) -> VideoAnnotation:
    """Merge one video's records. `spellings` accumulates each category's first spelling."""
    categories = (
        spellings.setdefault(category.casefold(), category)
        for record in records
        for category in record.categories
    )
    return VideoAnnotation(
        tuple(dict.fromkeys(categories)),
        tuple(sorted(interval for record in records for interval in record.intervals)),
        source.unit,
        source.frame_level,
        records[0].lengths if records else None,
    )
