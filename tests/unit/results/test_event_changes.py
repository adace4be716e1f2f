"""The events that a run lost, gained and renamed, in the closing lines, `compare` and `history`."""

import os
import shutil
from pathlib import Path

import numpy as np
import pytest

import nova_vad
from nova_vad import pipeline as stages
from nova_vad.evaluation.formatting import describe_verdict, format_with_interval
from nova_vad.results.history import History
from nova_vad.results.ownership import remove_outdated_files
from nova_vad.results.summary import format_closing_lines, format_comparison, format_history
from nova_vad.scoring.index import IndexedVideo
from nova_vad.utils.files import write_text
from support.reports import POOLS, SyntheticRun, make_curve

FRAME_COUNT = 300
FLAT = make_curve(FRAME_COUNT)
HIT, ALARM = (make_curve(FRAME_COUNT, (first, first + 29, 0.5)) for first in (30, 150))
BEFORE = {"crash": HIT, "fight": HIT, "street": FLAT}
AFTER = {"crash": FLAT, "fight": HIT, "street": ALARM}
LABELS = "crash Fighting 30 59\nfight Fighting 30 59\nstreet Normal -1 -1\n"
FIRST_RUN = "1-mine-PE-Core-L-14-336"


def run_stages(directory, curves, labels=None, pools=POOLS, banks=None, dataset=None, **config):
    """Return the closing lines of a run, with each sequence of spaces collapsed."""
    if labels:
        (directory / "labels.txt").write_text(labels)
        dataset = {"annotations": directory / "labels.txt"}
    videos = [IndexedVideo(n, Path(), Path(), 10, np.arange(FRAME_COUNT) / 10) for n in curves]
    config["experiments"] = {"resamples": 100}
    run = SyntheticRun(
        directory, videos, {"mine": curves} | (banks or {}), pools, dataset, **config
    )
    if dataset:
        run.compute_metrics()
    else:
        run.detect_events()
    stages.record_run(run.dataset, run.index_path, run.layout.work.metrics if dataset else None)
    remove_outdated_files(run.layout, [run.layout.events, run.layout.history])
    return collapse_spaces(format_closing_lines(run.layout))


def collapse_spaces(lines):
    return [" ".join(line.split()) for line in "\n".join(lines).splitlines()]


@pytest.fixture(scope="module")
def labelled_directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("labelled")
    run_stages(directory, BEFORE, LABELS)
    run_stages(directory, AFTER, LABELS)
    return directory


@pytest.mark.parametrize(
    "format_lines",
    [
        lambda directory: format_closing_lines(History(directory).layout),
        lambda directory: format_comparison(nova_vad.compare(directory)),
        format_history,
    ],
    ids=["closing", "compare", "history"],
)
def test_each_command_lists_the_events_with_their_labels(labelled_directory, format_lines):
    lines = collapse_spaces(format_lines(labelled_directory))
    index = lines.index("1 event lost, 1 gained (2 -> 2 in total)")
    assert lines[index + 1 : index + 3] == [
        "lost crash 0:03.0-0:06.0 Fighting hits a labelled anomaly",
        "gained street 0:15.0-0:18.0 Fighting false alarm",
    ]
    assert any(line.startswith("Event recall 100.00") and "50.00" in line for line in lines)


def test_the_event_metrics_equal_those_of_each_run(labelled_directory):
    change, (a, b) = nova_vad.compare(labelled_directory), History(labelled_directory).entries
    for name in ("event_recall", "event_precision", "temporal_iou", "false_alarms_per_hour"):
        expected = [a.get_metric(name), b.get_metric(name), b.get_metric(name) - a.get_metric(name)]
        assert [change[f"{name}_{key}"] for key in ("a", "b", "change")] == pytest.approx(expected)


def test_other_annotations_label_the_events_of_both_runs(labelled_directory, tmp_path):
    (tmp_path / "other.txt").write_text(
        "crash Normal -1 -1\nfight Arson 0 5\nstreet Arson 179 200\n"
    )
    change = nova_vad.compare(labelled_directory, annotations=tmp_path / "other.txt")
    labels = [event["label"] for event in change["events_lost"] + change["events_gained"]]
    assert labels == ["false_alarm", "anomaly"]
    assert (change["event_recall_a"], change["event_recall_b"]) == (0, 0.5)


def test_a_verdict_of_no_change_says_that_events_changed(tmp_path):
    run_stages(tmp_path, BEFORE, LABELS)
    lines = run_stages(tmp_path, BEFORE, LABELS, events={"threshold": 0.6})
    assert any(line.endswith(": the same, but events changed") for line in lines)
    assert "2 events lost (2 -> 0 in total)" in lines


def test_events_are_compared_without_labels(tmp_path):
    run_stages(tmp_path, BEFORE)
    closing_lines, change = run_stages(tmp_path, AFTER), nova_vad.compare(tmp_path)
    assert change["not_compared"] == "there are no labels"
    for lines in (closing_lines, format_comparison(change), format_history(tmp_path)):
        assert "lost crash 0:03.0-0:06.0 Fighting" in collapse_spaces(lines)


