"""The change in events between two runs, banks or methods, with or without labels."""

from nova_vad.evaluation.event_metrics import COMPARED_EVENT_METRICS, EventEvaluator
from nova_vad.evaluation.metrics import Row
from nova_vad.events.changes import EventRecord, EventSet, match_events

EVENT_CHANGE_KINDS = ("lost", "gained", "renamed")


def compute_event_change(a: EventSet, b: EventSet, evaluator: EventEvaluator | None = None) -> Row:
    """List the events that B lost, gained and renamed, and compute each event metric's change.

    Args:
        a: The baseline.
        b: The events to compare with it.
        evaluator: The labels, if there are any.

    Returns:
        The counts `events_a`, `events_b` and `events_resized`, and the lists `events_lost`,
        `events_gained` and `events_renamed`, over the videos that both sides scored. The number
        of other videos is `events_skipped_videos`. A listed event has the fields of `EventRecord`
        and a `label`, and a renamed one also `previous_category`. False alarms are listed last.
        If both sides scored exactly the labelled videos, there are also `<metric>_a`,
        `<metric>_b` and `<metric>_change` for each key of `COMPARED_EVENT_METRICS`.
    """
    matches = match_events(a, b)

    def build_row(event: EventRecord) -> Row:
        label = evaluator and evaluator.get_label(event, b.frame_counts[event.video])
        return event._asdict() | {"label": label}

    rows_by_kind = {
        "lost": map(build_row, matches.lost),
        "gained": map(build_row, matches.gained),
        "renamed": (
            build_row(new) | {"previous_category": old.category} for old, new in matches.renamed
        ),
    }
    change: Row = {
        "events_a": sum(event.video in matches.videos for event in a.events),
        "events_b": sum(event.video in matches.videos for event in b.events),
        "events_resized": len(matches.resized),
        "events_skipped_videos": len({*a.frame_counts, *b.frame_counts} - matches.videos),
    }
    for kind, rows in rows_by_kind.items():
        change[f"events_{kind}"] = sorted(rows, key=lambda row: row["label"] == "false_alarm")
    if evaluator and a.frame_counts == b.frame_counts == evaluator.frame_counts:
        metrics_a, metrics_b = evaluator.compute_metrics(a), evaluator.compute_metrics(b)
        for name in COMPARED_EVENT_METRICS:
            before, after = metrics_a[name], metrics_b[name]
            difference = None if None in (before, after) else after - before
            change |= {f"{name}_a": before, f"{name}_b": after, f"{name}_change": difference}
    return change
