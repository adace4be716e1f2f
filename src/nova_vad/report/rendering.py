"""A video with its findings drawn in, or a figure of them for a paper."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache, partial
from itertools import chain, repeat
from pathlib import Path

import av
import numpy as np
from av.video.reformatter import VideoReformatter
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.patches import ConnectionPatch
from numpy.typing import NDArray
from tqdm import tqdm

from nova_vad.errors import NovaError
from nova_vad.report.plots import GREY, ORANGE
from nova_vad.report.source_videos import check_source_video
from nova_vad.report.timeline import TimelinePlot, truncate_middle, use_drawing_style
from nova_vad.scoring.index import IndexedVideo
from nova_vad.scoring.recordings import locate_frame
from nova_vad.utils.output_guard import OutputGuard
from nova_vad.video.decoding import Frame, decode
from nova_vad.video.transcoding import compute_display_size, encode_video

Pixels = NDArray[np.uint8]

SUFFIXES = (".mp4", ".pdf", ".png")
MIN_SIDE_PIXELS, MAX_SIDE_PIXELS = 640, 1280  # bounds on a rendered frame's longer side
VIDEO_INCHES = 8  # the width at which a video's text is laid out
ENCODER_OPTIONS = {"preset": "veryfast", "crf": "21", "bf": "0"}
FIGURE_INCHES, CURVE_INCHES, THUMBNAIL_COUNT = 7, 1.9, 6


def render(timeline: TimelinePlot, output_path: Path) -> None:
    """Write a video or a figure of one timeline.

    Args:
        timeline: The video or recording, with its scores, events and labels.
        output_path: A .mp4 file for a video; a .pdf or .png file for a figure.

    Raises:
        NovaError: If the suffix is unsupported, `output_path` is a file that nova-vad did not
            write, or a source video that it shows is missing or has changed.
    """
    suffix = output_path.suffix.lower()
    if suffix not in SUFFIXES:
        raise NovaError(
            f"--out must end in .mp4 for a video, or .pdf or .png for a figure: {output_path}"
        )
    guard = OutputGuard(output_path.parent, [output_path.name])
    is_video = suffix == ".mp4"
    frame_indices = range(len(timeline.curve)) if is_video else _select_thumbnail_frames(timeline)
    frames = _decode_frames(timeline.video, frame_indices)
    with (
        guard.write_file(output_path.name) as temporary,
        use_drawing_style(11 if is_video else 8),
    ):
        if is_video:
            timed_frames = _compose_frames(timeline, frames)
            encode_video(timed_frames, temporary, timeline.video.fps, ENCODER_OPTIONS)
        else:
            figure = _build_figure(timeline, frame_indices, frames)
            figure.savefig(temporary, format=suffix[1:], dpi=300)


def _decode_frames(video: IndexedVideo, frame_indices: Sequence[int]) -> Iterator[Frame]:
    """Check the files that hold the ascending `frame_indices` now, and decode lazily."""
    selections: list[tuple[IndexedVideo, Sequence[int]]] = []
    start = 0
    while start < len(frame_indices):
        file, _ = locate_frame(video, frame_indices[start])
        frame_offset = file.placement.frame_offset
        stop = bisect_left(frame_indices, frame_offset + len(file.times))
        check_source_video(file)
        selections.append((file, frame_indices[start:stop]))
        start = stop

    def iterate_frames() -> Iterator[Frame]:
        total = sum(indices[-1] + 1 - file.placement.frame_offset for file, indices in selections)
        with tqdm(None, "Rendering", total, False, unit=" frames", disable=None) as progress:
            for file, indices in selections:
                frames = decode(file.path, threads=0, on_damage=lambda message: None, fps=file.fps)
                if file.features:  # a last partial snippet may extend past the video
                    frames = _repeat_last_frame(frames)
                decoded_indices = range(file.placement.frame_offset, indices[-1] + 1)
                for frame_index, frame in zip(decoded_indices, frames, strict=False):
                    progress.update()
                    if frame_index in indices:
                        yield frame

    return iterate_frames()


def _repeat_last_frame(frames: Iterator[Frame]) -> Iterator[Frame]:
    for frame in frames:
        yield frame
    yield from repeat(frame)


def _convert_to_rgb(frame: Frame, size: tuple[int, int], reformatter: VideoReformatter) -> Pixels:
    image = frame.converter.scale_to_yuv(frame.raw, *size)
    return np.asarray(reformatter.reformat(image, format="rgb24").to_ndarray(), np.uint8)


def _fit_size(frame: Frame, bounds: tuple[int, int]) -> tuple[int, int]:
    """Return the largest even size within `bounds` that has the frame's aspect ratio."""
    width, height = compute_display_size(frame, max(bounds), enlarge=True)
    scale = min(bounds[0] / width, bounds[1] / height)
    return 2 * max(1, round(width * scale / 2)), 2 * max(1, round(height * scale / 2))


