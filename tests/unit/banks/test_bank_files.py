import pytest

from nova_vad.banks.bank import read_bank, validate_bank
from nova_vad.banks.domain import read_domain
from nova_vad.banks.publishing import get_edit_digest, publish_bank
from nova_vad.errors import NovaError
from nova_vad.limits import MAX_BANK_SENTENCES, MAX_CATEGORIES, MAX_SENTENCE_CHARACTERS

POOLS = "{anomaly: [a], normal: [b]}"


@pytest.fixture
def path(tmp_path):
    return tmp_path / "generated-1.yaml"


def test_unquoted_and_blank_items_are_read(path):
    path.write_text(
        "footage: CCTV\ncategories:\n  No:\n    anomaly:\n      - Cam #2:  a man falls\n      -\n"
        "    normal:\n    - 911\n    confusing_actions:\n"
    )
    assert read_bank(path).categories["No"].model_dump() == {
        "anomaly": ["Cam #2: a man falls"],
        "normal": ["911"],
        "confusing_actions": [],
    }


@pytest.mark.parametrize(
    ("categories", "message"),
    [
        ("{Fall: {anomaly: [a], normal: []}}", "categories.Fall.normal: this pool is empty"),
        ("{Fall: {anomaly: , normal: [b]}}", "categories.Fall.anomaly: this pool is empty"),
        ("{Fall: {anomaly: [a], Normals: [b]}}", "did you mean `normal`"),
        ("{Fall: {anomaly: a, normal: [b]}}", "Fall.anomaly: expected a list"),
        ("{Fall: {anomaly: [a, ' '], normal: [b]}}", r"anomaly \(item 2\): this is empty"),
        (f"{{Fall: {POOLS}, fall: {POOLS}}}", "`fall` is a duplicate"),
        ("{}", "at least one category"),
        ("[Fall]", "categories: expected `key: value` lines"),
    ],
)
def test_invalid_bank_error_names_the_key(path, categories, message):
    path.write_text(f"footage: CCTV\ncategories: {categories}")
    with pytest.raises(NovaError, match=message):
        read_bank(path)


@pytest.mark.parametrize(
    "categories",
    [
        ", ".join(f"c{number}: {POOLS}" for number in range(MAX_CATEGORIES + 1)),
        f"c: {{anomaly: [{'a,' * MAX_BANK_SENTENCES}], normal: [b]}}",
        f"c: {{anomaly: [{'a' * (MAX_SENTENCE_CHARACTERS + 1)}], normal: [b]}}",
    ],
    ids=["categories", "sentences", "characters"],
)
def test_bank_over_a_limit_is_rejected(path, categories):
    path.write_text(f"footage: CCTV\ncategories: {{{categories}}}")
    with pytest.raises(NovaError, match="the limit of"):
        read_bank(path)


def test_a_bank_can_be_a_dict_without_footage():
    bank = validate_bank({"categories": {"Fall": {"anomaly": ("a",), "normal": ["b"]}}})
    assert (bank.footage, bank.categories["Fall"].anomaly) == (None, ["a"])


@pytest.mark.parametrize(
    "values",
    [None, 3, "text", {1: 2}, {"categories": {1: []}}, {"categories": {"a": {"normal": 1}}}],
)
def test_invalid_dict_raises_nova_error(values):
    with pytest.raises(NovaError, match="The bank is not valid"):
        validate_bank(values)


def test_a_domain_needs_only_footage_and_categories(path):
    path.write_text("footage: CCTV\ncategories: [Fall, No]\nsubjects:\n")
    domain = read_domain(path)
    assert (domain.categories, domain.subjects, domain.examples.normal) == (["Fall", "No"], {}, [])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "footage: this key is required"),
        ("footage: x\ncategories: [Fall, Fall]", "`fall` is a duplicate"),
        ("footage: x\ncategories: [Fall]\nsubjects: {Fal: a man}", "`subjects` names Fal,"),
    ],
)
def test_invalid_domain_is_rejected(path, text, message):
    path.write_text(text)
    with pytest.raises(NovaError, match=message):
        read_domain(path)


def test_publishing_replaces_an_unedited_bank(path):
    assert get_edit_digest(path) is None
    assert publish_bank(path, "first")
    assert publish_bank(path, "second")
    assert (path.read_text(), get_edit_digest(path)) == ("second", None)


def test_restored_backup_counts_as_an_edit(path):
    publish_bank(path, "first")
    publish_bank(path, "second")
    path.write_text("first")
    assert get_edit_digest(path)
    assert not publish_bank(path, "third")
    assert path.read_text() == "first"


def test_preexisting_file_is_not_replaced(path):
    path.write_text("user text")
    assert not publish_bank(path, "generated")
    assert path.read_text() == "user text"
