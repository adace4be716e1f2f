"""A video's curves at full resolution, which the viewer loads when that video is selected.

A long recording is divided into chunks. Its detail is then an overview, and the viewer loads only
the chunks of the interval that it is zoomed in on.

As in viewer_data.py, do not rename keys, and give new ones a default in the scripts.
"""

import base64
import json
import re
from collections.abc import Callable, Sequence
from hashlib import sha256
from pathlib import Path
from typing import Any

import numpy as np

from nova_vad.events.scored_videos import ScoredVideo
from nova_vad.method.arrays import Array
from nova_vad.report.video_data import is_recording
from nova_vad.utils.files import write_text
from nova_vad.video.timestamps import find_pauses

MAX_CATEGORY_CURVES = 16
DETAIL_CHARACTERS_PER_FILE = 500_000
DETAIL_FILE_PATTERN = re.compile(r"[0-9a-f]{16}\.js")
UNIFORM_TIMES_TOLERANCE_S = 1e-4
CHUNK_FRAMES = 2**16
MAX_DISPLAYED_CHUNKS = 3  # a wider view shows the overview
OVERVIEW_BINS = 4096

Selector = Callable[[Array], Array]


class DetailPacker:
    """Packs the curves of one video into JSON-compatible records with base64 arrays.

    In a record, `start` is the first frame's time in seconds, and `steps` holds the intervals
    between frames, or None if all are 1 / fps. `categories` holds the categories' scores from 0 to
    `top`, and `fits` their u+ in `fitRange`. All records of a video have the same categories.

    Args:
        video: The scored video.
        categories: The bank's category names.
        previous: An earlier curve of the same video; ignored if its length differs.

    Attributes:
        chunk_starts: The first frame of each chunk. Empty unless it is a long recording.
    """

    def __init__(
        self, video: ScoredVideo, categories: Sequence[str], previous: Array | None = None
    ) -> None:
        frame_count, samples = len(video.times), video.samples
        self._video, self._categories = video, categories
        self._previous = previous if previous is not None and len(previous) == frame_count else None
        self._score_peaks = samples.by_category.max(axis=0)
        self._fit_peaks = samples.anomalous.max(axis=0)
        self._fit_range = [float(samples.anomalous.min()), float(self._fit_peaks.max())]
        # Each chunk starts on a sample.
        chunk_frames = max(1, CHUNK_FRAMES // samples.stride) * samples.stride
        is_long = frame_count > MAX_DISPLAYED_CHUNKS * chunk_frames
        is_chunked = is_long and video.recording is not None and is_recording(video.recording)
        self.chunk_starts = range(0, frame_count if is_chunked else 0, chunk_frames)

    def pack_detail(self) -> dict[str, Any]:
        """Pack every frame's score and time, and each sample's strength and top categories.

        Returns:
            That record or, for a video with chunks, an overview. Each frame and sample of an
            overview is the maximum of a bin, and its key `overview` describes the chunks.
        """
        video, stride = self._video, self._video.samples.stride
        sample_count = len(video.strength)
        if not self.chunk_starts:
            return self._pack_range(0, len(video.times))
        # No bin spans a pause.
        resume_samples = -(-find_pauses(video.times) // stride)
        bin_samples = -(-sample_count // OVERVIEW_BINS)
        regular_samples = np.arange(0, sample_count, bin_samples)
        samples = np.union1d(regular_samples, resume_samples[resume_samples < sample_count])
        frames = samples * stride

        record = self._pack(
            video.times[frames],
            lambda values: np.maximum.reduceat(values, frames),
            lambda values: np.maximum.reduceat(values, samples),
        )
        overview = {
            "chunkStarts": video.times[self.chunk_starts].tolist(),
            "maxChunks": MAX_DISPLAYED_CHUNKS,
            "binSeconds": bin_samples * stride / video.fps,
        }
        return record | {"stride": 1, "offset": 0, "overview": overview}

    def pack_chunk(self, index: int) -> dict[str, Any]:
        """Pack the chunk that starts at `chunk_starts[index]`, at full resolution."""
        start = self.chunk_starts[index]
        return self._pack_range(start, start + self.chunk_starts.step)

    def _pack_range(self, start: int, stop: int) -> dict[str, Any]:
        stride = self._video.samples.stride
        frames, samples = slice(start, stop), slice(start // stride, -(-stop // stride))
        return self._pack(
            self._video.times[frames], lambda values: values[frames], lambda values: values[samples]
        )

    def _pack(
        self, times: Array, select_frames: Selector, select_samples: Selector
    ) -> dict[str, Any]:
        video, samples, previous = self._video, self._video.samples, self._previous
        top = float(self._score_peaks.max())
        uniform_times = times[0] + np.arange(len(times)) / video.fps
        is_uniform = np.abs(times - uniform_times).max() < UNIFORM_TIMES_TOLERANCE_S
        scores, fits = select_samples(samples.by_category), select_samples(samples.anomalous)
        return {
            "scores": encode_array(select_frames(video.curve), "<f4"),
            "previous": None if previous is None else encode_array(select_frames(previous), "<f4"),
            "fps": video.fps,
            "start": float(times[0]),
            "steps": None if is_uniform else encode_array(np.diff(times), "<f4"),
            "stride": samples.stride,
            "offset": samples.offset,
            "top": top,
            "categories": self._pack_categories(scores, self._score_peaks, 0, top),
            "fitRange": self._fit_range,
            "fits": self._pack_categories(fits, self._fit_peaks, *self._fit_range),
            "strength": encode_array(select_samples(video.strength), "<f4"),
        }

    def _pack_categories(
        self, values: Array, peaks: Array, low: float, high: float
    ) -> list[list[str]]:
        """Pack the columns of `values`, shape (S, C), with the highest `peaks`, highest first."""
        indices = np.argsort(-peaks, kind="stable")[:MAX_CATEGORY_CURVES]
        levels = quantize_scores(values.T[indices] - low, high - low, 2**16)
        return [
            [self._categories[index], encode_array(category_levels, "<u2")]
            for index, category_levels in zip(indices, levels, strict=True)
        ]


class DetailFileWriter:
    """Inline the first details in the page, and write the others to files in batches.

    Files are named by content digest, so an open page never loads another run's curves.

    Args:
        directory: The directory of the detail files, beside the page.
    """

    def __init__(self, directory: Path) -> None:
        self.directory = directory
        self.inline_details: list[dict[str, Any]] = []
        self._inline_capacity = DETAIL_CHARACTERS_PER_FILE
        self._pending: list[tuple[str, list[Any]]] = []
        self._written_names: set[str] = set()

    def add(self, detail: dict[str, Any]) -> list[Any]:
        """Add one video's detail, or one of its chunks.

        Args:
            detail: A record of `DetailPacker`.

        Returns:
            [file, index], where file is None for an inline detail. The file of any other detail is
            set in place, at the latest by `finish`.
        """
        text = json.dumps(detail, separators=(",", ":"))
        if len(text) <= self._inline_capacity:
            self._inline_capacity -= len(text)
            self.inline_details.append(detail)
            return [None, len(self.inline_details) - 1]
        location = [None, len(self._pending)]
        self._pending.append((text, location))
        if sum(len(text) for text, _ in self._pending) >= DETAIL_CHARACTERS_PER_FILE:
            self._flush_pending()
        return location

    def finish(self) -> list[Path]:
        """Write the last file, delete those of earlier runs, and return those of this run."""
        if self._pending:
            self._flush_pending()
        for path in self.directory.glob("*.js"):
            if DETAIL_FILE_PATTERN.fullmatch(path.name) and path.name not in self._written_names:
                path.unlink()
        return [self.directory / name for name in sorted(self._written_names)]

    def _flush_pending(self) -> None:
        details = ",".join(text for text, _ in self._pending)
        name = f"{sha256(details.encode()).hexdigest()[:16]}.js"
        event = f'new CustomEvent("details", {{detail: [{details}]}})'
        if not (self.directory / name).exists():
            write_text(self.directory / name, f"document.currentScript.dispatchEvent({event});\n")
        for _, location in self._pending:
            location[0] = f"{self.directory.name}/{name}"
        self._pending = []
        self._written_names.add(name)


def quantize_scores(scores: Array, top: float, level_count: int) -> Array:
    """Map [0, top] to the integers 0 to `level_count` - 1."""
    return np.rint(scores.astype(float) * ((level_count - 1) / (top or 1)))


def encode_array(values: Any, dtype: str) -> str:
    """Return the bytes of `values` as `dtype`, in base64."""
    return base64.b64encode(np.asarray(values, dtype).tobytes()).decode()
