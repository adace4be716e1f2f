"""Choose the limit or threshold of a detector, for each camera."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace

from nova_vad.events.calibration import (
    calibrate_limit,
    calibrate_reference_threshold,
    calibrate_threshold,
)
from nova_vad.events.findings import BankFindings, CameraRule
from nova_vad.events.scored_videos import ScoredVideoSet
from nova_vad.events.strength import DEFAULT_LIMIT
from nova_vad.scoring.detectors import Detector
from nova_vad.scoring.motion_windows import MOTION_CROP_LIMIT
from nova_vad.scoring.reference import MINIMUM_DESCRIPTION
from nova_vad.scoring.reference_scores import HeldOutScores, ReferenceScores
from nova_vad.scoring.scenes import CameraAssignment
from nova_vad.settings import EventSettings

MAX_CAMERA_WARNINGS = 3
DEFAULT_LIMIT_WARNING = (
    "The default limit is not calibrated for this footage, so normal scenes may raise many false "
    "alarms. Calibrate it on normal videos with --calibrate, or events.calibrate in a config."
)
MISSING_THRESHOLD_WARNING = (
    "The method {method} has no strength, so its events need a threshold on its score. Give "
    "--threshold or --calibrate, or methods.{method}.threshold or events.calibrate in a config."
)
NAMING_ADVICE = (
    "If it is the same camera, name it: put its videos in today/gate and normal/gate, and give "
    "the directories today and normal."
)
UNCALIBRATED_WARNING = (
    f"The calibration footage does not seem to show the camera of {{subjects}}. {NAMING_ADVICE}"
)
POOLED_LIMIT_ADVICE = (
    " To apply all of that footage to every camera, give --limit {limit:g} instead."
)
NO_REFERENCE_WARNING = (
    "The reference does not seem to show the camera of {subjects}, so the method reference gives "
    f"it scores of 0 and no events, even if an anomaly fills the video. {NAMING_ADVICE}"
)
SHORT_REFERENCE_WARNING = (
    "The reference of {subjects} is too short, so the method reference gives it scores of 0 and "
    f"no events. Give {MINIMUM_DESCRIPTION}."
)
OVERLAP_WARNING = (
    "Footage of {subjects} is also in the reference. It is scored without its neighbours in time, "
    "but an anomaly in it raises the threshold and is missed."
)


def choose_rule(
    detector: Detector,
    settings: EventSettings,
    normal: ScoredVideoSet | None = None,
    motion_crop: bool = False,
) -> BankFindings:
    """Choose the rule of one camera, or of a run that does not distinguish cameras.

    Args:
        detector: The bank and the method. Its own threshold overrides all `settings`.
        settings: A `threshold` or a `limit` overrides calibration.
        normal: The footage to calibrate on, scored with the same detector.
        motion_crop: Whether the margins include the second view, which has its own default limit.

    Returns:
        Findings without events.
    """
    return replace(_choose_level(detector, settings, normal, motion_crop), method=detector.method)


def choose_camera_rule(
    detector: Detector, settings: EventSettings, normal: ScoredVideoSet, names: Collection[str]
) -> BankFindings:
    """Call `choose_rule` with those videos of `normal` that `names` lists for one camera."""
    return choose_rule(detector, settings, normal.select_videos(names))


def choose_reference_rule(
    detector: Detector, settings: EventSettings, held_out: HeldOutScores
) -> BankFindings:
    """Choose the threshold of the method `reference` for one camera.

    Args:
        detector: The bank and the method.
        settings: Supplies `false_alarms_per_hour` and `merge_gap_s`. The others apply to NOVA.
        held_out: The scores of the camera's reference.

    Returns:
        Findings without events.
    """
    if detector.threshold is not None:
        return choose_rule(detector, settings)
    rate, gap_s = settings.false_alarms_per_hour, settings.merge_gap_s
    threshold, origin, warning = calibrate_reference_threshold(held_out, rate, gap_s)
    return BankFindings(
        detector.bank, "threshold", threshold, "reference", origin, warning, method=detector.method
    )


def choose_calibrated_rules(
    video_set: ScoredVideoSet,
    settings: EventSettings,
    normal: ScoredVideoSet | None,
    assignment: CameraAssignment | None,
) -> BankFindings:
    """Choose the rule of each camera in `video_set`. See `find_events` for the arguments."""
    detector, motion_crop = video_set.named_detector, video_set.has_motion_windows
    default_rule = choose_rule(detector, settings, motion_crop=motion_crop)
    if not normal or default_rule.source == "given":
        return default_rule
    if assignment is None:
        return choose_rule(detector, settings, normal, motion_crop)
    rules = []
    for camera, names in assignment.group_matches().items():
        rule = choose_camera_rule(detector, settings, normal, assignment.members[camera])
        rules.append(_build_camera_rule(rule, video_set, names, assignment))
    if names := [name for name in video_set.videos if name not in assignment.matches]:
        is_pooled = rules and len(assignment.members) == 1
        pooled_rule = rule if is_pooled else choose_rule(detector, settings, normal)
        warning = UNCALIBRATED_WARNING.format(subjects=_format_videos(video_set, names))
        if detector.has_margin:
            rule = default_rule
            warning += POOLED_LIMIT_ADVICE.format(limit=pooled_rule.threshold)
        else:  # it has no default that other cameras could keep
            rule = pooled_rule
        rules.append(_build_camera_rule(replace(rule, warning=warning), video_set, names))
    return _combine_rules(default_rule, rules)


def choose_reference_rules(
    video_set: ScoredVideoSet, settings: EventSettings, reference: ReferenceScores
) -> BankFindings:
    """Choose the threshold of each camera in `video_set`. See `find_events` for the arguments."""
    detector, assignment, rules = video_set.named_detector, reference.assignment, []
    missing_rule = BankFindings(
        detector.bank,
        "threshold",
        None,
        "missing",
        "Not scored, for lack of a reference.",
        method=detector.method,
    )
    for camera, names in assignment.group_matches().items():
        if camera in reference.held_out:
            rule = choose_reference_rule(detector, settings, reference.held_out[camera])
            if overlapping := [name for name in names if reference.videos[name].is_in_reference]:
                warning = OVERLAP_WARNING.format(subjects=_format_videos(video_set, overlapping))
                rule = replace(rule, warning=_join_sentences([rule.warning, warning]))
        else:
            warning = SHORT_REFERENCE_WARNING.format(subjects=_format_videos(video_set, names))
            rule = replace(missing_rule, warning=warning)
        rules.append(_build_camera_rule(rule, video_set, names, assignment))
    if names := [name for name in video_set.videos if name not in assignment.matches]:
        warning = NO_REFERENCE_WARNING.format(subjects=_format_videos(video_set, names))
        rules.append(_build_camera_rule(replace(missing_rule, warning=warning), video_set, names))
    return _combine_rules(missing_rule, rules)


def _choose_level(
    detector: Detector, settings: EventSettings, normal: ScoredVideoSet | None, motion_crop: bool
) -> BankFindings:
    bank = detector.bank
    threshold = settings.threshold if detector.threshold is None else detector.threshold
    if threshold is not None:
        origin = f"The threshold {threshold:g} on the score was given."
        return BankFindings(bank, "threshold", threshold, "given", origin)
    if not detector.has_margin and normal:
        rate, gap_s = settings.false_alarms_per_hour, settings.merge_gap_s
        threshold, origin, warning = calibrate_threshold(normal, rate, gap_s)
        return BankFindings(bank, "threshold", threshold, "calibration", origin, warning)
    if not detector.has_margin:
        warning = MISSING_THRESHOLD_WARNING.format(method=detector.method)
        return BankFindings(bank, "threshold", None, "missing", "No threshold is set.", warning)
    if settings.limit is not None:
        origin = f"The limit {settings.limit:g} was given."
        return BankFindings(bank, "limit", settings.limit, "given", origin)
    if normal:
        calibration = calibrate_limit(normal, settings.false_alarms_per_hour, settings.merge_gap_s)
        return BankFindings(
            bank, "limit", calibration.limit, "calibration", calibration.origin, calibration.warning
        )
    limit = MOTION_CROP_LIMIT if motion_crop else DEFAULT_LIMIT
    origin = f"The limit {limit:g} is the default{' with --motion-crop' * motion_crop}."
    return BankFindings(bank, "limit", limit, "default", origin, DEFAULT_LIMIT_WARNING)


def _build_camera_rule(
    rule: BankFindings,
    video_set: ScoredVideoSet,
    names: Sequence[str],
    assignment: CameraAssignment | None = None,
) -> CameraRule:
    """`names` are the recordings of one camera of `assignment`, or else all without a match."""
    matches = [assignment.matches[name] for name in names] if assignment else []
    recordings = video_set.files.recordings
    return CameraRule(
        camera=matches[0].camera if matches else "",
        title=_format_videos(video_set, names),
        videos=frozenset(file.name for name in names for file in recordings[name].files),
        threshold=rule.threshold,
        source=rule.source,
        origin=rule.origin,
        warning=rule.warning,
        matched_by=" and ".join(sorted({match.by for match in matches}, reverse=True)),
    )


def _combine_rules(findings: BankFindings, rules: Sequence[CameraRule]) -> BankFindings:
    """Give `findings` all `rules`, and the values of the one that represents the run."""
    main_rule = max(
        rules, key=lambda rule: (rule.threshold is not None, not rule.camera, len(rule.videos))
    )
    return replace(
        findings,
        threshold=main_rule.threshold,
        source=main_rule.source,
        origin=main_rule.origin,
        warning="\n".join(_list_warnings(rules)) or None,
        cameras=tuple(rules),
    )


def _list_warnings(rules: Sequence[CameraRule]) -> list[str]:
    """Return the warnings of the cameras without footage, and of the first few others."""
    if len(rules) == 1:
        return [rules[0].warning] if rules[0].warning else []
    warnings = [f"{rule.title}: {rule.warning}" for rule in rules if rule.camera and rule.warning]
    if (omitted_count := len(warnings) - MAX_CAMERA_WARNINGS) > 0:
        warnings[MAX_CAMERA_WARNINGS:] = [f"There are warnings for {omitted_count:,} more."]
    return warnings + [rule.warning for rule in rules if not rule.camera and rule.warning]


def _format_videos(video_set: ScoredVideoSet, names: Iterable[str]) -> str:
    """List the recordings `names` for a message, by their cameras where they have one."""
    recordings = video_set.files.recordings
    first, *others = dict.fromkeys(recordings[name].camera or name for name in names)
    return (
        f"{first} and {len(others):,} more" if len(others) > 1 else " and ".join([first, *others])
    )


def _join_sentences(sentences: Iterable[str | None]) -> str | None:
    return " ".join(filter(None, sentences)) or None
