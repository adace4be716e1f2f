"""Deliver the log's records to each receiver at least once, on a thread per receiver."""

import logging
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from nova_vad.errors import NovaError, describe_error
from nova_vad.monitoring.event_log import EventLog, LogRecord, build_record_id
from nova_vad.monitoring.receivers import DeliveryError, Receiver
from nova_vad.utils.files import read_json, write_json

logger = logging.getLogger(__name__)

INITIAL_STATE: dict[str, Any] = {"last_record_id": None, "undelivered": {}}


class RetryPolicy(NamedTuple):
    """A record's delay doubles after each failure. The default attempts span at least a day."""

    initial_delay_s: float = 1
    max_delay_s: float = 60
    max_attempts: int = 1450
    shutdown_timeout_s: float = 5

    def compute_delay(self, failure_count: int) -> float:
        """Return the seconds to wait after the failure with this number, counted from 1."""
        return min(self.max_delay_s, self.initial_delay_s * 2 ** min(failure_count - 1, 32))


DEFAULT_RETRY_POLICY = RetryPolicy()


@dataclass
class _PendingRecord:
    record: LogRecord
    failure_count: int = 0
    due_time: float = 0  # of `time.monotonic`


class _DeliveryWorker:
    """Sends the record that has been due longest, so that one that always fails blocks no other.

    The saved position is the last record that was queued, and those up to it that are undelivered.
    """

    def __init__(
        self, log: EventLog, receiver: Receiver, state_path: Path, policy: RetryPolicy
    ) -> None:
        self._receiver, self._state_path, self._policy = receiver, state_path, policy
        self._condition = threading.Condition()
        self._pending: dict[str, _PendingRecord] = {}
        self._last_record_id: str | None = None
        self._is_stopped = False
        self._drain_time: float | None = None
        self._restore_position(log)
        self._save_position()
        self.thread = threading.Thread(target=self._deliver_pending, daemon=True)

    def add_record(self, record: LogRecord) -> None:
        with self._condition:
            self._last_record_id = record["record_id"]
            self._pending[record["record_id"]] = _PendingRecord(record)
            self._condition.notify()

    def start_draining(self) -> None:
        """Let the thread end after one attempt for each record that is due now."""
        with self._condition:
            self._drain_time = time.monotonic()
            self._condition.notify()

    def stop(self) -> None:
        with self._condition:
            self._is_stopped = True
            self._receiver.cancel()
            if self._pending:
                logger.warning(
                    "%s gets its undelivered records at the next start (count: %d).",
                    self._receiver.option,
                    len(self._pending),
                )

    def _restore_position(self, log: EventLog) -> None:
        is_new = not self._state_path.exists()
        try:
            state = INITIAL_STATE if is_new else read_json(self._state_path)
            last_record_id, failure_counts = state["last_record_id"], dict(state["undelivered"])
        except ValueError, KeyError, TypeError:
            raise NovaError(
                f"{self._state_path} is damaged. Delete it; {self._receiver.option} then gets "
                "only new records."
            ) from None
        # A log without the last record was replaced since, so all of its records are new.
        is_queued = is_new or any(
            record["record_id"] == last_record_id for record in log.read_records()
        )
        for record in log.read_records():
            self._last_record_id = record_id = record["record_id"]
            if not is_queued or record_id in failure_counts:
                self._pending[record_id] = _PendingRecord(record, failure_counts.get(record_id, 0))
            is_queued = is_queued and record_id != last_record_id

    def _save_position(self) -> None:
        with self._condition:
            undelivered = {key: pending.failure_count for key, pending in self._pending.items()}
            state = {"last_record_id": self._last_record_id, "undelivered": undelivered}
        write_json(self._state_path, state)

    def _deliver_pending(self) -> None:
        while pending := self._wait_for_due_record():
            error = None
            try:
                self._receiver.send_record(pending.record)
            except DeliveryError as delivery_error:
                error = delivery_error
            with self._condition:
                if self._is_stopped:
                    return
                self._record_attempt(pending, error)
            try:
                self._save_position()
            except OSError as write_error:
                logger.warning("A restart may repeat an alert. %s", describe_error(write_error))
            if error and not self._drain_time:  # limits the request rate during an outage
                time.sleep(self._policy.initial_delay_s)

    def _wait_for_due_record(self) -> _PendingRecord | None:
        with self._condition:
            while not self._is_stopped:
                candidates = filter(self._is_in_order, self._pending.values())
                pending = min(candidates, key=lambda item: item.due_time, default=None)
                if pending and pending.due_time <= (self._drain_time or time.monotonic()):
                    return pending
                if self._drain_time:
                    break
                self._condition.wait(pending.due_time - time.monotonic() if pending else None)
        return None

    def _is_in_order(self, pending: _PendingRecord) -> bool:
        raised_id = build_record_id(pending.record["event_id"], "raised")
        return pending.record["record_id"] == raised_id or raised_id not in self._pending

    def _record_attempt(self, pending: _PendingRecord, error: DeliveryError | None) -> None:
        option, record_id = self._receiver.option, pending.record["record_id"]
        attempt_count = pending.failure_count + 1
        if error is None:
            del self._pending[record_id]
            if attempt_count > 1:
                logger.info("%s accepted %s at attempt %d.", option, record_id, attempt_count)
        elif attempt_count >= self._policy.max_attempts:
            del self._pending[record_id]
            message = "%s failed %d times for %s, which is not sent again: %s."
            logger.error(message, option, attempt_count, record_id, error)
        else:
            is_first_of_run = not pending.due_time
            pending.failure_count = attempt_count
            pending.due_time = time.monotonic() + self._policy.compute_delay(attempt_count)
            if is_first_of_run:
                logger.warning("%s failed for %s: %s. Retrying.", option, record_id, error)


@contextmanager
def deliver_records(
    log: EventLog,
    receivers: Sequence[Receiver],
    state_directory: Path,
    policy: RetryPolicy = DEFAULT_RETRY_POLICY,
) -> Iterator[None]:
    """Deliver the records that earlier runs left undelivered, and those that the block appends.

    Args:
        log: The log. A receiver without a saved position starts at its end.
        receivers: Each has another `name`.
        state_directory: Holds each receiver's position.
        policy: When a failed record is sent again.

    Yields:
        Nothing. Leaving waits up to `policy.shutdown_timeout_s` for the records that are due.

    Raises:
        NovaError: If a saved position is damaged.
        OSError: If `state_directory` cannot be written.
    """
    workers = [
        _DeliveryWorker(log, receiver, state_directory / f"{receiver.name}.json", policy)
        for receiver in receivers
    ]
    for worker in workers:
        log.listeners.append(worker.add_record)
        worker.thread.start()
    try:
        yield
    finally:
        deadline = time.monotonic() + policy.shutdown_timeout_s
        for worker in workers:
            log.listeners.remove(worker.add_record)
            worker.start_draining()
        try:
            for worker in workers:
                worker.thread.join(max(0, deadline - time.monotonic()))
        finally:  # also after a second Ctrl-C
            for worker in workers:
                worker.stop()
