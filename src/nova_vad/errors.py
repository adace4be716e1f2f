"""Exceptions whose messages are shown to users, and their formatting."""

import errno
from collections.abc import Iterable

MAX_LISTED_ITEMS = 50


class NovaError(Exception):
    """An error that the user can fix. The message names the cause and the remedy."""


class UnexpectedError(NovaError):
    """A failure whose cause is recorded only in a log."""


def describe_error(error: NovaError | OSError) -> str:
    """Format an exception for display without a traceback.

    Args:
        error: The exception to report.

    Returns:
        The message, with the path and a remedy if a disk is full, read-only or inaccessible.
    """
    if not isinstance(error, OSError):
        return str(error)
    if error.errno in (errno.ENOSPC, errno.EDQUOT):
        location = f" at {error.filename}" if error.filename else ""
        return f"The disk or quota is full{location}. Make room, then run the same command again."
    if error.filename and error.errno == errno.EROFS:
        return f"Cannot write {error.filename}: {error.strerror}. Choose a writable directory."
    if error.filename and isinstance(error, PermissionError):
        return (
            f"Cannot access {error.filename}: {error.strerror}. "
            "Check the permissions of that path and its directory."
        )
    return str(error)


def format_bullet_list(items: Iterable[object]) -> str:
    """Format items as an indented list.

    Args:
        items: The items. Those after the first `MAX_LISTED_ITEMS` are only counted.

    Returns:
        One line per item, without a trailing newline.
    """
    lines = [f"  - {item}" for item in items]
    if len(lines) > MAX_LISTED_ITEMS:
        lines[MAX_LISTED_ITEMS:] = [f"  ... and {len(lines) - MAX_LISTED_ITEMS} more"]
    return "\n".join(lines)
