"""Options that several commands share."""

import sys
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from nova_vad.resources import CPU_MODEL, DEFAULT_MODEL, SHIPPED_DOMAINS

Model = Annotated[
    str, Option(metavar="NAME", help="An open_clip name, hf-hub:REPOSITORY or local-dir:DIR.")
]
Pretrained = Annotated[
    str | None, Option(metavar="TAG", help="The model's tag or checkpoint, if it has several.")
]
StoreDirectory = Annotated[
    Path | None,
    Option(
        "--store",
        metavar="DIR",
        help="The embedding store. Default: NOVA_VAD_STORE, else in your cache directory.",
    ),
]
ResultsDirectory = Annotated[
    Path, Argument(metavar="RESULTS", help="The --out of detect, or results/<dataset>.")
]
BankName = Annotated[
    str | None, Option("--bank", metavar="NAME", help="One of several banks. Default: the first.")
]
MethodName = Annotated[
    str | None, Option("--method", metavar="NAME", help="One of the run's methods. Default: nova.")
]
Exclude = Annotated[
    list[str] | None,
    Option(
        metavar="PATTERN",
        help="Leave these videos out, also of normal footage: a name, a directory or a "
        "pattern. Repeatable. A readable video that you hold out of PATH still serves "
        "--calibrate and --reference.",
    ),
]
Domain = Annotated[
    str, Option(metavar="NAME", help=f"The shipped bank: {', '.join(SHIPPED_DOMAINS)}.")
]
BankFile = Annotated[
    Path | None, Option(metavar="FILE", help="A bank of your own, instead of --domain.")
]
OptionalModel = Annotated[
    str | None,
    Option(
        metavar="NAME",
        help=f"An open_clip name, hf-hub:REPOSITORY or local-dir:DIR. Default: {DEFAULT_MODEL} "
        f"with a GPU or with stored entries of it, else {CPU_MODEL} on a part of the "
        "frames.",
    ),
]
Fast = Annotated[bool, Option("--fast", help="Encode only an eighth of the frames.")]
Sparse = Annotated[
    bool,
    Option(
        "--sparse",
        help="Encode only one frame in 16, and estimate the motion from the pixels. A stored "
        "fast or full entry is used as with --fast.",
    ),
]
Crop = Annotated[
    list[str] | None,
    Option(
        metavar="[CAMERA=]X,Y,W,H",
        help="Score only this rectangle, in pixels from the top left. Repeat it for other cameras.",
    ),
]
Mask = Annotated[
    list[str] | None,
    Option(metavar="[CAMERA=]X,Y,W,H", help="Hide this rectangle of the whole frame. Repeatable."),
]
MotionCrop = Annotated[
    bool, Option("--motion-crop", help="Also score the half-size window with the most motion.")
]
Reference = Annotated[
    list[Path] | None,
    Option(
        metavar="PATH",
        help="Normal footage of the same cameras, which adds the method `reference`. That "
        "method is not zero-shot. Repeatable.",
    ),
]
Feedback = Annotated[
    Path | None,
    Option(metavar="FILE", help="The events marked as normal. Default: feedback.csv in --out."),
]
Limit = Annotated[
    float | None,
    Option(
        metavar="X",
        help="The strength that makes an event; a lower limit finds more. Default: 1.35.",
    ),
]
Threshold = Annotated[
    float | None,
    Option(metavar="X", help="Instead of --limit: the frame score at which an event begins."),
]
Calibrate = Annotated[
    list[Path] | None,
    Option(
        metavar="NORMAL_FOOTAGE",
        help="Instead of --limit: footage without anomalies, which sets the limit of the "
        "cameras that it shows. Repeatable.",
    ),
]
FalseAlarmsPerHour = Annotated[
    float | None,
    Option(metavar="N", help="The rate that --calibrate and --reference aim at. Default: 1."),
]
Cores = Annotated[
    int | None,
    Option(metavar="N", min=1, help="The CPU cores to use. Default: all that the process may use."),
]
Segments = Annotated[
    bool | None,
    Option(
        "--segments/--no-segments",
        help="Also join each directory's numbered files, or join nothing. Default: join by time.",
        show_default=False,
    ),
]
TimePattern = Annotated[
    str | None,
    Option(metavar="PATTERN", help="The time in file names, as in '{camera}_%d-%m-%Y_%H%M%S'."),
]
Timezone = Annotated[
    str | None,
    Option(
        metavar="ZONE",
        help="The zone of the cameras' clocks and of the events' times, as in Europe/Berlin or "
        "+01:00. Default: this machine's.",
    ),
]
AsJson = Annotated[bool, Option("--json", help="Print JSON.")]
Unlisted = Annotated[
    Literal["error", "normal"],
    Option(help="`normal` counts a video that the labels omit as free of anomalies."),
]
Unit = Annotated[
    Literal["frames", "seconds"] | None,
    Option(help="The unit of a table of labels that does not state one."),
]
Subset = Annotated[
    bool, Option("--subset", help="Skip annotated videos that have no scores, instead of failing.")
]


def print_annotations_summary(path: Path, unit: Literal["frames", "seconds"] | None) -> None:
    """Print how a label table was interpreted, on stderr so that `--json` stays parseable.

    Args:
        path: The value of `--annotations`.
        unit: The value of `--unit`.

    Raises:
        NovaError: If the annotations are unreadable.
    """
    from nova_vad.datasets.annotation_file import describe_annotations

    # A directory of masks has no columns to describe, and can be slow to read twice.
    if not path.is_dir() and (summary := describe_annotations(path, unit)):
        print(summary, file=sys.stderr)
