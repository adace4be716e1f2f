"""The reader: groups decoded frames into batches, and marks the repeated frames."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field

from nova_vad.store.spec import FrameSelection
from nova_vad.video.decoding import Frame
from nova_vad.video.regions import WHOLE_FRAME, Region
from nova_vad.video.repeats import RepeatDetector

MAX_REPEATED_FRAMES = 4096  # the next repeat is encoded again, which bounds a batch's rows


@dataclass
class Batch:
    """Consecutive rows of an entry. The first is encoded, so resuming there gives the same rows.

    Attributes:
        capacity: The maximum length of `frames_to_encode`.
        frame_indices: The frame index of each row.
        is_encoded: False for each row that repeats the preceding frame.
        frames_to_encode: The frames of the encoded rows, all of one resolution.
    """

    capacity: int
    frame_indices: list[int] = field(default_factory=list)
    is_encoded: list[bool] = field(default_factory=list)
    frames_to_encode: list[Frame] = field(default_factory=list)

    @property
    def is_full(self) -> bool:
        """Whether the next encoded frame must start a new batch."""
        return (
            len(self.frames_to_encode) == self.capacity
            or len(self.frame_indices) > MAX_REPEATED_FRAMES
        )


def read_batches(
    frames: Iterable[Frame],
    selection: FrameSelection,
    start_index: int,
    get_batch_size: Callable[[Frame], int],
    region: Region = WHOLE_FRAME,
) -> Iterator[Batch]:
    """Group the selected frames of one video into batches.

    Args:
        frames: All frames of the video, from index 0. At least one.
        selection: The frames to include, and whether to skip repeated ones.
        start_index: The first frame index to consider, for resuming.
        get_batch_size: Returns a batch's capacity. Called whenever the resolution changes.
        region: Applied to each selected frame, before it is compared with the preceding one.

    Returns:
        The result of `group_frames`.
    """
    selected_frames = (
        (index, frame.apply_region(region))
        for index, frame in _select_frames(frames, selection, start_index)
    )
    return group_frames(selected_frames, selection.skip_repeats, get_batch_size)


def group_frames(
    frames: Iterable[tuple[int, Frame]], skip_repeats: bool, get_batch_size: Callable[[Frame], int]
) -> Iterator[Batch]:
    """Group frames into batches.

    Args:
        frames: The frames to embed, each after its index, in ascending order.
        skip_repeats: Whether a repeated frame reuses the preceding embedding.
        get_batch_size: Returns a batch's capacity. Called whenever the resolution changes.

    Yields:
        Non-empty batches in frame order.
    """
    batch, batch_geometry = Batch(0), None
    detector, repeat_count = RepeatDetector(), 0
    for index, frame in frames:
        if repeat_count == MAX_REPEATED_FRAMES:
            detector = RepeatDetector()
        is_repeat = skip_repeats and detector.is_repeat(frame.raw)
        repeat_count = repeat_count + 1 if is_repeat else 0
        if not is_repeat:
            geometry = (frame.raw.width, frame.raw.height, frame.pixel_aspect)
            if geometry != batch_geometry or batch.is_full:
                if batch.frame_indices:
                    yield batch
                batch = Batch(
                    batch.capacity if geometry == batch_geometry else get_batch_size(frame)
                )
                batch_geometry = geometry
            batch.frames_to_encode.append(frame)
        batch.frame_indices.append(index)
        batch.is_encoded.append(not is_repeat)
    if batch.frame_indices:
        yield batch


def _select_frames(
    frames: Iterable[Frame], selection: FrameSelection, start_index: int
) -> Iterator[tuple[int, Frame]]:
    for index, frame in enumerate(frames):
        if index >= start_index and selection.is_selected(index):
            yield index, frame
    if (
        index >= start_index
        and not selection.is_selected(index)
        and selection.needs_last_frame(index + 1)
    ):
        yield index, frame
