import copy
import csv
import re

import pytest

from nova_vad.errors import NovaError
from nova_vad.evaluation.evaluate import evaluate
from nova_vad.experiments.variants import TITLES
from nova_vad.pipeline.dataset import Dataset
from nova_vad.pipeline.experiment_plan import (
    ExperimentPlan,
    describe_experiment,
    find_plotted_videos,
)
from nova_vad.settings import Settings
from support.project import BANK

EXPERIMENT_RULES = {"compare_variants", "sweep_parameters", "analyse"}


def read_rows(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def read_shown_experiments(project):
    page = (project.results / "report/experiments.html").read_text(encoding="utf-8")
    return {name for name in TITLES if f"snakemake {name}" not in page}


@pytest.mark.system
def test_paper_fills_the_report_until_the_bank_changes(project):
    project.write_yaml("plain.yaml", BANK)
    project.dataset["banks_without_na"] = ["plain.yaml"]
    sweeps = {"sentences_per_side": [1, 2], "normal_prefix": ["Calm: "]}
    project.config["experiments"] = {"sweeps": sweeps, "videos": ["fight"], "resamples": 100}
    project.run("paper")

    assert read_shown_experiments(project) == set(TITLES)
    assert 'href="experiments.html"' in (project.results / "report/index.html").read_text()
    (metrics,) = read_rows(project.results / "metrics.csv")
    (leader,) = read_rows(project.results.parent / "leaderboard.csv")
    assert leader["auc"] == metrics["auc"]
    assert "Fighting & bank & 1 & " in (project.results / "metrics_by_category.tex").read_text()
    evaluated = evaluate(project.results / "scores/bank.h5", project.directory / "labels.txt")
    assert evaluated.keys() < metrics.keys()  # scores alone have no events
    assert evaluated["ap"] == float(metrics["ap"])
    tables = {name: read_rows(project.results / f"experiments/{name}.csv") for name in TITLES}
    assert [len(rows) for rows in tables.values()] == [1, 8, 4, 5, 8]
    for configured in (tables["main_result"][0], tables["ablation"][-1], tables["sweeps"][0]):
        assert float(configured["ap"]) == pytest.approx(evaluated["ap"], abs=1e-3)

    planned = project.run("--dry-run", "--forcerun", "score", "encode_bank").output
    assert not EXPERIMENT_RULES & set(re.findall(r"rule (\w+):", planned))

    edited = copy.deepcopy(BANK)
    edited["categories"]["Arson"]["normal"].pop()
    project.write_yaml("bank.yaml", edited)
    assert not project.run().rules & EXPERIMENT_RULES
    assert read_shown_experiments(project) == set()
    history = read_rows(project.results / "history.csv")
    bank_texts = [(project.results / row["bank_text"]).read_text() for row in history]
    assert ["a shop at noon" in text for text in bank_texts] == [True, False]

    project.run("main_result")
    assert read_shown_experiments(project) == {"main_result"}


def test_fast_mode_refuses_the_decomposition_before_any_work(project):
    project.config["encoder"]["frames"] = "fast"
    run = project.run("decomposition", ok=False)
    assert "variant Class names only: `motion_stabilization: false` needs frames" in run.output
    assert not run.rules


def create_dataset(project, monkeypatch, **experiments):
    monkeypatch.chdir(project.directory)
    return Dataset("d", Settings(**project.config, experiments=experiments))


def test_the_ablation_in_fast_mode_names_the_rows_that_it_omits(project, monkeypatch):
    project.config["encoder"]["frames"] = "fast"
    plan = ExperimentPlan(create_dataset(project, monkeypatch), "ablation")
    assert [variant.label for variant in plan.variants] == ["NA + MAS", "NA + VNA + MAS"]
    assert plan.list_samplings() == ["main", "main"]
    assert "no counterpart without NA" in plan.omission_notes[0]
    assert re.match(r"Left out: NA only, NA \+ VNA\. .*frames: full", plan.omission_notes[1])


def test_an_edited_method_outdates_only_the_experiments_that_run_it(project, monkeypatch):
    project.config["methods"] = {"mine": {"score": "ideas.py:score"}}
    descriptions = []
    for value in (1, 2):
        (project.directory / "ideas.py").write_text(f"def score(video, bank, k): return {value}")
        dataset = create_dataset(project, monkeypatch, sweeps={"mine.k": [1]})
        descriptions.append({name: describe_experiment(dataset, name) for name in TITLES})
    before, after = descriptions
    assert [name for name in TITLES if before[name] != after[name]] == ["sweeps"]


def test_a_sweep_past_a_pool_is_refused_when_planned(project, monkeypatch):
    dataset = create_dataset(project, monkeypatch, sweeps={"sentences_per_side": [2, 3]})
    with pytest.raises(NovaError, match=r"sentences_per_side.*3.*the 2 anomaly"):
        ExperimentPlan(dataset, "sweeps")


def test_an_unknown_video_to_plot_is_refused_when_planned(project, monkeypatch):
    dataset = create_dataset(project, monkeypatch, videos=["fright"])
    with pytest.raises(NovaError, match="fright"):
        find_plotted_videos(dataset, [dataset])


def test_the_default_sweep_of_m_stays_within_the_pools(project, monkeypatch):
    plan = ExperimentPlan(create_dataset(project, monkeypatch), "sweeps")
    assert [comparison.parameters for comparison in plan.comparisons] == [("warmup_samples",)]
    project.dataset |= {"banks": [], "generate": 2}
    project.config["method"] = {"sentences_per_side": 40}
    plan = ExperimentPlan(create_dataset(project, monkeypatch), "sweeps")
    assert [variant.first_sentences for variant in plan.comparisons[0].variants[1:]] == [10, 20, 40]
    assert plan.list_banks(normality_aware=False) == []


@pytest.mark.parametrize("name", ["labels.txt", "bank.yaml", "videos/calm.mp4", None])
def test_a_changed_file_or_setting_makes_a_section_outdated(project, monkeypatch, name):
    def describe():
        return describe_experiment(create_dataset(project, monkeypatch), "ablation")

    previous = describe()
    assert describe() == previous
    if name:
        with (project.directory / name).open("a") as file:
            file.write("\n")
    else:
        project.config["method"] = {"smoothing_sigma": 3}
    assert describe() != previous
