"""The plan of a run on one dataset: the user's files, checked, and where the results go."""

import hashlib
import logging
import os
import re
from collections.abc import Collection, Iterable
from functools import cached_property
from pathlib import Path

from nova_vad.banks.bank import read_bank
from nova_vad.banks.domain import Domain, read_domain
from nova_vad.datasets.annotation_file import compute_annotations_digest
from nova_vad.datasets.annotations import VideoAnnotation
from nova_vad.datasets.dataset import annotate_videos, has_labels
from nova_vad.errors import NovaError
from nova_vad.events.feedback_table import compute_feedback_digest
from nova_vad.experiments.variants import TITLES
from nova_vad.pipeline.bank_files import index_banks, list_bank_files
from nova_vad.pipeline.sampling import build_sampling_id
from nova_vad.pipeline.shards import assign_shards
from nova_vad.pipeline.video_sets import (
    VideoSet,
    check_region_keys,
    find_dataset_videos,
    find_normal_videos,
)
from nova_vad.resources import SHIPPED_DOMAINS, get_domain_path
from nova_vad.results.layout import (
    CALIBRATION,
    REFERENCE_SPLIT,
    VIDEOS,
    DetectorPaths,
    ResultsLayout,
)
from nova_vad.results.lock import check_unlocked
from nova_vad.results.method_sources import SourceFiles
from nova_vad.results.ownership import check_no_foreign_files
from nova_vad.scoring.detectors import list_detectors
from nova_vad.scoring.user_code import read_source_files
from nova_vad.settings import REFERENCE, Settings, get_store_directory
from nova_vad.store.spec import EmbeddingSpec
from nova_vad.utils.files import read_json

# `detect` sets it. Otherwise Snakemake's own lock allows one run per working directory.
RUN_ID_VARIABLE = "NOVA_VAD_RUN_ID"

logger = logging.getLogger(__name__)


