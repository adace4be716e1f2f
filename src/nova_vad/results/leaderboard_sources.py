"""The inputs of a leaderboard: results directories and scores, with their labels and rows."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any, NamedTuple

from pydantic import BeforeValidator, Field

from nova_vad.errors import NovaError
from nova_vad.evaluation.alignment import Curves, PathOrArrays, align_to_frame_counts
from nova_vad.evaluation.ground_truth import GroundTruth
from nova_vad.evaluation.metrics import Row
from nova_vad.results.history import format_encoder_name
from nova_vad.results.pairing import (
    AsSequence,
    LabelArguments,
    get_frame_counts,
    get_length_tolerance,
)
from nova_vad.results.saved_run import SavedRun, is_results_directory
from nova_vad.settings import NOVA, Count, Names

MAX_SOURCES = 200


def _name_sources(sources: Any) -> Any:
    """Convert a list or a mapping to pairs of a name, which is empty if unset, and a source."""
    if isinstance(sources, Mapping):
        return list(sources.items())
    return [
        ("", source) for source in (sources if isinstance(sources, list | tuple) else [sources])
    ]


class LeaderboardArguments(LabelArguments):
    """The arguments of `build_leaderboard`."""

    sources: Annotated[list[tuple[str, PathOrArrays]], BeforeValidator(_name_sources)] = Field(
        min_length=1, max_length=MAX_SOURCES
    )
    bank: Names = ()
    method: Names = ()
    by_category: bool = False
    stride: Annotated[tuple[Count, ...], AsSequence] = (1,)


class Entry(NamedTuple):
    """One row of a source.

    Attributes:
        key: The argument of `Source.read_curves`.
        columns: The row's `encoder`, `method` and `bank`.
        nova_key: For a user's method, the key of NOVA with the same bank.
    """

    key: str
    columns: Row
    nova_key: str | None = None


@dataclass(frozen=True)
class Source:
    """A results directory, or one method's scores."""

    name: str
    truth: GroundTruth
    entries: list[Entry]
    read_curves: Callable[[str], Curves]
    length_tolerance: int = 0
    saved: SavedRun | None = None

    def rename_videos(self, names: Mapping[str, str]) -> Source:
        """Return a copy in which each video has its key in `names` as its name."""

        def rename[Value](by_video: Mapping[str, Value]) -> dict[str, Value]:
            return {new: by_video[old] for new, old in names.items() if old in by_video}

        truth = self.truth
        truth = GroundTruth(rename(truth.labels), rename(truth.categories), truth.frame_level)
        return replace(self, truth=truth, read_curves=lambda key: rename(self.read_curves(key)))


def load_sources(request: LeaderboardArguments) -> list[Source]:
    """Open the sources of `request`, in order. A directory's scores are read only when needed.

    Raises:
        NovaError: If a source is unreadable or has no labels, scores do not fit the videos, or
            `bank`, `method` or `stride` does not fit the sources.
    """
    if len(request.stride) not in (1, count := len(request.sources)):
        raise NovaError(
            f"`stride` (`--stride`) has {len(request.stride)} values for {count} sources. "
            "Give one for all, or one for each."
        )
    directories, scores_indices = {}, []
    for index, (name, source) in enumerate(request.sources):
        if isinstance(source, Path) and is_results_directory(source):
            directories[index] = _load_directory(name or str(source), source, request)
        else:
            scores_indices.append(index)
    _check_selection(list(directories.values()), request)
    scores = _load_scores(scores_indices, next(iter(directories.values()), None), request)
    return [source for _, source in sorted((directories | scores).items())]


def _load_directory(name: str, path: Path, request: LeaderboardArguments) -> Source:
    saved = SavedRun(path)
    if (truth := request.read_ground_truth(saved)) is None:
        raise NovaError(
            f"{path} has no metrics, because it has no labels or a video could not be read. "
            "Run it again without these problems, or give `annotations` (`--annotations`)."
        )
    manifest = saved.manifest
    encoder = format_encoder_name(manifest.encoder.model_dump())
    if any(video.features for video in saved.index.values()):
        encoder += " (features)"
    elif manifest.encoder.frames != "full":
        encoder += f" ({manifest.encoder.frames})"
    banks = [bank for value in request.bank if (bank := saved.find_bank(value))]
    entries: dict[str, Entry] = {}
    for method in request.method or manifest.method_names:
        for bank in banks if request.bank else manifest.banks:
            if method in manifest.method_names:
                detector = manifest.detectors[saved.choose_detector(bank, method)]
                columns: Row = {"encoder": encoder, "method": method, "bank": bank}
                if detector.kind == "scores":
                    columns |= {"encoder": None, "bank": None}
                elif detector.kind == "reference":
                    columns["bank"] = detector.bank
                nova_key = None if method == NOVA else bank
                entries.setdefault(detector.name, Entry(detector.name, columns, nova_key))
    tolerance = get_length_tolerance(saved)
    return Source(name, truth, list(entries.values()), saved.read_curves, tolerance, saved)


def _check_selection(directories: Sequence[Source], request: LeaderboardArguments) -> None:
    runs = [source.saved for source in directories if source.saved]
    if (request.bank or request.method) and not runs:
        raise NovaError("`bank` (`--bank`) and `method` (`--method`) need a results directory.")
    banks = dict.fromkeys(name for saved in runs for name in saved.manifest.banks)
    methods = dict.fromkeys(name for saved in runs for name in saved.manifest.method_names)
    for bank in request.bank:
        if not any(saved.find_bank(bank) for saved in runs):
            raise NovaError(f"No directory has the bank {bank}. Choose from {', '.join(banks)}.")
    for method in request.method:
        if method not in methods:
            choices = ", ".join(methods)
            raise NovaError(f"No directory has the method {method}. Choose from {choices}.")
    for source in directories:
        if not source.entries:
            raise NovaError(
                f"{source.name} has none of the selected banks and methods. Select one of its own "
                "too, or omit it."
            )


def _load_scores(
    indices: Sequence[int], directory: Source | None, request: LeaderboardArguments
) -> dict[int, Source]:
    """Align the sources at `indices` to the frames of `directory`, or else to the annotations."""
    if not indices:
        return {}
    inputs = [request.sources[index][1] for index in indices]
    strides = [request.stride[index % len(request.stride)] for index in indices]
    if directory and directory.saved:
        truth, frame_counts = directory.truth, get_frame_counts(directory.saved)
        aligned = [
            align_to_frame_counts(scores, stride, frame_counts, directory.name)
            for scores, stride in zip(inputs, strides, strict=True)
        ]
    else:
        aligned, truth = request.align_to_annotations(inputs, strides)
    sources = {}
    for index, curves in zip(indices, aligned, strict=True):
        name, scores = request.sources[index]
        is_path = isinstance(scores, Path)
        method = name or (scores.resolve().stem if is_path else f"scores {index + 1}")
        entry = Entry(method, {"encoder": None, "method": method, "bank": None})
        sources[index] = Source(
            name or (str(scores) if is_path else method),
            truth,
            [entry],
            {method: curves}.__getitem__,
            directory.length_tolerance if directory else 0,
        )
    return sources
