"""`export --format clips|fiftyone|label-studio` on a results directory that the workflow wrote."""

import csv
import shutil

import pytest
from typer.testing import CliRunner

from nova_vad.cli import app
from nova_vad.errors import NovaError
from nova_vad.report import source_videos
from nova_vad.results.saved_run import SavedRun
from nova_vad.utils.files import compute_file_digest, read_json, write_json
from support.exports import read_files
from support.project import BANK, Project

METHOD = "def score_first(video, bank):\n    return 1 + abs(video.samples[:, 0])\n"


@pytest.fixture(scope="module")
def results(tmp_path_factory, tiny_model):
    """Two banks and two methods. Each of the two videos is one event of each detector."""
    project = Project(tmp_path_factory.mktemp("events"), tiny_model)
    project.write_yaml("other.yaml", BANK)
    (project.directory / "ideas.py").write_text(METHOD)
    project.dataset["banks"].append("other.yaml")
    project.config["methods"] = {"first": {"score": "ideas.py:score_first"}}
    project.config["events"] = {"threshold": 1e-9}
    project.run()
    return project.results


def run_export(results, out, output_format, *options):
    arguments = ["export", results, "--out", out, "--format", output_format, *options]
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.output


def read_rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


@pytest.mark.system
def test_every_row_of_the_event_table_gets_a_clip(results, tmp_path):
    expected_results = read_files(results)
    assert "Wrote 8 clips" in run_export(results, tmp_path, "clips")
    clips = {row["event_id"]: row for row in read_rows(tmp_path / "clips.csv")}
    for event in read_rows(results / "events.csv"):
        assert clips[event["event_id"]].items() >= event.items()
    assert len(list(tmp_path.glob("clips/*.mp4"))) == 8
    assert read_files(results) == expected_results


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ([], ["bank", "other", "bank+first", "other+first"]),
        (["--bank", "other.yaml"], ["other", "other+first"]),
        (["--method", "nova"], ["bank", "other"]),
        (["--bank", "other", "--method", "first"], ["other+first"]),
    ],
)
@pytest.mark.system
def test_banks_and_methods_can_be_selected(results, tmp_path, options, expected):
    assert "Wrote 2 tasks" in run_export(results, tmp_path, "label-studio", *options)
    predictions = read_json(tmp_path / "tasks.json")[0]["predictions"]
    assert [prediction["model_version"] for prediction in reversed(predictions)] == expected


@pytest.mark.system
def test_an_untouched_video_is_not_hashed_again(results, tmp_path, monkeypatch):
    monkeypatch.delattr(source_videos, "compute_video_digest")
    monkeypatch.delattr("nova_vad.embedding.video_file.compute_video_digest")
    assert "dataset of 2 videos" in run_export(results, tmp_path, "fiftyone")


@pytest.mark.system
def test_events_saved_without_ids_get_the_same_clips(results, tmp_path):
    """Earlier releases saved events without these fields."""
    run = SavedRun(shutil.copytree(results, tmp_path / "results", symlinks=True))
    findings = read_json(path := run.layout.work.findings)
    for event in (event for bank in findings["banks"].values() for event in bank["events"]):
        for field in ("event_id", "path", "camera", "start_time", "end_time"):
            del event[field]
    write_json(path, findings)
    run.manifest.digests[run.layout.get_relative_name(path)] = compute_file_digest(path)
    run.layout.work.manifest.write_text(run.manifest.model_dump_json())
    options = ["clips", "--bank", "bank", "--method", "nova"]
    run_export(results, tmp_path / "expected", *options)
    run_export(run.directory, tmp_path / "actual", *options)
    assert read_rows(tmp_path / "actual/clips.csv") == read_rows(tmp_path / "expected/clips.csv")


@pytest.mark.system
def test_a_moved_video_is_named_after_the_rest_is_exported(results, tmp_path):
    video = SavedRun(results).files.files["calm"].path
    moved = video.rename(tmp_path / video.name)
    try:
        with pytest.raises(NovaError, match=r"(?s)lacks these videos.*calm\.mp4 does not exist"):
            run_export(results, tmp_path / "out", "clips")
    finally:
        moved.rename(video)
    assert [row["video"] for row in read_rows(tmp_path / "out/clips.csv")] == ["fight"] * 4


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["fiftyone", "--context", "2"], "--context applies only to --format clips"),
        (["clips", "--events-only"], "--events-only applies only to --format fiftyone or label"),
        (["features", "--bank", "bank"], "--bank and --method apply only to --format clips"),
        (["clips", "--stride", "2"], "apply only to --format features, not to clips"),
    ],
)
def test_invalid_options_are_refused(tmp_path, arguments, message):
    with pytest.raises(NovaError, match=message):
        run_export(tmp_path / "results", tmp_path, *arguments)


@pytest.mark.parametrize(
    ("option", "message"),
    [("--bank", "no bank x. Choose bank or other"), ("--method", "no method x. Choose nova or")],
)
@pytest.mark.system
def test_an_unknown_bank_or_method_is_refused(results, tmp_path, option, message):
    with pytest.raises(NovaError, match=message):
        run_export(results, tmp_path, "clips", option, "x")
