"""`export --format label-studio`: a task per video, with each detector's events as a prediction."""

import html
from collections.abc import Iterable
from itertools import chain
from pathlib import Path
from typing import Any
from urllib.parse import quote
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from nova_vad.report.export_inputs import ExportInput
from nova_vad.report.export_media import (
    EventRange,
    MediaFile,
    list_media_files,
    write_media_copies,
)
from nova_vad.utils.files import write_json, write_text
from nova_vad.utils.output_guard import OutputGuard

TASKS_NAME, CONFIG_NAME = "tasks.json", "labeling_config.xml"
LOCAL_FILES_URL = "/data/local-files/?d="  # followed by a path below the document root
VIDEO_TAG_NAME, LABELS_TAG_NAME = "video", "events"


def export_label_studio(export_input: ExportInput, directory: Path, events_only: bool) -> int:
    """Write the tasks, their labelling config and a copy of each video.

    Args:
        export_input: The events and their files. Unavailable files are added to its `problems`.
        directory: The output directory, which is to be Label Studio's document root.
        events_only: Whether to omit the files that show no event.

    Returns:
        The number of tasks.

    Raises:
        NovaError: If no file is available, or an output would replace a file that no export
            wrote. Nothing is written then.
    """
    media_files = list_media_files(export_input, events_only)
    copy_names = [media.copy_name for media in media_files]
    guard = OutputGuard(directory, [*copy_names, CONFIG_NAME, TASKS_NAME])
    write_media_copies(media_files, directory, guard)
    with guard.write_file(CONFIG_NAME) as path:
        write_text(path, _format_config(chain.from_iterable(export_input.categories.values())))
    with guard.write_file(TASKS_NAME) as path:
        write_json(path, [_build_task(media) for media in media_files])
    return len(media_files)


def _format_config(categories: Iterable[str]) -> str:
    view = Element("View")
    SubElement(view, "Header", value="$name")
    labels = SubElement(view, "TimelineLabels", name=LABELS_TAG_NAME, toName=VIDEO_TAG_NAME)
    for category in dict.fromkeys(categories):
        label = SubElement(labels, "Label", value=category)
        if "$" in category:  # the displayed `value` would have task data substituted for it
            label.set("html", html.escape(category))
    SubElement(
        view, "Video", name=VIDEO_TAG_NAME, value="$video", frameRate="$fps", timelineHeight="120"
    )
    indent(view)
    return tostring(view, encoding="unicode") + "\n"


def _build_task(media: MediaFile) -> dict[str, Any]:
    url = LOCAL_FILES_URL + quote(media.copy_name)
    return {
        "data": {"video": url, "fps": media.fps, **media.description},
        "predictions": [
            {
                "model_version": detector_name,
                "score": _compute_prediction_score(ranges),
                "result": [_build_region(event_range) for event_range in ranges],
            }
            # Label Studio starts an annotation from the last prediction.
            for detector_name, ranges in reversed(media.ranges.items())
        ],
    }


def _compute_prediction_score(ranges: list[EventRange]) -> float:
    """Label Studio rejects a score outside [0, 1], which a user's method may give."""
    return min(1.0, max([0.0, *(event.score for event, _, _ in ranges)]))


def _build_region(event_range: EventRange) -> dict[str, Any]:
    event, first, last = event_range
    return {
        "id": event.event_id,
        "type": "timelinelabels",
        "from_name": LABELS_TAG_NAME,
        "to_name": VIDEO_TAG_NAME,
        "score": event.score,
        "value": {"ranges": [{"start": first, "end": last}], "timelinelabels": [event.category]},
    }
