"""The lab-wide store directory: the paths, permissions and locks of its files."""

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import filelock

from nova_vad.errors import NovaError
from nova_vad.store.names import (
    ENTRY_SUFFIX,
    Checkpoint,
    build_checkpoint_name,
    build_checkpoint_pattern,
    build_entry_name,
    parse_checkpoint_name,
    parse_entry_name,
)
from nova_vad.utils.files import write_atomically

MAX_COPIES = 100
LOCK_TIMEOUT_S = 600  # a lock holder that saves no checkpoint for this long is considered hung


def is_unused_path(path: Path) -> bool:
    """Check that no file has a path, without mistaking an I/O error for absence.

    Args:
        path: The path to check. A symbolic link is not followed.

    Returns:
        True only if the file system reports that `path` does not exist.
    """
    try:
        path.lstat()
    except OSError as error:
        return isinstance(error, FileNotFoundError)
    return False


class Store:
    """A directory of entries that several users and processes share.

    Args:
        root: The directory. It need not exist.

    Attributes:
        partial: Holds checkpoints and temporary files.
        lock_directory: Holds one lock file per video and encoder.
    """

    def __init__(self, root: Path) -> None:
        self.root = root
        self.staging_directory = root / "partial"
        self.lock_directory = root / "claims"

    def get_entry_path(self, entry_key: str, copy_number: int = 1) -> Path:
        """Locate an entry, whether or not it exists.

        Args:
            entry_key: The result of `build_entry_key`.
            copy_number: Counts from 1.

        Returns:
            The entry's path.
        """
        return self.root / build_entry_name(entry_key, copy_number)

    def iter_copy_paths(self, entry_key: str) -> Iterator[Path]:
        """Enumerate an entry's copies. A user who cannot read one copy writes the next.

        Args:
            entry_key: The result of `build_entry_key`.

        Yields:
            The path of each copy, up to and including the first unused path.
        """
        for copy_number in range(1, MAX_COPIES + 1):
            path = self.get_entry_path(entry_key, copy_number)
            yield path
            if is_unused_path(path):
                return

    def list_entries(self, prefix: str = "") -> list[Path]:
        """List the files that are named like entries, without opening them.

        Args:
            prefix: A video ID to filter by.

        Returns:
            The sorted paths.
        """
        return sorted(filter(parse_entry_name, self.root.glob(f"{prefix}*{ENTRY_SUFFIX}")))

    def get_checkpoint_path(self, entry_key: str, start: int, stop: int) -> Path:
        """Locate a checkpoint, whether or not it exists.

        Args:
            entry_key: The key of the unfinished entry.
            start: The first frame index that the checkpoint covers.
            stop: The frame index after its last.

        Returns:
            The checkpoint's path.
        """
        return self.staging_directory / build_checkpoint_name(entry_key, start, stop)

    def get_lock_path(self, video_key: str) -> Path:
        """Return the lock file of a video and an encoder, whether or not it exists."""
        return self.lock_directory / f"{video_key}.lock"

    def list_checkpoints(self, entry_key: str) -> list[Checkpoint]:
        """List the checkpoints of an unfinished entry, without opening them.

        Args:
            entry_key: The key of the unfinished entry.

        Returns:
            The checkpoints, sorted by frame range. Those of different runs may overlap.
        """
        paths = self.staging_directory.glob(f"{entry_key}.*")
        return sorted(filter(None, map(parse_checkpoint_name, paths)))

    def prepare_to_write(self) -> None:
        """Create the store and its subdirectories if they are missing.

        Raises:
            NovaError: If `root` is not a directory, or is not writable.
        """
        try:
            self.root.mkdir(0o775, parents=True, exist_ok=True)
        except (FileExistsError, NotADirectoryError) as error:
            raise NovaError(
                f"The store {self.root} is not a directory. Correct `store`."
            ) from error
        except OSError:
            pass  # reported below
        if os.access(self.root, os.W_OK):
            for directory in (self.staging_directory, self.lock_directory):
                directory.mkdir(exist_ok=True)
                self._copy_root_permissions(directory, 0o7777)
        if not (os.access(self.root, os.W_OK) and os.access(self.staging_directory, os.W_OK)):
            raise NovaError(
                f"The store {self.root} has no entry for some videos, and is not writable. "
                "Ask for write access, or set `store` to a writable directory."
            )

    def can_replace(self, path: Path) -> bool:
        """Check whether the sticky bit of `root` permits replacing a file.

        Args:
            path: An existing entry.

        Returns:
            False if the sticky bit is set and another user owns `path`.
        """
        return not self.root.stat().st_mode & stat.S_ISVTX or path.stat().st_uid == os.geteuid()

    @contextmanager
    def publish_file(self, path: Path) -> Iterator[Path]:
        """Write a read-only file atomically, with the store's group and permissions.

        Args:
            path: The destination, inside the store.

        Yields:
            A temporary path, renamed to `path` if the `with` block succeeds.
        """
        with write_atomically(path, staging_directory=self.staging_directory) as temporary_path:
            temporary_path.touch(0o600)
            yield temporary_path
            self._copy_root_permissions(temporary_path, 0o444)

    @contextmanager
    def acquire_lock(self, video_key: str, wait: bool = False) -> Iterator[bool]:
        """Hold an advisory lock on a video, which the kernel releases if this process dies.

        Args:
            video_key: Identifies the video and the encoder.
            wait: Whether to wait up to `LOCK_TIMEOUT_S` for the lock.

        Yields:
            False if another process holds the lock for `video_key`. True otherwise, and also if
            the file system has no locks or the holder saved no checkpoint during the wait.
        """
        path = self.get_lock_path(video_key)
        mode = 0o600 | self.root.stat().st_mode & 0o666
        lock = filelock.FileLock(path, mode=mode, fallback_to_soft=False)
        checkpoint_pattern = build_checkpoint_pattern(video_key)
        initial_checkpoints = set(self.staging_directory.glob(checkpoint_pattern))
        can_proceed = True
        try:
            lock.acquire(LOCK_TIMEOUT_S if wait else 0, poll_interval=0.5)
            self._copy_root_permissions(path, 0o666)
        except filelock.Timeout:
            checkpoints = self.staging_directory.glob(checkpoint_pattern)
            can_proceed = wait and set(checkpoints) == initial_checkpoints
        except OSError, NotImplementedError:
            pass
        try:
            yield can_proceed
        finally:
            lock.release()

    def _copy_root_permissions(self, path: Path, mode_mask: int) -> None:
        """Give `path` the group of `root`, and those of its mode bits that are in `mode_mask`."""
        root_status = self.root.stat()
        with suppress(OSError):  # this user is not in the group, or does not own `path`
            os.chown(path, -1, root_status.st_gid)
        with suppress(OSError):
            path.chmod((root_status.st_mode | stat.S_IRWXU) & mode_mask)
