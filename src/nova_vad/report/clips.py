"""`export --format clips`: each event as a video with some context, and a thumbnail."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from nova_vad.events.exports import EVENT_COLUMNS, build_event_record
from nova_vad.events.findings import BankFindings, Event
from nova_vad.events.placement import to_recording_event
from nova_vad.events.spans import TimeIntervals, build_frame_timeline
from nova_vad.report.export_inputs import ExportInput, create_video_directory, show_progress
from nova_vad.report.thumbnail import save_thumbnail
from nova_vad.scoring.index import IndexedVideo
from nova_vad.scoring.recordings import locate_frame
from nova_vad.utils.csv_files import write_csv
from nova_vad.utils.files import truncate_file_name
from nova_vad.utils.output_guard import OutputGuard
from nova_vad.video.decoding import Frame
from nova_vad.video.errors import VideoError
from nova_vad.video.seeking import SeekingDecoder
from nova_vad.video.transcoding import encode_for_export

CLIP_DIRECTORY, TABLE_NAME = "clips", "clips.csv"
CLIP_COLUMNS = ["clip", "thumbnail", "clip_duration_s", "clip_event_start_s", *EVENT_COLUMNS]
DECODER_CACHE_SIZE = 4
DecoderFactory = Callable[[Path, float], SeekingDecoder]


class _Part(NamedTuple):
    """Consecutive frames of one file, as indices in the file and in its recording."""

    file: IndexedVideo
    file_frames: range
    recording_frames: range


@dataclass(frozen=True)
class _Clip:
    """`peak_frame` counts in the recording. `row` is the clip's row of the table."""

    recording: IndexedVideo
    parts: list[_Part]
    peak_frame: int
    row: dict[str, Any]


def export_clips(export_input: ExportInput, directory: Path, context_s: float) -> int:
    """Write a clip and a thumbnail of each event, and a table of them.

    An event in an unavailable file is omitted, and context ends at such a file.
    `export_input.problems` lists those files afterwards.

    Args:
        export_input: The events and their files.
        directory: The output directory, which may exist.
        context_s: The seconds to include before and after each event, up to a pause.

    Returns:
        The number of clips.

    Raises:
        NovaError: If all events are omitted, or an output would replace a file that no export
            wrote. Nothing is written then.
    """
    clips = list(_plan_clips(export_input, context_s))
    export_input.check_not_all_omitted(len(clips))
    names = [clip.row[column] for clip in clips for column in ("clip", "thumbnail")]
    guard = OutputGuard(directory, [*names, TABLE_NAME])
    # A decoder that cannot seek continues from the previous clip, if clips are in order.
    get_decoder = lru_cache(DECODER_CACHE_SIZE)(SeekingDecoder)
    for clip in show_progress(clips, "Cutting", "clips"):
        create_video_directory(directory / CLIP_DIRECTORY)
        with (
            guard.write_file(clip.row["clip"]) as clip_path,
            guard.write_file(clip.row["thumbnail"]) as thumbnail_path,
        ):
            encode_for_export(
                _read_clip_frames(clip, get_decoder, thumbnail_path),
                clip_path,
                clip.recording.fps,
                (get_decoder(part.file.path, part.file.fps).first_frame for part in clip.parts),
            )
    with guard.write_file(TABLE_NAME) as table_path:
        write_csv(table_path, CLIP_COLUMNS, (clip.row for clip in clips))
    return len(clips)


def _plan_clips(export_input: ExportInput, context_s: float) -> Iterator[_Clip]:
    """Yield the clips of all detectors by recording and time."""
    events_by_recording = defaultdict(list)
    for findings in export_input.findings:
        for event in findings.events:
            joined_event = to_recording_event(event, export_input.files)
            events_by_recording[joined_event.video].append((joined_event, event, findings))
    for name, recording in export_input.files.recordings.items():
        if not (events := events_by_recording[name]):
            continue
        timeline = build_frame_timeline(recording.times, recording.fps)
        for joined_event, event, findings in sorted(events, key=lambda item: item[0].start_frame):
            if parts := _select_parts(export_input, recording, timeline, joined_event, context_s):
                row = _build_row(event, findings, timeline, joined_event.start_frame, parts)
                yield _Clip(recording, parts, _find_peak_frame(joined_event, timeline), row)


