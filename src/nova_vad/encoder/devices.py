"""Choose the device for the image tower."""

import logging
import os

import torch

from nova_vad.encoder.cpu import CpuEncoder
from nova_vad.encoder.cuda import CudaEncoder
from nova_vad.encoder.gpus import acquire_gpu, find_usable_gpus
from nova_vad.encoder.image_encoder import ImageEncoder
from nova_vad.encoder.weights import Weights
from nova_vad.errors import NovaError

logger = logging.getLogger(__name__)


def load_image_encoder(
    weights: Weights, precision: str, thread_count: int, frame_count: int
) -> ImageEncoder:
    """Load the image tower on a usable GPU, or else on the CPU.

    Args:
        weights: The model to load.
        precision: "fp32", "bf16", "fp16", or "auto" to choose by device.
        thread_count: The job's CPU threads, shared between the encoder and decoding.
        frame_count: The estimated number of frames to encode.

    Returns:
        The encoder. A GPU stays reserved for it until the process exits.

    Raises:
        NovaError: If CUDA_VISIBLE_DEVICES names only unusable GPUs, the GPU has too little free
            memory, or the checkpoint fails to load.
    """
    gpu_indices, error_message = find_usable_gpus()
    is_gpu_requested = bool(os.environ.get("CUDA_VISIBLE_DEVICES"))  # Slurm sets it
    if error_message and not gpu_indices and is_gpu_requested:
        raise NovaError(
            f"The GPU allocated to this job cannot be used: {error_message}\n"
            "To embed on the CPU instead, set CUDA_VISIBLE_DEVICES to an empty value."
        )
    if error_message:
        logger.warning("Warning: a GPU stays unused, because %s", error_message)
    if not gpu_indices:
        return CpuEncoder(weights, precision, thread_count)
    device = torch.device("cuda", acquire_gpu(gpu_indices))
    try:
        torch.cuda.set_device(device)
        return CudaEncoder(weights, precision, thread_count, device, frame_count)
    except RuntimeError as error:  # CUDA initialization does not raise torch.OutOfMemoryError
        if "out of memory" not in str(error):
            raise
        raise NovaError(
            f"{device} has too little free memory to load encoder.model={weights.model!r}. "
            "Free the GPU, or choose a smaller model."
        ) from error
