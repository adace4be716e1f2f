"""One bank's scores of several videos, concatenated so that a limit applies to all in one pass."""

from collections.abc import Collection, Iterator, Mapping
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from pathlib import Path

import numpy as np

from nova_vad.events.spans import (
    FrameSpans,
    TimeIntervals,
    build_frame_timeline,
    find_merged_runs,
    has_variable_rate,
)
from nova_vad.events.strength import (
    SampleLevels,
    compute_levels,
    compute_variable_rate_levels,
    find_event_samples,
)
from nova_vad.method.arrays import Array, Indices
from nova_vad.method.curve import compute_motion_gate
from nova_vad.scoring.detectors import Detector
from nova_vad.scoring.encoded_bank import EncodedBank
from nova_vad.scoring.index import IndexedVideo
from nova_vad.scoring.recordings import FileIndex
from nova_vad.scoring.reference_scores import NearestFrames, ReferenceScores
from nova_vad.scoring.sample_scores import SampleScores
from nova_vad.settings import Method


@dataclass(frozen=True)
class ScoredVideo:
    """One video's frame times in seconds and frame scores, both (T,), and its sample scores.

    `recording` gives its events their files, camera and wall-clock times. `nearest` gives those of
    the method `reference` their nearest normal frame.
    """

    times: Array
    fps: float
    curve: Array
    samples: SampleScores
    recording: IndexedVideo | None = None
    nearest: NearestFrames | None = None

    @cached_property
    def frames(self) -> TimeIntervals:
        """The interval during which each frame is displayed."""
        return build_frame_timeline(self.times, self.fps)

    @cached_property
    def strength(self) -> Array:
        """Each sample's strength, which does not depend on the motion gate. Shape (S,)."""
        segments = _iterate_segments(self, gate=np.ones_like(self.samples.margin))
        return np.concatenate([levels.strength for levels, _, _ in segments])

    @property
    def sample_frames(self) -> Indices:
        """The frame at the middle of each sample. Shape (S,)."""
        return np.arange(self.samples.offset, len(self.times), self.samples.stride)

    def find_sample(self, frame: int) -> int:
        """Return the index of the sample nearest to `frame`, on the same side of any pause."""
        stride, segment = self.samples.stride, self.frames.segment
        before = frame // stride
        if (after_frame := (before + 1) * stride) >= len(segment):
            return before
        is_after_nearer = after_frame + self.samples.offset - frame <= stride // 2
        is_before_cut_off = segment[before * stride] != segment[frame]
        is_after_reachable = segment[after_frame] == segment[frame]
        return before + int(is_after_reachable and (is_after_nearer or is_before_cut_off))


