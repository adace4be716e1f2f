"""Events as CSV, and each video's frame scores and subtitles."""

import html
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from nova_vad.events.findings import RUNNERS_UP, BankFindings, Event, Findings
from nova_vad.method.arrays import Array
from nova_vad.scoring.matches import BEST_SENTENCE_COUNT
from nova_vad.utils.csv_files import format_number_rows, write_csv

ROWS_PER_BLOCK = 2**13
MAX_FIXED_POINT_SCORE = 1e7  # with 8 decimals, it has as many digits as a float64
SENTENCE_COLUMNS = [f"sentence_{index + 1}" for index in range(BEST_SENTENCE_COUNT)]
RUNNER_UP_COLUMNS = [f"runner_up_{index + 1}" for index in range(RUNNERS_UP)]
EVENT_COLUMNS = [
    *("bank", "video", "start_s", "end_s", "start_frame", "end_frame", "peak_s", "category"),
    *("score", "threshold", *SENTENCE_COLUMNS, "rule", "strength", *RUNNER_UP_COLUMNS),
    *("method", "event_id", "path", "camera", "start_time", "end_time"),
    *("normal_video", "normal_time_s", "motion_window"),
]


def build_event_record(event: Event, findings: BankFindings) -> dict[str, Any]:
    """Build an event's row of events.csv, which is also its JSON object.

    Args:
        event: The event.
        findings: Supplies the rule that detected it.

    Returns:
        The value of each of `EVENT_COLUMNS`, in order. A missing value is None.
    """
    normal, window = event.nearest_normal, event.motion_window
    values = (
        vars(event)
        | {"threshold": findings.get_video_rule(event.video).threshold, "rule": findings.rule}
        | ({"normal_video": normal.video, "normal_time_s": normal.time_s} if normal else {})
        | {"motion_window": str(window) if window else None}
        | dict(zip(SENTENCE_COLUMNS, event.sentences, strict=False))
        | dict(zip(RUNNER_UP_COLUMNS, event.runners_up, strict=False))
    )
    return {column: values.get(column) for column in EVENT_COLUMNS}


def list_event_records(findings: Findings) -> list[dict[str, Any]]:
    """Return `build_event_record` of every detector's events."""
    banks = findings.banks.values()
    return [build_event_record(event, bank) for bank in banks for event in bank.events]


def write_event_table(path: Path, findings: Findings) -> None:
    """Write every detector's events to `path`, with the columns `EVENT_COLUMNS`."""
    write_csv(path, EVENT_COLUMNS, list_event_records(findings))


def write_frame_scores(path: Path, times: Array, curve: Array) -> None:
    """Write one video's scores as CSV. The write is not atomic.

    Args:
        path: The file.
        times: Each frame's time in seconds, (T,).
        curve: Each frame's score, (T,).
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file:
        file.write(b"frame,time_s,score\n")
        for start in range(0, len(curve), ROWS_PER_BLOCK):
            frames = np.arange(start, min(start + ROWS_PER_BLOCK, len(curve)))
            columns = [frames, times[frames], curve[frames]]
            if np.abs(columns[-1]).max() < np.float64(MAX_FIXED_POINT_SCORE):
                file.write(format_number_rows(columns, [0, 4, 8]))
            else:
                np.savetxt(file, np.column_stack(columns), "%d,%.4f,%.15g")


def write_subtitles(path: Path, events: Iterable[Event]) -> None:
    """Write one video's `events` to `path` as WebVTT. The write is not atomic."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes("".join(["WEBVTT\n\n", *map(_format_cue, events)]).encode())


def group_events_by_video(events: Iterable[Event]) -> defaultdict[str, list[Event]]:
    """Return `events` by video name, in their order."""
    events_by_video = defaultdict(list)
    for event in events:
        events_by_video[event.video].append(event)
    return events_by_video


def _format_cue(event: Event) -> str:
    lines = [f"{event.category} ({event.score:.3g})", *event.sentences[:1]]
    # Escaping > also neutralises "-->", and a blank line would end the cue.
    text = "\n".join(html.escape(" ".join(line.split()), quote=False) for line in lines)
    return f"{_format_timestamp(event.start_s)} --> {_format_timestamp(event.end_s)}\n{text}\n\n"


def _format_timestamp(seconds: float) -> str:
    minutes, milliseconds = divmod(round(seconds * 1000), 60_000)
    return f"{minutes // 60:02}:{minutes % 60:02}:{milliseconds / 1000:06.3f}"
