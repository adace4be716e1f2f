"""The fields that a request expects, and the valid texts of the replies to it."""

import json
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from nova_vad.banks.llm import Reply
from nova_vad.banks.text_validation import clean_text, normalize_words


@dataclass(frozen=True)
class FieldSpec:
    """The expected value of one key of the reply.

    Attributes:
        find_error: Returns why a text is invalid, or None.
        min_count: The minimum number of texts.
        max_count: The maximum length of the list. None requests a single string.
        allowed_duplicate: An existing text that this field may repeat.
    """

    find_error: Callable[[str], str | None]
    min_count: int = 1
    max_count: int | None = None
    allowed_duplicate: str = ""


class ResponseCollector:
    """Accumulates valid texts over several replies, so that only invalid ones are requested again.

    Args:
        fields: The expected fields, by key.
        existing_texts: Texts that count as duplicates.

    Attributes:
        texts: The accepted texts, by key.
        problems: The errors of the last reply, worded for the LLM.
    """

    def __init__(self, fields: dict[str, FieldSpec], existing_texts: Iterable[str] = ()) -> None:
        self.fields = fields
        self.texts: dict[str, list[str]] = {key: [] for key in fields}
        self.problems: list[str] = []
        self._seen_keys = {normalize_words(text) for text in existing_texts}

    def list_missing_keys(self) -> list[str]:
        """List the incomplete fields.

        Returns:
            The keys that have fewer than `min_count` texts.
        """
        return [key for key, spec in self.fields.items() if len(self.texts[key]) < spec.min_count]

    def describe_missing_fields(self) -> dict[str, str]:
        """Describe the missing values in English, for servers that ignore the schema.

        Returns:
            A description by key. It is part of the reply cache's key, so it must not change.
        """
        return {key: self._describe_field(key)[0] for key in self.list_missing_keys()}

    def build_schema(self) -> dict[str, Any]:
        """Build the schema of the next reply.

        Returns:
            A strict JSON schema for the missing values only.
        """
        properties = {key: self._describe_field(key)[1] for key in self.list_missing_keys()}
        strict = {"required": list(properties), "additionalProperties": False}
        return {"type": "object", "properties": properties, **strict}

    def _describe_field(self, key: str) -> tuple[str, dict[str, Any]]:
        spec, accepted_count = self.fields[key], len(self.texts[key])
        string_schema = {"type": "string"}
        if not spec.max_count:
            return "one string", string_schema
        min_count, max_count = spec.min_count - accepted_count, spec.max_count - accepted_count
        count = max_count if min_count == max_count else f"{min_count} to {max_count}"
        bounds = {"minItems": min_count, "maxItems": max_count}
        return f"a list of {count} strings", {"type": "array", "items": string_schema, **bounds}

    def add_reply(self, reply: Reply) -> None:
        """Add a reply's valid texts to `texts`, and replace `problems` by its errors.

        Args:
            reply: The reply to a request for the missing values.
        """
        self.problems = []
        if reply.refusal or reply.finish_reason == "content_filter":
            self.problems.append(
                f"the model refused: {_quote_text(reply.refusal or 'content filter')}"
            )
        elif reply.finish_reason == "length":
            self.problems.append("the reply was cut off at the limit on its length")
        elif (values := _parse_json_object(reply.content)) is None:
            self.problems.append(f"the reply is not a JSON object: {_quote_text(reply.content)}")
        else:
            for key in self.list_missing_keys():
                self._add_field_value(key, values.get(key))

    def _add_field_value(self, key: str, value: object) -> None:
        spec, texts = self.fields[key], self.texts[key]
        problems = []
        for item in value if isinstance(value, list) else [] if value is None else [value]:
            if len(texts) == (spec.max_count or 1):
                break
            text = clean_text(item) if isinstance(item, str) else ""
            if error := self._find_error(spec, text) if isinstance(item, str) else "is not text":
                problems.append(f"{key}: {_quote_text(text or str(item))} {error}")
            else:
                texts.append(text)
                self._seen_keys.add(normalize_words(text))
        if len(texts) < spec.min_count:
            self.problems += [*problems, f"{key}: {len(texts)} usable, but {spec.min_count} needed"]

    def _find_error(self, spec: FieldSpec, text: str) -> str | None:
        key = normalize_words(text)
        is_duplicate = key in self._seen_keys and key != normalize_words(spec.allowed_duplicate)
        return spec.find_error(text) or ("is a duplicate" if is_duplicate else None)


def _parse_json_object(content: str) -> dict[str, Any] | None:
    # Servers that ignore the schema often wrap the object in a Markdown fence.
    try:
        return json.loads(content[content.index("{") : content.rindex("}") + 1])
    except ValueError, RecursionError:
        return None


def _quote_text(text: str) -> str:
    return repr(text if len(text) <= 200 else f"{text[:200]}...")
