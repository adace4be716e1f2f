"""The busy time of each stage of embedding."""

import threading
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal, get_args

Stage = Literal["decoding", "conversion", "the model", "writing"]


class StageTimer:
    """Measures the time during which at least one thread is in each stage. Thread-safe.

    Attributes:
        seconds: The busy time by stage. The bottleneck's is close to the total duration.
    """

    def __init__(self) -> None:
        self.seconds: dict[Stage, float] = dict.fromkeys(get_args(Stage), 0.0)
        self._thread_counts: Counter[Stage] = Counter()
        self._lock = threading.Lock()
        self._start_time = self._last_update_time = time.perf_counter()

    @contextmanager
    def measure(self, stage: Stage) -> Iterator[None]:
        """Measure a `with` block.

        Args:
            stage: The stage that the block belongs to.
        """
        self._update_thread_count(stage, +1)
        try:
            yield
        finally:
            self._update_thread_count(stage, -1)

    def measure_iterator[Item](self, stage: Stage, items: Iterator[Item]) -> Iterator[Item]:
        """Measure the time that an iterator takes to produce its items.

        Args:
            stage: The stage that the iterator belongs to.
            items: An iterator that never yields None.

        Yields:
            The same items.
        """
        while True:
            with self.measure(stage):
                item = next(items, None)
            if item is None:
                return
            yield item

    def format_summary(self) -> str:
        """Format the measurements for a log.

        Returns:
            The time since construction, then each stage's busy time, on one line.
        """
        stages = ", ".join(f"{stage} {seconds:.1f} s" for stage, seconds in self.seconds.items())
        return f"{time.perf_counter() - self._start_time:.1f} s (concurrently: {stages})"

    def _update_thread_count(self, stage: Stage, delta: int) -> None:
        with self._lock:
            now = time.perf_counter()
            for busy_stage in +self._thread_counts:
                self.seconds[busy_stage] += now - self._last_update_time
            self._last_update_time = now
            self._thread_counts[stage] += delta
