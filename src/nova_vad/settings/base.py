"""The base class of the config's sections, and the types of their values."""

from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator


def _wrap_in_list(value: object) -> object:
    return value if isinstance(value, list | tuple) else [value]


def reject_boolean(value: object) -> object:
    """Return `value`, or raise a ValueError for a boolean, which pydantic takes for a number."""
    if isinstance(value, bool):
        raise ValueError("give a number, not true or false")
    return value


UserPath = Annotated[Path, AfterValidator(Path.expanduser)]
Paths = Annotated[tuple[UserPath, ...], BeforeValidator(_wrap_in_list)]
Names = Annotated[tuple[str, ...], BeforeValidator(_wrap_in_list)]
Count = Annotated[int, BeforeValidator(reject_boolean), Field(ge=1, le=10_000)]
Number = Annotated[float, BeforeValidator(reject_boolean), Field(allow_inf_nan=False)]

# The first rule that reads a setting. When the setting changes, that rule and all after it rerun.
Stage = Literal[
    "fetch_encoder", "embed", "sample", "generate_bank", "refine_bank", "encode_bank", "match",
    "score", "postprocess", "events", "metrics", "sweeps", "analyses",
]  # fmt: skip


def define_setting(stage: Stage | None, default: Any, description: str, **limits: Any) -> Any:
    """Declare a config key.

    Args:
        stage: The first stage that reads it, or None if it only selects files or changes no result.
        default: Its default value.
        description: Its text in the generated reference, with `code spans` and no links.
        **limits: Constraints for pydantic's `Field`.

    Returns:
        The pydantic field.
    """
    return Field(default, description=description, json_schema_extra={"stage": stage}, **limits)


class SettingsSection(BaseModel):
    """A section of the config."""

    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _drop_blank_values(cls, values: Any) -> Any:
        if not isinstance(values, dict):
            return values
        fields = cls.model_fields
        return {key: item for key, item in values.items() if item is not None or key not in fields}

    def get_stage_values(self, stage: str) -> dict[str, Any]:
        """Return the JSON values of the keys that declare `stage` in `define_setting`."""
        fields: dict[str, Any] = type(self).model_fields
        keys = {key for key, field in fields.items() if field.json_schema_extra["stage"] == stage}
        return self.model_dump(mode="json", include=keys)
