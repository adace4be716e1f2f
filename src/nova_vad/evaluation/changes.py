"""The change in metrics between two evaluations, with paired intervals."""

import json
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from nova_vad.evaluation.error_analysis import MAX_LISTED_PER_REASON, VideoAuc, compute_error_aucs
from nova_vad.evaluation.ground_truth import GroundTruth, SortedScores
from nova_vad.evaluation.metrics import (
    METRICS,
    Estimate,
    Measurement,
    Row,
    describe_undefined_metrics,
    estimate_video_level_auc,
    measure_metrics,
    to_optional_float,
)
from nova_vad.evaluation.ranking import compute_roc_area
from nova_vad.method.arrays import Array
from nova_vad.utils.files import read_json, write_text

COMPARED_METRICS = METRICS | {"auc_video_level": "Video-level AUC"}
MIN_LISTED_AUC_CHANGE = 5e-5  # A smaller change would be printed as 0.00 points.


class Evaluation:
    """One method's curves against the labels. Each metric is computed lazily.

    Args:
        curves: One score per frame, by video name.
        truth: The labels of the same videos.
        resamples: The number of bootstrap resamples.
        seed: The bootstrap's seed.

    Raises:
        NovaError: If a curve has the wrong length or a non-finite score.
    """

    def __init__(
        self, curves: Mapping[str, Array], truth: GroundTruth, resamples: int, seed: int
    ) -> None:
        self.curves, self.truth, self.resamples, self.seed = curves, truth, resamples, seed
        self.scores = SortedScores(curves, truth)

    @cached_property
    def auc(self) -> float | None:
        """The pooled AUC, without a bootstrap. None if it is undefined."""
        return to_optional_float(compute_roc_area(self.scores.count_frames(self.truth.names)))

    @cached_property
    def measurement(self) -> Measurement:
        """The frame metrics with their resamples."""
        return measure_metrics(self.scores, self.resamples, self.seed)

    @cached_property
    def estimates(self) -> dict[str, Estimate]:
        """An estimate for each key of `COMPARED_METRICS`."""
        video_level = estimate_video_level_auc(self.curves, self.truth, self.resamples, self.seed)
        return self.measurement.estimates | {"auc_video_level": video_level}

    @cached_property
    def videos(self) -> list[VideoAuc]:
        """An AUC for each video that has one."""
        return compute_error_aucs(self.scores, self.measurement.video_auc)


class EvaluationSnapshot(NamedTuple):
    """The part of an `Evaluation` that is needed to compare a later run with it."""

    estimates: dict[str, Estimate]
    videos: list[VideoAuc]


def write_snapshot(path: Path, evaluation: Evaluation) -> None:
    """Save an evaluation's estimates and per-video AUCs.

    Args:
        path: The JSON file to write.
        evaluation: The evaluation to save.
    """
    estimates = {
        name: [estimate.value, estimate.resampled.tolist()]
        for name, estimate in evaluation.estimates.items()
    }
    write_text(path, json.dumps([estimates, evaluation.videos]))


def read_snapshot(path: Path) -> EvaluationSnapshot:
    """Load a saved evaluation.

    Args:
        path: A file from `write_snapshot`.

    Returns:
        The estimates and per-video AUCs.
    """
    estimates, videos = read_json(path)
    return EvaluationSnapshot(
        {name: Estimate(value, np.array(draws)) for name, (value, draws) in estimates.items()},
        [VideoAuc(*video) for video in videos],
    )


def compute_paired_change(a: Evaluation | EvaluationSnapshot, b: Evaluation) -> Row:
    """Compute B minus A for each metric.

    Args:
        a: The baseline.
        b: An evaluation with the same labels, resample count and seed.

    Returns:
        Both values and the change with its interval for each metric (None if undefined), the
        videos with the largest changes under `gained` and `lost`, and the dataset's totals.
    """
    row: Row = {}
    for name, before in a.estimates.items():
        after = b.estimates[name]
        row |= {
            f"{name}_a": to_optional_float(before.value),
            f"{name}_b": to_optional_float(after.value),
        }
        row |= (after - before).to_columns(f"{name}_change")
    videos: list[Row] = [
        {"video": old.name, "auc_a": old.auc, "auc_b": new.auc}
        | {"auc_change": new.auc - old.auc, "compared": old.reason}
        for old, new in zip(a.videos, b.videos, strict=True)
    ]
    videos.sort(key=lambda video: -abs(video["auc_change"]))
    for key, sign in (("gained", 1), ("lost", -1)):
        changed = [video for video in videos if sign * video["auc_change"] >= MIN_LISTED_AUC_CHANGE]
        row[key] = changed[:MAX_LISTED_PER_REASON]
    row |= b.truth.count_totals(b.truth.names) | {"resamples": b.resamples, "seed": b.seed}
    return row | {"undefined": describe_undefined_metrics(b.truth)}
