"""Limits per camera, suppressed events, normal frames and regions on the page."""

import pytest
from playwright.sync_api import expect

from support.browsers import decode_frame_number, wait_until_loaded
from support.camera_findings import (
    CROP,
    MASK,
    MOTION_WINDOW,
    NORMAL_FRAME_INDEX,
    CameraFindingsRun,
)

pytestmark = pytest.mark.system

FRAME_WIDTH, FRAME_HEIGHT = 128, 80


@pytest.fixture(scope="module")
def page_url(tmp_path_factory, clip):
    return CameraFindingsRun(tmp_path_factory.mktemp("run"), clip).write_page().as_uri()


def open_video(page, page_url, fragment="video=gate/a"):
    page.goto(f"{page_url}#{fragment}")
    wait_until_loaded(page)


def convert_to_page_point(page, x, y):
    """The browser centres the frame in the player."""
    box = page.locator("#player").bounding_box()
    scale = min(box["width"] / FRAME_WIDTH, box["height"] / FRAME_HEIGHT)
    return (
        box["x"] + box["width"] / 2 + scale * (x - FRAME_WIDTH / 2),
        box["y"] + box["height"] / 2 + scale * (y - FRAME_HEIGHT / 2),
    )


def drag_rectangle(page, start, end):
    page.click("#draw")
    page.mouse.move(*convert_to_page_point(page, *start))
    page.mouse.down()
    page.mouse.move(*convert_to_page_point(page, *end))
    page.mouse.up()


def test_each_video_is_drawn_against_the_limit_of_its_camera(page, page_url):
    open_video(page, page_url)
    expect(page.locator(".level-label").first).to_have_text("limit 2.5, calibrated")
    expect(page.locator("#camera-rule")).to_contain_text("the camera gate, by name. Calibrated.")
    page.get_by_role("option", name="my yard").click()
    expect(page.locator(".level-label").first).to_have_text("limit 1.35, not calibrated")
    expect(page.locator("#camera-warning")).to_have_text("Noisy.")


def test_a_suppressed_event_is_shown_on_request(page, page_url):
    open_video(page, page_url)
    expect(page.locator("#totals")).to_have_text("1 event in 1 of 2 videos, and 1 suppressed.")
    expect(page.locator("#events li")).to_have_count(1)
    page.get_by_label("Show 1 suppressed").check()
    expect(page.locator("#events .suppression")).to_have_text(["", "Dismissed as normal"])
    expect(page.locator(".suppressed-bands").first).to_be_visible()


def test_an_event_shows_its_nearest_normal_frame(page, page_url):
    open_video(page, page_url)
    expect(page.locator("#events .normal-source")).to_have_text("quiet/c at 0:03.7")
    image = page.locator("#events img")
    image.evaluate("(image) => image.decode()")
    assert decode_frame_number(image.screenshot()) == NORMAL_FRAME_INDEX


def test_regions_and_the_motion_window_lie_on_their_pixels(page, page_url):
    open_video(page, page_url, "video=gate/a&t=1")
    rectangles = {"crop": CROP, "masks": MASK, "motion-window": MOTION_WINDOW}
    for element_id, (x, y, width, height) in rectangles.items():
        box = page.locator(f"#{element_id}").evaluate("(path) => path.getBoundingClientRect()")
        corners = [*convert_to_page_point(page, x, y)]
        corners += convert_to_page_point(page, x + width, y + height)
        actual = [box[side] for side in ("left", "top", "right", "bottom")]
        assert actual == pytest.approx(corners, abs=2)


def test_a_drawn_rectangle_is_copied_as_an_option(page, page_url):
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    open_video(page, page_url)
    drag_rectangle(page, (140, 60), (30, 20))  # from outside the frame, backwards
    page.click("#copy-option")
    expect(page.locator("#copy-option")).to_have_text("Copied")
    assert page.evaluate("navigator.clipboard.readText()") == "--crop gate=30,20,98,40"


def test_a_cameras_name_is_quoted_for_the_shell(page, page_url):
    open_video(page, page_url, "video=my yard/b")
    drag_rectangle(page, (0, 0), (10, 20))
    page.select_option("#rectangle-kind", "mask")
    expect(page.locator("#rectangle-option")).to_have_value("--mask 'my yard=0,0,10,20'")


def test_a_typed_rectangle_outside_the_frame_cannot_be_copied(page, page_url):
    open_video(page, page_url)
    page.click("#draw")
    page.fill("#rectangle", "100,0,29,10")
    expect(page.locator("#copy-option")).to_be_disabled()
