"""Rank the moments of many videos by their similarity to a sentence."""

from collections.abc import Iterator, Mapping
from itertools import islice
from typing import TypedDict

import numpy as np

from nova_vad.method.arrays import Array
from nova_vad.scoring.index import IndexedVideo
from nova_vad.scoring.recordings import locate_frame
from nova_vad.scoring.samples import VideoSamples
from nova_vad.settings import Method

MAX_GAP_SAMPLES = 2  # this many consecutive samples below the threshold do not end a hit


class Hit(TypedDict):
    """One item of the JSON output of `nova-vad search`, in the file in which it starts."""

    video: str
    start_s: float
    end_s: float
    peak_s: float
    similarity: float  # the cosine at `peak_s`
    start_time: str  # the wall-clock time in ISO 8601, or "" if it is unknown


def search_samples(
    query: Array,
    videos: Mapping[str, VideoSamples],
    index: Mapping[str, IndexedVideo],
    method: Method,
    top: int,
) -> list[Hit]:
    """Find the time intervals that match a sentence best.

    A hit is a peak of similarity with the samples around it that stay at least halfway between
    the median of all samples and that peak.

    Args:
        query: The sentence's unit embedding, (D,).
        videos: The samples, by video name.
        index: The same videos, with their frame times and files.
        method: The parameters that the videos were sampled with.
        top: The maximum number of hits.

    Returns:
        The hits, best first. No two overlap.
    """
    searches = [_VideoSearch(query, video, index[name], method) for name, video in videos.items()]
    return list(islice(_iter_hits(searches), top))


def _iter_hits(searches: list[_VideoSearch]) -> Iterator[Hit]:
    similarities = np.concatenate([search.similarities for search in searches])
    median = float(np.median(similarities))
    starts = np.cumsum([0, *(len(search.similarities) for search in searches)])
    order = np.argsort(-similarities, kind="stable")
    video_indices = starts.searchsorted(order, side="right") - 1
    peaks = order - starts[video_indices]
    for video_index, peak in zip(video_indices.tolist(), peaks.tolist(), strict=True):
        if hit := searches[video_index].extract_hit(peak, median):
            yield hit


class _VideoSearch:
    """One video's similarities to the query, and which samples higher peaks already cover."""

    def __init__(
        self, query: Array, video: VideoSamples, recording: IndexedVideo, method: Method
    ) -> None:
        self.similarities, self._video, self._recording = video.samples @ query, video, recording
        self._stride = video.resolve_method(method).stride
        self._is_covered = np.zeros(len(video.samples), bool)

    def extract_hit(self, peak: int, median: float) -> Hit | None:
        """Return the hit around the sample `peak`, or None if it overlaps a higher peak's."""
        if self._is_covered[peak]:
            return None
        times, stride = self._recording.times, self._stride
        peak_similarity = self.similarities[peak]
        boundaries = np.array([0, *self._video.pauses, len(times)])
        segment = boundaries.searchsorted(peak * stride, side="right")
        segment_start, segment_stop = boundaries[segment - 1 : segment + 1]
        samples = np.arange(-(-segment_start // stride), -(-segment_stop // stride))
        threshold = min(peak_similarity, (peak_similarity + median) / 2)
        candidates = samples[self.similarities[samples] >= threshold]
        groups = np.cumsum(np.diff(candidates, prepend=candidates[0]) > MAX_GAP_SAMPLES + 1)
        first, last = candidates[groups == groups[candidates.searchsorted(peak)]][[0, -1]]
        has_overlap = self._is_covered[first : last + 1].any()
        self._is_covered[first : last + 1] = True
        if has_overlap:
            return None
        offset = self._video.sample_offset
        lead = stride // 2 - offset  # the frames of a sample that precede k * stride
        start = segment_start if first == samples[0] else first * stride - lead
        stop = segment_stop if last == samples[-1] else (last + 1) * stride - lead
        file, _ = locate_frame(self._recording, int(start))
        frames = np.array([start, min(peak * stride + offset, stop - 1), stop - 1])
        start_s, peak_s, last_s = (times[frames] - file.placement.time_offset_s).tolist()
        return Hit(
            video=file.name,
            start_s=round(start_s, 3),
            end_s=round(last_s + 1 / self._video.fps, 3),
            peak_s=round(peak_s, 3),
            similarity=float(peak_similarity),
            start_time=file.format_clock_time(round(start_s, 3)),
        )
