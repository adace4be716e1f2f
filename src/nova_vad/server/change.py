"""The data of the editor's panel "What changed since the run"."""

from typing import Any

from nova_vad.evaluation.change_formatting import (
    describe_change,
    format_event_metric_changes,
    format_frame_metric_changes,
    list_changed_events,
)
from nova_vad.results.results import Results


def build_change_data(before: Results, after: Results) -> dict[str, Any]:
    """Build the response that change.js shows, from the run's results and the draft's."""
    change = after.change_from(before)
    metrics = [*format_frame_metric_changes(change), *format_event_metric_changes(change)]
    return change | {
        "summary": describe_change(change),
        "metricRows": [cells._asdict() for cells in metrics],
        "eventRows": [
            cells._asdict() | {"time": time} for cells, time in list_changed_events(change)
        ],
    }
