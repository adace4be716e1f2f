import json

import pytest

from nova_vad.errors import NovaError
from nova_vad.monitoring.event_log import EventLog


@pytest.fixture
def log(tmp_path):
    """The event "a" has ended, and "b" is open."""
    event_log = EventLog(tmp_path / "out" / "events.jsonl")
    for event_id, status in [("a", "raised"), ("a", "ended"), ("b", "raised")]:
        event_log.append(status, {"event_id": event_id, "camera": "Tür\n\u2028"})
    return event_log


def read_record_ids(path):
    return [json.loads(line)["record_id"] for line in path.read_text().splitlines()]


def test_each_record_is_one_line_of_json(log):
    record = json.loads(log.path.read_text().splitlines()[1])
    assert list(record) == ["record_id", "status", "logged_at", "event_id", "camera"]
    assert (record["record_id"], record["camera"]) == ("a:ended", "Tür\n\u2028")


def test_record_is_not_repeated_after_a_restart(log):
    content = log.path.read_bytes()
    assert not EventLog(log.path).append("raised", {"event_id": "a"})
    assert log.path.read_bytes() == content


def test_open_events_are_listed_after_a_restart(log):
    assert [record["record_id"] for record in EventLog(log.path).list_open_events()] == ["b:raised"]


def test_log_that_is_cut_within_a_line_is_completed_by_appending_again(log, monkeypatch):
    monkeypatch.setattr("os.fsync", lambda descriptor: None)
    content, records = log.path.read_bytes(), list(log.read_records())
    for size in [*range(20), *range(len(content) - 130, len(content), 7), len(content) - 1]:
        log.path.write_bytes(content[:size])
        resumed_log = EventLog(log.path)
        for record in records:
            resumed_log.append(record["status"], record)
        assert log.path.read_bytes() == content


def test_zeros_that_a_power_failure_left_are_removed(log):
    content = log.path.read_bytes()
    log.path.write_bytes(content + bytes(100))
    EventLog(log.path)
    assert log.path.read_bytes() == content


def test_line_that_a_failed_write_tore_is_removed_by_the_next_append(log):
    with log.path.open("ab") as file:
        file.write(b'{"record_id": "b:en')
    log.append("ended", {"event_id": "b"})
    assert read_record_ids(log.path)[2:] == ["b:raised", "b:ended"]


def test_rotated_log_continues_in_a_new_file_without_repeats(log):
    log.path.rename(log.path.with_suffix(".1"))
    log.append("raised", {"event_id": "b"})
    log.append("ended", {"event_id": "b"})
    assert read_record_ids(log.path) == ["b:ended"]


@pytest.mark.parametrize(
    "content", [b"my notes", b'{"event_id": 1}\n', b'{"record_id": "7"}\n', b'{"record_id": "7"}']
)
def test_file_of_the_user_is_refused_and_unchanged(tmp_path, content):
    path = tmp_path / "events.jsonl"
    path.write_bytes(content)
    with pytest.raises(NovaError, match=r"not written by nova-vad.*line 1 is not a record"):
        EventLog(path)
    assert path.read_bytes() == content


def test_link_is_not_followed(tmp_path):
    (tmp_path / "events.jsonl").symlink_to(tmp_path / "other")
    with pytest.raises(NovaError, match="not a regular file"):
        EventLog(tmp_path / "events.jsonl")
    assert not (tmp_path / "other").exists()
