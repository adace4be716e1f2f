"""Compare two detectors' results on the videos of one run."""

from typing import TYPE_CHECKING

from nova_vad.evaluation.changes import compute_paired_change
from nova_vad.evaluation.event_changes import compute_event_change
from nova_vad.evaluation.metrics import Row
from nova_vad.events.changes import EventSet
from nova_vad.results.edits import list_bank_edits

if TYPE_CHECKING:
    from nova_vad.results.results import Results


def compare_banks(before: Results, after: Results) -> Row:
    """Return the edits, the changed events and, with labels, each metric's change."""
    edits = list_bank_edits(before.bank.text, after.bank.text)
    change: Row = {"a": before.detector.name, "b": after.detector.name, "edits": edits}
    sides = {"A": before, "B": after}
    if notes := [f"{key}: {note}" for key in sides for note in sides[key].findings.notes]:
        change["notes"] = notes
    if after.run.ground_truth:
        change |= compute_paired_change(before.evaluation, after.evaluation)
    a, b = (
        EventSet.from_findings(side.findings, side.run.files, side.bank.categories)
        for side in (before, after)
    )
    return change | compute_event_change(a, b, after.run.event_evaluator) if a and b else change
