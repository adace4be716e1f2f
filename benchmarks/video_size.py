"""How memory and speed depend on a video's length and resolution."""

import itertools
import shutil
import sys
from functools import partial
from pathlib import Path

import av

from benchmarks.embedding import FULL, embed_uncached
from benchmarks.inputs import write_video
from benchmarks.measurement import (
    CORES,
    Figures,
    Setup,
    measure_median_seconds,
    measure_peak_megabytes,
)
from nova_vad.encoder.devices import load_image_encoder
from nova_vad.encoder.weights import fetch_weights
from nova_vad.settings import EncoderSettings
from nova_vad.video.decoding import decode

FRAMES = 120
CLIPS = {
    "240p": (320, 240, FRAMES),
    "240p, ten times as long": (320, 240, 10 * FRAMES),
    "1080p": (1920, 1080, FRAMES),
    "4K": (3840, 2160, FRAMES),
}
EMBED_SCRIPT = """
import sys
from pathlib import Path
from nova_vad.embedding.embedder import Embedder
from nova_vad.embedding.lookup_cache import LookupCache
from nova_vad.encoder.weights import fetch_weights
from nova_vad.settings import EncoderSettings
from nova_vad.store.directory import Store
from nova_vad.store.spec import EmbeddingSpec
model, video, store, cores = sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3]), int(sys.argv[4])
weights = fetch_weights(EncoderSettings(model=model))
embedder = Embedder(Store(store), weights, EmbeddingSpec(), LookupCache(store), cores)
assert embedder.embed({"video": video})[0]
"""


def measure_memory_and_speed(setup: Setup) -> Figures:
    directory = setup.work / "video-size"
    clips = {name: write_rescaled_sample(setup, *shape) for name, shape in CLIPS.items()}
    weights = fetch_weights(EncoderSettings(model=setup.prepare_model()))

    memory = {}
    for name, clip in clips.items():
        shutil.rmtree(directory / "store", ignore_errors=True)
        arguments = [weights.model, clip, directory / "store", CORES]
        memory[name] = measure_peak_megabytes(
            [sys.executable, "-c", EMBED_SCRIPT, *map(str, arguments)]
        )

    encoder = load_image_encoder(weights, "auto", CORES, FRAMES)
    calls = {
        name: partial(embed_uncached, clips[name], FULL, encoder)
        for name in ("240p", "1080p", "4K")
    }
    encoded = {name: int(call().encoded.sum()) for name, call in calls.items()}
    seconds = measure_median_seconds(calls, setup.repeats)
    return {
        "peak_mb": memory,
        "encoded_fps": {name: round(encoded[name] / seconds[name], 1) for name in calls},
    }


def write_rescaled_sample(
    setup: Setup, width: int, height: int, frame_count: int, suffix: str = ".mp4"
) -> Path:
    """Real footage at another size and length, cached for later runs."""
    (source,) = setup.data.glob("ucf-sample/videos/*/RoadAccidents002*")
    path = setup.work / "video-size" / f"{height}p-{frame_count}{suffix}"
    if not path.exists():
        frames = itertools.islice(
            itertools.cycle(frame.raw for frame in decode(source)), frame_count
        )
        arrays = (frame.to_ndarray(format="rgb24", width=width, height=height) for frame in frames)
        write_video(path, (av.VideoFrame.from_ndarray(pixels, "rgb24") for pixels in arrays))
    return path
