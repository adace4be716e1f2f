"""Each detector's outlines and events, as the viewer's scripts read them.

The page holds only an outline of each curve, so that it stays small with hundreds of videos. The
curves at full resolution are in details.py, and the videos themselves in video_data.py.

`nova-vad serve` runs the current scripts on pages that earlier versions wrote. Do not rename keys,
and give new ones a default in the scripts.
"""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import numpy as np

from nova_vad.events.findings import BankFindings, Event
from nova_vad.events.placement import to_recording_event
from nova_vad.events.scored_videos import ScoredVideoSet
from nova_vad.events.spans import compute_recorded_edges
from nova_vad.method.arrays import Array
from nova_vad.report.details import MAX_CATEGORY_CURVES, encode_array, quantize_scores
from nova_vad.report.normal_frames import get_normal_frame_key

RULE_KEYS = ("rule", "threshold", "source", "origin", "warning")
CAMERA_RULE_KEYS = ("camera", "matched_by", "threshold", "source", "origin", "warning")
OUTLINE_POINTS = 60


def build_bank_data(findings: BankFindings, scored_videos: ScoredVideoSet) -> dict[str, Any]:
    """Build the record of one detector's outlines and events.

    Args:
        findings: The bank's events and moments.
        scored_videos: The bank's scores of all videos.

    Returns:
        A JSON-compatible record. Categories and sentences are indices into its `texts`. A video's
        `cameraRule` is an index into `cameraRules`, and replaces the detector's limit.
    """
    texts: dict[str, int] = {}
    events, suppressed, moments = (
        _pack_events(event_list, findings, scored_videos, texts)
        for event_list in (findings.events, findings.suppressed, findings.moments)
    )
    rule_indices = {
        name: index for index, rule in enumerate(findings.cameras) for name in rule.videos
    }
    videos = []
    for video_index, (name, video) in enumerate(scored_videos.videos.items()):
        edges = compute_recorded_edges(video.times, video.fps) - video.times[0]
        record = build_outline(video.curve, edges)
        if findings.rule == "limit":
            strength = scored_videos.levels.strength[scored_videos.get_sample_slice(video_index)]
            sample_edges = np.append(edges[: -1 : video.samples.stride], edges[-1])
            record["strength"] = build_outline(strength.clip(0), sample_edges)
        if name in rule_indices:
            record["cameraRule"] = rule_indices[name]
        if name in suppressed:
            record["suppressed"] = suppressed[name]
        videos.append(record | {"events": events[name], "moments": moments[name]})
    # A lower bound on the y axis: scaled to its own peak, a normal video would look anomalous.
    peaks = [event.score for event in findings.events or findings.moments]
    threshold = findings.threshold if findings.rule == "threshold" else None
    median_peak = np.median(peaks) if peaks else 0
    return {
        "name": findings.name,
        "bankName": findings.bank,
        "method": findings.method,
        "hasMargin": scored_videos.detector.has_margin,
        **{key: getattr(findings, key) for key in RULE_KEYS},
        "cameraRules": [
            {key: getattr(rule, key) for key in CAMERA_RULE_KEYS} for rule in findings.cameras
        ],
        "notes": findings.notes,
        "feedbackWarnings": findings.feedback_warnings,
        "lowestTop": float(median_peak) if threshold is None else threshold,
        "categoryCount": min(len(scored_videos.bank.categories), MAX_CATEGORY_CURVES),
        "videos": videos,
        "texts": list(texts),
    }


def build_outline(curve: Array, edges: Array) -> dict[str, Any]:
    """Downsample a curve to its maximum in each of `OUTLINE_POINTS` equal time bins.

    The bins span 0 to the video's end. Those that end before the first frame are 0.

    Args:
        curve: Frame scores, shape (T,).
        edges: Each frame's start and the video's end, in seconds, shape (T+1,).

    Returns:
        The `peak` score, and the `outline` as base64 bytes in which 255 is the peak. 0 stands for
        `low`, which is omitted unless a score is negative.
    """
    bin_starts = np.arange(OUTLINE_POINTS) * (edges[-1] / OUTLINE_POINTS)
    first_frames = np.maximum(edges.searchsorted(bin_starts, side="right") - 1, 0)
    maxima = np.maximum.reduceat(curve, first_frames)
    # reduceat omits a frame that starts in one bin and is still displayed in the next.
    last_frames = edges[:-1].searchsorted(np.append(bin_starts[1:], edges[-1])) - 1
    peak, low = float(curve.max()), min(0, float(curve.min()))
    maxima = np.where(last_frames < 0, low, np.maximum(maxima, curve[last_frames]))
    return {
        "peak": float(f"{peak:.6g}"),
        "outline": encode_array(quantize_scores(maxima - low, peak - low, 2**8), "u1"),
    } | ({"low": float(f"{low:.6g}")} if low else {})


def _pack_events(
    events: Iterable[Event],
    findings: BankFindings,
    scored_videos: ScoredVideoSet,
    texts: dict[str, int],
) -> dict[str, list[list[Any]]]:
    """Times are those of the recording. Frames count from the file, as they do in events.csv."""
    by_video = defaultdict(list)
    for file_event in events:
        event = to_recording_event(file_event, scored_videos.files)
        frames = file_event.start_frame, file_event.end_frame
        span = [event.start_s, event.end_s, *frames, event.peak_s]
        video = scored_videos.videos[event.video]
        peak = event.start_frame + video.curve[event.start_frame : event.end_frame + 1].argmax()
        category_scores = video.samples.by_category[video.find_sample(int(peak))]
        score_categories = [scored_videos.bank.categories[category_scores.argmax()]]
        score_categories *= scored_videos.detector.has_margin
        text_indices = (
            [texts.setdefault(text, len(texts)) for text in group]
            for group in ((event.category, *event.runners_up), event.sentences, score_categories)
        )
        heights = event.score, findings.get_compared_value(event)
        optional_fields = filter(None, [_pack_details(file_event)])
        by_video[event.video].append([*span, *heights, *text_indices, *optional_fields])
    return by_video


def _pack_details(event: Event) -> dict[str, Any]:
    """Return the fields of `event` that not every event or earlier version has."""
    frame = event.nearest_normal
    details = {
        "suppression": event.suppression,
        "dismissalId": event.dismissal_id,
        "motionWindow": event.motion_window,
        "normalFrame": frame
        and {"video": frame.video, "time": frame.time_s, "key": get_normal_frame_key(frame)},
    }
    return {key: value for key, value in details.items() if value}
