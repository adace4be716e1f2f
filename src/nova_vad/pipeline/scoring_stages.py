"""The stages from embeddings to frame scores. Each stores the output of some scoring steps."""

from collections.abc import Iterable
from itertools import chain
from pathlib import Path

from threadpoolctl import threadpool_limits

from nova_vad.method.arrays import Array
from nova_vad.scoring.encoded_bank import read_encoded_bank
from nova_vad.scoring.index import read_index
from nova_vad.scoring.indexed_sampling import sample_indexed_video
from nova_vad.scoring.matches import match_videos, read_matches, write_matches
from nova_vad.scoring.recordings import FileIndex
from nova_vad.scoring.sample_scores import read_sample_scores, score_videos, write_sample_scores
from nova_vad.scoring.samples import VideoSamples, read_samples, write_samples
from nova_vad.scoring.score_file import write_scores
from nova_vad.scoring.video_scorer import VideoScorer
from nova_vad.settings import Method


def sample_videos(index_path: Path, output_path: Path, method: Method, fast: bool) -> None:
    """Sample the store entry or the feature file of every indexed video, or copy its samples.

    Args:
        index_path: The index, which gives each video's entry, frame times and frame rate.
        output_path: The samples file to write.
        method: The parameters.
        fast: Whether to sample in fast mode, even from an entry that holds every frame.

    Raises:
        NovaError: If an entry cannot be read, or lacks a frame that `method` needs.
    """
    videos = read_index(index_path).values()
    write_samples(output_path, (sample_indexed_video(video, method, fast) for video in videos))


def match_samples(
    bank_path: Path, samples_path: Path, output_path: Path, method: Method, threads: int
) -> None:
    """Run the `match` step on every video.

    Args:
        bank_path: The encoded bank.
        samples_path: The output of `sample_videos`.
        output_path: The matches file to write.
        method: The parameters.
        threads: The number of threads.
    """
    # One thread per block is faster than BLAS's threads. Concurrent jobs in this process may rely
    # on the limit, so it is not restored.
    threadpool_limits(1, "blas")
    bank, videos = read_encoded_bank(bank_path), read_samples(samples_path)
    write_matches(output_path, match_videos(videos, bank, method, threads))


def score_samples(
    matches_path: Path, samples_path: Path, output_path: Path, method: Method
) -> None:
    """Run the per-sample steps after `match` on every video.

    Args:
        matches_path: The output of `match_samples`.
        samples_path: The output of `sample_videos`.
        output_path: The sample scores file to write.
        method: The parameters.
    """
    videos, matches = read_samples(samples_path), read_matches(matches_path)
    write_sample_scores(output_path, score_videos(videos, matches, method))


def postprocess_scores(
    sample_scores_path: Path,
    samples_path: Path,
    index_path: Path,
    output_path: Path,
    method: Method,
) -> None:
    """Run the per-frame steps on every video, and write the scores of each file.

    Args:
        sample_scores_path: The output of `score_samples`.
        samples_path: The output of `sample_videos`, of which only the motion is read.
        index_path: The index of the same videos.
        output_path: The frame scores file to write.
        method: The parameters.
    """
    sample_scores = read_sample_scores(sample_scores_path)
    files = FileIndex(read_index(index_path))

    def compute_file_curves(video: VideoSamples) -> Iterable[tuple[str, Array]]:
        curve = VideoScorer(video).postprocess(sample_scores[video.name].scores, method)
        return files.split_arrays({video.name: curve}).items()

    curves = map(compute_file_curves, read_samples(samples_path, motion_only=True))
    write_scores(output_path, chain.from_iterable(curves), is_run_output=True)
