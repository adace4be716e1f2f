"""`compare` with a results directory on one side and a scores file on the other."""

import numpy as np
import pytest

import nova_vad
from support.project import Project


@pytest.fixture(scope="module")
def results_directory(tmp_path_factory, tiny_model):
    project = Project(tmp_path_factory.mktemp("compare") / "project", tiny_model)
    project.run()
    return project.results


@pytest.fixture
def curves(results_directory):
    return dict(nova_vad.open_results(results_directory).curves)


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("stride", [1, 16])
def test_the_directory_supplies_the_labels(results_directory, curves, tmp_path, order, stride):
    np.savez(tmp_path / "scores.npz", **curves)
    change = nova_vad.compare(*[results_directory, tmp_path / "scores.npz"][::order], stride=stride)
    assert change["auc_a"] == change["auc_b"] == nova_vad.open_results(results_directory).auc


def test_the_directory_supplies_the_frame_counts(results_directory, curves):
    snippets = {name: curve[::16] for name, curve in curves.items()}
    change = nova_vad.compare(snippets, results_directory, stride=16)
    assert change["frames"] == sum(map(len, curves.values()))


def test_snippets_without_a_stride_are_refused(results_directory, curves):
    snippets = {name: curve[::16] for name, curve in curves.items()}
    with pytest.raises(nova_vad.NovaError, match=r"(?s)scores for \d+ frames.*--stride 16"):
        nova_vad.compare(results_directory, snippets)


def test_the_directory_supplies_the_times(results_directory, curves, tmp_path):
    (tmp_path / "labels.csv").write_text(f"video,start_s,end_s\n{next(iter(curves))},0.2,0.5")
    options = {"annotations": tmp_path / "labels.csv", "unlisted": "normal"}
    expected = nova_vad.compare(results_directory, results_directory, **options)["auc_a"]
    assert nova_vad.compare(results_directory, curves, **options)["auc_b"] == expected
