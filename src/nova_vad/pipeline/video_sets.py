"""The videos of a split, in the state that they had when the run was planned."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from nova_vad.datasets.cameras import CameraFile, CameraIdentifier
from nova_vad.datasets.dataset import search_inputs, select_videos
from nova_vad.datasets.error_messages import format_subjects
from nova_vad.datasets.feature_files import find_matching_videos
from nova_vad.datasets.regions import (
    list_camera_names,
    list_region_keys,
    match_region_keys,
    select_video_region,
)
from nova_vad.datasets.videos import filter_videos, index_by_name
from nova_vad.errors import NovaError
from nova_vad.settings import DatasetSettings
from nova_vad.utils.files import compute_digest
from nova_vad.video.frame_directories import get_video_signature
from nova_vad.video.regions import WHOLE_FRAME, Region


@dataclass
class VideoSet:
    """Videos by name.

    Attributes:
        paths: Each video's file, directory of images, feature file or sample file.
        problems: The error message of each video that cannot even be opened.
        optional_names: The videos that are omitted without an error if they cannot be read.
        playback_paths: The videos that are only played, since their embeddings come from files.
        identifier: Finds each video's camera.
        regions: The crop and masks of the videos that have any.
    """

    paths: dict[str, Path]
    problems: dict[str, str]
    optional_names: set[str] = field(default_factory=set)
    playback_paths: dict[str, Path] = field(default_factory=dict)
    identifier: CameraIdentifier = field(default_factory=lambda: CameraIdentifier(()))
    regions: dict[str, Region] = field(default_factory=dict)

    @cached_property
    def cameras(self) -> dict[str, CameraFile]:
        """The camera and start of each video whose path gives them. See `resolve_cameras`."""
        return self.identifier.identify_all(self.paths)

    @cached_property
    def signatures(self) -> dict[str, list[int]]:
        """Each video's signature, whose first element is its size in bytes."""
        return {name: get_video_signature(path) for name, path in self.paths.items()}

    @cached_property
    def digest(self) -> str:
        """It changes whenever a video is added, removed or modified, or would join others."""
        optional_names = sorted(self.optional_names)
        playback = [[str(path), get_video_signature(path)] for path in self.playback_paths.values()]
        paths_digest = self.compute_digest(self.paths)
        values: list[object] = [paths_digest, self.problems, optional_names, *playback]
        # Both settings also apply to container times, which only a job reads.
        segments, timezone = self.identifier.segments, self.identifier.timezone
        if self.cameras or segments is not None or timezone:
            cameras = {name: list(map(str, file)) for name, file in self.cameras.items()}
            values += [cameras, segments, timezone]
        return compute_digest(values)

    def compute_digest(self, names: Iterable[str]) -> str:
        """Return a digest of the paths and signatures of the videos with these `names`."""
        return compute_digest([[n, str(self.paths[n]), self.signatures[n]] for n in names])

    @property
    def common_region(self) -> Region | None:
        """The region of all videos, or None if they differ."""
        regions = {self.regions.get(name, WHOLE_FRAME) for name in self.paths}
        return regions.pop() if len(regions) == 1 else None

    def find_region_keys(self, settings: DatasetSettings) -> set[str]:
        """Return the cameras of `crop` and `mask` that select one of the videos."""
        if not (keys := list_region_keys(settings)):
            return set()
        camera_names = (list_camera_names(self.identifier, *video) for video in self.paths.items())
        return {key for names in camera_names for key in match_region_keys(keys, names)}


def find_dataset_videos(settings: DatasetSettings) -> VideoSet:
    """Find the videos to score.

    Raises:
        NovaError: There is none, or they do not fit the dataset's settings.
    """
    problems: dict[str, str] = {}
    paths = select_videos(settings, problems)
    playback_paths = (
        {} if settings.needs_embedding else find_matching_videos(paths, settings.videos)
    )
    identifier = CameraIdentifier.from_settings(settings)
    identifier.check_time_pattern(paths)
    regions = select_regions(settings, identifier, paths)
    return VideoSet(paths, problems, set(), playback_paths, identifier, regions)


def find_normal_videos(
    sources: Sequence[Path], settings: DatasetSettings, scored_region: Region | None = None
) -> VideoSet:
    """Find the footage of `calibrate` or `reference`, without what `settings.exclude` matches.

    A match that also lies among the dataset's `videos` was excluded to hold it out as normal
    footage. It is therefore used, unless it cannot be read.

    Args:
        sources: Files and directories. For a dataset of features, they hold feature files of the
            same layout, and for one of samples, they are sample files.
        settings: The dataset.
        scored_region: The region of the scored videos, if all have the same. The footage gets it
            if `crop` and `mask` name none of its cameras, as with `Test` and `Train`.

    Raises:
        NovaError: No video is left.
    """
    candidates = search_inputs(settings, sources)
    retained = set(filter_videos(candidates, (), settings.exclude))
    dataset_roots = [root.resolve() for root in settings.input_paths]
    held_out = {
        candidate
        for candidate in filter_videos(candidates, (), ())
        if candidate not in retained
        and not candidate.problem
        and any(map(Path(candidate.path).resolve().is_relative_to, dataset_roots))
    }
    selected = [
        candidate for candidate in candidates if candidate in retained or candidate in held_out
    ]
    problems: dict[str, str] = {}
    paths = index_by_name(selected, sources, problems)
    identifier = CameraIdentifier.from_settings(settings, sources)
    optional_names = {candidate.name for candidate in held_out}
    regions = select_regions(settings, identifier, paths)
    videos = VideoSet(paths, problems, optional_names, identifier=identifier, regions=regions)
    if scored_region and scored_region != WHOLE_FRAME and not videos.find_region_keys(settings):
        videos.regions = dict.fromkeys(paths, scored_region)
    return videos


def check_region_keys(settings: DatasetSettings, video_sets: Sequence[VideoSet]) -> None:
    """Check that each camera of `crop` and `mask` selects a video, since a typo would be silent.

    Args:
        settings: The dataset.
        video_sets: The videos to score, and then any normal footage.

    Raises:
        NovaError: One does not.
    """
    matched_keys = {key for videos in video_sets for key in videos.find_region_keys(settings)}
    if unknown_keys := [key for key in list_region_keys(settings) if key not in matched_keys]:
        videos = video_sets[0]
        cameras = {file.camera for file in videos.cameras.values()}
        cameras |= {
            name.rpartition("/")[0] or name for name in videos.paths.keys() - videos.cameras
        }
        raise NovaError(
            f"--crop or --mask (`crop`, `mask`) names {format_subjects(unknown_keys)}, which is "
            "not a camera, a directory or a video of this run. Give a name such as "
            f"{format_subjects(sorted(cameras))}, or a pattern of video names."
        )


def select_regions(
    settings: DatasetSettings, identifier: CameraIdentifier, paths: dict[str, Path]
) -> dict[str, Region]:
    """Return the regions of those of the videos `paths` that have a crop or a mask."""
    return {
        name: region
        for name, path in paths.items()
        if (region := select_video_region(settings, identifier, name, path)) != WHOLE_FRAME
    }
