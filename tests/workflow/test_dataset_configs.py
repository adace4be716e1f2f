"""The shipped configs of ShanghaiTech, Avenue and UCSD, run on their downloads' layouts."""

import csv
import shutil

import pytest

from nova_vad.resources import CONFIG
from nova_vad.utils.yaml_files import read_yaml
from support.dataset_layouts import LAYOUTS
from support.project import Project


@pytest.mark.system
def test_the_configs_run_through_the_workflow(tmp_path, tiny_model):
    project = Project(tmp_path, tiny_model)
    project.config["datasets"] = {}
    for layout, write_layout in LAYOUTS.items():
        write_layout(tmp_path / "data")
        project.config["datasets"] |= read_yaml(CONFIG / f"{layout}.yaml")["datasets"]
    # A user may have downloaded only the test videos.
    for name in ("shanghaitech", "avenue"):
        shutil.rmtree(tmp_path / project.config["datasets"][name]["reference"])
    project.run()
    for name in project.config["datasets"]:
        with (tmp_path / "results" / name / "metrics.csv").open(encoding="utf-8-sig") as file:
            row, *other_rows = csv.DictReader(file)
        assert [other["method"] for other in other_rows] == ["reference"] * (name == "ucsd-ped2")
        assert (row["bank"], row["frames"], row["anomalous_frames"]) == ("pedestrians", "48", "28")
        assert 0 <= float(row["auc"]) <= 1
