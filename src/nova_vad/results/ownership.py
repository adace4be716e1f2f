"""Which files in a results directory nova-vad wrote. It replaces and deletes no others.

A job journals the size, modification time and digest of its files before it moves them into
place, so the record is right whenever a run is killed. The last job merges the journal.
"""

import json
import os
import shutil
import uuid
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from stat import S_ISREG

from nova_vad.errors import NovaError, format_bullet_list
from nova_vad.results.layout import ResultsLayout
from nova_vad.utils.files import compute_file_digest, read_json, write_text

# ext4 flushes a file that is renamed over another, which is slow for hundreds.
MAX_ATOMIC_REPLACEMENTS = 20
# Size, modification time and digest. An interrupted run of version 0.2 left None: any content.
FileVersion = list[int | str] | None


class _OwnershipRecord:
    """The versions that nova-vad wrote of each file, by its name relative to the directory."""

    def __init__(self, layout: ResultsLayout) -> None:
        self._layout = layout
        self.journal_files = list(layout.ownership_journal.glob("*.json"))
        self.versions: dict[str, list[FileVersion]] = defaultdict(list)
        # The merged record is read last, so that a concurrent merge loses nothing.
        for path in [*self.journal_files, layout.ownership_record]:
            with suppress(FileNotFoundError):
                for name, version in read_json(path).items():
                    self.versions[name].append(version)

    def is_ours(self, path: Path) -> bool:
        """Whether `path` is a regular file with content that nova-vad wrote."""
        try:
            status = path.lstat()
        except FileNotFoundError, NotADirectoryError:
            return False
        if not S_ISREG(status.st_mode):
            return False
        versions = self.versions.get(self._layout.get_relative_name(path), [])
        if path == self._layout.history:  # which users may edit
            return bool(versions) or any(self._layout.history_directory.glob("*.yaml"))
        if versions == [None] or self.find_unchanged_version(path, status):
            return True
        digests = [version[2] for version in versions if version]
        return bool(digests) and compute_file_digest(path) in digests

    def find_unchanged_version(self, path: Path, status: os.stat_result) -> FileVersion:
        """Return the version with the file's size and modification time, if there is one."""
        signature = [status.st_size, status.st_mtime_ns]
        versions = self.versions.get(self._layout.get_relative_name(path), [])
        return next((version for version in versions if version and version[:2] == signature), None)

    def find_foreign_files(self, paths: Iterable[Path]) -> list[Path]:
        """Return those of `paths` that exist and are not ours."""
        return [path for path in paths if not self.is_ours(path) and os.path.lexists(path)]


def check_no_foreign_files(layout: ResultsLayout, paths: Collection[Path]) -> None:
    """Check that writing `paths` and the work directory replaces nothing of the user's.

    Args:
        layout: The results directory.
        paths: The files that a run or a job is about to write.

    Raises:
        NovaError: One of the files was not written by nova-vad or was edited, a file has the name
            of one of their directories, or `work/` is the user's.
    """
    foreign_paths = _OwnershipRecord(layout).find_foreign_files(paths)
    if foreign_paths:  # a job of this run may have published them since the record was read
        foreign_paths = _OwnershipRecord(layout).find_foreign_files(foreign_paths)
    directory_names = {layout.get_relative_name(path).rpartition("/")[0] for path in paths}
    directory_names.add(layout.get_relative_name(layout.work.logs_directory))
    directories = {
        layout.root / parent for name in directory_names for parent in Path(name, "_").parents
    }
    foreign_paths += [path for path in directories if os.path.lexists(path) and not path.is_dir()]
    if _is_work_directory_foreign(layout):
        foreign_paths.append(layout.work.root)
    if foreign_paths:
        resolved_paths = sorted(path.parent.resolve() / path.name for path in foreign_paths)
        raise NovaError(
            "The results would replace these files, which nova-vad did not write or which were "
            f"changed since:\n{format_bullet_list(resolved_paths)}\n"
            "Move or delete them, or choose another directory for the results."
        )


@contextmanager
def publish_files(layout: ResultsLayout, job_name: str) -> Iterator[ResultsLayout]:
    """Let a job write results to a staging directory, and then move them into place.

    The old files are replaced and never rewritten, so hard links to them keep their content.

    Args:
        layout: The results directory.
        job_name: A name that no concurrent job uses.

    Yields:
        The layout of an empty directory. Each file written there is published if the block ends
        without an error.

    Raises:
        NovaError: A file would replace one of the user's. Nothing is published.
    """
    staging = ResultsLayout(layout.work.get_staging_directory(job_name))
    shutil.rmtree(staging.root, ignore_errors=True)
    staging.root.mkdir(parents=True)
    try:
        yield staging
        staged_paths = {
            staging.get_relative_name(directory / name): directory / name
            for directory, _, names in staging.root.walk()
            for name in names
        }
        destinations = {name: layout.root / name for name in staged_paths}
        versions = {name: _read_version(path) for name, path in staged_paths.items()}
        check_no_foreign_files(layout, destinations.values())
        write_text(layout.ownership_journal / f"{uuid.uuid4().hex}.json", json.dumps(versions))
        for directory in {path.parent for path in destinations.values()}:
            directory.mkdir(parents=True, exist_ok=True)
        for name, path in staged_paths.items():
            if len(staged_paths) > MAX_ATOMIC_REPLACEMENTS:
                destinations[name].unlink(missing_ok=True)
            shutil.move(path, destinations[name])
    finally:
        shutil.rmtree(staging.root, ignore_errors=True)


def remove_files(layout: ResultsLayout, paths: Iterable[Path]) -> None:
    """Delete those of `paths` that nova-vad wrote and that were not edited."""
    for path in filter(_OwnershipRecord(layout).is_ours, paths):
        path.unlink()


def remove_outdated_files(layout: ResultsLayout, current_paths: Iterable[Path]) -> None:
    """Delete the files of removed videos and banks, and merge the journal into the record.

    Args:
        layout: The results directory.
        current_paths: The files to keep. An edited file is kept too, and is the user's from now on.
    """
    record = _OwnershipRecord(layout)
    current_names = set(map(layout.get_relative_name, current_paths))
    merged: dict[str, FileVersion] = {}
    for name in {*record.versions, layout.get_relative_name(layout.history)}:
        path = layout.root / name
        if not record.is_ours(path):
            continue
        if name in current_names:
            merged[name] = record.find_unchanged_version(path, path.stat()) or _read_version(path)
        else:
            path.unlink()
            with suppress(OSError):  # not empty
                os.removedirs(path.parent)
    write_text(layout.ownership_record, json.dumps(merged))
    for path in record.journal_files:
        path.unlink()


def _read_version(path: Path) -> FileVersion:
    status = path.stat()
    return [status.st_size, status.st_mtime_ns, compute_file_digest(path)]


def _is_work_directory_foreign(layout: ResultsLayout) -> bool:
    work = layout.work
    # Every job takes the lock first, and `detect` of version 0.2 opened its log first.
    markers = [layout.ownership_record, work.locks_directory, work.get_log("snakemake")]
    return not any(map(Path.exists, markers)) and any(names for _, _, names in work.root.walk())
