"""The image tower on a CPU: one frame per core at a time, which keeps activations in cache."""

import math
from concurrent.futures import Future
from functools import partial
from typing import override

import torch
from timm.layers import Mlp

from nova_vad.encoder.image_encoder import ImageEncoder, InputImage
from nova_vad.encoder.onednn import has_onednn
from nova_vad.encoder.weights import Weights
from nova_vad.method.arrays import Array

MAX_WORKERS = 16  # more would contend for the GIL, so extra threads are divided among these
TYPICAL_TOKEN_COUNT = 256


class CpuEncoder(ImageEncoder):
    """Encodes single frames concurrently, with linear layers packed for oneDNN.

    Args:
        weights: The model to load.
        precision: A key of `DTYPES`, or "auto" for bf16 where it is native and fp32 elsewhere.
        thread_count: The job's CPU threads.
    """

    def __init__(self, weights: Weights, precision: str, thread_count: int) -> None:
        if precision == "auto":
            precision = "bf16" if _has_native_bf16() else "fp32"
        threads_per_worker = math.ceil(thread_count / MAX_WORKERS)
        worker_count = thread_count // threads_per_worker
        super().__init__(weights, precision, torch.device("cpu"), worker_count, threads_per_worker)
        self.decoder_threads = max(1, thread_count // 4)
        uses_native_bf16 = precision == "bf16" and _has_native_bf16()
        if uses_native_bf16 or (precision == "fp32" and has_onednn()):
            _pack_linear_layers(self.model.visual)
        if uses_native_bf16:
            _disable_fused_attention(self.model.visual)
        torch.set_num_threads(1)  # the caller's thread only resizes

    @override
    def get_batch_size(self, image: InputImage) -> int:
        """See `ImageEncoder.get_batch_size`. The size is always 1."""
        return 1

    @override
    def submit(self, images: list[InputImage]) -> Future[Array]:
        """See `ImageEncoder.submit`. The calling thread resizes, so no large frame is queued."""
        resized_images = [
            self.preprocess.resize(torch.from_numpy(image.rgb)[None], image.pixel_aspect)
            for image in images
        ]
        return self._executor.submit(self._forward, torch.cat(resized_images))


def _has_native_bf16() -> bool:
    """Without these instructions bf16 is emulated, and slower than fp32."""
    return bool(torch.cpu._is_avx512_bf16_supported() or torch.cpu._is_amx_tile_supported())


def _pack_linear_layers(tower: torch.nn.Module) -> None:
    """Reorder each weight for oneDNN once instead of on every call, and fuse GELU into it."""
    gelu_algorithms = {}
    for module in tower.modules():  # a parent precedes its children
        if type(module) is Mlp and type(module.fc1) is torch.nn.Linear:
            if algorithm := _get_gelu_algorithm(module.act):
                gelu_algorithms[module.fc1] = algorithm
                module.act = torch.nn.Identity()
        elif type(module) is torch.nn.Linear:
            module.forward = partial(
                torch.ops.mkldnn._linear_pointwise.default,
                W=torch.ops.mkldnn._reorder_linear_weight(module.weight, TYPICAL_TOKEN_COUNT),
                B=module.bias,
                attr="gelu" if module in gelu_algorithms else "none",
                scalars=[],
                algorithm=gelu_algorithms.get(module, ""),
            )


def _disable_fused_attention(tower: torch.nn.Module) -> None:
    """Two oneDNN matmuls in bf16 outperform flash attention at 196 tokens, and match it at 577."""
    for module in tower.modules():
        if hasattr(module, "fused_attn"):
            module.fused_attn = False


def _get_gelu_algorithm(activation: torch.nn.Module) -> str | None:
    class_name = type(activation).__name__
    if class_name == "GELUTanh":
        return "tanh"
    return getattr(activation, "approximate", "none") if class_name == "GELU" else None
