"""Scores that are already per frame, passed with a stride."""

import numpy as np
import pytest
from scipy.ndimage import gaussian_filter1d

import nova_vad
from nova_vad.errors import NovaError
from nova_vad.evaluation.alignment import align_scores
from nova_vad.scoring.score_file import read_scores, write_scores
from support.project import BANK

REMEDY = "one value per frame already.*Omit `--stride`"
UCF_ANNOTATIONS = "annotations/ucf/Temporal_Anomaly_Annotation_for_Testing_Videos.txt"


def write_table(directory, intervals):
    rows = [f"{name},{first},{last}" for name, (first, last) in intervals.items()]
    (directory / "labels.csv").write_text("\n".join(["video,start_frame,end_frame", *rows]))
    return directory / "labels.csv"


def make_noise(size, sigma=0, seed=0):
    noise = np.random.default_rng(seed).normal(size=size)
    return gaussian_filter1d(noise, sigma) if sigma else noise


@pytest.mark.parametrize("sigma", [0, 50])
@pytest.mark.parametrize(("row_count", "stride"), [(3, 16), (40, 16), (40, 5)])
def test_the_result_of_scorer_is_refused(tmp_path, tiny_model, row_count, stride, sigma):
    scorer = nova_vad.Scorer(BANK, model=tiny_model, method=nova_vad.Method(smoothing_sigma=sigma))
    rows = make_noise((row_count, scorer.bank.class_names.shape[1]))
    scores, labels = (
        {"a": scorer.score(rows, stride=stride)},
        write_table(tmp_path, {"a": (20, 40)}),
    )
    with pytest.raises(NovaError, match=REMEDY):
        nova_vad.evaluate(scores, labels, stride=stride)
    assert nova_vad.evaluate(scores, labels)["frames"] == row_count * stride


@pytest.mark.parametrize(
    "curves",
    [
        {"a": make_noise(700, 50).astype(np.float16)},
        {"a": make_noise(44).repeat(16)[:700]},
        {name: make_noise(300, 8, seed) for seed, name in enumerate("ab")},
        {name: make_noise(300, 0, seed) for seed, name in enumerate("abcde")},
    ],
    ids=["smoothed", "repeated", "two at a low frame rate", "five unsmoothed"],
)
def test_compare_refuses_saved_frame_scores(tmp_path, curves):
    np.savez(tmp_path / "a.npz", **curves)
    labels = write_table(tmp_path, dict.fromkeys(curves, (100, 200)))
    with pytest.raises(NovaError, match=REMEDY):
        nova_vad.compare(tmp_path / "a.npz", curves, labels, stride=16)


@pytest.mark.parametrize("size", [96, 100, 112])
def test_frame_scores_are_fitted_to_the_length_of_a_mask(size):
    scores, mask = {"a": np.arange(size) >= 60}, {"a": np.arange(100) >= 60}
    row = nova_vad.evaluate(scores, mask, stride=16)
    assert (row["auc"], row["frames"]) == (1, 100)


def test_the_stride_does_not_apply_to_a_runs_scores_file(tmp_path):
    write_scores(tmp_path / "copy.h5", {"a": make_noise(60)}, is_run_output=True)
    labels = write_table(tmp_path, {"a": (20, 40)})
    expected = nova_vad.evaluate(tmp_path / "copy.h5", labels)
    assert nova_vad.evaluate(tmp_path / "copy.h5", labels, stride=16) == expected


@pytest.mark.parametrize(
    ("curve", "interval"),
    [
        (make_noise(4, 3), (0, 30)),
        (make_noise(40, 10), (100, 300)),
        (make_noise(400, 3), (50, 200)),
        (np.zeros(64), ("", "")),
        (make_noise(400, 50), ("", "")),
    ],
    ids=["very short", "short and smooth", "early event", "flat normal", "smooth normal"],
)
def test_snippet_scores_are_accepted(tmp_path, curve, interval):
    labels = write_table(tmp_path, {"a": interval, "flat": ("", "")})
    row = nova_vad.evaluate({"a": curve, "flat": np.ones(32)}, labels, stride=16)
    assert row["frames"] == 16 * (len(curve) + 32)


def test_a_peers_snippet_scores_are_accepted_for_every_single_video(shared_data, tmp_path):
    curves = read_scores(shared_data / "peer-scores/ucf-vadtree.h5")
    for line in (shared_data / UCF_ANNOTATIONS).read_text().splitlines():
        (tmp_path / "labels.txt").write_text(line)
        snippets = curves[name := line.split(".")[0]][::16]
        (aligned,), _ = align_scores([{name: snippets}], tmp_path / "labels.txt", strides=[16])
        assert len(aligned[name]) >= 16 * len(snippets)
