"""Throughput with a zero-cost encoder: the upper bound for any GPU."""

from concurrent.futures import Future
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import av
import numpy as np

from benchmarks.embedding import FAST, FULL, embed_uncached
from benchmarks.measurement import CORES, Figures, Setup, measure_median_seconds
from benchmarks.video_size import write_rescaled_sample
from nova_vad.encoder.image_encoder import InputImage
from nova_vad.method.arrays import Array

FRAMES = 300


class ZeroCostEncoder:
    """Accepts 1080p frames as the GPU encoder does, and returns immediately."""

    decoder_threads, queue_length = max(1, CORES - 1), 3
    precision, device_name, device = "fp16", "nothing", SimpleNamespace(type="none")
    preprocess = SimpleNamespace(size=(1, 1))
    weights = SimpleNamespace(
        image_key="0" * 16, model="none", pretrained=None, sha256="", preprocess={}
    )

    def get_batch_size(self, image: InputImage) -> int:
        return 10

    def submit(self, images: list[InputImage]) -> Future[Array]:
        future: Future[Array] = Future()
        future.set_result(np.full((len(images), 1024), 1 / 32, np.float16))
        return future


def compare_with_decoding(setup: Setup) -> Figures:
    """The ratios are to bare decoding with the threads that a GPU job has for it."""
    clip, encoder = write_rescaled_sample(setup, 1920, 1080, FRAMES), ZeroCostEncoder()
    calls = {
        "bare": partial(_decode, clip, encoder.decoder_threads),
        "bare_on_all_cores": partial(_decode, clip, CORES),
        "full": partial(embed_uncached, clip, FULL, encoder),
        "fast": partial(embed_uncached, clip, FAST, encoder),
    }
    encoded = int(calls["full"]().encoded.sum())  # also warms up
    seconds = measure_median_seconds(calls, setup.repeats)
    return {
        "frames": FRAMES,
        "frames_converted": encoded,
        "decoder_threads": encoder.decoder_threads,
        **{f"{side}_fps": round(FRAMES / value, 1) for side, value in seconds.items()},
        **{f"{side}_ratio": round(seconds["bare"] / seconds[side], 2) for side in ("full", "fast")},
    }


def _decode(clip: Path, threads: int) -> None:
    with av.open(clip) as container:
        stream = container.streams.video[0]
        stream.codec_context.thread_count, stream.codec_context.thread_type = threads, "AUTO"
        for _ in container.decode(stream):
            pass
