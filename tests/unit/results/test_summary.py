"""The closing lines of a run, from scores that are synthetic."""

import shutil
from pathlib import Path

import numpy as np
import pytest

from nova_vad.results.summary import format_run_metrics
from nova_vad.scoring.index import IndexedVideo
from nova_vad.utils.files import read_json
from support.reports import SyntheticRun, make_curve

RIGHT, BLIND = make_curve(90, (30, 59, 0.9)), make_curve(90)


def run_and_format(directory, curves, generated=(), videos="abc", span="30 59"):
    (directory / "labels.txt").write_text(
        "".join(f"{n}.mp4 Fighting {span} -1 -1\n" for n in videos)
    )
    indexed = [IndexedVideo(name, Path(), Path(), 30, np.arange(90) / 30) for name in videos]
    by_bank = {bank: dict.fromkeys(videos, curve) for bank, curve in curves.items()}
    run = SyntheticRun(
        directory, indexed, by_bank, dataset={"annotations": directory / "labels.txt"}
    )
    summary = run.compute_metrics(generated)
    return list(format_run_metrics(summary["changes"], summary | {"label_summary": ""}))


def test_generated_banks_are_averaged_and_listed_ones_compared(tmp_path):
    curves = {"one": BLIND, "two": RIGHT}
    listed, generated = run_and_format(tmp_path, curves), run_and_format(tmp_path, curves, curves)
    assert listed[2].startswith("two against one: AUC +50.00 [+50.00, +50.00]")
    assert listed[2].endswith(": better")
    assert generated[2].startswith("Mean and deviation of 2 generated banks: AUC 75.00 ± 35.36")
    assert listed[3] == "  3 events gained (0 -> 3 in total)"
    assert len(generated) == 4


@pytest.mark.parametrize("span", ["30 59", "10 39"])
def test_a_snapshot_gives_the_change_that_evaluating_again_does(tmp_path, span):
    changes = []
    for directory in (tmp_path / "kept", tmp_path / "lost"):
        directory.mkdir()
        run_and_format(directory, {"mine": RIGHT})
        if directory.name == "lost":
            shutil.rmtree(directory / "work/figures")
        run_and_format(directory, {"mine": np.linspace(0, 1, 90)}, span=span)
        changes.append(
            read_json(directory / "work/metrics.json")["changes"]["mine"] | {"previous_time": 0}
        )
        assert len(list(directory.glob("work/figures/*"))) == 1
    assert changes[0] == changes[1]
    assert (changes[0]["auc_a"] == 1) == (span == "30 59")


def test_a_change_is_given_only_over_the_same_videos(tmp_path):
    run_and_format(tmp_path, {"mine": RIGHT})
    since = run_and_format(tmp_path, {"mine": BLIND})[1]
    assert since.startswith("  Since run 1-mine-PE-Core-L-14-336: AUC −50.00")
    assert since.endswith(": worse")
    other = run_and_format(tmp_path, {"mine": BLIND}, videos="abcd")[1]
    assert other == "  Not compared with run 2-mine-PE-Core-L-14-336: it scored other videos."
