"""A camera's files beside the uncut video, in one run. Both must give the same results."""

import csv
import json
import shutil

import numpy as np
import pytest

import nova_vad
from nova_vad.cli.export import export
from nova_vad.errors import NovaError
from nova_vad.results.summary import format_closing_lines
from support.exported_project import assert_same_results, export_and_run, read_events
from support.project import Project
from support.videos import make_moving_frames, write_video

pytestmark = pytest.mark.system
FPS = 30
# Each file's first and last second. The third repeats one second of the second.
SPANS_S = {"door/2026-03-01_12-00-00": (0, 2), "door/2026-03-01_12-00-02": (2, 5)}
SPANS_S["door/2026-03-01_12-00-04"] = (4, 7)
FIRST, SECOND, THIRD = SPANS_S
LABELS = f"video,start_frame,end_frame\nuncut,50,99\n{FIRST},50,59\n{SECOND},0,39\n{THIRD},,\n"
IDEAS = "def score_ramp(video, bank):\n    return 1.0 * (video.frames >= 48)\n"


def slice_file(values, name):
    start_s, stop_s = SPANS_S[name]
    return values[FPS * start_s : FPS * stop_s]


@pytest.fixture(scope="module")
def camera_project(tmp_path_factory, tiny_model):
    """Tests must not change it. The encoding is lossless, so all files decode to equal frames."""
    directory = tmp_path_factory.mktemp("camera") / "project"
    project = Project(directory, tiny_model)
    shutil.rmtree(directory / "videos")
    frames = list(make_moving_frames(7 * FPS))
    steps = np.where(np.arange(len(frames)) >= 130, 1.0, 0.0)
    videos = {"uncut": frames} | {name: slice_file(frames, name) for name in SPANS_S}
    for name, video_frames in videos.items():
        write_video(directory / f"videos/{name}.mp4", video_frames, options={"qp": "0"})
    scores = {"uncut": steps} | {name: slice_file(steps, name) for name in SPANS_S}
    np.savez(directory / "theirs.npz", **scores)
    (directory / "labels.csv").write_text(LABELS)
    (directory / "ideas.py").write_text(IDEAS)
    project.dataset |= {"annotations": "labels.csv", "timezone": "Europe/Berlin"}
    project.config["methods"] = {
        "ramp": {"score": "ideas.py:score_ramp", "gate": False, "threshold": 0.5},
        "theirs": {"scores": "theirs.npz", "threshold": 0.5},
    }
    project.config["events"] = {"calibrate": ["videos"]}
    project.run()
    return project


@pytest.fixture(scope="module")
def results(camera_project):
    return nova_vad.open_results(camera_project.results)


@pytest.mark.parametrize("detector", ["bank", "bank+ramp", "bank+theirs"])
def test_each_file_has_its_rows_of_the_uncut_scores(camera_project, detector):
    curves = camera_project.read_scores(detector)
    for name in SPANS_S:
        np.testing.assert_allclose(curves[name], slice_file(curves["uncut"], name), atol=1e-3)
        table = np.loadtxt(
            camera_project.results / f"frames/{detector}/{name}.csv", delimiter=",", skiprows=1
        )
        np.testing.assert_allclose(table[:, 2], curves[name], atol=1e-7)


def test_an_event_spans_the_files_and_has_wall_clock_times(camera_project):
    events = {e["video"]: e for e in read_events(camera_project.results) if e["method"] == "theirs"}
    assert events.keys() == {"uncut", SECOND}
    event = events[SECOND]
    assert (event["start_s"], event["end_s"], event["camera"]) == ("2.333", "5.0", "door")
    assert event["path"] == str(camera_project.directory / f"videos/{SECOND}.mp4")
    assert event["start_time"] == "2026-03-01T12:00:04.333+01:00"
    assert event["end_time"] == "2026-03-01T12:00:07.000+01:00"


def test_subtitles_show_the_part_of_an_event_in_their_file(camera_project):
    subtitles = (camera_project.results / f"subtitles/bank+theirs/{THIRD}.vtt").read_text()
    assert "00:00:00.333 --> 00:00:03.000" in subtitles


