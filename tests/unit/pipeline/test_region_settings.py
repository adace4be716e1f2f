"""The forms of `crop` and `mask`, and the videos that each camera's rectangles apply to."""

import pytest

from nova_vad.errors import NovaError
from nova_vad.pipeline.dataset import Dataset
from nova_vad.pipeline.detect import DATASET_NAME, build_settings
from nova_vad.pipeline.keys import build_job_key
from nova_vad.pipeline.stage_inputs import describe_embedding
from nova_vad.results.layout import ResultsLayout
from nova_vad.settings import Settings
from nova_vad.settings.regions import Rectangle
from nova_vad.utils.yaml_files import dump_yaml, parse_yaml
from nova_vad.video.regions import Region

LEFT, RIGHT = Rectangle(0, 0, 32, 48), Rectangle(32, 0, 32, 48)


@pytest.fixture
def plan_run(tmp_path, monkeypatch):
    """Return a function that plans `detect today` on stub files, which planning never opens."""
    monkeypatch.chdir(tmp_path)

    def plan(names, paths="today", **options):
        for name in names:
            (path := tmp_path / f"{name}.mp4").parent.mkdir(parents=True, exist_ok=True)
            if not path.exists():
                path.write_bytes(b"video")
        settings = build_settings(paths, "found", **options)
        dataset = Dataset(DATASET_NAME, settings, ResultsLayout(tmp_path / "found"))
        dataset.check()
        return dataset

    return plan


def parse_dataset(**options):
    return build_settings("today", "found", **options).datasets[DATASET_NAME]


@pytest.mark.parametrize(
    "value", ["0,0,32,48", "0, 0, 32, 48", (0, 0, 32, 48), ["0", "0", "32", "48"], ["0,0,32,48"]]
)
def test_a_rectangle_without_a_camera_applies_to_all(value):
    assert parse_dataset(crop=value).crop == {"*": LEFT}


@pytest.mark.parametrize(
    "value", [["gate=32,0,32,48", "gate=0,0,32,48"], {"gate": [list(LEFT), "32,0,32,48"]}]
)
def test_a_camera_may_have_several_masks(value):
    assert parse_dataset(mask=value).mask == {"gate": (LEFT, RIGHT)}


@pytest.mark.parametrize(
    ("value", "message"),
    [
        ("1,2,3", "expected X,Y,W,H in whole pixels"),
        ("0.1,0.1,0.5,0.5", "expected X,Y,W,H in whole pixels"),
        ("-1,0,3,4", "expected X,Y,W,H in whole pixels"),
        ("1,2,0,4", "needs W and H above 0"),
        ("=1,2,3,4", "expected a camera's name"),
        (["1,2,3,4", "4,3,2,1"], "one rectangle per camera"),
    ],
)
def test_an_invalid_crop_is_refused(value, message):
    with pytest.raises(NovaError, match=f"crop: .*{message}"):
        parse_dataset(crop=value)


def test_regions_survive_the_config_file_of_detect():
    settings = build_settings("today", "found", crop=[LEFT, "a=b=32,0,32,48"], mask=[LEFT, RIGHT])
    config = parse_yaml(dump_yaml(settings.model_dump(mode="json")), "config.yaml")
    assert Settings(**config).datasets == settings.datasets


@pytest.mark.parametrize("option", [{"crop": LEFT}, {"mask": LEFT}, {"motion_crop": True}])
def test_features_have_no_regions(option):
    with pytest.raises(NovaError, match="do not apply to `features`"):
        parse_dataset(features=True, model="ViT-B-16", **option)


def test_a_cameras_crop_replaces_the_general_one_and_its_masks_add_up(plan_run):
    dataset = plan_run(
        ["today/gate/a", "today/yard/a"],
        crop=["0,0,32,48", "gate=32,0,32,48"],
        mask=["0,0,32,48", "yard=32,0,32,48"],
    )
    assert dataset.videos.regions == {
        "gate/a": Region(RIGHT, (LEFT,)),
        "yard/a": Region(LEFT, (LEFT, RIGHT)),
    }


@pytest.mark.parametrize(
    ("name", "camera"),
    [
        ("gate_2026-03-01_12-00-00", "gate"),
        ("site/gate/2026-03-01/12-00-00", "site/gate"),
        ("site/gate/clips/a", "gate"),
        ("01_0014", "01_0014"),
        ("01_0014", "01_*"),
    ],
)
def test_a_key_is_a_camera_a_directory_a_video_or_a_pattern(plan_run, name, camera):
    dataset = plan_run([f"today/{name}", "today/other"], crop={camera: LEFT})
    assert dataset.videos.regions == {name: Region(LEFT)}


def test_an_unknown_camera_is_refused_with_the_known_ones(plan_run):
    with pytest.raises(NovaError, match=r"names gaet, which is not a camera.*such as gate"):
        plan_run(["today/gate/a"], mask={"gaet": LEFT})


@pytest.mark.parametrize(("option", "split"), [("reference",) * 2, ("calibrate", "calibration")])
def test_a_cameras_crop_applies_to_its_normal_footage_only(plan_run, option, split):
    names = ["today/gate/a", "quiet/gate/b", "quiet/yard/b"]
    dataset = plan_run(names, crop={"gate": LEFT}, **{option: "quiet"})
    assert dataset.splits[split].regions == {"gate/b": Region(LEFT)}


def test_normal_footage_of_another_name_gets_the_only_cameras_crop(plan_run):
    dataset = plan_run(["Test/a", "Train/b"], "Test", crop={"Test": LEFT}, reference="Train")
    assert dataset.splits["reference"].regions == {"b": Region(LEFT)}


def test_motion_crop_does_not_embed_the_reference_again(plan_run):
    def build_key(split, **options):
        dataset = plan_run(["today/a", "quiet/b"], reference="quiet", **options)
        return build_job_key(dataset, "embed", {}, describe_embedding(dataset, "1", split))

    assert build_key("reference", motion_crop=True) == build_key("reference")
    assert build_key("videos", motion_crop=True) != build_key("videos")


def test_fast_and_sparse_exclude_each_other():
    with pytest.raises(NovaError, match="either --fast or --sparse"):
        parse_dataset(fast=True, sparse=True)


@pytest.mark.parametrize(
    ("path", "message"),
    [
        ("found/events.csv", "each run replaces"),
        ("found/work/feedback.csv", "each run replaces"),
        ("missing/feedback.csv", "The directory of --feedback .* does not exist"),
    ],
)
def test_an_unsafe_feedback_path_is_refused(plan_run, path, message):
    with pytest.raises(NovaError, match=message):
        plan_run(["today/a"], feedback=path)


def test_a_missing_reference_is_refused(plan_run):
    with pytest.raises(NovaError, match="quiet"):
        plan_run(["today/a"], reference="quiet")
