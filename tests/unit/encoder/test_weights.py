import os
import subprocess
import sys

import numpy as np
import pytest

from nova_vad.encoder import sentences
from nova_vad.encoder.model import load_model
from nova_vad.encoder.weights import fetch_weights, get_encoder_identity, write_weights
from nova_vad.errors import NovaError
from nova_vad.settings import EncoderSettings, get_cache_directory
from nova_vad.utils.files import compute_digest
from support.browsers import serve_without_ranges
from support.models import save_model, save_model_with_hub_tokenizer


@pytest.mark.parametrize(
    ("encoder", "message"),
    [
        ({"model": "ViT-B-16-Siglip"}, "Did you mean ViT-B-16-SigLIP"),
        ({"model": "ViT-B-32"}, "Set `encoder.pretrained` .* openai"),
        ({"model": "ViT-B-16-SigLIP", "pretrained": "meta"}, "'meta' is not .* webli"),
        ({"model": "local-dir:nowhere"}, "nowhere must contain open_clip_config.json"),
        ({"model": "local-dir:nowhere", "pretrained": "meta"}, "includes its weights"),
    ],
)
def test_invalid_name_raises_with_a_remedy(encoder, message):
    with pytest.raises(NovaError, match=message):
        fetch_weights(EncoderSettings(**encoder))


def test_missing_or_broken_weights_are_never_replaced_by_random_ones(tmp_path):
    encoder = EncoderSettings(model=save_model(tmp_path))
    checkpoint = tmp_path / "open_clip_model.safetensors"
    checkpoint.write_bytes(checkpoint.read_bytes()[:5000])
    with pytest.raises(NovaError, match="cannot be loaded"):
        load_model(fetch_weights(encoder))
    checkpoint.unlink()
    with pytest.raises(NovaError, match="and a checkpoint"):
        fetch_weights(encoder)


def test_mirror_is_reached_with_a_timeout_of_years(tmp_path, capsys):
    code = (
        "from nova_vad.encoder.weights import EncoderSettings, fetch_weights\n"
        "fetch_weights(EncoderSettings(model='ViT-B-16-SigLIP'))"
    )
    hub = {"HF_HUB_ETAG_TIMEOUT": "1500000000", "HF_HUB_CACHE": str(tmp_path / "hub")}
    with serve_without_ranges(tmp_path) as address:
        hub |= {"HF_ENDPOINT": address, "XDG_CACHE_HOME": str(tmp_path)}
        subprocess.run([sys.executable, "-c", code], env=os.environ | hub)
    assert "HEAD /timm/ViT-B-16-SigLIP/" in capsys.readouterr().err  # the server's log


@pytest.fixture
def checkpoint(tmp_path):
    (tmp_path / "mine.pt").write_bytes(b"never loaded")
    return str(tmp_path / "mine.pt")


def test_checkpoint_file_uses_the_config_common_to_all_tags(checkpoint):
    mobile = fetch_weights(EncoderSettings(model="MobileCLIP-B", pretrained=checkpoint))
    assert (mobile.preprocess["mean"], mobile.preprocess["interpolation"]) == ([0] * 3, "bilinear")
    resnet = fetch_weights(EncoderSettings(model="RN50", pretrained=checkpoint))
    assert resnet.architecture["quick_gelu"]
    assert not resnet.is_paper_encoder


def test_checkpoint_file_is_rejected_if_the_tags_differ(checkpoint):
    with pytest.raises(NovaError, match=r"differ in quick_gelu.*`ViT-B-16-quickgelu`"):
        fetch_weights(EncoderSettings(model="ViT-B-16", pretrained=checkpoint))
    quick_gelu_weights = fetch_weights(
        EncoderSettings(model="ViT-B-16-quickgelu", pretrained=checkpoint)
    )
    assert quick_gelu_weights.architecture["quick_gelu"]


def test_cache_of_an_older_resolver_is_ignored(checkpoint, tiny_weights):
    encoder = EncoderSettings(model="MobileCLIP-B", pretrained=checkpoint)
    identity = {key: get_encoder_identity(encoder)[key] for key in ("model", "pretrained", "files")}
    write_weights(
        get_cache_directory() / "encoders" / f"{compute_digest(identity)}.json", tiny_weights
    )
    assert fetch_weights(encoder).model == "MobileCLIP-B"


def test_tokenizer_is_rejected_until_its_vocabulary_is_restored(tmp_path):
    encoder = EncoderSettings(model=save_model_with_hub_tokenizer(tmp_path))
    original_files = {path: path.read_bytes() for path in tmp_path.glob("tokenizer*")}
    (tmp_path / "tokenizer.json").unlink()
    (tmp_path / "tokenizer_config.json").write_text('{"tokenizer_class": "T5Tokenizer"}')
    with pytest.raises(NovaError, match="lacks its vocabulary"):
        fetch_weights(encoder)
    for path, content in original_files.items():
        path.write_bytes(content)
    assert fetch_weights(encoder).token_limit == 31


def test_cached_sentences_do_not_import_torch(tiny_weights, tmp_path):
    sentences.SentenceEncoder(tiny_weights).encode(["a dog", "a cat"])
    write_weights(tmp_path / "encoder.json", tiny_weights)
    code = (
        "import sys\n"
        "from nova_vad.encoder import sentences, weights\n"
        "encoder = sentences.SentenceEncoder(weights.read_weights('encoder.json'))\n"
        "print(encoder.encode(['a cat']).shape, encoder.count_tokens(['a dog']),"
        " 'torch' in sys.modules)"
    )
    output = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True)
    assert output == "(1, 32) [2] False\n"


def test_sentence_cache_survives_damage_and_merging(tiny_weights, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setattr(sentences, "MAX_CACHE_FILES", 2)
    words, encoder = ["one", "two", "three"], sentences.SentenceEncoder(tiny_weights)
    expected = np.concatenate([encoder.encode([word]) for word in words])
    next(tmp_path.rglob("*.npz")).write_bytes(b"PK\x03\x04 cut short")
    np.testing.assert_array_equal(sentences.SentenceEncoder(tiny_weights).encode(words), expected)
    assert len(list(tmp_path.rglob("*.npz"))) == 2
