"""The Python API's reference, from its signatures and Google-style docstrings."""

import inspect
from annotationlib import Format, get_annotations
from collections.abc import Callable, Iterator
from dataclasses import is_dataclass
from functools import cached_property
from typing import Any

import griffe

import nova_vad
from nova_vad.events.findings import BankFindings
from tools.reference.markdown import escape_text, render_code_block, render_table

MAX_SIGNATURE_WIDTH = 80
RETURNED_CLASSES = [BankFindings]  # not exported, but part of a result
# Public only for the other packages of nova_vad.
INTERNAL_MEMBERS = {
    "BankFindings.get_compared_value",
    "Results.evaluation",
    "Results.footage",
    "Results.get_scored_video",
}


def list_api() -> list[Any]:
    """Return the public functions, and then the classes, each in alphabetical order."""
    exports = [getattr(nova_vad, name) for name in nova_vad.__all__]
    return sorted(
        exports + RETURNED_CLASSES, key=lambda item: (inspect.isclass(item), item.__name__)
    )


def list_members(api_class: type) -> dict[str, Any]:
    """Return the public methods and properties of a class by name, in the order of its source."""
    return {
        name: member
        for name, member in vars(api_class).items()
        if not name.startswith("_")
        and f"{api_class.__name__}.{name}" not in INTERNAL_MEMBERS
        and (inspect.isfunction(member) or isinstance(member, property | cached_property))
    }


def render_page() -> Iterator[str]:
    """Yield the Markdown blocks of python.md."""
    api = {item.__name__: item for item in list_api()}
    yield "# Python API"
    yield "The package `nova_vad` is typed, and has these functions and classes."
    yield render_table(
        ["Name", "Purpose"],
        (
            [f"[`{name}`](#{name.lower()})", escape_text(_get_docstring(item).split("\n\n")[0])]
            for name, item in api.items()
        ),
    )
    for name, item in api.items():
        yield f"## `{name}`"
        if inspect.isclass(item):
            yield from _render_class(item)
        else:
            yield from _render_callable(f"nova_vad.{name}", item)


def _get_docstring(item: Any) -> str:
    return inspect.cleandoc(item.__doc__ or "")


def _render_class(api_class: type) -> Iterator[str]:
    class_name = api_class.__name__
    if is_dataclass(api_class):
        annotations = get_annotations(api_class, format=Format.STRING)
        fields = [f"    {name}: {annotation}" for name, annotation in annotations.items()]
        yield render_code_block("python", "\n".join([f"class {class_name}:", *fields]))
    elif "\nArgs:\n" in _get_docstring(api_class):  # otherwise users do not construct it
        yield _render_signature(f"nova_vad.{class_name}", api_class)
    yield from _render_docstring(api_class)
    if api_class is nova_vad.Method:
        yield "Its keyword arguments are the keys of the config's [`method`](config.md#method)."
    members = list_members(api_class)
    yield render_table(
        ["Property", "Meaning"],
        (
            [f"`{name}`", escape_text(_get_docstring(member))]
            for name, member in members.items()
            if not callable(member)
        ),
    )
    for name, member in members.items():
        if callable(member):
            yield f"### `{class_name}.{name}`"
            yield from _render_callable(name, member)


def _render_callable(name: str, function: Callable[..., Any]) -> Iterator[str]:
    yield _render_signature(name, function)
    yield from _render_docstring(function)


def _render_signature(name: str, function: Callable[..., Any]) -> str:
    signature = inspect.signature(function, annotation_format=Format.STRING)
    parameters = [item for item in signature.parameters.values() if item.name != "self"]
    signature = signature.replace(parameters=parameters)
    if inspect.isclass(function):
        signature = signature.replace(return_annotation=signature.empty)
    text = signature.format(
        max_width=MAX_SIGNATURE_WIDTH - len(name), quote_annotation_strings=False
    )
    return render_code_block("python", name + text)


def _render_docstring(item: Any) -> Iterator[str]:
    sections = griffe.Docstring(_get_docstring(item)).parse(
        "google", returns_multiple_items=False, returns_named_value=False, warnings=False
    )
    for section in sections:
        match section.kind.value:
            case "text":
                yield escape_text(section.value)
            case "parameters" | "attributes" as kind:
                yield render_table(
                    ["Argument" if kind == "parameters" else "Attribute", "Meaning"],
                    ([f"`{row.name}`", escape_text(row.description)] for row in section.value),
                )
            case "returns" | "yields" as kind:
                yield f"**{kind.title()}:** {escape_text(section.value[0].description)}"
            case "raises":
                for error in section.value:
                    yield f"**Raises `{error.annotation}`:** {escape_text(error.description)}"
            case "admonition" if section.title == "Example":
                yield render_code_block("pycon", section.value.description)
            case kind:
                raise ValueError(
                    f"{item.__qualname__} has an unsupported docstring section: {kind}."
                )
