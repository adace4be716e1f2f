"""`nova-vad render`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from nova_vad.cli.options import BankName, MethodName, ResultsDirectory


def render(
    results: ResultsDirectory,
    video: Annotated[
        str, Argument(help="A video's name, or a camera's. Leading directories may be left out.")
    ],
    out: Annotated[
        Path, Option(metavar="FILE", help=".mp4 for a video; .pdf or .png for a figure.")
    ],
    bank: BankName = None,
    method: MethodName = None,
    recording: Annotated[
        bool, Option("--recording", help="Draw the whole recording that VIDEO is a file of.")
    ] = False,
) -> None:
    """Draw a video's curves and events into a copy of it, or into a figure for a paper."""
    from nova_vad.report import rendering
    from nova_vad.results.results import open_results
    from nova_vad.results.timeline import build_timeline

    run_results = open_results(results, bank, method)
    timeline = build_timeline(run_results, video, common_scale=True, as_recording=recording)
    rendering.render(timeline, out)
    print(f"Wrote {out}: {timeline.title} with {run_results.detector.title}.")