def test_the_closing_lines_say_what_was_joined(results):
    assert format_closing_lines(results.run.layout)[0] == (
        "Joined 3 files into 1 recording of the camera door, with 1 overlap."
    )


def test_frame_metrics_are_those_of_the_scores_by_file(camera_project, results):
    expected = nova_vad.evaluate(results.curves, camera_project.directory / "labels.csv")
    assert results.metrics_row["auc"] == pytest.approx(expected["auc"])
    assert results.metrics_row["videos"] == 4


def test_calibration_counts_overlapped_seconds_once(results):
    assert "calibrated on 7 s of normal footage" in results.findings.get_video_rule(FIRST).origin


def test_rescoring_gives_the_saved_results(results):
    rescored = results.rescore()
    np.testing.assert_allclose(rescored.curves[THIRD], results.curves[THIRD], atol=1e-6)
    assert rescored.metrics_row["auc"] == pytest.approx(results.metrics_row["auc"], abs=1e-3)
    assert rescored.change_from(results)["events_gained"] == []


@pytest.mark.parametrize(("name", "at"), [(THIRD, 1.5), (FIRST, 5.5)])
def test_explain_finds_the_frame_in_its_file(results, name, at):
    explanation = results.explain(name, at)
    assert (explanation["video"], explanation["frame"]) == (THIRD, 45)
    assert explanation["clock_time"] == "2026-03-01T12:00:05.500+01:00"
    assert explanation["score"] == pytest.approx(results.curves[THIRD][45], abs=1e-6)


def test_explain_names_an_event_that_started_in_an_earlier_file(results):
    event = results.rescore(threshold=0).explain(THIRD, 2)["event"]
    assert (event["video"], event["start_s"], event["end_s"]) == (FIRST, 0, 7)


def test_explain_refuses_a_time_after_the_recording(results):
    with pytest.raises(NovaError, match=f"The recording of {SECOND} ends at 5.00 s, before 6 s"):
        results.explain(SECOND, 6)


def test_the_bank_is_explained_by_file(results):
    errors = json.loads(json.dumps(results.explain_bank()))["misses"]
    assert len(errors) == 2 and {error["video"] for error in errors} <= {"uncut", FIRST, SECOND}


def test_category_curves_cover_one_file(results):
    assert results.category_curves(SECOND).shape == (3 * FPS, 2)


def test_search_hits_are_those_of_the_uncut_video(results):
    hits = results.search("a brawl in a bar", top=2)
    uncut_hit, camera_hit = sorted(hits, key=lambda hit: hit["video"] != "uncut")
    start_s = SPANS_S[camera_hit["video"]][0]
    assert camera_hit["peak_s"] + start_s == pytest.approx(uncut_hit["peak_s"], abs=1e-3)
    assert camera_hit["start_time"].startswith("2026-03-01T12:00:0")


def test_features_are_exported_by_file(camera_project, tmp_path):
    export(camera_project.results, tmp_path)
    assert np.load(tmp_path / f"{THIRD}.npy").shape == (3 * FPS, 32)


def test_an_exported_project_reproduces_the_recording(camera_project, tmp_path):
    assert_same_results(export_and_run(camera_project.results, tmp_path), camera_project.results)


def test_experiments_give_the_metrics_of_the_run(camera_project, results, tmp_path, tiny_model):
    project = Project(
        shutil.copytree(camera_project.directory, tmp_path / "copy"), tiny_model, False
    )
    project.config = camera_project.config | {"methods": {}, "events": {}}
    project.config["datasets"] = {
        "d": camera_project.dataset | {"banks_without_na": ["plain.yaml"]}
    }
    project.config["experiments"] = {"videos": [THIRD], "resamples": 100}
    shutil.copy(project.directory / "bank.yaml", project.directory / "plain.yaml")
    project.run("main_result", "analyses")
    with (project.results / "experiments/main_result_by_bank.csv").open() as file:
        *_, row = csv.DictReader(file)
    assert float(row["auc"]) == pytest.approx(results.auc, abs=1e-3)
    assert FIRST in (project.results / "experiments/analyses_by_video.csv").read_text()
