"""Small experiments on random embeddings, without the workflow."""

import numpy as np

from nova_vad.evaluation.ground_truth import GroundTruth
from nova_vad.experiments.study import Study
from nova_vad.method.arrays import normalize_vectors
from nova_vad.scoring.encoded_bank import EncodedBank
from nova_vad.scoring.samples import sample_video, write_samples

DIMENSIONS = 16
ANOMALY, SCENE = np.eye(DIMENSIONS, dtype=np.float32)[:2]


def draw_vectors(direction, count, generator):
    return normalize_vectors(direction + generator.normal(0, 0.3, (count, DIMENSIONS))).astype(
        np.float32
    )


def make_random_bank(name, seed, sentences=6, text="footage: film"):
    generator = np.random.default_rng(seed)
    pools = [["a sentence"] * sentences] * 2
    return EncodedBank(
        name=name,
        text=text,
        categories=["Fire", "Fall"],
        anomaly_sentences=pools,
        normal_sentences=pools,
        anomaly=[draw_vectors(ANOMALY + SCENE, sentences, generator) for _ in pools],
        normal=[draw_vectors(SCENE, sentences, generator) for _ in pools],
        class_names=draw_vectors(ANOMALY, 2, generator),
    )


def make_random_videos(names, anomalous=3):
    """Return frame embeddings and labels by name; the first `anomalous` videos hold an event."""
    generator, videos = np.random.default_rng(0), {}
    for number, name in enumerate(names):
        labels = np.zeros(300 + 7 * number, bool)
        labels[120:200] = number < anomalous
        direction = SCENE + 0.2 * labels[:, None] * ANOMALY
        videos[name] = (draw_vectors(direction, len(labels), generator), labels)
    return videos


def sample_test_videos(videos, method):
    return [
        sample_video(name, frames.__getitem__, len(frames), 30.0, method)
        for name, (frames, _) in videos.items()
    ]


def make_study(directory, variants, videos, banks, banks_without_na=(), generated=()):
    files = {}
    for method in {variant.method for variant in variants}:
        key = f"{method.stride}-{method.window}-{method.motion_stabilization}"
        files[method] = directory / f"samples-{key}.h5"
        write_samples(files[method], sample_test_videos(videos, method))
    banks_by_choice = {
        row.banks: banks if row.normality_aware else banks_without_na for row in variants
    }
    truth = GroundTruth({name: labels for name, (_, labels) in videos.items()}, {})
    return Study(banks_by_choice, files, truth, resamples=100, seed=0, generated=generated)
