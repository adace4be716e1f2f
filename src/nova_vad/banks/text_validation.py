"""Validation of sentences without an encoder: markup, refusals and confusing actions."""

import re
from collections.abc import Iterable
from functools import lru_cache

import snowballstemmer

MAX_ACTION_WORDS = 3
REQUESTED_SENTENCE_WORDS = 16  # with a prefix, this fits the default encoder's 30 tokens
MAX_SENTENCE_WORDS = 40  # accepted; refinement applies the encoder's token limit
MAX_GAP_WORDS = 2  # "lifting a child" is found in "lifts her small sleepy child"

DECLINE_PATTERN = re.compile(
    r"(?<![-\w])I(?![-\w])|^(sorry|apologies|unfortunately)\b|\bas an AI\b|\blanguage model\b"
    r"|\b(this|that|your) request\b|\b(content|usage) (polic|guideline)"
    r"|\b(cannot|can.t|won.t|unable to|not able to) (be )?"
    r"((assist|help) with|comply|provid|generat|fulfil|describ|depict)",
    re.IGNORECASE,
)
MARKUP_PATTERN = re.compile(
    r"[{}<>\[\]|\\`*_\ufffd]|https?:|\.\.\.|…|lorem ipsum|^n/a$"
    r"|[^\W\d_]{30}|\b(sentence|caption) \d",
    re.IGNORECASE,
)
LIST_MARKER_PATTERN = re.compile(r"^(\d+[.)]|[-*•]) |^(anomalous|normal) scene: ", re.IGNORECASE)
STOP_WORD_PATTERN = re.compile("an?|the|his|her|their|its|one|s|some(one|body|thing)?")
DETERMINERS = {"a", "an", "the", "his", "her", "their", "its", "some", "many", "several", "two"}
PREPOSITIONS = {"in", "on", "at", "of", "by", "with", "for", "from", "into", "near", "between"}
BEFORE_VERBS = {"to", "and", "then", "who"}
PEOPLE = {"men", "women", "children", "people", "they"}
ENDS_IN_S = re.compile(r".{2,}[^sui]s")  # a plural or a verb, unlike "his", "bus" and "glass"

# A stemmer only strips endings. Each entry is a base form followed by its irregular ones.
IRREGULAR_FORMS = """
    beat:beaten bend:bent bite:bitten blow:blew:blown break:broke:broken bring:brought
    build:built burn:burnt buy:bought catch:caught child:children cling:clung come:came
    creep:crept dig:dug dive:dove draw:drew:drawn drink:drank:drunk drive:drove:driven
    eat:ate:eaten fall:fell:fallen feed:fed fight:fought flee:fled fling:flung fly:flew:flown
    foot:feet get:got:gotten give:gave:given go:goes:went:gone hang:hung hide:hid:hidden hold:held
    keep:kept kneel:knelt knife:knives lay:laid lead:led lean:leant leap:leapt lie:lay:lain
    light:lit make:made man:men meet:met pay:paid person:people ride:rode:ridden ring:rang
    rise:risen run:ran sell:sold shake:shook:shaken shelf:shelves shoot:shot sing:sang:sung
    sink:sank:sunk sit:sat sleep:slept slide:slid speak:spoke:spoken speed:sped spill:spilt
    spin:spun spring:sprang:sprung stand:stood steal:stole:stolen stick:stuck strike:struck
    sweep:swept swim:swam:swum swing:swung take:took:taken tear:tore:torn throw:threw:thrown
    wake:woke:woken wear:wore:worn woman:women write:wrote:written
"""
BASE_FORMS = {
    form: entry.split(":")[0] for entry in IRREGULAR_FORMS.split() for form in entry.split(":")[1:]
}


def split_words(text: str) -> list[str]:
    """Split text into case-folded words.

    Args:
        text: Any text.

    Returns:
        Its runs of letters and digits.
    """
    return re.findall(r"[^\W_]+", text.casefold())


def normalize_words(text: str) -> str:
    """Build the key by which duplicate sentences are detected.

    Args:
        text: A sentence.

    Returns:
        Its case-folded words, without punctuation, joined by single spaces.
    """
    return " ".join(split_words(text))


def clean_text(text: str) -> str:
    """Normalize whitespace, and strip a leading list marker or default prefix.

    Args:
        text: One item of an LLM's reply.

    Returns:
        The text on one line.
    """
    return LIST_MARKER_PATTERN.sub("", " ".join(text.split()))


