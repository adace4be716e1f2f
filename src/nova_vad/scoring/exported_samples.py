"""The arrays of a sample file. datasets/sample_files.py has its header."""

from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import accumulate
from pathlib import Path

import h5py
import numpy as np

from nova_vad.datasets.sample_files import (
    HEADER_KEY,
    ExportedFile,
    ExportedVideo,
    SampleFileHeader,
    get_sampling_settings,
    read_sample_header,
)
from nova_vad.encoder.weights import Weights
from nova_vad.errors import NovaError
from nova_vad.limits import MAX_VIDEO_FRAMES
from nova_vad.method.frame_rate import scale_to_frame_rate
from nova_vad.scoring.index import (
    IndexedVideo,
    Placement,
    build_recording,
    format_start_time,
    parse_start_time,
)
from nova_vad.scoring.samples import VideoSamples
from nova_vad.settings import EncoderSettings, Method
from nova_vad.sources.feature_file import FeatureLayout
from nova_vad.utils.files import create_hdf5, read_hdf5
from nova_vad.video.regions import Region

MAX_SAMPLE_WIDTH = 2**16
DTYPE_KINDS = {"f": "floating-point numbers", "i": "signed integers"}


def write_sample_file(
    path: Path,
    videos: Iterable[VideoSamples],
    index: Mapping[str, IndexedVideo],
    weights: Weights,
    encoder: EncoderSettings,
    method: Method,
) -> None:
    """Write one split's samples, without loss and without any path.

    Args:
        path: The HDF5 file, which is written in place.
        videos: Consumed one at a time.
        index: The same videos, by name.
        weights: The weights that embedded them.
        encoder: The encoder as the exported config names it.
        method: The parameters with which they were sampled.
    """
    exported_videos: dict[str, ExportedVideo] = {}
    with create_hdf5(path) as file:
        for video in videos:
            indexed, group = index[video.name], f"videos/{len(exported_videos)}"
            arrays: dict[str, np.ndarray | None] = {
                "times": indexed.times,
                "samples": video.samples,
                "motion": video.motion,
                "window_samples": video.window_samples,
                "windows": video.windows,
            }
            files = indexed.files if indexed.camera else ()
            if files:
                arrays["file_times"] = np.concatenate([part.times for part in files])
            for key, array in arrays.items():
                if array is not None:
                    file.create_dataset(f"{group}/{key}", data=array, fletcher32=True)
            exported_videos[video.name] = ExportedVideo(
                group=group,
                fps=video.fps,
                pauses=list(video.pauses),
                feature_stride=indexed.features.stride if indexed.features else None,
                content_id=indexed.content_id,
                files=list(map(_export_file, files)),
                crop=indexed.region.crop,
                masks=indexed.region.masks,
            )
        header = SampleFileHeader(
            model=encoder.model,
            weights_sha256=[weights.sha256, *weights.equivalent_sha256s],
            settings=get_sampling_settings(encoder, method),
            videos=exported_videos,
        )
        encoded = np.frombuffer(header.model_dump_json().encode(), np.uint8)
        file.create_dataset(HEADER_KEY, data=encoded, fletcher32=True)


def read_exported_video(path: Path, name: str, method: Method) -> tuple[IndexedVideo, VideoSamples]:
    """Read and validate one video of a sample file.

    Args:
        path: The sample file.
        name: A key of its header's `videos`.
        method: Parameters with the file's sampling settings.

    Returns:
        The video's record for an index, and its samples.

    Raises:
        NovaError: An array is missing or damaged, or has the wrong shape.
    """
    video = read_sample_header(path).videos[name]
    row_stride = video.feature_stride or 1
    snippet_length = row_stride if row_stride > 1 else None
    layout = FeatureLayout(video.feature_stride) if video.feature_stride else None
    stride = snippet_length or scale_to_frame_rate(method, video.fps).stride
    try:
        with read_hdf5(path) as file:
            group = file[video.group]
            times = _read_array(group, "times", range(1, MAX_VIDEO_FRAMES + 1))
            frame_count, motion = len(times), None
            sample_count = -(-frame_count // stride)
            samples = _read_array(group, "samples", [sample_count], range(1, MAX_SAMPLE_WIDTH))
            if method.motion_stabilization:
                motion = _read_array(group, "motion", [frame_count, sample_count])
            sampled = VideoSamples(
                name, frame_count, video.fps, samples, motion, video.pauses, snippet_length
            )
            if "window_samples" in group:
                shape = [sample_count], [samples.shape[1]]
                sampled = replace(
                    sampled,
                    window_samples=_read_array(group, "window_samples", *shape),
                    windows=_read_array(group, "windows", [sample_count], [4], kind="i"),
                )
            indexed = IndexedVideo(
                name, path, path, video.fps, times, layout, video.content_id, True
            )
            indexed = replace(indexed, region=Region(video.crop, video.masks))
            if video.files:
                indexed = _read_recording(group, indexed, video.files)
        if not all(0 < frame < frame_count for frame in video.pauses):
            raise ValueError(f"`pauses` must lie within its {frame_count:,} frames")
    except (OSError, KeyError, ValueError) as error:
        raise NovaError(
            f"The video {name} in {path} is damaged: {error}. Copy or export the file again."
        ) from None
    return indexed, sampled


def _export_file(file: IndexedVideo) -> ExportedFile:
    return ExportedFile(
        name=file.name,
        frame_count=len(file.times),
        fps=file.fps,
        content_id=file.content_id,
        camera=file.camera,
        start_time=format_start_time(file.start_time),
        placement=file.placement,
    )


def _read_recording(
    group: h5py.Group, video: IndexedVideo, exported_files: Sequence[ExportedFile]
) -> IndexedVideo:
    """Return `video` with its files, or raise a ValueError if they do not form it."""
    stops = np.cumsum([file.frame_count for file in exported_files])
    file_times = np.split(_read_array(group, "file_times", [stops[-1]]), stops[:-1])
    files = [
        replace(
            video,
            name=file.name,
            fps=file.fps,
            times=times,
            feature_digest=file.content_id,
            camera=file.camera,
            start_time=parse_start_time(file.start_time),
            placement=Placement(*file.placement),
        )
        for file, times in zip(exported_files, file_times, strict=True)
    ]
    added_counts = [len(file.times) - file.placement.overlap_count for file in files]
    first_frames = [file.placement.first_frame for file in files]
    if (
        files[0].name != video.name
        or min(added_counts) < 0
        or [*first_frames, len(video.times)] != [0, *accumulate(added_counts)]
    ):
        raise ValueError("`files` does not agree with its name and its frames")
    return build_recording(files)


def _read_array(
    group: h5py.Group, key: str, *valid_lengths: Container[int], kind: str = "f"
) -> np.ndarray:
    """Check the dtype's `kind` and the length of each axis before anything is read."""
    dataset = group[key]
    if not isinstance(dataset, h5py.Dataset) or dataset.dtype.kind != kind:
        raise ValueError(f"`{key}` is not an array of {DTYPE_KINDS[kind]}")
    if dataset.ndim != len(valid_lengths) or any(
        length not in valid for length, valid in zip(dataset.shape, valid_lengths, strict=True)
    ):
        raise ValueError(f"`{key}` has the unexpected shape {dataset.shape}")
    array: np.ndarray = dataset[()]
    if not np.isfinite(array).all():
        raise ValueError(f"`{key}` has NaN or infinity")
    return array
