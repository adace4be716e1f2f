"""The stages that publish each detector's frame scores and events."""

import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from nova_vad.encoder.weights import read_weights
from nova_vad.events.detection import find_events
from nova_vad.events.exports import (
    group_events_by_video,
    write_event_table,
    write_frame_scores,
    write_subtitles,
)
from nova_vad.events.feedback import Feedback, apply_feedback
from nova_vad.events.findings import BankFindings, Findings, read_findings, write_findings
from nova_vad.events.loading import read_scored_videos
from nova_vad.events.placement import split_event
from nova_vad.events.scored_videos import ScoredVideoSet
from nova_vad.pipeline.dataset import Dataset
from nova_vad.pipeline.scoring_stages import postprocess_scores
from nova_vad.results.event_recovery import recover_current_events
from nova_vad.results.layout import CALIBRATION, VIDEOS
from nova_vad.results.ownership import publish_files
from nova_vad.results.summary import format_camera_rules
from nova_vad.scoring.index import read_index
from nova_vad.scoring.recordings import FileIndex
from nova_vad.scoring.reference_scores import read_reference_scores
from nova_vad.scoring.samples import read_samples
from nova_vad.scoring.scenes import read_camera_assignment
from nova_vad.scoring.score_file import has_scores, read_scores, write_scores
from nova_vad.settings import REFERENCE
from nova_vad.utils.files import copy_file


def publish_scores(
    dataset: Dataset, detector: str, samples_path: Path, index_path: Path, unprocessed_path: Path
) -> None:
    """Publish one detector's frame scores.

    Args:
        dataset: The dataset.
        detector: The detector's id.
        samples_path: The output of `sample_videos`, of which only the motion is read.
        index_path: The index of the videos.
        unprocessed_path: The sample scores, which are interpolated, gated and smoothed. For a
            method without a margin, its finished frame scores or its `ReferenceScores`.

    Raises:
        NovaError: The user has put another file in their place.
    """
    name = dataset.detectors[detector].name
    with publish_files(dataset.layout, f"scores-{detector}") as staging:
        scores_path = staging.get_scores(detector)
        if dataset.detectors[detector].has_margin:
            method = dataset.config.method
            postprocess_scores(unprocessed_path, samples_path, index_path, scores_path, method)
        elif dataset.detectors[detector].method == REFERENCE:
            curves = read_reference_scores(unprocessed_path).curves
            file_curves = FileIndex(read_index(index_path)).split_arrays(curves)
            write_scores(scores_path, file_curves, is_run_output=True)
        else:
            curves = read_scores(unprocessed_path)
            write_scores(scores_path, curves, is_run_output=True, dtype=None)
        if name != detector:  # the rule's output is then a hidden file
            copy_file(scores_path, staging.get_scores(name))


def detect_events(dataset: Dataset, detector: str, findings_path: Path) -> None:
    """Find one detector's events, and publish its frame tables and subtitles.

    Args:
        dataset: The dataset.
        detector: The detector's id.
        findings_path: Receives the events and the rule that found them.

    Raises:
        NovaError: The user has edited a file that would be replaced, or the feedback cannot
            be read.
    """
    scored = read_detector_videos(dataset, detector)
    if scored.detector.method == REFERENCE:
        reference = read_reference_scores(dataset.layout.work.reference_scores)
        scored = scored.with_reference(reference)
        findings = find_events(scored, dataset.config.events, reference=reference)
    else:
        findings = _find_calibrated_events(dataset, detector, scored)
    findings = apply_feedback(findings, scored, _read_feedback(dataset, scored.files))
    name, files = scored.detector.name, scored.files
    parts = (part for event in findings.events for part in split_event(event, files))
    events_by_video = group_events_by_video(parts)
    curves = scored.file_curves
    with publish_files(dataset.layout, f"events-{detector}") as staging:
        for video_name, file in files.files.items():
            table_path = staging.get_frame_table(name, video_name)
            write_frame_scores(table_path, file.times, curves[video_name])
            write_subtitles(staging.get_subtitles(name, video_name), events_by_video[video_name])
    # Among Snakemake's own messages, because `detect` shows them in its summary.
    for line in filter(
        None, [*format_camera_rules(findings), findings.warning, *findings.feedback_warnings]
    ):
        print(f"{name}: {line}", file=sys.stderr)
    write_findings(findings_path, Findings(tuple(files.files), {name: findings}))


def publish_events(dataset: Dataset, part_paths: Sequence[Path], findings_path: Path) -> None:
    """Join the detectors' events, and publish their table.

    Args:
        dataset: The dataset.
        part_paths: The outputs of `detect_events`.
        findings_path: Receives the findings of all detectors.

    Raises:
        NovaError: The user has edited the table.
    """
    recover_current_events(dataset.layout)
    parts = list(map(read_findings, part_paths))
    findings = Findings(parts[0].videos, {n: f for part in parts for n, f in part.banks.items()})
    with publish_files(dataset.layout, "events") as staging:
        write_event_table(staging.events, findings)
    write_findings(findings_path, findings)


def read_detector_videos(dataset: Dataset, detector_id: str, split: str = VIDEOS) -> ScoredVideoSet:
    """Read one detector's scores on `split`. The caller must not modify them."""
    paths = dataset.get_detector_paths(detector_id, split)
    return read_scored_videos(
        dataset.layout.work.get_index(split),
        paths.bank_path,
        paths.scores_path,
        paths.sample_scores_path,
        dataset.config.method,
        dataset.detectors[detector_id],
    )


def _find_calibrated_events(
    dataset: Dataset, detector_id: str, scored: ScoredVideoSet
) -> BankFindings:
    """Apply each camera's calibration, if there is any."""
    settings, work, name = dataset.config.events, dataset.layout.work, scored.detector.method
    if not settings.calibrate:
        return find_events(scored, settings)
    if has_scores(dataset.get_detector_paths(detector_id, CALIBRATION).scores_path):
        normal_videos = read_detector_videos(dataset, detector_id, CALIBRATION)
        cameras = read_camera_assignment(work.calibration_cameras)
        return find_events(scored, settings, normal_videos, cameras=cameras)
    if (findings := find_events(scored, settings)).threshold is not None:
        return findings
    warning = (
        f"The scores file of the method {name} lacks calibration videos, so it has no events. "
        f"Add their scores, or set methods.{name}.threshold."
    )
    return replace(findings, warning=warning)


def _read_feedback(dataset: Dataset, files: FileIndex) -> Feedback:
    work = dataset.layout.work
    return Feedback(
        dataset.feedback_path,
        files,
        lambda name: next(read_samples(work.get_samples(VIDEOS), name=name)),
        dataset.config.method,
        read_weights(work.encoder).image_key,
    )
