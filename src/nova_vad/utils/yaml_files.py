"""Read and write YAML, and validate it with errors that name the key."""

import difflib
import re
from collections.abc import Callable, Iterator, Mapping
from itertools import chain
from pathlib import Path
from typing import Any, get_args

import yaml
from pydantic import BaseModel, ValidationError

from nova_vad.errors import NovaError, format_bullet_list
from nova_vad.limits import MAX_BANK_SENTENCES, MAX_TEXT_FILE_BYTES, MAX_YAML_DEPTH

MAX_VALUES = 10 * MAX_BANK_SENTENCES  # allows for a bank's provenance
TAG = "tag:yaml.org,2002:"
IMPLICIT_TAG_PATTERNS = {"null": "|~|null", "bool": "true|false", "merge": "<<"}
TYPE_DESCRIPTIONS = {
    "model_type": "`key: value` lines",
    "dict_type": "`key: value` lines",
    "list_type": "a list, with `- ` before each item",
    "tuple_type": "a list, with `- ` before each item",
    "string_type": "text (put it in quotes)",
    "path_type": "a path",
}


class _Loader(yaml.CSafeLoader):
    """Loads numbers and dates as text: only the model knows if 007 or 2024-01-31 is a name."""

    yaml_implicit_resolvers = {  # noqa: RUF012
        None: [
            (TAG + kind, re.compile(f"({pattern})$", re.I))
            for kind, pattern in IMPLICIT_TAG_PATTERNS.items()
        ]
    }


