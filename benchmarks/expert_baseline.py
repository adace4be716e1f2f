"""Embedding as an expert would write it for a GPU, with no store and no skipped frames."""

from collections.abc import Callable, Iterator, Sequence
from itertools import batched
from pathlib import Path

import av
import numpy as np
import open_clip
import torch
from torch.utils.data import DataLoader, IterableDataset, get_worker_info

from nova_vad.encoder.weights import Weights
from nova_vad.utils.threads import count_usable_cores

BATCH_SIZE = 128


class FrameBatches(IterableDataset):
    """Each worker decodes its share of `videos`, and yields uint8 batches at the model's size."""

    def __init__(self, videos: Sequence[Path], size: tuple[int, int]) -> None:
        self.videos, self.size = videos, size

    def __iter__(self) -> Iterator[torch.Tensor]:
        for images in batched(self._decode_images(), BATCH_SIZE, strict=False):
            yield torch.from_numpy(np.stack(images))

    def _decode_images(self) -> Iterator[np.ndarray]:
        worker, (height, width) = get_worker_info(), self.size
        reformatter = av.video.reformatter.VideoReformatter()
        for path in self.videos[worker.id :: worker.num_workers]:
            with av.open(f"file:{path}") as container:
                stream = container.streams.video[0]
                stream.thread_type = "AUTO"
                stream.thread_count = count_usable_cores() // worker.num_workers
                for frame in container.decode(stream):
                    yield reformatter.reformat(
                        frame, width, height, "rgb24", threads=1
                    ).to_ndarray()


class ExpertBaseline:
    """A DataLoader with a decoding worker per core, pinned memory, autocast and `torch.compile`.

    Args:
        weights: The model to load.
        device: The device that normalizes and encodes the batches.
        dtype: The precision of autocast.
    """

    def __init__(self, weights: Weights, device: torch.device, dtype: torch.dtype) -> None:
        model = open_clip.create_model(weights.model, weights.pretrained, require_pretrained=True)
        config = model.visual.preprocess_cfg
        size = config["size"]
        self._size = (size, size) if isinstance(size, int) else tuple(size)
        self._mean, self._std = (
            255 * torch.tensor(config[key], device=device).view(3, 1, 1) for key in ("mean", "std")
        )
        self._tower = torch.compile(model.visual.to(device).eval(), dynamic=False)
        self._device, self._dtype = device, dtype

    def create_embed_call(self, videos: Sequence[Path]) -> Callable[[], np.ndarray]:
        """Return a function that embeds all of `videos`. Its first call starts the workers."""
        loader = DataLoader(
            FrameBatches(videos, self._size),
            batch_size=None,
            num_workers=min(count_usable_cores(), len(videos)),
            pin_memory=self._device.type == "cuda",
            persistent_workers=True,
        )
        return lambda: torch.cat([self._encode(batch) for batch in loader]).cpu().numpy()

    @torch.inference_mode()
    def _encode(self, batch: torch.Tensor) -> torch.Tensor:
        """Pad a worker's last batch, so that the tower is compiled for a single shape."""
        images = batch.to(self._device, non_blocking=True)
        if padding_count := BATCH_SIZE - len(batch):
            images = torch.cat([images, images.new_zeros(padding_count, *images.shape[1:])])
        inputs = (images.permute(0, 3, 1, 2) - self._mean) / self._std
        with torch.autocast(self._device.type, self._dtype):
            features = self._tower(inputs)[: len(batch)]
        return torch.nn.functional.normalize(features.float(), dim=-1)