class Dataset:
    """One entry of `datasets`. Its inputs are read when first needed, and nothing is written.

    Args:
        name: A key of `config.datasets`.
        config: All settings of the run.
        layout: The results directory. The default is `<results>/<name>`.
        gpu_count: The number of GPUs among which the embedding is divided.

    Attributes:
        config: All settings, with the `encoder` and `method` that apply to this dataset.
        settings: The dataset's own section.
        banks: The banks with NA, by id. `banks_without_na` and `all_banks` are alike.
        detectors: Each bank of `banks` with each method, by id.
        resamples_entries: Set by a target that may sample the store's entries again.
    """

    def __init__(
        self, name: str, config: Settings, layout: ResultsLayout | None = None, gpu_count: int = 0
    ) -> None:
        config = config.resolve_for_dataset(name)
        self.name, self.config, self.settings = name, config, config.datasets[name]
        self.layout = layout or ResultsLayout(get_results_root(config) / name)
        self.store_directory = get_store_directory(config.store)
        self.spec = EmbeddingSpec.from_settings(config.encoder, config.method)
        self.run_id = os.environ.get(RUN_ID_VARIABLE) or str(Path.cwd())
        self.banks = index_banks(name, list_bank_files(name, self.settings, True))
        self.banks_without_na = index_banks(name, list_bank_files(name, self.settings, False))
        self.all_banks = index_banks(name, [*self.banks.values(), *self.banks_without_na.values()])
        self._bank_ids = {bank.name: bank.id for bank in self.banks.values()}
        detectors = list_detectors(list(self._bank_ids), config.methods, self.has_reference)
        self.detectors = {d.get_id(self._bank_ids[d.bank]): d for d in detectors}
        for detector in detectors[len(self.banks) :]:
            if detector.name in self._bank_ids:
                raise NovaError(
                    f"Dataset {name}: the results of {detector.title} would have the name of the "
                    f"bank {detector.name}. Rename that bank or the method."
                )
        self.resamples_entries = False
        self._gpu_count = gpu_count

    def check(self) -> None:
        """Refuse bad input before any work.

        Raises:
            NovaError: A setting or an input is invalid, another run writes to the results
                directory, or the run would replace a file of the user's.
        """
        build_sampling_id(self.config, self.settings, self.config.method)
        _ = self.annotations_digest, self.splits, self.domain, self.method_sources
        check_region_keys(self.settings, list(self.splits.values()))
        self._check_feedback()
        if self.settings.reference and not self.has_reference:
            logger.warning(
                "Warning: %s has no footage in `reference` (%s), so it runs without that method.",
                self.name,
                ", ".join(map(str, self.settings.reference)),
            )
        if not self.banks:
            raise NovaError(
                f"Dataset {self.name}: the domain {self.settings.domain} has no shipped bank. "
                "Add `generate: 1` to have an LLM write one, or list your own under `banks`."
            )
        for path in (*self.settings.banks, *self.settings.banks_without_na):
            read_bank(path)
        check_unlocked(self.layout, self.run_id)
        check_no_foreign_files(self.layout, self.list_result_files(self.videos.paths))

    def _check_feedback(self) -> None:
        path = self.feedback_path
        if self.settings.feedback:
            result_paths = {result.resolve() for result in self.list_result_files(())}
            work_directory = self.layout.work.root.resolve()
            if path.resolve() in result_paths or path.resolve().is_relative_to(work_directory):
                raise NovaError(
                    f"--feedback (`feedback`) {path} is a file that each run replaces. "
                    "Choose another name."
                )
            is_in_results = path.parent.resolve() == self.layout.root.resolve()
            if not (is_in_results or path.parent.is_dir()):
                raise NovaError(f"The directory of --feedback (`feedback`) {path} does not exist.")
            if not path.exists():
                logger.warning("Warning: %s does not exist, so no event is dismissed yet.", path)
        _ = self.feedback_digest

    @property
    def feedback_path(self) -> Path:
        """The table of events that the user marked as normal. It need not exist."""
        return self.settings.feedback or self.layout.feedback

    @cached_property
    def feedback_digest(self) -> str:
        """The digest of its rows, or "" if there is none."""
        return compute_feedback_digest(self.feedback_path)

    @cached_property
    def has_reference(self) -> bool:
        """Whether the method `reference` runs."""
        if not (self.settings.reference and self.settings.optional_reference):
            return bool(self.settings.reference)
        try:
            find_normal_videos(self.settings.reference, self.settings)
        except NovaError:
            return False
        return True

    @property
    def has_labels(self) -> bool:
        """Whether the dataset gets metrics."""
        return has_labels(self.settings)

    @cached_property
    def videos(self) -> VideoSet:
        """The videos to score."""
        return find_dataset_videos(self.settings)

    @cached_property
    def splits(self) -> dict[str, VideoSet]:
        """The videos of each split."""
        normal_sources = {
            CALIBRATION: self.config.events.calibrate,
            REFERENCE_SPLIT: self.settings.reference if self.has_reference else (),
        }
        return {VIDEOS: self.videos} | {
            split: find_normal_videos(sources, self.settings, self.videos.common_region)
            for split, sources in normal_sources.items()
            if sources
        }

    def list_scored_splits(self, detector_id: str) -> list[str]:
        """Return the splits that a detector scores. `reference` sets its own threshold."""
        is_calibrated = (
            self.config.events.calibrate and self.detectors[detector_id].method != REFERENCE
        )
        return [VIDEOS, CALIBRATION] if is_calibrated else [VIDEOS]

    def has_motion_windows(self, split: str) -> bool:
        """Whether a split's videos also get the entries of `motion_crop`."""
        return self.settings.motion_crop and split != REFERENCE_SPLIT

    @cached_property
    def shards(self) -> dict[str, dict[str, list[str]]]:
        """The names of the videos that each embedding job takes, by split and shard."""
        shards = {}
        for split, videos in self.splits.items():
            path = self.layout.work.get_shards(split)
            previous_shards = read_json(path) if path.exists() else {}
            sizes = {name: signature[0] for name, signature in videos.signatures.items()}
            shard_count = self.settings.shards
            shards[split] = assign_shards(sizes, previous_shards, shard_count, self._gpu_count)
        return shards

    @cached_property
    def domain(self) -> Domain:
        """The content of the domain file."""
        path = get_domain_path(self.settings.domain)
        if not path.is_file():
            raise NovaError(
                f"Dataset {self.name}: `domain` must be {', '.join(SHIPPED_DOMAINS)} or a domain "
                f"file, and {self.settings.domain!r} is none of these."
            )
        return read_domain(path)

    @cached_property
    def annotations(self) -> dict[str, VideoAnnotation]:
        """The annotation of every video, readable or not. Empty without labels."""
        names = sorted([*self.videos.paths, *self.videos.problems])
        return annotate_videos(self.settings, names) if self.has_labels else {}

    @cached_property
    def annotations_digest(self) -> str | None:
        """The digest of the annotation file or directory, if there is one."""
        if (path := self.settings.annotations) and not path.exists():
            raise NovaError(
                f"Dataset {self.name}: the annotation file {path} does not exist. "
                "Correct `annotations`, or remove it to get scores without metrics."
            )
        return compute_annotations_digest(path) if path else None

    @cached_property
    def method_files(self) -> dict[str, SourceFiles]:
        """Each function's source files, by method name. No code is run."""
        return {
            name: {
                path.relative_to(function.path.parent).as_posix(): source
                for path, source in read_source_files(function, name).items()
            }
            for name, settings in self.config.methods.items()
            if (function := settings.function)
        }

    @cached_property
    def method_sources(self) -> dict[str, list[str]]:
        """The digests of `method_files`."""
        return {
            name: [hashlib.sha256(source).hexdigest() for source in files.values()]
            for name, files in self.method_files.items()
        }

    def get_scores_source(self, method_name: str) -> Path:
        """Return the `scores` file of a method, with this dataset's name for `{dataset}`."""
        return Path(str(self.config.methods[method_name].scores).replace("{dataset}", self.name))

    def get_detector_paths(self, detector_id: str, split: str = VIDEOS) -> DetectorPaths:
        """Return the files of a key of `detectors`."""
        detector = self.detectors[detector_id]
        return self.layout.get_detector_paths(detector, self._bank_ids[detector.bank], split)

    def list_shard_manifests(self, split: str) -> list[Path]:
        """Return the output of each of a split's embedding jobs. Features and samples need none."""
        if not self.settings.needs_embedding:
            return []
        shards = [shard for shard, names in self.shards[split].items() if names]
        return [self.layout.work.get_shard_manifest(split, shard) for shard in shards]

    def list_exports(self, detector_name: str, video_names: Iterable[str]) -> list[Path]:
        """Return one detector's frame table and subtitles of each video."""
        return [
            get_path(detector_name, video_name)
            for video_name in video_names
            for get_path in (self.layout.get_frame_table, self.layout.get_subtitles)
        ]

    def list_result_files(self, video_names: Collection[str]) -> list[Path]:
        """Return every file for users that a run on `video_names` can write."""
        layout = self.layout
        paths = [layout.events, layout.page, layout.previews_manifest, layout.history]
        for detector_id, detector in self.detectors.items():
            paths += map(layout.get_scores, {detector.name, detector_id})
            paths += self.list_exports(detector.name, video_names)
        if self.has_labels:
            paths += [*layout.metrics_tables, layout.experiments_page, *self.experiment_files]
        return paths

    @property
    def experiment_files(self) -> list[Path]:
        """The tables and figures of all experiments."""
        return [path for name in TITLES for path in self.layout.list_experiment_files(name)]


def get_results_root(config: Settings) -> Path:
    """Return `config.results` in the form in which the rules' paths start with it.

    Raises:
        NovaError: The path holds a brace.
    """
    root = config.results
    if root.is_relative_to(Path.cwd()):
        root = root.relative_to(Path.cwd())
    if re.search("[{}]", str(root)):
        raise NovaError(
            f"`results: {root}` holds a brace, which Snakemake reads as a wildcard. "
            "Run inside that directory with a relative `results`, or choose another name."
        )
    return root
