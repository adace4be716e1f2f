"""The header of a sample file, which `export --format project` writes for one split.

docs/results.md specifies the format. scoring/exported_samples.py reads and writes its arrays.
"""

import json
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any

import h5py
from pydantic import AfterValidator, BaseModel, Field

from nova_vad import limits
from nova_vad.datasets.error_messages import describe_missing_path
from nova_vad.datasets.search import VideoCandidate
from nova_vad.errors import NovaError
from nova_vad.settings import Count, EncoderSettings, Method, Number
from nova_vad.settings.regions import Rectangle
from nova_vad.utils.files import memoize_last_call, read_hdf5
from nova_vad.utils.yaml_files import validate

FORMAT_VERSION = 1
HEADER_KEY = "header"
MAX_HEADER_BYTES = 2**28


def _validate_video_name(name: str) -> str:
    """Results are written to paths that end with the name."""
    if "\0" in name or not {"", ".", ".."}.isdisjoint(name.split("/")):
        raise ValueError(f"{name!r} is not a relative path without . and ..")
    return name


VideoName = Annotated[str, AfterValidator(_validate_video_name)]


class ExportedFile(BaseModel, frozen=True):
    """One file of a camera. The fields but `frame_count` are those of `IndexedVideo`."""

    name: VideoName
    frame_count: Annotated[int, Field(gt=0, le=limits.MAX_VIDEO_FRAMES)]
    fps: Annotated[Number, Field(gt=0)]
    content_id: str | None
    camera: str
    start_time: str | None
    placement: tuple[int, Number, Annotated[int, Field(ge=0)]]


class ExportedVideo(BaseModel, frozen=True):
    """One video of a sample file.

    Attributes:
        group: The HDF5 group of its arrays.
        fps: Its frame rate.
        pauses: The first frame after each pause in the recording.
        feature_stride: The frames per row of its feature file, or None if it was embedded.
        content_id: `IndexedVideo.content_id` of the original.
        files: The files of a camera's recording, the first of which gives it its name.
        crop: The rectangle to which its frames were cropped, or None.
        masks: The rectangles that were masked.
    """

    group: str
    fps: Annotated[Number, Field(gt=0)]
    pauses: list[int]
    feature_stride: Count | None
    content_id: str | None
    files: list[ExportedFile] = []
    crop: Rectangle | None = None
    masks: tuple[Rectangle, ...] = ()


class SampleFileHeader(BaseModel, frozen=True):
    """What a sample file holds, apart from its arrays.

    Attributes:
        model: The encoder's name in the exported config.
        weights_sha256: The digest of each checkpoint that is known to hold the encoder's tensors.
        settings: The result of `get_sampling_settings`.
        videos: By name.
    """

    format_version: int = FORMAT_VERSION
    model: str
    weights_sha256: list[str] = Field(min_length=1)
    settings: dict[str, bool | int | str]
    videos: dict[VideoName, ExportedVideo] = Field(min_length=1, max_length=limits.MAX_VIDEOS)

    @cached_property
    def recording_names(self) -> dict[str, str]:
        """For the name of each file, the key of `videos` that holds it."""
        return {
            file_name: name
            for name, video in self.videos.items()
            for file_name in [file.name for file in video.files] or [name]
        }


def get_sampling_settings(encoder: EncoderSettings, method: Method) -> dict[str, Any]:
    """Return the settings that determine the samples, apart from the weights, by config key."""
    sections = {
        "encoder": encoder.get_stage_values("embed"),
        "method": method.get_stage_values("sample"),
    }
    return {
        f"{section}.{key}": value
        for section, values in sections.items()
        for key, value in values.items()
    }


def check_format_version(path: Path, content: object, supported_version: int) -> None:
    """Check the `format_version` of an exported file.

    Args:
        path: The file, for the error message.
        content: Its decoded JSON.
        supported_version: The latest version that this release reads.

    Raises:
        ValueError: `content` has no version, so nova-vad did not write it.
        NovaError: A later release wrote it.
    """
    version = content.get("format_version") if isinstance(content, dict) else None
    if not isinstance(version, int) or version < 1:
        raise ValueError("it has no `format_version`")
    if version > supported_version:
        raise NovaError(
            f"{path} has format_version={version}, and this release reads up to "
            f"{supported_version}. Upgrade nova-vad."
        )


def read_sample_header(path: Path) -> SampleFileHeader:
    """Read and validate the header of a sample file. The caller must not modify it.

    Args:
        path: The sample file.

    Returns:
        The header.

    Raises:
        NovaError: The file is missing, damaged, of another kind, or of a later version.
    """
    if not path.exists():
        raise NovaError(f"Cannot read the samples {path}: {describe_missing_path(path)}")
    try:
        return _read_header(path)
    except (OSError, ValueError, RecursionError) as error:
        raise NovaError(
            f"{path} is not a complete sample file of `nova-vad export --format project`: {error}. "
            "A dataset with `samples` reads only such files, also as normal footage."
        ) from None


def search_sample_files(sources: Sequence[Path]) -> list[VideoCandidate]:
    """List the videos in sample files.

    Args:
        sources: The files.

    Returns:
        One candidate per file of a video, with the absolute path of its sample file.

    Raises:
        NovaError: If `read_sample_header` does.
    """
    return [
        VideoCandidate(name, path=str(path))
        for path in map(Path.absolute, sources)
        for name in read_sample_header(path).recording_names
    ]


@memoize_last_call
def _read_header(path: Path) -> SampleFileHeader:
    if not path.is_file():
        raise ValueError("it is not a regular file")
    with read_hdf5(path) as file:
        encoded = file.get(HEADER_KEY)
        if not isinstance(encoded, h5py.Dataset) or encoded.dtype != "u1" or encoded.ndim != 1:
            raise ValueError(f"it has no dataset `{HEADER_KEY}` of bytes")
        if encoded.size > MAX_HEADER_BYTES:
            raise ValueError(f"its header is past the limit of {MAX_HEADER_BYTES >> 20} MiB")
        content = json.loads(encoded[()].tobytes())
    check_format_version(path, content, FORMAT_VERSION)
    return validate(SampleFileHeader, content, f"The header of {path}")
