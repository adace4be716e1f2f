"""Chat requests to OpenAI or a compatible server, with retries and readable errors."""

import json
import logging
import os
import re
import threading
from collections.abc import Callable
from datetime import UTC, datetime
from random import uniform
from typing import TYPE_CHECKING, Any

from pydantic import BaseModel

from nova_vad.banks.llm_errors import ResponseError, check_response
from nova_vad.errors import NovaError
from nova_vad.settings import LlmSettings

if TYPE_CHECKING:
    import openai
    import tenacity

KEY_VARIABLE = "OPENAI_API_KEY"
PROXY_VARIABLES = "ALL_PROXY, HTTPS_PROXY and HTTP_PROXY"
MAX_RETRIES = 4  # after a lost connection or an internal error
MAX_BACKOFF_S = 60
MAX_TOTAL_DELAY_S = 300  # several windows of a per-minute quota, which all threads share
MIN_LOGGED_DELAY_S = 10
MAX_QUOTED_CHARACTERS = 500
URL_PATTERN = r"https?://([^/]+@)?(\[.+\]|[\w.-]+)(:\d+)?(/\S*)?"
# Some chat templates put the opening tag in the prompt, so only the closing tag is required.
REASONING_PATTERN = re.compile(r"\A.*</think(ing)?>\s*", re.DOTALL)
logger = logging.getLogger(__name__)


class ServerError(NovaError):
    """The server is unusable, so the requests of other categories would fail too."""


class Reply(BaseModel):
    """One chat completion, as the reply cache stores it. `content` excludes the reasoning."""

    content: str = ""
    refusal: str | None
    finish_reason: str | None
    model: str
    date: str
    prompt_tokens: int = 0
    completion_tokens: int = 0


