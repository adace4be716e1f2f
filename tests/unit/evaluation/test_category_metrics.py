import numpy as np
import pytest
from sklearn.metrics import average_precision_score, roc_auc_score

from nova_vad.evaluation.category_metrics import build_category_rows
from nova_vad.evaluation.ground_truth import GroundTruth, SortedScores

RESAMPLES = 100


def compute_rows(videos, categories):
    curves = {name: np.array(scores, float) for name, (scores, _) in videos.items()}
    labels = {name: np.array(values, bool) for name, (_, values) in videos.items()}
    return build_category_rows(SortedScores(curves, GroundTruth(labels, categories)), RESAMPLES, 0)


def test_a_video_counts_for_each_of_its_categories():
    videos = {"a": ([0.1, 0.9], [0, 1]), "b": ([0.5, 0.05], [0, 1]), "c": ([0.3], [1])}
    categories = {"a": ["Riot", "Abuse"], "b": ["Riot"], "c": ["Arson"]}
    abuse, arson, riot = compute_rows(videos, categories)
    assert (abuse["auc"], riot["auc"], riot["ap"], riot["videos"]) == (1, 0.5, 0.75, 2)
    assert arson["auc"] is None
    assert "no normal frame" in arson["undefined"]


def test_a_category_of_one_video_has_no_interval():
    (row,) = compute_rows({"a": ([0.1, 0.9], [0, 1])}, {"a": ["Riot"]})
    assert (row["auc"], row["auc_low"], row["ap_high"]) == (1, None, None)
    assert "only one video" in row["undefined"]


@pytest.mark.parametrize("decimals", [0, 6])
def test_intervals_agree_with_a_plain_bootstrap_of_the_videos_of_the_category(decimals):
    generator, videos = np.random.default_rng(1), {}
    for index in range(9):
        labels = np.arange(generator.integers(300, 600)) < 150
        scores = generator.normal(generator.normal(), size=len(labels)) + labels
        videos[f"v{index}"] = (scores.round(decimals), labels)
    names = list(videos)[:7]
    (row,) = compute_rows(videos, dict.fromkeys(names, ("Riot",)))
    resampled = []
    for draw in np.random.default_rng(0).integers(len(names), size=(RESAMPLES, len(names))):
        scores, labels = map(np.hstack, zip(*(videos[names[i]] for i in draw), strict=True))
        resampled.append([roc_auc_score(labels, scores), average_precision_score(labels, scores)])
    bounds = [[row[f"{metric}_{end}"] for metric in ("auc", "ap")] for end in ("low", "high")]
    np.testing.assert_allclose(bounds, np.quantile(resampled, [0.025, 0.975], axis=0), atol=3e-3)
