import pytest

from nova_vad.banks.llm import LlmClient


@pytest.fixture
def delays(monkeypatch):
    """The seconds that each retry would have waited. No test sleeps through them."""
    recorded_delays = []
    monkeypatch.setattr(LlmClient, "_sleep", lambda _, delay_s: recorded_delays.append(delay_s))
    return recorded_delays
