"""The config's reference, from the JSON schema of `Settings`."""

import json
import re
from collections.abc import Iterator
from typing import Any

from nova_vad.settings import Settings
from tools.reference.markdown import escape_text, render_table

type Schema = dict[str, Any]

SCHEMA = Settings.model_json_schema()
TYPE_NAMES = {"array": "list"}
# pydantic keeps its own keyword if a validator precedes the constraint.
CONSTRAINTS = {
    "> {}": ("exclusiveMinimum", "gt"),
    "≥ {}": ("minimum", "ge"),
    "< {}": ("exclusiveMaximum", "lt"),
    "≤ {}": ("maximum", "le"),
    "at most {} items": ("maxItems",),
    "at most {} characters": ("maxLength",),
}


def list_sections() -> dict[str, Schema]:
    """Return the schema of each section by its top-level key, the required ones first."""
    sections = {}
    for key in dict.fromkeys([*SCHEMA["required"], *SCHEMA["properties"]]):
        field = SCHEMA["properties"][key]
        if reference := field.get("additionalProperties", field).get("$ref"):
            sections[key] = _resolve_reference(reference)
    return sections


def get_description(field: Schema) -> str:
    """Return a key's description, which pydantic omits if it equals that of the key's section."""
    section = _resolve_reference(field["$ref"]) if "$ref" in field else {}
    return (section | field).get("description", "")


def render_page() -> Iterator[str]:
    """Yield the Markdown blocks of config.md."""
    yield "# Configuration"
    yield "## Top level"
    yield from _render_section(SCHEMA)
    for key, section in list_sections().items():
        yield f"## `{key}`"
        yield from _render_section(section)


def _render_section(section: Schema) -> Iterator[str]:
    yield escape_text(section.get("description", ""))
    yield render_table(
        ["Key", "Values", "Default", "Meaning"],
        (
            [
                f"`{key}`",
                _describe_values(field),
                _describe_default(field),
                escape_text(get_description(field)),
            ]
            for key, field in section["properties"].items()
        ),
    )


def _resolve_reference(reference: str) -> Schema:
    return SCHEMA["$defs"][reference.removeprefix("#/$defs/")]


def _describe_values(field: Schema) -> str:
    if reference := field.get("$ref"):
        for key, section in list_sections().items():
            if section is _resolve_reference(reference):
                return f"[section](#{key})"
        return {"JsonValue": "any"}.get(name := reference.rpartition("/")[2], name.lower())
    if "anyOf" in field:
        choices = (choice for choice in field["anyOf"] if choice.get("type") != "null")
        name = " or ".join(map(_describe_values, choices))
    elif "enum" in field:
        name = ", ".join(f"`{value}`" for value in field["enum"])
    elif field.get("items"):
        name = f"list of {_describe_values(field['items'])}"
    elif "additionalProperties" in field:
        name = f"name → {_describe_values(field['additionalProperties'])}"
    else:
        name = field.get("format") or TYPE_NAMES.get(field["type"], field["type"])
    constraints = [
        template.format(field[keyword])
        for template, keywords in CONSTRAINTS.items()
        for keyword in keywords
        if keyword in field
    ]
    return re.sub(r"≥ (\S+), ≤", r"\1 to", ", ".join([name, *constraints]))


def _describe_default(field: Schema) -> str:
    if "default" not in field:
        return "required"
    default = field["default"]
    if "$ref" in field or default in (None, [], {}):
        return ""
    is_plain_text = isinstance(default, str) and " " not in default
    return f"`{default if is_plain_text else json.dumps(default)}`"
