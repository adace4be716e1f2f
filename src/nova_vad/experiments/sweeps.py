"""Plan sweeps and grids of the parameters of NOVA and of users' methods."""

import itertools
import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from pydantic import ValidationError

from nova_vad.errors import NovaError
from nova_vad.experiments.variants import Comparison, Variant, list_transforms
from nova_vad.settings import NOVA, Method, MethodSettings, parse_numbers

BANK_PARAMETERS = {*Method().get_stage_values("refine_bank"), "calm_anchors"}
PARAMETERS_BY_SWITCH = {
    "visual_anchor": ("warmup_samples", "anchor_temperature", "anchor_weight"),
    "motion_stabilization": ("window", "motion_distance", "motion_threshold", "gate_slope"),
}
MAX_SWEPT_VALUES = 200

# The values of each parameter. A parameter of a user's method is named `<method>.<parameter>`.
SweptValues = Mapping[str, Sequence[Any]]


def get_paper_sweeps(method: Method, smallest_pool: int) -> dict[str, list[Any]]:
    """Select the values of the paper's sweeps of M and N that the banks and the method allow.

    Args:
        method: The configured method.
        smallest_pool: The minimum number of sentences in any pool.

    Returns:
        The values to sweep, by parameter.

    Raises:
        NovaError: If no value remains.
    """
    sweeps = {
        "sentences_per_side": [size for size in (10, 20, 40, 100) if size <= smallest_pool],
        "warmup_samples": [8, 16, 24, 32, 48, 64] if method.visual_anchor else [],
    }
    if not any(sweeps.values()):
        raise NovaError("There is nothing to sweep. List values under `experiments.sweeps`.")
    return {parameter: values for parameter, values in sweeps.items() if values}


def plan_sweeps(
    method: Method,
    sweeps: SweptValues,
    grids: Sequence[SweptValues],
    user_methods: Mapping[str, MethodSettings],
) -> list[Comparison]:
    """List the tables of the target `sweeps`.

    Args:
        method: NOVA's configured parameters.
        sweeps: Parameters to vary one at a time.
        grids: Pairs of parameters to vary in all combinations.
        user_methods: The config key `methods`.

    Returns:
        A comparison for each sweep or grid and each method that it applies to. One that names a
        method's parameter applies to that method, and any other to NOVA and every `transform`.

    Raises:
        NovaError: If a parameter or a value is invalid, or there are too many values.
    """
    for grid in grids:
        if len(grid) != 2:
            raise NovaError(
                f"experiments.grids: a grid has two parameters, but one has {len(grid)}: "
                f"{', '.join(grid)}. Put a single parameter under `experiments.sweeps`."
            )
    requests: list[tuple[str, SweptValues]] = [
        *(("experiments.sweeps", {name: values}) for name, values in sweeps.items()),
        *(("experiments.grids", grid) for grid in grids),
    ]
    comparisons = []
    for section, axes in requests:
        for parameter in axes:
            _check_parameter(method, user_methods, parameter, f"{section}.{parameter}")
        key = f"{section}.{' by '.join(axes)}"
        if not 1 <= (value_count := math.prod(map(len, axes.values()))) <= MAX_SWEPT_VALUES:
            raise NovaError(f"{key} has {value_count} values. List 1 to {MAX_SWEPT_VALUES}.")
        method_names = [name for name in dict.fromkeys(map(get_method_name, axes)) if name]
        if len(method_names) > 1:
            raise NovaError(f"{key}: a grid cannot vary the parameters of two methods.")
        for name in method_names or [NOVA, *list_transforms(user_methods)]:
            configured = Variant("as configured", method).with_method(name, user_methods)
            points = [
                _build_variant(configured, dict(zip(axes, values, strict=True)), section)
                for values in itertools.product(*axes.values())
            ]
            comparisons.append(Comparison([configured, *points], tuple(axes)))
    return comparisons


def get_method_name(parameter: str) -> str:
    """Return the user's method that a swept parameter belongs to, or "" if it is NOVA's."""
    return parameter.rpartition(".")[0]


def _build_variant(variant: Variant, values: Mapping[str, Any], section: str) -> Variant:
    """Return `variant` with `values` for the swept parameters."""
    labels = []
    for parameter, raw_value in values.items():
        try:
            variant, value = _set_parameter(variant, parameter, raw_value)
        except (TypeError, ValueError) as error:
            cause = error.errors()[0]["msg"] if isinstance(error, ValidationError) else error
            raise NovaError(f"{section}.{parameter}: {raw_value!r} is invalid. {cause}.") from None
        is_float = isinstance(value, float)
        labels.append(f"{value:.10g}" if is_float else json.dumps(value, ensure_ascii=False))
    return replace(variant, label=", ".join(labels), value_labels=tuple(labels), swept_value=value)


def _set_parameter(variant: Variant, parameter: str, raw_value: Any) -> tuple[Variant, Any]:
    """Return the changed variant, and the value after its conversion."""
    if get_method_name(parameter):
        value = parse_numbers(raw_value)
        json.dumps(value, allow_nan=False)  # raises for a value that cannot be passed to the job
        parameters = variant.user_parameters | {parameter.rpartition(".")[2]: value}
        return replace(variant, parameters_json=json.dumps(parameters)), value
    changed = Method.model_validate(variant.method.model_dump() | {parameter: raw_value})
    if parameter == "sentences_per_side":
        count = changed.sentences_per_side
        return replace(variant, first_sentences=count), count
    return replace(variant, method=changed), getattr(changed, parameter)


def _check_parameter(
    method: Method, user_methods: Mapping[str, MethodSettings], parameter: str, key: str
) -> None:
    functions = {name: settings for name, settings in user_methods.items() if settings.function}
    if method_name := get_method_name(parameter):
        # The function may have a default for it, so only running its file can check the parameter.
        if method_name not in functions:
            choices = f" Choose from {', '.join(functions)}." if functions else ""
            raise NovaError(
                f"{key}: `methods` has no `transform` or `score` named {method_name}.{choices}"
            )
        return
    if parameter in BANK_PARAMETERS:
        raise NovaError(
            f"{key}: this parameter changes how the LLM writes a bank, and a sweep only "
            f"rescores. Run once with each method.{parameter}, then `nova-vad compare`."
        )
    if parameter not in Method.model_fields:
        names = [name for name in Method.model_fields if name not in BANK_PARAMETERS]
        names += [
            f"{name}.{keyword}"
            for name, settings in functions.items()
            for keyword in settings.parameters or ["<parameter>"]
        ]
        raise NovaError(f"{key}: the method has no such parameter. Choose from {', '.join(names)}.")
    for switch, parameters in PARAMETERS_BY_SWITCH.items():
        if parameter in parameters and not getattr(method, switch):
            raise NovaError(
                f"{key}: this parameter has no effect while method.{switch} is false. "
                "Set it to true, or remove the sweep."
            )
