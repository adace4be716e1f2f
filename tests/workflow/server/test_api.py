import base64
import json
import re

import numpy as np
import pytest

from nova_vad.report.page import build_import_map
from nova_vad.resources import get_shipped_bank_path
from nova_vad.results.results import open_results
from support.client import ApiError
from support.serving import BANK_TEXT

POOL = {"category": "Fighting", "side": "anomaly"}
OLD_SENTENCES = ["two men trade punches", "a man kicks another", "a brawl in a bar"]
NEW_SENTENCES = ["a sign reads: stop", "smoke", "a crash"]
EDITED_TEXT = (
    BANK_TEXT.replace(OLD_SENTENCES[0], f'"{NEW_SENTENCES[0]}"')
    .replace(OLD_SENTENCES[1], NEW_SENTENCES[1])
    .replace(OLD_SENTENCES[2], NEW_SENTENCES[2])
)


@pytest.fixture
def draft(client):
    return client.edit_pool(client.get("draft", bank="bank"), **POOL, sentences=NEW_SENTENCES)


def decode_floats(text):
    return np.frombuffer(base64.b64decode(text), "<f4")


def test_results_after_an_edit_match_the_saved_bank(client, draft, results, bank_file):
    assert draft["isUnsaved"] and bank_file.read_bytes().decode() == BANK_TEXT
    assert not client.post("save", draft)["isUnsaved"]
    assert bank_file.read_bytes().decode() == EDITED_TEXT

    before = open_results(results)
    after = before.rescore(bank_file)
    detail = client.get("detail", bank="bank", video="fight")
    np.testing.assert_allclose(decode_floats(detail["scores"]), after.curves["fight"], rtol=1e-5)
    np.testing.assert_array_equal(decode_floats(detail["previous"]), before.curves["fight"])
    assert detail["scores"] != detail["previous"]
    assert draft["auc"] == pytest.approx([before.auc, after.auc])
    assert client.get("change", bank="bank")["auc_change"] == pytest.approx(after.auc - before.auc)
    explanation = client.get("explain", bank="bank", video="fight", at=1)
    assert explanation["score"] == pytest.approx(after.curves["fight"][30]) and NEW_SENTENCES[
        0
    ] in str(explanation)


def test_undoing_an_edit_restores_the_text(client, draft):
    draft = client.edit_pool(draft, **POOL, sentences=OLD_SENTENCES[1:])
    draft = client.edit_pool(draft, **POOL, sentences=OLD_SENTENCES)
    assert (draft["isUnsaved"], draft["bank"], draft["edits"]) == (False, None, [])


def test_an_invalid_draft_is_retained_but_neither_scored_nor_saved(client, draft, bank_file):
    invalid_draft = client.edit_pool(draft, **POOL, sentences=[])
    assert "pool is empty" in invalid_draft["validationError"]
    assert invalid_draft["categories"][0]["anomaly"] == []
    assert invalid_draft["edits"] == draft["edits"]
    with pytest.raises(ApiError, match="pool is empty"):
        client.post("save", invalid_draft)
    assert bank_file.read_bytes().decode() == BANK_TEXT


def test_discard_reloads_the_file(client, draft, bank_file):
    bank_file.write_text(BANK_TEXT.replace("street", "lane"))
    assert not client.post("discard", client.get("draft", bank="bank"))["isUnsaved"]
    assert "a quiet lane" in client.get("scores", bank="bank")["edits"][-1]


def test_an_invalid_file_falls_back_to_the_scored_bank(client, bank_file):
    bank_file.write_text("categories: [")
    draft = client.get("draft", bank="bank")
    assert str(bank_file) in draft["fileError"]
    assert draft["categories"][0]["anomaly"] == OLD_SENTENCES


def test_a_shipped_bank_is_saved_as_one_copy(client, tmp_path):
    shipped = get_shipped_bank_path("pedestrians").read_text()
    draft = client.get("draft", bank="pedestrians")
    category = draft["categories"][0]
    for word in ("one", "two"):
        pool = [*category["normal"], word]
        draft = client.edit_pool(draft, category=category["name"], side="normal", sentences=pool)
        draft = client.post("save", draft)
    (copy,) = tmp_path.glob("*.yaml")
    assert draft["path"] == str(copy) and copy.read_text().replace("      - two\n", "") == shipped
    assert get_shipped_bank_path("pedestrians").read_text() == shipped


def test_a_reload_loads_a_newer_run_and_retains_the_edits(client, draft, results):
    old_run = re.search(rb'data-run="(\w+)"', client.send("").body)[1].decode()
    with (results / "report/index.html").open("a") as page:
        page.write("newer")
    assert client.send("").body.endswith(b"newer")
    with pytest.raises(ApiError, match="newer run"):
        client.get("scores", bank="bank", run=old_run)
    retained_draft = client.get("draft", bank="bank", run=old_run)
    assert retained_draft["version"] == draft["version"] and "Reload" in retained_draft["runNotice"]


def test_search_and_edits_report_truncated_sentences(client, draft, results):
    response = client.get("search", text="a fire")
    assert response == {"hits": open_results(results).search("a fire", 20), "truncated": False}
    long_sentence = " ".join(["fire"] * 100)
    assert client.get("search", text=long_sentence)["truncated"]
    assert client.edit_pool(draft, **POOL, sentences=[long_sentence])["truncated"] == [
        long_sentence
    ]


def test_a_page_of_an_earlier_version_gets_the_installed_scripts(client, results):
    import_map = re.compile(r'(?<=<script type="importmap">).*?(?=</script>)')
    page = results / "report/index.html"
    page.write_text(import_map.sub('{"imports":{"viewer/main.js":"data:,"}}', page.read_text()))
    assert json.loads(import_map.search(client.send("").body.decode())[0]) == build_import_map()
