"""Format a comparison's metrics and events, for the terminal, the page and the editor alike.

A `change` holds the keys of `compute_paired_change`, of `compute_event_change`, or of both.
"""

from typing import NamedTuple

from nova_vad.evaluation.changes import COMPARED_METRICS
from nova_vad.evaluation.event_changes import EVENT_CHANGE_KINDS
from nova_vad.evaluation.event_metrics import COMPARED_EVENT_METRICS
from nova_vad.evaluation.formatting import (
    describe_verdict,
    format_clock,
    format_event_metric,
    format_percent,
    format_with_interval,
)
from nova_vad.evaluation.metrics import Row
from nova_vad.utils.formatting import format_count

LABEL_DESCRIPTIONS = {
    "anomaly": "hits a labelled anomaly",
    "anomalous_video": "in an anomalous video",
    "false_alarm": "false alarm",
    None: "",
}
# Times are rounded to 1 ms, so a link to `start_s` itself could show the previous frame.
LINK_OFFSET_S = 0.001


class EventCells(NamedTuple):
    """The formatted cells of one event that was lost, gained or renamed."""

    kind: str
    video: str
    interval: str
    category: str
    label: str


class MetricCells(NamedTuple):
    """The formatted cells of one metric's change. Event metrics have no verdict."""

    title: str
    before: str
    after: str
    difference: str
    verdict: str = ""


def format_frame_metric_changes(change: Row) -> list[MetricCells]:
    """Format each metric of `COMPARED_METRICS` that both sides of `change` define."""
    return [
        MetricCells(
            title,
            format_percent(change[f"{name}_a"]),
            format_percent(change[f"{name}_b"]),
            format_with_interval(change, f"{name}_change", signed=True),
            describe_verdict(change, name),
        )
        for name, title in COMPARED_METRICS.items()
        if change.get(f"{name}_change") is not None
    ]


def format_event_metric_changes(change: Row) -> list[MetricCells]:
    """Format each metric of `COMPARED_EVENT_METRICS` that either side of `change` defines."""
    return [
        MetricCells(
            title,
            format_event_metric(name, change[f"{name}_a"]),
            format_event_metric(name, change[f"{name}_b"]),
            format_event_metric(name, change[f"{name}_change"], signed=True),
        )
        for name, title in COMPARED_EVENT_METRICS.items()
        if (change.get(f"{name}_a"), change.get(f"{name}_b")) != (None, None)
    ]


def list_changed_events(change: Row) -> list[tuple[EventCells, float]]:
    """Return the cells of each event lost, gained and renamed, and the time that links to it."""
    return [
        (format_event(kind, event), round(event["start_s"] + LINK_OFFSET_S, 3))
        for kind in EVENT_CHANGE_KINDS
        for event in change.get(f"events_{kind}", ())
    ]


def format_event(kind: str, event: Row) -> EventCells:
    """Format one `event` of the list `events_<kind>`."""
    return EventCells(
        kind,
        event["video"],
        f"{format_clock(event['start_s'])}-{format_clock(event['end_s'])}",
        " -> ".join(filter(None, [event.get("previous_category"), event["category"]])),
        LABEL_DESCRIPTIONS[event["label"]],
    )


def has_event_changes(change: Row) -> bool:
    """Whether any event was lost, gained, renamed or resized."""
    return any(change.get(f"events_{kind}") for kind in (*EVENT_CHANGE_KINDS, "resized"))


def describe_event_change(change: Row) -> str:
    """Count the changed events in one phrase, such as "1 event lost, 2 gained".

    Returns:
        The phrase, or the reason why there is none. Empty if `change` does not concern events.
    """
    if reason := change.get("events_not_compared"):
        return f"events not compared, because {reason}"
    if "events_a" not in change:
        return ""
    counts = {kind: len(change[f"events_{kind}"]) for kind in EVENT_CHANGE_KINDS}
    # Splits and merges account for the rest of the difference between the totals.
    surplus = change["events_b"] - change["events_a"] - counts["gained"] + counts["lost"]
    suffix = " or split" if surplus > 0 else " or merged" if surplus < 0 else ""
    counts[f"resized{suffix}"] = change["events_resized"]
    parts: list[str] = []
    for kind, count in counts.items():
        if count:
            parts.append(f"{count:,} {kind}" if parts else f"{format_count(count, 'event')} {kind}")
    phrase = ", ".join(parts) or "no event changed"
    if skipped_count := change["events_skipped_videos"]:
        phrase += f" (ignoring {format_count(skipped_count, 'video')} added, removed or replaced)"
    return phrase


def describe_change(change: Row) -> str:
    """Summarize the events and the first frame metric in one phrase, if `change` has them."""
    parts = [describe_event_change(change)]
    for cells in format_frame_metric_changes(change)[:1]:
        parts.append(", ".join(filter(None, [f"{cells.title} {cells.difference}", cells.verdict])))
    return "; ".join(filter(None, parts))
