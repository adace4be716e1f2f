"""The one option of the default profile that depends on the user's Snakefile."""

import argparse
import re
from pathlib import Path

DEFAULT_SNAKEFILES = ("Snakefile", "snakefile", "workflow/Snakefile", "workflow/snakefile")
SHADOW = re.compile(r"^\s+shadow\s*:", re.MULTILINE)
INCLUSION = re.compile(r"^\s*(?:include|snakefile)\s*:\s*(.+)", re.MULTILINE)
STRING_LITERAL = re.compile(r"""(["'])([^"']+)\1\s*,?\s*(?:#.*)?""")


def can_share_process() -> bool:
    """Whether `run` blocks can be threads of Snakemake's process, which saves a second each.

    With threads forced, a `shadow` job changes the working directory of Snakemake and of every
    other job. The profile is read before the rules are, so their text is searched instead.

    Returns:
        False if a Snakefile that may be run has a `shadow` rule, or includes a file that cannot be
        determined without running it.
    """
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    parser.add_argument("-s", "--snakefile")
    snakefile = parser.parse_known_args()[0].snakefile
    paths = map(Path, [snakefile] if snakefile else DEFAULT_SNAKEFILES)
    return not any(_may_have_shadow_rule(path, set()) for path in paths if path.is_file())


def _may_have_shadow_rule(path: Path, visited: set[Path]) -> bool:
    if path.resolve() in visited:
        return False
    visited.add(path.resolve())
    if not path.is_file():
        return True
    text = path.read_text(encoding="utf-8", errors="replace")
    for expression in INCLUSION.findall(text):
        if literal := STRING_LITERAL.fullmatch(expression):
            if _may_have_shadow_rule(path.parent / literal[2], visited):
                return True
        elif expression.strip() not in ("str(SNAKEFILE)", "SNAKEFILE"):  # our own
            return True
    return bool(SHADOW.search(text))
