"""Find the frame that a user means by a file's name and a time."""

from nova_vad.errors import NovaError
from nova_vad.scoring.index import IndexedVideo
from nova_vad.scoring.recordings import FileIndex, locate_frame

# Displayed times are rounded to 1 ms, and may be slightly before their frame.
_TOLERANCE_S = 0.001


def find_frame_at(files: FileIndex, name: str, time_s: float) -> tuple[IndexedVideo, int]:
    """Find the frame that is on screen at a time.

    Args:
        files: The run's files.
        name: The name of one of them.
        time_s: Seconds from that file's start. In a recording, it may pass the file's end.

    Returns:
        That file or a later one of its recording, and the index of the frame in it.

    Raises:
        NovaError: If `time_s` is after the end of the recording.
    """
    file, recording = files.files[name], files.get_recording(name)
    time_offset_s = file.placement.time_offset_s
    if time_s > (end_s := recording.end_s - time_offset_s) + _TOLERANCE_S:
        subject = f"The recording of {name}" if recording.joined_files else name
        raise NovaError(f"{subject} ends at {end_s:.2f} s, before {time_s:g} s.")
    time_s += _TOLERANCE_S
    if time_s < file.end_s:
        return file, max(0, int(file.times.searchsorted(time_s, "right")) - 1)
    frame = int(recording.times.searchsorted(time_s + time_offset_s, "right")) - 1
    return locate_frame(recording, frame)
