"""The output of the `match` rule: all of scoring and events that needs single similarities.

A sample's matches do not depend on its video, nor on any parameter but `top_share`.
"""

from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from nova_vad.method.arrays import Array, Indices
from nova_vad.method.contrast import TopSimilarities, compute_top_similarities
from nova_vad.scoring.encoded_bank import EncodedBank
from nova_vad.scoring.samples import VideoSamples
from nova_vad.scoring.video_scorer import PoolMatches, VideoScorer
from nova_vad.settings import Method
from nova_vad.utils.record_files import read_columns, write_records

BEST_SENTENCE_COUNT = 3
BLOCK_SAMPLES = 1024  # bounds the memory, however long a video is
BUFFERED_BLOCKS_PER_THREAD = 4


class Matches(NamedTuple):
    """The `match` step's output, and the event rule's inputs. The fields are stored by name."""

    anomalous: Array  # (S, C): u+
    normal: Array  # (S, C): u-, before the anchor
    lowest_normal: Array  # (S, C): the lowest of the similarities in u-
    sentences: Indices  # (S, 3) in the pool with the highest u+, best first; -1 for none
    margin: Array  # (S,); see `compute_margins`

    @property
    def pool_matches(self) -> PoolMatches:
        """The part from which `VideoScorer.score_samples` resumes."""
        return PoolMatches(self.anomalous, TopSimilarities(self.normal, self.lowest_normal))

    def slice_samples(self, start: int, stop: int) -> Matches:
        """Return the matches of samples `start` to `stop - 1`."""
        return Matches(**{name: column[start:stop] for name, column in self._asdict().items()})


def match_videos(
    videos: Iterable[VideoSamples], bank: EncodedBank, method: Method, thread_count: int
) -> Iterator[Matches]:
    """Match many videos in blocks of samples.

    No block spans two videos, so that not even a rounding error depends on another video.

    Args:
        videos: Consumed as blocks are needed.
        bank: The sentence embeddings.
        method: The parameters.
        thread_count: The number of blocks that are matched concurrently.

    Yields:
        The matches of each block, in order.
    """
    blocks = (
        scorer.slice_samples(start, start + BLOCK_SAMPLES)
        for scorer in (VideoScorer(video, bank) for video in videos)
        for start in range(0, len(scorer.video.samples), BLOCK_SAMPLES)
    )
    match_block = partial(compute_matches, method=method)
    buffer_size = BUFFERED_BLOCKS_PER_THREAD * thread_count
    with ThreadPoolExecutor(thread_count) as executor:
        yield from executor.map(match_block, blocks, buffersize=buffer_size)


def compute_matches(scorer: VideoScorer, method: Method) -> Matches:
    """Run the `match` step, and compute what events need from the same similarities.

    Args:
        scorer: A scorer whose bank has both sides.
        method: The parameters.

    Returns:
        One row per sample. With motion windows, the margin is the mean of both views' margins.
    """
    anomalous, normal = scorer.match(method)
    pools = [*scorer.similarities.anomaly, *scorer.similarities.normal]
    similarities, sizes = np.hstack(pools), np.array([pool.shape[1] for pool in pools])
    sentences = find_best_sentences(similarities, sizes, anomalous.argmax(axis=1))
    normal_columns = scorer.similarities.distinct_normal_columns
    margin = compute_margins(similarities, sizes, anomalous, method.top_share, normal_columns)
    if window_scorer := scorer.window_scorer:
        margin = (margin + compute_matches(window_scorer, method).margin) / 2
    return Matches(anomalous, normal.mean, normal.lowest, sentences, margin)


def find_best_sentences(similarities: Array, sizes: Indices, pool_indices: Indices) -> Indices:
    """Find each sample's most similar sentences within one pool.

    Args:
        similarities: The concatenated pools, anomaly side first, (S, all sentences).
        sizes: The number of sentences in each pool, (2C,).
        pool_indices: The pool to search for each sample, (S,).

    Returns:
        Indices within the pool, best first, (S, 3). A smaller pool is padded with -1.
    """
    start, size = (sizes.cumsum() - sizes)[pool_indices, None], sizes[pool_indices, None]
    offsets = np.arange(size.max(initial=BEST_SENTENCE_COUNT))
    pool_similarities = np.take_along_axis(similarities, start + offsets % size, axis=1)
    best = np.argsort(np.where(offsets < size, -pool_similarities, np.inf))[:, :BEST_SENTENCE_COUNT]
    return np.where(best < size, best, -1).astype(np.int32)


def compute_margins(
    similarities: Array,
    sizes: Indices,
    anomalous: Array,
    top_share: float,
    normal_columns: Indices | slice = slice(None),
) -> Array:
    """Compute by how many standard deviations the anomaly side fits better than the normal side.

    A category's deviation is that of the sample's similarities to its sentences of both sides.
    Dividing by it removes the encoder's scale. Categories are weighted by u+, so that unrelated
    ones do not dilute a match. All normal sentences form one pool.

    Args:
        similarities: The concatenated pools, anomaly side first, (S, all sentences).
        sizes: The number of sentences in each pool, (2C,).
        anomalous: u+, (S, C).
        top_share: The fraction of the normal sentences that is averaged.
        normal_columns: The columns of the normal side that form that pool, so that a sentence of
            the bank's shared list counts once.

    Returns:
        Shape (S,).
    """
    category_count = anomalous.shape[1]
    sentence_categories = np.repeat(np.arange(len(sizes)) % category_count, sizes)
    is_member = sentence_categories[:, None] == np.arange(category_count)
    averaging_matrix = (is_member / is_member.sum(axis=0)).astype(anomalous.dtype)
    normal_similarities = similarities[:, sizes[:category_count].sum() :][:, normal_columns]
    normal = compute_top_similarities([normal_similarities], top_share).mean
    centred = similarities - anomalous[:, :1]  # keeps the variance precise in fp32
    means = centred @ averaging_matrix
    squares = np.square(centred, out=centred) @ averaging_matrix
    deviations = np.sqrt(np.maximum(squares - means**2, 1e-10))
    weights = softmax(anomalous / deviations.mean(axis=1, keepdims=True), axis=1)
    return np.vecdot(weights, anomalous - normal) / np.vecdot(weights, deviations)


def write_matches(path: Path, blocks: Iterable[Matches]) -> None:
    """Write the matches of consecutive blocks to one file.

    Args:
        path: The HDF5 file to write.
        blocks: Consumed one at a time.
    """
    write_records(path, (block._asdict() for block in blocks))


def read_matches(path: Path) -> Matches:
    """Return the matches of all videos in the file `path`, concatenated along the samples."""
    return Matches(**read_columns(path))
