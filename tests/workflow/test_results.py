"""A results directory after two runs, read on its own."""

import csv
import json
import shutil
from copy import deepcopy

import numpy as np
import pytest
from typer.testing import CliRunner

import nova_vad
from nova_vad import NovaError
from nova_vad.cli import app
from nova_vad.evaluation.event_metrics import EVENT_METRICS
from support.project import ANNOTATIONS, BANK, Project
from support.videos import write_video

EDITED = deepcopy(BANK)
EDITED["categories"]["Arson"]["normal"][0] = "a bright red square drifts by"
RIVAL = {"categories": {"Fighting": BANK["categories"]["Fighting"]}}


def fill_caches(project, model):
    """Embed and encode in this process, so that no job has to import torch."""
    nova_vad.embed(sorted(project.directory.glob("*/*.mp4")), model=model, store=project.store)
    for bank in (BANK, EDITED):
        nova_vad.Scorer(bank, model=model)


@pytest.fixture(scope="module")
def runs(tmp_path_factory, tiny_model):
    """Copies of the results before and after an edit, and the last output. The project is gone."""
    root = tmp_path_factory.mktemp("runs")
    project = Project(root / "project", tiny_model)
    write_video(project.directory / "videos/fire_x264.mp4", 90, seed=3)
    write_video(project.directory / "normal/street.mp4", 90, seed=4)
    (project.directory / "labels.txt").write_text(ANNOTATIONS + "fire_x264.mp4 Arson 5 40 -1 -1\n")
    project.write_yaml("rival.yaml", RIVAL)
    project.dataset["banks"].append("rival.yaml")
    project.config |= {"events": {"calibrate": "normal"}, "method": {"smoothing_sigma": 3}}
    fill_caches(project, tiny_model)
    project.run()
    shutil.copytree(project.results, root / "before", symlinks=True)
    project.write_yaml("bank.yaml", EDITED)
    output = project.run().output
    project.results.rename(root / "after")
    shutil.rmtree(project.directory)
    return root / "before", root / "after", output


def run_command(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).stdout


def read_rows(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def test_rescoring_in_memory_gives_what_the_next_run_gave(runs):
    before, after = map(nova_vad.open_results, runs[:2])
    edited = before.rescore(EDITED)
    for name, curve in after.curves.items():
        np.testing.assert_allclose(edited.curves[name], curve, rtol=1e-4)
    assert not np.allclose(before.curves["fight"], after.curves["fight"], rtol=1e-3)
    assert edited.findings.calibrated
    assert edited.findings.threshold == pytest.approx(after.findings.threshold, rel=1e-3)
    assert edited.metrics_row == pytest.approx(after.metrics_row, abs=1e-3)
    change, compared = edited.change_from(before), nova_vad.compare(runs[1])
    assert change["edits"] == compared["edits"]
    assert change["event_recall_change"] == compared["event_recall_change"]
    assert change["auc_change_low"] == pytest.approx(compared["auc_change_low"], abs=1e-3)
    assert edited.auc - before.auc == pytest.approx(compared["auc_change"], abs=1e-3)


def test_a_run_ends_with_its_metrics_its_change_and_its_edit(runs):
    _, after, output = runs
    summary_lines = output[output.index("Run 3-bank-") :].splitlines()
    row, change = nova_vad.open_results(after).metrics_row, nova_vad.compare(after)
    assert f"AUC {100 * row['auc']:.2f} [" in summary_lines[0]
    assert summary_lines[1].startswith("  Since run 1-bank-")
    assert f"{100 * abs(change['auc_change']):.2f} [" in summary_lines[1]
    index = summary_lines.index("  Edited:")
    edit, rival = summary_lines[index + 1 : index + 3]
    assert edit == "    ~ Arson, normal: an empty car park -> a bright red square drifts by"
    assert rival.startswith("Run 2-rival-")
    assert summary_lines[index + 3].startswith("rival against bank: AUC")
    assert summary_lines[-1] == "Report: results/d/report/index.html"
    assert "±" not in output


def test_the_history_shows_the_edits_per_bank(runs):
    first, rival, edited = run_command("history", runs[1]).split("Run ")[1:]
    assert ["(current)" in item for item in (first, rival, edited)] == [False, True, True]
    assert "Edited" not in first + rival
    assert edited.count("Arson, normal") == 1 and "category" not in edited


def test_the_tables_have_the_metrics_of_events(runs):
    assert set(EVENT_METRICS) < set(read_rows(runs[1] / "metrics.csv")[0])
    assert {row["bank"] for row in read_rows(runs[1] / "limits.csv")} == {"bank", "rival"}


def test_explain_gives_the_saved_score_of_the_chosen_bank(runs):
    results = nova_vad.open_results(runs[1], "rival")
    explanation = json.loads(
        run_command("explain", runs[1], "fire", "--at", 1.01, "--bank", "rival", "--json")
    )
    assert (explanation["video"], explanation["frame"]) == ("fire_x264", 30)
    assert explanation["score"] == pytest.approx(results.curves["fire_x264"][30])
    assert [item["category"] for item in explanation["categories"]] == ["Fighting"]
    assert results.explain("calm.mp4")["score"] == pytest.approx(results.curves["calm"].max())
    table = results.category_curves("calm")
    np.testing.assert_allclose(table["Fighting"], results.curves["calm"], rtol=1e-5)


def test_the_ranking_predicts_the_effect_of_a_removal(runs):
    ranked = json.loads(run_command("explain", runs[1], "--json"))
    first, bank = ranked["sentences"][0], deepcopy(EDITED)
    bank["categories"][first["category"]][first["side"]].remove(first["text"])
    without = nova_vad.open_results(runs[1]).rescore(bank).auc
    assert without - ranked["auc"] == pytest.approx(first["auc_change"], abs=1e-3)
    assert {item["video"] for item in ranked["misses"]} == {"fight", "fire_x264"}


def test_every_way_to_name_two_runs_gives_the_same_change(runs, tmp_path):
    before, after, _ = runs
    labels = tmp_path / "labels.txt"
    labels.write_text(ANNOTATIONS + "fire_x264.mp4 Arson 5 40 -1 -1\n")
    argument_lists = [
        [after],
        [after, "--run", 1],
        [after, "--run", 1, "--run", 3],
        [before, after],
        [before, after, "--annotations", labels],
        [before / "scores/bank.h5", after, "--annotations", labels],
    ]
    comparisons = [
        json.loads(run_command("compare", *arguments, "--json")) for arguments in argument_lists
    ]
    ((change, _),) = {(item["auc_change"], item["ap_change_high"]) for item in comparisons}
    rows = [read_rows(directory / "metrics.csv") for directory in (before, after)]
    assert change == pytest.approx(float(rows[1][0]["auc"]) - float(rows[0][0]["auc"]))
    banks = nova_vad.compare(after, bank=["bank", "rival"])
    assert banks["auc_change"] == pytest.approx(float(rows[1][1]["auc"]) - float(rows[1][0]["auc"]))
    assert nova_vad.compare(after, after)["auc_change_high"] == 0


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda results: results.explain("fihgt", 1), "nearest is fight"),
        (lambda results: results.explain("fight", 2.1), "ends at 2.00 s"),
        (lambda results: results.explain("fight", "noon"), "at: "),
        (lambda results: results.explain("fight", float("nan")), "at: "),
        (lambda results: results.search(" "), "empty"),
        (lambda results: results.search("a fight", 0), "top: "),
        (lambda results: results.rescore({"categories": {}}), "at least one category"),
        (lambda results: results.change_from("before"), "same run"),
        (lambda results: results.with_bank("other"), "Choose bank or rival"),
        (lambda results: nova_vad.compare(results.run.directory), "no earlier run"),
        (lambda results: nova_vad.compare(results.run.directory, run=9), "no run 9"),
        (lambda results: nova_vad.open_results(results.run.directory.parent), "Give .*before"),
    ],
)
def test_an_invalid_argument_error_names_its_cause(runs, call, message):
    with pytest.raises(NovaError, match=message):
        call(nova_vad.open_results(runs[0]))


