"""What the exports of events read, and the directory into which they write videos."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from tqdm import tqdm

from nova_vad.datasets.search import SKIP_MARKER
from nova_vad.errors import NovaError, describe_error, format_bullet_list
from nova_vad.events.findings import BankFindings
from nova_vad.report.source_videos import check_source_video
from nova_vad.scoring.index import IndexedVideo
from nova_vad.scoring.recordings import FileIndex


@dataclass
class ExportInput:
    """The events to export, and the files that they lie in.

    Attributes:
        name: The name of the results directory.
        files: The run's files and recordings.
        findings: The events of each detector to export.
        categories: Each detector's categories, by its name.
        lookup_directory: The run's lookup cache.
        problems: Why each file that `is_available` rejected cannot be exported, by its name.
    """

    name: str
    files: FileIndex
    findings: Sequence[BankFindings]
    categories: Mapping[str, Sequence[str]]
    lookup_directory: Path | None = None
    problems: dict[str, str] = field(default_factory=dict)
    _checked_names: set[str] = field(default_factory=set, init=False)

    def is_available(self, file: IndexedVideo) -> bool:
        """Whether the video of `file` exists and is unchanged. Each file is checked once."""
        if file.name not in self._checked_names:
            self._checked_names.add(file.name)
            try:
                check_source_video(file, self.lookup_directory)
            except (NovaError, OSError) as error:
                self.problems[file.name] = describe_error(error)
        return file.name not in self.problems

    def format_problems(self) -> str:
        """List `problems` for a message."""
        return format_bullet_list(self.problems.values())

    def check_not_all_omitted(self, exported_count: int) -> None:
        """Raise a NovaError if `problems` leave nothing, so that an earlier export stays whole."""
        if self.problems and not exported_count:
            raise NovaError(
                f"Nothing was written, because these videos are unusable:\n{self.format_problems()}"
            )


def create_video_directory(directory: Path) -> None:
    """Create `directory`, and exclude it from searches for videos unless it already exists."""
    if not directory.exists():
        directory.mkdir(parents=True)
        (directory / SKIP_MARKER).touch()


def show_progress[Item](items: Sequence[Item], label: str, unit: str) -> Iterable[Item]:
    """Iterate over `items`, with a progress bar if stderr is a terminal."""
    progress: Iterable[Item] = tqdm(items, label, unit=f" {unit}", disable=None, leave=False)
    return progress
