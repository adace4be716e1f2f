"""Overwrite protection for output directories that the user chooses."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from nova_vad.errors import NovaError, format_bullet_list
from nova_vad.settings import get_cache_directory
from nova_vad.utils.files import (
    compute_digest,
    compute_file_digest,
    report_write_errors_as,
    write_atomically,
)


class OutputGuard:
    """Writes files below a directory, and replaces only files that nova-vad wrote there.

    A manifest in the user's cache records the name and digest of each written file, so a file that
    was since modified, or copied to another name, is protected.

    Args:
        directory: The output directory, which need not exist.
        names: The relative paths of all files that will be written.

    Raises:
        NovaError: If a directory is not writable, or one of `names` is a protected file.
    """

    def __init__(self, directory: Path, names: Iterable[str]) -> None:
        self._directory = directory
        manifest_path = get_cache_directory() / "written" / compute_digest(str(directory.resolve()))
        self._manifest_path = manifest_path
        digests = set(manifest_path.read_text().split()) if manifest_path.exists() else set()
        paths = {name: directory / name for name in names}
        for parent in {path.parent for path in paths.values()}:
            existing_parent = next(
                ancestor for ancestor in (parent, *parent.parents) if os.path.lexists(ancestor)
            )
            if not (existing_parent.is_dir() and os.access(existing_parent, os.W_OK)):
                raise NovaError(
                    f"{existing_parent} is not a writable directory. Choose another --out."
                )
        foreign_paths = [
            path
            for name, path in paths.items()
            if os.path.lexists(path)
            and (
                path.is_symlink()
                or not path.is_file()
                or _compute_entry_digest(name, path) not in digests
            )
        ]
        if foreign_paths:
            raise NovaError(
                "Nothing was written, because it would replace files that nova-vad did not write, "
                "or that were modified since. Choose another --out, or remove them:\n"
                f"{format_bullet_list(foreign_paths)}"
            )

    @contextmanager
    def write_file(self, name: str) -> Iterator[Path]:
        """Write a file atomically, and record it in the manifest.

        Args:
            name: One of the constructor's `names`.

        Yields:
            The temporary path at which the block must create the file.

        Raises:
            OSError: If the file or the manifest cannot be written.
        """
        with write_atomically(self._directory / name) as temporary_path:
            yield temporary_path
            self._manifest_path.parent.mkdir(parents=True, exist_ok=True)
            with (
                report_write_errors_as(self._manifest_path),
                self._manifest_path.open("a") as manifest,
            ):
                print(_compute_entry_digest(name, temporary_path), file=manifest)


def _compute_entry_digest(name: str, path: Path) -> str:
    return compute_digest([name, compute_file_digest(path)])
