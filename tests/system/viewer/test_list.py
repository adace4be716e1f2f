"""The list of videos and its filter."""

from dataclasses import replace

import pytest
from playwright.sync_api import expect

from support.reports import SyntheticRun, make_curve

pytestmark = pytest.mark.system

CAMERAS = [f"north-gate/2026-12-06/NVR_Camera09_MainStream_20261206_{h}0000" for h in (10, 11)]
NAMES = [*(f"camera/{number:03}" for number in range(797)), "Arson/Arson018_x264", *CAMERAS]


@pytest.fixture(scope="module")
def large_report(tmp_path_factory, clip):
    videos = [replace(clip, name=name) for name in NAMES]
    rising = {name: make_curve(120, (30, 50, n / 1000), floor=0) for n, name in enumerate(NAMES)}
    falling = dict(zip(rising, reversed(rising.values()), strict=True))
    banks, pools = {"rising": rising, "falling": falling}, {"Explosion": ["A blast.", "Smoke."]}
    return SyntheticRun(tmp_path_factory.mktemp("many"), videos, banks, pools).write_page()


def test_800_videos_are_ranked_by_the_chosen_bank(page, large_report):
    assert large_report.stat().st_size < 1_200_000
    page.goto(large_report.as_uri())
    expect(page.locator("#totals")).to_have_text("700 events in 700 of 800 videos.")
    assert page.locator("#ranking .name").all_text_contents() == NAMES[::-1]
    assert page.locator("video[src], video:visible").count() == 1
    page.get_by_role("combobox", name="Bank").select_option("falling")
    expect(page.locator("#ranking .file").first).to_have_text("000")
    expect(page.locator("#name")).to_have_text(NAMES[-1])
    expect(page.locator("#ranking [aria-selected=true]")).to_be_in_viewport()
    expect(page.locator("#events-title")).to_contain_text("No event")
    expect(page.locator("#events button").first).to_contain_text("Explosion")


def test_filtering_a_scrolled_list_shows_the_first_matches_and_their_count(page, large_report):
    page.goto(f"{large_report.as_uri()}#video=camera/001")
    page.get_by_role("searchbox").fill("camera/1")
    expect(page.locator("#count")).to_have_text("100 of 800 videos")
    expect(page.get_by_title("camera/199")).to_be_in_viewport()
    page.get_by_role("searchbox").fill("")
    page.get_by_label("Only with events").check()
    expect(page.locator("#count")).to_have_text("700 of 800 videos")


def test_the_filter_ignores_case_accents_and_punctuation(page, large_report):
    page.goto(large_report.as_uri())
    arson = ["Arson018_x264.mp4", "arson 018", r"D:\My videos\Arson\Arson018_x264.mp4", " ÁRSON "]
    expected_names = dict.fromkeys(arson, NAMES[-3:-2]) | {"north-gate explosion": CAMERAS[::-1]}
    for query, names in (expected_names | {"north-gate arson": []}).items():
        page.get_by_role("searchbox").fill(query)
        expect(page.locator("#ranking > div:not([hidden]) .name")).to_have_text(names)
    expect(page.get_by_text("No video matches")).to_be_visible()


def test_long_names_are_not_truncated(page, large_report):
    page.goto(large_report.as_uri())
    file = page.get_by_title(CAMERAS[0]).locator(".file")
    row, text = page.get_by_title(CAMERAS[0]).bounding_box(), file.bounding_box()
    assert text["x"] + text["width"] <= row["x"] + row["width"]
    assert text["y"] + text["height"] <= row["y"] + row["height"]
    assert file.evaluate("(element) => element.scrollWidth <= element.clientWidth")


@pytest.fixture(scope="module")
def camera_report(tmp_path_factory, clip):
    scores = {"cam10/a": 0.5, "cam1/a": 0.4, "cam1/b": 0.3}
    curves = {name: make_curve(120, (30, 50, score)) for name, score in scores.items()}
    videos = [replace(clip, name=name) for name in curves]
    return SyntheticRun(tmp_path_factory.mktemp("cameras"), videos, {"mine": curves}).write_page()


def test_a_slash_in_the_filter_ends_a_directory_name(page, camera_report):
    page.goto(camera_report.as_uri())
    page.get_by_role("searchbox").fill("cam1/")
    expect(page.locator("#ranking > div:visible .name")).to_have_text(["cam1/a", "cam1/b"])


@pytest.mark.parametrize("key", ["Enter", "ArrowDown"])
def test_a_key_in_the_filter_selects_the_first_match(page, camera_report, key):
    page.goto(camera_report.as_uri())
    page.get_by_role("searchbox").fill("cam1/")
    page.keyboard.press(key)
    expect(page.locator("#name")).to_have_text("cam1/a")
    page.keyboard.press("ArrowDown")
    expect(page.locator("#name")).to_have_text("cam1/b")
