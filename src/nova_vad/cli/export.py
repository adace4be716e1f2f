"""`nova-vad export`."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Option

from nova_vad.cli.options import ResultsDirectory
from nova_vad.errors import NovaError
from nova_vad.limits import MAX_VIDEO_FRAMES
from nova_vad.utils.formatting import format_count

if TYPE_CHECKING:
    from nova_vad.report.export_inputs import ExportInput

DEFAULT_CONTEXT_S = 3.0
TOOL_FORMATS = ("fiftyone", "label-studio")
EVENT_FORMATS = ("clips", *TOOL_FORMATS)


def export(
    results: ResultsDirectory,
    out: Annotated[Path, Option(metavar="DIR", help="The directory to write to.")],
    output_format: Annotated[
        Literal["features", "project", "clips", "fiftyone", "label-studio"],
        Option(
            "--format",
            help="features: each video's embeddings as a .npy file. project: the config, banks, "
            "labels, methods and samples, which give the same results without the videos. "
            "clips: a video and a thumbnail of each event. fiftyone, label-studio: the videos "
            "with their events, for that tool to import.",
        ),
    ] = "features",
    stride: Annotated[
        int,
        Option(
            metavar="N", min=1, max=MAX_VIDEO_FRAMES, help="For features: average every N frames."
        ),
    ] = 1,
    crop_axis: Annotated[
        bool,
        Option(
            "--crop-axis", help="For features: write the shape (rows, 1, D), which RTFM expects."
        ),
    ] = False,
    context: Annotated[
        float | None,
        Option(
            metavar="SECONDS",
            min=0,
            help=f"Footage before and after each clip's event. Default: {DEFAULT_CONTEXT_S:g}.",
        ),
    ] = None,
    events_only: Annotated[
        bool,
        Option(
            "--events-only",
            help="For fiftyone and label-studio: omit the videos that have no event.",
        ),
    ] = False,
    bank: Annotated[
        str | None, Option(metavar="NAME", help="Only this bank's events. Default: all.")
    ] = None,
    method: Annotated[
        str | None, Option(metavar="NAME", help="Only this method's events. Default: all.")
    ] = None,
) -> None:
    """Write events as clips or for a labelling tool, or features, or a reproducible project."""
    for options, is_provided, formats in (
        ("--stride and --crop-axis apply", stride != 1 or crop_axis, ("features",)),
        ("--context applies", context is not None, ("clips",)),
        ("--events-only applies", events_only, TOOL_FORMATS),
        ("--bank and --method apply", bank is not None or method is not None, EVENT_FORMATS),
    ):
        if is_provided and output_format not in formats:
            raise NovaError(
                f"{options} only to --format {' or '.join(formats)}, not to {output_format}."
            )
    if output_format == "features":
        _export_features(results, out, stride, crop_axis)
    elif output_format == "project":
        _export_project(results, out)
    else:
        export_input = _read_export_input(results, bank, method)
        if output_format == "clips":
            _export_clips(export_input, out, DEFAULT_CONTEXT_S if context is None else context)
        elif output_format == "fiftyone":
            _export_fiftyone(export_input, out, events_only)
        else:
            _export_label_studio(export_input, out, events_only)
        if export_input.problems:
            raise NovaError(f"The export lacks these videos:\n{export_input.format_problems()}")


def _read_export_input(results: Path, bank: str | None, method: str | None) -> ExportInput:
    from nova_vad.report.export_inputs import ExportInput
    from nova_vad.results.saved_run import SavedRun

    run = SavedRun(results)
    chosen = run.manifest.detectors[run.choose_detector(bank, method)]  # validates both names
    findings = [
        detector_findings
        for detector_findings in run.read_findings().banks.values()
        if bank is None or detector_findings.bank == chosen.bank
        if method is None or detector_findings.method == chosen.method
    ]
    categories = {item.name: run.read_bank(item.name).categories for item in findings}
    name = run.directory.resolve().name
    return ExportInput(name, run.files, findings, categories, run.layout.work.lookup_cache)


def _export_clips(export_input: ExportInput, out: Path, context_s: float) -> None:
    from nova_vad.report.clips import TABLE_NAME, export_clips

    if clip_count := export_clips(export_input, out, context_s):
        print(f"Wrote {format_count(clip_count, 'clip')}, listed in {out / TABLE_NAME}.")
    else:
        print(f"There are no events, so {out / TABLE_NAME} lists no clip.")


def _export_fiftyone(export_input: ExportInput, out: Path, events_only: bool) -> None:
    from nova_vad.report.fiftyone_dataset import export_fiftyone

    sample_count = export_fiftyone(export_input, out, events_only)
    print(
        f"Wrote a FiftyOne dataset of {format_count(sample_count, 'video')} to {out}. To open it:",
        f"  fiftyone app view --dataset-dir {shlex.quote(str(out))} "
        "--type fiftyone.types.FiftyOneDataset",
        sep="\n",
    )


def _export_label_studio(export_input: ExportInput, out: Path, events_only: bool) -> None:
    from nova_vad.report.export_media import MEDIA_DIRECTORY
    from nova_vad.report.label_studio import CONFIG_NAME, TASKS_NAME, export_label_studio

    task_count, root = export_label_studio(export_input, out, events_only), out.resolve()
    print(
        f"Wrote {format_count(task_count, 'task')} for Label Studio to {out}. Start it with",
        "  LABEL_STUDIO_LOCAL_FILES_SERVING_ENABLED=true "
        f"LABEL_STUDIO_LOCAL_FILES_DOCUMENT_ROOT={shlex.quote(str(root))} label-studio",
        f"Create a project with {CONFIG_NAME}, add {root / MEDIA_DIRECTORY} as a Local Files "
        f"source storage without syncing it, and import {TASKS_NAME}.",
        sep="\n",
    )


def _export_project(results: Path, out: Path) -> None:
    from nova_vad.pipeline.project_export import export_project
    from nova_vad.results.saved_run import SavedRun

    notes = export_project(SavedRun(results), out)
    print(f"Wrote a project to {out}. Run `snakemake --cores all` there.", *notes, sep="\n")


def _export_features(results: Path, out: Path, stride: int, crop_axis: bool) -> None:
    from nova_vad.results.saved_run import SavedRun
    from nova_vad.scoring.features import export_features

    videos = SavedRun(results).index.values()
    if any(video.is_exported for video in videos):
        raise NovaError(
            f"{results} was scored from exported samples, so it has no frame embeddings to "
            "export. Export the features of the original run, or pass --format project."
        )
    if feature_path := next((video.entry for video in videos if video.features), None):
        raise NovaError(
            f"{results} was scored from feature files, such as {feature_path}, so it has no "
            "frame embeddings to export. Use those files."
        )
    partial_count = export_features(videos, out, stride, crop_axis)
    row = "frame" if stride == 1 else f"{stride} frames"
    print(f"Wrote a .npy file for each video to {out}, with a row for every {row}.")
    if partial_count:
        print(f"In {partial_count} of them a row averages only the frames that were embedded.")
