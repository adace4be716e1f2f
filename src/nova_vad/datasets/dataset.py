"""From a dataset's settings to its videos and their annotations, checked before any embedding."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from nova_vad.datasets.annotation_file import read_annotations
from nova_vad.datasets.annotation_records import Annotations
from nova_vad.datasets.annotations import VideoAnnotation, label_videos, match_annotations
from nova_vad.datasets.benchmark_lengths import check_benchmark_lengths
from nova_vad.datasets.benchmark_sets import select_benchmark_videos
from nova_vad.datasets.cameras import CameraIdentifier
from nova_vad.datasets.feature_files import search_feature_files
from nova_vad.datasets.names import VideoNameIndex, get_last_component, parse_xd_categories
from nova_vad.datasets.sample_files import search_sample_files
from nova_vad.datasets.search import VideoCandidate, search, strip_video_extension
from nova_vad.datasets.video_level_labels import derive_directory_labels
from nova_vad.datasets.videos import filter_videos, index_by_name
from nova_vad.errors import NovaError
from nova_vad.settings import DatasetSettings


def select_videos(
    settings: DatasetSettings, problems: dict[str, str] | None = None
) -> dict[str, Path]:
    """Find the videos to score.

    Args:
        settings: The dataset.
        problems: If provided, receives an error message for each unusable video, by name.

    Returns:
        Absolute paths by video name, sorted.

    Raises:
        NovaError: If no video is usable, a benchmark is incomplete, or a video is unusable and
            `problems` is None.
    """
    candidates = _list_candidates(settings)
    videos = filter_videos(candidates, settings.include, settings.exclude)
    if settings.benchmark:
        records = _read_dataset_annotations(settings).entries
        annotated = {get_last_component(record.video) for record in records}
        videos = select_benchmark_videos(
            settings.benchmark, annotated, candidates, videos, require_complete=not settings.include
        )
    return index_by_name([video for video in videos if video.path], settings.input_paths, problems)


def search_inputs(settings: DatasetSettings, sources: Sequence[Path]) -> list[VideoCandidate]:
    """Find the kind of input that a dataset has: sample files, feature files or videos.

    Args:
        settings: The dataset.
        sources: Files, and directories to search recursively.

    Returns:
        One candidate per video.

    Raises:
        NovaError: If the search for that kind does.
    """
    if settings.samples:
        return search_sample_files(sources)
    if settings.features:
        videos = search_feature_files(sources, settings.feature_crop)
    else:
        videos = search(sources)
    identifier = CameraIdentifier.from_settings(settings, sources)
    if settings.labels_from_folders or not identifier.has_several_roots:
        return videos
    return [_rename_camera_file(video, identifier) for video in videos]


def _rename_camera_file(video: VideoCandidate, identifier: CameraIdentifier) -> VideoCandidate:
    """`search` prefixes names only once they collide, so a new file could rename all others."""
    path, stem = Path(video.path), video.name.rpartition("/")[2]
    if identifier.is_below_source(path) and identifier.identify(path, stem):
        return video._replace(name=identifier.get_video_name(path, stem))
    return video


def has_labels(settings: DatasetSettings) -> bool:
    """Check whether a dataset can be evaluated.

    Args:
        settings: The dataset.

    Returns:
        Whether it sets `annotations` or `labels_from_folders`.
    """
    return settings.annotations is not None or settings.labels_from_folders


def annotate_videos(settings: DatasetSettings, names: Iterable[str]) -> dict[str, VideoAnnotation]:
    """Read a dataset's labels and match them to its videos.

    Args:
        settings: The dataset.
        names: The selected videos.

    Returns:
        The annotation of each of `names`.

    Raises:
        NovaError: If the labels are missing, unreadable, or do not match `names`.
    """
    if settings.labels_from_folders:
        names = list(names)
        return match_annotations(derive_directory_labels(names), names)
    candidates = _list_candidates(settings) if settings.include or settings.exclude else []
    included = set(filter_videos(candidates, settings.include, settings.exclude))
    excluded = [video.name for video in candidates if video not in included]
    annotations = _read_dataset_annotations(settings)
    matched = match_annotations(annotations, names, settings.unlisted, excluded)
    if not settings.has_snippets:
        return matched
    return {
        name: replace(annotation, length_tolerance=settings.feature_stride)
        for name, annotation in matched.items()
    }


def check_feature_lengths(
    settings: DatasetSettings,
    annotations: Mapping[str, VideoAnnotation],
    times: Mapping[str, ArrayLike],
) -> None:
    """Check the annotations against the frames that a dataset's features span.

    Args:
        settings: The dataset.
        annotations: The annotation of each video.
        times: The frame times of each readable video.

    Raises:
        NovaError: If the lengths contradict the annotations, as with a wrong `feature_stride`.
    """
    frame_counts = {name: np.size(video_times) for name, video_times in times.items()}
    try:
        label_videos(annotations, frame_counts, times)
        if settings.benchmark:
            matched = {name: annotations[name] for name in times}
            check_benchmark_lengths(_read_dataset_annotations(settings), matched, frame_counts)
    except NovaError as error:
        raise NovaError(
            f"{error}\nEach row of the features was read as {settings.feature_stride} frames. "
            "Check `feature_stride` (`--stride`)."
        ) from None


def check_lengths(
    videos: Mapping[str, Path], annotations: Mapping[str, VideoAnnotation], fps: float | None = None
) -> None:
    """Check the annotations against the videos' lengths.

    Headers can be wrong, so a video is decoded before a mismatch is reported.

    Args:
        videos: Paths by video name.
        annotations: The annotation of each of `videos`.
        fps: The frame rate of image directories.

    Raises:
        NovaError: If a mask has another length than its video, or an event lies past the end.
    """
    from nova_vad.video.decoding import VideoError, decode, probe

    decoded_times = {}
    for name, path in videos.items():
        annotation = annotations[name]
        if not annotation.intervals and not annotation.lengths:
            continue
        with suppress(VideoError):  # embedding reports such videos, after it has done the others
            info = probe(path, fps)
            frame_count = info.estimated_frames
            length = frame_count if annotation.unit == "frames" else frame_count / info.fps
            has_other_length = annotation.lengths and frame_count not in annotation.lengths
            if has_other_length or not annotation.is_within(length):
                frames = decode(path, on_damage=lambda _: None, fps=fps)
                decoded_times[name] = [frame.time for frame in frames]
    frame_counts = {name: len(times) for name, times in decoded_times.items()}
    label_videos(annotations, frame_counts, decoded_times)


def _read_dataset_annotations(settings: DatasetSettings) -> Annotations:
    if settings.annotations is None:
        raise NovaError("The dataset needs `annotations`: set it to the file of its labels.")
    return read_annotations(settings.annotations, settings.annotation_unit)


def _list_candidates(settings: DatasetSettings) -> list[VideoCandidate]:
    """List the videos, with a placeholder for each annotated one that has no file.

    The placeholders let `include` and `exclude` omit such videos.
    """
    videos = search_inputs(settings, settings.input_paths)
    if settings.benchmark or (settings.annotations and (settings.include or settings.exclude)):
        expected = {record.video for record in _read_dataset_annotations(settings).entries}
        expected |= {
            name for name in settings.exclude if parse_xd_categories(name) == () and "*" not in name
        }
        name_index = VideoNameIndex(video.name for video in videos)
        missing = [name for name in sorted(expected) if not name_index.find(name)]
        videos += [VideoCandidate(strip_video_extension(name)) for name in missing]
    return videos
