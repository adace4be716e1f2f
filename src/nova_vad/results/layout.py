"""Every path in a results directory. No other module spells one."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from nova_vad.scoring.detectors import Detector
from nova_vad.utils.files import truncate_file_name

# The splits: the videos to score, and the normal footage of `calibrate` and of `reference`.
VIDEOS, CALIBRATION, REFERENCE_SPLIT = "videos", "calibration", "reference"
# The samples of the configured method. Experiments add others.
MAIN_SAMPLING = "main"

_FIGURES = ("curves", "roc_pr", "tsne", "pca")
_TABLE_SUFFIXES = (".csv", ".md", ".tex")
_COMPARISON_SUFFIXES = (*_TABLE_SUFFIXES, "_by_bank.csv")
_EXPERIMENT_SUFFIXES = {
    "sweeps": (*_COMPARISON_SUFFIXES, ".png", ".pdf"),
    "analyses": (
        *_TABLE_SUFFIXES,
        "_by_video.csv",
        *(f"_{figure}.{file_type}" for figure in _FIGURES for file_type in ("png", "pdf")),
    ),
}


class DetectorPaths(NamedTuple):
    """One detector's files for one split. Those that its method does not change are NOVA's."""

    bank_path: Path
    samples_path: Path
    sample_scores_path: Path
    scores_path: Path


@dataclass(frozen=True)
class ResultsLayout:
    """The files that users read, below `root`.

    The rules get their patterns by passing wildcards, such as `{bank}`, for the root and the
    arguments. A `bank_id` is the form of a bank's name that can be the value of a wildcard,
    and a `detector_id` is `Detector.get_id` of that.
    """

    root: Path

    @property
    def work(self) -> WorkLayout:
        """The stages' checkpoints, which are safe to delete."""
        return WorkLayout(self.root / "work")

    @property
    def ownership_record(self) -> Path:
        """The list of the files that nova-vad wrote."""
        return self.root / ".nova-vad.json"

    @property
    def ownership_journal(self) -> Path:
        """The directory of additions that are not yet merged into `ownership_record`."""
        return self.root / ".nova-vad.journal"

    @property
    def events(self) -> Path:
        """The table of events."""
        return self.root / "events.csv"

    @property
    def metrics_tables(self) -> list[Path]:
        """The tables of metrics by bank, by category as CSV and as LaTeX, and by limit."""
        names = ("metrics.csv", "metrics_by_category.csv", "metrics_by_category.tex", "limits.csv")
        return [self.root / name for name in names]

    @property
    def history(self) -> Path:
        """The table of all runs, which users may edit."""
        return self.root / "history.csv"

    @property
    def feedback(self) -> Path:
        """The events that the user marked as normal. Runs only read it."""
        return self.root / "feedback.csv"

    @property
    def history_directory(self) -> Path:
        """The banks, events and scores of earlier runs."""
        return self.root / "history"

    @property
    def report_directory(self) -> Path:
        """The pages, with their curves and previews."""
        return self.root / "report"

    @property
    def page(self) -> Path:
        """The page that shows the results."""
        return self.report_directory / "index.html"

    @property
    def curves_directory(self) -> Path:
        """The curves that the page loads on demand."""
        return self.report_directory / "curves"

    @property
    def experiments_page(self) -> Path:
        """The page that shows the experiments."""
        return self.report_directory / "experiments.html"

    @property
    def previews_directory(self) -> Path:
        """A link to, or a copy of, each video that browsers can play."""
        return self.report_directory / "media"

    @property
    def previews_manifest(self) -> Path:
        """The list of each video's preview."""
        return self.previews_directory / "previews.json"

    @property
    def experiments_directory(self) -> Path:
        """The experiments' tables and figures."""
        return self.root / "experiments"

    def get_scores(self, detector: str) -> Path:
        """Return the file of frame scores for a detector's name or id."""
        return self.root / "scores" / f"{detector}.h5"

    def get_detector_paths(self, detector: Detector, bank_id: str, split: str) -> DetectorPaths:
        """Return the files from which `detector`'s results on `split` are read."""
        work, detector_id = self.work, detector.get_id(bank_id)
        samples_path = work.get_samples(split)
        if detector.kind == "transform":
            samples_path = work.get_transformed_samples(split, detector_id)
        scores_path = work.get_calibration_scores(detector_id)
        if split == VIDEOS:
            scores_path = self.get_scores(detector_id)
        elif not detector.has_margin:
            scores_path = work.get_method_scores(split, str(detector.kind), detector_id)
        return DetectorPaths(
            work.get_encoded_bank(bank_id),
            samples_path,
            work.get_sample_scores(split, detector_id if detector.has_margin else bank_id),
            scores_path,
        )

    def get_frame_table(self, detector_name: str, video_name: str) -> Path:
        """Return the CSV file of one video's frame scores."""
        return self.root / truncate_file_name(f"frames/{detector_name}/{video_name}", ".csv")

    def get_subtitles(self, detector_name: str, video_name: str) -> Path:
        """Return the WebVTT file of one video's events."""
        return self.root / truncate_file_name(f"subtitles/{detector_name}/{video_name}", ".vtt")

    def get_history_bank(self, bank_name: str, digest: str) -> Path:
        """Return the copy of the bank whose text has `digest`."""
        return self.history_directory / f"{bank_name}-{digest}.yaml"

    def get_history_scores(self, result_digest: str) -> Path:
        """Return the copy of the scores of the run with `result_digest`."""
        return self.history_directory / "scores" / f"{result_digest}.h5"

    def get_history_events(self, result_digest: str) -> Path:
        """Return the events of the run with `result_digest`."""
        return self.history_directory / "events" / f"{result_digest}.json"

    def list_experiment_files(self, experiment: str) -> list[Path]:
        """Return the tables and figures of the target `experiment`."""
        suffixes = _EXPERIMENT_SUFFIXES.get(experiment, _COMPARISON_SUFFIXES)
        return [self.experiments_directory / f"{experiment}{suffix}" for suffix in suffixes]

    def get_relative_name(self, path: Path) -> str:
        """Return `path` relative to the root, as records and manifests store it."""
        # Path.relative_to takes ten times as long, for each of thousands of files.
        return path.as_posix().removeprefix(f"{self.root.as_posix()}/")


