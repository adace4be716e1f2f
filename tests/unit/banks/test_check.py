import pytest

from nova_vad.banks.bank import Bank
from nova_vad.banks.check import check_bank, find_truncated_sentences
from nova_vad.cli.bank import check
from nova_vad.settings import Method
from support.bank_building import FakeTextEncoder

LONG_SENTENCE = "An old man slowly slides off his bed."
BANK = Bank(
    footage="care home footage",
    categories={
        "Fall": {
            "anomaly": ["A man falls.", LONG_SENTENCE],
            "normal": ["Hall, 75 percent.", "Bed, 90 percent.", "a man FALLS", "A nurse knelt."],
            "confusing_actions": ["kneeling"],
        },
        "Fire": {"anomaly": ["A bin burns."], "normal": ["Hall, 60 percent."]},
    },
)


def test_findings_are_reported_by_category():
    report = check_bank(BANK, FakeTextEncoder(token_limit=8), Method())
    assert report.splitlines() == [
        "Fall: centroid cosine 0.470",
        "  ambiguous (0.900): Bed, 90 percent.",
        "  ambiguous (0.750): Hall, 75 percent.",
        f"  truncated (2 token(s) lost): {LONG_SENTENCE}",
        "  duplicate: a man FALLS",
        "  confusing action (kneeling): A nurse knelt.",
        "Fire: centroid cosine 0.600",
        "  nothing found",
        "",
        "In all: 2 ambiguous (above 0.7), 1 truncated, 1 duplicate, 1 with a confusing action.",
    ]


def test_truncation_counts_the_prefix():
    assert find_truncated_sentences(BANK, FakeTextEncoder(token_limit=9), Method()) == [
        LONG_SENTENCE
    ]
    assert find_truncated_sentences(BANK, FakeTextEncoder(token_limit=10), Method()) == []


@pytest.mark.parametrize(
    ("is_paper_encoder", "threshold", "summary"),
    [
        (True, None, "5 ambiguous (above 0.7)"),
        (False, None, "1 ambiguous (outliers in their category)"),
        (False, 0.7, "5 ambiguous (above 0.7)"),
        (True, 0.79, "2 ambiguous (above 0.79)"),
    ],
)
def test_threshold_depends_on_the_encoder_unless_configured(is_paper_encoder, threshold, summary):
    normal = [f"Hall, {percent} percent." for percent in (74, 76, 78, 80, 95)]
    bank = Bank(categories={"Fall": {"anomaly": ["A man falls."], "normal": normal}})
    encoder = FakeTextEncoder(is_paper_encoder=is_paper_encoder)
    assert summary in check_bank(bank, encoder, Method(ambiguity_threshold=threshold))


@pytest.mark.parametrize(
    ("gpu", "model"), [(True, "PE-Core-L-14-336"), (False, "ViT-B-16-SigLIP2")]
)
def test_command_selects_and_prints_its_encoder(tmp_path, monkeypatch, capsys, gpu, model):
    fetched_encoders = []
    monkeypatch.setattr("nova_vad.encoder.gpus.has_usable_gpu", lambda: gpu)
    monkeypatch.setattr("nova_vad.encoder.weights.fetch_weights", fetched_encoders.append)
    monkeypatch.setattr("nova_vad.encoder.sentences.SentenceEncoder", lambda _: FakeTextEncoder())
    (tmp_path / "bank.yaml").write_text("categories: {Fall: {anomaly: [a], normal: [b]}}")
    check(tmp_path / "bank.yaml")
    assert [encoder.model for encoder in fetched_encoders] == [model]
    assert capsys.readouterr().out.startswith(f"Encoder: {model} ")
