"""A dataset with a benchmark's video names and lengths, tiny frames and synthetic embeddings."""

import csv
import re
import shutil
from concurrent.futures import Future
from itertools import repeat
from pathlib import Path
from types import SimpleNamespace

import av
import numpy as np
import torch

from benchmarks.inputs import write_video
from nova_vad.embedding.embedder import Embedder
from nova_vad.embedding.lookup_cache import LookupCache
from nova_vad.encoder.image_encoder import ImageEncoder, InputImage
from nova_vad.encoder.weights import Weights
from nova_vad.method.arrays import Array, normalize_vectors
from nova_vad.store.directory import Store
from nova_vad.store.spec import EmbeddingSpec
from nova_vad.utils.files import write_text

FRAME_SIDE_PIXELS = 16
BATCH_SIZE = 2000
SCENE_COUNT, SCENE_FRAMES = 100, 200
NOISE_SCALE = 0.15  # gives about as much motion as real video has


class SyntheticEncoder(ImageEncoder):
    """Loads no model, and returns consecutive rows of a fixed cycle of noisy scenes."""

    def __init__(self, weights: Weights) -> None:
        self.weights, self.precision, self.device = weights, "bf16", torch.device("cpu")
        self.preprocess = SimpleNamespace(size=(FRAME_SIDE_PIXELS, FRAME_SIDE_PIXELS))
        self.queue_length = 1  # batches are submitted in order
        generator, width = np.random.default_rng(0), weights.architecture["embed_dim"]
        scenes = generator.normal(size=(SCENE_COUNT, width)).repeat(SCENE_FRAMES, axis=0)
        scenes += NOISE_SCALE * generator.normal(size=scenes.shape)
        self._embeddings = normalize_vectors(scenes).astype(np.float16)
        self._next_row = 0

    def get_batch_size(self, image: InputImage) -> int:
        return BATCH_SIZE

    def submit(self, images: list[InputImage]) -> Future[Array]:
        rows = self._next_row + np.arange(len(images))
        self._next_row += len(images)
        future: Future[Array] = Future()
        future.set_result(self._embeddings.take(rows, axis=0, mode="wrap"))
        return future


def read_frame_counts(annotations: Path) -> dict[str, int]:
    """Read the frame-counts.csv beside a benchmark's annotation file."""
    with annotations.with_name("frame-counts.csv").open() as file:
        return {row["video"]: int(row["frames"]) for row in csv.DictReader(file)}


def build_dataset(directory: Path, annotations: Path, weights: Weights) -> Path:
    """Write `videos/`, `store/` and `labels.txt` to `directory`, once, and return it.

    `annotations` is a benchmark's annotation file, with frame-counts.csv beside it.
    """
    if (directory / "labels.txt").exists():
        return directory
    shutil.rmtree(directory, ignore_errors=True)
    generator, videos = np.random.default_rng(0), {}
    for name, frame_count in read_frame_counts(annotations).items():
        # Random pixels give videos of equal length different digests, and so separate entries.
        pixels = generator.integers(0, 256, (FRAME_SIDE_PIXELS, FRAME_SIDE_PIXELS, 3), np.uint8)
        frame = av.VideoFrame.from_ndarray(pixels, "rgb24").reformat(format="yuv420p")
        videos[name] = directory / "videos" / f"{name.removesuffix('.mp4')}.mp4"
        write_video(videos[name], repeat(frame, frame_count), "ultrafast")
    store, cache = Store(directory / "store"), LookupCache(directory / "lookup-cache")
    spec = EmbeddingSpec(skip_repeats=False)
    embedder = Embedder(store, weights, spec, cache, 1, encoder=SyntheticEncoder(weights))
    _, failures = embedder.embed(videos)
    if failures:
        raise RuntimeError(f"Failed to embed the synthetic videos in {directory}: {failures}")
    write_text(directory / "labels.txt", annotations.read_text().strip() + "\n")
    return directory


def replicate_dataset(source: Path, directory: Path, copy_count: int) -> Path:
    """Hard-link each video of `source` `copy_count` times, once. Copies share a store entry."""
    if (directory / "labels.txt").exists():
        return directory
    shutil.rmtree(directory, ignore_errors=True)
    (directory / "videos").mkdir(parents=True)
    (directory / "store").symlink_to(source / "store")
    prefixes = [f"copy{index}-" if index else "" for index in range(copy_count)]
    for video in (source / "videos").iterdir():
        for prefix in prefixes:
            (directory / "videos" / (prefix + video.name)).hardlink_to(video)
    labels = (source / "labels.txt").read_text()
    copies = (re.sub(r"(?m)^(?=\S)", prefix, labels) for prefix in prefixes)
    write_text(directory / "labels.txt", "".join(copies))
    return directory
