"""The responses of real servers and gateways, replayed from the loopback server."""

import json
import threading
import time
from email.utils import formatdate
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nova_vad.banks import llm
from nova_vad.banks.llm import LlmClient
from nova_vad.banks.llm_errors import ResponseError, check_response
from nova_vad.banks.session import MAX_ATTEMPTS
from nova_vad.errors import NovaError
from support.bank_building import build_bank, make_builder
from support.llm_server import Response, make_completion, make_error_response
from support.socks_proxy import run_socks_proxy

SCENE = "A still garden at dawn."
SCENES_JSON = json.dumps({"scenes": [SCENE]})


def make_error(status, message, **fields):
    return Response({"error": {"message": message, **fields}}, status)


def make_provider_error(status, provider_error):
    """OpenRouter's wrapper around the error of the provider that it called."""
    metadata = {"raw": json.dumps(provider_error), "provider_name": "Provider"}
    return make_error(status, "Provider returned error", code=status, metadata=metadata)


def parametrize_by_name(argument_name, cases):
    return pytest.mark.parametrize(argument_name, cases.values(), ids=list(cases))


INVALID_PROMPT = make_error(
    400,
    "Invalid prompt: your prompt was flagged as potentially violating our usage policy.",
    type="invalid_request_error",
    param=None,
    code="invalid_prompt",
)
MODERATION = make_error(
    403,
    'This model requires moderation on OpenAI. Your input was flagged for "violence".',
    code=403,
    metadata={"reasons": ["violence"], "flagged_input": "Under...", "provider_name": "OpenAI"},
)
FILTER_ERRORS = {
    "openai": INVALID_PROMPT,
    "openrouter": MODERATION,
    "openrouter with status 200": Response(MODERATION.body),
    "openai through openrouter": make_provider_error(400, INVALID_PROMPT.body),
    "azure": make_error(400, "The prompt was flagged and filtered", code="content_filter"),
}


@parametrize_by_name("response", FILTER_ERRORS)
def test_filtered_prompt_fails_only_its_category(server, response):
    server.enqueue("sentences", *[response] * MAX_ATTEMPTS, prompt_contains="Abuse")
    with pytest.raises(NovaError, match=r"(?s)Abuse: .*was flagged.*Reword this category"):
        build_bank(server.url, categories=["Abuse", "Fire"], llm={"concurrency": 1})
    assert "Fire" in server.filter_requests("sentences")[-1].prompt
    assert all(request.schema for request in server.requests)


@parametrize_by_name("response", FILTER_ERRORS)
def test_prompt_that_is_filtered_once_is_requested_again(server, response):
    server.enqueue("sentences", response)
    assert len(build_bank(server.url)["categories"]["Fall"]["anomaly"]) == 3


def test_other_403_stops_all_categories(server):
    server.enqueue("confusing_actions", make_error(403, "Key limit exceeded", code=403))
    with pytest.raises(NovaError, match="error 403: 'Key limit exceeded'"):
        build_bank(server.url, categories=["Fall", "Fire"], llm={"concurrency": 1})
    assert len(server.requests) == 2


XGRAMMAR = "The provided JSON schema contains features not supported by xgrammar."
SCHEMA_ERRORS = {
    "openai": make_error(
        400,
        "Invalid parameter: 'response_format' of type 'json_schema' is not supported with this "
        "model.",
        type="invalid_request_error",
        code=None,
    ),
    "openrouter": make_provider_error(400, {"message": "Unsupported JSON schema fields"}),
    "vllm": make_error(400, XGRAMMAR, type="BadRequestError", code=400),
    "older vllm": Response({"object": "error", "message": XGRAMMAR, "code": 400}, 400),
    "ollama": make_error(500, "invalid JSON schema in format", type="api_error", code=None),
    "older llama.cpp": make_error(
        500,
        'response_format type must be one of "text" or "json_object", but got: json_schema',
        code=500,
        type="server_error",
    ),
    "plain text": Response("response_format.type `json_schema` is unavailable now", 422),
    "no cause": make_error(400, "invalid params"),
}


@parametrize_by_name("response", SCHEMA_ERRORS)
def test_rejected_schema_is_omitted_from_then_on(server, delays, response):
    server.intercept = lambda request: request.schema and response
    assert len(build_bank(server.url)["categories"]["Fall"]["normal"]) == 3
    has_format = ["response_format" in request.body for request in server.requests]
    assert (has_format, delays) == ([True, True, False, False, False], [])


@pytest.mark.parametrize("server_name", ["vllm", "openrouter"])
def test_rejected_array_bounds_are_omitted_but_the_schema_is_sent(server, server_name):
    response = SCHEMA_ERRORS[server_name]
    server.intercept = lambda request: "Items" in json.dumps(request.schema) and response
    assert len(build_bank(server.url)["categories"]["Fall"]["normal"]) == 3
    assert len(server.requests) == 4
    array_schema = {"type": "array", "items": {"type": "string"}}
    assert server.requests[-1].schema["properties"]["normal"] == array_schema


