"""The frame labels of a set of videos, and a method's scores sorted by those labels."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256

import numpy as np
from numpy.typing import NDArray

from nova_vad.datasets.annotations import VideoAnnotation, label_videos
from nova_vad.errors import NovaError
from nova_vad.evaluation.ranking import Counts, compute_exact_counts
from nova_vad.method.arrays import Array
from nova_vad.scoring.recordings import FileIndex
from nova_vad.utils.files import compute_digest

Labels = NDArray[np.bool_]


@dataclass(frozen=True)
class GroundTruth:
    """One label per frame and the categories, by video name.

    Without `frame_level`, labels are per video: a video is anomalous if it has a category. No
    frame is then labelled anomalous, which leaves every frame metric undefined.
    """

    labels: Mapping[str, Labels]
    categories: Mapping[str, Sequence[str]]
    frame_level: bool = True

    @classmethod
    def from_annotations(
        cls,
        annotations: Mapping[str, VideoAnnotation],
        frame_counts: Mapping[str, int],
        times: Mapping[str, Array] | None,
    ) -> GroundTruth:
        """Convert annotations to frame labels.

        Args:
            annotations: Each video's annotation.
            frame_counts: Each video's length.
            times: Each video's frame times, required for annotations in seconds.

        Returns:
            The labels of the videos in `frame_counts`.

        Raises:
            NovaError: If an annotation does not fit its video's length.
        """
        categories = {name: annotation.categories for name, annotation in annotations.items()}
        frame_level = all(annotation.frame_level for annotation in annotations.values())
        return cls(label_videos(annotations, frame_counts, times), categories, frame_level)

    def join_files(self, files: FileIndex) -> GroundTruth:
        """Convert the labels of `files` to those of their recordings, with all their categories."""
        if not files.joined_offsets:
            return self
        categories = {
            name: sorted({c for file in video.files for c in self.categories.get(file.name, ())})
            for name, video in files.recordings.items()
        }
        return GroundTruth(files.join_labels(self.labels), categories, self.frame_level)

    @cached_property
    def names(self) -> list[str]:
        """The video names, sorted so that a seed draws the same videos for any input order."""
        return sorted(self.labels)

    @cached_property
    def is_anomalous(self) -> dict[str, bool]:
        """The video-level labels, which both kinds of annotations provide."""
        if self.frame_level:
            return {name: bool(self.labels[name].any()) for name in self.names}
        return {name: bool(self.categories.get(name)) for name in self.names}

    @cached_property
    def anomalous(self) -> list[str]:
        """The videos that have frames labelled anomalous."""
        return [name for name in self.names if self.labels[name].any()]

    @cached_property
    def mixed(self) -> list[str]:
        """The videos that have both normal and anomalous frames."""
        return [name for name in self.anomalous if not self.labels[name].all()]

    @cached_property
    def digest(self) -> str:
        """A digest of everything that the pooled metrics depend on."""
        frames = np.packbits(np.concatenate([self.labels[name] for name in self.names]))
        videos = [[name, len(self.labels[name]), self.is_anomalous[name]] for name in self.names]
        return compute_digest([sha256(frames.tobytes()).hexdigest(), videos, self.frame_level])

    def group_by_category(self) -> dict[str, list[str]]:
        """Group the videos that have anomalous frames by category.

        Returns:
            Video names by category, both sorted. A video is listed under each of its categories.
        """
        videos: dict[str, list[str]] = {}
        for name in self.anomalous:
            for category in dict.fromkeys(self.categories.get(name, ())):
                videos.setdefault(category, []).append(name)
        return dict(sorted(videos.items()))

    def count_totals(self, names: Sequence[str]) -> dict[str, int | None]:
        """Count the videos and frames of a subset.

        Args:
            names: The videos to count.

        Returns:
            `videos`, `frames` and `anomalous_frames`. The last is None for video-level labels.
        """
        anomalous = sum(int(np.count_nonzero(self.labels[name])) for name in names)
        return {
            "videos": len(names),
            "frames": sum(len(self.labels[name]) for name in names),
            "anomalous_frames": anomalous if self.frame_level else None,
        }


class SortedScores:
    """Each video's scores on its anomalous and on its normal frames, in ascending order.

    Args:
        curves: One score per frame, by video name.
        truth: The labels of the same videos.

    Raises:
        NovaError: If a curve has the wrong length or a non-finite score.
    """

    def __init__(self, curves: Mapping[str, Array], truth: GroundTruth) -> None:
        self.truth = truth
        self.anomalous: dict[str, Array] = {}
        self.normal: dict[str, Array] = {}
        for name in truth.names:
            curve, labels = curves[name], truth.labels[name]
            if curve.shape != labels.shape:
                raise NovaError(
                    f"Video {name} has {curve.size} scores for {labels.size} frames. "
                    "Give one score per frame."
                )
            if not np.isfinite(curve).all():
                raise NovaError(
                    f"The score of frame {np.argmin(np.isfinite(curve))} of video {name} is not "
                    "finite. Metrics need a finite score for every frame."
                )
            self.anomalous[name] = np.sort(curve[labels])
            self.normal[name] = np.sort(curve[~labels])

    def merge_videos(self, names: Sequence[str]) -> tuple[Array, Array]:
        """Pool the scores of several videos.

        Args:
            names: The videos to pool.

        Returns:
            The scores of their anomalous and of their normal frames, each in ascending order.
        """
        return (
            _merge_sorted(self.anomalous[name] for name in names),
            _merge_sorted(self.normal[name] for name in names),
        )

    def count_frames(self, names: Sequence[str]) -> Counts:
        """Count the pooled frames of each class at each relevant threshold.

        Args:
            names: The videos to pool.

        Returns:
            The points of their ROC and precision-recall curves.
        """
        return compute_exact_counts(*self.merge_videos(names))


def _merge_sorted(parts: Iterable[Array]) -> Array:
    merged = np.concatenate([np.empty(0, np.float32), *parts])
    merged.sort()
    return merged
