"""The consecutive files of a recording as one embedding source."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import override

import numpy as np

from nova_vad.method.arrays import Array, Indices
from nova_vad.sources.base import EmbeddingSource
from nova_vad.video.timestamps import find_pauses

# Consecutive blocks overlap by a few frames, and so may both read the same two files.
CACHED_SOURCE_COUNT = 2


class JoinedSource(EmbeddingSource):
    """The embeddings of several files, each opened when sampling reaches it.

    Args:
        open_source: Returns the source of the file with a given index.
        first_frames: The recording's index of the first frame that each file adds, ascending.
        frame_offsets: For each file, the recording's frame index minus the file's.
        times: The time in seconds of each of the recording's frames, (T,), which gives the pauses.
        fps: The recording's frame rate.
    """

    def __init__(
        self,
        open_source: Callable[[int], EmbeddingSource],
        first_frames: Sequence[int],
        frame_offsets: Sequence[int],
        times: Array,
        fps: float,
    ) -> None:
        self._open_source = lru_cache(CACHED_SOURCE_COUNT)(open_source)
        self._first_frames, self._frame_offsets = np.array(first_frames), frame_offsets
        self.frame_count, self.fps, self.pauses = len(times), fps, find_pauses(times).tolist()

    @override
    def read(self, frames: Indices) -> Array:
        if not len(frames):  # a few frames between two gaps may hold no sample
            return self.read(np.zeros(1, int))[:0]
        file_indices = self._first_frames.searchsorted(frames, side="right") - 1
        indices, starts = np.unique(file_indices, return_index=True)
        return np.concatenate(
            [
                self._open_source(index).read(part - self._frame_offsets[index])
                for index, part in zip(indices.tolist(), np.split(frames, starts[1:]), strict=True)
            ]
        )