def test_rejected_schema_without_arrays_is_not_sent_twice(server):
    build_bank(server.url)
    server.requests.clear()
    server.intercept = lambda request: request.schema and SCHEMA_ERRORS["openai"]
    build_bank(server.url, ambiguity_threshold=-1)
    assert [bool(request.schema) for request in server.requests] == [True, False]


def test_bad_request_with_another_cause_is_reported(server):
    message = "the request exceeds the available context size"
    server.intercept = lambda _: make_error(400, message, type="exceed_context_size_error")
    with pytest.raises(NovaError, match=f"error 400: '{message}'"):
        build_bank(server.url)
    assert len(server.requests) == 3


UPSTREAM_ERROR = {"code": 502, "message": "Provider disconnected"}
INTERRUPTED_CHOICE = {"message": {"content": '{"sce'}, "finish_reason": "error"}
ERRORS_WITH_STATUS_200 = {
    "openrouter": Response({"error": UPSTREAM_ERROR}),
    "openrouter rate limit": make_error(200, "Rate limit exceeded", code=429),
    "openrouter in the choice": Response(
        {"choices": [INTERRUPTED_CHOICE | {"error": UPSTREAM_ERROR}]}
    ),
    "finish reason only": Response({"choices": [INTERRUPTED_CHOICE]}),
    "no code": make_error(200, "Overloaded", type="server_error"),
}


@parametrize_by_name("response", ERRORS_WITH_STATUS_200)
def test_error_with_status_200_is_retried_and_not_cached(server, delays, response):
    server.enqueue("calm_anchors", response)
    assert build_bank(server.url)["provenance"]["usage"]["requests"] == 3
    assert server.requests[0].body == server.requests[1].body
    assert len(delays) == 1


def test_lm_studios_unknown_endpoint_is_not_retried(server):
    message = "Unexpected endpoint or method. (POST /chat/completions)"
    server.intercept = lambda _: Response({"error": message})
    with pytest.raises(NovaError, match=r"Unexpected endpoint.*ends in /v1"):
        build_bank(server.url)
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    ("headers", "expected_s"),
    [
        ({"retry-after-ms": "2500"}, 2.5),
        ({"retry-after-ms": "2500", "Retry-After": "3"}, 2.5),
        ({"retry-after-ms": "soon", "Retry-After": "3"}, 3),
        ({"Retry-After": "90"}, 90),
    ],
)
def test_retry_waits_for_the_requested_delay(server, delays, headers, expected_s):
    server.enqueue("sentences", Response({"error": {"message": "Slow down"}}, 429, headers))
    build_bank(server.url)
    assert delays == [expected_s]


def test_retry_after_may_be_a_date(monkeypatch):
    monkeypatch.setattr(time, "time", lambda: 1000)
    headers = {"retry-after": formatdate(1045, usegmt=True)}
    assert ResponseError(429, "Slow down", headers).retry_after_s == 45


BUSY_ERRORS = {
    "no delay header": make_error(429, "Rate limit exceeded: free-models-per-min", code=429),
    "too short a delay": make_error_response(429, "Rate limit reached", retry_after="1"),
    "llama.cpp": make_error(503, "Loading model", code=503, type="unavailable_error"),
}


@parametrize_by_name("response", BUSY_ERRORS)
def test_server_that_is_busy_for_two_minutes_is_waited_for(server, delays, response):
    server.intercept = lambda _: sum(delays) < 120 and response
    assert build_bank(server.url)["provenance"]["usage"]["requests"] == 3
    assert sum(delays) >= 120


def test_persistent_rate_limit_fails_within_the_total_delay(server, delays):
    server.intercept = lambda _: BUSY_ERRORS["no delay header"]
    with pytest.raises(NovaError, match=r"free-models-per-min.*Lower `llm.concurrency`"):
        build_bank(server.url)
    assert llm.MAX_TOTAL_DELAY_S - llm.MAX_BACKOFF_S < sum(delays) <= llm.MAX_TOTAL_DELAY_S


def test_daily_quota_fails_without_waiting(server, delays):
    server.intercept = lambda _: make_error_response(429, "Daily limit", retry_after="7200")
    with pytest.raises(NovaError, match="Run again in 120 minutes"):
        build_bank(server.url)
    assert delays == []


def test_internal_error_after_a_long_rate_limit_is_still_retried(server, delays):
    responses = [*[BUSY_ERRORS["no delay header"]] * 6, make_error(500, "Internal error")]
    server.enqueue("sentences", *responses)
    build_bank(server.url)
    assert len(delays) == 7


