"""A domain file: the kind of footage, and what to detect in it."""

from pathlib import Path
from typing import Annotated, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, model_validator

from nova_vad.banks.bank import Text, Texts, validate_category_names
from nova_vad.banks.sentence_yaml import parse_sentence_yaml
from nova_vad.utils.yaml_files import read_text, validate

Subjects = Annotated[
    Texts, BeforeValidator(lambda value: [value] if isinstance(value, str) else value)
]
BLANK_AS_EMPTY_DICT = BeforeValidator(lambda value: {} if value is None else value)


class Examples(BaseModel, extra="forbid", frozen=True):
    """Sentences that show the LLM the expected style."""

    anomaly: Texts = []
    normal: Texts = []


class Domain(BaseModel, extra="forbid", frozen=True):
    """The content of a domain file. `subjects` maps categories to suitable actors or objects."""

    footage: Text
    categories: Annotated[Texts, AfterValidator(validate_category_names)]
    subjects: Annotated[dict[Text, Subjects], BLANK_AS_EMPTY_DICT] = {}
    examples: Annotated[Examples, BLANK_AS_EMPTY_DICT] = Examples()

    @model_validator(mode="after")
    def _validate_subject_keys(self) -> Self:
        if unknown_names := [name for name in self.subjects if name not in self.categories]:
            raise ValueError(
                f"`subjects` names {', '.join(unknown_names)}, which `categories` does not"
            )
        return self


def read_domain(path: Path) -> Domain:
    """Read a domain file.

    Args:
        path: The file.

    Returns:
        The validated domain.

    Raises:
        NovaError: If the file is unreadable or invalid.
    """
    source = f"The domain {path}"
    return validate(Domain, parse_sentence_yaml(read_text(path), source), source)
