"""The project that `export --format project` writes, moved and run with an empty store."""

import csv
from contextlib import chdir

import pytest
import yaml

from nova_vad.cli.export import export
from nova_vad.encoder.weights import fetch_weights
from nova_vad.settings import EncoderSettings
from support.project import Project

COMPARED_TABLES = ("metrics.csv", "metrics_by_category.csv", "limits.csv")


class ExportedProject(Project):
    """It runs with its own Snakefile and config."""

    def __init__(self, directory):
        super().__init__(directory, None, create=False)
        self.config = yaml.safe_load((directory / "config.yaml").read_text())
        with chdir(directory):  # in this process, so that no job has to import torch
            fetch_weights(EncoderSettings(**self.config["encoder"]))

    def build_command(self, *arguments, snakefile):
        return super().build_command(*arguments, snakefile="Snakefile")

    def write_yaml(self, name, content):
        if yaml.safe_load((self.directory / name).read_text()) != content:
            super().write_yaml(name, content)

    def run(self, *arguments, **options):
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("NOVA_VAD_STORE", str(self.store))
            return super().run(*arguments, **options)


def export_and_run(results, directory):
    export(results, directory / "exported", "project")
    project = ExportedProject((directory / "exported").rename(directory / "moved"))
    project.run()
    return project


def assert_same_results(project, original_results):
    for name in COMPARED_TABLES:
        assert (project.results / name).read_text() == (original_results / name).read_text()
    expected_events = [event | {"path": ""} for event in read_events(original_results)]
    assert read_events(project.results) == expected_events
    expected_metrics = (project.directory / "expected-metrics.csv").read_text()
    assert (project.results / "metrics.csv").read_text() == expected_metrics
    assert not project.store.exists()


def read_events(results):
    with (results / "events.csv").open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))
