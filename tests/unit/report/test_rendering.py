from dataclasses import replace

import av
import numpy as np
import pytest
from matplotlib.figure import Figure
from PIL import Image

from nova_vad.errors import NovaError
from nova_vad.events.findings import Event
from nova_vad.report.rendering import render
from nova_vad.report.timeline import Curve, Level, TimelinePlot, format_time, use_drawing_style
from nova_vad.scoring.index import IndexedVideo
from nova_vad.store.names import build_entry_key, build_video_key
from nova_vad.store.spec import FrameSelection
from nova_vad.video.decoding import decode
from nova_vad.video.frame_directories import compute_video_digest
from support.videos import make_moving_frames, write_frame_directory, write_video

MARKUP_NAME = r"$\nothing{$ <b> %{pts}"
ORANGE = (230, 159, 0)


def make_timeline(path, fps=30, category=MARKUP_NAME):
    """One event, on frames 4 to 7."""
    times = np.array([frame.time for frame in decode(path, fps=fps)])
    video_key = build_video_key(compute_video_digest(path), "0" * 16)
    entry = path.with_name(build_entry_key(video_key, "fp32", FrameSelection()) + ".h5")
    event = Event("bank", "v", times[4], times[8], 4, 7, times[5], category, 0.5, (), 2, ())
    curve, truth = np.linspace(0.1, 0.5, len(times)), np.arange(len(times)) > 5
    return TimelinePlot(
        IndexedVideo(MARKUP_NAME, path, entry, fps, times), curve, [event], truth, 0.5
    )


def render_and_decode(timeline, out):
    render(timeline, out)
    with av.open(out) as video:
        frames = list(video.decode(video=0))
    return [frame.time for frame in frames], [
        frame.to_ndarray(format="rgb24").astype(int) for frame in frames
    ]


def test_a_video_keeps_its_frames_and_times_and_shows_the_cursor_and_the_name(tmp_path):
    times = [*(np.arange(8) / 10), *(100 + np.arange(4) / 10)]
    source = write_video(tmp_path / "a.mp4", 12, 10, times=times)
    frame_times, images = render_and_decode(make_timeline(source, 10), tmp_path / "out.mp4")

    assert frame_times == pytest.approx(times, abs=0.002)
    originals = np.array([frame.to_rgb() for frame in decode(source)])
    nearest = [
        abs(pixels[5:480:10, 5::10] - originals).sum(axis=(1, 2, 3)).argmin() for pixels in images
    ]
    assert nearest == list(range(12))
    has_banner = [abs(image[12, 12] - ORANGE).max() < 20 for image in images]
    assert np.flatnonzero(has_banner).tolist() == [4, 5, 6, 7]
    cursors = [40 + image[520:600, 40:].sum(axis=(0, 2)).argmin() for image in images[1:]]
    assert np.ptp(np.diff(cursors)) <= 3 and cursors[-1] > 550  # the pause has no width


def test_a_rotated_video_is_rendered_upright(tmp_path, shared_data):
    timeline = make_timeline(shared_data / "odd-videos/rotated.mp4")
    timeline = replace(timeline, curve=timeline.curve[:9], truth=None)
    timeline = replace(timeline, video=replace(timeline.video, times=timeline.video.times[:9]))
    image = render_and_decode(timeline, tmp_path / "out.mp4")[1][0]
    assert abs(image[2:480:4, 2::4] - next(decode(timeline.video.path)).to_rgb()).mean() < 8


def test_a_directory_of_tall_images_is_rendered_at_its_rate(tmp_path):
    write_frame_directory(tmp_path / "frames", make_moving_frames(10, (25, 99)))
    frame_times, images = render_and_decode(
        make_timeline(tmp_path / "frames", 5), tmp_path / "out.MP4"
    )
    assert frame_times == pytest.approx(np.arange(10) / 5)
    assert images[0][:640, :200].max() < 20  # black beside the image, which is not stretched


def test_figures_are_written_twice_in_a_row_and_keep_their_text(tmp_path):
    timeline = make_timeline(write_video(tmp_path / "a.mp4", 12))
    for name in ("a.png", "a.pdf", "a.png"):
        render(timeline, tmp_path / name)
    pixels = np.asarray(Image.open(tmp_path / "a.png").convert("RGB"))
    assert pixels.shape[1] == 2100 and (pixels == ORANGE).all(axis=2).sum() > 5000
    pdf = (tmp_path / "a.pdf").read_bytes()
    assert pdf.count(b"/Subtype /Image") == 6 and b"/Type3" not in pdf


