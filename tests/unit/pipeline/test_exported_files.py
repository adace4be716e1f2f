"""The stored formats of an exported project, and what is removed from its config."""

import json
from pathlib import Path

import h5py
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nova_vad.datasets.annotation_file import read_annotations
from nova_vad.datasets.annotations import match_annotations
from nova_vad.datasets.exported_labels import format_exported_labels
from nova_vad.encoder.weights import write_weights
from nova_vad.errors import NovaError
from nova_vad.pipeline.dataset import Dataset
from nova_vad.pipeline.feature_stages import index_features
from nova_vad.pipeline.redaction import PLACEHOLDER, redact_values
from nova_vad.pipeline.sampling import build_sampling_id
from nova_vad.resources import ROOT
from nova_vad.scoring.exported_samples import read_exported_video
from nova_vad.scoring.index import read_index
from nova_vad.settings import Method, Settings
from nova_vad.utils.yaml_files import validate

SAMPLES = np.eye(32, dtype=np.float32)[:3]
VIDEO = {"group": "videos/0", "fps": 30, "pauses": [9], "feature_stride": None, "content_id": "0a"}
FILES = [
    {"name": name, "frame_count": 20, "fps": 30, "content_id": "0a", "camera": "street"}
    | {"start_time": None, "placement": [offset, offset / 30, 0]}
    for name, offset in (("street/a", 0), ("street/b", 20))
]


def write_version_1_file(path, samples=SAMPLES, **header_values):
    """Follow docs/results.md, so that a change of the format fails these tests."""
    header = {
        "format_version": 1,
        "model": "tiny",
        "weights_sha256": ["0" * 64],
        "settings": {"method.stride": 16},
        "videos": {"street/a": VIDEO},
    }
    arrays = {
        "header": np.frombuffer(json.dumps(header | header_values).encode(), np.uint8),
        "videos/0/times": np.arange(40) / 30,
        "videos/0/file_times": np.tile(np.arange(20) / 30, 2),
        "videos/0/samples": samples,
        "videos/0/motion": np.full(40, 0.5, np.float32),
    }
    with h5py.File(path, "w") as file:
        for key, array in arrays.items():
            file.create_dataset(key, data=array, fletcher32=True)
    return path


def plan_dataset(path, **values):
    config = {"results": path.parent / "results", "datasets": {"d": {"samples": path} | values}}
    return Dataset("d", validate(Settings, config, "The config"))


def index_samples(dataset, weights, directory):
    paths = [directory / name for name in ("encoder.json", "index.h5", "problems.json")]
    write_weights(paths[0], weights)
    index_features(dataset, "videos", *paths)
    return read_index(paths[1])


def test_a_sample_file_of_version_1_is_read(tmp_path):
    path = write_version_1_file(tmp_path / "s.h5")
    indexed, video = read_exported_video(path, "street/a", Method())
    assert (video.frame_count, video.pauses, video.motion.shape) == (40, [9], (40,))
    assert np.array_equal(video.samples, SAMPLES)
    assert (indexed.content_id, indexed.has_video) == ("0a", False)


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"format_version": 2}, "format_version=2.*Upgrade nova-vad"),
        ({"format_version": None}, "not a complete sample file.*no `format_version`"),
        ({"videos": {"../a": VIDEO}}, "is not a relative path"),
        ({"videos": {"street/a": VIDEO | {"group": "missing"}}}, "street/a in .* is damaged"),
        ({"videos": {"street/a": VIDEO | {"pauses": [40]}}}, "`pauses` must lie within"),
        ({"videos": {"street/a": VIDEO | {"files": FILES[::-1]}}}, "`files` does not agree"),
        ({"samples": SAMPLES[:2]}, r"`samples` has the unexpected shape \(2, 32\)"),
        ({"samples": SAMPLES * np.nan}, "`samples` has NaN"),
    ],
)
def test_an_invalid_sample_file_is_refused(tmp_path, values, message):
    with pytest.raises(NovaError, match=message):
        read_exported_video(write_version_1_file(tmp_path / "s.h5", **values), "street/a", Method())


def test_a_part_of_an_exported_recording_is_refused(tmp_path, tiny_weights):
    values = {
        "weights_sha256": [tiny_weights.sha256],
        "videos": {"street/a": VIDEO | {"files": FILES}},
    }
    dataset = plan_dataset(write_version_1_file(tmp_path / "s.h5", **values), exclude=["b"])
    with pytest.raises(NovaError, match="street/b were exported as part of a recording"):
        index_samples(dataset, tiny_weights, tmp_path)


