import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nova_vad.banks.sentence_yaml import parse_sentence_yaml
from nova_vad.errors import NovaError
from nova_vad.utils.yaml_files import dump_yaml


def parse(text):
    return parse_sentence_yaml(text, "The bank")


@pytest.mark.parametrize(
    ("text", "value"),
    [
        (
            "No: [off, 007, 1.10, 12:30, 2024-01-01]",
            {"No": ["off", "007", "1.10", "12:30", "2024-01-01"]},
        ),
        ("null: true\nb:\nc: 'true'", {"null": True, "b": None, "c": "true"}),
        ("\ufeffa:\r\n  - é\r\n\t\r\n", {"a": ["é"]}),
        ("- A sign reads: stop.", ["A sign reads: stop."]),
        ("- Night: cam 2: a man runs", ["Night: cam 2: a man runs"]),
        ("- A sign reads:\n- b", ["A sign reads:", "b"]),
        ("- A sign reads: stop\n  right now", ["A sign reads: stop right now"]),
        ("[A sign reads: stop, b]", ["A sign reads: stop", "b"]),
        ("footage: CCTV: night", {"footage": "CCTV: night"}),
        ("- Camera #3 shows a man", ["Camera #3 shows a man"]),
        ("videos: ~/cam #2", {"videos": "~/cam #2"}),
        ("- A man runs  # too vague: fix", ["A man runs"]),
        ("- 'Press the # key' # quoted", ["Press the # key"]),
        (
            "a: 16 #frames\nb: two words # note\nc: # note\n  - d",
            {"a": "16", "b": "two words", "c": ["d"]},
        ),
        ("- a: 1\n  b: 2\n- {c: 3}", [{"a": "1", "b": "2"}, {"c": "3"}]),
        ("a: |\n  - b: c #1\n", {"a": "- b: c #1\n"}),
        (
            "a: &x {b: 1, c: 2}\nd:\n  <<: *x\n  c: 3",
            {"a": {"b": "1", "c": "2"}, "d": {"b": "1", "c": "3"}},
        ),
        ("---\na: b\n---\n", {"a": "b"}),
        ("a: {\n  b: 1, c: d\n}", {"a": {"b": "1", "c": "d"}}),
        ("- é é\n- [é: b, c]\n- 😀 a  # b", ["é é", ["é: b", "c"], "😀 a"]),
        ("- a: 1\n  # note\n\n  b: 2", [{"a": "1", "b": "2"}]),
        ("# nothing\n", None),
    ],
)
def test_unquoted_sentences_are_parsed(text, value):
    assert parse(text) == value


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a: 1\nb: 2\na: 3", "line 3: the key `a` is already on line 1"),
        ("a:\n\t- b", "line 2: .*tab"),
        ("a:\n  - b\n  \t- c", "line 3"),
        ("a:\n-\tb", "line 2: .*tab"),
        ("a:\n  - b\n   - c", "the `-` on line 3 is misaligned"),
        ("- A man presses the # key", "line 1: this `#` may be text or a comment"),
        ("- A wall tagged #riot", "text or a comment"),
        ("[room #3\n , b]", "text or a comment"),
        ('a:\n  - "Stop", he says', "line 2: .*quotes"),
        ("a: 'open\nb: c\n", "line 1: .*quotes"),
        ("include: *.mp4", "line 1: .*quotes"),
        ("include: *night", "undefined alias.*quotes"),
        ("a: !!python/name:len", "starts with `!`"),
        ("a: b\n---\nc: d", "line 2: expected a single document"),
        ("a: b\nc: \x07", r"line 2: .*U\+0007"),
        ("a: &a [*a]", "nested too deeply"),
        pytest.param("[" * 100, "nested too deeply", id="deep"),
        pytest.param("[" * 100_000, "nested too deeply|maximum nesting depth", id="very deep"),
        pytest.param(
            "k0: &k0 [x]\n" + "".join(f"k{i + 1}: &k{i + 1} [*k{i}]\n" for i in range(30)),
            "nested too deeply",
            id="deep through aliases",
        ),
        pytest.param(
            "k0: &k0 x\n" + "".join(f"k{i + 1}: &k{i + 1} [{f'*k{i},' * 9}]\n" for i in range(12)),
            "after alias expansion",
            id="wide through aliases",
        ),
    ],
)
def test_ambiguous_or_invalid_yaml_error_names_the_line(text, message):
    with pytest.raises(NovaError, match=message):
        parse(text)


PUNCTUATED_TEXT = st.text("ab1 :#-'\"[]{},&*!?|>~é", min_size=1).filter(
    lambda text: text.strip() == text
)


@given(st.dictionaries(PUNCTUATED_TEXT, st.lists(PUNCTUATED_TEXT) | PUNCTUATED_TEXT, min_size=1))
def test_dumped_values_round_trip(value):
    assert parse(dump_yaml(value)) == value
    assert parse(json.dumps(value, indent=1)) == value


@given(st.text("ab :#-'\"[]{},&*!?|<\n\t"))
def test_any_text_parses_or_raises_nova_error(text):
    try:
        value = parse(text)
    except NovaError as error:
        assert str(error).startswith("The bank, line ")
    else:
        assert json.loads(json.dumps(value)) == value
