"""Decide which camera a video shows: by its name where that decides, and else by its appearance.

References, calibration and feedback all use `CameraMatcher.find_camera`.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path, PurePath
from typing import Literal, NamedTuple

import numpy as np

from nova_vad.method.arrays import Array, normalize_vectors
from nova_vad.scoring.index import IndexedVideo
from nova_vad.scoring.samples import VideoSamples
from nova_vad.utils.files import read_json, write_json

RUN_SAMPLES = 8  # their mean attenuates what moves through the scene
MAX_RUNS_PER_VIDEO = 32
# A video shows a camera if this fraction of the runs of either lies within this cosine distance
# of a run of the other. The remaining runs may show an anomaly, or another time of day.
MIN_MATCHING_FRACTION = 0.25
MAX_SCENE_DISTANCE = 0.055
MIN_RUN_SPACING = 0.01  # a camera retains no run that is nearer than this to an earlier video's

# Unrelated datasets have directories of these names, so they identify no camera.
GENERIC_NAME = re.compile(
    r"(video|clip|frame|image|feature|recording|segment|camera|file)s?|footage|data|media"
    r"|normal|(train|test)(ing)?",
    re.IGNORECASE,
)


class Scene(NamedTuple):
    """All that identifies a video's camera.

    Attributes:
        name: The name of the video or recording.
        camera: Its camera's name, or "".
        directory: The absolute directory of its file. With "", directory names are ignored.
        appearance: The unit means of evenly spaced runs of samples, (K, D).
    """

    name: str
    camera: str
    directory: str
    appearance: Array


class CameraMatch(NamedTuple):
    """A key of `CameraMatcher.members`, and the evidence for it."""

    camera: str
    by: Literal["name", "appearance"]


class CameraAssignment(NamedTuple):
    """Each camera's known videos, and the camera of each scored video that has one, by name."""

    members: dict[str, list[str]]
    matches: dict[str, CameraMatch]

    def group_matches(self) -> dict[str, list[str]]:
        """Return the names of the scored videos, by camera."""
        names = defaultdict(list)
        for name, match in self.matches.items():
            names[match.camera].append(name)
        return dict(names)


def get_camera_label(name: str, camera: str) -> str:
    """Return `camera`, or else the directories in the video's `name`, which may be empty."""
    return camera or name.rpartition("/")[0]


def describe_scene(video: IndexedVideo, samples: Array) -> Scene:
    """Return the scene of a file or recording, from some or all of its `samples`, (S, D)."""
    run_count = min(max(1, round(len(samples) / RUN_SAMPLES)), MAX_RUNS_PER_VIDEO)
    starts = np.linspace(0, max(0, len(samples) - RUN_SAMPLES), run_count).astype(int)
    means = [samples[start : start + RUN_SAMPLES].mean(axis=0) for start in starts]
    # An exported split is one file, which stands for the directory tree of its videos.
    directory = video.entry if video.is_exported else video.path.parent
    appearance = normalize_vectors(np.array(means, np.float32))
    return Scene(video.name, video.camera, str(directory.absolute()), appearance)


def describe_scenes(
    index: Mapping[str, IndexedVideo], videos: Iterable[VideoSamples]
) -> Iterator[Scene]:
    """Yield the scene of each of `videos`, which are consumed one at a time."""
    for video in videos:
        yield describe_scene(index[video.name], video.samples)
        del video  # a day's samples take 0.5 GB, so they are freed before the next are read


class _Naming(NamedTuple):
    """What a scene's path says about its camera."""

    camera: str
    label: str
    directory: str

    @classmethod
    def from_scene(cls, scene: Scene) -> _Naming:
        label = get_camera_label(scene.name if scene.directory else "", scene.camera)
        return cls(scene.camera, "" if GENERIC_NAME.fullmatch(label) else label, scene.directory)

    @property
    def name(self) -> str:
        return self.label or PurePath(self.directory).name

    def confirms(self, other: _Naming) -> bool:
        """Check whether an equal `name` proves that `other` is the same camera.

        One directory may hold clips of unrelated cameras, and two unrelated directories that a
        command was given may have the same name.
        """
        has_camera_names = bool(self.camera and other.camera)
        is_named = bool(self.label or other.label)
        return is_named and (has_camera_names or self.directory != other.directory)


@dataclass(eq=False)
class _Camera:
    appearance: Array
    names: list[str] = field(default_factory=list)
    namings: set[_Naming] = field(default_factory=set)
    claimed_name: str = ""  # set if a scored video has this camera's name

    def measure_distance(self, appearance: Array) -> float:
        distances = 1 - appearance @ self.appearance.T
        sides = (np.sort(distances.min(axis=axis)) for axis in (0, 1))
        return min(float(side[int(MIN_MATCHING_FRACTION * (len(side) - 1))]) for side in sides)

    def merge(self, other: _Camera) -> None:
        is_new = 1 - (other.appearance @ self.appearance.T).max(axis=1) > MIN_RUN_SPACING
        if is_new.any():
            self.appearance = np.vstack([self.appearance, other.appearance[is_new]])
        self.names += other.names
        self.namings |= other.namings


