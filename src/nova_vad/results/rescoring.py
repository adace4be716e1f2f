"""What `Results.rescore` changes: the bank, NOVA's parameters and the user's function."""

import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any, Literal

from nova_vad.errors import NovaError
from nova_vad.results.run_scorer import RunScorer
from nova_vad.scoring.detectors import Detector
from nova_vad.scoring.encoded_bank import (
    BankInput,
    EncodedBank,
    encode_bank_input,
    encode_bank_text,
)
from nova_vad.scoring.user_code import load_function
from nova_vad.scoring.user_methods import UserMethod
from nova_vad.settings import BUILT_IN_METHODS, FunctionReference, Method, Number, SettingsSection
from nova_vad.utils.yaml_files import validate

FunctionInput = Callable[..., Any] | str
# The stages whose outputs `rescore` takes from the run.
FIXED_STAGES = ("sample", "generate_bank", "refine_bank")


class _Options(SettingsSection):
    gate: bool | None = None
    smooth: bool | None = None
    threshold: Number | None = None


def override_scorer(
    current: RunScorer,
    bank: BankInput | EncodedBank | None,
    method: Method | Mapping[str, Any] | None,
    transform: FunctionInput | None,
    score: FunctionInput | None,
    parameters: Mapping[str, Any] | None,
    options: Mapping[str, object],
) -> RunScorer:
    """Apply the arguments of `Results.rescore` to `current`. `options` holds the last three.

    Raises:
        NovaError: If an argument is invalid, or a function is needed and missing.
    """
    run, valid_options = current.run, validate(_Options, options, "The request")
    steps = valid_options.model_dump(include={"gate", "smooth"}, exclude_none=True)
    method = _override_method(current.method, method)
    user_method = _override_user_method(
        current.detector, current.user_method, transform, score, parameters, steps
    )
    if bank is None:
        bank = current.bank
        if method.get_stage_values("encode_bank") != current.method.get_stage_values("encode_bank"):
            bank = encode_bank_text(bank.text, bank.name, run.encoder, method)
    elif not isinstance(bank, EncodedBank):
        bank = encode_bank_input(bank, run.encoder, method, current.bank.name)
    detector = current.detector._replace(bank=bank.name)
    if user_method and (transform is not None or score is not None):
        detector = Detector(bank.name, user_method.name, user_method.kind)
    if valid_options.threshold is not None:
        detector = detector._replace(threshold=valid_options.threshold)
    return RunScorer(run, bank.share_pools(current.bank), detector, method, user_method, current)


def _override_method(current: Method, changes: Method | Mapping[str, Any] | None) -> Method:
    """Apply the parameters that `changes` sets explicitly."""
    if isinstance(changes, Method):
        changes = changes.model_dump(exclude_unset=True)
    if not isinstance(changes, Mapping | None):
        raise NovaError(
            f"`method` must be a nova_vad.Method or a dict, not {type(changes).__name__}. "
            "Pass a function as `transform` or `score`."
        )
    method = Method(**{**current.model_dump(), **(changes or {})})
    for stage in FIXED_STAGES:
        for name, value in current.get_stage_values(stage).items():
            if getattr(method, name) != value:
                raise NovaError(
                    f"`rescore` cannot change `{name}` from {value}, because it reads the run's "
                    "samples and bank. Set it in the config, or in `detect`, and run again."
                )
    return method


def _override_user_method(
    detector: Detector,
    current: UserMethod | None,
    transform: FunctionInput | None,
    score: FunctionInput | None,
    parameters: Mapping[str, Any] | None,
    steps: Mapping[str, bool],
) -> UserMethod | None:
    """`current` is None for NOVA and for saved results. `steps` holds `gate` and `smooth`."""
    if transform is not None and score is not None:
        raise NovaError("Pass either `transform` or `score`, not both.")
    if not isinstance(parameters, Mapping | None):
        raise NovaError(f"`parameters` must be a dict, not {type(parameters).__name__}.")
    user_method = current
    if transform is not None or score is not None:
        kind: Literal["transform", "score"] = "score" if transform is None else "transform"
        name, function = _resolve_function(kind, score if transform is None else transform)
        user_method = UserMethod(name, kind, function, parameters or {})
    elif current:
        user_method = current.with_parameters(parameters or {})
    elif detector.kind not in (None, "reference"):
        raise NovaError(
            f"Opening results never runs the code of the method {detector.method}. Pass a "
            "function to `rescore` as `transform` or `score`, with its `parameters`."
        )
    elif parameters:
        raise NovaError("`parameters` needs a `transform` or a `score`. NOVA's go in `method`.")
    if steps and not (user_method and user_method.kind == "score"):
        raise NovaError("`gate` and `smooth` apply only to a `score` function.")
    if user_method is None:
        return None
    gate, smooth = steps.get("gate", user_method.gate), steps.get("smooth", user_method.smooth)
    return replace(user_method, gate=gate, smooth=smooth)


def _resolve_function(kind: str, value: object) -> tuple[str, Callable[..., Any]]:
    if callable(value):
        name = re.sub("[<>]", "", getattr(value, "__name__", kind))
        return kind if name in BUILT_IN_METHODS else name, value
    try:
        reference = FunctionReference.parse(str(value))
    except ValueError as error:
        raise NovaError(f"`{kind}` is not a function: {error}.") from None
    return reference.name, load_function(reference, reference.name)
