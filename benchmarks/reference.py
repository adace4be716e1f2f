"""The method `reference`: its accuracy on UCSD Ped2, its camera matching, and a week's cost."""

import shutil
import sys
import time
from collections.abc import Sequence
from copy import deepcopy
from datetime import datetime, timedelta
from itertools import permutations
from pathlib import Path

import numpy as np

from benchmarks.events import METHOD, MODELS, SURVEILLANCE, read_labelled_videos
from benchmarks.measurement import (
    Figures,
    Setup,
    measure_median_seconds,
    measure_peak_megabytes,
    run_command,
)
from nova_vad import open_results
from nova_vad.events.findings import UNUSUAL
from nova_vad.method.arrays import Array, normalize_vectors
from nova_vad.scoring.index import IndexedVideo
from nova_vad.scoring.reference import MAX_SEARCHED_SAMPLES, build_reference
from nova_vad.scoring.samples import VideoSamples
from nova_vad.scoring.scenes import CameraMatcher, Scene, describe_scene

MODEL, WIDTH = "ViT-B-16-SigLIP2", 768
PED2_STRIDE, PED2_FPS = 5, 10
FPS, STRIDE = 30, 16
SAMPLES_PER_HOUR, WEEK_HOURS = 3600 * FPS // STRIDE, 7 * 24
CAMERA_COUNT = 30
SEGMENT_S, WINDOW_S = 8, 48  # `watch` scores a trailing window again after each segment
NOISE_SCALE, NOISE_ROWS = 0.1, 2**13


def evaluate_ped2(setup: Setup) -> Figures:
    """Run `detect` on the test set, with the training set as reference and as calibration."""
    ped2, work = setup.data / "ucsd-ped2", setup.work / "reference"
    common = ["--annotations", ped2 / "annotations.csv", "--domain", "pedestrians"]
    options_by_input = {
        "features": ["--features", "--stride", PED2_STRIDE, "--fps", PED2_FPS],
        "videos": ["--fast", "--store", work / "store"],
    }
    figures = {}
    for kind, options in options_by_input.items():
        train, out = ped2 / kind / "Train", work / f"ped2-{kind}"
        normal = ["--reference", train, "--calibrate", train]
        run_command(build_detect_command(ped2 / kind / "Test", out, *common, *options, *normal))
        figures[kind] = {
            "reference": summarize_results(out, "reference"),
            "nova, calibrated": summarize_results(out, "nova"),
        }
    return figures


def build_detect_command(source: Path, out: Path, *options: object) -> list[str]:
    arguments = [source, "--out", out, "--model", MODEL, *options]
    return [sys.executable, "-m", "nova_vad", "detect", *map(str, arguments)]


def summarize_results(out: Path, method: str) -> Figures:
    results = open_results(out, method=method)
    row, findings, truth = results.metrics_row, results.findings, results.evaluation.truth
    true_events = [
        event
        for event in findings.events
        if truth.labels[event.video][event.start_frame : event.end_frame + 1].any()
    ]
    unusual_count = sum(event.category == UNUSUAL for event in findings.events)
    return {
        "auc": [round(100 * row[key], 1) for key in ("auc", "auc_low", "auc_high")],
        "found": f"{len({event.video for event in true_events})} of {len(truth.anomalous)}",
        "false alarms": len(findings.events) - len(true_events),
        "unusual": f"{unusual_count} of {len(findings.events)}",
        "mean temporal IoU": round(row["temporal_iou"], 2),
        findings.rule: findings.threshold,
    }


def evaluate_camera_matching(setup: Setup) -> Figures:
    """Match the development set's surveillance videos, each from its own camera, by appearance."""
    store = setup.work / "reference/development-store"
    shutil.copytree(setup.data / "store", store, dirs_exist_ok=True, copy_function=shutil.copyfile)
    figures = {}
    for model in MODELS:
        videos = read_labelled_videos([setup.data / item for item in SURVEILLANCE], model, store)
        arrays = [video.samples for video in videos.samples.values()]
        pairs = list(permutations(map(build_scene, arrays), 2))
        halves = [list(map(build_scene, np.array_split(samples, 2))) for samples in arrays]
        figures[model] = {
            "pairs of videos that match": count_matches(pairs),
            "videos whose halves match": count_matches(halves),
        }
    return figures


