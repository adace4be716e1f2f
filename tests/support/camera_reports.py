"""Recordings for the page and for rendering."""

from dataclasses import replace
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import numpy as np

from nova_vad.events.detection import find_events
from nova_vad.events.scored_videos import ScoredVideo, ScoredVideoSet
from nova_vad.report.page import BankReport, RunReport, write_report
from nova_vad.settings import EventSettings, Method
from nova_vad.store.names import build_entry_key, build_video_key
from nova_vad.store.spec import FrameSelection
from nova_vad.video.frame_directories import compute_video_digest
from support.browsers import make_numbered_frames
from support.recordings import join_files
from support.reports import WEIGHTS, make_bank, make_indexed_video, make_sample_scores
from support.videos import write_video

BERLIN = ZoneInfo("Europe/Berlin")
# 02:59:55 in Berlin, 5 s before its clocks go back to 02:00.
BEFORE_CLOCK_CHANGE = datetime(2026, 10, 25, 0, 59, 55, tzinfo=UTC)
# Each file's start in seconds, and the range of numbers that its frames show at 10 fps.
SEGMENTS = {
    "a": (0, range(20)),
    "b": (2, range(20, 40)),  # twice as wide as the others
    "copy": (2.5, range(25, 35)),  # only repeats b
    "c": (3, range(30, 60)),  # its first second repeats b
    "d": (606, range(60, 90)),  # after a gap of 10 minutes
}


def write_recording(directory, start=BEFORE_CLOCK_CHANGE):
    """Write `SEGMENTS` as gate/a and so on. Each frame of the recording shows its index."""
    frames, files = list(make_numbered_frames(90)), []
    for name, (_, numbers) in SEGMENTS.items():
        images = [frames[number].repeat(2 if name == "b" else 1, axis=1) for number in numbers]
        path = write_video(directory / f"gate/{name}.mp4", images, 10)
        video_key = build_video_key(compute_video_digest(path), "0" * 16)
        entry = directory / f"{build_entry_key(video_key, 'fp32', FrameSelection())}.h5"
        files.append(replace(make_indexed_video(path, f"gate/{name}"), entry=entry))
    starts_s = [start_s for start_s, _ in SEGMENTS.values()]
    (recording,) = join_files(files, starts_s, "gate", start, BERLIN)
    return recording


def score_recording(recording, curve):
    video = ScoredVideo(recording.times, recording.fps, curve, make_sample_scores(curve), recording)
    return ScoredVideoSet(make_bank(), {recording.name: video}, Method())


def write_recording_page(directory, recording, curve):
    """Write only the page, with previews that do not exist. It is fast for thousands of files."""
    scored_videos = score_recording(recording, curve)
    findings = find_events(scored_videos, EventSettings(threshold=0.1))
    random = np.random.default_rng(0)
    source = {"bytes": 1_234_567, "seconds": 10.0}
    previews = {
        file.name: {"file": f"{random.bytes(8).hex()}.mp4", "problem": None, "source": source}
        for file in recording.files
    }
    run = RunReport(
        "day", {}, WEIGHTS, {recording.name: recording}, {}, previews, "media", *[{}] * 4
    )
    path = directory / "index.html"
    write_report(path, directory / "curves", run, [BankReport(scored_videos, findings, {})])
    return path
