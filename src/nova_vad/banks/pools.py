"""The editable content of a bank, and how two versions of it correspond."""

from collections import Counter
from collections.abc import Iterator
from difflib import SequenceMatcher
from functools import lru_cache

from nova_vad.banks.bank import parse_bank
from nova_vad.banks.sides import SIDES, Side

Pools = dict[Side, list[str]]
Categories = dict[str, Pools]  # by name; unlike in a `Bank`, a pool may be empty
# The shared list is edited and merged as the normal pool of this key, which names no category.
SHARED, SHARED_TITLE = "", "All categories"
MAX_ALIGNMENT_CANDIDATES = 50


@lru_cache(maxsize=8)
def parse_categories(text: str, source: str = "The bank") -> Categories:
    """Parse the sentence pools of a bank. The result is cached and must not be modified.

    Args:
        text: The bank file's text, as `normalize_text` returns it.
        source: The bank's name in error messages.

    Returns:
        The pools of each category, and then those of `SHARED`.

    Raises:
        NovaError: If `text` is not a valid bank.
    """
    bank = parse_bank(text, source)
    categories: Categories = {
        name: {side: getattr(category, side) for side in SIDES}
        for name, category in bank.categories.items()
    }
    return categories | {SHARED: {"anomaly": [], "normal": bank.normal}}


def normalize_categories(categories: Categories) -> Categories:
    """Return `categories` with `SHARED` as the last key. Its list is empty if it was missing."""
    shared = categories[SHARED]["normal"] if SHARED in categories else []
    named = {name: pools for name, pools in categories.items() if name != SHARED}
    return named | {SHARED: {"anomaly": [], "normal": shared}}


def format_pool_name(category: str, side: Side) -> str:
    """Return the name in messages of the pool `side` of `category`, which may be `SHARED`."""
    return f"{category or SHARED_TITLE}, {side}"


def match_categories(old: Categories, new: Categories) -> dict[str, str]:
    """Match categories by name, and renamed ones by the sentences that they retain.

    Args:
        old: The earlier version.
        new: The later version.

    Returns:
        The name in `new` by the name in `old`. Removed and added categories are omitted.
    """
    matches = {name: name for name in old if name in new}
    # A normal sentence that several categories share identifies none of them.
    normal_counts = Counter(text for pools in old.values() for text in set(pools["normal"]))
    for old_name in (name for name in old if name not in new):
        anomaly = set(old[old_name]["anomaly"])
        normal = {text for text in old[old_name]["normal"] if normal_counts[text] == 1}
        matched_names = set(matches.values())
        overlaps = {
            name: len(anomaly.intersection(pools["anomaly"]) | normal.intersection(pools["normal"]))
            for name, pools in new.items()
            if name not in matched_names
        }
        if any(overlaps.values()):
            matches[old_name] = max(overlaps, key=overlaps.__getitem__)
    return matches


def align_sentences(old: list[str], new: list[str]) -> Iterator[tuple[int | None, int | None]]:
    """Pair each sentence of a pool with its later version.

    Args:
        old: The earlier sentences.
        new: The later sentences.

    Yields:
        An index into `old` and one into `new`, in order. None marks an insertion or a deletion.
    """
    opcodes = SequenceMatcher(None, old, new, autojunk=False).get_opcodes()
    for _, old_index, old_stop, new_index, new_stop in opcodes:
        while old_index < old_stop and new_index < new_stop:
            surplus = (old_stop - old_index) - (new_stop - new_index)
            window = min(abs(surplus), MAX_ALIGNMENT_CANDIDATES) + 1
            if surplus > 0:
                offset = _find_most_similar(new[new_index], old[old_index : old_index + window])
                yield from ((index, None) for index in range(old_index, old_index + offset))
                old_index += offset
            elif surplus < 0:
                offset = _find_most_similar(old[old_index], new[new_index : new_index + window])
                yield from ((None, index) for index in range(new_index, new_index + offset))
                new_index += offset
            yield old_index, new_index
            old_index, new_index = old_index + 1, new_index + 1
        yield from ((index, None) for index in range(old_index, old_stop))
        yield from ((None, index) for index in range(new_index, new_stop))


def _find_most_similar(sentence: str, candidates: list[str]) -> int:
    """Return the index of the first candidate that shares the most words with `sentence`."""
    words = set(sentence.split())
    overlaps = [len(words.intersection(candidate.split())) for candidate in candidates]
    return overlaps.index(max(overlaps))
