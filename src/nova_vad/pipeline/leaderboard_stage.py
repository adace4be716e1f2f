"""The target `leaderboard`: one table over all labelled datasets of a project."""

from collections.abc import Sequence

from nova_vad.pipeline.dataset import Dataset
from nova_vad.results.layout import LeaderboardLayout
from nova_vad.results.leaderboard import build_leaderboard
from nova_vad.results.lock import acquire_lock
from nova_vad.results.ownership import publish_files, remove_outdated_files
from nova_vad.utils.csv_files import write_csv
from nova_vad.utils.files import write_text


def publish_leaderboard(datasets: Sequence[Dataset], layout: LeaderboardLayout) -> None:
    """Publish the leaderboard of finished datasets as CSV, Markdown and LaTeX.

    Args:
        datasets: The labelled datasets, in the order of the config.
        layout: The directory that holds their results directories.

    Raises:
        NovaError: The user has edited one of the tables, or another run is writing them.
    """
    leaderboard = build_leaderboard({dataset.name: dataset.layout.root for dataset in datasets})
    with acquire_lock(layout, datasets[0].run_id):
        with publish_files(layout, "leaderboard") as staging:
            csv_path, markdown_path, latex_path = LeaderboardLayout(staging.root).tables
            write_csv(csv_path, list(leaderboard.rows[0]), leaderboard.rows)
            write_text(markdown_path, leaderboard.format("markdown"))
            write_text(latex_path, leaderboard.format("latex"))
        # The history is listed in case `detect` has also written to this directory.
        remove_outdated_files(layout, [*layout.tables, layout.history])
