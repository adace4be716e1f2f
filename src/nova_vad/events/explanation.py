"""Why a frame is inside or outside an event, and why the event has its category."""

from collections.abc import Iterable, Mapping
from typing import TypedDict

import numpy as np

from nova_vad.events.findings import BankFindings, Event
from nova_vad.events.scored_videos import ScoredVideo
from nova_vad.events.strength import WINDOW_RADIUS_S
from nova_vad.scoring.explanation import Explanation
from nova_vad.scoring.index import Placement


class RuleExplanation(TypedDict):
    """The fields of `BankFindings` that describe the rule. `name` is its `rule`."""

    name: str
    threshold: float
    source: str
    origin: str
    warning: str | None


class CategoryFit(TypedDict):
    """A category's highest u+ within an event."""

    category: str
    u_plus: float
    time_s: float


class EventExplanation(TypedDict):
    """An event, and the values that raised and named it. Times count from the start of `video`."""

    event_id: str
    video: str  # the file in which it starts
    start_s: float
    end_s: float
    category: str
    score: float
    peak_s: float
    strength: float
    strength_peak_s: float
    fits: list[CategoryFit]  # of its category, then of the runners-up
    sentences: list[str]  # its category's anomaly sentences that fit best


class MomentExplanation(Explanation):
    """The JSON output of `nova-vad explain` for one frame."""

    method: str
    strength: float  # at the nearest sample
    rule: RuleExplanation
    event: EventExplanation | None  # the one that contains the frame
    verdict: str  # sentences on why the frame is inside or outside an event


def explain_moment(
    explanation: Explanation, video: ScoredVideo, categories: list[str], findings: BankFindings
) -> MomentExplanation:
    """Add the event rule's decision to the explanation of a frame's score.

    Args:
        explanation: The result of `explain_frame`, with the frame of the whole recording.
        video: The scores of that frame's video.
        categories: The bank's category names.
        findings: The bank's events.

    Returns:
        The extended explanation, which can be serialized as JSON.
    """
    frame, rule = explanation["frame"], explain_rule(findings, explanation["video"])
    placements = {explanation["video"]: Placement()}
    if video.recording:
        placements = {file.name: file.placement for file in video.recording.files}
    event = None
    if found := find_event_at(findings.events, placements, frame):
        event = _explain_event(found, placements[found.video], video, categories)
    strength, level = float(video.strength[video.find_sample(frame)]), rule["threshold"]
    if suppressed := find_event_at(findings.suppressed, placements, frame):
        compared = (
            ("strength", strength) if rule["name"] == "limit" else ("score", explanation["score"])
        )
        verdict = _describe_comparison(*compared, rule["name"], level, decimals=3)
        verdict += describe_suppression(suppressed)
    elif findings.rule == "limit":
        verdict = _describe_limit_verdict(strength, level, event, len(placements) > 1)
    else:
        verdict = describe_threshold_verdict(explanation["score"], level, bool(event))
    return {
        **explanation,
        "method": findings.method,
        "strength": strength,
        "rule": rule,
        "event": event,
        "verdict": verdict,
    }


def explain_rule(findings: BankFindings, file_name: str) -> RuleExplanation:
    """Return the rule of the camera of `file_name`, which must have a threshold."""
    rule = findings.get_video_rule(file_name)
    assert rule.threshold is not None, "only videos with a threshold can be explained"
    return RuleExplanation(
        name=findings.rule,
        threshold=rule.threshold,
        source=rule.source,
        origin=rule.origin,
        warning=rule.warning,
    )


def find_event_at(
    events: Iterable[Event], placements: Mapping[str, Placement], frame: int
) -> Event | None:
    """Return the event that contains a recording's `frame`. `placements` are those of its files."""
    for event in events:
        placement = placements.get(event.video)
        if placement and event.start_frame <= frame - placement.frame_offset <= event.end_frame:
            return event
    return None


def describe_suppression(event: Event | None) -> str:
    """Return a sentence on a suppressed `event` to append to a verdict, or "" for None."""
    if event is None:
        return ""
    cause = "was dismissed" if event.suppression == "dismissed" else "resembles a dismissed one"
    return f" Feedback suppresses its event, which {cause} (ID {event.dismissal_id})."


def _explain_event(
    event: Event, placement: Placement, video: ScoredVideo, categories: list[str]
) -> EventExplanation:
    first, last = (
        video.find_sample(frame + placement.frame_offset)
        for frame in (event.start_frame, event.end_frame)
    )
    samples = slice(first, last + 1)
    sample_times = video.times[video.sample_frames[samples]] - placement.time_offset_s

    def find_peak_time(values: np.ndarray) -> float:
        return round(float(sample_times[values.argmax()]), 3)

    fits = []
    for name in (event.category, *event.runners_up):
        u_plus = video.samples.anomalous[samples, categories.index(name)]
        fits.append(
            CategoryFit(category=name, u_plus=float(u_plus.max()), time_s=find_peak_time(u_plus))
        )
    return EventExplanation(
        event_id=event.event_id,
        video=event.video,
        start_s=event.start_s,
        end_s=event.end_s,
        category=event.category,
        score=event.score,
        peak_s=event.peak_s,
        strength=event.strength,
        strength_peak_s=find_peak_time(video.strength[samples]),
        fits=fits,
        sentences=list(event.sentences),
    )


def _describe_limit_verdict(
    strength: float, limit: float, event: EventExplanation | None, names_file: bool
) -> str:
    comparison = _describe_comparison("strength", strength, "limit", limit, decimals=2)
    if event and strength >= limit:
        return comparison
    if event:
        position = (
            f"{event['strength_peak_s']:.1f} s"
            + f" from the start of {event['video']}" * names_file
        )
        return (
            f"{comparison} It reaches {event['strength']:.2f} at {position}, "
            "and an event covers the whole peak."
        )
    if strength >= limit:
        return (
            f"{comparison} But an event covers only the part with the best match and most motion, "
            f"and another moment within {WINDOW_RADIUS_S:g} s has more of the two combined."
        )
    return comparison


def describe_threshold_verdict(score: float, threshold: float, is_in_event: bool) -> str:
    """Say why a frame with `score` is inside or outside an event under a fixed `threshold`."""
    comparison = _describe_comparison("score", score, "threshold", threshold, decimals=3)
    if is_in_event and score < threshold:
        return f"{comparison} The gap is shorter than events.merge_gap_s, so the event continues."
    return comparison


def _describe_comparison(
    value_name: str, value: float, level_name: str, level: float, decimals: int
) -> str:
    # More decimals prevent "1.35, below the limit 1.35".
    while decimals < 8 and (round(value, decimals) >= level) != (value >= level):
        decimals += 1
    relation = "which reaches" if value >= level else "below"
    return f"The {value_name} here is {value:z.{decimals}f}, {relation} the {level_name} {level:g}."
