"""Join a camera's consecutive files into recordings. docs/recordings.md states the rules."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import tzinfo
from typing import NamedTuple

from nova_vad.datasets.cameras import CameraFile, group_by_camera
from nova_vad.datasets.error_messages import format_subjects
from nova_vad.limits import MAX_VIDEO_FRAMES
from nova_vad.scoring.index import IndexedVideo, Placement, build_recording
from nova_vad.scoring.recordings import split_at_gaps
from nova_vad.utils.formatting import format_count
from nova_vad.video.timestamps import MIN_PAUSE_SECONDS

# Two start times that are truncated to a second differ from the true interval by less than this.
MIN_OVERLAP_S = 1.0
MAX_GAP_HOURS = 12
MAX_RECORDING_HOURS = 25  # the longest calendar day; scoring holds one recording in memory
MAX_FRAME_RATE_RATIO = 1.15
MIN_FRAMES_FOR_RATE = 8  # a shorter file's frame rate is unreliable
MIN_CLIP_S = 1.0  # after a gap, a shorter file may lie between two samples of the recording
_TOLERANCE_S = 0.01  # for timestamps in milliseconds


class RecordingEnd(NamedTuple):
    """All that the placement of a camera's next file depends on. The fields are JSON values.

    Attributes:
        fps: The recording's frame rate, which is that of its first file.
        file_count: The number of its files so far.
        frame_count: The number of its frames so far.
        end_s: The end of its last frame, on its own time axis.
        end_timestamp: The same instant as POSIX time by the last file's clock, or None.
        last_duration_s: The duration of the last file that added frames.
        ignored_gap_s: The recent apparent gaps that were ignored. An apparent overlap of up to
            this length only corrects them.
    """

    fps: float
    file_count: int
    frame_count: int
    end_s: float
    end_timestamp: float | None
    last_duration_s: float
    ignored_gap_s: float


def append_file(
    end: RecordingEnd | None,
    file: IndexedVideo,
    unreadable_count: int = 0,
    resolution_s: float = 1.0,
) -> tuple[IndexedVideo, RecordingEnd]:
    """Append a camera's next file to its recording, or start a new recording with it.

    Args:
        end: The result for the camera's previous file, or None for its first.
        file: The file, with its `start_time` if that is known.
        unreadable_count: The number of unreadable files since the previous one. Without start
            times, each is a gap as long as the previous file.
        resolution_s: The unit to which the camera's start times are truncated.

    Returns:
        `file` with its placement, and the new end. Its `file_count` is 1 in a new recording.
    """
    if end is None:
        return _start_recording(file)
    gap_s, ignored_gap_s = _measure_gap(end, file, unreadable_count, resolution_s)
    time_offset_s = end.end_s + gap_s - float(file.times[0])
    overlap_count = 0
    if gap_s < 0:
        overlap_count = int(file.times.searchsorted(end.end_s - time_offset_s - 0.5 / file.fps))
    placement = Placement(end.frame_count - overlap_count, time_offset_s, overlap_count)
    appended_file = replace(file, placement=placement)
    if overlap_count == len(file.times):
        return appended_file, end._replace(file_count=end.file_count + 1)
    if not _can_extend(end, file, gap_s):
        return _start_recording(file)
    return appended_file, _build_end(appended_file, end.fps, end.file_count + 1, ignored_gap_s)


def join_recordings(
    files: Iterable[IndexedVideo], cameras: Mapping[str, CameraFile], zone: tzinfo | None = None
) -> list[IndexedVideo]:
    """Join the files of each camera.

    Args:
        files: All readable files.
        cameras: By name, the files that belong to a camera. Those missing from `files` are gaps.
        zone: The time zone of wall-clock times. The default is the offset of each start time.

    Returns:
        The recordings and the files without a camera, sorted by name.
    """
    files_by_name = {file.name: file for file in files}
    videos = [file for name, file in files_by_name.items() if name not in cameras]
    for names in group_by_camera(cameras):
        videos += map(build_recording, _group_files(names, files_by_name, cameras, zone))
    return sorted(videos, key=lambda video: video.name)


def describe_joining(videos: Collection[IndexedVideo]) -> str:
    """Return a sentence on the files that were joined in `videos`, or "" if none were."""
    if not (recordings := [video for video in videos if video.joined_files]):
        return ""
    files = [file for recording in recordings for file in recording.files]
    cameras = sorted({recording.camera for recording in recordings})
    counts = {
        "gap": sum(len(split_at_gaps(recording)) - 1 for recording in recordings),
        "overlap": sum(file.placement.overlap_count > 0 for file in files),
    }
    details = " and ".join(format_count(count, noun) for noun, count in counts.items() if count)
    return (
        f"Joined {len(files):,} files into {format_count(len(recordings), 'recording')} of the "
        f"camera{'s' * (len(cameras) > 1)} {format_subjects(cameras)}"
        f"{f', with {details}' if details else ''}."
    )


def _group_files(
    names: Sequence[str],
    files: Mapping[str, IndexedVideo],
    cameras: Mapping[str, CameraFile],
    zone: tzinfo | None,
) -> list[list[IndexedVideo]]:
    """Return the placed files of each recording of one camera, whose `names` are in order."""
    groups: list[list[IndexedVideo]] = []
    end, unreadable_count = None, 0
    for name in names:
        if name not in files:
            unreadable_count += 1
            continue
        camera = cameras[name]
        start_time = camera.start_time
        if start_time and zone:
            start_time = start_time.astimezone(zone)
        file = replace(files[name], camera=camera.camera, start_time=start_time)
        file, end = append_file(end, file, unreadable_count, camera.resolution_s)
        if end.file_count == 1:
            groups.append([])
        groups[-1].append(file)
        unreadable_count = 0
    return groups


def _start_recording(file: IndexedVideo) -> tuple[IndexedVideo, RecordingEnd]:
    file = replace(file, placement=Placement())
    return file, _build_end(file, file.fps, file_count=1, ignored_gap_s=0.0)


def _build_end(
    file: IndexedVideo, fps: float, file_count: int, ignored_gap_s: float
) -> RecordingEnd:
    return RecordingEnd(
        fps=fps,
        file_count=file_count,
        frame_count=file.placement.frame_offset + len(file.times),
        end_s=file.placement.time_offset_s + file.end_s,
        end_timestamp=file.start_time.timestamp() + file.end_s if file.start_time else None,
        last_duration_s=file.end_s,
        ignored_gap_s=ignored_gap_s,
    )


def _measure_gap(
    end: RecordingEnd, file: IndexedVideo, unreadable_count: int, resolution_s: float
) -> tuple[float, float]:
    """Return the real gap before `file`, negative for an overlap, and the new `ignored_gap_s`."""
    apparent_gap_s = float(file.times[0])  # above 0 if its first frames cannot be decoded
    if file.start_time and end.end_timestamp is not None:
        apparent_gap_s += file.start_time.timestamp() - end.end_timestamp
    else:
        apparent_gap_s += unreadable_count * max(end.last_duration_s, MIN_PAUSE_SECONDS)
    min_overlap_s = max(MIN_OVERLAP_S, resolution_s)
    total_gap_s = end.ignored_gap_s + apparent_gap_s
    is_gap = apparent_gap_s >= max(MIN_PAUSE_SECONDS, resolution_s) - _TOLERANCE_S
    if is_gap or total_gap_s <= _TOLERANCE_S - min_overlap_s:
        return round(apparent_gap_s, 6), 0.0
    return 0.0, min(max(total_gap_s, 0.0), min_overlap_s)


def _can_extend(end: RecordingEnd, file: IndexedVideo, gap_s: float) -> bool:
    frame_count, rate_ratio = len(file.times), max(file.fps / end.fps, end.fps / file.fps)
    return (
        (rate_ratio <= MAX_FRAME_RATE_RATIO or frame_count < MIN_FRAMES_FOR_RATE)
        and gap_s < MAX_GAP_HOURS * 3600
        and (gap_s <= 0 or frame_count >= MIN_CLIP_S * file.fps)
        and end.frame_count < MAX_RECORDING_HOURS * 3600 * end.fps
        and end.frame_count + frame_count <= MAX_VIDEO_FRAMES
    )
