"""The similarities of one video's samples to a bank's pools, cached across methods and edits."""

from itertools import accumulate, pairwise

import numpy as np

from nova_vad.method.arrays import Array
from nova_vad.method.contrast import TopSimilarities, compute_top_similarities
from nova_vad.scoring.encoded_bank import EncodedBank


class PoolSimilarities:
    """Every sample's similarity to every sentence of a bank.

    Args:
        samples: Unit embeddings, (S, D).
        bank: The sentence embeddings.
        previous: The same samples against another bank. Its results for a pool are reused if both
            banks hold the identical array (see `EncodedBank.share_pools`), so an edit costs only
            the pools that it changes.

    Attributes:
        anomaly: The similarities to each category's anomaly pool, (S, n) each.
        normal: The same for the normal pools. Empty if the bank has no normal side.
        distinct_normal_columns: `EncodedBank.distinct_normal_rows`.
    """

    def __init__(
        self, samples: Array, bank: EncodedBank, previous: PoolSimilarities | None = None
    ) -> None:
        self.distinct_normal_columns = bank.distinct_normal_rows
        self._pools: list[Array] = [*bank.anomaly, *bank.normal]
        cached_pools = previous._pools if previous else []
        index_by_id = {id(pool): index for index, pool in enumerate(cached_pools)}
        new_pools = [pool for pool in self._pools if id(pool) not in index_by_id]
        index_by_id |= {id(pool): index for index, pool in enumerate(new_pools, len(cached_pools))}
        order = [index_by_id[id(pool)] for pool in self._pools]

        cached_similarities = [*previous.anomaly, *previous.normal] if previous else []
        new_similarities = _compute_similarities(samples, new_pools)
        available = [*cached_similarities, *new_similarities]
        similarities = [available[index] for index in order]
        self.anomaly: list[Array] = similarities[: len(bank.anomaly)]
        self.normal: list[Array] = similarities[len(bank.anomaly) :]

        self._top_by_share: dict[float, TopSimilarities] = {}
        for share, cached_top in previous._top_by_share.items() if previous else ():
            parts = [cached_top]
            if new_similarities:
                parts.append(compute_top_similarities(new_similarities, share))
            columns = (np.hstack(field).take(order, axis=1) for field in zip(*parts, strict=True))
            self._top_by_share[share] = TopSimilarities(*columns)

    def get_top_similarities(self, share: float) -> tuple[TopSimilarities, TopSimilarities]:
        """Get the top similarities of both sides, which are computed once per `share`.

        Args:
            share: The fraction of a pool that is averaged.

        Returns:
            Those of the anomaly pools, and those of the normal pools.
        """
        if share not in self._top_by_share:
            similarities = [*self.anomaly, *self.normal]
            self._top_by_share[share] = compute_top_similarities(similarities, share)
        (mean, lowest), category_count = self._top_by_share[share], len(self.anomaly)
        return (
            TopSimilarities(mean[:, :category_count], lowest[:, :category_count]),
            TopSimilarities(mean[:, category_count:], lowest[:, category_count:]),
        )


def _compute_similarities(samples: Array, pools: list[Array]) -> list[Array]:
    """Compute the similarities to each pool with one matrix product."""
    if not pools:
        return []
    similarities = samples @ np.concatenate(pools).T
    boundaries = accumulate(map(len, pools), initial=0)
    return [similarities[:, start:stop] for start, stop in pairwise(boundaries)]
