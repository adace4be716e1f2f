"""Scores files that h5py still has open."""

import subprocess
import sys

import h5py
import pytest

from nova_vad.scoring.score_file import read_scores, write_scores

WRITER = """
import sys, h5py
with h5py.File(sys.argv[1], "w", libver=sys.argv[2]) as file:
    file["a"] = [1.0, 2.0]
    file.flush()
    print(flush=True)
    sys.stdin.read()
"""


@pytest.mark.parametrize("mode", ["r", "r+", "a", "w"])
@pytest.mark.parametrize("options", [{}, {"locking": False}, {"libver": "latest"}])
def test_a_file_that_is_open_in_this_process_is_read(tmp_path, mode, options):
    write_scores(tmp_path / "a.h5", {"a": [1, 2]})
    with h5py.File(tmp_path / "a.h5", mode, **options) as file:
        if mode != "r":
            file["unflushed"] = [3.0]
        curves = read_scores(tmp_path / "a.h5")
        assert {n: curves[n].tolist() for n in curves} == {n: file[n][()].tolist() for n in file}


@pytest.mark.parametrize("libver", ["earliest", "latest"])
def test_a_file_that_another_process_is_writing_is_read(tmp_path, libver):
    command = [sys.executable, "-c", WRITER, tmp_path / "a.h5", libver]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as writer:
        writer.stdout.readline()
        assert read_scores(tmp_path / "a.h5")["a"].tolist() == [1, 2]
