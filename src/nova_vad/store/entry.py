"""One video's embeddings as an immutable HDF5 file. docs/store.md specifies it."""

import io
import json
import math
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import h5py
import numpy as np
from numpy.typing import NDArray

from nova_vad.errors import NovaError
from nova_vad.method.arrays import Array, Indices
from nova_vad.settings import FrameMode
from nova_vad.store.names import get_frame_mode
from nova_vad.utils.array_registry import register_array
from nova_vad.utils.files import create_hdf5
from nova_vad.video.regions import Region
from nova_vad.video.timestamps import estimate_frame_rate

# Version 2 adds regions, sparse entries and motion windows. Other entries are written in version 1,
# so that earlier releases can share them.
FORMAT_VERSION = 2
# Recorded as provenance. Entries of an earlier decoder are checked against their video.
# Version 2 takes the frame rate from the timestamps; version 3 records the first frame's time.
DECODER_VERSION = 3
# A recorded rate within this relative tolerance of the measured one is used, so scores stay equal.
RATE_TOLERANCE = 0.03
CHUNK_ROWS = {"embeddings": 64, "frames": 512, "encoded": 512}
VERIFY_ROWS = 8192


class UnusableEntryError(NovaError):
    """An entry cannot be used now. Unless this is a `DamagedEntryError`, it must not be replaced.

    Args:
        message: The cause and its remedy.
        path: The entry's file.
    """

    def __init__(self, message: str, path: Path) -> None:
        super().__init__(message)
        self.path = path


class DamagedEntryError(UnusableEntryError):
    """An entry was read and its content is invalid. It may be replaced."""


class EmbeddedFrames(NamedTuple):
    """Consecutive rows of an entry: frame indices with their embeddings."""

    frames: Indices  # (n,)
    embeddings: Array  # (n, D)
    encoded: NDArray[np.bool_]  # (n,); False where a repeated frame reuses the previous row


class FastEmbeddings(np.ndarray):
    """The rows of a fast `entry`, typed so that no scorer treats them as one row per frame."""

    entry: Entry | None = None

    def __array_finalize__(self, source: object) -> None:
        self.entry = getattr(source, "entry", None)

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        return array[()] if return_scalar else super().__array_wrap__(array, context)


@dataclass(frozen=True)
class Entry:
    """One video's stored embeddings, which are read from disk on demand.

    Attributes:
        path: The entry's file.
        fps: The video's frame rate.
        times: The time in seconds of each of the video's frames, of shape (T,).
        frames: The ascending indices of the frames that have an embedding, of shape (N,).
        encoded: False where a repeated frame reuses the previous row, of shape (N,).
        provenance: How the entry was created; docs/store.md lists the keys.
        recorded_fps: The stored frame rate. In older entries it is the header's, and can be wrong.
        pixel_changes: In a sparse entry, the pixel differences at each sample, of shape (S, K).
        windows: In the second view, each row's x, y, width and height in pixels, of shape (N, 4).
    """

    path: Path
    fps: float
    times: Array
    frames: Indices
    encoded: NDArray[np.bool_]
    provenance: dict[str, Any]
    recorded_fps: float
    pixel_changes: Array | None = None
    windows: Indices | None = None

    @property
    def frame_count(self) -> int:
        """The number of frames in the video, T."""
        return len(self.times)

    @property
    def is_fast(self) -> bool:
        """Whether the entry holds only some frames, as in fast and sparse mode."""
        return self.frame_mode != "full"

    @property
    def is_sparse(self) -> bool:
        """Whether the entry holds one frame per sample."""
        return self.frame_mode == "sparse"

    @property
    def frame_mode(self) -> FrameMode:
        """The `encoder.frames` with which the entry was written."""
        return get_frame_mode(self.provenance["selection"])

    @property
    def region(self) -> Region:
        """The crop and masks that were applied to the frames."""
        return Region.from_json(self.provenance.get("region"))

    @property
    def embeddings(self) -> Array:
        """Unit vectors in fp32, one for each of `frames`, of shape (N, D)."""
        if len(self.frames) == self.frame_count:
            return self.read(self.frames)
        rows = self.read(self.frames).view(FastEmbeddings)
        rows.entry = self
        register_array(rows, str(self.path))  # `np.asarray` and `np.save` drop the subclass
        return rows

    def read(self, frames: Indices) -> Array:
        """Read the embeddings of some frames.

        Args:
            frames: Ascending frame indices, of shape (n,).

        Returns:
            Unit vectors in fp32, of shape (n, D).

        Raises:
            NovaError: If the entry lacks one of `frames`.
            UnusableEntryError: If the file is unreadable or damaged.
        """
        rows = np.minimum(np.searchsorted(self.frames, frames), len(self.frames) - 1)
        if (is_missing := self.frames[rows] != frames).any():
            raise NovaError(
                f"Frame {frames[is_missing.argmax()]} is missing from {self.path}, which holds "
                "only some frames. Set `encoder.frames: full`."
            )
        first_row, last_row = rows[0], rows[-1]
        with _open_entry_file(self.path) as file:
            stored = file["embeddings"][first_row : last_row + 1]
            embeddings = stored[rows - first_row].astype(np.float32)
            norms = np.sqrt(np.einsum("nd,nd->n", embeddings, embeddings))
            if not np.allclose(norms, 1, atol=0.01):  # a zeroed chunk passes its checksum
                raise ValueError("some embeddings do not have unit length")
        embeddings /= norms[:, None]
        return embeddings

    def verify(self) -> None:
        """Read all embeddings, to check their checksums and their norms.

        Raises:
            UnusableEntryError: If the file is unreadable or damaged.
        """
        for start in range(0, len(self.frames), VERIFY_ROWS):
            self.read(self.frames[start : start + VERIFY_ROWS])


