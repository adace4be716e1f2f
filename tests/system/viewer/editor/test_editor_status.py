"""What the panels show at start-up, and about the bank's state."""

import threading

import pytest
from playwright.sync_api import expect

from nova_vad.encoder.text_tower import TextTower
from nova_vad.results.results import open_results
from support.serving import BANK_TEXT, open_editor, save_and_read

pytestmark = pytest.mark.system


def test_only_rescoring_waits_for_the_encoder(page, address, bank_file, monkeypatch):
    is_loading, is_loaded, encode = threading.Event(), threading.Event(), TextTower.encode

    def encode_after_loading(tower, texts):
        is_loading.set()
        is_loaded.wait()
        return encode(tower, texts)

    monkeypatch.setattr(TextTower, "encode", encode_after_loading)
    try:
        page.goto(address)
        expect(page.locator("#outcome")).to_contain_text("event")
        assert is_loading.wait(60)
        page.reload()
        expect(page.locator("#moment")).to_contain_text("frame")
        open_editor(page).first.fill("typed while the encoder loads")
        assert "typed while the encoder loads" in save_and_read(page, bank_file)
    finally:
        is_loaded.set()
    expect(page.locator("#edits")).to_contain_text("typed while the encoder loads")


def test_every_panel_shows_unsaved_edits_and_an_invalid_file(page, fields, bank_file):
    fields.first.fill("mine")
    bank_file.write_text("categories: [")
    for tab in page.locator("#tool-tabs button").all():
        tab.click()
        expect(page.locator("#unsaved")).to_be_visible()
        expect(page.get_by_text("Fix the file, or save a copy")).to_be_visible()
    bank_file.write_bytes(BANK_TEXT.encode())
    expect(page.locator("#file-problem")).to_be_hidden()


def test_a_search_hit_gives_its_best_moment(page, address, results):
    page.goto(address)
    page.locator("#tool-tabs").get_by_text("Search").click()
    page.keyboard.type("a fire\n")
    (hit,) = open_results(results).search("a fire", 1)
    expect(page.locator("#hits li").first).to_contain_text(f"best at 0:{hit['peak_s']:04.1f}")
