"""The files that repeat the version, the Python release or the dependencies."""

import tomllib

import pytest
import yaml
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from nova_vad import __version__
from nova_vad.resources import ROOT

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
REQUIREMENTS = {item.name: item for item in map(Requirement, PROJECT["dependencies"])}


def read_yaml(name):
    return yaml.safe_load((ROOT / name).read_text())


def test_the_package_and_the_citation_have_one_version():
    assert PROJECT["version"] == read_yaml("CITATION.cff")["version"] == __version__


@pytest.mark.parametrize("name", ["envs/cpu.yaml", "envs/nova-vad.yaml"])
def test_a_conda_environment_has_the_python_of_the_project(name):
    version = (ROOT / ".python-version").read_text().strip()
    assert f"python={version}" in read_yaml(name)["dependencies"]


def test_the_job_environment_pins_every_dependency():
    pins = read_yaml("envs/nova-vad.yaml")["dependencies"][-1]["pip"]
    assert set(pins) <= set((ROOT / "envs/constraints.txt").read_text().splitlines())
    assert set(REQUIREMENTS) <= {canonicalize_name(Requirement(pin).name) for pin in pins}


def test_the_cpu_environment_has_a_torch_that_pip_keeps():
    dependencies = read_yaml("envs/cpu.yaml")["dependencies"]
    (torch,) = (Requirement(text) for text in dependencies if text.startswith("pytorch-cpu"))
    assert torch.specifier == REQUIREMENTS["torch"].specifier
