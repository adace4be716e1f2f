"""A user's project directory, and the real workflow run in it."""

import re
import subprocess
import sys
from dataclasses import dataclass

import numpy as np
import yaml

from nova_vad.resources import SNAKEFILE
from nova_vad.scoring.score_file import read_scores
from support.videos import write_video

BANK = {
    "footage": "surveillance footage",
    "categories": {
        "Fighting": {
            "anomaly": ["two men trade punches", "a man kicks another", "a brawl in a bar"],
            "normal": ["a quiet street", "a woman reads a book", "people wait for a bus"],
        },
        "Arson": {
            "anomaly": ["a man sets a car alight", "flames climb a doorway"],
            "normal": ["an empty car park", "a man waters plants", "a shop at noon"],
        },
    },
}
ANNOTATIONS = "fight.mp4  Fighting  20  39  -1  -1\ncalm.mp4  Normal  -1  -1  -1  -1\n"


def write_features(path, row_count, seed=0):
    """Write fp16 rows of the tiny model's width, which are not normalized."""
    path.parent.mkdir(parents=True, exist_ok=True)
    np.save(path, np.random.default_rng(seed).normal(size=(row_count, 32)).astype(np.float16))


@dataclass
class WorkflowRun:
    exit_status: int
    output: str

    @property
    def rules(self):
        """The rules that ran, apart from the target."""
        return set(re.findall(r"Finished jobid: \d+ \(Rule: (\w+)\)", self.output)) - {"all"}

    @property
    def embedded(self):
        return "Embedding:" in self.output


class Project:
    """Dataset `d`: two videos, their annotations and `bank.yaml`. Edit `config`, then `run`."""

    def __init__(self, directory, model, create=True):
        self.directory, self.results, self.store = (
            directory,
            directory / "results/d",
            directory / "store",
        )
        self.dataset = {"videos": "videos", "annotations": "labels.txt", "banks": ["bank.yaml"]}
        self.config = {
            "store": "store",
            "encoder": {"model": model},
            "datasets": {"d": self.dataset},
        }
        if not create:
            return
        write_video(directory / "videos/fight.mp4", 60, seed=1)
        write_video(directory / "videos/calm.mp4", 40, seed=2)
        (directory / "labels.txt").write_text(ANNOTATIONS)
        self.write_yaml("bank.yaml", BANK)

    def write_yaml(self, name, content):
        text = yaml.safe_dump(content, sort_keys=False, allow_unicode=True)
        (self.directory / name).write_text(text, encoding="utf-8")

    def build_command(self, *arguments, snakefile=SNAKEFILE):
        self.write_yaml("config.yaml", self.config)
        snakemake = [sys.executable, "-m", "snakemake", "--snakefile", snakefile, "--cores", "2"]
        return [*map(str, snakemake), *map(str, arguments)]

    def run(self, *arguments, ok=True, snakefile=SNAKEFILE, **options):
        process = subprocess.run(
            self.build_command(*arguments, snakefile=snakefile),
            cwd=self.directory,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=500,
            **options,
        )
        assert (process.returncode == 0) == ok, process.stdout
        assert "Traceback" not in process.stdout, process.stdout
        return WorkflowRun(process.returncode, process.stdout)

    def read_scores(self, bank="bank"):
        return read_scores(self.results / "scores" / f"{bank}.h5")

    def list_entries(self):
        return sorted((self.directory / self.config["store"]).glob("*.h5"))
