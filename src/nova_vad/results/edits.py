"""What was edited between two runs: settings, inputs and sentences."""

import json
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from nova_vad.banks.pools import (
    Categories,
    align_sentences,
    format_pool_name,
    match_categories,
    parse_categories,
)
from nova_vad.banks.sides import SIDES
from nova_vad.errors import NovaError
from nova_vad.results.history import HistoryEntry
from nova_vad.utils.yaml_files import read_text


def list_run_edits(a: HistoryEntry, b: HistoryEntry) -> list[str]:
    """List the differences between two runs' settings, inputs and banks.

    Args:
        a: The earlier run.
        b: The later run.

    Returns:
        One line per difference. Banks are skipped if either file is unreadable.
    """
    edits = list_settings_edits(a.settings, b.settings)
    with suppress(NovaError):  # Users may have deleted the earlier banks from history/.
        edits += list_bank_edits(read_text(a.bank_file), read_text(b.bank_file))
    return edits


def list_settings_edits(a: Mapping[str, Any], b: Mapping[str, Any]) -> list[str]:
    """List the changed values among the keys that both runs recorded.

    Args:
        a: The earlier settings, by config section and key. The section `inputs` holds digests.
        b: The later settings.

    Returns:
        One line per changed value.
    """
    edits = []
    for section in (name for name in b if isinstance(a.get(name), dict)):
        for key, new in b[section].items():
            if (old := a[section].get(key, new)) != new:
                change = f"{section}.{key}: {json.dumps(old)} -> {json.dumps(new)}"
                edits.append(f"other {key}" if section == "inputs" else change)
    # These inputs are recorded only while they are in use.
    inputs_a, inputs_b = a.get("inputs") or {}, b.get("inputs") or {}
    for key in ("regions", "feedback"):
        if (key in inputs_a) != (key in inputs_b):
            edits.append(f"{'with' if key in inputs_b else 'without'} {key}")
    return edits


def list_bank_edits(a: str, b: str) -> list[str]:
    """List the categories and sentences that were added (+), removed (-) and changed (~).

    Args:
        a: The earlier bank's YAML text.
        b: The later bank's YAML text.

    Returns:
        One line per edit, or a single line if only comments, order or layout differ.

    Raises:
        NovaError: If the texts differ and either is not a valid bank.
    """
    if a == b:
        return []
    edits = list(_compare_categories(parse_categories(a), parse_categories(b)))
    return edits or ["the bank's notes, order or layout"]


def _compare_categories(a: Categories, b: Categories) -> Iterator[str]:
    new_names = match_categories(a, b)
    for name in a:
        if name not in new_names:
            yield f"- the category {name}"
        elif new_names[name] != name:
            yield f"~ the category {name} -> {new_names[name]}"
    yield from (f"+ the category {name}" for name in b if name not in new_names.values())
    for name, new_name in new_names.items():
        for side in SIDES:
            for old, new in _pair_sentences(a[name][side], b[new_name][side]):
                sign = "~" if old and new else "-" if old else "+"
                change = " -> ".join(filter(None, [old, new]))
                yield f"{sign} {format_pool_name(new_name, side)}: {change}"


def _pair_sentences(a: list[str], b: list[str]) -> Iterator[tuple[str | None, str | None]]:
    """Pair each removed sentence with the one added at its position. Moves are ignored."""
    removed, added = Counter(a) - Counter(b), Counter(b) - Counter(a)
    for old_index, new_index in align_sentences(a, b):
        old, new = _consume_sentence(a, old_index, removed), _consume_sentence(b, new_index, added)
        if old or new:
            yield old, new


def _consume_sentence(pool: list[str], index: int | None, counts: Counter[str]) -> str | None:
    """Return `pool[index]` and decrement its count, or return None if that count is 0."""
    if index is None or not counts[pool[index]]:
        return None
    counts[pool[index]] -= 1
    return pool[index]