class ScoredVideoSet:
    """One detector's scores of several videos.

    Args:
        bank: The bank that the videos were scored with.
        videos: At least one video or recording, by name.
        method: Supplies the parameters of the motion gate.
        detector: The default is NOVA with `bank`. Without a margin, only the curves are its own,
            and NOVA's sample scores name its events.

    Attributes:
        levels: The levels of the concatenated samples of all videos.
        timeline: The time interval that each of those samples represents.
        sample_spans: The frames that each of those samples represents.
        duration_s: The total duration, without pauses.
    """

    def __init__(
        self,
        bank: EncodedBank,
        videos: Mapping[str, ScoredVideo],
        method: Method,
        detector: Detector | None = None,
    ) -> None:
        self.bank, self.videos, self.detector = bank, videos, detector or Detector(bank.name)
        self._method = method
        levels: list[SampleLevels] = []
        intervals, spans = [], []
        for video_index, video in enumerate(videos.values()):
            frames, gate = video.frames, _compute_sample_gate(video.samples, method)
            for segment_levels, first, last in _iterate_segments(video, gate):
                segment = np.full(len(first), len(levels))
                levels.append(segment_levels)
                intervals.append((frames.start_s[first], frames.end_s[last], segment))
                spans.append((np.full(len(first), video_index), first, last))
        self.levels = SampleLevels(*map(np.concatenate, zip(*levels, strict=True)))
        self.timeline = TimeIntervals(*map(np.concatenate, zip(*intervals, strict=True)))
        self.sample_spans = FrameSpans(*map(np.concatenate, zip(*spans, strict=True)))
        self.duration_s = float((self.timeline.end_s - self.timeline.start_s).sum())

    @property
    def named_detector(self) -> Detector:
        """`detector` with the name of `bank`, which an edited bank may have changed."""
        return self.detector._replace(bank=self.bank.name)

    @property
    def has_motion_windows(self) -> bool:
        """Whether the margins include the second view of `motion_crop`."""
        return any(video.samples.windows is not None for video in self.videos.values())

    def select_videos(self, names: Collection[str]) -> ScoredVideoSet:
        """Return the set of the videos `names`, in that order."""
        if list(names) == list(self.videos):
            return self
        videos = {name: self.videos[name] for name in names}
        return ScoredVideoSet(self.bank, videos, self._method, self.detector)

    def with_reference(self, reference: ReferenceScores) -> ScoredVideoSet:
        """Return a copy whose videos have their nearest normal frames from `reference`."""
        result = copy(self)
        result.videos = {
            name: replace(video, nearest=reference.videos[name].nearest)
            for name, video in self.videos.items()
        }
        return result

    @cached_property
    def files(self) -> FileIndex:
        """The files of the videos. A video without a `recording` is one file without a path."""
        return FileIndex(
            {
                name: video.recording or IndexedVideo(name, Path(), Path(), video.fps, video.times)
                for name, video in self.videos.items()
            }
        )

    @cached_property
    def file_curves(self) -> dict[str, Array]:
        """One score per frame, by file name."""
        return self.files.split_arrays({name: video.curve for name, video in self.videos.items()})

    def get_sample_slice(self, video_index: int) -> slice:
        """Locate one video's samples among the concatenated ones.

        Args:
            video_index: The video's position in `videos`.

        Returns:
            A slice for the arrays of `levels`, `timeline` and `sample_spans`.
        """
        return slice(*self.sample_spans.video_index.searchsorted([video_index, video_index + 1]))

    def find_spans_at_limit(self, limit: float, merge_gap_s: float) -> FrameSpans:
        """Apply the default event rule.

        Args:
            limit: The minimum strength of an event.
            merge_gap_s: Events that are separated by less than this many seconds are merged.

        Returns:
            The frames of each event.
        """
        first, last = find_event_samples(self.levels, self.timeline, limit, merge_gap_s)
        spans = self.sample_spans
        return FrameSpans(spans.video_index[first], spans.first[first], spans.last[last])

    def find_spans_at_threshold(self, threshold: float, merge_gap_s: float) -> FrameSpans:
        """Apply a fixed threshold to the frame scores.

        Args:
            threshold: The minimum score of an event's frames.
            merge_gap_s: Events that are separated by less than this many seconds are merged.

        Returns:
            The frames of each event.
        """
        runs = [
            find_merged_runs(video.curve >= np.float64(threshold), video.frames, merge_gap_s)
            for video in self.videos.values()
        ]
        video_indices = np.repeat(np.arange(len(runs)), [len(first) for first, _ in runs])
        return FrameSpans(video_indices, *map(np.concatenate, zip(*runs, strict=True)))


def _compute_sample_gate(samples: SampleScores, method: Method) -> Array:
    if samples.motion is None:
        return np.ones_like(samples.margin)
    return compute_motion_gate(samples.motion, method.motion_threshold, method.gate_slope)


def _iterate_segments(
    video: ScoredVideo, gate: Array
) -> Iterator[tuple[SampleLevels, Indices, Indices]]:
    """Yield each segment's levels, and the first and last frame that is nearest to each sample."""
    samples, stride = video.samples, video.samples.stride
    start_s, end_s, segment = video.frames
    bounds = segment.searchsorted(np.arange(segment[-1] + 2, dtype=np.int32)).tolist()
    for start, stop in pairwise(bounds):
        indices = np.arange(-(-start // stride), -(-stop // stride))
        if len(indices):
            midpoints = indices[1:] * stride + samples.offset - stride // 2
            first, last = np.append(start, midpoints), np.append(midpoints, stop) - 1
            curves = samples.margin[indices], gate[indices]
            if has_variable_rate(np.diff(start_s[indices * stride]), stride / video.fps):
                levels = compute_variable_rate_levels(*curves, end_s[last] - start_s[first])
            else:
                levels = compute_levels(*curves, video.fps / stride)
            yield levels, first, last
