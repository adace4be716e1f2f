"""A bank file: sentences that describe each category of anomaly, and normal scenes."""

from collections import Counter
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, model_validator

from nova_vad.banks.sentence_yaml import parse_sentence_yaml
from nova_vad.limits import MAX_BANK_SENTENCES, MAX_CATEGORIES, MAX_SENTENCE_CHARACTERS
from nova_vad.utils.yaml_files import read_text, validate


def _validate_text(text: str) -> str:
    if len(text) > MAX_SENTENCE_CHARACTERS:
        raise ValueError(f"longer than the limit of {MAX_SENTENCE_CHARACTERS:,} characters")
    if not text.strip():
        raise ValueError("this is empty; write something or remove it")
    return " ".join(text.split())


def _drop_blank_items(items: Any) -> Any:
    if items is None:
        return []
    return [item for item in items if item is not None] if isinstance(items, list) else items


def validate_category_names(names: Any) -> Any:
    """Check the number and uniqueness of category names, as a pydantic validator.

    Args:
        names: A list of names, or a dict keyed by them. Other types are left to pydantic.

    Returns:
        `names`, unchanged.

    Raises:
        ValueError: If there are none or too many, or two differ only in case or spacing.
    """
    if not isinstance(names, list | dict):
        return names
    if not names:
        raise ValueError("give at least one category")
    if len(names) > MAX_CATEGORIES:
        raise ValueError(f"{len(names):,} categories exceed the limit of {MAX_CATEGORIES:,}")
    [(name, count)] = Counter(" ".join(str(name).casefold().split()) for name in names).most_common(
        1
    )
    if count > 1:
        raise ValueError(f"the category `{name}` is a duplicate; remove one")
    return names


def _validate_pool(pool: list[str]) -> list[str]:
    if not pool:
        raise ValueError("this pool is empty; write at least one sentence")
    return pool


Text = Annotated[str, AfterValidator(_validate_text)]
Texts = Annotated[list[Text], BeforeValidator(_drop_blank_items)]


class Category(BaseModel, extra="forbid", frozen=True):
    """The two sentence pools of a category, and the actions that its normal pool should avoid."""

    anomaly: Annotated[Texts, AfterValidator(_validate_pool)]
    normal: Texts = []  # `Bank` requires it unless there is a shared list
    confusing_actions: Texts = []


class Bank(BaseModel, extra="forbid", frozen=True):
    """The content of a bank file. Only `categories` and `normal` affect scores.

    `normal` is the shared list, which joins the normal pool of every category.
    """

    footage: Text | None = None
    calm_anchors: Texts = []
    normal: Texts = []
    categories: Annotated[dict[Text, Category], BeforeValidator(validate_category_names)]
    provenance: dict[str, Any] | None = None

    @model_validator(mode="after")
    def _validate_normal_pools(self) -> Self:
        names = [name for name, pools in self.categories.items() if not pools.normal]
        if names and not self.normal:
            raise ValueError(
                f"categories.{names[0]}.normal: this pool is empty; write at least one sentence, "
                "here or in the top-level `normal` list"
            )
        return self

    @model_validator(mode="after")
    def _validate_sentence_count(self) -> Self:
        count = sum(len(pools.anomaly) + len(pools.normal) for pools in self.categories.values())
        count += len(self.normal) * len(self.categories)
        if count > MAX_BANK_SENTENCES:
            remark = "; a shared sentence counts once per category" if self.normal else ""
            raise ValueError(
                f"{count:,} sentences exceed the limit of {MAX_BANK_SENTENCES:,}{remark}"
            )
        return self


def validate_bank(values: object, source: str = "The bank") -> Bank:
    """Convert a dict with the layout of a bank file to a bank.

    Args:
        values: The dict.
        source: The bank's name in error messages.

    Returns:
        The bank, with the whitespace of its sentences normalized.

    Raises:
        NovaError: If a key is invalid or a limit is exceeded.
    """
    return validate(Bank, values, source)


def parse_bank(text: str, source: str = "The bank") -> Bank:
    """Parse the text of a bank file.

    Args:
        text: YAML in which sentences need no quotes.
        source: The bank's name in error messages.

    Returns:
        The validated bank.

    Raises:
        NovaError: If the YAML or the bank is invalid.
    """
    return validate_bank(parse_sentence_yaml(text, source), source)


def read_bank(path: Path) -> Bank:
    """Read a bank file.

    Args:
        path: The file.

    Returns:
        The validated bank.

    Raises:
        NovaError: If the file is unreadable or invalid.
    """
    return parse_bank(read_text(path), f"The bank {path}")
