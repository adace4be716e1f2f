"""The explanations that `Results` offers. Its methods document the arguments and errors."""

from typing import TYPE_CHECKING, Annotated

from pydantic import Field

from nova_vad.errors import NovaError
from nova_vad.evaluation.error_analysis import ErrorAttribution, attribute_error, find_worst_moments
from nova_vad.evaluation.influence import BankExplanation, rank_by_removal
from nova_vad.evaluation.metrics import describe_undefined_metrics
from nova_vad.events.explanation import MomentExplanation, explain_moment
from nova_vad.events.reference_explanation import ReferenceExplanation, explain_distance
from nova_vad.results.frame_lookup import find_frame_at
from nova_vad.results.scorer_cache import ScorerCache, limit_blas_threads
from nova_vad.scoring.detectors import Detector
from nova_vad.scoring.explanation import Explanation, explain_frame, to_file_explanation
from nova_vad.scoring.index import IndexedVideo
from nova_vad.scoring.recordings import find_recording_frames, locate_frame
from nova_vad.settings import Number, SettingsSection
from nova_vad.utils.yaml_files import validate

if TYPE_CHECKING:
    from nova_vad.results.results import Results


class _ExplainArguments(SettingsSection):
    at: Annotated[Number, Field(ge=0)]


def require_margin(detector: Detector) -> None:
    """Raise a NovaError unless the scores of `detector` come from categories and sentences."""
    if detector.kind == "reference":
        raise NovaError(
            "The scores of the method reference do not come from categories and sentences. "
            "To explain a moment, give `nova-vad explain` a video, or call `explain_reference`."
        )
    if not detector.has_margin:
        raise NovaError(
            f"The method {detector.method} gives its own scores, which cannot be split "
            "into categories and sentences. Only NOVA and a `transform` can be explained."
        )


def explain_nova_moment(
    results: Results, scorers: ScorerCache, video: str, at: float | None
) -> MomentExplanation:
    """Implement `Results.explain`."""
    require_margin(results.detector)
    file, frame = _find_frame(results, video, at)
    recording = results.run.files.get_recording(file.name)
    recording_frame = int(find_recording_frames(recording, file)[frame])
    explanation = _explain_frame(results, scorers, recording.name, recording_frame)
    scored_video, categories = results.get_scored_video(file.name), results.bank.categories
    moment = explain_moment(explanation, scored_video, categories, results.findings)
    return to_file_explanation(moment, file, frame)


def explain_reference_moment(
    results: Results, video: str, at: float | None
) -> ReferenceExplanation:
    """Implement `Results.explain_reference`."""
    if results.detector.kind != "reference":
        raise NovaError("`explain_reference` needs the results of method='reference'.")
    file, frame = _find_frame(results, video, at)
    if not (scored_video := results.get_scored_video(file.name)).nearest:
        raise NovaError(str(results.findings.get_video_rule(file.name).warning))
    return explain_distance(scored_video, file, frame, results.findings)


def rank_bank(results: Results, scorers: ScorerCache) -> BankExplanation:
    """Implement `Results.explain_bank`."""
    require_margin(results.detector)
    truth = results.evaluation.truth
    if (auc := results.auc) is None:
        raise NovaError(
            f"Sentences are ranked by frame-level AUC. {describe_undefined_metrics(truth)}"
        )
    scorer_by_name, truth = scorers.get_scorers(), truth.join_files(results.run.files)
    with limit_blas_threads():
        categories, sentences = rank_by_removal(scorer_by_name, results.bank, results.method, truth)
    alarms, misses = find_worst_moments(results.recording_curves, truth)

    def attribute_moment(name: str, frame: int) -> ErrorAttribution:
        explanation = _explain_frame(results, scorers, name, frame)
        file_frame = locate_frame(results.run.index[name], frame)
        return attribute_error(to_file_explanation(explanation, *file_frame))

    return BankExplanation(
        bank=results.bank.name,
        auc=auc,
        categories=categories,
        sentences=sentences,
        false_alarms=[attribute_moment(*moment) for moment in alarms],
        misses=[attribute_moment(*moment) for moment in misses],
    )


def _find_frame(results: Results, video: str, at: float | None) -> tuple[IndexedVideo, int]:
    name, files = results.find_video(video), results.run.files
    if at is None:
        return files.files[name], int(results.curves[name].argmax())
    return find_frame_at(files, name, validate(_ExplainArguments, {"at": at}, "The request").at)


def _explain_frame(results: Results, scorers: ScorerCache, name: str, frame: int) -> Explanation:
    times = results.run.index[name].times
    return explain_frame(scorers.get_scorer(name), results.bank, results.method, times, frame)
