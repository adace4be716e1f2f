"""Detect frame scores that were passed with a stride, when nothing states the videos' lengths.

Expanding frame scores again makes each video `stride` times too long, which moves every annotated
event into its first 1 / `stride`. That is necessary but not sufficient evidence, because events
can be early. The fewer videos show it, the more the curves themselves must look like frame scores.
"""

import math
import statistics
from collections.abc import Mapping

import numpy as np

from nova_vad.datasets.annotations import VideoAnnotation
from nova_vad.method.arrays import Array

MIN_EARLY_FRACTION = 0.8  # of the annotated videos; tolerates a few labels that run past the end
MIN_SCORE_COUNT = 32  # In a shorter curve, the labels' end tolerance lets almost any event fit.
MIN_SELECTIVE_STRIDE = 8  # Below this, all events may well lie in the first 1 / stride.
# One early event among uniformly distributed ones is log2(stride) bits of evidence.
STRONG_EVIDENCE_BITS, CONCLUSIVE_EVIDENCE_BITS = 8, 20
# A Gaussian of sigma scores leaves a roughness between 1 / sigma and 2 / sigma.
MAX_ROUGHNESS, MAX_ROUGHNESS_WITH_STRONG_EVIDENCE = 0.06, 0.3
KNOT_SPACING = 16


def is_already_expanded(
    curves: Mapping[str, Array],
    stride: int,
    annotations: Mapping[str, VideoAnnotation],
    frames_per_unit: float,
) -> bool:
    """Decide whether scores that are declared per snippet are in fact per frame.

    Args:
        curves: One method's scores, by video name.
        stride: The declared number of frames per score, above 1.
        annotations: The annotation of each video.
        frames_per_unit: The frame rate for annotations in seconds, and otherwise 1.

    Returns:
        True if the events fit the unexpanded curves, and either the curves or the number of such
        videos make snippet scores implausible.
    """
    annotated = [name for name in curves if annotations[name].intervals]
    early = [n for n in annotated if annotations[n].is_within(len(curves[n]) / frames_per_unit)]
    if len(early) < MIN_EARLY_FRACTION * len(annotated):
        return False
    varying = [curve for curve in curves.values() if np.ptp(curve) > 0]
    if varying and all(_has_expansion_pattern(curve, stride) for curve in varying):
        return True
    early_count = sum(len(curves[name]) >= MIN_SCORE_COUNT for name in early)
    evidence_bits = early_count * math.log2(stride) if stride >= MIN_SELECTIVE_STRIDE else 0
    if evidence_bits >= CONCLUSIVE_EVIDENCE_BITS:
        return True
    roughness = [_compute_roughness(curve) for curve in varying if len(curve) >= MIN_SCORE_COUNT]
    is_strong = evidence_bits >= STRONG_EVIDENCE_BITS
    max_roughness = MAX_ROUGHNESS_WITH_STRONG_EVIDENCE if is_strong else MAX_ROUGHNESS
    return bool(early_count and roughness) and statistics.median(roughness) < max_roughness


def _has_expansion_pattern(curve: Array, stride: int) -> bool:
    """Whether `curve` looks like the result of `np.repeat` or of `Scorer.score` at `stride`."""
    changes = 1 + np.flatnonzero(np.diff(curve))
    is_repeated = len(changes) > 2 and not (changes % stride).any()
    # `Scorer.score` pads half a snippet with the first value. Smoothing changes the next one.
    is_padded = len(curve) % stride == 0 and changes[0] == stride // 2 + 1 and len(changes) > 2
    return bool(is_repeated or is_padded)


def _compute_roughness(curve: Array) -> float:
    """Return the RMS error of linear interpolation between knots, relative to their RMS step."""
    values = curve.astype(np.float64)
    knots = np.append(np.arange(0, len(values) - 1, KNOT_SPACING), len(values) - 1)
    errors = values - np.interp(np.arange(len(values)), knots, values[knots])
    mean_square_step = np.mean(np.diff(values[knots]) ** 2)
    return math.sqrt(np.mean(errors**2) / mean_square_step) if mean_square_step else math.inf
