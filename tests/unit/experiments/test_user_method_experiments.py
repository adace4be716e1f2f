"""Users' methods in the ablation, in sweeps and in grids."""

import csv
import datetime
from dataclasses import replace

import numpy as np
import pytest

from nova_vad.errors import NovaError
from nova_vad.experiments.running import run_experiment
from nova_vad.experiments.study import VariantRun
from nova_vad.experiments.sweeps import plan_sweeps
from nova_vad.experiments.variants import Comparison, list_variants, plan_variants
from nova_vad.scoring.user_methods import UserMethod
from nova_vad.settings import EncoderSettings, Method, MethodSettings
from support.studies import make_random_bank, make_random_videos, make_study, sample_test_videos

VIDEOS, BANK = make_random_videos("abcde"), make_random_bank("bank", 1)
METHODS = {
    "centred": MethodSettings(transform="ideas.py:center_samples", parameters={"weight": 0.5}),
    "nearest": MethodSettings(score="ideas.py:score_nearest"),
    "theirs": MethodSettings(scores="theirs.npz"),
}


def center_samples(video, bank, weight, count=None):
    assert count != 0
    return video.samples - weight * video.samples[:count].mean(axis=0)


def score_nearest(video, bank, offset=1):
    return offset + (video.samples @ np.concatenate(bank.anomaly).T).max(axis=1)


USER_METHODS = {
    "centred": UserMethod("centred", "transform", center_samples, {"weight": 0.5}),
    "nearest": UserMethod("nearest", "score", score_nearest),
}


def create_study(directory, comparisons):
    study = make_study(directory, list_variants(comparisons), VIDEOS, [BANK], [BANK])
    return replace(study, user_methods=USER_METHODS)


def run_comparisons(directory, name, comparisons):
    section = run_experiment(
        name,
        comparisons,
        create_study(directory, comparisons),
        encoder=EncoderSettings(),
        method=Method(),
        videos=[],
        directory=directory,
    )
    with (directory / f"{name}.csv").open(encoding="utf-8", newline="") as file:
        return section, list(csv.DictReader(file))


def test_a_sweep_applies_to_its_method_or_else_to_nova_and_every_transform():
    sweeps = {"temperature": [0.1], "nearest.offset": ["1e-1"]}
    comparisons = plan_sweeps(Method(), sweeps, [], METHODS)
    assert [comparison.method_name for comparison in comparisons] == ["nova", "centred", "nearest"]
    parameters = [comparison.variants[1].user_parameters for comparison in comparisons]
    assert parameters == [{}, {"weight": 0.5}, {"offset": 0.1}]


@pytest.mark.parametrize(
    ("name", "parameter", "value"), [("centred", "weight", 0.25), ("nearest", "offset", 2)]
)
def test_a_grid_point_has_the_scores_of_a_separate_run(tmp_path, name, parameter, value):
    grid = {f"{name}.{parameter}": [value], "smoothing_sigma": [3]}
    comparisons = plan_sweeps(Method(), {}, [grid], METHODS)
    run = VariantRun(comparisons[0].variants[1], 0)
    ((_, curves),) = create_study(tmp_path, comparisons).iter_curves([run])
    user_method = USER_METHODS[name].with_parameters({parameter: value})
    for video in sample_test_videos(VIDEOS, Method()):
        expected = user_method.compute_curve(video, BANK, Method(smoothing_sigma=3))
        np.testing.assert_allclose(curves[video.name], expected, rtol=1e-5)


def test_a_grid_has_a_row_for_each_pair_and_a_matrix(tmp_path):
    grid = {"centred.weight": [0, 1], "centred.count": [2, 4, None]}
    section, rows = run_comparisons(tmp_path, "sweeps", plan_sweeps(Method(), {}, [grid], METHODS))
    assert [(row["value"], row["value_2"]) for row in rows[1:]] == [
        (weight, count) for weight in "01" for count in ("2", "4", "null")
    ]
    # A weight of 0 returns the samples unchanged.
    assert [row["ap_change_from_nova_high"] == "0.0" for row in rows[1:]] == [True] * 3 + [
        False
    ] * 3
    matrix = section.tables[0]
    assert matrix.columns[:2] == ["centred.weight", "centred.count = 2"]
    assert matrix.rows[1][2] == f"{100 * float(rows[5]['auc']):.2f}"


def test_each_row_of_an_ablation_is_paired_with_the_same_row_of_nova(tmp_path):
    variants = plan_variants("ablation", Method(), without_na=False)
    comparisons = [
        Comparison([variant.with_method(name, METHODS) for variant in variants])
        for name in ("nova", "centred")
    ]
    section, rows = run_comparisons(tmp_path, "ablation", comparisons)
    for nova, centred in zip(rows[:4], rows[4:], strict=True):
        assert (centred["variant"], centred["method"]) == (nova["variant"], "centred")
        expected = float(centred["ap"]) - float(nova["ap"])
        assert float(centred["ap_change_from_nova"]) == pytest.approx(expected)
    assert section.tables[-1].caption.startswith("Ablation for centred: change from NOVA")


def test_a_failure_names_the_swept_value(tmp_path):
    comparisons = plan_sweeps(Method(), {"centred.count": [0]}, [], METHODS)
    with pytest.raises(NovaError, match=r'(?s)centred failed on the video a.*"count": 0'):
        run_comparisons(tmp_path, "sweeps", comparisons)


@pytest.mark.parametrize(
    ("sweeps", "grid", "message"),
    [
        ({"weight": [1]}, None, r"no such parameter.*centred\.weight, nearest\.<parameter>"),
        ({"theirs.stride": [1]}, None, "named theirs. Choose from centred, nearest"),
        ({"centred.weight": [float("inf")]}, None, r"centred\.weight: inf is invalid"),
        ({"centred.weight": [datetime.date.min]}, None, "is invalid.*date"),
        ({}, {"centred.weight": [1]}, "a grid has two parameters, but one has 1"),
        ({}, {"centred.weight": [1], "nearest.offset": [1]}, "parameters of two methods"),
        ({}, {"centred.weight": range(15), "centred.count": range(15)}, "has 225 values"),
    ],
)
def test_an_invalid_sweep_or_grid_is_refused_by_name(sweeps, grid, message):
    with pytest.raises(NovaError, match=message):
        plan_sweeps(Method(), sweeps, [grid] if grid else [], METHODS)
