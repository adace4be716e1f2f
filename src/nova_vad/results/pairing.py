"""Which results share their videos and labels, so that their differences can be paired."""

from collections.abc import Mapping, Sequence
from typing import Literal

import numpy as np
from pydantic import BeforeValidator

from nova_vad.datasets.annotation_file import read_annotations
from nova_vad.datasets.annotations import match_annotations
from nova_vad.datasets.names import VideoNameIndex
from nova_vad.datasets.values import Unit
from nova_vad.errors import NovaError
from nova_vad.evaluation.alignment import AlignedScores, PathOrArrays, ScoresInput, align_scores
from nova_vad.evaluation.ground_truth import GroundTruth
from nova_vad.results.saved_run import SavedRun
from nova_vad.settings import ExperimentSettings, Number

AsSequence = BeforeValidator(lambda value: value if isinstance(value, list | tuple) else [value])


class LabelArguments(ExperimentSettings):
    """The arguments that `compare` and `build_leaderboard` share."""

    annotations: PathOrArrays | None = None
    unlisted: Literal["error", "normal"] = "error"
    unit: Unit | None = None
    fps: Number | None = None
    subset: bool = False

    def get_bootstrap_options(self, saved: SavedRun | None) -> dict[str, int]:
        """Return `resamples` and `seed`: those that were provided, or else those of `saved`."""
        return {
            key: getattr(
                saved.manifest if saved and key not in self.model_fields_set else self, key
            )
            for key in ("resamples", "seed")
        }

    def align_to_annotations(
        self, scores: Sequence[ScoresInput], strides: Sequence[int]
    ) -> AlignedScores:
        """Align scores with `annotations`, where no results directory gives the videos' lengths.

        Raises:
            NovaError: If there are no annotations, or the scores do not fit them.
        """
        if self.annotations is None:
            raise NovaError("Scores have no labels. Give them as `annotations` (`--annotations`).")
        options = self.model_dump(include={"unlisted", "unit", "fps", "subset"})
        return align_scores(scores, self.annotations, strides=strides, **options)

    def read_ground_truth(self, saved: SavedRun) -> GroundTruth | None:
        """Label the frames of `saved` with `annotations`, or else return its own labels.

        Raises:
            NovaError: If the annotations are unreadable, or do not fit the videos.
        """
        if self.annotations is None:
            return saved.ground_truth
        times = {name: video.times for name, video in saved.files.files.items()}
        frame_counts = get_frame_counts(saved)
        parsed = read_annotations(self.annotations, self.unit)
        name_index = VideoNameIndex(frame_counts)
        videos = (entry.video for entry in parsed.entries)
        unscored = [video for video in videos if self.subset and not name_index.find(video)]
        matched = match_annotations(parsed, frame_counts, self.unlisted, unscored)
        return GroundTruth.from_annotations(matched, frame_counts, times)


def get_frame_counts(saved: SavedRun) -> dict[str, int]:
    """Return the length of each scored video."""
    return saved.files.frame_counts


def get_length_tolerance(saved: SavedRun) -> int:
    """Return the number of frames by which a run's lengths may differ from another run's.

    Features drop or complete a last partial snippet, and their decoder may count a few frames more
    or fewer than ours. Two snippets cover both.
    """
    return max(2 * video.features.stride if video.features else 0 for video in saved.index.values())


def match_videos(
    frame_counts: Mapping[str, int], reference_counts: Mapping[str, int], tolerance: int
) -> tuple[dict[str, str], list[str]]:
    """Match two sets of videos by name and length. Their directories may differ.

    Args:
        frame_counts: The length of each video of one set.
        reference_counts: Those of the other set.
        tolerance: The maximum difference between two lengths of one video.

    Returns:
        The name in `frame_counts` by the name in `reference_counts`, and the sorted names of the
        videos that are in only one set or differ in length.
    """
    name_index, names = VideoNameIndex(reference_counts), dict[str, str]()
    mismatched = set()
    for name, frame_count in frame_counts.items():
        matches = name_index.find(name)
        if len(matches) != 1 or matches[0] in names:
            mismatched.add(name)
            continue
        names[matches[0]] = name
        if abs(frame_count - reference_counts[matches[0]]) > tolerance:
            mismatched.add(name)
    return names, sorted(mismatched | (reference_counts.keys() - names.keys()))


def find_label_differences(truth: GroundTruth, reference: GroundTruth) -> list[str]:
    """Return the videos whose labels differ in the frames that both have. Names must be equal."""
    if not (truth.frame_level and reference.frame_level):
        return [
            name
            for name in reference.names
            if truth.frame_level != reference.frame_level
            or truth.is_anomalous[name] != reference.is_anomalous[name]
        ]
    return [
        name
        for name, labels in sorted(reference.labels.items())
        if not np.array_equal(truth.labels[name][: len(labels)], labels[: len(truth.labels[name])])
    ]
