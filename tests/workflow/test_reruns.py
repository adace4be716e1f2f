"""Exactly which rules rerun after each kind of change."""

import os
import shutil
import sys

import numpy as np
import pytest

from nova_vad.resources import ROOT
from nova_vad.scoring.encoded_bank import read_encoded_bank
from nova_vad.utils.files import get_file_signature
from support.videos import write_video

AFTER_METRICS = {"metrics", "metrics_tables", "record", "page", "finish"}
AFTER_SCORES = {"postprocess", "find_events", "events"} | AFTER_METRICS
AFTER_MATCHES = {"match", "score"} | AFTER_SCORES
AFTER_BANK = {"encode_bank"} | AFTER_MATCHES
LONG_AGO = (1e9, 1e9)
# HDF5 and FFmpeg open files without Python's audit hook, so their Python wrappers are watched.
WATCHER = """
import os, sys, h5py

def record(what):
    with open(os.environ["WATCHED"], "a") as file:
        print(what, file=file)

def watch(event, arguments):
    if event == "import" and arguments[0] in ("torch", "av"):
        record(arguments[0])
    if event == "open" and str(arguments[0]).endswith(".mp4"):
        record("video")

def open_hdf5(self, name, *more, real=h5py.File.__init__, **options):
    if "/store/" in str(name):
        record("entry")
    real(self, name, *more, **options)

sys.addaudithook(watch)
h5py.File.__init__ = open_hdf5
"""


def run_watched(project):
    """The rules that ran, and which of torch, av, videos and entries any process accessed."""
    (project.directory / "sitecustomize.py").write_text(WATCHER)
    log = project.directory / "watched.txt"
    log.write_text("")
    path = os.pathsep.join([str(project.directory), *sys.path])
    run = project.run(env=os.environ | {"PYTHONPATH": path, "WATCHED": str(log)})
    return run.rules, set(log.read_text().split())


def read_signatures(directory):
    """Snakemake keeps its own logs and caches in .snakemake."""
    paths = [path for path in directory.rglob("*") if ".snakemake" not in path.parts]
    return {path: get_file_signature(path) for path in paths if path.name != "config.yaml"}


def replace_with_older(path, old_text, new_text):
    older = path.with_name("older")
    older.write_text(path.read_text().replace(old_text, new_text))
    os.utime(older, LONG_AGO)
    older.replace(path)


@pytest.fixture(params=["with metadata", "without metadata"])
def rerun_project(request, finished_project):
    if request.param == "without metadata":
        shutil.rmtree(finished_project.directory / ".snakemake")
    return finished_project


def test_without_a_change_nothing_runs_or_is_read(rerun_project):
    assert run_watched(rerun_project) == (set(), set())


def test_a_bank_replaced_by_an_older_file_reruns_only_scoring(rerun_project):
    replace_with_older(rerun_project.directory / "bank.yaml", "    - a quiet street\n", "")
    assert run_watched(rerun_project) == (AFTER_BANK, set())
    bank = read_encoded_bank(rerun_project.results / "work/banks/bank.h5")
    assert "a quiet street" not in bank.text


def test_only_a_new_sentence_is_encoded(finished_project):
    replace_with_older(finished_project.directory / "bank.yaml", "a quiet street", "a sunny plaza")
    assert "Encoding 1 new sentence\n" in finished_project.run().output


@pytest.mark.parametrize(
    ("parameters", "expected_rules"),
    [
        ({"smoothing_sigma": 5}, AFTER_SCORES),
        ({"temperature": 0.05}, {"score"} | AFTER_SCORES),
        ({"top_share": 1}, AFTER_MATCHES),
        ({"window": 3}, {"sample"} | AFTER_MATCHES),
    ],
    ids=["smoothing", "contrast", "top_share", "window"],
)
def test_a_parameter_reruns_from_its_first_reader(rerun_project, parameters, expected_rules):
    scores = rerun_project.read_scores()["fight"]
    rerun_project.config["method"] = parameters
    assert rerun_project.run().rules == expected_rules
    assert not np.array_equal(rerun_project.read_scores()["fight"], scores)


def test_annotations_replaced_by_an_older_file_rerun_the_metrics(rerun_project):
    metrics = (rerun_project.results / "metrics.csv").read_text()
    replace_with_older(rerun_project.directory / "labels.txt", "20  39", "0  9")
    assert rerun_project.run().rules == AFTER_METRICS
    assert (rerun_project.results / "metrics.csv").read_text() != metrics


def test_a_single_file_as_the_target_follows_a_change_and_the_next_run_completes_it(rerun_project):
    rerun_project.config["method"] = {"temperature": 0.05}
    assert rerun_project.run("results/d/scores/bank.h5").rules == {"score", "postprocess"}
    assert rerun_project.run().rules == AFTER_SCORES - {"postprocess"}


def test_the_watcher_sees_what_a_first_run_accesses(project):
    assert run_watched(project)[1] == {"torch", "av", "video", "entry"}


@pytest.mark.system
def test_only_new_content_is_embedded(project, tmp_path):
    project.dataset["unlisted"] = "normal"
    project.run()
    first, entries = project.read_scores(), project.list_entries()

    checkout = tmp_path / "moved {and}, touched"
    checkout.mkdir()
    shutil.copy(ROOT / "Snakefile", checkout)
    for directory in ("workflow", "envs", "profiles"):
        shutil.copytree(ROOT / directory, checkout / directory, copy_function=shutil.copy)
    (project.directory / "videos/fight.mp4").touch()
    assert not project.run(snakefile=checkout / "Snakefile").embedded

    write_video(project.directory / "videos/new.mp4", 17, seed=3)
    older = write_video(tmp_path / "older.mp4", 33, seed=4)
    os.utime(older, LONG_AGO)
    older.replace(project.directory / "videos/calm.mp4")
    assert "50/50 frames" in project.run().output
    assert len(project.list_entries()) == len(entries) + 2
    scores, lengths = project.read_scores(), {"fight": 60, "calm": 33, "new": 17}
    assert {name: len(curve) for name, curve in scores.items()} == lengths
    np.testing.assert_array_equal(scores["fight"], first["fight"])


@pytest.mark.system
def test_a_failed_job_leaves_no_stale_result(project):
    project.run()
    project.config["encoder"] = {"model": "local-dir:nowhere"}
    project.run(ok=False)
    for target in ("scores/bank.h5", "metrics.csv", "events.csv", "report/index.html"):
        planned = project.run("--dry-run", f"results/d/{target}").output
        assert all(f"rule {rule}:" in planned for rule in ("embed", "encode_bank", "score"))


def test_a_dry_run_changes_nothing_and_a_new_video_starts_one_job(project):
    project.dataset |= {"unlisted": "normal", "shards": 2}
    before = read_signatures(project.directory)
    project.run("--dry-run")
    assert read_signatures(project.directory) == before

    project.run("results/d/work/videos/index.h5")
    write_video(project.directory / "videos/new.mp4", 200, seed=3)
    assert project.run("--dry-run").output.count("rule embed:") == 1

    shutil.rmtree(project.store)
    shutil.rmtree(project.directory / ".snakemake")
    before = read_signatures(project.directory)
    assert project.run("--dry-run").output.count("rule embed:") == 2
    assert read_signatures(project.directory) == before
