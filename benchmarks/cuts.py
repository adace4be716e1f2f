"""Whether a video that is cut into files of 2 to 20 s gives the events of the uncut video.

Each video is embedded once, at the full rate. The entries of its lossless cuts are slices of that.
"""

import tempfile
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np

import nova_vad
from benchmarks.events import FALLS, METHOD, SURVEILLANCE
from benchmarks.measurement import Figures, Setup
from nova_vad.datasets.cameras import CameraFile
from nova_vad.events.detection import find_events
from nova_vad.events.findings import Event
from nova_vad.events.placement import to_recording_event
from nova_vad.events.scored_videos import ScoredVideo, ScoredVideoSet
from nova_vad.method.frame_rate import scale_to_frame_rate
from nova_vad.scoring.encoded_bank import EncodedBank
from nova_vad.scoring.index import IndexedVideo
from nova_vad.scoring.indexed_sampling import sample_indexed_video
from nova_vad.scoring.joining import join_recordings
from nova_vad.scoring.sample_scores import compute_sample_scores
from nova_vad.scoring.video_scorer import VideoScorer
from nova_vad.settings import EventSettings
from nova_vad.store.entry import EmbeddedFrames, Entry, write_entry

CUT_LENGTHS_S = range(2, 21)
TOLERANCE_SAMPLES = 2
START = datetime(2026, 1, 1, tzinfo=UTC)
Spans = list[tuple[int, int]]  # each event's first and last frame


def compare_with_uncut(setup: Setup) -> Figures:
    directories = [(setup.data / name).with_name("videos") for name in (*SURVEILLANCE, *FALLS)]
    store = setup.work / "cuts/store"
    entries = nova_vad.embed(setup.videos or directories, model=setup.model, store=store)
    return measure_agreement(entries, nova_vad.Scorer(model=setup.model).bank)


def measure_agreement(entries: Mapping[str, Entry], bank: EncodedBank) -> Figures:
    """Count, for each length, the videos that agree among those that it cuts."""
    outcomes: dict[str, dict[int, list[bool]]] = {"full": {}, "fast": {}, "fast, not joined": {}}
    misses, shifted_flags = [], list[bool]()
    for name, entry in entries.items():
        uncut = IndexedVideo(name, Path(name), entry.path, entry.fps, entry.times)
        expected = {is_fast: detect_events([uncut], bank, is_fast) for is_fast in (False, True)}
        stride = scale_to_frame_rate(METHOD, entry.fps).stride
        shifted_flags += [
            is_agreement(detect_shifted_events(entry, shift, bank), expected[True], stride)
            for shift in (stride // 4, stride // 2, 3 * stride // 4)
        ]
        for length_s in CUT_LENGTHS_S:
            if round(length_s * entry.fps) >= entry.frame_count:
                break
            with tempfile.TemporaryDirectory() as directory:
                files, cameras = cut_entry(entry, length_s, Path(directory))
                recordings = join_recordings(files, cameras)
                spans = {
                    "full": detect_events(recordings, bank, is_fast=False),
                    "fast": detect_events(recordings, bank, is_fast=True),
                    "fast, not joined": detect_events(files, bank, is_fast=True),
                }
            for mode, actual in spans.items():
                reference = expected[mode != "full"]
                is_match = is_agreement(actual, reference, stride)
                outcomes[mode].setdefault(length_s, []).append(is_match)
                if not is_match and mode != "fast, not joined":
                    misses.append(f"{name}, {mode}, {length_s} s: frames {actual}, not {reference}")
    figures: Figures = {
        mode: {f"{length_s} s": f"{sum(flags)} of {len(flags)}" for length_s, flags in rows.items()}
        for mode, rows in outcomes.items()
    }
    figures["fast, uncut but shifted"] = f"{sum(shifted_flags)} of {len(shifted_flags)}"
    return figures | {"videos": len(entries), "misses": misses}


def is_agreement(actual: Spans, expected: Spans, stride: int) -> bool:
    tolerance = TOLERANCE_SAMPLES * stride
    return len(actual) == len(expected) and np.allclose(actual, expected, rtol=0, atol=tolerance)


def cut_entry(
    entry: Entry, length_s: int, directory: Path
) -> tuple[list[IndexedVideo], dict[str, CameraFile]]:
    """Write each cut's entry. Its start time is truncated to a second, as in a file name."""
    files, cameras, length = [], {}, round(length_s * entry.fps)
    for start in range(0, entry.frame_count, length):
        files.append(file := write_slice(entry, start, start + length, directory))
        start_time = START + timedelta(seconds=int(entry.times[start] - entry.times[0]))
        cameras[file.name] = CameraFile("camera", start_time)
    return files, cameras


def write_slice(entry: Entry, start: int, stop: int, directory: Path) -> IndexedVideo:
    frames, name = np.arange(start, min(stop, entry.frame_count)), str(start)
    times, entry_path = entry.times[frames] - entry.times[start], directory / f"{name}.h5"
    rows = EmbeddedFrames(frames - start, entry.read(frames), entry.encoded[frames])
    write_entry(entry_path, name, entry.fps, times, [rows], entry.provenance)
    return IndexedVideo(name, Path(name), entry_path, entry.fps, times)


def detect_shifted_events(entry: Entry, shift: int, bank: EncodedBank) -> Spans:
    """Return the events in fast mode of the uncut video without its first `shift` frames."""
    with tempfile.TemporaryDirectory() as directory:
        video = write_slice(entry, shift, entry.frame_count, Path(directory))
        spans = detect_events([video], bank, is_fast=True)
    return [(first + shift, last + shift) for first, last in spans]


def detect_events(videos: Sequence[IndexedVideo], bank: EncodedBank, is_fast: bool) -> Spans:
    """Return the first and last frame of each event, counted through all of `videos`."""
    scored_videos, offsets, offset = {}, {}, 0
    for video in videos:
        scorer = VideoScorer(sample_indexed_video(video, METHOD, is_fast), bank)
        samples = compute_sample_scores(scorer, METHOD)
        curve = scorer.postprocess(samples.scores, METHOD)
        scored_videos[video.name] = ScoredVideo(video.times, video.fps, curve, samples, video)
        offsets[video.name], offset = offset, offset + len(curve)
    video_set = ScoredVideoSet(bank, scored_videos, METHOD)

    def get_span(event: Event) -> tuple[int, int]:
        event = to_recording_event(event, video_set.files)
        return event.start_frame + offsets[event.video], event.end_frame + offsets[event.video]

    return list(map(get_span, find_events(video_set, EventSettings()).events))
