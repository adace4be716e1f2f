"""The file that a bank's edits are saved to."""

import os
import shutil
from contextlib import suppress
from itertools import count
from pathlib import Path

from nova_vad.errors import NovaError
from nova_vad.resources import SHIPPED_DOMAINS, get_shipped_bank_path
from nova_vad.utils.files import write_atomically
from nova_vad.utils.yaml_files import read_text


class BankSaveError(NovaError):
    """The file must not be overwritten. The edit can still be saved as a copy."""


def read_exact_text(path: Path) -> str:
    """Read a bank file without normalizing it.

    Args:
        path: The bank file.

    Returns:
        The text with its line endings and byte order mark.

    Raises:
        NovaError: If the file is missing, too large or not UTF-8.
    """
    read_text(path)  # raises a descriptive error if the file is missing, too large or not UTF-8
    return path.read_bytes().decode()


def is_shipped(path: Path) -> bool:
    """Check whether a bank file is part of the nova-vad installation.

    Args:
        path: The bank file, or a symlink to it.

    Returns:
        True for a shipped bank, which must not be modified.
    """
    shipped_paths = (
        get_shipped_bank_path(domain, normality_aware)
        for domain in SHIPPED_DOMAINS
        for normality_aware in (True, False)
    )
    return path.resolve() in map(Path.resolve, shipped_paths)


def save_bank(path: Path, expected_text: str, text: str) -> None:
    """Replace a bank file's text atomically, preserving its permissions and symlinks.

    Args:
        path: The bank file.
        expected_text: The text that the file must still have.
        text: The new text.

    Raises:
        BankSaveError: If the file is missing, read-only or differs from `expected_text`.
    """
    target = path.resolve()
    if not target.is_file():
        raise BankSaveError(f"The bank file {path} no longer exists. Save a copy.")
    if not (os.access(target, os.W_OK) and os.access(target.parent, os.W_OK)):
        raise BankSaveError(
            f"No write permission for the bank file {path} or its directory. Save a copy."
        )
    with write_atomically(target) as temporary, temporary.open("wb") as file:
        with suppress(PermissionError):
            os.chown(temporary, -1, target.stat().st_gid)
        shutil.copystat(target, temporary)
        file.write(text.encode())
        file.flush()
        os.fsync(file.fileno())  # first, to minimize the time between the check and the rename
        if target.read_bytes() != expected_text.encode():
            raise BankSaveError(f"{path} was changed elsewhere during the save. Save again.")


def save_copy(path: Path, text: str) -> Path:
    """Write a bank to a new file in the working directory.

    Args:
        path: The original file, which gives the copy its name.
        text: The text to write.

    Returns:
        The absolute path `<name>-edited.yaml`, numbered if that file exists.
    """
    for number in count(1):
        suffix = f"-{number}" * (number > 1)
        copy_path = Path(f"{path.stem.removesuffix('-edited')}-edited{suffix}.yaml").absolute()
        with suppress(FileExistsError), copy_path.open("xb") as file:
            file.write(text.encode())
            file.flush()
            os.fsync(file.fileno())  # the caller deletes the draft next
            break
    return copy_path
