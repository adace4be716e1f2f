"""One file or recording of a run as `render` and `Results.plot` draw it."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from nova_vad.errors import NovaError
from nova_vad.events.placement import split_event, to_recording_event
from nova_vad.report.timeline import Curve, Level, TimelinePlot
from nova_vad.scoring.index import IndexedVideo, Placement
from nova_vad.scoring.recordings import FileIndex, find_recording_frames

if TYPE_CHECKING:
    from nova_vad.results.results import Results

LEVEL_REMARKS = {
    "default": " (default, not calibrated)",
    "calibration": " (calibrated)",
    "reference": " (from normal footage; not zero-shot)",
}
MAX_LISTED_RECORDINGS = 5


def build_timeline(
    results: Results, video: str, common_scale: bool, as_recording: bool = False
) -> TimelinePlot:
    """Collect the curves, events and labels of a file or a recording.

    Args:
        results: One bank's results.
        video: A name that `Results.find_video` accepts, or a camera that has one recording.
        common_scale: Whether the axes reach the highest values of all videos, or of this one.
        as_recording: Whether a file stands for the recording that it is part of.

    Returns:
        The timeline. It has a strength curve if the bank's events come from a limit.

    Raises:
        NovaError: If `video` matches no single file or recording.
    """
    files, truth, findings = results.run.files, results.run.ground_truth, results.findings
    camera_recording = _find_camera_recording(files, video)
    name = camera_recording.name if camera_recording else results.find_video(video)
    recording, labels = files.get_recording(name), truth.labels if truth else {}
    events = [event for event in findings.events if files.get_recording(event.video) is recording]
    is_part = bool(recording.joined_files) and not (camera_recording or as_recording)
    if is_part:
        shown_video = replace(files.files[name], placement=Placement())
        parts = (part for event in events for part in split_event(event, files))
        events = [part for part in parts if part.video == name]
    else:
        shown_video, events = recording, [to_recording_event(event, files) for event in events]
    shown_files = FileIndex({shown_video.name: shown_video})
    curve = shown_files.join_arrays(results.curves)[shown_video.name]
    score_curves = results.curves.values() if common_scale else [curve]
    rule_curve = None
    if findings.rule == "limit":
        scored_video = results.get_scored_video(name)
        # The last sample's value holds until the last frame.
        frames = np.append(scored_video.sample_frames, len(scored_video.times) - 1)
        strength = np.append(scored_video.strength, scored_video.strength[-1])
        if is_part:
            recording_frames = find_recording_frames(recording, files.files[name])
            frames, strength = np.arange(len(curve)), np.interp(recording_frames, frames, strength)
        peaks = [event.strength for event in findings.events] if common_scale else []
        top = max([float(strength.max()), *peaks])
        rule_curve = Curve("Strength", "raises an event at the limit", frames, strength, top)
    level, rule = None, findings.get_video_rule(name)
    if (threshold := rule.threshold) is not None:
        remark = LEVEL_REMARKS.get(rule.source, "")
        level = Level(f"{findings.rule.title()} {threshold:g}{remark}", threshold)
    return TimelinePlot(
        shown_video,
        curve,
        events,
        truth=shown_files.join_labels(labels).get(shown_video.name),
        top=max(float(score_curve.max()) for score_curve in score_curves),
        level=level,
        rule_curve=rule_curve,
    )


def _find_camera_recording(files: FileIndex, camera: str) -> IndexedVideo | None:
    """Return the only recording of `camera`, or None if that names a file or no camera."""
    recordings = [video for video in files.recordings.values() if video.camera == camera]
    if not camera or camera in files.files or not recordings:
        return None
    if len(recordings) > 1:
        names = ", ".join(video.name for video in recordings[:MAX_LISTED_RECORDINGS])
        raise NovaError(
            f"The camera {camera} has {len(recordings)} recordings, which start with {names}"
            f"{', …' if len(recordings) > MAX_LISTED_RECORDINGS else ''}. Give the name of any "
            "file of one, with --recording (in Python, recording=True)."
        )
    return recordings[0]