def find_text_error(text: str, min_words: int, max_words: int) -> str | None:
    """Check that an LLM's text is a plain description of a valid length.

    Args:
        text: The result of `clean_text`.
        min_words: The minimum word count.
        max_words: The maximum word count.

    Returns:
        The error as a predicate, such as "is empty", or None if the text is valid.
    """
    text_words = split_words(text)
    if DECLINE_PATTERN.search(text):
        return "is a refusal or a remark, not a description"
    if not text_words:
        return "is empty"
    is_mostly_letters = 2 * sum(map(str.isalpha, text)) > len(text)
    is_repetitive = 2 * len(set(text_words)) < len(text_words)
    if (
        MARKUP_PATTERN.search(text)
        or not text.isprintable()
        or not is_mostly_letters
        or is_repetitive
    ):
        return "is not plain descriptive text"
    if not min_words <= (count := len(text.split())) <= max_words:
        return f"has {count} words, which is too {'few' if count < min_words else 'many'}"
    return None


def find_sentence_error(text: str, confusing_actions: Iterable[str] = ()) -> str | None:
    """Check that an LLM's sentence can be added to a pool.

    Args:
        text: The result of `clean_text`.
        confusing_actions: Actions that the sentence must not contain.

    Returns:
        The error as a predicate, such as "is empty", or None if the sentence is valid.
    """
    if error := find_text_error(text, 3, MAX_SENTENCE_WORDS):
        return error
    used_actions = find_used_actions(text, confusing_actions)
    return f'uses the confusing action "{used_actions[0]}"' if used_actions else None


def find_used_actions(sentence: str, actions: Iterable[str]) -> list[str]:
    """Find the actions that a sentence contains in any inflection: "running" in "a man ran".

    Args:
        sentence: An English sentence.
        actions: English words or short phrases.

    Returns:
        The matching elements of `actions`, in order.
    """
    sentence_words = split_words(sentence)
    stems = _compute_stems(sentence_words)
    verbs = _compute_stems(
        word
        for index, word in enumerate(sentence_words)
        if _is_possible_verb(sentence_words, index)
    )
    # A single word is often the stem of a noun too: "rowing" is not in "orderly rows".
    return [
        action
        for action in actions
        if _contains_action(
            verbs if re.fullmatch(r"(?i)\w+ing", action) else stems,
            _compute_stems(split_words(action)),
        )
    ]


def _is_possible_verb(sentence: list[str], index: int) -> bool:
    """A word such as "row" or "rows" counts as a verb only after a subject that agrees with it."""
    word = sentence[index]
    if word.endswith(("ing", "ed")) or word in BASE_FORMS:
        return True
    preceding = [
        previous
        for previous in sentence[:index]
        if not previous.endswith("ly") or previous == "family"
    ]
    *_, third_last, second_last, last = ["", "", "", *preceding]
    if not last or last in DETERMINERS | PREPOSITIONS or sentence[index + 1 : index + 2] == ["of"]:
        return False
    if last in BEFORE_VERBS:
        return True
    if not ENDS_IN_S.fullmatch(word):  # "boys row", "a man and his wife row"
        return bool(ENDS_IN_S.fullmatch(last)) or last in PEOPLE or third_last == "and"
    if ENDS_IN_S.fullmatch(last):  # "a boy in shorts rows", but "a clerk stacks boxes"
        return second_last in PREPOSITIONS
    # "a boy rows", but "chairs in neat rows" and "a clerk carries large boxes"
    return second_last in ("a", "an") or not any(map(ENDS_IN_S.fullmatch, preceding))


def _contains_action(sentence: list[set[str]], action: list[set[str]]) -> bool:
    end_indices: list[int] | None = None
    for action_stems in action:
        end_indices = [
            index
            for index, stems in enumerate(sentence)
            if stems & action_stems
            and (
                end_indices is None
                or any(0 <= index - end_index - 1 <= MAX_GAP_WORDS for end_index in end_indices)
            )
        ]
    return bool(end_indices)


def _compute_stems(tokens: Iterable[str]) -> list[set[str]]:
    content_words = (word for word in tokens if not STOP_WORD_PATTERN.fullmatch(word))
    return [
        {_compute_stem(word), _compute_stem(BASE_FORMS.get(word, word))} for word in content_words
    ]


@lru_cache(maxsize=100_000)
def _compute_stem(word: str) -> str:
    # A stemmer is stateful, so threads cannot share one.
    return snowballstemmer.stemmer("english").stemWord(word)
