from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import softmax

from nova_vad.method.arrays import normalize_vectors
from nova_vad.scoring import matches
from nova_vad.scoring.sample_scores import compute_sample_scores, score_videos
from nova_vad.scoring.samples import VideoSamples
from nova_vad.scoring.video_scorer import VideoScorer
from nova_vad.settings import Method
from support.reports import make_bank

POOL_SIZES = st.lists(st.tuples(st.integers(2, 9), st.integers(1, 9)), min_size=1, max_size=5)


def score_samples(samples, anomaly, normal):
    video = VideoSamples("clip", 16 * len(samples), 30, samples, None)
    bank = replace(make_bank(), anomaly=anomaly, normal=normal)
    return compute_sample_scores(VideoScorer(video, bank), Method())


def compute_margins(*case):
    return score_samples(*case).margin


def make_random_case(seed, sizes):
    draw = np.random.default_rng(seed).normal
    pools = [
        [normalize_vectors(draw(size=(count, 8))) for count in side]
        for side in zip(*sizes, strict=True)
    ]
    return normalize_vectors(draw(size=(3, 8))), *pools


def average_top_half(similarities):
    return np.mean(sorted(similarities, reverse=True)[: max(1, len(similarities) // 2)])


@given(st.integers(0, 1000), POOL_SIZES)
def test_the_margin_follows_its_definition(seed, sizes):
    samples, anomaly, normal = make_random_case(seed, sizes)
    for sample, margin in zip(samples, compute_margins(samples, anomaly, normal), strict=True):
        fits = np.array([average_top_half(pool @ sample) for pool in anomaly])
        sides = zip(anomaly, normal, strict=True)
        deviations = np.array([np.std(np.concatenate(both) @ sample) for both in sides])
        weights = softmax(fits / deviations.mean())
        difference = weights @ fits - average_top_half(np.concatenate(normal) @ sample)
        assert margin == pytest.approx(difference / (weights @ deviations), abs=1e-6)


@given(st.integers(0, 1000), POOL_SIZES, st.floats(0.05, 1), st.floats(-0.3, 0.3))
def test_the_margin_ignores_the_scale_and_the_level_of_similarities(seed, sizes, scale, level):
    samples, *sides = make_random_case(seed, sizes)
    transformed = [
        [np.c_[scale * pool, np.full(len(pool), level)] for pool in side] for side in sides
    ]
    expected = compute_margins(samples, *sides)
    assert compute_margins(np.c_[samples, np.ones(3)], *transformed) == pytest.approx(
        expected, abs=1e-5
    )


@given(st.integers(0, 1000), POOL_SIZES)
def test_the_best_sentences_are_those_of_the_pool_that_fits_best(seed, sizes):
    samples, anomaly, normal = make_random_case(seed, sizes)
    for sample, best in zip(
        samples, score_samples(samples, anomaly, normal).sentences, strict=True
    ):
        similarities = max((pool @ sample for pool in anomaly), key=average_top_half)
        assert best.tolist() == [*np.argsort(-similarities), -1][:3]


def test_stored_matches_of_blocks_give_the_in_memory_scores(tmp_path, monkeypatch):
    monkeypatch.setattr(matches, "BLOCK_SAMPLES", 4)
    _, anomaly, normal = make_random_case(0, [(5, 3), (2, 5)])
    bank, method = replace(make_bank(), anomaly=anomaly, normal=normal), Method()
    draw = np.random.default_rng(1).normal
    videos = [
        VideoSamples(str(n), 16 * n, 30, normalize_vectors(draw(size=(n, 8))), None)
        for n in (9, 1, 8)
    ]
    matches.write_matches(
        tmp_path / "m.h5", matches.match_videos(videos, bank, method, thread_count=2)
    )
    stored = dict(score_videos(videos, matches.read_matches(tmp_path / "m.h5"), method))
    for video in videos:
        for name, expected in vars(compute_sample_scores(VideoScorer(video, bank), method)).items():
            assert getattr(stored[video.name], name) == pytest.approx(expected)


def test_unrelated_categories_hardly_dilute_a_match():
    axes = np.eye(26)
    pools = [axis[None].repeat(4, 0) for axis in axes]
    assert compute_margins(axes[:1], pools[:1], pools[13:14]) == pytest.approx(2)
    assert compute_margins(axes[:1], pools[:13], pools[13:]) == pytest.approx(2, abs=0.01)


def test_equal_sides_have_no_margin():
    assert compute_margins(np.eye(2), [np.ones((1, 2))], [np.ones((1, 2))]).tolist() == [0, 0]
