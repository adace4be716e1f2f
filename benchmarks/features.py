"""A first run on feature files of UCF-Crime's size, against a prompt edit on stored videos."""

import shutil
from pathlib import Path

import numpy as np

from benchmarks.measurement import (
    Figures,
    Setup,
    build_snakemake_command,
    measure_median_seconds,
    measure_peak_megabytes,
    run_command,
)
from benchmarks.project import ANNOTATIONS, BenchmarkProject, prepare_dataset
from benchmarks.synthetic import read_frame_counts
from nova_vad.encoder.weights import fetch_weights
from nova_vad.settings import EncoderSettings

STRIDE, CROP_COUNT = 16, 10
TRAINING_VIDEO_COUNT = 1610  # the download mixes them with the test videos


def compare_with_prompt_edit(setup: Setup) -> Figures:
    """Both use the paper's architecture, whose rows are twice as wide as VadCLIP's."""
    dataset, model = prepare_dataset(setup)
    project = BenchmarkProject(setup.work / "features/videos", dataset, model)
    annotations, directory = setup.data / ANNOTATIONS["ucf"], setup.work / "features/features"
    width = fetch_weights(EncoderSettings(model=model)).architecture["embed_dim"]
    shutil.rmtree(directory, ignore_errors=True)
    write_features(directory / "features", read_frame_counts(annotations), width)
    settings = {"features": "features", "annotations": str(annotations), "benchmark": "ucf-crime"}
    config = {"encoder": {"model": model}, "datasets": {"d": settings}}
    command = build_snakemake_command(directory, config)

    def remove_results() -> None:
        for name in ("results", ".snakemake"):
            shutil.rmtree(directory / name, ignore_errors=True)

    def run_first_time() -> None:
        remove_results()
        run_command(command, cwd=directory)

    run_first_time()  # fills the sentence cache
    calls = {"prompt_edit": project.run_with_edited_sentence, "features": run_first_time}
    seconds = measure_median_seconds(calls, setup.repeats)
    remove_results()
    ratio = round(seconds["features"] / seconds["prompt_edit"], 2)
    return {"seconds": seconds, "ratio": ratio, "peak_mb": measure_peak_megabytes(command)}


def write_features(directory: Path, frame_counts: dict[str, int], width: int) -> None:
    """Write random fp16 rows in VadCLIP's layout. A video's crops are hard links to one file."""
    generator = np.random.default_rng(0)
    training = {f"Normal_Videos{index:04}_x264": STRIDE for index in range(TRAINING_VIDEO_COUNT)}
    for subdirectory, videos in (("test", frame_counts), ("training", training)):
        (directory / subdirectory).mkdir(parents=True)
        for name, frame_count in videos.items():
            paths = [directory / subdirectory / f"{name}__{crop}.npy" for crop in range(CROP_COUNT)]
            rows = generator.normal(size=(frame_count // STRIDE, width))
            np.save(paths[0], rows.astype(np.float16))
            for path in paths[1:]:
                path.hardlink_to(paths[0])
