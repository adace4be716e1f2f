"""A results directory, opened to explain, search and try edits. No video or store entry is read."""

import logging
from collections.abc import Mapping
from copy import copy
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from nova_vad.banks.bank import Text
from nova_vad.datasets.names import VideoNameIndex, find_video, get_last_component
from nova_vad.errors import NovaError
from nova_vad.evaluation.changes import COMPARED_METRICS, Evaluation
from nova_vad.evaluation.event_metrics import EVENT_METRICS
from nova_vad.evaluation.influence import BankExplanation
from nova_vad.evaluation.metrics import Row
from nova_vad.events.explanation import MomentExplanation
from nova_vad.events.feedback import apply_feedback
from nova_vad.events.findings import BankFindings, Event
from nova_vad.events.reference_explanation import ReferenceExplanation
from nova_vad.events.scored_videos import ScoredVideo, ScoredVideoSet
from nova_vad.method.arrays import Array
from nova_vad.results.bank_comparison import compare_banks
from nova_vad.results.explanations import (
    explain_nova_moment,
    explain_reference_moment,
    rank_bank,
    require_margin,
)
from nova_vad.results.feedback import read_run_feedback
from nova_vad.results.layout import VIDEOS
from nova_vad.results.metrics import build_full_row
from nova_vad.results.rescoring import FunctionInput, override_scorer
from nova_vad.results.run_findings import find_run_events, remove_feedback
from nova_vad.results.run_scorer import RunScorer
from nova_vad.results.saved_run import SavedRun
from nova_vad.results.scorer_cache import limit_blas_threads
from nova_vad.scoring.detectors import Detector
from nova_vad.scoring.encoded_bank import (
    BankInput,
    EncodedBank,
)
from nova_vad.scoring.recordings import find_recording_frames
from nova_vad.scoring.search import Hit, search_samples
from nova_vad.settings import Count, Method, SettingsSection
from nova_vad.utils.yaml_files import validate

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from pandas import DataFrame

logger = logging.getLogger(__name__)


class _SearchArguments(SettingsSection):
    text: Text
    top: Count


def open_results(
    directory: Path | str, bank: str | None = None, method: str | None = None
) -> "Results":
    """Open the results of a finished run. No code of its methods is run.

    Args:
        directory: The `out` of `detect`, or results/<dataset>.
        bank: The name of one of the run's banks, or None for the first.
        method: `reference`, the name of one of the run's methods, or None for NOVA.

    Returns:
        The results of that bank and method.

    Raises:
        NovaError: If `directory` holds no finished run, or the run has no such bank or method.
    """
    run = SavedRun(directory)
    return Results.read(run, run.choose_detector(bank, method))


