"""One method's event rule on a scored window. Frame indices count from the window's start."""

import numpy as np

from nova_vad.events.detection import EventBuilder
from nova_vad.events.findings import BankFindings, Event
from nova_vad.events.scored_videos import ScoredVideoSet
from nova_vad.events.spans import TimeIntervals, find_merged_runs
from nova_vad.events.strength import find_event_samples
from nova_vad.method.arrays import Array


class WindowEvents:
    """Finds and describes the runs of a window.

    Args:
        video_set: The window as its only video, with the method's curve and NOVA's detector.
        rule: The method's rule for this camera, which has a threshold.
        merge_gap_s: Runs that are separated by less than this many seconds are merged.
    """

    def __init__(self, video_set: ScoredVideoSet, rule: BankFindings, merge_gap_s: float) -> None:
        assert rule.threshold is not None, "a method without a threshold does not apply"
        ((name, self._video),) = video_set.videos.items()
        self.rule, self.categories = rule, video_set.bank.categories
        self._video_set, self._threshold, self._merge_gap_s = video_set, rule.threshold, merge_gap_s
        self._builder = EventBuilder(video_set, 0, name)

    def find_runs(self, frame_count: int) -> list[tuple[int, int]]:
        """Find the runs among the leading frames. A run is an event if it `reaches_limit`.

        Args:
            frame_count: The result of `count_final_frames`, or the length of the window.

        Returns:
            The first and last frame of each run, in order.
        """
        threshold, merge_gap_s = self._threshold, self._merge_gap_s
        if self.rule.rule == "threshold":
            flags = self._video.curve[:frame_count] >= np.float64(threshold)
            first, last = find_merged_runs(flags, self._video.frames, merge_gap_s)
        else:
            levels, spans = self._video_set.levels, self._video_set.sample_spans
            levels = levels._replace(
                strength=np.full(len(spans.first), np.inf),
                activity=np.where(spans.first < frame_count, levels.activity, -np.inf),
            )
            first, last = find_event_samples(
                levels, self._video_set.timeline, threshold, merge_gap_s
            )
            first, last = spans.first[first], spans.last[last]
        return list(zip(first.tolist(), last.tolist(), strict=True))

    def can_merge(self, last_frame: int, next_frame: int) -> bool:
        """Check whether a run that ends at `last_frame` would merge with one from `next_frame`."""
        frames = slice(last_frame, next_frame + 1)
        timeline = TimeIntervals._make(column[frames] for column in self._video.frames)
        flags = np.zeros(next_frame + 1 - last_frame, bool)
        flags[[0, -1]] = True
        return len(find_merged_runs(flags, timeline, self._merge_gap_s)[0]) == 1

    def reaches_limit(self, first: int, last: int) -> bool:
        """Check whether the frames `first` to `last` make their run an event."""
        values = self._video.curve[first : last + 1]
        if self.rule.rule == "limit":
            values = self._builder.strength[self._get_samples(first, last)]
        return float(values.max()) >= self._threshold

    def build_event(self, first: int, last: int) -> tuple[Event, Array]:
        """Describe the frames `first` to `last`.

        Returns:
            Their event, with the recording's times, and each category's highest u+ in it, (C,).
            The event is named as NOVA's would be, since only a whole run can be unusual.
        """
        similarities = self._video.samples.anomalous[self._get_samples(first, last)]
        return self._builder.build_event(first, last), similarities.max(axis=0)

    def _get_samples(self, first: int, last: int) -> slice:
        start, stop = self._builder.first_frames.searchsorted([first, last], side="right").tolist()
        return slice(max(0, start - 1), max(1, stop))
