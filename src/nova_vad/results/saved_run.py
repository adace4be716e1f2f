"""What a finished run records about itself, so that its directory can be read on its own."""

import hashlib
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from nova_vad.encoder.sentences import SentenceEncoder
from nova_vad.encoder.weights import Weights, fetch_weights, read_weights
from nova_vad.errors import NovaError
from nova_vad.evaluation.event_metrics import EventEvaluator
from nova_vad.evaluation.ground_truth import GroundTruth
from nova_vad.evaluation.metrics import Row
from nova_vad.events.changes import EventSet
from nova_vad.events.findings import Event, Findings, read_findings
from nova_vad.events.placement import to_file_event
from nova_vad.method.arrays import Array
from nova_vad.results.layout import (
    CALIBRATION,
    REFERENCE_SPLIT,
    VIDEOS,
    DetectorPaths,
    ResultsLayout,
)
from nova_vad.results.method_sources import SourceFiles, read_method_sources
from nova_vad.scoring.detectors import Detector, list_detectors
from nova_vad.scoring.encoded_bank import EncodedBank, read_encoded_bank
from nova_vad.scoring.encoding import get_shared_encoder
from nova_vad.scoring.index import IndexedVideo, read_index
from nova_vad.scoring.recordings import FileIndex
from nova_vad.scoring.reference_scores import ReferenceScores, read_reference_scores
from nova_vad.scoring.samples import VideoSamples, read_samples
from nova_vad.scoring.scenes import CameraAssignment, read_camera_assignment
from nova_vad.scoring.score_file import read_scores
from nova_vad.settings import (
    NOVA,
    REFERENCE,
    EncoderSettings,
    EventSettings,
    Method,
    MethodSettings,
)
from nova_vad.utils.files import compute_file_digest, read_json, write_text
from nova_vad.utils.record_files import read_records, write_records

RUN_AGAIN = "Run the command that made it again; stored embeddings are reused."
SAMPLES_DIGEST_BYTES = 2**22


class SavedBank(BaseModel):
    """A bank's `id` in the names of its files, and the absolute path of its `source`."""

    id: str
    source: Path


class RunManifest(BaseModel):
    """A run's settings and files.

    Attributes:
        labelled: Whether it has metrics.
        banks: By name.
        methods: The user's methods. Their files are never read again.
        has_reference: Whether it has the method `reference`.
        feedback: The absolute path of its feedback table, or None for `ResultsLayout.feedback`.
        changes: By detector name, the result of `record_changes`.
        joining_summary: The result of `describe_joining` for the scored videos.
        digests: Of the files that readers need, by their path in the directory.
    """

    encoder: EncoderSettings
    method: Method
    events: EventSettings
    resamples: int
    seed: int
    labelled: bool
    banks: dict[str, SavedBank]
    methods: dict[str, MethodSettings] = {}
    has_reference: bool = False
    feedback: Path | None = None
    changes: dict[str, dict[str, Any]]
    joining_summary: str = ""
    digests: dict[str, str] = {}

    @property
    def splits(self) -> list[str]:
        """The sets of videos that were scored."""
        return [VIDEOS, CALIBRATION] if self.events.calibrate else [VIDEOS]

    @property
    def detectors(self) -> dict[str, Detector]:
        """By name, in the order of their rows."""
        detectors = list_detectors(list(self.banks), self.methods, self.has_reference)
        return {detector.name: detector for detector in detectors}

    @property
    def method_names(self) -> list[str]:
        """NOVA's name, and those of the run's other methods."""
        return [NOVA, *[REFERENCE] * self.has_reference, *self.methods]

    def get_paths(self, layout: ResultsLayout, detector_name: str) -> DetectorPaths:
        """Return one detector's files for the scored videos."""
        detector = self.detectors[detector_name]
        return layout.get_detector_paths(detector, self.banks[detector.bank].id, VIDEOS)


def write_manifest(
    layout: ResultsLayout, manifest: RunManifest, ground_truth: GroundTruth | None
) -> None:
    """Write a run's labels, and then its manifest with the digests of its files."""
    if ground_truth:
        records = (
            {
                "name": name,
                "labels": ground_truth.labels[name],
                "frame_level": ground_truth.frame_level,
                "categories": list(ground_truth.categories.get(name, ())),
            }
            for name in ground_truth.names
        )
        write_records(layout.work.labels, records)
    manifest.digests = {
        layout.get_relative_name(path): _compute_digest(layout, path)
        for path in dict.fromkeys(_list_required_files(layout, manifest))
    }
    write_text(layout.work.manifest, manifest.model_dump_json(indent=1))


def read_manifest(layout: ResultsLayout) -> RunManifest:
    """Read the manifest of the last finished run.

    Raises:
        NovaError: The directory has none.
    """
    try:
        return RunManifest.model_validate_json(layout.work.manifest.read_bytes())
    except FileNotFoundError, NotADirectoryError, ValidationError:
        raise NovaError(_describe_missing_manifest(layout.root)) from None


