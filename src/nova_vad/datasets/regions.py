"""Which entries of `crop` and `mask` apply to a video. They are needed before it is embedded."""

from collections.abc import Iterable
from fnmatch import fnmatchcase
from itertools import accumulate
from pathlib import Path

from nova_vad.datasets.cameras import CameraIdentifier
from nova_vad.datasets.start_times import get_counter_camera
from nova_vad.settings import DatasetSettings
from nova_vad.settings.regions import ALL_CAMERAS
from nova_vad.video.regions import Region, select_region


def list_region_keys(settings: DatasetSettings) -> list[str]:
    """Return the keys of `crop` and `mask`, apart from `ALL_CAMERAS`."""
    return [key for key in settings.crop | settings.mask if key != ALL_CAMERAS]


def list_camera_names(identifier: CameraIdentifier, name: str, path: Path) -> list[str]:
    """List the names by which a key can select a video, the most specific first.

    Args:
        identifier: The identifier of the sources in which the video was found.
        name: The video's name.
        path: Its absolute path.

    Returns:
        Its own name, each name that its camera can have in the results, and its directories.
    """
    *directories, stem = name.split("/")
    camera_file = identifier.identify(path, stem)
    names = [
        name,
        camera_file.camera if camera_file else get_counter_camera(identifier, path, stem),
        identifier.get_directory_camera(path),
        *reversed(list(accumulate(directories, "{}/{}".format))),
        path.parent.name,
        *reversed(directories),
    ]
    return list(dict.fromkeys(filter(None, names)))


def match_region_keys(keys: Iterable[str], camera_names: list[str]) -> list[str]:
    """Return those of `keys` that select a video, the most specific first.

    Args:
        keys: The result of `list_region_keys`.
        camera_names: The result of `list_camera_names`. A key that is none of them may be a
            pattern of the video's name.
    """
    keys = list(keys)
    matched_keys = [name for name in camera_names if name in keys]
    return matched_keys + [
        key for key in keys if key not in matched_keys and fnmatchcase(camera_names[0], key)
    ]


def select_video_region(
    settings: DatasetSettings, identifier: CameraIdentifier, name: str, path: Path
) -> Region:
    """Return one video's crop and masks. The arguments are those of `list_camera_names`."""
    keys = list_region_keys(settings)
    matched_keys = keys and match_region_keys(keys, list_camera_names(identifier, name, path))
    return select_region(settings.crop, settings.mask, matched_keys)
