"""A directory of numbered images is a video: which directories qualify, and their frame order."""

import hashlib
import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice, pairwise
from pathlib import Path

from nova_vad.utils.files import compute_digest, compute_file_digest, get_file_signature
from nova_vad.video.errors import VideoError, create_unreadable_error

DEFAULT_DIRECTORY_FPS = 30.0
VIDEO_SUFFIXES = frozenset(
    ".mp4 .m4v .mov .3gp .3g2 .mkv .webm .avi .wmv .asf .flv .ts .mts .m2ts .mpg .mpeg .m2v .vob "  # noqa: SIM905
    ".ogv .mxf .dv .y4m .h264 .264 .h265 .265 .hevc .mjpeg .mjpg .dav .ivf".split()
)
_PRIMARY_SUFFIXES = frozenset({".jpg", ".jpeg", ".png", ".tif", ".tiff"})
# Beside images of the primary formats, BMP and WebP files are masks or previews, not frames.
IMAGE_SUFFIXES = _PRIMARY_SUFFIXES | {".bmp", ".webp"}
# The last number in a name is the frame number; the text around it identifies the series.
NUMBERED_NAME = re.compile(r"(.*?)([0-9]+)([^0-9]*)", re.DOTALL)
MASK_DIRECTORY_NAME = re.compile(
    r"(.*[-_. ])?(gt|ground[-_ ]?truth)|(pixel[-_ ]?)?masks?", re.IGNORECASE
)
_PHOTO_DIRECTORY_NAME = re.compile(
    r"(.*[-_. ])?(photos?|pictures|pics|stills|screenshots|thumbnails|thumbs|dcim)", re.IGNORECASE
)
# Names from cameras and phones. Case matters: frame extractors write img_00001.jpg.
_PHOTO_NAME = re.compile(
    r"(IMG[-_]E?|_MG_|_?DSC[_FN]?|PXL_|DJI_|GOPR|CIMG|SAM_)\d|P\d{7}\.|(?i:photo|screen ?shot)"
)
# ZoneMinder stores snapshots and annotated -analyse copies beside an event's frames.
_ZONEMINDER_FRAME = re.compile(r"\d+-capture\.jpg")


class FrameFiles:
    """The images of one directory, in order. It stores names, which need less memory than paths."""

    def __init__(self, directory: Path, names: list[str]) -> None:
        self._directory, self._names = directory, names

    def __len__(self) -> int:
        return len(self._names)

    def __getitem__(self, index: int) -> Path:
        return self._directory / self._names[index]

    def __iter__(self) -> Iterator[Path]:
        return (self._directory / name for name in self._names)


def is_frame_directory(directory: Path, names: Iterable[str]) -> bool:
    """Classify a directory, without reading any file.

    Args:
        directory: The directory. Only its name is used.
        names: The names of its entries.

    Returns:
        Whether it is footage, as opposed to masks or unrelated images.
    """
    names = list(names)
    if MASK_DIRECTORY_NAME.fullmatch(directory.name):
        return False
    if any(_has_suffix(name, VIDEO_SUFFIXES) for name in names):
        return False
    images = _select_frames(names)
    return 2 * sum(size for size in _count_series(images).values() if size > 1) > len(images)


def is_photo_directory(directory: Path, names: Iterable[str]) -> bool:
    """Check whether numbered images are still photos, without reading any file.

    Args:
        directory: A directory that `is_frame_directory` accepts. Only its name is used.
        names: The names of its images.

    Returns:
        Whether it or its images are named like photos, or the numbers are sparse and irregular.
    """
    names = [name for name in _select_frames(names) if _parse_series(name)]
    if _PHOTO_DIRECTORY_NAME.fullmatch(directory.name):
        return True
    if 2 * sum(bool(_PHOTO_NAME.match(name)) for name in names) > len(names):
        return True
    # Footage with a few missing frames, or with a stride, remains an error in `list_frame_files`.
    steps = Counter(end - start for start, end in pairwise(sorted(set(map(_parse_number, names)))))
    return 2 * max(steps.values(), default=0) <= steps.total() and 2 * steps[1] < steps.total()