def count_matches(pairs: Sequence[Sequence[Scene]]) -> str:
    count = sum(bool(CameraMatcher([known]).find_camera(scene)) for known, scene in pairs)
    return f"{count} of {len(pairs)}"


def build_scene(samples: Array) -> Scene:
    return describe_scene(build_video("clip", samples)[0], samples)


def build_video(name: str, samples: Array) -> tuple[IndexedVideo, VideoSamples]:
    times = np.arange(len(samples) * STRIDE) / FPS
    recording = IndexedVideo(name, Path(name), Path(name), FPS, times)
    return recording, VideoSamples(name, len(times), FPS, samples, None)


class SyntheticCamera:
    """Generates the samples of one scene, with noise and a daily cycle."""

    def __init__(self) -> None:
        self._generator = np.random.default_rng(0)
        self._scene, self._night = self._generator.normal(size=(2, WIDTH)).astype(np.float32)
        self._noise = NOISE_SCALE * self._generator.standard_normal((NOISE_ROWS, WIDTH), np.float32)

    def generate_samples(self, count: int, hour: int = 0) -> Array:
        first, second = self._generator.integers(NOISE_ROWS, size=(2, count))
        scene = self._scene + abs(hour % 24 - 12) / 24 * self._night
        return normalize_vectors(scene + self._noise[first] + self._noise[second])


def measure_week(setup: Setup) -> Figures:
    """Compare `detect` with and without a week of features as reference, and time the search.

    The hourly files are joined into recordings of a day, as a recorder's segments are.
    """
    directory, camera = setup.work / "reference/week", SyntheticCamera()
    shutil.rmtree(directory, ignore_errors=True)
    for hour in range(WEEK_HOURS + 1):
        start = datetime(2026, 3, 2) + timedelta(hours=hour)
        split = "normal" if hour < WEEK_HOURS else "today"
        path = directory / split / f"gate/{start:%Y%m%d_%H%M%S}.npy"
        path.parent.mkdir(parents=True, exist_ok=True)
        np.save(path, camera.generate_samples(SAMPLES_PER_HOUR, hour).astype(np.float16))
    figures: Figures = {}
    for name, options in {"without": [], "with": ["--reference", directory / "normal"]}.items():
        out, started = directory / name, time.perf_counter()
        peak_mb = measure_peak_megabytes(
            build_detect_command(directory / "today", out, "--features", "--fps", FPS, *options)
        )
        figures[name] = {"peak_mb": peak_mb, "seconds": round(time.perf_counter() - started)}
    figures["added_mb"] = figures["with"]["peak_mb"] - figures["without"]["peak_mb"]
    figures["rule"] = open_results(directory / "with", method="reference").findings.origin
    shutil.rmtree(directory)  # 5 GB
    return figures | measure_live_scoring(camera, setup.repeats)


def measure_live_scoring(camera: SyntheticCamera, repeats: int) -> Figures:
    """A reference of `MAX_SEARCHED_SAMPLES` costs as much to search as any longer one."""
    recording, video = build_video("normal", camera.generate_samples(MAX_SEARCHED_SAMPLES))
    (reference,) = build_reference({"normal": recording}, lambda: [video], METHOD).cameras.values()
    references = [deepcopy(reference) for _ in range(CAMERA_COUNT)]
    window = build_video("window", camera.generate_samples(WINDOW_S * FPS // STRIDE))

    def score_all_cameras() -> None:
        for camera_reference in references:
            camera_reference.score_video(*window, METHOD)

    seconds = measure_median_seconds({"all": score_all_cameras}, repeats)["all"]
    return {
        f"seconds to score a segment of {SEGMENT_S} s from each of {CAMERA_COUNT} cameras": seconds,
        "cameras in real time": int(CAMERA_COUNT * SEGMENT_S / seconds),
    }
