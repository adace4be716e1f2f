"""`watch`: its latency, its growth, the cameras that a CPU carries, and `detect` on a whole day."""

import json
import shutil
import statistics
import subprocess
import sys
import time
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import Path

import av
import numpy as np
import psutil

from benchmarks.inputs import FPS, save_random_model, write_video
from benchmarks.measurement import Figures, Setup, run_command
from nova_vad.datasets.cameras import build_segment_name
from nova_vad.monitoring.layout import WatchLayout
from nova_vad.monitoring.startup import open_watcher
from nova_vad.monitoring.watcher import Watcher
from nova_vad.resources import CPU_MODEL
from nova_vad.store.directory import Store
from nova_vad.store.entry import read_entry

SEGMENT_S = 10
START_TIME = datetime(2026, 1, 9, tzinfo=UTC)
# With the shipped bank, the seeded tiny model gives the first colour a strength far below `LIMIT`,
# and the second one far above it.
NORMAL_COLOUR, ANOMALOUS_COLOUR, LIMIT = (20, 235, 235), (235, 128, 20), 0.8
EVENT_RADIUS_S = 2.5
# One camera for each of these peaks, so that one falls on every second of a segment.
PEAK_TIMES_S = range(20, 30)
GROWTH_COUNTS, MEASURED_SEGMENT_COUNT = (100, 10_000), 100
NEW_CONTENT_INTERVAL = 50  # between the measurements, other segments have entries in the store
DAY_COUNTS = (540, 2160, 8640)
REAL_CAMERA_COUNT, REAL_FILE_COUNT = 2, 20


def measure_all(setup: Setup) -> Figures:
    return {name.removeprefix("watching-"): measure(setup) for name, measure in PARTS.items()}


def measure_growth(setup: Setup) -> Figures:
    """Time new segments in one flat directory, after each count of `GROWTH_COUNTS`."""
    directory, rows = _create_directory(setup, "growth"), {}
    clips = _write_clips(directory / "clips", duration_s=60, peak_s=30)
    (camera := directory / "door").mkdir()
    options = {"model": _prepare_tiny_model(setup), "store": directory / "store", "fast": True}
    with open_watcher([str(camera)], directory / "out", limit=LIMIT, **options) as watcher:

        def add_segments(stop: int, new_content_interval: int) -> None:
            for index in range(watcher.scored_count, stop):
                is_new = index % new_content_interval == 0
                _write_segment(clips[index % len(clips)], camera, index, is_new)

        for count in GROWTH_COUNTS:
            add_segments(count, NEW_CONTENT_INTERVAL)
            _score_until(watcher, count)
            add_segments(count + 1 + MEASURED_SEGMENT_COUNT, new_content_interval=1)
            _score_until(watcher, count + 1)
            start_s, start_cpu_s = time.perf_counter(), time.process_time()
            _score_until(watcher, count + 1 + MEASURED_SEGMENT_COUNT)
            scale = 1000 / MEASURED_SEGMENT_COUNT
            rows[f"after_{count}"] = {
                "ms_per_segment": round(scale * (time.perf_counter() - start_s), 1),
                "cpu_ms_per_segment": round(scale * (time.process_time() - start_cpu_s), 1),
                "memory_mb": round(psutil.Process().memory_info().rss / 1e6),
                "logged_records": len(_read_records(directory / "out")),
            }
    return rows


def measure_latency(setup: Setup) -> Figures:
    """Write segments in real time, and measure from each event's peak to its `--on-event` call."""
    directory = _create_directory(setup, "latency")
    clips = [
        _write_clips(directory / "clips" / str(peak_s), duration_s=50, peak_s=peak_s)
        for peak_s in PEAK_TIMES_S
    ]
    (root := directory / "cameras").mkdir()
    command = _build_command(setup, "watch", directory, root)
    command += ["--on-event", "{ date +%s.%N; cat; } >> received.txt"]
    with subprocess.Popen(command, cwd=directory, stderr=subprocess.PIPE, text=True) as process:
        try:
            if not any(line.startswith("Watching") for line in process.stderr):
                sys.exit(f"`watch` ended with status {process.wait()}: {command}")
            # The cameras' segments end at different times, as those of real ones do.
            origin, step_s = time.time() - SEGMENT_S, SEGMENT_S / len(clips)
            for index, camera_clips in enumerate(zip(*clips, strict=True)):
                for number, clip in enumerate(camera_clips):
                    start = origin + index * SEGMENT_S + number * step_s
                    time.sleep(max(0, start + SEGMENT_S - time.time()))
                    name = build_segment_name(datetime.fromtimestamp(start, UTC))
                    (camera := root / f"camera{number}").mkdir(exist_ok=True)
                    shutil.copyfile(clip, camera / f"{name}.mp4")
            time.sleep(2)
        finally:
            process.terminate()
    lines = (directory / "received.txt").read_text().splitlines()
    calls = list(zip(map(float, lines[::2]), map(json.loads, lines[1::2]), strict=True))
    latest_records = {record["event_id"]: record for _, record in calls}
    latencies = [
        round(call_time - _get_peak_time(latest_records[record["event_id"]]), 2)
        for call_time, record in calls
        if record["status"] == "raised"
    ]
    return {
        "segment_s": SEGMENT_S,
        "expected_events": len(clips),
        "peak_to_alert_s": sorted(latencies),
        "median_s": statistics.median(latencies),
        "max_s": max(latencies),
    }


