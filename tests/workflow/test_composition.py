"""The workflow as a part of a user's Snakefile, and with Snakemake's own options."""

import shutil

import pytest

from nova_vad.resources import CONFIG, ROOT, SNAKEFILE

MODULE = """
configfile: "outer.yaml"

module nova:
    snakefile: {snakefile!r}
    config: config["nova"]

use rule * from nova as nova_*

rule mine:
    default_target: True
    input: rules.nova_all.input
"""
ONSTART = """
onstart:
    print("my own hook")
"""
# The job stays in its shadow directory until ours have all ended.
SHADOW = """
rule shadowed:
    output: "shadowed.txt"
    shadow: "minimal"
    priority: 10
    threads: 0
    params: marker=str(Path("results/d/work/finished.txt").absolute())
    shell: "touch {output}; for i in $(seq 1200); do [ {params.marker:q} -nt {output} ] && break; sleep 0.1; done"

rule mine:
    default_target: True
    input: rules.all.input, "shadowed.txt"
"""  # noqa: E501


def write_snakefile(project, text, include=True):
    """With the profiles, as in a project of `nova-vad init`."""
    starter = (CONFIG / "starter/Snakefile").read_text() if include else ""
    (project.directory / "Snakefile").write_text(starter + text)
    shutil.copytree(ROOT / "profiles", project.directory / "profiles")
    return "Snakefile"


def test_a_module_runs_on_its_own_config_under_other_rule_names(project):
    project.write_yaml("outer.yaml", {"samples": ["a"], "nova": project.config})
    project.config = {"datasets": {"not-ours": {"videos": "nowhere"}}}  # written as config.yaml
    snakefile = write_snakefile(project, MODULE.format(snakefile=str(SNAKEFILE)), include=False)
    run = project.run(snakefile=snakefile)
    assert {"nova_embed", "nova_metrics", "nova_page"} <= run.rules
    assert [path.name for path in project.results.parent.iterdir()] == ["d"]
    assert "Run 1-bank" in run.output
    assert project.run(snakefile=snakefile).rules == set()


@pytest.mark.parametrize(("text", "options"), [(ONSTART, []), ("", ["--no-hooks"])])
def test_results_stay_ours_without_our_hooks(finished_project, text, options):
    snakefile = write_snakefile(finished_project, text)
    for sigma in (5, 6):
        finished_project.config["method"] = {"smoothing_sigma": sigma}
        run = finished_project.run(*options, snakefile=snakefile)
        assert ("my own hook" in run.output) == bool(text)
    assert "Since run 2-bank" in run.output


def test_a_shadow_job_runs_beside_ours(finished_project):
    finished_project.config["method"] = {"smoothing_sigma": 5}
    output = finished_project.run(snakefile=write_snakefile(finished_project, SHADOW)).output
    assert output.index("rule shadowed:") < output.index("(Rule: events)")
    assert output.index("(Rule: events)") < output.index("(Rule: shadowed)")
    assert "Since run 1-bank" in output


def test_touch_reports_no_result_and_hides_no_change(finished_project):
    finished_project.config["method"] = {"smoothing_sigma": 5}
    output = finished_project.run("--touch").output
    assert "AUC" not in output and "Report:" not in output
    assert "Since run 1-bank" in finished_project.run().output


def test_a_dry_run_names_what_changed(finished_project):
    finished_project.config["method"] = {"temperature": 0.05}
    with (finished_project.directory / "bank.yaml").open("a") as file:
        file.write("# a comment\n")
    output = finished_project.run("--dry-run").output
    assert "Changed: method.temperature: 0.03 -> 0.05\n" in output
    assert "Changed: the bank bank.yaml\n" in output
    assert "Forced execution" not in output
