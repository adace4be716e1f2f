"""`nova-vad serve`, as it is used in a browser."""

import numpy as np
import pytest
from playwright.sync_api import expect

from nova_vad.results.results import open_results
from nova_vad.server.listening import run_server
from nova_vad.server.state import ServerState
from support.serving import BANK_TEXT, open_editor, remove_drafts, run_project

pytestmark = pytest.mark.system

MARKUP = '<img src=x onerror="alert(1)"> smoke: #1'
READ_CURVE_SCRIPT = """async () => {
  const { state } = await import("viewer/state.js");
  return Array.from(state.detail.scores);
}"""


@pytest.fixture(scope="module")
def project(tmp_path_factory, tiny_model):
    return run_project(tmp_path_factory.mktemp("served"), tiny_model)


@pytest.fixture
def address(project, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (project.directory / "bank.yaml").write_bytes(BANK_TEXT.encode())
    remove_drafts(project.results)
    with run_server(ServerState(project.results), 0) as address:
        yield f"{address}#video=fight&bank=bank"


def test_a_moment_is_explained_and_a_search_leads_to_its_hits(page, address, project):
    page.goto(address)
    expect(page.locator("#player")).to_have_js_property("readyState", 4)
    assert "token" not in page.url
    page.click("#timeline")
    expect(page.locator("#moment")).to_contain_text("at 0:01.0")
    frame = int(page.locator("#moment").inner_text().split()[-1])
    expect(page.locator("#moment")).to_contain_text(f"{project.read_scores()['fight'][frame]:.3f}")
    expect(page.locator("#reasons")).to_contain_text("<i>Arson</i>")

    sentence = page.locator("#reasons .normal .text").first
    text = sentence.inner_text()
    sentence.click()
    expect(page.locator("#sentences textarea:focus")).to_have_value(text)

    page.locator("#tool-tabs").get_by_text("Search").click()
    page.keyboard.type("a fire\n")
    page.locator("#hits button", has_text="calm").first.click()
    expect(page.locator("#name")).to_have_text("calm")
    hits = open_results(project.results).search("a fire", 20)
    peak = next(hit["peak_s"] for hit in hits if hit["video"] == "calm")
    expect(page.locator("#player")).to_have_js_property("readyState", 4)
    assert page.evaluate("player.currentTime") == pytest.approx(peak, abs=0.01)


def test_each_bank_retains_its_edits_until_they_are_discarded(page, address):
    fields = open_editor(page, address)
    fields.first.fill("mine")
    page.select_option("select#bank", "pedestrians")
    expect(page.locator("#file")).to_contain_text("saved as a copy")
    expect(page.locator("#save")).to_be_disabled()
    page.select_option("select#bank", "bank")
    expect(fields.first).to_have_value("mine")
    page.once("dialog", lambda dialog: dialog.accept())
    page.click("#discard")
    expect(fields.first).to_have_value("two men trade punches")
    expect(page.locator("#save")).to_be_disabled()


def test_after_typing_and_saving_snakemake_gives_the_scores_shown(page, address, project):
    fields, before = open_editor(page, address), project.read_scores()["fight"]
    fields.nth(0).fill("a crash")
    fields.nth(1).fill("a fall")
    fields.nth(2).click()
    page.keyboard.press("End")
    page.keyboard.type(f"\n{MARKUP}")
    page.get_by_label("Remove this sentence").nth(2).click()
    page.click("#save")
    expect(page.locator("#file")).to_contain_text("Saved in")
    expect(page.locator("#previous-key")).to_be_visible()
    page.click("#change summary")
    expect(page.locator("#edits")).to_contain_text(f"a brawl in a bar -> {MARKUP}")
    expect(page.locator("#change:not(.stale) #metrics-now")).to_contain_text("Event recall")
    curve, auc = (
        page.evaluate(READ_CURVE_SCRIPT),
        page.locator("#metrics-now .after").first.inner_text(),
    )

    saved = BANK_TEXT.replace("two men trade punches", "a crash")
    saved = saved.replace("a man kicks another", "a fall")
    saved = saved.replace("a brawl in a bar", r'"<img src=x onerror=\"alert(1)\"> smoke: #1"')
    assert (project.directory / "bank.yaml").read_bytes().decode() == saved
    assert not project.run().embedded
    np.testing.assert_allclose(project.read_scores()["fight"], curve, rtol=1e-5)
    assert not np.allclose(before, curve)
    assert auc == f"{100 * open_results(project.results).auc:.2f}"

    page.reload()
    page.get_by_role("button", name="Edit the bank").click()
    expect(fields.last).to_have_value(MARKUP)
    expect(page.locator("#change")).to_be_hidden()
