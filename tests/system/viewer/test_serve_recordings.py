"""The panels of `nova-vad serve` on a camera's files."""

import pytest
from playwright.sync_api import expect

from nova_vad.report import details
from nova_vad.results.results import open_results
from nova_vad.server.listening import run_server
from nova_vad.server.state import ServerState
from support.project import Project
from support.serving import open_editor, remove_drafts
from support.videos import write_video

pytestmark = pytest.mark.system

NAMES = [f"2027-01-09_08-00-0{second}" for second in (0, 2, 4)]


@pytest.fixture(scope="module")
def results(tmp_path_factory, tiny_model):
    """Three files of 2 s, all of which are one event."""
    project = Project(tmp_path_factory.mktemp("served"), tiny_model)
    for seed, name in enumerate(NAMES):
        write_video(project.directory / f"gate/{name}.mp4", 60, seed=seed)
    del project.dataset["annotations"]
    project.dataset |= {"videos": "gate", "timezone": "Asia/Tokyo"}
    project.config["events"] = {"threshold": 1e-9}
    project.run()
    return project.results


@pytest.fixture
def address(results, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    remove_drafts(results)
    with run_server(ServerState(results), 0) as address:
        yield f"{address}#video={NAMES[1]}&t=1.001"


def test_an_explanation_gives_the_time_of_day_and_the_file(page, address, results):
    page.goto(address)
    score = open_results(results).curves[NAMES[1]][30]
    expected = f"Score {score:.3f} at 08:00:03.0, frame 30 of {NAMES[1]}"
    expect(page.locator("#moment")).to_have_text(expected)
    expect(page.locator("#verdict-title")).to_contain_text("08:00:00.0–08:00:06.0")


def test_a_search_hit_leads_to_its_time_of_day(page, address):
    page.goto(address)
    page.locator("#tool-tabs").get_by_text("Search").click()
    page.keyboard.type("a fire\n")
    hit = page.locator("#hits button").first
    peak_time = hit.locator(".note").inner_text().removeprefix("best at ").partition(",")[0]
    hit.click()
    assert peak_time.startswith("08:00:0")
    expect(page.locator("#readout")).to_contain_text(peak_time)


def test_an_edit_redraws_a_long_recording_and_links_to_its_changed_event(
    page, address, monkeypatch
):
    monkeypatch.setattr(details, "CHUNK_FRAMES", 48)
    open_editor(page, address)
    page.select_option("#category", page.locator("#events .category").inner_text())
    page.click("#rename-category")
    page.fill("#category-name", "Trespassing")
    with page.expect_response(lambda response: "/api/detail" in response.url):
        page.click("#category-submit")
    expect(page.locator("#readout")).to_contain_text("maxima of")
    page.click("#change summary")
    page.locator("#changed-events a", has_text="08:00:00.0").first.click()
    expect(page.locator("#readout")).to_contain_text("08:00:00.0")
