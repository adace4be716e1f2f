"""The server's state: the newest finished run in a results directory, and its banks' drafts."""

import logging
import threading
from pathlib import Path
from weakref import WeakSet

from nova_vad.errors import NovaError, describe_error
from nova_vad.results.lock import check_unlocked
from nova_vad.results.results import Results
from nova_vad.server.draft_store import DraftStore
from nova_vad.server.served_run import ServedRun
from nova_vad.server.session import BankEditSession

logger = logging.getLogger(__name__)


class ServerState:
    """Shared by all requests. No lock is held while the text encoder loads.

    Args:
        directory: The results directory.
        bank: The bank to open first; by default the run's first.

    Raises:
        NovaError: If `directory` holds no complete run with a report, or no such bank.
    """

    def __init__(self, directory: Path, bank: str | None = None) -> None:
        self.run = ServedRun(directory, bank)
        self.draft_store = DraftStore(self.run.layout.root)
        self._lock = threading.Lock()
        self._sessions: dict[str, BankEditSession] = {}
        self._warmed_sessions: WeakSet[BankEditSession] = WeakSet()
        self._load_error: str | None = None

    def refresh(self) -> None:
        """Load a newer run. While it is in progress or incomplete, retain the current one."""
        with self._lock:
            if not self.run.is_outdated() or self._is_run_in_progress():
                return
            try:
                self.run = ServedRun(self.run.layout.root)
                self._sessions, self._load_error = {}, None
            except (NovaError, OSError) as error:
                self._load_error = describe_error(error)

    def describe_newer_run(self, run_id: str) -> str | None:
        """Explain why a page does not show the newest results.

        Args:
            run_id: The run that the page shows.

        Returns:
            The message, or None if the page is current.
        """
        if self._is_run_in_progress():
            return "A run is in progress. This page shows the previous one; you can keep editing."
        if self._load_error:
            return f"This page shows the previous run. {self._load_error} Then reload."
        if run_id != self.run.id or self.run.is_outdated():
            return "The results have changed. Reload the page; your edits are kept."
        return None

    def get_session(self, bank: str) -> BankEditSession:
        """Return a bank's session, creating it on first use.

        Args:
            bank: The bank's name.

        Returns:
            The session, which all clients share.

        Raises:
            NovaError: If the run has no such bank.
        """
        with self._lock:
            results = self.run.results
            name = results.run.choose_bank(bank)
            if name not in self._sessions:
                baseline = results if name == results.detector.name else results.with_bank(name)
                self._sessions[name] = BankEditSession(
                    baseline, self.draft_store, self.run.feedback
                )
            return self._sessions[name]

    def get_results(self, detector_name: str) -> Results:
        """Return a method's saved results or those of a bank's draft, under the current feedback.

        Raises:
            NovaError: If the run has no such detector, or the feedback file is invalid.
        """
        if detector_name in self.run.method_detector_names:
            return self.run.feedback.apply(self.get_saved_results(detector_name))
        return self.run.feedback.apply(self.get_session(detector_name).results)

    def get_saved_results(self, detector_name: str) -> Results:
        """Return a detector's results as the run saved them.

        Raises:
            NovaError: If the run has no such detector.
        """
        if detector_name in self.run.method_detector_names:
            return self.run.get_saved_results(detector_name)
        return self.get_session(detector_name).baseline

    def warm_up(self, bank: str) -> None:
        """Load the encoder and fill the caches, so that the first edit is fast. Errors are logged.

        Args:
            bank: The bank's name.
        """
        try:
            session = self.get_session(bank)
            with self._lock:
                if session in self._warmed_sessions:
                    return
                self._warmed_sessions.add(session)
            baseline = session.baseline
            _ = baseline.curves, baseline.findings  # read before a later run replaces the files
            baseline.warm_up()
            _ = baseline.rescore(baseline.bank).findings
        except (NovaError, OSError) as error:
            logger.warning("Warning: searches and rescoring will fail. %s", describe_error(error))

    def _is_run_in_progress(self) -> bool:
        try:
            check_unlocked(self.run.layout, run_id="")
        except NovaError:
            return True
        return False
