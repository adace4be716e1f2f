"""The stages that publish the page and end a run."""

from collections.abc import Sequence
from pathlib import Path

from nova_vad.pipeline.dataset import Dataset
from nova_vad.pipeline.jobs import print_at_exit
from nova_vad.report.provenance import get_public_settings
from nova_vad.results.layout import VIDEOS
from nova_vad.results.ownership import publish_files, remove_outdated_files
from nova_vad.results.page import write_results_page
from nova_vad.results.problems import check_videos_readable, read_problems
from nova_vad.results.summary import format_closing_lines
from nova_vad.utils.files import write_text


def publish_page(dataset: Dataset) -> None:
    """Publish the page, from the files of the recorded run.

    Raises:
        NovaError: The user has edited the page.
    """
    settings = get_public_settings(dataset.config, dataset.name)
    with publish_files(dataset.layout, "page") as staging:
        write_results_page(
            dataset.layout, staging.page, dataset.name, settings, dataset.annotations
        )


def finish_run(dataset: Dataset, problem_paths: Sequence[Path], marker_path: Path) -> None:
    """Delete the results of removed videos, banks and methods, and print the closing lines.

    Args:
        dataset: The dataset.
        problem_paths: The problems of each split.
        marker_path: Is written if every video can be read.

    Raises:
        UnreadableVideosError: Some cannot.
    """
    layout = dataset.layout
    unreadable = read_problems(layout.work.get_problems(VIDEOS)).unreadable
    current_paths = dataset.list_result_files(dataset.videos.paths.keys() - unreadable)
    remove_outdated_files(layout, [*current_paths, *dataset.experiment_files])
    samples_paths = [
        dataset.get_detector_paths(detector_id, split).samples_path
        for detector_id in dataset.detectors
        for split in dataset.list_scored_splits(detector_id)
    ]
    for path in set(layout.work.list_transformed_samples()).difference(samples_paths):
        path.unlink()  # each is as large as the samples
    print_at_exit(format_closing_lines(layout))
    check_videos_readable(problem_paths)
    write_text(marker_path, "")