def test_overlapping_labels_leave_only_the_strongest(tmp_path):
    timeline = make_timeline(write_video(tmp_path / "a.mp4", 12), category="weak")
    events = [*timeline.events, replace(timeline.events[0], category="strong", strength=3)]
    with use_drawing_style(8):
        axes = Figure().add_subplot()
        timeline = replace(timeline, events=events)
        timeline.draw(axes)
        timeline.label_events(axes)
    assert [text.get_text() for text in axes.texts] == ["strong"]


@pytest.fixture
def timeline(tmp_path):
    return make_timeline(write_video(tmp_path / "a.mp4", 12))


@pytest.mark.parametrize(
    ("name", "message"), [("a.gif", r"must end in \.mp4"), ("a.mp4", "would replace")]
)
def test_an_invalid_output_path_is_rejected(tmp_path, timeline, name, message):
    content = timeline.video.path.read_bytes()
    with pytest.raises(NovaError, match=message):
        render(timeline, tmp_path / name)
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [content]


def test_a_modified_source_is_rejected(tmp_path, timeline):
    write_video(timeline.video.path, 12, seed=5)
    with pytest.raises(NovaError, match="has changed since it was scored"):
        render(timeline, tmp_path / "b.png")
    assert list(tmp_path.iterdir()) == [timeline.video.path]


def test_a_missing_source_is_rejected(tmp_path, timeline):
    timeline.video.path.unlink()
    with pytest.raises(NovaError, match=r"a\.mp4 does not exist"):
        render(timeline, tmp_path / "b.png")
    assert not list(tmp_path.iterdir())


def test_times_are_formatted_as_hours_minutes_and_seconds():
    assert [format_time(59.96, True), format_time(65.2, True), format_time(7265)] == [
        "1:00.0",
        "1:05.2",
        "2:01:05",
    ]


def replace_times(timeline, times):
    return replace(timeline, video=replace(timeline.video, times=np.asarray(times, float)))


def test_the_x_axis_is_player_time_if_the_first_frame_is_late(timeline):
    axes = Figure().add_subplot()
    times = 2.4 + np.arange(12) / 2
    replace_times(timeline, times).draw(axes)
    assert axes.lines[0].get_xdata() == pytest.approx(times)
    assert axes.get_xlim()[0] == pytest.approx(2.4)
    ticks = [(label.get_position()[0], label.get_text()) for label in axes.get_xticklabels()]
    assert ticks == [(second, f"0:0{second}") for second in range(3, 8)]


def test_a_rendered_video_starts_at_zero_and_keeps_late_frame_times(tmp_path, timeline):
    times = 2 + np.arange(12) / 30
    frame_times, _ = render_and_decode(replace_times(timeline, times), tmp_path / "out.mp4")
    assert frame_times == pytest.approx([0, *times[1:]], abs=0.002)


def test_thumbnails_are_spread_over_time_and_not_over_frames(tmp_path, monkeypatch):
    figures = []

    def record_figure(figure, path, **_):
        figures.append(figure)
        path.touch()

    monkeypatch.setattr(Figure, "savefig", record_figure)
    timeline = make_timeline(write_video(tmp_path / "a.mp4", 60))
    times = np.r_[np.arange(40) / 30, 2 + 1.5 * np.arange(20)]
    render(replace_times(timeline, times), tmp_path / "out.png")
    seconds = [float(panel.get_title().removeprefix("0:")) for panel in figures[0].axes[1:]]
    assert len(seconds) == 6 and np.diff(seconds).min() > 2


def test_the_strength_is_drawn_against_the_limit_on_a_twin_of_the_score_axes(timeline):
    strength = Curve("Strength", "raises events", np.array([0, 8]), np.array([-0.5, 1]), 1)
    axes = Figure().add_subplot()
    legend = replace(timeline, level=Level("Limit 1.35", 1.35), rule_curve=strength).draw(axes)
    _, twin = axes.figure.axes
    assert [list(line.get_ydata()) for line in twin.lines] == [[-0.5, 1], [1.35, 1.35]]
    assert twin.get_ylim()[0] == -0.5 and twin.spines["left"].get_bounds()[1] > 1.35
    assert [(a.get_ylabel(), a.yaxis.get_ticks_position()) for a in (twin, axes)] == [
        ("Strength", "left"),
        ("Score", "right"),
    ]
    assert list(legend)[:3] == [
        "Strength: raises events",
        "Limit 1.35",
        "Score: ranks frames for AUC",
    ]


def test_a_threshold_is_drawn_against_the_score(timeline):
    axes = Figure().add_subplot()
    replace(timeline, level=Level("Threshold 0.9", 0.9)).draw(axes)
    assert axes.figure.axes == [axes]
    assert axes.lines[1].get_ydata()[0] == 0.9 < axes.get_ylim()[1]
