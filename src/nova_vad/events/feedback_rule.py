"""Which frames the user has dismissed, and which events resemble a dismissed one."""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from nova_vad.events.feedback_archive import Dismissal
from nova_vad.events.feedback_footage import Footage
from nova_vad.events.findings import Event
from nova_vad.method.arrays import Array
from nova_vad.scoring.index import IndexedVideo
from nova_vad.scoring.samples import NO_SAMPLES
from nova_vad.scoring.scenes import CameraMatcher, describe_scene, get_camera_label

DISMISSED, SIMILAR = "dismissed", "similar"
# A sample is similar up to this fraction of a dismissal's `typical_distance`.
SIMILARITY_RADIUS = 0.85
# The radius for samples within `NEIGHBOURHOOD_S` of the dismissed ones, which resemble them anyway,
# as an explosion does its smoke. It also applies if the context is too short to give the unit.
STRICT_SIMILARITY_RADIUS = 0.5
NEIGHBOURHOOD_S, MIN_CONTEXT_SAMPLES = 10.0, 20
# A similar event is at most this many times as long as the dismissed one.
MAX_DURATION_RATIO = 2.0


class Piece(NamedTuple):
    """Consecutive frames, with the ID of the row that dismisses them or else ""."""

    first: int
    last: int
    dismissal_id: str


class RowMatches(NamedTuple):
    """The IDs of the rows that cover some frames, and of those that the frames resemble."""

    dismissed_ids: tuple[str, ...] = ()
    similar_ids: tuple[str, ...] = ()

    def intersect(self, other: RowMatches) -> RowMatches:
        """Return the matches of these frames and those of `other` together."""
        return RowMatches._make(
            tuple(row_id for row_id in row_ids if row_id in other_ids)
            for row_ids, other_ids in zip(self, other, strict=True)
        )


class DismissalSet:
    """The dismissals of a feedback file.

    Args:
        dismissals: By row ID. Each list has at least one element.
        image_key: The encoder in use. Other encoders' samples cannot be compared with its own.
    """

    def __init__(self, dismissals: Mapping[str, list[Dismissal]], image_key: str) -> None:
        self.dismissals, self._image_key = dismissals, image_key
        self._comparable = [
            (row_id, dismissal)
            for row_id in sorted(dismissals)
            for dismissal in dismissals[row_id]
            if dismissal.image_key == image_key
        ]
        samples = [dismissal.samples for _, dismissal in self._comparable]
        self._samples = np.concatenate(samples) if samples else NO_SAMPLES
        self._offsets = np.cumsum([0, *map(len, samples)])[:-1]
        self._scales = np.array([dismissal.typical_distance for _, dismissal in self._comparable])

    def is_comparable(self, row_id: str) -> bool:
        """Check whether the row `row_id` has samples of the encoder in use."""
        return any(d.image_key == self._image_key for d in self.dismissals.get(row_id, ()))

    def mark_event(self, event: Event, matches: RowMatches) -> Event:
        """Return `event` with the `suppression` and `dismissal_id` that its `matches` imply."""
        for row_id in matches.dismissed_ids:
            if row_id in self.dismissals:
                return replace(event, suppression=DISMISSED, dismissal_id=row_id)
        for row_id in matches.similar_ids:
            for dismissal in self.dismissals.get(row_id, ()):
                if event.end_s - event.start_s <= MAX_DURATION_RATIO * dismissal.duration_s:
                    return replace(event, suppression=SIMILAR, dismissal_id=row_id)
        return replace(event, suppression="", dismissal_id="")

    def list_similar(self, samples: Array) -> list[tuple[str, Dismissal, Array]]:
        """Find the dismissals within whose `SIMILARITY_RADIUS` all of `samples` (N, D) lie.

        Returns:
            Each one's row ID, the dismissal, and the samples' relative distances from it, (N,).
        """
        if not self._comparable:
            return []
        similarities = np.maximum.reduceat(samples @ self._samples.T, self._offsets, axis=1)
        distances = (1 - similarities) / self._scales
        indices = np.flatnonzero(distances.max(axis=0) <= SIMILARITY_RADIUS)
        return [(*self._comparable[index], distances[:, index]) for index in indices]


