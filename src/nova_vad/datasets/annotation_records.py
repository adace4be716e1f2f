"""The result of every label reader, before the labels are matched to videos."""

from pathlib import Path
from typing import NamedTuple

from nova_vad.datasets.values import Unit

UNNAMED_CATEGORY = "Anomaly"


class AnnotationRecord(NamedTuple):
    """The labels that one line, or one file of a directory, assigns to a video."""

    location: str  # "line 3", or the file's name
    video: str
    categories: tuple[str, ...] = ()
    intervals: tuple[tuple[float, float], ...] = ()
    lengths: range | None = None  # the valid frame counts of the video


class Annotations(NamedTuple):
    """All records of one label source."""

    path: Path | str  # or a description of a source that is not a file
    unit: Unit
    entries: tuple[AnnotationRecord, ...]
    frame_level: bool = True
    summary: str = ""  # how a table was interpreted; empty for fixed formats