def is_results_directory(path: Path) -> bool:
    """Whether a run has written to `path`, even if it did not finish."""
    layout = ResultsLayout(path)
    return any(map(Path.exists, (layout.work.manifest, layout.events, layout.history)))


class SavedRun:
    """A results directory. Its files are read when first needed, and cached.

    Every method raises `NovaError` if a file is missing, or belongs to a later run.

    Args:
        directory: The `out` of `detect`, or `results/<dataset>`.

    Raises:
        NovaError: It holds no finished run.
    """

    def __init__(self, directory: Path | str) -> None:
        if not isinstance(directory, Path | str):
            raise NovaError(
                f"Give the path of a results directory, not {type(directory).__name__}."
            )
        self.manifest = read_manifest(ResultsLayout(Path(directory).expanduser()))
        self.directory = Path(directory).expanduser().absolute()
        self.layout = ResultsLayout(self.directory)
        self._samples: dict[str, dict[str, VideoSamples]] = {}

    def choose_bank(self, name: str | None) -> str:
        """Return the name of the bank whose name or file name is `name`, or else of the first."""
        names = list(self.manifest.banks)
        if bank := names[0] if name is None else self.find_bank(name):
            return bank
        raise NovaError(f"{self.directory} has no bank {name}. Choose {' or '.join(names)}.")

    def find_bank(self, name: str) -> str | None:
        """Return the name of the bank whose name or file name is `name`, if there is one."""
        return next((n for n in (name, Path(str(name)).stem) if n in self.manifest.banks), None)

    def choose_detector(self, bank: str | None, method: str | None = None) -> str:
        """Return the name of one detector.

        Args:
            bank: As for `choose_bank`. Without `method`, it may also be a detector's name.
            method: One of the run's methods, or None for NOVA.
        """
        detectors = self.manifest.detectors
        if method is None and bank in detectors:
            return str(bank)
        if method not in (None, *(methods := self.manifest.method_names)):
            choices = " or ".join(methods)
            raise NovaError(f"{self.directory} has no method {method}. Choose {choices}.")
        name = Detector(self.choose_bank(bank), method or NOVA).name
        # `reference` and a `scores` file do not depend on a bank, and are listed with the first.
        return name if name in detectors else self.choose_detector(None, method)

    def read_bank(self, detector_name: str) -> EncodedBank:
        """Read a detector's bank as it was scored."""
        paths = self.manifest.get_paths(self.layout, detector_name)
        return read_encoded_bank(self._verify_file(paths.bank_path))

    def read_curves(self, detector_name: str) -> dict[str, Array]:
        """Read one detector's frame scores, by file name."""
        paths = self.manifest.get_paths(self.layout, detector_name)
        return read_scores(self._verify_file(paths.scores_path))

    def read_transformed_samples(
        self, detector_name: str, video_name: str | None = None
    ) -> Iterator[VideoSamples]:
        """Read what a `transform` returned for `video_name`, or else for all videos."""
        paths = self.manifest.get_paths(self.layout, detector_name)
        self._verify_file(paths.scores_path)  # since the samples' digest covers only their start
        return read_samples(self._verify_file(paths.samples_path), name=video_name)

    def read_findings(self) -> Findings:
        """Read the events of all banks."""
        findings = read_findings(self._verify_file(self.layout.work.findings))
        banks = {
            name: replace(
                bank,
                events=tuple(map(self._complete_event, bank.events)),
                moments=tuple(map(self._complete_event, bank.moments)),
            )
            for name, bank in findings.banks.items()
        }
        return replace(findings, banks=banks)

    def read_event_set(self, detector_name: str) -> EventSet | None:
        """Read one detector's events for a comparison, or return None if it has no threshold."""
        findings = self.read_findings().banks[detector_name]
        return EventSet.from_findings(
            findings, self.files, self.read_bank(detector_name).categories
        )

    def read_metrics(self) -> Row:
        """Read the result of `build_metrics_summary`. The run must be labelled."""
        summary: Row = read_json(self._verify_file(self.layout.work.metrics))
        return summary

    @cached_property
    def index(self) -> dict[str, IndexedVideo]:
        """The scored recordings, by name."""
        return self.read_index(VIDEOS)

    @cached_property
    def files(self) -> FileIndex:
        """The files of `index`."""
        return FileIndex(self.index)

    def read_index(self, split: str) -> dict[str, IndexedVideo]:
        """Read the videos of `split`, by name."""
        return read_index(self._verify_file(self.layout.work.get_index(split)))

    def read_samples(self, split: str = VIDEOS) -> dict[str, VideoSamples]:
        """Read the samples of all videos of `split`, by name."""
        if split not in self._samples:
            self._samples[split] = {video.name: video for video in self.stream_samples(split)}
        return self._samples[split]

    def stream_samples(self, split: str) -> Iterator[VideoSamples]:
        """Read the samples of `split` one video at a time, without caching them."""
        return read_samples(self._verify_samples(split))

    def select_samples(self, split: str, video_name: str | None) -> Iterable[VideoSamples]:
        """Read the samples of `video_name` only, or else of all videos of `split`."""
        if video_name is None:
            return self.read_samples(split).values()
        if split in self._samples:
            return [self._samples[split][video_name]]
        return read_samples(self._verify_samples(split), name=video_name)

    @cached_property
    def reference_scores(self) -> ReferenceScores:
        """The output of the method `reference`, which the run must have."""
        return read_reference_scores(self._verify_file(self.layout.work.reference_scores))

    @cached_property
    def calibration_cameras(self) -> CameraAssignment | None:
        """The calibration footage of each video. Version 0.2 applied all of it to every video."""
        path = self.layout.work.calibration_cameras
        if self.layout.get_relative_name(path) not in self.manifest.digests:
            return None
        return read_camera_assignment(self._verify_file(path))

    @cached_property
    def ground_truth(self) -> GroundTruth | None:
        """The labels, if the run has metrics."""
        if not self.manifest.labelled:
            return None
        records = list(read_records(self._verify_file(self.layout.work.labels)))
        labels = {record["name"]: record["labels"] for record in records}
        categories = {record["name"]: record["categories"] for record in records}
        return GroundTruth(labels, categories, records[0]["frame_level"])

    @cached_property
    def event_evaluator(self) -> EventEvaluator | None:
        """The evaluator of events against `ground_truth`, if the run has metrics."""
        return EventEvaluator(self.files, self.ground_truth) if self.ground_truth else None

    @cached_property
    def method_sources(self) -> dict[str, SourceFiles]:
        """Each function's source files as they were scored. The run must have methods."""
        return read_method_sources(self._verify_file(self.layout.work.method_sources))

    @cached_property
    def recorded_weights(self) -> Weights:
        """The description of the run's weights, whose files may be missing."""
        return read_weights(self._verify_file(self.layout.work.encoder))

    @cached_property
    def encoder(self) -> SentenceEncoder:
        """The text encoder, with the run's weights. They are downloaded if they are missing."""
        recorded = self.recorded_weights
        weights = recorded if recorded.is_on_disk() else fetch_weights(self.manifest.encoder)
        if recorded.sha256 not in (weights.sha256, *weights.equivalent_sha256s):
            raise NovaError(
                f"{recorded.model} has other weights than {self.directory} was made with."
            )
        return get_shared_encoder(weights)

    def _complete_event(self, event: Event) -> Event:
        """Add the fields that version 0.2, which joined no files, did not record."""
        return event if event.event_id else to_file_event(event, self.index[event.video])

    def _verify_samples(self, split: str) -> Path:
        self._verify_file(self.layout.work.get_index(split))
        return self._verify_file(self.layout.work.get_samples(split))

    def _verify_file(self, path: Path) -> Path:
        name = self.layout.get_relative_name(path)
        if not path.is_file():
            raise NovaError(f"{self.directory} lacks {name}. {RUN_AGAIN}")
        if _compute_digest(self.layout, path) != self.manifest.digests.get(name):
            raise NovaError(
                f"{path} has changed since the run that was opened. If a later run has finished, "
                f"open the directory again. If one was interrupted: {RUN_AGAIN}"
            )
        return path


