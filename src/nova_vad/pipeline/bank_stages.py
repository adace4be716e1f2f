"""The stages from a domain to a bank, and from a bank to its sentences' embeddings."""

import logging
import os
from pathlib import Path

from nova_vad.banks.building import BankBuilder, BankDraft
from nova_vad.banks.publishing import get_edit_digest, publish_bank
from nova_vad.encoder.sentences import SentenceEncoder
from nova_vad.encoder.weights import read_weights
from nova_vad.pipeline.dataset import Dataset
from nova_vad.scoring.encoded_bank import encode_bank_text, write_encoded_bank
from nova_vad.utils.files import read_json, write_json
from nova_vad.utils.yaml_files import read_text

logger = logging.getLogger(__name__)


def generate_bank(dataset: Dataset, bank: str, draft_path: Path) -> None:
    """Request an unrefined bank from the LLM, unless the user has edited the bank's file.

    Args:
        dataset: The dataset.
        bank: The id of one of its generated banks.
        draft_path: Receives the draft.

    Raises:
        NovaError: The server fails, or its replies stay invalid.
    """
    builder = _create_builder(dataset, bank)
    draft = None if get_edit_digest(builder.path) else builder.generate_draft().model_dump()
    write_json(draft_path, {"draft": draft})


def refine_bank(
    dataset: Dataset, bank: str, draft_path: Path, encoder_path: Path, manifest_path: Path
) -> None:
    """Rewrite ambiguous and overlong sentences, then publish the bank unless it was edited.

    Args:
        dataset: The dataset.
        bank: The id of one of its generated banks.
        draft_path: The output of `generate_bank`.
        encoder_path: The output of `fetch_encoder`.
        manifest_path: Receives the digest of the published file.

    Raises:
        NovaError: The server fails.
    """
    builder, published_digest = _create_builder(dataset, bank), None
    if not get_edit_digest(builder.path):
        saved_draft, weights = read_json(draft_path)["draft"], read_weights(encoder_path)
        # There is no saved draft if the file had an edit that has since been removed.
        draft = BankDraft(**saved_draft) if saved_draft else builder.generate_draft()
        text = builder.finish(draft, SentenceEncoder(weights), weights.model)
        published_digest = publish_bank(builder.path, text)
    if published_digest:
        logger.info("Wrote %s", builder.path)
    else:
        logger.warning(
            "%s has been edited, so it is used as it is. To have it generated and refined "
            "with the current settings, move it away and run again.",
            builder.path,
        )
    write_json(manifest_path, {"published": published_digest})


def encode_bank(
    dataset: Dataset, bank: str, encoder_path: Path, bank_path: Path, thread_count: int
) -> None:
    """Embed a bank's sentences. Only those that are not cached need the model.

    Args:
        dataset: The dataset.
        bank: The id of one of its banks.
        encoder_path: The output of `fetch_encoder`.
        bank_path: Receives the encoded bank.
        thread_count: The CPU threads for the model.

    Raises:
        NovaError: The bank is invalid.
    """
    # Snakemake sets this for scripts but not for `run` blocks. torch reads it when it is imported.
    os.environ["OMP_NUM_THREADS"] = str(thread_count)
    bank_file, encoder = dataset.all_banks[bank], SentenceEncoder(read_weights(encoder_path))
    text = read_text(bank_file.path) if bank_file.user_text is None else bank_file.user_text
    write_encoded_bank(
        bank_path, encode_bank_text(text, bank_file.name, encoder, dataset.config.method)
    )


def _create_builder(dataset: Dataset, bank: str) -> BankBuilder:
    path = dataset.all_banks[bank].path
    return BankBuilder(path, dataset.domain, dataset.config.llm, dataset.config.method)
