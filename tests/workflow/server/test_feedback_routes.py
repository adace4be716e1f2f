"""Invalid feedback in the server. tests/system/viewer/test_serve_feedback.py dismisses events."""

import pytest

from support.client import ApiError


@pytest.fixture
def draft(client):
    return client.get("draft", bank="bank")


def test_an_unknown_event_is_rejected(client, draft, results):
    with pytest.raises(ApiError, match="400: Nothing was dismissed"):
        client.post("dismiss-event", draft, video="fight", start_s=99)
    assert not (results / "feedback.csv").exists()


def test_an_invalid_feedback_file_is_reported_and_does_not_block_the_draft(client, draft, results):
    (results / "feedback.csv").write_text("video,start_s,end_s\nfight,soon,2\n")
    assert client.get("draft", bank="bank")["feedbackVersion"] != draft["feedbackVersion"]
    with pytest.raises(ApiError, match=r"400: .*feedback\.csv"):
        client.get("events", bank="bank")
