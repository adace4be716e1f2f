"""Choose the embedding source of an indexed video or recording, and sample it."""

from dataclasses import replace

import numpy as np

from nova_vad.method.arrays import Array, Indices
from nova_vad.method.motion import find_neighbours, sample_frames
from nova_vad.scoring.exported_samples import read_exported_video
from nova_vad.scoring.index import IndexedVideo
from nova_vad.scoring.motion_windows import add_motion_windows
from nova_vad.scoring.recordings import split_at_gaps
from nova_vad.scoring.samples import NO_SAMPLES, VideoSamples, sample_source, sample_video
from nova_vad.settings import Method
from nova_vad.sources.base import EmbeddingSource
from nova_vad.sources.feature_file import FeatureFileSource
from nova_vad.sources.joined import JoinedSource
from nova_vad.sources.store_entry import StoreEntrySource
from nova_vad.store.entry import read_entry
from nova_vad.video.timestamps import find_pauses


def sample_indexed_video(video: IndexedVideo, method: Method, is_fast: bool) -> VideoSamples:
    """Sample the store entries or the feature file of a video, or read its exported samples.

    Args:
        video: A recording, or a file that joins nothing.
        method: The parameters, before they are scaled to the frame rate.
        is_fast: Whether `encoder.frames` is fast or sparse. An entry that holds every frame is
            then sampled in fast mode. A sparse entry is always sampled in sparse mode.

    Returns:
        The samples. Those of a recording lie on one grid, which does not restart at each file.
        No sample or motion mixes frames from both sides of a gap. They include the motion windows
        of a video with a `window_entry`.

    Raises:
        NovaError: If an entry cannot be read, or lacks a frame that `method` needs.
    """
    if video.is_exported:
        return read_exported_video(video.entry, video.name, method)[1]
    return add_motion_windows(_sample_main_view(video, method, is_fast), video, method)


def _sample_main_view(video: IndexedVideo, method: Method, is_fast: bool) -> VideoSamples:
    if not video.joined_files:
        return sample_source(video.name, _open_source(video, is_fast), method)
    snippet_length = video.features.stride if video.features and video.features.stride > 1 else None
    pauses = find_pauses(video.times).tolist()
    result = VideoSamples(
        video.name, len(video.times), video.fps, NO_SAMPLES, None, pauses, snippet_length
    )
    stride, first_frame = result.resolve_method(method).stride, 0
    samples, motions = list[Array](), list[Array]()
    for part in split_at_gaps(video):
        first_sample = -first_frame % stride
        centres, motion = np.arange(first_sample, len(part.times), stride), None
        if snippet_length:
            part_samples = _join_sources(part).read(centres)
        elif is_fast and not video.features:
            part_samples, motion = _resample_files(part, centres, method)
        else:
            read, frame_count = _join_sources(part).read, len(part.times)
            sampled = sample_video("", read, frame_count, video.fps, method, False, first_sample)
            part_samples, motion = sampled.samples, sampled.motion
        samples.append(part_samples)
        motions += [] if motion is None else [motion]
        first_frame += len(part.times)
    return replace(
        result,
        samples=np.concatenate(samples) if len(samples) > 1 else samples[0],
        motion=np.concatenate(motions) if motions else None,
    )


def _open_source(file: IndexedVideo, is_fast: bool) -> EmbeddingSource:
    if file.features:
        return FeatureFileSource(file.entry, file.features, file.fps, file.times)
    return StoreEntrySource(read_entry(file.entry), file.times, file.fps, is_fast)


def _list_scored_files(recording: IndexedVideo) -> list[IndexedVideo]:
    return [file for file in recording.files if file.placement.overlap_count < len(file.times)]


def _join_sources(recording: IndexedVideo) -> JoinedSource:
    files = _list_scored_files(recording)
    return JoinedSource(
        lambda index: _open_source(files[index], is_fast=False),
        [file.placement.first_frame for file in files],
        [file.placement.frame_offset for file in files],
        recording.times,
        recording.fps,
    )


def _resample_files(
    recording: IndexedVideo, centres: Indices, method: Method
) -> tuple[Array, Array]:
    """Return the nearest sample, and the interpolated motion, at each of `centres`.

    A fast or sparse entry holds only the samples of its file's own grid. `recording` has no gap.
    """
    columns = []
    for index, file in enumerate(_list_scored_files(recording)):
        video = sample_source(file.name, _open_source(file, is_fast=True), method)
        assert video.motion is not None, "fast mode requires motion_stabilization"
        scaled = video.resolve_method(method)
        frames = sample_frames(video.frame_count, scaled.stride)
        before, after = find_neighbours(frames, scaled.motion_distance, video.frame_count)
        is_unclamped = after - before == scaled.motion_distance
        first_row = frames.searchsorted(file.placement.overlap_count) if index else 0
        arrays = frames + file.placement.frame_offset, video.samples, video.motion, is_unclamped
        columns.append([array[first_row:] for array in arrays])
    frames, samples, motion, is_unclamped = map(np.concatenate, zip(*columns, strict=True))
    del columns  # a day of samples takes 0.5 GB
    nearest = (frames[:-1] + frames[1:]).searchsorted(2 * centres)  # the earlier one in a tie
    # A pair at a file's edge is closer together, and so shows too little motion. The uncut video
    # has such a pair only at its start.
    is_unclamped[0] = True
    interpolated = np.interp(centres, frames[is_unclamped], motion[is_unclamped])
    return samples[nearest], interpolated.astype(motion.dtype)
