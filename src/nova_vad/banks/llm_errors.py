"""The error responses of OpenAI-compatible servers, which differ in status and layout."""

import json
import re
import time
from collections.abc import Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any

# OpenRouter quotes its provider's error as text, so these are searched for in the whole error.
FILTER_PATTERN = re.compile(
    r"\b(content_filter|content_policy_violation|invalid_prompt|flagged_input|was flagged)\b"
)
SCHEMA_PATTERN = re.compile(r"response.format|schema|m(in|ax).?items|grammar", re.IGNORECASE)
NUMBER_PATTERN = re.compile(r"\d+(\.\d+)?", re.ASCII)


class ResponseError(Exception):
    """An error that the server reported in its response.

    Args:
        status: The HTTP status. For status 200, it is inferred from `details`.
        details: The error object, or the text of a body that has none.
        headers: The response headers, with lower-case or case-insensitive names.

    Attributes:
        status: The HTTP status, from 300 up.
        message: The server's explanation, or else all of `details`.
        retry_after_s: The delay that the server requests, or 0.
    """

    def __init__(self, status: int, details: object, headers: Mapping[str, str]) -> None:
        self._text = _to_text(details)
        fields = details if isinstance(details, dict) else {}
        self.status = status if status >= 300 else _infer_status(fields.get("code"), self._text)
        self.message = _to_text(fields.get("message") or details)
        match fields:
            case {"message": str(), "metadata": {"raw": provider_error}}:  # OpenRouter
                self.message += f": {_to_text(provider_error)}"
        self.retry_after_s = _parse_retry_after(headers)
        super().__init__(self.message)

    @property
    def is_filtered(self) -> bool:
        """Whether a content filter blocked this prompt or its reply, and may allow others."""
        return self.status in (400, 403) and bool(FILTER_PATTERN.search(self._text))

    @property
    def is_out_of_credit(self) -> bool:
        """Whether the account needs credit, which OpenAI reports with the rate limit's status."""
        return self.status == 402 or "insufficient_quota" in self._text

    @property
    def is_possibly_schema_error(self) -> bool:
        """Whether the request may succeed with a simpler `response_format`."""
        if self.status in (400, 422):  # some servers do not name the invalid parameter
            return not self.is_filtered and not self.is_out_of_credit
        # Ollama and older versions of llama.cpp report it as an internal error.
        return self.status in (500, 501) and bool(SCHEMA_PATTERN.search(self._text))

    @property
    def is_busy(self) -> bool:
        """Whether the server is rate-limiting, overloaded or still loading its model."""
        return self.status in (429, 503) and not self.is_out_of_credit

    @property
    def is_intermittent(self) -> bool:
        """Whether the server failed in another way that a quick retry may fix."""
        is_server_failure = self.status in (408, 409) or self.status >= 500
        return is_server_failure and not (
            self.is_busy or self.is_out_of_credit or self.is_possibly_schema_error
        )


def check_response(status: int, text: str, headers: Mapping[str, str]) -> None:
    """Raise the error that a response reports, if any.

    OpenRouter and LM Studio also send errors with status 200.

    Args:
        status: The HTTP status.
        text: The response body.
        headers: The response headers, with lower-case or case-insensitive names.

    Raises:
        ResponseError: If the status or the body indicates an error.
    """
    try:
        body = json.loads(text)
    except ValueError, RecursionError:
        body = text
    match body:
        case {"error": details} | [{"error": details}] if details:
            raise ResponseError(status, details, headers)
        case {"choices": [{"error": details}, *_]} if details:
            raise ResponseError(status, details, headers)
        case {"choices": [{"finish_reason": "error"}, *_]}:
            raise ResponseError(status, "finish_reason: error", headers)
        case {"object": "error"}:  # older versions of vLLM
            raise ResponseError(status, body, headers)
    if status >= 300:
        raise ResponseError(status, body, headers)


def _to_text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _infer_status(code: Any, text: str) -> int:
    """Return the status that an error would have had if it had not been sent with 200."""
    if re.fullmatch(r"[45][0-9]{2}", str(code)):
        return int(code)
    if FILTER_PATTERN.search(text) or SCHEMA_PATTERN.search(text):
        return 400
    if "Unexpected endpoint" in text:  # LM Studio
        return 404
    return 429 if re.search("rate.limit", text, re.IGNORECASE) else 500


def _parse_retry_after(headers: Mapping[str, str]) -> float:
    for name, units_per_second in (("retry-after-ms", 1000), ("retry-after", 1)):
        if NUMBER_PATTERN.fullmatch(value := headers.get(name, "")):
            return float(value) / units_per_second
    with suppress(ValueError, OverflowError):
        retry_time = parsedate_to_datetime(headers.get("retry-after", ""))
        return max(0, retry_time.timestamp() - time.time())
    return 0