def read_entry(path: Path, fps: float | None = None) -> Entry:
    """Read everything of an entry but its embeddings.

    The times of an entry from before decoder version 3 always start at 0. `read_video_entry`
    corrects them from the video.

    Args:
        path: The entry's file.
        fps: The frame rate of a frame directory, which has no timestamps. Ignored for a video file.

    Returns:
        The entry.

    Raises:
        UnusableEntryError: If the file is unreadable; `DamagedEntryError` if it is invalid.
        NovaError: If the file has a newer format version.
    """
    with _open_entry_file(path) as file:
        if (version := int(file.attrs["format_version"])) > FORMAT_VERSION:
            raise NovaError(
                f"{path} is in store format {version}, and this nova-vad reads up to "
                f"{FORMAT_VERSION}. Upgrade nova-vad, or use another store. The file is untouched."
            )
        times, frames, encoded = (file[name][()] for name in ("times", "frames", "encoded"))
        provenance, recorded_fps = json.loads(file.attrs["provenance"]), float(file.attrs["fps"])
        if file.attrs["key"].decode() != path.stem:
            raise ValueError("its name is not the key that it records")
        if not (
            len(times) == file.attrs["frame_count"]
            and 0 < len(frames) == len(encoded) == len(file["embeddings"])
            and (np.diff(frames, prepend=-1, append=len(times)) > 0).all()
            and (np.diff(times, prepend=0) >= 0).all()
        ):
            raise ValueError("its frames, times and embeddings do not agree")
        times += file.attrs.get("start_time", 0.0)
        selection = provenance.get("selection", "full")
        pixel_changes = _read_pixel_changes(file) if selection.startswith("sparse") else None
        windows = _read_windows(file) if selection.startswith("window") else None
    if fps and provenance.get("image_folder"):
        times, recorded_fps = np.arange(len(times)) / fps, float(fps)
    fps = estimate_frame_rate(times, recorded_fps)
    if math.isclose(recorded_fps, fps, rel_tol=RATE_TOLERANCE):
        fps = recorded_fps
    encoded = encoded.astype(bool)
    return Entry(
        path, fps, times, frames, encoded, provenance, recorded_fps, pixel_changes, windows
    )


def _read_pixel_changes(file: h5py.File) -> Array:
    pixel_changes: Array = file["pixel_changes"][()]
    if pixel_changes.ndim != 2 or not np.isfinite(pixel_changes).all():
        raise ValueError("`pixel_changes` is not a matrix of finite numbers")
    return pixel_changes


