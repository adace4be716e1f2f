import json
import math
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nova_vad.cli.evaluate import evaluate as evaluate_command
from nova_vad.errors import NovaError
from nova_vad.evaluation.alignment import align_scores
from nova_vad.evaluation.evaluate import evaluate
from nova_vad.evaluation.formatting import format_with_interval
from nova_vad.evaluation.metrics import METRICS
from nova_vad.scoring.score_file import read_scores, write_scores

OFFICIAL = "annotations/ucf/Temporal_Anomaly_Annotation_for_Testing_Videos.txt"
EVENT = np.r_[np.zeros(100), np.ones(100)]
CURVES = {"street/fight": EVENT, "shop/theft": EVENT[::-1], "shop/normal": np.zeros(50)}


@pytest.fixture
def annotations(tmp_path):
    path = tmp_path / "labels.csv"
    path.write_text("video,start_frame,end_frame\nfight,100,199\ntheft,0,99\nnormal,,\n")
    return path


def test_a_peers_scores_give_the_known_figures(shared_data):
    row = evaluate(shared_data / "peer-scores/ucf-vadtree.h5", shared_data / OFFICIAL)
    expected = [0.735565, 0.238429, 0.287517, 0.681221, 0.631206]
    assert [row[name] for name in METRICS] == pytest.approx(expected, abs=1e-5)
    assert (row["videos"], row["frames"], row["anomalous_frames"]) == (290, 1_111_808, 84_331)


@pytest.fixture
def peer(shared_data):
    return read_scores(shared_data / "peer-scores/ucf-vadtree.h5")


@pytest.mark.parametrize(("last_snippet", "auc"), [("kept", 0.73524), ("dropped", 0.73527)])
def test_the_peers_scores_cut_to_snippets(shared_data, peer, last_snippet, auc):
    stop = None if last_snippet == "kept" else -15
    snippets = {name: curve[:stop:16] for name, curve in peer.items()}
    row = evaluate(snippets, shared_data / OFFICIAL, stride=16, resamples=100)
    assert row["auc"] == pytest.approx(auc, abs=1e-5)


@pytest.mark.parametrize("part", [np.s_[:], np.s_[1:], np.s_[:-1], np.s_[::7], np.s_[:25]])
@pytest.mark.parametrize("cut_list", [False, True])
def test_twice_too_many_scores_for_part_of_a_benchmark(shared_data, tmp_path, peer, part, cut_list):
    names, path = sorted(peer)[part], shared_data / OFFICIAL
    if cut_list:
        lines = [line for line in path.read_text().splitlines() if line.split(".")[0] in names]
        (path := tmp_path / "part.txt").write_text("\n".join(lines))
    assert (
        align_scores([{name: peer[name] for name in names}], path, subset=True).truth.names == names
    )
    with pytest.raises(NovaError, match="original frame rate"):
        align_scores([{name: peer[name].repeat(2) for name in names}], path, subset=True)


def test_a_frame_count_in_the_list_catches_too_many_scores(annotations):
    annotations.write_text("fight.mp4|200|[100, 199]")
    assert evaluate({"fight": np.pad(EVENT, (0, 8))}, annotations)["auc"] == 1
    with pytest.raises(NovaError, match="labels to 200, has 400 frames"):
        evaluate({"fight": EVENT.repeat(2)}, annotations)


