"""The stages that replace embedding for feature files and sample files. Only videos need av."""

import logging
from collections.abc import Collection, Mapping
from dataclasses import replace
from itertools import groupby
from pathlib import Path

import numpy as np

from nova_vad.datasets.dataset import check_feature_lengths
from nova_vad.datasets.error_messages import format_by_cause, format_subjects
from nova_vad.datasets.sample_files import read_sample_header
from nova_vad.encoder.weights import Weights, read_weights
from nova_vad.errors import NovaError, format_bullet_list
from nova_vad.method.arrays import Array
from nova_vad.pipeline.dataset import Dataset
from nova_vad.pipeline.recordings import join_video_set
from nova_vad.pipeline.video_sets import VideoSet
from nova_vad.results.layout import VIDEOS, ResultsLayout
from nova_vad.results.problems import VideoProblems, write_problems
from nova_vad.scoring.exported_samples import read_exported_video
from nova_vad.scoring.index import IndexedVideo, build_recording, write_index
from nova_vad.scoring.recordings import FileIndex
from nova_vad.settings import DatasetSettings, Method
from nova_vad.sources.feature_file import FeatureLayout, find_crop_axis, read_feature_rows
from nova_vad.utils.files import compute_digest, compute_file_digest, read_json, write_json
from nova_vad.video.errors import VideoError
from nova_vad.video.frame_directories import DEFAULT_DIRECTORY_FPS

NO_VIDEO_MESSAGE = "This was scored from {}, and there is no video to play."
# Decoders disagree by this many frames on a video's length.
FRAME_COUNT_TOLERANCE = 2

logger = logging.getLogger(__name__)


def index_features(
    dataset: Dataset, split: str, encoder_path: Path, index_path: Path, problems_path: Path
) -> None:
    """Validate the feature or sample files, and write the outputs of `index_videos` for them.

    Args:
        dataset: A dataset with `features` or `samples`.
        split: Which of its files.
        encoder_path: The output of `fetch_encoder`.
        index_path: Receives each readable file's layout and frame times.
        problems_path: Receives the `VideoProblems`.

    Raises:
        NovaError: No file can be read, or the files do not fit the encoder, the videos or the
            annotations.
    """
    settings, file_set = dataset.settings, dataset.splits[split]
    weights, problems = read_weights(encoder_path), VideoProblems(unreadable=file_set.problems)
    if settings.samples:
        recordings = _index_sample_files(file_set, dataset.config.method, weights)
        videos = FileIndex(recordings).files
    else:
        videos = _index_feature_files(file_set, settings, weights, problems)
    videos |= _attach_videos(videos, file_set.playback_paths, settings)
    if split == VIDEOS and settings.features:
        if dataset.has_labels:
            times_by_name = {name: video.times for name, video in videos.items()}
            check_feature_lengths(settings, dataset.annotations, times_by_name)
        _log_summary(list(videos.values()), settings)
    if split == VIDEOS:
        _warn_about_missing_videos(videos.values(), settings)
    if settings.samples:
        names = ([file.name for file in video.files] for video in recordings.values())
        write_index(index_path, (build_recording([videos[n] for n in group]) for group in names))
    else:
        write_index(index_path, _join_features(file_set, videos.values(), settings, problems))
    write_problems(problems_path, problems)


def write_feature_previews(
    manifest_path: Path, videos: Collection[IndexedVideo], thread_count: int, layout: ResultsLayout
) -> None:
    """Write the previews of those features that have a video, and a manifest that lists all.

    Args:
        manifest_path: Receives the manifest.
        videos: The index that `index_features` wrote.
        thread_count: The CPU threads for converting.
        layout: The results directory, which holds the previews of earlier runs.
    """
    origin = "exported samples" if any(video.is_exported for video in videos) else "a feature file"
    no_preview = {"file": None, "problem": NO_VIDEO_MESSAGE.format(origin), "source": None}
    previews = {video.name: no_preview for video in videos}
    previous = read_json(layout.previews_manifest) if layout.previews_manifest.exists() else {}
    # A preview needs the times of all frames, including those of a dropped partial snippet.
    playable = [
        replace(video, times=_read_frame_times(video.path, video.fps)[0])
        for video in videos
        if video.has_video
    ]
    if playable or any(preview["file"] for preview in previous.values()):
        from nova_vad.report.previews import write_previews  # imports av

        write_previews(manifest_path, playable, thread_count, layout.previews_directory)
        previews |= read_json(manifest_path)
    write_json(manifest_path, previews)


