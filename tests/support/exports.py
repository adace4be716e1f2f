"""Inputs for the exports of events, on videos whose frames show their index in binary."""

from dataclasses import replace
from datetime import UTC, datetime, timedelta

import av
import numpy as np

from nova_vad.datasets.cameras import CameraFile
from nova_vad.events.findings import BankFindings, Event
from nova_vad.events.placement import to_file_event
from nova_vad.report.export_inputs import ExportInput
from nova_vad.scoring.index import IndexedVideo
from nova_vad.scoring.joining import join_recordings
from nova_vad.scoring.recordings import FileIndex
from nova_vad.store.names import build_entry_key, build_video_key
from nova_vad.store.spec import FrameSelection
from nova_vad.video.decoding import decode, probe
from nova_vad.video.frame_directories import compute_video_digest
from support.videos import write_video

FPS = 10
START_TIME = datetime(2026, 3, 1, 12, tzinfo=UTC)
CATEGORIES = ["Fighting", 'Theft of $5 & <b>"more"</b>']


def make_numbered_frames(numbers, size=(128, 80)):
    """Bit b of each number is the brightness of the b-th of 8 columns."""
    width, height = size
    for number in numbers:
        bits = (number >> np.arange(8) & 1).astype(np.uint8) * 255
        yield np.broadcast_to(np.repeat(bits, width // 8)[None, :, None], (height, width, 3))


def read_number(pixels):
    """This also reads the frames of the shared odd-videos, if they are upright."""
    height, width, _ = pixels.shape
    levels = pixels[height * 5 // 6, width * (2 * np.arange(8) + 1) // 16, 1]
    return int((levels > 128) @ (1 << np.arange(8)))


def read_numbers(path):
    with av.open(f"file:{path}") as container:
        frames = container.decode(video=0)
        return [read_number(frame.to_ndarray(format="rgb24")) for frame in frames]


def index_file(path, name=None, fps=None):
    times = np.array([frame.time for frame in decode(path, fps=fps)])
    video_key = build_video_key(compute_video_digest(path), "0" * 16)
    entry = path.with_name(build_entry_key(video_key, "fp32", FrameSelection()) + ".h5")
    return IndexedVideo(name or path.stem, path, entry, probe(path, fps).fps, times)


def write_numbered_file(path, numbers, size=(128, 80), fps=FPS, name=None, **options):
    return index_file(write_video(path, make_numbered_frames(numbers, size), fps, **options), name)


def join_files(files, start_seconds):
    """Return the recording of a camera whose files start at `start_seconds`."""
    cameras = {
        file.name: CameraFile("door", START_TIME + timedelta(seconds=seconds))
        for file, seconds in zip(files, start_seconds, strict=True)
    }
    [recording] = join_recordings(files, cameras)
    return recording


def make_event(recording, first, last, peak=None, bank="bank", method="nova", category="Fighting"):
    """The frames count in `recording`."""
    start_s, last_s, peak_s = recording.times[[first, last, peak or first]].round(3).tolist()
    end_s = round(last_s + 1 / recording.fps, 3)
    details = {"score": 0.5, "sentences": ("a brawl",), "strength": 2.0, "runners_up": ()}
    event = Event(
        bank,
        recording.name,
        start_s,
        end_s,
        first,
        last,
        peak_s,
        category,
        method=method,
        **details,
    )
    return to_file_event(event, recording)


def make_export_input(recordings, events):
    detectors = dict.fromkeys((event.bank, event.method) for event in events) or [("bank", "nova")]
    findings = [
        BankFindings(
            bank,
            "limit",
            1.0,
            "given",
            "",
            events=tuple(event for event in events if (event.bank, event.method) == (bank, method)),
            method=method,
        )
        for bank, method in detectors
    ]
    files = FileIndex({recording.name: recording for recording in recordings})
    return ExportInput("run", files, findings, {item.name: CATEGORIES for item in findings})


def make_tool_input(directory):
    """Two detectors on a camera's two files, a video with a pause, and one without events."""
    camera_files = [
        write_numbered_file(directory / "a.mp4", range(30), name="door/a"),
        write_numbered_file(directory / "b.ts", range(30, 60), name="door/b"),
    ]
    recording = join_files(camera_files, [0, 3])
    times = [*np.arange(10) / FPS, *100 + np.arange(10) / FPS]
    paused = write_numbered_file(directory / "p.mp4", range(20), name="x & y #1.ü", times=times)
    calm = write_numbered_file(directory / "calm.mp4", range(10))
    other_detector = {"bank": "v1.2", "method": "mine"}
    events = [
        make_event(recording, 25, 34),
        replace(make_event(paused, 12, 19, **other_detector, category=CATEGORIES[1]), score=7.5),
    ]
    return make_export_input([calm, recording, paused], events)


def read_files(directory):
    return {
        path.relative_to(directory).as_posix(): path.read_bytes()
        for path in directory.rglob("*")
        if path.is_file()
    }
