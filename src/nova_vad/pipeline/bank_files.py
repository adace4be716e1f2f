"""The bank files of a dataset: listed, generated or shipped."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from nova_vad.banks.publishing import get_edit_digest, get_generated_bank_path
from nova_vad.errors import NovaError
from nova_vad.resources import SHIPPED_DOMAINS, get_shipped_bank_path
from nova_vad.settings import PLAIN_NAME, DatasetSettings
from nova_vad.utils.files import compute_digest
from nova_vad.utils.yaml_files import read_text

MAX_BANK_NAME_BYTES = 200  # the names of several files are derived from it


@dataclass(frozen=True)
class BankFile:
    """A bank's file. A generated one may not exist yet."""

    path: Path
    is_generated: bool = False

    @property
    def name(self) -> str:
        """The name under which its results appear."""
        return self.path.stem

    @property
    def id(self) -> str:
        """The value of the `{bank}` wildcard, which cannot hold every file name."""
        is_plain = re.fullmatch(PLAIN_NAME, self.name)
        return self.name if is_plain else f".{compute_digest(self.name)}"

    @cached_property
    def user_text(self) -> str | None:
        """The text that the user wrote or edited; None for a generated bank without edits.

        It is read once, so that a job encodes the text that its key describes.
        """
        if self.is_generated and not get_edit_digest(self.path):
            return None
        return read_text(self.path)


def list_bank_files(
    dataset_name: str, settings: DatasetSettings, normality_aware: bool
) -> list[BankFile]:
    """List a dataset's banks with NA, or their counterparts without.

    Returns:
        The listed banks and then the generated ones or, if there are none, the shipped bank.
    """
    listed_paths = settings.banks if normality_aware else settings.banks_without_na
    banks = [BankFile(path) for path in listed_paths] + [
        BankFile(get_generated_bank_path(dataset_name, number, normality_aware), is_generated=True)
        for number in range(1, settings.generate + 1)
    ]
    if not banks and not settings.banks and settings.domain in SHIPPED_DOMAINS:
        return [BankFile(get_shipped_bank_path(settings.domain, normality_aware))]
    return banks


def index_banks(dataset_name: str, banks: Iterable[BankFile]) -> dict[str, BankFile]:
    """Map each bank's id to the bank.

    Raises:
        NovaError: A bank's name cannot be part of a file name, or two banks have the same name.
    """
    banks_by_id: dict[str, BankFile] = {}
    for bank in banks:
        if bank.name.startswith(".") or len(bank.name.encode()) > MAX_BANK_NAME_BYTES:
            raise NovaError(
                f"Results are named after their bank, so rename {bank.path}: its name must "
                f"not start with a dot, nor be longer than {MAX_BANK_NAME_BYTES} bytes."
            )
        if banks_by_id.setdefault(bank.id, bank) is not bank:
            raise NovaError(
                f"Dataset {dataset_name}: the banks {banks_by_id[bank.id].path} and {bank.path} "
                f"are both named {bank.name!r}. Rename or remove one."
            )
    return banks_by_id
