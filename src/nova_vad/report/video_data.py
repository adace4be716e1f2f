"""What the viewer knows of each video or recording, whichever bank is selected.

As in viewer_data.py, do not rename keys, and give new ones a default in the scripts.
"""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from nova_vad.datasets.annotations import VideoAnnotation
from nova_vad.events.spans import compute_frame_edges
from nova_vad.method.arrays import Array
from nova_vad.report.clock import RecordingClock
from nova_vad.scoring.index import IndexedVideo
from nova_vad.scoring.recordings import FileIndex
from nova_vad.scoring.scenes import get_camera_label
from nova_vad.utils.runs import find_runs
from nova_vad.video.timestamps import find_pauses

# From this start time on, the interval before the first frame is shown as "not recorded".
MIN_LEADING_PAUSE_S = 0.5
MAX_LISTED_DAMAGED_FILES = 3


def build_video_data(
    video: IndexedVideo,
    previews: Mapping[str, Mapping[str, Any]],
    previews_url: str,
    annotations: Mapping[str, VideoAnnotation],
    damage: Mapping[str, Sequence[str]],
) -> dict[str, Any]:
    """Build the bank-independent record of one video or recording.

    Args:
        video: The video or recording.
        previews: The preview manifest, by file name.
        previews_url: The URL of the previews, relative to the page.
        annotations: By file name; empty for an unlabelled dataset.
        damage: The decoder's error messages, by the name of each damaged file.

    Returns:
        A JSON-compatible record. `pauses` and `truth` are [start, end] pairs in seconds. A video
        of a camera has `camera`, `files` and `clock` instead of `media`, `problem` and `source`.
    """
    edges, resume_frames = compute_frame_edges(video.times, video.fps), find_pauses(video.times)
    pauses = _format_intervals(edges[resume_frames - 1] + 1 / video.fps, edges[resume_frames])
    if edges[0] >= MIN_LEADING_PAUSE_S:
        pauses.insert(0, [0, round(float(edges[0]), 3)])
    data = {
        "name": video.name,
        "suffix": video.path.suffix,
        "duration": round(float(edges[-1]), 4),
        "pauses": pauses,
        "damage": _list_damage(video, damage),
    }
    if is_recording(video):
        intervals = RecordingClock(video).intervals if video.start_time else []
        data |= {
            "camera": video.camera,
            "files": _pack_files(video.files, previews, previews_url),
            "clock": [
                [round(start, 4), round(time, 3), offset] for start, time, offset in intervals
            ],
        }
    else:
        preview = previews[video.name]
        data |= {
            "media": preview["file"] and f"{previews_url}/{preview['file']}",
            "problem": preview["problem"],
            "source": preview.get("source"),
        }
    return data | _build_region_data(video, previews) | _build_label_data(video, annotations, edges)


def is_recording(video: IndexedVideo) -> bool:
    """Whether `video` is shown as a camera's timeline: it has several files, or a time of day."""
    return bool(video.joined_files or video.start_time)


def _pack_files(
    files: Sequence[IndexedVideo], previews: Mapping[str, Mapping[str, Any]], previews_url: str
) -> dict[str, Any]:
    """Pack one row per file, as `unpackFiles` in files.js reads it. A day has thousands.

    A row holds the length of the prefix that its name shares with the previous one, the rest of
    its name, its time offset, the seconds of it that earlier files show (None for all), its
    preview, and the bytes and seconds of a linked source.
    """
    rows, suffixes = [], {}
    problems: dict[str, list[int]] = {}
    names = pairwise(["", *(file.name for file in files)])
    for index, (file, (previous_name, name)) in enumerate(zip(files, names, strict=True)):
        _, time_offset_s, overlap_count = file.placement
        prefix_length, preview = _count_common_prefix(previous_name, name), previews[name]
        is_duplicate = overlap_count == len(file.times)
        start_s = None if is_duplicate else _round_seconds(file.times[overlap_count])
        row = [prefix_length, name[prefix_length:], _round_seconds(time_offset_s), start_s]
        source = preview.get("source")
        row += [
            preview["file"],
            *([source["bytes"], round(source["seconds"], 2)] if source else []),
        ]
        rows.append(row)
        if preview["problem"]:
            problems.setdefault(preview["problem"], []).append(index)
        if file.path.suffix != files[0].path.suffix:
            suffixes[index] = file.path.suffix
    return {
        "directory": previews_url,
        "rows": rows,
        "problems": list(problems.items()),
        "suffixes": suffixes,
    }


def _count_common_prefix(first: str, second: str) -> int:
    pairs = enumerate(zip(first, second, strict=False))
    return next((index for index, (a, b) in pairs if a != b), min(len(first), len(second)))


def _round_seconds(seconds: float) -> float:
    """Round to 0.1 ms. A whole number becomes an int, whose JSON is shorter."""
    rounded = round(float(seconds), 4)
    return int(rounded) if rounded.is_integer() else rounded


def _list_damage(video: IndexedVideo, damage: Mapping[str, Sequence[str]]) -> Sequence[str]:
    if not video.joined_files:
        return damage.get(video.name, [])
    names = [file.name for file in video.files if file.name in damage]
    messages = [f"{name}: {' '.join(damage[name])}" for name in names[:MAX_LISTED_DAMAGED_FILES]]
    return [*messages, f"{len(names):,} files in all."] if len(names) > len(messages) else messages


def _build_region_data(
    video: IndexedVideo, previews: Mapping[str, Mapping[str, Any]]
) -> dict[str, Any]:
    """`regionCamera` is the CAMERA of an option `--crop CAMERA=X,Y,W,H` for this video."""
    data = {
        "frameSize": previews[video.files[0].name].get("size"),
        "regionCamera": get_camera_label(video.name, video.camera),
        "crop": video.region.crop,
        "masks": video.region.masks,
    }
    return {key: value for key, value in data.items() if value}


def _build_label_data(
    video: IndexedVideo, annotations: Mapping[str, VideoAnnotation], edges: Array
) -> dict[str, Any]:
    annotated = [(file, annotations[file.name]) for file in video.files if file.name in annotations]
    if not annotated:
        return {}
    anomalous = [annotation for _, annotation in annotated if annotation.anomalous]
    categories = dict.fromkeys(name for annotation in anomalous for name in annotation.categories)
    data: dict[str, Any] = {
        "label": (", ".join(categories) or "anomalous") if anomalous else "normal"
    }
    if all(annotation.frame_level for _, annotation in annotated):
        labels = {file.name: np.zeros(len(file.times), bool) for file in video.files}
        for file, annotation in annotated:
            labels[file.name] = annotation.build_labels(len(file.times), file.times)
        starts, stops = find_runs(FileIndex({video.name: video}).join_labels(labels)[video.name])
        data["truth"] = _format_intervals(edges[starts], edges[stops])
    return data


def _format_intervals(starts: Array, ends: Array) -> list[list[float]]:
    return np.column_stack([starts, ends]).round(3).tolist()
