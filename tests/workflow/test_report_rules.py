import shutil

from nova_vad.events.findings import read_findings
from support.project import BANK
from support.videos import write_video


def test_calibration_then_a_new_bank_without_decoding(project):
    write_video(project.directory / "normal/quiet.mp4", 40, seed=3)
    project.config["events"] = {"calibrate": "normal"}
    del project.dataset["annotations"]
    user_file = project.results / "subtitles/mine.vtt"
    user_file.parent.mkdir(parents=True)
    user_file.touch()
    output = project.run().output
    assert output.index("(Rule: events)") < output.index("rule previews:")

    findings = read_findings(project.results / "work/findings.json").banks["bank"]
    assert (findings.rule, findings.calibrated) == ("limit", True)
    assert "on 1.3 s of normal footage, in which it raises 0 false alarms" in findings.origin
    assert "too short" in findings.warning
    page = (project.results / "report/index.html").read_text()
    assert "too short" in page
    assert "Metrics" not in page

    project.write_yaml("my bank, v2.yaml", BANK)
    project.dataset["banks"] = ["my bank, v2.yaml"]
    project.config["events"] = {"threshold": 1e-9}
    shutil.rmtree(project.results / "frames")
    rules = project.run().rules
    assert rules >= {"events", "page"}
    assert not rules & {"previews", "embed", "sample"}
    assert len(read_findings(project.results / "work/findings.json").events) == 2
    assert (project.results / "frames/my bank, v2/fight.csv").exists()
    assert sorted(path.name for path in user_file.parent.glob("[!.]*")) == [
        "mine.vtt",
        "my bank, v2",
    ]
