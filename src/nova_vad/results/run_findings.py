"""The events of a saved run's videos, under other scores or the current feedback."""

from dataclasses import replace

from nova_vad.events.detection import apply_rules, find_events
from nova_vad.events.findings import BankFindings
from nova_vad.events.scored_videos import ScoredVideoSet
from nova_vad.results.layout import CALIBRATION
from nova_vad.results.run_scorer import RunScorer


def find_run_events(scorer: RunScorer, footage: ScoredVideoSet) -> BankFindings:
    """Return the events that a run would find in `footage`, which `scorer` has scored.

    Feedback is not applied.
    """
    run, settings = scorer.run, scorer.run.manifest.events
    if scorer.detector.kind == "reference":
        return find_events(footage, settings, reference=run.reference_scores)
    if not settings.calibrate:
        return find_events(footage, settings)
    normal = scorer.build_video_set(CALIBRATION, scorer.compute_curves(CALIBRATION))
    return find_events(footage, settings, normal, cameras=run.calibration_cameras)


def remove_feedback(
    findings: BankFindings, footage: ScoredVideoSet, merge_gap_s: float
) -> BankFindings:
    """Return the events that the rules of `findings` give on `footage` without any feedback."""
    rules = replace(findings, suppressed=(), feedback_videos=(), feedback_warnings=())
    return apply_rules(rules, footage, merge_gap_s)
