"""One video's curves, labels and events on a time axis, as rendered videos and figures draw it."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

import matplotlib.style
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.font_manager import get_font_names
from matplotlib.transforms import Bbox

from nova_vad.evaluation.ground_truth import Labels
from nova_vad.events.findings import Event
from nova_vad.events.spans import compute_recorded_edges
from nova_vad.method.arrays import Array, Indices
from nova_vad.report.clock import RecordingClock
from nova_vad.report.plots import BLUE, GREY, ORANGE, RED, STYLE
from nova_vad.scoring.index import IndexedVideo
from nova_vad.utils.runs import find_runs
from nova_vad.video.timestamps import find_pauses

TICK_STEPS_S = (
    0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 10800, 86400,
)  # fmt: skip
MAX_TICKS = 9
MAX_PAUSE_LINES = 50  # more would hide the curves, so they become marks on the time axis
# The curves of a longer recording would fill their axes, so they are drawn as the maxima of bins.
MAX_UNPOOLED_DURATION_S, POOLED_POINTS = 3600, 600
MAX_NAME_CHARACTERS = 40
HEADROOM = 1.3  # the events' bars and names lie above the highest value
LEVEL_HEADROOM = 1.1


class Curve(NamedTuple):
    """A curve with a y axis of its own.

    Attributes:
        name: The label of its axis.
        description: Follows the name in the legend.
        frames: The frame index of each value.
        values: Of the same shape.
        top: The highest value that its axis must include.
    """

    name: str
    description: str
    frames: Indices
    values: Array
    top: float


class Level(NamedTuple):
    """The value that an event must reach, and its label in the legend."""

    label: str
    value: float


@dataclass(frozen=True)
class TimelinePlot:
    """The data of one video's timeline.

    Attributes:
        video: The video or recording, with its frame times.
        curve: Frame scores, shape (T,).
        events: The video's events.
        truth: Frame labels, shape (T,), or None.
        top: The highest score that the y axis must include.
        level: The limit or threshold, drawn against `rule_curve`, or else against the score.
        rule_curve: The curve that raises events, unless that is the score.
    """

    video: IndexedVideo
    curve: Array
    events: Sequence[Event]
    truth: Labels | None
    top: float
    level: Level | None = None
    rule_curve: Curve | None = None

    @cached_property
    def positions(self) -> Array:
        """The x coordinate of each frame's start and of the end: seconds without pauses. (T+1,)"""
        return compute_recorded_edges(self.video.times, self.video.fps)

    @cached_property
    def clock(self) -> RecordingClock | None:
        """The time of day, if the video has a start time."""
        return RecordingClock(self.video) if self.video.start_time else None

    @property
    def title(self) -> str:
        """The name of the file or of the camera, with the date if it is known."""
        video = self.video
        name = video.name
        if video.joined_files:
            name = f"{video.camera or video.name}, {len(video.files):,} files"
        return f"{name}, {self.clock.get_time(video.times[0]):%Y-%m-%d}" if self.clock else name

    def format_frame_time(self, frame: int) -> str:
        """Return the time of day of `frame`, or else its time in the video, with tenths."""
        if not self.clock:
            return format_time(self.video.times[frame], tenths=True)
        time = self.clock.get_time(self.video.times[frame])
        return f"{time:%H:%M:%S}.{time.microsecond // 100_000}"

    def find_peak_frame(self, event: Event) -> int:
        """Find the highest-scoring frame of an event.

        Args:
            event: An event of this video.

        Returns:
            The frame's index in the video.
        """
        return event.start_frame + int(self.curve[event.start_frame : event.end_frame + 1].argmax())

    def draw(self, axes: Axes) -> dict[str, Artist]:
        """Draw the labels, curves, level, event bars, pauses and time ticks.

        Args:
            axes: The target axes, which receive the score. `rule_curve` is drawn on a twin.

        Returns:
            The legend's entries by label.
        """
        positions, all_axes = self.positions, [axes]
        frames = np.arange(len(self.curve))
        if self.rule_curve:
            all_axes.insert(0, axes.twinx())
            self._draw_primary_curve(all_axes[0], self.rule_curve)
            score = Curve("Score", "ranks frames for AUC", frames, self.curve, self.top)
            self._draw_curve(axes, score, "right", GREY, line_width=1)
        else:
            description = "raises an event at the threshold"
            self._draw_primary_curve(
                axes, Curve("Score", description, frames, self.curve, self.top)
            )
        transform = axes.get_xaxis_transform()
        if self.events:
            spans = [
                (positions[event.start_frame], positions[event.end_frame + 1])
                for event in self.events
            ]
            bars = [(start, stop - start) for start, stop in spans]
            y_range = (1.06 / HEADROOM, 0.05 / HEADROOM)
            axes.broken_barh(
                bars, y_range, color=ORANGE, lw=0.5, label="Event", transform=transform
            )
        if self.truth is not None and self.truth.any():
            starts, stops = (positions[frames] for frames in find_runs(self.truth))
            spans, y_range = list(zip(starts, stops - starts, strict=True)), (0, 1.03 / HEADROOM)
            axes.broken_barh(
                spans, y_range, fc=RED, alpha=0.15, label="Ground truth", transform=transform
            )
        if len(pauses := positions[find_pauses(self.video.times)]):
            height = 1 if len(pauses) <= MAX_PAUSE_LINES else 0.03
            style: Literal[":", "-"] = ":" if height == 1 else "-"
            axes.vlines(pauses, 0, height, GREY, style, label="Pause", lw=1, transform=transform)
        axes.set_xlim(positions[0], positions[-1])
        if self.clock:
            self._draw_clock_ticks(axes, self.clock)
        else:
            self._draw_ticks(axes)
        return {
            label: handle
            for drawn_axes in all_axes
            for handle, label in zip(*drawn_axes.get_legend_handles_labels(), strict=True)
        }

    def label_events(self, axes: Axes) -> None:
        """Label the event bars, strongest first, and omit labels that would overlap.

        Args:
            axes: The axes passed to `draw`, with their final layout.
        """
        axes_box = axes.get_window_extent()
        label_boxes: list[Bbox] = []
        for event in sorted(self.events, key=lambda event: -event.strength)[:50]:
            middle = float(self.positions[[event.start_frame, event.end_frame + 1]].mean())
            name = truncate_middle(event.category)
            text = axes.text(middle, 1.13 / HEADROOM, name, ha="center", va="bottom")
            text.set_transform(axes.get_xaxis_transform())
            text.set_bbox({"color": "white", "pad": 0, "linewidth": 0})
            box = text.get_window_extent().padded(2)
            shift = max(0, axes_box.x0 - box.x0) - max(0, box.x1 - axes_box.x1)
            text.set_x(middle + shift / axes_box.width * float(np.ptp(self.positions)))
            box = text.get_window_extent().padded(box.height / 5)
            if box.count_overlaps(label_boxes):
                text.remove()
            else:
                label_boxes.append(box)

    def _draw_primary_curve(self, axes: Axes, curve: Curve) -> None:
        if self.level:
            curve = curve._replace(top=max(curve.top, LEVEL_HEADROOM * self.level.value))
        self._draw_curve(axes, curve, "left", BLUE, line_width=1.5)
        if self.level:
            label, value = self.level
            axes.axhline(value, color=BLUE, linestyle="--", linewidth=1, label=label)

    def _draw_curve(
        self,
        axes: Axes,
        curve: Curve,
        side: Literal["left", "right"],
        colour: str,
        line_width: float,
    ) -> None:
        """Draw `curve`, with its y axis on `side`."""
        label = f"{curve.name}: {curve.description}"
        x, values = self.positions[curve.frames], curve.values
        duration_s = self.positions[-1] - self.positions[0]
        if self.video.joined_files and duration_s > MAX_UNPOOLED_DURATION_S:
            starts = np.unique(x.searchsorted(np.linspace(x[0], x[-1], POOLED_POINTS, False)))
            x, values = x[starts], np.maximum.reduceat(values, starts)
            label, line_width = f"{label} (maxima)", line_width / 2
        axes.plot(x, values, color=colour, linewidth=line_width, label=label)
        bottom = min(0, float(values.min()))
        height = curve.top - bottom or 1
        axes.set_ylim(bottom, bottom + HEADROOM * height)
        top = bottom + 1.03 * height
        axes.locator_params(axis="y", nbins=5)
        axes.set_yticks([tick for tick in axes.get_yticks() if bottom <= tick <= top])
        axes.yaxis.set_ticks_position(side)
        axes.yaxis.set_label_position(side)
        axes.set_ylabel(curve.name, color=colour, y=0.5 / HEADROOM)
        axes.tick_params(axis="y", labelcolor=colour)
        for name in ("left", "right", "top"):
            axes.spines[name].set_visible(name == side)
        axes.spines[side].set_bounds(bottom, top)

    def _draw_ticks(self, axes: Axes) -> None:
        start, end = self.positions[[0, -1]]
        step = _choose_tick_step(end - start)
        ticks = np.arange(step * np.ceil(start / step - 1e-6), end, step)
        frames = self.positions[1:-1].searchsorted(ticks + 1e-6, side="right")
        seconds = self.video.times[frames] + ticks - self.positions[frames]
        axes.set_xticks(ticks, [format_time(time, tenths=step < 1) for time in seconds])

    def _draw_clock_ticks(self, axes: Axes, clock: RecordingClock) -> None:
        """Mark the first frame at or after each multiple of the step, in local time."""
        times, positions = self.video.times, self.positions
        length = positions[-1] - positions[0]
        if (step := _choose_tick_step(length)) < 60:
            step = max(1, _choose_tick_step(1.3 * length))  # labels with seconds are wider
        # The extra time gives the first frame a tick if it lies on a multiple.
        timestamps, utc_offsets = clock.convert_times(
            np.append(times[0] - 1 / self.video.fps, times)
        )
        # Start times that were truncated to a second make the clock step back between files.
        multiples = (np.maximum.accumulate(timestamps) + utc_offsets + 1e-4) // step
        frames = np.flatnonzero((np.diff(multiples) != 0) | (np.diff(utc_offsets) != 0))
        ticks: dict[float, str] = {}
        free_position, previous_context = -np.inf, list[str]()
        for frame in frames.tolist() or [0]:
            if positions[frame] < free_position:
                continue
            time = clock.get_time(times[frame])
            context = clock.format_context(time)
            label = f"{time:%H:%M:%S}" if step < 60 else f"{time:%H:%M}"
            new_parts = [part for part in context if part not in previous_context]
            ticks[positions[frame]] = "\n".join([label, *new_parts])
            free_position, previous_context = positions[frame] + 0.9 * length / MAX_TICKS, context
        axes.set_xticks(list(ticks), list(ticks.values()))