class Results:
    """One detector's scores of a run's videos, as saved or as `rescore` made them.

    Everything is read or computed on first use, and cached. Nothing is written to the directory.

    Attributes:
        detector: The names of the bank and of the method.
        method: NOVA's parameters.
    """

    def __init__(self, scorer: RunScorer, is_saved: bool) -> None:
        self.run, self.bank, self.detector = scorer.run, scorer.bank, scorer.detector
        self.method, self._scorers = scorer.method, scorer.scorers
        self._scorer, self._is_saved = scorer, is_saved
        self._has_saved_events = is_saved

    @classmethod
    def read(cls, run: SavedRun, detector_name: str) -> "Results":
        """Return the saved results of a key of `run.manifest.detectors`."""
        detector = run.manifest.detectors[detector_name]
        scorer = RunScorer(run, run.read_bank(detector_name), detector, run.manifest.method)
        return cls(scorer, is_saved=True)

    def __repr__(self) -> str:
        return f"<Results of {self.detector.title} on {len(self.videos)} videos>"

    @property
    def videos(self) -> list[str]:
        """The names of the video files."""
        return list(self.run.files.files)

    def find_video(self, query: str) -> str:
        """Resolve a video's name.

        Args:
            query: The name. Directories, the extension and a suffix like _x264 may be omitted.

        Returns:
            The full name, as in `videos`.

        Raises:
            NovaError: If `query` matches no single video.
        """
        prefix_matches = [
            name for name in self.videos if get_last_component(name).startswith(f"{query}_")
        ]
        if len(prefix_matches) == 1 and not VideoNameIndex(self.videos).find(str(query)):
            return prefix_matches[0]
        return find_video(str(query), self.videos)

    def with_bank(self, name: str) -> "Results":
        """Return the saved results of the run's bank `name`, or raise NovaError if it has none."""
        return Results.read(self.run, self.run.choose_detector(name))

    def with_feedback(self) -> "Results":
        """Return these results with the events that the feedback file gives as it is now."""
        if self._has_saved_events and not read_run_feedback(self.run).rows:
            saved = self.findings
            if not (saved.feedback_videos or saved.feedback_warnings):
                return self
        _ = self.footage, self._unsuppressed_findings  # the copy shares them
        results = copy(self)
        results._has_saved_events = False
        for name in ("findings", "metrics_row"):
            vars(results).pop(name, None)
        return results

    def warm_up(self) -> None:
        """Load the samples and the text encoder now, so that no later call waits for them."""
        for scorer in self._scorers.get_scorers().values():
            scorer.match(self.method)
        self.run.encoder.warm_up()

    def rescore(
        self,
        bank: BankInput | EncodedBank | None = None,
        *,
        method: Method | Mapping[str, Any] | None = None,
        transform: FunctionInput | None = None,
        score: FunctionInput | None = None,
        parameters: Mapping[str, Any] | None = None,
        gate: bool | None = None,
        smooth: bool | None = None,
        threshold: float | None = None,
    ) -> "Results":
        """Score the same videos with another bank, other parameters or a function of your own.

        What is not passed stays as it is in these results.

        Args:
            bank: A dict or a file. Only the pools that differ are matched again.
            method: The parameters of NOVA that change. Those of sampling cannot.
            transform: A function that changes the samples, or FILE.py:FUNCTION.
            score: Instead, a function that returns scores.
            parameters: The function's keyword arguments.
            gate: Whether to gate the scores of `score`. At first they are.
            smooth: Whether to smooth them.
            threshold: The score at which an event begins.

        Returns:
            The results that a run with these settings would give.

        Raises:
            NovaError: If an argument is invalid, or the function fails. The saved results of a
                method need its function again, because opening them does not load it.
        """
        options = {"gate": gate, "smooth": smooth, "threshold": threshold}
        scorer = override_scorer(self._scorer, bank, method, transform, score, parameters, options)
        results = Results(scorer, is_saved=False)
        if scorer.user_method:
            _ = results.curves  # so that the function's errors are raised by this call
        return results

    @cached_property
    def curves(self) -> dict[str, Array]:
        """One score per frame, by the name of the video file."""
        if self._is_saved:
            return self.run.read_curves(self.detector.name)
        return self.run.files.split_arrays(self.recording_curves)

    @cached_property
    def recording_curves(self) -> dict[str, Array]:
        """`curves` with each recording's files joined, by the name of its first file."""
        if self._is_saved:
            return self.run.files.join_arrays(self.curves)
        return self._scorer.compute_curves(VIDEOS)

    def category_scores(self, video: str) -> dict[str, Array]:
        """Compute the curve that a video would have from each category's scores alone.

        Args:
            video: A name that `find_video` accepts.

        Returns:
            One score per frame, by category.

        Raises:
            NovaError: If `video` matches no single video.
        """
        require_margin(self.detector)
        name = self.find_video(video)
        recording = self.run.files.get_recording(name)
        frames = find_recording_frames(recording, self.run.files.files[name])
        scorer = self._scorers.get_scorer(recording.name)
        by_category = scorer.score_samples(self.method).contrast.scores.T
        return {
            category: scorer.postprocess(scores, self.method)[frames]
            for category, scores in zip(self.bank.categories, by_category, strict=True)
        }

    @cached_property
    def footage(self) -> ScoredVideoSet:
        """The frame and sample scores of all recordings, as the event rule reads them."""
        return self._scorer.build_video_set(VIDEOS, self.recording_curves)

    def get_scored_video(self, name: str) -> ScoredVideo:
        """Return the recording in `footage` that holds the file `name`, and read no other."""
        name = self.run.files.get_recording(name).name
        return self._scorer.build_video(name, self.recording_curves[name])

    @cached_property
    def findings(self) -> BankFindings:
        """The events, each camera's rule, and the events that feedback suppresses."""
        if self._has_saved_events:
            return self.run.read_findings().banks[self.detector.name]
        feedback = read_run_feedback(self.run)
        return apply_feedback(self._unsuppressed_findings, self.footage, feedback)

    @cached_property
    def _unsuppressed_findings(self) -> BankFindings:
        if not self._is_saved:
            return find_run_events(self._scorer, self.footage)
        return remove_feedback(self.findings, self.footage, self.run.manifest.events.merge_gap_s)

    @cached_property
    def evaluation(self) -> Evaluation:
        """The curves with their labels. Raises NovaError if the run has no labels."""
        if self.run.ground_truth is None:
            raise NovaError(f"This needs labels. Make {self.run.directory} again with annotations.")
        return Evaluation(
            self.curves, self.run.ground_truth, self.run.manifest.resamples, self.run.manifest.seed
        )

    @property
    def auc(self) -> float | None:
        """The pooled AUC, or None if undefined. Fast, as it needs neither intervals nor events."""
        return self.evaluation.auc

    @cached_property
    def metrics_row(self) -> Row:
        """The detector's row of metrics.csv, in which None stands for undefined."""
        if self._has_saved_events and self.run.manifest.labelled:
            rows = self.run.read_metrics()["banks"]
            return next(row for row in rows if Detector.from_row(row).name == self.detector.name)
        return build_full_row(self.evaluation, self.findings, self.footage)

    def change_from(self, before: "Results") -> Row:
        """Compare with another bank or method on the same run.

        Args:
            before: The baseline, which is subtracted from these results.

        Returns:
            The bank edits and the paired changes, as `nova_vad.compare` returns them.

        Raises:
            NovaError: If `before` belongs to another run, or the run has no labels.
        """
        if not isinstance(before, Results) or before.run.manifest != self.run.manifest:
            raise NovaError(
                "`before` must be Results of the same run. `nova_vad.compare` accepts any two."
            )
        return compare_banks(before, self)

    def explain(self, video: str, at: float | None = None) -> MomentExplanation:
        """Say why a frame is inside or outside an event, and decompose its score.

        Args:
            video: A name that `find_video` accepts.
            at: A time in seconds, or None for the frame with the highest score. In a recording,
                it may count on past the end of the file, as an event's `peak_s` does.

        Returns:
            The explanation of the frame on screen at that time.

        Raises:
            NovaError: If `video` matches no single video, or `at` is negative or after its end.
        """
        return explain_nova_moment(self, self._scorers, video, at)

    def explain_reference(self, video: str, at: float | None = None) -> ReferenceExplanation:
        """Give a frame's distance from the reference, its nearest normal frame and its event.

        The arguments are those of `explain`.

        Raises:
            NovaError: If `explain` would, if these are not the results of the method `reference`,
                or if the video's camera has no usable reference.
        """
        return explain_reference_moment(self, video, at)

    def explain_bank(self) -> BankExplanation:
        """Rank the categories and sentences by their effect on AUC.

        Returns:
            The rankings, and the sentences behind the worst false alarms and misses.

        Raises:
            NovaError: If the run has no labels for which frame-level AUC is defined.
        """
        return rank_bank(self, self._scorers)

    def search(self, text: str, top: int = 10) -> list[Hit]:
        """Find the moments of all videos that match a sentence best, independently of the bank.

        Args:
            text: The sentence.
            top: The maximum number of hits.

        Returns:
            The hits, best first.

        Raises:
            NovaError: If `text` is empty, or `top` is not a positive integer.
        """
        query = validate(_SearchArguments, {"text": text, "top": top}, "The search")
        encoder = self.run.encoder
        if encoder.count_tokens([query.text])[0] > encoder.token_limit:
            logger.warning("Warning: the encoder reads only %d tokens of it.", encoder.token_limit)
        (vector,) = encoder.encode([query.text])
        with limit_blas_threads():
            return search_samples(
                vector, self.run.read_samples(), self.run.index, self.method, query.top
            )

    def events(self) -> "DataFrame":
        """Return a table with one row per event, and the fields of `Event` as columns."""
        from pandas import DataFrame

        return DataFrame(map(vars, self.findings.events), columns=list(Event.__annotations__))

    def metrics(self) -> "DataFrame":
        """Return a table with one row per metric, and the columns `value`, `low` and `high`."""
        from pandas import DataFrame

        row, suffixes = self.metrics_row, {"value": "", "low": "_low", "high": "_high"}
        names = list(COMPARED_METRICS | EVENT_METRICS)
        columns = {
            column: [row.get(name + suffix) for name in names]
            for column, suffix in suffixes.items()
        }
        return DataFrame(columns, index=names, dtype=float)

    def category_curves(self, video: str) -> "DataFrame":
        """Return `category_scores(video)` as a table, indexed by each frame's time in seconds."""
        from pandas import DataFrame

        times = self.run.files.files[self.find_video(video)].times
        return DataFrame(self.category_scores(video), index=times).rename_axis("time_s")

    def plot(self, video: str, axes: "Axes | None" = None, *, recording: bool = False) -> "Axes":
        """Plot a video's strength against the limit, and its score, events and labels.

        Args:
            video: A name that `find_video` accepts, or a camera that has one recording.
            axes: The axes to draw on, or None for a new figure.
            recording: Whether to plot the whole recording that `video` is a file of.

        Returns:
            The axes, which hold the score. The strength is on a twin of them.

        Raises:
            NovaError: If `video` matches no single video, or `axes` has another type.
        """
        from nova_vad.results.plotting import plot_video

        return plot_video(self, video, axes, recording)
