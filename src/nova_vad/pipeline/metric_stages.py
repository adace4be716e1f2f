"""The stages that evaluate a run, and record it in the history and the manifest."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_limits

from nova_vad.datasets.annotation_file import describe_annotations
from nova_vad.datasets.video_level_labels import derive_directory_labels
from nova_vad.events.changes import EventSet
from nova_vad.events.findings import read_findings
from nova_vad.pipeline.dataset import Dataset
from nova_vad.pipeline.event_stages import read_detector_videos
from nova_vad.results.changes import record_changes
from nova_vad.results.history import BankResult
from nova_vad.results.layout import REFERENCE_SPLIT, VIDEOS
from nova_vad.results.method_sources import write_method_sources
from nova_vad.results.metrics import build_metrics_summary, read_ground_truth, write_metrics_tables
from nova_vad.results.ownership import publish_files, remove_files
from nova_vad.results.problems import UnreadableVideosError, check_videos_readable
from nova_vad.results.saved_run import RunManifest, SavedBank, write_manifest
from nova_vad.scoring.encoded_bank import read_encoded_bank
from nova_vad.scoring.index import read_index
from nova_vad.scoring.joining import describe_joining
from nova_vad.scoring.recordings import FileIndex
from nova_vad.settings import REFERENCE
from nova_vad.utils.files import compute_digest, read_json, write_json


def compute_metrics(
    dataset: Dataset,
    index_path: Path,
    problem_paths: Sequence[Path],
    findings_path: Path,
    metrics_path: Path,
) -> None:
    """Evaluate each detector against the labels, and add the results to the history.

    With an unreadable video there are no metrics, and those of the previous run are deleted. The
    job still succeeds, so that the page is written.

    Args:
        dataset: The dataset.
        index_path: The index of its videos.
        problem_paths: The problems of each split.
        findings_path: The output of `publish_events`.
        metrics_path: Receives all metrics.

    Raises:
        NovaError: The annotations do not fit the videos, or history.csv cannot be read.
    """
    try:
        check_videos_readable(problem_paths)
    except UnreadableVideosError as error:
        remove_files(dataset.layout, dataset.layout.metrics_tables)
        write_json(metrics_path, {"refused": str(error)})
        return
    threadpool_limits(1, "blas")  # the products are small, and BLAS would take every core
    run_description = _describe_run(dataset, index_path)
    scored_detectors = (
        (
            read_detector_videos(dataset, detector_id),
            dataset.get_detector_paths(detector_id).scores_path,
            _describe_method(dataset, detector_id, run_description),
        )
        for detector_id in dataset.detectors
    )
    summary = build_metrics_summary(
        dataset.layout,
        dataset.config,
        read_ground_truth(dataset.annotations, index_path),
        scored_detectors,
        read_findings(findings_path),
        run_description,
        generated_banks=[bank.name for bank in dataset.banks.values() if bank.is_generated],
    )
    if path := dataset.settings.annotations:
        summary["label_summary"] = describe_annotations(path, dataset.settings.annotation_unit)
    else:
        summary["label_summary"] = derive_directory_labels(list(dataset.annotations)).summary
    write_json(metrics_path, summary)


def publish_metrics(dataset: Dataset, metrics_path: Path) -> None:
    """Publish the tables of the metrics in `metrics_path`.

    Raises:
        UnreadableVideosError: The metrics would omit a video.
        NovaError: The user has edited a table.
    """
    summary = read_json(metrics_path)
    if "refused" in summary:
        raise UnreadableVideosError(summary["refused"])
    with publish_files(dataset.layout, "metrics") as staging:
        write_metrics_tables(staging, summary)


def record_run(dataset: Dataset, index_path: Path, metrics_path: Path | None = None) -> None:
    """Write the run's manifest. A run without metrics is added to the history here.

    Args:
        dataset: The dataset.
        index_path: The index of its videos.
        metrics_path: The output of `compute_metrics`, if there are labels.

    Raises:
        NovaError: history.csv cannot be read.
    """
    config, ground_truth = dataset.config, None
    if metrics_path and (changes := read_json(metrics_path).get("changes")):
        ground_truth = read_ground_truth(dataset.annotations, index_path)
    else:
        findings, results = read_findings(dataset.layout.work.findings), []
        files = FileIndex(read_index(index_path))
        run_description = _describe_run(dataset, index_path)
        for detector_id, detector in dataset.detectors.items():
            paths = dataset.get_detector_paths(detector_id)
            bank = read_encoded_bank(paths.bank_path)
            events = EventSet.from_findings(findings.banks[detector.name], files, bank.categories)
            settings = _describe_method(dataset, detector_id, run_description)
            results.append(
                BankResult(detector.to_row(), bank.text, paths.scores_path, events, settings)
            )
        changes = record_changes(dataset.layout, results, run_description)
    manifest = RunManifest(
        **config.model_dump(include={"encoder", "method", "methods", "events"}),
        **config.experiments.get_stage_values("metrics"),
        labelled=ground_truth is not None,
        banks={
            bank.name: SavedBank(id=bank.id, source=bank.path.absolute())
            for bank in dataset.banks.values()
        },
        changes=changes,
        has_reference=dataset.has_reference,
        feedback=dataset.settings.feedback and dataset.settings.feedback.absolute(),
        joining_summary=describe_joining(read_index(index_path).values()),
    )
    if config.methods:
        write_method_sources(dataset.layout.work.method_sources, dataset.method_files)
    write_manifest(dataset.layout, manifest, ground_truth)


def _describe_method(
    dataset: Dataset, detector_id: str, run_description: Mapping[str, Any]
) -> dict[str, object]:
    """What distinguishes a method's runs in the history, in addition to `run_description`."""
    name = dataset.detectors[detector_id].method
    if name == REFERENCE:
        digest = _compute_content_digest(dataset.layout.work.get_index(REFERENCE_SPLIT))
        return {"inputs": run_description["inputs"] | {"reference": digest}}
    if not (settings := dataset.config.methods.get(name)):
        return {}
    if function := settings.function:
        inputs = {"code": compute_digest([function.name, dataset.method_sources[name]])}
    else:
        inputs = {"scores": dataset.layout.work.get_source_digest(VIDEOS, detector_id).read_text()}
    values = settings.model_dump(mode="json", exclude={"transform", "score", "scores"})
    return {f"methods.{name}": values, "inputs": run_description["inputs"] | inputs}


def _describe_run(dataset: Dataset, index_path: Path) -> dict[str, object]:
    """What distinguishes a run in the history, apart from its bank and its method."""
    inputs = {
        "videos": _compute_content_digest(index_path),
        "annotations": dataset.annotations_digest,
    }
    # These two only if they are used, so that the runs of earlier versions keep their digests.
    regions = {name: region.to_json() for name, region in dataset.videos.regions.items()}
    if regions or dataset.settings.motion_crop:
        inputs["regions"] = compute_digest([regions, dataset.settings.motion_crop])
    if dataset.feedback_digest:
        inputs["feedback"] = dataset.feedback_digest
    return dataset.config.model_dump(mode="json", include={"encoder", "method", "events"}) | {
        "experiments": dataset.config.experiments.get_stage_values("metrics"),
        "inputs": inputs,
    }


def _compute_content_digest(index_path: Path) -> str:
    return compute_digest([[v.name, v.content_id] for v in read_index(index_path).values()])