def test_video_level_labels_classify_events_by_their_video(tmp_path):
    for curves in ({"Arson/a": HIT, "Normal/b": FLAT}, {"Arson/a": FLAT, "Normal/b": ALARM}):
        lines = run_stages(tmp_path, curves, dataset={"labels_from_folders": True})
    assert "lost Arson/a 0:03.0-0:06.0 Fighting in an anomalous video" in lines
    assert "gained Normal/b 0:15.0-0:18.0 Fighting false alarm" in lines


def test_a_renamed_event_shows_both_categories(tmp_path):
    run_stages(tmp_path, {"crash": HIT})
    lines = run_stages(tmp_path, {"crash": HIT}, pools={"Arson": POOLS["Fighting"]})
    assert "renamed crash 0:03.0-0:06.0 Fighting -> Arson" in lines


def test_a_long_list_is_bounded_and_starts_with_the_anomalies(tmp_path):
    labels = "".join(f"{name} Normal -1 -1\n" for name in "abcd") + "e Fighting 30 59\n"
    run_stages(tmp_path, dict.fromkeys("abcde", HIT), labels)
    lines = run_stages(tmp_path, dict.fromkeys("abcde", FLAT), labels)
    assert [line.split()[1] for line in lines if line.startswith("lost ")] == ["e", "a", "b"]
    assert "... and 2 more lost" in lines


def test_the_events_of_a_new_video_are_not_gained(tmp_path):
    run_stages(tmp_path, {"crash": HIT})
    lines = run_stages(tmp_path, {"crash": HIT, "fight": HIT})
    assert "No event changed (ignoring 1 video added, removed or replaced)." in lines


def test_banks_side_by_side_list_their_events(tmp_path):
    lines = run_stages(tmp_path, BEFORE, LABELS, banks={"theirs": AFTER})
    assert "1 event lost, 1 gained (2 -> 2 in total)" in lines
    assert len(nova_vad.compare(tmp_path, bank=["mine", "theirs"])["events_lost"]) == 1


def test_events_are_compared_after_the_scores_are_deleted(labelled_directory, tmp_path):
    directory = shutil.copytree(labelled_directory, tmp_path / "copy")
    History(directory).find(1).scores_file.unlink()
    change = nova_vad.compare(directory)
    assert change["not_compared"] == f"the scores of run {FIRST_RUN} were not kept"
    assert change["event_recall_change"] == -0.5


def test_an_earlier_run_without_recorded_events_is_named(labelled_directory, tmp_path):
    directory = shutil.copytree(labelled_directory, tmp_path / "copy")
    shutil.rmtree(directory / "history/events")
    expected = f"Events not compared, because those of run {FIRST_RUN} were not recorded."
    assert expected in collapse_spaces(format_comparison(nova_vad.compare(directory)))
    assert expected in collapse_spaces(format_history(directory))


@pytest.fixture
def released_directory(tmp_path):
    """A run whose events are only in events.csv, as those of version 0.2 are during the next."""
    run_stages(tmp_path, {"=crash": HIT})
    entry = History(tmp_path).find(1)
    write_text(entry.bank_file, "categories: {Fighting: {anomaly: [a fight], normal: [a street]}}")
    entry.events_file.unlink()
    (tmp_path / "work/findings.json").unlink()
    return tmp_path


def test_the_events_of_a_run_of_version_0_2_are_recovered(released_directory):
    lines = run_stages(released_directory, {"=crash": FLAT}, events={"threshold": 0.2})
    assert "lost =crash 0:03.0-0:06.0 Fighting" in lines


def test_the_events_of_a_later_failed_run_are_not_recovered(released_directory):
    layout = History(released_directory).layout
    os.utime(layout.history, (1e9, 1e9))
    remove_outdated_files(layout, [layout.events, layout.history])
    lines = run_stages(released_directory, {"=crash": FLAT}, events={"threshold": 0.2})
    assert f"Events not compared, because those of run {FIRST_RUN} were not recorded." in lines


@pytest.mark.parametrize(
    ("low", "expected_interval", "expected_verdict"),
    [
        (-1e-5, "[0.00, +2.00]", "no clear change"),
        (0, "[0.00, +2.00]", "no clear change"),
        (4e-5, "[0.00, +2.00]", "no clear change"),
        (6e-5, "[+0.01, +2.00]", "better"),
    ],
)
def test_the_verdict_follows_the_printed_interval(low, expected_interval, expected_verdict):
    change = {"auc_change": 0.01, "auc_change_low": low, "auc_change_high": 0.02}
    assert format_with_interval(change, "auc_change", signed=True) == f"+1.00 {expected_interval}"
    assert describe_verdict(change, "auc") == expected_verdict