def _select_parts(
    export_input: ExportInput,
    recording: IndexedVideo,
    timeline: TimeIntervals,
    event: Event,
    context_s: float,
) -> list[_Part]:
    """Return the footage of `event` and its context, or nothing if it lacks one of its files."""
    first, last = event.start_frame, event.end_frame
    segment = timeline.segment[first]
    segment_start, segment_stop = timeline.segment.searchsorted([segment, segment + 1]).tolist()
    start_s, end_s = timeline.start_s[first] - context_s, timeline.end_s[last] + context_s
    start, stop = timeline.start_s.searchsorted([start_s - 1e-6, end_s - 1e-6]).tolist()
    frames = range(max(segment_start, min(start, first)), min(segment_stop, max(stop, last + 1)))
    parts: list[_Part] = []
    for part in _split_by_file(recording, frames):
        if export_input.is_available(part.file):
            parts.append(part)
        elif part.recording_frames.stop <= first:
            parts.clear()
        else:
            return parts if part.recording_frames.start > last else []
    return parts


def _split_by_file(recording: IndexedVideo, frames: range) -> Iterator[_Part]:
    while frames:
        file, file_frame = locate_frame(recording, frames.start)
        file_frames = range(file_frame, len(file.times))[: len(frames)]
        yield _Part(file, file_frames, frames[: len(file_frames)])
        frames = frames[len(file_frames) :]


def _find_peak_frame(event: Event, timeline: TimeIntervals) -> int:
    """Return the frame of `event` that starts nearest to its `peak_s`, which is rounded."""
    start_s = timeline.start_s[event.start_frame : event.end_frame + 1]
    return event.start_frame + int(abs(start_s - event.peak_s).argmin())


def _build_row(
    event: Event,
    findings: BankFindings,
    timeline: TimeIntervals,
    start_frame: int,
    parts: list[_Part],
) -> dict[str, Any]:
    minutes, seconds = divmod(int(event.start_s), 60)
    position = f"{minutes // 60:02}h{minutes % 60:02}m{seconds:02}s"
    stem = f"{CLIP_DIRECTORY}/{event.video}_{position}_{event.event_id}"
    clip_start_s = timeline.start_s[parts[0].recording_frames[0]]
    clip_end_s = timeline.end_s[parts[-1].recording_frames[-1]]
    return build_event_record(event, findings) | {
        "clip": truncate_file_name(stem, ".mp4"),
        "thumbnail": truncate_file_name(stem, ".jpg"),
        "clip_duration_s": round(float(clip_end_s - clip_start_s), 3),
        "clip_event_start_s": round(float(timeline.start_s[start_frame] - clip_start_s), 3),
    }


def _read_clip_frames(
    clip: _Clip, get_decoder: DecoderFactory, thumbnail_path: Path
) -> Iterator[tuple[float, Frame]]:
    """Yield each frame with its time in the clip, and then write the peak's thumbnail."""
    peak: Frame | None = None
    times = clip.recording.times
    start_s = times[clip.parts[0].recording_frames.start]
    for file, file_frames, recording_frames in clip.parts:
        frames = get_decoder(file.path, file.fps).read_frames(file_frames, file.times)
        # The last snippet of a feature file may extend past the end of its video.
        for frame_index, frame in zip(recording_frames, frames, strict=False):
            if peak is None or frame_index <= clip.peak_frame:
                peak = frame
            yield float(times[frame_index] - start_s), frame
    if peak is None:
        raise VideoError(
            f"{file.path} ends before frame {file_frames.start:,}, at which a clip starts. "
            "Provide the video that was scored, or pass a larger --context."
        )
    save_thumbnail(peak, thumbnail_path)
