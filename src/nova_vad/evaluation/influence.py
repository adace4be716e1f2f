"""The effect of each sentence and category of a bank on AUC, measured by scoring without it."""

import math
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from itertools import chain, product
from typing import NamedTuple, TypedDict

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from nova_vad.banks.pools import SHARED
from nova_vad.banks.sides import SIDES, Side
from nova_vad.evaluation.error_analysis import ErrorAttribution
from nova_vad.evaluation.ground_truth import GroundTruth, Labels
from nova_vad.evaluation.ranking import compute_exact_counts, compute_roc_area
from nova_vad.method.arrays import Array
from nova_vad.method.contrast import TopSimilarities, count_top_sentences
from nova_vad.scoring.encoded_bank import EncodedBank
from nova_vad.scoring.video_scorer import PoolMatches, VideoScorer
from nova_vad.settings import Method
from nova_vad.utils.threads import map_in_threads

MAX_BATCH_SCORES = 2**24  # frame scores per batch of banks, which bounds the memory


class CategoryInfluence(TypedDict):
    """The effect of removing one category."""

    category: str
    auc_change: float  # above 0, the bank does better without it


class SentenceInfluence(CategoryInfluence):
    """The effect of removing one sentence. `category` is empty for one of the shared list."""

    side: Side
    text: str


class BankExplanation(TypedDict):
    """The JSON output of `nova-vad explain` for a whole bank."""

    bank: str
    auc: float
    categories: list[CategoryInfluence]
    sentences: list[SentenceInfluence]
    false_alarms: list[ErrorAttribution]
    misses: list[ErrorAttribution]


def rank_by_removal(
    scorers: Mapping[str, VideoScorer], bank: EncodedBank, method: Method, truth: GroundTruth
) -> tuple[list[CategoryInfluence], list[SentenceInfluence]]:
    """Measure the change in pooled AUC from removing each category and each sentence.

    Args:
        scorers: Each video's scorer, by video name.
        bank: The scorers' bank.
        method: The parameters.
        truth: Frame labels of both classes.

    Returns:
        The categories and the sentences, each by descending `auc_change`, so the most harmful
        first. A bank's only category and a pool's only sentence are omitted.
    """
    videos = list(map_in_threads(partial(_RemovalScorer, method=method), scorers.values()))
    labels = np.concatenate([truth.labels[name] for name in scorers])
    category_scores = [video.score_without_categories() for video in videos]
    baseline_auc, *category_aucs = _compute_aucs(videos, category_scores, labels)
    categories = [
        CategoryInfluence(category=name, auc_change=auc - baseline_auc)
        for name, auc in zip(bank.categories, category_aucs, strict=False)
    ]

    def measure_group(group: _SentenceGroup) -> list[SentenceInfluence]:
        name, side, indices, columns = group
        pools = [getattr(bank, f"{side}_sentences")[index] for index in indices]
        if not (texts := pools[0][columns]) or min(map(len, pools)) == 1:
            return []
        scores = [video.score_without_sentences(side, indices, columns) for video in videos]
        return [
            SentenceInfluence(category=name, side=side, text=text, auc_change=auc - baseline_auc)
            for text, auc in zip(texts, _compute_aucs(videos, scores, labels), strict=True)
        ]

    sentences = chain(*map_in_threads(measure_group, _list_sentence_groups(bank)))
    return (
        sorted(categories, key=lambda category: -category["auc_change"]),
        sorted(sentences, key=lambda sentence: -sentence["auc_change"]),
    )


class _SentenceGroup(NamedTuple):
    """The sentences at `columns` of the pool `side` of each of the categories `indices`."""

    name: str
    side: Side
    indices: Sequence[int]
    columns: slice


def _list_sentence_groups(bank: EncodedBank) -> list[_SentenceGroup]:
    """Return each category's own pools, and then the shared list."""
    shared_count = bank.shared_normal_count
    own_columns = {"anomaly": slice(None), "normal": slice(-shared_count or None)}
    groups = [
        _SentenceGroup(name, side, [index], own_columns[side])
        for side, (index, name) in product(SIDES, enumerate(bank.categories))
    ]
    if shared_count:
        indices = range(len(bank.categories))
        groups.append(_SentenceGroup(SHARED, "normal", indices, slice(-shared_count, None)))
    return groups