def _choose_tick_step(length_s: float) -> float:
    steps = (step for step in TICK_STEPS_S if length_s / step < MAX_TICKS)
    return next(steps, length_s / MAX_TICKS)


@contextmanager
def use_drawing_style(font_size: float) -> Iterator[None]:
    """Apply the report's matplotlib style, with a CJK fallback font if one is installed.

    Args:
        font_size: The base font size, in points.
    """
    fonts = ["DejaVu Sans", *sorted(name for name in get_font_names() if "Sans CJK" in name)[:1]]
    with matplotlib.style.context(
        ["default", STYLE, {"font.size": font_size, "font.family": fonts}]
    ):
        yield


def format_time(seconds: float, tenths: bool = False) -> str:
    """Format a time for an axis or a title.

    Args:
        seconds: The time from the start of the video.
        tenths: Whether to show tenths of a second.

    Returns:
        Text such as 1:05, 1:05.2 or 2:01:05.
    """
    minutes, remainder = divmod(round(float(seconds), int(tenths)), 60)
    hours, minutes = divmod(int(minutes), 60)
    start = f"{hours}:{minutes:02}" if hours else f"{minutes}"
    return f"{start}:{remainder:04.1f}" if tenths else f"{start}:{remainder:02.0f}"


def truncate_middle(text: str, max_length: int = MAX_NAME_CHARACTERS) -> str:
    """Replace the middle of a long text by an ellipsis, since names often differ at the end.

    Args:
        text: The text.
        max_length: The maximum length of the result, in characters.

    Returns:
        `text` itself if it is short enough.
    """
    return (
        text
        if len(text) <= max_length
        else f"{text[: max_length // 2]}…{text[1 - max_length // 2 :]}"
    )
