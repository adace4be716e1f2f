"""One message on the terminal, which names the cause. `Project.run` refuses a traceback."""

import numpy as np
import pytest

from nova_vad.errors import NovaError
from nova_vad.pipeline.configuration import load_settings
from nova_vad.pipeline.dataset import Dataset
from support.project import BANK
from support.videos import write_video


def plan_run(project, monkeypatch):
    project.write_yaml("config.yaml", project.config)
    monkeypatch.chdir(project.directory)
    Dataset("d", load_settings([], {})).check()


@pytest.mark.parametrize(
    ("section", "change", "message"),
    [
        ("dataset", {"videos": "nowhere"}, "nowhere"),
        ("dataset", {"videos": "empty"}, "(?i)no video"),
        ("dataset", {"banks": ["missing.yaml"]}, "missing.yaml"),
        ("dataset", {"banks": ["no_normal.yaml"]}, "(?s)no_normal.yaml.*Arson.*normal.*empty"),
        ("dataset", {"banks": ["bank.yaml", "empty/bank.yml"]}, "both named 'bank'"),
        (
            "dataset",
            {"domain": "survelliance"},
            "must be surveillance, online-video, pedestrians or",
        ),
        ("dataset", {"annotations": "gone.txt"}, "gone.txt does not exist"),
        ("config", {"method": {"sigma": 3}}, "sigma"),
        ("config", {"method": {"stride": 0}}, "stride"),
        ("config", {"results": "a{b}"}, "holds a brace"),
        (
            "config",
            {"encoder": {"frames": "fast"}, "method": {"motion_stabilization": False}},
            "`motion_stabilization: false` needs frames",
        ),
    ],
)
def test_it_is_refused_before_any_work(project, monkeypatch, section, change, message):
    (project.directory / "empty").mkdir()
    no_normal = {"Arson": {"anomaly": ["a fire"], "normal": []}}
    project.write_yaml("no_normal.yaml", BANK | {"categories": no_normal})
    getattr(project, section).update(change)
    with pytest.raises(NovaError, match=message):
        plan_run(project, monkeypatch)


def test_an_unknown_key_reaches_the_terminal(project):
    project.config["encoder"]["precison"] = "fp32"
    assert "precison" in project.run(ok=False).output


def test_a_failed_download_reaches_the_terminal(project, monkeypatch, tmp_path):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "empty"))
    del project.config["encoder"]
    output = project.run(ok=False).output
    assert output.count("Failed to fetch the weights of encoder.model='PE-Core-L-14-336'") == 1
    assert not project.list_entries()


def test_bad_videos_are_listed_after_the_others_are_kept(project):
    videos = project.directory / "videos"
    lengths = {f"{count} frames": count for count in (1, 2, 15, 16, 17)}
    for name, count in lengths.items():
        write_video(videos / f"{name}.mp4", count, seed=count)
    (videos / "empty.mp4").touch()
    (videos / "fight.mp4").write_bytes((videos / "fight.mp4").read_bytes()[:2000])
    project.dataset["unlisted"] = "normal"

    run = project.run(ok=False)
    assert "2 videos cannot be read" in run.output
    assert "empty.mp4" in run.output and "fight.mp4" in run.output
    assert len(project.list_entries()) == 6
    assert not (project.results / "metrics.csv").exists()
    assert set(project.read_scores()) == {"calm", *lengths}
    assert (project.results / "report/index.html").exists()
    assert "2 videos cannot be read" in project.run(ok=False).output

    project.dataset["exclude"] = ["empty", "fight"]
    assert not project.run().embedded
    scores = project.read_scores()
    assert {name: len(curve) for name, curve in scores.items()} == lengths | {"calm": 40}
    assert all(np.isfinite(curve).all() for curve in scores.values())
