"""What the Snakemake workflow catalog tells users to run."""

import zipfile

import pytest

from nova_vad.resources import ROOT

# As snakedeploy writes it, with a local path for `github(...)`.
DEPLOYED_SNAKEFILE = f"""
configfile: "config.yaml"

module nova_vad:
    snakefile: {str(ROOT / "workflow/Snakefile")!r}
    config: config

use rule * from nova_vad
"""


@pytest.mark.system
def test_a_deployed_module_runs_and_writes_a_report(finished_project):
    snakefile = finished_project.directory / "Snakefile"
    snakefile.write_text(DEPLOYED_SNAKEFILE)
    run = finished_project.run("--forcerun", "previews", snakefile=snakefile)
    assert {"previews", "page"} <= run.rules
    finished_project.run("--report", "report.zip", snakefile=snakefile)
    with zipfile.ZipFile(finished_project.directory / "report.zip") as archive:
        assert "report/report.html" in archive.namelist()