def _compute_aucs(
    videos: list[_RemovalScorer], sample_scores: list[Array], labels: Labels
) -> Iterator[float]:
    """Yield the AUC of each of B banks, from each video's sample scores (B, S)."""
    batch_size, is_normal = max(1, MAX_BATCH_SCORES // len(labels)), ~labels
    for start in range(0, len(sample_scores[0]), batch_size):
        pooled_curves = np.hstack(
            [
                video.compute_curves(scores[start : start + batch_size])
                for video, scores in zip(videos, sample_scores, strict=True)
            ]
        )
        for curve in pooled_curves:
            anomalous, normal = curve[labels], curve[is_normal]
            anomalous.sort()
            normal.sort()
            yield float(compute_roc_area(compute_exact_counts(anomalous, normal)))


class _RemovalScorer:
    """Scores one video with many reduced banks at once.

    Frame scores are a weighted sum of the nearby samples' scores. The weights are measured once,
    as the response of `VideoScorer.postprocess` to widely spaced impulses, and serve every bank.
    """

    def __init__(self, scorer: VideoScorer, method: Method) -> None:
        self._scorer, self._method = scorer, scorer.video.resolve_method(method)
        self._matches = scorer.match(self._method)
        sample_count, stride = len(scorer.video.samples), self._method.stride
        radius = math.ceil(scorer.compute_influence_radius(self._method) / stride)
        self._radius = min(sample_count, radius)  # in samples
        width, samples = 2 * self._radius + 2, np.arange(sample_count)
        self._weights = np.zeros((sample_count, width, stride), np.float32)
        for offset in range(min(width, sample_count)):
            response = scorer.postprocess(1.0 * (samples % width == offset), self._method)
            response = np.pad(response, (0, sample_count * stride - len(response)))
            positions = (offset - samples + self._radius) % width
            self._weights[samples, positions] = response.reshape(sample_count, stride)

    def compute_curves(self, scores: Array) -> Array:
        """Return frame scores from sample scores. Shape (B, S) to (B, T)."""
        padded = np.pad(scores, ((0, 0), (self._radius, self._radius + 1)))
        windows = sliding_window_view(padded, self._weights.shape[1], axis=1).swapaxes(0, 1)
        curves = np.empty((len(scores), *self._weights.shape[::2]), np.float32)
        np.matmul(windows, self._weights, out=curves.swapaxes(0, 1))
        return curves.reshape(len(scores), -1)[:, : self._scorer.video.frame_count]

    def score_without_categories(self) -> Array:
        """Return the full bank's sample scores, then those without each category. (1 + C, S)."""
        anomalous, normal = self._matches
        count = anomalous.shape[1]
        masks = [np.arange(count) != index for index in range(count) if count > 1]
        selections: list[slice | np.ndarray] = [np.s_[:], *masks]
        return np.array(
            [
                self._score(anomalous[:, columns], *(top[:, columns] for top in normal))
                for columns in selections
            ]
        )

    def score_without_sentences(self, side: Side, indices: Sequence[int], columns: slice) -> Array:
        """Return the sample scores without each of a group's n sentences in turn. Shape (n, S)."""
        pools = getattr(self._scorer.similarities, side)
        tops = [self._compute_reduced_top(pools[index], columns) for index in indices]
        mean, lowest = map(np.array, zip(*tops, strict=True))

        def replace_columns(top: Array, reduced: Array) -> Array:
            stacked = np.empty((top.shape[1], *reduced.shape[1:]), top.dtype)  # fast to reduce C
            stacked[:], stacked[list(indices)] = top.T[:, None], reduced
            return np.moveaxis(stacked, 0, -1)

        anomalous, normal = self._matches
        if side == "anomaly":
            return self._score(replace_columns(anomalous, mean), *normal)
        return self._score(anomalous, *map(replace_columns, normal, (mean, lowest), strict=True))

    def _compute_reduced_top(self, pool: Array, columns: slice) -> TopSimilarities:
        """Return the top similarities of `pool` without each of `columns` in turn. (n, S) each."""
        k = count_top_sentences(pool.shape[1] - 1, self._method.top_share)
        ranked, removed = -np.sort(-pool).T, pool.T[columns]
        # Of the top k + 1, the removed sentence is dropped if it is among them, else the last.
        mean = (ranked[: k + 1].sum(axis=0) - np.maximum(removed, ranked[k])) / k
        return TopSimilarities(mean, np.where(ranked[k - 1] <= removed, ranked[k], ranked[k - 1]))

    def _score(self, anomalous: Array, *normal: Array) -> Array:
        matches = PoolMatches(anomalous, TopSimilarities(*normal))
        return self._scorer.score_samples(self._method, matches).scores
