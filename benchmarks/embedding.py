"""Frames per second against the baseline. Both sides have their model loaded beforehand."""

import tempfile
from functools import partial
from pathlib import Path

import torch

from benchmarks.baseline import Baseline
from benchmarks.measurement import CORES, Figures, Setup, measure_median_seconds
from nova_vad.datasets.videos import find_videos
from nova_vad.embedding.one_video import embed_video
from nova_vad.embedding.stage_timer import StageTimer
from nova_vad.embedding.video_file import read_video_file
from nova_vad.encoder.devices import load_image_encoder
from nova_vad.encoder.image_encoder import ImageEncoder
from nova_vad.encoder.weights import fetch_weights
from nova_vad.settings import EncoderSettings, Method
from nova_vad.store.directory import Store
from nova_vad.store.entry import Entry, read_entry
from nova_vad.store.spec import EmbeddingSpec
from nova_vad.video.decoding import count_frames

# The sample's other six videos were re-encoded, which changes their repeated frames.
ORIGINAL_FILES = ["Normal_Videos_*", "RoadAccidents002*", "RoadAccidents012*", "RoadAccidents017*"]
FULL, FAST, SPARSE = (
    EmbeddingSpec.from_settings(EncoderSettings(frames=mode), Method())
    for mode in ("full", "fast", "sparse")
)


def embed_uncached(video: Path, spec: EmbeddingSpec, encoder: ImageEncoder) -> Entry:
    """All that a job does for a new video: digest, decoding, inference, writing and syncing."""
    if encoder.device.type == "cpu":
        torch.set_num_threads(1)  # as the encoder left it, before the baseline changed it
    with tempfile.TemporaryDirectory() as directory:
        store, source = Store(Path(directory)), read_video_file(video)
        store.prepare_to_write()
        threads = encoder.decoder_threads
        return read_entry(embed_video(source, spec, encoder, store, StageTimer(), threads))


def compare_with_baseline(setup: Setup) -> Figures:
    if setup.videos:
        videos = find_videos([setup.videos])
    else:
        videos = find_videos([setup.data / "ucf-sample/videos"], include=ORIGINAL_FILES)
    frames = {name: count_frames(path) for name, path in videos.items()}
    weights = fetch_weights(EncoderSettings(model=setup.prepare_model()))
    baseline = Baseline(weights)
    encoder = load_image_encoder(weights, "auto", CORES, sum(frames.values()))
    embed_uncached(videos[min(frames, key=frames.__getitem__)], FAST, encoder)  # warms up

    rows = {}
    for name, path in videos.items():
        calls = {
            "baseline": partial(baseline.embed, path),
            "full": partial(embed_uncached, path, FULL, encoder),
            "fast": partial(embed_uncached, path, FAST, encoder),
            "sparse": partial(embed_uncached, path, SPARSE, encoder),
        }
        rows[name] = measure_median_seconds(calls, setup.repeats)
        print(name, _compute_speeds(frames[name], rows[name]), flush=True)
    total = {side: sum(row[side] for row in rows.values()) for side in calls}
    return {
        "model": setup.model,
        "baseline_precision": baseline.mode,
        "precision": encoder.precision,
        "all": _compute_speeds(sum(frames.values()), total),
        "videos": {name: _compute_speeds(frames[name], row) for name, row in rows.items()},
    }


def _compute_speeds(frames: int, seconds: dict[str, float]) -> Figures:
    return {
        "frames": frames,
        **{f"{side}_fps": round(frames / value, 1) for side, value in seconds.items()},
        **{
            f"{side}_ratio": round(seconds["baseline"] / seconds[side], 2)
            for side in ("full", "fast", "sparse")
        },
    }