def _list_required_files(layout: ResultsLayout, manifest: RunManifest) -> Iterator[Path]:
    work = layout.work
    yield from (work.encoder, work.findings)
    yield from (work.metrics, work.labels) if manifest.labelled else ()
    yield from (work.method_sources,) if manifest.methods else ()
    yield from (work.calibration_cameras,) if manifest.events.calibrate else ()
    yield from (work.reference_scores,) if manifest.has_reference else ()
    for split in [*manifest.splits, *[REFERENCE_SPLIT] * manifest.has_reference]:
        yield from (work.get_index(split), work.get_samples(split))
    for name in manifest.detectors:
        paths = manifest.get_paths(layout, name)
        yield from (paths.bank_path, paths.samples_path, paths.scores_path)


def _compute_digest(layout: ResultsLayout, path: Path) -> str:
    samples_paths = [
        layout.work.get_samples(split) for split in (VIDEOS, CALIBRATION, REFERENCE_SPLIT)
    ]
    if path not in (*samples_paths, layout.work.get_transformed_samples(VIDEOS, path.stem)):
        return compute_file_digest(path)
    # Too large to read completely. Other settings alter its start, and other videos the index.
    with path.open("rb") as file:
        return hashlib.sha256(file.read(SAMPLES_DIGEST_BYTES)).hexdigest()


def _describe_missing_manifest(directory: Path) -> str:
    if is_results_directory(directory):
        return (
            f"{directory} holds no record of a finished run: an earlier version made it, its work/ "
            f"was deleted, or the run has not ended. {RUN_AGAIN}"
        )
    subdirectories = [
        str(path)
        for pattern in ("*/", "*/*/")
        for path in directory.glob(pattern)
        if ResultsLayout(path).work.manifest.exists()
    ]
    hint = " or ".join(subdirectories[:5]) or "the --out of `nova-vad detect`, or results/<dataset>"
    cause = "is no results directory" if directory.exists() else "does not exist"
    return f"{directory} {cause}. Give {hint}."
