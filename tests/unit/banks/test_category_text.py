import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nova_vad.banks.editing import write_categories
from nova_vad.banks.pools import normalize_categories, parse_categories
from nova_vad.banks.yaml_source import normalize_text
from nova_vad.errors import NovaError

FIRST = """\
    Fire:  # hot
        anomaly:
        - flames  # good
        normal: [a lamp]
        confusing_actions: [grilling]
        # inside
"""
HEADING = "\n    # about floods\n"
SECOND = """\
    'Flood':
        anomaly:
        - water rises
        normal:
        - light rain
"""
HEAD, TAIL = "# mine\ncategories:\n", "\n# the end\nfootage: CCTV\n"
TEXT = HEAD + FIRST + HEADING + SECOND + TAIL
FIRE, FLOOD = (parse_categories(TEXT)[name] for name in ("Fire", "Flood"))
THEFT = {"anomaly": ["a bag is snatched"], "normal": ["a sign reads: open"]}
JSON_BANK = {"categories": {"Fire": FIRE, "Flood": FLOOD}}
LAYOUTS = [
    TEXT,
    HEAD + FIRST + SECOND.rstrip(),
    "\ufeff" + TEXT.replace("\n", "\r\n"),
    json.dumps(JSON_BANK),
    json.dumps(JSON_BANK, indent=2),
    "categories:\n  Fire: {anomaly: [flames], normal: [a lamp]}\n"
    "  Flood: {anomaly: [water rises], normal: [light rain]}\n",
]
NAMES = st.sampled_from(["Fire", "Flood", "null", "007"]) | st.text(
    "ab :#-'\"[]{},&*é", min_size=1
).map(lambda name: " ".join(name.split())).filter(bool)


def test_renaming_changes_only_the_key():
    edited_text = write_categories(TEXT, {"Blaze": FIRE, "It's wet": FLOOD})
    assert edited_text == TEXT.replace("Fire", "Blaze").replace("'Flood'", "'It''s wet'")


def test_a_renamed_and_edited_category_retains_its_comments():
    edited_text = write_categories(TEXT, {"Blaze": FIRE | {"anomaly": ["smoke"]}, "Flood": FLOOD})
    assert edited_text == TEXT.replace("Fire", "Blaze").replace("flames", "smoke")


@pytest.mark.parametrize(
    ("categories", "removed_text"), [({"Flood": FLOOD}, FIRST), ({"Fire": FIRE}, SECOND)]
)
def test_removing_deletes_only_the_lines_of_the_category(categories, removed_text):
    assert write_categories(TEXT, categories) == TEXT.replace(removed_text, "")


def test_a_new_category_is_indented_like_the_last():
    added_text = (
        "    Theft:\n        anomaly:\n        - a bag is snatched\n"
        '        normal:\n        - "a sign reads: open"\n'
    )
    edited_text = write_categories(TEXT, {"Fire": FIRE, "Flood": FLOOD, "Theft": THEFT})
    assert edited_text == TEXT.replace(SECOND, SECOND + added_text)


def test_json_stays_json():
    categories = {"Wet": FLOOD, "Theft": THEFT}
    edited_text = write_categories(json.dumps(JSON_BANK, indent=2), categories)
    assert json.loads(edited_text) == {"categories": categories}


@settings(max_examples=200)
@given(
    st.sampled_from(LAYOUTS),
    st.dictionaries(NAMES, st.sampled_from([FIRE, FLOOD, THEFT]), min_size=1, max_size=3),
)
def test_any_categories_can_be_written_into_any_layout(text, categories):
    assert parse_categories(
        normalize_text(write_categories(text, categories))
    ) == normalize_categories(categories)


def test_removing_an_anchor_that_is_in_use_is_rejected():
    text = "categories:\n  A:\n    anomaly: [a]\n    normal: &calm [n]\n"
    text += "  B:\n    anomaly: [b]\n    normal: *calm\n"
    with pytest.raises(NovaError, match="anchor is still used"):
        write_categories(text, {"B": parse_categories(text)["B"]})