class LlmClient:
    """Sends chat requests, and remembers which parameters the server accepts. Thread-safe.

    Args:
        settings: The server, model and limits. The API key is read from the environment.
    """

    def __init__(self, settings: LlmSettings) -> None:
        self.settings = settings
        self._key = os.environ.get(KEY_VARIABLE, "").strip()
        self._base_url = settings.base_url or os.environ.get("OPENAI_BASE_URL") or None
        # OpenAI's newer models reject the older name; Ollama and others ignore the newer one.
        self._limit_name = "max_tokens" if self._base_url else "max_completion_tokens"
        self._format_index = 0  # into the result of `_build_response_formats`
        self._abort_message = ""
        self._aborted = threading.Event()

    def request(self, system: str, user: str, name: str, schema: dict[str, Any]) -> Reply:
        """Request one JSON object.

        Args:
            system: The system message.
            user: The user message. It must describe the object, since `schema` may be dropped.
            name: The schema's name.
            schema: A strict JSON schema for an object of strings and arrays.

        Returns:
            The unvalidated reply. A blocked prompt has `finish_reason="content_filter"`.

        Raises:
            ServerError: If the server is unusable, which aborts all other requests.
        """
        import openai  # slow to import, and a run from cached replies never needs it

        messages = [{"role": "system", "content": system}, {"role": "user", "content": user}]
        try:
            return self._parse_reply(self._post_with_format_fallback(messages, name, schema))
        except ResponseError as error:
            if error.is_filtered:
                return Reply(
                    refusal=error.message[:MAX_QUOTED_CHARACTERS],
                    finish_reason="content_filter",
                    model=self.settings.model,
                    date=_get_utc_date(),
                )
            self.abort(self._describe_response_error(error))
        except openai.APIConnectionError as error:
            self.abort(self._describe_connection_error(error))
        except ServerError as error:
            self.abort(str(error))
        raise ServerError(self._abort_message)

    def abort(self, message: str) -> None:
        """Fail all later requests, and those that are waiting for a retry.

        Args:
            message: The text of their `ServerError`. Only the first call sets it.
        """
        self._abort_message = self._abort_message or message
        self._aborted.set()

    def _post_with_format_fallback(
        self, messages: list[dict[str, str]], name: str, schema: dict[str, Any]
    ) -> str:
        """Simplify `response_format` until the server accepts it, and start there next time."""
        formats, first_index = _build_response_formats(name, schema), self._format_index
        for index in range(first_index, len(formats)):
            if formats[index] in formats[first_index:index]:  # the schema has no array
                continue
            try:
                body = self._post_with_retries({"messages": messages, **formats[index]})
                self._format_index = max(self._format_index, index)
                break
            except ResponseError as error:
                if not formats[index] or not error.is_possibly_schema_error:
                    raise
        return body

    def _post_with_retries(self, parameters: dict[str, Any]) -> str:
        """The SDK's retries are off: they repeat timeouts, and miss errors with status 200."""
        import tenacity

        def create_retrier(
            predicate: Callable[[BaseException], bool], stop: Any = tenacity.stop_never
        ) -> tenacity.Retrying:
            return tenacity.Retrying(
                retry=tenacity.retry_if_exception(predicate),
                stop=tenacity.stop_any(stop, _is_delay_exceeded),  # type: ignore[arg-type]
                wait=_compute_retry_delay,
                sleep=self._sleep,
                reraise=True,
            )

        retry_while_busy = create_retrier(_is_busy)
        retry_briefly = create_retrier(
            _is_intermittent, tenacity.stop_after_attempt(MAX_RETRIES + 1)
        )
        return retry_while_busy(retry_briefly, self._post, parameters)

    def _sleep(self, delay_s: float) -> None:
        if delay_s >= MIN_LOGGED_DELAY_S:
            logger.warning("The LLM server is busy. Retrying in %.0f s.", delay_s)
        self._aborted.wait(delay_s)

    def _post(self, parameters: dict[str, Any]) -> str:
        """Return the body of a successful response, with the API key redacted."""
        import openai

        if self._aborted.is_set():
            raise ServerError(self._abort_message)
        limit: dict[str, Any] = {self._limit_name: self.settings.max_reply_tokens}
        try:
            with self._create_sdk_client() as client:
                create = client.chat.completions.with_raw_response.create
                response = create(model=self.settings.model, **parameters, **limit).http_response
        except openai.APIStatusError as error:
            response = error.response
        body = self._redact_key(response.text)
        try:
            check_response(response.status_code, body, response.headers)
        except ResponseError as error:
            if "max_tokens" not in limit or "max_completion_tokens" not in error.message:
                raise
            self._limit_name = "max_completion_tokens"
            return self._post(parameters)
        return body

    def _create_sdk_client(self) -> openai.OpenAI:
        import openai

        if not self._key and not self._base_url:
            raise ServerError(
                f"Generating a bank needs an API key. Set {KEY_VARIABLE}, or point `llm.base_url` "
                "at a compatible server, or write a bank file and list it under `banks`."
            )
        if not re.fullmatch(r"[!-~]*", self._key):
            raise ServerError(
                f"{KEY_VARIABLE} contains a space or a non-ASCII character. Set it again."
            )
        if self._base_url and not re.fullmatch(URL_PATTERN, self._base_url):
            raise ServerError("`llm.base_url` must look like http://localhost:8080/v1.")
        try:
            return openai.OpenAI(
                api_key=self._key or "none",  # the SDK requires one; local servers do not
                base_url=self._base_url,
                timeout=self.settings.timeout_s,
                max_retries=0,
            )
        except ValueError as error:
            raise ServerError(
                f"Cannot create the HTTP client: {error}. If set, {PROXY_VARIABLES} must start "
                "with http://, https://, socks5:// or socks5h://."
            ) from None

    def _parse_reply(self, body: str) -> Reply:
        """The SDK does not validate bodies, and compatible servers omit fields."""
        try:
            completion = json.loads(body)
            choice, usage = completion["choices"][0], completion.get("usage") or {}
            return Reply(
                # Stripped before caching, so that replies cached earlier are judged as before.
                content=REASONING_PATTERN.sub("", choice["message"].get("content") or ""),
                refusal=choice["message"].get("refusal"),
                finish_reason=choice.get("finish_reason"),
                model=completion.get("model") or self.settings.model,
                date=_get_utc_date(),
                prompt_tokens=usage.get("prompt_tokens") or 0,
                completion_tokens=usage.get("completion_tokens") or 0,
            )
        except ValueError, LookupError, TypeError, AttributeError:
            raise ServerError(
                "The LLM server's response is not a chat completion. Check `llm.base_url`, which "
                f"usually ends in /v1. The response was: {body[:MAX_QUOTED_CHARACTERS]!r}"
            ) from None

    def _describe_server(self) -> str:
        """Name the host and port, without any credentials that the URL contains."""
        url = re.fullmatch(URL_PATTERN, self._base_url or "")
        return f"The LLM server at {url[2] + (url[3] or '') if url else 'api.openai.com'}"

    def _describe_connection_error(self, error: openai.APIConnectionError) -> str:
        import openai

        server = self._describe_server()
        if isinstance(error, openai.APITimeoutError):
            timeout_s = self.settings.timeout_s
            return f"{server} did not respond within {timeout_s:g} s. Raise `llm.timeout_s`."
        return (
            f"{server} cannot be reached. Check `llm.base_url`, the network and, if set, "
            f"{PROXY_VARIABLES}."
        )

    def _describe_response_error(self, error: ResponseError) -> str:
        server = self._describe_server()
        if error.status == 401:  # its message quotes part of the key
            return f"{server} did not accept the API key. Check {KEY_VARIABLE}."
        if error.is_out_of_credit:
            remedy = "The account's quota is used up. Add credit."
        elif error.retry_after_s > MAX_TOTAL_DELAY_S:
            remedy = f"Run again in {error.retry_after_s / 60:,.0f} minutes, as it requests."
        else:
            remedy = {
                404: "Check `llm.model` and `llm.base_url`, which usually ends in /v1.",
                429: "Lower `llm.concurrency`, or run again later.",
            }.get(error.status, "Check the `llm` settings and the server.")
        message = error.message[:MAX_QUOTED_CHARACTERS]
        return f"{server} reported error {error.status}: {message!r}. {remedy}"

    def _redact_key(self, text: str) -> str:
        # Local servers are given placeholders such as "none", which are also ordinary words.
        return text.replace(self._key, "[key]") if len(self._key) > 8 else text


