"""Match the events of two runs, banks or methods by their overlap in time."""

import json
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from nova_vad.events.findings import BankFindings
from nova_vad.scoring.recordings import FileIndex, JoinedOffsets
from nova_vad.utils.files import read_json, write_text


class EventRecord(NamedTuple):
    """The fields of an `Event` that comparisons need, and that the history stores."""

    video: str
    start_frame: int
    end_frame: int
    start_s: float
    end_s: float
    category: str
    score: float

    def to_recording(self, joined_offsets: JoinedOffsets) -> EventRecord:
        """Return the event with its recording's name and frames. Its times are unchanged."""
        if self.video not in joined_offsets:
            return self
        name, offset = joined_offsets[self.video]
        start_frame, end_frame = self.start_frame + offset, self.end_frame + offset
        return self._replace(video=name, start_frame=start_frame, end_frame=end_frame)


@dataclass(frozen=True)
class EventSet:
    """One side of a comparison.

    Attributes:
        events: Ordered by video and time. Those of one video do not overlap.
        frame_counts: The length of every scored video, by name.
        categories: The categories that an event could have had.
        joined_offsets: See `FileIndex`.
    """

    events: Sequence[EventRecord]
    frame_counts: Mapping[str, int]
    categories: Sequence[str]
    joined_offsets: JoinedOffsets = field(default_factory=dict)

    @classmethod
    def from_findings(
        cls, findings: BankFindings, files: FileIndex, categories: Sequence[str]
    ) -> EventSet | None:
        """Build the set of the events in `files`, or return None if they have no threshold."""
        if findings.threshold is None:
            return None
        records = [
            EventRecord(*(getattr(event, name) for name in EventRecord._fields))
            for event in findings.events
        ]
        return cls(records, files.frame_counts, categories, files.joined_offsets)


class EventMatches(NamedTuple):
    """How the events of B differ from those of A.

    Attributes:
        videos: The videos that both sides scored, with the same length. Only these are compared.
        lost: The events of A that no event of B overlaps.
        gained: The events of B that overlap no event of A.
        renamed: Pairs of an event of A and an event of B with another category, in which the
            first is the one that overlaps the second most.
        resized: The events of B that overlap an event of A, but start or end at another frame.
    """

    videos: set[str]
    lost: list[EventRecord]
    gained: list[EventRecord]
    renamed: list[tuple[EventRecord, EventRecord]]
    resized: list[EventRecord]


def match_events(a: EventSet, b: EventSet) -> EventMatches:
    """Match the events that share a frame. A split or a merge neither loses nor gains an event.

    Args:
        a: The baseline.
        b: The events to compare with it.

    Returns:
        The differences, each list in the order of the events.
    """
    videos = {name for name, _ in a.frame_counts.items() & b.frame_counts.items()}
    # An event that starts near the end of a file may start in the next file on the other side.
    offsets = b.joined_offsets or a.joined_offsets
    baseline, events = (
        {event: event.to_recording(offsets) for event in side.events if event.video in videos}
        for side in (a, b)
    )
    baseline_by_video = defaultdict(list)
    for span in sorted(baseline.values()):
        baseline_by_video[span.video].append(span)
    baseline_by_span = {span: event for event, span in baseline.items()}
    matches = EventMatches(videos, [], [], [], [])
    overlapped: set[EventRecord] = set()
    for event, span in events.items():
        candidates = _find_overlapping(span, baseline_by_video[span.video])
        if not candidates:
            matches.gained.append(event)
            continue
        overlapped.update(candidates)
        counterpart = _select_largest_overlap(span, candidates)
        if counterpart.category != event.category:
            matches.renamed.append((baseline_by_span[counterpart], event))
        if (counterpart.start_frame, counterpart.end_frame) != (span.start_frame, span.end_frame):
            matches.resized.append(event)
    matches.lost.extend(event for event, span in baseline.items() if span not in overlapped)
    return matches


def _find_overlapping(event: EventRecord, others: Sequence[EventRecord]) -> Sequence[EventRecord]:
    start = bisect_left(others, event.start_frame, key=lambda other: other.end_frame)
    stop = bisect_right(others, event.end_frame, key=lambda other: other.start_frame)
    return others[start:stop]


def _select_largest_overlap(event: EventRecord, others: Collection[EventRecord]) -> EventRecord:
    return max(
        others,
        key=lambda other: (
            min(event.end_frame, other.end_frame) - max(event.start_frame, other.start_frame)
        ),
    )


def write_event_set(path: Path, event_set: EventSet) -> None:
    """Write `event_set` to the JSON file `path`, atomically."""
    events = [event._asdict() for event in event_set.events]
    write_text(path, json.dumps(vars(event_set) | {"events": events}, allow_nan=False))


def read_event_set(path: Path) -> EventSet:
    """Read a file from `write_event_set`."""
    saved = read_json(path)
    return EventSet(**saved | {"events": [EventRecord(**event) for event in saved["events"]]})
