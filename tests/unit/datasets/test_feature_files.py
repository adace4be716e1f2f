"""Finding feature files, reading them, and fitting labels to their length."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nova_vad.datasets.annotations import LengthMismatchError, VideoAnnotation
from nova_vad.datasets.dataset import annotate_videos, check_feature_lengths, select_videos
from nova_vad.datasets.feature_files import find_matching_videos
from nova_vad.errors import NovaError
from nova_vad.resources import CONFIG
from nova_vad.settings import DatasetSettings
from nova_vad.sources import feature_file
from nova_vad.sources.feature_file import FeatureLayout, find_crop_axis, read_feature_rows
from nova_vad.utils.yaml_files import read_yaml

LAYOUT = FeatureLayout(16)


def save_array(path, array=((1.0, 2.0),)):
    path.parent.mkdir(parents=True, exist_ok=True)
    np.save(path, array)
    return path


def select_file_names(directory, problems=None, **settings):
    paths = select_videos(DatasetSettings(features=directory, **settings), problems)
    return {name: path.name for name, path in paths.items()}


@pytest.mark.parametrize(("crop", "expected"), [(None, "a__0.npy"), (5, "a__5.npy")])
def test_ten_crop_files_are_one_video(tmp_path, crop, expected):
    for index in range(10):
        save_array(tmp_path / f"Abuse/a__{index}.npy")
    assert select_file_names(tmp_path, feature_crop=crop) == {"Abuse/a": expected}


def test_names_lose_only_their_crop_and_extensions(tmp_path):
    for name in ["a__5.npy", "b.mp4.npy", "Film.1995__#01-02_label_A__0.npy", "c__12.npy"]:
        save_array(tmp_path / name)
    (tmp_path / "a.mp4").touch()
    assert set(select_file_names(tmp_path)) == {"a", "b", "Film.1995__#01-02_label_A", "c__12"}


def test_numbered_files_of_different_sizes_are_separate_videos(tmp_path):
    for index in (1, 2):
        save_array(tmp_path / f"door__{index}.npy", np.ones((index, 2)))
    assert set(select_file_names(tmp_path)) == {"door__1", "door__2"}


def test_a_video_without_the_requested_crop_is_reported(tmp_path):
    save_array(tmp_path / "a__5.npy")
    save_array(tmp_path / "b__0.npy")
    problems = {}
    assert select_file_names(tmp_path, problems, feature_crop=5) == {"a": "a__5.npy"}
    assert "has no file for `feature_crop: 5`" in problems["b"]


def test_exclude_takes_a_file_name_with_its_crop(tmp_path):
    save_array(tmp_path / "a__5.npy")
    save_array(tmp_path / "b__5.npy")
    assert set(select_file_names(tmp_path, exclude="b__5.npy")) == {"a"}


def test_a_directory_without_features_is_refused(tmp_path):
    (tmp_path / "a.mp4").touch()
    with pytest.raises(NovaError, match=r"No \.npy feature files in"):
        select_file_names(tmp_path)


def test_only_an_unambiguous_video_matches_a_feature_file(tmp_path):
    for name in ["part1/Abuse/a.mp4", "x/b.mp4", "y/b.mp4"]:
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).touch()
    matches = find_matching_videos(["Abuse/a", "b", "c"], [tmp_path])
    assert matches == {"Abuse/a": tmp_path / "part1/Abuse/a.mp4"}


@pytest.mark.parametrize("crop_axis", [0, 1])
def test_the_crop_axis_is_found_although_one_file_is_ambiguous(tmp_path, crop_axis):
    arrays = [np.random.default_rng(0).normal(size=(10, count, 4)) for count in (5, 7)]
    paths = [
        save_array(tmp_path / f"{index}.npy", np.moveaxis(array, 0, crop_axis))
        for index, array in enumerate(arrays)
    ]
    layout = FeatureLayout(16, find_crop_axis(paths))
    assert np.allclose(read_feature_rows(paths[0], layout), arrays[0].mean(axis=0), atol=1e-6)
    assert np.array_equal(read_feature_rows(paths[0], layout._replace(crop=3)), arrays[0][3])


@pytest.mark.parametrize(
    ("array", "message"),
    [
        (np.ones(4), r"has shape \(4,\)"),
        (np.ones((0, 4)), r"has shape \(0, 4\)"),
        (np.ones((2, 4), int), "dtype int64"),
        (np.ones((2, 3, 4)), "axis 1 must hold 1, 5 or 10 crops"),
        (np.array([[1.0], [np.nan]]), "NaN or infinity in row 1"),
        (np.array([[1.0], [0.0]]), "only zeros in row 1"),
        (np.array([{}]), r"not a complete \.npy file of numbers"),
    ],
)
def test_an_array_that_holds_no_embeddings_is_refused(tmp_path, array, message):
    with pytest.raises(NovaError, match=message):
        read_feature_rows(save_array(tmp_path / "a.npy", array), LAYOUT)


@given(byte_count=st.integers(0, 143))
def test_a_truncated_file_is_refused(tmp_path_factory, byte_count):
    path = save_array(tmp_path_factory.getbasetemp() / "truncated.npy")
    path.write_bytes(path.read_bytes()[:byte_count])
    with pytest.raises(NovaError, match=r"not a complete \.npy file"):
        read_feature_rows(path, LAYOUT)


def test_a_file_past_the_size_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(feature_file, "MAX_FEATURE_FILE_BYTES", 100)
    with pytest.raises(NovaError, match="past the limit of"):
        read_feature_rows(save_array(tmp_path / "a.npy"), LAYOUT)


@pytest.mark.parametrize(("unit", "interval"), [("frames", (35, 38)), ("seconds", (3.5, 3.8))])
def test_an_event_in_a_dropped_snippet_labels_no_frame(unit, interval):
    annotation = VideoAnnotation(("Abuse",), (interval,), unit, length_tolerance=16)
    assert not annotation.build_labels(32, np.arange(32) / 10).any()


def test_a_mask_may_differ_from_the_features_by_one_snippet():
    annotation = VideoAnnotation(("A",), ((30, 39),), lengths=range(40, 41), length_tolerance=16)
    assert [annotation.build_labels(count).sum() for count in (32, 48)] == [2, 10]
    with pytest.raises(LengthMismatchError, match="for another length"):
        annotation.build_labels(64)


@pytest.mark.parametrize(
    ("config", "benchmark", "file_name"),
    [
        ("ucf_crime", "ucf", "Temporal_Anomaly_Annotation_for_Testing_Videos.txt"),
        ("xd_violence", "xd", "annotations.txt"),
    ],
)
def test_a_shipped_config_fits_its_benchmark_only_at_its_stride(
    tmp_path, shared_data, config, benchmark, file_name
):
    directory = shared_data / "annotations" / benchmark
    lines = (directory / "frame-counts.csv").read_text().splitlines()[1:]
    row_counts = {
        name: (int(count) - 1) // 16 for name, count in (line.rsplit(",", 1) for line in lines)
    }
    (values,) = read_yaml(CONFIG / f"{config}_features.yaml")["datasets"].values()
    values |= {"features": tmp_path, "annotations": directory / file_name}
    settings = DatasetSettings(**values)
    for name in row_counts:
        (tmp_path / f"{name}__{settings.feature_crop}.npy").touch()
    annotations = annotate_videos(settings, select_videos(settings))
    assert annotations.keys() == row_counts.keys()

    def check_stride(stride):
        times = {name: np.empty(count * stride) for name, count in row_counts.items()}
        check_feature_lengths(settings, annotations, times)

    check_stride(16)
    with pytest.raises(NovaError, match=r"(?s)frames, but the scores.*Check `feature_stride`"):
        check_stride(32)
