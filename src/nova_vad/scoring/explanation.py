"""The decomposition of one frame's score into steps, categories and sentences."""

from copy import copy
from typing import TypedDict

import numpy as np

from nova_vad.method.arrays import Array
from nova_vad.method.contrast import compute_category_scores, count_top_sentences
from nova_vad.scoring.encoded_bank import EncodedBank
from nova_vad.scoring.index import IndexedVideo
from nova_vad.scoring.video_scorer import VideoScorer
from nova_vad.settings import Method

MAX_LISTED_SENTENCES = 5


class Sentence(TypedDict):
    """One sentence's similarity to the sample."""

    text: str
    similarity: float
    counted: bool  # whether it is among the top share, whose mean is u+ or u-
    shared: bool  # whether it is of the bank's shared list


class CategoryExplanation(TypedDict):
    """One category's score at the sample, and its terms."""

    category: str
    score: float
    u_plus: float
    u_minus: float  # with the anchor, so that the score follows from u+ and this
    u_minus_without_anchor: float
    anomaly_sentences: list[Sentence]  # best first
    normal_sentences: list[Sentence]


class Parts(TypedDict):
    """Terms that sum to the frame's score. Each after the first is one step's change."""

    contrast: float  # the best category's score at the nearest sample, without the anchor
    anchor: float
    interpolation: float  # from that sample to the frame
    gate: float
    smoothing: float


class Explanation(TypedDict):
    """One frame's score, and the steps, categories and sentences that it comes from."""

    video: str
    bank: str
    time_s: float
    clock_time: str  # the wall-clock time in ISO 8601, or "" if it is unknown
    frame: int
    score: float
    parts: Parts
    gate: float  # the factor by which the motion gate attenuates this frame
    sample_time_s: float  # the nearest sample, which `categories` describes
    best_fit: str  # the category with the highest u+, which is what names an event
    categories: list[CategoryExplanation]  # highest score first


def explain_frame(
    scorer: VideoScorer, bank: EncodedBank, method: Method, times: Array, frame: int
) -> Explanation:
    """Explain one frame's score from the outputs of the scorer's steps.

    Args:
        scorer: The video's scorer.
        bank: The scorer's bank.
        method: The parameters.
        times: Each frame's time in seconds, (T,).
        frame: The index of the frame.

    Returns:
        The explanation, which can be serialized as JSON.
    """
    video, similarities = scorer.video, scorer.similarities
    method = video.resolve_method(method)
    offset = video.sample_offset
    sample = min((frame - offset + method.stride // 2) // method.stride, len(video.samples) - 1)
    scores, contrast = scorer.score_samples(method)
    curves = scorer.trace_postprocessing(scores, method)
    *_, final_curve = curves.values()
    score = np.float32(final_curve[frame])  # the precision of saved scores
    step_scores = [
        compute_category_scores(contrast.anomalous[sample], contrast.normal[sample], method).max(),
        scores[sample],
        curves["interpolate"][frame],
        curves["gate"][frame],
        score,
    ]
    initial, anchor, interpolation, gate, smoothing = np.diff(step_scores, prepend=0).tolist()
    categories = [
        CategoryExplanation(
            category=name,
            score=float(contrast.scores[sample, index]),
            u_plus=float(contrast.anomalous[sample, index]),
            u_minus=float(contrast.anchored[sample, index]),
            u_minus_without_anchor=float(contrast.normal[sample, index]),
            anomaly_sentences=_rank_sentences(
                bank.anomaly_sentences[index], similarities.anomaly[index][sample], method
            ),
            normal_sentences=_rank_sentences(
                bank.normal_sentences[index],
                similarities.normal[index][sample],
                method,
                bank.shared_normal_count,
            ),
        )
        for index, name in enumerate(bank.categories)
    ]
    return Explanation(
        video=video.name,
        bank=bank.name,
        time_s=round(float(times[frame]), 3),
        clock_time="",
        frame=frame,
        score=float(score),
        parts=Parts(
            contrast=initial,
            anchor=anchor,
            interpolation=interpolation,
            gate=gate,
            smoothing=smoothing,
        ),
        gate=float(scorer.compute_gate_weights(method)[frame]),
        sample_time_s=round(float(times[sample * method.stride + offset]), 3),
        best_fit=bank.categories[contrast.anomalous[sample].argmax()],
        categories=sorted(categories, key=lambda category: -category["score"]),
    )


def to_file_explanation[Fields: Explanation](
    explanation: Fields, file: IndexedVideo, frame: int
) -> Fields:
    """Return the `explanation` of a recording's frame as that of the same `frame` of `file`."""
    sample_time_s = explanation["sample_time_s"] - file.placement.time_offset_s
    converted = copy(explanation)
    converted["video"], converted["frame"] = file.name, frame
    converted["time_s"] = round(float(file.times[frame]), 3)
    converted["sample_time_s"] = round(sample_time_s, 3)
    converted["clock_time"] = file.format_clock_time(converted["time_s"])
    return converted


def _rank_sentences(
    sentences: list[str], similarities: Array, method: Method, shared_count: int = 0
) -> list[Sentence]:
    k = count_top_sentences(len(sentences), method.top_share)
    order = np.argsort(-similarities, kind="stable")[:MAX_LISTED_SENTENCES].tolist()
    return [
        Sentence(
            text=sentences[index],
            similarity=float(similarities[index]),
            counted=rank < k,
            shared=index >= len(sentences) - shared_count,
        )
        for rank, index in enumerate(order)
    ]
