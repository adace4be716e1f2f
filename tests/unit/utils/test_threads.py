import threading

import pytest

from nova_vad.utils import threads
from nova_vad.utils.threads import map_in_threads


@pytest.fixture(autouse=True)
def two_cores(monkeypatch):
    monkeypatch.setattr(threads, "count_usable_cores", lambda: 2)


def test_results_are_in_input_order_when_calls_finish_out_of_order():
    last_call_started = threading.Event()

    def return_index(index):
        if index == 2:
            last_call_started.set()
        if index == 0:
            assert last_call_started.wait(timeout=60)
        return index

    assert list(map_in_threads(return_index, range(3))) == [0, 1, 2]


def test_items_are_consumed_lazily():
    items = iter(range(100))
    assert next(map_in_threads(int, items)) == 0
    assert next(items) < 10


def test_exception_propagates_and_skips_the_remaining_items():
    started_items = []

    def invert(number):
        started_items.append(number)
        return 1 / number

    with pytest.raises(ZeroDivisionError, match="division by zero"):
        list(map_in_threads(invert, range(100)))
    assert len(started_items) < 10
