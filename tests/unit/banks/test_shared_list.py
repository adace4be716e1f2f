"""The top-level `normal` list in bank files: reading, checking, editing, merging and refining."""

import json

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from nova_vad.banks.bank import parse_bank
from nova_vad.banks.building import BankDraft
from nova_vad.banks.check import check_bank, find_truncated_sentences
from nova_vad.banks.editing import propagate_aliased_pools, write_categories
from nova_vad.banks.merging import merge_categories
from nova_vad.banks.pools import SHARED, parse_categories
from nova_vad.banks.session import Usage
from nova_vad.banks.yaml_source import normalize_text
from nova_vad.errors import NovaError
from nova_vad.limits import MAX_BANK_SENTENCES
from nova_vad.results.edits import list_bank_edits
from nova_vad.settings import Method
from support.bank_building import FakeTextEncoder, make_builder

FIRE = "categories:\n  Fire:\n    anomaly:\n      - flames\n"
OWN_POOL = "    normal:\n      - a hall  # calm\n"
FLOOD = "  Flood:\n    anomaly: [water]\n    normal: [a dry floor]\n"
TEXT = f"# mine\n{FIRE}{OWN_POOL}{FLOOD}"
SHARED_POOL = "normal:\n  - a road\n"
EMPTY_POOLS = ["normal:\n", "normal:  # later\n", "normal: []\n", "normal: ~\n", "normal:\n-\n"]
JSON_CATEGORIES = {"Fire": {"anomaly": ["flames"]}, "Flood": {"anomaly": ["water"], "normal": []}}
LAYOUTS = [
    TEXT,
    TEXT.replace("\n", "\r\n"),
    TEXT.rstrip(),
    "\ufeff" + FIRE + OWN_POOL + FLOOD,
    SHARED_POOL + FIRE + FLOOD,
    FIRE + FLOOD + SHARED_POOL,
    SHARED_POOL + FIRE + "    normal:\n" + FLOOD.replace("\n    normal: [a dry floor]\n", ""),
    "normal: [a road]\ncategories:\n  Fire: {anomaly: [flames], normal: }\n" + FLOOD,
    json.dumps({"normal": ["a road"], "categories": JSON_CATEGORIES}, indent=1),
    *(pool + TEXT for pool in EMPTY_POOLS),
    *(TEXT + pool.rstrip() for pool in EMPTY_POOLS),
]
POOLS = st.lists(st.sampled_from(["a road", "a hall", "rain, at night", "null"]), max_size=3)


def replace_normal_pools(text, pools):
    categories = parse_categories(normalize_text(text))
    return categories | {name: categories[name] | {"normal": pool} for name, pool in pools.items()}


def test_a_category_needs_no_normal_pool_beside_a_shared_list():
    bank = parse_bank(SHARED_POOL + FIRE)
    assert (bank.normal, bank.categories["Fire"].normal) == (["a road"], [])


def test_a_category_without_any_normal_sentence_is_rejected():
    with pytest.raises(NovaError, match=r"Fire\.normal: this pool is empty.*top-level `normal`"):
        parse_bank("normal: []\n" + FIRE)


