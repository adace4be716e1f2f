"""`nova-vad dismiss`."""

import json
import math
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from nova_vad.cli.options import AsJson
from nova_vad.errors import NovaError

if TYPE_CHECKING:
    from nova_vad.results.dismissing import EventDirectory, EventRecord

RESULTS_HELP = "The --out of detect or watch, or results/<dataset>."
AT_HELP = "A moment of the event, from the start of VIDEO."
UNTIL_HELP = "Mark the interval from --at to this moment as normal, whatever its events."
ID_HELP = "Instead of VIDEO and --at: an event's event_id, or with --undo also an ID of --list."
EFFECT = "A running `watch` applies it at once, and other results change at their next run."


def dismiss(
    results: Annotated[Path, Argument(metavar="RESULTS", help=RESULTS_HELP)],
    video: Annotated[
        str | None, Argument(metavar="VIDEO", help="A video's name, with or without directories.")
    ] = None,
    at: Annotated[float | None, Option(metavar="SECONDS", help=AT_HELP)] = None,
    until: Annotated[float | None, Option(metavar="SECONDS", help=UNTIL_HELP)] = None,
    identifier: Annotated[str | None, Option("--id", metavar="ID", help=ID_HELP)] = None,
    note: Annotated[str, Option(metavar="TEXT", help="A comment for feedback.csv.")] = "",
    bank: Annotated[
        str | None, Option(metavar="NAME", help="If several banks have an event there: this one's.")
    ] = None,
    method: Annotated[
        str | None, Option(metavar="NAME", help="Likewise for methods. Default: the first.")
    ] = None,
    undo: Annotated[bool, Option("--undo", help="Remove the dismissal instead.")] = False,
    as_list: Annotated[
        bool, Option("--list", help="List the dismissals, and the events that they suppress.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Mark an event as normal, so that it and similar events of its camera are suppressed.

    It adds a row to feedback.csv, which you may also edit. The row applies to every bank and
    method. Scores do not change.
    """
    from nova_vad.events.feedback_table import remove_feedback_rows

    _check_arguments(video, at, until, identifier, undo, as_list)
    with _open_directory(results) as directory:
        path = directory.feedback_path
        if as_list:
            _print_feedback(directory, as_json)
            return
        if undo:
            if video is None or at is None:
                rows = directory.find_rows_by_id(str(identifier))
            else:
                rows = directory.find_rows_at(video, at)
            rows = remove_feedback_rows(path, [row.id for row in rows])
            lines = [f"Removed the row of {row.title} in {path}." for row in rows]
        else:
            event: EventRecord
            if video is None or at is None:
                event = directory.find_event_by_id(str(identifier))
            elif until is None:
                event = directory.find_event_at(video, at, bank, method)
            else:
                event = {"video": directory.find_video(video), "start_s": at, "end_s": until}
            rows = [directory.dismiss_event(event, note)]
            lines = [f"Dismissed {rows[0].title} in {path}. To undo: --undo --id {rows[0].id}"]
            if event.get("status") == "raised":
                lines.append("The event is still open. To cover all of it, repeat this at its end.")
    objects = [{"id": row.id, **vars(row)} for row in rows]
    print(json.dumps(objects) if as_json else "\n".join([*lines, EFFECT]))


def _check_arguments(
    video: str | None,
    at: float | None,
    until: float | None,
    identifier: str | None,
    undo: bool,
    as_list: bool,
) -> None:
    has_moment = any(value is not None for value in (video, at, until))
    if as_list and (has_moment or identifier or undo):
        raise NovaError("--list takes only RESULTS.")
    if identifier and has_moment:
        raise NovaError("Give either --id, or VIDEO and --at.")
    if not (as_list or identifier) and (video is None or at is None):
        raise NovaError("Name an event: nova-vad dismiss RESULTS VIDEO --at SECONDS, or --id ID.")
    if at is not None and not 0 <= at < math.inf:
        raise NovaError(f"--at must be a number of seconds from 0 up, not {at:g}.")
    if until is not None and undo:
        raise NovaError("--undo takes no --until. It removes the rows that cover --at.")
    if until is not None and at is not None and not at + 0.001 <= until < 1e9:
        raise NovaError(f"--until must be a moment after --at {at:g}, not {until:g}.")


@contextmanager
def _open_directory(path: Path) -> Iterator[EventDirectory]:
    from nova_vad.monitoring.database import read_database
    from nova_vad.monitoring.dismissing import WatchDirectory
    from nova_vad.monitoring.layout import WatchLayout
    from nova_vad.results.dismissing import RunDirectory

    layout = WatchLayout(path.expanduser().resolve())
    if not layout.database.exists():
        yield RunDirectory(path)
        return
    with read_database(layout.database) as database:
        yield WatchDirectory(layout, database)


def _print_feedback(directory: EventDirectory, as_json: bool) -> None:
    from nova_vad.evaluation.formatting import format_columns
    from nova_vad.events.feedback_table import read_feedback_rows

    path = directory.feedback_path
    rows = [{"id": row.id, **vars(row)} for row in read_feedback_rows(path)]
    events = [event for event in directory.list_events() if event.get("suppression")]
    if as_json:
        print(json.dumps({"path": str(path), "rows": rows, "suppressed": events}, default=vars))
        return

    def print_table(records: list[EventRecord], columns: dict[str, str]) -> None:
        cells = [[_format_cell(record[key]) for key in columns] for record in records]
        print("\n".join(format_columns([list(columns.values()), *cells])))

    interval_columns = {"video": "Video", "start_s": "From (s)", "end_s": "To (s)"}
    print(f"Dismissals in {path}:" + " none" * (not rows))
    if rows:
        print_table([*rows], {"id": "ID"} | interval_columns | {"note": "Note"})
    print("\nEvents that were suppressed when they were scored:" + " none" * (not events))
    if events:
        reason_columns = {"method": "Method", "suppression": "Reason", "dismissal_id": "ID"}
        print_table(events, interval_columns | {"category": "Category"} | reason_columns)


def _format_cell(value: object) -> str:
    return f"{value:.1f}" if isinstance(value, float) else " ".join(str(value).split())