@given(st.integers(33, 300), st.integers(2, 32), st.booleans())
def test_snippets_cover_exactly_the_frames_of_a_mask(tmp_path_factory, frames, stride, dropped):
    mask = tmp_path_factory.getbasetemp() / "a.npy"
    np.save(mask, np.ones(frames))
    snippets = np.arange(math.ceil(frames / stride) - dropped)
    (curves,), _ = align_scores([{"a": snippets}], mask, strides=[stride])
    assert curves["a"].tolist() == [min(f // stride, snippets[-1]) for f in range(frames)]
    with pytest.raises(NovaError, match="another length"):
        align_scores([{"a": np.ones(len(snippets) + 2)}], mask, strides=[stride])


def test_an_event_in_a_dropped_last_snippet_still_counts(annotations):
    annotations.write_text("video,start_frame,end_frame\na,34,39")
    assert evaluate({"a": [0, 1]}, annotations, stride=16)["anomalous_frames"] == 6


def test_two_methods_share_one_set_of_frames(annotations):
    snippet_scores = {
        f"{name.partition('/')[2]}.mp4": curve[:-15:16] for name, curve in CURVES.items()
    }
    (first, second), truth = align_scores([CURVES, snippet_scores], annotations, strides=[1, 16])
    for name, labels in truth.labels.items():
        assert len(first[name]) == len(second[name]) == len(labels) == len(CURVES[name])
    with pytest.raises(NovaError, match="disagree on the length"):
        align_scores([CURVES, snippet_scores], annotations)
    with pytest.raises(NovaError, match="shop/normal: only the first"):
        align_scores([CURVES, {"fight": EVENT, "theft": EVENT}], annotations)


def test_every_format_gives_the_same_scores(tmp_path):
    np.savez(tmp_path / "a.npz", **CURVES)
    (tmp_path / "a.JSON").write_text(json.dumps({k: v.tolist() for k, v in CURVES.items()}))
    for name, curve in CURVES.items():
        (tmp_path / "a" / name).parent.mkdir(parents=True, exist_ok=True)
        np.save(tmp_path / "a" / name, curve[:, None].astype(np.float16))
    (tmp_path / "a/._junk.npy").touch()
    for name in ("a.npz", "a.JSON", "a"):
        np.testing.assert_equal(read_scores(tmp_path / name), CURVES)


@pytest.mark.parametrize(
    ("name", "write", "message"),
    [
        ("a", lambda path: write_scores(path / "b.h5", CURVES), r"no \.npy file.*b\.h5"),
        ("a.npz", lambda path: np.savez(path, a=np.array([{}])), "Object arrays"),
        ("a.npz", lambda path: path.write_text("text"), "not a zip"),
        ("a.npy", lambda path: np.save(path, {"a": [1]}), "pickles are not read"),
        ("a.npy", lambda path: np.save(path, np.ones((9, 4))), "are these features"),
        ("a.json", lambda path: path.write_text('{"a": [1], "a": [2]}'), "a is a duplicate key"),
        ("a.json", lambda path: path.write_text('{"a": [1, null]}'), "a: not a list of numbers"),
        ("a.json", lambda path: path.write_text('{"a": [1, NaN]}'), "not finite"),
        ("a.json", lambda path: path.write_text("[1, 2]"), "not an object"),
        ("a.json", lambda path: path.write_text("[" * 10**5), "Cannot read"),
        ("a.pkl", lambda path: path.write_text("text"), r"Give an HDF5, \.npz or \.json"),
        ("a.h5", lambda path: None, "No such file"),
    ],
)
def test_files_that_hold_no_scores_are_named(tmp_path, name, write, message):
    write(tmp_path / name)
    with pytest.raises(NovaError, match=message):
        read_scores(tmp_path / name)


def test_labels_for_whole_videos_give_only_the_video_level_auc(annotations):
    annotations.write_text("video,category\na,Fire\nb,Fire\nc,Normal\nd,Normal")
    row = evaluate({"a": [0, 4], "b": [2, 0], "c": [3, 3], "d": [1]}, annotations)
    assert row["auc_video_level"] == 0.75 and "whole videos" in row["undefined"]
    assert [row[name] for name in METRICS] == [None] * len(METRICS)


@pytest.mark.parametrize(
    "options", [{"stride": 0}, {"stride": 1.5}, {"fps": "x"}, {"unlisted": "x"}, {"scores": 3}]
)
def test_wrong_arguments_are_nova_errors(annotations, options):
    with pytest.raises(NovaError, match=next(iter(options))):
        evaluate(**{"scores": CURVES, "annotations": annotations} | options)


def test_a_second_scores_option_is_refused(annotations):
    with pytest.raises(NovaError, match="--scores once"):
        evaluate_command([annotations, annotations], [annotations])


def test_a_file_with_nested_names_equals_a_mapping(tmp_path, annotations):
    write_scores(tmp_path / "mine.h5", CURVES)
    row = evaluate(tmp_path / "mine.h5", annotations)
    assert row == evaluate(CURVES, annotations) | {"bank": "mine"}
    assert (row["auc"], row["anomalous_frames"]) == (1, 200)
    assert format_with_interval(row, "auc") == "100.00 [100.00, 100.00]"


def test_undefined_metrics_are_null_in_json(annotations):
    row = evaluate({"normal": [0.1, 0.2]}, annotations, subset=True)
    assert json.loads(json.dumps(row, allow_nan=False))["auc"] is None
    assert format_with_interval(row, "auc") == "undefined"
    assert "no frame is anomalous" in row["undefined"]


@pytest.mark.parametrize(
    ("curve", "message"),
    [
        (EVENT[::16], "--stride 16"),
        (EVENT + np.inf, "not finite"),
        (np.ones((200, 2)), r"shape \(200, 2\)"),
        (["high"], "not a list of numbers"),
    ],
)
def test_scores_that_do_not_fit_are_refused(annotations, curve, message):
    with pytest.raises(NovaError, match=message):
        evaluate(CURVES | {"street/fight": curve}, annotations)


def test_an_annotated_video_without_scores_is_refused(annotations):
    with pytest.raises(NovaError, match="theft: matches no video"):
        evaluate({"fight": EVENT, "normal": EVENT}, annotations)


def test_seconds_need_a_frame_rate(annotations):
    annotations.write_text("video,start_s,end_s\nfight,10,20\n")
    with pytest.raises(NovaError, match="`fps`"):
        evaluate({"fight": EVENT}, annotations)
    assert evaluate({"fight": EVENT}, annotations, fps=10)["auc"] == 1


def test_the_metrics_load_no_heavy_library():
    heavy = {"torch", "sklearn", "pandas", "matplotlib", "scipy", "av"}
    code = "import sys, nova_vad.evaluation.evaluate; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not heavy.intersection(loaded)


def test_the_command_describes_the_labels_on_stderr(tmp_path, annotations, capsys):
    write_scores(tmp_path / "mine.h5", CURVES)
    evaluate_command([tmp_path / "mine.h5"], [annotations], as_json=True)
    output = capsys.readouterr()
    assert json.loads(output.out)["auc"] == 1
    assert "start_frame" in output.err
