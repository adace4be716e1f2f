"""Reference footage, calibration by camera, feedback and regions, through the workflow."""

import csv
import json
import shutil

import numpy as np
import pytest

import nova_vad
from nova_vad.scoring.index import read_index
from nova_vad.settings.regions import Rectangle
from nova_vad.video.regions import Region
from support.commands import run_cli
from support.exported_project import assert_same_results, export_and_run, read_events
from support.project import Project, write_features
from support.videos import make_moving_frames, write_video

FPS = 10
ANOMALY = slice(80, 120)
CROP = Rectangle(0, 0, 48, 48)
LABELS = "video,start_frame,end_frame\ngate/a,80,119\nyard/a,,\n"
AFTER_EVENTS = {"find_events", "events", "metrics", "metrics_tables", "record", "page", "finish"}


def make_scene(scene_seed, noise_seed, frame_count=200):
    """Return the frames of a fixed camera: one image with noise."""
    image = next(make_moving_frames(1, seed=scene_seed)).astype(int)
    noise = np.random.default_rng(noise_seed).integers(-8, 9, (frame_count, *image.shape))
    return (image + noise).clip(0, 255).astype(np.uint8)


@pytest.fixture(scope="module")
def camera_template(tmp_path_factory, tiny_model):
    """The camera `gate` has normal footage, a crop and one anomaly. `yard` has none of these."""
    directory = tmp_path_factory.mktemp("cameras") / "project"
    project = Project(directory, tiny_model)
    shutil.rmtree(directory / "videos")
    frames = make_scene(1, 0)
    frames[ANOMALY] = (255, 0, 0)
    write_video(directory / "videos/gate/a.mp4", frames, FPS)
    write_video(directory / "videos/yard/a.mp4", make_scene(2, 1), FPS)
    write_video(directory / "quiet/gate/b.mp4", make_scene(1, 2, 600), FPS)
    (directory / "labels.csv").write_text(LABELS)
    project.dataset |= {"annotations": "labels.csv", "reference": "quiet", "motion_crop": True}
    project.dataset |= {"crop": {"gate": list(CROP)}}
    project.config["encoder"]["frames"] = "sparse"
    project.config |= {"events": {"calibrate": "quiet"}, "method": {"scale_with_frame_rate": True}}
    project.run()
    shutil.copytree(directory, directory.with_name("snapshot"), symlinks=True)
    return project


@pytest.fixture
def camera_project(camera_template, tiny_model):
    """A finished run. Tests may change anything but its videos and its store."""
    directory = camera_template.directory
    snapshot = directory.with_name("snapshot")
    for name in ("results", ".snakemake"):
        shutil.rmtree(directory / name)
        shutil.copytree(snapshot / name, directory / name, symlinks=True)
    shutil.copy2(snapshot / "bank.yaml", directory)
    project = Project(directory, tiny_model, create=False)
    project.config = json.loads(json.dumps(camera_template.config))
    project.dataset = project.config["datasets"]["d"]
    return project


def read_reference_events(project):
    return [event for event in read_events(project.results) if event["method"] == "reference"]


def read_methods(results):
    with (results / "metrics.csv").open(encoding="utf-8-sig") as file:
        return [row["method"] for row in csv.DictReader(file)]


@pytest.mark.system
class TestCameras:
    def test_the_reference_finds_the_anomaly_of_its_own_camera_only(self, camera_project):
        (event,) = read_reference_events(camera_project)
        assert (event["video"], event["normal_video"]) == ("gate/a", "gate/b")
        assert float(event["start_s"]) < 10 < float(event["end_s"])
        assert read_methods(camera_project.results) == ["nova", "reference"]

    def test_calibration_sets_the_limit_of_its_own_camera_only(self, camera_project):
        findings = nova_vad.open_results(camera_project.results).findings
        sources = [findings.get_video_rule(name).source for name in ("gate/a", "yard/a")]
        assert sources == ["calibration", "default"]

    @pytest.mark.parametrize(
        ("split", "name", "has_windows"),
        [
            ("videos", "gate/a", True),
            ("calibration", "gate/b", True),
            ("reference", "gate/b", False),
        ],
    )
    def test_each_split_has_the_cameras_crop(self, camera_project, split, name, has_windows):
        video = read_index(camera_project.results / f"work/{split}/index.h5")[name]
        assert (video.region, bool(video.window_entry)) == (Region(CROP), has_windows)

    def test_a_prompt_edit_does_not_repeat_the_search_for_neighbours(self, camera_project):
        bank = camera_project.directory / "bank.yaml"
        bank.write_text(bank.read_text().replace("    - a quiet street\n", ""))
        scoring_rules = {"encode_bank", "match", "score", "postprocess", "postprocess_calibration"}
        assert camera_project.run().rules == scoring_rules | AFTER_EVENTS

    def test_a_dismissal_reruns_only_events_and_is_undone_with_its_row(self, camera_project):
        expected_events = read_events(camera_project.results)
        nova_vad.dismiss(camera_project.results, "gate/a", 10, method="reference")
        path = camera_project.results / "feedback.csv"
        text = path.read_text()
        assert camera_project.run().rules == AFTER_EVENTS
        assert (read_reference_events(camera_project), path.read_text()) == ([], text)
        path.write_text(text.splitlines()[0])
        camera_project.run()
        assert read_events(camera_project.results) == expected_events

    def test_removing_the_reference_removes_its_results(self, camera_project):
        del camera_project.dataset["reference"]
        assert not camera_project.run().embedded
        assert read_methods(camera_project.results) == ["nova"]
        assert not list(camera_project.results.glob("[sf]*/*reference*"))

    def test_an_exported_project_reproduces_the_run(self, camera_project, tmp_path):
        path = camera_project.results / "feedback.csv"
        path.write_text("video,start_s,end_s,note\ngate/a,10,13,private\n")
        camera_project.run()
        (path.with_name("feedback-samples") / "undone-row.h5").touch()
        exported = export_and_run(camera_project.results, tmp_path)
        assert_same_results(exported, camera_project.results)
        assert "private" not in (exported.directory / "feedback.csv").read_text()
        assert len(list(exported.directory.glob("feedback-samples/*.h5"))) == 1


@pytest.mark.system
def test_a_dataset_of_features_takes_feature_files_as_reference(project, tiny_model):
    directory = project.directory
    write_features(directory / "quiet/gate/b.npy", 60)
    (directory / "today/gate").mkdir(parents=True)
    rows = np.load(directory / "quiet/gate/b.npy")
    np.save(directory / "today/gate/a.npy", np.concatenate([rows[:30], -rows[30:]]))
    arguments = ["detect", "today", "--features", "--reference", "quiet", "--out", "found"]
    process = run_cli(directory, *arguments, "--bank", "bank.yaml", "--model", tiny_model)
    assert "not zero-shot" in process.stdout
    curve = nova_vad.open_results(directory / "found", method="reference").curves["gate/a"]
    assert curve[:400].mean() < curve[-400:].mean()


def test_a_new_crop_plans_to_embed_again(finished_project):
    finished_project.dataset["crop"] = {"fight": list(CROP)}
    output = finished_project.run("--dry-run").output
    assert "Changed: the crop or mask of the videos of d" in output and "rule embed:" in output


def test_a_missing_optional_reference_changes_no_score(finished_project):
    finished_project.dataset |= {"reference": "missing", "optional_reference": True}
    run = finished_project.run()
    assert "runs without that method" in run.output
    assert run.rules == {"page", "finish"}