def test_the_size_limit_counts_a_shared_sentence_once_per_category():
    categories = {f"c{index}": {"anomaly": ["a"]} for index in range(100)}
    text = json.dumps({"normal": ["n"] * (MAX_BANK_SENTENCES // 100), "categories": categories})
    with pytest.raises(NovaError, match=r"50,100 sentences exceed .* once per category"):
        parse_bank(text)


def test_check_judges_shared_sentences_with_each_category():
    long_sentence = "Cars wait at a very long red light."
    shared = ["Road, 90 percent.", "A nurse knelt.", long_sentence, "a nurse knelt"]
    fall = {"anomaly": ["A fall."], "normal": ["Road, 90 percent"], "confusing_actions": ["cars"]}
    categories = {"Fall": fall, "Fire": {"anomaly": ["A fire."]}}
    bank = parse_bank(json.dumps({"normal": shared, "categories": categories}))
    encoder = FakeTextEncoder(token_limit=8)
    lines = check_bank(bank, encoder, Method()).splitlines()
    assert [line.partition(": centroid")[0] for line in lines[:-2]] == [
        "Fall",
        "  ambiguous (0.900): Road, 90 percent.",
        "  ambiguous (0.900): Road, 90 percent",
        "  duplicate: Road, 90 percent",
        f"  confusing action (cars): {long_sentence}",
        "Fire",
        "  ambiguous (0.900): Road, 90 percent.",
        "All categories: 4 shared normal sentence(s)",
        f"  truncated (2 token(s) lost): {long_sentence}",
        "  duplicate: a nurse knelt",
    ]
    assert find_truncated_sentences(bank, encoder, Method()) == [long_sentence]


def test_a_new_shared_list_is_written_above_the_categories():
    edited_text = write_categories(TEXT, replace_normal_pools(TEXT, {SHARED: ["a road"]}))
    assert edited_text == TEXT.replace("categories:", SHARED_POOL + "categories:")


def test_a_missing_pool_is_appended_to_its_category():
    text = SHARED_POOL + FIRE + FLOOD
    edited_text = write_categories(text, replace_normal_pools(text, {"Fire": ["a hall"]}))
    assert edited_text == SHARED_POOL + FIRE + "    normal:\n      - a hall\n" + FLOOD


@pytest.mark.parametrize("text", LAYOUTS)
@settings(max_examples=12)
@given(shared=POOLS, fire=POOLS, flood=POOLS)
def test_any_normal_pools_can_be_written_into_any_layout(text, shared, fire, flood):
    fallback = [] if shared else ["a yard"]
    pools = {SHARED: shared, "Fire": fire or fallback, "Flood": flood or fallback}
    categories = replace_normal_pools(text, pools)
    edited_text = write_categories(text, categories)
    assert parse_categories(normalize_text(edited_text)) == categories
    assert edited_text.count("#") == text.count("#")


def test_emptying_a_shared_list_that_a_category_needs_is_rejected():
    text = SHARED_POOL + FIRE
    with pytest.raises(NovaError, match=r"Fire\.normal: this pool is empty"):
        write_categories(text, replace_normal_pools(text, {SHARED: []}))


def test_an_edit_of_the_shared_list_reaches_its_alias():
    text = f"normal: &calm [a road]\n{FIRE}    normal: *calm\n"
    edited = replace_normal_pools(text, {SHARED: ["a lane"]})
    categories = propagate_aliased_pools(text, parse_categories(text), edited)
    assert write_categories(text, categories) == text.replace("a road", "a lane")


def test_two_new_shared_lists_are_merged():
    ours, theirs = (replace_normal_pools(TEXT, {SHARED: [text]}) for text in ("a road", "rain"))
    merged, conflicts = merge_categories(parse_categories(TEXT), ours, theirs)
    assert (sorted(merged[SHARED]["normal"]), conflicts) == (["a road", "rain"], [])


def test_a_conflict_in_the_shared_list_names_it():
    text = SHARED_POOL + TEXT
    ours, theirs = (replace_normal_pools(text, {SHARED: [new]}) for new in ("a lane", "a street"))
    merged, (conflict,) = merge_categories(parse_categories(text), ours, theirs)
    assert merged[SHARED]["normal"] == ["a lane", "a street"]
    assert conflict.startswith("All categories, normal: “a road” was changed both")


def test_the_history_lists_a_sentence_that_moved_to_the_shared_list():
    assert list_bank_edits(TEXT, "normal: [a hall]\n" + FIRE + FLOOD) == [
        "- Fire, normal: a hall",
        "+ All categories, normal: a hall",
    ]


def test_refinement_retains_the_shared_list_without_rewriting_it(server):
    bank = parse_bank("normal: [A hall at 90 percent.]\n" + FIRE + OWN_POOL)
    draft = BankDraft(bank=bank, usage=Usage())
    text = make_builder(server.url).finish(draft, FakeTextEncoder(), "fake")
    assert yaml.safe_load(text)["normal"] == bank.normal
    assert not server.filter_requests("rewrite")
