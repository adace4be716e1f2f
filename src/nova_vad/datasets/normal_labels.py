"""Decide which labels mean normal: `Normal_Videos`, `background`, or a negated event."""

import re
from collections.abc import Collection

from nova_vad.errors import NovaError

FALSE_FLAGS = {"0", "n", "no", "false", "negative"}
TRUE_FLAGS = {"1", "y", "yes", "true", "positive"}
# Among other labels, these may be a class number or an abbreviation.
AMBIGUOUS_FLAGS = {"0", "n"}
EVENT_WORD = re.compile(
    r"(anomal|abnormal|violen|aggress|suspici|crim|danger|robber|burglar|vandal|intru|explo)\w*"
    r"|(fight|fall|fell|event|incident|accident|crash|collision|theft|steal|shoplift|fire|smoke"
    r"|abuse|arrest|arson|assault|attack|shoot|riot|loiter|weapon|gun|threat|alarm|alert|issue"
    r"|problem|violation|action|activity|unusual)(s|es|ing|en)?"
)
_NORMAL_LABEL = re.compile(
    r"normal(cy|ity|videos?)?|background|bg|negative|neg|no|false|none|nothing|benign|nominal|ok"
    r"|safe|regular|usual|ordinary|routine|neutral|uneventful|adl|all clear|false alarm"
)
_FILLER_WORD = re.compile(
    r"(video|clip|scene|frame|sample|segment|class|behaviou?r)s?|train(ing)?|test(ing)?|val"
    r"|an?|detected|observed|present|happen(s|ed|ing)"
)
# The absence of these is itself an anomaly: `No helmet`, `Non-compliance`, `Not normal`.
_REQUIREMENT_WORD = re.compile(
    r"(helmet|hat|hardhat|mask|vest|belt|seatbelt|glove|goggle|glasse|boot|harness|ppe|uniform"
    r"|protection|equipment|badge|ticket|permit|signal|entry|wearing|allowed|normal|safe|ok)s?"
    r"|complian\w+|authori[sz]\w+"
)
_NEGATIONS = ("without", "non", "not", "no")
_NORMAL_WORD = re.compile(r"(?<![a-z])normal")
_NOT_NORMAL = re.compile(r"\b(no[nt]?|ab|un|para|than|above|below|beyond|from) ?normal")


def find_normal_labels(labels: Collection[str]) -> set[str]:
    """Find the labels that mean normal.

    Args:
        labels: The distinct labels of one source. `NonX` is normal wherever `X` is among them.

    Returns:
        The elements of `labels` that mean normal, without `AMBIGUOUS_FLAGS`.

    Raises:
        NovaError: If a label is a negation that could be either normal or an event.
    """
    words_by_label = {label: _split_label(label) for label in labels}
    stems = {_compute_stem(words) for words in words_by_label.values()}
    normal, undecided = set(), []
    for label, words in words_by_label.items():
        negated = [rest for rest in _list_negated(words) if not _is_requirement(rest)]
        is_paired = any(_compute_stem(rest) in stems for rest in negated)
        text = " ".join(words)
        has_normal_word = _NORMAL_WORD.search(text) and not _NOT_NORMAL.search(text)
        if is_paired or has_normal_word or is_normal_label(label):
            normal.add(label)
        elif negated and words[0] in _NEGATIONS:
            undecided.append(label)
    for label in sorted(undecided):
        # Beside a normal class, `No X` is a class of its own. `NonX` is a complement regardless.
        if not normal or words_by_label[label][0] in ("non", "not"):
            raise NovaError(
                f"The label {label!r} is a negation, and may or may not mean normal. Rename it to "
                "Normal, or to a category without a negation."
            )
    return normal


def is_normal_label(label: str) -> bool:
    """Check a label in isolation.

    Args:
        label: A cell or a directory name.

    Returns:
        Whether all of it is a word for normal or a negated event, such as `no_violence`.
    """
    words = _split_label(label)
    if _NORMAL_LABEL.fullmatch(" ".join(words)):
        return True
    # A prefix that is part of a word negates only that word: `nofight`, but not `Noisy fight`.
    max_words = 2 if words and (words[0] in _NEGATIONS or words[-1] == "free") else 1
    return any(
        len(rest) <= max_words and EVENT_WORD.fullmatch(rest[-1]) and not _is_requirement(rest)
        for rest in _list_negated(words)
    )


def _split_label(label: str) -> list[str]:
    """Return the lower-case words, split at punctuation, digits and camelCase, without fillers."""
    words = re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", label).casefold())
    return [word for word in words if not _FILLER_WORD.fullmatch(word)] or words


def _list_negated(words: list[str]) -> list[list[str]]:
    """List each reading of `words` as a negation, by the words that it negates."""
    if not words:
        return []
    if words[0] in _NEGATIONS:
        return [words[1:]] if words[1:] else []
    if len(words) > 1 and words[-1] == "free":
        return [words[:-1]]
    prefixes = filter(words[0].startswith, _NEGATIONS)
    return [[words[0].removeprefix(prefix), *words[1:]] for prefix in prefixes]


def _is_requirement(words: list[str]) -> bool:
    return any(map(_REQUIREMENT_WORD.fullmatch, words))


def _compute_stem(words: list[str]) -> str:
    """Make `Fight` equal `fighting`, and `Violence` equal `violent`."""
    return re.sub(r"(?<=\w{4})(ing|ed|es|s|e|(?<=n)ce|(?<=n)t)$", "", "".join(words))
