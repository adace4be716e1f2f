"""`nova-vad compare` and `nova-vad history`."""

import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, BadParameter, Option

import nova_vad
from nova_vad.cli.options import (
    AsJson,
    ResultsDirectory,
    Subset,
    Unit,
    Unlisted,
    print_annotations_summary,
)

if TYPE_CHECKING:
    from nova_vad.report.leaderboard import TableFormat


def compare(
    sources: Annotated[
        list[Path],
        Argument(
            metavar="SOURCE", help="A, B and so on: results directories, or any method's scores."
        ),
    ],
    annotations: Annotated[
        Path | None,
        Option(metavar="FILE_OR_DIR", help="The labels. Default: those of a results directory."),
    ] = None,
    bank: Annotated[
        list[str] | None,
        Option(
            metavar="NAME",
            help="A bank of the results. Once for both sides, or twice. In a table: once for each "
            "to include, in order.",
        ),
    ] = None,
    method: Annotated[
        list[str] | None,
        Option(
            metavar="NAME",
            help="A method of the results, such as nova. It is repeated like --bank.",
        ),
    ] = None,
    run: Annotated[
        list[str] | None,
        Option(metavar="N", help="A run of the history, against the current one; or two runs."),
    ] = None,
    stride: Annotated[
        list[int] | None,
        Option(
            metavar="N",
            help="Frames per score of a scores file. Once for all sources, or once for each.",
        ),
    ] = None,
    as_json: AsJson = False,
    as_csv: Annotated[
        bool,
        Option(
            "--csv",
            help="Print the table as CSV, with all columns in fractions of 1. Notes go to stderr.",
        ),
    ] = False,
    as_markdown: Annotated[
        bool, Option("--markdown", help="Print the table as Markdown, in percent.")
    ] = False,
    as_latex: Annotated[
        bool, Option("--latex", help="Print the table as LaTeX, in percent. It needs graphicx.")
    ] = False,
    metric: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="A column of the table. Repeatable. Default: auc and ap."),
    ] = None,
    by_category: Annotated[
        bool,
        Option(
            "--by-category",
            help="Give the table rows for each category, over that category's videos.",
        ),
    ] = False,
    unlisted: Unlisted = "error",
    unit: Unit = None,
    fps: Annotated[
        float | None, Option(help="The frame rate, for scores files alone with labels in seconds.")
    ] = None,
    subset: Subset = False,
    resamples: Annotated[
        int | None,
        Option(metavar="N", help="The bootstrap resamples for the 95% intervals. Default: 1000."),
    ] = None,
) -> None:
    """Compare two results, or print a table of many.

    With A and B, or the last two runs of A: the events that B lost, gained and renamed, and each
    metric's change from A to B.

    With three or more, or with an option of the table: a row for every encoder, method and bank,
    with paired intervals against the first row and against NOVA. A table takes up to 200 sources.

    Scores files take the frame counts and labels of a results directory, or else need
    --annotations.
    """
    from nova_vad.results.summary import format_comparison

    flags: dict[TableFormat, bool] = {
        "json": as_json,
        "csv": as_csv,
        "markdown": as_markdown,
        "latex": as_latex,
    }
    formats = [name for name, is_set in flags.items() if is_set]
    if len(formats) > 1:
        raise BadParameter("Give only one of --json, --csv, --markdown and --latex.")
    has_table_option = as_csv or as_markdown or as_latex or metric or by_category
    is_table = has_table_option or max(len(sources), len(bank or ()), len(method or ())) > 2
    if is_table and run:
        raise BadParameter("--run compares two runs, and a table has only the current ones.")
    if annotations:
        print_annotations_summary(annotations.expanduser(), unit)
    options: dict[str, Any] = {
        "annotations": annotations,
        "bank": bank or (),
        "method": method or (),
        "stride": stride or 1,
        "unlisted": unlisted,
        "unit": unit,
        "fps": fps,
        "subset": subset,
        "resamples": resamples,
    }
    if is_table:
        leaderboard = nova_vad.build_leaderboard(sources, by_category=by_category, **options)
        print(leaderboard.format(formats[0] if formats else "text", metric or ()), end="")
        if as_json or as_csv:
            print(*leaderboard.notes, sep="\n", file=sys.stderr)
        return
    a, *others = sources
    change = nova_vad.compare(a, others[0] if others else None, run=run or (), **options)
    print(json.dumps(change, allow_nan=False) if as_json else "\n".join(format_comparison(change)))


def history(results: ResultsDirectory) -> None:
    """List each run's edits and changed events, and how to restore an earlier bank."""
    from nova_vad.results.summary import format_history

    print("\n".join(format_history(results)))
