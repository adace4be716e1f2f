"""Recordings of synthetic embeddings, in which each category is an axis."""

import hashlib
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np
import pytest

from nova_vad.events.detection import find_events
from nova_vad.events.feedback import Feedback, apply_feedback
from nova_vad.events.scored_videos import ScoredVideoSet
from nova_vad.method.arrays import normalize_vectors
from nova_vad.monitoring.window import score_recording
from nova_vad.scoring import indexed_sampling
from nova_vad.scoring.index import IndexedVideo, build_recording
from nova_vad.scoring.joining import append_file
from nova_vad.settings import EventSettings, Method
from support.scoring import make_bank_from_pools

WIDTH = 16
START_TIME = datetime(2027, 1, 9, 12, tzinfo=UTC)
METHOD = Method(scale_with_frame_rate=True)
AXES = np.eye(WIDTH, dtype=np.float32)  # three categories, and the normal scene


def make_pool(axis, seed):
    noise = np.random.default_rng(seed).normal(size=(6, WIDTH)).astype(np.float32)
    return normalize_vectors(AXES[axis] + AXES[4] + 0.2 * noise)


BANK = make_bank_from_pools(
    [make_pool(axis, seed=axis) for axis in range(3)], [make_pool(3, seed) for seed in (3, 4, 5)]
)


@dataclass(repr=False)
class MemoryEntry:
    rows: np.ndarray
    pixel_changes, is_sparse = None, False

    def __post_init__(self):
        self.frame_count, self.frames = len(self.rows), np.arange(len(self.rows))

    def read(self, frames):
        return self.rows[frames]


@contextmanager
def replace_store():
    """Yield the entries by path."""
    entries = {}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(indexed_sampling, "read_entry", entries.__getitem__)
        yield entries


def make_files(entries, anomalies, duration_s, file_s=10, fps=30, gaps=(), noise=0.03, seed=0):
    """`anomalies` holds (start_s, end_s, category). `gaps` holds the indices of omitted files."""
    times, random = np.arange(duration_s * fps) / fps, np.random.default_rng(seed)
    rows = AXES[3] + AXES[4] + noise * random.normal(size=(len(times), WIDTH))
    for start_s, end_s, category in anomalies:
        weight = np.clip(np.minimum(times - start_s, end_s - times), 0, 1)[:, None]
        rows += weight * (AXES[category] - AXES[3])
    rows, files = normalize_vectors(rows.astype(np.float32)), []
    for index, start in enumerate(range(0, len(rows), file_s * fps)):
        path = Path(f"{index}.mp4")
        entry = MemoryEntry(rows[start : start + file_s * fps])
        video_id = hashlib.sha256(entry.rows.tobytes() + bytes([index])).hexdigest()[:24]
        entries[entry_path := Path(f"{video_id}-{'0' * 16}-fp32-full.h5")] = entry
        video = IndexedVideo(path.stem, path, entry_path, fps, entry.frames / fps)
        if index not in gaps:
            start_time = START_TIME + timedelta(seconds=index * file_s)
            files.append(replace(video, camera="door", start_time=start_time))
    return files


def join_files(files):
    appended_files, end = [], None
    for file in files:
        file, end = append_file(end, file)
        appended_files.append(file)
    return build_recording(appended_files)


class ScoredRun:
    """Recordings, scored in one piece as by `detect`."""

    def __init__(self, *recordings, is_fast=False, bank=BANK, image_key="encoder"):
        self.image_key, self.samples, videos = image_key, {}, {}
        for recording in recordings:
            samples = indexed_sampling.sample_indexed_video(recording, METHOD, is_fast)
            video = score_recording(recording, samples, bank, METHOD)
            self.samples[recording.name] = samples
            videos[recording.name] = replace(video, recording=recording)
        self.video_set = ScoredVideoSet(bank, videos, METHOD)

    def read_feedback(self, path):
        files = self.video_set.files
        return Feedback(path, files, self.samples.__getitem__, METHOD, self.image_key)

    def find_events(self, feedback_path=None, **event_settings):
        findings = find_events(self.video_set, EventSettings(**event_settings))
        if not feedback_path:
            return findings
        return apply_feedback(findings, self.video_set, self.read_feedback(feedback_path))
