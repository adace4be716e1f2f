from dataclasses import replace
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.ndimage import gaussian_filter1d

from nova_vad.method.arrays import normalize_vectors
from nova_vad.method.curve import interpolate_samples, smooth_curve
from nova_vad.method.frame_rate import scale_to_frame_rate
from nova_vad.scoring import samples
from nova_vad.scoring.video_scorer import VideoScorer
from nova_vad.settings import Method
from nova_vad.store.spec import FrameSelection
from support.scoring import score_categories

seeds = st.integers(0, 2**32 - 1)


def make_vectors(seed, *shape):
    return normalize_vectors(np.random.default_rng(seed).normal(size=shape))


def sample_embeddings(frames, method, fast=False):
    return samples.sample_video("v", frames.__getitem__, len(frames), 30, method, fast)


@given(seeds, st.integers(1, 90), st.integers(1, 20), st.sampled_from([1, 3, 5, 9]))
def test_blocks_give_the_frame_by_frame_definitions(seed, count, stride, window):
    frames = make_vectors(seed, count, 8)
    with patch.object(samples, "BLOCK_FRAMES", 16):
        video = sample_embeddings(frames, Method(stride=stride, window=window))
    motion = [1 - frames[max(t - 1, 0)] @ frames[min(t + 1, count - 1)] for t in range(count)]
    means = [frames[max(0, t - window // 2) : t + window // 2 + 1].mean(0) for t in range(count)]
    np.testing.assert_allclose(video.motion, motion, atol=1e-12)
    np.testing.assert_allclose(
        video.samples, normalize_vectors(np.array(means[::stride])), atol=1e-12
    )


@given(st.integers(1, 90), st.integers(1, 20), st.integers(1, 8))
def test_fast_mode_embeds_every_frame_that_it_reads(count, stride, distance):
    selection, read = FrameSelection(stride=stride, distance=distance), set()
    embedded = {frame for frame in range(count) if selection.is_selected(frame)}
    embedded |= {count - 1} if selection.needs_last_frame(count) else set()

    def read_frames(frames):
        read.update(frames)
        return make_vectors(0, len(frames), 4)

    method = Method(stride=stride, motion_distance=distance)
    samples.sample_video("v", read_frames, count, 30, method, fast=True)
    assert read <= embedded
    assert len(embedded) <= len(read) + -(-distance // stride)


@pytest.mark.parametrize("count", [1, 2, 15, 16, 17])
@pytest.mark.parametrize("fast", [False, True])
def test_short_videos_get_one_finite_score_per_frame(count, fast):
    video = sample_embeddings(make_vectors(0, count, 8), Method(), fast)
    scores, _ = score_categories(
        video.samples, make_vectors(1, 2, 5, 8), make_vectors(2, 2, 5, 8), Method()
    )
    curve = VideoScorer(video).postprocess(scores.max(axis=1), Method())
    assert curve.shape == (count,)
    assert ((curve >= 0) & (curve <= 1)).all()


@given(seeds)
def test_with_20_sentences_the_anchor_is_the_21st(seed):
    frames, anomaly, normal = (make_vectors(seed + i, n, 16) for i, n in enumerate([40, 20, 20]))
    scores, anchor = score_categories(frames, [anomaly], [normal], Method())
    appended, _ = score_categories(
        frames, [anomaly], [np.vstack([normal, anchor])], Method(visual_anchor=False)
    )
    np.testing.assert_allclose(scores, appended, atol=1e-9)


@pytest.mark.parametrize(("anomalies", "normals"), [(5, 5), (20, 5), (5, 20), (7, 13)])
def test_small_and_unequal_pools_score_on_the_same_scale(shared_data, anomalies, normals):
    example = np.load(shared_data / "reference/RoadAccidents133.npz")
    random, ratios = np.random.default_rng(0), []
    for _ in range(30):  # any one choice of sentences also differs in meaning
        anomaly = example["anomaly"][:, random.permutation(20)[:anomalies]]
        normal = example["normal"][:, random.permutation(20)[:normals]]
        scores, _ = score_categories(example["sampled"], anomaly, normal, Method())
        ratios.append(scores.max(axis=1).mean() / example["sample_scores"].mean())
    # Two of five sentences are the top 40%, which lifts scores a little. An appended anchor would
    # cut them sevenfold.
    assert 0.6 < np.median(ratios) < 1.6


@given(seeds, st.sampled_from([2, 4, 10]))
def test_repeating_a_pool_changes_no_score(seed, size):
    frames, anomaly, normal = (make_vectors(seed + i, n, 16) for i, n in enumerate([9, size, size]))
    once, _ = score_categories(frames, [anomaly], [normal], Method())
    twice, _ = score_categories(frames, [anomaly.repeat(2, 0)], [normal.repeat(3, 0)], Method())
    np.testing.assert_allclose(once, twice, atol=1e-9)


def test_the_anchor_uses_only_the_warm_up_samples_or_all_that_exist():
    frames, pools = make_vectors(0, 40, 16), make_vectors(1, 2, 1, 5, 16)
    anchors = [score_categories(frames[:count], *pools, Method())[1] for count in (1, 31, 32, 40)]
    np.testing.assert_allclose(anchors[0], frames[0])
    np.testing.assert_allclose(anchors[2], anchors[3])
    assert not np.allclose(anchors[1], anchors[2])


def test_frames_after_the_last_sample_keep_its_score():
    assert interpolate_samples(np.array([0.0, 1.0]), 4, 7).tolist() == [0, 0.25, 0.5, 0.75, 1, 1, 1]


@pytest.mark.parametrize(
    ("fps", "expected"),
    [(20, (16, 5, 2, 50)), (36, (16, 5, 2, 50)), (60, (32, 10, 4, 100)), (0.5, (1, 1, 1, 1))],
)
def test_lengths_scale_only_far_from_the_papers_rate(fps, expected):
    method = scale_to_frame_rate(Method(scale_with_frame_rate=True), fps)
    lengths = (method.stride, method.window, method.motion_distance, method.smoothing_sigma)
    assert lengths == expected
    assert scale_to_frame_rate(Method(), fps) == Method()


@given(seeds, st.integers(1, 500), st.floats(0.01, 200))
def test_smoothing_is_scipys_even_for_short_curves_and_tiny_scores(seed, count, sigma):
    curve = 10 ** np.random.default_rng(seed).uniform(-30, 0, count)
    np.testing.assert_allclose(
        smooth_curve(curve, sigma), gaussian_filter1d(curve, sigma), rtol=1e-12
    )


def test_smoothing_does_not_cross_a_pause():
    scores, method = np.repeat([0.0, 1.0], 200), Method(stride=1)
    continuous = samples.VideoSamples("v", 400, 30, samples.NO_SAMPLES, None)
    paused = replace(continuous, pauses=[200])
    assert VideoScorer(paused).postprocess(scores, method) == pytest.approx(scores)
    assert VideoScorer(continuous).postprocess(scores, method)[199] > 0.4
