"""Videos play on our timeline, or the page says why they do not."""

import shutil
from dataclasses import replace
from urllib.parse import quote

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from nova_vad.report.page import write_page
from nova_vad.report.sections import Figure, Section, Table
from support.browsers import (
    click_event,
    make_numbered_frames,
    read_frame_number,
    serve_without_ranges,
)
from support.reports import SyntheticRun, make_curve, make_indexed_video
from support.videos import write_video

pytestmark = pytest.mark.system

MARKUP = "<img src=x onerror=console.error(1)>"


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("linked.mp4", {}),
        ("linked.webm", {"codec": "libvpx"}),
        ("unplayable.avi", {"codec": "mpeg4"}),
        ("late.mp4", {"times": 5 + np.arange(120) / 10}),
        ("uneven.mkv", {"times": np.r_[np.arange(40) / 20, 2 + np.arange(80) / 7]}),
    ],
)
def test_a_click_on_an_event_plays_from_before_its_peak_or_from_its_start(
    page, tmp_path, name, options
):
    video = make_indexed_video(
        write_video(tmp_path / name, make_numbered_frames(120), 10, **options)
    )
    curve = make_curve(120, (5, 9, 0.2), (71, 90, 0.3), (83, 83, 0.4))
    page.goto(SyntheticRun(tmp_path, [video], {"mine": {video.name: curve}}).write_page().as_uri())
    for part, time in (("button", video.times[83] - 1), ("a", video.times[71])):
        frame = video.times.searchsorted(time + 0.001) - 1
        assert click_event(page, 1, part) == (pytest.approx(time, abs=0.01), frame)
    expect(page.locator("canvas.drawn")).to_have_count(2)
    assert [read_frame_number(canvas) for canvas in page.locator("canvas").all()] == [5, 83]


def test_odd_videos_play_on_our_timeline(page, tmp_path, shared_data):
    paths = [path for path in sorted((shared_data / "odd-videos").iterdir()) if path.stem != "cut"]
    videos = [make_indexed_video(path) for path in paths]
    curves = {video.name: make_curve(len(video.times), (50, 55, 0.5)) for video in videos}
    page.goto(SyntheticRun(tmp_path, videos, {"mine": curves}).write_page().as_uri())
    frame_numbers = {}
    for video in videos:
        page.get_by_title(video.name, exact=True).click()
        frame_numbers[video.name] = click_event(page, part="a")[1]
    assert frame_numbers == dict.fromkeys(curves, 50) | {"trimmed": 80}


def test_any_name_plays_and_user_text_is_escaped(page, tmp_path, clip):
    names = [MARKUP, "a</script><!--", "=1+1", "a --> b", "#1 100% ?x=%41&y", "防犯 камера"]
    videos = []
    for name in names:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        shutil.copy(clip.path, tmp_path / f"{name}.mp4")
        videos.append(replace(clip, name=name, path=tmp_path / f"{name}.mp4"))
    directory = tmp_path / "out #1 100%?"
    curves = dict.fromkeys(names, make_curve(120, (30, 50, 0.5)))
    pools = {MARKUP: ["</script><b>bold</b>", "{{ 1 + 1 }} a --> b"]}
    run = SyntheticRun(directory, videos, {MARKUP: curves, "other": curves}, pools)
    Image.new("RGB", (30, 20)).save(directory / "plot #1.png")
    table = Table(MARKUP, ["Video", MARKUP], [[name, name] for name in names], MARKUP)
    section = Section(
        MARKUP, [MARKUP], [table], [Figure.from_png(f'">{MARKUP}', directory / "plot #1.png")]
    )
    index = run.write_page()
    write_page(index.with_name("experiments.html"), "experiments.html", MARKUP, [section])
    page.goto(index.with_name("experiments.html").as_uri())
    expect(page.locator("img")).to_have_js_property("naturalWidth", 30)
    expect(page.locator("h2")).to_have_text(MARKUP)
    for name in reversed(names):
        page.goto(f"{index.as_uri()}#video={quote(name)}")
        expect(page.locator("#name")).to_have_text(name)
        assert click_event(page, part="a")[1] == 30
    expect(page.locator("#events .category")).to_have_text(MARKUP)
    expect(page.locator("#events .sentences span")).to_have_text(pools[MARKUP][::-1])
    expect(page.locator("#bank option")).to_have_text([MARKUP, "other"])


@pytest.fixture
def project(tmp_path, clip):
    """A directory that holds both a video and its results."""
    directory = tmp_path / "project"
    directory.mkdir()
    video = replace(clip, path=shutil.copy(clip.path, directory / "clip.mp4"))
    SyntheticRun(
        directory / "out", [video], {"mine": {"clip": make_curve(120, (60, 70, 1))}}
    ).write_page()
    return directory


def test_events_and_thumbnails_work_without_range_support(page, report):
    with serve_without_ranges(report.parent) as address:
        page.goto(address)
        assert click_event(page, 1) == (pytest.approx(3.3, abs=0.01), 33)
        expect(page.locator("canvas.drawn")).to_have_count(2)
        assert [read_frame_number(canvas) for canvas in page.locator("canvas").all()] == [5, 43]


def test_a_video_too_large_to_download_is_reported(page, project):
    page_path = project / "out/report/index.html"
    size = (project / "clip.mp4").stat().st_size
    page_path.write_text(page_path.read_text().replace(f'"bytes":{size}', '"bytes":600000000'))
    with (project / "clip.mp4").open("r+b") as file:
        file.truncate(600_000_000)  # sparse
    with serve_without_ranges(page_path.parent) as address:
        page.goto(address)
        expect(page.locator("#no-seeking")).to_contain_text("plays only from its start")


def test_moving_videos_and_results_together_keeps_them_playing(page, project):
    moved = project.rename(project.with_name("moved"))
    page.goto((moved / "out/report/index.html").as_uri())
    assert click_event(page, part="a")[1] == 60


def test_a_replaced_video_is_not_played(page, project):
    write_video(project / "clip.mp4", make_numbered_frames(100), 10)
    page.goto((project / "out/report/index.html").as_uri())
    expect(page.locator("#problem")).to_contain_text("changed since the run")
    expect(page.locator("#player")).to_be_hidden()
    expect(page.locator("canvas.drawn")).to_have_count(0)


def test_over_http_a_replaced_video_of_equal_duration_is_detected(page, project):
    write_video(project / "clip.mp4", [next(make_numbered_frames(1))] * 120, 10)
    with serve_without_ranges(project / "out/report") as address:
        page.goto(address)
        expect(page.locator("#problem")).to_contain_text("changed since the run")


def test_a_video_that_is_missing_is_reported(page, project):
    (project / "clip.mp4").unlink()
    page.goto((project / "out/report/index.html").as_uri())
    expect(page.locator("#problem")).to_contain_text("cannot be played")
    page.locator("#events button").click()
    expect(page.locator("#readout")).to_contain_text("0:06.0")


def test_an_event_whose_peak_is_the_last_frame_plays(page, tmp_path, clip):
    curves = {"mine": {"clip": make_curve(120, (119, 119, 0.5))}}
    page.goto(SyntheticRun(tmp_path, [clip], curves).write_page().as_uri())
    assert click_event(page)[1] == 109
    page.evaluate("player.playbackRate = 1")
    expect(page.locator("#player")).to_have_js_property("ended", True)
