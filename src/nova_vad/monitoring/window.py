"""Score the trailing files of a recording, and find the frames whose events can no longer change.

Apart from the anchor, every step of scoring and of the event rule is local in time. A window with
the recording's sample grid and warm-up therefore gives `detect`'s values away from its two ends.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from nova_vad.events.findings import BankFindings
from nova_vad.events.scored_videos import ScoredVideo, ScoredVideoSet
from nova_vad.events.strength import SMOOTHING_SIGMA_S, WINDOW_RADIUS_S
from nova_vad.method.arrays import Array
from nova_vad.method.curve import KERNEL_RADIUS_SIGMAS
from nova_vad.monitoring.camera_rules import CameraRules
from nova_vad.monitoring.window_events import WindowEvents
from nova_vad.scoring.encoded_bank import EncodedBank
from nova_vad.scoring.index import IndexedVideo
from nova_vad.scoring.indexed_sampling import sample_indexed_video
from nova_vad.scoring.reference import REFERENCE_RADIUS_S, CameraReference
from nova_vad.scoring.sample_scores import compute_sample_scores
from nova_vad.scoring.samples import VideoSamples
from nova_vad.scoring.scenes import describe_scene
from nova_vad.scoring.video_scorer import VideoScorer
from nova_vad.settings import NOVA, REFERENCE, Method

# The time over which a sample's margin affects the levels of other samples.
LEVEL_RADIUS_S = WINDOW_RADIUS_S + KERNEL_RADIUS_SIGMAS * SMOOTHING_SIGMA_S
# This many samples at each end of a window may differ from the recording's.
EDGE_SAMPLE_COUNT = 2


@dataclass(frozen=True)
class DetectionSettings:
    """All that decides the events of given embeddings, apart from feedback.

    Attributes:
        rule: NOVA's, for a camera without calibration footage. It has a threshold and no events.
        camera_rules: By method: those of the calibration footage, and of the reference.
        references: The reference of each camera in `camera_rules[REFERENCE]`.
    """

    bank: EncodedBank
    method: Method
    is_fast: bool
    rule: BankFindings
    merge_gap_s: float
    camera_rules: Mapping[str, CameraRules] = field(default_factory=dict)
    references: Mapping[str, CameraReference] = field(default_factory=dict)


def score_recording(
    recording: IndexedVideo,
    video: VideoSamples,
    bank: EncodedBank,
    method: Method,
    warmup: Array | None = None,
) -> ScoredVideo:
    """Run all scoring steps in memory.

    Args:
        recording: A recording or its trailing files.
        video: Its samples.
        bank: The sentence embeddings.
        method: The parameters.
        warmup: The samples that give the anchor. The default is the first ones of `video`.

    Returns:
        The scores, without `recording`, so that events keep the frames and times of its axis.
    """
    scorer = VideoScorer(video, bank)
    samples = compute_sample_scores(scorer, method)
    if warmup is not None:
        extended_video = replace(video, samples=np.vstack([warmup, video.samples]))
        scores, contrast = VideoScorer(extended_video, bank).score_samples(method)
        rows = np.s_[len(warmup) :]
        samples = replace(samples, scores=scores[rows], by_category=contrast.scores[rows])
    curve = scorer.postprocess(samples.scores, method).astype(np.float32)  # as in a scores file
    return ScoredVideo(recording.times, recording.fps, curve, samples)


class ScoredWindow:
    """The scores of a recording's trailing files. Frame indices count from the window's start.

    Args:
        recording: The result of `build_recording` for those files, with the recording's stride.
        warmup: The recording's first samples, or None if they are the window's.
        settings: The bank, the method and the rule.

    Attributes:
        samples: Those of `recording`.
        warmup: The argument, else the window's first samples once they are final, else None.

    Raises:
        NovaError: If a store entry cannot be read.
    """

    def __init__(
        self, recording: IndexedVideo, warmup: Array | None, settings: DetectionSettings
    ) -> None:
        method, self._settings = settings.method, settings
        self._recording = recording
        self.samples = samples = sample_indexed_video(recording, method, settings.is_fast)
        self._video = score_recording(recording, samples, settings.bank, method, warmup)
        self._video_set = ScoredVideoSet(settings.bank, {recording.name: self._video}, method)
        self._first_frames = self._video_set.sample_spans.first
        self._edge_frames = EDGE_SAMPLE_COUNT * self._video.samples.stride
        influence_radius = VideoScorer(samples).compute_influence_radius(method)
        if settings.references:
            influence_radius = max(influence_radius, math.ceil(REFERENCE_RADIUS_S * recording.fps))
        self._curve_radius = int(influence_radius) + self._edge_frames
        # Each sample's time as the event rule counts it.
        intervals_s = np.diff(recording.times[self._video.sample_frames])
        self._sample_times = np.append(0, np.minimum(intervals_s, WINDOW_RADIUS_S).cumsum())
        if warmup is None and len(samples.samples) >= method.warmup_samples + EDGE_SAMPLE_COUNT:
            warmup = samples.samples[: method.warmup_samples]
        self.warmup = warmup

    def count_final_frames(self) -> int:
        """Count the leading frames whose scores and event levels no later footage can change."""
        if self.warmup is None:
            return 0
        frame_count, segments = len(self._video.times), self._video.frames.segment
        times = self._sample_times
        sample_count = min(
            times.searchsorted(times[-1] - LEVEL_RADIUS_S + 1e-6),
            self._find_sample(max(0, frame_count - self._curve_radius)),
        )
        # Neither smoothing nor an event spans a pause.
        last_pause = segments.searchsorted(segments[max(0, frame_count - 1 - self._edge_frames)])
        return int(max(self._first_frames[sample_count], last_pause))

    def find_context_start(self, frame: int) -> int:
        """Return the first frame on which the scores and events from `frame` onwards depend."""
        start_s = self._sample_times[self._find_sample(frame)]
        start_s -= LEVEL_RADIUS_S + self._settings.merge_gap_s
        sample = int(self._sample_times.searchsorted(start_s)) - 1
        level_start = sample * self._video.samples.stride - self._edge_frames
        return max(0, min(level_start, frame - self._curve_radius))

    def match_cameras(self, cameras: Mapping[str, str]) -> dict[str, str]:
        """Find the normal footage that the window shows.

        Args:
            cameras: The result for the recording's previous window. A match is never revised.

        Returns:
            The camera in `camera_rules`, for each method that has one.
        """
        matches = {}
        for method, rules in self._settings.camera_rules.items():
            camera = cameras.get(method)
            if camera not in rules.rules:
                scene = describe_scene(self._recording, self.samples.samples)
                camera = rules.find_camera(scene, self._recording.region)
            if camera:
                matches[method] = camera
        return matches

    def create_detectors(self, cameras: Mapping[str, str]) -> dict[str, WindowEvents]:
        """Return the events of each method that applies, for the result of `match_cameras`."""
        settings, name = self._settings, self._recording.name
        rules = {NOVA: settings.rule}
        rules |= {key: settings.camera_rules[key].rules[camera] for key, camera in cameras.items()}
        video_sets = {NOVA: self._video_set}
        if camera := cameras.get(REFERENCE):
            reference = settings.references[camera]
            curve, nearest, _ = reference.score_video(
                self._recording, self.samples, settings.method
            )
            video = replace(self._video, curve=curve, nearest=nearest)
            video_sets[REFERENCE] = ScoredVideoSet(settings.bank, {name: video}, settings.method)
        return {
            method: WindowEvents(video_sets[method], rule, settings.merge_gap_s)
            for method, rule in rules.items()
        }

    def _find_sample(self, frame: int) -> int:
        return max(0, int(self._first_frames.searchsorted(frame, side="right")) - 1)
