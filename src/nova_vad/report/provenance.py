"""The banks, settings and versions behind a report."""

import json
import platform
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from importlib.metadata import version
from typing import Any

from nova_vad.encoder.weights import Weights
from nova_vad.events.findings import BankFindings
from nova_vad.report.sections import Section, Table
from nova_vad.scoring.encoded_bank import EncodedBank
from nova_vad.scoring.index import IndexedVideo
from nova_vad.settings import Settings
from nova_vad.store.names import parse_entry_name
from nova_vad.utils.files import compute_digest

PACKAGES = ("nova-vad", "snakemake", "torch", "open-clip-torch", "av", "numpy", "h5py")


def get_public_settings(settings: Settings, dataset: str) -> dict[str, Any]:
    """Return the settings that may be shared with one dataset's results.

    The `llm` section is omitted: it does not affect scoring and may hold an API key. A generated
    bank names its model. The false alarm rate is omitted unless a limit is calibrated for it.

    Args:
        settings: The project's settings.
        dataset: The only key of `datasets` to retain.

    Returns:
        The settings as JSON-compatible values.
    """
    values = settings.model_dump(mode="json", exclude={"llm"})
    if not settings.events.calibrate:
        del values["events"]["false_alarms_per_hour"]
    return values | {"datasets": {dataset: values["datasets"][dataset]}}


def build_provenance_section(
    settings: Mapping[str, Any],
    weights: Weights,
    banks: Sequence[EncodedBank],
    videos: Iterable[IndexedVideo],
    all_findings: Iterable[BankFindings],
) -> Section:
    """Build the section "Settings".

    Args:
        settings: The result of `get_public_settings`.
        weights: The encoder's identity.
        banks: The banks as they were scored.
        videos: The scored videos, whose entry names give the precision and frame selection.
        all_findings: Each detector's findings, which give its limits or thresholds.

    Returns:
        The section, with each bank's full text.
    """
    encoder = " ".join(filter(None, [weights.model, weights.pretrained]))
    counts = Counter(map(_describe_embedding, videos)).most_common()
    embedded = "; ".join(f"{count:,} {description}" for description, count in counts)
    versions = {"Python": platform.python_version()} | {name: version(name) for name in PACKAGES}
    notes = [
        f"Encoder: {encoder}, with the weights whose SHA-256 is {weights.sha256}.",
        f"Videos embedded: {embedded}.",
        *(note for findings in all_findings for note in _describe_rules(findings)),
        f"Versions: {', '.join(map(' '.join, versions.items()))}.",
    ]
    table = Table("All settings", ["Key", "Value"], list(_flatten_settings(settings)))
    return Section(
        "Settings", notes, [table], texts={_describe_bank(bank): bank.text for bank in banks}
    )


def _describe_rules(findings: BankFindings) -> list[str]:
    if len(findings.cameras) < 2:
        return [f"Events of {findings.name}: {findings.origin}"]
    return [f"Events of {findings.name}, {rule.title}: {rule.origin}" for rule in findings.cameras]


def _describe_embedding(video: IndexedVideo) -> str:
    """Use the entry's name, since `auto` accepts any precision and the store may be absent."""
    if video.features and video.features.stride > 1:
        return f"as features with one row per {video.features.stride} frames, and no motion gate"
    if video.features:
        return "as features of every frame"
    if video.is_exported:
        return "elsewhere, and exported as samples"
    name = parse_entry_name(video.entry)
    if name is None:
        return "at an unknown precision"
    mode = "every frame" if name.frame_mode == "full" else f"{name.frame_mode} mode"
    return f"in {name.precision}, {mode}"


def _describe_bank(bank: EncodedBank) -> str:
    digest = compute_digest(bank.text)[:8]  # as in the names of the history's banks
    content = f"{bank.sentence_count:,} sentences, version {digest}"
    return f"The bank {bank.name} as it was scored: {content}"


def _flatten_settings(values: Mapping[str, Any], prefix: str = "") -> Iterator[list[str]]:
    for key, value in values.items():
        if isinstance(value, Mapping):
            yield from _flatten_settings(value, f"{prefix}{key}.")
        else:
            yield [prefix + key, json.dumps(value, ensure_ascii=False)]
