import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nova_vad.banks.merging import merge_categories

FIRE = {"anomaly": ["flames", "smoke"], "normal": ["a lamp"]}
FLOOD = {"anomaly": ["water rises"], "normal": ["light rain"]}
BASE = {"Fire": FIRE, "Flood": FLOOD}
EDITED_FIRE = FIRE | {"anomaly": ["flames", "black smoke"]}
POOLS = st.lists(st.sampled_from("abcdefg"), max_size=6)


def merge_pools(*pools):
    """Merge the base, ours and theirs, in which commas separate the sentences."""
    versions = [pool.split(",") if isinstance(pool, str) else pool for pool in pools]
    merged, conflicts = merge_categories(
        *({"Fire": {"anomaly": sentences, "normal": ["calm"]}} for sentences in versions)
    )
    return merged["Fire"]["anomaly"], conflicts


@pytest.mark.parametrize(
    ("base", "ours", "theirs", "expected"),
    [
        ("a,b,c", "A,b,c", "a,B,c", "A,B,c"),
        ("a,b,c", "a,c", "a,b,C", "a,C"),
        ("a,b", "a,x,b", "a,b,y", "a,x,b,y"),
        ("a,b", "a,b,x", "a,b,y", "a,b,x,y"),
        ("a,b", "A,b,x", "A,b,x", "A,b,x"),
        ("a,b,c", "A,b,c", "b,c,a", "b,c,A"),
        ("a,b,c", "b,c", "b,c,a", "b,c"),
        ("a,a,b", "a,b", "a,a,B", "a,B"),
        ("a red car,a tall man", "a tall boy", "a tall man", "a tall boy"),
    ],
)
def test_edits_to_different_sentences_are_merged(base, ours, theirs, expected):
    assert merge_pools(base, ours, theirs) == (expected.split(","), [])


def test_two_edits_to_one_sentence_are_both_retained():
    merged, (conflict,) = merge_pools("a,old,c", "a,mine,c", "a,theirs,c")
    assert merged == ["a", "mine", "theirs", "c"]
    assert conflict.startswith("Fire, anomaly: “old” was changed both to “mine” and to “theirs”")


@pytest.mark.parametrize("versions", [("a,new,c", "a,c"), ("a,c", "a,new,c")])
def test_an_edit_takes_precedence_over_a_removal(versions):
    merged, (conflict,) = merge_pools("a,old,c", *versions)
    assert merged == ["a", "new", "c"] and "“old” was both removed and changed" in conflict


@settings(max_examples=500)
@given(POOLS, POOLS, POOLS)
def test_additions_and_removals_of_both_versions_are_applied(base, ours, theirs):
    base, ours, theirs = (list(dict.fromkeys(pool)) for pool in (base, ours, theirs))
    added = {*ours, *theirs} - set(base)
    retained = set(base) & set(ours) & set(theirs)
    assert sorted(merge_pools(base, ours, theirs)[0]) == sorted(added | retained)


@given(POOLS, POOLS)
def test_repeating_an_edit_has_no_effect(base, edited):
    assert merge_pools(base, edited, edited) == (edited, [])


@pytest.mark.parametrize("step", [1, -1])
def test_an_edit_follows_a_renamed_category(step):
    versions = [{"Blaze": FIRE, "Flood": FLOOD}, BASE | {"Fire": EDITED_FIRE}][::step]
    assert merge_categories(BASE, *versions) == ({"Blaze": EDITED_FIRE, "Flood": FLOOD}, [])


@pytest.mark.parametrize("step", [1, -1])
def test_an_edited_category_is_not_removed(step):
    versions = [{"Flood": FLOOD}, BASE | {"Fire": EDITED_FIRE}][::step]
    merged, (conflict,) = merge_categories(BASE, *versions)
    assert merged == BASE | {"Fire": EDITED_FIRE} and "“Fire” was both removed" in conflict


def test_two_new_names_of_a_category_conflict():
    merged, (conflict,) = merge_categories({"Fire": FIRE}, {"Blaze": FIRE}, {"Arson": FIRE})
    assert merged == {"Blaze": FIRE} and "both to “Blaze” and to “Arson”" in conflict


def test_a_category_that_both_added_has_the_sentences_of_both():
    merged, conflicts = merge_categories(BASE, BASE | {"New": FIRE}, BASE | {"New": FLOOD})
    assert set(merged["New"]["anomaly"]) == {"flames", "smoke", "water rises"} and not conflicts
