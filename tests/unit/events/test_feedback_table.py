"""feedback.csv as users and spreadsheets write it."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nova_vad.errors import NovaError
from nova_vad.events.feedback_table import (
    FeedbackRow,
    append_feedback_row,
    compute_feedback_digest,
    read_feedback_rows,
    remove_feedback_rows,
)

ROW = FeedbackRow("gate/b", 1.25, 4.0, "gate", note="a flag", footage_id="f12-34")
HANDWRITTEN_ROW = FeedbackRow("café", 2.5, 70.0)
SAVED_FILES = {
    "plain": "video,start_s,end_s\ncafé,2.5,70".encode(),
    "excel-utf8": "Video,Start_s,End_s\r\ncafé,2.50,70\r\n,,\r\n".encode("utf-8-sig"),
    "excel-german": "video;start_s;end_s;mine\r\ncafé;2,5;70;a,b\r\n".encode(),
    "title": "My alarms, 2027\r\nend_s\tvideo\tstart_s\r\n70\tcafé\t2.5\r\n".encode(),
    "quoted": '\n"video", "start_s", "end_s"\r"café", "0:02.5", "1:10",mine\r'.encode(),
}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "feedback.csv"


@pytest.mark.parametrize("content", SAVED_FILES.values(), ids=SAVED_FILES)
def test_row_is_added_to_and_removed_from_a_saved_file(path, content):
    path.write_bytes(content)
    assert append_feedback_row(path, ROW)
    assert read_feedback_rows(path) == [HANDWRITTEN_ROW, ROW]
    assert remove_feedback_rows(path, [ROW.id]) == [ROW]
    assert read_feedback_rows(path) == [HANDWRITTEN_ROW]


def test_edits_keep_the_users_columns_and_decimal_mark(path):
    path.write_bytes(SAVED_FILES["excel-german"])
    append_feedback_row(path, ROW)
    header, first_line, second_line = path.read_text().splitlines()
    assert header.startswith("video;start_s;end_s;mine;camera;")
    assert first_line == "café;2,5;70;a,b"
    assert second_line.startswith("gate/b;1,25;4,0;;gate;")


@settings(max_examples=20)
@given(text=st.text(st.sampled_from('=+-@a1,;"\n\t é'), min_size=1).map(str.strip).filter(bool))
def test_any_text_is_read_back_and_is_no_formula(tmp_path_factory, text):
    path = tmp_path_factory.mktemp("table") / "feedback.csv"
    append_feedback_row(path, row := FeedbackRow(text, 0, 1, note=text))
    assert read_feedback_rows(path) == [row]
    assert not path.read_text().splitlines()[1].lstrip('"').startswith(("=", "+", "@"))


def test_other_encoding_is_refused(path):
    path.write_bytes(SAVED_FILES["plain"].decode().encode("cp1252"))
    with pytest.raises(NovaError, match=r"is not UTF-8 text\. Save it as UTF-8"):
        read_feedback_rows(path)


def test_text_beyond_ascii_adds_a_byte_order_mark_that_later_edits_keep(path):
    append_feedback_row(path, ROW)
    assert path.read_text().startswith("video,")
    append_feedback_row(path, HANDWRITTEN_ROW)
    remove_feedback_rows(path, [ROW.id])
    assert path.read_text().startswith("\ufeffvideo,")


def test_repeated_row_is_added_once(path):
    assert [append_feedback_row(path, ROW) for _ in range(2)] == [True, False]
    assert read_feedback_rows(path) == [ROW]


def test_concurrent_writers_lose_no_row(path):
    rows = [FeedbackRow(f"video{index}", 0, 1) for index in range(12)]

    def edit_table(row):
        append_feedback_row(path, temporary_row := FeedbackRow(row.video, 5, 6))
        append_feedback_row(path, row)
        remove_feedback_rows(path, [temporary_row.id])

    with ThreadPoolExecutor(4) as executor:
        list(executor.map(edit_table, rows))
    assert sorted(read_feedback_rows(path), key=rows.index) == rows


def test_removal_keeps_a_symbolic_link_and_the_permissions(path, tmp_path):
    append_feedback_row(target := tmp_path / "shared.csv", ROW)
    target.chmod(0o660)
    path.symlink_to(target)
    remove_feedback_rows(path, [ROW.id])
    assert path.is_symlink()
    assert target.stat().st_mode & 0o777 == 0o660
    assert read_feedback_rows(target) == []


def test_digest_ignores_order_notes_and_notation(path):
    path.write_text("video,start_s,end_s\na,1,2\nb,3,4\n")
    digest = compute_feedback_digest(path)
    path.write_text("video;start_s;end_s;note\nb;3,0;4;wind\na;1;2;\n")
    assert compute_feedback_digest(path) == digest
    path.write_text("video,start_s,end_s\na,1,2\n")
    assert compute_feedback_digest(path) != digest


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,1,2\n", "has no header with the columns video,start_s,end_s"),
        ("video,start_s,end_s\na,1,2\nb,3\n", r"line 3 \(b,3\): end_s is empty"),
        ("video,start_s,end_s\na,5,2\n", "end_s must be greater than start_s"),
        ("video,start_s,end_s\na,-1,nan\n", "expected mm:ss or a number from 0 up"),
        ('video,start_s,end_s\n"a,1,2\nb,3,4\n', "Correct line 2 of"),
    ],
)
def test_invalid_file_is_refused_and_unchanged(path, text, message):
    path.write_text(text)
    with pytest.raises(NovaError, match=message):
        append_feedback_row(path, ROW)
    assert path.read_text() == text
