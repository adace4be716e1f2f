"""The paper's encoder on a GPU, against two baselines and the card's measured matrix rate.

It needs no data and no network: the weights are random and the videos are synthetic.
"""

import sys
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path

import av
import numpy as np
import torch
from PIL import Image
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.utils.flop_counter import FlopCounterMode

from benchmarks.baseline import Baseline
from benchmarks.expert_baseline import ExpertBaseline
from benchmarks.inputs import save_random_model, write_video
from benchmarks.measurement import CORES, Figures, Setup, measure_median_seconds
from nova_vad.datasets.videos import find_videos
from nova_vad.embedding.embedder import Embedder
from nova_vad.embedding.lookup_cache import LookupCache
from nova_vad.encoder.cuda import MIN_FRAMES_TO_COMPILE, CudaEncoder
from nova_vad.encoder.devices import load_image_encoder
from nova_vad.encoder.gpus import find_usable_gpus
from nova_vad.encoder.image_encoder import ImageEncoder
from nova_vad.encoder.model import load_model
from nova_vad.encoder.weights import Weights, fetch_weights
from nova_vad.resources import DEFAULT_MODEL
from nova_vad.settings import EncoderSettings, Method
from nova_vad.store.directory import Store
from nova_vad.store.spec import EmbeddingSpec
from nova_vad.utils.threads import map_in_threads
from nova_vad.video.decoding import count_frames

CLIP_COUNT = 16  # one for each decoding worker of the expert baseline, on up to 16 cores
CLIP_SHAPES = {"240p": (320, 240, 512), "1080p": (1920, 1080, 256)}  # width, height, frames
RESEARCH_CLIP_STEP = 4  # the research loop is slow, so it is timed on every fourth clip
MATRIX_SIZE = 8192
MATRIX_PRODUCT_COUNT = 200
RESEARCH, EXPERT = "research loop", "expert baseline"
FULL, COMPILED = "full rate", "full rate, compiled"


def measure_gpu(setup: Setup) -> Figures:
    """`--videos`, or else the UCF sample of `--data`, adds a column of real footage."""
    gpu_indices, error_message = find_usable_gpus()
    if not gpu_indices:
        sys.exit(
            f"The suite `gpu` needs an NVIDIA GPU, but {error_message or 'none is visible.'} "
            "The suites `embedding` and `sparse` measure a CPU."
        )
    directory = setup.work / "gpu"
    inputs = {
        name: write_clips(directory / name, CLIP_COUNT, *shape)
        for name, shape in CLIP_SHAPES.items()
    }
    if setup.videos or setup.data_directory:
        videos_directory = setup.videos or setup.data / "ucf-sample/videos"
        name = "your videos" if setup.videos else "UCF sample"
        inputs[name] = list(find_videos([videos_directory]).values())
    model = save_random_model(setup.work / "models" / DEFAULT_MODEL, DEFAULT_MODEL)
    return {"model": DEFAULT_MODEL} | measure_table(model, inputs, setup.repeats, MATRIX_SIZE)


def measure_table(
    model: str, inputs: Mapping[str, Sequence[Path]], repeats: int, matrix_size: int
) -> Figures:
    """Time every side on each set of `inputs`, on the device that a job would use, and print it.

    All sides have their model loaded and compiled. Ours also digest the files and write entries.
    """
    weights = fetch_weights(EncoderSettings(model=model))
    encoder = load_image_encoder(weights, "auto", CORES, frame_count=0)
    compiled_encoder = encoder
    if encoder.device.type == "cuda":
        compiled_encoder = CudaEncoder(
            weights, encoder.precision, CORES, encoder.device, MIN_FRAMES_TO_COMPILE
        )
    research, expert = Baseline(weights), ExpertBaseline(weights, encoder.device, encoder.dtype)
    rates, first_call_seconds = {}, {}
    for name, videos in inputs.items():
        research_videos = videos[::RESEARCH_CLIP_STEP] if name in CLIP_SHAPES else videos
        calls: dict[str, Callable[[], object]] = {
            RESEARCH: partial(_embed_each, research, research_videos),
            EXPERT: expert.create_embed_call(videos),
            FULL: partial(_embed_into_new_store, videos, encoder, "full"),
            COMPILED: partial(_embed_into_new_store, videos, compiled_encoder, "full"),
            "fast": partial(_embed_into_new_store, videos, encoder, "fast"),
            "sparse": partial(_embed_into_new_store, videos, encoder, "sparse"),
        }
        print(f"Timing {len(videos)} videos: {name}", flush=True)
        first_call_seconds[name] = measure_median_seconds(calls, repeats=1)  # these compile
        frame_counts = {path: count_frames(path) for path in videos}
        rates[name] = {
            side: round(sum(map(frame_counts.get, side_videos)) / seconds, 1)
            for side, seconds in measure_median_seconds(calls, repeats).items()
            for side_videos in [research_videos if side == RESEARCH else videos]
        }
    frame_flops = count_frame_flops(weights)
    matrix_rate = measure_matrix_rate(encoder.device, encoder.dtype, matrix_size)
    print(
        f"\n{encoder.device_name}, {encoder.precision}: {matrix_rate / 1e12:.3g} TFLOP/s in matrix "
        f"products, and {frame_flops / 1e9:.3g} GFLOP per frame.\n",
        format_table(rates, matrix_rate / frame_flops),
        sep="\n",
    )
    return {
        "precision": encoder.precision,
        "research_precision": research.mode,
        "matrix_flops_per_s": round(matrix_rate),
        "flops_per_frame": frame_flops,
        "frames_per_s": rates,
        "first_call_seconds": first_call_seconds,
    }


