"""Labels as ShanghaiTech, Avenue and UCSD ship them, and the configs for those datasets."""

import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.io import savemat

from nova_vad.datasets.annotation_file import compute_annotations_digest, read_annotations
from nova_vad.datasets.annotations import label_videos, match_annotations
from nova_vad.datasets.dataset import annotate_videos, check_lengths, select_videos
from nova_vad.errors import NovaError
from nova_vad.pipeline.video_sets import find_normal_videos
from nova_vad.resources import CONFIG
from nova_vad.settings import Method, Settings
from nova_vad.utils.yaml_files import read_yaml
from support.dataset_layouts import EVENT, FRAMES, LAYOUTS, write_mat, write_shanghaitech


@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_config_finds_the_videos_and_labels_of_its_download(tmp_path, monkeypatch, layout):
    names = LAYOUTS[layout](tmp_path / "data")
    monkeypatch.chdir(tmp_path)
    settings = Settings.model_validate(read_yaml(CONFIG / f"{layout}.yaml"))
    (dataset,) = settings.datasets.values()
    assert settings.method == Method() and dataset.domain == "pedestrians"
    videos = select_videos(dataset)
    annotations = annotate_videos(dataset, videos)
    check_lengths(videos, annotations, dataset.fps)
    assert list(videos) == names
    assert find_normal_videos(dataset.reference, dataset).paths
    assert all(
        np.array_equal(annotation.build_labels(FRAMES), EVENT)
        for annotation in annotations.values()
    )


def test_a_mask_of_another_length_is_named_before_embedding(tmp_path, monkeypatch):
    write_shanghaitech(tmp_path / "data")
    monkeypatch.chdir(tmp_path)
    (dataset,) = Settings.model_validate(read_yaml(CONFIG / "shanghaitech.yaml")).datasets.values()
    before = compute_annotations_digest(dataset.annotations)
    np.save(dataset.annotations / "12_0175", np.zeros(FRAMES - 1))
    assert compute_annotations_digest(dataset.annotations) != before
    videos = select_videos(dataset)
    with pytest.raises(NovaError, match=r"- 12_0175 \(labels to 23, has 24 frames\): .* length"):
        check_lengths(videos, annotate_videos(dataset, videos))


@pytest.mark.parametrize(
    ("path", "totals"),
    [
        ("shanghaitech/test_frame_mask", (107, 40_791, 17_326)),
        ("avenue/testing_label_mask", (4, 633, 383)),
    ],
)
def test_the_real_masks_give_their_totals(shared_data, path, totals):
    source = read_annotations(shared_data / "annotations" / path)
    matched = match_annotations(source, [entry.video for entry in source.entries])
    labels = label_videos(
        matched, {name: annotation.stated_length for name, annotation in matched.items()}
    )
    assert (len(labels), sum(map(len, labels.values())), sum(map(sum, labels.values()))) == totals


def test_the_real_ucsd_list_gives_its_total(shared_data):
    source = read_annotations(shared_data / "annotations/ucsd/UCSDped2.m")
    matched = match_annotations(source, [f"Test{number:03}" for number in range(1, 13)])
    assert sum(annotation.build_labels(180).sum() for annotation in matched.values()) == 1648


@given(st.lists(st.booleans(), min_size=1), st.sampled_from([bool, np.uint8, float]))
def test_any_mask_round_trips(tmp_path_factory, mask, dtype):
    path = tmp_path_factory.getbasetemp() / "clip.npy"
    np.save(path, np.array(mask, dtype))
    annotation = match_annotations(read_annotations(path), ["clip"])["clip"]
    assert (annotation.build_labels(len(mask)).tolist(), annotation.anomalous) == (mask, any(mask))


def test_pixel_masks_and_columns_give_frame_labels_and_hidden_files_do_not(tmp_path):
    np.save(tmp_path / "pixels", EVENT[:, None, None] * np.eye(4))
    np.save(tmp_path / "column", EVENT[:, None])
    (tmp_path / "._pixels.npy").write_bytes(b"from macOS")
    assert [entry.intervals for entry in read_annotations(tmp_path).entries] == [((10, 23),)] * 2


class UnpicklingDetector:
    def __reduce__(self):
        return pytest.fail, ("unpickled",)


@pytest.mark.parametrize(
    ("name", "write", "message"),
    [
        (
            "a.npy",
            lambda path: np.save(path, np.array([UnpicklingDetector()])),
            "pickles are not read",
        ),
        (
            "a.npy",
            lambda path: path.write_bytes(pickle.dumps(UnpicklingDetector())),
            "pickles are not read",
        ),
        ("a.npy", lambda path: path.touch(), "not a whole .npy"),
        ("a.npy", lambda path: np.save(path, [0.2, 0.9]), "must be 0 or 1"),
        ("a.npy", lambda path: np.save(path, np.ones((5, 2))), r"shape \(5, 2\)"),
        ("a.mat", lambda path: savemat(path, {"gt": np.ones(3)}), "expected `volLabel`"),
        ("a.mat", lambda path: path.write_text("no MATLAB file"), "a.mat: "),
        ("a.pkl", lambda path: path.write_bytes(pickle.dumps([1])), r"\.npy, \.mat and \.m files"),
    ],
)
def test_files_that_hold_no_mask_are_named(tmp_path, name, write, message):
    write(tmp_path / name)
    with pytest.raises(NovaError, match=message) as error:
        read_annotations(tmp_path / name)
    assert "Excel" not in str(error.value)


def test_two_masks_for_one_video_are_refused(tmp_path):
    np.save(tmp_path / "08", EVENT)
    write_mat(tmp_path / "8_label.mat", EVENT)
    with pytest.raises(NovaError, match="has one mask"):
        match_annotations(read_annotations(tmp_path), ["08"])


def test_ucsd_ranges_count_from_one_and_lines_from_test001(tmp_path):
    ranges = ["5:90, 140:200", "", " 1 : 3  7 "]
    lines = [f"TestVideoFile{{end+1}}.gt_frame = [{item}]; % a note" for item in ranges]
    (tmp_path / "a.m").write_text("\n".join(["% Ped1", "TestVideoFile = {};", "", *lines]))
    assert [
        (item.video, item.intervals) for item in read_annotations(tmp_path / "a.m").entries
    ] == [
        ("Test001", ((4, 89), (139, 199))),
        ("Test002", ()),
        ("Test003", ((0, 2), (6, 6))),
    ]


@pytest.mark.parametrize("value", ["[0:5]", "[9:5]", "[1:2:9]", "[1:n]", "[1:5]; delete('x')"])
def test_other_matlab_is_refused_by_line(tmp_path, value):
    (tmp_path / "a.m").write_text(f"\nTestVideoFile{{end+1}}.gt_frame = {value};")
    with pytest.raises(NovaError, match="line 2: expected"):
        read_annotations(tmp_path / "a.m")