def _build_response_formats(name: str, schema: dict[str, Any]) -> list[dict[str, Any]]:
    """Return request parameters with the schema, with it but no array bounds, and without it.

    `json_object` is not among them, since LM Studio rejects it.
    """
    unbounded_properties = {
        key: {word: value for word, value in field.items() if word not in ("minItems", "maxItems")}
        for key, field in schema["properties"].items()
    }
    formats: list[dict[str, Any]] = []
    for variant in (schema, schema | {"properties": unbounded_properties}):
        json_schema = {"name": name, "strict": True, "schema": variant}
        formats.append({"response_format": {"type": "json_schema", "json_schema": json_schema}})
    return [*formats, {}]


def _is_busy(error: BaseException) -> bool:
    return isinstance(error, ResponseError) and error.is_busy


def _is_intermittent(error: BaseException) -> bool:
    import openai

    if isinstance(error, openai.APIConnectionError):
        return not isinstance(error, openai.APITimeoutError)
    return isinstance(error, ResponseError) and error.is_intermittent


def _compute_retry_delay(state: tenacity.RetryCallState) -> float:
    """Exponential backoff with jitter, and never less than the server requests."""
    backoff_s = min(2 ** (state.attempt_number - 1), MAX_BACKOFF_S) * uniform(0.5, 1)
    error = state.outcome.exception() if state.outcome else None
    return max(backoff_s, error.retry_after_s if isinstance(error, ResponseError) else 0)


def _is_delay_exceeded(state: tenacity.RetryCallState) -> bool:
    return state.idle_for + state.upcoming_sleep > MAX_TOTAL_DELAY_S


def _get_utc_date() -> str:
    return datetime.now(UTC).date().isoformat()
