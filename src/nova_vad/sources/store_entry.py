"""A store entry as an embedding source."""

from typing import override

import numpy as np

from nova_vad.errors import NovaError
from nova_vad.method.arrays import Array, Indices
from nova_vad.method.frame_rate import scale_to_frame_rate
from nova_vad.method.motion import find_neighbours, sample_frames
from nova_vad.settings import EncoderSettings, Method
from nova_vad.sources.base import EmbeddingSource
from nova_vad.store.entry import Entry
from nova_vad.store.spec import EmbeddingSpec
from nova_vad.video.timestamps import find_pauses


class StoreEntrySource(EmbeddingSource):
    """The embeddings of a store entry, read on demand.

    Args:
        entry: The entry. Its stored times and frame rate are not used.
        times: Each frame's time in seconds, (T,), which gives the pauses.
        fps: The frame rate.
        is_fast: Whether to sample in fast mode, which a full entry supports too. A sparse entry
            is sampled in sparse mode.
    """

    def __init__(self, entry: Entry, times: Array, fps: float, is_fast: bool) -> None:
        self.entry = entry
        self.frame_count, self.fps, self.is_fast = entry.frame_count, fps, is_fast
        self.pauses = find_pauses(times).tolist()
        self.pixel_changes = entry.pixel_changes

    @override
    def read(self, frames: Indices) -> Array:
        return self.entry.read(frames)

    @override
    def validate_method(self, method: Method) -> None:
        if not (cause := self._describe_mismatch(method)):
            return
        remedy = "Embed every frame: `fast=False`, or `encoder.frames: full`."
        opposite = not method.scale_with_frame_rate
        alternative = method.model_copy(update={"scale_with_frame_rate": opposite})
        if not self._describe_mismatch(alternative):
            remedy = (
                f"The entry was embedded with scale_with_frame_rate={opposite}. Score it with "
                f"Method(scale_with_frame_rate={opposite}), or embed the video again with the "
                "method that scores it."
            )
        scaled = scale_to_frame_rate(method, self.fps)
        raise NovaError(
            f"{cause} {self.entry.path} "
            f"(selection={self.entry.provenance['selection']}). At {self.fps:g} fps, the method "
            f"has stride={scaled.stride}, motion_distance={scaled.motion_distance} and "
            f"motion_stabilization={scaled.motion_stabilization}. {remedy}"
        )

    def _describe_mismatch(self, method: Method) -> str | None:
        """Return the start of the error message, or None if the entry supports `method`."""
        if not self.entry.is_sparse:
            missing_frames = self._find_missing_frames(method)
            return f"Frame {missing_frames[0]} is missing from" if len(missing_frames) else None
        # The pixel changes apply only to the stride and the distance that measured them.
        spec = EmbeddingSpec.from_settings(EncoderSettings(frames="sparse"), method)
        selection = spec.select_frames(self.fps)
        names = selection.name, selection.disable_skips().name
        if method.motion_stabilization and self.entry.provenance["selection"] in names:
            return None
        return "The method needs other frames than sparse mode stored in"

    def _find_missing_frames(self, method: Method) -> Indices:
        if len(self.entry.frames) == self.frame_count:
            return np.empty(0, int)
        method = scale_to_frame_rate(method, self.fps)
        frames = sample_frames(self.frame_count, method.stride)
        if method.motion_stabilization and self.is_fast:
            frames = np.hstack(find_neighbours(frames, method.motion_distance, self.frame_count))
        elif method.motion_stabilization:
            frames = np.arange(self.frame_count)
        return np.sort(frames[~np.isin(frames, self.entry.frames)])
