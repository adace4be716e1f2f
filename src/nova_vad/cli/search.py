"""`nova-vad search`."""

import json
from typing import Annotated

from typer import Argument, Option

import nova_vad
from nova_vad.cli.options import AsJson, ResultsDirectory


def search(
    results: ResultsDirectory,
    text: Annotated[str, Argument(metavar="TEXT", help="What to look for, in quotes.")],
    top: Annotated[int, Option(metavar="N", min=1, help="How many moments to list.")] = 10,
    as_json: AsJson = False,
) -> None:
    """Rank the moments of all videos by how well they match a sentence.

    It uses no bank or threshold, so it lists the best hits even if nothing matches. A hit lasts
    while the similarity stays halfway between its peak and the median.
    """
    from nova_vad.evaluation.formatting import format_columns

    hits = nova_vad.open_results(results).search(text, top)
    has_clock_times = any(hit["start_time"] for hit in hits)
    rows = [
        [f"{hit['similarity']:.4f}", hit["video"]]
        + [f"{seconds:.1f}" for seconds in (hit["start_s"], hit["end_s"], hit["peak_s"])]
        + [hit["start_time"]] * has_clock_times
        for hit in hits
    ]
    header = ["Similarity", "Video", "From (s)", "To (s)", "Best at (s)"]
    header += ["Start time"] * has_clock_times
    print(json.dumps(hits) if as_json else "\n".join(format_columns([header, *rows])))
