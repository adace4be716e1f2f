"""The process-wide sentence encoder."""

from functools import lru_cache

from nova_vad.encoder.sentences import SentenceEncoder
from nova_vad.encoder.weights import Weights


def get_shared_encoder(weights: Weights) -> SentenceEncoder:
    """Get a sentence encoder without loading its model twice in one process.

    Args:
        weights: The encoder's weights.

    Returns:
        The encoder of the previous call if `weights` is unchanged, and otherwise a new one.
    """
    return _create_encoder(weights.model_dump_json())


@lru_cache(maxsize=1)
def _create_encoder(weights_json: str) -> SentenceEncoder:
    return SentenceEncoder(Weights.model_validate_json(weights_json))