def test_files_of_two_runs_are_never_mixed(runs, tmp_path):
    directory = shutil.copytree(runs[0], tmp_path / "mixed", symlinks=True)
    shutil.copy(runs[1] / "work/banks/bank.h5", directory / "work/banks")
    with pytest.raises(NovaError, match="interrupted"):
        nova_vad.open_results(directory)
    shutil.rmtree(directory / "work")
    with pytest.raises(NovaError, match="Run the command that made it again"):
        nova_vad.open_results(directory)
    assert "Run 1-bank-" in run_command("history", directory)


def test_runs_without_labels_can_be_compared_once_there_are_some(project, tiny_model):
    del project.dataset["annotations"]
    fill_caches(project, tiny_model)
    project.run()
    project.write_yaml("bank.yaml", EDITED)
    assert "~ Arson, normal: an empty car park" in project.run().output
    assert nova_vad.compare(project.results)["not_compared"] == "there are no labels"
    results = nova_vad.open_results(project.results)
    assert results.rescore(EDITED).change_from(results)["events_lost"] == []
    with pytest.raises(NovaError, match="needs labels"):
        nova_vad.open_results(project.results).explain_bank()
    assert nova_vad.compare(project.results, None, project.directory / "labels.txt")["auc_change"]
    assert str(project.directory / "bank.yaml") in run_command("history", project.results)


def test_explain_prints_the_rule_and_the_strength_that_it_compared(runs):
    results = nova_vad.open_results(runs[1])
    explanation = results.explain("fight", 0)
    strength = results.footage.levels.strength[results.footage.sample_spans.first == 0]
    assert explanation["strength"] == pytest.approx(strength[results.videos.index("fight")])
    output = run_command("explain", runs[1], "fight", "--at", 0)
    assert explanation["verdict"] in output and results.findings.origin in output


def test_plot_draws_the_strength_against_the_limit(runs):
    from matplotlib.figure import Figure

    results = nova_vad.open_results(runs[1])
    axes = results.plot("fight", Figure().add_subplot())
    strength, limit = axes.figure.axes[1].lines
    assert strength.get_ydata()[:-1] == pytest.approx(results.footage.videos["fight"].strength)
    assert limit.get_ydata()[0] == results.findings.threshold
    assert limit.get_label().endswith("(calibrated)")
