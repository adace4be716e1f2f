"""One bank of the served run: the operations on its draft, and the draft's results."""

import threading
from contextlib import suppress
from typing import Any

from nova_vad.banks.bank import parse_bank
from nova_vad.banks.check import find_truncated_sentences
from nova_vad.banks.pools import Categories
from nova_vad.banks.yaml_source import normalize_text
from nova_vad.errors import NovaError
from nova_vad.report.viewer_data import build_bank_data
from nova_vad.results.edits import list_bank_edits
from nova_vad.results.results import Results
from nova_vad.scoring.encoded_bank import encode_bank_text
from nova_vad.server.current_feedback import CurrentFeedback
from nova_vad.server.draft import Draft
from nova_vad.server.draft_store import DraftStore, StoredDrafts


class BankEditSession:
    """Every edit is on disk when its method returns. Only `score_draft` waits for the encoder.

    Args:
        baseline: The run's results for this bank.
        store: The drafts of the results directory.
        feedback: Applies the run's feedback file.

    Attributes:
        results: The results of the draft that was last scored.
    """

    def __init__(self, baseline: Results, store: DraftStore, feedback: CurrentFeedback) -> None:
        self.baseline = self.results = baseline
        self._store, self._scoring_lock = store, threading.Lock()
        self._feedback = feedback
        self._source = baseline.run.manifest.banks[baseline.bank.name].source
        # The starting point while the store has no draft. It names the copy after one was saved.
        self._saved_draft = Draft.from_text(self._source, self._source, baseline.bank.text)

    def read_draft(self) -> Draft:
        """Return the draft, merged with the current text of its file."""
        with self._store.lock:
            return self._load_draft(self._store.read())

    def apply_edit(self, edit_id: str, base: Categories, edited: Categories) -> None:
        """Merge an edit into the draft.

        Args:
            edit_id: A unique ID. The edit is skipped if it has been applied before.
            base: The categories that the edit started from.
            edited: The categories after it.
        """
        with self._store.update() as stored:
            if edit_id not in stored.edit_ids:
                stored.set_draft(self._load_draft(stored).merge_edit(base, edited))
                stored.edit_ids.append(edit_id)

    def dismiss_conflicts(self, conflicts: list[str]) -> None:
        """Remove the messages in `conflicts` from the draft. Its sentences are unchanged."""
        with self._store.update() as stored:
            draft = self._load_draft(stored)
            remaining = [conflict for conflict in draft.conflicts if conflict not in conflicts]
            stored.set_draft(draft.model_copy(update={"conflicts": remaining}))

    def discard_draft(self, version: str) -> None:
        """Drop the unsaved edits or, if there are none, return from a saved copy to the original.

        Args:
            version: The version of the draft that the user has seen.

        Raises:
            NovaError: If the draft has changed since `version`.
        """
        with self._store.update() as stored:
            draft = self._load_draft(stored)
            if version != draft.version:
                raise NovaError(
                    "Nothing was discarded, because the bank has just been edited elsewhere. "
                    "Check those edits, then discard again."
                )
            stored.remove_draft(draft)
            if not draft.is_unsaved:
                self._saved_draft = Draft.from_text(
                    self._source, self._source, self.baseline.bank.text
                )

    def save_draft(self, as_copy: bool, displayed_conflicts: list[str]) -> None:
        """Write the draft, including the edits that were made elsewhere.

        Args:
            as_copy: Write a new file, which later saves also write.
            displayed_conflicts: The conflicts that the user has seen.

        Raises:
            NovaError: If there is another conflict, or `Draft.save` fails.
        """
        with self._store.update() as stored:
            draft = self._load_draft(stored)
            if not set(draft.conflicts) <= set(displayed_conflicts):
                raise NovaError("Nothing was saved. Check the new conflict, then save again.")
            self._saved_draft = draft.save(as_copy)
            stored.remove_draft(draft)

    def score_draft(self) -> dict[str, Any]:
        """Rescore all videos with the draft. An invalid draft leaves `results` unchanged.

        Returns:
            A JSON-compatible record. `bank` holds the viewer's data, or None if the page already
            has these curves.

        Raises:
            NovaError: If the encoder or the run's files cannot be loaded, or the feedback file
                is invalid.
        """
        baseline, run = self.baseline, self.baseline.run
        with self._scoring_lock:
            draft, text = self.read_draft(), self.results.bank.text
            with suppress(NovaError):
                text = normalize_text(draft.build_text())
            if text == baseline.bank.text:
                self.results = baseline
            elif text != self.results.bank.text:
                bank = encode_bank_text(text, baseline.bank.name, run.encoder, baseline.method)
                self.results = self.results.rescore(bank)
            is_edited = self.results is not baseline
            feedback_version = self._feedback.read_version()
            before, results = map(self._feedback.apply, (baseline, self.results))
            return {
                "name": baseline.bank.name,
                "version": draft.version,
                "feedbackVersion": feedback_version,
                "truncated": find_truncated_sentences(
                    parse_bank(text), run.encoder, results.method
                ),
                "edits": list_bank_edits(baseline.bank.text, text),
                "auc": run.ground_truth and [baseline.auc, self.results.auc],
                "events": [len(before.findings.events), len(results.findings.events)],
                "bank": build_bank_data(results.findings, results.footage) if is_edited else None,
            }

    def _load_draft(self, stored: StoredDrafts) -> Draft:
        draft = stored.find_draft(self._source, self._saved_draft.path) or self._saved_draft
        draft = draft.model_copy(update={"source": self._source}).merge_file()
        self._saved_draft = Draft.from_text(self._source, draft.path, draft.base_text)
        return draft
