"""Publish generated banks without overwriting the user's edits."""

import hashlib
from pathlib import Path

from nova_vad.utils.files import compute_file_digest, write_text

NO_NA_SUFFIX = "-no-na"


def get_generated_bank_path(dataset: str, number: int, normality_aware: bool = True) -> Path:
    """Return the path of a generated bank.

    Args:
        dataset: The dataset's name.
        number: The bank's number, counted from 1.
        normality_aware: False selects the variant without normality-aware prompts.

    Returns:
        A path relative to the working directory.
    """
    suffix = "" if normality_aware else NO_NA_SUFFIX
    return Path("banks", dataset, f"generated-{number}{suffix}.yaml")


def get_replies_directory(bank_path: Path) -> Path:
    """Return the directory of a generated bank's reply cache.

    Args:
        bank_path: The bank file.

    Returns:
        A directory that no other bank shares. It also records the published digest.
    """
    return bank_path.parent / ".replies" / bank_path.stem


def _get_digests_path(bank_path: Path) -> Path:
    return get_replies_directory(bank_path) / "published.sha256"


def get_edit_digest(bank_path: Path) -> str | None:
    """Detect whether the user has edited a generated bank.

    Args:
        bank_path: The bank file.

    Returns:
        The edited file's digest, or None if the file is missing or unchanged since publication.
    """
    if not bank_path.exists():
        return None
    digest, digests_path = compute_file_digest(bank_path), _get_digests_path(bank_path)
    return None if digests_path.exists() and digest in digests_path.read_text().split() else digest


def publish_bank(bank_path: Path, text: str) -> str | None:
    """Write a generated bank, unless the user has edited the existing file.

    Args:
        bank_path: The bank file.
        text: Its new content.

    Returns:
        The digest of `text`, or None if nothing was written.

    Raises:
        OSError: If the bank or its digest cannot be written.
    """
    if get_edit_digest(bank_path):
        return None
    digest = hashlib.sha256(text.encode()).hexdigest()
    # Record both digests during the replacement, so that a kill cannot make either look edited.
    previous_digest = compute_file_digest(bank_path) if bank_path.exists() else ""
    write_text(_get_digests_path(bank_path), f"{digest} {previous_digest}")
    write_text(bank_path, text)
    write_text(_get_digests_path(bank_path), digest)
    return digest
