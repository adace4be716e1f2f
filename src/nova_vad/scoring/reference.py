"""The method `reference`: a sample's distance from the normal footage of its camera.

The reference is read three times, one recording at a time: to group it by camera, to select the
samples that are searched, and to score it against itself for the threshold.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from nova_vad.datasets.cameras import get_natural_key
from nova_vad.errors import NovaError
from nova_vad.method.arrays import Array, Indices
from nova_vad.method.curve import KERNEL_RADIUS_SIGMAS, smooth_curve
from nova_vad.scoring.index import IndexedVideo
from nova_vad.scoring.recordings import locate_frame
from nova_vad.scoring.reference_scores import (
    HeldOutScores,
    NearestFrames,
    NormalFrame,
    ReferenceScores,
    VideoDistances,
)
from nova_vad.scoring.reference_search import SampleSelector, find_nearest_samples
from nova_vad.scoring.samples import VideoSamples
from nova_vad.scoring.scenes import CameraMatcher, Scene, describe_scenes
from nova_vad.settings import Method

SMOOTHING_SIGMA_S = 1.0
REFERENCE_RADIUS_S = KERNEL_RADIUS_SIGMAS * SMOOTHING_SIGMA_S  # over which scores mix samples
# A part of the reference is scored without this fraction of it to each side, at most an hour.
EXCLUDED_FRACTION = 0.2
MAX_EXCLUDED_S = 3600
MIN_REFERENCE_S = 10
MIN_REFERENCE_SAMPLES = 12  # so that enough neighbours remain beside the excluded ones
MAX_SEARCHED_SAMPLES = 2**14  # per camera; 2.4 hours at the default stride
MAX_HELD_OUT_SAMPLES = 2**17  # per camera; 19 hours
HELD_OUT_BLOCK_SAMPLES = 1024
MINIMUM_DESCRIPTION = f"at least {MIN_REFERENCE_S} s and {MIN_REFERENCE_SAMPLES} samples"

type VideoReader = Callable[[], Iterable[VideoSamples]]


class SampleGrid(NamedTuple):
    """The frames of a video's samples. Sample k describes frame `k * stride + offset`."""

    stride: int
    offset: int
    frame_count: int
    fps: float
    pauses: Sequence[int]

    @classmethod
    def from_video(cls, video: VideoSamples, method: Method) -> SampleGrid:
        """Return the grid of `video`, which was sampled with `method`."""
        stride = video.resolve_method(method).stride
        return cls(stride, video.sample_offset, video.frame_count, video.fps, video.pauses)

    @property
    def sample_count(self) -> int:
        """The number of samples, S."""
        return self.count_samples_before(self.frame_count)

    def count_samples_before(self, frame: int) -> int:
        """Count the samples that start before `frame`."""
        return -(-frame // self.stride)

    def list_segments(self) -> list[tuple[slice, slice]]:
        """Return the frames and the samples of each part between pauses that has a sample."""
        bounds = [(f, self.count_samples_before(f)) for f in (0, *self.pauses, self.frame_count)]
        return [
            (slice(first_frame, stop_frame), slice(start, stop))
            for (first_frame, start), (stop_frame, stop) in pairwise(bounds)
            if start < stop
        ]

    def smooth_samples(self, values: Array) -> Array:
        """Smooth the `values` of consecutive samples over `SMOOTHING_SIGMA_S`."""
        return smooth_curve(values, SMOOTHING_SIGMA_S * self.fps / self.stride)


@dataclass
class _Timeline:
    """One camera's reference recordings, concatenated. A position counts samples from its start."""

    grids: dict[str, SampleGrid] = field(default_factory=dict)  # by recording
    starts: dict[str, int] = field(default_factory=dict)  # the position of each recording
    sample_count: int = 0
    duration_s: float = 0.0
    file_positions: dict[str, float] = field(default_factory=dict)  # of frame 0, by content

    def append(self, recording: IndexedVideo, grid: SampleGrid) -> None:
        """Append `recording`, unless it only repeats files."""
        file_count = len(self.file_positions)
        for file in recording.files:
            position = self.sample_count + file.placement.frame_offset / grid.stride
            self.file_positions.setdefault(_get_content_key(file), position)
        if len(self.file_positions) > file_count:
            self.grids[recording.name], self.starts[recording.name] = grid, self.sample_count
            self.sample_count += grid.sample_count
            self.duration_s += grid.frame_count / grid.fps

    @property
    def is_long_enough(self) -> bool:
        is_long = round(self.duration_s, 1) >= MIN_REFERENCE_S
        return is_long and self.sample_count >= MIN_REFERENCE_SAMPLES

    @property
    def excluded_radius(self) -> float:
        return self.sample_count * min(EXCLUDED_FRACTION, MAX_EXCLUDED_S / self.duration_s)

    def locate_samples(self, recording: IndexedVideo, grid: SampleGrid) -> Array:
        """Return each sample's position, which is NaN unless its file is part of the reference."""
        positions = np.full(grid.sample_count, np.nan)
        for file in recording.files:
            if (file_position := self.file_positions.get(_get_content_key(file))) is not None:
                placement = file.placement
                frames = placement.first_frame, placement.frame_offset + len(file.times)
                indices = np.arange(*map(grid.count_samples_before, frames))
                positions[indices] = file_position + indices - placement.frame_offset / grid.stride
        return positions


class CameraReference:
    """The searched samples of one camera's normal footage. `build_reference` creates it.

    Attributes:
        held_out: The scores of that footage itself, each without its neighbours in time.
    """

    held_out: HeldOutScores

    def __init__(
        self, timeline: _Timeline, samples: Array, positions: Array, frames: list[NormalFrame]
    ) -> None:
        self._timeline, self._samples, self._positions = timeline, samples, positions
        self._frames = frames

    def score_video(
        self, recording: IndexedVideo, video: VideoSamples, method: Method
    ) -> VideoDistances:
        """Score a video of this camera.

        A file that is part of the reference is scored without its neighbours in time.

        Args:
            recording: A file, a recording, or its trailing files.
            video: Its samples.
            method: The parameters with which it was sampled.

        Returns:
            Each frame's smoothed distance from the nearest normal samples.
        """
        grid = SampleGrid.from_video(video, method)
        positions = self._timeline.locate_samples(recording, grid)
        distances, rows = self._search(video.samples, positions)
        curve = np.zeros(video.frame_count, np.float32)
        sample_frames = np.arange(len(distances)) * grid.stride + grid.offset
        for frames, samples in grid.list_segments():
            scores = grid.smooth_samples(distances[samples])
            curve[frames] = np.interp(np.r_[frames], sample_frames[samples], scores)
        is_in_reference = bool(np.isfinite(positions).any())
        return VideoDistances(curve, NearestFrames(self._frames, rows), is_in_reference)

    def score_held_out(self, video: VideoSamples) -> Iterator[Array]:
        """Yield the sample scores of each part of a reference recording that sets the threshold."""
        timeline, grid = self._timeline, self._timeline.grids[video.name]
        positions = timeline.starts[video.name] + np.arange(grid.sample_count, dtype=float)
        # Of long footage, only every n-th block is scored.
        block_step = math.ceil(timeline.sample_count / MAX_HELD_OUT_SAMPLES)
        for _, samples in grid.list_segments():
            indices = np.r_[samples]
            indices = indices[positions[indices] // HELD_OUT_BLOCK_SAMPLES % block_step == 0]
            for run in np.split(indices, np.flatnonzero(np.diff(indices) > 1) + 1):
                if len(run):
                    rows = slice(run[0], run[-1] + 1)
                    yield grid.smooth_samples(self._search(video.samples[rows], positions[rows])[0])

    def _search(self, samples: Array, positions: Array) -> tuple[Array, Indices]:
        radius = self._timeline.excluded_radius
        return find_nearest_samples(samples, positions, self._samples, self._positions, radius)


class Reference(NamedTuple):
    """Normal footage. `cameras` lacks those of `matcher.members` that have too little."""

    matcher: CameraMatcher
    cameras: dict[str, CameraReference]


def build_reference(
    index: Mapping[str, IndexedVideo],
    read_videos: VideoReader,
    method: Method,
    scored: Iterable[Scene] = (),
) -> Reference:
    """Prepare normal footage for scoring.

    Args:
        index: Its recordings.
        read_videos: Returns their samples. It is called three times, and the result is streamed.
        method: The parameters with which they were sampled.
        scored: See `CameraMatcher`.

    Returns:
        The footage by camera.

    Raises:
        NovaError: If no camera has enough footage for a threshold.
    """
    grids: dict[str, SampleGrid] = {}

    def record_grid(video: VideoSamples) -> VideoSamples:
        grids[video.name] = SampleGrid.from_video(video, method)
        return video

    matcher = CameraMatcher(describe_scenes(index, map(record_grid, read_videos())), scored)
    timelines = {camera: _Timeline() for camera in matcher.members}
    for camera, names in matcher.members.items():
        for name in sorted(names, key=get_natural_key):
            timelines[camera].append(index[name], grids[name])
    if not any(timeline.is_long_enough for timeline in timelines.values()):
        longest = max(timelines.values(), key=lambda timeline: timeline.duration_s)
        raise NovaError(
            f"`reference` (--reference) needs {MINIMUM_DESCRIPTION} of one camera to set a "
            f"threshold, but has at most {longest.duration_s:.1f} s and {longest.sample_count} "
            "samples. Give more normal footage of each camera."
        )
    timelines = {camera: value for camera, value in timelines.items() if value.is_long_enough}
    camera_by_name = {name: camera for camera in timelines for name in timelines[camera].grids}

    def read_by_camera() -> Iterator[tuple[str, VideoSamples]]:
        for video in read_videos():
            if video.name in camera_by_name:
                yield camera_by_name[video.name], video
            del video  # a day's samples take 0.5 GB, so they are freed before the next are read

    cameras = _select_samples(index, read_by_camera(), timelines)
    parts: dict[str, list[tuple[Array, float]]] = {camera: [] for camera in cameras}
    for camera, video in read_by_camera():
        grid = timelines[camera].grids[video.name]
        curves = cameras[camera].score_held_out(video)
        parts[camera] += ((curve, grid.stride / grid.fps) for curve in curves)
        del video
    for camera, reference in cameras.items():
        reference.held_out = HeldOutScores.from_parts(parts[camera], timelines[camera].duration_s)
    return Reference(matcher, cameras)


def score_against_reference(
    index: Mapping[str, IndexedVideo],
    read_videos: VideoReader,
    reference_index: Mapping[str, IndexedVideo],
    read_reference_videos: VideoReader,
    method: Method,
) -> ReferenceScores:
    """Score each video against the normal footage of its camera. No bank is involved.

    Args:
        index: The recordings to score.
        read_videos: Returns their samples. It is called twice, and the result is streamed.
        reference_index: The recordings of normal footage.
        read_reference_videos: As `read_videos` of `build_reference`.
        method: The parameters with which both were sampled.

    Returns:
        The scores, which are 0 for a video whose camera has no usable reference.

    Raises:
        NovaError: If no camera has enough footage for a threshold.
    """
    scenes = list(describe_scenes(index, read_videos()))
    matcher, cameras = build_reference(reference_index, read_reference_videos, method, scenes)
    assignment, videos = matcher.assign(scenes), {}
    for video in read_videos():
        if (match := assignment.matches.get(video.name)) and match.camera in cameras:
            videos[video.name] = cameras[match.camera].score_video(index[video.name], video, method)
        else:
            videos[video.name] = VideoDistances(np.zeros(video.frame_count, np.float32))
    held_out = {camera: reference.held_out for camera, reference in cameras.items()}
    return ReferenceScores(videos, assignment, held_out)


def _select_samples(
    index: Mapping[str, IndexedVideo],
    videos: Iterable[tuple[str, VideoSamples]],
    timelines: Mapping[str, _Timeline],
) -> dict[str, CameraReference]:
    """`videos` pairs each recording with its camera."""
    selectors = {
        camera: SampleSelector(MAX_SEARCHED_SAMPLES / timeline.sample_count)
        for camera, timeline in timelines.items()
    }
    names: dict[str, list[str]] = {camera: [] for camera in timelines}
    for camera, video in videos:
        selectors[camera].add_samples(video.samples)
        names[camera].append(video.name)
        del video
    cameras = {}
    for camera, timeline in timelines.items():
        samples, indices = selectors.pop(camera).finish()
        positions, frames, start = list[Array](), list[NormalFrame](), 0
        for name in names[camera]:
            grid = timeline.grids[name]
            first, stop = indices.searchsorted([start, start + grid.sample_count])
            rows = indices[first:stop] - start
            positions.append(rows + float(timeline.starts[name]))
            frames += (_describe_frame(index[name], grid, row) for row in rows.tolist())
            start += grid.sample_count
        cameras[camera] = CameraReference(timeline, samples, np.concatenate(positions), frames)
    return cameras


def _describe_frame(recording: IndexedVideo, grid: SampleGrid, sample: int) -> NormalFrame:
    recording_frame = min(sample * grid.stride + grid.offset, grid.frame_count - 1)
    file, frame = locate_frame(recording, recording_frame)
    path = str(file.path) if file.has_video else ""
    return NormalFrame(file.name, path, frame, round(float(file.times[frame]), 3))


def _get_content_key(file: IndexedVideo) -> str:
    return file.content_id or f"{file.path}:{file.name}"
