"""Find ambiguous, truncated and duplicate sentences in a bank, without an LLM."""

from collections import Counter
from collections.abc import Iterator, Sequence

from nova_vad.banks.bank import Bank, Category
from nova_vad.banks.pools import SHARED_TITLE, Pools
from nova_vad.banks.sides import SIDES, SideEncoder
from nova_vad.banks.text_validation import find_used_actions, normalize_words
from nova_vad.encoder.sentences import SentenceEncoder
from nova_vad.method.ambiguity import compute_ambiguity
from nova_vad.method.arrays import compute_centroid
from nova_vad.settings import Method


def check_bank(bank: Bank, encoder: SentenceEncoder, method: Method) -> str:
    """Build the report that `nova-vad bank check` prints.

    Args:
        bank: The bank to check.
        encoder: The text encoder.
        method: Provides the prefixes and the ambiguity threshold.

    Returns:
        The findings per category and in the shared list, followed by their totals. A shared
        sentence is listed under each category for which it is ambiguous or confusing.
    """
    side_encoder, lines = SideEncoder(encoder, method), []
    for name, category in bank.categories.items():
        pools = category.model_copy(update={"normal": [*category.normal, *bank.normal]})
        anomaly, normal = (side_encoder.encode(side, getattr(pools, side)) for side in SIDES)
        scores = compute_ambiguity(normal, anomaly).tolist()
        threshold = side_encoder.compute_ambiguity_threshold(scores)
        ranked = sorted(zip(scores, pools.normal, strict=True), reverse=True)
        findings = [
            *(f"ambiguous ({score:.3f}): {text}" for score, text in ranked if score > threshold),
            *_iter_truncation_findings(_get_pools(category), side_encoder),
            *_iter_duplicate_findings([*category.anomaly, *category.normal], bank.normal),
            *_iter_action_findings(pools),
        ]
        lines.append(
            f"{name}: centroid cosine {compute_centroid(anomaly) @ compute_centroid(normal):.3f}"
        )
        lines += [f"  {finding}" for finding in findings or ["nothing found"]]
    if bank.normal:
        findings = [
            *_iter_truncation_findings({"normal": bank.normal}, side_encoder),
            *_iter_duplicate_findings(bank.normal),
        ]
        lines.append(f"{SHARED_TITLE}: {len(bank.normal)} shared normal sentence(s)")
        lines += [f"  {finding}" for finding in findings or ["nothing found"]]
    counts = Counter(line.split()[0] for line in lines if line.startswith(" "))
    criterion = (
        "outliers in their category"
        if side_encoder.fixed_threshold is None
        else f"above {threshold:g}"
    )
    return "\n".join(lines) + (
        f"\n\nIn all: {counts['ambiguous']} ambiguous ({criterion}), "
        f"{counts['truncated']} truncated, {counts['duplicate:']} duplicate, "
        f"{counts['confusing']} with a confusing action."
    )


def find_truncated_sentences(bank: Bank, encoder: SentenceEncoder, method: Method) -> list[str]:
    """Find the sentences that exceed the encoder's token limit.

    Args:
        bank: The bank to check.
        encoder: The text encoder.
        method: Provides the prefixes, which count towards the limit.

    Returns:
        The sentences in the order of the categories, and then the shared ones.
    """
    side_encoder = SideEncoder(encoder, method)
    all_pools: list[Pools] = [*map(_get_pools, bank.categories.values()), {"normal": bank.normal}]
    return [text for pools in all_pools for text, _ in _iter_truncated(pools, side_encoder)]


def _get_pools(category: Category) -> Pools:
    return {side: getattr(category, side) for side in SIDES}


def _iter_truncated(pools: Pools, side_encoder: SideEncoder) -> Iterator[tuple[str, int]]:
    for side, pool in pools.items():
        if pool:
            pairs = zip(pool, side_encoder.count_excess_tokens(side, pool), strict=True)
            yield from ((text, excess_count) for text, excess_count in pairs if excess_count)


def _iter_truncation_findings(pools: Pools, side_encoder: SideEncoder) -> Iterator[str]:
    for text, count in _iter_truncated(pools, side_encoder):
        yield f"truncated ({count} token(s) lost): {text}"


def _iter_duplicate_findings(sentences: list[str], shared: Sequence[str] = ()) -> Iterator[str]:
    seen_keys = set(map(normalize_words, shared))
    for text in sentences:
        if (key := normalize_words(text)) in seen_keys:
            yield f"duplicate: {text}"
        seen_keys.add(key)


def _iter_action_findings(category: Category) -> Iterator[str]:
    for text in category.normal:
        if used_actions := find_used_actions(text, category.confusing_actions):
            yield f"confusing action ({', '.join(used_actions)}): {text}"
