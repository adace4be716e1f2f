"""Which files of a results directory a run may replace or delete."""

import json

import pytest

from nova_vad.errors import NovaError
from nova_vad.results.layout import ResultsLayout
from nova_vad.results.ownership import check_no_foreign_files, publish_files, remove_outdated_files
from nova_vad.utils.files import write_text


@pytest.fixture
def layout(tmp_path):
    layout = ResultsLayout(tmp_path / "results")
    layout.work.locks_directory.mkdir(parents=True)
    return layout


def publish(layout, *names, text="ours"):
    with publish_files(layout, "job") as staging:
        for name in names:
            write_text(staging.root / name, text)


@pytest.mark.parametrize("name", ["metrics.csv", "history.csv", "frames/bank/calm.csv"])
def test_a_users_file_is_refused_and_nothing_is_published(layout, name):
    write_text(layout.root / name, "mine")
    with pytest.raises(NovaError, match=f"(?s)did not write.*{name}"):
        publish(layout, "events.csv", name)
    assert (layout.root / name).read_text() == "mine"
    assert not layout.events.exists()


@pytest.mark.parametrize("is_merged", [False, True])
def test_a_touched_file_is_ours_and_an_edited_one_is_not(layout, is_merged):
    publish(layout, "events.csv")
    if is_merged:
        remove_outdated_files(layout, [layout.events])
        assert not list(layout.ownership_journal.iterdir())
    layout.events.write_text("ours")
    publish(layout, "events.csv", text="newer")
    layout.events.write_text("NEWER")
    with pytest.raises(NovaError, match=r"events\.csv"):
        check_no_foreign_files(layout, [layout.events])


def test_old_and_new_files_are_ours_after_a_kill_between_two_moves(layout, monkeypatch):
    publish(layout, "a.csv", "b.csv", text="old")
    moves = iter([lambda source, destination: source.replace(destination)])
    with monkeypatch.context() as patch, pytest.raises((StopIteration, RuntimeError)):
        patch.setattr("shutil.move", lambda *paths: next(moves)(*paths))
        publish(layout, "a.csv", "b.csv", text="new")
    assert {path.read_text() for path in layout.root.glob("*.csv")} == {"old", "new"}
    publish(layout, "a.csv", "b.csv", text="newest")
    assert {path.read_text() for path in layout.root.glob("*.csv")} == {"newest"}


def test_only_outdated_files_without_edits_are_removed(layout):
    publish(layout, "events.csv", "frames/old/a.csv", "scores/edited.h5")
    write_text(layout.root / "scores/edited.h5", "edited")
    write_text(layout.root / "scores/mine.h5", "mine")
    remove_outdated_files(layout, [layout.events])
    assert not (layout.root / "frames").exists()
    assert sorted(path.name for path in layout.root.glob("scores/*")) == ["edited.h5", "mine.h5"]
    assert layout.events.exists()


def test_a_history_with_its_banks_is_ours_without_a_record(layout):
    write_text(layout.history, "with my column")
    write_text(layout.get_history_bank("bank", "0"), "")
    remove_outdated_files(layout, [layout.history])
    assert list(json.loads(layout.ownership_record.read_text())) == ["history.csv"]


def test_the_files_of_an_interrupted_run_of_version_0_2_are_ours_until_replaced(layout):
    write_text(layout.ownership_record, json.dumps({"events.csv": None}))
    write_text(layout.events, "half")
    publish(layout, "events.csv")
    layout.events.write_text("mine")
    with pytest.raises(NovaError, match=r"events\.csv"):
        check_no_foreign_files(layout, [layout.events])