def _compose_frames(
    timeline: TimelinePlot, frames: Iterator[Frame]
) -> Iterator[tuple[float, av.VideoFrame]]:
    """Yield each frame above the chart. Only the cursor and the banners are drawn per frame."""
    first_frame = next(frames)
    size = max(
        compute_display_size(first_frame, MAX_SIDE_PIXELS),
        compute_display_size(first_frame, MIN_SIDE_PIXELS, enlarge=True),
    )
    width, height = max(size[0], MIN_SIDE_PIXELS), size[1]
    margin, clock = width // 80, timeline.clock
    # A recording's gaps can last hours, so they are left out.
    times = timeline.positions if timeline.video.joined_files else timeline.video.times
    file_starts = {file.placement.first_frame for file in timeline.video.files}
    chart, columns, rows = _render_chart(timeline, width)
    canvas = np.zeros((height + len(chart), width, 3), np.uint8)
    names = np.full(len(timeline.curve), None)
    for event in timeline.events:
        names[event.start_frame : event.end_frame + 1] = event.category
    render_banner = lru_cache(32)(partial(_render_banner, width=width))
    to_rgb, to_yuv = VideoReformatter(), VideoReformatter()
    for frame_index, frame in enumerate(chain([first_frame], frames)):
        if frame_index and frame_index in file_starts:
            size = _fit_size(frame, (width, height))
        left, top = (width - size[0]) // 2, (height - size[1]) // 2
        canvas[:height] = 0
        canvas[top : top + size[1], left : left + size[0]] = _convert_to_rgb(frame, size, to_rgb)
        canvas[height:] = chart
        canvas[height:][rows, columns[frame_index] - 1 : columns[frame_index] + 1] = 0
        if names[frame_index]:
            name = render_banner(names[frame_index])[:, : width - margin]
            canvas[margin : margin + len(name), margin : margin + name.shape[1]] = name
        if clock:
            time = clock.get_time(timeline.video.times[frame_index])
            label = render_banner(f"{time:%Y-%m-%d %H:%M:%S}", font_size=11, colour="white")
            label = label[: height - margin]
            bottom = height - margin
            canvas[bottom - len(label) : bottom, margin : margin + label.shape[1]] = label
        image = av.VideoFrame.from_ndarray(canvas, "rgb24")
        yuv = to_yuv.reformat(
            image, format="yuv420p", dst_colorspace="ITU601", dst_color_range="MPEG"
        )
        yield float(times[frame_index]), yuv


