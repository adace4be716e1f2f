"""Latency in a notebook: explaining, searching and rescoring with the text encoder loaded."""

import nova_vad
from benchmarks.measurement import Figures, Setup, measure_median_seconds
from benchmarks.project import BenchmarkProject, generate_sentence, prepare_dataset
from nova_vad.utils.yaml_files import read_yaml


def measure_warm_calls(setup: Setup) -> Figures:
    """At UCF-Crime's size, with the paper's architecture. Every sentence is new to the cache."""
    project = BenchmarkProject(setup.work / "loop", *prepare_dataset(setup))
    results = nova_vad.open_results(project.directory / "results/d")
    bank = read_yaml(project.directory / "bank.yaml")
    largest_video = max(results.curves, key=lambda name: len(results.curves[name]))

    def rescore_with_edit() -> nova_vad.Results:
        next(iter(bank["categories"].values()))["normal"][0] = generate_sentence()
        return results.rescore(bank)

    calls = {
        "search": lambda: results.search(generate_sentence()),
        "explain": lambda: results.explain(largest_video, 60),
        "rescoring_with_auc": lambda: rescore_with_edit().auc,
        "rescoring_with_events_and_metrics": lambda: rescore_with_edit().metrics_row,
        "rescoring_with_paired_change": lambda: rescore_with_edit().change_from(results),
        "sentence_ranking": results.explain_bank,
    }
    warm_up_seconds = measure_median_seconds({"warming_up": results.warm_up}, 1)
    return {"seconds": warm_up_seconds | measure_median_seconds(calls, setup.repeats)}
