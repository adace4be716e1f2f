"""The file names of entries and checkpoints. No other module builds or parses them.

Earlier releases take every `<video_id>-*.h5` for full or fast embeddings of whole frames. All other
entries therefore start with `<video_id>_<region_id>`, which those releases ignore.
"""

import re
from pathlib import Path
from typing import NamedTuple

from nova_vad.settings import FrameMode
from nova_vad.store.spec import FrameSelection
from nova_vad.utils.files import compute_digest
from nova_vad.video.regions import WHOLE_FRAME, Region

VIDEO_ID_LENGTH = 24
WHOLE_FRAME_ID = "whole"
ENTRY_NAME = re.compile(
    r"(?P<video_id>[0-9a-f]{24})(?:_(?P<region_id>whole|[0-9a-f]{16}))?"
    r"-(?P<image_key>[0-9a-f]{16})-(?P<precision>\w+)-(?P<selection>[\w+]+?)(?:\+\d+)?\.h5"
)
ENTRY_SUFFIX = ".h5"
CHECKPOINT_NAME = re.compile(r"([^.]+)\.(\d+)\.(\d+)\.part")


class EntryName(NamedTuple):
    """The parts of `<video_id>[_<region_id>]-<image_key>-<precision>-<selection>[+<copy>].h5`."""

    video_id: str
    image_key: str
    precision: str
    selection: str
    region_id: str = WHOLE_FRAME_ID

    @property
    def video_key(self) -> str:
        """The key of the lock that all entries of this video and encoder share."""
        return build_video_key(self.video_id, self.image_key)

    @property
    def is_fast(self) -> bool:
        """Whether the entry holds only some frames."""
        return self.frame_mode != "full"

    @property
    def is_sparse(self) -> bool:
        """Whether the entry holds one frame per sample."""
        return self.frame_mode == "sparse"

    @property
    def frame_mode(self) -> FrameMode:
        """The `encoder.frames` with which the entry was written."""
        return get_frame_mode(self.selection)

    @property
    def is_whole_frame(self) -> bool:
        """Whether the entry was written without a crop or a mask."""
        return self.region_id == WHOLE_FRAME_ID

    @property
    def is_motion_window(self) -> bool:
        """Whether the entry holds the second view."""
        return self.selection.startswith("window")


class Checkpoint(NamedTuple):
    """A file `<entry_key>.<start>.<stop>.part`, with the rows of frames `start` to `stop - 1`."""

    entry_key: str
    start: int
    stop: int
    path: Path


def parse_entry_name(path: Path) -> EntryName | None:
    """Split the file name of an entry into its parts.

    Args:
        path: The entry's path. The file is not opened.

    Returns:
        The parts, or None if `path` is not named like an entry.
    """
    match = ENTRY_NAME.fullmatch(path.name)
    return EntryName(**match.groupdict(WHOLE_FRAME_ID)) if match else None


def parse_checkpoint_name(path: Path) -> Checkpoint | None:
    """Split the file name of a checkpoint into its parts.

    Args:
        path: The checkpoint's path. The file is not opened.

    Returns:
        The parts, or None if `path` is not named like a checkpoint.
    """
    match = CHECKPOINT_NAME.fullmatch(path.name)
    return Checkpoint(match[1], int(match[2]), int(match[3]), path) if match else None


def get_frame_mode(selection_name: str) -> FrameMode:
    """Return the `encoder.frames` of a `FrameSelection.name`. Motion windows count as "fast"."""
    if selection_name.startswith("full"):
        return "full"
    return "sparse" if selection_name.startswith("sparse") else "fast"


def get_region_id(region: Region) -> str:
    """Return the digest that identifies `region` in entry names, or `WHOLE_FRAME_ID`."""
    if region == WHOLE_FRAME:
        return WHOLE_FRAME_ID
    return compute_digest(region.to_json())


def get_video_id(video_sha256: str) -> str:
    """Shorten a video's digest.

    Args:
        video_sha256: The digest of the video's content, in hexadecimal.

    Returns:
        The prefix that identifies the video in entry names.
    """
    return video_sha256[:VIDEO_ID_LENGTH]


def get_image_key(path: Path) -> str | None:
    """Identify the encoder of an entry.

    Args:
        path: The entry's path. The file is not opened.

    Returns:
        The encoder's `Weights.image_key`, or None if `path` is not named like an entry.
    """
    entry_name = parse_entry_name(path)
    return entry_name.image_key if entry_name else None


def get_recorded_key(path: Path) -> str:
    """Derive the `key` attribute of an entry from its path.

    Args:
        path: The entry's path.

    Returns:
        The entry key with any copy number, which is also the name that `store list` shows.
    """
    return path.name.removesuffix(ENTRY_SUFFIX)


def build_video_key(video_sha256: str, image_key: str) -> str:
    """Identify one video embedded by one encoder.

    Args:
        video_sha256: The digest of the video's content, or its video ID.
        image_key: The encoder's `Weights.image_key`.

    Returns:
        The key from which the names of their entries and of their lock are built.
    """
    return f"{get_video_id(video_sha256)}-{image_key}"


def build_entry_key(
    video_key: str, precision: str, selection: FrameSelection, region: Region = WHOLE_FRAME
) -> str:
    """Identify one entry.

    Args:
        video_key: The result of `build_video_key`.
        precision: The precision in which the model ran: "fp32", "fp16" or "bf16".
        selection: The frames that the entry holds.
        region: The crop and masks that were applied to them.

    Returns:
        The entry's file name without the copy number and the suffix.
    """
    video_id, _, image_key = video_key.partition("-")
    if region != WHOLE_FRAME or selection.is_sparse or selection.is_motion_window:
        video_id += f"_{get_region_id(region)}"
    return f"{video_id}-{image_key}-{precision}-{selection.name}"


def build_entry_name(entry_key: str, copy_number: int = 1) -> str:
    """Name the file of an entry.

    Args:
        entry_key: The result of `build_entry_key`.
        copy_number: Counts from 1. The first copy's name has no number.

    Returns:
        The file name.
    """
    copy_suffix = f"+{copy_number}" if copy_number > 1 else ""
    return f"{entry_key}{copy_suffix}{ENTRY_SUFFIX}"


def build_checkpoint_pattern(video_key: str) -> str:
    """Return a glob pattern for all checkpoints of the video and the encoder of `video_key`."""
    return video_key.replace("-", "*-") + "*"


def build_checkpoint_name(entry_key: str, start: int, stop: int) -> str:
    """Name the file of a checkpoint.

    Args:
        entry_key: The key of the unfinished entry.
        start: The first frame index that the checkpoint covers.
        stop: The frame index after its last.

    Returns:
        The file name.
    """
    return f"{entry_key}.{start}.{stop}.part"
