"""What `watch` remembers of one recording. Its size does not depend on the recording's length."""

import uuid
from pathlib import Path
from typing import Any, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from nova_vad.events.feedback_rule import RowMatches
from nova_vad.events.findings import Event
from nova_vad.scoring.index import IndexedVideo, Placement, format_start_time, parse_start_time
from nova_vad.scoring.joining import RecordingEnd
from nova_vad.video.regions import WHOLE_FRAME, Region


class Segment(BaseModel):
    """An embedded file as JSON values, with all that `append_file` was given about it."""

    name: str
    path: Path
    entry: Path
    fps: float
    times: list[float]
    camera: str = ""
    start_time: str | None = None
    placement: Placement = Placement()
    window_entry: Path | None = None
    region: Region = WHOLE_FRAME
    resolution_s: float = 1.0
    unreadable_count: int = 0
    creation_time: float | None = None
    sort_key: str = ""

    @classmethod
    def from_video(cls, video: IndexedVideo, **fields: Any) -> Self:
        """Convert a file. `fields` are those that an `IndexedVideo` lacks."""
        times, start_time = video.times.tolist(), format_start_time(video.start_time)
        values = {key: value for key, value in vars(video).items() if key in cls.model_fields}
        return cls.model_validate(values | {"times": times, "start_time": start_time} | fields)

    def to_video(self) -> IndexedVideo:
        """Return the file with its placement."""
        return IndexedVideo(
            self.name,
            self.path,
            self.entry,
            self.fps,
            np.array(self.times),
            camera=self.camera,
            start_time=parse_start_time(self.start_time),
            placement=self.placement,
            window_entry=self.window_entry,
            region=self.region,
        )

    @property
    def duration_s(self) -> float:
        """The time at which its last frame ends."""
        return self.times[-1] + 1 / self.fps


class Run(BaseModel):
    """Consecutive flagged frames, of which the earlier ones may have left the window.

    Attributes:
        event: Their summary, with the frames and times of the whole recording.
        max_similarities: Each category's highest u+ in them.
        first_segment: The file in which they start.
        peak_path: The file that holds `event.peak_s`.
        peak_time_s: That moment's time in its file.
        dismissal_id: The feedback row whose interval contains them, or "".
        matches: The feedback rows that match all of them.
        reaches_limit: Whether they are an event, unless feedback suppresses it.
        is_raised: Whether that event has been raised. It then ends, whatever the feedback.
        record: The event's record, once `reaches_limit`.
    """

    event: Event
    max_similarities: list[float]
    first_segment: Segment
    peak_path: Path
    peak_time_s: float
    dismissal_id: str = ""
    matches: RowMatches = RowMatches()
    reaches_limit: bool = False
    is_raised: bool = False
    record: dict[str, Any] | None = None


class RecordingState(BaseModel):
    """A recording that may still grow.

    Attributes:
        id: Identifies it in the `SegmentTable`.
        segments: The trailing files that the frames from `cursor` onwards depend on. At least one.
        end: The result of `append_file` for the last of them.
        previous_end: The argument of that call, in case that the last file grows.
        embedding_key: Identifies the encoder, frames and regions of the entries and of `warmup`.
        cursor: The number of the recording's frames whose runs have been processed.
        runs: The run that later frames may extend, by method.
        cameras: The camera of the normal footage that it shows, by method, once that is known.
        warmup: The recording's first samples, once they are final. It is saved apart, and once.
    """

    model_config = ConfigDict(arbitrary_types_allowed=True)

    id: str = Field(default_factory=lambda: uuid.uuid4().hex)
    segments: list[Segment]
    end: RecordingEnd
    previous_end: RecordingEnd | None = None
    embedding_key: str
    cursor: int = 0
    runs: dict[str, Run] = {}
    cameras: dict[str, str] = {}
    warmup: np.ndarray | None = Field(default=None, exclude=True)

    @property
    def is_flushed(self) -> bool:
        """Whether every frame so far has been processed, and no event is open."""
        return self.cursor == self.end.frame_count and not self.runs
