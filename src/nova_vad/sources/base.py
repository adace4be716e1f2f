"""The interface between a video's embeddings, wherever they are stored, and sampling."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

from nova_vad.method.arrays import Array, Indices
from nova_vad.settings import Method


class EmbeddingSource(ABC):
    """One video's embeddings. `scoring.samples.sample_source` samples any subclass.

    Attributes:
        frame_count: T, the length of the video's score curve.
        fps: The frame rate, to which the method's lengths may be scaled.
        pauses: The index of the first frame after each pause in the recording.
        is_fast: Whether sampling reads only the two motion neighbours of each sample.
        pixel_changes: Set in sparse mode, where sampling reads only the later neighbour and passes
            these to `estimate_motion`. Shape (S, 2).
        snippet_length: The number of frames that one embedding describes, or None if each
            describes a single frame. Snippets are the samples, and have no motion.
    """

    frame_count: int
    fps: float
    pauses: Sequence[int] = ()
    is_fast: bool = False
    pixel_changes: Array | None = None
    snippet_length: int | None = None

    @abstractmethod
    def read(self, frames: Indices) -> Array:
        """Read the embeddings of some frames. Sampling reads a long video in blocks.

        Args:
            frames: Frame indices in ascending order, possibly repeated, (n,).

        Returns:
            Unit embeddings in float32, (n, D).
        """

    def validate_method(self, method: Method) -> None:  # noqa: B027 (overriding is optional)
        """Check that the source holds every frame that sampling will read.

        Args:
            method: The parameters, before they are scaled to the frame rate.

        Raises:
            NovaError: If a frame is missing. By default, every frame is present.
        """
