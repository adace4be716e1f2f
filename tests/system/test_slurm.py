"""The demo, with the real model in fast mode, through the shipped profile on a real Slurm."""

import json
import shlex
import shutil
import subprocess
import sys

import numpy as np
import pytest

from nova_vad.pipeline.configuration import load_settings
from nova_vad.resources import ROOT, SNAKEFILE
from nova_vad.scoring.score_file import read_scores
from support.guides import read_block

pytestmark = [
    pytest.mark.system,
    pytest.mark.skipif(not shutil.which("sbatch"), reason="needs a running Slurm"),
]
ON_SLURM = [
    *shlex.split(read_block("docs/guides/clusters.md", "--profile profiles/slurm"))[1:],
    *("--set-resources", "embed:gpu=0"),
    *("--slurm-no-account", "--slurm-status-command", "squeue", "--max-threads", "1"),
    *("--slurm-init-seconds-before-status-checks", "2", "--seconds-between-status-checks", "2"),
]


def run_demo(directory, *options):
    directory.mkdir()
    shutil.copytree(ROOT / "profiles/slurm", directory / "profiles/slurm")
    config = load_settings([], {"store": "store"}).model_dump(mode="json")
    config["datasets"]["demo"]["shards"] = 2
    config["encoder"]["frames"] = "fast"
    (directory / "config.yaml").write_text(json.dumps(config))
    process = subprocess.run(
        [sys.executable, "-m", "snakemake", "--snakefile", SNAKEFILE, *options],
        cwd=directory,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=1200,
    )
    assert process.returncode == 0, process.stdout
    return read_scores(directory / "results/demo/scores/surveillance.h5")


def test_the_demo_gives_the_local_scores(tmp_path):
    local = run_demo(tmp_path / "local", "--cores", "2")
    cluster = run_demo(tmp_path / "cluster", *ON_SLURM)
    jobs = subprocess.check_output(["squeue", "--states=CD", "-h", "-o", "%Z %k"], text=True)
    assert jobs.count(f"{tmp_path / 'cluster'} rule_embed") == 2
    assert (tmp_path / "cluster/results/demo/metrics.csv").exists()
    assert list(cluster) == list(local)
    for name in local:
        np.testing.assert_allclose(cluster[name], local[name], rtol=1e-4)
