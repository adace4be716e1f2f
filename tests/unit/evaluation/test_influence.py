from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from nova_vad.evaluation.error_analysis import find_worst_moments
from nova_vad.evaluation.ground_truth import GroundTruth
from nova_vad.evaluation.influence import rank_by_removal
from nova_vad.scoring.video_scorer import VideoScorer
from nova_vad.settings import Method
from support.studies import make_random_bank, make_random_videos, sample_test_videos

VIDEOS = make_random_videos(["a", "b", "c", "d"], anomalous=2)
TRUTH = GroundTruth({name: labels for name, (_, labels) in VIDEOS.items()}, {})
SENTENCES = [list("abcdef")] * 2
BANK = replace(make_random_bank("bank", 1), anomaly_sentences=SENTENCES, normal_sentences=SENTENCES)
BASELINE = {"visual_anchor": False, "motion_stabilization": False, "smoothing_sigma": 0}


@pytest.mark.parametrize(
    "parameters",
    [{}, BASELINE, {"stride": 5, "smoothing_sigma": 3.9, "top_share": 1}, {"stride": 999}],
)
def test_auc_changes_equal_those_of_rescoring(parameters):
    method = Method(temperature=0.3, **parameters)
    videos = sample_test_videos(VIDEOS, method)
    videos[0] = replace(videos[0], pauses=[150])

    def compute_auc(bank):
        curves = [VideoScorer(video, bank).compute_curve(method) for video in videos]
        return roc_auc_score(np.hstack(list(TRUTH.labels.values())), np.hstack(curves))

    scorers = {video.name: VideoScorer(video, BANK) for video in videos}
    (categories, sentences), baseline_auc = (
        rank_by_removal(scorers, BANK, method, TRUTH),
        compute_auc(BANK),
    )
    assert (len(categories), len(sentences)) == (2, 24)
    for influence in categories:
        remaining = 1 - BANK.categories.index(influence["category"])
        reduced_bank = replace(
            BANK, anomaly=[BANK.anomaly[remaining]], normal=[BANK.normal[remaining]]
        )
        assert influence["auc_change"] == pytest.approx(
            compute_auc(reduced_bank) - baseline_auc, abs=5e-5
        )
    for influence in sentences:
        pools, index = (
            list(getattr(BANK, influence["side"])),
            BANK.categories.index(influence["category"]),
        )
        pools[index] = np.delete(pools[index], SENTENCES[index].index(influence["text"]), axis=0)
        expected = compute_auc(replace(BANK, **{influence["side"]: pools})) - baseline_auc
        assert influence["auc_change"] == pytest.approx(expected, abs=5e-5)
    changes = [influence["auc_change"] for influence in sentences]
    assert changes == sorted(changes, reverse=True)


def test_the_only_category_and_a_pools_only_sentence_are_not_ranked():
    pools = {"anomaly": [BANK.anomaly[0][:1]], "normal": BANK.normal[:1]}
    sentence_fields = {
        "anomaly_sentences": [["a"]],
        "normal_sentences": SENTENCES[:1],
        "categories": ["Fire"],
    }
    bank = replace(BANK, **pools, **sentence_fields)
    scorers = {
        video.name: VideoScorer(video, bank) for video in sample_test_videos(VIDEOS, Method())
    }
    categories, sentences = rank_by_removal(scorers, bank, Method(), TRUTH)
    assert (categories, [influence["side"] for influence in sentences]) == ([], ["normal"] * 6)


def test_a_false_alarm_is_a_peak_and_a_miss_is_the_peak_of_the_lowest_interval():
    curves = {"a": np.array([1, 3, 1, 8, 9, 8, 0, 1, 2, 0]), "normal": np.array([0, 5, 0])}
    labels = {"a": np.isin(np.arange(10), [4, 7, 8]), "normal": np.zeros(3, bool)}
    assert find_worst_moments(curves, GroundTruth(labels, {})) == (
        [("normal", 1), ("a", 1)],
        [("a", 8)],
    )
