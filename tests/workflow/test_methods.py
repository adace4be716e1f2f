"""Users' methods in the workflow: their rows, what reruns, and opening them without their code."""

import csv
import os
import shutil
import sys
from copy import deepcopy
from pathlib import Path

import numpy as np
import pytest
from typer.testing import CliRunner

import nova_vad
from nova_vad.cli import app
from nova_vad.resources import ROOT, SNAKEFILE
from nova_vad.server.state import ServerState
from nova_vad.utils.files import get_file_signature
from support.project import Project
from support.videos import write_video

TRANSFORMS = """
def keep_samples(video, bank):
    return video.samples

def center_samples(video, bank, weight):
    return video.samples - weight * video.samples.mean(axis=0)
"""
SCORES = """
def score_position(video, bank):
    return video.frames - 10.0
"""
SNAKEFILE_TEXT = f"""
include: "{SNAKEFILE}"

rule project:
    input: rules.all.input

rule write_scores:
    output: "results/d/scores/theirs.npz"
    run:
        import numpy as np
        with open(output[0], "wb") as file:
            np.savez(file, fight=[0, 1, 0.75, 0], calm=[0, 0.25, 0], unrelated=[1])
"""


def read_rows(path):
    with path.open() as file:
        return list(csv.DictReader(file))


def run_project(project, **options):
    return project.run(snakefile=project.directory / "Snakefile", **options)


@pytest.fixture(scope="module")
def project(tmp_path_factory, tiny_model, finished_template):
    """It has run with all three kinds."""
    project = Project(tmp_path_factory.mktemp("methods"), tiny_model)
    shutil.copytree(finished_template / "project/store", project.store)
    (project.directory / "transforms.py").write_text(TRANSFORMS)
    (project.directory / "scores.py").write_text(SCORES)
    (project.directory / "Snakefile").write_text(SNAKEFILE_TEXT)
    shutil.copytree(ROOT / "profiles/default", project.directory / "profiles/default")
    project.config["encoder"]["frames"] = "fast"
    project.config["methods"] = {
        "same": {"transform": "transforms.py:keep_samples"},
        "centred": {"transform": "transforms.py:center_samples", "parameters": {"weight": 0.5}},
        "position": {"score": "scores.py:score_position", "gate": False, "smooth": False},
        "theirs": {"scores": "results/{dataset}/scores/theirs.npz", "stride": 16, "threshold": 0.5},
    }
    project.output = run_project(project).output
    return project


@pytest.fixture
def editable_project(project, tmp_path):
    """`project`, which is restored in place afterwards, since a copy would rerun every job."""

    def list_retained(directory, names):
        return ["store", "videos"] if Path(directory) == project.directory else []

    shutil.copytree(project.directory, tmp_path / "snapshot", symlinks=True, ignore=list_retained)
    config = deepcopy(project.config)
    yield project
    project.config = config
    for name in ("results", ".snakemake"):
        shutil.rmtree(project.directory / name)
    shutil.copytree(tmp_path / "snapshot", project.directory, symlinks=True, dirs_exist_ok=True)


def test_each_method_is_a_row_with_a_paired_interval_against_nova(project):
    names = ["nova", "same", "centred", "position", "theirs"]
    for table in ("metrics.csv", "history.csv", "metrics_by_category.csv"):
        rows = read_rows(project.results / table)
        assert list(dict.fromkeys(row["method"] for row in rows)) == names
        assert {row["bank"] for row in rows} == {"bank"}
    for name in names[1:]:
        assert f"bank+{name} against bank: AUC " in project.output


def test_a_transform_that_returns_its_input_gives_novas_results_exactly(project):
    np.testing.assert_equal(project.read_scores("bank+same"), project.read_scores("bank"))
    nova, same, *_ = read_rows(project.results / "metrics.csv")
    assert same == nova | {"method": "same"}


def test_a_scores_file_from_a_users_rule_is_used_as_it_is(project):
    expected = np.repeat([0, 1, 0.75, 0], 16)[:60]
    np.testing.assert_array_equal(project.read_scores("bank+theirs")["fight"], expected)
    events = [row for row in read_rows(project.results / "events.csv") if row["method"] == "theirs"]
    assert [(row["video"], row["start_frame"], row["end_frame"]) for row in events] == [
        ("fight", "16", "47")
    ]


def test_a_method_without_a_threshold_has_frame_metrics_and_no_event_metrics(project):
    row = read_rows(project.results / "metrics.csv")[3]
    assert (bool(row["auc"]), row["event_recall"]) == (True, "")
    assert "methods.position.threshold" in project.output


def test_negative_scores_are_exported_with_their_sign(project):
    rows = read_rows(project.results / "frames/bank+position/calm.csv")
    assert [float(row["score"]) for row in rows[9:12]] == [-1, 0, 1]


def test_results_open_without_the_methods_files(project, tmp_path):
    directory = shutil.copytree(project.results, tmp_path / "moved", symlinks=True)
    results = nova_vad.open_results(directory, method="centred")
    explanation = results.explain("fight", at=1)
    assert explanation["method"] == "centred"
    assert explanation["score"] == results.curves["fight"][explanation["frame"]]
    assert ServerState(directory).get_results("bank+centred").explain("fight", 1) == explanation
    assert results.explain_bank()["auc"] == pytest.approx(results.metrics_row["auc"])
    with pytest.raises(nova_vad.NovaError, match="never runs the code of the method centred"):
        results.rescore(results.bank)


