"""`export --format project`: the project is moved, and runs with an empty store."""

import json
import shutil

import numpy as np
import pytest
import yaml
from typer.testing import CliRunner

from nova_vad.banks.pools import SHARED
from nova_vad.cli import app
from nova_vad.cli.export import export
from nova_vad.errors import NovaError
from nova_vad.pipeline.dataset import Dataset
from nova_vad.pipeline.project_export import export_project
from nova_vad.results.saved_run import SavedRun
from nova_vad.server.listening import run_server
from nova_vad.server.state import ServerState
from nova_vad.settings import Settings
from nova_vad.utils.files import read_json
from support.client import Client
from support.commands import run_cli
from support.exported_project import ExportedProject, assert_same_results, export_and_run
from support.project import BANK, write_features
from support.videos import write_video

IDEAS = """
from pathlib import Path
from shared_math import subtract_mean

Path("executed").touch()

def center_samples(video, bank, weight, label, log_path):
    assert label == "007"
    return subtract_mean(video.samples, weight)
"""
SHARED_MATH = "def subtract_mean(rows, weight):\n    return rows - weight * rows.mean(axis=0)\n"
OTHER_IDEAS = "def score_first(video, bank):\n    return abs(video.samples[:, 0])\n"


def read_files(directory):
    paths = (path for path in directory.rglob("*") if path.is_file())
    return {path.relative_to(directory).as_posix(): path.read_bytes() for path in paths}


@pytest.fixture(scope="module")
def original_results(finished_template):
    return finished_template / "snapshot/results/d"


@pytest.fixture(scope="module")
def exported_project(original_results, tmp_path_factory):
    """Tests must not change it."""
    return export_and_run(original_results, tmp_path_factory.mktemp("colleague"))


def test_full_rate_results_are_reproduced(exported_project, original_results):
    assert_same_results(exported_project, original_results)


@pytest.mark.parametrize("arguments", [["search", "a brawl in a bar"], ["explain", "fight"]])
def test_a_command_opens_the_reproduced_results(exported_project, arguments):
    command, query = arguments
    result = CliRunner().invoke(app, [command, str(exported_project.results), query, "--json"])
    assert '"fight"' in json.dumps(json.loads(result.stdout))


def test_serve_opens_the_exported_bank(exported_project):
    with run_server(ServerState(exported_project.results), 0) as address:
        client = Client(address)
        draft = client.get("draft", bank="bank")
        explanation = client.get("explain", bank="bank", video="fight")
    assert [category["name"] for category in draft["categories"]] == [*BANK["categories"], SHARED]
    assert explanation["video"] == "fight"


def test_the_page_says_why_there_is_no_video(exported_project):
    assert "exported samples" in (exported_project.results / "report/index.html").read_text()


@pytest.mark.parametrize(
    ("section", "values", "message"),
    [
        ("method", {"stride": 8}, "`method.stride: 8` needs other samples .* `method.stride: 16`"),
        ("encoder", {"frames": "fast"}, "`encoder.frames: fast` needs other samples"),
        ("events", {"calibrate": "banks"}, "banks is not a complete sample file"),
    ],
)
def test_planning_refuses_other_samples(exported_project, monkeypatch, section, values, message):
    monkeypatch.chdir(exported_project.directory)
    config = exported_project.config | {section: exported_project.config[section] | values}
    with pytest.raises(NovaError, match=message):
        Dataset("d", Settings.model_validate(config)).check()


def test_reproduced_results_export_the_same_project(exported_project, original_results, tmp_path):
    export(original_results, tmp_path / "first", "project")
    export(exported_project.results, tmp_path / "second", "project")
    assert read_files(tmp_path / "second") == read_files(tmp_path / "first")


def test_reproduced_results_have_no_features_to_export(exported_project, tmp_path):
    with pytest.raises(NovaError, match="was scored from exported samples"):
        export(exported_project.results, tmp_path)


def test_no_exported_file_has_an_absolute_path(original_results, tmp_path, tmp_path_factory):
    export(original_results, tmp_path, "project")
    root = bytes(tmp_path_factory.getbasetemp())
    assert [name for name, content in read_files(tmp_path).items() if root in content] == []


def test_a_second_export_keeps_the_files_of_the_user(original_results, tmp_path):
    export(original_results, tmp_path, "project")
    (tmp_path / "banks/mine.yaml").write_text("mine")
    expected_files = read_files(tmp_path)
    export(original_results, tmp_path, "project")
    assert read_files(tmp_path) == expected_files


def test_an_edited_export_is_not_replaced(original_results, tmp_path):
    export(original_results, tmp_path, "project")
    (tmp_path / "banks/bank.yaml").write_text("edited")
    with pytest.raises(NovaError, match=r"(?s)Nothing was written.*banks/bank\.yaml"):
        export(original_results, tmp_path, "project")
    assert (tmp_path / "banks/bank.yaml").read_text() == "edited"


def test_nothing_is_written_beside_a_config_of_the_user(original_results, tmp_path):
    (tmp_path / "config.yaml").write_text("mine")
    with pytest.raises(NovaError, match=r"(?s)Nothing was written.*config\.yaml"):
        export(original_results, tmp_path, "project")
    assert read_files(tmp_path) == {"config.yaml": b"mine"}


