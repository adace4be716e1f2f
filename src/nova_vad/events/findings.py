"""A run's events and the rule that detected them. Field names are the keys of findings.json."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from nova_vad.scoring.detectors import Detector
from nova_vad.scoring.reference_scores import NormalFrame
from nova_vad.settings import NOVA, REFERENCE
from nova_vad.settings.regions import Rectangle
from nova_vad.utils.files import read_json, write_text
from nova_vad.utils.formatting import format_count

RUNNERS_UP = 2
UNUSUAL = "Unusual"  # the category of an event of the method `reference` that no category fits
REFERENCE_NOTE = (
    "The method reference uses normal footage of these cameras, so it is not zero-shot."
)

type RuleSource = Literal["given", "calibration", "reference", "default", "missing"]


@dataclass(frozen=True)
class Event:
    """A time interval of one video. Frame indices start at 0 and both ends are included.

    `end_s` is when the last frame ends. `score` is the highest score, reached at `peak_s`, and
    `strength` the highest strength. `sentences` are the category's anomaly sentences that match
    best, and `runners_up` the categories that come next, both best first.

    An event of a recording belongs to the file in which it starts, and its end and peak count on
    from that file's start. `path` is that file's. `start_time` and `end_time` are wall-clock times
    in ISO 8601. These and `camera` are empty if unknown. `event_id` is a digest of the detector,
    the camera and the event's first frame.

    At `peak_s`, `nearest_normal` is the most similar frame of the reference, for the method
    `reference`, and `motion_window` is the second view of `motion_crop`. An event that feedback
    hides has the `suppression` "dismissed" or "similar", and the ID of the responsible dismissal.
    `rise` is set by the method `reference`: the margin's highest rise above its surroundings.
    """

    bank: str
    video: str
    start_s: float
    end_s: float
    start_frame: int
    end_frame: int
    peak_s: float
    category: str
    score: float
    sentences: tuple[str, ...]
    strength: float
    runners_up: tuple[str, ...]
    method: str = NOVA
    event_id: str = ""
    path: str = ""
    camera: str = ""
    start_time: str = ""
    end_time: str = ""
    nearest_normal: NormalFrame | None = None
    rise: float = 0.0
    motion_window: Rectangle | None = None
    suppression: str = ""
    dismissal_id: str = ""


@dataclass(frozen=True)
class CameraRule:
    """The limit or threshold of one camera. The undescribed fields are those of `BankFindings`.

    Attributes:
        camera: The name of a camera of the normal footage, or "" for the videos that show none.
        title: The cameras or names of `videos`, for messages.
        videos: The names of the scored files to which the rule applies.
        matched_by: "name", "appearance", "name and appearance", or "" without `camera`.
    """

    camera: str
    title: str
    videos: frozenset[str]
    threshold: float | None
    source: RuleSource
    origin: str
    warning: str | None = None
    matched_by: str = ""


@dataclass(frozen=True)
class BankFindings:
    """One detector's results.

    `threshold` is an event's minimum strength if `rule` is "limit", and its minimum score if `rule`
    is "threshold". It is None if a method without a margin has none, and so has no events. `origin`
    is a sentence on the source of that value, and `warning` an optional caveat. `events` are
    ordered by video and time. `moments` are the highest peaks of the videos that have no event,
    highest first.

    With calibration or a reference, `cameras` holds the rule of every file; see `get_video_rule`.
    `threshold` is then that of the videos without normal footage, or else of the largest camera.

    `suppressed` are the events that feedback hides, which are not in `events`. `feedback_videos`
    are the files that it affects.
    """

    bank: str
    rule: Literal["limit", "threshold"]
    threshold: float | None
    source: RuleSource
    origin: str
    warning: str | None = None
    events: tuple[Event, ...] = ()
    moments: tuple[Event, ...] = ()
    method: str = NOVA
    cameras: tuple[CameraRule, ...] = ()
    suppressed: tuple[Event, ...] = ()
    feedback_videos: tuple[str, ...] = ()
    feedback_warnings: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        """The detector's name."""
        return Detector(self.bank, self.method).name

    @property
    def calibrated(self) -> bool:
        """Whether the limit was calibrated on normal footage."""
        return self.source == "calibration"

    @property
    def has_single_threshold(self) -> bool:
        """Whether `threshold` applies to every video."""
        return all(camera.threshold == self.threshold for camera in self.cameras)

    @property
    def notes(self) -> list[str]:
        """Sentences that qualify the detector's metrics."""
        notes = []
        if self.method == REFERENCE:
            notes.append(REFERENCE_NOTE)
            if count := sum(len(rule.videos) for rule in self.cameras if rule.threshold is None):
                notes.append(
                    f"It scores {format_count(count, 'video')} as 0, for lack of a reference."
                )
        if self.feedback_videos:
            notes.append(
                f"Feedback on {format_count(len(self.feedback_videos), 'video')} suppresses "
                f"{format_count(len(self.suppressed), 'event')}, so event metrics are not "
                "zero-shot. AUC, AP and limits.csv ignore it."
            )
        return notes

    def get_video_rule(self, file_name: str) -> BankFindings | CameraRule:
        """Return the `threshold`, `source`, `origin` and `warning` that apply to one file."""
        return next((rule for rule in self.cameras if file_name in rule.videos), self)

    def get_compared_value(self, event: Event) -> float:
        """Return the value that the rule compares with `threshold`.

        Args:
            event: An event or a moment of this bank.

        Returns:
            Its strength under a limit, and its score under a fixed threshold.
        """
        return event.strength if self.rule == "limit" else event.score


@dataclass(frozen=True)
class Findings:
    """The names of all videos scored, and the results by detector name."""

    videos: tuple[str, ...]
    banks: dict[str, BankFindings]

    @property
    def events(self) -> tuple[Event, ...]:
        """The events of all detectors, one after another."""
        return tuple(event for bank in self.banks.values() for event in bank.events)


def write_findings(path: Path, findings: Findings) -> None:
    """Save findings atomically.

    Args:
        path: The JSON file to write.
        findings: The findings of all banks.
    """
    # Without indentation, json uses its C encoder.
    write_text(path, json.dumps(findings, default=_to_json, allow_nan=False))


def read_findings(path: Path) -> Findings:
    """Load findings.

    Args:
        path: A file from `write_findings`.

    Returns:
        The findings of all banks.
    """
    saved = read_json(path)
    banks = {name: _parse_bank_findings(bank) for name, bank in saved["banks"].items()}
    return Findings(tuple(saved["videos"]), banks)


def parse_event(saved: Mapping[str, Any]) -> Event:
    """Restore an event from its JSON object. Fields that earlier versions lack get defaults."""
    values: dict[str, Any] = dict(saved)
    values.update(sentences=tuple(saved["sentences"]), runners_up=tuple(saved["runners_up"]))
    if frame := saved.get("nearest_normal"):
        values["nearest_normal"] = NormalFrame(**frame)
    if window := saved.get("motion_window"):
        values["motion_window"] = Rectangle(*window)
    return Event(**values)


def _parse_bank_findings(saved: dict[str, Any]) -> BankFindings:
    for key in ("events", "moments", "suppressed"):
        saved[key] = tuple(map(parse_event, saved.get(key, ())))
    for key in ("feedback_videos", "feedback_warnings"):
        saved[key] = tuple(saved.get(key, ()))
    saved["cameras"] = tuple(
        CameraRule(**rule | {"videos": frozenset(rule["videos"])})
        for rule in saved.get("cameras", ())
    )
    return BankFindings(**saved)


def _to_json(value: object) -> object:
    return sorted(value) if isinstance(value, frozenset) else vars(value)
