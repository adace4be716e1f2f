"""Export of the store's embeddings as one .npy file per video, for other methods to load."""

from collections.abc import Collection, Iterator
from pathlib import Path

import numpy as np
from numpy.lib.format import write_array_header_1_0
from scipy.sparse import csr_array
from tqdm import tqdm

from nova_vad.errors import NovaError
from nova_vad.method.arrays import Array
from nova_vad.scoring.index import IndexedVideo
from nova_vad.scoring.samples import BLOCK_FRAMES
from nova_vad.store.entry import Entry, read_entry
from nova_vad.utils.output_guard import OutputGuard
from nova_vad.utils.threads import map_in_threads


def export_features(
    videos: Collection[IndexedVideo], directory: Path, stride: int = 1, crop_axis: bool = False
) -> int:
    """Write the mean embedding of every `stride` frames, as float32 of shape (snippets, D).

    Args:
        videos: The videos to export. Each file of a recording is exported on its own.
        directory: The output directory, which receives `<video name>.npy`.
        stride: The number of frames per snippet.
        crop_axis: Whether to write the shape (snippets, 1, D).

    Returns:
        The number of videos whose means include only the frames of fast or sparse mode.

    Raises:
        NovaError: If a snippet has no embedded frame, or an output would replace a file that no
            export wrote. Nothing is written then.
    """
    videos = [file for video in videos for file in video.files]
    output_guard = OutputGuard(directory, (f"{video.name}.npy" for video in videos))
    partial_count = 0
    for video in videos:
        entry = read_entry(video.entry)
        _validate_stride(video.name, entry, stride)
        partial_count += len(entry.frames) < entry.frame_count

    def export_video(video: IndexedVideo) -> None:
        entry = read_entry(video.entry)
        with output_guard.write_file(f"{video.name}.npy") as path, path.open("wb") as file:
            for means in _iter_snippet_means(entry, stride):
                if not file.tell():
                    shape = (_count_snippets(entry, stride), *[1] * crop_axis, means.shape[1])
                    header = {"descr": "<f4", "fortran_order": False, "shape": shape}
                    write_array_header_1_0(file, header)
                file.write(np.ascontiguousarray(means, "<f4").data)

    exports = map_in_threads(export_video, videos)
    list(tqdm(exports, "Exporting", len(videos), unit=" videos", disable=None, leave=False))
    return partial_count


def _count_snippets(entry: Entry, stride: int) -> int:
    return -(-entry.frame_count // stride)


def _validate_stride(name: str, entry: Entry, stride: int) -> None:
    """Raise a NovaError if a snippet of `stride` frames has no embedding."""
    if len(np.unique(entry.frames // stride)) < _count_snippets(entry, stride):
        raise NovaError(
            f"{name} was embedded in {entry.frame_mode} mode, which stores {len(entry.frames):,} "
            f"of its {entry.frame_count:,} frames: with --stride {stride}, some rows would be "
            "empty. Pass a larger stride, such as 16, or run again without "
            f"--{entry.frame_mode} (`encoder.frames: full`)."
        )


def _iter_snippet_means(entry: Entry, stride: int) -> Iterator[Array]:
    """Yield blocks of snippets, so that memory does not grow with the video."""
    block_length = stride * max(1, BLOCK_FRAMES // stride)
    block_starts = entry.frames.searchsorted(range(block_length, entry.frame_count, block_length))
    for frames in np.split(entry.frames, block_starts):
        _, snippets, counts = np.unique(frames // stride, return_inverse=True, return_counts=True)
        weights = (1 / counts[snippets]).astype(np.float32)
        yield csr_array((weights, (snippets, np.arange(len(frames))))) @ entry.read(frames)
