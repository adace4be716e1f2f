"""Motion, window and sampling: all that scoring needs from the full-rate embeddings."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from nova_vad.method.arrays import Array, Indices, normalize_vectors
from nova_vad.method.frame_rate import scale_to_frame_rate
from nova_vad.method.motion import (
    compute_motion,
    compute_window_mean,
    estimate_motion,
    find_neighbours,
    sample_frames,
)
from nova_vad.settings import Method
from nova_vad.sources.base import EmbeddingSource
from nova_vad.utils.record_files import Record, read_records, write_records

BLOCK_FRAMES = 2048  # bounds the memory, however long a video is
NO_SAMPLES = np.empty((0, 0), np.float32)  # for the steps that read only the motion
EMBEDDING_KEYS = ("samples", "window_samples")
OPTIONAL_KEYS = ("snippet_length", "window_samples", "windows")
FrameReader = Callable[[Indices], Array]


@dataclass(frozen=True)
class VideoSamples:
    """One video's input to `VideoScorer`. It is independent of the bank."""

    name: str
    frame_count: int
    fps: float
    samples: Array  # (S, D)
    motion: Array | None  # (T,); (S,) in fast and sparse mode; None without MAS
    pauses: Sequence[int] = ()  # the first frame after each pause in the recording
    snippet_length: int | None = None  # see `EmbeddingSource`
    window_samples: Array | None = None  # (S, D): the nearest motion window's embedding
    windows: Indices | None = None  # (S, 4): its x, y, width and height

    @property
    def sample_offset(self) -> int:
        """Sample k describes the frames around k * stride + this offset, a snippet's middle."""
        return (self.snippet_length or 0) // 2

    def resolve_method(self, method: Method) -> Method:
        """Return `method` scaled to this video's frame rate, with the stride of its samples."""
        method = scale_to_frame_rate(method, self.fps)
        if self.snippet_length is None:
            return method
        return method.model_copy(update={"stride": self.snippet_length})


def sample_source(name: str, source: EmbeddingSource, method: Method) -> VideoSamples:
    """Sample any embedding source.

    Args:
        name: The video's name.
        source: Its embeddings.
        method: The parameters, before they are scaled to the frame rate.

    Returns:
        The samples, with the source's pauses.

    Raises:
        NovaError: If `source` lacks a frame that `method` needs, or cannot be read.
    """
    source.validate_method(method)
    if source.snippet_length:
        samples = source.read(sample_frames(source.frame_count, source.snippet_length))
        video = VideoSamples(name, source.frame_count, source.fps, samples, None)
    elif source.pixel_changes is not None:
        samples = _read_later_neighbours(source, method)
        motion = estimate_motion(samples, source.pixel_changes)
        video = VideoSamples(name, source.frame_count, source.fps, samples, motion)
    else:
        video = sample_video(
            name, source.read, source.frame_count, source.fps, method, source.is_fast
        )
    return replace(video, pauses=list(source.pauses), snippet_length=source.snippet_length)


def sample_video(
    name: str,
    read: FrameReader,
    frame_count: int,
    fps: float,
    method: Method,
    fast: bool = False,
    first_sample: int = 0,
) -> VideoSamples:
    """Compute the motion and the window means from per-frame embeddings, block by block.

    Args:
        name: The video's name.
        read: Returns the unit embeddings of ascending frames, like `EmbeddingSource.read`.
        frame_count: T.
        fps: The video's frame rate.
        method: The parameters, before they are scaled to the frame rate.
        fast: Whether to read only each sample's two motion neighbours, whose mean replaces the
            window mean.
        first_sample: The frame of the first sample, which is less than the stride.

    Returns:
        The samples, without pauses.
    """
    method = scale_to_frame_rate(method, fps)
    block_length = method.stride * max(1, BLOCK_FRAMES // method.stride)
    samples, motions = [], []
    for start in range(0, frame_count, block_length):
        stop = min(frame_count, start + block_length)
        centres = np.arange(start + first_sample, stop, method.stride)
        if not method.motion_stabilization:
            samples.append(read(centres))
        elif fast:
            before, after = map(read, find_neighbours(centres, method.motion_distance, frame_count))
            samples.append(normalize_vectors(before + after))
            motions.append(compute_motion(before, after))
        else:
            padding = max(method.window, method.motion_distance)
            first_frame = max(0, start - padding)
            embeddings = read(np.arange(first_frame, min(frame_count, stop + padding)))
            pairs = find_neighbours(np.arange(start, stop), method.motion_distance, frame_count)
            samples.append(compute_window_mean(embeddings, centres - first_frame, method.window))
            motions.append(compute_motion(*(embeddings[frames - first_frame] for frames in pairs)))
    motion = np.concatenate(motions) if motions else None
    return VideoSamples(name, frame_count, fps, np.concatenate(samples), motion)


def write_samples(path: Path, videos: Iterable[VideoSamples]) -> None:
    """Write the samples of many videos to one file.

    Args:
        path: The HDF5 file to write.
        videos: Consumed one at a time.
    """
    write_records(path, map(_build_record, videos))


def read_samples(
    path: Path, motion_only: bool = False, name: str | None = None
) -> Iterator[VideoSamples]:
    """Read a file of `write_samples`, one video at a time.

    Args:
        path: The HDF5 file.
        motion_only: Whether to omit the embeddings, which are most of the file.
        name: The name of the single video to read, or None for all.

    Yields:
        The videos, in the order in which they were written.
    """
    skipped_keys = EMBEDDING_KEYS if motion_only else ()
    for record in read_records(path, skipped_keys, streamed_keys=EMBEDDING_KEYS, name=name):
        record.setdefault("samples", NO_SAMPLES)
        yield VideoSamples(**record)
        del record  # frees the samples before the next are read


def _read_later_neighbours(source: EmbeddingSource, method: Method) -> Array:
    """Return the samples of sparse mode, (S, D)."""
    method = scale_to_frame_rate(method, source.fps)
    centres = sample_frames(source.frame_count, method.stride)
    _, frames = find_neighbours(centres, method.motion_distance, source.frame_count)
    blocks = np.split(frames, range(BLOCK_FRAMES, len(frames), BLOCK_FRAMES))
    return np.concatenate([source.read(block) for block in blocks])


def _build_record(video: VideoSamples) -> Record:
    """Omit the unset `OPTIONAL_KEYS`, so that samples without them keep their stored layout."""
    return {
        key: value
        for key, value in vars(video).items()
        if value is not None or key not in OPTIONAL_KEYS
    }
