"""The image tower on a GPU: pinned memory, resizing on the device, and compiling for long jobs."""

import logging
from concurrent.futures import Future
from typing import override

import numpy as np
import torch

from nova_vad.encoder.image_encoder import ImageEncoder, InputImage
from nova_vad.encoder.weights import Weights
from nova_vad.errors import NovaError
from nova_vad.method.arrays import Array

MAX_BATCH_SIZE = 128
MAX_BATCH_BYTES = 64 * 2**20  # of decoded frames, so that 4K needs little more memory than 240p
# An unmeasured estimate of where timm's published speedup of 1.5× amortizes the compilation.
MIN_FRAMES_TO_COMPILE = 100_000
logger = logging.getLogger(__name__)


class CudaEncoder(ImageEncoder):
    """Encodes one batch at a time on a GPU, and halves the batch size when memory runs out.

    Args:
        weights: The model to load.
        precision: A key of `DTYPES`, or "auto" for bf16 where it is native and fp16 elsewhere.
        thread_count: The job's CPU threads. All but one are left for decoding.
        device: The GPU.
        frame_count: The estimated number of frames to encode, which decides on `torch.compile`.
    """

    def __init__(
        self,
        weights: Weights,
        precision: str,
        thread_count: int,
        device: torch.device,
        frame_count: int,
    ) -> None:
        if precision == "auto":
            has_native_bf16 = torch.cuda.is_bf16_supported(including_emulation=False)
            precision = "bf16" if has_native_bf16 else "fp16"
        super().__init__(weights, precision, device, worker_count=1, threads_per_worker=1)
        self.decoder_threads = max(1, thread_count - 1)
        self.max_chunk_size = MAX_BATCH_SIZE
        self._eager_tower = self.model.visual
        if frame_count >= MIN_FRAMES_TO_COMPILE:
            self.model.visual = torch.compile(self._eager_tower, dynamic=True)

    @property
    @override
    def device_name(self) -> str:
        """The GPU's product name."""
        return torch.cuda.get_device_name(self.device)

    @override
    def get_batch_size(self, image: InputImage) -> int:
        """See `ImageEncoder.get_batch_size`. The size is limited by `MAX_BATCH_BYTES`."""
        return max(2, min(MAX_BATCH_SIZE, MAX_BATCH_BYTES // image.rgb.nbytes))

    @override
    def submit(self, images: list[InputImage]) -> Future[Array]:
        """See `ImageEncoder.submit`. The calling thread copies `images` to pinned memory."""
        shape = (len(images), *images[0].rgb.shape)
        with self._select_device():
            batch = torch.empty(shape, dtype=torch.uint8, pin_memory=self.device.type == "cuda")
        np.stack([image.rgb for image in images], out=batch.numpy())
        return self._executor.submit(self._encode_batch, batch, images[0].pixel_aspect)

    def _encode_batch(self, batch: torch.Tensor, pixel_aspect: float) -> Array:
        while True:
            try:
                chunks = batch.split(self.max_chunk_size)
                return np.concatenate([self._encode_chunk(chunk, pixel_aspect) for chunk in chunks])
            except torch.OutOfMemoryError as error:
                self.max_chunk_size = min(self.max_chunk_size, len(batch)) // 2
                if not self.max_chunk_size:
                    raise NovaError(
                        f"{self.device} ran out of memory at batch size 1. Free the GPU, or "
                        "select another with CUDA_VISIBLE_DEVICES."
                    ) from error
                logger.info("The GPU ran out of memory; trying batches of %d", self.max_chunk_size)
            except torch._dynamo.exc.TorchDynamoException as error:
                logger.info("Continuing without torch.compile, which failed: %.200s", error)
                self.model.visual = self._eager_tower
            torch.cuda.empty_cache()

    def _encode_chunk(self, chunk: torch.Tensor, pixel_aspect: float) -> Array:
        with self._select_device():
            device_chunk = chunk.to(self.device, non_blocking=True)
            return self._forward(self.preprocess.resize(device_chunk, pixel_aspect))

    def _select_device(self) -> torch.cuda.device:
        """The current GPU is thread-local and defaults to index 0. Index -1 is a no-op."""
        return torch.cuda.device(self.device if self.device.type == "cuda" else -1)
