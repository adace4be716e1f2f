"""A text encoder with embeddings that a test specifies, and a small bank to build with it."""

import math
import re
from types import SimpleNamespace

import numpy as np
import yaml

from nova_vad.banks.building import BankBuilder
from nova_vad.banks.domain import Domain
from nova_vad.banks.publishing import get_generated_bank_path
from nova_vad.settings import LlmSettings, Method


class FakeTextEncoder:
    """Anomaly sentences share one direction. "... at 80 percent" has cosine 0.8 to it, else 0."""

    def __init__(self, token_limit=30, is_paper_encoder=True):
        self.token_limit = token_limit
        self.weights = SimpleNamespace(is_paper_encoder=is_paper_encoder)

    def encode(self, sentences):
        cosines = [self._parse_cosine(sentence) for sentence in sentences]
        return np.array([[cosine, math.sqrt(1 - cosine**2)] for cosine in cosines])

    def count_tokens(self, sentences):
        return [len(sentence.split()) for sentence in sentences]

    def _parse_cosine(self, sentence):
        if sentence.startswith(Method().anomaly_prefix):
            return 1
        assert sentence.startswith(Method().normal_prefix)
        match = re.search(r"(\d+) percent", sentence)
        return int(match[1]) / 100 if match else 0


def make_builder(url, categories=("Fall",), number=1, normality_aware=True, llm=None, **method):
    return BankBuilder(
        path=get_generated_bank_path("home", number, normality_aware),
        domain=Domain(footage="care home footage", categories=list(categories)),
        llm=LlmSettings(base_url=url, **(llm or {})),
        method=Method(**{"sentences_per_side": 3, "calm_anchors": 1} | method),
    )


def build_bank(url, encoder=None, **options):
    """Generate and refine a bank, and return it as a dict."""
    builder = make_builder(url, **options)
    return yaml.safe_load(
        builder.finish(builder.generate_draft(), encoder or FakeTextEncoder(), "fake")
    )
