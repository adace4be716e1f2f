"""Results whose events follow the feedback file, which may change while the server runs."""

import threading
from weakref import WeakKeyDictionary

from nova_vad.errors import NovaError, describe_error
from nova_vad.events.feedback_table import compute_feedback_digest
from nova_vad.results.feedback import get_feedback_path
from nova_vad.results.results import Results
from nova_vad.results.saved_run import SavedRun


class CurrentFeedback:
    """Applies a run's feedback file once per version of the file and `Results` object.

    Args:
        run: The run, which names the file.
    """

    def __init__(self, run: SavedRun) -> None:
        self._path, self._lock = get_feedback_path(run), threading.Lock()
        self._cache: WeakKeyDictionary[Results, tuple[str, Results]] = WeakKeyDictionary()

    def read_version(self) -> str:
        """Return a text that changes with the file's rows. If they are invalid, it is the error."""
        try:
            return compute_feedback_digest(self._path)
        except (NovaError, OSError) as error:
            return describe_error(error)

    def apply(self, results: Results) -> Results:
        """Return `results` or a copy of it, whose `findings` follow the file as it is now.

        Raises:
            NovaError: If the file is invalid, or a file of the run is missing.
        """
        with self._lock:
            digest = compute_feedback_digest(self._path)
            cached = self._cache.get(results)
            if cached and cached[0] == digest:
                return cached[1]
            current = results.with_feedback()
            _ = current.findings  # reads the file now, while it has this digest
            self._cache[results] = digest, current
            return current
