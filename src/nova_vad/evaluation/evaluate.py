"""Evaluate any method's scores with the code that evaluates NOVA's."""

from collections.abc import Mapping
from pathlib import Path
from typing import Literal

from nova_vad.datasets.values import Unit
from nova_vad.evaluation.alignment import LabelsInput, PathOrArrays, ScoresInput, align_scores
from nova_vad.evaluation.event_metrics import compute_video_level_auc
from nova_vad.evaluation.ground_truth import SortedScores
from nova_vad.evaluation.metrics import Row, build_metrics_row, measure_metrics
from nova_vad.settings import Count, ExperimentSettings, Number
from nova_vad.utils.yaml_files import validate

DEFAULTS = ExperimentSettings()


class _EvaluateArguments(ExperimentSettings):
    scores: Path
    annotations: PathOrArrays
    stride: Count = 1
    unlisted: Literal["error", "normal"] = "error"
    unit: Unit | None = None
    fps: Number | None = None


def evaluate(
    scores: ScoresInput,
    annotations: LabelsInput,
    *,
    stride: int = 1,
    unlisted: Literal["error", "normal"] = "error",
    unit: Unit | None = None,
    fps: float | None = None,
    subset: bool = False,
    resamples: int = DEFAULTS.resamples,
    seed: int = DEFAULTS.seed,
) -> Row:
    """Compute the frame metrics and the video-level AUC of any method's scores.

    Args:
        scores: A file, a directory of .npy files, or arrays by video name.
        annotations: A file, a directory of masks, or 0 and 1 for each frame by video name.
        stride: The number of frames per score. Omit it for the result of `Scorer.score`, which
            is per frame, unless the labels state the videos' lengths.
        unlisted: How to treat a video that has no annotation.
        unit: The unit of an annotation table that does not state it.
        fps: The videos' frame rate, required for annotations in seconds.
        subset: Whether to skip annotated videos that have no scores.
        resamples: The number of bootstrap resamples for the intervals.
        seed: The bootstrap's seed.

    Returns:
        One row of metrics.csv. An undefined metric is None, and `undefined` gives the reason.

    Raises:
        NovaError: If an argument is invalid, an input is unreadable, or the scores do not match
            the annotations in video names or lengths.
    """
    scores_path = Path() if isinstance(scores, Mapping) else scores  # a mapping is validated later
    arguments: dict[str, object] = {"scores": scores_path, "annotations": annotations}
    arguments |= {"stride": stride, "unlisted": unlisted, "unit": unit, "fps": fps}
    arguments |= {"resamples": resamples, "seed": seed}
    request = validate(_EvaluateArguments, arguments, "The request")
    (curves,), truth = align_scores(
        [scores],
        request.annotations,
        strides=[request.stride],
        unlisted=request.unlisted,
        unit=request.unit,
        fps=request.fps,
        subset=subset,
    )
    measurement = measure_metrics(SortedScores(curves, truth), request.resamples, request.seed)
    bank = None if isinstance(scores, Mapping) else request.scores.stem
    row = build_metrics_row(bank, measurement, truth)
    reason = row.pop("undefined")
    return row | {"auc_video_level": compute_video_level_auc(curves, truth), "undefined": reason}
