"""Formatting shared by the error messages about videos, labels and scores."""

import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from nova_vad.errors import format_bullet_list

MAX_SUBJECTS_PER_CAUSE = 5
# A Path retains one of the two slashes.
_URL = re.compile(r"(^|/)[a-z][a-z0-9+]+:/", re.IGNORECASE)


def format_by_cause(problems: Iterable[tuple[str, str]]) -> str:
    """Group problems by their cause.

    Args:
        problems: (subject, cause) pairs.

    Returns:
        A bullet list with one line per cause, which names its first subjects.
    """
    subjects_by_cause = defaultdict(list)
    for subject, cause in problems:
        subjects_by_cause[cause].append(subject)
    return format_bullet_list(
        f"{format_subjects(subjects)}: {cause}" for cause, subjects in subjects_by_cause.items()
    )


def format_subjects(subjects: list[str]) -> str:
    """Join a list for a message.

    Args:
        subjects: The items to name.

    Returns:
        The first `MAX_SUBJECTS_PER_CAUSE` items, and the count of the rest.
    """
    omitted_count = len(subjects) - MAX_SUBJECTS_PER_CAUSE
    suffix = f" and {omitted_count:,} more" if omitted_count > 0 else ""
    return ", ".join(subjects[:MAX_SUBJECTS_PER_CAUSE]) + suffix


def format_normal_labels(labels: Iterable[str]) -> str:
    """Format the summary line about normal labels.

    Args:
        labels: The labels that were counted as normal.

    Returns:
        One sentence.
    """
    quoted = [repr(label) for label in sorted(set(labels))]
    return f"Labels counted as normal: {format_subjects(quoted) or 'none'}."


def describe_missing_path(path: Path) -> str:
    """Explain why a path does not exist.

    Args:
        path: The path as the user provided it.

    Returns:
        The cause and the remedy, to follow a colon.
    """
    if _URL.search(str(path)):
        return "it is a URL, and only files are read. Download or record it first."
    return "No such file or directory. A relative path starts at the working directory."
