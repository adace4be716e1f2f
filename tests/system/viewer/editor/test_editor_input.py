"""Editing sentences and categories, and undoing it."""

import pytest
from playwright.sync_api import expect

from support.serving import BANK_TEXT, open_editor, save_and_read

pytestmark = pytest.mark.system


def test_a_category_is_added(phone, address, bank_file):
    fields = open_editor(phone, address)
    phone.click("#add-category")
    phone.keyboard.type("Flood\nwater rises")
    expect(phone.locator("#draft-problem")).to_contain_text("Flood.normal: this pool is empty")
    phone.select_option("#side", "normal")
    fields.fill("light rain")
    added_text = "  Flood:\n    anomaly:\n      - water rises\n    normal:\n      - light rain\n"
    assert save_and_read(phone, bank_file) == BANK_TEXT + added_text.replace("\n", "\r\n")
    assert phone.evaluate("document.documentElement.scrollWidth") == 360


def test_a_category_is_renamed(page, fields, bank_file):
    page.click("#rename-category")
    page.keyboard.type("Brawl\n")
    assert save_and_read(page, bank_file) == BANK_TEXT.replace("Fighting", "Brawl")
    expect(page.locator("#lanes")).to_contain_text("Brawl")


def test_a_duplicate_category_name_is_rejected(page, fields):
    page.click("#add-category")
    page.keyboard.type("fighting\n")
    message = "The bank already has a category “fighting”."
    expect(page.locator("#category-name")).to_have_js_property("validationMessage", message)
    expect(page.locator("#category option")).to_have_count(3)


def test_a_category_is_removed(page, fields, bank_file):
    page.select_option("#category", "<i>Arson</i>")
    page.click("#remove-category")
    expect(page.locator("#remove-category")).to_be_disabled()
    assert save_and_read(page, bank_file) == BANK_TEXT.partition("  <i>")[0]


def test_undo_restores_a_category_with_its_comments(page, fields, bank_file):
    page.click("#remove-category")
    expect(page.locator("#edits")).to_contain_text("Fighting")
    page.click("#undo")
    expect(page.locator("#category")).to_have_value("Fighting")
    fields.last.fill("mine")
    assert save_and_read(page, bank_file) == BANK_TEXT.replace("a brawl in a bar", "mine")


def test_the_keyboard_undoes_and_redoes_typing(page, fields):
    fields.first.press("End")
    page.keyboard.type(" outside")
    page.keyboard.press("Control+z")
    expect(fields.first).to_have_value("two men trade punches")
    page.keyboard.press("Control+Shift+z")
    expect(fields.first).to_have_value("two men trade punches outside")


def test_undo_reverts_a_discard(page, fields):
    fields.first.fill("mine")
    page.once("dialog", lambda dialog: dialog.accept())
    page.click("#discard")
    expect(fields.first).to_have_value("two men trade punches")
    page.click("#undo")
    expect(fields.first).to_have_value("mine")


def test_a_double_click_removes_one_sentence(page, fields):
    page.get_by_label("Remove this sentence").first.dblclick()
    expect(fields).to_have_count(2)
    page.click("#undo")
    expect(fields.first).to_have_value("two men trade punches")


def test_a_held_backspace_stops_at_the_start_of_its_sentence(page, fields):
    fields.nth(1).press("End")
    for _ in range(40):  # without `up`, each further `down` is a repeat
        page.keyboard.down("Backspace")
    expect(fields.nth(1)).to_have_value("")
    expect(fields.first).to_have_value("two men trade punches")


def test_a_held_backspace_removes_only_the_empty_sentence(page, fields):
    fields.nth(1).fill("")
    for _ in range(10):
        page.keyboard.down("Backspace")
    expect(fields).to_have_count(2)
    expect(fields.first).to_have_value("two men trade punches")


def test_typing_after_a_switch_goes_to_the_new_category(page, fields, bank_file):
    held_routes = []
    page.route("**/api/edit*", lambda route: held_routes.append(route))
    with page.expect_request("**/api/edit*"):
        fields.last.fill("first")
    page.select_option("#category", "<i>Arson</i>")
    fields.last.fill("second")
    page.unroute_all()  # releases the held request
    expected_text = BANK_TEXT.replace("a brawl in a bar", "first")
    expected_text = expected_text.replace("flames climb a doorway", "second")
    assert len(held_routes) == 1 and save_and_read(page, bank_file) == expected_text