def format_table(rates: Mapping[str, Mapping[str, float]], max_rate: float) -> str:
    """Return a Markdown table of `rates`, and of the ratios that have a target.

    Args:
        rates: The frames per second, by input and side.
        max_rate: The frames per second that the card's matrix rate allows.
    """
    rows = [["Frames per second", *rates], ["---"] * (len(rates) + 1)]
    for side in next(iter(rates.values())):
        rows.append([side, *(f"{column[side]:,.1f}" for column in rates.values())])
    for side in (FULL, COMPILED):
        shares = [  # real footage has repeated frames, which cost no operations
            f"{column[side] / max_rate:.0%}" if name in CLIP_SHAPES else ""
            for name, column in rates.items()
        ]
        rows.append([f"{side} / matrix rate (target: 65%)", *shares])
        for baseline, target in ((RESEARCH, "2×"), (EXPERT, "2× on the UCF sample")):
            ratios = (f"{column[side] / column[baseline]:.2f}×" for column in rates.values())
            rows.append([f"{side} / {baseline} (target: {target})", *ratios])
    return "".join(f"| {' | '.join(row)} |\n" for row in rows)


def measure_matrix_rate(device: torch.device, dtype: torch.dtype, size: int) -> float:
    """Return the sustained operations per second of products of random square matrices."""
    left, right = torch.randn(2, size, size, device=device, dtype=dtype)

    def measure_seconds() -> float:
        started = time.perf_counter()
        for _ in range(MATRIX_PRODUCT_COUNT):
            product = left @ right
        product[0, 0].item()  # waits for the device
        return time.perf_counter() - started

    measure_seconds()  # selects the kernel, and raises the clock frequency
    return MATRIX_PRODUCT_COUNT * 2 * size**3 / measure_seconds()


def count_frame_flops(weights: Weights) -> int:
    """Count the operations in the image tower's matrix products and convolutions for one frame."""
    tower = load_model(weights).visual.to("meta")
    size = tower.preprocess_cfg["size"]
    height, width = (size, size) if isinstance(size, int) else size
    with sdpa_kernel(SDPBackend.MATH), FlopCounterMode(display=False) as counter:
        tower(torch.empty(1, 3, height, width, device="meta"))
    return counter.get_total_flops()


def write_clips(
    directory: Path, clip_count: int, width: int, height: int, frame_count: int
) -> list[Path]:
    """Write pans across random textures, in which no frame repeats. Later runs reuse them."""

    def write_clip(seed: int) -> Path:
        path = directory / f"{seed}.mp4"
        if not path.exists():
            shape = (height // 8, (width + 2 * frame_count) // 8, 3)
            noise = Image.fromarray(np.random.default_rng(seed).integers(0, 256, shape, np.uint8))
            texture = np.asarray(noise.resize((width + 2 * frame_count, height)))
            images = (texture[:, 2 * index :][:, :width].copy() for index in range(frame_count))
            partial_path = path.with_stem(f"{seed}-partial")
            write_video(partial_path, map(av.VideoFrame.from_ndarray, images))
            partial_path.replace(path)
        return path

    return list(map_in_threads(write_clip, range(clip_count)))


def _embed_each(baseline: Baseline, videos: Sequence[Path]) -> None:
    for path in videos:
        baseline.embed(path)


def _embed_into_new_store(videos: Sequence[Path], encoder: ImageEncoder, frame_mode: str) -> None:
    """Run an embedding job with default settings, apart from `encoder.frames`."""
    spec = EmbeddingSpec.from_settings(EncoderSettings(frames=frame_mode), Method())
    with tempfile.TemporaryDirectory() as directory:
        store, lookup_cache = Store(Path(directory, "store")), LookupCache(Path(directory, "cache"))
        embedder = Embedder(store, encoder.weights, spec, lookup_cache, CORES, encoder=encoder)
        if failures := embedder.embed({str(path): path for path in videos})[1]:
            sys.exit("\n".join(failure.cause for failure in failures.values()))
