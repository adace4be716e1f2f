"""The equations, written out frame by frame from the paper, and their result as a reference."""

import math

import numpy as np

from nova_vad.scoring.samples import sample_video
from nova_vad.scoring.video_scorer import VideoScorer
from nova_vad.settings import Method
from support.scoring import make_bank_from_pools

# `compute_reference_curve` at frames 0, 100, ... 600 and 699 of `make_inputs`.
REFERENCE = [
    0.03232658,
    0.03437726,
    0.03128446,
    0.03149275,
    0.03170193,
    0.1236676,
    0.1572756,
    0.04504824,
]


def normalize(vector):
    return vector / np.linalg.norm(vector)


def compute_sigmoid(value):
    return 1 / (1 + math.exp(-value))


def make_inputs():
    """Return 700 frames with an event, and two categories of 20 sentences a side."""

    def make_noise(seed, *shape):
        return np.sin(seed + np.arange(math.prod(shape)) ** 2.0).reshape(shape)

    scene, event = np.eye(12)[:2]
    strength = np.exp(-(((np.arange(700) - 560) / 40) ** 2))[:, None]
    frames = scene + 0.5 * strength * event + 0.06 * make_noise(1, 700, 12)
    anomaly, normal = scene + event + make_noise(2, 2, 20, 12), scene + make_noise(3, 2, 20, 12)
    return [np.apply_along_axis(normalize, -1, array) for array in (frames, anomaly, normal)]


def compute_reference_curve(x, anomaly, normal):
    frames = range(len(x))
    motion = [1 - x[max(t - 1, 0)] @ x[min(t + 1, len(x) - 1)] for t in frames]
    samples = [normalize(x[max(t - 2, 0) : t + 3].mean(axis=0)) for t in frames[::16]]

    def score(v, extra=()):
        def compute_top_mean(pool):
            return np.mean(sorted(v @ sentence for sentence in pool)[-10:])

        pairs = zip(anomaly, normal, strict=True)
        return max(
            compute_sigmoid((0.9 * compute_top_mean(a) - compute_top_mean([*n, *extra])) / 0.03)
            for a, n in pairs
        )

    anchor = normalize(sum(math.exp(-score(v) / 0.3) * v for v in samples[:32]))
    curve = np.interp(frames, frames[::16], [score(v, [anchor]) for v in samples])
    curve *= [compute_sigmoid(20 * (m - 0.02)) for m in motion]
    kernel = np.exp(-0.5 * (np.arange(-200, 201) / 50) ** 2)
    return np.convolve(np.pad(curve, 200, "symmetric"), kernel / kernel.sum(), "valid")


def test_the_scorer_follows_the_equations():
    frames, anomaly, normal = make_inputs()
    video = sample_video("v", frames.__getitem__, len(frames), 30, Method())
    curve = VideoScorer(video, make_bank_from_pools(anomaly, normal)).compute_curve(Method())
    np.testing.assert_allclose(curve, compute_reference_curve(frames, anomaly, normal), rtol=1e-9)
    np.testing.assert_allclose(curve[[*range(0, 700, 100), -1]], REFERENCE, rtol=1e-5)