def _read_windows(file: h5py.File) -> Indices:
    windows: Indices = file["windows"][()]
    if windows.shape != (len(file["frames"]), 4) or (windows < (0, 0, 1, 1)).any():
        raise ValueError("`windows` does not hold one rectangle per embedding")
    return windows


class _WatchedFile(io.FileIO):
    """Records an I/O error, which HDF5 would report in the same way as invalid content."""

    error: OSError | None = None

    def readinto(self, buffer: Any) -> int:
        """Fill `buffer` and return the byte count. An `OSError` is stored in `error`."""
        remaining = memoryview(buffer).cast("B")
        try:
            while remaining and (count := super().readinto(remaining)):
                remaining = remaining[count:]
        except OSError as error:
            self.error = error
        return len(buffer) - len(remaining)


@contextmanager
def _open_entry_file(path: Path) -> Iterator[h5py.File]:
    """Read through a Python file, so that HDF5 takes no lock and shares no state."""
    try:
        with _WatchedFile(path) as raw_file:
            try:
                with h5py.File(raw_file, "r") as file:
                    yield file
            finally:
                if raw_file.error:
                    raise raw_file.error
    except (OSError, KeyError, ValueError, TypeError, RuntimeError) as error:
        if not (code := getattr(error, "errno", None)):
            raise DamagedEntryError(f"The store entry {path} is damaged: {error}", path) from error
        remedy = "Ask its owner to share it" if isinstance(error, PermissionError) else "Try again"
        raise UnusableEntryError(
            f"The store entry {path} cannot be read: {os.strerror(code)}. {remedy}.", path
        ) from error


def write_entry(
    path: Path,
    key: str,
    fps: float,
    times: Array,
    rows: Iterable[EmbeddedFrames],
    provenance: dict[str, Any],
    *,
    pixel_changes: Array | None = None,
    windows: Indices | None = None,
) -> None:
    """Write an entry. The caller publishes the file atomically.

    Args:
        path: The file to create.
        key: The entry's final file name, without `.h5`.
        fps: The video's frame rate.
        times: The time in seconds of each of the video's frames, of shape (T,).
        rows: The embeddings in frame order. They are streamed, so memory use stays constant.
        provenance: JSON-serialisable; docs/store.md lists the keys.
        pixel_changes: `Entry.pixel_changes`, which a sparse entry requires.
        windows: `Entry.windows`, which an entry of motion windows requires.

    Raises:
        OSError: If the file cannot be written.
    """
    # HDF5 1.10's layout checksums its metadata; fixed-length text stays under those checksums.
    with create_hdf5(path, libver=("v110", "v110")) as file:
        for frames, embeddings, encoded in rows:
            _append_rows(file, "frames", frames.astype(np.int64))
            _append_rows(file, "embeddings", embeddings.astype(np.float16))
            _append_rows(file, "encoded", encoded.astype(np.uint8))
        # Readers of format 1 may rely on `times` starting at 0.
        start_time = float(times[0])
        relative_times = np.asarray(times, np.float64) - start_time
        file.create_dataset("times", data=relative_times, fletcher32=True)
        if pixel_changes is not None:
            file.create_dataset("pixel_changes", data=pixel_changes, dtype="f4", fletcher32=True)
        if windows is not None:
            file.create_dataset("windows", data=windows, dtype="i4", fletcher32=True)
        is_version_1 = pixel_changes is None and windows is None and "region" not in provenance
        file.attrs.update(
            format_version=1 if is_version_1 else FORMAT_VERSION,
            key=np.bytes_(key),
            frame_count=len(times),
            fps=fps,
            start_time=start_time,
            provenance=np.bytes_(json.dumps(provenance)),
        )


def _append_rows(file: h5py.File, name: str, rows: np.ndarray) -> None:
    if name in file:
        file[name].resize(len(file[name]) + len(rows), axis=0)
        file[name][-len(rows) :] = rows
    else:
        chunk_shape, max_shape = (CHUNK_ROWS[name], *rows.shape[1:]), (None, *rows.shape[1:])
        file.create_dataset(
            name, data=rows, maxshape=max_shape, chunks=chunk_shape, fletcher32=True
        )
