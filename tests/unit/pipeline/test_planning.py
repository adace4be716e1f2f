import re
from pathlib import Path
from typing import get_args

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nova_vad.errors import NovaError
from nova_vad.pipeline.configuration import load_settings, resolve_settings
from nova_vad.pipeline.dataset import Dataset
from nova_vad.pipeline.keys import build_job_key, read_planned_key
from nova_vad.pipeline.shards import assign_shards
from nova_vad.resources import CONFIG, ROOT
from nova_vad.settings import Method, Settings, SettingsSection, Stage
from nova_vad.utils.files import write_json

MINE = "datasets: {mine: {videos: clips}}\n"


@pytest.fixture(autouse=True)
def empty_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_a_config_file_inherits_nothing_from_the_demo():
    Path("mine.yaml").write_text(MINE)
    settings = load_settings(["mine.yaml"], {})
    assert list(settings.datasets) == ["mine"]
    assert (settings.encoder.model, settings.encoder.pretrained) == ("PE-Core-L-14-336", None)


def test_another_model_does_not_keep_the_tag():
    assert load_settings([], {"encoder": {"frames": "fast"}}).encoder.pretrained == "webli"
    assert load_settings([], {"encoder": {"model": "ViT-B-32"}}).encoder.pretrained is None


def test_config_files_are_read_again_and_command_line_values_stay_on_top():
    Path("mine.yaml").write_text("datasets: {mine: {videos: clips, exclude: [010]}}\n")
    config = {"datasets": {"mine": {"videos": "other", "exclude": [8]}}}
    (dataset,) = resolve_settings(config, ["mine.yaml"], is_module=False).datasets.values()
    assert (dataset.videos, dataset.exclude) == ((Path("other"),), ("010",))


def test_a_module_without_datasets_does_not_run_the_demo():
    with pytest.raises(NovaError, match="datasets: this key is required"):
        resolve_settings({"results": "out"}, [], is_module=True)


def test_a_config_is_read_as_typed():
    Path("config.yaml").write_text(MINE + "store: ~/lab\nmethod: {temperature: 1e-2}\nevents:\n")
    settings = load_settings([], {})
    assert (settings.store, settings.method.temperature) == (Path.home() / "lab", 0.01)


@pytest.mark.parametrize("name", ["ucf_crime.yaml", "xd_violence.yaml"])
def test_the_benchmark_configs_keep_the_papers_settings(name):
    settings = load_settings([CONFIG / name], {})
    assert settings.method == type(settings.method)()
    assert not settings.encoder.skip_repeats


SECTIONS = [
    section
    for section in SettingsSection.__subclasses__()
    if section.__module__ == Settings.__module__ and section is not Settings
]
SIZES = st.dictionaries(st.text("abcdef", max_size=3), st.integers(1, 10**9), min_size=1)


@given(SIZES, st.integers(1, 8))
def test_shards_hold_each_video_once_and_are_balanced(sizes, count):
    parts = assign_shards(sizes, {}, count, 0).values()
    assert sorted(name for part in parts for name in part) == sorted(sizes)
    loads = [sum(map(sizes.get, part)) for part in parts]
    assert max(loads) - min(loads) <= max(sizes.values())


@given(SIZES, st.integers(1, 10**10), st.none() | st.integers(1, 8), st.integers(0, 4))
def test_a_new_video_changes_one_shard(sizes, size, count, gpus):
    previous = assign_shards(sizes, {}, count, gpus)
    assert assign_shards(sizes, previous, count, 0) == previous
    later = assign_shards(sizes | {"new": size}, previous, count, gpus)
    assert sum(names != previous.get(shard, []) for shard, names in later.items()) == 1


def test_every_gpu_gets_a_shard():
    small = dict.fromkeys("abcdef", 10)
    counts = [sum(map(bool, assign_shards(small, {}, None, gpus).values())) for gpus in (0, 4, 8)]
    assert counts == [1, 4, 6]


@pytest.mark.parametrize("group", SECTIONS)
def test_every_setting_declares_its_stage(group):
    for field in group.model_fields.values():
        assert field.json_schema_extra["stage"] in (*get_args(Stage), None)


@pytest.mark.parametrize("name", Method.model_fields)
def test_a_changed_parameter_is_named_by_the_key_of_a_rule(name):
    def build_key(**method):
        settings = Settings(method=method, datasets={"d": {"videos": "videos"}})
        return build_job_key(Dataset("d", settings), stage, {})

    stage = Method.model_fields[name].json_schema_extra["stage"]
    rules = "".join(path.read_text() for path in ROOT.glob("workflow/rules/*.smk"))
    assert re.search(rf'track\(\s*"{stage}"', rules)
    record_path, content = read_planned_key(build_key().write_input_file(renew=True))
    write_json(record_path, content)
    assert build_key().is_recorded
    default = getattr(Method(), name)
    key = build_key(**{name: {bool: not default, str: "Look: ", int: 7}.get(type(default), 0.25)})
    assert not key.is_recorded
    assert [change.partition(":")[0] for change in key.list_changes()] == [f"method.{name}"]
