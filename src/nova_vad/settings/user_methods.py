"""The entries of the section `methods`."""

import re
from pathlib import Path
from typing import Annotated, Literal, NamedTuple, Self

from pydantic import AfterValidator, JsonValue, model_validator

from nova_vad.settings.base import (
    Count,
    Number,
    SettingsSection,
    UserPath,
    define_setting,
)

METHOD_NAME = r"[A-Za-z0-9_][A-Za-z0-9_.-]{0,39}"
NUMBER_TEXT = r"[-+]?((0|[1-9]\d{0,39})(\.\d*)?|\.\d+)([eE][-+]?\d\d?)?"  # not 007, a name
NOVA = "nova"
REFERENCE = "reference"
BUILT_IN_METHODS = (NOVA, REFERENCE)
MethodKind = Literal["transform", "score", "scores"]


class FunctionReference(NamedTuple):
    """The two parts of `FILE.py:FUNCTION`."""

    path: Path
    name: str

    @classmethod
    def parse(cls, text: str) -> Self:
        """Split `text`, or raise a ValueError if it has another form."""
        path, _, name = text.rpartition(":")
        if not (path.endswith(".py") and name.isidentifier()):
            raise ValueError(f"expected FILE.py:FUNCTION, but found {text!r}")
        return cls(Path(path).expanduser(), name)


def _check_function_reference(text: str) -> str:
    FunctionReference.parse(text)
    return text


def parse_numbers(value: JsonValue) -> JsonValue:
    """Convert each string that spells a number, since `read_yaml` leaves numbers as text."""
    if isinstance(value, dict):
        return {key: parse_numbers(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(parse_numbers, value))
    if not (isinstance(value, str) and re.fullmatch(NUMBER_TEXT, value, re.ASCII)):
        return value
    return int(value) if value.lstrip("+-").isdigit() else float(value)


FunctionText = Annotated[str, AfterValidator(_check_function_reference)]


class MethodSettings(SettingsSection):
    """A method of your own. It has exactly one of `transform`, `score` and `scores`."""

    transform: FunctionText | None = define_setting(
        None,
        None,
        "`FILE.py:FUNCTION`, which returns new samples for NOVA's steps. The file may have up to "
        "4 MiB.",
    )
    score: FunctionText | None = define_setting(
        None, None, "`FILE.py:FUNCTION`, which returns one score per sample or per frame."
    )
    scores: UserPath | None = define_setting(
        None,
        None,
        "A file of finished scores, which a rule of your own may write. `{dataset}` stands for "
        "the dataset's name. To calibrate, it must hold the calibration videos too.",
    )
    parameters: Annotated[dict[str, JsonValue], AfterValidator(parse_numbers)] = define_setting(
        None,
        {},
        "The function's keyword arguments. A value that spells a number is passed as one, even in "
        "quotes. They appear on the page and in the history, so keep secrets out of them.",
    )
    gate: bool = define_setting(None, True, "Whether a `score` is multiplied by the motion gate.")
    smooth: bool = define_setting(None, True, "Whether a `score` is smoothed.")
    stride: Count = define_setting(None, 1, "The frames per score of `scores`.")
    threshold: Number | None = define_setting(
        None,
        None,
        "The score at which an event of `score` or `scores` begins. Default: `events.threshold`, "
        "else one calibrated on `events.calibrate`, else there are no events.",
    )

    @property
    def kind(self) -> MethodKind:
        """Which of `transform`, `score` and `scores` is set."""
        return "transform" if self.transform else "score" if self.score else "scores"

    @property
    def function(self) -> FunctionReference | None:
        """The file and name of the function, or None for `scores`."""
        text = self.transform or self.score
        return FunctionReference.parse(text) if text else None

    @model_validator(mode="after")
    def _check_keys_of_kind(self) -> Self:
        if [self.transform, self.score, self.scores].count(None) != 2:
            raise ValueError("give exactly one of `transform`, `score` and `scores`")
        allowed_keys = {
            "transform": ["parameters"],
            "score": ["parameters", "gate", "smooth", "threshold"],
            "scores": ["stride", "threshold"],
        }[self.kind]
        for key in self.model_dump(exclude_defaults=True, exclude={self.kind, *allowed_keys}):
            raise ValueError(f"`{self.kind}` takes {', '.join(allowed_keys)}, but not `{key}`")
        return self
