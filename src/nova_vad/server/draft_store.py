"""The drafts of one results directory, in a file in the user's state directory.

All of a user's servers on that directory share the file, and keep no draft in memory.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import filelock
import platformdirs
from pydantic import BaseModel, ValidationError

from nova_vad.errors import NovaError
from nova_vad.server.draft import Draft
from nova_vad.utils.files import compute_digest, write_text

LOCK_TIMEOUT_S = 30
MAX_EDIT_IDS = 200


class StoredDrafts(BaseModel):
    """The content of the file.

    Attributes:
        drafts: The drafts that have unsaved edits or conflicts, by their resolved `path`.
        edit_ids: The most recently applied edits, so that a repeated request has no effect.
    """

    drafts: dict[Path, Draft] = {}
    edit_ids: list[str] = []

    def find_draft(self, source: Path, path: Path) -> Draft | None:
        """Return the draft of the file `path`, or else that of a saved copy of `source`."""
        copies = (draft for draft in self.drafts.values() if draft.source == source)
        return self.drafts.get(path.resolve()) or next(copies, None)

    def set_draft(self, draft: Draft) -> None:
        """Store `draft`, or remove its entry if it has nothing to restore."""
        if draft.is_unsaved or draft.conflicts:
            self.drafts[draft.path.resolve()] = draft
        else:
            self.remove_draft(draft)

    def remove_draft(self, draft: Draft) -> None:
        """Remove the entry of `draft`, if it has one."""
        self.drafts.pop(draft.path.resolve(), None)


class DraftStore:
    """Reads and atomically updates the file.

    Args:
        results_directory: The results directory, which is never written.

    Attributes:
        key: A digest of that directory's path.
        path: The file.
        lock: Excludes this server's other threads. `update` holds it.
    """

    def __init__(self, results_directory: Path) -> None:
        self.key = compute_digest(str(results_directory.resolve()))
        self.path = platformdirs.user_state_path("nova-vad") / "drafts" / f"{self.key}.json"
        self.lock = threading.Lock()

    def read(self) -> StoredDrafts:
        """Read the file, or raise NovaError if it is damaged."""
        try:
            return StoredDrafts.model_validate_json(self.path.read_bytes())
        except FileNotFoundError:
            return StoredDrafts()
        except ValidationError:
            raise NovaError(
                f"The file of unsaved edits {self.path} is damaged. Move it away to continue."
            ) from None

    @contextmanager
    def update(self) -> Iterator[StoredDrafts]:
        """Lock the file against other threads and servers, and write it if the block succeeds.

        Yields:
            The content, to be modified in place.

        Raises:
            NovaError: If the file is damaged.
            OSError: If it cannot be written, or stays locked for `LOCK_TIMEOUT_S`.
        """
        self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with self.lock, filelock.FileLock(self.path.with_suffix(".lock"), timeout=LOCK_TIMEOUT_S):
            stored = self.read()
            yield stored
            del stored.edit_ids[:-MAX_EDIT_IDS]
            write_text(self.path, stored.model_dump_json(indent=1))
