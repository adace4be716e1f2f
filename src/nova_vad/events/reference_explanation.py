"""Why the method `reference` puts a frame inside or outside an event."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import Any, TypedDict

from nova_vad.events.explanation import (
    RuleExplanation,
    describe_suppression,
    describe_threshold_verdict,
    explain_rule,
    find_event_at,
)
from nova_vad.events.exports import build_event_record
from nova_vad.events.findings import UNUSUAL, BankFindings
from nova_vad.events.scored_videos import ScoredVideo
from nova_vad.scoring.index import IndexedVideo
from nova_vad.scoring.recordings import find_recording_frames
from nova_vad.scoring.reference_search import NEIGHBOUR_COUNT


class ReferenceExplanation(TypedDict):
    """The JSON output of `nova-vad explain --method reference` for one frame."""

    video: str
    bank: str
    method: str
    frame: int
    time_s: float
    clock_time: str  # the wall-clock time in ISO 8601, or "" if it is unknown
    score: float  # the smoothed cosine distance from the nearest normal samples
    nearest_normal: dict[str, Any]  # the fields of `NormalFrame`
    rule: RuleExplanation
    event: dict[str, Any] | None  # the row of events.csv that contains the frame
    verdict: str
    notes: list[str]


def explain_distance(
    video: ScoredVideo, file: IndexedVideo, frame: int, findings: BankFindings
) -> ReferenceExplanation:
    """Explain one frame's distance from the reference.

    Args:
        video: The scores of a recording whose camera has a reference.
        file: One of its files.
        frame: The index of the frame in `file`.
        findings: The events of the method `reference`.

    Returns:
        The explanation, which can be serialized as JSON.
    """
    assert video.recording and video.nearest, "the recording must have a reference"
    recording_frame = int(find_recording_frames(video.recording, file)[frame])
    placements = {part.name: part.placement for part in video.recording.files}
    event = find_event_at(findings.events, placements, recording_frame)
    suppressed = find_event_at(findings.suppressed, placements, recording_frame)
    score, rule = float(video.curve[recording_frame]), explain_rule(findings, file.name)
    verdict = describe_threshold_verdict(score, rule["threshold"], bool(event))
    time_s = round(float(file.times[frame]), 3)
    return ReferenceExplanation(
        video=file.name,
        bank=findings.bank,
        method=findings.method,
        frame=frame,
        time_s=time_s,
        clock_time=file.format_clock_time(time_s),
        score=score,
        nearest_normal=asdict(video.nearest.get_frame(video.find_sample(recording_frame))),
        rule=rule,
        event=build_event_record(event, findings) if event else None,
        verdict=verdict + describe_suppression(suppressed),
        notes=findings.notes,
    )


def format_reference_explanation(explanation: ReferenceExplanation) -> Iterator[str]:
    """Yield the lines that `nova-vad explain --method reference` prints."""
    normal, event, rule = explanation["nearest_normal"], explanation["event"], explanation["rule"]
    position = ", ".join(filter(None, [f"frame {explanation['frame']}", explanation["clock_time"]]))
    yield (
        f"{explanation['video']} at {explanation['time_s']:.2f} s ({position}) scores "
        f"{explanation['score']:.4f}, its mean cosine distance from the {NEIGHBOUR_COUNT} nearest "
        "samples of the reference."
    )
    yield f"The nearest is {normal['video']} at {normal['time_s']:.2f} s (frame {normal['frame']})."
    if event:
        yield (
            f"\nIt is in the event {event['category']}, from {event['start_s']:.1f} to "
            f"{event['end_s']:.1f} s after the start of {event['video']}."
        )
    else:
        yield "\nIt is in no event."
    texts = (explanation["verdict"], rule["origin"], rule["warning"], *explanation["notes"])
    yield from (f"  {text}" for text in texts if text)
    if event and event["category"] == UNUSUAL and not event["sentence_1"]:
        yield (
            f"\nNo category of the bank {explanation['bank']} names it, because none fits it "
            f"much better than its surroundings. The closest is {event['runner_up_1']}."
        )
    elif event:
        yield f"\nThe bank {explanation['bank']} names it. Best sentence: {event['sentence_1']}"
