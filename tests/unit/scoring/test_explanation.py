from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nova_vad.scoring.explanation import explain_frame
from nova_vad.scoring.video_scorer import VideoScorer
from nova_vad.settings import Method
from support.studies import make_random_bank, make_random_videos, sample_test_videos

VIDEOS = make_random_videos(["a"])
BANK = replace(make_random_bank("bank", 1), anomaly_sentences=[list("abcdef"), list("ghijkl")])
TIMES = np.arange(300) / 30


def explain_at_frame(frame, method):
    (video,) = sample_test_videos(VIDEOS, method)
    scorer = VideoScorer(video, BANK)
    return explain_frame(scorer, BANK, method, TIMES, frame), scorer


@given(st.integers(0, 299), st.booleans(), st.booleans(), st.sampled_from([0, 50]))
def test_the_parts_add_up_to_the_score_and_a_disabled_step_adds_nothing(frame, vna, mas, sigma):
    method = Method(visual_anchor=vna, motion_stabilization=mas, smoothing_sigma=sigma)
    explanation, scorer = explain_at_frame(frame, method)
    assert explanation["score"] == np.float32(scorer.compute_curve(method)[frame])
    assert sum(explanation["parts"].values()) == pytest.approx(explanation["score"], abs=1e-12)
    for part, is_enabled in {"anchor": vna, "gate": mas, "smoothing": sigma}.items():
        assert is_enabled or abs(explanation["parts"][part]) < 1e-7
    first = explanation["categories"][0]["score"]
    assert explanation["parts"]["contrast"] + explanation["parts"]["anchor"] == pytest.approx(first)
    gated = (first + explanation["parts"]["interpolation"]) * explanation["gate"]
    assert gated + explanation["parts"]["smoothing"] == pytest.approx(
        explanation["score"], abs=1e-6
    )


def test_each_category_follows_from_its_sentences_at_the_nearest_sample():
    explanation, scorer = explain_at_frame(170, Method())
    assert explanation["sample_time_s"] == round(176 / 30, 3)
    for category in explanation["categories"]:
        index = BANK.categories.index(category["category"])
        similarities = BANK.anomaly[index] @ scorer.video.samples[11]
        listed = category["anomaly_sentences"]
        assert listed[0]["text"] == BANK.anomaly_sentences[index][similarities.argmax()]
        counted = [sentence["similarity"] for sentence in listed if sentence["counted"]]
        assert counted == pytest.approx(np.sort(similarities)[:2:-1], abs=1e-6)
        assert category["u_plus"] == pytest.approx(np.mean(counted))
        margin = (0.9 * category["u_plus"] - category["u_minus"]) / 0.03
        assert category["score"] == pytest.approx(1 / (1 + np.exp(-margin)), rel=1e-4)


def test_an_edit_reuses_the_other_pools_and_scores_like_a_fresh_bank():
    method, other = Method(), make_random_bank("other", 2, sentences=3)
    _, previous = explain_at_frame(0, method)
    pools = {"anomaly": [BANK.anomaly[1].copy(), other.anomaly[0]], "normal": BANK.normal[::-1]}
    edited = replace(BANK, **pools).share_pools(BANK)
    reused = VideoScorer(previous.video, edited, previous)
    assert reused.similarities.anomaly[0] is previous.similarities.anomaly[1]
    fresh = VideoScorer(previous.video, edited)
    np.testing.assert_allclose(reused.compute_curve(method), fresh.compute_curve(method), rtol=1e-4)
    assert not np.allclose(reused.compute_curve(method), previous.compute_curve(method), rtol=1e-2)
