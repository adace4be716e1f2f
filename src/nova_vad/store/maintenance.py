"""Inspect a store, and find the files that may be removed from it."""

import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Literal

from nova_vad.errors import NovaError, format_bullet_list
from nova_vad.settings import get_store_directory
from nova_vad.store.directory import Store
from nova_vad.store.entry import DamagedEntryError, read_entry
from nova_vad.store.names import get_recorded_key, parse_checkpoint_name
from nova_vad.utils.files import TEMPORARY_SUFFIX

SECONDS_PER_DAY = 24 * 3600
MAX_TEMPORARY_FILE_AGE_DAYS = 1
MAX_CHECKPOINT_AGE_DAYS = 14  # a job may be queued for days before it resumes
# As `store verify` prints them. An unchecked entry is unreadable or has a newer format.
EntryState = Literal["sound", "damaged", "unchecked"]


def open_existing_store(directory: Path | None) -> Store:
    """Open a store without creating it.

    Args:
        directory: The store, or None for NOVA_VAD_STORE or the default.

    Returns:
        The store.

    Raises:
        NovaError: If the directory does not exist.
    """
    store = Store(get_store_directory(directory))
    if not store.root.is_dir():
        raise NovaError(f"There is no store at {store.root}. Specify one with --store.")
    return store


def inspect_entry(path: Path, verify: bool = True) -> tuple[EntryState, str]:
    """Read an entry and classify it.

    Args:
        path: The entry.
        verify: Whether to read every embedding, in addition to the metadata.

    Returns:
        The state, and a one-line summary if the entry is valid or else the error message.
    """
    try:
        entry = read_entry(path)
        if verify:
            entry.verify()
    except NovaError as error:
        return "damaged" if isinstance(error, DamagedEntryError) else "unchecked", str(error)
    model, video_name = entry.provenance["model"], entry.provenance["video_name"]
    summary = f"{entry.frame_count:>8} frames  {model}  {video_name}  {entry.region.describe()}"
    return "sound", summary.rstrip()


def find_removable_files(store: Store, entry_names: Sequence[str]) -> Iterator[tuple[Path, str]]:
    """Find the files that `store prune` removes.

    Remove each file as soon as it is yielded: later, another process may have replaced a damaged
    entry with a valid one.

    Args:
        store: The store.
        entry_names: Entries to remove in any state, as names from `store list` or as paths.

    Yields:
        Each file with the reason: "abandoned", "named" or "damaged".

    Raises:
        NovaError: If one of `entry_names` is not in the store.
    """
    named_paths = {name: store.get_entry_path(get_recorded_key(Path(name))) for name in entry_names}
    entry_paths = store.list_entries()
    if unknown_names := [name for name, path in named_paths.items() if path not in entry_paths]:
        raise NovaError(
            f"The store {store.root} has no such entry; see `nova-vad store list`:\n"
            + format_bullet_list(unknown_names)
        )
    yield from ((path, "abandoned") for path in _find_abandoned_files(store))
    for path in entry_paths:
        if path in named_paths.values():
            yield path, "named"
        elif inspect_entry(path)[0] == "damaged":
            yield path, "damaged"


def _find_abandoned_files(store: Store) -> Iterator[Path]:
    """The checkpoints of one entry expire together, by the age of the newest."""
    checkpoint_ages: defaultdict[str, dict[Path, float]] = defaultdict(dict)
    for path in sorted(store.staging_directory.glob("*")):
        with suppress(FileNotFoundError):
            age_days = (time.time() - path.stat().st_mtime) / SECONDS_PER_DAY
            if checkpoint := parse_checkpoint_name(path):
                checkpoint_ages[checkpoint.entry_key][path] = age_days
            elif path.suffix == TEMPORARY_SUFFIX and age_days > MAX_TEMPORARY_FILE_AGE_DAYS:
                yield path
    for ages_by_path in checkpoint_ages.values():
        if min(ages_by_path.values()) > MAX_CHECKPOINT_AGE_DAYS:
            yield from ages_by_path
