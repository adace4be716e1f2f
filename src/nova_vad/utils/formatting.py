"""Formatting for messages."""


def format_count(count: int, noun: str) -> str:
    """Format `count` and `noun`, which takes an s unless `count` is 1."""
    return f"{count:,} {noun}{'s' * (count != 1)}"