def has_mixed_sizes(directory: Path) -> bool:
    """Check whether a directory's images differ in size, as photos do and frames do not.

    Args:
        directory: A directory of numbered images.

    Returns:
        Whether the first three and the last image differ. False if one of them is unreadable.
    """
    from PIL import Image

    sizes = set()
    try:
        files = list_frame_files(directory)
        for file in {*islice(files, 3), files[-1]}:
            if file.is_file():  # opening a pipe would block
                with Image.open(file) as image:
                    sizes.add(image.size)
    except OSError, ValueError, VideoError, Image.DecompressionBombError:
        return False  # decoding reports the cause
    return len(sizes) > 1


def list_frame_files(directory: Path) -> FrameFiles:
    """List a directory's frames.

    Args:
        directory: A directory of numbered images.

    Returns:
        The images in numeric order.

    Raises:
        VideoError: If the directory is unreadable, does not contain exactly one series, or a frame
            number is missing or repeated.
    """
    try:
        names = _select_frames(_list_images(directory))
    except OSError as error:
        raise create_unreadable_error(directory, error) from None
    ranked = _count_series(names).most_common(2)
    if not ranked:
        raise VideoError(f"{directory} contains no numbered images. Exclude it.")
    series = ranked[0][0]
    if len(ranked) == 2 and ranked[1][1] > 1:
        raise VideoError(
            f"{directory} contains several series of images, such as {series} and {ranked[1][0]}. "
            "Move each series to a separate directory."
        )
    names = sorted((name for name in names if _parse_series(name) == series), key=_parse_number)
    for previous, name in pairwise(names):
        expected_number = _parse_number(previous) + 1
        if _parse_number(name) < expected_number:
            raise VideoError(
                f"{directory} contains one frame twice: {previous} and {name}. Remove one."
            )
        if _parse_number(name) > expected_number:
            raise VideoError(
                f"{directory} lacks the image numbered {expected_number}: {previous} is followed "
                f"by {name}. Restore the missing images, or renumber the images without gaps."
            )
    return FrameFiles(directory, names)


def get_video_signature(path: Path) -> list[int]:
    """Summarize a video's file metadata.

    Args:
        path: A video file or a frame directory.

    Returns:
        Integers that change whenever the content can have changed. The first is the size in bytes.
    """
    if not path.is_dir():
        return get_file_signature(path)
    size = combined_hash = 0
    for name in _list_images(path):
        # A broken link must not stop the planning of a run: decoding reports it.
        file_signature = get_file_signature(path / name) if (path / name).exists() else [0]
        size += file_signature[0]
        combined_hash ^= int(compute_digest([name, file_signature]), 16)
    return [size, combined_hash >> 1]  # fits a signed 64-bit integer


def compute_video_digest(path: Path) -> str:
    """Hash a video's content.

    Args:
        path: A video file or a frame directory.

    Returns:
        The SHA-256 of the file, or of the images' digests in frame order.

    Raises:
        VideoError: If a frame directory is invalid, or one of its images is unreadable.
    """
    if not path.is_dir():
        return compute_file_digest(path)
    digest = hashlib.sha256()
    for file in list_frame_files(path):
        try:
            digest.update(compute_file_digest(file).encode())
        except OSError as error:
            raise create_unreadable_error(file, error) from None
    return digest.hexdigest()


def _list_images(directory: Path) -> list[str]:
    with os.scandir(directory) as entries:
        return _filter_images(entry.name for entry in entries)


def _filter_images(names: Iterable[str]) -> list[str]:
    images = [name for name in names if _has_suffix(name, IMAGE_SUFFIXES)]
    primary = [name for name in images if _has_suffix(name, _PRIMARY_SUFFIXES)]
    return primary if 2 * len(primary) >= len(images) else images


def _select_frames(names: Iterable[str]) -> list[str]:
    images = _filter_images(names)
    return list(filter(_ZONEMINDER_FRAME.fullmatch, images)) or images


def _has_suffix(name: str, suffixes: frozenset[str]) -> bool:
    return not name.startswith(".") and name[name.rfind(".") :].lower() in suffixes


def _count_series(names: Iterable[str]) -> Counter[str]:
    return Counter(filter(None, map(_parse_series, names)))


def _parse_series(name: str) -> str | None:
    """Return `img_#` for `img_007.jpg`, and None for a name without a number."""
    match = NUMBERED_NAME.fullmatch(name.rpartition(".")[0])
    return match and f"{match[1]}#{match[3]}".lower()


def _parse_number(name: str) -> int:
    return int(re.findall("[0-9]+", name)[-1])
