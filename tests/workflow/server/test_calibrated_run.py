"""`serve` on a run that has a calibrated limit, and labels for whole videos."""

import pytest

from nova_vad import Scorer, embed, open_results
from nova_vad.server.listening import run_server
from nova_vad.server.state import ServerState
from support.client import Client
from support.project import Project
from support.videos import write_video

pytestmark = pytest.mark.system
SENTENCES = ["smoke", "a crash", "a man falls"]


def test_an_edit_gives_the_limit_and_metrics_of_the_next_run(tmp_path, tiny_model):
    project = Project(tmp_path, tiny_model)
    (tmp_path / "labels.txt").write_text("video,category\nfight,Fighting\ncalm,Normal\n")
    write_video(tmp_path / "quiet/calm.mp4", 90, seed=2)
    project.config["events"] = {"calibrate": "quiet"}
    # In this process, so that no job has to import torch.
    embed([tmp_path / "videos", tmp_path / "quiet"], model=tiny_model, store=project.store)
    Scorer(tmp_path / "bank.yaml", model=tiny_model)
    project.run()
    with run_server(ServerState(project.results), 0) as address:
        client = Client(address)
        draft = client.edit_pool(client.get("draft", bank="bank"), "Fighting", "anomaly", SENTENCES)
        change = client.get("change", bank="bank")
        explanation = client.get("explain", bank="bank", video="calm", at=1)
        client.post("save", draft)
    project.run()
    results = open_results(project.results)
    assert draft["auc"] == [None, None]
    assert draft["events"][1] == len(results.findings.events)
    assert change["auc_video_level_b"] == results.metrics_row["auc_video_level"]
    assert explanation["rule"] == results.explain("calm", 1)["rule"]
    assert "calibrated" in explanation["rule"]["origin"]
