"""Links, reloading and the Back button."""

import pytest
from playwright.sync_api import expect

from support.browsers import read_frame_number, wait_until_loaded

pytestmark = pytest.mark.system


def test_the_address_contains_video_bank_and_time(page, report):
    page.goto(report.as_uri())
    page.get_by_title("low", exact=True).click()
    page.get_by_role("combobox", name="Bank").select_option("tiny")
    page.get_by_role("slider").press("PageUp")
    expect(page).to_have_url(f"{report.as_uri()}#video=low&bank=tiny&t=10")
    page.reload()
    expect(page.locator("#name")).to_have_text("low")
    expect(page.locator("#readout")).to_have_text("0:10.0 · score 0.700")
    wait_until_loaded(page)
    assert read_frame_number(page.locator("#player")) == 100
    page.go_back()
    expect(page.locator("#bank")).to_have_value("main")
    page.go_back()
    expect(page.locator("#name")).to_have_text("high")
    expect(page.locator("#bank")).to_have_value("main")


def test_an_unknown_name_is_reported(page, report):
    page.goto(f"{report.as_uri()}#video=<b>gone&bank=other&t=5")
    expect(page.get_by_role("alert")).to_contain_text("no video “<b>gone”. This is “high”.")
    expect(page.get_by_role("alert")).to_contain_text("no bank “other”. This is “main”.")
    expect(page.locator("#readout")).to_contain_text("0:00.0")
    page.goto(f"{report.as_uri()}#video=low.mp4&t=1e99")
    expect(page.locator("#name")).to_have_text("low")
    expect(page.locator("#readout")).to_contain_text("0:12.0")
    expect(page.get_by_role("alert")).to_be_hidden()


@pytest.mark.parametrize("device", ["page", "phone"])
def test_a_worst_video_opens_with_its_bank_and_back_returns_to_the_table(request, device, report):
    page = request.getfixturevalue(device)
    page.goto(report.as_uri())
    page.get_by_role("link", name="Worst videos").click()
    link = page.get_by_role("group", name="With the bank tiny. AUC").get_by_role("link", name="low")
    link.click()
    expect(page.locator("#bank")).to_have_value("tiny")
    expect(page.locator("#events .height")).to_have_text("0.700")
    expect(page.get_by_role("slider")).to_be_in_viewport(ratio=1)
    page.go_back()
    expect(link).to_be_in_viewport()
    for _ in range(2):  # the second click changes no address
        link.click()
        expect(page.get_by_role("slider")).to_be_in_viewport(ratio=1)


def test_enter_on_a_worst_video_moves_the_focus_to_the_viewer(page, report):
    page.goto(report.as_uri())
    table = page.get_by_role("group", name="With the bank tiny. AUC")
    for _ in range(2):  # the second time changes no address
        table.get_by_role("link", name="low").press("Enter")
        expect(page.get_by_role("slider")).to_be_focused()


def test_a_section_link_keeps_the_video_for_a_colleague(page, report):
    address = "#video=low&bank=tiny&t=3&section=metrics"
    page.goto(f"{report.as_uri()}#video=low&bank=tiny&t=3")
    expect(page.get_by_role("link", name="Metrics")).to_have_attribute("href", address)
    page.get_by_role("link", name="Metrics").click()
    expect(page).to_have_url(report.as_uri() + address)
    expect(page.get_by_role("heading", name="Metrics", exact=True)).to_be_in_viewport()
    page.goto("data:text/html,elsewhere")
    page.goto(report.as_uri() + address)
    expect(page.locator("#name")).to_have_text("low")
    expect(page.get_by_role("heading", name="Metrics", exact=True)).to_be_in_viewport()


def test_choosing_a_video_leaves_the_section(page, report):
    page.goto(f"{report.as_uri()}#video=low&bank=tiny&section=metrics")
    page.get_by_title("high", exact=True).click()
    expect(page).to_have_url(f"{report.as_uri()}#video=high&bank=tiny")
    page.go_back()
    expect(page.locator("#name")).to_have_text("low")


def test_the_id_of_a_section_is_an_address(page, report):
    page.goto(f"{report.as_uri()}#settings")
    expect(page.get_by_role("heading", name="Settings", exact=True)).to_be_in_viewport()


def test_controls_and_results_agree_after_leaving_and_coming_back(page, report):
    page.goto(report.as_uri())
    page.get_by_role("combobox", name="Bank").select_option("tiny")
    page.get_by_role("searchbox").press_sequentially("low")
    page.goto("data:text/html,elsewhere")
    page.go_back()
    expect(page.locator("#bank")).to_have_value("tiny")
    expect(page.get_by_role("searchbox")).to_have_value("low")
    expect(page.locator("#ranking > div:visible .height")).to_have_text(["0.700"])


def test_keys_with_alt_are_left_to_the_browser(page, report):
    page.goto(f"{report.as_uri()}#video=high&t=5")
    page.evaluate(
        "addEventListener('keydown', (event) => (window.isPrevented = event.defaultPrevented))"
    )
    page.get_by_role("slider").press("Alt+ArrowLeft")
    assert page.evaluate("isPrevented") is False
    expect(page.locator("#readout")).to_contain_text("0:05.0")
