"""`nova-vad watch`."""

import logging
import signal
import sys
from pathlib import Path
from typing import Annotated, Any, Literal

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
)

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)
SOURCE_HELP = "Directories, and RTSP or HTTP streams as NAME=URL or NAME=env:VARIABLE."
RETENTION_HELP = "Delete a stream's segments without an event after N hours. Default: 24."
EXISTING_HELP = "What to score of a directory's files at first. recent: the last 10 minutes."


def watch(
    sources: Annotated[list[str], Argument(metavar="SOURCE", help=SOURCE_HELP)],
    out: Annotated[Path, Option(metavar="DIR", help="The directory for events and recordings.")],
    on_event: Annotated[
        str | None, Option(metavar="COMMAND", help="Run this with each record as JSON on stdin.")
    ] = None,
    webhook: Annotated[
        str | None, Option(metavar="URL", help="Post each record as JSON. Also env:VARIABLE.")
    ] = None,
    existing: Annotated[Literal["recent", "all", "none"], Option(help=EXISTING_HELP)] = "recent",
    segment_seconds: Annotated[
        float | None, Option(metavar="N", help="The length of a stream's segments. Default: 10.")
    ] = None,
    retention_hours: Annotated[
        float | None,
        Option(metavar="N", help=RETENTION_HELP),
    ] = None,
    verify_tls: Annotated[bool, Option(help="Require a trusted certificate of a stream.")] = True,
    exclude: Exclude = None,
    segments: Segments = None,
    time_pattern: TimePattern = None,
    timezone: Timezone = None,
    domain: Domain = "surveillance",
    bank: BankFile = None,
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
) -> None:
    """Follow cameras' directories and streams, and report events as they happen."""
    arguments = dict(locals())
    options = {name: value for name, value in arguments.items() if value is not None}
    logger = logging.getLogger("nova_vad")
    logger.propagate = False
    logger.setLevel(logging.INFO)
    logger.addHandler(logging.StreamHandler(sys.stderr))

    def request_stop(*_: object) -> None:
        _set_stop_handler(signal.default_int_handler)  # a second signal waits for nothing
        watcher.stop()

    _set_stop_handler(signal.default_int_handler)
    try:
        from nova_vad.monitoring.startup import open_watcher

        with open_watcher(**options) as watcher:
            _set_stop_handler(request_stop)
            watcher.run()
    except KeyboardInterrupt:
        pass
    logger.info("Stopped. The same command resumes.")


def _set_stop_handler(handler: Any) -> None:
    for signal_number in STOP_SIGNALS:
        signal.signal(signal_number, handler)
