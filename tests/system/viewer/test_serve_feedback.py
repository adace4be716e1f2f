"""The buttons for feedback, on a run with reference footage."""

import shutil

import pytest
from playwright.sync_api import expect

from nova_vad.events.feedback_table import read_feedback_rows
from nova_vad.server.listening import run_server
from nova_vad.server.state import ServerState
from support.project import Project
from support.serving import open_editor, remove_drafts
from support.videos import write_video

pytestmark = pytest.mark.system


@pytest.fixture(scope="module")
def project(tmp_path_factory, tiny_model):
    """gate/a is one event of NOVA."""
    project = Project(tmp_path_factory.mktemp("feedback"), tiny_model)
    write_video(project.directory / "today/gate/a.mp4", 90, seed=1)
    for seed in (2, 3):
        write_video(project.directory / f"quiet/gate/{seed}.mp4", 300, seed=seed)
    del project.dataset["annotations"]
    project.dataset |= {"videos": "today", "reference": "quiet"}
    project.config["events"] = {"threshold": 1e-9}
    project.run()
    return project


@pytest.fixture
def results(project):
    """A copy at the same depth as the original, so that its relative symlinks still resolve."""
    copy = project.results.with_name("copy")
    shutil.rmtree(copy, ignore_errors=True)
    remove_drafts(copy)
    return shutil.copytree(project.results, copy, symlinks=True)


@pytest.fixture
def address(results):
    with run_server(ServerState(results), 0) as address:
        yield address


def dismiss_event(page):
    page.locator("#events").get_by_role("button", name="Dismiss", exact=True).click()
    expect(page.locator("#totals")).to_have_text("No event in 1 video, and 1 suppressed.")


def test_a_dismissal_is_undone_from_its_notice(page, address, results):
    page.goto(address)
    dismiss_event(page)
    assert [row.video for row in read_feedback_rows(results / "feedback.csv")] == ["gate/a"]
    expect(page.locator("#verdict-title")).to_have_text("In no event")
    page.click("#undo-dismissal")
    expect(page.locator("#events-title")).to_have_text("1 event")
    assert read_feedback_rows(results / "feedback.csv") == []


def test_a_dismissal_is_undone_from_its_card_after_a_reload(page, address):
    page.goto(address)
    dismiss_event(page)
    page.reload()
    page.get_by_label("Show 1 suppressed").check()
    page.locator("#events").get_by_role("button", name="Undo", exact=True).click()
    expect(page.locator("#events-title")).to_have_text("1 event")


def test_a_dismissal_applies_to_an_edited_bank(page, address):
    open_editor(page, address).first.fill("a man climbs a fence")
    expect(page.locator("#outcome")).to_have_text("1 → 1 event")
    dismiss_event(page)
    expect(page.locator("#outcome")).to_have_text("0 → 0 events")


def test_the_events_follow_a_deleted_feedback_file(page, address, results):
    page.goto(address)
    dismiss_event(page)
    (results / "feedback.csv").unlink()
    expect(page.locator("#events-title")).to_have_text("1 event")


def test_the_method_reference_serves_its_normal_frames(page, address):
    page.goto(address)
    page.select_option("#bank", "bank+reference")
    expect(page.locator("#notes")).to_contain_text("not zero-shot")
    expect(page.locator("#parts")).to_contain_text("The nearest normal frame is ")
    image = page.locator("#events img").first
    assert image.evaluate("(image) => image.decode().then(() => image.naturalWidth)") > 0
