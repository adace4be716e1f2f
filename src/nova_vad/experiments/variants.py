"""Which variants of the method each experiment compares. The Snakefile imports this."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple

from nova_vad.errors import NovaError
from nova_vad.settings import NOVA, Method, MethodSettings

TITLES = {
    "main_result": "Main result",
    "ablation": "Ablation",
    "decomposition": "Prompt decomposition",
    "sweeps": "Sweeps",
    "analyses": "Analyses",
}


class BankChoice(NamedTuple):
    """Which of a dataset's banks, and how they are encoded."""

    normality_aware: bool
    anomaly_prefix: str
    normal_prefix: str


@dataclass(frozen=True)
class Variant:
    """Variants that give the same scores are equal, whatever their labels.

    Attributes:
        method: NOVA's parameters.
        method_name: `nova`, or the user's method that scores the variant.
        parameters_json: The parameters of the user's function, as text so that they can be hashed.
        value_labels: The formatted value of each swept parameter.
    """

    label: str = field(compare=False)
    method: Method
    normality_aware: bool = True
    prompts: Literal["both_sides", "anomaly_side", "class_names"] = "both_sides"
    first_sentences: int | None = None
    method_name: str = NOVA
    parameters_json: str = "{}"
    swept_value: object = field(default=None, compare=False)
    value_labels: tuple[str, ...] = field(default=(), compare=False)

    @property
    def user_parameters(self) -> dict[str, Any]:
        """The keyword arguments of the user's function."""
        return dict(json.loads(self.parameters_json))

    @property
    def nova_counterpart(self) -> Variant:
        """The same variant without the user's function."""
        return self.with_method(NOVA, {})

    def with_method(self, name: str, user_methods: Mapping[str, MethodSettings]) -> Variant:
        """Return a copy for `nova` or a key of `user_methods`, with its configured parameters."""
        parameters = {} if name == NOVA else user_methods[name].parameters
        return replace(self, method_name=name, parameters_json=json.dumps(parameters))

    @property
    def banks(self) -> BankChoice:
        """The banks that this variant is scored with."""
        method = self.method
        return BankChoice(self.normality_aware, method.anomaly_prefix, method.normal_prefix)

    @property
    def published_name(self) -> str:
        """The variant's name in the paper's tables."""
        if self.prompts != "both_sides":
            return "Class names" if self.prompts == "class_names" else "Anomaly sentences"
        modules = {
            "NA": self.normality_aware,
            "VNA": self.method.visual_anchor,
            "MAS": self.method.motion_stabilization,
        }
        return " + ".join(name for name, used in modules.items() if used) or "Baseline"


class Comparison(NamedTuple):
    """One table. Differences are taken from the first variant."""

    variants: list[Variant]
    parameters: tuple[str, ...] = ()  # those that are swept

    @property
    def method_name(self) -> str:
        """The method of all variants."""
        return self.variants[0].method_name


def list_transforms(user_methods: Mapping[str, MethodSettings]) -> list[str]:
    """Return the names of the methods that run all of NOVA's steps."""
    return [name for name, settings in user_methods.items() if settings.kind == "transform"]


def plan_variants(experiment: str, method: Method, without_na: bool) -> list[Variant]:
    """List NOVA's rows in an experiment.

    Args:
        experiment: A key of `TITLES` other than `sweeps`.
        method: The configured method.
        without_na: Whether the dataset has banks without NA. If not, their variants are omitted.

    Returns:
        The variants, in the order of the table.
    """
    if experiment == "decomposition":
        return _list_decomposition_variants(method, without_na)
    configured = f"{int(method.visual_anchor)}{int(method.motion_stabilization)}"
    switches = {  # NA, VNA, MAS
        "main_result": ["1" + configured],
        "ablation": ["000", "100", "010", "001", "110", "101", "011", "111"],
        "analyses": ["000", "100", "110", "111"],
    }[experiment]
    variants = [
        _make_module_variant(method, *(switch == "1" for switch in row)) for row in switches
    ]
    return [row for row in variants if row.normality_aware or without_na]


def _make_module_variant(method: Method, na: bool, vna: bool, mas: bool) -> Variant:
    switched = method.model_copy(update={"visual_anchor": vna, "motion_stabilization": mas})
    name = Variant("", switched, na).published_name
    # A bare NA is a missing value to pandas and R.
    return Variant(f"{name} only" if na + vna + mas == 1 else name, switched, na)


def _list_decomposition_variants(method: Method, without_na: bool) -> list[Variant]:
    baseline = _make_module_variant(method, na=False, vna=False, mas=False).method
    return [
        Variant("Class names only", baseline, not without_na, "class_names"),
        Variant("Anomaly side only", baseline, not without_na, "anomaly_side"),
        *([Variant("Both sides", baseline, normality_aware=False)] if without_na else []),
        Variant("Both sides with NA", baseline),
    ]


def list_variants(comparisons: Sequence[Comparison]) -> list[Variant]:
    """List the variants that must be scored.

    Args:
        comparisons: An experiment's comparisons.

    Returns:
        The distinct variants in order of first appearance, and then their NOVA counterparts.
    """
    variants = [variant for comparison in comparisons for variant in comparison.variants]
    return list(dict.fromkeys([*variants, *(variant.nova_counterpart for variant in variants)]))


def check_pool_sizes(
    variants: Sequence[Variant], bank: str, sizes: Mapping[str, Sequence[int]]
) -> None:
    """Check that a bank has enough sentences for a sweep of `sentences_per_side`.

    Args:
        variants: The planned variants.
        bank: The bank's name, for the error message.
        sizes: The number of anomaly and of normal sentences, by category.

    Raises:
        NovaError: If a pool is smaller than a swept value.
    """
    min_size = max(variant.first_sentences or 0 for variant in variants)
    for category, pools in sizes.items():
        for side, size in zip(("anomaly", "normal"), pools, strict=True):
            if size < min_size:
                raise NovaError(
                    f"experiments.sweeps.sentences_per_side: {min_size} is more than the {size} "
                    f"{side} sentences of {category} in the bank {bank}. Sweep smaller values, or "
                    f"generate larger banks with method.sentences_per_side: {min_size}."
                )
