"""Drafts on disk, and their merging with edits made elsewhere."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from nova_vad.server.draft_store import DraftStore
from nova_vad.server.listening import run_server
from nova_vad.server.state import ServerState
from support.client import ApiError, Client
from support.serving import BANK_TEXT

MY_TEXT = BANK_TEXT.replace("a quiet street", "mine")


def add_sentence(client, draft, sentence):
    first, *others = draft["categories"]
    return client.edit_categories(
        draft, [first | {"normal": [*first["normal"], sentence]}, *others]
    )


def get_normal_pool(draft):
    return draft["categories"][0]["normal"]


@pytest.fixture
def draft(client):
    original = client.get("draft", bank="bank")
    return client.edit_pool(original, "Fighting", "normal", ["mine", "a shop at noon"])


@pytest.fixture
def other_client(results):
    with run_server(ServerState(results), 0) as address:
        yield Client(address)


def test_two_servers_retain_each_others_concurrent_edits(client, other_client):
    original = client.get("draft", bank="bank")
    clients, sentences = [client, other_client] * 4, [f"sentence {index}" for index in range(8)]
    with ThreadPoolExecutor(4) as executor:
        list(executor.map(add_sentence, clients, [original] * 8, sentences))
    pool = get_normal_pool(other_client.get("draft", bank="bank"))
    assert sorted(pool) == sorted(get_normal_pool(original) + sentences)


def test_discard_spares_an_edit_that_the_page_has_not_shown(client, draft, other_client):
    add_sentence(other_client, draft, "theirs")
    with pytest.raises(ApiError, match="Nothing was discarded"):
        client.post("discard", draft)
    assert "theirs" in get_normal_pool(client.get("draft", bank="bank"))


def test_a_repeated_request_is_applied_once(client, draft):
    first, *others = draft["categories"]
    edit = {"id": "1", "base": draft["categories"], "edited": [first | {"normal": ["a"]}, *others]}
    client.edit_pool(client.post("edit", draft, **edit), "Fighting", "normal", ["a lane"])
    assert get_normal_pool(client.post("edit", draft, **edit)) == ["a lane"]


@pytest.mark.parametrize("as_copy", [False, True])
def test_saving_merges_an_edit_to_the_file(client, draft, bank_file, tmp_path, as_copy):
    bank_file.write_bytes(BANK_TEXT.replace("at noon]", "at dusk]  # theirs").encode())
    client.post("save", draft, as_copy=as_copy)
    path = tmp_path / "bank-edited.yaml" if as_copy else bank_file
    assert path.read_bytes().decode() == MY_TEXT.replace("at noon]", "at dusk]  # theirs")


def test_a_conflict_is_shown_before_it_is_saved(client, draft, bank_file):
    bank_file.write_bytes(BANK_TEXT.replace("a quiet street", "theirs").encode())
    with pytest.raises(ApiError, match="Check the new conflict"):
        client.post("save", draft)
    conflicts = client.get("draft", bank="bank")["conflicts"]
    assert "“a quiet street”" in conflicts[0]
    assert not client.post("save", draft, conflicts=conflicts)["conflicts"]
    assert bank_file.read_bytes().decode() == MY_TEXT.replace("mine", "mine, theirs")


def test_an_invalid_file_is_not_overwritten(client, draft, bank_file):
    bank_file.write_text("categories: [")
    with pytest.raises(ApiError, match="Fix it, or save a copy"):
        client.post("save", draft)
    assert bank_file.read_text() == "categories: ["


def test_the_draft_of_a_deleted_file_is_saved_as_a_copy(client, draft, bank_file, tmp_path):
    bank_file.unlink()
    assert client.post("save", draft, as_copy=True)["isCopy"]
    assert (tmp_path / "bank-edited.yaml").read_bytes().decode() == MY_TEXT


def test_another_server_restores_the_edits_to_a_copy(client, draft, other_client, tmp_path):
    add_sentence(client, client.post("save", draft, as_copy=True), "later")
    restored = other_client.get("draft", bank="bank")
    assert restored["path"] == str(tmp_path / "bank-edited.yaml")
    assert get_normal_pool(restored) == ["mine", "a shop at noon", "later"]


def test_an_edit_that_cannot_be_stored_is_not_acknowledged(client, results):
    original = client.get("draft", bank="bank")
    lock_path = DraftStore(results).path.with_suffix(".lock")
    lock_path.unlink(missing_ok=True)
    lock_path.mkdir(parents=True)
    try:
        with pytest.raises(ApiError, match=r"400.*Is a directory"):
            add_sentence(client, original, "mine")
    finally:
        lock_path.rmdir()


def test_a_damaged_store_is_reported_and_not_replaced(client, draft, results):
    path = DraftStore(results).path
    path.write_text("{")
    with pytest.raises(ApiError, match=r"unsaved edits .* is damaged"):
        add_sentence(client, draft, "more")
    assert path.read_text() == "{"
