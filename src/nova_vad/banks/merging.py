"""Three-way merge of two versions of a bank's categories, sentence by sentence.

A conflict never drops text: the result holds both versions, and a message names the sentence.
"""

from collections import Counter
from typing import NamedTuple

from nova_vad.banks.pools import (
    Categories,
    Pools,
    align_sentences,
    format_pool_name,
    match_categories,
)
from nova_vad.banks.sides import SIDES

_Occurrence = tuple[str, int]  # a sentence, and which of its duplicates in the pool it is


class MergeResult(NamedTuple):
    """The merged categories, and one message per conflict."""

    categories: Categories
    conflicts: list[str]


def merge_categories(base: Categories, ours: Categories, theirs: Categories) -> MergeResult:
    """Apply the changes from `base` to `ours` on top of `theirs`.

    Args:
        base: The common ancestor.
        ours: One edited version.
        theirs: The other, whose order the result retains.

    Returns:
        The categories with both sets of changes, and the conflicts.
    """
    if theirs == base:
        return MergeResult(ours, [])
    our_names, their_names = match_categories(base, ours), match_categories(base, theirs)
    conflicts: list[str] = []
    entries: list[tuple[str, Pools]] = []

    base_names = {name: base_name for base_name, name in their_names.items()}
    for name, pools in theirs.items():
        if (base_name := base_names.get(name)) is None:
            entries.append((name, pools))
        elif (our_name := our_names.get(base_name)) is not None:
            if len({base_name, our_name, name}) == 3:
                conflicts.append(
                    f"The category “{base_name}” was renamed both to “{our_name}” and to "
                    f"“{name}”. It is now “{our_name}”."
                )
            name = name if our_name == base_name else our_name
            pools = _merge_pools(name, base[base_name], ours[our_name], pools, conflicts)
            entries.append((name, pools))
        elif (name, pools) != (base_name, base[base_name]):
            conflicts.append(_describe_removal_conflict(name))
            entries.append((name, pools))

    base_names = {name: base_name for base_name, name in our_names.items()}
    for index, (name, pools) in enumerate(ours.items()):
        if (base_name := base_names.get(name)) is None:
            entries.insert(index, (name, pools))
        elif base_name not in their_names and (name, pools) != (base_name, base[base_name]):
            conflicts.append(_describe_removal_conflict(name))
            entries.insert(index, (name, pools))

    merged: Categories = {}
    for name, pools in entries:
        if name in merged:  # both versions introduced this name
            pools = _merge_pools(name, {side: [] for side in SIDES}, merged[name], pools, conflicts)
        merged[name] = pools
    return MergeResult(merged, conflicts)


def _describe_removal_conflict(name: str) -> str:
    return f"The category “{name}” was both removed and edited. The edited version is kept."


def _merge_pools(name: str, base: Pools, ours: Pools, theirs: Pools, conflicts: list[str]) -> Pools:
    """Merge both sides of the category `name`, and append to `conflicts`."""
    merged: Pools = {}
    for side in SIDES:
        merged[side], messages = _merge_sentences(base[side], ours[side], theirs[side])
        conflicts.extend(f"{format_pool_name(name, side)}: {message}" for message in messages)
    return merged


def _merge_sentences(
    base: list[str], ours: list[str], theirs: list[str]
) -> tuple[list[str], list[str]]:
    if ours == base or theirs == base:
        return (theirs if ours == base else ours), []
    merged, conflicts = _number_occurrences(theirs), []
    their_changes = _find_changes(base, theirs)
    for old, new in _find_changes(base, ours).items():
        replacement = [new] if new and new not in merged else []
        if old not in their_changes:
            index = merged.index(old)
            merged[index : index + 1] = replacement
        elif (other := their_changes[old]) != new:
            conflicts.append(_describe_conflict(old[0], [item[0] for item in (new, other) if item]))
            if other:
                index = merged.index(other)
                merged[index:index] = replacement

    base_items, index = set(_number_occurrences(base)), 0
    for item in _number_occurrences(ours):  # each added sentence follows its predecessor
        if item in merged:
            index = merged.index(item) + 1
        elif item not in base_items:
            merged.insert(index, item)
            index += 1
    return [sentence for sentence, _ in merged], conflicts


def _describe_conflict(sentence: str, versions: list[str]) -> str:
    if len(versions) == 1:
        return f"“{sentence}” was both removed and changed to “{versions[0]}”, which is kept."
    return (
        f"“{sentence}” was changed both to “{versions[0]}” and to “{versions[1]}”. "
        "Both are kept; remove one."
    )


def _number_occurrences(sentences: list[str]) -> list[_Occurrence]:
    counts: Counter[str] = Counter()
    occurrences = []
    for sentence in sentences:
        counts[sentence] += 1
        occurrences.append((sentence, counts[sentence]))
    return occurrences


def _find_changes(base: list[str], edited: list[str]) -> dict[_Occurrence, _Occurrence | None]:
    """Map each sentence that `edited` lacks to its replacement, or None. A move is no change."""
    old_items, new_items = _number_occurrences(base), _number_occurrences(edited)
    removed_items, added_items = set(old_items) - set(new_items), set(new_items) - set(old_items)
    changes = {}
    for old_index, new_index in align_sentences(base, edited):
        if old_index is not None and old_items[old_index] in removed_items:
            new_item = None if new_index is None else new_items[new_index]
            changes[old_items[old_index]] = new_item if new_item in added_items else None
    return changes
