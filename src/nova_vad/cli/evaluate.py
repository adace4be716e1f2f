"""`nova-vad evaluate`."""

import json
from pathlib import Path
from typing import Annotated

from typer import Option

import nova_vad
from nova_vad.cli.options import AsJson, Subset, Unit, Unlisted, print_annotations_summary
from nova_vad.errors import NovaError


def evaluate(
    scores: Annotated[
        list[Path],
        Option(metavar="FILE_OR_DIR", help="HDF5, .npz or .json by video, or a directory of .npy."),
    ],
    annotations: Annotated[
        list[Path],
        Option(metavar="FILE_OR_DIR", help="The labels: a file, or a directory of masks."),
    ],
    stride: Annotated[
        int, Option(metavar="N", help="Frames per score. Omit it for one score per frame.")
    ] = 1,
    as_json: AsJson = False,
    unlisted: Unlisted = "error",
    unit: Unit = None,
    fps: Annotated[
        float | None, Option(help="The videos' frame rate, needed for annotations in seconds.")
    ] = None,
    subset: Subset = False,
) -> None:
    """Compute metrics for any method's scores."""
    from nova_vad.evaluation.metrics import METRICS

    # These options are lists, so that a repeated one is detected and not overwritten.
    if len(scores) > 1:
        raise NovaError("Give --scores once. `nova-vad compare A B` compares two methods.")
    if len(annotations) > 1:
        raise NovaError("Give --annotations once, with the labels of all the videos.")
    print_annotations_summary(annotations[0].expanduser(), unit)
    row = nova_vad.evaluate(
        scores[0],
        annotations[0],
        stride=stride,
        unlisted=unlisted,
        unit=unit,
        fps=fps,
        subset=subset,
    )
    if as_json:
        print(json.dumps(row, allow_nan=False))
        return
    width = max(map(len, row))
    for key, value in row.items():
        if key in (*METRICS, "auc_video_level") and value is None:
            print(f"{key:{width}}  undefined")
        elif value not in (None, ""):
            print(f"{key:{width}}  {value:{'.6f' if isinstance(value, float) else ''}}")
