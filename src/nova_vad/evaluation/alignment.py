"""Align any method's scores with labels, frame by frame, and reject inconsistent lengths."""

import math
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Annotated, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from pydantic import WrapValidator

from nova_vad.datasets.annotation_file import read_annotations
from nova_vad.datasets.annotations import VideoAnnotation, match_annotations
from nova_vad.datasets.benchmark_lengths import check_benchmark_lengths
from nova_vad.datasets.error_messages import format_by_cause
from nova_vad.datasets.names import VideoNameIndex
from nova_vad.datasets.values import Unit
from nova_vad.errors import NovaError
from nova_vad.evaluation.ground_truth import GroundTruth
from nova_vad.evaluation.stride_check import is_already_expanded
from nova_vad.limits import MAX_VIDEO_FRAMES
from nova_vad.method.arrays import Array
from nova_vad.scoring.score_file import is_run_scores_file, read_scores, validate_curves
from nova_vad.settings import UserPath

ScoresInput = Path | str | Mapping[str, ArrayLike]
LabelsInput = Path | str | Mapping[str, ArrayLike]
# A pydantic field: a path, or arrays by video name, which pass unchanged and are validated later.
PathOrArrays = Annotated[
    UserPath,
    WrapValidator(lambda value, handler: value if isinstance(value, Mapping) else handler(value)),
]
Curves = dict[str, Array]
_LENGTH_ADVICE = (
    "A video's length is taken from its scores: give one for every frame, at the original frame "
    "rate. For one score per snippet of 16 frames, give `--stride 16` (`stride=16`), also if "
    "they were expanded to whole snippets and the video's length is known."
)


class AlignedScores(NamedTuple):
    """For each method, one score per frame under the video names of `truth`."""

    curves: list[Curves]
    truth: GroundTruth


def align_scores(
    scores: Sequence[ScoresInput],
    annotations: Path | Mapping[str, ArrayLike],
    *,
    strides: Sequence[int] | None = None,
    unlisted: Literal["error", "normal"] = "error",
    unit: Unit | None = None,
    fps: float | None = None,
    subset: bool = False,
) -> AlignedScores:
    """Align the scores of one or more methods with annotations, without access to the videos.

    Args:
        scores: For each method, a path or a mapping. All must cover the same videos.
        annotations: A file, a directory of masks, or frame labels by video name.
        strides: For each method, the number of frames per score. The default is 1.
        unlisted: How to treat a video that has no annotation.
        unit: The unit of an annotation table that does not state it.
        fps: The videos' frame rate, required for annotations in seconds.
        subset: Whether to skip annotated videos that have no scores.

    Returns:
        The frame scores and the frame labels, under the first method's video names.

    Raises:
        NovaError: If an input is unreadable, the video names or lengths do not match, or scores
            with a stride above 1 appear to be per frame and the labels state no lengths.
    """
    methods = [_load_scores(source) for source in scores]
    methods[1:] = [_rename_videos(method, methods[0], "the first method") for method in methods[1:]]
    strides = list(strides or [1] * len(methods))
    parsed = read_annotations(annotations, unit)
    if parsed.unit == "seconds" and (fps is None or not 0 < fps < math.inf):
        raise NovaError(
            f"{annotations} is in seconds, and scores have no timestamps. Give the videos' frame "
            "rate as `fps` (`--fps`), above 0, or annotate `start_frame` and `end_frame`."
        )
    name_index = VideoNameIndex(methods[0])
    unscored = [e.video for e in parsed.entries if subset and not name_index.find(e.video)]
    advice = "Correct the names. `--subset` skips annotated videos that have no scores."
    matched = match_annotations(parsed, methods[0], unlisted, unscored, advice)

    frames_per_unit = fps if fps and parsed.unit == "seconds" else 1
    for index, source in enumerate(scores):
        if not isinstance(source, Mapping) and is_run_scores_file(Path(source)):
            strides[index] = 1
        elif strides[index] > 1:
            methods[index], strides[index] = _resolve_stride(
                methods[index], strides[index], matched, frames_per_unit
            )
    frame_counts, problems = {}, []
    for name, annotation in matched.items():
        sizes = [
            (len(method[name]), stride) for method, stride in zip(methods, strides, strict=True)
        ]
        frame_counts[name] = count = _infer_frame_count(sizes, annotation, frames_per_unit)
        description = f"{name} ({' and '.join(f'{size:,}' for size, _ in sizes)} scores)"
        if count > MAX_VIDEO_FRAMES:
            problems.append((description, f"exceeds the limit of {MAX_VIDEO_FRAMES:,} frames"))
        elif not all(_is_snippet_count(size, stride, count) for size, stride in sizes):
            problems.append((description, "the methods disagree on the length"))
    if problems:
        raise NovaError(f"Some scores do not fit:\n{format_by_cause(problems)}\n{_LENGTH_ADVICE}")
    times = None
    if parsed.unit == "seconds":
        times = {name: np.arange(count) / frames_per_unit for name, count in frame_counts.items()}
    try:
        check_benchmark_lengths(parsed, matched, frame_counts)
        truth = GroundTruth.from_annotations(matched, frame_counts, times)
    except NovaError as error:
        raise NovaError(f"{error}\n{_LENGTH_ADVICE}") from None
    curves = [
        {name: _expand(curve, stride, frame_counts[name]) for name, curve in method.items()}
        for method, stride in zip(methods, strides, strict=True)
    ]
    return AlignedScores(curves, truth)


