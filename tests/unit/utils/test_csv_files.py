import csv

import numpy as np
import pytest

from nova_vad.utils.csv_files import write_csv


def write_and_read(tmp_path, columns, rows):
    write_csv(tmp_path / "table.csv", columns, rows)
    with (tmp_path / "table.csv").open(encoding="utf-8", newline="") as file:
        return list(csv.reader(file))


@pytest.mark.parametrize("text", ["=1+1", "+A1", "-1+1", "@SUM(A1)", "  =1+1", "\t=1", "\r=1"])
def test_formulas_are_escaped(tmp_path, text):
    assert write_and_read(tmp_path, [text], [[text]]) == [[f"'{text}"], [f"'{text}"]]


@pytest.mark.parametrize("text", ['a, "b"', "a\r=1", "a\nb", "a --> b", "防犯", "-0.5", "'=1+1"])
def test_other_text_is_unchanged(tmp_path, text):
    assert write_and_read(tmp_path, ["cell"], [[text]])[1] == [text]


def test_numbers_stay_numbers_and_none_is_empty(tmp_path):
    rows = [[-1, np.float64(-0.25), None], {"c": 3, "a": 1}]
    assert write_and_read(tmp_path, ["a", "b", "c"], rows)[1:] == [
        ["-1", "-0.25", ""],
        ["1", "", "3"],
    ]


def test_failed_write_preserves_the_old_file(tmp_path):
    write_and_read(tmp_path, ["a"], [[1]])
    with pytest.raises(ZeroDivisionError, match="division by zero"):
        write_csv(tmp_path / "table.csv", ["a"], ([1 / n] for n in (1, 0)))
    assert [file.read_text() for file in tmp_path.iterdir()] == ["a\n1\n"]
