"""Each way to install, outside the checkout."""

import csv
import os
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

from nova_vad.resources import CONFIG, ROOT
from support.guides import read_block

pytestmark = pytest.mark.system
needs_conda = pytest.mark.skipif(not shutil.which("conda"), reason="needs conda on the PATH")

CONSTRAINTS = ROOT / "envs/constraints.txt"
CRASH_FRAMES = range(150, 320)
RECORD_IMPORTS = """
from pathlib import Path

def score(video, bank):
    import h5py, immutables, torch
    Path("imports.txt").write_text("\\n".join([h5py.__file__, immutables.__file__, torch.__file__]))
    return video.samples[:, 0]
"""


@pytest.fixture
def workspace(tmp_path, monkeypatch):
    """An empty working directory, which is deleted because an environment takes gigabytes."""
    directory = tmp_path / "workspace"
    directory.mkdir()
    monkeypatch.chdir(directory)
    monkeypatch.setenv("CONDA_ENVS_PATH", str(directory / "envs"))
    monkeypatch.setenv("CONDA_REGISTER_ENVS", "false")
    monkeypatch.setenv("PIP_CONSTRAINT", str(CONSTRAINTS))
    monkeypatch.setenv("PIP_NO_CACHE_DIR", "true")
    monkeypatch.setenv("PIP_COMPILE", "false")
    yield directory
    shutil.rmtree(directory)


@pytest.fixture
def repository(workspace):
    """A git repository with the tracked files of the checkout, as they are now."""
    directory = workspace / "repository"
    for name in run_command("git", "-C", ROOT, "ls-files", "-z").split("\0"):
        if (ROOT / name).is_file():
            (directory / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, directory / name)
    git = ["git", "-C", directory, "-c", "user.name=test", "-c", "user.email=test@example.org"]
    for arguments in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "--message", "Test"]):
        run_command(*git, *arguments)
    return directory


@pytest.fixture
def no_compiler(monkeypatch):
    for variable in ("CC", "CXX"):
        monkeypatch.setenv(variable, "false")


def run_command(*command, **options):
    options.setdefault("env", os.environ | {"PYTHONPATH": ""})  # it may name the checkout
    process = subprocess.run(command, capture_output=True, text=True, timeout=1800, **options)
    assert process.returncode == 0, process.stdout + process.stderr
    return process.stdout


def assert_detect_finds_the_crash(environment):
    shutil.copy(CONFIG / "demo/videos/crash-and-fire.mp4", "clip.mp4")
    options = ["--out", "found", "--store", "store", "--model", "ViT-B-16-SigLIP", "--fast"]
    summary = run_command(environment / "bin/nova-vad", "detect", "clip.mp4", *options)
    assert "1 event in 1 video" in summary
    (event,) = csv.DictReader(Path("found/events.csv").read_text().splitlines())
    assert event["category"] == "Explosion"
    assert round(float(event["peak_s"]) * 30) in CRASH_FRAMES
    assert Path("found/report/index.html").exists()


def test_detect_works_from_the_wheel(workspace):
    run_command(sys.executable, "-m", "build", "--outdir", "dist", ROOT)
    run_command(sys.executable, "-m", "venv", "venv")
    run_command("venv/bin/pip", "install", *workspace.glob("dist/*.whl"))
    assert_detect_finds_the_crash(workspace / "venv")
    run_command("venv/bin/nova-vad", "init", "project")
    assert (workspace / "project/profiles/slurm/config.yaml").exists()


def test_detect_works_from_a_git_url(workspace, repository):
    run_command(sys.executable, "-m", "venv", "venv")
    run_command("venv/bin/pip", "install", "--no-deps", f"git+{repository.as_uri()}")
    shutil.rmtree(repository)
    # The dependencies are those of this process; the wheel's test installs them afresh. Python
    # ignores the .pth files of an added directory, so the editable checkout is not importable.
    (site_packages,) = workspace.glob("venv/lib/*/site-packages")
    (site_packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    assert_detect_finds_the_crash(workspace / "venv")


@needs_conda
@pytest.mark.usefixtures("no_compiler")
def test_detect_works_from_the_cpu_environment(workspace, repository, monkeypatch):
    monkeypatch.delenv("PIP_CONSTRAINT")  # conda-forge has other versions of torch and numpy
    monkeypatch.setenv("XDG_CACHE_HOME", str(workspace / "cache"))  # so that it encodes sentences
    commands = read_block("docs/guides/first-run.md", "envs/cpu.yaml")
    script = f'eval "$(conda shell.bash hook)"\n{commands}'
    run_command("bash", "-ec", script, cwd=repository, stdin=subprocess.DEVNULL)
    shutil.rmtree(repository)
    environment = workspace / "envs/nova-vad"
    assert_detect_finds_the_crash(environment)
    check = "import torch; print(torch.version.cuda)"
    assert run_command(environment / "bin/python", "-c", check) == "None\n"
    assert not list(environment.glob("lib/python*/site-packages/nvidia"))


@needs_conda
@pytest.mark.usefixtures("no_compiler")
def test_sdm_conda_runs_jobs_in_the_pinned_environment(workspace, project):
    (project.directory / "ideas.py").write_text(RECORD_IMPORTS)
    project.config["methods"] = {"probe": {"score": "ideas.py:score"}}
    options = ["--sdm", "conda", "--conda-prefix", workspace / "envs"]
    command = project.build_command(*options, "--conda-create-envs-only")
    run_command(*command, cwd=project.directory, env=None)
    run = project.run(*options)
    assert {"embed", "metrics", "previews", "page"} <= run.rules
    paths = (project.directory / "imports.txt").read_text().splitlines()
    assert [Path(path).is_relative_to(workspace / "envs") for path in paths] == [True] * 3
