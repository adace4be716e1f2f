"""Scores, explanations and sentence ranking with a bank's shared `normal` list."""

import json
import zlib

import h5py
import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from nova_vad.banks.pools import SHARED
from nova_vad.evaluation.ground_truth import GroundTruth
from nova_vad.evaluation.influence import rank_by_removal
from nova_vad.method.arrays import normalize_vectors
from nova_vad.scoring.encoded_bank import (
    METADATA_KEY,
    encode_bank_input,
    read_encoded_bank,
    write_encoded_bank,
)
from nova_vad.scoring.explanation import explain_frame
from nova_vad.scoring.matches import compute_matches
from nova_vad.scoring.samples import VideoSamples
from nova_vad.scoring.video_scorer import VideoScorer
from nova_vad.settings import Method
from support.bank_building import FakeTextEncoder

WIDTH, FRAME_COUNT = 8, 640
METHOD = Method(temperature=0.3)
SHARED_SENTENCES = ["road", "rain", "night"]
OWN_POOLS = {"Fire": ["hall", "desk"], "Flood": [], "Theft": ["shop"]}
SAMPLES = normalize_vectors(np.random.default_rng(0).normal(size=(FRAME_COUNT // 16, WIDTH)))
VIDEO = VideoSamples("video", FRAME_COUNT, 30, SAMPLES, None)


class RandomTextEncoder(FakeTextEncoder):
    def encode(self, sentences):
        generators = (np.random.default_rng(zlib.crc32(text.encode())) for text in sentences)
        return normalize_vectors(
            np.array([generator.normal(size=WIDTH) for generator in generators])
        )


def encode_bank(shared=SHARED_SENTENCES, own_pools=OWN_POOLS):
    categories = {
        name: {"anomaly": [f"{name} {number}" for number in range(3)], "normal": pool}
        for name, pool in own_pools.items()
    }
    values = {"normal": shared, "categories": categories}
    return encode_bank_input(values, RandomTextEncoder(), METHOD)


def encode_expanded_bank():
    return encode_bank([], {name: pool + SHARED_SENTENCES for name, pool in OWN_POOLS.items()})


def compute_curve(bank):
    return VideoScorer(VIDEO, bank).compute_curve(METHOD)


def test_scores_equal_those_with_the_sentences_in_every_category():
    np.testing.assert_array_equal(
        compute_curve(encode_bank()), compute_curve(encode_expanded_bank())
    )


def test_the_event_rule_counts_a_shared_sentence_once():
    bank = encode_bank()
    matches = compute_matches(VideoScorer(VIDEO, bank), METHOD)
    texts = [METHOD.normal_prefix + text for text in ("hall", "desk", "shop", *SHARED_SENTENCES)]
    normal = np.sort(SAMPLES @ RandomTextEncoder().encode(texts).T)[:, -3:].mean(axis=1)
    sides = zip(bank.anomaly, bank.normal, strict=True)
    deviations = np.array([(SAMPLES @ np.concatenate(pools).T).std(axis=1) for pools in sides]).T
    weights = np.exp(matches.anomalous / deviations.mean(axis=1, keepdims=True))
    contrast = np.vecdot(weights, matches.anomalous - normal[:, None])
    assert matches.margin == pytest.approx(contrast / np.vecdot(weights, deviations), abs=1e-5)


def test_an_explanation_marks_shared_sentences():
    bank, times = encode_bank(), np.arange(FRAME_COUNT) / 30
    explanation = explain_frame(VideoScorer(VIDEO, bank), bank, METHOD, times, 0)
    (fire,) = (entry for entry in explanation["categories"] if entry["category"] == "Fire")
    sentences = json.loads(json.dumps(fire["anomaly_sentences"] + fire["normal_sentences"]))
    assert {entry["text"] for entry in sentences if entry["shared"]} == set(SHARED_SENTENCES)


def test_ranking_removes_a_shared_sentence_from_all_categories():
    bank, labels = encode_bank(), np.arange(FRAME_COUNT) % 200 < 80
    truth = GroundTruth({"video": labels}, {})
    _, sentences = rank_by_removal({"video": VideoScorer(VIDEO, bank)}, bank, METHOD, truth)
    normal = [entry for entry in sentences if entry["side"] == "normal"]
    assert sorted(entry["category"] for entry in normal) == [SHARED] * 3 + ["Fire", "Fire", "Theft"]
    for entry in normal:
        shared, *pools = (
            [text for text in pool if text != entry["text"]]
            for pool in (SHARED_SENTENCES, *OWN_POOLS.values())
        )
        reduced_bank = encode_bank(shared, dict(zip(OWN_POOLS, pools, strict=True)))
        auc, baseline_auc = (roc_auc_score(labels, compute_curve(b)) for b in (reduced_bank, bank))
        assert entry["auc_change"] == pytest.approx(auc - baseline_auc, abs=5e-5)


def test_truncating_the_pools_retains_the_shared_sentences():
    bank = encode_bank().truncate_pools(1)
    expected = encode_bank(own_pools=OWN_POOLS | {"Fire": ["hall"]})
    assert bank.normal_sentences == expected.normal_sentences
    np.testing.assert_array_equal(np.concatenate(bank.normal), np.concatenate(expected.normal))


def test_an_encoded_bank_retains_its_shared_list(tmp_path):
    write_encoded_bank(tmp_path / "bank.h5", encode_bank())
    bank = read_encoded_bank(tmp_path / "bank.h5")
    assert (bank.shared_normal_count, bank.sentence_count) == (3, 15)


def test_a_bank_without_a_shared_list_has_the_keys_of_version_0_2(tmp_path):
    write_encoded_bank(tmp_path / "bank.h5", encode_expanded_bank())
    with h5py.File(tmp_path / "bank.h5") as file:
        keys = list(json.loads(file[METADATA_KEY][()]))
    assert keys == ["name", "text", "categories", "anomaly_sentences", "normal_sentences"]
