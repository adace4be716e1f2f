import pytest

from nova_vad.errors import NovaError
from nova_vad.experiments import published
from nova_vad.experiments.sweeps import plan_sweeps
from nova_vad.experiments.variants import list_variants, plan_variants
from nova_vad.settings import Method


def list_labels(experiment, without_na=True):
    return [variant.label for variant in plan_variants(experiment, Method(), without_na)]


def test_the_ablation_has_the_papers_eight_rows():
    assert list_labels("ablation") == [
        *("Baseline", "NA only", "VNA only", "MAS only"),
        *("NA + VNA", "NA + MAS", "VNA + MAS", "NA + VNA + MAS"),
    ]


@pytest.mark.parametrize("experiment", ["main_result", "ablation", "decomposition"])
def test_every_row_has_a_distinct_published_result(experiment):
    variants = plan_variants(experiment, Method(), without_na=True)
    figures = {published.get_results(row.published_name, "ucf-crime")["auc"] for row in variants}
    assert len(figures) == len(variants)
    assert not any(published.get_results(row.published_name, None) for row in variants)


def test_rows_without_na_need_a_bank_without_na():
    assert list_labels("ablation", without_na=False) == [
        row for row in list_labels("ablation") if row[:2] == "NA"
    ]
    assert "Both sides" not in list_labels("decomposition", without_na=False)


def test_a_swept_value_equal_to_the_configured_one_is_scored_once():
    comparisons = plan_sweeps(Method(), {"temperature": ["0.03", "1e-2"]}, [], {})
    assert [row.label for row in comparisons[0].variants] == ["as configured", "0.03", "0.01"]
    assert len(list_variants(comparisons)) == 2


@pytest.mark.parametrize(
    ("sweep", "message"),
    [
        ({"sigma": [1]}, "sweeps.sigma: the method has no such parameter.*smoothing_sigma"),
        ({"ambiguity_threshold": [0.6]}, "sweeps.ambiguity_threshold.*how the LLM writes"),
        ({"stride": [8, 0]}, "sweeps.stride: 0 is invalid"),
        ({"stride": []}, "sweeps.stride has 0 values"),
        ({"warmup_samples": [8]}, "no effect while method.visual_anchor is false"),
    ],
)
def test_a_sweep_that_cannot_run_is_refused_by_name(sweep, message):
    with pytest.raises(NovaError, match=message):
        plan_sweeps(Method(visual_anchor=False), sweep, [], {})


def test_a_published_sweep_names_its_variant_when_ours_differs():
    arguments = ("sentences_per_side", 10)
    assert published.get_sweep_results(*arguments, "NA", "ucf-crime") == {"auc": "87.53"}
    assert "variant NA" in published.get_sweep_results(*arguments, "NA + VNA", "ucf-crime")["auc"]
    assert published.get_sweep_results(*arguments, "NA", "xd-violence") == {}
