"""The stages that run a user's function, or read a user's scores file."""

import logging
from pathlib import Path

from nova_vad.datasets.names import VideoNameIndex
from nova_vad.errors import NovaError, format_bullet_list
from nova_vad.evaluation.alignment import align_to_frame_counts
from nova_vad.method.arrays import Array
from nova_vad.pipeline.dataset import Dataset
from nova_vad.pipeline.stage_inputs import compute_scores_digest
from nova_vad.results.layout import VIDEOS
from nova_vad.scoring.encoded_bank import read_encoded_bank
from nova_vad.scoring.index import read_index
from nova_vad.scoring.recordings import FileIndex
from nova_vad.scoring.samples import read_samples, write_samples
from nova_vad.scoring.score_file import read_scores, write_scores
from nova_vad.scoring.user_methods import load_user_method
from nova_vad.utils.files import write_text

logger = logging.getLogger(__name__)


def transform_samples(
    dataset: Dataset, detector: str, bank_path: Path, samples_path: Path, output_path: Path
) -> None:
    """Run a `transform` on every video.

    Args:
        dataset: The dataset.
        detector: The id of a detector whose method is a `transform`.
        bank_path: Its encoded bank.
        samples_path: The output of `sample_videos`.
        output_path: The samples file to write.

    Raises:
        NovaError: The function cannot be loaded, fails, or returns an invalid array.
    """
    name, config = dataset.detectors[detector].method, dataset.config
    user_method, bank = load_user_method(name, config.methods[name]), read_encoded_bank(bank_path)
    videos = read_samples(samples_path)
    write_samples(
        output_path, (user_method.transform_video(v, bank, config.method) for v in videos)
    )


def apply_score_function(
    dataset: Dataset,
    detector: str,
    bank_path: Path,
    samples_path: Path,
    output_path: Path,
    index_path: Path,
) -> None:
    """Run a `score` function and the per-frame steps on every video, as `transform_samples` does.

    The scores are written for each file of `index_path`.

    Raises:
        NovaError: The function cannot be loaded, fails, or returns an invalid array.
    """
    name, config = dataset.detectors[detector].method, dataset.config
    user_method, bank = load_user_method(name, config.methods[name]), read_encoded_bank(bank_path)
    curves, is_gated = {}, False
    for video in read_samples(samples_path):
        curves[video.name] = user_method.compute_curve(video, bank, config.method)
        is_gated |= user_method.gate and video.motion is not None
    write_scores(output_path, FileIndex(read_index(index_path)).split_arrays(curves))
    if is_gated and any(curve.min() < 0 for curve in curves.values()):
        logger.warning(
            "Warning: the method %s returns negative scores. The motion gate multiplies, so it "
            "raises them in still scenes. Make 0 mean normal, or set `gate: false`.",
            name,
        )


def align_scores_file(dataset: Dataset, detector: str, split: str, output_path: Path) -> None:
    """Expand a user's scores file to the frames of a split's videos. Other videos are ignored.

    Args:
        dataset: The dataset.
        detector: The id of a detector whose method is a `scores` file.
        split: The file must cover the scored videos. If it lacks a calibration video, the
            output for that split is empty.
        output_path: The frame scores file to write.

    Raises:
        NovaError: The file is unreadable, lacks a video, or has the wrong number of scores.
    """
    name, work = dataset.detectors[detector].method, dataset.layout.work
    source = dataset.get_scores_source(name)
    frame_counts = FileIndex(read_index(work.get_index(split))).frame_counts
    split_paths = set(dataset.splits[split].paths.values())
    # A name that fits a scored video does not also stand for another, calibration video.
    claimed_names = VideoNameIndex(
        video_name for video_name, path in dataset.videos.paths.items() if path not in split_paths
    )
    split_names, curves = VideoNameIndex(frame_counts), dict[str, Array]()
    try:
        digest, source_curves = compute_scores_digest(source), read_scores(source)
        selected = {
            key: curve
            for key, curve in source_curves.items()
            if split_names.find(key) and (split == VIDEOS or not claimed_names.find(key))
        }
        missing_names = frame_counts.keys() - {n for key in selected for n in split_names.find(key)}
        if missing_names and split == VIDEOS:
            raise NovaError(
                f"It has rows such as {next(iter(source_curves))}, and none for these videos of "
                f"{dataset.name}:\n{format_bullet_list(sorted(missing_names))}"
            )
        if not missing_names:
            stride = dataset.config.methods[name].stride
            curves = align_to_frame_counts(selected, stride, frame_counts, dataset.name)
    except NovaError as error:
        message = str(error).replace("`--stride 16` (`stride=16`)", "the method `stride: 16`")
        raise NovaError(f"The method {name} cannot use {source}. {message}") from None
    write_scores(output_path, curves, dtype=None)
    write_text(work.get_source_digest(split, detector), digest)
