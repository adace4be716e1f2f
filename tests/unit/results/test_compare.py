import numpy as np
import pytest
from sklearn.metrics import auc, average_precision_score, precision_recall_curve, roc_auc_score

import nova_vad
from nova_vad.evaluation.changes import COMPARED_METRICS
from nova_vad.results.edits import list_bank_edits, list_settings_edits
from nova_vad.scoring.score_file import write_scores
from nova_vad.utils.yaml_files import dump_yaml
from support.project import BANK

RESAMPLES = 100


def make_methods(decimals):
    """Labels of 24 videos, a method with ties, and a better one."""
    random, labels, a, b = np.random.default_rng(1), {}, {}, {}
    for number in range(24):
        frames = np.arange(random.integers(100, 300))
        values = labels[f"v{number:02}"] = (number < 14) & (frames > 40) & (frames < 90)
        noise = random.normal(size=len(values)) + random.normal()
        a[f"v{number:02}"] = np.round(noise + values, decimals)
        b[f"v{number:02}"] = noise + 2 * values + random.normal(size=len(values))
    return a, b, labels


def compute_reference_metrics(curves, labels, names, video_auc):
    def concatenate_videos(subset):
        return np.hstack([labels[n] for n in subset]), np.hstack([curves[n] for n in subset])

    anomalous = [name for name in names if labels[name].any()]
    precision, recall, _ = precision_recall_curve(*concatenate_videos(names))
    return np.array(
        [
            roc_auc_score(*concatenate_videos(names)),
            average_precision_score(*concatenate_videos(names)),
            auc(recall, precision),
            roc_auc_score(*concatenate_videos(anomalous)),
            np.mean([video_auc[name] for name in anomalous]),
            roc_auc_score([labels[n].any() for n in names], [curves[n].max() for n in names]),
        ]
    )


@pytest.mark.parametrize("decimals", [0, 6])
def test_changes_agree_with_a_plain_paired_bootstrap(decimals):
    a, b, labels = make_methods(decimals)
    names = np.array(sorted(labels))
    aucs = [{n: roc_auc_score(labels[n], values[n]) for n in names[:14]} for values in (a, b)]

    def compute_change(resampled_names):
        return compute_reference_metrics(
            b, labels, resampled_names, aucs[1]
        ) - compute_reference_metrics(a, labels, resampled_names, aucs[0])

    draws = np.random.default_rng(0).integers(len(names), size=(RESAMPLES, len(names)))
    low, high = np.quantile([compute_change(names[draw]) for draw in draws], [0.025, 0.975], axis=0)
    result = nova_vad.compare(a, b, labels, resamples=RESAMPLES)
    for end, expected, margin in (
        ("", compute_change(names), 1e-9),
        ("_low", low, 2e-3),
        ("_high", high, 2e-3),
    ):
        assert [result[f"{m}_change{end}"] for m in COMPARED_METRICS] == pytest.approx(
            expected, abs=margin
        )


def test_the_videos_that_moved_are_listed_with_their_own_change():
    labels = {"up": [0, 1], "down": [0, 0, 1], "calm": [0, 0]}
    a = {"up": [5, 4], "down": [1, 2, 3], "calm": [0, 0]}
    b = {"up": [4, 5], "down": [1, 4, 3], "calm": [0, 4]}
    result = nova_vad.compare(a, b, labels)
    moved = [(video["video"], video["auc_change"]) for video in result["gained"] + result["lost"]]
    assert moved == [("up", 1), ("down", -0.5), ("calm", -0.25)]


def test_a_file_against_itself_gives_exactly_zero(tmp_path):
    _, b, labels = make_methods(0)
    write_scores(tmp_path / "b.h5", b)
    result = nova_vad.compare(tmp_path / "b.h5", str(tmp_path / "b.h5"), labels)
    assert {value for key, value in result.items() if "_change" in key} == {0}
    assert result["gained"] == result["lost"] == []


def test_the_sides_may_have_different_strides():
    _, b, labels = make_methods(0)
    snippets = {name: curve[::16] for name, curve in b.items()}
    repeated = {name: values.repeat(16)[: len(b[name])] for name, values in snippets.items()}
    assert nova_vad.compare(repeated, snippets, labels, stride=[1, 16])["auc_change"] == 0
    with pytest.raises(nova_vad.NovaError, match="--stride 16"):
        nova_vad.compare(repeated, snippets, labels)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"b": None}, "second set of scores"),
        ({"b": 3}, "b: "),
        ({"b": {"other": [1.0]}}, "same videos"),
        ({"annotations": None}, "--annotations"),
        ({"annotations": {"v00": [0.5]}}, "must be 0 or 1"),
        ({"annotations": {"v00": [[0], [0, 1]]}}, "v00"),
        ({"stride": [1, 2, 3]}, "stride"),
        ({"bank": "mine"}, "neither side"),
        ({"run": 1}, "one results directory"),
    ],
)
def test_a_wrong_request_names_its_cause(change, message):
    a, b, labels = make_methods(0)
    with pytest.raises(nova_vad.NovaError, match=message):
        nova_vad.compare(**{"a": a, "b": b, "annotations": labels} | change)


@pytest.mark.parametrize(
    ("new_pool", "expected"),
    [
        ("a, x, c", ["~ Arson, anomaly: b -> x"]),
        ("b, c, x", ["- Arson, anomaly: a", "+ Arson, anomaly: x"]),
        ("a, x", ["~ Arson, anomaly: b -> x", "- Arson, anomaly: c"]),
        ("a, b, c, a", ["+ Arson, anomaly: a"]),
        ("c, b, a", ["the bank's notes, order or layout"]),
    ],
)
def test_a_sentence_replaced_at_its_position_is_one_edit(new_pool, expected):
    old = "categories:\n  Arson:\n    anomaly: [a, b, c]\n    normal: [a street]\n"
    assert list_bank_edits(old, old.replace("a, b, c", new_pool)) == expected


def test_a_renamed_category_lists_its_changed_sentences():
    old = dump_yaml(BANK)
    new = old.replace("Arson", "Fire").replace("an empty car park", "a lawn")
    expected = ["~ the category Arson -> Fire", "~ Fire, normal: an empty car park -> a lawn"]
    assert list_bank_edits(old, new) == expected


def test_a_replaced_category_is_removed_and_added():
    old = "categories:\n  Arson: {anomaly: [flames], normal: [a street]}\n"
    new = "categories:\n  Flood: {anomaly: [water], normal: [a lawn]}\n"
    assert list_bank_edits(old, new) == ["- the category Arson", "+ the category Flood"]


def test_edits_name_sentences_categories_and_settings():
    old = dump_yaml(BANK)
    new = old.replace("a quiet street", "a busy street").replace("Arson", "Fire")
    assert list_bank_edits(old, new) == [
        "~ the category Arson -> Fire",
        "~ Fighting, normal: a quiet street -> a busy street",
    ]
    assert list_bank_edits(old, f"# a remark\n{old}") == ["the bank's notes, order or layout"]
    before = {"method": {"stride": 16}, "inputs": {"videos": "x"}}
    after = {"method": {"stride": 8, "new": 1}, "inputs": {"videos": "y"}, "events": {"limit": 1}}
    assert list_settings_edits(before, after) == ["method.stride: 16 -> 8", "other videos"]
