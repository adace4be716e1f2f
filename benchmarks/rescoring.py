"""Latency after an edit: complete `snakemake` calls on synthetic stores, report included."""

import random
import shutil
import sys
from functools import partial

from benchmarks.measurement import (
    Figures,
    Setup,
    add_ratios,
    build_snakemake_command,
    measure_median_seconds,
    measure_peak_megabytes,
    run_command,
)
from benchmarks.project import BenchmarkProject, create_project_pair, prepare_dataset
from benchmarks.synthetic import replicate_dataset

CASES = {
    "sentence_edit": BenchmarkProject.run_with_edited_sentence,
    "parameter_change": BenchmarkProject.run_with_changed_parameter,
    "nothing_to_do": BenchmarkProject.run_workflow,
}
METHOD_SOURCES = {
    "transform": "video.samples - {weight} * video.samples.mean(axis=0)",
    "score": "({weight} + video.samples @ np.concatenate(bank.anomaly).T).max(axis=1) ** 2",
}


def compare_with_script_and_commit(setup: Setup) -> Figures:
    projects = create_project_pair(setup, "rescoring")
    model, directory = projects["now"].config["encoder"]["model"], projects["now"].directory
    files = [str(directory / name) for name in ("bank.yaml", "store", "labels.txt")]
    script = [sys.executable, "-m", "benchmarks.plain_rescoring", model, *files]
    calls = {"plain_script": partial(run_command, script)} | {
        f"{case}/{name}": partial(run_case, project)
        for case, run_case in CASES.items()
        for name, project in projects.items()
    }
    seconds = measure_median_seconds(calls, setup.repeats)
    rows = {case: {name: seconds[f"{case}/{name}"] for name in projects} for case in CASES}
    return {
        "against": setup.against,
        **add_ratios(rows),
        "plain_script": seconds["plain_script"],
        "ratio": round(seconds["plain_script"] / rows["sentence_edit"]["now"], 2),
    }


def compare_method_edit_with_prompt_edit(setup: Setup) -> Figures:
    """The prompt edit is in a project without methods, which makes the ratios conservative."""
    dataset, model = prepare_dataset(setup)
    baseline = BenchmarkProject(setup.work / "methods" / "prompt", dataset, model)
    calls, peaks = {"sentence_edit": baseline.run_with_edited_sentence}, {}

    def edit_method(project: BenchmarkProject, kind: str) -> None:
        expression = METHOD_SOURCES[kind].format(weight=random.uniform(0.4, 0.6))
        source = f"import numpy as np\n\ndef idea(video, bank):\n    return {expression}\n"
        (project.directory / "ideas.py").write_text(source)

    def run_with_edited_method(project: BenchmarkProject, kind: str) -> None:
        edit_method(project, kind)
        project.run_workflow()

    for kind, settings in (("transform", {}), ("score", {"threshold": 0.2})):
        project = BenchmarkProject(setup.work / "methods" / kind, dataset, model)
        project.config["methods"] = {"mine": {kind: "ideas.py:idea"} | settings}
        run_with_edited_method(project, kind)
        edit_method(project, kind)
        command = build_snakemake_command(project.directory, project.config)
        peaks[kind] = measure_peak_megabytes(command)
        calls[f"{kind}_edit"] = partial(run_with_edited_method, project, kind)
    seconds = measure_median_seconds(calls, setup.repeats)
    ratios = {kind: round(seconds[f"{kind}_edit"] / seconds["sentence_edit"], 2) for kind in peaks}
    return {"seconds": seconds, "ratio": ratios, "peak_mb": peaks}


def measure_scaling(setup: Setup) -> Figures:
    (source, model), calls = prepare_dataset(setup, tiny_width=128), {}
    for copy_count in (1, 10):
        suffix = f"{copy_count}x"
        dataset = replicate_dataset(source, source.with_name(f"{source.name}-{suffix}"), copy_count)
        project = BenchmarkProject(setup.work / f"scaling-{suffix}", dataset, model)
        calls[f"sentence_edit_{suffix}"] = project.run_with_edited_sentence
        calls[f"parameter_change_{suffix}"] = project.run_with_changed_parameter
    return {"seconds": measure_median_seconds(calls, setup.repeats)}


def compare_ablation_with_rescoring(setup: Setup) -> Figures:
    """A tiny text tower minimizes the rescoring time, which makes the ratio conservative."""
    dataset, model = prepare_dataset(setup, "xd", tiny_width=1024)
    project = BenchmarkProject(setup.work / "ablation", dataset, model, "online-video")
    settings = project.config["datasets"]["d"] | {
        "banks": [project.write_bank(f"with-{n}", f"{n} ") for n in range(5)],
        "banks_without_na": [project.write_bank(f"without-{n}", f"{n} ", False) for n in range(5)],
    }
    config = project.config | {"datasets": {"d": settings}}
    work = project.directory / "results/d/work"
    peaks = []

    def run_ablation() -> None:
        shutil.rmtree(work / "sections", ignore_errors=True)
        for path in [*work.glob("banks/with*"), *work.glob("videos/samples/motion_stab*")]:
            path.unlink()
        command = build_snakemake_command(project.directory, config, "ablation")
        peaks.append(measure_peak_megabytes(command))

    run_ablation()  # fills the sentence cache
    calls = {"rescoring": project.run_with_edited_sentence, "ablation": run_ablation}
    seconds = measure_median_seconds(calls, setup.repeats)
    ratio = round(seconds["ablation"] / seconds["rescoring"], 2)
    return {"seconds": seconds, "ratio": ratio, "peak_mb": max(peaks[1:])}
