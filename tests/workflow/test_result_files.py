"""What a rerun does to the files in a results directory."""

import os
import shutil
import subprocess

from nova_vad.resources import CONFIG, ROOT
from nova_vad.results.compare import compare
from nova_vad.results.history import History
from nova_vad.results.layout import ResultsLayout
from nova_vad.results.lock import acquire_lock

# A rule of the user's that edits events.csv after the run was planned, and before `events` starts.
EDIT_DURING_RUN = """
rule edit:
    output: touch("edited")
    priority: 10
    threads: workflow.cores
    shell: "echo my notes >> results/d/events.csv"
"""


def test_an_edit_during_a_run_is_kept_and_named(finished_project):
    project = finished_project
    starter = (CONFIG / "starter/Snakefile").read_text()
    (project.directory / "Snakefile").write_text(starter + EDIT_DURING_RUN)
    shutil.copytree(ROOT / "profiles", project.directory / "profiles")
    project.config["method"] = {"smoothing_sigma": 5}
    run = project.run("edit", "all", snakefile="Snakefile", ok=False)
    assert "postprocess" in run.rules
    assert f"changed since:\n  - {project.results / 'events.csv'}" in run.output
    assert (project.results / "events.csv").read_text().endswith("my notes\n")


def test_an_edit_after_an_interrupted_run_is_kept_and_named(finished_project):
    project = finished_project
    project.config["method"] = {"smoothing_sigma": 5}
    with subprocess.Popen(
        project.build_command(), cwd=project.directory, stderr=subprocess.PIPE, text=True
    ) as process:
        next(line for line in process.stderr if "(Rule: postprocess)" in line)
        process.kill()
    (project.results / "events.csv").write_text("my notes\n")
    assert "events.csv" in project.run("--nolock", ok=False).output
    assert (project.results / "events.csv").read_text() == "my notes\n"


def test_a_hard_linked_backup_keeps_its_content(finished_project):
    project, backup = finished_project, finished_project.directory / "backup"
    shutil.copytree(project.results, backup, copy_function=os.link, symlinks=True)
    paths = [path for suffix in ("csv", "vtt", "html") for path in backup.rglob(f"*.{suffix}")]
    contents = [path.read_bytes() for path in paths]
    project.config |= {"method": {"smoothing_sigma": 5}, "events": {"threshold": 1e-9}}
    project.run()
    assert [path.read_bytes() for path in paths] == contents
    for name in ("frames/bank/fight.csv", "subtitles/bank/fight.vtt"):
        assert (project.results / name).read_bytes() != (backup / name).read_bytes()


def test_deleted_exports_and_previews_are_restored(finished_project):
    results = finished_project.results
    paths = [results / "frames/bank/calm.csv", results / "subtitles/bank/fight.vtt"]
    paths += [results / "limits.csv", next(results.glob("report/media/*.mp4"))]
    for path in paths:
        path.unlink()
    finished_project.run()
    assert all(path.exists() for path in paths)
    assert len(History(results).entries) == 1


def test_the_links_of_a_moved_directory_are_restored(finished_project):
    project = finished_project
    (project.directory / "archive/2027").mkdir(parents=True)
    moved = project.results.rename(project.directory / "archive/2027/d")
    assert not any(path.exists() for path in moved.glob("report/media/*.mp4"))
    project.config["results"] = "archive/2027"
    assert not project.run().embedded
    assert [path.exists() for path in moved.glob("report/media/*.mp4")] == [True, True]


def test_a_run_is_refused_while_another_writes_to_its_results(finished_project):
    finished_project.config["method"] = {"smoothing_sigma": 5}
    with acquire_lock(ResultsLayout(finished_project.results), "a colleague's run"):
        run = finished_project.run(ok=False)
    assert f"Another run is writing to {finished_project.results}" in run.output
    assert not run.rules


def test_a_run_with_an_unreadable_video_is_the_current_one_in_the_history(finished_project):
    project = finished_project
    project.config["method"] = {"smoothing_sigma": 5}
    project.run()
    (project.directory / "empty.mp4").touch()
    project.dataset |= {"videos": ["videos", "empty.mp4"], "unlisted": "normal"}
    with (project.directory / "bank.yaml").open("a") as file:
        file.write("# my edit\n")
    assert "1 video cannot be read" in project.run(ok=False).output
    current = History(project.results).find_current("bank")
    assert current.number == 3
    assert "# my edit" in current.bank_file.read_text()
    assert not (project.results / "metrics.csv").exists()
    assert compare(project.results)["not_compared"] == "there are no labels"
