import csv

import numpy as np
import pytest

from nova_vad.errors import NovaError
from nova_vad.events.changes import EventRecord, EventSet
from nova_vad.results.history import RUNS_WITH_SCORES, BankResult, History
from nova_vad.scoring.score_file import read_scores, write_scores

RELEASED = (
    "time,bank,auc,bank_text,settings,result,run\r\n"
    '2026-05-02T09:00:00+00:00,mine,0.7,history/b.yaml,"{""encoder"": {""model"": ""M""}}",r2,b\r\n'
    '2026-05-01T09:00:00+00:00,mine,0.6,history/a.yaml,"{""encoder"": {""model"": ""M""}}",r1,a\r\n'
)


def make_result(directory, auc=0.5, text="first", bank="mine", events=()):
    write_scores(directory / f"{bank}.h5", {"video": np.full(3, auc)})
    event_set = EventSet(list(events), {"video": 3}, ["Arson"])
    return BankResult({"bank": bank, "auc": auc}, text, directory / f"{bank}.h5", event_set)


def record(directory, *results, model="M", sigma=50):
    settings = {"encoder": {"model": model}, "method": {"sigma": sigma}}
    History(directory).record(results or [make_result(directory)], settings)
    with (directory / "history.csv").open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def list_marks(rows):
    return [(row["run_name"], row["is_current"], row["previous_run"]) for row in rows]


def test_each_distinct_result_is_kept_once_with_its_bank(tmp_path):
    record(tmp_path)
    record(tmp_path, make_result(tmp_path, 0.6, "second"))
    record(tmp_path, make_result(tmp_path, 0.5 + 1e-9))
    rows = record(tmp_path, sigma=10)
    assert [row["auc"] for row in rows] == ["0.5", "0.6", "0.5"]
    texts = [(tmp_path / row["bank_text"]).read_text() for row in rows]
    assert texts == ["first", "second", "first"]
    assert '{"sigma": 10}' in rows[2]["settings"]


def test_a_result_that_differs_only_in_its_events_is_another_run(tmp_path):
    events = [EventRecord("video", 0, 1, 0, 0.2, "Arson", 0.5)]
    record(tmp_path)
    for _ in range(2):
        record(tmp_path, make_result(tmp_path, events=events))
    assert [entry.read_events().events for entry in History(tmp_path).entries] == [[], events]


def test_going_back_list_marks_the_old_row_and_a_rerun_changes_nothing(tmp_path):
    record(tmp_path)
    record(tmp_path, make_result(tmp_path, 0.6, "second"))
    back = record(tmp_path)
    assert list_marks(back) == [("1-mine-M", "yes", "2-mine-M"), ("2-mine-M", "", "1-mine-M")]
    assert record(tmp_path) == back


def test_another_encoder_is_another_run_that_names_it(tmp_path):
    record(tmp_path, model="hf-hub:timm/ViT-B-16-SigLIP2")
    rows = record(tmp_path, model="local-dir:/models/tuned/")
    assert [row["run_name"] for row in rows] == ["1-mine-ViT-B-16-SigLIP2", "2-mine-tuned"]


def test_each_bank_follows_its_own_run_or_the_one_that_it_replaced(tmp_path):
    record(tmp_path, make_result(tmp_path, bank="a"), make_result(tmp_path, bank="b"))
    rows = record(tmp_path, make_result(tmp_path, bank="a"), make_result(tmp_path, 0.7, bank="b"))
    assert list_marks(rows)[::2] == [("1-a-M", "yes", "1-a-M"), ("3-b-M", "yes", "2-b-M")]
    rows = record(tmp_path, make_result(tmp_path, bank="a"), make_result(tmp_path, bank="c"))
    assert list_marks(rows)[3] == ("4-c-M", "yes", "3-b-M")


def test_only_recent_scores_are_kept_and_no_other_file_goes(tmp_path):
    record(tmp_path)
    user_copy = tmp_path / "history/scores/best.h5"
    user_copy.write_text("a copy that the user made")
    for number in range(RUNS_WITH_SCORES + 5):
        record(tmp_path, make_result(tmp_path, number / 100))
    assert len(list(user_copy.parent.iterdir())) == RUNS_WITH_SCORES + 1 and user_copy.exists()
    record(tmp_path)
    assert read_scores(History(tmp_path).find(1).scores_file)["video"][0] == 0.5


def test_a_history_of_version_0_1_is_continued_in_any_order(tmp_path):
    (tmp_path / "history.csv").write_text(RELEASED)
    rows = record(tmp_path)
    assert [row["run"] for row in rows] == ["b", "a", ""]
    assert list_marks(rows) == [
        ("2-mine-M", "", ""),
        ("1-mine-M", "", ""),
        ("3-mine-M", "yes", "2-mine-M"),
    ]


def test_a_column_added_in_a_spreadsheet_is_kept(tmp_path):
    path = tmp_path / "history.csv"
    record(tmp_path)
    header, row = path.read_text().splitlines()
    path.write_text(f"remark,{header}\r\nbest so far,{row}\r\n,,,\r\n", encoding="utf-8-sig")
    rows = record(tmp_path, make_result(tmp_path, 0.7))
    assert [row["remark"] for row in rows] == ["best so far", ""]


def test_a_formula_as_a_name_stays_text_over_many_runs(tmp_path):
    record(tmp_path, make_result(tmp_path, bank="=1+1"))
    rows = record(tmp_path, make_result(tmp_path, 0.7, bank="=1+1"))
    assert [row["bank"] for row in rows] == ["'=1+1"] * 2
    assert rows[1]["previous_run"] == rows[0]["run_name"]


def test_a_history_that_cannot_be_read_is_not_overwritten(tmp_path):
    path = tmp_path / "history.csv"
    path.write_text("time;auc;result\n1;0,5;r1\n")
    with pytest.raises(NovaError, match="rename it"):
        record(tmp_path)
    assert path.read_text().endswith("0,5;r1\n")
