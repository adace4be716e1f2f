"""The image tower, behind one interface for every device."""

from abc import ABC, abstractmethod
from concurrent.futures import Future, ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray

from nova_vad.encoder.model import load_model
from nova_vad.encoder.preprocess import Preprocess
from nova_vad.encoder.weights import Weights
from nova_vad.errors import NovaError
from nova_vad.method.arrays import Array

DTYPES = {"fp32": torch.float32, "bf16": torch.bfloat16, "fp16": torch.float16}


class InputImage(NamedTuple):
    """A decoded frame before preprocessing.

    Attributes:
        rgb: The pixels, of shape (H, W, 3).
        pixel_aspect: The displayed width of a pixel divided by its displayed height.
    """

    rgb: NDArray[np.uint8]
    pixel_aspect: float = 1


class ImageEncoder(ABC):
    """Encodes batches on worker threads, so that the caller can decode the next ones meanwhile.

    Args:
        weights: The model to load.
        precision: A key of `DTYPES`.
        device: The device that runs the image tower.
        worker_count: The number of batches that are encoded concurrently.
        threads_per_worker: The number of torch threads for one batch.

    Attributes:
        decoder_threads: The number of threads that this encoder leaves for video decoding.
        queue_length: The maximum number of batches in flight, which bounds the frames in memory.

    Raises:
        NovaError: If the checkpoint fails to load.
    """

    decoder_threads = 1

    def __init__(
        self,
        weights: Weights,
        precision: str,
        device: torch.device,
        worker_count: int,
        threads_per_worker: int,
    ) -> None:
        self.weights = weights
        self.precision = precision
        self.device = device
        self.dtype = DTYPES[precision]
        self.model = load_model(weights)
        self.model.visual.to(device, self.dtype)
        self.preprocess = Preprocess(self.model.visual.preprocess_cfg, device)
        self.queue_length = worker_count + 2
        self._executor = ThreadPoolExecutor(
            worker_count, initializer=_set_thread_count, initargs=(threads_per_worker,)
        )

    @property
    def device_name(self) -> str:
        """The device as it is named in logs and in an entry's provenance."""
        return "CPU"

    @abstractmethod
    def get_batch_size(self, image: InputImage) -> int:
        """Choose the batch size for one resolution.

        Args:
            image: An image of that resolution.

        Returns:
            The maximum number of such images in one call of `submit`.
        """

    @abstractmethod
    def submit(self, images: list[InputImage]) -> Future[Array]:
        """Start encoding a batch.

        Args:
            images: B images of one resolution and pixel aspect ratio.

        Returns:
            A future of the unit embeddings in fp16, of shape (B, D). It raises `NovaError` if
            the model's output is not finite or the device has no memory for one image.
        """

    def _forward(self, resized_images: torch.Tensor) -> Array:
        with torch.inference_mode():
            inputs = self.preprocess.normalize(resized_images).to(self.dtype)
            features = self.model.encode_image(inputs)
            embeddings = torch.nn.functional.normalize(features.float(), dim=-1).cpu().numpy()
        if not np.isfinite(embeddings).all():
            raise NovaError(
                f"encoder.model={self.weights.model!r} returned NaN or infinite values in "
                f"{self.precision}. Set `encoder.precision: fp32`, or check the weights."
            )
        return embeddings.astype(np.float16)


def _set_thread_count(thread_count: int) -> None:
    # Trigger torch's lazy per-thread initialization, which would otherwise reset the count later.
    torch.get_num_threads()
    torch.set_num_threads(thread_count)
