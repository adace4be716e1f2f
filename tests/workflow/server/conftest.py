import shutil

import pytest

from nova_vad.server.listening import run_server
from nova_vad.server.state import ServerState
from support.client import Client
from support.serving import BANK_TEXT, remove_drafts, run_project


@pytest.fixture(scope="session")
def served_project(tmp_path_factory, tiny_model):
    return run_project(tmp_path_factory.mktemp("served"), tiny_model)


@pytest.fixture
def bank_file(served_project):
    path = served_project.directory / "bank.yaml"
    path.write_bytes(BANK_TEXT.encode())
    return path


@pytest.fixture
def results(served_project, bank_file):
    """A copy at the same depth as the original, so that its relative symlinks still resolve."""
    copy = served_project.results.with_name("copy")
    shutil.rmtree(copy, ignore_errors=True)
    remove_drafts(copy)
    return shutil.copytree(served_project.results, copy, symlinks=True)


@pytest.fixture
def client(results, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with run_server(ServerState(results), 0) as address:
        yield Client(address)
