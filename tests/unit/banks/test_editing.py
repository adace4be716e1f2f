import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nova_vad.banks.bank import parse_bank
from nova_vad.banks.editing import propagate_aliased_pools, write_categories
from nova_vad.banks.pools import parse_categories
from nova_vad.banks.yaml_source import normalize_text
from nova_vad.errors import NovaError
from nova_vad.resources import get_shipped_bank_path

HEAD = "# mine\nfootage: CCTV: night\ncategories:\n  No:  # a name\n    anomaly:"
TAIL = "\n    normal:\n      - A sign: calm  # keep\n  007:\n    anomaly: [x]\n    normal: [y]"
POOLS = [
    "\n      - one\n      - two\n      - three",
    "\n    - one  # first\n\n    # about two\n    -   'two' # second\n    - \"three\"\n    # end",
    "  # heading\n      - A sign reads: stop\n      -\n      - Cam #3 é 😀\n      - one\n      -",
    "\n      - one that goes\n        on  # long\n      - >\n        two\n        lines\n\n"
    "      -\n        three",
    " [one, two, three]  # short",
    " [ 'one' , A sign reads: stop, \"three\", ]",
    " [  # open\n      one,  # first\n      # about two\n      two,\n      three  # last\n    ]",
    " [one,  # first\n      two, three]",
    " &pool\n      - one\n      - two",
    " [one]",
]
WORDS = st.text("ab1 :#-'\"[]{},&*!?|>~é\\😀", min_size=1).map(lambda s: " ".join(s.split()))
SENTENCES = st.sampled_from(["one", "two", "three", "null", "True", "007", "a, b"]) | WORDS


def parse_text(text):
    return parse_bank(normalize_text(text))


def replace_pool(text, name, side, sentences):
    before = parse_categories(normalize_text(text))
    after = before | {name: before[name] | {side: sentences}}
    return write_categories(text, propagate_aliased_pools(text, before, after))


def edit_pool(pool, sentences):
    text = replace_pool(HEAD + pool + TAIL, "No", "anomaly", sentences)
    return text.removeprefix(HEAD).removesuffix(TAIL)


@settings(max_examples=300)
@given(
    st.sampled_from(POOLS),
    st.lists(SENTENCES.filter(bool), min_size=1, max_size=5),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.sampled_from(["", "\ufeff"]),
)
def test_edit_changes_only_the_pool(pool, sentences, newline, bom):
    head, tail = (bom + HEAD).replace("\n", newline), TAIL.replace("\n", newline)
    text = head + pool.replace("\n", newline) + tail
    edited_text = replace_pool(text, "No", "anomaly", sentences)

    expected = parse_text(text).model_dump()
    expected["categories"]["No"]["anomaly"] = sentences
    assert parse_text(edited_text).model_dump() == expected
    assert edited_text.startswith(head) and edited_text.endswith(tail)
    assert set(re.findall(r"\r\n|\r|\n", edited_text)) == {newline}
    comments = re.compile(r"# [a-z]{3,}")
    assert comments.findall(edited_text) == comments.findall(text)


@given(st.data())
def test_one_edit_of_a_shipped_bank_changes_one_line(data):
    text = get_shipped_bank_path("online-video").read_text()
    name, category = data.draw(st.sampled_from(list(parse_text(text).categories.items())))
    index = data.draw(st.integers(0, len(category.normal) - 1))
    removed_count, added_sentences = data.draw(
        st.sampled_from([(1, []), (1, ["New."]), (0, ["New."])])
    )
    pool = category.normal[:index] + added_sentences + category.normal[index + removed_count :]

    lines = text.splitlines()
    line = lines.index(f"      - {category.normal[index]}", lines.index(f"  {name}:"))
    lines[line : line + removed_count] = [f"      - {sentence}" for sentence in added_sentences]
    assert replace_pool(text, name, "normal", pool).splitlines() == lines


@pytest.mark.parametrize(
    ("pool", "sentences", "edited_text"),
    [
        (
            POOLS[1],
            ["1", "it's", "3", "4"],
            "\n    - 1  # first\n\n    # about two\n    -   'it''s' # second\n"
            '    - "3"\n    - "4"\n    # end',
        ),
        (
            POOLS[1],
            ["two"],
            "\n    # first\n\n    # about two\n    -   'two' # second\n    # end",
        ),
        (POOLS[4], ["zero", "one", "a, b"], ' [zero, one, "a, b"]  # short'),
        (POOLS[4], ["two"], " [two]  # short"),
        (
            POOLS[6],
            ["one", "three", "four"],
            " [  # open\n      one,  # first\n      # about two\n      three,  # last\n"
            "      four\n    ]",
        ),
    ],
)
def test_new_sentences_follow_the_surrounding_style(pool, sentences, edited_text):
    assert edit_pool(pool, sentences) == edited_text


def test_json_stays_json():
    bank = {"footage": "x", "categories": {"No": {"anomaly": ["a", "b"], "normal": ["c"]}}}
    text = replace_pool(json.dumps(bank, indent=2), "No", "anomaly", ["z", "a"])
    bank["categories"]["No"]["anomaly"] = ["z", "a"]
    assert text == json.dumps(bank, indent=2)


def test_aliased_pool_changes_in_every_category():
    text = "footage: x\ncategories:\n  A: &a\n    anomaly: [a]\n    normal: &calm [n]\n"
    text += "  B:\n    anomaly: [b]\n    normal: *calm\n  C:\n    <<: *a\n    anomaly: [c]\n"
    for name in "ABC":
        assert replace_pool(text, name, "normal", ["n", "m"]) == text.replace("[n]", "[n, m]")
    assert replace_pool(text, "C", "anomaly", ["d"]) == text.replace("[c]", "[d]")


@pytest.mark.parametrize(
    ("pool", "sentences", "message"),
    [
        (POOLS[0], [], "this pool is empty"),
        (POOLS[0], ["x" * 2001], "longer than the limit"),
        (POOLS[0], ["a\x7fb"], "control characters"),
        ("\n      - &s one\n      - *s", ["two", "one"], "before a single sentence"),
    ],
)
def test_invalid_edit_is_rejected(pool, sentences, message):
    with pytest.raises(NovaError, match=message):
        edit_pool(pool, sentences)
