"""The steps from a video's samples to its frame scores, and the only definition of their order.

    score_samples:  match -> contrast -> maximum over categories      one score per sample
    postprocess:    interpolate -> gate -> smooth -> center_snippets  one score per frame

The workflow, the Python API, explanations, sentence ranking and experiments all run these.
"""

from collections.abc import Collection
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.ndimage import uniform_filter1d

from nova_vad.method.arrays import Array
from nova_vad.method.contrast import Contrast, TopSimilarities, compute_contrast
from nova_vad.method.curve import (
    KERNEL_RADIUS_SIGMAS,
    compute_motion_gate,
    interpolate_samples,
    smooth_curve,
)
from nova_vad.scoring.encoded_bank import EncodedBank
from nova_vad.scoring.samples import VideoSamples
from nova_vad.scoring.similarities import PoolSimilarities
from nova_vad.settings import Method


class PoolMatches(NamedTuple):
    """The output of the `match` step. Shapes (S, C), or (B, S, C) for B stacked banks."""

    anomalous: Array  # u+
    normal: TopSimilarities  # u-, before the anchor


class ScoredSamples(NamedTuple):
    """The output of `VideoScorer.score_samples`."""

    scores: Array  # (S,), or (B, S) for stacked banks
    contrast: Contrast


class VideoScorer:
    """Scores one video against one bank. All methods that it is called with share similarities.

    Args:
        video: The samples.
        bank: The sentence embeddings. Only `match` reads them, so a caller that resumes from
            stored matches or scores passes none.
        previous: A scorer of the same video with another bank, whose results for unchanged pools
            are reused.
    """

    def __init__(
        self,
        video: VideoSamples,
        bank: EncodedBank | None = None,
        previous: VideoScorer | None = None,
    ) -> None:
        self.video, self._bank = video, bank
        if bank and previous:  # computed now, so that a chain of edits retains no earlier scorer
            self.similarities = PoolSimilarities(video.samples, bank, previous.similarities)
            self.window_scorer = self._create_window_scorer(previous.window_scorer)

    @cached_property
    def similarities(self) -> PoolSimilarities:
        """The samples' similarities to every sentence of the bank."""
        assert self._bank is not None, "matching requires a bank"
        return PoolSimilarities(self.video.samples, self._bank)

    @cached_property
    def window_scorer(self) -> VideoScorer | None:
        """The scorer of the motion windows, which affect only the margin. None without them."""
        return self._create_window_scorer(None)

    def _create_window_scorer(self, previous: VideoScorer | None) -> VideoScorer | None:
        if self.video.window_samples is None:
            return None
        video = replace(self.video, samples=self.video.window_samples, window_samples=None)
        return VideoScorer(video, self._bank, previous)

    def slice_samples(self, start: int, stop: int) -> VideoScorer:
        """Return a scorer of samples `start` to `stop - 1`, which supports the per-sample steps."""
        video = replace(self.video, samples=self.video.samples[start:stop])
        if video.window_samples is not None:
            video = replace(video, window_samples=video.window_samples[start:stop])
        return VideoScorer(video, self._bank)

    # The order of the steps.

    def compute_curve(self, method: Method) -> Array:
        """Return one score per frame, from all steps with the parameters `method`. Shape (T,)."""
        return self.postprocess(self.score_samples(method).scores, method)

    def score_samples(self, method: Method, matches: PoolMatches | None = None) -> ScoredSamples:
        """Run the per-sample steps.

        Args:
            method: The parameters.
            matches: Stored or modified matches, which replace the output of `match`.

        Returns:
            Each sample's highest category score, and the contrast that it came from.
        """
        contrast = self.contrast(matches or self.match(method), method)
        return ScoredSamples(contrast.scores.max(axis=-1), contrast)

    def postprocess(
        self, scores: Array, method: Method, skipped_steps: Collection[str] = ()
    ) -> Array:
        """Return the last output of `trace_postprocessing`: one score per frame. Shape (T,)."""
        outputs = self.trace_postprocessing(scores, method, skipped_steps)
        return [scores, *outputs.values()][-1]

    def trace_postprocessing(
        self, scores: Array, method: Method, skipped_steps: Collection[str] = ()
    ) -> dict[str, Array]:
        """Run the per-frame steps.

        Sentence ranking requires each of them to be linear in the scores, and local within
        `compute_influence_radius`.

        Args:
            scores: One score per sample, (S,), or one per frame if `interpolate` is skipped.
            method: The parameters, before they are scaled to the frame rate.
            skipped_steps: The names of the steps not to run.

        Returns:
            The output of each step that ran, (T,), by the step's name and in order.
        """
        method, outputs = self.video.resolve_method(method), {}
        for step in (self.interpolate, self.gate, self.smooth, self.center_snippets):
            if step.__name__ not in skipped_steps:
                scores = outputs[step.__name__] = step(scores, method)
        return outputs

    # The steps. None modifies its input. The per-frame steps take the resolved method.

    def match(self, method: Method) -> PoolMatches:
        """Return u+ and u- of each sample and category, for `method.top_share` (Eq. 3-4)."""
        anomalous, normal = self.similarities.get_top_similarities(method.top_share)
        return PoolMatches(anomalous.mean, normal)

    def contrast(self, matches: PoolMatches, method: Method) -> Contrast:
        """Return the category scores of `matches` (Eq. 5-7), which are u+ without a normal side."""
        anomalous, normal = matches
        if not normal.mean.shape[-1]:
            return Contrast(anomalous, anomalous, normal.mean, normal.mean, None)
        return compute_contrast(self.video.samples, anomalous, normal, method)

    def interpolate(self, scores: Array, method: Method) -> Array:
        """Return `scores` interpolated linearly to every frame. Shape (S,) to (T,)."""
        return interpolate_samples(scores, method.stride, self.video.frame_count)

    def gate(self, curve: Array, method: Method) -> Array:
        """Return `curve` multiplied by the motion gate (Eq. 10)."""
        return curve * self.compute_gate_weights(method)

    def smooth(self, curve: Array, method: Method) -> Array:
        """Return `curve` smoothed with a Gaussian, separately between the recording's pauses."""
        segments = np.split(curve, self.video.pauses)
        return np.concatenate([smooth_curve(part, method.smoothing_sigma) for part in segments])

    def center_snippets(self, curve: Array, method: Method) -> Array:
        """Return `curve` with each snippet's score moved from its first frame to its middle."""
        if self.video.snippet_length is None:
            return curve
        return np.pad(curve, (self.video.sample_offset, 0), "edge")[: len(curve)]

    # Quantities that callers need besides the scores.

    def compute_gate_weights(self, method: Method) -> Array:
        """Return each frame's motion gate, which is 1 if the video has no motion. Shape (T,)."""
        video = self.video
        if video.motion is None:
            return np.ones(video.frame_count)
        method = video.resolve_method(method)
        weights = compute_motion_gate(video.motion, method.motion_threshold, method.gate_slope)
        if len(weights) == video.frame_count:
            return weights
        return interpolate_samples(weights, method.stride, video.frame_count)  # fast mode

    def compute_sample_motion(self, method: Method) -> Array | None:
        """Return the mean motion around each sample, or None without motion. Shape (S,)."""
        motion, stride = self.video.motion, self.video.resolve_method(method).stride
        if motion is None or len(motion) == len(self.video.samples):
            return motion
        return uniform_filter1d(motion, stride)[::stride]

    def compute_influence_radius(self, method: Method) -> float:
        """Return an upper bound on the frames over which the steps after `interpolate` mix."""
        sigma = self.video.resolve_method(method).smoothing_sigma
        return KERNEL_RADIUS_SIGMAS * sigma + 1 + self.video.sample_offset
