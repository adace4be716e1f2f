"""What the speed costs: scores under default and fast settings, against fp32 on every frame."""

import csv

import numpy as np

from benchmarks.measurement import Figures, Setup, build_snakemake_command, run_command
from nova_vad.method.arrays import Array
from nova_vad.scoring.score_file import read_scores
from nova_vad.store.entry import read_entry

MODES = {
    "exact": {"precision": "fp32", "skip_repeats": False},
    "default": {},
    "fast": {"frames": "fast"},
}


def compare_with_fp32(setup: Setup) -> Figures:
    sample = setup.data / "ucf-sample"
    dataset = {"videos": str(sample / "videos"), "annotations": str(sample / "annotations.txt")}
    scores, figures = {}, {}
    for mode, encoder in MODES.items():
        # Each mode has a store of its own, or the exact entries would serve the others.
        directory = setup.work / "accuracy" / mode
        config = {"store": "store", "encoder": encoder | {"model": setup.prepare_model()}}
        run_command(
            build_snakemake_command(
                directory, config | {"datasets": {"d": dataset}}, "results/d/metrics.csv"
            )
        )
        scores[mode] = read_scores(directory / "results/d/scores/surveillance.h5")
        with (directory / "results/d/metrics.csv").open(encoding="utf-8-sig") as file:
            (metrics,) = csv.DictReader(file)
        entries = map(read_entry, (directory / "store").glob("*.h5"))
        figures[mode] = {key: float(metrics[key]) for key in ("auc", "auc_low", "auc_high", "ap")}
        figures[mode]["encoded_frames"] = sum(int(entry.encoded.sum()) for entry in entries)

    pooled = {mode: np.concatenate(list(curves.values())) for mode, curves in scores.items()}
    errors = {
        name: compute_relative_error(scores["default"][name], curve)
        for name, curve in scores["exact"].items()
    }
    return figures | {
        "default_against_exact": errors,
        "worst_video": max(errors.values()),
        "fast_against_default_pooled": compute_relative_error(pooled["fast"], pooled["default"]),
    }


def compute_relative_error(curve: Array, reference: Array) -> float:
    return round(float(np.linalg.norm(curve - reference) / np.linalg.norm(reference)), 4)
