"""python -m benchmarks SUITE... --data DIRECTORY"""

import json
import os
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from benchmarks import (
    accuracy,
    cuts,
    demo,
    embedding,
    events,
    features,
    feedback,
    feeding,
    gpu,
    loop,
    motion_crop,
    precision,
    reference,
    rescoring,
    serving,
    sparse,
    video_size,
    waiting,
    watching,
)
from benchmarks.measurement import Setup, describe_hardware
from nova_vad.utils.files import write_json

SUITES = {
    "embedding": embedding.compare_with_baseline,
    "feeding": feeding.compare_with_decoding,
    "events": events.evaluate_development_set,
    "cuts": cuts.compare_with_uncut,
    "waiting": waiting.compare_with_commit,
    "accuracy": accuracy.compare_with_fp32,
    "video-size": video_size.measure_memory_and_speed,
    "rescoring": rescoring.compare_with_script_and_commit,
    "methods": rescoring.compare_method_edit_with_prompt_edit,
    "scaling": rescoring.measure_scaling,
    "features": features.compare_with_prompt_edit,
    "loop": loop.measure_warm_calls,
    "serving": serving.measure_requests,
    "ablation": rescoring.compare_ablation_with_rescoring,
    "ped2": reference.evaluate_ped2,
    "cameras": reference.evaluate_camera_matching,
    "reference-week": reference.measure_week,
    "feedback": feedback.measure_dismissals,
    "motion-crop": motion_crop.compare_with_whole_frames,
    "sparse": sparse.compare_with_fast_mode,
    "precision": precision.compare_autocast_with_casting,
    "demo": demo.measure_first_run,
    "watching": watching.measure_all,
}
SUITES_AND_PARTS = SUITES | watching.PARTS | {"gpu": gpu.measure_gpu}
Suite = StrEnum("Suite", {name: name for name in SUITES_AND_PARTS})


def main(
    suites: Annotated[list[Suite] | None, Argument(help="Default: all but gpu.")] = None,
    data: Annotated[
        Path | None, Option(envvar="NOVA_VAD_TEST_DATA", help="See docs/performance.md.")
    ] = None,
    videos: Annotated[Path | None, Option(help="Embed these instead of the sample's.")] = None,
    model: str = "ViT-B-16-SigLIP",
    random_weights: Annotated[bool, Option(help="Time the architecture offline.")] = False,
    repeats: Annotated[int, Option(min=1)] = 3,
    work: Path = Path("benchmarks/work"),
    against: Annotated[
        str, Option(help="The commit for `waiting` and `rescoring`.")
    ] = Setup.against,
) -> None:
    """Each suite prints its figures, and saves them with the hardware as WORK/<suite>.json."""
    os.environ["TQDM_DISABLE"] = "1"
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed package has bytecode
    setup = Setup(data, videos, model, random_weights, repeats, work.absolute(), against)
    for suite in suites or SUITES:
        figures = {"hardware": describe_hardware(), "repeats": repeats}
        figures |= SUITES_AND_PARTS[suite](setup)
        write_json(work / f"{suite}.json", figures)
        print(json.dumps({suite: figures}, indent=1), flush=True)


typer.run(main)
