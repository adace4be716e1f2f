"""The footage and the samples of each feedback row, which are saved beside the feedback file."""

import os
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from nova_vad.events.feedback_table import get_samples_directory
from nova_vad.method.arrays import Array
from nova_vad.utils.record_files import read_records, write_records

_MIN_DISTANCE = 1e-5  # for the rounding errors of a still image


class FilePart(NamedTuple):
    """Frames of the file with an `IndexedVideo.content_id`. Both ends are included."""

    content_id: str
    first: int
    last: int


@dataclass(frozen=True)
class Dismissal:
    """The footage of one feedback row, as one encoder sees it.

    Attributes:
        name: The name that the row's video had.
        camera: Its camera, or "".
        parts: The dismissed frames of each file.
        duration_s: The length of the interval.
        padding_s: How far it may grow before and after, under another bank, limit or encoder.
        image_key: Identifies the encoder.
        region_key: Identifies the crop and the masks.
        samples: Those of the interval. Shape (N, D), with N > 0.
        context: Those around it. Shape (M, D).
    """

    name: str
    camera: str
    parts: tuple[FilePart, ...]
    duration_s: float
    padding_s: tuple[float, float]
    image_key: str
    region_key: str
    samples: Array
    context: Array

    @cached_property
    def typical_distance(self) -> float:
        """The unit of all comparisons: the median cosine distance from `context` to `samples`.

        For a clip that is dismissed whole, it is that between its own samples.
        """
        distances = 1 - self.samples @ self.samples.T
        if len(self.context):
            distances = compute_distances(self.context, self.samples)
        return max(float(np.median(distances)), _MIN_DISTANCE)


def compute_distances(samples: Array, others: Array) -> Array:
    """Return the cosine distance from each of `samples` (N, D) to the nearest of `others`."""
    distances: Array = 1 - (samples @ others.T).max(axis=1)
    return distances


class DismissalArchive:
    """One file per row, encoder and region. Files are never deleted, so a row can be restored.

    Args:
        feedback_path: The feedback file.
    """

    def __init__(self, feedback_path: Path) -> None:
        self.directory = get_samples_directory(feedback_path)

    def read_dismissals(self, key: str) -> list[Dismissal]:
        """Read the files of the row with `key`. A damaged one counts as missing."""
        dismissals = []
        for path in self._paths_by_key[key]:
            with suppress(OSError, KeyError, TypeError, ValueError):
                (record,) = read_records(path)
                record["parts"] = tuple(map(FilePart._make, record["parts"]))
                record["padding_s"] = tuple(record["padding_s"])
                dismissals.append(Dismissal(**record))
        return dismissals

    def write_dismissal(self, key: str, dismissal: Dismissal) -> None:
        """Save `dismissal` atomically for the row with `key`, or raise OSError."""
        path = self.directory / f"{key}-{dismissal.image_key}-{dismissal.region_key}.h5"
        write_records(path, [vars(dismissal)])
        self._paths_by_key[key] = sorted({*self._paths_by_key[key], path})

    @cached_property
    def _paths_by_key(self) -> defaultdict[str, list[Path]]:
        paths = defaultdict(list)
        with suppress(OSError):
            for name in sorted(os.listdir(self.directory)):  # noqa: PTH208 (much faster)
                paths[name.partition("-")[0]].append(self.directory / name)
        return paths
