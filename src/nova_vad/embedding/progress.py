"""Frames per second and remaining time, on a terminal or in a cluster log."""

import logging
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager

from tqdm import tqdm

LOG_INTERVAL_S = 30
MIN_MEASUREMENT_S = 10
LONG_JOB_THRESHOLD_S = 300
logger = logging.getLogger(__name__)


class ProgressBar:
    """One bar for all videos. Thread-safe.

    Args:
        total_frames: The estimated length of all videos.
        faster_options: Suggestions, logged once if the job is estimated to be long.
    """

    def __init__(self, total_frames: int, faster_options: list[str]) -> None:
        is_terminal = sys.stdout.isatty()
        self._faster_options = faster_options
        self._lock = threading.Lock()
        self._is_closed = False
        self._bar = tqdm(
            total=total_frames,
            desc="Embedding",
            unit=" frames",
            file=sys.stdout,
            smoothing=0.02 if is_terminal else 0.3,
            mininterval=0.5 if is_terminal else LOG_INTERVAL_S,
            maxinterval=LOG_INTERVAL_S * 2,
            miniters=1,
            bar_format="{l_bar}{bar}| {n_fmt}/{total_fmt} frames, {rate_noinv_fmt}, "
            "{remaining} left" + ("" if is_terminal else "\n"),
        )

    @contextmanager
    def track_video(self, estimated_frames: int) -> Iterator[Callable[[int], None]]:
        """Track one video, and correct the total to its actual length.

        Args:
            estimated_frames: The video's share of `total_frames`.

        Yields:
            A callback that takes the number of this video's completed frames. After `close` it
            raises `CancelledError`, which stops the videos that are still being embedded.
        """
        previous_count = 0

        def set_completed_frames(frame_count: int) -> None:
            nonlocal previous_count
            with self._lock:
                if self._is_closed:
                    raise CancelledError
                previous_total = max(previous_count, estimated_frames)
                self._bar.total += max(frame_count, estimated_frames) - previous_total
                self._bar.update(frame_count - previous_count)
                previous_count = frame_count
                self._log_faster_options()

        yield set_completed_frames
        with self._lock:
            self._bar.total -= max(0, estimated_frames - previous_count)

    def close(self) -> None:
        """Finish the bar, and cancel the videos that are still tracked."""
        with self._lock:
            self._is_closed = True
            self._bar.close()

    def _log_faster_options(self) -> None:
        if not self._faster_options or self._bar.format_dict["elapsed"] < MIN_MEASUREMENT_S:
            return
        remaining_s = self._bar.format_dict["elapsed"] * (self._bar.total / self._bar.n - 1)
        if remaining_s > LONG_JOB_THRESHOLD_S:
            minutes = remaining_s / 60
            duration = f"{minutes:.0f} minutes" if minutes < 120 else f"{minutes / 60:.1f} hours"
            options = "; ".join(self._faster_options)
            with tqdm.external_write_mode(sys.stdout):
                logger.warning("This will take about %s more here. Faster: %s.", duration, options)
        self._faster_options = []
