from pathlib import Path

import pytest

from nova_vad.errors import NovaError
from nova_vad.limits import MAX_TEXT_FILE_BYTES
from nova_vad.settings import Settings
from nova_vad.utils.yaml_files import read_yaml, validate


@pytest.fixture
def read(tmp_path):
    def read_text(text, encoding="utf-8"):
        (tmp_path / "file.yaml").write_bytes(text.encode(encoding))
        return read_yaml(tmp_path / "file.yaml")

    return read_text


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("store: /lab/emb #1 of 2", {"store": "/lab/emb"}),
        ("model: X #small", {"model": "X"}),
        ("\ufeffa:\r\n  - b: é\r\n", {"a": [{"b": "é"}]}),
        (
            "2024: {null: [007, 2024-01-31, True, ~]}",
            {"2024": {"null": ["007", "2024-01-31", True, None]}},
        ),
        ("a: &x {b: c}\nd: {<<: *x, b: e}", {"a": {"b": "c"}, "d": {"b": "e"}}),
    ],
)
def test_config_is_standard_yaml_with_numbers_as_text(read, text, value):
    assert read(text) == value


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a: 1\nb: 2\na: 3", "line 3: the key `a` is already on line 1"),
        ("a: b: c", "line 1: .*quotes"),
        ("a:\n\t- b", "line 2: .*tabs"),
        pytest.param("[" * 100, "limit is 20 levels", id="deep"),
    ],
)
def test_syntax_error_names_the_line(read, text, message):
    with pytest.raises(NovaError, match=message):
        read(text)


def test_utf16_file_is_rejected(read):
    with pytest.raises(NovaError, match="Save it again as UTF-8"):
        read("a: é", "utf-16")


def test_oversized_file_is_rejected(read):
    with pytest.raises(NovaError, match="larger than the limit"):
        read(" " * (MAX_TEXT_FILE_BYTES + 1))


def test_missing_file_is_named(tmp_path):
    with pytest.raises(NovaError, match=r"absent.yaml: No such file"):
        read_yaml(tmp_path / "absent.yaml")


def test_validation_converts_numbers_and_paths(read):
    text = "method: {temperature: 1e-2, visual_anchor: no}\ndatasets:\n  007:\n    videos: ~/v"
    settings = validate(Settings, read(text), "The config")
    assert (settings.method.temperature, settings.method.visual_anchor) == (0.01, False)
    assert settings.datasets["007"].videos == (Path.home() / "v",)


def test_error_names_every_invalid_key():
    config = {"method": {"stride": "often"}, "datasets": {"a": {"video": "v"}}, "zzz": 1}
    with pytest.raises(NovaError, match="The config is not valid") as error_info:
        validate(Settings, config, "The config")
    for part in (
        "method.stride: input should be a valid integer",
        "found 'often'",
        "datasets.a.video: unknown key; did you mean `videos`?",
        "zzz: unknown key; the keys here are results,",
    ):
        assert part in str(error_info.value)
