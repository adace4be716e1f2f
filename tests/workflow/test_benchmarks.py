"""The benchmark command still runs. Its figures are not asserted."""

import json
import subprocess
import sys

import pytest

from nova_vad.resources import ROOT


def test_the_embedding_suite_times_the_baseline_and_both_modes(project, tiny_model, tmp_path):
    pytest.importorskip("decord")
    options = ["--videos", project.directory / "videos", "--model", tiny_model, "--work", tmp_path]
    command = [sys.executable, "-m", "benchmarks", "embedding", "--repeats", "1", *options]
    subprocess.run(command, cwd=ROOT, check=True)
    figures = json.loads((tmp_path / "embedding.json").read_text())
    assert figures["all"]["frames"] == 100
    assert {"baseline_fps", "full_ratio", "fast_ratio"} <= set(figures["videos"]["fight"])