def align_to_frame_counts(
    scores: ScoresInput, stride: int, frame_counts: Mapping[str, int], source: str
) -> Curves:
    """Expand one method's scores to videos of known lengths.

    Args:
        scores: A path or a mapping.
        stride: The number of frames per score. Scores that are already per frame are accepted.
        frame_counts: The length of each video.
        source: Where `frame_counts` comes from, for error messages.

    Returns:
        One score per frame, under the names of `frame_counts`.

    Raises:
        NovaError: If the scores are unreadable, or the video names or lengths do not match.
    """
    curves = _rename_videos(_load_scores(scores), frame_counts, source)
    if _are_frame_scores(curves, stride, frame_counts):
        return {name: resize_curve(curves[name], count) for name, count in frame_counts.items()}
    problems = [
        (f"{name} ({len(curves[name]):,} scores for {count:,} frames)", f"wrong for {stride=}")
        for name, count in frame_counts.items()
        if not _is_snippet_count(len(curves[name]), stride, count)
    ]
    if problems:
        raise NovaError(
            f"Some scores do not fit the videos of {source}:\n{format_by_cause(problems)}\n"
            "Give one score per frame, at the original frame rate. For scores of snippets of 16 "
            "frames, expanded or not, give `--stride 16` (`stride=16`)."
        )
    return {name: _expand(curves[name], stride, count) for name, count in frame_counts.items()}


def _resolve_stride(
    curves: Curves, stride: int, annotations: Mapping[str, VideoAnnotation], frames_per_unit: float
) -> tuple[Curves, int]:
    """Return the curves with their actual stride, which is 1 if they were already expanded."""
    frame_counts = {
        name: len(curves[name]) if len(curves[name]) in annotation.lengths else stated
        for name, annotation in annotations.items()
        if annotation.lengths and (stated := annotation.stated_length)
    }
    if _are_frame_scores(curves, stride, frame_counts):
        return curves | {n: resize_curve(curves[n], count) for n, count in frame_counts.items()}, 1
    if not frame_counts and is_already_expanded(curves, stride, annotations, frames_per_unit):
        raise NovaError(
            f"The scores appear to have one value per frame already, so {stride=} would make each "
            f"video {stride} times too long. Omit `--stride` (`stride`): the results of "
            "`Scorer.score` and NOVA's scores files are always per frame. If these are snippet "
            f"scores, expand them with `np.repeat(scores, {stride})` and omit it too."
        )
    return curves, stride


def _are_frame_scores(curves: Curves, stride: int, frame_counts: Mapping[str, int]) -> bool:
    """Whether the lengths fit frames, or snippets that were expanded, and do not fit snippets."""
    sizes = [(len(curves[name]), count) for name, count in frame_counts.items()]
    return not all(_is_snippet_count(size, stride, count) for size, count in sizes) and all(
        size == count or (size % stride == 0 and _is_snippet_count(size // stride, stride, count))
        for size, count in sizes
    )


def resize_curve(curve: Array, frame_count: int) -> Array:
    """Truncate frame scores to `frame_count`, or extend them with the last value."""
    return curve.take(np.arange(frame_count), mode="clip")


def _load_scores(scores: ScoresInput) -> Curves:
    if isinstance(scores, Mapping):
        return validate_curves(((str(name), curve) for name, curve in scores.items()), "The scores")
    return read_scores(Path(scores))


def _rename_videos(method: Curves, names: Collection[str], source: str) -> Curves:
    name_index = VideoNameIndex(names)
    renamed, problems = {}, []
    for name, curve in method.items():
        matches = name_index.find(name)
        if len(matches) == 1 and matches[0] not in renamed:
            renamed[matches[0]] = curve
        else:
            problems.append((name, f"not a video of {source}"))
    problems += [(name, f"only {source} scores it") for name in names if name not in renamed]
    if problems:
        raise NovaError(f"The methods must score the same videos:\n{format_by_cause(problems)}")
    return renamed


def _is_snippet_count(size: int, stride: int, frame_count: int) -> bool:
    """Whether `size` snippets span the video. A method may drop the last one, even if complete."""
    return math.ceil(frame_count / stride) - size in ((0,) if stride == 1 else (0, 1))


def _infer_frame_count(
    sizes: list[tuple[int, int]], annotation: VideoAnnotation, frames_per_unit: float
) -> int:
    """Return the length that the labels state if the scores allow it, or else the scores' span."""
    stated = annotation.stated_length
    if stated and all(_is_snippet_count(size, stride, stated) for size, stride in sizes):
        return stated
    min_stride = min(stride for _, stride in sizes)
    count = max(size * stride for size, stride in sizes if stride == min_stride)
    # An event may lie in a last snippet that was dropped.
    is_dropped = min_stride > 1 and not annotation.is_within(count / frames_per_unit)
    return count + min_stride if is_dropped else count


def _expand(curve: Array, stride: int, frame_count: int) -> Array:
    """Give each frame its snippet's score. A dropped last snippet repeats the previous one."""
    return curve if stride == 1 else curve.take(np.arange(frame_count) // stride, mode="clip")
