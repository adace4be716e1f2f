"""`nova-vad detect`."""

import json
import shlex
import signal
import sys
from contextlib import redirect_stdout
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from nova_vad.cli.options import (
    BankFile,
    Calibrate,
    Cores,
    Crop,
    Domain,
    Exclude,
    FalseAlarmsPerHour,
    Fast,
    Feedback,
    Limit,
    Mask,
    MotionCrop,
    OptionalModel,
    Pretrained,
    Reference,
    Segments,
    Sparse,
    StoreDirectory,
    Threshold,
    TimePattern,
    Timezone,
    Unlisted,
)
from nova_vad.utils.formatting import format_count

if TYPE_CHECKING:
    from nova_vad.events.findings import BankFindings, Event, Findings

MAX_EVENTS_LISTED = 10
MAX_MOMENTS_LISTED = 3


def detect(
    paths: Annotated[
        list[Path],
        Argument(metavar="PATH", help="Video files, and directories to search recursively."),
    ],
    out: Annotated[
        Path,
        Option(
            metavar="DIR",
            help="The directory for the results. A second run reruns only what has changed.",
        ),
    ],
    features: Annotated[
        bool,
        Option(
            "--features",
            help="Score the .npy files in PATH, which --model made. Videos there are only played.",
        ),
    ] = False,
    stride: Annotated[
        int | None, Option(metavar="N", min=1, help="Frames per row of the features. Default: 16.")
    ] = None,
    feature_crop: Annotated[
        int | None,
        Option(
            metavar="N",
            min=0,
            max=9,
            help="The crop to read, as in NAME__5.npy. Default: the first file, or the mean over "
            "an array's crops.",
        ),
    ] = None,
    exclude: Exclude = None,
    fps: Annotated[
        float | None,
        Option(
            metavar="N", help="The frame rate of features and of image directories. Default: 30."
        ),
    ] = None,
    segments: Segments = None,
    time_pattern: TimePattern = None,
    timezone: Timezone = None,
    annotations: Annotated[
        Path | None,
        Option(metavar="FILE", help="A file or directory of labels, which adds metrics."),
    ] = None,
    unlisted: Unlisted = "error",
    domain: Domain = "surveillance",
    bank: BankFile = None,
    methods: Annotated[
        list[str] | None,
        Option(
            "--method",
            metavar="FILE.py:FUNCTION",
            help="Your own score function, as a row beside NOVA's. Repeatable. --threshold then "
            "applies to it alone.",
        ),
    ] = None,
    model: OptionalModel = None,
    pretrained: Pretrained = None,
    fast: Fast = False,
    sparse: Sparse = False,
    crop: Crop = None,
    mask: Mask = None,
    motion_crop: MotionCrop = False,
    store: StoreDirectory = None,
    limit: Limit = None,
    threshold: Threshold = None,
    calibrate: Calibrate = None,
    false_alarms_per_hour: FalseAlarmsPerHour = None,
    reference: Reference = None,
    feedback: Feedback = None,
    cores: Cores = None,
    as_json: Annotated[
        bool,
        Option(
            "--json", help="Print the rows of events.csv as a JSON list, and the rest to stderr."
        ),
    ] = False,
) -> None:
    """Find anomalous events in videos, and write a report to look at.

    If a video cannot be read, all others are scored, there are no metrics, and the exit status
    is 1. An interrupted run resumes.
    """
    options: dict[str, Any] = {name: value for name, value in locals().items() if value is not None}
    del options["as_json"]
    from nova_vad.pipeline import detect as pipeline

    # As an exception, the signal lets the workflow end before the directory's lock is freed.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(128 + signal.SIGTERM))
    try:
        _print_results(pipeline.detect(**options), out, as_json)
    except pipeline.PartialResultsError as error:
        _print_results(error.findings, out, as_json)
        raise


def _print_results(findings: Findings, out: Path, as_json: bool) -> None:
    from nova_vad.events.exports import list_event_records

    with redirect_stdout(sys.stderr if as_json else sys.stdout):
        _print_summary(findings, out)
    if as_json:
        print(json.dumps(list_event_records(findings), indent=2), flush=True)


def _print_summary(findings: Findings, out: Path) -> None:
    from nova_vad.results.layout import ResultsLayout
    from nova_vad.results.summary import format_camera_rules, format_closing_lines

    for name, bank in findings.banks.items():
        _print_events(bank, len(findings.videos), f"{name}: " * (len(findings.banks) > 1))
        for line in filter(
            None, [*format_camera_rules(bank), bank.warning, *bank.feedback_warnings]
        ):
            print(line)
    if any(bank.suppressed for bank in findings.banks.values()):
        print(f"Suppressed events: nova-vad dismiss {shlex.quote(str(out))} --list")
    layout = ResultsLayout(out)
    print(f"Events: {layout.events}", *format_closing_lines(layout), sep="\n", flush=True)


def _print_events(bank: BankFindings, video_count: int, prefix: str) -> None:
    flagged_count = len({event.video for event in bank.events})
    videos = format_count(video_count, "video")
    if 0 < flagged_count < video_count:
        videos = f"{flagged_count} of {videos}"
    events = format_count(len(bank.events), "event")
    if bank.threshold is None:
        print(prefix + bank.origin)
    elif bank.has_single_threshold:
        print(f"{prefix}{events} in {videos} at {bank.rule} {bank.threshold:.3g}.")
    else:
        print(f"{prefix}{events} in {videos}, with a {bank.rule} for each camera.")
    listed_events = sorted(bank.events, key=bank.get_compared_value, reverse=True)[
        :MAX_EVENTS_LISTED
    ]
    if bank.moments and not listed_events:
        print("The highest moments:")
    for event in listed_events or bank.moments[:MAX_MOMENTS_LISTED]:
        print(_format_event(event, bank))
    if len(bank.events) > len(listed_events):
        print(f"  ... and {len(bank.events) - len(listed_events)} more")


def _format_event(event: Event, bank: BankFindings) -> str:
    interval = f"{_format_clock(event.start_s)}-{_format_clock(event.end_s)}"
    runners_up = f" (or {', '.join(event.runners_up)})" if event.runners_up else ""
    value = bank.get_compared_value(event)
    columns = [event.video, interval, event.category + runners_up, f"{value:#.3g}"]
    if event.start_time:
        columns.append(f"{event.camera}, {_format_wall_clock_interval(event)}")
    elif event.camera:
        columns.append(event.camera)
    if frame := event.nearest_normal:
        columns.append(f"nearest normal: {frame.video} {_format_clock(frame.time_s)}")
    return "  ".join(["", *columns])


def _format_wall_clock_interval(event: Event) -> str:
    start, end = map(datetime.fromisoformat, (event.start_time, event.end_time))
    if start.utcoffset() != end.utcoffset():  # the end could seem to precede the start
        return f"{start:%Y-%m-%d %H:%M:%S%:z} to {end:%H:%M:%S%:z}"
    return f"{start:%Y-%m-%d %H:%M:%S}-{end:%H:%M:%S}"


def _format_clock(seconds: float) -> str:
    minutes, remainder = divmod(round(seconds, 1), 60)
    return f"{minutes:.0f}:{remainder:04.1f}"
