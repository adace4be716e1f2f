"""The curves, their readout and the cards of events."""

import shutil
from dataclasses import replace

import numpy as np
import pytest
from playwright.sync_api import expect

from support.browsers import wait_until_loaded
from support.reports import SyntheticRun, make_curve

pytestmark = pytest.mark.system


@pytest.fixture(scope="module")
def long_report(tmp_path_factory, clip):
    """65 minutes with an event in each, and a low frame at 6:28 between two high ones."""
    frames = 65 * 60 * 30
    events = [(start, start + 90, 0.3) for start in range(0, frames, 1800)]
    curve = make_curve(frames, *events, (11630, 11650, 0.094), (11640, 11640, 0.056))
    directory = tmp_path_factory.mktemp("long")
    video = replace(clip, path=directory / "gone.mp4", fps=30, times=np.arange(frames) / 30)
    return SyntheticRun(directory, [video], {"mine": {"clip": curve}}).write_page()


def test_the_readout_is_that_frames_score_in_an_hour_of_video(page, long_report):
    assert long_report.stat().st_size < 200_000  # its scores alone take 624,000
    for time, readout in [(388, "6:28.0 · score 0.056"), (388.04, "6:28.0 · score 0.094")]:
        page.goto(f"{long_report.as_uri()}#video=clip&t={time}")
        expect(page.locator("#readout")).to_have_text(readout)


def test_the_card_of_the_current_event_is_brought_into_view(page, long_report):
    page.goto(f"{long_report.as_uri()}#video=clip&t=2999")
    page.get_by_role("slider").press("ArrowRight")
    expect(page.locator("#events .playing")).to_contain_text("50:00.0")
    expect(page.locator("#events .playing")).to_be_in_viewport(ratio=1)
    expect(page.get_by_role("slider")).to_be_in_viewport(ratio=1)


def test_a_missing_detail_file_is_reported_and_no_score_is_shown(page, long_report, tmp_path):
    shutil.copy(long_report, tmp_path)
    page.goto(f"{(tmp_path / 'index.html').as_uri()}#video=clip&t=388")
    expect(page.locator("#no-detail")).to_contain_text("report/curves is missing")
    expect(page.locator("#readout")).to_have_text("6:28.0")


def test_the_readout_follows_uneven_times_and_pauses(page, tmp_path, clip):
    times = np.r_[np.arange(40) / 20, 2 + np.arange(40) / 7, 600 + np.arange(40) / 7]
    curves = {"clip": make_curve(120, (47, 47, 0.25), (81, 81, 0.5))}
    video = replace(clip, path=tmp_path / "gone.mp4", times=times)
    path = SyntheticRun(tmp_path, [video], {"mine": curves}).write_page()
    for time, text in [(3.01, "score 0.250"), (300, "not recorded"), (600.15, "score 0.500")]:
        page.goto(f"{path.as_uri()}#video=clip&t={time}")
        expect(page.locator("#readout")).to_contain_text(text)


def test_keyboard_and_timeline(page, report):
    page.goto(report.as_uri())
    page.get_by_label("Only with events").focus()
    page.keyboard.press("Tab")
    page.keyboard.press("ArrowDown")
    expect(page.locator("#name")).to_have_text("low")
    wait_until_loaded(page)
    page.get_by_role("slider").click()
    assert page.evaluate("player.currentTime") == pytest.approx(6, abs=0.05)
    page.keyboard.press("ArrowRight")
    page.keyboard.press("ArrowRight")
    expect(page.locator("#readout")).to_have_text("0:08.0 · score 0.200")
    page.evaluate("player.playbackRate = 0")
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    assert page.evaluate("player.currentTime") == pytest.approx(6, abs=0.01)


@pytest.mark.parametrize("intervals", [[0.1], [0.1, 0.3]])
def test_the_readout_uses_player_time_if_the_first_frame_is_late(page, tmp_path, clip, intervals):
    times = 2 + np.append(0, np.resize(intervals, 119).cumsum())
    video = replace(clip, path=tmp_path / "missing.mp4", times=times)
    curves = {"mine": {"clip": make_curve(120, (20, 20, 0.5))}}
    url = SyntheticRun(tmp_path, [video], curves).write_page().as_uri()
    for time, text in [(1, "not recorded"), (times[20], "score 0.500"), (times[21], "score 0.010")]:
        page.goto(f"{url}#video=clip&t={time:.3f}")
        expect(page.locator("#readout")).to_contain_text(text)


@pytest.fixture(scope="module")
def paused_report(tmp_path_factory, clip):
    """Twice 6 s, with a pause of three hours between them, and an event right after it."""
    directory = tmp_path_factory.mktemp("paused")
    times = np.r_[np.arange(60) / 10, 10_806 + np.arange(60) / 10]
    video = replace(clip, path=directory / "gone.mp4", times=times)
    curves = {"mine": {"clip": make_curve(120, (60, 89, 0.5))}}
    return SyntheticRun(directory, [video], curves).write_page()


def test_a_long_pause_is_collapsed(page, paused_report):
    page.goto(paused_report.as_uri())
    pause_width, event_width = (
        page.locator(f".chart {part}").evaluate("(path) => path.getBBox().width")
        for part in (".pause-bands", ".event-bands")
    )
    assert 0.01 < pause_width < 0.03
    assert event_width == pytest.approx(0.25, abs=0.01)
    expect(page.locator("#ticks")).to_contain_text("3:00:06")
    slider = page.get_by_role("slider")
    slider.click(position={"x": 0.634 * slider.bounding_box()["width"], "y": 20})
    expect(page.locator("#readout")).to_have_text("3:00:07.5 · score 0.500")


def test_arrow_keys_skip_a_pause(page, paused_report):
    page.goto(f"{paused_report.as_uri()}#video=clip&t=5.5")
    page.get_by_role("slider").press("ArrowRight")
    expect(page.locator("#readout")).to_have_text("3:00:06.0 · score 0.500")
    page.keyboard.press("ArrowLeft")
    expect(page.locator("#readout")).to_have_text("0:06.0 · score 0.010")
