"""The page of a results directory, from the files of its recorded run."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from nova_vad.datasets.annotations import VideoAnnotation
from nova_vad.encoder.weights import read_weights
from nova_vad.events.findings import read_findings
from nova_vad.events.loading import read_scored_videos
from nova_vad.method.arrays import Array
from nova_vad.report.page import BankReport, RunReport, write_report
from nova_vad.results.layout import VIDEOS, ResultsLayout
from nova_vad.results.problems import read_problems
from nova_vad.results.saved_run import read_manifest
from nova_vad.scoring.detectors import Detector
from nova_vad.scoring.index import read_index
from nova_vad.scoring.score_file import read_scores
from nova_vad.utils.files import read_json, write_json


def write_results_page(
    layout: ResultsLayout,
    output_path: Path,
    dataset_name: str,
    settings: Mapping[str, Any],
    annotations: Mapping[str, VideoAnnotation],
) -> None:
    """Write the page, and the files of curves that it loads.

    Args:
        layout: The results directory, with a manifest and previews.
        output_path: Receives the page.
        dataset_name: For the title.
        settings: The result of `get_public_settings`.
        annotations: By video name; empty for an unlabelled dataset.
    """
    work, manifest = layout.work, read_manifest(layout)
    index_path, problems = work.get_index(VIDEOS), read_problems(work.get_problems(VIDEOS))
    run = RunReport(
        dataset=dataset_name,
        settings=settings,
        weights=read_weights(work.encoder),
        index=read_index(index_path),
        annotations=annotations,
        previews=read_json(layout.previews_manifest),
        previews_url=layout.previews_directory.name,
        unreadable=problems.unreadable,
        damaged=problems.damaged,
        changes=manifest.changes,
        metrics=read_json(work.metrics) if annotations else {},
    )
    findings = read_findings(work.findings)

    def read_bank_report(detector: Detector) -> BankReport:
        name, paths = detector.name, manifest.get_paths(layout, detector.name)
        scored_videos = read_scored_videos(
            index_path,
            paths.bank_path,
            paths.scores_path,
            paths.sample_scores_path,
            manifest.method,
            detector,
        )
        previous_curves = _read_previous_curves(layout, manifest.changes.get(name, {}))
        return BankReport(scored_videos, findings.banks[name], previous_curves)

    banks = map(read_bank_report, manifest.detectors.values())
    curve_files = write_report(output_path, layout.curves_directory, run, banks)
    write_json(work.page_files, list(map(layout.get_relative_name, curve_files)))


def _read_previous_curves(layout: ResultsLayout, change: Mapping[str, Any]) -> Mapping[str, Array]:
    name = change.get("previous_scores")
    # The history may have been deleted since the manifest was written.
    return read_scores(layout.root / name) if name and (layout.root / name).exists() else {}
