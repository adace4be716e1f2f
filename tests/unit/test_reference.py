"""The generator of docs/reference/, and the texts that it needs."""

import sys

import pytest

from nova_vad.settings import Settings
from tools.reference import cli, config, python
from tools.reference.__main__ import main
from tools.reference.markdown import escape_text, render_table


def run_generator(monkeypatch, *arguments):
    monkeypatch.setattr(sys, "argv", ["reference", *map(str, arguments)])
    main()


def test_every_command_and_parameter_has_help():
    assert [
        f"{context.command_path}: {item.name}"
        for context in cli.list_commands(cli.create_root_context())
        for item in [context.command, *context.command.params]
        if not (item.help or item.hidden)
    ] == []


def test_every_config_key_has_a_description():
    sections = {"": Settings.model_json_schema()} | config.list_sections()
    assert [
        f"{name}.{key}"
        for name, section in sections.items()
        for key, field in section["properties"].items()
        if not config.get_description(field)
    ] == []


def test_every_public_member_has_a_docstring():
    assert [
        f"{item.__name__} {name}"
        for item in python.list_api()
        for name, member in ({"": item} | python.list_members(item)).items()
        if not member.__doc__
    ] == []


@pytest.mark.parametrize(
    ("page", "expected"),
    [
        (cli, "\n## `store prune`\n"),
        (cli, "| `--unlisted <error,normal>` |"),
        (config, "| `top_share` | number, > 0, ≤ 1 | `0.5` |"),
        (config, "| `shards` | integer, 1 to 10000 |  |"),
        (config, "| `datasets` | name → [section](#datasets) | required |"),
        (python, "nova_vad.detect(\n    paths: "),
        (python, "    model: str = 'PE-Core-L-14-336',\n"),
        (python, "\n### `Results.rescore`\n"),
    ],
)
def test_a_page_shows_what_the_code_declares(page, expected):
    assert expected in "\n".join(page.render_page())


def test_the_check_names_an_outdated_page_and_leaves_it(tmp_path, monkeypatch):
    run_generator(monkeypatch, tmp_path)
    run_generator(monkeypatch, tmp_path, "--check")
    (tmp_path / "config.md").write_text("old")
    with pytest.raises(SystemExit, match=r"config\.md is outdated\. Run `make reference`"):
        run_generator(monkeypatch, tmp_path, "--check")
    assert (tmp_path / "config.md").read_text() == "old"


def test_plain_text_is_escaped_outside_code_spans():
    text = "results/<dataset>, *.mp4, _x264, a_b, x<=1, --out and `<a> * --b`"
    expected = r"results/&lt;dataset>, \*.mp4, \_x264, a_b, x<=1, `--out` and `<a> * --b`"
    assert escape_text(text) == expected


def test_a_table_cell_stays_in_its_row_and_column():
    assert render_table(["A"], [["x |\n  y"]]) == "| A |\n| --- |\n| x \\| y |"
