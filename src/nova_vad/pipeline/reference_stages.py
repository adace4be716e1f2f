"""The stages that compare the videos with normal footage. Nothing about prompts reaches them."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path

from nova_vad.errors import NovaError
from nova_vad.scoring.index import IndexedVideo, read_index
from nova_vad.scoring.reference import score_against_reference
from nova_vad.scoring.reference_scores import write_reference_scores
from nova_vad.scoring.samples import read_samples
from nova_vad.scoring.scenes import (
    CameraAssignment,
    describe_scenes,
    match_cameras,
    write_camera_assignment,
)
from nova_vad.settings import Method


def score_reference(
    index_path: Path,
    samples_path: Path,
    normal_index_path: Path,
    normal_samples_path: Path,
    output_path: Path,
    method: Method,
) -> None:
    """Score each video by its distance from its camera's reference footage.

    Args:
        index_path: The index of the videos.
        samples_path: Their samples.
        normal_index_path: The index of the reference footage.
        normal_samples_path: Its samples.
        output_path: Receives the `ReferenceScores`.
        method: The parameters with which both were sampled.

    Raises:
        NovaError: The reference is too short, or has another region than a video of its camera.
    """
    index, normal_index = read_index(index_path), read_index(normal_index_path)
    scores = score_against_reference(
        index,
        partial(read_samples, samples_path),
        normal_index,
        partial(read_samples, normal_samples_path),
        method,
    )
    _check_equal_regions(scores.assignment, index, normal_index)
    write_reference_scores(output_path, scores)


def match_calibration_cameras(
    index_path: Path,
    samples_path: Path,
    normal_index_path: Path,
    normal_samples_path: Path,
    output_path: Path,
) -> None:
    """Find the calibration footage of each video's camera, and write the `CameraAssignment`.

    The arguments are those of `score_reference`.

    Raises:
        NovaError: The footage has another region than a video of its camera.
    """
    index, normal_index = read_index(index_path), read_index(normal_index_path)
    assignment = match_cameras(
        describe_scenes(normal_index, read_samples(normal_samples_path)),
        describe_scenes(index, read_samples(samples_path)),
    )
    _check_equal_regions(assignment, index, normal_index)
    write_camera_assignment(output_path, assignment)


def _check_equal_regions(
    assignment: CameraAssignment,
    index: Mapping[str, IndexedVideo],
    normal_index: Mapping[str, IndexedVideo],
) -> None:
    """Regions are chosen by name, and a camera may also have been matched by its appearance."""
    names_by_region = {
        camera: {normal_index[name].region: name for name in names}
        for camera, names in assignment.members.items()
    }
    for name, match in assignment.matches.items():
        region = index[name].region
        for normal_region, normal_name in names_by_region[match.camera].items():
            if normal_region != region:
                raise NovaError(
                    f"The video {name} ({region.describe() or 'whole frames'}) and its camera's "
                    f"normal footage {normal_name} ({normal_region.describe() or 'whole frames'}) "
                    "have different regions. Keep that camera's footage in directories of one "
                    "name, or repeat --crop and --mask (`crop`, `mask`) with the footage's name."
                )
