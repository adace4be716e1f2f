"""A bank together with the embeddings of its sentences."""

import json
import logging
from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import accumulate
from pathlib import Path
from typing import Any

import numpy as np

from nova_vad.banks.bank import Bank, parse_bank, validate_bank
from nova_vad.banks.check import find_truncated_sentences
from nova_vad.banks.sides import SIDES, Side, SideEncoder
from nova_vad.encoder.sentences import SentenceEncoder
from nova_vad.errors import NovaError, format_bullet_list
from nova_vad.method.arrays import Array, Indices
from nova_vad.resources import SHIPPED_DOMAINS, get_shipped_bank_path
from nova_vad.settings import Method
from nova_vad.utils.files import read_hdf5, write_hdf5
from nova_vad.utils.yaml_files import dump_yaml, read_text

logger = logging.getLogger(__name__)
BankInput = Path | str | Mapping[str, Any]
METADATA_KEY = "words"  # the HDF5 dataset that holds all fields but the arrays, as JSON


@dataclass(frozen=True)
class EncodedBank:
    """Each list has one item per category. A pool has shape (n, D).

    Every normal pool ends with the `shared_normal_count` sentences of the bank's shared list.
    """

    name: str
    text: str  # the bank as YAML
    categories: list[str]
    anomaly_sentences: list[list[str]]
    normal_sentences: list[list[str]]
    anomaly: list[Array]
    normal: list[Array]
    class_names: Array  # (C, D): the anomaly prefix followed by each category's name
    shared_normal_count: int = 0

    @property
    def distinct_normal_rows(self) -> Indices | slice:
        """Selects from the concatenated normal pools, with each shared sentence only once."""
        if not (self.shared_normal_count and self.normal):
            return slice(None)
        *ends, row_count = accumulate(map(len, self.normal))
        repeated_rows = [range(end - self.shared_normal_count, end) for end in ends]
        return np.delete(np.arange(row_count), np.array(repeated_rows, np.intp).ravel())

    @property
    def sentence_count(self) -> int:
        """The number of sentences in the bank's file."""
        repeated_count = self.shared_normal_count * (len(self.categories) - 1)
        return sum(map(len, [*self.anomaly_sentences, *self.normal_sentences])) - repeated_count

    def truncate_pools(self, count: int | None) -> EncodedBank:
        """Return a copy with the first `count` sentences of each pool, and the shared ones."""

        def truncate_normal(pool: Any) -> list[Any]:
            own_count = len(pool) - self.shared_normal_count
            return [*pool[:own_count][:count], *pool[own_count:]]

        return replace(
            self,
            anomaly=[pool[:count] for pool in self.anomaly],
            anomaly_sentences=[pool[:count] for pool in self.anomaly_sentences],
            normal=[pool[truncate_normal(range(len(pool)))] for pool in self.normal],
            normal_sentences=list(map(truncate_normal, self.normal_sentences)),
        )

    def share_pools(self, other: EncodedBank) -> EncodedBank:
        """Replace equal pools by identical arrays, for which `VideoScorer` reuses its results.

        Args:
            other: The bank that was scored before.

        Returns:
            A copy of this bank that holds `other`'s array for each pool that both have.
        """
        pool_by_content = {pool.tobytes(): pool for pool in [*other.anomaly, *other.normal]}
        anomaly, normal = (
            [pool_by_content.get(pool.tobytes(), pool) for pool in side]
            for side in (self.anomaly, self.normal)
        )
        return replace(self, anomaly=anomaly, normal=normal)


def resolve_bank_path(bank: Path | str) -> Path:
    """Return the bank file of the shipped domain named `bank`, or else `bank` as a path."""
    return get_shipped_bank_path(str(bank)) if bank in SHIPPED_DOMAINS else Path(bank).expanduser()


def encode_bank_input(
    bank: BankInput, encoder: SentenceEncoder, method: Method, name: str = "bank"
) -> EncodedBank:
    """Encode a bank in any form that the Python API accepts.

    Args:
        bank: A dict, a file, or the name of a shipped domain.
        encoder: The sentence encoder.
        method: The parameters, which give the prefixes.
        name: The bank's name if it is a dict. A file is named by its stem.

    Returns:
        The encoded bank.

    Raises:
        NovaError: If `bank` has another type, cannot be read, or is not a valid bank.
    """
    if isinstance(bank, Path | str):
        return encode_bank(resolve_bank_path(bank), encoder, method)
    if not isinstance(bank, Mapping):
        raise NovaError(
            f"`bank` must be a file or a dict with `categories`, not {type(bank).__name__}."
        )
    valid_bank = validate_bank(bank)
    text = dump_yaml(valid_bank.model_dump(exclude_defaults=True))
    return _encode_sentences(valid_bank, name, text, encoder, method)