def read_text(path: Path) -> str:
    """Read a UTF-8 file of at most `MAX_TEXT_FILE_BYTES`.

    Args:
        path: The file.

    Returns:
        Its text, without a byte order mark and with LF line endings.

    Raises:
        NovaError: If the file is unreadable, too large or not UTF-8.
    """
    try:
        if path.stat().st_size > MAX_TEXT_FILE_BYTES:
            raise NovaError(f"{path} is larger than the limit of {MAX_TEXT_FILE_BYTES:,} bytes.")
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise NovaError(f"Cannot read {path}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise NovaError(f"{path} is not UTF-8 text. Save it again as UTF-8.") from None


def read_yaml(path: Path) -> Any:
    """Read a YAML file.

    Args:
        path: The file.

    Returns:
        The document, as `parse_yaml` returns it.

    Raises:
        NovaError: If `read_text` or `parse_yaml` rejects the file.
    """
    return parse_yaml(read_text(path), str(path))


def parse_yaml(
    text: str, source: str, visit_node: Callable[[Any], None] = lambda node: None
) -> Any:
    """Parse YAML within the limits on size and depth.

    Args:
        text: One YAML document.
        source: Its name in error messages.
        visit_node: Called on each node before construction. It may modify the node, or raise the
            result of `create_yaml_error`.

    Returns:
        Nested lists, dicts, strings, booleans and None. Numbers and dates remain strings.

    Raises:
        NovaError: If the text is invalid or exceeds a limit. The message names the line.
    """
    try:
        depth = 0  # checked before any node is built, since deep nesting crashes libyaml
        for count, event in enumerate(yaml.parse(text, _Loader)):
            depth += isinstance(event, yaml.CollectionStartEvent)
            depth -= isinstance(event, yaml.CollectionEndEvent)
            _check_limits(event, depth, count // 2, 0)
        root, character_count = yaml.compose(text, _Loader), 0
        for count, (node, depth) in enumerate(_walk_nodes(root) if root else []):
            character_count += len(node.value)
            _check_limits(node, depth, count, character_count)
            visit_node(node)
        return root and _Loader("").construct_document(root)
    except yaml.MarkedYAMLError as error:
        is_unclosed = re.search("quoted|flow|simple key", error.context or "")
        mark: Any = error.context_mark if is_unclosed else error.problem_mark
        remedy = "Indent with spaces, not tabs, and put text that holds punctuation in quotes."
        cause = f"{error.context or ''} {error.problem}. {error.note or remedy}".strip()
        raise NovaError(f"{source}, line {mark.line + 1}: {cause}") from None
    except yaml.reader.ReaderError as error:
        line = text.count("\n", 0, text.find(chr(error.character))) + 1
        raise NovaError(f"{source}, line {line}: remove U+{error.character:04X}.") from None


def create_yaml_error(node: Any, problem: str, remedy: str) -> yaml.MarkedYAMLError:
    """Create an exception that `parse_yaml` reports with a line number.

    Args:
        node: The invalid YAML node or event.
        problem: The cause, in lower case and without a period.
        remedy: A sentence that says how to fix it.

    Returns:
        The exception, for the caller to raise.
    """
    return yaml.MarkedYAMLError(problem=problem, problem_mark=node.start_mark, note=remedy)


def _check_limits(node: Any, depth: int, value_count: int, character_count: int) -> None:
    if depth > MAX_YAML_DEPTH:
        raise create_yaml_error(node, "nested too deeply", f"The limit is {MAX_YAML_DEPTH} levels.")
    if value_count > MAX_VALUES or character_count > MAX_TEXT_FILE_BYTES:
        limit = f"The limit is {MAX_VALUES:,} values or {MAX_TEXT_FILE_BYTES:,} characters."
        raise create_yaml_error(node, "too large after alias expansion", limit)


def _walk_nodes(node: Any, depth: int = 0) -> Iterator[tuple[Any, int]]:
    """Yield each node and its depth, once per alias. Tag keys as strings, and reject duplicates."""
    if node.tag.removeprefix(TAG) not in ("str", "seq", "map", *IMPLICIT_TAG_PATTERNS):
        raise create_yaml_error(
            node, "tags are not supported", "Put text that starts with `!` in quotes."
        )
    yield node, depth
    if node.id == "mapping":
        key_lines: dict[str, int] = {}
        for key in (key for key, _ in node.value if key.id == "scalar" and key.value != "<<"):
            if line := key_lines.get(key.value):
                raise create_yaml_error(
                    key, f"the key `{key.value}` is already on line {line}", "Remove one."
                )
            key_lines[key.value], key.tag = key.start_mark.line + 1, TAG + "str"
    if node.id != "scalar":
        for child in chain(*node.value) if node.id == "mapping" else node.value:
            yield from _walk_nodes(child, depth + 1)


def dump_yaml(value: object) -> str:
    """Serialize a value without sorting keys or wrapping lines.

    Args:
        value: Nested lists, dicts and scalars.

    Returns:
        The YAML text, with one line per sentence.
    """
    return yaml.safe_dump(value, sort_keys=False, allow_unicode=True, width=float("inf"))


def validate[Model: BaseModel](model: type[Model], data: object, source: str) -> Model:
    """Convert parsed YAML to a pydantic model.

    Args:
        model: The model class.
        data: The parsed document. None counts as an empty mapping.
        source: The document's name in error messages.

    Returns:
        The model instance.

    Raises:
        NovaError: If `data` is invalid. The message names every invalid key.
    """
    try:
        return model.model_validate({} if data is None else data)
    except ValidationError as error:
        messages = dict.fromkeys(
            _describe_validation_error(model, problem) for problem in error.errors()
        )
        raise NovaError(f"{source} is not valid:\n{format_bullet_list(messages)}") from None


def _describe_validation_error(model: type[BaseModel], problem: Mapping[str, Any]) -> str:
    location, kind = problem["loc"], problem["type"]
    if kind == "extra_forbidden":
        cause = _describe_unknown_key(model, location)
    elif kind == "missing":
        cause = "this key is required"
    elif kind == "value_error":
        cause = str(problem["ctx"]["error"])
    else:
        expectation = (
            f"expected {TYPE_DESCRIPTIONS[kind]}" if kind in TYPE_DESCRIPTIONS else problem["msg"]
        )
        actual = _format_value(problem["input"])
        cause = f"{expectation[0].lower()}{expectation[1:]}, but found {actual}"
    key = "".join(f" (item {part + 1})" if type(part) is int else f".{part}" for part in location)
    return f"{key.removeprefix('.')}: {cause}" if key else cause


def _format_value(value: object) -> str:
    return "nothing" if value is None else re.sub(r"(?<=^.{70}).{4,}", "...", repr(value))


def _describe_unknown_key(model: Any, location: tuple[str | int, ...]) -> str:
    *parents, key = location
    for name in parents:  # any other part is a list index or dict key
        if field := model.model_fields.get(name):
            candidate_types = [field.annotation, *get_args(field.annotation)]
            model = next(
                (option for option in candidate_types if hasattr(option, "model_fields")), model
            )
    if close_matches := difflib.get_close_matches(str(key).lower(), model.model_fields, n=1):
        return f"unknown key; did you mean `{close_matches[0]}`?"
    return f"unknown key; the keys here are {', '.join(model.model_fields)}"
