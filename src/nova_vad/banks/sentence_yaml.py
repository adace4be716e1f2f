"""The YAML of banks and domains, where a sentence needs no quotes for its `:` or `#3`."""

import re
from functools import partial
from typing import Any

from yaml import ScalarNode

from nova_vad.utils.yaml_files import TAG, create_yaml_error, parse_yaml

# Unicode noncharacters replace a sentence's punctuation while libyaml parses it.
COLON_PLACEHOLDER, HASH_PLACEHOLDER = "\ufdd0", "\ufdd1"
KEY = r"\w[^:#\n]*+:(?: ++|$)"
# An item that starts `key: value` lines, as in a bank's provenance, is not a sentence.
ITEM = rf"( *+)- ++(?=\w)(?!(?:{KEY}.*+|.*: *+)\n(?: *+(?:#.*+)?\n)*+\2 ++(?:- |{KEY}))"
VALUE = rf" *+{KEY}(?=[\w/~.])(?!.*, *+\w++: )"  # except within a flow mapping
SENTENCE = re.compile(rf"^({ITEM}|{VALUE})(.*)", re.MULTILINE)


def parse_sentence_yaml(text: str, source: str) -> Any:
    """Parse the text of a bank or domain file.

    Args:
        text: YAML in which sentences need no quotes.
        source: The file's name in error messages.

    Returns:
        Nested lists, dicts, strings, booleans and None.

    Raises:
        NovaError: If the text is invalid, or YAML would silently truncate or join sentences.
    """
    text = to_standard_yaml(text)
    return parse_yaml(text, source, partial(_restore_sentences, text))


def to_standard_yaml(text: str) -> str:
    """Replace the punctuation of unquoted sentences by placeholders.

    Args:
        text: YAML in which sentences need no quotes.

    Returns:
        Text that libyaml can parse, with every value at the same line and column.
    """
    text = re.sub(r"(?m)^[ \t]++(?=#|$)|^---\s*+\Z", "", text.replace("\r\n", "\n"))
    return SENTENCE.sub(_mask_punctuation, text.removeprefix("\ufeff"))


def _mask_punctuation(line: re.Match[str]) -> str:
    return line[1] + re.sub(
        r"(?<=\S )#(?=\d)", HASH_PLACEHOLDER, line[3].replace(":", COLON_PLACEHOLDER)
    )


def _restore_sentences(text: str, node: Any) -> None:
    """Restore the punctuation, and reject what YAML would silently truncate or join."""
    for index, item in enumerate(node.value if node.id == "sequence" else []):
        start, end = item.start_mark, item.end_mark
        if item.id == "mapping" and item.flow_style and text[start.index] not in "{&":
            # YAML parses the item of [A sign reads: stop] as a key and its value.
            sentence = ": ".join(part.value for part in item.value[0] if part.id == "scalar")
            node.value[index] = ScalarNode(TAG + "str", sentence, start, end)
        elif item.id == "scalar" and " " in item.value:
            _reject_ambiguous_comment(text, item, " #")
    if node.id == "scalar":
        node.value = node.value.replace(COLON_PLACEHOLDER, ":").replace(HASH_PLACEHOLDER, "#")
        _reject_ambiguous_comment(text, node, r" #(\S| \d)")
        source_text = text[node.start_mark.index : node.end_mark.index]
        if not node.style and (misaligned_dash := re.search(r"\n[ \t]*+- ", source_text)):
            line = node.start_mark.line + 1 + source_text.count("\n", 0, misaligned_dash.end())
            raise create_yaml_error(
                node, f"the `-` on line {line} is misaligned", "Indent it like this line."
            )


def _reject_ambiguous_comment(text: str, node: Any, comment_pattern: str) -> None:
    is_plain_text = not node.style and node.tag == TAG + "str" and any(map(str.isalpha, node.value))
    if is_plain_text and re.compile(comment_pattern).match(text, node.end_mark.index):
        remedy = "Put the whole text in quotes, or two spaces before a comment."
        raise create_yaml_error(node, "this `#` may be text or a comment", remedy)
