"""Remove absolute paths and credentials from values that are shared with other people."""

import re
from typing import Any

PLACEHOLDER = "<omitted>"
CREDENTIAL_KEY = re.compile(
    r"api_?key|(access|private)_?key|secret|passw(or)?d|credential|authorization"
    r"|(^|access|api|auth|bearer|hf|hub)_?token$",
    re.IGNORECASE,
)
PRIVATE_VALUE = re.compile(
    r"(local-dir:|file:)?(~\w*)?/."  # an absolute path
    r"|[a-z][a-z0-9+.-]*://([^/]*@|.*\?)"  # a URL with a user or a query
    r"|(sk-|hf_)[\w-]{20,}$",  # a key of OpenAI or Hugging Face
)


def redact_values(value: Any, location: str, redacted_locations: list[str]) -> Any:
    """Replace each string that is an absolute path or a credential by `PLACEHOLDER`.

    Args:
        value: Nested lists, dicts and scalars. It is not modified.
        location: Its dotted config key.
        redacted_locations: Receives the dotted key of each replaced string.

    Returns:
        The copy.
    """
    if isinstance(value, dict):
        return {
            key: redact_values(item, f"{location}.{key}", redacted_locations)
            for key, item in value.items()
        }
    if isinstance(value, list):
        return [redact_values(item, location, redacted_locations) for item in value]
    key = location.rpartition(".")[2].replace("-", "_")
    if isinstance(value, str) and (CREDENTIAL_KEY.search(key) or PRIVATE_VALUE.match(value)):
        redacted_locations.append(location)
        return PLACEHOLDER
    return value
