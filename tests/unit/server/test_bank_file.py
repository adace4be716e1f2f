import os

import pytest

from nova_vad.resources import get_shipped_bank_path
from nova_vad.server.bank_file import (
    BankSaveError,
    is_shipped,
    read_exact_text,
    save_bank,
    save_copy,
)


def test_saving_follows_a_link_and_keeps_permissions_and_line_endings(tmp_path):
    target, link = tmp_path / "real.yaml", tmp_path / "link.yaml"
    target.write_bytes("\ufeffold\r\n".encode())
    target.chmod(0o640)
    os.utime(target, (1, 1))
    link.symlink_to(target)
    save_bank(link, read_exact_text(link), read_exact_text(link).replace("old", "new"))
    assert link.is_symlink() and target.read_bytes() == "\ufeffnew\r\n".encode()
    assert target.stat().st_mode & 0o777 == 0o640 and target.stat().st_mtime > 1


def test_a_concurrent_edit_is_not_overwritten(tmp_path):
    path = tmp_path / "bank.yaml"
    path.write_text("theirs")
    with pytest.raises(BankSaveError, match="changed elsewhere"):
        save_bank(path, "old", "mine")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["theirs"]


def test_a_deleted_file_is_not_recreated(tmp_path):
    with pytest.raises(BankSaveError, match="no longer exists"):
        save_bank(tmp_path / "bank.yaml", "old", "mine")
    assert not list(tmp_path.iterdir())


def test_a_copy_replaces_nothing(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "surveillance-edited.yaml").write_text("theirs")
    (tmp_path / "link.yaml").symlink_to(get_shipped_bank_path("surveillance"))
    copy = save_copy(get_shipped_bank_path("surveillance"), "mine")
    assert copy == tmp_path / "surveillance-edited-2.yaml" and copy.read_text() == "mine"
    assert (tmp_path / "surveillance-edited.yaml").read_text() == "theirs"
    assert is_shipped(tmp_path / "link.yaml") and not is_shipped(copy)
