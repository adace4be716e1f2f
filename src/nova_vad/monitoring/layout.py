"""Every path in the output directory of `watch`."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class WatchLayout:
    """The files below the absolute directory `root`."""

    root: Path

    @property
    def event_log(self) -> Path:
        """The append-only log."""
        return self.root / "events.jsonl"

    @property
    def suppressed_log(self) -> Path:
        """The log of the events that feedback suppressed, which no receiver gets."""
        return self.root / "suppressed.jsonl"

    @property
    def recordings_directory(self) -> Path:
        """Holds one directory of segments per stream."""
        return self.root / "recordings"

    @property
    def state_directory(self) -> Path:
        """Holds what a restart resumes from. Unlike `work/`, it is not safe to delete."""
        return self.root / ".nova-vad-watch"

    @property
    def database(self) -> Path:
        """The files seen so far, and each camera's recording."""
        return self.state_directory / "state.sqlite"

    @property
    def reference_samples(self) -> Path:
        """The samples of `--reference`, which exist only while `watch` starts."""
        return self.state_directory / "reference-samples.h5"

    def get_thumbnail(self, event_id: str) -> Path:
        """Return the image of an event."""
        return self.root / "thumbnails" / f"{event_id}.jpg"