def _index_feature_files(
    file_set: VideoSet, settings: DatasetSettings, weights: Weights, problems: VideoProblems
) -> dict[str, IndexedVideo]:
    """Return the readable files, and add the others to `problems`."""
    crop_axis = find_crop_axis(file_set.paths.values())
    layout = FeatureLayout(settings.feature_stride, crop_axis, settings.feature_crop)
    fps, videos, widths = settings.fps or DEFAULT_DIRECTORY_FPS, {}, {}
    for name, path in file_set.paths.items():
        try:
            row_count, widths[path] = read_feature_rows(path, layout).shape
        except NovaError as error:
            problems.unreadable[name] = str(error)
            continue
        times = np.arange(row_count * layout.stride) / fps
        digest = compute_digest([compute_file_digest(path), layout])
        videos[name] = IndexedVideo(name, path, path, fps, times, layout, digest)
    if not videos:
        causes = format_bullet_list(sorted(problems.unreadable.values()))
        raise NovaError(f"No feature file can be read:\n{causes}")
    for name in file_set.optional_names:
        problems.unreadable.pop(name, None)
    _check_widths(widths, weights)
    return videos


def _join_features(
    file_set: VideoSet,
    files: Collection[IndexedVideo],
    settings: DatasetSettings,
    problems: VideoProblems,
) -> list[IndexedVideo]:
    """Start times need true durations, since a wrong frame rate would give false overlaps."""
    joinable_files: list[IndexedVideo] = []
    other_files: list[IndexedVideo] = []
    for file in files:
        camera = file_set.cameras.get(file.name)
        needs_rate = camera and camera.start_time and not (settings.fps or file.has_video)
        (other_files if needs_rate else joinable_files).append(file)
    if len(other_files) > 1:
        logger.warning(
            "Warning: the names of %d feature files hold times, but their frame rate is unknown, "
            "so they are not joined. Set `fps` (--fps) to join them.",
            len(other_files),
        )
    recordings = join_video_set(file_set, joinable_files, {}, problems.unreadable)
    order = {file.name: index for index, file in enumerate(files)}
    return sorted([*recordings, *other_files], key=lambda video: order[video.name])


def _index_sample_files(
    file_set: VideoSet, method: Method, weights: Weights
) -> dict[str, IndexedVideo]:
    for path in set(file_set.paths.values()):
        header = read_sample_header(path)
        if {weights.sha256, *weights.equivalent_sha256s}.isdisjoint(header.weights_sha256):
            raise NovaError(
                f"{path} was embedded by {header.model}, with the weights whose SHA-256 is "
                f"{header.weights_sha256[0]}, but those of encoder.model={weights.model!r} have "
                f"{weights.sha256}. Restore `encoder`, or run on the videos and export again."
            )
    videos, widths = {}, {}
    for path, group in groupby(file_set.paths, file_set.paths.__getitem__):
        header = read_sample_header(path)
        for name in dict.fromkeys(header.recording_names[file_name] for file_name in group):
            videos[name], samples = read_exported_video(path, name, method)
            widths[path / name] = samples.samples.shape[1]
    if missing_names := FileIndex(videos).files.keys() - file_set.paths.keys():
        raise NovaError(
            f"The samples of {format_subjects(sorted(missing_names))} were exported as part of a "
            "recording. Select all of its files with `include` and `exclude`, or none."
        )
    _check_widths(widths, weights)
    return videos


