"""The two stages that build a generated bank: a draft, then the refined and published file."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from pydantic import BaseModel

from nova_vad.banks.bank import Bank, Category
from nova_vad.banks.domain import Domain
from nova_vad.banks.instructions import Instructions, read_templates
from nova_vad.banks.llm import LlmClient
from nova_vad.banks.publishing import NO_NA_SUFFIX, get_replies_directory
from nova_vad.banks.refinement import Refiner
from nova_vad.banks.response_collector import FieldSpec
from nova_vad.banks.session import LlmSession, Usage
from nova_vad.banks.sides import SideEncoder
from nova_vad.banks.text_validation import (
    MAX_ACTION_WORDS,
    REQUESTED_SENTENCE_WORDS,
    find_sentence_error,
    find_text_error,
)
from nova_vad.encoder.sentences import SentenceEncoder
from nova_vad.errors import NovaError
from nova_vad.limits import MAX_BANK_SENTENCES
from nova_vad.settings import LlmSettings, Method
from nova_vad.utils.yaml_files import dump_yaml

MIN_ACTIONS, MAX_ACTIONS = 5, 8
HEADER = "# Written by a language model. Edit it freely: no rerun overwrites an edited bank.\n"


class BankDraft(BaseModel):
    """An unrefined bank, and the LLM usage that produced it."""

    bank: Bank
    usage: Usage


@dataclass(frozen=True)
class BankBuilder:
    """Generates and refines one bank.

    Attributes:
        path: From `get_generated_bank_path`. It determines the number, variant and reply cache.
        domain: The footage and its categories.
        llm: The server and model.
        method: The sentence counts, prefixes and refinement parameters.
    """

    path: Path
    domain: Domain
    llm: LlmSettings
    method: Method

    @property
    def normality_aware(self) -> bool:
        """Whether the bank is built with normality-aware prompts."""
        return not self.path.stem.endswith(NO_NA_SUFFIX)

    def generate_draft(self) -> BankDraft:
        """Request the calm anchors, confusing actions and sentences that are not cached.

        Returns:
            The unrefined bank.

        Raises:
            NovaError: If the settings are invalid, the server fails, or replies stay invalid.
        """
        with self._open_session() as session:
            bank = _generate_draft(self.domain, self.method, self.normality_aware, session)
        return BankDraft(bank=bank, usage=session.usage)

    def finish(self, draft: BankDraft, encoder: SentenceEncoder, encoder_name: str) -> str:
        """Shorten and refine a draft, and serialize it with its provenance.

        Args:
            draft: The result of `generate_draft`, which is not modified.
            encoder: The text encoder that will read the bank.
            encoder_name: Its name in the provenance.

        Returns:
            The text of the bank file.

        Raises:
            NovaError: If the server, a template or a cache file is unusable.
        """
        side_encoder = SideEncoder(encoder, self.method)
        is_refined = self.normality_aware and self.method.refinement_rounds > 0

        def refine(name: str) -> Refiner:
            refiner = Refiner(name, draft.bank.categories[name], side_encoder, session)
            refiner.shorten()
            if is_refined:
                refiner.provenance["stopped"] = refiner.refine(self.method)
            return refiner

        with self._open_session() as session:
            session.usage = draft.usage.model_copy()
            refiners = session.map_categories(list(draft.bank.categories), refine)
        provenance = {
            "source": "model-written",
            "normality_aware": self.normality_aware,
            "refined": is_refined,
            "model": self.llm.model,
            "answered_by": session.usage.models,
            "date": session.usage.date,
            "usage": session.usage.model_dump(exclude={"models", "date"}),
            "encoder": encoder_name,
            **({"ambiguity_threshold": side_encoder.fixed_threshold} if is_refined else {}),
            "refinement": {
                name: refiner.provenance for name, refiner in refiners.items() if refiner.provenance
            },
        }
        categories = {name: refiner.category for name, refiner in refiners.items()}
        bank = draft.bank.model_copy(update={"categories": categories, "provenance": provenance})
        return HEADER + dump_yaml(bank.model_dump(exclude_defaults=True))

    @contextmanager
    def _open_session(self) -> Iterator[LlmSession]:
        templates = read_templates(self.llm.templates)
        number = int(self.path.stem.split("-")[1])
        instructions = Instructions(
            templates,
            footage=self.domain.footage,
            number=number,
            max_words=REQUESTED_SENTENCE_WORDS,
        )
        try:
            yield LlmSession(LlmClient(self.llm), instructions, get_replies_directory(self.path))
        except NovaError as error:
            raise NovaError(
                f"{self.path} could not be generated.\n{error}\n"
                "Replies received so far are cached; the next run requests only the missing ones."
            ) from None


def _generate_draft(
    domain: Domain, method: Method, normality_aware: bool, session: LlmSession
) -> Bank:
    """Steps 1 to 3: calm anchors, confusing actions and sentences."""
    count = method.sentences_per_side
    if normality_aware and method.calm_anchors >= count:
        raise NovaError(
            f"`method.calm_anchors` ({method.calm_anchors}) must be less than "
            f"`method.sentences_per_side` ({count})."
        )
    if 2 * count * len(domain.categories) > MAX_BANK_SENTENCES:
        raise NovaError(
            f"The bank would exceed the limit of {MAX_BANK_SENTENCES:,} sentences. "
            f"Lower `method.sentences_per_side` ({count})."
        )
    anchors = _request_calm_anchors(method.calm_anchors, session) if normality_aware else []

    def request_category(name: str) -> Category:
        actions = _request_confusing_actions(name, session) if normality_aware else []
        pools = session.request_texts(
            "sentences" if normality_aware else "sentences_no_na",
            name,
            {
                "anomaly": FieldSpec(find_sentence_error, count, count),
                "normal": FieldSpec(
                    partial(find_sentence_error, confusing_actions=actions), count, count
                ),
            },
            existing_texts=[*anchors, *domain.examples.anomaly, *domain.examples.normal],
            category=name,
            subjects=domain.subjects.get(name, []),
            examples=domain.examples,
            calm_anchors=anchors,
            confusing_actions=actions,
            count=count,
        )
        return Category(**pools, confusing_actions=actions)

    categories = session.map_categories(domain.categories, request_category)
    return Bank(footage=domain.footage, calm_anchors=anchors, categories=categories)


def _request_calm_anchors(count: int, session: LlmSession) -> list[str]:
    fields = {"scenes": FieldSpec(find_sentence_error, count, count)}
    return session.request_texts("calm_anchors", "Calm anchors", fields, count=count)["scenes"]


def _request_confusing_actions(category: str, session: LlmSession) -> list[str]:
    find_error = partial(find_text_error, min_words=1, max_words=MAX_ACTION_WORDS)
    return session.request_texts(
        "confusing_actions",
        category,
        {"actions": FieldSpec(find_error, MIN_ACTIONS, MAX_ACTIONS)},
        existing_texts=[category],
        category=category,
        fewest=MIN_ACTIONS,
        most=MAX_ACTIONS,
        max_words=MAX_ACTION_WORDS,
    )["actions"]
