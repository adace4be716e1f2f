"""A failed write names the requested path. The failures are patched in, since root has none."""

import errno
import io
import os
import shutil
from pathlib import Path

import pytest

from nova_vad.errors import describe_error
from nova_vad.utils import files
from nova_vad.utils.files import copy_file, write_atomically, write_hdf5, write_text


def create_os_error(code, *filenames):
    return OSError(code, os.strerror(code), *filenames)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "events.csv"


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        (errno.EACCES, "Cannot access {}: Permission denied. Check the permissions"),
        (errno.EROFS, "Cannot write {}: Read-only file system. Choose a writable directory."),
        (errno.ENOSPC, "The disk or quota is full at {}. "),
        (errno.EDQUOT, "The disk or quota is full at {}. "),
    ],
)
def test_unwritable_directory(path, monkeypatch, code, expected):
    def raise_error(self, *_, **__):
        raise create_os_error(code, str(self))

    with monkeypatch.context() as patch:
        patch.setattr(Path, "open", raise_error)
        patch.setattr(Path, "unlink", raise_error)
        with pytest.raises(OSError, match=os.strerror(code)) as error_info:
            write_text(path, "text")
    assert describe_error(error_info.value).startswith(expected.format(path))


def test_disk_that_fills_up_during_the_write(path):
    with pytest.raises(OSError, match=f"No space left.*{path}"), write_atomically(path) as partial:
        partial.write_text("half")
        raise create_os_error(errno.ENOSPC)
    assert list(path.parent.iterdir()) == []


def test_failed_copy_names_the_destination_and_not_the_source(path, monkeypatch):
    def raise_error(source, destination):
        raise create_os_error(errno.ENOSPC, str(source), None, str(destination))

    monkeypatch.setattr(shutil, "copyfile", raise_error)
    with pytest.raises(OSError, match=f"No space left on device: '{path}'$"):
        copy_file(Path("source.csv"), path)


def test_failed_hdf5_write(path, monkeypatch):
    class FullFile(io.FileIO):
        def write(self, _):
            raise create_os_error(errno.ENOSPC)

    class DeferringFullFile(files._ErrorDeferringFile, FullFile):
        pass

    monkeypatch.setattr(files, "_ErrorDeferringFile", DeferringFullFile)
    with pytest.raises(OSError, match=f"No space left.*{path}"), write_hdf5(path) as file:
        file["scores"] = [1.0]


def test_failed_rename(path):
    path.mkdir()
    with pytest.raises(IsADirectoryError, match=f"Is a directory: '{path}'$"):
        write_text(path, "text")


def test_error_of_another_file_is_unchanged(path):
    with pytest.raises(FileNotFoundError, match=r"missing\.csv"):
        copy_file(path.with_name("missing.csv"), path)
