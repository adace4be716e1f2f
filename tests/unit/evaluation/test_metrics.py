import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from sklearn import metrics as sk

from nova_vad.errors import NovaError
from nova_vad.evaluation.bootstrap import generate_video_weights
from nova_vad.evaluation.ground_truth import GroundTruth, SortedScores
from nova_vad.evaluation.metrics import (
    METRICS,
    build_metrics_row,
    measure_metrics,
)

score = st.sampled_from([0.0, -0.0, 0.5, 1.0]) | st.floats(-1e6, 1e6)
video = st.lists(st.tuples(score, st.booleans()), min_size=1, max_size=12)


def make_sorted_scores(videos):
    labels = {name: np.array(pair[1], bool) for name, pair in videos.items()}
    curves = {name: np.array(pair[0], float) for name, pair in videos.items()}
    return SortedScores(curves, GroundTruth(labels, {}))


def compute_row(videos, seed=0):
    scores = make_sorted_scores(videos)
    return build_metrics_row("bank", measure_metrics(scores, 100, seed), scores.truth)


def compute_with_scikit_learn(videos):
    scores, labels = map(np.concatenate, zip(*videos, strict=True))
    anomalous_videos = [pair for pair in videos if any(pair[1])]
    inner_scores, inner_labels = map(np.concatenate, zip(*anomalous_videos, strict=True))
    precision, recall, _ = sk.precision_recall_curve(labels, scores)
    return [
        sk.roc_auc_score(labels, scores),
        sk.average_precision_score(labels, scores),
        sk.auc(recall, precision),
        sk.roc_auc_score(inner_labels, inner_scores),
        np.mean([sk.roc_auc_score(y, x) for x, y in anomalous_videos if not all(y)]),
    ]


def make_noisy_videos(count, signal=1.0, decimals=9):
    generator = np.random.default_rng(1)
    videos = {}
    for number in range(count):
        labels = np.zeros(generator.integers(200, 900), bool)
        labels[50 : generator.integers(60, 190)] = number % 3 > 0
        scores = generator.normal(generator.normal(), 1, len(labels)) + signal * labels
        videos[f"v{number:02}"] = (scores.round(decimals), labels)
    return videos


@given(st.lists(video, min_size=1, max_size=4))
def test_every_metric_equals_scikit_learn(frames):
    videos = {f"v{i}": tuple(zip(*pairs, strict=True)) for i, pairs in enumerate(frames)}
    assume(any(len(set(labels)) == 2 for _, labels in videos.values()))
    actual = compute_row(videos)
    assert [actual[name] for name in METRICS] == pytest.approx(
        compute_with_scikit_learn(list(videos.values()))
    )


@pytest.mark.parametrize("decimals", [9, 0], ids=["distinct", "tied"])
def test_binned_resamples_match_an_exact_bootstrap(decimals):
    videos = make_noisy_videos(12, decimals=decimals)
    estimates = measure_metrics(make_sorted_scores(videos), 15, seed=3).estimates
    for number, weights in enumerate(next(generate_video_weights(12, 15, seed=3))):
        resampled_videos = [videos[name] for name in np.repeat(list(videos), weights.astype(int))]
        actual = [estimates[name].resampled[number] for name in METRICS]
        assert actual == pytest.approx(compute_with_scikit_learn(resampled_videos), abs=1e-3)


def test_each_resample_draws_as_many_videos_as_there_are():
    weights = np.concatenate(list(generate_video_weights(7, 601, seed=0)))
    assert weights.shape == (601, 7)
    assert (weights.sum(axis=1) == 7).all()
    assert weights.mean(axis=0) == pytest.approx(1, abs=0.15)


def test_intervals_follow_the_seed_and_not_the_order_of_videos():
    videos = make_noisy_videos(9)
    first = compute_row(videos)
    assert first["auc_low"] < first["auc"] < first["auc_high"]
    assert compute_row(dict(reversed(videos.items()))) == first
    assert compute_row(videos, seed=1)["auc_low"] != first["auc_low"]


def test_a_paired_difference_is_sharper_than_either_interval():
    weak, strong = (
        measure_metrics(make_sorted_scores(make_noisy_videos(12, signal)), 200, 0).estimates["auc"]
        for signal in (1.0, 1.1)
    )
    assert strong.interval[0] < weak.value
    assert (strong - weak).interval[0] > 0


@pytest.mark.parametrize(("label", "reason"), [(0, "no frame is anomalous"), (1, "is normal")])
def test_one_class_leaves_every_metric_undefined(label, reason):
    actual = compute_row({name: ([0.1, 0.2], [label, label]) for name in "ab"})
    assert {actual[name + end] for name in METRICS for end in ("", "_low", "_high")} == {None}
    assert reason in actual["undefined"]


def test_single_class_videos_define_only_the_pooled_metrics():
    actual = compute_row({"a": ([0.8, 0.9], [1, 1]), "b": ([0.1, 0.2], [0, 0])})
    assert (actual["auc"], actual["auc_low"], actual["auc_video_mean"]) == (1, None, None)
    assert "no video has both" in actual["undefined"]
    assert "only one video is anomalous" in actual["undefined"]


@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_scores_that_are_not_finite_are_refused(bad):
    with pytest.raises(NovaError, match="frame 1 of video a is not finite"):
        compute_row({"a": ([0.1, bad], [0, 1])})


def test_a_curve_of_another_length_is_refused():
    with pytest.raises(NovaError, match="3 scores for 2 frames"):
        compute_row({"a": ([0.1, 0.2, 0.3], [0, 1])})
