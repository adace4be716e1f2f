"""`export --format fiftyone`: a `FiftyOneDataset`, with a field of events per detector.

FiftyOne's simpler format for temporal detections has one field and drops all attributes.
"""

import hashlib
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from nova_vad.report.export_inputs import ExportInput
from nova_vad.report.export_media import (
    EventRange,
    MediaFile,
    list_media_files,
    write_media_copies,
)
from nova_vad.utils.files import write_json
from nova_vad.utils.output_guard import OutputGuard
from nova_vad.video.decoding import decode

METADATA_NAME, SAMPLES_NAME = "metadata.json", "samples.json"
SCHEMA_VERSION = "1.0.0"  # of FiftyOne, whose later releases migrate a dataset on import
SAMPLE_TEXT_FIELDS = ("name", "path", "camera", "start_time")
EVENT_TEXT_FIELDS = ("event_id", "bank", "method", "start_time", "end_time")
Document = dict[str, Any]


def export_fiftyone(export_input: ExportInput, directory: Path, events_only: bool) -> int:
    """Write the dataset, and a copy of each video that FiftyOne cannot play as it is.

    Args:
        export_input: The events and their files. Unavailable files are added to its `problems`.
        directory: The output directory, which may exist.
        events_only: Whether to omit the files that show no event.

    Returns:
        The number of samples.

    Raises:
        NovaError: If no file is available, or an output would replace a file that no export
            wrote. Nothing is written then.
    """
    media_files = list_media_files(export_input, events_only)
    converted_files = [media for media in media_files if media.needs_conversion]
    copy_names = [media.copy_name for media in converted_files]
    guard = OutputGuard(directory, [*copy_names, METADATA_NAME, SAMPLES_NAME])
    write_media_copies(converted_files, directory, guard)
    field_names = _choose_field_names([findings.name for findings in export_input.findings])
    samples = [_build_sample(media, directory, field_names) for media in media_files]
    with guard.write_file(METADATA_NAME) as path:
        write_json(path, _build_schema(export_input, field_names))
    with guard.write_file(SAMPLES_NAME) as path:
        write_json(path, {"samples": samples})
    return len(media_files)


def _choose_field_names(detector_names: list[str]) -> dict[str, str]:
    """Return a distinct identifier for each detector, since a dot would denote a nested field."""
    if len(detector_names) == 1:
        return {detector_names[0]: "events"}
    field_names: dict[str, str] = {}
    for detector_name in detector_names:
        field_name = "events_" + re.sub(r"\W+", "_", detector_name)
        while field_name in field_names.values():
            field_name += "_"
        field_names[detector_name] = field_name
    return field_names


def _build_sample(media: MediaFile, directory: Path, field_names: dict[str, str]) -> Document:
    name = media.source.name
    file_path = media.copy_name if media.needs_conversion else str(media.source.path)
    return {
        "filepath": file_path,
        "tags": [],
        "metadata": _describe_video(media, directory / file_path),
        "_media_type": "video",
        "_rand": 0.999 + 0.001 * int(_compute_object_id(name), 16) / 16**24,  # for shuffling
        **media.description,
        **{
            field_names[detector_name]: {
                "_cls": "TemporalDetections",
                "detections": [_build_detection(event_range, name) for event_range in ranges],
            }
            for detector_name, ranges in media.ranges.items()
        },
    }


def _describe_video(media: MediaFile, path: Path) -> Document:
    """Without this, FiftyOne needs ffprobe, and numbers frames by the rate that it estimates."""
    height, width, _ = next(decode(path)).to_rgb().shape
    return {
        "_cls": "VideoMetadata",
        "size_bytes": path.stat().st_size,
        "mime_type": "video/webm" if path.suffix.lower() == ".webm" else "video/mp4",
        "frame_width": width,
        "frame_height": height,
        "frame_rate": media.fps,
        "total_frame_count": media.frame_count,
        "duration": media.frame_count / media.fps,
    }


def _build_detection(event_range: EventRange, file_name: str) -> Document:
    event, first, last = event_range
    return {
        "_id": {"$oid": _compute_object_id(f"{event.event_id}/{file_name}")},
        "_cls": "TemporalDetection",
        "tags": [],
        "label": event.category,
        "support": [first, last],
        "confidence": event.score,
        "strength": event.strength,
        "sentences": event.sentences,
        **{name: getattr(event, name) for name in EVENT_TEXT_FIELDS},
    }


def _compute_object_id(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:24]


def _build_schema(export_input: ExportInput, field_names: dict[str, str]) -> Document:
    id_field = _describe_field("id", "ObjectId", db_field="_id")
    tags_field = _describe_field("tags", "List", item_type="String")
    date_fields = _describe_fields("DateTime", ["created_at", "last_modified_at"])
    metadata_fields = [
        *_describe_fields(
            "Int", ["size_bytes", "frame_width", "frame_height", "total_frame_count"]
        ),
        *_describe_fields("Float", ["frame_rate", "duration"]),
        *_describe_fields("String", ["mime_type", "encoding_str"]),
    ]
    detection_fields = [
        id_field,
        tags_field,
        _describe_field("support", "FrameSupport", item_type="Int"),
        _describe_field("sentences", "List", item_type="String"),
        *_describe_fields("Float", ["confidence", "strength"]),
        *_describe_fields("String", ["label", *EVENT_TEXT_FIELDS]),
    ]
    detections_field = _describe_field(
        "detections", "List", item_type="EmbeddedDocument"
    ) | _describe_document("labels.TemporalDetection", detection_fields)
    return {
        "name": export_input.name,
        "version": SCHEMA_VERSION,
        "media_type": "video",
        "classes": {
            field_name: list(export_input.categories[detector_name])
            for detector_name, field_name in field_names.items()
        },
        "sample_fields": [
            id_field,
            _describe_field("filepath", "String"),
            tags_field,
            _describe_field("metadata", "EmbeddedDocument")
            | _describe_document("metadata.VideoMetadata", metadata_fields),
            *date_fields,
            _describe_field("_media_type", "String"),
            _describe_field("_rand", "Float"),
            _describe_field("_dataset_id", "ObjectId"),
            *_describe_fields("String", SAMPLE_TEXT_FIELDS),
            *(
                field | _describe_document("labels.TemporalDetections", [detections_field])
                for field in _describe_fields("EmbeddedDocument", field_names.values())
            ),
        ],
        "frame_fields": [
            id_field,
            _describe_field("frame_number", "FrameNumber"),
            *date_fields,
            *_describe_fields("ObjectId", ["_sample_id", "_dataset_id"]),
        ],
    }


def _describe_fields(field_type: str, names: Iterable[str]) -> list[Document]:
    return [_describe_field(name, field_type) for name in names]


def _describe_field(
    name: str, field_type: str, item_type: str | None = None, db_field: str | None = None
) -> Document:
    return {
        "name": name,
        "ftype": f"fiftyone.core.fields.{field_type}Field",
        "subfield": item_type and f"fiftyone.core.fields.{item_type}Field",
        "db_field": db_field or name,
    }


def _describe_document(class_name: str, fields: list[Document]) -> Document:
    return {"embedded_doc_type": f"fiftyone.core.{class_name}", "fields": fields}