def test_the_options_of_features_are_refused(original_results, tmp_path):
    with pytest.raises(NovaError, match="apply only to --format features"):
        export(original_results, tmp_path, "project", stride=16)


@pytest.mark.parametrize(
    ("model", "expected_model"),
    [
        ("ViT-B-16-SigLIP2", "ViT-B-16-SigLIP2@0123abcd"),
        ("hf-hub:lab/tiny", "hf-hub:lab/tiny@0123abcd"),
        ("hf-hub:lab/tiny@main", "hf-hub:lab/tiny@0123abcd"),
    ],
)
def test_a_hub_model_is_pinned(original_results, tmp_path, model, expected_model):
    run = SavedRun(original_results)
    checkpoint = tmp_path / "models--lab--tiny/snapshots/0123abcd/open_clip_model.safetensors"
    run.recorded_weights = run.recorded_weights.model_copy(
        update={"model": model, "checkpoint": checkpoint}
    )
    export_project(run, tmp_path)
    config = yaml.safe_load((tmp_path / "config.yaml").read_text())
    assert config["encoder"]["model"] == expected_model
    assert not (tmp_path / "encoder").exists()


def test_a_local_checkpoint_is_copied(original_results, tmp_path):
    run = SavedRun(original_results)
    checkpoint = run.recorded_weights.checkpoint
    run.recorded_weights = run.recorded_weights.model_copy(
        update={"model": "ViT-B-16", "pretrained": str(checkpoint)}
    )
    export_project(run, tmp_path)
    pretrained = yaml.safe_load((tmp_path / "config.yaml").read_text())["encoder"]["pretrained"]
    assert pretrained == f"encoder/{checkpoint.name}"
    assert (tmp_path / pretrained).read_bytes() == checkpoint.read_bytes()


@pytest.mark.system
def test_fast_mode_results_with_calibration_and_methods_are_reproduced(project, tmp_path):
    directory = project.directory
    write_video(directory / "normal/quiet.mp4", 45, fps=10, seed=3)
    (directory / "other").mkdir()
    (directory / "ideas.py").write_text(IDEAS)
    (directory / "shared_math.py").write_text(SHARED_MATH)
    (directory / "other/ideas.py").write_text(OTHER_IDEAS)
    scores = {"fight": [0, 1, 0.75, 0], "calm": [0, 0.25, 0], "quiet": [0.1, 0.3, 0.2]}
    np.savez(directory / "theirs.npz", **scores)
    project.write_yaml("bank.yaml", BANK | {"provenance": {"model": str(tmp_path / "llm.gguf")}})
    parameters = {"weight": 0.5, "label": "007", "log_path": str(tmp_path / "log.txt")}
    project.config["encoder"]["frames"] = "fast"
    project.config |= {
        "llm": {"base_url": "http://user:private-password@localhost/v1"},
        "method": {"scale_with_frame_rate": True, "smoothing_sigma": 3},
        "events": {"calibrate": "normal", "false_alarms_per_hour": 1000},
        "methods": {
            "centred": {"transform": "ideas.py:center_samples", "parameters": parameters},
            "first": {"score": f"{directory}/other/ideas.py:score_first", "gate": False},
            "theirs": {"scores": "theirs.npz", "stride": 16},
        },
    }
    project.run()
    results = shutil.copytree(project.results, tmp_path / "d", symlinks=True)
    shutil.rmtree(directory)

    output = run_cli(tmp_path, "export", "d", "--format", "project", "--out", "exported").stdout
    assert "methods.centred.parameters.log_path is an absolute path" in output
    assert not (tmp_path / "executed").exists()
    content = b"".join(read_files(tmp_path / "exported").values())
    assert bytes(tmp_path) not in content
    assert b"private-password" not in content
    exported = ExportedProject((tmp_path / "exported").rename(tmp_path / "moved"))
    exported.run()
    assert_same_results(exported, results)


@pytest.mark.system
def test_results_of_features_with_video_level_labels_are_reproduced(project, tmp_path):
    for seed, name in enumerate(["features/Fighting/a", "features/Normal/b", "normal/c"]):
        write_features(project.directory / f"{name}.npy", 9, seed)
    project.config["events"] = {"calibrate": "normal"}
    dataset = {"features": "features", "feature_stride": 5, "fps": 10, "banks": "bank.yaml"}
    project.config["datasets"]["d"] = dataset | {"labels_from_folders": True}
    project.run()
    assert_same_results(export_and_run(project.results, tmp_path), project.results)


@pytest.mark.system
def test_the_colleague_edits_the_bank_and_adds_videos(finished_project, tmp_path):
    project = export_and_run(finished_project.results, tmp_path)
    previous_curve = project.read_scores()["fight"]
    project.write_yaml("banks/bank.yaml", {"categories": {"Arson": BANK["categories"]["Arson"]}})
    project.config["datasets"]["d"]["videos"] = str(finished_project.directory / "videos")
    assert "embed" not in project.run().rules
    assert not np.array_equal(project.read_scores()["fight"], previous_curve)
    previews = read_json(project.results / "report/media/previews.json")
    assert (project.results / "report/media" / previews["fight"]["file"]).exists()
