"""Latency outside the image encoder, side by side with another commit of this project."""

import statistics
import subprocess
import sys
import uuid
from collections.abc import Callable
from functools import partial
from pathlib import Path

from benchmarks.measurement import Figures, Setup, add_ratios, measure_median_seconds
from benchmarks.project import BenchmarkProject, create_project_pair
from benchmarks.video_size import write_rescaled_sample
from nova_vad.resources import CONFIG

CLIP = CONFIG / "demo/videos/crash-and-fire.mp4"  # 14 seconds
PREVIEW_FRAMES = 600
# Uses only names that both commits have.
PREVIEW_SCRIPT = """
import sys, tempfile, time, numpy
from pathlib import Path
from nova_vad.report.previews import write_previews
from nova_vad.scoring.index import IndexedVideo
path, times = Path(sys.argv[1]), numpy.arange(int(sys.argv[2])) / 30
with tempfile.TemporaryDirectory() as directory:
    started = time.perf_counter()
    write_previews(Path(directory, "previews.json"), [IndexedVideo("v", path, path, 30, times)], 2)
    print(time.perf_counter() - started)
"""


def compare_with_commit(setup: Setup) -> Figures:
    projects, model = create_project_pair(setup, "waiting"), setup.prepare_model()

    def run_detect(project: BenchmarkProject, name: str = "clip") -> None:
        options = ["--bank", "bank.yaml", "--model", model, "--fast"]
        project.run_cli("detect", CLIP, "--out", name, "--store", f"{name}-store", *options)

    def run_with_new_sentence(project: BenchmarkProject) -> None:
        project.edit_pool(add=True, remove=False)
        project.run_workflow()

    def detect_after_edit(project: BenchmarkProject, add: bool) -> None:
        project.edit_pool(add=add, remove=not add)
        run_detect(project)

    def measure_case(case: Callable[[BenchmarkProject], None]) -> dict[str, float]:
        calls = {name: partial(case, project) for name, project in projects.items()}
        return measure_median_seconds(calls, setup.repeats)

    rows = {
        "nothing_to_do": measure_case(BenchmarkProject.run_workflow),
        "parameter_changed": measure_case(BenchmarkProject.run_with_changed_parameter),
        "new_sentence": measure_case(run_with_new_sentence),
    }
    for project in projects.values():
        run_detect(project)  # embeds the clip and encodes the bank
    rows |= {
        "detect_nothing_to_do": measure_case(run_detect),
        "detect_new_sentence": measure_case(partial(detect_after_edit, add=True)),
        "detect_sentence_removed": measure_case(partial(detect_after_edit, add=False)),
        "detect_new_clip": measure_case(lambda project: run_detect(project, uuid.uuid4().hex)),
    }
    video = write_rescaled_sample(setup, 1920, 1080, PREVIEW_FRAMES, ".mkv")
    rows["preview"] = {
        name: _measure_preview(project, video, setup.repeats) for name, project in projects.items()
    }
    return {"against": setup.against} | add_ratios(rows)


def _measure_preview(project: BenchmarkProject, video: Path, repeats: int) -> float:
    command = [sys.executable, "-c", PREVIEW_SCRIPT, str(video), str(PREVIEW_FRAMES)]
    outputs = [subprocess.check_output(command, env=project.environment) for _ in range(repeats)]
    return round(statistics.median(map(float, outputs)), 3)
