"""The code of the suite `gpu`, on a CPU. Its figures are not asserted."""

import os
import subprocess
import sys

import pytest

from nova_vad.resources import ROOT

pytestmark = pytest.mark.system
ENVIRONMENT = {"CUDA_VISIBLE_DEVICES": "", "TORCHDYNAMO_DISABLE": "1", "TQDM_DISABLE": "1"}
TABLE_SCRIPT = """
import sys
from pathlib import Path
from benchmarks import gpu
clips = gpu.write_clips(Path(sys.argv[2]), clip_count=1, width=64, height=48, frame_count=20)
gpu.measure_table(sys.argv[1], {"240p": clips}, repeats=1, matrix_size=32)
"""


def run_python(*arguments):
    command, environment = [sys.executable, *arguments], os.environ | ENVIRONMENT
    return subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True)


def test_the_suite_refuses_to_run_without_a_gpu(tmp_path):
    process = run_python("-m", "benchmarks", "gpu", "--work", tmp_path / "work")
    assert process.returncode == 1 and "needs an NVIDIA GPU, but none is visible" in process.stderr
    assert not (tmp_path / "work").exists()


def test_the_table_has_both_baselines_and_the_matrix_rate(tiny_model, tmp_path):
    pytest.importorskip("decord")
    process = run_python("-c", TABLE_SCRIPT, tiny_model, tmp_path)
    assert process.returncode == 0, process.stderr
    for row_name in ("research loop", "expert baseline", "sparse", "full rate / matrix rate"):
        assert f"\n| {row_name} " in process.stdout
