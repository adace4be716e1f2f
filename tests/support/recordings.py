"""A camera's files as indexed videos, with or without store entries."""

from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np

from nova_vad.datasets.cameras import CameraFile
from nova_vad.scoring.index import IndexedVideo
from nova_vad.scoring.joining import join_recordings
from nova_vad.store.entry import EmbeddedFrames, write_entry
from nova_vad.store.spec import FrameSelection

START = datetime(2026, 3, 1, 12, tzinfo=UTC)
FULL, FAST = FrameSelection(), FrameSelection(stride=16, distance=2)


def make_file(name, frame_count, fps=30):
    times = np.arange(frame_count) / fps
    return IndexedVideo(name, Path(f"/footage/{name}.mp4"), Path(f"{name}.h5"), fps, times)


def store_file(directory, name, embeddings, selection=FULL, fps=30):
    """Write the entry that `selection` gives for one embedding per frame."""
    frame_count = len(embeddings)
    frames = [frame for frame in range(frame_count) if selection.is_selected(frame)]
    frames = np.union1d(frames, [frame_count - 1] if selection.needs_last_frame(frame_count) else 0)
    rows = EmbeddedFrames(frames, embeddings[frames], np.ones(len(frames), bool))
    times, entry_path = np.arange(frame_count) / fps, directory / f"{name}.h5"
    write_entry(entry_path, name, fps, times, [rows], {"selection": selection.name})
    return IndexedVideo(name, directory / f"{name}.mp4", entry_path, fps, times)


def join_files(files, starts_s=None, camera="door", start=START, zone=None):
    """Join `files`, which start `starts_s` seconds after `start`, or else are numbered."""
    start_times = [None] * len(files)
    if starts_s is not None:
        start_times = [start + timedelta(seconds=seconds) for seconds in starts_s]
    cameras = {
        file.name: CameraFile(camera, start_time)
        for file, start_time in zip(files, start_times, strict=True)
    }
    return join_recordings(files, cameras, zone)


def join_spans(*spans_s, **options):
    """Join files f0, f1, ... at 30 fps, each given as its start and its duration in seconds."""
    files = [make_file(f"f{i}", round(30 * duration)) for i, (_, duration) in enumerate(spans_s)]
    return join_files(files, [start for start, _ in spans_s], **options)
