"""The videos and events that labelling tools get, file by file.

FiftyOne and Label Studio play a video in a browser, and compute its frame number from the time and
one frame rate. Each video therefore has a constant rate, and exactly the frames that were scored.
"""

import shutil
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from nova_vad.events.findings import Event
from nova_vad.events.placement import split_event
from nova_vad.report.export_inputs import ExportInput, create_video_directory, show_progress
from nova_vad.report.source_videos import has_video_digest
from nova_vad.scoring.index import IndexedVideo
from nova_vad.utils.files import truncate_file_name
from nova_vad.utils.output_guard import OutputGuard
from nova_vad.video.decoding import decode, probe
from nova_vad.video.transcoding import encode_for_export, get_playback_duration, remux

MEDIA_DIRECTORY = "media"
MIN_FPS = 1.0  # Label Studio reads a lower frame rate as seconds per frame
MAX_DRIFT_FRAMES = 0.1  # from a constant rate


class EventRange(NamedTuple):
    """The frames of one file that show `event`. They count from 1, and both ends are included."""

    event: Event
    first: int
    last: int


@dataclass(frozen=True)
class MediaFile:
    """One scored file, as a tool gets it.

    Attributes:
        source: The file in the index.
        fps: The constant rate at which it plays.
        frame_count: The number of its frames.
        needs_conversion: Whether browsers cannot play the source at that rate.
        ranges: The events that it shows, by detector name. Every detector has a list.
    """

    source: IndexedVideo
    fps: float
    frame_count: int
    needs_conversion: bool
    ranges: dict[str, list[EventRange]]

    @property
    def copy_name(self) -> str:
        """The path of its copy, relative to the output directory."""
        is_webm = not self.needs_conversion and self.source.path.suffix.lower() == ".webm"
        return truncate_file_name(
            f"{MEDIA_DIRECTORY}/{self.source.name}", ".webm" if is_webm else ".mp4"
        )

    @property
    def description(self) -> dict[str, str]:
        """Its name, source path, camera and wall-clock start. What is unknown is empty."""
        return {
            "name": self.source.name,
            "path": str(self.source.path),
            "camera": self.source.camera,
            "start_time": self.source.format_clock_time(float(self.source.times[0])),
        }


def list_media_files(export_input: ExportInput, events_only: bool) -> list[MediaFile]:
    """Describe the available files. `export_input.problems` lists the others afterwards.

    Args:
        export_input: The events and their files.
        events_only: Whether to omit the files that show no event.

    Returns:
        The files in the order of the index. An event that spans files is in each of them.

    Raises:
        NovaError: If no file is available.
    """
    parts_by_file: defaultdict[str, list[tuple[str, Event, Event]]] = defaultdict(list)
    for findings in export_input.findings:
        for event in findings.events:
            for part in split_event(event, export_input.files):
                parts_by_file[part.video].append((findings.name, event, part))
    files = [
        file
        for name, file in export_input.files.files.items()
        if name in parts_by_file or not events_only
    ]
    media_files = []
    for file in show_progress(files, "Checking", "videos"):
        if export_input.is_available(file):
            media = _describe_file(file, [findings.name for findings in export_input.findings])
            for detector_name, event, part in parts_by_file[file.name]:
                first, last = (
                    min(frame + 1, media.frame_count)
                    for frame in (part.start_frame, part.end_frame)
                )
                media.ranges[detector_name].append(EventRange(event, first, last))
            media_files.append(media)
    export_input.check_not_all_omitted(len(media_files))
    return media_files


def write_media_copies(media_files: list[MediaFile], directory: Path, guard: OutputGuard) -> None:
    """Copy or convert each file to its `copy_name` in `directory`, which `guard` protects."""
    for media in show_progress(media_files, "Copying", "videos"):
        create_video_directory(directory / MEDIA_DIRECTORY)
        source, times = media.source, np.arange(media.frame_count) / media.fps
        with guard.write_file(media.copy_name) as path:
            if not media.needs_conversion:
                shutil.copyfile(source.path, path)
            elif not remux(source.path, path, times, media.fps):
                frames = decode(source.path, 0, on_damage=lambda message: None, fps=source.fps)
                timed_frames = ((index / media.fps, frame) for index, frame in enumerate(frames))
                encode_for_export(timed_frames, path, media.fps)


def _describe_file(file: IndexedVideo, detector_names: list[str]) -> MediaFile:
    fps = max(file.fps, MIN_FPS)
    # Features can span a few frames more or fewer than their video.
    frame_count = len(file.times) if has_video_digest(file) else probe(file.path).estimated_frames
    drift = abs(file.times * fps - np.arange(len(file.times))).max()
    is_playable = drift <= MAX_DRIFT_FRAMES and get_playback_duration(file.path, frame_count / fps)
    ranges: dict[str, list[EventRange]] = {name: [] for name in detector_names}
    return MediaFile(file, fps, frame_count, not is_playable, ranges)
