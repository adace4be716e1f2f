"""Other Unix users and a full disk."""

import json
import os
import shutil
import stat
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from nova_vad.encoder.weights import write_weights
from nova_vad.resources import ROOT
from nova_vad.store.entry import read_entry
from nova_vad.utils.files import compute_file_digest
from support.videos import write_video

pytestmark = [pytest.mark.system, pytest.mark.skipif(os.geteuid() != 0, reason="needs root")]
FIRST_UID, SECOND_UID, LAB_GID = 61001, 61002, 61000


@pytest.fixture
def lab(tiny_weights):
    """A directory that every user can enter, unlike pytest's second_copy."""
    directory = Path(tempfile.mkdtemp())
    directory.chmod(0o755)
    write_weights(directory / "encoder.json", tiny_weights)
    for seed, name in enumerate("abc"):
        write_video(directory / f"{name}.mp4", 10, seed=seed).chmod(0o644)
    (directory / "store").mkdir()
    os.chown(directory / "store", 0, LAB_GID)
    yield directory
    shutil.rmtree(directory)


def embed_as(user, lab, names):
    script = [sys.executable, "-P", ROOT / "tests/support/as_user.py", str(user), str(LAB_GID)]
    paths = ["encoder.json", "store", f"lookup-{user}", *(f"{name}.mp4" for name in names)]
    output = subprocess.check_output([*script, *(lab / path for path in paths)], text=True)
    return json.loads(output.splitlines()[-1])


@pytest.mark.parametrize("mode", [0o2770, 0o770])
def test_second_user_reuses_entries_and_adds_new_ones(lab, mode):
    (lab / "store").chmod(mode)
    first, second = embed_as(FIRST_UID, lab, "a"), embed_as(SECOND_UID, lab, "ab")
    assert second["a"] == first["a"]
    assert [Path(second[name]).stat().st_uid for name in "ab"] == [FIRST_UID, SECOND_UID]
    for path in (lab / "store").rglob("*"):
        assert path.stat().st_gid == LAB_GID
        assert not path.stat().st_mode & stat.S_IRWXO


@pytest.mark.parametrize("mode", [0o2770, 0o3770])
def test_another_users_private_entry_is_copied_and_not_modified(lab, mode):
    (lab / "store").chmod(mode)
    private = Path(embed_as(FIRST_UID, lab, "a")["a"])
    private.chmod(0o400)
    before = private.stat()
    second_copy = Path(embed_as(SECOND_UID, lab, "ab")["a"])
    assert (second_copy.stem, second_copy.stat().st_uid) == (f"{private.stem}+2", SECOND_UID)
    assert private.stat() == before


def test_damaged_entry_under_the_sticky_bit_gets_a_copy(lab):
    (lab / "store").chmod(0o3770)
    damaged = Path(embed_as(FIRST_UID, lab, "a")["a"])
    os.truncate(damaged, 100)
    assert read_entry(Path(embed_as(SECOND_UID, lab, "a")["a"])).frame_count == 10


def test_read_only_store_serves_what_it_holds(lab):
    (lab / "store").chmod(0o770)
    first = embed_as(FIRST_UID, lab, "a")
    (lab / "store").chmod(0o550)
    assert embed_as(SECOND_UID, lab, "a") == first
    assert "is not writable" in embed_as(SECOND_UID, lab, "ac")["error"]


@pytest.mark.parametrize("full", ["store", "results"])
def test_full_disk_is_reported_and_corrupts_no_entry(project, full):
    disk = project.directory / full
    disk.mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=20m", "tmpfs", disk], check=True)
    try:
        project.run()
        before = {path: compute_file_digest(path) for path in project.list_entries()}
        write_video(project.directory / "videos/calm.mp4", 3000, seed=3)
        (disk / "filler").write_bytes(bytes(shutil.disk_usage(disk).free - 16_384))
        output = project.run(ok=False).output
        assert "Make room" in output
        assert all(compute_file_digest(path) == digest for path, digest in before.items())
        for path in project.list_entries():
            read_entry(path).verify()

        (disk / "filler").unlink()
        project.run()
        assert len(project.read_scores()["calm"]) == 3000
    finally:
        subprocess.run(["umount", disk], check=True)
