"""Replace a pool's sentences in the text of a bank file, preserving comments and formatting."""

import re
from typing import Any, NamedTuple

from nova_vad.banks.pools import align_sentences
from nova_vad.banks.yaml_source import NEWLINE, detect_newline, format_scalar, list_line_starts

COMMENT = r"#[^\r\n]*+"
BLOCK_ITEM_PREFIX = re.compile(rf"{NEWLINE} *-(?:\s|{COMMENT})++\Z")
FLOW_ITEM_PREFIX = re.compile(rf"{NEWLINE}? *\Z")
ITEM_SUFFIX = re.compile(rf"[ \t]*+(?:{COMMENT}|(?=[\r\n]))|")
COMMA = re.compile(rf"\A((?:\s|{COMMENT})*?) *,")


class _Item(NamedTuple):
    """The source text of one list item, without its comma."""

    comments_above: str
    prefix: str  # a line break, indentation and `- `; in flow style possibly only a space
    source: str
    suffix: str  # the remainder of its last line


def rewrite_pool(text: str, pool: Any, old_sentences: list[str], new_sentences: list[str]) -> str:
    """Replace the sentences of one pool.

    Args:
        text: The bank file's text, without a byte order mark.
        pool: The pool's sequence node.
        old_sentences: The sentences that `pool` holds; at least one.
        new_sentences: The sentences to write.

    Returns:
        The edited text, which is identical outside the pool.
    """
    before, items, after, has_trailing_comma = _split_pool(text, pool)
    newline = detect_newline(text)
    new_items: list[_Item] = []
    comments = ""  # the comments of removed sentences, which are preserved
    for index, new_index in align_sentences(old_sentences, new_sentences):
        style_item = new_items[-1] if new_items else items[0]
        item = (
            _Item("", style_item.prefix, style_item.source, "") if index is None else items[index]
        )
        if new_index is None:
            indent = " " * item.prefix.partition("-")[0].count(" ")
            comments += item.comments_above
            if "#" in item.suffix:
                comments += newline + indent + item.suffix.strip()
            continue
        sentence = new_sentences[new_index]
        if index is None or sentence != old_sentences[index]:
            is_ambiguous = (pool.flow_style and "," in sentence) or item.suffix.startswith(" #")
            item = item._replace(source=format_scalar(sentence, item.source, is_ambiguous))
        if not re.match(NEWLINE, item.prefix):
            item = item._replace(prefix=item.prefix or " " if new_items else items[0].prefix)
        new_items.append(item._replace(comments_above=comments + item.comments_above))
        comments = ""

    pieces, gap = [before], ""
    for position, item in enumerate(new_items, 1):
        comma = "," if pool.flow_style and (has_trailing_comma or position < len(new_items)) else ""
        item_text = item.prefix + item.source + comma
        pieces.append(_append_after_gap(gap + item.comments_above, item_text, newline, pool))
        gap = item.suffix
    return "".join(pieces) + _append_after_gap(gap + comments, after, newline, pool)


def _append_after_gap(gap: str, text: str, newline: str, pool: Any) -> str:
    """Join `gap` and `text`, with a line break if `gap` ends in a comment."""
    if re.search(rf"{COMMENT}\Z", gap) and not re.match(rf"{NEWLINE}|\Z", text):
        gap += newline + " " * pool.start_mark.column
    return gap + text


def _split_pool(text: str, pool: Any) -> tuple[str, list[_Item], str, bool]:
    """Return the text before the items, the items, the text after, and whether a comma trails."""
    line_starts = list_line_starts(text)
    gaps, sources, end = [], [], 0
    for node in pool.value:
        if not node.tag.endswith(":null"):  # a blank item is not a sentence
            start, stop = (
                line_starts[mark.line] + mark.column for mark in (node.start_mark, node.end_mark)
            )
            gaps.append(text[end:start])
            sources.append(text[start:stop].rstrip())
            end = start + len(sources[-1])
    gaps.append(text[end:])
    has_trailing_comma = bool(pool.flow_style and COMMA.match(gaps[-1]))
    if pool.flow_style:
        gaps[1:] = [COMMA.sub(r"\1", gap) for gap in gaps[1:]]

    suffixes = ["", *(ITEM_SUFFIX.match(gap)[0] for gap in gaps[1:])]  # type: ignore[index]
    items = []
    for position, source in enumerate(sources):
        gap = gaps[position].removeprefix(suffixes[position])
        prefix = (FLOW_ITEM_PREFIX if pool.flow_style else BLOCK_ITEM_PREFIX).search(gap)
        split = prefix.start() if prefix else len(gap)
        items.append(_Item(gap[:split], gap[split:], source, suffixes[position + 1]))
    before, items[0] = items[0].comments_above, items[0]._replace(comments_above="")
    return before, items, gaps[-1].removeprefix(suffixes[-1]), has_trailing_comma
