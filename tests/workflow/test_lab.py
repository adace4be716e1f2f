"""Real processes that share a store, are killed, or meet a damaged entry."""

import contextlib
import os
import random
import re
import shutil
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from nova_vad.store.entry import read_entry
from support.project import Project
from support.videos import write_video

SCORES = "results/d/scores/bank.h5"
KILL_COUNT = 10  # one at a random time in each tenth of a run


def assert_same_scores(first, second):
    assert list(first) == list(second)
    for name in first:
        np.testing.assert_array_equal(first[name], second[name])


@contextlib.contextmanager
def start_and_kill(project, *arguments):
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    command = project.build_command(*arguments)
    with subprocess.Popen(
        command, cwd=project.directory, start_new_session=True, **quiet
    ) as process:
        try:
            yield process
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def test_four_projects_at_once_embed_each_video_once(tmp_path, tiny_model):
    projects = [Project(tmp_path / str(number), tiny_model) for number in range(4)]
    for project in projects:
        project.config["store"] = str(tmp_path / "store")
    for project in projects[1:]:
        shutil.copytree(tmp_path / "0/videos", project.directory / "videos", dirs_exist_ok=True)
    with ThreadPoolExecutor(4) as pool:
        runs = list(pool.map(lambda project: project.run(SCORES), projects))
    counts = [re.findall(r"(\d+)/\d+ frames", run.output) for run in runs]
    assert sum(int(found[-1]) for found in counts if found) == 60 + 40
    assert len(projects[0].list_entries()) == 2
    for project in projects[1:]:
        assert_same_scores(project.read_scores(), projects[0].read_scores())


def test_a_lost_entry_is_rebuilt_when_it_is_needed_and_not_before(project):
    project.run(SCORES)
    scores, (first, second) = project.read_scores(), project.list_entries()
    first.unlink()
    second.chmod(0o644)
    os.truncate(second, 1000)
    assert project.run(SCORES).rules == set()
    project.config["method"] = {"scale_with_frame_rate": True}  # samples again, to the same effect
    assert project.run(SCORES).embedded
    assert_same_scores(project.read_scores(), scores)


@pytest.mark.system
def test_a_kill_in_a_long_video_loses_only_its_last_part(project):
    write_video(project.directory / "videos/fight.mp4", 20_000, size=(32, 32))
    with start_and_kill(project, SCORES) as process:
        while process.poll() is None and not list(project.store.glob("partial/*.part")):
            time.sleep(0.02)
    (part,) = project.store.glob("partial/*.part")
    saved = dict(np.load(part))
    saved["embeddings"] *= -1  # a mark that shows whether these frames are embedded again
    part.unlink()
    with part.open("wb") as file:
        np.savez(file, **saved)
    project.run("--unlock")
    project.run(SCORES)
    entry = max(map(read_entry, project.list_entries()), key=lambda entry: entry.frame_count)
    assert entry.frame_count == 20_000
    np.testing.assert_allclose(entry.read(saved["frames"]), saved["embeddings"], atol=1e-3)


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory, tiny_model):
    """A finished project, and how long a run of it takes once its sentences are cached."""
    project = Project(tmp_path_factory.mktemp("undisturbed"), tiny_model)
    project.run("results/d/work/banks/bank.h5")
    write_video(project.directory / "videos/fight.mp4", 2500)
    write_video(project.directory / "videos/calm.mp4", 1500, seed=1)
    started = time.monotonic()
    project.run()
    return project, time.monotonic() - started


@pytest.mark.system
@pytest.mark.parametrize("seed", range(KILL_COUNT))
def test_a_rerun_after_a_kill_gives_the_undisturbed_scores(project, undisturbed, seed):
    finished, seconds = undisturbed
    shutil.copytree(finished.directory / "videos", project.directory / "videos", dirs_exist_ok=True)
    with start_and_kill(project):
        time.sleep(seconds * (seed + random.Random(seed).random()) / KILL_COUNT)
    for path in project.list_entries():
        read_entry(path).verify()
    project.run("--unlock")
    project.run()
    assert_same_scores(project.read_scores(), finished.read_scores())
    assert (project.results / "report/index.html").stat().st_size
