"""The unsaved edits to one bank file."""

from pathlib import Path
from typing import Annotated, Self

from pydantic import AfterValidator, BaseModel

from nova_vad.banks.editing import propagate_aliased_pools, write_categories
from nova_vad.banks.merging import merge_categories
from nova_vad.banks.pools import Categories, normalize_categories, parse_categories
from nova_vad.banks.yaml_source import normalize_text
from nova_vad.errors import NovaError, describe_error
from nova_vad.results.edits import list_bank_edits
from nova_vad.server import bank_file
from nova_vad.utils.files import compute_digest


class Draft(BaseModel, frozen=True):
    """A bank's edited categories, and the text that they were derived from.

    Attributes:
        source: The bank file of the run.
        path: The file that saving writes: `source`, or a copy of it.
        base_text: The last valid text of `path`.
        categories: The edited content. It may be incomplete, such as with an empty pool.
        conflicts: The merge conflicts that the user has not dismissed.
        file_error: Why `path` is not a readable bank, if it is not.
    """

    source: Path
    path: Path
    base_text: str
    categories: Annotated[Categories, AfterValidator(normalize_categories)]
    conflicts: list[str] = []
    file_error: str | None = None

    @classmethod
    def from_text(cls, source: Path, path: Path, text: str) -> Self:
        """Create a draft without edits of the valid bank `text`."""
        categories = parse_categories(normalize_text(text))
        return cls(source=source, path=path, base_text=text, categories=categories)

    @property
    def is_unsaved(self) -> bool:
        """Whether `categories` differs from the file."""
        return self.categories != parse_categories(normalize_text(self.base_text))

    @property
    def version(self) -> str:
        """A digest of the content, which changes with every edit."""
        return compute_digest([self.base_text, self.categories])

    def build_text(self) -> str:
        """Return the file's text with the edits, or raise NovaError if they are invalid."""
        return write_categories(self.base_text, self.categories)

    def list_edits(self) -> list[str]:
        """Return one line per unsaved edit, or the validation error if the edits are invalid."""
        try:
            return list_bank_edits(*map(normalize_text, (self.base_text, self.build_text())))
        except NovaError as error:
            return [str(error)]

    def merge_file(self) -> Self:
        """Return this draft rebased onto the file's current text, or with `file_error` set."""
        try:
            text = bank_file.read_exact_text(self.path)
            file_categories = parse_categories(normalize_text(text), f"The bank {self.path}")
        except (NovaError, OSError) as error:
            return self.model_copy(update={"file_error": describe_error(error)})
        base = parse_categories(normalize_text(self.base_text))
        update = {"base_text": text, "categories": file_categories, "file_error": None}
        return self.model_copy(update=update).merge_edit(base, self.categories)

    def merge_edit(self, base: Categories, edited: Categories) -> Self:
        """Apply an edit that may have started from an older version.

        Args:
            base: The categories that the edit started from.
            edited: The categories after it.

        Returns:
            The draft with the edit, and with any new conflicts.
        """
        categories, conflicts = merge_categories(base, edited, self.categories)
        categories = normalize_categories(categories)
        return self.model_copy(
            update={
                "categories": propagate_aliased_pools(self.base_text, self.categories, categories),
                "conflicts": list(dict.fromkeys(self.conflicts + conflicts)),
            }
        )

    def save(self, as_copy: bool) -> Self:
        """Write the edited text.

        Args:
            as_copy: Write a new file instead of `path`. A shipped bank is always saved as a copy.

        Returns:
            A draft without edits, of the file that was written.

        Raises:
            NovaError: If the edits are invalid, or `path` is invalid, missing or read-only.
        """
        text, path = self.build_text(), self.path
        if as_copy or bank_file.is_shipped(path):
            path = bank_file.save_copy(path, text)
        elif self.file_error:
            raise bank_file.BankSaveError(f"{path} is not a readable bank. Fix it, or save a copy.")
        else:
            bank_file.save_bank(path, self.base_text, text)
        return self.from_text(self.source, path, text)
