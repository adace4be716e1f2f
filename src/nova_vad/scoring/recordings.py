"""Conversions between recordings, which are scored, and their files, which users read."""

from bisect import bisect_right
from collections.abc import Mapping

import numpy as np

from nova_vad.method.arrays import Indices
from nova_vad.scoring.index import IndexedVideo, build_recording
from nova_vad.video.timestamps import find_pauses

type JoinedOffsets = Mapping[str, tuple[str, int]]


def locate_frame(recording: IndexedVideo, frame: int) -> tuple[IndexedVideo, int]:
    """Convert a frame of a recording to a frame of a file.

    Args:
        recording: The recording.
        frame: The index of one of its frames.

    Returns:
        The first file that recorded the frame, and the frame's index in that file.
    """
    files = recording.files
    file = files[bisect_right(files, frame, key=lambda file: file.placement.first_frame) - 1]
    return file, frame - file.placement.frame_offset


def find_recording_frames(recording: IndexedVideo, file: IndexedVideo) -> Indices:
    """Convert the frames of a file to frames of its recording.

    Args:
        recording: The recording.
        file: An element of `recording.files`.

    Returns:
        One non-decreasing index per frame of `file`. An overlapped frame gets the frame of an
        earlier file that is nearest in time.
    """
    frame_offset, time_offset_s, overlap_count = file.placement
    frames = np.arange(len(file.times)) + frame_offset
    if overlap_count:
        times = file.times[:overlap_count] + time_offset_s + 0.5 / recording.fps
        earlier_frames = recording.times.searchsorted(times, side="right") - 1
        frames[:overlap_count] = earlier_frames.clip(0, max(0, file.placement.first_frame - 1))
    return frames


def split_at_gaps(recording: IndexedVideo) -> list[IndexedVideo]:
    """Return the parts of `recording` between its gaps, each with frames that count from 0."""
    if not recording.joined_files:
        return [recording]
    pauses, groups = set(find_pauses(recording.times).tolist()), list[list[IndexedVideo]]()
    for file in recording.files:
        adds_frames = file.placement.overlap_count < len(file.times)
        if not groups or (adds_frames and file.placement.first_frame in pauses):
            groups.append([])
        groups[-1].append(file)
    if len(groups) == 1:
        return [recording]
    return [build_recording(files, recording.fps) for files in groups]


class FileIndex:
    """The files of some recordings.

    Args:
        recordings: By name, as `read_index` returns them.

    Attributes:
        files: Every file by name, in the order of the recordings.
        frame_counts: The length of every file, by name.
        joined_offsets: The recording's name and the `frame_offset` of each joined file, by name.
    """

    def __init__(self, recordings: Mapping[str, IndexedVideo]) -> None:
        self.recordings = recordings
        self.files = {file.name: file for video in recordings.values() for file in video.files}
        self.frame_counts = {name: len(file.times) for name, file in self.files.items()}
        self.joined_offsets: JoinedOffsets = {
            file.name: (name, file.placement.frame_offset)
            for name, video in recordings.items()
            for file in video.joined_files
        }
        self._recordings_by_file = {
            file.name: video for video in recordings.values() for file in video.files
        }

    def get_recording(self, file_name: str) -> IndexedVideo:
        """Return the recording that holds the file `file_name`."""
        return self._recordings_by_file[file_name]

    def split_at_gaps(self) -> FileIndex:
        """Return the index in which each part of a recording between gaps is a recording."""
        parts = (part for video in self.recordings.values() for part in split_at_gaps(video))
        return FileIndex({part.name: part for part in parts})

    def split_arrays(self, by_recording: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
        """Divide per-frame values among the files.

        Args:
            by_recording: One value per frame, for some or all recordings.

        Returns:
            One value per frame of each of their files, including the overlapped frames.
        """
        by_file = {}
        for name, values in by_recording.items():
            if not (recording := self.recordings[name]).joined_files:
                by_file[name] = values
            for file in recording.joined_files:
                by_file[file.name] = values[find_recording_frames(recording, file)]
        return by_file

    def join_arrays(self, by_file: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
        """Concatenate the files' per-frame values, without those of overlapped frames.

        Args:
            by_file: One value per frame, by file name.

        Returns:
            The values by recording. A recording is omitted if one of its files is missing from
            `by_file`, or has another length there.
        """
        by_recording = {}
        for name, recording in self.recordings.items():
            files = recording.files
            if all(len(by_file.get(file.name, ())) == len(file.times) for file in files):
                parts = [by_file[file.name][file.placement.overlap_count :] for file in files]
                by_recording[name] = np.concatenate(parts) if len(parts) > 1 else parts[0]
        return by_recording

    def join_labels(self, by_file: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
        """Call `join_arrays` on boolean labels. A frame is true if it is in any of its files."""
        by_recording = self.join_arrays(by_file)
        for name, labels in by_recording.items():
            recording = self.recordings[name]
            for file in recording.joined_files:
                if file.placement.overlap_count:
                    labels[find_recording_frames(recording, file)[by_file[file.name]]] = True
        return by_recording
