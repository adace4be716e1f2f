"""A camera's files as one timeline, in a browser whose time zone is not the camera's."""

from datetime import UTC, datetime, timedelta

import pytest
from playwright.sync_api import expect

from support.browsers import read_frame_number, serve_without_ranges, wait_until_loaded
from support.camera_reports import BERLIN, write_recording, write_recording_page
from support.recordings import START, join_files, make_file
from support.reports import SyntheticRun, make_curve

pytestmark = pytest.mark.system

DAY_EVENT_FRAME = 30 * (15 * 3600 + 123)
# Records the time from which each file is played.
RECORD_PLAYBACK_SCRIPT = """() => {
  window.firstTimes = new Map();
  for (const video of document.querySelectorAll("#screen video")) {
    video.addEventListener("play", () => {
      const name = document.getElementById("file-name").title;
      const time = video.played.length ? video.played.start(0) : video.currentTime;
      if (!firstTimes.has(name)) firstTimes.set(name, time);
    });
  }
}"""


@pytest.fixture(scope="module")
def day_report(tmp_path_factory):
    """8,640 files of 10 s from 18:00 in Berlin, with one event of 5 s."""
    start = datetime(2027, 1, 9, 17, tzinfo=UTC)
    starts_s = range(0, 86_400, 10)
    files = [make_file(f"gate/{start + timedelta(0, s):%Y%m%d_%H%M%S}", 300) for s in starts_s]
    (recording,) = join_files(files, starts_s, "gate", start, BERLIN)
    frame = DAY_EVENT_FRAME
    curve = make_curve(
        len(recording.times), (frame, frame + 149, 0.3), (frame + 60, frame + 60, 0.5)
    )
    return write_recording_page(tmp_path_factory.mktemp("day"), recording, curve)


def read_displayed_frame(page):
    expect(page.locator("#screen")).to_have_attribute("aria-busy", "false")
    wait_until_loaded(page)
    return read_frame_number(page.locator("#player"))


def test_the_axis_and_the_cards_show_the_cameras_time_across_a_clock_change(page, camera_report):
    page.goto(camera_report.as_uri())
    expect(page.locator("#ranking > div")).to_have_count(1)
    expect(page.locator("#name")).to_have_text("gate")
    expect(page.locator("#facts")).to_have_text(
        "2026-10-25 02:59–02:10 UTC+2 to UTC+1 · 5 files · labelled Arson"
    )
    expect(page.locator("#ticks")).to_contain_text("02:00:00\nUTC+1")
    expect(page.locator("#events .when").first).to_contain_text(
        "02:59:56.5 UTC+2 – 02:00:00.6 UTC+1"
    )
    expect(page.locator("#events .file")).to_have_text(["gate/a.mp4", "gate/d.mp4"])
    expect(page.locator("#events .frames")).to_have_text(["frames 15–55", "frames 10–20"])
    gap, truth = (
        page.locator(selector).evaluate("(path) => path.getBBox().x")
        for selector in (".chart .pause-bands", "#truth-bands")
    )
    assert 0.01 < truth - gap < 0.03


def test_numbered_files_show_elapsed_time(page, tmp_path):
    (recording,) = join_files([make_file(f"segment{index}", 900) for index in range(3)])
    page_path = write_recording_page(tmp_path, recording, make_curve(2700, (1950, 2000, 0.5)))
    page.goto(f"{page_path.as_uri()}#video=segment2&t=5")
    expect(page.locator("#readout")).to_have_text("1:05.0 · score 0.500")
    expect(page.locator("#ticks span").nth(2)).to_have_text("0:30")


def test_thumbnails_and_events_use_the_file_of_their_peak(page, camera_report):
    page.goto(camera_report.as_uri())
    expect(page.locator("canvas.drawn")).to_have_count(2)
    assert [read_frame_number(canvas) for canvas in page.locator("canvas").all()] == [53, 70]
    page.evaluate("player.playbackRate = 0")
    page.locator("#events button").first.click()
    assert read_displayed_frame(page) == 43
    expect(page).to_have_url(f"{camera_report.as_uri()}#video=gate/c&bank=mine&t=1.301")


@pytest.mark.parametrize(
    ("address", "frame"),
    [("gate/d&t=1.05", 70), ("gate/a&t=4.55", 45), ("gate/copy.mp4&t=0.05", 25)],
)
def test_a_link_counts_from_the_start_of_any_file(page, camera_report, address, frame):
    page.goto(f"{camera_report.as_uri()}#video={address}")
    assert read_displayed_frame(page) == frame


def test_keys_move_across_files_and_gaps_without_moving_the_layout(page, camera_report):
    page.goto(f"{camera_report.as_uri()}#video=gate/a&t=1.55")
    slider, frames, boxes = page.get_by_role("slider"), [], []
    for key in [*["ArrowRight"] * 5, "ArrowLeft", "Home"]:
        slider.press(key)
        frames.append(read_displayed_frame(page))
        boxes.append([page.locator(part).bounding_box() for part in ("#player", "#timeline")])
    assert frames == [25, 35, 45, 55, 60, 59, 0]
    assert all(box == boxes[0] for box in boxes)


