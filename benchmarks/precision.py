"""Autocast against casting the whole image tower: the error of each, relative to fp32."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch.utils._python_dispatch import TorchDispatchMode

from benchmarks.accuracy import compute_relative_error
from benchmarks.measurement import Figures, Setup
from nova_vad.datasets.videos import find_videos
from nova_vad.encoder.image_encoder import DTYPES
from nova_vad.encoder.model import load_model
from nova_vad.encoder.preprocess import Preprocess
from nova_vad.encoder.sentences import SentenceEncoder
from nova_vad.encoder.weights import Weights, fetch_weights
from nova_vad.method.arrays import Array
from nova_vad.method.motion import find_neighbours, sample_frames
from nova_vad.resources import get_shipped_bank_path
from nova_vad.scoring.encoded_bank import encode_bank
from nova_vad.scoring.samples import sample_video
from nova_vad.scoring.video_scorer import VideoScorer
from nova_vad.settings import EncoderSettings, Method
from nova_vad.video.decoding import count_frames, decode

SHORT_VIDEOS = ["RoadAccidents002*", "RoadAccidents017*"]
VARIANTS = [(precision, mode) for precision in ("bf16", "fp16") for mode in ("cast", "autocast")]
METHOD = Method()


class Fp16ProductsInFp32(TorchDispatchMode):
    """Accumulate the linear layers' fp16 products in fp32, as a GPU does.

    A CPU without fp16 instructions does the same, but four times as slowly.
    """

    def __torch_dispatch__(self, function: Any, types: Any, args: Any = (), kwargs: Any = None):
        is_linear_on_cpu = function is torch.ops.aten.addmm.default and args[0].is_cpu
        if is_linear_on_cpu and args[0].dtype == torch.float16:
            return function(*(tensor.float() for tensor in args)).half()
        return function(*args, **kwargs or {})


def compare_autocast_with_casting(setup: Setup) -> Figures:
    """Each video's frames of fast mode are encoded on the GPU if there is one, else on the CPU."""
    if setup.videos:
        videos = find_videos([setup.videos])
    else:
        videos = find_videos([setup.data / "ucf-sample/videos"], include=SHORT_VIDEOS)
    weights = fetch_weights(EncoderSettings(model=setup.prepare_model()))
    bank = encode_bank(get_shipped_bank_path("surveillance"), SentenceEncoder(weights), METHOD)
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    preprocess = Preprocess(load_model(weights).visual.preprocess_cfg, torch.device("cpu"))
    figures: Figures = {"model": setup.model, "device": device.type}
    for name, path in videos.items():
        frame_count = count_frames(path)
        images = _read_images(path, frame_count, preprocess)
        embeddings = {
            variant: _encode_images(weights, images, device, *variant)
            for variant in [("fp32", "cast"), *VARIANTS]
        }
        curves = {}
        for variant, rows in embeddings.items():
            by_frame = np.zeros((frame_count, rows.shape[1]), rows.dtype)
            by_frame[list(images)] = rows
            samples = sample_video(name, by_frame.__getitem__, frame_count, 30, METHOD, fast=True)
            curves[variant] = VideoScorer(samples, bank).compute_curve(METHOD)
        exact_rows, exact_curve = embeddings["fp32", "cast"], curves["fp32", "cast"]
        figures[name] = {"images": len(images)} | {
            " ".join(variant): {
                "embedding_error": compute_relative_error(embeddings[variant], exact_rows),
                "score_error": compute_relative_error(curves[variant], exact_curve),
            }
            for variant in VARIANTS
        }
    return figures


def _read_images(path: Path, frame_count: int, preprocess: Preprocess) -> dict[int, torch.Tensor]:
    """Return the model's input for each frame of fast mode, in the order of their indices."""
    centres = sample_frames(frame_count, METHOD.stride)
    selected = set(np.hstack(find_neighbours(centres, METHOD.motion_distance, frame_count)))
    return {
        index: preprocess.normalize(preprocess.resize(torch.from_numpy(frame.to_rgb())[None]))
        for index, frame in enumerate(decode(path))
        if index in selected
    }


def _encode_images(
    weights: Weights,
    images: Mapping[int, torch.Tensor],
    device: torch.device,
    precision: str,
    mode: str,
) -> Array:
    is_autocast, dtype = mode == "autocast", DTYPES[precision]
    tower_dtype = torch.float32 if is_autocast else dtype
    tower = load_model(weights).visual.to(device, tower_dtype)
    with torch.autocast(device.type, dtype, enabled=is_autocast), Fp16ProductsInFp32():
        batches = torch.cat(list(images.values())).split(8)
        features = torch.cat([tower(batch.to(device, tower_dtype)) for batch in batches])
    return torch.nn.functional.normalize(features.float(), dim=-1).cpu().numpy()
