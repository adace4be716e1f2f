"""The output of the method `reference`, which no bank affects, and its file."""

from collections.abc import Iterator, Sequence
from dataclasses import astuple, dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from nova_vad.method.arrays import Array, Indices
from nova_vad.scoring.scenes import CameraAssignment, CameraMatch
from nova_vad.utils.record_files import Record, read_records, write_records


@dataclass(frozen=True)
class NormalFrame:
    """A frame of the reference file `video`. `path` is empty if only its features were given."""

    video: str
    path: str
    frame: int
    time_s: float


class NearestFrames(NamedTuple):
    """A camera's searched frames, and the index of the nearest one for each sample, (S,)."""

    frames: Sequence[NormalFrame]
    rows: Indices

    def get_frame(self, sample: int) -> NormalFrame:
        """Return the normal frame that is nearest to the sample with the index `sample`."""
        return self.frames[self.rows[sample]]


class VideoDistances(NamedTuple):
    """One video's scores against its camera's reference.

    Attributes:
        curve: One score per frame, (T,).
        nearest: None if the camera has no usable reference, in which case `curve` is 0.
        is_in_reference: Whether one of the video's files is part of the reference.
    """

    curve: Array
    nearest: NearestFrames | None = None
    is_in_reference: bool = False


class HeldOutScores(NamedTuple):
    """The scores of a camera's reference, each without its neighbours in time.

    Attributes:
        scores: One per sample, (H,). Long footage is scored only in evenly spaced parts.
        durations_s: The seconds that each sample represents, (H,).
        segments: The index of each sample's uninterrupted part, (H,).
        reference_s: The duration of the whole reference.
    """

    scores: Array
    durations_s: Array
    segments: Indices
    reference_s: float

    @classmethod
    def from_parts(cls, parts: Sequence[tuple[Array, float]], reference_s: float) -> HeldOutScores:
        """Concatenate `parts`: the scores of consecutive samples, and each sample's seconds."""
        curves, intervals_s = zip(*parts, strict=True)
        lengths = list(map(len, curves))
        segments = np.repeat(np.arange(len(parts)), lengths)
        return cls(np.concatenate(curves), np.repeat(intervals_s, lengths), segments, reference_s)


class ReferenceScores(NamedTuple):
    """A run's scores against its reference.

    Attributes:
        videos: By recording.
        assignment: The camera of the reference that each recording shows.
        held_out: By camera, for those that have enough footage.
    """

    videos: dict[str, VideoDistances]
    assignment: CameraAssignment
    held_out: dict[str, HeldOutScores]

    @property
    def curves(self) -> dict[str, Array]:
        """One score per frame, by recording."""
        return {name: video.curve for name, video in self.videos.items()}


def write_reference_scores(path: Path, scores: ReferenceScores) -> None:
    """Write `scores` to the HDF5 file `path`, atomically."""
    write_records(path, _build_records(scores))


def read_reference_scores(path: Path) -> ReferenceScores:
    """Read a file from `write_reference_scores`."""
    scores, frames = ReferenceScores({}, CameraAssignment({}, {}), {}), {}
    for record in read_records(path):
        name = record["name"]
        if "members" in record:
            scores.assignment.members[name] = record["members"]
            frames[name] = [NormalFrame(*values) for values in record["frames"]]
            if "scores" in record:
                scores.held_out[name] = HeldOutScores(
                    *map(record.__getitem__, HeldOutScores._fields)
                )
            continue
        nearest = None
        if record["match"]:
            match = scores.assignment.matches[name] = CameraMatch(*record["match"])
            if "rows" in record:
                nearest = NearestFrames(frames[match.camera], record["rows"])
        scores.videos[name] = VideoDistances(record["curve"], nearest, record["is_in_reference"])
    return scores


def _build_records(scores: ReferenceScores) -> Iterator[Record]:
    """Yield one record per camera, and then one per video."""
    members, matches = scores.assignment
    frames = {
        matches[name].camera: video.nearest.frames
        for name, video in scores.videos.items()
        if video.nearest
    }
    for camera, names in members.items():
        held_out = scores.held_out[camera]._asdict() if camera in scores.held_out else {}
        frame_values = list(map(astuple, frames.get(camera, ())))
        yield {"name": camera, "members": names, "frames": frame_values} | held_out
    for name, (curve, nearest, is_in_reference) in scores.videos.items():
        record = {"name": name, "match": matches.get(name), "is_in_reference": is_in_reference}
        yield record | {"curve": curve} | ({"rows": nearest.rows} if nearest else {})
