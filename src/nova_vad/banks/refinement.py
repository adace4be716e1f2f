"""Step 4 of building a bank: fit a category to the encoder and rewrite ambiguous sentences."""

from functools import partial
from typing import Any

from nova_vad.banks.bank import Category
from nova_vad.banks.response_collector import FieldSpec
from nova_vad.banks.session import LlmSession
from nova_vad.banks.sides import SIDES, Side, SideEncoder
from nova_vad.banks.text_validation import find_sentence_error, normalize_words
from nova_vad.method.ambiguity import compute_ambiguity
from nova_vad.settings import Method

# The values of `stopped` in a bank's provenance.
NONE_AMBIGUOUS = "no sentence is above the threshold"
NONE_ACCEPTED = "a round kept no rewrite"
ROUNDS_EXHAUSTED = "all rounds have run"


class Refiner:
    """Refines a copy of one category.

    Args:
        name: The category's name.
        draft: Its unrefined pools.
        encoder: Measures ambiguity and token counts.
        session: Requests the replacement sentences.

    Attributes:
        category: The refined pools.
        provenance: Every change, as the bank's provenance records it.
    """

    def __init__(
        self, name: str, draft: Category, encoder: SideEncoder, session: LlmSession
    ) -> None:
        self.name, self.encoder, self.session = name, encoder, session
        self.category = draft.model_copy(deep=True)
        self.provenance: dict[str, Any] = {}

    def shorten(self) -> None:
        """Have the LLM shorten each sentence that the encoder would truncate.

        Raises:
            NovaError: If the server, a template or a cache file is unusable.
        """
        for side in SIDES:
            pool = getattr(self.category, side)
            excess_counts = self.encoder.count_excess_tokens(side, pool)
            if not (indices := [index for index, count in enumerate(excess_counts) if count]):
                continue
            max_words = min(len(pool[index].split()) - excess_counts[index] for index in indices)
            shortened = self._request_replacements(
                "shorten", side, indices, max_words=max(3, max_words)
            )
            for index, sentence in shortened.items():
                change = {"original": pool[index], "rewrite": sentence}
                self.provenance.setdefault("shortened", []).append(change)
                pool[index] = sentence

    def refine(self, method: Method) -> str:
        """Rewrite the ambiguous normal sentences in rounds, accepting only lower ambiguities.

        Args:
            method: Provides `refinement_rounds`.

        Returns:
            The stop reason: `NONE_AMBIGUOUS`, `NONE_ACCEPTED` or `ROUNDS_EXHAUSTED`.

        Raises:
            NovaError: If the server, a template or a cache file is unusable.
        """
        rewrites = self.provenance.setdefault("rewrites", [])
        normal = self.category.normal
        anomaly = self.encoder.encode("anomaly", self.category.anomaly)
        scores = compute_ambiguity(self.encoder.encode("normal", normal), anomaly).tolist()
        # Computed once, since a threshold that followed the rewrites would always find outliers.
        threshold = self.encoder.compute_ambiguity_threshold(scores)
        if self.encoder.fixed_threshold is None:
            self.provenance["ambiguity_threshold"] = round(threshold, 4)
        for round_number in range(1, method.refinement_rounds + 1):
            indices = [index for index, score in enumerate(scores) if score > threshold]
            if not indices:
                break
            rejected = [entry["rewrite"] for entry in rewrites if not entry["accepted"]]
            candidates = self._request_replacements("rewrite", "normal", indices, rejected=rejected)
            if not candidates:
                return NONE_ACCEPTED
            embeddings = self.encoder.encode("normal", candidates.values())
            candidate_scores = compute_ambiguity(embeddings, anomaly).tolist()
            for (index, candidate), score in zip(candidates.items(), candidate_scores, strict=True):
                # Rounding differs between batches, so an identical sentence could score lower.
                is_changed = normalize_words(candidate) != normalize_words(normal[index])
                is_accepted = is_changed and score < scores[index]
                rewrites.append(
                    {
                        "round": round_number,
                        "original": normal[index],
                        "rewrite": candidate,
                        "ambiguity_before": round(scores[index], 4),
                        "ambiguity_after": round(score, 4),
                        "accepted": is_accepted,
                    }
                )
                if is_accepted:
                    normal[index], scores[index] = candidate, score
            if not any(entry["accepted"] for entry in rewrites[-len(candidates) :]):
                return NONE_ACCEPTED
        return ROUNDS_EXHAUSTED if max(scores) > threshold else NONE_AMBIGUOUS

    def _request_replacements(
        self, template_name: str, side: Side, indices: list[int], **variables: Any
    ) -> dict[int, str]:
        """Return new sentences by their index in the pool, omitting the invalid ones."""
        pool = getattr(self.category, side)
        actions = self.category.confusing_actions if side == "normal" else []
        originals = {f"caption_{index + 1}": pool[index] for index in indices}
        find_error = partial(self._find_error, side, actions)
        texts = self.session.request_texts(
            template_name,
            self.name,
            {
                key: FieldSpec(find_error, allowed_duplicate=original)
                for key, original in originals.items()
            },
            existing_texts=[*self.category.anomaly, *self.category.normal],
            optional=True,
            category=self.name,
            sentences=originals,
            confusing_actions=actions,
            **variables,
        )
        pairs = zip(indices, originals, strict=True)
        return {index: texts[key][0] for index, key in pairs if texts[key]}

    def _find_error(self, side: Side, actions: list[str], sentence: str) -> str | None:
        if error := find_sentence_error(sentence, actions):
            return error
        [excess_count] = self.encoder.count_excess_tokens(side, [sentence])
        return f"is {excess_count} token(s) too long for the encoder" if excess_count else None
