"""The command line and the Python API."""

import csv
import json
import os
import subprocess
import sys

import numpy as np
import pytest

import nova_vad
from nova_vad.embedding.embedder import Embedder
from nova_vad.embedding.lookup_cache import LookupCache
from nova_vad.scoring.score_file import read_scores, write_scores
from nova_vad.store.directory import Store
from nova_vad.store.spec import EmbeddingSpec
from nova_vad.utils.yaml_files import read_yaml
from support import commands
from support.project import BANK
from support.videos import write_video

ODD = "-a b#=,{c}'d\".v1.2 видео"


def get_output(directory, *arguments, status=0):
    process = commands.run_cli(directory, *arguments, status=status)
    return process.stderr if status and process.stderr else process.stdout


def test_help_imports_nothing_heavy():
    code = "import sys, nova_vad.cli; print({'numpy', 'pydantic', 'torch'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_detect_takes_odd_names_and_agrees_with_python(project, tiny_model):
    directory, out = project.directory, project.directory / f"{ODD} out"
    video = write_video(directory / f"{ODD}.MP4", 30, fps=10)
    project.write_yaml(f"{ODD}.yaml", BANK)
    options = [f"--out={out.name}", f"--bank={ODD}.yaml", "--model", tiny_model, "--store", "store"]
    summary = get_output(
        directory, "detect", *options, "--threshold", "1e-9", "--", video.name, "videos"
    )
    assert "3 events in 3 videos" in summary
    assert len(summary.splitlines()) < 10
    with (out / "events.csv").open(encoding="utf-8-sig") as file:
        assert sorted(float(row["end_s"]) for row in csv.DictReader(file)) == [1.333, 2, 3]
    assert (out / "report/index.html").exists()

    bank = directory / f"{ODD}.yaml"
    scorer = nova_vad.Scorer(
        bank, model=tiny_model, method=nova_vad.Method(scale_with_frame_rate=True)
    )
    entry, scores = (
        nova_vad.load_embeddings(video, store=project.store),
        read_scores(out / "scores" / f"{ODD}.h5"),
    )
    np.testing.assert_allclose(scorer.score(entry), scores[ODD], rtol=1e-4)
    np.testing.assert_allclose(scorer.score(3 * entry.embeddings, fps=10), scores[ODD], rtol=1e-4)
    with pytest.raises(nova_vad.NovaError, match="one row of 32 numbers"):
        scorer.score(np.ones((5, 7)))

    same = {"bank": bank, "model": tiny_model, "store": project.store}
    findings = nova_vad.detect(video, out, threshold=1, **same)
    assert (findings.videos, findings.events) == ((ODD,), ())
    assert findings.banks[ODD].moments
    (directory / "empty.mp4").touch()
    with pytest.raises(nova_vad.NovaError, match=r"empty\.mp4"):
        nova_vad.detect(directory / "empty.mp4", out, **same)


def test_bad_requests_have_meaningful_exit_codes(tmp_path):
    assert "gone.mp4" in get_output(tmp_path, "detect", "gone.mp4", "--out", "found", status=1)
    assert "--out" in get_output(tmp_path, "detect", "gone.mp4", status=2)
    assert not list(tmp_path.iterdir())


def test_a_new_project_runs_in_a_directory_with_an_odd_name(tmp_path, tiny_model, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    get_output(tmp_path, "init", "--", ODD)
    assert "exist already" in get_output(tmp_path, "init", "--", ODD, status=1)
    write_video(tmp_path / ODD / "videos/clip.mp4", 20)
    config = tmp_path / ODD / "config.yaml"
    assert read_yaml(config)["encoder"] == {"model": "ViT-B-16-SigLIP2", "frames": "sparse"}
    config.write_text(config.read_text().replace("ViT-B-16-SigLIP2", tiny_model))
    subprocess.run([sys.executable, "-m", "snakemake", "-c2"], cwd=tmp_path / ODD, check=True)
    assert len(read_scores(tmp_path / ODD / "results/mine/scores/bank.h5")["clip"]) == 20


def test_evaluate_prints_json_without_torch(project):
    curves = {"fight": np.arange(60) // 20 == 1, "calm": np.zeros(40)}
    write_scores(project.directory / "theirs.h5", curves)
    (project.directory / "torch.py").write_text("raise SystemExit('torch was imported')")
    arguments = ["evaluate", "--scores", "theirs.h5", "--annotations", "labels.txt"]
    assert json.loads(get_output(project.directory, *arguments, "--json"))["auc"] == 1
    assert "1.000000" in get_output(project.directory, *arguments)


def test_bank_check_reports_each_category(project, tiny_model):
    report = get_output(project.directory, "bank", "check", "bank.yaml", "--model", tiny_model)
    assert "Fighting: centroid cosine" in report and "Arson: centroid cosine" in report


def test_prune_removes_only_what_it_may_and_only_when_told(tmp_path, tiny_weights):
    store = Store(tmp_path / "store")
    videos = {name: write_video(tmp_path / f"{name}.mp4", 3, seed=ord(name)) for name in "abc"}
    entries, _ = Embedder(store, tiny_weights, EmbeddingSpec(), LookupCache(tmp_path), 1).embed(
        videos
    )
    assert "a.mp4" in get_output(tmp_path, "store", "list", "--store", "store")
    assert "3 sound" in get_output(tmp_path, "store", "verify", "--store", "store")

    entries["a"].chmod(0o644)
    os.truncate(entries["a"], 100)
    old = [store.staging_directory / ".old.tmp", store.staging_directory / "gone.0.9.part"]
    retained = [
        store.staging_directory / "live.0.9.part",
        store.root / "notes.h5",
        store.staging_directory / "notes.txt",
    ]
    for path in old + retained:
        path.touch()
        os.utime(path, (1e9, 1e9))
    retained += [
        store.staging_directory / ".new.tmp",
        store.staging_directory / "live.9.20.part",
        entries["c"],
    ]
    for path in retained[3:5]:
        path.touch()
    assert "1 damaged" in get_output(tmp_path, "store", "verify", "--store", "store", status=1)

    prune, removable = ["store", "prune", "--store", "store"], [*old, entries["a"], entries["b"]]
    assert get_output(tmp_path, *prune, entries["b"].stem).count("would remove") == 4
    assert "no such entry" in get_output(tmp_path, *prune, "notes", "--yes", status=1)
    assert all(path.exists() for path in removable)
    get_output(tmp_path, *prune, entries["b"].stem, "--yes")
    assert not any(path.exists() for path in removable)
    assert all(path.exists() for path in retained)
