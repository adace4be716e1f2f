import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import open_clip
import pytest
import torch
from safetensors.torch import load_file

from nova_vad.encoder import model, text_tower
from nova_vad.encoder.sentences import SentenceEncoder
from nova_vad.encoder.text_tower import load_text_tower
from nova_vad.encoder.weights import fetch_weights, write_weights
from nova_vad.settings import EncoderSettings
from support.models import save_model, save_model_with_hub_tokenizer

TEXTS = ["A man's DOG: 犬!", "car " * 50, *(f"a walk {'a ' * n}" for n in range(15))]


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return tmp_path / "cache"


def assert_matches_open_clip(tower, name):
    reference_model, tokenizer = open_clip.create_model(name).eval(), open_clip.get_tokenizer(name)
    with torch.inference_mode():
        expected = reference_model.encode_text(tokenizer(TEXTS), normalize=True).numpy()
    np.testing.assert_allclose(tower.encode(TEXTS), expected, atol=1e-5)
    assert tower.count_tokens(TEXTS) == [len(tokenizer.encode(text)) for text in TEXTS]


@pytest.mark.parametrize("save", [save_model, save_model_with_hub_tokenizer])
def test_exported_tower_matches_open_clip(tmp_path, monkeypatch, save):
    weights = fetch_weights(EncoderSettings(model=save(tmp_path / "model")))
    load_text_tower(weights)
    monkeypatch.setattr(model, "load_model", None)
    assert_matches_open_clip(load_text_tower(weights), weights.model)


def test_tower_that_cannot_be_exported_still_works(tmp_path):
    name = save_model(tmp_path / "model")
    checkpoint = tmp_path / "model" / "open_clip_model.safetensors"
    torch.save(load_file(checkpoint), checkpoint.with_name("open_clip_pytorch_model.bin"))
    checkpoint.unlink()
    for _ in range(2):
        assert_matches_open_clip(load_text_tower(fetch_weights(EncoderSettings(model=name))), name)


def test_damaged_export_is_replaced_and_then_avoids_the_slow_imports(tiny_weights, cache):
    load_text_tower(tiny_weights)
    next(cache.rglob("*.pt")).write_bytes(b"PK\x03\x04 cut short")
    load_text_tower(tiny_weights)
    write_weights(cache / "encoder.json", tiny_weights)
    code = (
        "import sys\n"
        "from nova_vad.encoder import sentences, weights\n"
        "sentences.SentenceEncoder(weights.read_weights('encoder.json')).encode(['a cat'])\n"
        "print({'open_clip', 'timm', 'torchvision', 'transformers'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], cwd=cache, text=True) == "set()\n"


def test_threads_share_an_encoder_that_was_warmed_up(tiny_weights, monkeypatch):
    encoder, thread_count = SentenceEncoder(tiny_weights), torch.get_num_threads()
    encoder.warm_up()
    expected = load_text_tower(tiny_weights).encode(TEXTS)
    monkeypatch.setattr("nova_vad.encoder.text_tower.load_text_tower", None)
    with ThreadPoolExecutor(4) as executor:
        results = list(executor.map(lambda n: encoder.encode(TEXTS[n : n + 3]), range(12)))
    for n, result in enumerate(results):
        np.testing.assert_allclose(result, expected[n : n + 3], atol=1e-5)
    assert torch.get_num_threads() == thread_count


def test_a_long_call_logs_its_progress(tiny_weights, monkeypatch):
    tower, messages = load_text_tower(tiny_weights), []
    monkeypatch.setattr(text_tower, "PROGRESS_INTERVAL_S", 0)
    monkeypatch.setattr(text_tower.logger, "info", lambda text, *args: messages.append(text % args))
    tower.encode(["a walk"] * 40)
    assert messages == ["Encoded 16 of 40 sentences", "Encoded 32 of 40 sentences"]
