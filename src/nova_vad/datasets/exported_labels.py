"""The labels of an exported project, as JSON. docs/results.md specifies the format.

Unlike a table, it is read without any interpretation, so that all labels survive a round trip.
"""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Self

from pydantic import BaseModel, Field, model_validator

from nova_vad import limits
from nova_vad.datasets.annotation_records import AnnotationRecord, Annotations
from nova_vad.datasets.masks import Labels
from nova_vad.datasets.sample_files import check_format_version
from nova_vad.errors import NovaError
from nova_vad.utils.runs import find_runs
from nova_vad.utils.yaml_files import read_text, validate

FORMAT_VERSION = 1
LABELS_SUFFIX = ".json"
FrameNumber = Annotated[int, Field(ge=0, le=limits.MAX_VIDEO_FRAMES)]


class _VideoLabels(BaseModel, extra="forbid"):
    frame_count: FrameNumber
    categories: tuple[str, ...] = ()
    intervals: tuple[tuple[FrameNumber, FrameNumber], ...] = ()

    @model_validator(mode="after")
    def _check_intervals(self) -> Self:
        for first, last in self.intervals:
            if first > last:
                raise ValueError(f"the interval [{first}, {last}] ends before it starts")
        return self


class _LabelFile(BaseModel, extra="forbid"):
    format_version: int = FORMAT_VERSION
    frame_level: bool
    videos: dict[str, _VideoLabels]

    @model_validator(mode="after")
    def _check_level(self) -> Self:
        if not self.frame_level and any(video.intervals for video in self.videos.values()):
            raise ValueError("`intervals` need `frame_level: true`")
        return self


def format_exported_labels(
    labels: Mapping[str, Labels], categories: Mapping[str, Sequence[str]], frame_level: bool
) -> str:
    """Serialize labels, with one line per video.

    Args:
        labels: One label per frame, by video name.
        categories: By video name.
        frame_level: False if only `categories` is defined.

    Returns:
        The text that `read_exported_labels` reads.
    """
    lines = []
    for name, frame_labels in labels.items():
        starts, stops = find_runs(frame_labels)
        video = {
            "frame_count": len(frame_labels),
            "categories": list(categories.get(name, ())),
            "intervals": list(zip(starts.tolist(), (stops - 1).tolist(), strict=True)),
        }
        lines.append(json.dumps({name: video}, ensure_ascii=False)[1:-1])
    preamble = json.dumps({"format_version": FORMAT_VERSION, "frame_level": frame_level})[:-1]
    return f'{preamble}, "videos": {{\n ' + ",\n ".join(lines) + "\n}}\n"


def read_exported_labels(path: Path) -> Annotations:
    """Read the text of `format_exported_labels`.

    Args:
        path: The JSON file.

    Returns:
        One record per video, in frames.

    Raises:
        NovaError: The file is unreadable, invalid, or of a later version.
    """
    try:
        content = json.loads(read_text(path))
        check_format_version(path, content, FORMAT_VERSION)
    except (ValueError, RecursionError) as error:
        raise NovaError(
            f"Cannot read the annotations {path}: {error}. The only JSON format is that of "
            "`nova-vad export --format project`. Convert other labels to a CSV table."
        ) from None
    label_file = validate(_LabelFile, content, f"The annotation file {path}")
    records = tuple(
        AnnotationRecord(
            "videos",
            name,
            video.categories,
            video.intervals,
            range(video.frame_count, video.frame_count + 1),
        )
        for name, video in label_file.videos.items()
    )
    return Annotations(path, "frames", records, label_file.frame_level)
