import shutil

import pytest

from nova_vad.server.listening import run_server
from nova_vad.server.state import ServerState
from support.serving import BANK_TEXT, open_editor, remove_drafts, run_project


@pytest.fixture(scope="session")
def editor_project(tmp_path_factory, tiny_model):
    return run_project(tmp_path_factory.mktemp("editor"), tiny_model)


@pytest.fixture
def bank_file(editor_project):
    path = editor_project.directory / "bank.yaml"
    path.write_bytes(BANK_TEXT.encode())
    return path


@pytest.fixture
def results(editor_project, bank_file, tmp_path, monkeypatch):
    """A copy at the same depth as the original, so that its relative symlinks still resolve."""
    monkeypatch.chdir(tmp_path)
    copy = editor_project.results.with_name("copy")
    shutil.rmtree(copy, ignore_errors=True)
    remove_drafts(copy)
    return shutil.copytree(editor_project.results, copy, symlinks=True)


@pytest.fixture
def address(results):
    with run_server(ServerState(results), 0) as address:
        yield address


@pytest.fixture
def fields(page, address):
    """The three anomaly sentences of Fighting, in `page`."""
    return open_editor(page, address)
