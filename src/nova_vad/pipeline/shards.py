"""The assignment of videos to embedding jobs."""

import heapq
import math
from collections.abc import Mapping, Sequence

SHARD_BYTES = 2 * 10**9  # about 300,000 frames of UCF-Crime, which amortise loading the model
MAX_SHARDS = 256


def assign_shards(
    sizes: Mapping[str, int],
    previous_shards: Mapping[str, Sequence[str]],
    shard_count: int | None,
    gpu_count: int,
) -> dict[str, list[str]]:
    """Add each new video, largest first, to the smallest shard.

    The other videos stay in their shard, so that a new video reruns one job, and a node without
    GPUs reruns none. Only a changed `shard_count` assigns all of them again.

    Args:
        sizes: Each video's size in bytes, by name.
        previous_shards: The last run's result.
        shard_count: The setting `shards`, or None to derive it from the sizes and the GPUs.
        gpu_count: The number of local GPUs, each of which gets at least one shard.

    Returns:
        The sorted video names, by shard number from "1". A shard can be empty.
    """
    if shard_count and len(previous_shards) != shard_count:
        previous_shards = {}
    count_by_size = min(math.ceil(sum(sizes.values()) / SHARD_BYTES), MAX_SHARDS)
    shard_count = shard_count or max(1, count_by_size, gpu_count, len(previous_shards))
    shards = {
        shard: [name for name in previous_shards.get(shard, ()) if name in sizes]
        for shard in map(str, range(1, shard_count + 1))
    }
    loads = sorted((sum(sizes[name] for name in names), shard) for shard, names in shards.items())
    new_names = set(sizes).difference(*shards.values())
    for name in sorted(new_names, key=lambda name: (-sizes[name], name)):
        load, shard = loads[0]
        heapq.heapreplace(loads, (load + max(1, sizes[name]), shard))
        shards[shard].append(name)
    return {shard: sorted(names) for shard, names in shards.items()}
