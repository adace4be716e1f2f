"""The shipped banks follow the rules by which the method builds a bank."""

from collections import Counter

import pytest

from nova_vad.banks.bank import read_bank
from nova_vad.banks.domain import read_domain
from nova_vad.banks.text_validation import MAX_ACTION_WORDS, find_sentence_error, normalize_words
from nova_vad.resources import SHIPPED_DOMAINS, get_domain_path, get_shipped_bank_path
from nova_vad.settings import DEFAULT_MODEL, Method

METHOD = Method()


@pytest.fixture(params=SHIPPED_DOMAINS)
def domain(request):
    return request.param


@pytest.fixture(params=[True, False], ids=["na", "no-na"])
def normality_aware(request):
    return request.param


@pytest.fixture
def bank(domain, normality_aware):
    return read_bank(get_shipped_bank_path(domain, normality_aware))


def test_bank_covers_its_domain_with_full_pools(bank, domain):
    domain_spec = read_domain(get_domain_path(domain))
    assert bank.footage == domain_spec.footage
    assert list(bank.categories) == domain_spec.categories
    for pools in bank.categories.values():
        assert len(pools.anomaly) == len(pools.normal) == METHOD.sentences_per_side


def test_bank_states_its_origin(bank, normality_aware):
    assert bank.provenance == {
        "source": "model-written",
        "normality_aware": normality_aware,
        "refined": False,
    }


def test_no_sentence_repeats_another_or_an_anchor_or_an_example(bank, domain):
    examples = read_domain(get_domain_path(domain)).examples
    sentences = bank.calm_anchors + examples.anomaly + examples.normal
    for pools in bank.categories.values():
        sentences += pools.anomaly + pools.normal
    counts = Counter(map(normalize_words, sentences))
    assert [sentence for sentence, count in counts.items() if count > 1] == []


def test_default_encoder_truncates_no_sentence(bank):
    import open_clip

    tokenizer = open_clip.SimpleTokenizer()
    context = open_clip.get_model_config(DEFAULT_MODEL)["text_cfg"]["context_length"]
    limit = context - 2  # the start and end tokens
    for pools in bank.categories.values():
        texts = [METHOD.anomaly_prefix + sentence for sentence in pools.anomaly]
        texts += [METHOD.normal_prefix + sentence for sentence in pools.normal]
        assert [text for text in texts if len(tokenizer.encode(text)) > limit] == []


def test_sentences_are_descriptions_and_normal_ones_avoid_confusing_actions(bank):
    for pools in bank.categories.values():
        for sentence in pools.anomaly:
            assert find_sentence_error(sentence) is None, sentence
        for sentence in pools.normal:
            assert find_sentence_error(sentence, pools.confusing_actions) is None, sentence


def test_normality_aware_bank_lists_its_anchors_and_confusing_actions(domain):
    bank = read_bank(get_shipped_bank_path(domain))
    assert len(bank.calm_anchors) == METHOD.calm_anchors
    for pools in bank.categories.values():
        assert 5 <= len(pools.confusing_actions) <= 8
        assert all(len(action.split()) <= MAX_ACTION_WORDS for action in pools.confusing_actions)


def test_bank_without_na_differs_only_on_the_normal_side(domain):
    na_bank = read_bank(get_shipped_bank_path(domain))
    no_na_bank = read_bank(get_shipped_bank_path(domain, normality_aware=False))
    assert not no_na_bank.calm_anchors
    for name, pools in no_na_bank.categories.items():
        assert pools.anomaly == na_bank.categories[name].anomaly
        assert set(pools.normal).isdisjoint(na_bank.categories[name].normal)
        assert not pools.confusing_actions