def measure_detect(setup: Setup) -> Figures:
    """Time a first `detect` on each count of `DAY_COUNTS`. The segments are in the store."""
    directory, rows = _create_directory(setup, "detect"), {}
    clips = _write_clips(directory / "clips", duration_s=60, peak_s=30)
    for count in (len(clips), *DAY_COUNTS):  # the first run embeds the clips and the bank
        camera = directory / str(count) / "door"
        for index in range(count):
            _write_segment(clips[index % len(clips)], camera, index, is_new=False)
        start_s = time.perf_counter()
        run_command(_build_command(setup, "detect", camera.parent, camera, directory / "store"))
        seconds = time.perf_counter() - start_s
        rows[str(count)] = {"seconds": round(seconds, 1), "ms": round(1000 * seconds / count, 1)}
    return {"by_segment_count": {str(count): rows[str(count)] for count in DAY_COUNTS}}


def measure_cameras(setup: Setup) -> Figures:
    """Score a backlog of real footage with the default CPU model, which is loaded beforehand."""
    directory = _create_directory(setup, "cameras")
    paths = sorted((setup.videos or setup.data / "camera-segments").glob("*.mp4"))
    paths = paths[-REAL_FILE_COUNT:]
    for index, path in enumerate(paths):
        camera = directory / "cameras" / f"camera{index * REAL_CAMERA_COUNT // len(paths)}"
        camera.mkdir(parents=True, exist_ok=True)
        shutil.copy2(path, camera)
    model, store = replace(setup, model=CPU_MODEL).prepare_model(), Store(directory / "store")
    options = {"model": model, "store": store.root, "fast": True, "segments": True}
    with open_watcher(
        [str(directory / "cameras")], directory / "out", existing="all", **options
    ) as watcher:
        start_s = time.perf_counter()
        _score_until(watcher, len(paths))
        seconds = time.perf_counter() - start_s
        memory_mb = round(psutil.Process().memory_info().rss / 1e6)
    entries = list(map(read_entry, store.list_entries()))
    footage_s = sum(entry.frame_count / entry.fps for entry in entries)
    with av.open(paths[0]) as container:
        stream = container.streams.video[0]
        footage = f"{stream.width}x{stream.height} {stream.codec.name} at {entries[0].fps:g} fps"
    store_bytes = sum(entry.path.stat().st_size for entry in entries)
    encoded_share = float(np.concatenate([entry.encoded for entry in entries]).mean())
    return {
        "model": CPU_MODEL,
        "footage": footage,
        "footage_s": round(footage_s),
        "seconds": round(seconds, 1),
        "cameras": round(footage_s / seconds, 1),
        "share_of_frames_not_repeated": round(encoded_share, 2),
        "memory_mb": memory_mb,
        "store_kb_per_minute": round(store_bytes / 1000 / (footage_s / 60)),
    }


PARTS = {
    "watching-growth": measure_growth,  # first, so that no other part has raised the memory
    "watching-latency": measure_latency,
    "watching-detect": measure_detect,
    "watching-cameras": measure_cameras,
}


def _create_directory(setup: Setup, name: str) -> Path:
    shutil.rmtree(directory := setup.work / "watching" / name, ignore_errors=True)
    directory.mkdir(parents=True)
    return directory


def _prepare_tiny_model(setup: Setup) -> str:
    return save_random_model(setup.work / "models/tiny-watching", "ViT-B-16", tiny_width=32)


def _build_command(
    setup: Setup, name: str, directory: Path, source: Path, store: Path | None = None
) -> list[str]:
    arguments = [name, source, "--out", directory / "out", "--store", store or directory / "store"]
    arguments += ["--model", _prepare_tiny_model(setup), "--fast", "--limit", LIMIT]
    return [sys.executable, "-m", "nova_vad", *map(str, arguments)]


def _write_clips(directory: Path, duration_s: int, peak_s: float) -> list[Path]:
    """Write consecutive segments of noisy frames, with one event around `peak_s`."""
    times, random = np.arange(duration_s * FPS) / FPS, np.random.default_rng(int(peak_s))
    weights = np.clip(1.5 * (1 - abs(times - peak_s) / EVENT_RADIUS_S), 0, 1)[:, None]
    colours = np.add(NORMAL_COLOUR, weights * np.subtract(ANOMALOUS_COLOUR, NORMAL_COLOUR))
    noise = random.normal(0, 6, (len(times), 4, 4, 3)).repeat(8, axis=1).repeat(8, axis=2)
    pixels = (colours[:, None, None] + noise).clip(0, 255).astype(np.uint8)
    paths = [directory / f"{index}.mp4" for index in range(duration_s // SEGMENT_S)]
    for path, part in zip(paths, np.split(pixels, len(paths)), strict=True):
        write_video(path, (av.VideoFrame.from_ndarray(frame, "rgb24") for frame in part))
    return paths


def _write_segment(clip: Path, camera: Path, index: int, is_new: bool) -> None:
    """With `is_new`, an MP4 box that players ignore gives the copy a digest of its own."""
    name = build_segment_name(START_TIME + timedelta(seconds=index * SEGMENT_S))
    free_box = (16).to_bytes(4) + b"free" + index.to_bytes(8)
    camera.mkdir(parents=True, exist_ok=True)
    (camera / f"{name}.mp4").write_bytes(clip.read_bytes() + free_box * is_new)


def _score_until(watcher: Watcher, count: int) -> None:
    while watcher.scored_count < count:
        watcher.run_step()


def _read_records(out: Path) -> list[Figures]:
    return list(map(json.loads, WatchLayout(out).event_log.read_text().splitlines()))


def _get_peak_time(record: Figures) -> float:
    start = datetime.fromisoformat(record["start_time"]).timestamp()
    return start + record["peak_s"] - record["start_s"]
