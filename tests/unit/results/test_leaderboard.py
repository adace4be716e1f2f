"""Tables of several sources. Results directories are replaced by what is read from them."""

import csv
import json

import numpy as np
import pytest
from typer.testing import CliRunner

import nova_vad
from nova_vad.cli import app
from nova_vad.evaluation.changes import COMPARED_METRICS
from nova_vad.evaluation.ground_truth import GroundTruth
from nova_vad.results import leaderboard
from nova_vad.results.leaderboard_sources import Entry, Source

LABELS = {f"v{index}": (np.arange(100 + index) // 20 == 2) & (index < 5) for index in range(8)}
NORMAL_LABELS = {name: np.zeros_like(labels) for name, labels in LABELS.items()}
CATEGORIES = {"v0": ["Fire"], "v1": ["Fire"], "v2": ["Fire"], "v3": ["Riot"], "v4": ["Riot"]}


def make_curves(signal, labels=LABELS):
    generator = np.random.default_rng(round(10 * signal))
    return {name: generator.normal(signal * values) for name, values in labels.items()}


def make_source(name, labels=LABELS, signals=None, length_tolerance=0):
    """`signals` gives the strength of each method's scores, with NOVA first."""
    curves = {key: make_curves(value, labels) for key, value in (signals or {"nova": 1}).items()}
    entries = [
        Entry(key, {"encoder": name, "method": key, "bank": "b"}, None if key == "nova" else "nova")
        for key in curves
    ]
    truth = GroundTruth(labels, CATEGORIES)
    return Source(name, truth, entries, curves.__getitem__, length_tolerance)


@pytest.fixture
def build_table(monkeypatch):
    def build(*sources, **options):
        monkeypatch.setattr(leaderboard, "load_sources", lambda request: sources)
        return nova_vad.build_leaderboard("unused", resamples=100, **options)

    return build


@pytest.fixture
def cli_arguments(tmp_path):
    """Three scores files, whose names have markup, and their labels."""
    paths = [tmp_path / f"{name}.npz" for name in ("a", "=b_&", "c")]
    for signal, path in enumerate(paths):
        np.savez(path, **make_curves(signal))
    (tmp_path / "masks").mkdir()
    for name, labels in LABELS.items():
        np.save(tmp_path / f"masks/{name}.npy", labels)
    return ["compare", *map(str, paths), "--annotations", str(tmp_path / "masks")]


def test_each_change_equals_that_of_compare():
    sources = [make_curves(signal) for signal in (1, 2, 3)]
    rows = nova_vad.build_leaderboard(sources, LABELS, resamples=100).rows
    for row, curves in zip(rows, sources, strict=True):
        expected = nova_vad.compare(sources[0], curves, LABELS, resamples=100)
        for metric in COMPARED_METRICS:
            assert row[metric] == expected[f"{metric}_b"]
            for suffix in ("_change", "_change_low", "_change_high"):
                assert row[metric + suffix] == expected[metric + suffix]


def test_a_method_is_also_paired_with_nova_on_its_own_encoder(build_table):
    table = build_table(make_source("A"), make_source("B", signals={"nova": 2, "mine": 3}))
    first, nova, mine = table.rows
    assert mine["auc_change"] == pytest.approx(mine["auc"] - first["auc"])
    assert mine["auc_change_from_nova"] == pytest.approx(mine["auc"] - nova["auc"])
    assert nova["auc_change_from_nova"] is None
    header = "| Encoder | Method | AUC | Δ AUC | Δ AUC from NOVA |\n"
    assert header in table.format("markdown", metrics="auc")


def test_one_change_column_suffices_if_the_first_row_is_the_nova_of_every_method(build_table):
    latex = build_table(make_source("A", signals={"nova": 2, "mine": 3})).format("latex")
    assert r"Method & AUC & $\Delta$ AUC & AP & $\Delta$ AP \\" in latex
    assert "with the encoder A and the bank b" in latex


def test_features_are_paired_despite_their_directories_and_partial_snippets(build_table):
    labels = {f"class/{name}": values[:96] for name, values in LABELS.items()}
    table = build_table(make_source("A"), make_source("B", labels, length_tolerance=32))
    assert [(row["group"], row["frames"]) for row in table.rows] == [(1, 828), (1, 768)]
    assert "differ by up to 11 frames" in table.notes[0]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"other": LABELS["v7"]}, "are in only one of them or differ in length, such as other"),
        ({"v7": LABELS["v7"][:-1]}, "are in only one of them or differ in length, such as v7"),
        ({"v1": np.roll(LABELS["v1"], 1)}, "have different labels, such as v1"),
    ],
)
def test_rows_with_other_videos_or_labels_get_a_table_of_their_own(build_table, change, cause):
    table = build_table(make_source("A"), make_source("B", LABELS | change), make_source("C"))
    assert [(row["source"], row["group"]) for row in table.rows] == [("A", 1), ("C", 1), ("B", 2)]
    assert table.notes[0] == f"B is not paired with A: 1 of their videos {cause}."
    assert table.format("latex").count(r"\begin{table}") == 2


def test_each_category_has_its_own_baseline(build_table):
    rows = build_table(make_source("A", signals={"nova": 1, "mine": 3}), by_category=True).rows
    assert [(row["category"], row["videos"]) for row in rows[::2]] == [("Fire", 3), ("Riot", 2)]
    for nova, mine in (rows[:2], rows[2:]):
        assert mine["ap_change"] == pytest.approx(mine["ap"] - nova["ap"])
        assert 0 < mine["ap_change_low"] < mine["ap_change_high"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"sources": []}, "sources"),
        ({"annotations": None}, "--annotations"),
        ({"stride": [1, 16]}, "2 values for 3 sources"),
        ({"method": "mine"}, "need a results directory"),
        ({"by_category": True, "annotations": NORMAL_LABELS}, "needs frame labels with categories"),
    ],
)
def test_an_invalid_request_names_its_cause(options, message):
    defaults = {"sources": [make_curves(1)] * 3, "annotations": LABELS, "resamples": 100}
    with pytest.raises(nova_vad.NovaError, match=message):
        nova_vad.build_leaderboard(**defaults | options)


def test_an_unknown_metric_is_refused(build_table):
    with pytest.raises(nova_vad.NovaError, match=r"no metric eer\. Choose from auc, ap"):
        build_table(make_source("A")).format(metrics=["eer"])


def test_csv_and_json_have_the_same_rows(cli_arguments):
    csv_text, json_text = (
        CliRunner().invoke(app, [*cli_arguments, flag]).stdout for flag in ("--csv", "--json")
    )
    csv_rows, json_rows = list(csv.DictReader(csv_text.splitlines())), json.loads(json_text)
    assert [row["method"] for row in csv_rows] == ["a", "'=b_&", "c"]
    assert [float(row["auc"]) for row in csv_rows] == [row["auc"] for row in json_rows]


@pytest.mark.parametrize(
    ("flags", "expected"),
    [([], "\n  =b_&  "), (["--markdown"], r"| =b\_\& |"), (["--latex"], r"=b\_\& & ")],
)
def test_a_name_stays_text_in_each_format(cli_arguments, flags, expected):
    assert expected in CliRunner().invoke(app, [*cli_arguments, *flags]).stdout


@pytest.mark.parametrize(
    ("flags", "message"), [(["--csv", "--latex"], "only one of"), (["--run", "1"], "two runs")]
)
def test_conflicting_options_are_a_usage_error(cli_arguments, flags, message):
    result = CliRunner().invoke(app, [*cli_arguments, *flags])
    assert (result.exit_code, message in result.stderr) == (2, True)
