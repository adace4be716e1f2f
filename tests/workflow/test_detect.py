"""`detect` on the directories that people really have."""

import csv
import os
import signal
import subprocess
import sys
import time
from contextlib import suppress

import psutil
import pytest

import nova_vad
from nova_vad.pipeline import detect as pipeline
from nova_vad.pipeline import encoder_choice
from nova_vad.results.layout import ResultsLayout
from nova_vad.results.lock import acquire_lock
from nova_vad.scoring.score_file import read_scores
from support.commands import run_cli
from support.project import BANK
from support.videos import write_video

MAX_LENGTH_NAME = "é" * 126
WITHOUT_LOCKS = """
import errno, fcntl

def flock(*arguments):
    raise OSError(errno.ENOLCK, "No locks available")

fcntl.flock = flock
"""


@pytest.fixture
def options(project, tiny_model):
    return ["--out", "found", "--bank", "bank.yaml", "--model", tiny_model, "--store", "store"]


def test_a_recorders_directories_twice_with_calibration_and_one_unfinished_file(project, options):
    directory, out = project.directory, project.directory / "found"
    for seed, day in enumerate(["mon", "tue"]):
        write_video(directory / day / "cam1/0800.mp4", 20, seed=seed)
    write_video(directory / "mon/cam1/a.ts", 20).rename(
        directory / f"mon/cam1/{MAX_LENGTH_NAME}.ts"
    )
    (directory / "tue/cam1/0900.mp4").write_bytes(
        (directory / "videos/calm.mp4").read_bytes()[:900]
    )
    # The calibration's index once shared a path with a bank of this name.
    project.write_yaml("index.yaml", BANK)
    arguments = ["detect", "mon/cam1", "tue/cam1", *options, "--calibrate", "videos/calm.mp4"]

    process = run_cli(directory, *arguments, "--bank", "index.yaml", status=1)
    assert (
        "3 videos at limit" in process.stdout
        and "Report: found/report/index.html" in process.stdout
    )
    assert "1 video cannot be read" in process.stderr and "--exclude" in process.stderr
    assert len(read_scores(out / "scores/index.h5")) == 3
    assert len(list(out.glob("frames/index/**/*.csv"))) == 3
    assert "0900.mp4" in (out / "report/index.html").read_text()

    (out / "scores/mine.h5").write_text("mine")
    assert "Embedding" not in run_cli(directory, *arguments, "--exclude", "0900.mp4").stderr
    assert sorted(path.name for path in out.glob("scores/*")) == ["bank.h5", "mine.h5"]
    assert not (out / "frames/index").exists()

    with (out / "events.csv").open("a") as file:
        file.write("my notes\n")
    assert "found/events.csv" in run_cli(directory, *arguments, status=1).stderr


def test_labels_add_metrics_and_directories_of_images_are_videos(project, options):
    from PIL import Image

    from nova_vad.video.decoding import decode

    (project.directory / "videos/dump").mkdir()
    for number, frame in enumerate(decode(project.directory / "videos/fight.mp4")):
        Image.fromarray(frame.to_rgb()).save(project.directory / f"videos/dump/{number + 1}.png")
    labels = ["--annotations", "labels.txt", "--unlisted", "normal", "--fps", "25"]
    assert "AUC" in run_cli(project.directory, "detect", "videos", *options, *labels).stdout
    scores = read_scores(project.directory / "found/scores/bank.h5")
    assert scores["dump"] == pytest.approx(scores["fight"], rel=0.01)
    with (project.directory / "found/frames/bank/dump.csv").open() as file:
        assert float(list(csv.DictReader(file))[50]["time_s"]) == 2


@pytest.mark.parametrize("name", ["events.csv", "report/index.html", "scores", "work/logs/a.txt"])
def test_files_that_are_not_ours_are_refused_before_any_work(project, tiny_model, name):
    mine = project.directory / name
    mine.parent.mkdir(parents=True, exist_ok=True)
    mine.write_text("mine")
    before = sorted(project.directory.rglob("*"))
    with pytest.raises(nova_vad.NovaError, match=f"(?s)did not write.*{name.split('/')[0]}"):
        nova_vad.detect(project.directory, project.directory, model=tiny_model, store=project.store)
    assert (mine.read_text(), sorted(project.directory.rglob("*"))) == ("mine", before)


@pytest.mark.parametrize(
    ("gpu", "stored", "arguments", "encoder"),
    [
        (False, False, {}, ("ViT-B-16-SigLIP2", "sparse")),
        (True, False, {}, ("PE-Core-L-14-336", "full")),
        (False, True, {}, ("PE-Core-L-14-336", "full")),
        (False, False, {"model": "PE-Core-L-14-336"}, ("PE-Core-L-14-336", "full")),
    ],
)
def test_the_default_encoder_suits_the_machine(
    project, monkeypatch, capsys, gpu, stored, arguments, encoder
):
    monkeypatch.setattr(encoder_choice, "has_usable_gpu", lambda: gpu)
    monkeypatch.setattr(encoder_choice, "is_stored_with_model", lambda *_: stored)
    launched = []
    monkeypatch.setattr(pipeline, "run_workflow", lambda settings, *_: launched.append(settings))
    monkeypatch.setattr(pipeline, "read_findings", lambda path: None)
    nova_vad.detect(project.directory / "videos", project.directory / "found", **arguments)
    assert (launched[0].encoder.model, launched[0].encoder.frames) == encoder
    assert capsys.readouterr().err.count("\n") == (encoder[1] == "sparse")


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("paths", 3, "videos .item 1.: "),
        ("out", None, "out=None is not a directory"),
        ("bank", 1, "banks .item 1.: "),
        ("model", [], "encoder.model: "),
        ("method", "x", "method: "),
        ("cores", "all", "`cores` must be an integer"),
    ],
)
def test_a_wrong_type_is_named(project, name, value, message):
    with pytest.raises(nova_vad.NovaError, match=message):
        nova_vad.detect(**{"paths": project.directory / "videos", "out": "found", name: value})


def test_another_users_run_in_the_same_directory_is_refused(project, options, monkeypatch):
    with acquire_lock(ResultsLayout(project.directory / "found"), "a colleague's run"):
        monkeypatch.setenv("XDG_CACHE_HOME", str(project.directory / "my cache"))
        process = run_cli(project.directory, "detect", "videos", *options, status=1)
    assert f"Another run is writing to {project.directory / 'found'}" in process.stderr


def test_a_file_system_without_locks_is_usable(project, options, monkeypatch):
    (project.directory / "sitecustomize.py").write_text(WITHOUT_LOCKS)
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join([str(project.directory), *sys.path]))
    assert "2 videos" in run_cli(project.directory, "detect", "videos", *options).stdout


def is_embedding(process):
    with suppress(psutil.NoSuchProcess):
        return "".join(process.cmdline()).endswith("embed.py")


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL])
def test_killing_detect_ends_its_jobs(project, options, how):
    arguments = [sys.executable, "-m", "nova_vad", "detect", "videos", *options]
    with psutil.Popen(arguments, cwd=project.directory, stderr=subprocess.DEVNULL) as process:
        while not any(map(is_embedding, family := process.children(recursive=True))):
            assert process.poll() is None
            time.sleep(0.02)
        for job in filter(is_embedding, family):
            job.suspend()  # so that it cannot simply finish
        os.kill(process.pid, how)

    def list_alive():
        return [child for child in family if child.is_running() and child.status() != "zombie"]

    deadline = time.monotonic() + 10
    while time.monotonic() < deadline and list_alive():
        time.sleep(0.05)
    assert not list_alive()
