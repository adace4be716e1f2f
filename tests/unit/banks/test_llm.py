import socket
from pathlib import Path

import openai
import pytest

from nova_vad.banks.llm import MAX_RETRIES
from nova_vad.errors import NovaError
from nova_vad.settings import LlmSettings
from support.bank_building import build_bank, make_builder
from support.llm_server import Response, make_completion, make_error_response

KEY = "sk-test-0123456789abcdef"
pytestmark = pytest.mark.usefixtures("delays")


def test_request_matches_openais_documented_parameters(server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", f"{KEY}\r\n")
    monkeypatch.delenv("OPENAI_BASE_URL")
    client = openai.OpenAI  # with OpenAI's own address swapped for the scripted server's
    monkeypatch.setattr(
        openai, "OpenAI", lambda **options: client(**options | {"base_url": server.url})
    )
    build_bank(None, ambiguity_threshold=-1)
    assert set(server.list_templates()) == {
        "calm_anchors",
        "confusing_actions",
        "sentences",
        "rewrite",
    }
    for request in server.requests:
        assert request.path == "/v1/chat/completions"
        assert request.headers["authorization"] == f"Bearer {KEY}"
        assert set(request.body) == {
            "model",
            "messages",
            "response_format",
            "max_completion_tokens",
        }
        assert request.body["model"] == LlmSettings().model
        assert request.body["response_format"]["json_schema"]["strict"] is True
        schema = request.schema
        assert (schema["type"], schema["additionalProperties"]) == ("object", False)
        assert schema["required"] == list(schema["properties"])
        for field_schema in schema["properties"].values():
            assert set(field_schema) <= {"type", "items", "minItems", "maxItems"}


def test_api_key_is_required_only_for_uncached_requests(server, monkeypatch):
    first = build_bank(server.url)
    monkeypatch.delenv("OPENAI_BASE_URL")
    monkeypatch.setattr(openai, "OpenAI", None)  # nothing may leave this machine
    assert build_bank(None) == first
    with pytest.raises(NovaError, match=r"needs an API key. Set OPENAI_API_KEY"):
        build_bank(None, number=2)


@pytest.mark.parametrize(
    ("response", "message"),
    [
        (
            make_error_response(429, "You exceeded your quota", "insufficient_quota"),
            "quota is used up",
        ),
        (make_error_response(429, "Slow down", "rate_limit_exceeded"), "Lower `llm.concurrency`"),
        (
            make_error_response(401, f"Incorrect API key provided: {KEY[:12]}***"),
            "did not accept the API key",
        ),
        (make_error_response(402, "Insufficient credits", 402), "Add credit"),
        (make_error_response(404, "No such model"), "No such model.*`llm.model`"),
        (make_error_response(500, f"Failed on Bearer {KEY}"), r"500.*Bearer \[key\]"),
        (Response(f"<html>Sign in, {KEY}</html>"), "not a chat completion"),
        (Response({"choices": []}), "not a chat completion"),
    ],
)
def test_server_error_is_described_and_stops_other_categories(
    server, monkeypatch, response, message
):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    server.enqueue("sentences", *[response] * 20)
    with pytest.raises(NovaError, match=message) as error_info:
        build_bank(server.url, categories=["Fall", "Fire"], llm={"concurrency": 1})
    assert KEY[:12] not in str(error_info.value)
    assert not any("Fire" in request.prompt for request in server.requests)


def test_echoed_api_key_is_redacted_in_the_cache(server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    server.enqueue("sentences", make_completion(f"Hello, {KEY}"))
    build_bank(server.url)
    cached_text = "".join(path.read_text() for path in Path("banks").rglob("*.json"))
    assert "Hello, [key]" in cached_text
    assert KEY not in cached_text


def test_malformed_api_key_is_reported_but_not_printed(server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", f"“{KEY}”")
    with pytest.raises(NovaError, match="non-ASCII") as error_info:
        build_bank(server.url)
    assert KEY not in str(error_info.value)


def test_timeout_is_not_retried(server):
    server.enqueue("calm_anchors", server.wait_until_closed, server.wait_until_closed)
    with pytest.raises(NovaError, match=r"within 0.3 s. Raise `llm.timeout_s`"):
        build_bank(server.url, llm={"timeout_s": 0.3})
    assert len(server.requests) == 1


def test_custom_server_receives_max_tokens(server):
    build_bank(server.url, llm={"max_reply_tokens": 900})
    assert [request.body.get("max_tokens") for request in server.requests] == [900] * 3


def test_server_that_rejects_max_tokens_receives_max_completion_tokens(server):
    message = "'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead."
    server.enqueue("calm_anchors", make_error_response(400, message, "unsupported_parameter"))
    make_builder(server.url).generate_draft()
    limits = [[key for key in request.body if "max" in key] for request in server.requests]
    assert limits == [["max_tokens"]] + [["max_completion_tokens"]] * 3


def test_unreachable_server_is_named(server, delays):
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{reserved.getsockname()[1]}"
        with pytest.raises(NovaError, match=f"at {address} cannot be reached"):
            build_bank(f"http://user:secret@{address}/v1")
    assert len(delays) == MAX_RETRIES


def test_base_url_without_a_scheme_is_rejected(server):
    with pytest.raises(NovaError, match="must look like http://"):
        build_bank(server.url.removeprefix("http://"))


def test_a_reply_without_usage_or_model_is_accepted(server):
    content = '{"scenes": ["A still garden at dawn."]}'
    server.enqueue("calm_anchors", Response({"choices": [{"message": {"content": content}}]}))
    assert build_bank(server.url)["calm_anchors"] == ["A still garden at dawn."]