def encode_bank(path: Path, encoder: SentenceEncoder, method: Method) -> EncodedBank:
    """Encode a bank file, and log a warning for sentences that the encoder truncates.

    Args:
        path: The YAML file, whose stem is the bank's name.
        encoder: The sentence encoder.
        method: The parameters, which give the prefixes.

    Returns:
        The encoded bank.

    Raises:
        NovaError: If the file cannot be read or is not a valid bank.
    """
    text = read_text(path)
    return _encode_sentences(parse_bank(text, f"The bank {path}"), path.stem, text, encoder, method)


def encode_bank_text(text: str, name: str, encoder: SentenceEncoder, method: Method) -> EncodedBank:
    """Encode a bank that has not been saved.

    Args:
        text: The bank as YAML.
        name: The bank's name.
        encoder: The sentence encoder.
        method: The parameters, which give the prefixes.

    Returns:
        The encoded bank.

    Raises:
        NovaError: If `text` is not a valid bank.
    """
    return _encode_sentences(parse_bank(text), name, text, encoder, method)


def _encode_sentences(
    bank: Bank, name: str, text: str, encoder: SentenceEncoder, method: Method
) -> EncodedBank:
    side_encoder = SideEncoder(encoder, method)

    def encode_pools(side: Side, pools: list[list[str]]) -> list[Array]:
        sentences = [sentence for pool in pools for sentence in pool]
        return _split_pools(side_encoder.encode(side, sentences), pools)

    categories = list(bank.categories)
    anomaly_sentences = [category.anomaly for category in bank.categories.values()]
    own_sentences = [category.normal for category in bank.categories.values()]
    *anomaly, class_names = encode_pools("anomaly", [*anomaly_sentences, categories])
    *own_normal, shared_normal = encode_pools("normal", [*own_sentences, bank.normal])
    if truncated := find_truncated_sentences(bank, encoder, method):
        logger.warning(
            "Warning: the encoder reads %d tokens, prefix included, so these sentences of the bank "
            "%s are truncated. Shorten them:\n%s",
            *(encoder.token_limit, name, format_bullet_list(truncated)),
        )
    return EncodedBank(
        name=name,
        text=text,
        categories=categories,
        anomaly_sentences=anomaly_sentences,
        normal_sentences=[[*pool, *bank.normal] for pool in own_sentences],
        anomaly=anomaly,
        normal=[np.concatenate([pool, shared_normal]) for pool in own_normal],
        class_names=class_names,
        shared_normal_count=len(bank.normal),
    )


def write_encoded_bank(path: Path, bank: EncodedBank) -> None:
    """Write an encoded bank, with the pools of each side concatenated.

    Args:
        path: The HDF5 file to write.
        bank: A bank with both sides.
    """
    arrays = {side: np.concatenate(getattr(bank, side)) for side in SIDES}
    with write_hdf5(path) as file:
        file.update(arrays, class_names=bank.class_names)
        metadata = {key: value for key, value in vars(bank).items() if key not in file}
        # Version 0.2 refuses a file with this key, so only a bank that it would misread has it.
        if not bank.shared_normal_count:
            del metadata["shared_normal_count"]
        file[METADATA_KEY] = json.dumps(metadata)


def read_encoded_bank(path: Path) -> EncodedBank:
    """Return the bank that `write_encoded_bank` wrote to `path`."""
    with read_hdf5(path) as file:
        metadata = json.loads(file[METADATA_KEY][()])
        pools = {
            side: _split_pools(file[side][()], metadata[f"{side}_sentences"]) for side in SIDES
        }
        return EncodedBank(**metadata | pools, class_names=file["class_names"][()])


def _split_pools(embeddings: Array, pools: list[list[str]]) -> list[Array]:
    return np.split(embeddings, np.cumsum([len(pool) for pool in pools])[:-1])
