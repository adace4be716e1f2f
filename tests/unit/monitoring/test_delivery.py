import errno
import threading

import pytest

from nova_vad.errors import NovaError
from nova_vad.monitoring import delivery
from nova_vad.monitoring.delivery import DEFAULT_RETRY_POLICY, RetryPolicy, deliver_records
from nova_vad.monitoring.event_log import EventLog
from nova_vad.monitoring.receivers import DeliveryError, Receiver, create_receivers
from support.http_server import run_http_server
from support.rtsp import wait_until

QUICK_POLICY = RetryPolicy(initial_delay_s=0.001, max_delay_s=0.01, shutdown_timeout_s=60)


class ScriptedReceiver(Receiver):
    def __init__(self, accepts=lambda record_id: True, name="scripted"):
        self.name, self.option, self._accepts = name, f"--{name}", accepts
        self.attempted_ids, self.accepted_ids = [], []

    def send_record(self, record):
        self.attempted_ids.append(record["record_id"])
        if not self._accepts(record["record_id"]):
            raise DeliveryError("refused")
        self.accepted_ids.append(record["record_id"])


@pytest.fixture
def log(tmp_path):
    return EventLog(tmp_path / "events.jsonl")


def start_delivery(log, *receivers, **policy):
    return deliver_records(
        log, receivers, log.path.with_name("state"), QUICK_POLICY._replace(**policy)
    )


def append_records(log, *record_ids):
    for record_id in record_ids:
        event_id, status = record_id.split(":")
        log.append(status, {"event_id": event_id})


def test_records_are_delivered_once_and_in_order_across_restarts(log):
    receiver = ScriptedReceiver()
    for record_ids in (["a:raised", "b:raised"], [], ["a:ended"]):
        with start_delivery(log := EventLog(log.path), receiver):
            append_records(log, *record_ids)
    assert receiver.attempted_ids == ["a:raised", "b:raised", "a:ended"]


def test_new_receiver_starts_at_the_end_of_the_log(log):
    append_records(log, "a:raised")
    with start_delivery(log, receiver := ScriptedReceiver()):
        append_records(log, "b:raised")
    assert receiver.attempted_ids == ["b:raised"]


@pytest.mark.parametrize("earlier_ids", [[], ["a:raised"]])
def test_record_logged_just_before_a_kill_is_delivered_by_the_next_run(log, earlier_ids):
    with start_delivery(log, ScriptedReceiver()):
        append_records(log, *earlier_ids)
    append_records(log, "b:raised")
    with start_delivery(EventLog(log.path), receiver := ScriptedReceiver()):
        pass
    assert receiver.attempted_ids == ["b:raised"]


def test_failed_record_is_retried_before_its_event_ends(log, caplog):
    receiver = ScriptedReceiver(lambda record_id: len(receiver.attempted_ids) > 3)
    with start_delivery(log, receiver):
        append_records(log, "a:raised", "a:ended")
        wait_until(lambda: "a:ended" in receiver.accepted_ids)
    assert receiver.attempted_ids == ["a:raised"] * 4 + ["a:ended"]
    assert caplog.text.count("--scripted failed for a:raised: refused. Retrying.") == 1


def test_only_the_failed_records_are_sent_again_after_a_restart(log):
    with start_delivery(log, ScriptedReceiver(lambda record_id: record_id != "a:raised")):
        append_records(log, "a:raised", "b:raised", "a:ended")
    with start_delivery(EventLog(log.path), receiver := ScriptedReceiver()):
        pass
    assert receiver.attempted_ids == ["a:raised", "a:ended"]


def test_record_that_is_always_refused_blocks_no_other_event(log):
    receiver = ScriptedReceiver(lambda record_id: record_id != "a:raised")
    with start_delivery(log, receiver):
        append_records(log, "a:raised", "b:raised", "b:ended")
    assert receiver.accepted_ids == ["b:raised", "b:ended"]


def test_record_is_abandoned_after_the_last_attempt(log, caplog):
    receiver = ScriptedReceiver(lambda record_id: record_id != "a:raised")
    with start_delivery(log, receiver, max_attempts=3):
        append_records(log, "a:raised", "a:ended")
        wait_until(lambda: receiver.accepted_ids)
    assert receiver.attempted_ids == ["a:raised"] * 3 + ["a:ended"]
    assert "failed 3 times for a:raised, which is not sent again" in caplog.text


def test_default_attempts_span_a_day():
    failure_counts = range(1, DEFAULT_RETRY_POLICY.max_attempts)
    assert sum(map(DEFAULT_RETRY_POLICY.compute_delay, failure_counts)) >= 24 * 3600


def test_hanging_receiver_stalls_neither_the_log_nor_the_other_receiver(log, caplog):
    release_event = threading.Event()
    hanging = ScriptedReceiver(lambda record_id: release_event.wait(), "hanging")
    with start_delivery(log, hanging, working := ScriptedReceiver(), shutdown_timeout_s=0):
        append_records(log, "a:raised", "b:raised")
        wait_until(lambda: len(working.accepted_ids) == 2)
    release_event.set()
    assert "--hanging gets its undelivered records at the next start (count: 2)" in caplog.text


def test_log_that_replaced_another_is_delivered_whole(log):
    with start_delivery(log, ScriptedReceiver()):
        append_records(log, "a:raised")
    log.path.unlink()
    append_records(log, "b:raised")
    with start_delivery(EventLog(log.path), receiver := ScriptedReceiver()):
        pass
    assert receiver.attempted_ids == ["b:raised"]


def test_delivery_continues_when_its_position_cannot_be_saved(log, monkeypatch, caplog):
    def fail_to_write(path, value):
        raise OSError(errno.ENOSPC, "No space left on device", str(path))

    with start_delivery(log, receiver := ScriptedReceiver()):
        monkeypatch.setattr(delivery, "write_json", fail_to_write)
        append_records(log, "a:raised", "b:raised")
    assert receiver.accepted_ids == ["a:raised", "b:raised"]
    assert "A restart may repeat an alert. The disk or quota is full" in caplog.text


def test_damaged_position_is_refused(log, tmp_path):
    (tmp_path / "state").mkdir()
    (tmp_path / "state" / "scripted.json").write_text("[]")
    with pytest.raises(NovaError, match=r"scripted\.json is damaged"):
        start_delivery(log, ScriptedReceiver()).__enter__()


def test_corrected_webhook_gets_the_failed_record_and_no_secret_is_saved(log, tmp_path, caplog):
    def respond(request):
        request.send_body(status=200 if request.path == "/SECRET" else 404)

    with run_http_server(respond) as server:
        for path in ("/SECRET-typo", "/SECRET"):
            with start_delivery(log, *create_receivers(None, server.url + path)):
                append_records(log, "a:raised")
    assert (server.requests[-1].path, server.requests[-1].body) == (
        "/SECRET",
        log.path.read_bytes(),
    )
    saved_text = "".join(path.read_text() for path in tmp_path.rglob("*.json*"))
    assert "SECRET" not in saved_text + caplog.text
