"""Resolve the video names that users write in annotations, settings and commands."""

import difflib
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable

from nova_vad.datasets.search import strip_video_extension
from nova_vad.errors import NovaError

XD_CATEGORIES = {
    "B1": "Fighting",
    "B2": "Shooting",
    "B4": "Riot",
    "B5": "Abuse",
    "B6": "Car Accident",
    "G": "Explosion",
}
_XD_NAME = re.compile(r"_label_(A|(?:B\d|G)(?:-(?:B\d|G|0))*)$")
_UCF_NAME = re.compile(r"([A-Z][A-Za-z]+)[A-Za-z_]{0,20}\d{3}_x264")


def normalize_name(name: str) -> str:
    """Unify the spellings of Windows, macOS and Linux.

    Args:
        name: A video name or a path.

    Returns:
        `name` in NFC, with forward slashes and without a leading `./`.
    """
    return unicodedata.normalize("NFC", name).replace("\\", "/").removeprefix("./")


def get_last_component(name: str) -> str:
    """Strip a name's directories and video extension.

    Args:
        name: A video name or a path.

    Returns:
        The normalized base name.
    """
    return strip_video_extension(normalize_name(name).rpartition("/")[2])


def parse_xd_categories(name: str) -> tuple[str, ...] | None:
    """Parse the categories that an XD-Violence name encodes.

    Args:
        name: A video name or a path.

    Returns:
        The categories, which are empty for a normal video. None for other names.
    """
    if not (match := _XD_NAME.search(get_last_component(name))):
        return None
    codes = match[1].split("-")
    return tuple(XD_CATEGORIES.get(code, code) for code in codes if code not in ("A", "0"))


def parse_ucf_category(name: str) -> list[str]:
    """Parse the category with which a UCF-Crime name starts.

    Args:
        name: A video name or a path.

    Returns:
        A list of that one category. Empty for other names.
    """
    return [match[1]] if (match := _UCF_NAME.fullmatch(get_last_component(name))) else []


def is_benchmark_name(name: str) -> bool:
    """Check a name's form.

    Args:
        name: A video name or a path.

    Returns:
        Whether it has the form of a UCF-Crime or XD-Violence name.
    """
    return bool(parse_ucf_category(name)) or parse_xd_categories(name) is not None


def find_video(query: str, names: Iterable[str]) -> str:
    """Resolve a name to exactly one video.

    Args:
        query: A video name. Its leading directories and its extension are optional.
        names: The names of all videos.

    Returns:
        The matching element of `names`.

    Raises:
        NovaError: If no video or several videos match.
    """
    name_index = VideoNameIndex(names)
    matches = name_index.find(query)
    if len(matches) > 1:
        raise NovaError(f"{query} could be {' or '.join(matches[:5])}. Add its directory.")
    if not matches:
        raise NovaError(f"No video is named {query}{name_index.format_nearest_hint(query)}.")
    return matches[0]


class VideoNameIndex:
    """Video names, indexed by each of their path suffixes."""

    def __init__(self, names: Iterable[str]) -> None:
        self._by_full_name = {normalize_name(name): name for name in names}
        self._by_suffix: dict[str, list[str]] = defaultdict(list)
        for key, name in self._by_full_name.items():
            for suffix in {*_list_suffixes(key), *_list_suffixes(strip_video_extension(key))}:
                self._by_suffix[suffix].append(name)

    def find_by_suffix(self, query: str) -> list[str]:
        """Find the videos whose names end with some path components.

        Args:
            query: A video name, possibly without its leading directories.

        Returns:
            The video of exactly this name, or else those with more leading directories.
        """
        key = normalize_name(query)
        if key in self._by_full_name:
            return [self._by_full_name[key]]
        return self._by_suffix.get(key, [])

    def find(self, query: str) -> list[str]:
        """Find the videos to which a name can refer.

        Args:
            query: As for `find_by_suffix`, but it may also add an extension and directories.

        Returns:
            The matching names, as they were passed to the constructor.
        """
        stem = strip_video_extension(normalize_name(query))
        if matches := self.find_by_suffix(query) or self.find_by_suffix(stem):
            return matches
        # Copies of a benchmark differ in their directories. Elsewhere, that means another video.
        keys = self._by_suffix if is_benchmark_name(stem) else self._by_full_name
        return next((self.find_by_suffix(key) for key in _list_suffixes(stem) if key in keys), [])

    def format_nearest_hint(self, query: str) -> str:
        """Suggest a correction.

        Args:
            query: A name that matches no video.

        Returns:
            Text to append to `query` in a message. Empty if no name is similar.
        """
        names = {get_last_component(name).lower(): name for name in self._by_full_name.values()}
        similar = difflib.get_close_matches(get_last_component(query).lower()[:255], names, 1, 0.8)
        return f" (the nearest is {names[similar[0]]})" if similar else ""


def _list_suffixes(name: str) -> list[str]:
    """Return a/b/c, b/c and c for a/b/c."""
    parts = name.split("/")[-32:]
    return ["/".join(parts[start:]) for start in range(len(parts))]
