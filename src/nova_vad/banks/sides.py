"""Text encoding of the two sides of a category, each with its prefix."""

from collections.abc import Iterable, Sequence
from typing import Literal

import numpy as np

from nova_vad.encoder.sentences import SentenceEncoder
from nova_vad.method.arrays import Array
from nova_vad.settings import Method

Side = Literal["anomaly", "normal"]
SIDES: tuple[Side, ...] = ("anomaly", "normal")
PAPER_THRESHOLD = 0.70
OUTLIER_DEVIATIONS = 2
MAD_TO_DEVIATION = 1.4826  # scales the median absolute deviation to a standard deviation


class SideEncoder:
    """Applies a text encoder to sentences after prepending their side's prefix.

    Args:
        encoder: The text encoder.
        method: Provides the prefixes and the ambiguity threshold.
    """

    def __init__(self, encoder: SentenceEncoder, method: Method) -> None:
        self._encoder = encoder
        self._prefixes = {"anomaly": method.anomaly_prefix, "normal": method.normal_prefix}
        self._threshold: float | None = method.ambiguity_threshold

    def encode(self, side: Side, sentences: Iterable[str]) -> Array:
        """Embed sentences.

        Args:
            side: Selects the prefix.
            sentences: N sentences without a prefix.

        Returns:
            Unit vectors of shape (N, D).
        """
        return self._encoder.encode([self._prefixes[side] + text for text in sentences])

    def count_excess_tokens(self, side: Side, sentences: Iterable[str]) -> list[int]:
        """Count the tokens that the encoder would truncate.

        Args:
            side: Selects the prefix.
            sentences: Sentences without a prefix.

        Returns:
            One count per sentence, 0 if it fits.
        """
        counts = self._encoder.count_tokens([self._prefixes[side] + text for text in sentences])
        return [max(0, count - self._encoder.token_limit) for count in counts]

    @property
    def fixed_threshold(self) -> float | None:
        """The configured ambiguity threshold, else the paper's for its encoder, else None."""
        if self._threshold is None and self._encoder.weights.is_paper_encoder:
            return PAPER_THRESHOLD
        return self._threshold

    def compute_ambiguity_threshold(self, ambiguities: Sequence[float]) -> float:
        """Compute the ambiguity above which a normal sentence counts as ambiguous.

        Args:
            ambiguities: The ambiguity of each normal sentence of one category.

        Returns:
            `fixed_threshold`, else the median plus `OUTLIER_DEVIATIONS` robust deviations.
        """
        if self.fixed_threshold is not None:
            return self.fixed_threshold
        median = np.median(ambiguities)
        deviation = MAD_TO_DEVIATION * np.median(np.abs(np.subtract(ambiguities, median)))
        return float(median + OUTLIER_DEVIATIONS * deviation)