class FeedbackRule:
    """Applies dismissals to recordings. Frame indices are those of the recording `name`.

    Args:
        dismissals: The dismissals.
        footage: The recordings, or the trailing files of one.
    """

    def __init__(self, dismissals: DismissalSet, footage: Footage) -> None:
        self.dismissals, self._footage = dismissals, footage
        self.intervals: dict[str, list[Piece]] = {}
        for row_id, (dismissal, *_) in sorted(dismissals.dismissals.items()):
            for name, first, last in footage.locate_dismissal(dismissal):
                self.intervals.setdefault(name, []).append(Piece(first, last, row_id))

    def split_span(self, name: str, first: int, last: int) -> list[Piece]:
        """Divide the frames `first` to `last` into dismissed pieces and the others, in order."""
        pieces = []
        for interval in sorted(self.intervals.get(name, ())):
            start, end = max(first, interval.first), min(last, interval.last)
            if start <= end:
                pieces += [Piece(first, start - 1, "")] * (first < start)
                pieces.append(Piece(start, end, interval.dismissal_id))
                first = end + 1
        return pieces + [Piece(first, last, "")] * (first <= last)

    def match_piece(self, name: str, piece: Piece) -> RowMatches:
        """Compare a result of `split_span` with the dismissals."""
        first, last, dismissal_id = piece
        if dismissal_id:
            return RowMatches((dismissal_id,))
        return RowMatches(
            tuple(self._list_adjacent(name, first, last)),
            tuple(self._list_similar(name, first, last)),
        )

    def _list_adjacent(self, name: str, first: int, last: int) -> list[str]:
        """Return the rows within whose interval and `padding_s` all the frames lie."""
        times, row_ids = self._footage.files.recordings[name].times, []
        for start, end, row_id in self.intervals.get(name, ()):
            before_s, after_s = self.dismissals.dismissals[row_id][0].padding_s
            if times[start] - times[first] <= before_s and times[last] - times[end] <= after_s:
                row_ids.append(row_id)
        return row_ids

    def _list_similar(self, name: str, first: int, last: int) -> list[str]:
        """Return the rows of the same camera that every sample of the frames resembles."""
        footage, row_ids = self._footage, []
        recording = footage.files.recordings[name]
        samples, sample_times = footage.read_samples(name, first, last)
        for row_id, dismissal, distances in self.dismissals.list_similar(samples):
            distant_times = sample_times[distances > STRICT_SIMILARITY_RADIUS]
            if len(distant_times) and len(dismissal.context) < MIN_CONTEXT_SAMPLES:
                continue
            intervals_s = [
                recording.times[[start, end]] + [-NEIGHBOURHOOD_S, NEIGHBOURHOOD_S]
                for start, end, other_id in self.intervals.get(name, ())
                if other_id == row_id
            ]
            if any(((distant_times >= a) & (distant_times <= b)).any() for a, b in intervals_s):
                continue
            if intervals_s or _is_same_camera(dismissal, recording, first, last, footage):
                row_ids.append(row_id)
        return row_ids


def _is_same_camera(
    dismissal: Dismissal, recording: IndexedVideo, first: int, last: int, footage: Footage
) -> bool:
    """Two of `footage.cameras` are never the same one, however much they resemble each other."""
    dismissed_label = get_camera_label(dismissal.name, dismissal.camera)
    label = get_camera_label(recording.name, recording.camera)
    if (
        label
        and dismissed_label
        and label != dismissed_label
        and dismissed_label in footage.cameras
    ):
        return False
    radius = round(NEIGHBOURHOOD_S * recording.fps)
    samples, _ = footage.read_samples(recording.name, first - radius, last + radius)
    known_scene = describe_scene(recording, np.vstack([dismissal.samples, dismissal.context]))
    known_scene = known_scene._replace(name=dismissal.name, camera=dismissal.camera, directory="")
    return CameraMatcher([known_scene]).find_camera(describe_scene(recording, samples)) is not None
