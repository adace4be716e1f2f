"""The lock of a results directory."""

import os
import subprocess
import sys
import time

import pytest

from nova_vad.errors import NovaError
from nova_vad.results import lock
from nova_vad.results.layout import ResultsLayout
from nova_vad.results.lock import acquire_lock, check_unlocked

HOLDER = """
import sys
from pathlib import Path
from nova_vad.results.layout import ResultsLayout
from nova_vad.results.lock import acquire_lock
with acquire_lock(ResultsLayout(Path(sys.argv[1])), "first"):
    print(flush=True)
    sys.stdin.read()
"""


@pytest.fixture
def layout(tmp_path):
    return ResultsLayout(tmp_path)


def test_one_run_shares_the_lock_and_another_waits_for_its_release(layout):
    with (
        acquire_lock(layout, "first"),
        acquire_lock(layout, "first"),
        pytest.raises(NovaError, match=f"Another run is writing to {layout.root}"),
        acquire_lock(layout, "second"),
    ):
        pass
    with acquire_lock(layout, "second"):
        assert len(list(layout.work.locks_directory.iterdir())) == 1


def test_the_lock_ends_with_a_killed_process(layout):
    command = [sys.executable, "-c", HOLDER, layout.root]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        holder.stdout.readline()
        with pytest.raises(NovaError, match=f"process {holder.pid}"):
            check_unlocked(layout, "second")
        holder.kill()
    check_unlocked(layout, "second")


def test_the_lock_of_another_host_expires_unless_it_is_refreshed(layout, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("socket.gethostname", lambda: "node17")
        lease = acquire_lock(layout, "first")
        lease.__enter__()
    with pytest.raises(NovaError, match="on node17"):
        check_unlocked(layout, "second")
    (path,) = layout.work.locks_directory.iterdir()
    expired = time.time() - lock.LEASE_TIMEOUT_S - 1
    os.utime(path, (expired, expired))
    check_unlocked(layout, "second")
    lease.__exit__(None, None, None)


def test_a_held_lock_is_refreshed(layout, monkeypatch):
    monkeypatch.setattr(lock, "HEARTBEAT_INTERVAL_S", 0.01)
    with acquire_lock(layout, "first"):
        (path,) = layout.work.locks_directory.iterdir()
        os.utime(path, (0, 0))
        for _ in range(1000):
            if path.stat().st_mtime:
                break
            time.sleep(0.01)
        assert path.stat().st_mtime
