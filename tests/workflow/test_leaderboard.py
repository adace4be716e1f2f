"""The leaderboard and the experiments of a project with two encoders and users' methods."""

import csv

import pytest

import nova_vad
from support.models import TINY, save_model
from support.project import Project, write_features

pytestmark = pytest.mark.system
IDEAS = """
def center_samples(video, bank, weight):
    return video.samples - weight * video.samples.mean(axis=0)
"""


def read_rows(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


@pytest.fixture(scope="module")
def project(tmp_path_factory, tiny_model):
    """`d` has videos in fast mode, and `f` has their features from another encoder."""
    project = Project(tmp_path_factory.mktemp("leaderboard"), tiny_model)
    for seed, name in enumerate(["Fighting/fight", "Normal/calm"]):
        write_features(project.directory / f"features/{name}.npy", 3, seed)
    (project.directory / "ideas.py").write_text(IDEAS)
    other_model = save_model(project.directory / "other-model", TINY, seed=1)
    features = {"features": "features", "videos": None, "encoder": {"model": other_model}}
    project.config["datasets"]["f"] = project.dataset | features
    project.config["encoder"]["frames"] = "fast"
    project.config["methods"] = {
        "centred": {"transform": "ideas.py:center_samples", "parameters": {"weight": 0.5}}
    }
    grid = {"centred.weight": [0, 1], "temperature": [0.03, 0.1]}
    project.config["experiments"] = {"grids": [grid], "resamples": 100}
    project.output = project.run("leaderboard", "ablation", "sweeps").output
    return project


def test_the_rows_have_the_values_of_each_dataset_and_are_paired(project):
    rows = read_rows(project.results.parent / "leaderboard.csv")
    metrics = [
        row for name in "df" for row in read_rows(project.results.with_name(name) / "metrics.csv")
    ]
    assert [(r["method"], r["auc"]) for r in rows] == [(r["method"], r["auc"]) for r in metrics]
    assert {row["group"] for row in rows} == {"1"}
    assert rows[2]["encoder"] == "other-model (features)"
    assert "from NOVA" in (project.results.parent / "leaderboard.tex").read_text()


def test_a_table_selects_methods_in_the_requested_order(project):
    rows = nova_vad.build_leaderboard(project.results, method=["centred", "nova"]).rows
    assert [row["method"] for row in rows] == ["centred", "nova"]
    with pytest.raises(nova_vad.NovaError, match=r"method mine\. Choose from nova, centred"):
        nova_vad.build_leaderboard(project.results, method="mine")


def test_compare_selects_a_method(project):
    _, row = nova_vad.build_leaderboard(project.results).rows
    change = nova_vad.compare(project.results, method=["nova", "centred"])
    assert (change["ap_b"], change["ap_change"]) == (row["ap"], row["ap_change_from_nova"])


def test_compare_fits_features_to_the_frames_of_their_videos(project):
    change = nova_vad.compare(project.results.with_name("f"), project.results)
    assert change["frames"] == 100


@pytest.mark.parametrize(
    ("dataset", "expected", "omitted"),
    [
        ("d", ["NA + MAS", "NA + VNA + MAS"], "NA only, NA + VNA"),
        ("f", ["NA only", "NA + VNA"], "NA + MAS, NA + VNA + MAS"),
    ],
)
def test_the_ablation_gives_the_rows_that_it_can(project, dataset, expected, omitted):
    directory = project.results.with_name(dataset) / "experiments"
    assert [row["variant"] for row in read_rows(directory / "ablation.csv")] == expected * 2
    assert f"Left out: {omitted}." in (directory / "ablation.md").read_text()
    assert f"{dataset}, ablation: Left out: {omitted}." in project.output


def test_a_grid_runs_in_fast_mode(project):
    configured, *points = read_rows(project.results / "experiments/sweeps.csv")
    _, expected = read_rows(project.results / "metrics.csv")
    assert float(configured["ap"]) == pytest.approx(float(expected["ap"]), abs=1e-3)
    assert [row["ap_change_from_nova"] for row in points[:2]] == ["0.0", "0.0"]


def test_a_second_run_does_nothing(project):
    assert not project.run("leaderboard").rules


def test_an_edited_table_is_not_replaced(project):
    path = project.results.parent / "leaderboard.md"
    original_text = path.read_text()
    path.write_text("my notes")
    run = project.run("leaderboard", "--forcerun", "leaderboard", ok=False)
    edited_text = path.read_text()
    path.write_text(original_text)
    assert "did not write or which were changed" in run.output
    assert edited_text == "my notes"
