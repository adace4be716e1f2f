"""`detect --json`, and the camera and time of day in `detect`'s summary."""

import csv
import json

import pytest

from support.commands import run_cli
from support.videos import write_video


@pytest.mark.system
def test_stdout_is_only_the_list_of_events_despite_an_unreadable_segment(project, tiny_model):
    directory = project.directory
    for second in (10, 12):
        write_video(directory / f"site/door_31.01.2025_1200{second}.mp4", 60, seed=second)
    (directory / "site/door_31.01.2025_120014.mp4").touch()
    options = ["--out", "found", "--bank", "bank.yaml", "--model", tiny_model, "--store", "store"]
    options += ["--time-pattern", "%d.%m.%Y_%H%M%S", "--timezone", "Asia/Tokyo"]

    process = run_cli(
        directory, "detect", "site", *options, "--threshold", "1e-30", "--json", status=1
    )

    (event,) = json.loads(process.stdout)
    with (directory / "found/events.csv").open(encoding="utf-8-sig") as file:
        (row,) = csv.DictReader(file)
    assert (list(event), event["event_id"]) == (list(row), row["event_id"])
    assert (event["camera"], event["start_time"]) == ("door", "2025-01-31T12:00:10.000+09:00")
    assert "  door, 2025-01-31 12:00:10-12:00:14\n" in process.stderr
    assert "1 video cannot be read" in process.stderr