def test_a_truncated_sample_file_is_refused(tmp_path):
    path = write_version_1_file(tmp_path / "s.h5")
    path.write_bytes(path.read_bytes()[:-100])
    with pytest.raises(NovaError, match="not a complete sample file"):
        plan_dataset(path).check()


def test_a_changed_byte_of_the_samples_is_detected(tmp_path):
    path = write_version_1_file(tmp_path / "s.h5")
    path.write_bytes(path.read_bytes().replace(SAMPLES.tobytes(), b"\1" + SAMPLES.tobytes()[1:]))
    with pytest.raises(NovaError, match=r"street/a in .* is damaged"):
        read_exported_video(path, "street/a", Method())


def test_other_weights_are_refused(tmp_path, tiny_weights):
    dataset = plan_dataset(write_version_1_file(tmp_path / "s.h5"))
    with pytest.raises(NovaError, match="was embedded by tiny, with the weights whose SHA-256"):
        index_samples(dataset, tiny_weights, tmp_path)


def test_exclude_omits_exported_videos(tmp_path, tiny_weights):
    values = {"videos": {"street/a": VIDEO, "b": VIDEO}, "weights_sha256": [tiny_weights.sha256]}
    dataset = plan_dataset(write_version_1_file(tmp_path / "s.h5", **values), exclude="street")
    assert list(index_samples(dataset, tiny_weights, tmp_path)) == ["b"]


def test_a_variant_with_other_sampling_is_refused(tmp_path):
    dataset = plan_dataset(write_version_1_file(tmp_path / "s.h5"))
    with pytest.raises(NovaError, match=r"`method\.window: 3` needs other samples"):
        build_sampling_id(dataset.config, dataset.settings, Method(window=3))


def test_a_frame_rate_is_refused_beside_samples():
    with pytest.raises(NovaError, match="`fps` do not apply to `samples`"):
        plan_dataset(Path("s.h5"), fps=10)


@given(
    st.lists(st.booleans(), min_size=1, max_size=30),
    st.sampled_from(["a", "clip.mp4", "=1+1", 'dir/"é" #1', "x_label_B1-0-0"]),
    st.sampled_from([(), ("Normal",), ("0", "Road, wet")]),
)
def test_labels_survive_a_round_trip(tmp_path_factory, labels, name, categories):
    path = tmp_path_factory.getbasetemp() / "round-trip.json"
    path.write_text(format_exported_labels({name: np.array(labels)}, {name: categories}, True))
    annotation = match_annotations(read_annotations(path), [name])[name]
    assert annotation.build_labels(len(labels)).tolist() == labels
    assert annotation.categories == categories


def test_the_documented_labels_are_read(tmp_path):
    path = tmp_path / "labels.json"
    path.write_text((ROOT / "docs/results.md").read_text().split("```json")[1].split("```")[0])
    assert [record.intervals for record in read_annotations(path).entries] == [(), ((20, 39),)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"a": [0, 1]}', "The only JSON format is that of"),
        ('{"format_version": 2}', "Upgrade nova-vad"),
        (
            '{"format_version": 1, "frame_level": true, '
            '"videos": {"a": {"frame_count": 9, "intervals": [[5, 2]]}}}',
            "ends before it starts",
        ),
    ],
)
def test_invalid_labels_are_refused(tmp_path, text, message):
    (tmp_path / "labels.json").write_text(text)
    with pytest.raises(NovaError, match=message):
        read_annotations(tmp_path / "labels.json")


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("mean", "/data/mean.npy"),
        ("mean", "~/mean.npy"),
        ("encoder", "local-dir:/models/tiny"),
        ("openai_api_key", "abc"),
        ("hf-token", "abc"),
        ("url", "https://user:password@localhost/v1"),
        ("key", "sk-" + "a" * 30),
    ],
)
def test_a_private_value_is_redacted(key, value):
    locations = []
    assert redact_values({key: [value]}, "p", locations) == {key: [PLACEHOLDER]}
    assert locations == [f"p.{key}"]


def test_ordinary_values_are_not_redacted():
    values = {"sort_key": "a", "max_tokens": "9", "pad_token": "/", "file": "data/a.npy", "n": 1}
    assert redact_values(values, "p", []) == values
