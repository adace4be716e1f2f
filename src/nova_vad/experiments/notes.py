"""The notes below an experiment's tables, on its videos, banks and published results."""

import json
from collections.abc import Sequence

from nova_vad.banks.sentence_yaml import parse_sentence_yaml
from nova_vad.evaluation.formatting import describe_chance, describe_set
from nova_vad.evaluation.ground_truth import GroundTruth
from nova_vad.evaluation.metrics import describe_undefined_metrics
from nova_vad.experiments import published
from nova_vad.scoring.encoded_bank import EncodedBank
from nova_vad.settings import EncoderSettings, Method

SMALL_SET_VIDEOS = 50


def describe_videos(truth: GroundTruth) -> list[str]:
    """Describe the dataset.

    Args:
        truth: Its labels.

    Returns:
        Notes on its size, the chance level and undefined metrics.
    """
    totals = truth.count_totals(truth.names)
    note = describe_set(totals)
    if len(truth.names) < SMALL_SET_VIDEOS:
        note += " So few videos can show that the method works, but can seldom rank two variants."
    chance = describe_chance(totals) if truth.anomalous else None
    return [note, *filter(None, [chance, describe_undefined_metrics(truth)])]


def describe_banks(banks: Sequence[EncodedBank], normality_aware: bool) -> str:
    """Name the banks, and those among them that were not refined.

    Args:
        banks: The banks of the variants with NA, or of those without.
        normality_aware: Whether these are the banks with NA.

    Returns:
        One note.
    """
    kind = "" if normality_aware else " without NA"
    names = ", ".join(bank.name for bank in banks)
    note = f"{len(banks)} bank{'s' * (len(banks) > 1)}{kind}: {names}."
    unrefined = [bank.name for bank in banks if normality_aware and not _is_refined(bank)]
    if unrefined:
        subject = ", ".join(unrefined) if len(banks) > 1 else "It"
        verb = "were" if len(unrefined) > 1 else "was"
        note += (
            f" {subject} {verb} not refined against the encoder, "
            "as far as the provenance shows. The paper's protocol is “generate: 5”."
        )
    return note


def _is_refined(bank: EncodedBank) -> bool:
    provenance = parse_sentence_yaml(bank.text, bank.name).get("provenance") or {}
    return provenance.get("refined") is True


def describe_published_results(
    benchmark: str | None, encoder: EncoderSettings, method: Method
) -> str:
    """Say whether published results apply, and how the settings differ from the paper's.

    Args:
        benchmark: The complete official benchmark that the dataset equals, if any.
        encoder: The configured encoder.
        method: The configured method.

    Returns:
        One note.
    """
    if benchmark is None:
        return (
            "Published figures are not shown: they apply only to the complete official test sets "
            "of UCF-Crime and XD-Violence."
        )
    configured = method.model_dump() | encoder.model_dump(
        include={"model", "frames", "skip_repeats"}
    )
    configured["model"] = encoder.model.partition("@")[0]
    paper = Method().model_dump() | {
        "model": published.ENCODER,
        "frames": "full",
        "skip_repeats": False,
    }
    differences = ", ".join(
        f"{key}: {json.dumps(configured[key])}" for key in paper if configured[key] != paper[key]
    )
    return (
        f"This is the complete test set of {published.BENCHMARKS[benchmark]}. Figures marked "
        "“Published” are the authors' (arXiv 2609.06360), from their own five banks; all others "
        "were measured in this run."
        + (f" This run differs from the paper in {differences}." if differences else "")
    )
