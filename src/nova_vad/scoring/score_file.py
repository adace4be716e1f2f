"""Final scores, one curve per video name. NOVA writes HDF5, and reads NumPy and JSON too."""

import json
import os
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from nova_vad.datasets.error_messages import describe_missing_path, format_by_cause
from nova_vad.datasets.masks import find_files, load_array
from nova_vad.errors import NovaError
from nova_vad.limits import MAX_VIDEO_FRAMES
from nova_vad.method.arrays import Array
from nova_vad.utils.files import read_hdf5, write_hdf5

MAX_JSON_BYTES = 256 * 2**20
RUN_OUTPUT_ATTRIBUTE = "nova_vad_frame_scores"
READ_ERRORS = (OSError, ValueError, RecursionError, MemoryError, zipfile.BadZipFile, zlib.error)
NamedValues = Iterator[tuple[str, Any]]


def write_scores(
    path: Path,
    curves: Mapping[str, Array] | Iterable[tuple[str, Array]],
    is_run_output: bool = False,
    dtype: type | None = np.float32,
) -> None:
    """Write curves atomically as HDF5, with one dataset per video.

    Args:
        path: The file to write.
        curves: One score per frame, by video name, as a mapping or as pairs.
        is_run_output: Whether to mark the file for `is_run_scores_file`.
        dtype: The type of the datasets, or None for that of each curve.
    """
    with write_hdf5(path) as file:
        if is_run_output:
            file.attrs[RUN_OUTPUT_ATTRIBUTE] = True
        for name, curve in curves.items() if isinstance(curves, Mapping) else curves:
            file[name] = np.asarray(curve, dtype)


def read_scores(path: Path) -> dict[str, Array]:
    """Read any method's scores.

    Args:
        path: An HDF5, .npz, .json or .npy file, or a directory of .npy files.

    Returns:
        A one-dimensional float array by video name.

    Raises:
        NovaError: If `path` is missing or unreadable, or `validate_curves` rejects its content.
    """
    if not path.exists():
        raise NovaError(f"Cannot read the scores {path}: {describe_missing_path(path)}")
    readers = {".npz": _read_npz, ".json": _read_json, ".npy": _read_npy}
    read = _read_npy if path.is_dir() else readers.get(path.suffix.lower(), _read_hdf5)
    try:
        return validate_curves(read(path), f"The scores in {path}")
    except READ_ERRORS as error:
        raise NovaError(
            f"Cannot read the scores {path}: {error}. Give an HDF5, .npz or .json file with one "
            "list of numbers for each video, or a directory with one .npy file for each."
        ) from error


def has_scores(path: Path) -> bool:
    """Whether the output `path` of `write_scores` holds at least one video."""
    with read_hdf5(path) as file:
        return len(file) > 0


def is_run_scores_file(path: Path) -> bool:
    """Check whether a run wrote this file, in which case it has one score per frame.

    Args:
        path: A scores file or directory.

    Returns:
        True for a run's file, or a copy of it.
    """
    if not (path.is_file() and h5py.is_hdf5(path)):
        return False
    with path.open("rb") as raw_file, h5py.File(raw_file, "r", locking=False) as file:
        return RUN_OUTPUT_ATTRIBUTE in file.attrs


def validate_curves(named_values: Iterable[tuple[str, Any]], source: str) -> dict[str, Array]:
    """Check that each video has one row or column of finite numbers.

    Args:
        named_values: Pairs of a video name and an array-like.
        source: The subject of the error message, such as "The scores".

    Returns:
        A one-dimensional float array by video name.

    Raises:
        NovaError: If there is no video, or any has invalid values.
    """
    curves, problems = {}, []
    for name, values in named_values:
        try:
            curves[name] = _convert_to_curve(values)
        except ValueError as error:
            cause, *detail = error.args
            problems.append((" ".join([str(name), *detail]), cause))
    if problems:
        raise NovaError(
            f"{source} must be one row of numbers for each video:\n{format_by_cause(problems)}"
        )
    if not curves:
        raise NovaError(f"{source} hold no video. Give a row of numbers for at least one.")
    return curves


def _convert_to_curve(values: Any) -> Array:
    """Raise a ValueError whose arguments are the cause and, optionally, a per-video detail."""
    try:
        # HDF5 datasets and mapped arrays are read only once their size is validated.
        array = values if isinstance(values, h5py.Dataset) else np.asarray(values)
    except TypeError, ValueError, RuntimeError:
        raise ValueError("not a list of numbers") from None
    if array.dtype.kind not in "biuf":
        raise ValueError("not a list of numbers")
    if not array.shape or array.size != max(array.shape):
        raise ValueError("not a single row; are these features?", f"(shape {array.shape})")
    if not 0 < array.size <= MAX_VIDEO_FRAMES:
        raise ValueError(f"expected 1 to {MAX_VIDEO_FRAMES:,} scores", f"({array.size:,} scores)")
    curve = np.array(array[()], None if array.dtype.kind == "f" else float).ravel()
    if not np.isfinite(curve).all():
        raise ValueError("a score is not finite", f"(at frame {np.isfinite(curve).argmin()})")
    return curve


def _read_hdf5(path: Path) -> NamedValues:
    # HDF5 refuses to open a path twice in one process with different locking flags. Through a
    # file object it shares no state with other handles, so their buffers must be flushed first.
    _flush_open_handles(path)
    with path.open("rb") as raw_file, h5py.File(raw_file, "r", locking=False) as file:
        names: list[str] = []
        file.visit(names.append)
        yield from ((name, item) for name in names if isinstance(item := file[name], h5py.Dataset))


def _flush_open_handles(path: Path) -> None:
    """Write out whatever this process has buffered for `path` in h5py."""
    for handle in h5py.h5f.get_obj_ids(types=h5py.h5f.OBJ_FILE):
        # Its name need not be an existing path, and another thread may have closed it since.
        with suppress(OSError, ValueError, RuntimeError):
            if path.samefile(os.fsdecode(handle.name)):
                h5py.h5f.flush(handle)


def _read_npy(path: Path) -> NamedValues:
    files = find_files(path, {".npy"}) if path.is_dir() else {path.name: path}
    if not files:
        other_file = next(iter(find_files(path, {".h5", ".npz", ".json"}).values()), None)
        hint = f"; to read a file such as {other_file}, give its path" if other_file else ""
        raise ValueError(f"the directory contains no .npy file{hint}")
    for name, file in files.items():
        try:
            yield name[: -len(".npy")], load_array(file)
        except ValueError as error:
            raise ValueError(f"{name} is {error}") from None


def _read_npz(path: Path) -> NamedValues:
    with zipfile.ZipFile(path) as archive:
        for member in archive.infolist():
            if member.file_size > 8 * MAX_VIDEO_FRAMES + 4096:
                raise ValueError(f"{member.filename} has over {MAX_VIDEO_FRAMES:,} scores")
            with archive.open(member) as file:
                yield member.filename.removesuffix(".npy"), np.lib.format.read_array(file)


def _read_json(path: Path) -> NamedValues:
    if path.stat().st_size > MAX_JSON_BYTES:
        raise ValueError(f"it exceeds the limit of {MAX_JSON_BYTES // 2**20} MiB for JSON")
    scores = json.loads(path.read_bytes(), object_pairs_hook=_reject_duplicate_keys)
    if not isinstance(scores, dict):
        raise ValueError("it is not an object whose keys are the videos' names")
    yield from scores.items()


def _reject_duplicate_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if duplicates := [key for key, count in Counter(key for key, _ in pairs).items() if count > 1]:
        raise ValueError(f"{duplicates[0]} is a duplicate key")
    return dict(pairs)
