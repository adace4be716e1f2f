"""Detect scores of the wrong length for UCF-Crime or XD-Violence, whose lists state no lengths."""

from collections.abc import Mapping
from typing import NamedTuple

from nova_vad.datasets.annotation_records import Annotations
from nova_vad.datasets.annotations import VideoAnnotation
from nova_vad.datasets.names import get_last_component, is_benchmark_name, parse_ucf_category
from nova_vad.errors import NovaError
from nova_vad.utils.files import compute_digest


class SubsetSize(NamedTuple):
    """The size of a benchmark's anomalous or normal test videos."""

    video_count: int
    frame_count: int
    max_video_frames: int


# By benchmark, then by whether the videos are anomalous.
SUBSET_SIZES = {
    "ucf-crime": {
        True: SubsetSize(140, 462_903, 21_681),
        False: SubsetSize(150, 648_905, 107_997),
    },
    "xd-violence": {
        True: SubsetSize(500, 1_081_530, 19_586),
        False: SubsetSize(300, 1_254_271, 33_196),
    },
}
# Digests of the sorted names of the anomalous test videos.
OFFICIAL_LIST_DIGESTS = {"59dd0c3d70c8ea3e", "08d8fde437ac838c"}
# Methods that work on snippets pad or drop a few frames at each video's end.
LENGTH_TOLERANCE = 0.02
MIN_COVERAGE = 0.9
# In both benchmarks, over half of the anomalous videos have an event that ends after this fraction.
LATE_END_FRACTION = 0.55
MIN_VIDEOS_FOR_END_CHECK = 20


def check_benchmark_lengths(
    source: Annotations, matched: Mapping[str, VideoAnnotation], frame_counts: Mapping[str, int]
) -> None:
    """Check any subset of a test set, by its total length and by where its events end.

    Videos that belong to neither benchmark are not checked.

    Args:
        source: The annotation file's records.
        matched: The annotation of each scored video.
        frame_counts: The number of frames that each video's scores span.

    Raises:
        NovaError: If `frame_counts` cannot be the lengths of these videos.
    """
    if not source.frame_level or not all(map(is_benchmark_name, matched)):
        return
    benchmark = "ucf-crime" if any(map(parse_ucf_category, matched)) else "xd-violence"
    sizes = SUBSET_SIZES[benchmark]
    counts: dict[bool, list[int]] = {True: [], False: []}
    for name, annotation in matched.items():
        counts[annotation.anomalous].append(frame_counts[name])
    # Training videos have names of the same form, and other lengths.
    anomalous_names = {
        get_last_component(record.video) for record in source.entries if record.intervals
    }
    if compute_digest(sorted(anomalous_names)) in OFFICIAL_LIST_DIGESTS or all(
        MIN_COVERAGE <= len(counts[is_anomalous]) / size.video_count <= 1
        for is_anomalous, size in sizes.items()
    ):
        for is_anomalous, size in sizes.items():
            description = f"{'anomalous' if is_anomalous else 'normal'} test videos of {benchmark}"
            _check_total(counts[is_anomalous], size, description)
    end_fractions = [
        max(end for _, end in annotation.intervals) / frame_counts[name]
        for name, annotation in matched.items()
        if annotation.intervals and annotation.unit == "frames"
    ]
    if len(end_fractions) >= MIN_VIDEOS_FOR_END_CHECK and max(end_fractions) <= LATE_END_FRACTION:
        raise NovaError(
            f"The scores are too many for {benchmark}: in all {len(end_fractions)} anomalous "
            f"videos, the events would end within the first {max(end_fractions):.0%}."
        )


def _check_total(counts: list[int], size: SubsetSize, description: str) -> None:
    if len(counts) > size.video_count:
        return  # includes training videos
    max_total = min(size.frame_count, len(counts) * size.max_video_frames)
    min_total = size.frame_count - (size.video_count - len(counts)) * size.max_video_frames
    if not min_total * (1 - LENGTH_TOLERANCE) <= sum(counts) <= max_total * (1 + LENGTH_TOLERANCE):
        raise NovaError(
            f"The {size.video_count} {description} have {size.frame_count:,} frames, but the "
            f"scores of {len(counts)} of them span {sum(counts):,}."
        )
