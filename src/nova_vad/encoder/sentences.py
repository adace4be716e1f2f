"""Sentence embeddings, cached so that only new sentences need the model or torch."""

import logging
import threading
import uuid
import zipfile
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from nova_vad.encoder.weights import Weights
from nova_vad.method.arrays import Array
from nova_vad.settings import get_cache_directory
from nova_vad.utils.files import compute_digest, write_atomically

if TYPE_CHECKING:
    from nova_vad.encoder.text_tower import TextTower

MAX_CACHE_FILES = 64
logger = logging.getLogger(__name__)


class SentenceEncoder:
    """The text tower behind a cache in the user's cache directory. Thread-safe.

    Args:
        weights: The model, which is loaded on the first cache miss.

    Attributes:
        token_limit: The number of tokens in a sentence that the text tower reads.
    """

    def __init__(self, weights: Weights) -> None:
        self.weights = weights
        self.token_limit = weights.token_limit
        self._cache_directory = get_cache_directory() / "sentences" / weights.text_key
        self._cache_lock = threading.Lock()
        self._model_lock = threading.Lock()

    def warm_up(self) -> None:
        """Load the model now, so that the first new sentence does not wait for it."""
        with self._model_lock:
            self._tower.encode(["warm"])

    def encode(self, sentences: Sequence[str]) -> Array:
        """Embed sentences, each truncated to `token_limit`.

        Args:
            sentences: n sentences, including any prefix.

        Returns:
            Unit embeddings in fp32, of shape (n, D).

        Raises:
            NovaError: If the checkpoint fails to load.
        """
        return np.array([row["embedding"] for row in self._get_rows(sentences)])

    def count_tokens(self, sentences: Sequence[str]) -> list[int]:
        """Count tokens, for comparison with `token_limit`.

        Args:
            sentences: The sentences, including any prefix.

        Returns:
            The number of tokens in each before truncation, without special tokens.

        Raises:
            NovaError: If the checkpoint fails to load.
        """
        return [int(row["tokens"]) for row in self._get_rows(sentences)]

    def _get_rows(self, sentences: Sequence[str]) -> list[np.void]:
        keys = [compute_digest(sentence) for sentence in sentences]
        with self._cache_lock:
            cached_rows = self._cached_rows
        if not all(key in cached_rows for key in keys):  # cache hits never wait for the model
            with self._model_lock:
                new_sentences = {
                    key: sentence
                    for key, sentence in zip(keys, sentences, strict=True)
                    if key not in cached_rows
                }
                if count := len(new_sentences):
                    logger.info("Encoding %d new sentence%s", count, "s" * (count > 1))
                    table = self._run_model(new_sentences)
                    self._save_table(table)
                    cached_rows.update(zip(new_sentences, table, strict=True))
        return [cached_rows[key] for key in keys]

    @cached_property
    def _cached_rows(self) -> dict[str, np.void]:
        """Files are never modified, so concurrent jobs need no lock. Too many are merged."""
        rows: dict[str, np.void] = {}
        paths = sorted(self._cache_directory.glob("*.npz"))
        for path in paths:
            try:
                with path.open("rb") as file:
                    table = np.load(file)["table"]
            except OSError, EOFError, ValueError, zipfile.BadZipFile:
                continue  # merged by another process, or damaged: its sentences are encoded again
            rows.update(zip(table["key"].tolist(), table, strict=True))
        if len(paths) > MAX_CACHE_FILES:
            self._save_table(np.array(list(rows.values())))
            for path in paths:
                path.unlink(missing_ok=True)
        return rows

    def _save_table(self, table: np.ndarray) -> None:
        with (
            write_atomically(self._cache_directory / f"{uuid.uuid4().hex}.npz") as path,
            path.open("wb") as file,
        ):
            np.savez(file, table=table)

    @cached_property
    def _tower(self) -> TextTower:
        from nova_vad.encoder.text_tower import load_text_tower  # imports torch

        return load_text_tower(self.weights)

    def _run_model(self, sentences_by_key: dict[str, str]) -> np.ndarray:
        texts = list(sentences_by_key.values())
        embeddings, token_counts = self._tower.encode(texts), self._tower.count_tokens(texts)
        columns = [("key", "U16"), ("tokens", "i4"), ("embedding", "f4", embeddings.shape[1])]
        return np.array(list(zip(sentences_by_key, token_counts, embeddings, strict=True)), columns)