def _render_chart(timeline: TimelinePlot, width: int) -> tuple[Pixels, NDArray[np.intp], slice]:
    """Return the chart's pixels, each frame's column in it, and the cursor's rows."""
    dpi, height = width / VIDEO_INCHES, 2 * (width // 6)
    figure = Figure(((width + 0.5) / dpi, (height + 0.5) / dpi), dpi, layout="constrained")
    axes = figure.add_subplot()
    _draw_curve(figure, axes, timeline)
    pixels, box = _rasterize_figure(figure), axes.get_window_extent()
    offsets = timeline.positions - timeline.positions[0]
    columns = box.x0 + box.width * offsets[:-1] / offsets[-1]
    return (
        pixels,
        columns.round().astype(np.intp),
        slice(height - int(box.y1), height - int(box.y0)),
    )


def _render_banner(name: str, width: int, font_size: int = 17, colour: str = ORANGE) -> Pixels:
    figure = Figure((VIDEO_INCHES, 0.45 * font_size / 17), width / VIDEO_INCHES, facecolor=colour)
    text = figure.text(
        0.015, 0.47, truncate_middle(name), size=font_size, weight="bold", va="center"
    )
    return _rasterize_figure(figure)[:, : int(text.get_window_extent().x1 + 0.015 * width)]


def _rasterize_figure(figure: Figure) -> Pixels:
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    return np.array(canvas.buffer_rgba())[..., :3].copy()


def _draw_curve(figure: Figure, axes: Axes, timeline: TimelinePlot) -> None:
    """Draw the timeline and its legend, and fix the figure's layout."""
    legend_entries = timeline.draw(axes)
    figure.legend(
        legend_entries.values(),
        legend_entries,
        loc="outside lower center",
        ncols=3,
        borderpad=0,
        fontsize="small",
    )
    figure.draw_without_rendering()
    figure.set_layout_engine("none")
    timeline.label_events(axes)


def _build_figure(
    timeline: TimelinePlot, frame_indices: Sequence[int], frames: Iterable[Frame]
) -> Figure:
    reformatter = VideoReformatter()
    thumbnails = [
        _convert_to_rgb(frame, compute_display_size(frame, MIN_SIDE_PIXELS), reformatter)
        for frame in frames
    ]
    height, width, _ = thumbnails[0].shape
    row_inches = 0.88 * FIGURE_INCHES / THUMBNAIL_COUNT * min(height / width, 16 / 9)
    figure = Figure((FIGURE_INCHES, row_inches + CURVE_INCHES + 0.35), layout="constrained")
    grid = figure.add_gridspec(
        2, len(frame_indices), height_ratios=[row_inches, CURVE_INCHES - 0.7]
    )
    axes = figure.add_subplot(grid[1, :])
    figure.suptitle(truncate_middle(timeline.title, 90), size="medium")
    panels = [figure.add_subplot(grid[0, column]) for column in range(len(frame_indices))]
    for panel, frame, pixels in zip(panels, frame_indices, thumbnails, strict=True):
        panel.imshow(pixels, interpolation="none")
        panel.set_title(timeline.format_frame_time(frame), size="medium", pad=2)
        panel.set_axis_off()
    _draw_curve(figure, axes, timeline)
    for panel, frame in zip(panels, frame_indices, strict=True):
        x = timeline.positions[frame]
        axes.axvline(x, color=GREY, linewidth=0.4, alpha=0.6, zorder=0)
        ends = (0.5, 0), (x, axes.get_ylim()[1]), panel.transAxes, axes.transData
        figure.add_artist(ConnectionPatch(*ends, color=GREY, linewidth=0.5))
    return figure


def _select_thumbnail_frames(timeline: TimelinePlot) -> list[int]:
    """Select the strongest events' peaks, then the midpoints of the widest remaining gaps."""
    events = sorted(timeline.events, key=lambda event: -event.strength)[: THUMBNAIL_COUNT - 2]
    frame_indices = {timeline.find_peak_frame(event) for event in events} or {
        int(timeline.curve.argmax())
    }
    while len(frame_indices) < min(THUMBNAIL_COUNT, len(timeline.curve)):
        bounds = np.array([-1, *sorted(frame_indices), len(timeline.curve)])
        # Gaps are measured in time, since frames may be unevenly spaced.
        bound_positions = timeline.positions[np.maximum(bounds, 0)]
        gap = np.where(np.diff(bounds) > 1, np.diff(bound_positions), -1).argmax()
        midpoint = bound_positions[gap : gap + 2].mean()
        frame_index = timeline.positions.searchsorted(midpoint + 1e-6, side="right") - 1
        frame_indices.add(int(np.clip(frame_index, bounds[gap] + 1, bounds[gap + 1] - 1)))
    return sorted(frame_indices)