@pytest.mark.parametrize(
    ("method", "message"),
    [("position", "Only NOVA and a `transform`"), ("other", "no method other. Choose nova or")],
)
def test_explain_refuses_a_method_that_it_cannot_explain(project, method, message):
    with pytest.raises(nova_vad.NovaError, match=message):
        nova_vad.open_results(project.results, method=method).explain("fight")


def test_render_draws_a_method_without_a_threshold(project, tmp_path):
    arguments = ["render", project.results, "fight", "--method", "position"]
    result = CliRunner().invoke(app, [*map(str, arguments), "--out", str(tmp_path / "curve.png")])
    assert "with the method position on the bank bank" in result.output


@pytest.mark.parametrize(
    ("name", "kind", "reference", "options"),
    [
        ("centred", "transform", "transforms.py:center_samples", {"parameters": {"weight": 0.5}}),
        ("position", "score", "scores.py:score_position", {"gate": False, "smooth": False}),
    ],
)
def test_rescore_gives_what_the_run_gave(project, monkeypatch, name, kind, reference, options):
    monkeypatch.setattr("sys.path", sys.path.copy())
    nova = nova_vad.open_results(project.results)
    rescored = nova.rescore(**{kind: str(project.directory / reference)}, **options)
    saved = nova_vad.open_results(project.results, method=name)
    assert rescored.curves["fight"] == pytest.approx(saved.curves["fight"], abs=1e-6)
    assert rescored.metrics_row | {"method": name} == pytest.approx(saved.metrics_row)


def test_rescore_changes_only_the_parameters_that_are_set(project):
    nova = nova_vad.open_results(project.results)
    rescored = nova.rescore(method={"gate_slope": 0}).rescore(method=nova_vad.Method(top_share=1))
    assert rescored.method == nova.method.model_copy(update={"gate_slope": 0, "top_share": 1})
    assert not np.array_equal(rescored.curves["fight"], nova.curves["fight"])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": {"stride": 4}}, "cannot change `stride` from 16"),
        ({"method": len}, "Pass a function as `transform` or `score`"),
        ({"parameters": {"weight": 1}}, "`parameters` needs a `transform` or a `score`"),
        ({"gate": False}, "apply only to a `score` function"),
        ({"transform": len, "score": len}, "not both"),
        ({"score": lambda video, bank: 1 / 0}, r"(?s)lambda failed on the video calm.*1 / 0"),
    ],
)
def test_rescore_refuses_invalid_arguments(project, options, message):
    with pytest.raises(nova_vad.NovaError, match=message):
        nova_vad.open_results(project.results).rescore(**options)


@pytest.mark.system
def test_an_edit_of_a_function_reruns_that_method_alone(editable_project):
    paths = [editable_project.results / name for name in ("scores/bank.h5", "frames/bank/calm.csv")]
    signatures = list(map(get_file_signature, paths))
    source = editable_project.directory / "scores.py"
    source.write_text(SCORES.replace("- 10.0", "% 32"))
    os.utime(source, (1e9, 1e9))
    run = run_project(editable_project)
    assert run.rules & {"transform", "score_function", "scores_file", "match"} == {"score_function"}
    assert list(map(get_file_signature, paths)) == signatures
    assert "other code" in run.output
    assert [row["method"] for row in read_rows(editable_project.results / "history.csv")][5:] == [
        "position"
    ]


@pytest.mark.system
def test_an_older_scores_file_is_read_and_a_removed_method_is_deleted(editable_project):
    source = editable_project.results / "scores/theirs.npz"
    np.savez(source, fight=np.arange(60), calm=np.arange(40))
    os.utime(source, (1e9, 1e9))
    del editable_project.config["methods"]["centred"]
    run_project(editable_project)
    assert editable_project.read_scores("bank+theirs")["calm"].tolist() == list(range(40))
    assert source.exists()
    assert not list(editable_project.results.glob("scores/*centred*"))
    assert not list(editable_project.results.glob("work/videos/transformed/*centred*"))


@pytest.mark.system
def test_calibration_gives_a_score_function_its_threshold(editable_project):
    write_video(editable_project.directory / "normal/quiet.mp4", 30, seed=3)
    editable_project.config["events"] = {"calibrate": "normal"}
    editable_project.config["methods"]["theirs"] = {
        "scores": "results/d/scores/theirs.npz",
        "stride": 16,
    }
    output = run_project(editable_project).output
    findings = nova_vad.open_results(editable_project.results, method="position").findings
    assert (findings.source, findings.threshold) == ("calibration", 6.00001)
    assert {event.start_frame for event in findings.events} == {17}
    assert "theirs lacks calibration videos" in output


@pytest.mark.system
def test_detect_reports_the_line_at_which_a_function_fails(project, tmp_path):
    (tmp_path / "ideas.py").write_text("def fail(video, bank):\n    return video.samples[99]\n")
    with pytest.raises(
        nova_vad.NovaError,
        match=r'(?s)fail failed on the video calm.*ideas.py", line 2.*IndexError',
    ):
        nova_vad.detect(
            project.directory / "videos",
            tmp_path / "found",
            bank=project.directory / "bank.yaml",
            model=project.config["encoder"]["model"],
            fast=True,
            store=project.store,
            methods=f"{tmp_path}/ideas.py:fail",
            progress=False,
        )
