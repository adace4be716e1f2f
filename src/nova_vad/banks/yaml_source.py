"""Locate and format values in the text of a bank file."""

import json
import re
from itertools import accumulate
from typing import Any

import yaml

from nova_vad.banks.sentence_yaml import to_standard_yaml

BOM = "\ufeff"
LINE = re.compile(r"[^\r\n\x85\u2028\u2029]*+(?:\r\n|.|\Z)", re.DOTALL)  # as YAML counts them
NEWLINE = r"(?:\r\n|\n|\r)"
NEEDS_NO_QUOTES = re.compile(r"(?!(null|true|false)$)\w[\w ,.;!'’()/%&-]*", re.IGNORECASE)


def normalize_text(text: str) -> str:
    """Normalize a file's text as the workflow does when it reads the file.

    Args:
        text: The decoded content.

    Returns:
        The text without a byte order mark and with LF line endings.
    """
    return re.sub(NEWLINE, "\n", text.removeprefix(BOM))


def detect_newline(text: str) -> str:
    """Return the first line ending of `text`, or LF if it has none."""
    match = re.search(NEWLINE, text)
    return match[0] if match else "\n"


def list_line_starts(text: str) -> list[int]:
    """Return the offset of each line of `text`, followed by its length."""
    return [0, *accumulate(map(len, LINE.findall(text)))]


def compose_bank(text: str) -> Any:
    """Return the root node of a valid bank. The marks of nodes give lines and columns."""
    return yaml.compose(to_standard_yaml(normalize_text(text)), yaml.CSafeLoader)


def get_child_nodes(mapping: Any) -> dict[str, Any]:
    """Return the value nodes of a mapping node by key, with `<<: *other` resolved in place."""
    yaml.SafeLoader("").flatten_mapping(mapping)
    return {get_key_name(key): value for key, value in mapping.value}


def get_key_name(key: Any) -> str:
    """Return the text of a key node, with its whitespace normalized as in a `Bank`."""
    return " ".join(key.value.split())


def format_scalar(value: str, style_source: str = "", force_quotes: bool = False) -> str:
    """Format a sentence or a name as YAML.

    Args:
        value: The text.
        style_source: The source of a scalar whose quotes to imitate.
        force_quotes: Whether an unquoted scalar would be ambiguous at the destination.

    Returns:
        `value`, quoted like `style_source` or wherever YAML requires quotes.
    """
    if style_source.startswith("'"):
        return "'" + value.replace("'", "''") + "'"
    if style_source.startswith('"') or force_quotes or not NEEDS_NO_QUOTES.fullmatch(value):
        return json.dumps(value, ensure_ascii=False)
    return value
