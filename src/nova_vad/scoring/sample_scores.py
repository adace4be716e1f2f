"""The output of the `score` rule: each sample's score, and what events need to know about it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from nova_vad.method.arrays import Array, Indices
from nova_vad.scoring.matches import Matches, compute_matches
from nova_vad.scoring.samples import VideoSamples
from nova_vad.scoring.video_scorer import VideoScorer
from nova_vad.settings import Method
from nova_vad.settings.regions import Rectangle
from nova_vad.utils.record_files import read_records, write_records


@dataclass(frozen=True)
class SampleScores:
    """One video's per-sample results. The fields are stored by name."""

    stride: int  # frames between samples, after scaling to the frame rate
    scores: Array  # (S,)
    by_category: Array  # (S, C): each category's score
    anomalous: Array  # this and the next two are the fields of `Matches`
    sentences: Indices
    margin: Array
    motion: Array | None  # (S,): the mean around each sample; None without MAS
    offset: int = 0  # `VideoSamples.sample_offset`
    windows: Indices | None = None  # (S, 4): `VideoSamples.windows`

    def get_window(self, sample_index: int) -> Rectangle | None:
        """Return a sample's motion window, or None without `motion_crop`."""
        return None if self.windows is None else Rectangle(*self.windows[sample_index].tolist())


def compute_sample_scores(scorer: VideoScorer, method: Method) -> SampleScores:
    """Compute in memory what the `match` and `score` rules store for one video.

    Args:
        scorer: A scorer whose bank has both sides.
        method: The parameters.

    Returns:
        The video's per-sample results.
    """
    return _score_matches(scorer, compute_matches(scorer, method), method)


def score_videos(
    videos: Iterable[VideoSamples], matches: Matches, method: Method
) -> Iterator[tuple[str, SampleScores]]:
    """Score many videos from their stored matches.

    Args:
        videos: The samples, which the anchor needs.
        matches: The matches of all `videos`, concatenated in the same order.
        method: The parameters.

    Yields:
        Each video's name and per-sample results.
    """
    stop = 0
    for video in videos:
        start, stop = stop, stop + len(video.samples)
        video_matches = matches.slice_samples(start, stop)
        yield video.name, _score_matches(VideoScorer(video), video_matches, method)


def _score_matches(scorer: VideoScorer, matches: Matches, method: Method) -> SampleScores:
    scores, contrast = scorer.score_samples(method, matches.pool_matches)
    return SampleScores(
        stride=scorer.video.resolve_method(method).stride,
        scores=scores,
        by_category=contrast.scores,
        anomalous=matches.anomalous,
        sentences=matches.sentences,
        margin=matches.margin,
        motion=scorer.compute_sample_motion(method),
        offset=scorer.video.sample_offset,
        windows=scorer.video.windows,
    )


def write_sample_scores(path: Path, videos: Iterable[tuple[str, SampleScores]]) -> None:
    """Write the per-sample results of many videos to one file.

    Args:
        path: The HDF5 file to write.
        videos: Each video's name and results, consumed one at a time.
    """
    write_records(path, ({"name": name} | vars(scores) for name, scores in videos))


def read_sample_scores(path: Path) -> dict[str, SampleScores]:
    """Return the per-sample results in the file `path`, by video name."""
    return {record.pop("name"): SampleScores(**record) for record in read_records(path)}
