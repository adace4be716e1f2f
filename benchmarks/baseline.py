"""Embedding as research code does it, at its best."""

from pathlib import Path

import numpy as np
import open_clip
import torch
from PIL import Image

from benchmarks.measurement import CORES, measure_median_seconds
from nova_vad.encoder.weights import Weights

BATCH_SIZE = 32


class Baseline:
    """decord, open_clip's PIL transform, and batches of 32 in fp32 or under autocast."""

    def __init__(self, weights: Weights) -> None:
        self.device = "cuda" if torch.cuda.is_available() else "cpu"
        self.model, self.transform = open_clip.create_model_from_pretrained(
            weights.model, weights.pretrained, device=self.device
        )
        self.model.eval()
        torch.set_num_threads(CORES)
        batch = torch.stack([self.transform(Image.new("RGB", (320, 240)))] * BATCH_SIZE)
        trials = {
            mode: lambda mode=mode: self._encode(batch, mode) for mode in ("fp32", "autocast")
        }
        seconds = measure_median_seconds(trials, repeats=3)
        self.mode = min(seconds, key=seconds.__getitem__)

    def embed(self, video: Path) -> np.ndarray:
        import decord  # after torch has set CUDA up, or the process may crash

        torch.set_num_threads(CORES)
        reader, embeddings = decord.VideoReader(str(video)), []
        for start in range(0, len(reader), BATCH_SIZE):
            frames = reader.get_batch(range(start, min(start + BATCH_SIZE, len(reader)))).asnumpy()
            batch = torch.stack([self.transform(Image.fromarray(frame)) for frame in frames])
            embeddings.append(self._encode(batch, self.mode))
        return np.concatenate(embeddings)

    def _encode(self, batch: torch.Tensor, mode: str) -> np.ndarray:
        with torch.inference_mode(), torch.autocast(self.device, enabled=mode == "autocast"):
            return self.model.encode_image(batch.to(self.device), True).float().cpu().numpy()
