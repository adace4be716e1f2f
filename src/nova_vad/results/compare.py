"""Compare two methods, two results directories, or two runs of one directory."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import Field

from nova_vad.datasets.values import Unit
from nova_vad.errors import NovaError, format_bullet_list
from nova_vad.evaluation.alignment import (
    AlignedScores,
    LabelsInput,
    PathOrArrays,
    ScoresInput,
    align_to_frame_counts,
    resize_curve,
)
from nova_vad.evaluation.changes import Evaluation, compute_paired_change
from nova_vad.evaluation.event_metrics import EventEvaluator
from nova_vad.evaluation.metrics import Row
from nova_vad.events.changes import EventSet
from nova_vad.method.arrays import Array
from nova_vad.results.changes import compare_run_events
from nova_vad.results.edits import list_run_edits
from nova_vad.results.history import RUNS_WITH_SCORES, History, HistoryEntry, format_encoder_name
from nova_vad.results.pairing import (
    AsSequence,
    LabelArguments,
    get_frame_counts,
    get_length_tolerance,
    match_videos,
)
from nova_vad.results.saved_run import SavedRun, is_results_directory
from nova_vad.scoring.score_file import read_scores
from nova_vad.settings import NOVA, Count
from nova_vad.utils.yaml_files import validate


class _CompareArguments(LabelArguments):
    a: PathOrArrays
    b: PathOrArrays | None = None
    bank: Annotated[tuple[str, ...], AsSequence] = Field((), max_length=2)
    method: Annotated[tuple[str, ...], AsSequence] = Field((), max_length=2)
    run: Annotated[tuple[str, ...], AsSequence] = Field((), max_length=2)
    stride: Annotated[tuple[Count, ...], AsSequence] = Field((1,), min_length=1, max_length=2)


class _Selection(NamedTuple):
    """The arguments of `SavedRun.choose_detector` for one side."""

    bank: str | None
    method: str | None


class _Side(NamedTuple):
    name: str
    scores: Path | Mapping[str, Any]  # empty for a run whose scores were not kept
    saved: SavedRun | None = None
    run: HistoryEntry | None = None
    events: EventSet | None = None


def compare(
    a: ScoresInput,
    b: ScoresInput | None = None,
    annotations: LabelsInput | None = None,
    *,
    bank: str | Sequence[str] = (),
    method: str | Sequence[str] = (),
    run: int | str | Sequence[int | str] = (),
    stride: int | Sequence[int] = 1,
    unlisted: Literal["error", "normal"] = "error",
    unit: Unit | None = None,
    fps: float | None = None,
    subset: bool = False,
    resamples: int | None = None,
    seed: int | None = None,
) -> Row:
    """Compute each metric's change, B minus A, with its paired interval, and list changed events.

    Args:
        a: A results directory, or scores as `evaluate` takes them.
        b: Likewise. Without it, `a` must be a results directory, whose last two runs are compared
            unless `bank`, `method` or `run` selects others.
        annotations: Labels as `evaluate` takes them. The default is those of B's results
            directory, or else of A's.
        bank: The bank of a results directory, for both sides or as a list of A's and B's.
        method: Likewise, one of its methods. The default is `nova`.
        run: One run of `a` to compare with the current run, or two runs.
        stride: The number of frames per score, for both sides or as a list of A's and B's.
            It does not apply to a results directory.
        unlisted: How to treat a video that `annotations` does not list.
        unit: The unit of an annotation table that does not state it.
        fps: The videos' frame rate, for two scores files with annotations in seconds.
        subset: Whether to skip annotated videos that have no scores.
        resamples: The number of bootstrap resamples. The default is the results directory's.
        seed: The bootstrap's seed. The default is the results directory's.

    Returns:
        The sides' names as `a` and `b`, and the `edits` between two runs. The result of
        `compute_paired_change` follows, or else the reason under `not_compared`. If both sides
        are runs, so does the result of `compare_run_events`. A side that uses reference footage
        or feedback adds sentences under `notes`.

    Raises:
        NovaError: If an argument is invalid, an input is unreadable, neither scores nor events can
            be compared, or labelled sides differ in their videos or lengths.
    """
    request = validate(_CompareArguments, dict(locals()), "The request")
    banks, methods = (_expand_to_pair(names or [None]) for names in (request.bank, request.method))
    selections = list(map(_Selection, banks, methods, strict=True))
    if request.b is None and (isinstance(a, Mapping) or request.a.is_file()):
        raise NovaError("Give a second set of scores to compare with, or one results directory.")
    if request.b is None:
        sides = _load_sides_of_directory(request.a, selections, request.run)
    elif request.run:
        raise NovaError(
            "`run` (`--run`) selects runs of one results directory. Give that directory alone."
        )
    else:
        sides = [
            _load_side(request.a, selections[0], "A"),
            _load_side(request.b, selections[1], "B"),
        ]
    directories = [side.saved for side in sides if side.saved]
    if (request.bank or request.method) and not directories:
        key = "bank" if request.bank else "method"
        raise NovaError(f"`{key}` (`--{key}`) needs a results directory, and neither side is one.")
    edits = list_run_edits(sides[0].run, sides[1].run) if sides[0].run and sides[1].run else []
    change: Row = {"a": sides[0].name, "b": sides[1].name, "edits": edits}
    if notes := [
        f"{letter}: {note}"
        for letter, side in zip("AB", sides, strict=True)
        for note in (side.run.notes if side.run else ())
    ]:
        change["notes"] = notes
    if not directories:
        scores, strides = [side.scores for side in sides], _expand_to_pair(request.stride)
        aligned = request.align_to_annotations(scores, strides)
        return change | _compare_scores(aligned, request, None)
    reference, has_events = directories[-1], all(side.events for side in sides)
    truth = request.read_ground_truth(reference)
    if truth is None and (truth := directories[0].ground_truth):
        reference = directories[0]
    runs_without_scores = [side.run for side in sides if side.run and not side.scores]
    if truth and not runs_without_scores:
        aligned = AlignedScores(_align_to_directory(sides, reference, request), truth)
        change |= _compare_scores(aligned, request, reference)
    elif not has_events:
        raise NovaError(_describe_missing_inputs(reference, runs_without_scores))
    elif truth:
        change["not_compared"] = f"the scores of run {runs_without_scores[0].name} were not kept"
    else:
        change["not_compared"] = "there are no labels"
    if eventless_sides := [side for side in sides if _lacks_threshold(side)]:
        change["events_not_compared"] = f"{eventless_sides[0].name} has no event threshold"
    elif len(directories) == len(sides):
        a_events, b_events = (
            (side.run.name if side.run else side.name, side.events) for side in sides
        )
        evaluator = EventEvaluator(reference.files, truth) if truth else None
        change |= compare_run_events(a_events, b_events, evaluator)
    return change


def _lacks_threshold(side: _Side) -> bool:
    """Whether the side is a user's method without events. NOVA's may only be unrecorded."""
    return side.events is None and side.run is not None and side.run.detector.method != NOVA


def _compare_scores(
    aligned: AlignedScores, request: _CompareArguments, reference: SavedRun | None
) -> Row:
    curves, truth = aligned
    bootstrap_options = request.get_bootstrap_options(reference)
    before, after = (Evaluation(method, truth, **bootstrap_options) for method in curves)
    return compute_paired_change(before, after)


def _describe_missing_inputs(reference: SavedRun, runs_without_scores: list[HistoryEntry]) -> str:
    if not runs_without_scores:
        return (
            f"{reference.directory} has no metrics, because it has no labels or a video could not "
            "be read, and the events of one side were not recorded. Run it again without these "
            "problems, or give `annotations` (`--annotations`)."
        )
    run = runs_without_scores[0]
    return (
        f"The scores of run {run.name} are not kept: it is not among the last {RUNS_WITH_SCORES}, "
        f"or an earlier version made it. To score its bank again, run with a copy of "
        f"{run.bank_file}."
    )


def _expand_to_pair(values: Sequence[Any]) -> tuple[Any, Any]:
    return values[0], values[-1]


def _load_side(path: Path | Mapping[str, Any], selection: _Selection, letter: str = "") -> _Side:
    if isinstance(path, Mapping):
        return _Side(letter, path)
    if not is_results_directory(path):
        return _Side(str(path), path)
    saved = SavedRun(path)
    detector = saved.choose_detector(*selection)
    encoder = format_encoder_name(saved.manifest.encoder.model_dump())
    run = History(saved.directory).find_current(detector)
    name = f"{path} ({detector}, {encoder})"
    return _Side(name, saved.read_curves(detector), saved, run, saved.read_event_set(detector))


def _load_sides_of_directory(
    path: Path, selections: Sequence[_Selection], run_names: Sequence[str]
) -> list[_Side]:
    """Load two detectors or two runs of one results directory."""
    saved = SavedRun(path)
    if selections[0] != selections[1] and not run_names:
        return [_load_side(path, selection) for selection in selections]
    history = History(saved.directory)
    runs = list(map(history.find, run_names))
    if len(runs) < 2 and (current := history.find_current(saved.choose_detector(*selections[1]))):
        first = runs[0] if runs else history.find_previous(current)
        runs = [first, current] if first else []
    if len(runs) < 2:
        remedy = "Edit the bank and run again."
        if methods := saved.manifest.method_names[1:]:
            method = selections[1].method if selections[1].method in methods else methods[0]
            remedy = f"To compare a method with NOVA, give `--method nova --method {method}`."
        raise NovaError(f"{path} has no earlier run to compare with. {remedy}")
    return [_load_run(saved, run) for run in runs]


def _load_run(saved: SavedRun, run: HistoryEntry) -> _Side:
    scores = read_scores(run.scores_file) if run.scores_file.exists() else {}
    events = run.read_events()
    if not events and run.is_current:  # version 0.2 recorded them only in work/
        events = next(
            map(saved.read_event_set, filter(run.has_detector, saved.manifest.banks)), None
        )
    return _Side(f"run {run.name}", scores, saved, run, events)


def _align_to_directory(
    sides: list[_Side], reference: SavedRun, request: _CompareArguments
) -> list[dict[str, Array]]:
    """Return each side's scores for the frames of the videos in `reference`."""
    frame_counts, curves = get_frame_counts(reference), []
    for side, stride in zip(sides, _expand_to_pair(request.stride), strict=True):
        if side.saved is None or isinstance(side.scores, Path):
            source = str(reference.directory)
            curves.append(align_to_frame_counts(side.scores, stride, frame_counts, source))
            continue
        side_counts = {name: len(curve) for name, curve in side.scores.items()}
        tolerance = max(map(get_length_tolerance, (side.saved, reference)))
        names, mismatched = match_videos(side_counts, frame_counts, tolerance)
        if mismatched:
            raise NovaError(
                "A paired comparison needs the same videos on both sides. These are in only one "
                f"of {side.name} and {reference.directory}, or differ in length:\n"
                f"{format_bullet_list(mismatched)}"
            )
        curves.append(
            {name: resize_curve(side.scores[names[name]], n) for name, n in frame_counts.items()}
        )
    return curves
