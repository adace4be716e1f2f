"""The editor's entry for the bank's top-level `normal` list."""

import pytest
from playwright.sync_api import expect

from support.serving import BANK_TEXT, open_editor, save_and_read

pytestmark = pytest.mark.system


def add_shared_sentence(page, fields):
    page.select_option("#category", label="All categories (shared)")
    expect(page.locator("#side")).to_have_value("normal")
    with page.expect_response("**/api/edit*"):
        fields.first.fill("a busy road")


def test_a_shared_sentence_survives_a_reload_and_is_saved(page, fields, bank_file):
    add_shared_sentence(page, fields)
    expect(page.locator("#edits")).to_have_text("+ All categories, normal: a busy road")
    expect(page.locator("#remove-category")).to_be_disabled()
    open_editor(page)
    expected = BANK_TEXT.replace("categories:", "normal:\r\n  - a busy road\r\ncategories:")
    assert save_and_read(page, bank_file) == expected


def test_undo_removes_a_shared_sentence(page, fields):
    add_shared_sentence(page, fields)
    page.select_option("#category", "Fighting")
    page.click("#undo")
    expect(page.locator("#shared-note")).to_be_visible()
    expect(fields).to_have_value("")
    expect(page.locator("#unsaved")).to_be_hidden()


def test_a_shared_sentence_of_an_explanation_opens_the_shared_list(page, fields):
    add_shared_sentence(page, fields)
    page.select_option("#category", "Fighting")
    page.get_by_role("button", name="Explain").click()
    page.locator("#reasons [open] .shared").first.click()
    expect(fields).to_have_value("a busy road")
    expect(fields).to_be_focused()
