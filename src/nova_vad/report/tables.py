"""Format tables as Markdown and LaTeX, with all text escaped."""

import re
from collections.abc import Sequence

from nova_vad.report.sections import Table

_LATEX_ESCAPES = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        # After `\\`, LaTeX would parse these as options of the line break.
        "[": "{[}",
        "]": "{]}",
        "*": "{*}",
        "±": r"$\pm$",
        "−": "$-$",
        "Δ": r"$\Delta$",
    }
)


def escape_latex(text: str) -> str:
    """Escape text for LaTeX.

    Args:
        text: Any text.

    Returns:
        One line in which special characters and repeated hyphens are literal.
    """
    return re.sub(r"-(?=-)", "-{}", " ".join(text.split()).translate(_LATEX_ESCAPES))


def escape_markdown(text: str) -> str:
    """Escape text for Markdown.

    Args:
        text: Any text.

    Returns:
        One line in which markup characters are literal.
    """
    return re.sub(r"[\\`*_\[\]<>|&~$#]", r"\\\g<0>", " ".join(text.split()))


def format_markdown(tables: Sequence[Table], notes: Sequence[str]) -> str:
    """Format tables as Markdown.

    Args:
        tables: The tables, each preceded by its caption.
        notes: Paragraphs that follow the tables.

    Returns:
        The document's text.
    """
    blocks = []
    for table in tables:
        lines = [table.columns, ["---"] * len(table.columns), *table.rows]
        blocks.append(escape_markdown(table.caption))
        blocks.append("\n".join(f"| {' | '.join(map(escape_markdown, row))} |" for row in lines))
    return "\n\n".join([*blocks, *map(escape_markdown, notes)]) + "\n"


def format_latex(tables: Sequence[Table], notes: Sequence[str]) -> str:
    """Format tables as LaTeX floats.

    Args:
        tables: The tables. Those wider than the line are scaled down, which needs graphicx.
        notes: Comments that precede the tables.

    Returns:
        The text of a file to be included in a document.
    """
    lines = [f"% {' '.join(note.split())}" for note in notes]
    for table in tables:
        header, *rows = (
            " & ".join(map(escape_latex, row)) + r" \\" for row in [table.columns, *table.rows]
        )
        alignments = ("l" * table.label_column_count).ljust(len(table.columns), "r")
        lines += [
            r"\begin{table}",
            r"\centering\footnotesize",
            rf"\caption{{{escape_latex(table.caption)}}}",
            r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
            rf"\begin{{tabular}}{{{alignments}}}",
            r"\hline",
            header,
            r"\hline",
            *rows,
            r"\hline",
            r"\end{tabular}}",
            r"\end{table}",
        ]
    return "\n".join(lines) + "\n"
