"""Write edited categories into the text of a bank file, preserving comments and formatting."""

from contextlib import suppress
from typing import Any

import yaml

from nova_vad.banks.bank import validate_bank
from nova_vad.banks.category_text import CategoryText
from nova_vad.banks.pool_text import rewrite_pool
from nova_vad.banks.pools import (
    SHARED,
    Categories,
    match_categories,
    normalize_categories,
    parse_categories,
)
from nova_vad.banks.sides import SIDES, Side
from nova_vad.banks.yaml_source import BOM, compose_bank, get_child_nodes, normalize_text
from nova_vad.errors import NovaError


def write_categories(text: str, categories: Categories) -> str:
    """Edit a bank file's text so that it holds `categories`.

    Existing categories retain their order, and new ones are appended.

    Args:
        text: A valid bank, with any line endings and an optional byte order mark.
        categories: The new content, with normalized whitespace.

    Returns:
        The edited text, which is identical outside the changed sentences and categories.

    Raises:
        NovaError: If `categories` is not a valid bank, or the edited text would not parse to it.
    """
    old_categories = parse_categories(normalize_text(text))
    categories = normalize_categories(categories)
    if categories == old_categories:
        return text
    named = {name: pools for name, pools in categories.items() if name != SHARED}
    validate_bank({"normal": categories[SHARED]["normal"], "categories": named}, "The edited bank")
    body = text.removeprefix(BOM)
    # With aliases or control characters, an intermediate text may be invalid or lack a key.
    with suppress(NovaError, yaml.YAMLError, LookupError, ValueError):
        edited_text = text.removesuffix(body) + _edit_text(body, old_categories, categories)
        if parse_categories(normalize_text(edited_text)) == categories:
            return edited_text
    raise NovaError(
        "This edit cannot be written into the bank's file. Undo it, and check for control "
        "characters, an `&` or `*` before a single sentence, or a removed category whose `&` "
        "anchor is still used."
    )


def propagate_aliased_pools(text: str, before: Categories, after: Categories) -> Categories:
    """Copy each edit of a pool to the pools that share it through a YAML alias.

    Args:
        text: The valid bank file that defines the aliases.
        before: The categories before the edit.
        after: The categories after it.

    Returns:
        `after`, with equal sentences in all pools that are one list in `text`.
    """
    if "&" not in text:
        return after
    names = match_categories(parse_categories(normalize_text(text)), after)
    previous_names = match_categories(after, before)
    nodes = {
        (names[name], side): node
        for (name, side), node in _find_pool_nodes(text).items()
        if name in names
    }
    edited_pools = {
        node: after[name][side]
        for (name, side), node in nodes.items()
        if name in previous_names and after[name][side] != before[previous_names[name]][side]
    }
    return {
        name: {side: edited_pools.get(nodes.get((name, side)), pools[side]) for side in SIDES}
        for name, pools in after.items()
    }


def _edit_text(text: str, old: Categories, new: Categories) -> str:
    names = match_categories(old, new)
    for name, new_name in names.items():
        sentences = new[new_name]["normal"]
        # A pool that is an alias of an earlier one has just been filled with it.
        if sentences and not old[name]["normal"] and not _read_normal_pool(text, name):
            text = CategoryText(text).fill_normal_pool(name, sentences)
    changed_pools = {
        node: (old[name][side], new[names[name]][side])
        for (name, side), node in _find_pool_nodes(text).items()
        if name in names and old[name][side] and old[name][side] != new[names[name]][side]
    }
    # From the end, so that the positions of the remaining nodes stay valid.
    for node in sorted(changed_pools, key=lambda node: node.start_mark.index, reverse=True):
        text = rewrite_pool(text, node, *changed_pools[node])
    for name, pools in new.items():
        if name not in names.values():
            text = CategoryText(text).append_category(name, pools)
    for name in reversed(old):  # an alias is removed before its anchor
        if name not in names:
            text = CategoryText(text).remove_category(name)
        elif names[name] != name:
            text = CategoryText(text).rename_category(name, names[name])
    return text


def _find_pool_nodes(text: str) -> dict[tuple[str, Side], Any]:
    """Return the node of each pool whose key is in `text`."""
    root = compose_bank(text)
    parents = get_child_nodes(get_child_nodes(root)["categories"]) | {SHARED: root}
    return {
        (name, side): children[side]
        for name, children in zip(parents, map(get_child_nodes, parents.values()), strict=True)
        for side in SIDES
        if side in children
    }


def _read_normal_pool(text: str, name: str) -> list[str]:
    return parse_categories(normalize_text(text))[name]["normal"]
