"""One table over the encoders, methods and banks of several results, with paired intervals.

The bootstrap draws whole videos, so two rows are paired if they have the same videos in the same
order. Each row keeps its own frames, and therefore the values of its metrics.csv.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Literal

from nova_vad.datasets.values import Unit
from nova_vad.errors import NovaError
from nova_vad.evaluation.alignment import LabelsInput, ScoresInput
from nova_vad.evaluation.category_metrics import (
    describe_undefined_category,
    estimate_category_metrics,
)
from nova_vad.evaluation.changes import Evaluation
from nova_vad.evaluation.formatting import describe_intervals
from nova_vad.evaluation.metrics import Estimate, Row, describe_undefined_metrics
from nova_vad.report.leaderboard import Leaderboard
from nova_vad.results.leaderboard_sources import LeaderboardArguments, Source, load_sources
from nova_vad.results.pairing import find_label_differences, match_videos
from nova_vad.settings import REFERENCE
from nova_vad.utils.formatting import format_count
from nova_vad.utils.yaml_files import validate

# By category and metric. The category is "" for all videos.
_Estimates = dict[str, dict[str, Estimate]]


def build_leaderboard(
    sources: Sequence[ScoresInput] | Mapping[str, ScoresInput],
    annotations: LabelsInput | None = None,
    *,
    bank: str | Sequence[str] = (),
    method: str | Sequence[str] = (),
    by_category: bool = False,
    stride: int | Sequence[int] = 1,
    unlisted: Literal["error", "normal"] = "error",
    unit: Unit | None = None,
    fps: float | None = None,
    subset: bool = False,
    resamples: int | None = None,
    seed: int | None = None,
) -> Leaderboard:
    """Evaluate every bank and method of several results, and pair those that share their videos.

    Args:
        sources: Results directories, or scores as `evaluate` takes them; as a list, or by name.
        annotations: Labels as `evaluate` takes them. The default is each directory's own. Scores
            get the frame counts and labels of the first directory.
        bank: The banks to include, in this order. The default is all.
        method: The methods to include, in this order, where NOVA is `nova`. The default is all.
        by_category: Whether to give AUC and AP over each category's videos instead.
        stride: The number of frames per score, for all sources or as a list with one for each. It
            does not apply to a results directory.
        unlisted: How to treat a video that `annotations` does not list.
        unit: The unit of an annotation table that does not state it.
        fps: The videos' frame rate, for annotations in seconds without a results directory.
        subset: Whether to skip annotated videos that have no scores.
        resamples: The number of bootstrap resamples. The default is the first directory's.
        seed: The bootstrap's seed. The default is the first directory's.

    Returns:
        The rows, in the order of `sources` within each group of paired rows.

    Raises:
        NovaError: If an argument is invalid, a source is unreadable or has no labels, or scores
            do not fit the videos.

    Example:
        >>> print(build_leaderboard(["results/siglip", "results/clip"]).format("latex"))
    """
    request = validate(LeaderboardArguments, dict(locals()), "The request")
    loaded_sources = load_sources(request)
    first_directory = next((source.saved for source in loaded_sources if source.saved), None)
    options = request.get_bootstrap_options(first_directory)
    groups, notes = _group_sources(loaded_sources)
    rows = [
        {"group": number} | row
        for number, group in enumerate(groups, 1)
        for row in _build_group_rows(group, request.by_category, options)
    ]
    if not rows:
        raise NovaError(
            "`by_category` (`--by-category`) needs frame labels with categories, and these have "
            "none. Add the column `category` to the annotations."
        )
    for source in loaded_sources:
        notes += [note for note in _list_reference_notes(source) if note not in notes]
    return Leaderboard(rows, [*notes, describe_intervals(**options)])


def _list_reference_notes(source: Source) -> list[str]:
    """Feedback changes no frame metric, so it needs no note here."""
    keys = [entry.key for entry in source.entries if entry.columns["method"] == REFERENCE]
    if not (source.saved and keys):
        return []
    return replace(source.saved.read_findings().banks[keys[0]], feedback_videos=()).notes


def _group_sources(sources: Sequence[Source]) -> tuple[list[list[Source]], list[str]]:
    """Return the groups of paired sources, with the video names of each group's first source."""
    groups: list[list[Source]] = []
    notes: list[str] = []
    for source in sources:
        mismatch_notes = []
        for group in groups:
            paired, note = _pair_source(source, group[0])
            if paired:
                group.append(paired)
                notes += filter(None, [note])
                break
            mismatch_notes.append(note)
        else:
            groups.append([source])
            notes += mismatch_notes
    return groups, notes