@pytest.mark.parametrize("is_served", [False, True])
def test_playback_continues_through_all_files_and_skips_the_overlap(page, camera_report, is_served):
    with serve_without_ranges(camera_report.parent) as address:
        page.goto(address if is_served else camera_report.as_uri())
        page.evaluate(RECORD_PLAYBACK_SCRIPT)
        page.get_by_label("Speed").select_option("4")
        page.click("#play")
        page.wait_for_function("firstTimes.size == 4 && player.ended")
    expected = {"gate/a.mp4": 0, "gate/b.mp4": 0, "gate/c.mp4": 1, "gate/d.mp4": 0}
    assert page.evaluate("Object.fromEntries(firstTimes)") == pytest.approx(expected, abs=0.01)
    expect(page.locator("#play")).to_have_text("Play")
    assert page.evaluate("player.playbackRate") == 4


def test_playback_stops_at_a_missing_file_and_later_files_still_play(page, tmp_path):
    recording = write_recording(tmp_path, START)
    run = SyntheticRun(tmp_path / "out", [recording], {"mine": {recording.name: make_curve(90)}})
    url = run.write_page().as_uri()
    (tmp_path / "gate/b.mp4").unlink()
    page.goto(f"{url}#video=gate/a&t=1.8")
    page.click("#play")
    expect(page.locator("#problem")).to_contain_text("cannot be played")
    expect(page.locator("#file-name")).to_have_text("gate/b.mp4")
    page.get_by_role("slider").press("PageUp")
    assert read_displayed_frame(page) == 60


def test_the_filter_leads_to_a_file(page, camera_report):
    page.goto(camera_report.as_uri())
    page.get_by_role("searchbox").fill("gate/d.mp4")
    page.keyboard.press("Enter")
    assert read_displayed_frame(page) == 60


def test_a_recording_fits_a_phone(phone, camera_report):
    phone.goto(f"{camera_report.as_uri()}#video=gate/d")
    for part in ("#name", "#player", "#play", "#timeline"):
        expect(phone.locator(part)).to_be_in_viewport(ratio=1)
    assert phone.evaluate("document.documentElement.scrollWidth") == 360


def test_a_day_opens_with_an_overview_and_loads_no_chunk(page, day_report):
    urls = []
    page.on("request", lambda request: urls.append(request.url))
    page.goto(day_report.as_uri())
    expect(page.locator("#readout")).to_have_text("9 Jan 18:00:00.0 · score 0.010 · maxima of 21 s")
    labels = ["18:00\n9 Jan", "20:00", "00:00\n10 Jan", "04:00", "08:00", "12:00", "16:00"]
    assert page.locator("#ticks span").all_text_contents() == labels
    assert day_report.stat().st_size < 1_200_000
    assert not [url for url in urls if "/curves/" in url]


def test_a_short_event_of_a_day_is_reached_with_one_key(page, day_report):
    page.goto(day_report.as_uri())
    page.get_by_role("slider").press("n")
    # The previews are missing, so it stops at the peak and not before.
    expect(page.locator("#readout")).to_have_text("10 Jan 09:02:05.0 · score 0.500")
    width = page.locator(".chart .event-bands").evaluate("(path) => path.getBBox().width")
    assert width == pytest.approx(5 / 120, abs=0.001)
    expect(page).to_have_url(
        f"{day_report.as_uri()}#video=gate/20270110_080200&bank=mine&t=5.001&zoom=120"
    )


def test_the_view_follows_the_time_into_other_chunks(page, day_report):
    page.goto(f"{day_report.as_uri()}#video=gate/20270110_073200&t=3.5&zoom=60")
    slider = page.get_by_role("slider")
    for _ in range(3):
        slider.press("Shift+PageUp")
    expect(page.locator("#readout")).to_have_text("10 Jan 09:02:03.5 · score 0.300")
    expect(page.locator("#ticks")).to_contain_text("09:02:10")
    page.get_by_role("button", name="All", exact=True).click()
    expect(page.locator("#readout")).to_contain_text("score 0.500 · maxima of 21 s")


def test_the_strip_seeks_in_the_whole_recording_while_zoomed_in(page, day_report):
    page.goto(f"{day_report.as_uri()}#video=gate/20270109_170000&zoom=60")
    page.click("#strip")
    expect(page.locator("#readout")).to_have_text("10 Jan 06:00:00.0 · score 0.010")


def test_events_can_be_sorted_by_height(page, camera_report):
    page.goto(camera_report.as_uri())
    page.get_by_label("Order of the events").select_option("height")
    expect(page.locator("#events .height")).to_have_text(["0.500", "0.400"])
