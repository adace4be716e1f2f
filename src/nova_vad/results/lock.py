"""The lock that keeps two runs from writing to one results directory.

A run is many processes, on many nodes, and cluster file systems may have no locks or only local
ones. Each process therefore keeps a file that names its run, and refreshes its modification time.
"""

import atexit
import os
import socket
import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import TypedDict

import psutil

from nova_vad.errors import NovaError
from nova_vad.results.layout import ResultsLayout
from nova_vad.utils.files import read_json, write_json

HEARTBEAT_INTERVAL_S = 10
# NFS clients cache a file's attributes for up to 60 s.
LEASE_TIMEOUT_S = 90


class _Lease(TypedDict):
    run_id: str
    host: str
    process_scope: str
    pid: int
    process_start_s: float


def check_unlocked(layout: ResultsLayout, run_id: str) -> None:
    """Check that no other run writes to a results directory. Nothing is written.

    Args:
        layout: The results directory.
        run_id: The caller's run, whose own processes do not count.

    Raises:
        NovaError: A process of another run holds the lock.
    """
    for path in layout.work.locks_directory.glob("*.json"):
        with suppress(FileNotFoundError):  # released since the directory was listed
            lease: _Lease = read_json(path)
            if lease["run_id"] != run_id and _is_active(lease, path):
                raise NovaError(
                    f"Another run is writing to {layout.root.resolve()} (process {lease['pid']} on "
                    f"{lease['host']}). Wait for it, or choose another directory. The lock of a "
                    f"killed run of another user or host expires after {LEASE_TIMEOUT_S} s."
                )


@contextmanager
def acquire_lock(layout: ResultsLayout, run_id: str) -> Iterator[None]:
    """Lock a results directory for the duration of the block.

    Args:
        layout: The results directory.
        run_id: The run. Any number of its processes can hold the lock at once.

    Raises:
        NovaError: A process of another run holds the lock.
    """
    path = layout.work.locks_directory.absolute() / f"{uuid.uuid4().hex}.json"
    lease = _Lease(
        run_id=run_id,
        host=socket.gethostname(),
        process_scope=_get_process_scope(),
        pid=os.getpid(),
        process_start_s=psutil.Process().create_time(),
    )
    released = threading.Event()

    def refresh_lease() -> None:
        while not released.wait(HEARTBEAT_INTERVAL_S):
            with suppress(OSError):
                os.utime(path)

    # The file is written before the check, so that two runs can never both miss each other.
    write_json(path, lease)
    try:
        check_unlocked(layout, run_id)
        threading.Thread(target=refresh_lease, daemon=True).start()
        yield
    finally:
        released.set()
        with suppress(OSError):
            path.unlink()


@cache
def hold_lock_until_exit(layout: ResultsLayout, run_id: str) -> None:
    """Like `acquire_lock`, for the rest of the process, which covers the time between its jobs."""
    stack = ExitStack()
    stack.enter_context(acquire_lock(layout, run_id))
    atexit.register(stack.close)


def _is_active(lease: _Lease, path: Path) -> bool:
    """Whether the lease's process runs or, if it cannot be seen from here, refreshed it lately."""
    if lease["process_scope"] != _get_process_scope():
        return time.time() - path.stat().st_mtime < LEASE_TIMEOUT_S
    try:
        process = psutil.Process(lease["pid"])
        # The start time tells a reused process id apart.
        is_same_process = abs(process.create_time() - lease["process_start_s"]) < 2
        return is_same_process and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def _get_process_scope() -> str:
    """Equal for processes that can see each other, despite containers and `hidepid`."""
    pid_namespace = Path("/proc/self/ns/pid").resolve().name
    return f"{socket.gethostname()} {pid_namespace} {os.getuid()}"
