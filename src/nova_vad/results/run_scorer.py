"""Score a saved run's samples with one bank, one set of parameters and one method."""

from collections.abc import Iterable, Mapping
from functools import partial

import numpy as np

from nova_vad.events.scored_videos import ScoredVideo, ScoredVideoSet
from nova_vad.method.arrays import Array
from nova_vad.results.layout import VIDEOS
from nova_vad.results.saved_run import SavedRun
from nova_vad.results.scorer_cache import ScorerCache, limit_blas_threads
from nova_vad.scoring.detectors import Detector
from nova_vad.scoring.encoded_bank import EncodedBank
from nova_vad.scoring.index import IndexedVideo
from nova_vad.scoring.sample_scores import compute_sample_scores
from nova_vad.scoring.samples import VideoSamples
from nova_vad.scoring.user_methods import UserMethod
from nova_vad.scoring.video_scorer import VideoScorer
from nova_vad.settings import Method


class RunScorer:
    """Computes in memory what the scoring stages would write.

    Args:
        run: The run whose samples are scored.
        bank: The sentence embeddings.
        detector: The names of the bank and of the method.
        method: NOVA's parameters.
        user_method: The method's function. Without it, a `transform` has its stored samples.
        previous: An earlier scorer of `run`, whose similarities are reused for equal samples.

    Attributes:
        scorers: Those of NOVA's steps, on the transformed samples if there are any.
    """

    def __init__(
        self,
        run: SavedRun,
        bank: EncodedBank,
        detector: Detector,
        method: Method,
        user_method: UserMethod | None = None,
        previous: RunScorer | None = None,
    ) -> None:
        self.run, self.bank, self.detector = run, bank, detector
        self.method, self.user_method = method, user_method
        self.scorers: ScorerCache
        if detector.kind == "transform":
            read_samples = partial(_transform_samples, run, bank, detector, method, user_method)
            self.scorers = ScorerCache(run, bank, read_samples=read_samples)
        elif previous and previous.detector.kind != "transform":
            self.scorers = ScorerCache(run, bank, previous.scorers)
        else:
            self.scorers = ScorerCache(run, bank)

    def compute_curves(self, split: str) -> dict[str, Array]:
        """Return the frame scores of each recording of `split`, in the precision of saved ones."""
        if self.detector.kind == "reference":
            return self.run.reference_scores.curves
        if (user_method := self.user_method) and user_method.kind == "score":
            return {
                name: user_method.compute_curve(video, self.bank, self.method).astype(np.float32)
                for name, video in self.run.read_samples(split).items()
            }
        scorers = self.scorers.get_scorers(split)
        with limit_blas_threads():
            return {
                name: scorer.compute_curve(self.method).astype(np.float32)
                for name, scorer in scorers.items()
            }

    def build_video_set(self, split: str, curves: Mapping[str, Array]) -> ScoredVideoSet:
        """Return the `curves` of `split` with their sample scores, as the event rule reads them."""
        index = self.run.index if split == VIDEOS else self.run.read_index(split)
        videos = {
            name: self._build_video(scorer, curves[name], index[name])
            for name, scorer in self.scorers.get_scorers(split).items()
        }
        return ScoredVideoSet(self.bank, videos, self.method, self.detector)

    def build_video(self, name: str, curve: Array) -> ScoredVideo:
        """Return one video of `build_video_set`, without reading the samples of the others."""
        return self._build_video(self.scorers.get_scorer(name), curve, self.run.index[name])

    def _build_video(self, scorer: VideoScorer, curve: Array, video: IndexedVideo) -> ScoredVideo:
        samples = compute_sample_scores(scorer, self.method)
        nearest = None
        if self.detector.kind == "reference":
            nearest = self.run.reference_scores.videos[video.name].nearest
        return ScoredVideo(video.times, scorer.video.fps, curve, samples, video, nearest)


def _transform_samples(
    run: SavedRun,
    bank: EncodedBank,
    detector: Detector,
    method: Method,
    user_method: UserMethod | None,
    split: str,
    video_name: str | None,
) -> Iterable[VideoSamples]:
    """Not a method of `RunScorer`, since a reference cycle would retain the samples."""
    if user_method is None:  # saved results have their findings, so need no calibration split
        return run.read_transformed_samples(detector.name, video_name)
    videos = run.select_samples(split, video_name)
    return (user_method.transform_video(video, bank, method) for video in videos)
