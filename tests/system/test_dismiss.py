"""`nova-vad dismiss` on the output of `detect`."""

import csv
import shutil

import pytest

from nova_vad.cli.dismiss import dismiss
from nova_vad.errors import NovaError
from support.commands import run_cli
from support.watching import LIMIT, write_bank, write_segments

pytestmark = pytest.mark.system


def test_dismissal_survives_a_move_and_is_undone(tmp_path, tiny_model):
    segments = write_segments(tmp_path / "door", 80, [(7, 15), (32, 40), (55, 73)])
    options = ["--model", tiny_model, "--bank", write_bank(tmp_path), "--store", "store"]

    def count_events(directory):
        run_cli(tmp_path, "detect", directory, "--out", "found", "--limit", str(LIMIT), *options)
        with (tmp_path / "found/events.csv").open() as file:
            return len(list(csv.DictReader(file)))

    assert count_events("door") == 3
    output = run_cli(tmp_path, "dismiss", "found", segments[1].name, "--at", "1").stdout
    assert f"Dismissed {segments[0].stem} from" in output
    shutil.move(tmp_path / "door", tmp_path / "gate")
    assert count_events("gate") == 1
    assert "similar" in run_cli(tmp_path, "dismiss", "found", "--list").stdout
    with pytest.raises(NovaError, match=r"The event there resembles .* --undo --id"):
        dismiss(tmp_path / "found", segments[3].name, at=6, undo=True)
    dismiss(tmp_path / "found", segments[1].name, at=1, undo=True)
    assert count_events("gate") == 3


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"video": "a"}, "Name an event"),
        ({"video": "a", "at": float("nan")}, "--at must be a number of seconds"),
        ({"video": "a", "at": 5, "until": 4}, "--until must be a moment after --at 5"),
        ({"video": "a", "at": 5, "identifier": "x"}, "Give either --id, or VIDEO and --at"),
        ({"video": "a", "at": 5}, "is no results directory"),
    ],
)
def test_invalid_arguments_are_refused(tmp_path, arguments, message):
    with pytest.raises(NovaError, match=message):
        dismiss(tmp_path, **arguments)
    assert not list(tmp_path.iterdir())
