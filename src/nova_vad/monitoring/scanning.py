"""Find new and changed video files below a directory, at a cost that does not grow with its size.

inotify reports local writes at once. It misses other hosts' writes to a network share, so the
directory is also scanned, a few milliseconds at a time and with pauses that bound the CPU share.
"""

import logging
import os
import stat
import sys
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from nova_vad.datasets.search import SKIP_MARKER, is_skipped_name, strip_video_extension

if sys.platform == "linux":
    from inotify_simple import INotify, flags

SCAN_SLICE_S = 0.02
# The pause after a scan: at least these seconds, and this multiple of the scan's CPU time.
POLLING_PAUSE = 1.0, 10
NOTIFIED_PAUSE = 60.0, 1000  # while inotify misses nothing
# A directory without a change for this long is listed again only when its own mtime changes.
INACTIVE_AFTER_S = 3600
logger = logging.getLogger(__name__)


class FileChange(NamedTuple):
    """A file that may be new or modified. `is_closed` says that its writer has finished."""

    path: str
    is_closed: bool = False


class DirectoryScanner:
    """Reports the video files below one directory, skipping what `detect` skips.

    Args:
        root: The absolute directory.
        ignored_directory: A directory not to enter.
        is_known: Whether a file with this path and status has been reported.
    """

    def __init__(
        self, root: Path, ignored_directory: Path, is_known: Callable[[str, os.stat_result], bool]
    ) -> None:
        self.root = root
        self._ignored_directory, self._is_known = ignored_directory, is_known
        self._inotify = INotify() if sys.platform == "linux" else None
        self._watched_directories: dict[int, str] = {}
        self._inactive_directories: dict[str, tuple[int, list[tuple[str, bool]]]] = {}
        self._reported_problems: set[str] = set()
        self._is_notified = False
        self._scan: Iterator[list[str] | None] | None = None
        self._scan_cpu_s = self._next_scan_time = 0.0

    def close(self) -> None:
        """Release the inotify instance."""
        if self._inotify:
            self._inotify.close()

    def iter_files(self, directory: str | None = None) -> Iterator[tuple[str, os.stat_result]]:
        """Yield the path and status of each video file below `directory`, by default the root."""
        return filter(None, self._walk(directory or str(self.root), use_cache=False))

    def poll(self) -> list[FileChange]:
        """Return the changes since the last call. It scans for at most `SCAN_SLICE_S`."""
        changes = list(self._read_notifications())
        if time.monotonic() < self._next_scan_time:
            return changes
        self._scan = self._scan or self._scan_for_unknown_files()
        deadline, start_cpu_s = time.monotonic() + SCAN_SLICE_S, time.thread_time()
        while (paths := next(self._scan)) is None and time.monotonic() < deadline:
            pass
        self._scan_cpu_s += time.thread_time() - start_cpu_s
        if paths is not None:
            missed_paths = set(paths).difference(change.path for change in changes)
            self._is_notified &= not missed_paths
            min_pause_s, factor = NOTIFIED_PAUSE if self._is_notified else POLLING_PAUSE
            self._next_scan_time = time.monotonic() + max(min_pause_s, factor * self._scan_cpu_s)
            self._scan, self._scan_cpu_s = None, 0.0
            changes += map(FileChange, missed_paths)
        return changes

    def _scan_for_unknown_files(self) -> Iterator[list[str] | None]:
        """Yield None after each step, and then all paths at once, since they come in any order."""
        unknown_files = []
        for file in self._walk(str(self.root), use_cache=True):
            if file and not self._is_known(*file):
                unknown_files.append(file)
            yield None
        yield [path for path, status in unknown_files if not self._is_known(path, status)]

    def _read_notifications(self) -> Iterator[FileChange]:
        for event in self._inotify.read(timeout=0) if self._inotify else ():
            directory = self._watched_directories.get(event.wd)
            if event.mask & (flags.Q_OVERFLOW | flags.IGNORED):
                self._watched_directories.pop(event.wd, None)
                if event.mask & flags.Q_OVERFLOW or directory == str(self.root):
                    self._is_notified, self._next_scan_time = False, 0.0
            elif directory and event.name and not is_skipped_name(event.name):
                path = f"{directory}/{event.name}"
                if event.mask & flags.ISDIR:
                    yield from (FileChange(path) for path, _ in self.iter_files(path))
                elif strip_video_extension(event.name) != event.name:
                    self._is_notified = True
                    yield FileChange(path, is_closed=not event.mask & flags.CREATE)

    def _walk(self, top: str, use_cache: bool) -> Iterator[tuple[str, os.stat_result] | None]:
        """Yield each file, and None for any other step. No listing is held in memory."""
        # A link to an ancestor would include the siblings of the root.
        visited = {*map(str, self.root.resolve().parents), str(self._ignored_directory.resolve())}
        pending = deque([top])
        inactive_directories = {}
        while pending:
            directory = pending.popleft()
            resolved = os.path.realpath(directory)
            if directory != str(self.root) and (
                resolved in visited or os.path.lexists(f"{directory}/{SKIP_MARKER}")
            ):
                continue
            visited.add(resolved)
            try:
                modification_ns = Path(directory).stat().st_mtime_ns
                cached_ns, children = self._inactive_directories.get(directory, (None, []))
                is_inactive = use_cache and cached_ns == modification_ns
                if not is_inactive:
                    children, newest_s = [], modification_ns / 1e9
                    for file in self._list_directory(directory, children):
                        newest_s = max(newest_s, file[1].st_mtime if file else 0)
                        yield file
                    is_inactive = time.time() - newest_s > INACTIVE_AFTER_S
            except OSError as error:
                if directory == str(self.root) or not isinstance(error, FileNotFoundError):
                    self._report_problem(f"Cannot list {directory}: {error.strerror}.")
                continue
            if is_inactive:
                inactive_directories[directory] = modification_ns, children
            # Links are visited last, so a directory that is also reached directly has its name.
            for child, is_link in sorted(children):
                (pending.append if is_link else pending.appendleft)(child)
            yield None
        if use_cache:
            self._inactive_directories = inactive_directories

    def _list_directory(
        self, directory: str, children: list[tuple[str, bool]]
    ) -> Iterator[tuple[str, os.stat_result] | None]:
        """Yield the files, and append each subdirectory and whether it is a link to `children`."""
        with os.scandir(directory) as entries:
            self._watch_directory(directory)  # before the first read, so that no file is missed
            for entry in entries:
                file = None
                with suppress(OSError):  # deleted meanwhile, or a broken link
                    if is_skipped_name(entry.name):
                        pass
                    elif entry.is_dir():
                        children.append((entry.path, entry.is_symlink()))
                    elif strip_video_extension(entry.name) != entry.name:
                        status = entry.stat()
                        file = (entry.path, status) if stat.S_ISREG(status.st_mode) else None
                yield file

    def _watch_directory(self, directory: str) -> None:
        if self._inotify:
            try:
                mask = flags.CREATE | flags.CLOSE_WRITE | flags.MOVED_TO
                self._watched_directories[self._inotify.add_watch(directory, mask)] = directory
            except OSError as error:
                self._is_notified = False
                self._report_problem(
                    f"inotify failed below {self.root} ({error.strerror}), so new files are found "
                    "later. Raise the sysctl fs.inotify.max_user_watches."
                )

    def _report_problem(self, message: str) -> None:
        if message not in self._reported_problems:
            self._reported_problems.add(message)
            logger.warning("%s", message)
