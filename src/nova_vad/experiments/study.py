"""Score many variants with many banks, in one pass over each file of samples."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from nova_vad.errors import NovaError
from nova_vad.evaluation.ground_truth import GroundTruth, SortedScores
from nova_vad.evaluation.metrics import Measurement, measure_metrics
from nova_vad.experiments.variants import BankChoice, Variant
from nova_vad.method.arrays import Array
from nova_vad.scoring.encoded_bank import EncodedBank
from nova_vad.scoring.recordings import FileIndex
from nova_vad.scoring.samples import NO_SAMPLES, VideoSamples, read_samples
from nova_vad.scoring.user_methods import UserMethod
from nova_vad.scoring.video_scorer import VideoScorer
from nova_vad.settings import NOVA, Method

GENERATED = "generated banks"


class VariantRun(NamedTuple):
    """A variant with one of its banks, by index."""

    variant: Variant
    bank: int


@dataclass(frozen=True)
class Study:
    """The inputs that all experiments share."""

    banks: Mapping[BankChoice, Sequence[EncodedBank]]
    sample_files: Mapping[Method, Path]
    truth: GroundTruth
    resamples: int
    seed: int
    generated: Collection[str] = ()  # the names of the banks that an LLM wrote for this project
    user_methods: Mapping[str, UserMethod] = field(default_factory=dict)
    files: FileIndex | None = None  # if set, `truth` and the curves are by file

    def join_files(self) -> Study:
        """Return the study whose labels and curves are by recording, as its samples are."""
        if not self.files:
            return self
        return replace(self, truth=self.truth.join_files(self.files), files=None)

    def get_banks(self, variant: Variant) -> Sequence[EncodedBank]:
        """Return the banks that `variant` is scored with."""
        return self.banks[variant.banks]

    def group_runs(self, variant: Variant) -> dict[str, list[VariantRun]]:
        """Group a variant's runs into table rows.

        Args:
            variant: The variant.

        Returns:
            The runs by row name: one row per listed bank, and one for all generated banks.
        """
        groups: dict[str, list[VariantRun]] = {}
        for index, bank in enumerate(self.get_banks(variant)):
            runs = groups.setdefault(GENERATED if bank.name in self.generated else bank.name, [])
            # Class names do not depend on the sentences, so they have no variance over banks.
            if not runs or variant.prompts != "class_names":
                runs.append(VariantRun(variant, index))
        return groups

    def list_runs(self, variant: Variant) -> list[VariantRun]:
        """Return the runs of all of `variant`'s rows."""
        return [run for runs in self.group_runs(variant).values() for run in runs]

    def measure(self, variants: Sequence[Variant]) -> dict[VariantRun, Measurement]:
        """Return the metrics and bootstrap resamples of every run of `variants`."""
        runs = [run for variant in variants for run in self.list_runs(variant)]
        return {
            run: measure_metrics(SortedScores(curves, self.truth), self.resamples, self.seed)
            for run, curves in self.iter_curves(runs)
        }

    def iter_curves(
        self, runs: Sequence[VariantRun]
    ) -> Iterator[tuple[VariantRun, dict[str, Array]]]:
        """Score runs. Those of NOVA share one pass over each samples file.

        Args:
            runs: The runs to score.

        Yields:
            Each run with its frame scores by video name, computed one run at a time.

        Raises:
            NovaError: If a user's function fails, or returns an invalid array.
        """
        # Users' functions come first, so that an error in one is reported early.
        for run in runs:
            if run.variant.method_name != NOVA:
                yield run, self._split_curves(self._apply_user_method(run))
        runs = [run for run in runs if run.variant.method_name == NOVA]
        for path in dict.fromkeys(self.sample_files[run.variant.method] for run in runs):
            group = [run for run in runs if self.sample_files[run.variant.method] == path]
            scored = [self._score_samples(video, group) for video in read_samples(path)]
            for run in group:
                method = run.variant.method
                curves: dict[str, Array] = {
                    scorer.video.name: scorer.postprocess(scores[run], method).astype(np.float32)
                    for scorer, scores in scored
                }
                yield run, self._split_curves(curves)

    def _split_curves(self, curves: dict[str, Array]) -> dict[str, Array]:
        return self.files.split_arrays(curves) if self.files else curves

    def _apply_user_method(self, run: VariantRun) -> dict[str, Array]:
        """No work is shared between runs, since a function may depend on any of their settings."""
        variant = run.variant
        user_method = self.user_methods[variant.method_name]
        user_method = user_method.with_parameters(variant.user_parameters)
        bank = _select_sentences(self.get_banks(variant)[run.bank], variant)
        try:
            return {
                video.name: user_method.compute_curve(video, bank, variant.method).astype(
                    np.float32
                )
                for video in read_samples(self.sample_files[variant.method])
            }
        except NovaError as error:
            raise NovaError(
                f"{error}\nThis was the experiment's row “{variant.label}”, with the bank "
                f"{bank.name} and the parameters {variant.parameters_json}."
            ) from error

    def _score_samples(
        self, video: VideoSamples, runs: Sequence[VariantRun]
    ) -> tuple[VideoScorer, dict[VariantRun, Array]]:
        """Return a scorer without the samples, to save memory, and each run's sample scores."""
        scorers: dict[object, VideoScorer] = {}
        scores = {}
        for run in runs:
            variant = run.variant
            bank_key = (variant.banks, run.bank, variant.prompts, variant.first_sentences)
            if bank_key not in scorers:
                scorers[bank_key] = VideoScorer(
                    video, _select_sentences(self.get_banks(variant)[run.bank], variant)
                )
            scores[run] = scorers[bank_key].score_samples(variant.method).scores
        return VideoScorer(replace(video, samples=NO_SAMPLES)), scores


def _select_sentences(bank: EncodedBank, variant: Variant) -> EncodedBank:
    """Return the bank with only the sentences that the variant scores with."""
    bank = bank.truncate_pools(variant.first_sentences)
    anomaly = list(bank.class_names[:, None]) if variant.prompts == "class_names" else bank.anomaly
    normal = bank.normal if variant.prompts == "both_sides" else []
    return replace(bank, anomaly=anomaly, normal=normal)
