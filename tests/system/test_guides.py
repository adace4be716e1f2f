"""Every code block of the README and the guides, unchanged, on small videos.

The names of the real encoders resolve to the tiny model, through a cache of this module's own.
"""

import csv
import grp
import os
import re
import shutil
import sysconfig
from pathlib import Path

import matplotlib
import numpy as np
import pytest

import nova_vad
from nova_vad.encoder import download
from nova_vad.encoder.weights import fetch_weights
from nova_vad.pipeline.configuration import load_settings
from nova_vad.resources import CPU_MODEL, DEFAULT_MODEL, ROOT
from nova_vad.settings import EncoderSettings
from support.commands import run_cli
from support.dataset_layouts import write_ucsd_ped2
from support.guides import GuideShell
from support.http_server import run_http_server
from support.project import write_features
from support.videos import write_video
from support.watching import FPS, make_frames

pytestmark = pytest.mark.system


@pytest.fixture(scope="module")
def cache_directory(tmp_path_factory, tiny_weights):
    directory = tmp_path_factory.mktemp("guides-cache")
    encoders = [
        EncoderSettings(model=CPU_MODEL),
        EncoderSettings(model=DEFAULT_MODEL),
        EncoderSettings(model="ViT-B-16-quickgelu", pretrained="openai"),
        load_settings([], {}).encoder,  # the demo's
    ]
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(directory))
        patch.setattr(
            download,
            "download_weights",
            lambda encoder: tiny_weights.model_copy(
                update={"model": encoder.model, "pretrained": encoder.pretrained}
            ),
        )
        for encoder in encoders:
            fetch_weights(encoder)
        nova_vad.Scorer(model=CPU_MODEL)  # in this process, so that no job has to import open_clip
    return directory


@pytest.fixture
def directory(tmp_path, cache_directory, monkeypatch):
    """The reader's empty working directory, on a machine without a GPU or a model hub."""
    (directory := tmp_path / "reader").mkdir()
    monkeypatch.chdir(directory)
    monkeypatch.setenv("XDG_CACHE_HOME", str(cache_directory))
    monkeypatch.setenv("NOVA_VAD_STORE", str(tmp_path / "store"))
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    return directory


@pytest.fixture
def labelled_videos(directory):
    """Writes videos/ and labels.csv."""
    for seed, name in enumerate(["clip", "other", "calm"]):
        write_video(directory / f"videos/{name}.mp4", 80, fps=4, seed=seed)
    rows = "clip,10,15,Fall\nother,5,9,Fall\ncalm,,,\n"
    (directory / "labels.csv").write_text(f"video,start_s,end_s,category\n{rows}")


def embed_videos(*paths):
    """Fill the store in this process, so that no job has to import torch for it."""
    nova_vad.embed(paths, model=CPU_MODEL, sparse=True)


def run_guide(page, **options):
    shell = GuideShell(Path.cwd(), **options)
    shell.run_page(page)
    return shell


