"""The parts of a page: plain text, tables of text, and figures."""

import base64
import re
import struct
from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True)
class Table:
    """A captioned table of formatted cells."""

    caption: str
    columns: list[str]
    rows: list[list[str]]
    bank: str | None = None  # if set, cells in the column "Video" link to that video and bank
    # If set, each row's bank and time in seconds, to which its cell in that column links instead.
    link_targets: list[tuple[str, float]] | None = None
    label_column_count: int = 1  # the leading columns, which LaTeX aligns to the left


@dataclass(frozen=True)
class Figure:
    """A captioned PNG image."""

    caption: str
    png: str  # in base64, so that the page is self-contained

    @classmethod
    def from_png(cls, caption: str, path: Path) -> Figure:
        """Read a figure from a file.

        Args:
            caption: The caption, also used as alternative text.
            path: A PNG file.

        Returns:
            The figure with the file's content embedded.
        """
        return cls(caption, base64.b64encode(path.read_bytes()).decode())

    @property
    def size(self) -> tuple[int, ...]:
        """Width and height from the PNG header, so that the layout does not shift on load."""
        return struct.unpack(">II", base64.b64decode(self.png[:32])[16:])


@dataclass(frozen=True)
class Section:
    """A titled part of a page. Its text is unescaped; each output format escapes it."""

    title: str
    notes: list[str] = field(default_factory=list)
    tables: list[Table] = field(default_factory=list)
    figures: list[Figure] = field(default_factory=list)
    texts: dict[str, str] = field(default_factory=dict)  # collapsed text blocks by caption

    @property
    def anchor(self) -> str:
        """The URL fragment of the section."""
        return re.sub(r"\W+", "-", self.title.lower())
