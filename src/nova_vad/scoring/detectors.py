"""A detector is a bank with a method. Each has its own scores, events and row of metrics."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple, Self

from nova_vad.settings import NOVA, REFERENCE, MethodKind, MethodSettings


class Detector(NamedTuple):
    """A bank with a method.

    Attributes:
        bank: The bank's name.
        method: `nova`, `reference`, or the name of a user's method.
        kind: The kind of a user's method, "reference", or None for NOVA.
        threshold: The method's own event threshold, if it has one.
    """

    bank: str
    method: str = NOVA
    kind: MethodKind | Literal["reference"] | None = None
    threshold: float | None = None

    @classmethod
    def from_row(cls, row: Mapping[str, Any]) -> Self:
        """Return the two names in a table's row. Version 0.2 wrote no `method`."""
        return cls(row.get("bank") or "", row.get("method") or NOVA)

    def to_row(self) -> dict[str, Any]:
        """Return the cells of the columns `bank` and `method`."""
        return {"bank": self.bank, "method": self.method}

    @property
    def name(self) -> str:
        """The name of its results: `<bank>` for NOVA, and otherwise `<bank>+<method>`."""
        return self.get_id(self.bank)

    def get_id(self, bank_id: str) -> str:
        """Return `name` with the bank's id, which can be the value of a wildcard."""
        return bank_id if self.method == NOVA else f"{bank_id}+{self.method}"

    @property
    def has_margin(self) -> bool:
        """Whether its scores come from NOVA's contrast, which gives strengths and explanations."""
        return self.kind in (None, "transform")

    @property
    def title(self) -> str:
        """A noun phrase for messages."""
        bank = f"the bank {self.bank}"
        return bank if self.method == NOVA else f"the method {self.method} on {bank}"


def list_detectors(
    bank_names: Sequence[str], methods: Mapping[str, MethodSettings], has_reference: bool = False
) -> list[Detector]:
    """List a run's detectors in the order of their rows.

    Args:
        bank_names: The run's banks.
        methods: The config key `methods`.
        has_reference: Whether the run has reference footage.

    Returns:
        NOVA with each bank, then `reference`, then each method with each bank. `reference` and a
        `scores` file do not depend on a bank, so they get only the first, which names their events.
    """
    built_in = [Detector(bank) for bank in bank_names]
    built_in += [Detector(bank, REFERENCE, "reference") for bank in bank_names[:1] if has_reference]
    return built_in + [
        Detector(bank, name, settings.kind, settings.threshold)
        for name, settings in methods.items()
        for bank in (bank_names[:1] if settings.kind == "scores" else bank_names)
    ]