def _pair_source(source: Source, reference: Source) -> tuple[Source | None, str]:
    """Return `source` under the video names of `reference`, or None; and a note for the reader."""
    counts, reference_counts = (
        {name: len(labels) for name, labels in side.truth.labels.items()}
        for side in (source, reference)
    )
    tolerance = max(source.length_tolerance, reference.length_tolerance)
    names, mismatched = match_videos(counts, reference_counts, tolerance)
    cause = "are in only one of them or differ in length"
    if not mismatched:
        renamed = source.rename_videos(names)
        mismatched = find_label_differences(renamed.truth, reference.truth)
        cause = "have different labels"
    if mismatched:
        return None, (
            f"{source.name} is not paired with {reference.name}: {len(mismatched):,} of their "
            f"videos {cause}, such as {mismatched[0]}."
        )
    difference = max(abs(counts[names[name]] - reference_counts[name]) for name in names)
    return renamed, (
        f"Video lengths in {source.name} and {reference.name} differ by up to "
        f"{format_count(difference, 'frame')}, since features hold whole snippets. Each row is "
        "evaluated on its own frames."
    ) * bool(difference)


def _build_group_rows(
    group: Sequence[Source], by_category: bool, options: Mapping[str, int]
) -> list[Row]:
    reference = group[0].truth
    subsets = reference.group_by_category() if by_category else {"": reference.names}
    rows: dict[str, list[Row]] = {category: [] for category in subsets}
    baseline: _Estimates | None = None
    for source in group:
        estimates_by_key: dict[str, _Estimates] = {}
        for entry in source.entries:
            for key in filter(None, [entry.key, entry.nova_key]):
                if key not in estimates_by_key:
                    evaluation = Evaluation(source.read_curves(key), source.truth, **options)
                    estimates_by_key[key] = _estimate_metrics(evaluation, subsets)
            estimates = estimates_by_key[entry.key]
            baseline = baseline or estimates
            for category, names in subsets.items():
                row: Row = {"category": category} if category else {}
                row |= {"source": source.name} | entry.columns
                nova = estimates_by_key[entry.nova_key][category] if entry.nova_key else None
                row |= _build_metric_columns(estimates[category], baseline[category], nova)
                if category:
                    reason = describe_undefined_category(estimates[category]["auc"])
                else:
                    reason = describe_undefined_metrics(source.truth)
                rows[category].append(
                    row | source.truth.count_totals(names) | {"undefined": reason}
                )
    return [row for category_rows in rows.values() for row in category_rows]


def _estimate_metrics(evaluation: Evaluation, subsets: Mapping[str, list[str]]) -> _Estimates:
    scores, resamples, seed = evaluation.scores, evaluation.resamples, evaluation.seed
    return {
        category: estimate_category_metrics(scores, names, resamples, seed)
        if category
        else evaluation.estimates
        for category, names in subsets.items()
    }


def _build_metric_columns(
    estimates: Mapping[str, Estimate],
    baseline: Mapping[str, Estimate],
    nova: Mapping[str, Estimate] | None,
) -> Row:
    row: Row = {}
    for metric, estimate in estimates.items():
        row |= estimate.to_columns(metric)
        row |= (estimate - baseline[metric]).to_columns(f"{metric}_change")
        nova_change = estimate - (nova or estimates)[metric]
        columns = nova_change.to_columns(f"{metric}_change_from_nova")
        row |= columns if nova else dict.fromkeys(columns)
    return row
