"""The optimized encoders against open_clip's reference implementation."""

from types import FunctionType

import numpy as np
import open_clip
import pytest
import torch
from PIL import Image

from nova_vad.encoder import cuda
from nova_vad.encoder.cpu import CpuEncoder
from nova_vad.encoder.image_encoder import InputImage
from nova_vad.encoder.preprocess import Preprocess
from nova_vad.encoder.sentences import SentenceEncoder
from nova_vad.encoder.weights import fetch_weights
from nova_vad.errors import NovaError
from nova_vad.settings import EncoderSettings
from support.models import SQUASH, TINY, save_architecture, save_model
from support.videos import make_moving_frames

CPU = torch.device("cpu")
needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")
DEVICES = ["cpu", pytest.param("cuda", marks=needs_gpu)]
IMAGES = [InputImage(frame) for frame in make_moving_frames(5, (160, 120))]


def encode_with_open_clip(model_name, input_images, sentences=("a street",)):
    model, _, transform = open_clip.create_model_and_transforms(model_name)
    batch = torch.stack([transform(Image.fromarray(image.rgb)) for image in input_images])
    tokens = open_clip.get_tokenizer(model_name)(list(sentences))
    with torch.inference_mode():
        model.eval()
        return model.encode_image(batch, True).numpy(), model.encode_text(tokens, True).numpy()


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("resize_mode", ["squash", "shortest", "longest"])
@pytest.mark.parametrize("interpolation", ["bilinear", "bicubic"])
@pytest.mark.parametrize("size", [(320, 240), (45, 101), (20, 11)])
def test_preprocessing_matches_open_clips(device, resize_mode, interpolation, size):
    config = SQUASH | {"resize_mode": resize_mode, "interpolation": interpolation, "fill_color": 0}
    (frame,) = make_moving_frames(1, size)
    expected = open_clip.image_transform(32, False, **config)(Image.fromarray(frame))
    preprocess = Preprocess(config | {"size": 32}, torch.device(device))
    actual = preprocess.normalize(preprocess.resize(torch.from_numpy(frame)[None].to(device)))
    assert (actual[0].cpu() - expected).abs().mean() < 1 / 255


def test_non_square_pixels_are_cropped_as_displayed():
    config = SQUASH | {"resize_mode": "shortest", "size": 16, "fill_color": 0}
    preprocess, (frame,) = Preprocess(config, CPU), make_moving_frames(1, (64, 48))
    stored = torch.from_numpy(frame)[None]
    displayed = preprocess.resize(stored.repeat_interleave(2, dim=2)).float()
    assert (preprocess.resize(stored, pixel_aspect=2) - displayed).abs().mean() < 1


@pytest.mark.parametrize(("precision", "tolerance"), [("fp32", 2e-3), ("bf16", 2e-2)])
def test_packed_timm_layers_match_open_clip(tmp_path, precision, tolerance):
    tower = {"timm_model_name": "test_vit", "timm_pool": "token", "image_size": 160}
    name = save_model(tmp_path, TINY | {"vision_cfg": tower})
    encoder = CpuEncoder(fetch_weights(EncoderSettings(model=name)), precision, thread_count=2)
    actual = encoder.submit(IMAGES).result()
    np.testing.assert_allclose(actual, encode_with_open_clip(name, IMAGES)[0], atol=tolerance)


@pytest.mark.system
def test_default_architecture_matches_open_clip(tmp_path):
    """PE-Core-L-14-336 in full size, with random weights."""
    name = save_architecture(tmp_path, "PE-Core-L-14-336")
    try:
        weights = fetch_weights(EncoderSettings(model=name))
        sentences = ["a man falls", "word " * 40]
        images, texts = encode_with_open_clip(name, IMAGES[:1], sentences)
        actual = CpuEncoder(weights, "auto", thread_count=2).submit(IMAGES[:1]).result()
        assert actual.shape == (1, 1024)
        assert actual[0] @ images[0] > 0.999
        encoder = SentenceEncoder(weights)
        np.testing.assert_allclose(encoder.encode(sentences), texts, atol=1e-5)
        assert isinstance(encoder._tower.forward, FunctionType)  # exported, not open_clip's module
        assert weights.is_paper_encoder
        assert (encoder.token_limit, encoder.count_tokens(sentences)) == (30, [3, 40])
    finally:
        (tmp_path / "open_clip_model.safetensors").unlink()


@pytest.mark.parametrize("device", DEVICES)
def test_batches_back_off_when_memory_runs_out(tiny_weights, device):
    encoder = cuda.CudaEncoder(tiny_weights, "fp32", 2, torch.device(device), frame_count=5)
    memory_limit = {"frames": 2}

    def allocate(module, inputs):
        if len(inputs[0]) > memory_limit["frames"]:
            raise torch.OutOfMemoryError

    encoder.model.visual.register_forward_pre_hook(allocate)
    actual = encoder.submit(IMAGES).result()
    np.testing.assert_allclose(
        actual, encode_with_open_clip(tiny_weights.model, IMAGES)[0], atol=1e-2
    )
    assert encoder.max_chunk_size == 2
    memory_limit["frames"] = 0
    with pytest.raises(NovaError, match="out of memory at batch size 1"):
        encoder.submit(IMAGES).result()


def test_encoding_continues_if_compilation_fails(tiny_weights, monkeypatch, caplog):
    def fail_compilation(graph, inputs):
        raise RuntimeError("no compiler")

    original_compile = torch.compile
    monkeypatch.setattr(
        torch, "compile", lambda m, **_: original_compile(m, backend=fail_compilation)
    )
    encoder = cuda.CudaEncoder(tiny_weights, "fp32", 2, CPU, cuda.MIN_FRAMES_TO_COMPILE)
    with caplog.at_level("INFO"):
        assert encoder.submit(IMAGES).result().shape == (5, 32)
    assert "without torch.compile" in caplog.text


@needs_gpu
@pytest.mark.parametrize("frames", [5, cuda.MIN_FRAMES_TO_COMPILE])
def test_gpu_matches_the_cpu_with_and_without_compiling(tiny_weights, frames):
    encoder = cuda.CudaEncoder(tiny_weights, "auto", 2, torch.device("cuda"), frames)
    actual = encoder.submit(IMAGES).result()
    np.testing.assert_allclose(
        actual, encode_with_open_clip(tiny_weights.model, IMAGES)[0], atol=3e-2
    )
