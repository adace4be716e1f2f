"""Footage in which the tiny model finds events, and the log of `watch`."""

import json
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest
import yaml

from nova_vad.datasets.cameras import build_segment_name
from support.project import BANK
from support.videos import write_video

FPS, SEGMENT_S = 6, 10
START_TIME = datetime(2026, 1, 9, 12, tzinfo=UTC)
# With `BANK`, the seeded tiny model gives the first colour a strength far below `LIMIT`, and the
# second one far above it.
NORMAL_COLOUR, ANOMALOUS_COLOUR, LIMIT = (128, 128, 20), (128, 235, 235), 0.2


def make_frames(duration_s, anomalies, fps=FPS, seed=0):
    """Return noisy frames that turn anomalous in each interval (start_s, end_s) of `anomalies`."""
    times, random = np.arange(duration_s * fps) / fps, np.random.default_rng(seed)
    weights = np.zeros(len(times))
    for start_s, end_s in anomalies:
        weights += np.clip(np.minimum(times - start_s, end_s - times) / 2, 0, 1)
    colours = np.add(NORMAL_COLOUR, weights[:, None] * np.subtract(ANOMALOUS_COLOUR, NORMAL_COLOUR))
    noise = random.normal(0, 6, (len(times), 4, 4, 3)).repeat(8, axis=1).repeat(8, axis=2)
    return (colours[:, None, None] + noise).clip(0, 255).astype(np.uint8)


def write_segments(directory, duration_s, anomalies, suffix=".mp4", seed=0):
    """Write files of `SEGMENT_S` whose names give their start, and return them in order."""
    frames, paths = make_frames(duration_s, anomalies, seed=seed), []
    for start_s in range(0, duration_s, SEGMENT_S):
        name = build_segment_name(START_TIME + timedelta(seconds=start_s)) + suffix
        part = frames[start_s * FPS : (start_s + SEGMENT_S) * FPS]
        paths.append(write_video(directory / name, part, FPS))
    return paths


def write_bank(directory):
    (path := directory / "bank.yaml").write_text(yaml.safe_dump(BANK, sort_keys=False))
    return path


def read_records(out, status=None):
    """Return the complete lines of events.jsonl, or only those with `status`."""
    path = out / "events.jsonl"
    lines = path.read_text().split("\n")[:-1] if path.exists() else []
    return [record for record in map(json.loads, lines) if status in (None, record["status"])]


def approximate_record(record):
    """Allow for rounding errors in a record's floats."""
    return {
        key: pytest.approx(value, rel=1e-4, abs=2e-4) if isinstance(value, float) else value
        for key, value in record.items()
    }


def get_interval(record):
    """Return an event's start and end in seconds after `START_TIME`."""
    times = (datetime.fromisoformat(record[key]) for key in ("start_time", "end_time"))
    return tuple((time - START_TIME).total_seconds() for time in times)
