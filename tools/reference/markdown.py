"""Markdown that renders the same on GitHub and on the site."""

import re
from collections.abc import Iterable, Sequence

CODE_SPAN = re.compile(r"(`[^`]+`)")
# Outside code spans, these would start emphasis or HTML.
EMPHASIS_START = re.compile(r"\*|(?<!\w)_")
HTML_TAG_START = re.compile(r"<(?=[A-Za-z/])")
# Options in running text, which must not be wrapped after a hyphen.
OPTION = re.compile(r"(?<![\w-])--[a-z][a-z-]*")


def escape_text(text: str) -> str:
    """Convert plain text with code spans to Markdown."""
    parts = CODE_SPAN.split(text)
    for index in range(0, len(parts), 2):
        escaped = HTML_TAG_START.sub("&lt;", EMPHASIS_START.sub(r"\\\g<0>", parts[index]))
        parts[index] = OPTION.sub(r"`\g<0>`", escaped)
    return "".join(parts)


def render_code_block(language: str, code: str) -> str:
    """Return a fenced code block."""
    return f"```{language}\n{code}\n```"


def render_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """Return a table, or an empty string if there are no `rows`."""
    lines = [f"| {' | '.join(map(_format_cell, row))} |" for row in rows]
    if not lines:
        return ""
    return "\n".join([f"| {' | '.join(header)} |", "| --- " * len(header) + "|", *lines])


def _format_cell(text: str) -> str:
    return " ".join(text.split()).replace("|", r"\|")
