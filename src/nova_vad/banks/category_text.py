"""Edit the categories and empty pools in the text of a bank file, preserving everything else."""

import json
import re
from typing import Any

from nova_vad.banks.pools import SHARED, Pools
from nova_vad.banks.yaml_source import (
    NEWLINE,
    compose_bank,
    detect_newline,
    format_scalar,
    get_child_nodes,
    get_key_name,
    list_line_starts,
)


class CategoryText:
    """One text, and the positions of its categories. Each method returns an edited text.

    Args:
        text: A valid bank, without a byte order mark.
    """

    def __init__(self, text: str) -> None:
        self._text, self._line_starts = text, list_line_starts(text)
        self._root = compose_bank(text)
        self._mapping = get_child_nodes(self._root)["categories"]
        self._values = list(get_child_nodes(self._mapping).values())
        self._keys = [key for key, _ in self._mapping.value]
        self._names = list(map(get_key_name, self._keys))

    def rename_category(self, name: str, new_name: str) -> str:
        """Replace the key `name` by `new_name`, in the same quotes."""
        key = self._keys[self._names.index(name)]
        start, end = self._get_offset(key.start_mark), self._get_offset(key.end_mark)
        source = format_scalar(new_name, self._text[start:end], self._mapping.flow_style)
        return self._splice(start, end, source)

    def remove_category(self, name: str) -> str:
        """Remove `name`, which is not the only category, with the comments inside it."""
        index = self._names.index(name)
        key = self._keys[index]
        if not self._mapping.flow_style:
            start = self._line_starts[key.start_mark.line]
            return self._splice(start, self._find_block_end(index), "")
        if index + 1 < len(self._keys):
            marks = key.start_mark, self._keys[index + 1].start_mark
        else:
            marks = self._values[index - 1].end_mark, self._values[index].end_mark
        return self._splice(self._get_offset(marks[0]), self._get_offset(marks[1]), "")

    def append_category(self, name: str, pools: Pools) -> str:
        """Add the category `name` after the last one, indented like it."""
        key, value, newline = self._keys[-1], self._values[-1], detect_newline(self._text)
        indent = " " * key.start_mark.column
        if self._mapping.flow_style:
            end = self._get_offset(value.end_mark)
            is_multiline = key.start_mark.line > self._mapping.start_mark.line
            entry = json.dumps({name: pools}, ensure_ascii=False)[1:-1]
            return self._splice(end, end, f",{newline + indent if is_multiline else ' '}{entry}")

        side_indent, item_indent = indent + "  ", indent + "    "
        side_key, pool = value.value[-1]
        if not value.flow_style and side_key.start_mark.column > len(indent):
            side_indent = " " * side_key.start_mark.column
            # The start of an anchored or aliased list is not its first dash.
            has_dash = self._text.startswith("-", self._get_offset(pool.start_mark))
            item_indent = " " * pool.start_mark.column if has_dash else side_indent + "  "
        lines = [f"{indent}{format_scalar(name)}:"]
        for side, sentences in pools.items():
            if sentences:
                lines += [f"{side_indent}{side}:", *_format_items(sentences, item_indent)]
        return self._insert_lines(self._find_block_end(len(self._keys) - 1), lines)

    def fill_normal_pool(self, name: str, sentences: list[str]) -> str:
        """Write the empty or missing normal pool of `name`, which may be `SHARED`."""
        parent = self._root if name == SHARED else self._values[self._names.index(name)]
        pool = get_child_nodes(parent).get("normal")
        keys = {get_key_name(key): key for key, _ in parent.value}
        key = keys.get("normal") or keys["categories" if name == SHARED else "anomaly"]
        indent, flow_list = " " * key.start_mark.column, json.dumps(sentences, ensure_ascii=False)
        items = _format_items(sentences, indent + "  ")
        if pool is None and parent.flow_style:
            start = self._get_offset(key.start_mark)
            return self._splice(start, start, f'"normal": {flow_list}, ')
        if pool is None:
            offset = (
                self._line_starts[key.start_mark.line]
                if name == SHARED
                else self._find_block_end(self._names.index(name))
            )
            return self._insert_lines(offset, [f"{indent}normal:", *items])

        start, end = self._get_offset(pool.start_mark), self._get_offset(pool.end_mark)
        if pool.id == "sequence" and not pool.flow_style:  # it has only blank items
            mark = pool.value[0].start_mark  # follows the first dash
            items = _format_items(sentences, " " * (mark.column - 1))
            return self._insert_lines(self._line_starts[mark.line], items)
        anchor = re.match(r"(&[\w-]+)?", self._text[start:end])[0]  # type: ignore[index]
        if parent.flow_style or start + len(anchor) < end:  # such as `[]` or `null`
            space = "" if start < end and not anchor else " "
            return self._splice(start + len(anchor), end, space + flow_list)
        return self._insert_lines(self._line_starts[pool.end_mark.line + 1], items)

    def _insert_lines(self, offset: int, lines: list[str]) -> str:
        """Insert at `offset`, which is the start of a line or the end of the text."""
        newline = detect_newline(self._text)
        entry = newline.join(lines)
        is_line_start = not offset or re.fullmatch(NEWLINE, self._text[offset - 1])
        return self._splice(offset, offset, entry + newline if is_line_start else newline + entry)

    def _find_block_end(self, index: int) -> int:
        """Return the offset after the last line of a category, before any heading comment."""
        is_last = index + 1 == len(self._keys)
        line = (self._mapping.end_mark if is_last else self._keys[index + 1].start_mark).line
        gap_pattern = re.compile(rf"\s*\Z| {{0,{self._keys[index].start_mark.column}}}#")
        while gap_pattern.match(self._text, self._line_starts[line - 1], self._line_starts[line]):
            line -= 1
        return self._line_starts[line]

    def _get_offset(self, mark: Any) -> int:
        offset: int = self._line_starts[mark.line] + mark.column
        return offset

    def _splice(self, start: int, end: int, replacement: str) -> str:
        return self._text[:start] + replacement + self._text[end:]


def _format_items(sentences: list[str], indent: str) -> list[str]:
    return [f"{indent}- {format_scalar(sentence)}" for sentence in sentences]
