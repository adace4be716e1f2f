"""Labels with one file per video: ShanghaiTech's .npy, and Avenue's and UCF-Crime's .mat."""

import re
from collections.abc import Collection, Mapping
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray

from nova_vad import limits
from nova_vad.datasets.annotation_records import UNNAMED_CATEGORY, AnnotationRecord, Annotations
from nova_vad.datasets.error_messages import format_by_cause
from nova_vad.datasets.names import parse_ucf_category
from nova_vad.datasets.normal_labels import is_normal_label
from nova_vad.errors import NovaError
from nova_vad.utils.runs import find_runs

Labels = NDArray[np.bool_]
# UCF-Crime's struct and its field of intervals: in the download, and in the authors' repository.
_UCF_FIELDS = {"Annotation_file": "Anno", "Testing_Videos1": "Ann"}


def find_files(directory: Path, suffixes: Collection[str]) -> dict[str, Path]:
    """Find files recursively, skipping hidden files and directories.

    Args:
        directory: The root of the search.
        suffixes: Lower-case suffixes, with their dots.

    Returns:
        The files by their POSIX paths relative to `directory`, sorted.
    """
    matches = (file for file in directory.rglob("*") if file.suffix.lower() in suffixes)
    files = {file.relative_to(directory).as_posix(): file for file in matches}
    return {name: files[name] for name in sorted(files) if "/." not in f"/{name}"}


def list_mask_files(path: Path) -> dict[str, Path]:
    """List the mask files of a label source.

    Args:
        path: One mask file, or a directory of them.

    Returns:
        The files by relative path, sorted.
    """
    return find_files(path, MASK_READERS) if path.is_dir() else {path.name: path}


def read_masks(path: Path) -> Annotations:
    """Read masks, each of which is named after its video.

    Args:
        path: One mask file, or a directory of them.

    Returns:
        One record per file, in frames.

    Raises:
        NovaError: If there is no mask, or a file is not a mask.
    """
    records, problems = [], []
    for name, file in list_mask_files(path).items():
        try:
            records.append(MASK_READERS[file.suffix.lower()](file, name))
        except Exception as error:
            problems.append((name, str(error)[:200]))
    if problems:
        raise NovaError(f"Cannot read the annotations {path}:\n{format_by_cause(problems)}")
    if not records:
        raise NovaError(
            f"Cannot read the annotations {path}: the directory contains no .npy or .mat masks. "
            "If the labels are in one file, pass that file."
        )
    return Annotations(path, "frames", tuple(records))


def convert_masks(arrays: Mapping[str, ArrayLike]) -> Annotations:
    """Convert masks that are in memory.

    Args:
        arrays: By video name, 0/1 frame labels (T,) or pixel masks (T, H, W).

    Returns:
        One record per video, in frames.

    Raises:
        NovaError: If an array is not a mask.
    """
    records, problems = [], []
    for name, values in arrays.items():
        try:
            records.append(_build_record(str(name), str(name), _to_labels(np.asarray(values))))
        except (TypeError, ValueError, RuntimeError) as error:
            problems.append((str(name), str(error)[:200]))
    if problems:
        raise NovaError(f"Cannot read the annotations:\n{format_by_cause(problems)}")
    return Annotations("The dict of labels", "frames", tuple(records))


def load_array(file: Path) -> np.ndarray:
    """Memory-map a .npy file. Nothing is unpickled.

    Args:
        file: The .npy file.

    Returns:
        A read-only array.

    Raises:
        ValueError: If the file is truncated or contains Python objects.
    """
    try:
        return np.lib.format.open_memmap(file, mode="r")
    except ValueError, EOFError:
        raise ValueError("not a whole .npy array of plain numbers; pickles are not read") from None


def _parse_video_name(file_name: str) -> str:
    """Strip the suffix. Avenue's 8_label.mat belongs to 08.avi."""
    return re.sub(r"(\d+)_label$", lambda match: match[1].zfill(2), file_name.rpartition(".")[0])


def _build_record(location: str, video: str, labels: Labels) -> AnnotationRecord:
    starts, stops = find_runs(labels)
    intervals = tuple(zip(starts.tolist(), (stops - 1).tolist(), strict=True))
    categories = (UNNAMED_CATEGORY,) if intervals else ()
    lengths = range(len(labels), len(labels) + 1)
    return AnnotationRecord(location, video, categories, intervals, lengths)


def _to_labels(array: np.ndarray) -> Labels:
    if array.ndim == 3 and 1 not in array.shape[1:]:  # one pixel mask per frame
        return np.array([frame.any() for frame in array])
    if not 0 < array.size <= limits.MAX_VIDEO_FRAMES or array.squeeze().ndim > 1:
        raise ValueError(f"expected one label for each frame, not the shape {array.shape}")
    if array.dtype.kind not in "biuf" or not np.isin(array, (0, 1)).all():
        raise ValueError("labels must be 0 or 1; are these scores or frame numbers?")
    return np.array(array, bool).ravel()


def _read_npy(file: Path, name: str) -> AnnotationRecord:
    return _build_record(name, _parse_video_name(name), _to_labels(load_array(file)))


def _read_mat(file: Path, name: str) -> AnnotationRecord:
    from scipy.io import loadmat

    if file.stat().st_size > limits.MAX_TEXT_FILE_BYTES:
        raise ValueError(f"past the limit of {limits.MAX_TEXT_FILE_BYTES // 2**20} MiB")
    variables = loadmat(file, variable_names=["volLabel", *_UCF_FIELDS])
    for variable, field in _UCF_FIELDS.items():
        if variable in variables:
            return _convert_ucf_struct(name, variables[variable], field)
    masks = variables.get("volLabel")
    if masks is None or masks.dtype != object or masks.squeeze().ndim > 1 or not masks.size:
        raise ValueError(
            "expected `volLabel`, a cell array with a mask for each frame, or UCF-Crime's "
            "`Annotation_file`"
        )
    labels = np.array([bool(mask.any()) for mask in masks.flat])
    return _build_record(name, _parse_video_name(name), labels)


def _convert_ucf_struct(name: str, struct: np.ndarray, field: str) -> AnnotationRecord:
    """Convert rows of [first, last] frames, which are MATLAB indices and so count from 1."""
    fields = struct.dtype.names or ()
    if field not in fields or struct.size != 1:
        raise ValueError(f"expected one struct with the field `{field}`")
    frames = np.asarray(struct[field].item(), float)
    if frames.size > 1 and (frames.ndim != 2 or frames.shape[1] % 2):
        raise ValueError(f"`{field}` must have rows of a start and an end, not {frames.shape}")
    # No event is written as -1, 0 or 0.05.
    pairs = frames.reshape(-1, 2) if frames.size > 1 else np.empty((0, 2))
    pairs = pairs[~(pairs < 1).all(axis=1)]
    if not ((pairs % 1 == 0).all() and (pairs[:, 0] <= pairs[:, 1]).all()):
        raise ValueError(f"`{field}` must hold rising integer frame numbers, not {pairs.tolist()}")
    video = name.rpartition(".")[0]
    event_name = "".join(struct["EventName"].item().flat) if "EventName" in fields else ""
    category = event_name.strip() or (*parse_ucf_category(video), UNNAMED_CATEGORY)[0]
    if not len(pairs) or is_normal_label(category):
        return AnnotationRecord(name, video)
    intervals = tuple((max(int(first) - 1, 0), int(last) - 1) for first, last in pairs)
    return AnnotationRecord(name, video, (category,), intervals)


MASK_READERS = {".npy": _read_npy, ".mat": _read_mat}
