"""An I/O error does not mark an entry as damaged; only invalid content does."""

import errno
import io
import itertools
import os
from pathlib import Path

import h5py
import pytest

from nova_vad.store import entry as entry_module
from nova_vad.store.entry import UnusableEntryError, read_entry
from nova_vad.store.maintenance import find_removable_files, inspect_entry

ENTRY_FILE_CLASS = entry_module._WatchedFile


def fail_reads(monkeypatch, path, code, after=0):
    """Make reads of `path` fail with errno `code` from read `after` on. Return the read counter."""
    reads = itertools.count()

    class Disk(io.FileIO):
        def readinto(self, buffer):
            if path.samefile(self.name) and next(reads) >= after:
                raise OSError(code, os.strerror(code))
            return super().readinto(buffer)

    failing = type("Failing", (ENTRY_FILE_CLASS, Disk), {})
    monkeypatch.setattr(entry_module, "_WatchedFile", failing)
    return reads


@pytest.mark.parametrize("code", [errno.EIO, errno.ESTALE, errno.EACCES])
def test_failure_of_any_one_read_is_not_damage(embed, store, video, monkeypatch, code):
    path = embed(video)
    reads = fail_reads(monkeypatch, path, code, after=10**6)
    assert inspect_entry(path)[0] == "sound"
    count = next(reads)
    assert count > 5
    for after in range(count):
        fail_reads(monkeypatch, path, code, after)
        state, error_message = inspect_entry(path)
        assert (state, os.strerror(code) in error_message) == ("unchecked", True)
        assert not list(find_removable_files(store, []))


def test_deleted_entry_is_not_damaged(embed, video):
    entry = read_entry(embed(video))
    entry.path.unlink()
    assert inspect_entry(entry.path)[0] == "unchecked"
    with pytest.raises(UnusableEntryError, match="No such file"):
        entry.verify()


@pytest.mark.parametrize("mode", ["r", "r+"])
def test_entry_that_is_open_in_h5py_is_not_damaged(embed, store, video, mode):
    path = embed(video)
    path.chmod(0o644)
    with h5py.File(path, mode):
        assert inspect_entry(path)[0] == "sound"
        assert embed(video, "second") == path


@pytest.mark.parametrize("does_lstat_fail", [False, True])
def test_unreadable_entry_is_retained_and_gets_one_copy(
    embed, store, video, monkeypatch, does_lstat_fail
):
    path = embed(video)
    before = path.stat().st_ino
    fail_reads(monkeypatch, path, errno.EIO)

    def mock_lstat(self):
        if self == path and does_lstat_fail:
            raise OSError(errno.ESTALE, os.strerror(errno.ESTALE))
        return os.lstat(self)

    monkeypatch.setattr(Path, "lstat", mock_lstat)
    second_copy = embed(video, "second")
    assert embed(video, "third") == second_copy
    assert store.list_entries() == sorted([path, second_copy])
    assert (path.stat().st_ino, second_copy.stem) == (before, f"{path.stem}+2")
    assert read_entry(second_copy).frame_count == 40
