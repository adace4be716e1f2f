"""One finished run of a results directory, as the server presents it."""

from functools import cache
from pathlib import Path

from nova_vad.errors import NovaError
from nova_vad.report.details import DETAIL_FILE_PATTERN
from nova_vad.report.normal_frames import NORMAL_FRAME_FILE_PATTERN, NORMAL_FRAMES_DIRECTORY
from nova_vad.report.previews import PREVIEW_FILE_PATTERN
from nova_vad.results.results import open_results
from nova_vad.results.saved_run import RUN_AGAIN
from nova_vad.server.current_feedback import CurrentFeedback
from nova_vad.utils.files import compute_digest, get_file_signature, read_json


class ServedRun:
    """Stays usable while a later run replaces the files.

    Args:
        directory: The results directory.
        bank: The bank to open first; by default the run's first.

    Attributes:
        results: The results of `bank`.
        method_detector_names: The detectors that have no draft, since their code is never run.
        get_saved_results: Returns the results of a detector, by its name.
        feedback: Applies the run's feedback file as it is now.
        page: The report's HTML.
        id: A digest of the results and the page.

    Raises:
        NovaError: If `directory` holds no complete run with a report, or no such bank.
    """

    def __init__(self, directory: Path, bank: str | None = None) -> None:
        self.results = open_results(directory, bank)
        manifest = self.results.run.manifest
        self.method_detector_names = manifest.detectors.keys() - manifest.banks.keys()
        self.get_saved_results = cache(self.results.with_bank)
        self.feedback = CurrentFeedback(self.results.run)
        self.layout = layout = self.results.run.layout
        try:
            self._signatures = self._read_signatures()
            self.page = layout.page.read_text(encoding="utf-8")
            previews = read_json(layout.previews_manifest)
        except FileNotFoundError as error:
            raise NovaError(
                f"{error.filename} is missing. If a run is in progress, wait for it. "
                f"Otherwise: {RUN_AGAIN}"
            ) from None
        self.id = compute_digest([self.results.run.manifest.digests, self.page])
        self._preview_paths = {
            layout.previews_directory / preview["file"]
            for preview in previews.values()
            if preview["file"] and PREVIEW_FILE_PATTERN.fullmatch(preview["file"])
        }

    def is_outdated(self) -> bool:
        """Whether the manifest or the page has been replaced or deleted since it was read."""
        try:
            return self._read_signatures() != self._signatures
        except OSError:
            return True

    def find_report_file(self, name: str) -> Path | None:
        """Resolve a requested file. Only the run's previews may be symlinks, to their videos.

        Args:
            name: A path relative to the report directory.

        Returns:
            The path, or None if the page does not use such a file.
        """
        layout = self.layout
        path = layout.report_directory / name
        pattern = {
            layout.curves_directory: DETAIL_FILE_PATTERN,
            layout.report_directory / NORMAL_FRAMES_DIRECTORY: NORMAL_FRAME_FILE_PATTERN,
        }.get(path.parent)
        is_generated = (pattern and pattern.fullmatch(path.name)) or path == layout.experiments_page
        is_allowed = path in self._preview_paths or (is_generated and not path.is_symlink())
        return path if is_allowed and path.is_file() else None

    def _read_signatures(self) -> list[list[int]]:
        return [get_file_signature(path) for path in (self.layout.work.manifest, self.layout.page)]
