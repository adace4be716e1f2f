"""Convert events between a recording's axis and that of the file in which they start."""

from bisect import bisect_right
from dataclasses import replace
from itertools import takewhile

from nova_vad.events.findings import Event
from nova_vad.scoring.index import IndexedVideo
from nova_vad.scoring.recordings import FileIndex, find_recording_frames, locate_frame
from nova_vad.utils.files import compute_digest


def to_file_event(event: Event, recording: IndexedVideo) -> Event:
    """Assign an event to the file in which it starts.

    Args:
        event: An event with the frames and times of `recording`.
        recording: Its recording.

    Returns:
        The event with its identity, camera and wall-clock times. Its frames and times count from
        the start of that file, and may pass its end.
    """
    file, _ = locate_frame(recording, event.start_frame)
    frame_offset, time_offset_s, _ = file.placement
    event = _shift_event(event, file.name, -frame_offset, -time_offset_s)
    # Adding and subtracting the offset could change the rounding, and so the last digit.
    start_s = round(float(file.times[event.start_frame]), 3)
    return replace(
        event,
        start_s=start_s,
        peak_s=max(event.peak_s, start_s),
        event_id=_compute_event_id(event, file),
        path=str(file.path) if file.has_video else "",
        camera=file.camera,
        start_time=file.format_clock_time(start_s),
        end_time=file.format_clock_time(event.end_s),
    )


def to_recording_event(event: Event, files: FileIndex) -> Event:
    """Return a result of `to_file_event` with the name, frames and times of its recording."""
    frame_offset, time_offset_s, _ = files.files[event.video].placement
    return _shift_event(event, files.get_recording(event.video).name, frame_offset, time_offset_s)


def split_event(event: Event, files: FileIndex) -> list[Event]:
    """Divide an event among the files that show it, including those that only overlap others.

    Args:
        event: A result of `to_file_event`.
        files: The run's files.

    Returns:
        One part per file, in order, whose frames and times lie within that file.
    """
    recording = files.get_recording(event.video)
    if not recording.joined_files:
        return [event]
    event, parts = to_recording_event(event, files), []
    for file in _list_candidate_files(recording, event):
        frames = find_recording_frames(recording, file)
        start, stop = frames.searchsorted([event.start_frame, event.end_frame + 1]).tolist()
        if start < stop:
            start_s = round(float(file.times[start]), 3)
            end_s = round(min(event.end_s - file.placement.time_offset_s, file.end_s), 3)
            peak_s = round(event.peak_s - file.placement.time_offset_s, 3)
            last_s = round(float(file.times[stop - 1]), 3)
            parts.append(
                replace(
                    event,
                    video=file.name,
                    path=str(file.path) if file.has_video else "",
                    start_frame=start,
                    end_frame=stop - 1,
                    start_s=start_s,
                    end_s=end_s,
                    peak_s=min(max(peak_s, start_s), last_s),
                )
            )
    return parts


def _list_candidate_files(recording: IndexedVideo, event: Event) -> list[IndexedVideo]:
    """Return the file in which `event` starts, and the later ones that start before it ends."""
    files = recording.files
    start = bisect_right(files, event.start_frame, key=lambda f: f.placement.first_frame) - 1
    later_files = (files[index] for index in range(start, len(files)))
    return list(
        takewhile(lambda f: f.times[0] + f.placement.time_offset_s < event.end_s, later_files)
    )


def _shift_event(event: Event, video: str, frame_shift: int, time_shift_s: float) -> Event:
    return replace(
        event,
        video=video,
        start_frame=event.start_frame + frame_shift,
        end_frame=event.end_frame + frame_shift,
        start_s=round(event.start_s + time_shift_s, 3),
        end_s=round(event.end_s + time_shift_s, 3),
        peak_s=round(event.peak_s + time_shift_s, 3),
    )


def _compute_event_id(event: Event, file: IndexedVideo) -> str:
    """Only the start is used, which is known when `watch` raises the event."""
    origin: object = [file.name, file.content_id]
    if file.start_time:
        origin = round(file.start_time.timestamp(), 3)
    elif file.camera:  # its directories depend on the paths that the command was given
        origin = [file.name.rpartition("/")[2], file.content_id]
    return compute_digest([event.bank, event.method, file.camera, origin, event.start_frame])
