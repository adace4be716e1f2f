"""Datasets of feature files, through the workflow and the commands."""

import csv
import json

import numpy as np
import pytest
from typer.testing import CliRunner

import nova_vad
from nova_vad.cli import app
from nova_vad.cli.export import export
from nova_vad.cli.render import render
from nova_vad.errors import NovaError
from nova_vad.scoring.score_file import read_scores
from nova_vad.store.entry import read_entry
from nova_vad.utils.files import read_json
from support.commands import run_cli
from support.models import TINY, save_model
from support.project import Project, write_features

# The videos have 60 and 40 frames: one partial snippet is dropped, and one is padded.
ROW_COUNTS = {"Fighting/fight": 3, "Normal/calm": 3}


def create_feature_project(directory, model):
    project = Project(directory, model)
    for video_index, (name, row_count) in enumerate(ROW_COUNTS.items()):
        for crop in range(10):
            path = directory / f"features/{name}__{crop}.npy"
            write_features(path, row_count, seed=10 * video_index + crop)
    del project.dataset["videos"]
    project.dataset |= {"features": "features", "feature_crop": 5}
    return project


@pytest.fixture(scope="module")
def scorer_and_project(tmp_path_factory, tiny_model):
    """A project that has run without videos. Its tests do not change it."""
    project = create_feature_project(tmp_path_factory.mktemp("features"), tiny_model)
    # In this process, so that no job has to import torch.
    scorer = nova_vad.Scorer(project.directory / "bank.yaml", model=tiny_model)
    project.run()
    return scorer, project


def invoke_cli(project, command, *arguments):
    return CliRunner().invoke(app, [command, str(project.results), *map(str, arguments)])


def test_the_scores_equal_those_of_the_scorer(scorer_and_project):
    scorer, project = scorer_and_project
    scores = project.read_scores()
    assert scores.keys() == ROW_COUNTS.keys()
    for name, curve in scores.items():
        rows = np.load(project.directory / f"features/{name}__5.npy")
        np.testing.assert_allclose(curve, scorer.score(rows, stride=16), rtol=1e-5)


def test_the_metrics_cover_the_frames_of_whole_snippets(scorer_and_project):
    _, project = scorer_and_project
    with (project.results / "metrics.csv").open(encoding="utf-8-sig") as file:
        (row,) = csv.DictReader(file)
    assert (row["frames"], row["anomalous_frames"]) == ("96", "20")
    assert not project.store.exists()


def test_the_page_says_that_there_is_no_video_and_no_gate(scorer_and_project):
    page = (scorer_and_project[1].results / "report/index.html").read_text()
    assert "there is no video to play" in page
    assert "no motion gate" in page


def test_render_refuses_features_without_a_video(scorer_and_project, tmp_path):
    with pytest.raises(NovaError, match=r"has no video\. Run again"):
        render(scorer_and_project[1].results, "fight", out=tmp_path / "fight.png")


@pytest.mark.parametrize(
    "arguments", [["search", "a brawl in a bar"], ["explain", "fight", "--at", "1"]]
)
def test_a_command_opens_the_results(scorer_and_project, arguments):
    result = invoke_cli(scorer_and_project[1], *arguments, "--json")
    assert "Fighting/fight" in json.dumps(json.loads(result.stdout))


def test_export_refuses_results_of_features(scorer_and_project, tmp_path):
    with pytest.raises(NovaError, match="was scored from feature files"):
        export(scorer_and_project[1].results, tmp_path)


@pytest.mark.system
def test_detect_plays_videos_and_reruns_after_a_change(tmp_path, tiny_model):
    create_feature_project(tmp_path, tiny_model)
    arguments = ["detect", "features", "--features", "--model", tiny_model, "--out", "found"]
    assert "There is no motion gate" in run_cli(tmp_path, *arguments).stderr
    scores_path = tmp_path / "found/scores/surveillance.h5"
    previous_scores = read_scores(scores_path)
    write_features(tmp_path / "features/Normal/calm__0.npy", 3, seed=99)
    run_cli(tmp_path, *arguments, "videos")
    scores = read_scores(scores_path)
    assert np.array_equal(scores["Fighting/fight"], previous_scores["Fighting/fight"])
    assert not np.array_equal(scores["Normal/calm"], previous_scores["Normal/calm"])
    (manifest_path,) = (tmp_path / "found/report").glob("*/previews.json")
    for preview in read_json(manifest_path).values():
        assert (manifest_path.parent / preview["file"]).exists()


@pytest.mark.system
def test_datasets_with_their_own_encoders_run_and_sweep_in_one_project(tmp_path, tiny_model):
    project = create_feature_project(tmp_path / "project", tiny_model)
    other_model = save_model(tmp_path / "other", TINY | {"embed_dim": 16})
    other_dataset = {"videos": "videos", "banks": "bank.yaml", "encoder": {"model": other_model}}
    project.config["datasets"]["other"] = other_dataset
    project.config["experiments"] = {"sweeps": {"temperature": [0.05]}}
    project.run("all", "sweeps")
    assert (project.results / "experiments/sweeps.csv").exists()
    widths = {read_entry(path).embeddings.shape[1] for path in project.list_entries()}
    assert widths == {16}
    other_dataset["encoder"] = {"model": tiny_model}
    output = project.run("--dry-run").output
    assert "results/other/work/videos/samples" in output
    assert "results/d/work/videos/samples" not in output