def test_fatal_error_ends_the_wait_of_another_category(server, monkeypatch):
    is_waiting, sleep = threading.Event(), LlmClient._sleep

    def record_sleep(client, delay_s):
        is_waiting.set()
        sleep(client, delay_s)

    def reject_key(_):
        is_waiting.wait(60)
        return make_error(401, "Key revoked")

    monkeypatch.setattr(LlmClient, "_sleep", record_sleep)
    rate_limit = make_error_response(429, "Slow down", retry_after="20")
    server.enqueue("confusing_actions", rate_limit, prompt_contains="Fall")
    server.enqueue("confusing_actions", reject_key, prompt_contains="Fire")
    with pytest.raises(NovaError, match="did not accept the API key"):
        build_bank(server.url, categories=["Fall", "Fire"])
    assert len(server.requests) == 3


ERROR_BODIES = {
    "lm studio": {"error": "Model tiny is not loaded"},
    "fastapi": {"detail": "Model tiny is not loaded"},
    "fastapi validation": {"detail": [{"loc": ["model"], "msg": "Model tiny is not loaded"}]},
    "null message": {"error": {"message": None, "reason": "Model tiny is not loaded"}},
    "list": [{"error": {"code": 404, "message": "Model tiny is not loaded"}}],
    "openrouter": make_provider_error(404, "Model tiny is not loaded").body,
    "plain text": "Model tiny is not loaded",
}


@parametrize_by_name("body", ERROR_BODIES)
def test_cause_is_reported_from_any_error_layout(server, body):
    server.intercept = lambda _: Response(body, 404)
    with pytest.raises(NovaError, match=r"404: .*Model tiny is not loaded"):
        build_bank(server.url)


KEYS = st.sampled_from(["error", "message", "code", "metadata", "raw", "choices", "object"])
JSON_VALUES = st.recursive(
    st.none() | st.integers(0, 999) | st.text(max_size=4),
    lambda children: st.lists(children, max_size=2) | st.dictionaries(KEYS, children, max_size=3),
)


@given(st.sampled_from([200, 400, 429, 500]), JSON_VALUES, st.text())
def test_any_response_passes_or_raises_a_valid_response_error(status, body, retry_after):
    try:
        check_response(status, json.dumps(body), {"retry-after": retry_after})
    except ResponseError as error:
        assert 400 <= error.status < 600
        assert isinstance(error.message, str)
        assert error.retry_after_s >= 0
    else:
        assert status == 200


@pytest.mark.parametrize(
    "content",
    [
        f'<think>It needs {{"scenes": [...]}}.</think>\n\n{SCENES_JSON}',
        f'<think>\nMaybe {{"scenes": ["A dark empty car park."]}}\n</think>{SCENES_JSON}',
        f"The prompt opened the tag, and I need {{ braces.\n</think>\n```json\n{SCENES_JSON}\n```",
        f"<thinking>{{}}</thinking><thinking>}}</thinking>{SCENES_JSON}",
    ],
    ids=["braces", "draft object", "no opening tag", "two blocks"],
)
def test_reasoning_before_the_object_is_ignored(server, content):
    server.enqueue("calm_anchors", make_completion(content))
    assert build_bank(server.url)["calm_anchors"] == [SCENE]


def test_draft_inside_the_reasoning_is_not_accepted(server):
    server.enqueue("calm_anchors", make_completion(f"<think>{SCENES_JSON}</think>Sorry, no."))
    assert build_bank(server.url)["calm_anchors"] != [SCENE]


def test_cached_reply_that_was_rejected_for_its_reasoning_stays_rejected(server):
    """Accepting it now would change the calm anchors, and so every later request."""
    server.enqueue("calm_anchors", make_completion("placeholder"))
    expected = make_builder(server.url).generate_draft()
    [path] = Path("banks").rglob("calm_anchors-*.json")
    content = json.dumps(f"<think>{{}}</think>{SCENES_JSON}")
    path.write_text(path.read_text().replace('"placeholder"', content))
    server.requests.clear()
    assert make_builder(server.url).generate_draft() == expected
    assert server.requests == []


@pytest.fixture
def no_proxy_variables(monkeypatch):
    for name in ("all_proxy", "http_proxy", "https_proxy", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
        monkeypatch.delenv(name.upper(), raising=False)


@pytest.mark.parametrize("scheme", ["socks5", "socks5h"])
def test_requests_use_a_socks_proxy(server, no_proxy_variables, monkeypatch, scheme):
    server_port = urlsplit(server.url).port
    with run_socks_proxy(server_port) as (proxy_port, requested_ports):
        monkeypatch.setenv("ALL_PROXY", f"{scheme}://127.0.0.1:{proxy_port}")
        build_bank(server.url)
    assert requested_ports == [server_port] * 3


def test_unsupported_proxy_scheme_is_named_without_its_password(
    server, no_proxy_variables, monkeypatch
):
    monkeypatch.setenv("ALL_PROXY", f"socks://user:secret@{urlsplit(server.url).netloc}")
    with pytest.raises(NovaError, match=r"socks://.*ALL_PROXY.*socks5://") as error_info:
        build_bank(server.url)
    assert "secret" not in str(error_info.value)
