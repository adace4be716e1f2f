"""The frames and precision that a project requests, and the stored variants that satisfy them."""

from pydantic import BaseModel

from nova_vad.method.frame_rate import scale_to_frame_rate
from nova_vad.settings import EncoderSettings, Method, Precision
from nova_vad.utils.files import compute_digest

STORED_PRECISIONS = ("fp32", "fp16", "bf16")  # most precise first
SAMPLES_PER_MOTION_WINDOW = 2
SAMPLING_KEYS = {"stride", "motion_distance", "scale_with_frame_rate"}


class FrameSelection(BaseModel, frozen=True):
    """The frames that an entry holds: all, the neighbours of each sample, or motion windows.

    Attributes:
        stride: The number of frames between samples or motion windows, or None for all frames.
        distance: The number of frames between a sample's two neighbours.
        skip_repeats: Whether a repeated frame reuses the preceding embedding.
        is_sparse: Whether only the later of a sample's two neighbours is selected.
        is_motion_window: Whether every `stride`-th frame is cropped to its motion window.
    """

    stride: int | None = None
    distance: int = 0
    skip_repeats: bool = False
    is_sparse: bool = False
    is_motion_window: bool = False

    @property
    def name(self) -> str:
        """The selection as entry names spell it, such as `full` or `fast16x2+skip`."""
        if not self.stride:
            frames = "full"
        elif self.is_motion_window:
            frames = f"window{self.stride}"
        else:
            frames = f"{'sparse' if self.is_sparse else 'fast'}{self.stride}x{self.distance}"
        return frames + "+skip" * self.skip_repeats

    def disable_skips(self) -> FrameSelection:
        """Disable the skipping of repeated frames.

        Returns:
            A selection of the same frames with `skip_repeats=False`.
        """
        return self.model_copy(update={"skip_repeats": False})

    def is_selected(self, frame_index: int) -> bool:
        """Check whether a frame is selected, without knowing the video's length.

        Args:
            frame_index: Counts from 0.

        Returns:
            Whether the frame is selected. For the last frame, also see `needs_last_frame`.
        """
        if not self.stride:
            return True
        preceding_sample = frame_index - self.distance // 2
        if self.is_sparse:
            return preceding_sample >= 0 and preceding_sample % self.stride == 0
        following_sample = preceding_sample + self.distance
        return (
            frame_index == 0
            or preceding_sample % self.stride == 0
            or following_sample % self.stride == 0
        )

    def estimate_row_count(self, frame_count: int) -> int:
        """Estimate how many of a video's `frame_count` frames are selected."""
        if not self.stride:
            return frame_count
        rows_per_stride = 1 if self.is_sparse or self.is_motion_window else 2
        return rows_per_stride * frame_count // self.stride

    def needs_last_frame(self, frame_count: int) -> bool:
        """Check whether the last frame substitutes for a neighbour past the end.

        Args:
            frame_count: The video's length.

        Returns:
            Whether frame `frame_count - 1` must be embedded for that reason.
        """
        return self.stride is None or (frame_count - 1) % self.stride < self.distance // 2


class EmbeddingSpec(BaseModel, frozen=True):
    """What a project requires of its entries.

    Attributes:
        precision: The model's precision. "auto" accepts any.
        skip_repeats: Whether a repeated frame may reuse the preceding embedding.
        fast: The method's parameters that select the frames, or None for all frames.
        is_sparse: Whether one frame per sample suffices.
        is_motion_window: Whether the entries are those of the second view.
    """

    precision: Precision = "auto"
    skip_repeats: bool = True
    fast: dict[str, int] | None = None
    is_sparse: bool = False
    is_motion_window: bool = False

    @classmethod
    def from_settings(cls, encoder: EncoderSettings, method: Method) -> EmbeddingSpec:
        """Derive the spec from a project's settings.

        Args:
            encoder: Provides the precision, `frames` and `skip_repeats`.
            method: Provides the sampling parameters, which do not matter for all frames.

        Returns:
            The spec.
        """
        return cls(
            precision=encoder.precision,
            skip_repeats=encoder.skip_repeats,
            fast=None if encoder.frames == "full" else method.model_dump(include=SAMPLING_KEYS),
            is_sparse=encoder.frames == "sparse",
        )

    def derive_window_spec(self, method: Method) -> EmbeddingSpec:
        """Derive the spec of the second view, which is the same for every `encoder.frames`.

        Args:
            method: Provides the stride.

        Returns:
            The spec of the motion windows, with this spec's precision and `skip_repeats`.
        """
        return EmbeddingSpec(
            precision=self.precision,
            skip_repeats=self.skip_repeats,
            fast=method.model_dump(include=SAMPLING_KEYS),
            is_motion_window=True,
        )

    @property
    def id(self) -> str:
        """A short digest of all fields, for cache keys."""
        # Omitting the unset flags preserves the IDs that earlier releases have recorded.
        unset_flags = {key for key in ("is_sparse", "is_motion_window") if not getattr(self, key)}
        return compute_digest(self.model_dump(exclude=unset_flags))[:8]

    def select_frames(self, fps: float) -> FrameSelection:
        """Select the frames to embed in one video.

        Args:
            fps: The video's frame rate, which matters only with `scale_with_frame_rate`.

        Returns:
            The selection.
        """
        if not self.fast:
            return FrameSelection(skip_repeats=self.skip_repeats)
        method = scale_to_frame_rate(Method.model_validate(self.fast), fps)
        if self.is_motion_window:
            stride = SAMPLES_PER_MOTION_WINDOW * method.stride
            return FrameSelection(
                stride=stride, skip_repeats=self.skip_repeats, is_motion_window=True
            )
        return FrameSelection(
            stride=method.stride,
            distance=method.motion_distance,
            skip_repeats=self.skip_repeats,
            is_sparse=self.is_sparse,
        )

    def list_compatible_variants(self, fps: float) -> list[tuple[str, FrameSelection]]:
        """List the kinds of entry that satisfy this spec for one video.

        Args:
            fps: The video's frame rate.

        Returns:
            Pairs of precision and selection, the most exact first.
        """
        requested, full = self.select_frames(fps), FrameSelection(skip_repeats=self.skip_repeats)
        fast = requested.model_copy(update={"is_sparse": False})
        denser = (
            []
            if self.is_motion_window
            else [full.disable_skips(), fast.disable_skips(), full, fast]
        )
        selections = dict.fromkeys([*denser, requested.disable_skips(), requested])
        precisions = STORED_PRECISIONS if self.precision == "auto" else (self.precision,)
        return [(precision, selection) for selection in selections for precision in precisions]
