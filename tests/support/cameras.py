"""Synthetic samples of cameras. Each scene and each action is one axis of the embedding."""

from pathlib import Path

import numpy as np

from nova_vad.method.arrays import normalize_vectors
from nova_vad.scoring.index import IndexedVideo
from nova_vad.scoring.reference import score_against_reference
from nova_vad.scoring.samples import VideoSamples
from nova_vad.settings import Method

FPS, STRIDE, WIDTH = 32, 16, 64  # two samples per second
AXES = np.eye(WIDTH, dtype=np.float32)
GATE, YARD, ROOF, ACTION = AXES[:4]


def make_samples(scene, count, seed=0, noise=0.01, action=None):
    """`action` is a slice of the samples that also show `ACTION`."""
    samples = scene + noise * np.random.default_rng(seed).normal(size=(count, WIDTH))
    if action:
        samples[action] += 0.6 * ACTION
    return normalize_vectors(samples).astype(np.float32)


def make_video(name, samples, root="/today", **fields):
    """Return the index entry and the samples. Equal samples have the same content ID."""
    path, times = Path(root, f"{name}.mp4"), np.arange(len(samples) * STRIDE) / FPS
    fields = {"times": times, "feature_digest": str(hash(samples.tobytes()))} | fields
    video = IndexedVideo(name, path, path.with_suffix(".npy"), FPS, **fields)
    return video, VideoSamples(name, len(times), FPS, samples, None)


def make_split(samples_by_name, root):
    """Return the index, and a function that reads the samples."""
    videos = [make_video(name, samples, root) for name, samples in samples_by_name.items()]
    return {video.name: video for video, _ in videos}, lambda: (samples for _, samples in videos)


def score_splits(scored, normal):
    """Score the samples `scored` against the samples `normal`, both by name."""
    splits = *make_split(scored, "/today"), *make_split(normal, "/normal")
    return score_against_reference(*splits, Method())
