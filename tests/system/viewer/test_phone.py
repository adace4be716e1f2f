"""The report on a narrow touch screen."""

import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.system


def simulate_swipe(page, x, y, delta_x, delta_y):
    touch = page.context.new_cdp_session(page)
    for step in range(9):
        point = {"x": x + delta_x * step / 8, "y": y + delta_y * step / 8}
        kind = "touchMove" if step else "touchStart"
        touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [point]})
    touch.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})


def test_a_link_opens_with_the_curve_in_view_and_nothing_overflows(phone, report):
    phone.goto(f"{report.as_uri()}#video=high")
    for part in ("#name", "#player", "#timeline"):
        expect(phone.locator(part)).to_be_in_viewport(ratio=1)
    expect(phone.locator("#truth-bands")).to_have_attribute("d", "M0.25 0V1H0.5V0Z")
    phone.evaluate(
        "document.querySelectorAll('details').forEach((element) => (element.open = true))"
    )
    assert phone.evaluate("document.documentElement.scrollWidth") == 360


def test_a_tap_or_a_sideways_drag_seeks_and_scrolling_does_not(phone, report):
    phone.goto(f"{report.as_uri()}#video=high")
    slider = phone.get_by_role("slider")
    slider.tap()
    expect(slider).to_have_attribute("aria-valuenow", "6.0")
    box = slider.bounding_box()
    x, y = box["x"] + box["width"] / 2, box["y"] + 40
    simulate_swipe(phone, x, y, box["width"] / 4, 0)
    expect(slider).to_have_attribute("aria-valuenow", "9.0")
    scrolled = phone.evaluate("scrollY")
    simulate_swipe(phone, x, y, 6, -120)
    phone.wait_for_function(f"scrollY > {scrolled + 50}")
    expect(slider).to_have_attribute("aria-valuenow", "9.0")