class CameraMatcher:
    """Groups known footage by camera, and finds the camera that another video shows.

    Args:
        known: Normal footage or dismissed events, with distinct names. Consumed one at a time.
        scored: The videos that will be matched, of which only the names are read. Footage that
            has the name of one of their cameras is never matched to a camera of another name.

    Attributes:
        members: The names of the known scenes, by camera. A camera without a name has that of its
            first video.
    """

    def __init__(self, known: Iterable[Scene], scored: Iterable[Scene] = ()) -> None:
        claims = defaultdict(set)
        for naming in map(_Naming.from_scene, scored):
            claims[naming.name].add(naming)
        cameras: list[_Camera] = []
        for scene in known:
            naming = _Naming.from_scene(scene)
            claimed_name = naming.name if any(map(naming.confirms, claims[naming.name])) else ""
            _add_video(cameras, _Camera(scene.appearance, [scene.name], {naming}, claimed_name))
        self._cameras = _name_cameras(cameras)
        self.members = {name: camera.names for name, camera in self._cameras.items()}
        self._namings = defaultdict[str, list[tuple[_Naming, str]]](list)
        for name, camera in self._cameras.items():
            for naming in camera.namings:
                self._namings[naming.name].append((naming, name))

    def find_camera(self, scene: Scene) -> CameraMatch | None:
        """Return the known camera that `scene` shows, or None if it shows none of them."""
        naming = _Naming.from_scene(scene)
        for known_naming, name in self._namings.get(naming.name, ()):
            if naming.confirms(known_naming):
                return CameraMatch(name, "name")
        distances = {
            name: camera.measure_distance(scene.appearance)
            for name, camera in self._cameras.items()
            if not (naming.label and camera.claimed_name not in ("", naming.label))
        }
        nearest = min(distances, key=distances.__getitem__, default=None)
        if nearest is None or distances[nearest] > MAX_SCENE_DISTANCE:
            return None
        return CameraMatch(nearest, "appearance")

    def assign(self, scenes: Iterable[Scene]) -> CameraAssignment:
        """Match `scenes`. A recording without a match gets the first match of its named camera."""
        found = [(scene.name, scene.camera, self.find_camera(scene)) for scene in scenes]
        by_camera = {camera: match for _, camera, match in reversed(found) if camera and match}
        matches = ((name, match or by_camera.get(camera)) for name, camera, match in found)
        return CameraAssignment(self.members, {name: match for name, match in matches if match})


def match_cameras(known: Iterable[Scene], scored: Iterable[Scene]) -> CameraAssignment:
    """Find the camera of `known` that each of `scored` shows. See `CameraMatcher`."""
    scenes = list(scored)
    return CameraMatcher(known, scenes).assign(scenes)


def write_camera_assignment(path: Path, assignment: CameraAssignment) -> None:
    """Write `assignment` to the JSON file `path`, atomically."""
    write_json(path, assignment._asdict())


def read_camera_assignment(path: Path) -> CameraAssignment:
    """Read a file from `write_camera_assignment`."""
    saved = read_json(path)
    matches = {name: CameraMatch(*match) for name, match in saved["matches"].items()}
    return CameraAssignment(saved["members"], matches)


def _add_video(cameras: list[_Camera], video: _Camera) -> None:
    """Merge `video` with all of `cameras` that it shows, as dusk connects day and night."""
    (naming,) = video.namings

    def is_shown(camera: _Camera) -> bool:
        if camera.claimed_name or video.claimed_name:
            return camera.claimed_name == video.claimed_name
        if naming.camera and any(naming.camera == other.camera for other in camera.namings):
            return True
        return camera.measure_distance(video.appearance) <= MAX_SCENE_DISTANCE

    cameras.append(video)
    first, *others = [*filter(is_shown, cameras[:-1]), video]
    for camera in others:
        first.merge(camera)
        cameras.remove(camera)


def _name_cameras(cameras: Iterable[_Camera]) -> dict[str, _Camera]:
    named_cameras: dict[str, _Camera] = {}
    for camera in sorted(cameras, key=lambda camera: not camera.claimed_name):
        camera_names = sorted({naming.camera for naming in camera.namings} - {""})
        name = camera.claimed_name or [*camera_names, camera.names[0]][0]
        named_cameras[f"{name} ({len(named_cameras)})" if name in named_cameras else name] = camera
    return named_cameras
