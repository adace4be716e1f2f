import os
from pathlib import Path

import pytest
from huggingface_hub.constants import HF_HOME
from hypothesis import settings

from nova_vad.encoder.weights import fetch_weights
from nova_vad.settings import EncoderSettings
from support.llm_server import LlmServer
from support.models import save_model
from support.project import Project

settings.register_profile("quick", derandomize=True, max_examples=50, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    """Tests leave the user's cache, drafts and store alone, but share downloaded weights."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HF_HOME", HF_HOME)
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("XDG_STATE_HOME", str(tmp_path_factory.mktemp("state")))
        patch.delenv("NOVA_VAD_STORE", raising=False)
        patch.delenv("OPENAI_API_KEY", raising=False)
        yield


@pytest.fixture(scope="session")
def shared_data():
    directory = os.environ.get("NOVA_VAD_TEST_DATA")
    if not directory:
        pytest.skip("set NOVA_VAD_TEST_DATA to the directory of third-party test data")
    return Path(directory).absolute()


@pytest.fixture(scope="session")
def tiny_weights(tmp_path_factory):
    return fetch_weights(EncoderSettings(model=save_model(tmp_path_factory.mktemp("tiny"))))


@pytest.fixture(scope="session")
def tiny_model(tiny_weights):
    """The value for `encoder.model`."""
    return tiny_weights.model


@pytest.fixture
def project(tmp_path, tiny_model):
    return Project(tmp_path / "project", tiny_model)


@pytest.fixture
def server(tmp_path, monkeypatch):
    """A scripted LLM, an empty working directory, and none of the developer's own credentials."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    with LlmServer() as running:
        monkeypatch.setenv("OPENAI_BASE_URL", running.url)
        yield running
