"""Digests, file signatures and atomic writes."""

import errno
import hashlib
import io
import json
import os
import shutil
import uuid
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager, suppress
from functools import wraps
from pathlib import Path
from typing import Any

import h5py

TEMPORARY_SUFFIX = ".tmp"
WRITE_ERRNOS = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS)


def compute_file_digest(path: Path) -> str:
    """Hash a file's content.

    Args:
        path: The file.

    Returns:
        The SHA-256 digest, as 64 hexadecimal digits.

    Raises:
        OSError: If the file cannot be read.
    """
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def compute_digest(value: object) -> str:
    """Hash a value, independently of the order of its dict keys.

    Args:
        value: A JSON-serializable value.

    Returns:
        The first 16 hexadecimal digits of the SHA-256 digest.
    """
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


def get_file_signature(path: Path) -> list[int]:
    """Return metadata that changes whenever a file's content may have changed.

    Args:
        path: The file, which is not read.

    Returns:
        Its size, mtime and ctime. The ctime detects a replacement that preserves the other two.

    Raises:
        OSError: If the file does not exist or is inaccessible.
    """
    stat_result = path.stat()
    return [stat_result.st_size, stat_result.st_mtime_ns, stat_result.st_ctime_ns]


def memoize_last_call[Value](function: Callable[..., Value]) -> Callable[..., Value]:
    """Memoize the last call by its arguments and file signatures.

    Stages that share a process read the same files in turn. They must not mutate the result.

    Args:
        function: Takes hashable positional arguments. Each `Path` among them must exist.

    Returns:
        The memoized function.
    """
    cache: dict[object, Value] = {}

    @wraps(function)
    def call_memoized(*arguments: Hashable) -> Value:
        paths = (argument for argument in arguments if isinstance(argument, Path))
        key = (arguments, *((path.stat().st_ino, *get_file_signature(path)) for path in paths))
        if (value := cache.get(key)) is None:
            cache.clear()
            cache[key] = value = function(*arguments)
        return value

    return call_memoized


@contextmanager
def report_write_errors_as(path: Path, temporary_path: Path | None = None) -> Iterator[None]:
    """Set the file name of the write errors that the block raises.

    Args:
        path: The file that the block writes, as the user knows it.
        temporary_path: Another name of that file, which errors must not show.

    Yields:
        Nothing.

    Raises:
        OSError: With `filename=path`, if the original named `temporary_path`, or was a write
            error without a file name. Other errors are unchanged.
    """
    try:
        yield
    except OSError as error:
        names = {str(name) for name in (error.filename, error.filename2) if name}
        if str(temporary_path) in names or (not names and error.errno in WRITE_ERRNOS):
            raise OSError(error.errno, error.strerror, str(path)) from error
        raise


@contextmanager
def write_atomically(path: Path, staging_directory: Path | None = None) -> Iterator[Path]:
    """Yield a temporary path, and rename it to `path` if the block succeeds.

    Args:
        path: The output file. Missing parent directories are created.
        staging_directory: For the temporary file, on the same file system. Default: beside `path`.

    Yields:
        The path at which the block must create the file.

    Raises:
        OSError: If the file cannot be written. It names `path`, never the temporary file.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary_path = (staging_directory or path.parent) / f".{uuid.uuid4().hex}{TEMPORARY_SUFFIX}"
    try:
        with report_write_errors_as(path, temporary_path):
            yield temporary_path
            with temporary_path.open("rb") as file:
                os.fsync(file.fileno())
            temporary_path.replace(path)
    finally:
        with suppress(OSError):  # on a read-only mount, this fails even if there is no such file
            temporary_path.unlink()


def write_text(path: Path, text: str) -> None:
    """Write a UTF-8 file atomically.

    Args:
        path: The output file.
        text: The content. Its line endings are not translated.

    Raises:
        OSError: If the file cannot be written.
    """
    with write_atomically(path) as temporary_path:
        temporary_path.write_text(text, encoding="utf-8", newline="")


def copy_file(source: Path, path: Path) -> None:
    """Copy a file's content atomically.

    Args:
        source: The input file.
        path: The output file.

    Raises:
        OSError: If `source` cannot be read or `path` cannot be written.
    """
    with write_atomically(path) as temporary_path:
        shutil.copyfile(source, temporary_path)


def write_json(path: Path, value: object) -> None:
    """Write a JSON file atomically.

    Args:
        path: The output file.
        value: A JSON-serializable value.

    Raises:
        ValueError: If `value` contains NaN or infinity.
        OSError: If the file cannot be written.
    """
    write_text(path, json.dumps(value, indent=1, allow_nan=False) + "\n")


def read_json(path: Path) -> Any:
    """Read a JSON file.

    Args:
        path: The file.

    Returns:
        The decoded value.

    Raises:
        ValueError: If the content is not JSON.
        OSError: If the file cannot be read.
    """
    return json.loads(path.read_bytes())


def read_hdf5(path: Path) -> h5py.File:
    """Open an HDF5 file without HDF5's locking, which fails on many NFS and Lustre mounts.

    Args:
        path: The file.

    Returns:
        The read-only file, which the caller must close.

    Raises:
        OSError: If the file cannot be read or is not HDF5.
    """
    return h5py.File(path, "r", locking=False)


class _ErrorDeferringFile(io.FileIO):
    """Hides write errors from HDF5, which ignores some of them and crashes on others."""

    error: OSError | None = None

    def write(self, data: Any) -> int:
        remaining = memoryview(data).cast("B")
        size = len(remaining)
        while remaining and not self.error:
            try:
                remaining = remaining[super().write(remaining) :]
            except OSError as error:
                self.error = error
        return size

    def truncate(self, size: int | None = None) -> int:
        return 0 if self.error else super().truncate(size)


@contextmanager
def create_hdf5(path: Path, **options: Any) -> Iterator[h5py.File]:
    """Create an HDF5 file without locking, and report its write errors reliably.

    Args:
        path: The output file, which is written in place.
        **options: Keyword arguments of `h5py.File`.

    Yields:
        The writable file.

    Raises:
        OSError: On leaving the block, if any write failed, for example on a full disk.
    """
    with _ErrorDeferringFile(path, "w+") as raw_file:
        try:
            with h5py.File(raw_file, "w", **options) as file:
                yield file
        finally:
            if raw_file.error:
                raise OSError(raw_file.error.errno, raw_file.error.strerror, str(path))


@contextmanager
def write_hdf5(path: Path) -> Iterator[h5py.File]:
    """Write an HDF5 file atomically.

    Args:
        path: The output file.

    Yields:
        The writable file.

    Raises:
        OSError: If the file cannot be written.
    """
    with write_atomically(path) as temporary_path, create_hdf5(temporary_path) as file:
        yield file


def truncate_file_name(name: str, suffix: str) -> str:
    """Append a suffix to a relative path, within the file name limit of 255 bytes.

    Args:
        name: A relative path with `/` as its separator.
        suffix: The extension, with its dot.

    Returns:
        `name + suffix`. A last component that is too long is truncated and gets a digest.
    """
    directory, slash, basename = name.rpartition("/")
    if len(os.fsencode(basename + suffix)) > 255:
        prefix = os.fsencode(basename)[:200].decode(errors="ignore")
        basename = f"{prefix}-{compute_digest(basename)}"
    return directory + slash + basename + suffix
