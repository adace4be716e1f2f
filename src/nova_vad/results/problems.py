"""The videos of a run that cannot be read, or that were read with a warning."""

from collections.abc import Iterable
from pathlib import Path

from pydantic import BaseModel

from nova_vad.errors import NovaError, format_bullet_list
from nova_vad.utils.files import write_text


class UnreadableVideosError(NovaError):
    """Some videos cannot be read. The results cover all the others."""


class VideoProblems(BaseModel):
    """Messages by video name."""

    unreadable: dict[str, str] = {}
    damaged: dict[str, list[str]] = {}
    ignored_streams: dict[str, list[str]] = {}


def read_problems(path: Path) -> VideoProblems:
    """Read the file that `write_problems` wrote."""
    return VideoProblems.model_validate_json(path.read_bytes())


def write_problems(path: Path, problems: VideoProblems) -> None:
    """Write `problems` to `path` as JSON."""
    write_text(path, problems.model_dump_json(indent=1))


def check_videos_readable(problem_paths: Iterable[Path]) -> None:
    """Check that every video of a run can be read.

    Args:
        problem_paths: The file of problems of each split.

    Raises:
        UnreadableVideosError: The message lists the videos that cannot.
    """
    causes = {cause for path in problem_paths for cause in read_problems(path).unreadable.values()}
    if causes:
        raise UnreadableVideosError(
            f"{len(causes)} video{'s' * (len(causes) > 1)} cannot be read:\n"
            f"{format_bullet_list(sorted(causes))}\n"
            "The results cover the others, and have no metrics. Repair or remove these files, or "
            "omit them with --exclude (`exclude` in a config), then run the same command again."
        )
