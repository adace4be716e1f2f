"""Edits that a text editor or a second tab makes at the same time."""

import pytest
from playwright.sync_api import expect

from support.serving import BANK_TEXT, open_editor, save_and_read

pytestmark = pytest.mark.system


def test_a_copy_has_the_edits_to_the_file(page, fields, bank_file, tmp_path):
    fields.first.fill("mine")
    external_text = BANK_TEXT.replace("a brawl in a bar", "theirs  # new")
    bank_file.write_bytes(external_text.encode())
    page.click("#save-copy")
    expect(page.locator("#file")).to_contain_text("bank-edited.yaml. To use it")
    copy_text = (tmp_path / "bank-edited.yaml").read_bytes().decode()
    assert copy_text == external_text.replace("two men trade punches", "mine")
    assert bank_file.read_bytes().decode() == external_text


def test_an_unedited_bank_is_copied_and_the_original_reopened(page, fields, bank_file, tmp_path):
    page.click("#save-copy")
    page.click("#open-original")
    expect(page.locator("#file")).to_have_text(str(bank_file))
    assert (tmp_path / "bank-edited.yaml").read_bytes() == bank_file.read_bytes()


def test_an_edit_to_the_file_appears_without_moving_the_caret(page, fields, bank_file):
    fields.first.fill("mine")
    bank_file.write_bytes(BANK_TEXT.replace("a brawl in a bar", "theirs").encode())
    expect(fields.last).to_have_value("theirs")
    page.keyboard.type(" too")
    expect(fields.first).to_have_value("mine too")


def test_undo_retains_an_edit_to_the_file(page, fields, bank_file):
    fields.first.fill("mine")
    bank_file.write_bytes(BANK_TEXT.replace("a brawl in a bar", "theirs").encode())
    expect(fields.last).to_have_value("theirs")
    page.click("#undo")
    expect(fields.first).to_have_value("two men trade punches")
    expect(fields.last).to_have_value("theirs")


def test_two_tabs_edit_one_pool(page, phone, fields, address, bank_file):
    other_fields = open_editor(phone, address)
    with phone.expect_response("**/api/edit*"):
        other_fields.last.fill("theirs")
    fields.first.fill("mine")
    expected_text = BANK_TEXT.replace("a brawl in a bar", "theirs")
    assert save_and_read(page, bank_file) == expected_text.replace("two men trade punches", "mine")
    expect(other_fields.first).to_have_value("mine")


def test_a_conflict_names_the_sentence_and_retains_both_versions(page, fields, bank_file):
    fields.last.fill("mine")
    bank_file.write_bytes(BANK_TEXT.replace("a brawl in a bar", "theirs").encode())
    expect(page.locator("#conflicts")).to_contain_text("Fighting, anomaly: “a brawl in a bar”")
    expect(fields.nth(2)).to_have_value("mine")
    expect(fields.nth(3)).to_have_value("theirs")
    page.click("#dismiss-conflicts")
    expect(page.locator("#conflicts")).to_be_hidden()
    expect(fields).to_have_count(4)