def _check_widths(widths: Mapping[Path, int], weights: Weights) -> None:
    expected_width = weights.architecture["embed_dim"]
    mismatches = [
        (str(path), f"{width} numbers per row")
        for path, width in widths.items()
        if width != expected_width
    ]
    if mismatches:
        raise NovaError(
            f"The embeddings of {weights.model} have {expected_width} numbers, but these features "
            f"do not:\n{format_by_cause(mismatches)}\nSet `encoder.model` (`--model`) to the "
            "image-text model that made them. For VadCLIP's, that is ViT-B-16-quickgelu with the "
            "tag (`pretrained`) openai. I3D and C3D features have no text encoder, and cannot be "
            "scored."
        )


def _attach_videos(
    features: Mapping[str, IndexedVideo], paths: Mapping[str, Path], settings: DatasetSettings
) -> dict[str, IndexedVideo]:
    """Give features their video's path, frame rate and times. Their frame count is unchanged.

    Exported samples get only the path, so that a video cannot change their results.
    """
    videos, mismatches, stride = {}, [], settings.feature_stride
    for name in sorted(features.keys() & paths.keys()):
        try:
            times, fps = _read_frame_times(paths[name], settings.fps)
        except VideoError as error:
            logger.warning("The report cannot play %s: %s", name, error)
            continue
        frame_count = len(features[name].times)
        if features[name].is_exported:
            layout = features[name].features
            tolerance = FRAME_COUNT_TOLERANCE + (layout.stride if layout else 0)
            if abs(frame_count - len(times)) <= tolerance:
                videos[name] = replace(features[name], path=paths[name])
            else:
                message = "The report cannot play %s: it has %d frames, and its samples span %d."
                logger.warning(message, paths[name], len(times), frame_count)
            continue
        if abs(frame_count - len(times)) > stride + FRAME_COUNT_TOLERANCE:
            mismatches.append(
                f"{features[name].entry} has {frame_count // stride:,} rows, and {paths[name]} "
                f"has {len(times):,} frames"
            )
        padding = times[-1] + np.arange(1, frame_count - len(times) + 1) / fps
        times = np.append(times[:frame_count], padding)
        videos[name] = replace(features[name], path=paths[name], fps=fps, times=times)
    if mismatches:
        raise NovaError(
            f"At {stride} frames per row, some features do not fit their videos:\n"
            f"{format_bullet_list(mismatches)}\nCorrect `feature_stride` (`--stride`), or provide "
            "the videos that the features were made from."
        )
    return videos


def _read_frame_times(path: Path, fps: float | None) -> tuple[Array, float]:
    """Return each frame's time and the frame rate, from the packets."""
    from nova_vad.video.containers import open_video  # these import av
    from nova_vad.video.decoding import probe, read_start_time
    from nova_vad.video.packets import read_frame_timestamps
    from nova_vad.video.timestamps import FrameClock

    info = probe(path, fps)
    if not info.estimated_frames:
        raise VideoError(f"{path} has no frames.")
    if path.is_dir():
        return np.arange(info.estimated_frames) / info.fps, info.fps
    clock = FrameClock(info.fps)
    with open_video(path) as (container, stream):
        for timestamp in read_frame_timestamps(path, container, stream):
            clock.add_frame(timestamp)
    return np.array(clock.times) + read_start_time(path), info.fps


def _log_summary(videos: list[IndexedVideo], settings: DatasetSettings) -> None:
    stride, rates = settings.feature_stride, sorted({video.fps for video in videos})
    logger.info(
        "Read %s, such as %s, with one row per %s at %s fps.%s",
        f"{len(videos):,} feature file{'s' * (len(videos) > 1)}",
        videos[0].entry.name,
        f"{stride} frames" if stride > 1 else "frame",
        format_subjects([f"{rate:.4g}" for rate in rates]),
        " There is no motion gate, which needs neighbouring frames." * settings.has_snippets,
    )


def _warn_about_missing_videos(videos: Collection[IndexedVideo], settings: DatasetSettings) -> None:
    missing_names = [video.name for video in videos if not video.has_video]
    # `detect` searches the same paths for features and for videos, so it may well find none.
    expects_videos = settings.videos not in ((), settings.features) or any(
        video.has_video for video in videos
    )
    if missing_names and expects_videos:
        logger.warning("No video to play was found for %s.", format_subjects(missing_names))