def read_rows(path):
    with Path(path).open(encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def test_readme(directory, monkeypatch):
    for name in ("Makefile", "Snakefile", "pyproject.toml", ".python-version"):
        shutil.copy(ROOT / name, directory)
    for name in ("config", "envs", "profiles", "workflow", "tests"):
        (directory / name).symlink_to(ROOT / name)
    # The running environment stands for the one that make would install.
    (environment := directory / ".venv").mkdir()
    (environment / "bin").symlink_to(sysconfig.get_path("scripts"))
    for name in (".installed", ".installed-dev"):
        (environment / name).touch()
    monkeypatch.setenv("PYTEST_ADDOPTS", "tests/unit/method/test_equations.py")
    monkeypatch.setenv("PIP_DRY_RUN", "true")  # in case that make finds a stamp outdated
    for name in ("MAKEFLAGS", "VENV"):
        monkeypatch.delenv(name, raising=False)
    shell = run_guide("README.md")
    assert read_rows("results/demo/metrics.csv")[0]["videos"] == "3"
    assert re.search(r"\d+ passed", shell.get_output("make test"))
    assert "3 videos" in shell.get_output("nova-vad detect")
    assert Path("found/report/index.html").exists()


@pytest.mark.usefixtures("labelled_videos")
def test_first_run():
    matplotlib.use("agg")
    shell = run_guide("docs/guides/first-run.md")
    assert "clip at 12.00 s" in shell.get_output("explain")
    assert Path("clip.pdf").read_bytes().startswith(b"%PDF")
    assert len(read_rows("review/clips.csv")) == len(shell.python_names["findings"].events)
    project_results = nova_vad.open_results("my-project/results/mine")
    np.testing.assert_allclose(project_results.curves["clip"], shell.python_names["scores"], 1e-5)


@pytest.mark.usefixtures("labelled_videos")
def test_own_categories(server, directory, monkeypatch):
    monkeypatch.chdir(directory)
    embed_videos("videos")
    shell = run_guide(
        "docs/guides/own-categories.md",
        stop_conditions={"nova-vad serve": lambda output: "Ctrl-C stops it" in output},
    )
    for command in ("compare", "history"):
        assert "- Fall, anomaly: An old man trips" in shell.get_output(command)
    assert "Sentences that harm most" in shell.get_output("explain", -1)
    assert "sentences" in server.list_templates()
    banks = {path.stem for path in Path("results/home/scores").glob("*.h5")}
    assert banks == {"falls", "generated-1"}


def test_benchmarks(directory, shared_data):
    (directory / "config").symlink_to(ROOT / "config")
    for name in ("Snakefile", "workflow", "profiles"):
        (directory / name).symlink_to(ROOT / name)
    write_ucsd_ped2(directory / "data")
    nova_vad.embed("data", model=DEFAULT_MODEL)
    annotations = shared_data / "annotations/ucf"
    shutil.copy(
        annotations / "Temporal_Anomaly_Annotation_for_Testing_Videos.txt",
        "data/Temporal_Anomaly_Annotation.txt",
    )
    random, scores = np.random.default_rng(0), {}
    for seed, row in enumerate(read_rows(annotations / "frame-counts.csv")):
        name, row_count = Path(row["video"]).stem, int(row["frames"]) // 16
        write_features(directory / f"data/UCFClipFeatures/{name}__5.npy", row_count, seed)
        scores[name] = random.random(row_count)
    np.savez("theirs.npz", **scores)
    shell = run_guide("docs/guides/benchmarks.md")
    assert Path("results/ucsd-ped2/experiments/ablation.tex").exists()
    assert read_rows("results/ucf-crime-features/metrics.csv")[0]["videos"] == "290"
    assert re.search(r"^videos +290$", shell.get_output("evaluate"), re.MULTILINE)
    assert "theirs" in Path("table.tex").read_text()


@pytest.mark.usefixtures("labelled_videos")
def test_own_method(directory, monkeypatch):
    embed_videos("videos")
    monkeypatch.syspath_prepend(directory)
    shell = run_guide("docs/guides/own-method.md")
    assert "surveillance+score_nearest against surveillance: AUC " in shell.get_output("detect")
    assert re.search(r"\n  AUC .*\[.*, .*\]", shell.get_output("--method centred"))
    value_with_interval = r" & \S+ \{\[\}\S+, \S+\{\]\}"
    table = Path("table.tex").read_text()
    assert r"Method & AUC & $\Delta$ AUC & AP & $\Delta$ AP \\" in table
    for method in ("centred", "nearest"):
        assert re.search(f"\n{method}({value_with_interval}){{4}} ", table)
    for experiment in ("ablation", "sweeps"):
        assert "change from NOVA" in Path(f"results/mine/experiments/{experiment}.tex").read_text()
    saved_results = nova_vad.open_results("results/mine", method="centred")
    assert shell.python_names["centred"].auc == pytest.approx(saved_results.auc)


def write_camera_video(path, duration_s, anomalies):
    frames = make_frames(duration_s, anomalies).repeat(8, axis=1).repeat(10, axis=2)
    return write_video(path, frames, FPS, options={"preset": "ultrafast", "g": str(FPS)})


def test_cameras(directory):
    write_camera_video(directory / "quiet/gate/night.mp4", 60, [])
    write_camera_video(directory / "today/gate/clip.mp4", 50, [(21, 29)])
    stream = write_camera_video(directory.parent / "stream.ts", 70, [(21, 29)]).read_bytes()
    embed_videos("quiet", "today")
    with run_http_server(lambda handler: handler.send_body(stream)) as camera:
        shell = run_guide(
            "docs/guides/cameras.md",
            stdin=f"{camera.url}/gate.ts\n",
            stop_conditions={"nova-vad watch": lambda output: "Alert: gate" in output},
        )
    assert "gate" in shell.get_output("--calibrate")
    assert "reference" in {row["method"] for row in read_rows("found/events.csv")}
    assert [row["video"] for row in read_rows("found/feedback.csv")] == ["gate/clip"]
    assert Path("cropped/report/index.html").exists()
    assert "Alert: gate" in shell.get_output("nova-vad watch")


@pytest.mark.usefixtures("labelled_videos")
def test_clusters(directory, monkeypatch):
    run_cli(directory, "init", ".")
    monkeypatch.setenv("LAB_GROUP", grp.getgrgid(os.getgid()).gr_name)
    shell = run_guide("docs/guides/clusters.md")
    assert len(list(directory.parent.glob("embeddings/*.h5"))) == 3
    assert "3 sound" in shell.get_output("store verify")