class LeaderboardLayout(ResultsLayout):
    """The leaderboard in `results/`. Its other files are hidden, where no dataset can be."""

    @property
    def work(self) -> WorkLayout:
        """The job's key, log and lock."""
        return WorkLayout(self.root / ".leaderboard" / "work")

    @property
    def ownership_record(self) -> Path:
        """The list of the tables that nova-vad wrote."""
        return self.root / ".leaderboard" / "files.json"

    @property
    def ownership_journal(self) -> Path:
        """The directory of additions that are not yet merged into `ownership_record`."""
        return self.root / ".leaderboard" / "journal"

    @property
    def tables(self) -> list[Path]:
        """The leaderboard as CSV, Markdown and LaTeX."""
        return [self.root / f"leaderboard{suffix}" for suffix in _TABLE_SUFFIXES]


@dataclass(frozen=True)
class WorkLayout:
    """The files below `work/`. A `split` is `VIDEOS`, `CALIBRATION` or `REFERENCE_SPLIT`."""

    root: Path

    @property
    def encoder(self) -> Path:
        """The description of the encoder's weights."""
        return self.root / "encoder.json"

    @property
    def lookup_cache(self) -> Path:
        """The directory of each video's digest and chosen store entry."""
        return self.root / "ledger"

    @property
    def findings(self) -> Path:
        """The events, and the rule that found them."""
        return self.root / "findings.json"

    @property
    def reference_scores(self) -> Path:
        """The videos' distances from the reference footage, which no bank affects."""
        return self.root / REFERENCE_SPLIT / "distances.h5"

    @property
    def calibration_cameras(self) -> Path:
        """Which calibration footage shows the camera of each video."""
        return self.root / CALIBRATION / "cameras.json"

    @property
    def metrics(self) -> Path:
        """All metrics, from which the tables and the page are written."""
        return self.root / "metrics.json"

    @property
    def labels(self) -> Path:
        """The label of each frame."""
        return self.root / "labels.h5"

    @property
    def method_sources(self) -> Path:
        """The source files of the user's functions, as they were scored."""
        return self.root / "method-sources.h5"

    @property
    def manifest(self) -> Path:
        """The settings and file digests of the finished run."""
        return self.root / "run.json"

    @property
    def videos_readable_marker(self) -> Path:
        """An empty file that exists if every video can be read."""
        return self.root / "complete.txt"

    @property
    def finished_marker(self) -> Path:
        """An empty file that the last job of a successful run writes."""
        return self.root / "finished.txt"

    @property
    def page_files(self) -> Path:
        """The list of the files of curves that the page loads."""
        return self.root / "page-files.json"

    @property
    def shown_sections(self) -> Path:
        """The list of the sections that the page of experiments shows."""
        return self.root / "shown-sections.json"

    @property
    def snapshots_directory(self) -> Path:
        """The evaluations of the current runs, kept for the next run's comparison."""
        return self.root / "figures"

    @property
    def locks_directory(self) -> Path:
        """One file for each process that writes to the results."""
        return self.root / "locks"

    @property
    def logs_directory(self) -> Path:
        """The jobs' logs and error records."""
        return self.root / "logs"

    def get_log(self, job_name: str) -> Path:
        """Return the log of one job, or of `snakemake` itself."""
        return self.logs_directory / f"{job_name}.log"

    def get_key(self, job_name: str) -> Path:
        """Return the record of the settings and inputs with which a job last succeeded."""
        return self.root / "keys" / f"{job_name}.json"

    def get_staging_directory(self, job_name: str) -> Path:
        """Return the directory in which a job writes its results before it publishes them."""
        return self.root / "staging" / job_name

    def get_checked_marker(self, shard: str) -> Path:
        """Return the file that exists once a shard's videos agree with their annotations."""
        return self.root / "checked" / f"{shard}.txt"

    def get_shards(self, split: str) -> Path:
        """Return the assignment of videos to shards."""
        return self.root / split / "shards.json"

    def get_shard_manifest(self, split: str, shard: str) -> Path:
        """Return the list of a shard's store entries and failures."""
        return self.root / split / "embedded" / f"{shard}.json"

    def get_index(self, split: str) -> Path:
        """Return the index of each video's path, entry and frame times."""
        return self.root / split / "index.h5"

    def get_problems(self, split: str) -> Path:
        """Return the list of unreadable and damaged videos."""
        return self.root / split / "problems.json"

    def get_samples(self, split: str, sampling: str = MAIN_SAMPLING) -> Path:
        """Return the file of all videos' samples."""
        return self.root / split / "samples" / f"{sampling}.h5"

    def get_bank_draft(self, bank_id: str) -> Path:
        """Return the generated bank before its refinement."""
        return self.root / "drafts" / f"{bank_id}.json"

    def get_bank_manifest(self, bank_id: str) -> Path:
        """Return the file that holds the digest of a generated bank as it was published."""
        return self.root / "generated" / f"{bank_id}.json"

    def get_encoded_bank(self, bank_id: str) -> Path:
        """Return the bank with its sentence embeddings."""
        return self.root / "banks" / f"{bank_id}.h5"

    def get_transformed_samples(self, split: str, detector_id: str) -> Path:
        """Return the samples that a user's `transform` returned."""
        return self.root / split / "transformed" / f"{detector_id}.h5"

    def list_transformed_samples(self) -> list[Path]:
        """Return the existing files of `get_transformed_samples`."""
        return list(self.root.glob("*/transformed/*.h5"))

    def get_method_scores(self, split: str, kind: str, detector_id: str) -> Path:
        """Return the frame scores of a `score` function or a `scores` file, before publishing."""
        return self.root / split / f"from-{kind}" / f"{detector_id}.h5"

    def get_source_digest(self, split: str, detector_id: str) -> Path:
        """Return the file that holds the digest of the user's `scores` file as it was read."""
        return self.root / split / "source-digests" / f"{detector_id}.txt"

    def get_detector_findings(self, detector_id: str) -> Path:
        """Return one detector's part of `findings`."""
        return self.root / "findings" / f"{detector_id}.json"

    def get_matches(self, split: str, detector_id: str) -> Path:
        """Return the samples' similarities to a bank's pools."""
        return self.root / split / "matches" / f"{detector_id}.h5"

    def get_sample_scores(self, split: str, detector_id: str) -> Path:
        """Return the samples' scores."""
        return self.root / split / "sample-scores" / f"{detector_id}.h5"

    def get_calibration_scores(self, detector_id: str) -> Path:
        """Return the frame scores of the calibration videos."""
        return self.root / CALIBRATION / "scores" / f"{detector_id}.h5"

    def get_section(self, experiment: str) -> Path:
        """Return one experiment's section of the page."""
        return self.root / "sections" / f"{experiment}.json"
