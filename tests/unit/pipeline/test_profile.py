"""Whether the default profile runs short stages as threads."""

from pathlib import Path

import pytest

from nova_vad.pipeline.profile import can_share_process
from nova_vad.resources import CONFIG, SNAKEFILE

STARTER = (CONFIG / "starter/Snakefile").read_text()
SHADOW_RULE = 'rule a:\n    shadow: "minimal"\n'


@pytest.mark.parametrize(
    ("files", "arguments", "expected"),
    [
        ({}, ["-s", str(SNAKEFILE)], True),
        ({"Snakefile": STARTER}, ["--cores", "2"], True),
        ({"Snakefile": STARTER + 'include: "a/b.smk"  # mine', "a/b.smk": ""}, [], True),
        ({"Snakefile": STARTER + SHADOW_RULE}, [], False),
        ({"Snakefile": STARTER + 'include: "a/b.smk"', "a/b.smk": SHADOW_RULE}, [], False),
        ({"Snakefile": STARTER + "include: find_rules()"}, [], False),
        ({"Snakefile": 'module m:\n    snakefile:\n        "https://host/Snakefile"'}, [], False),
        ({"Snakefile": STARTER, "other.smk": SHADOW_RULE}, ["--snakefile=other.smk"], False),
    ],
)
def test_threads_are_used_only_if_no_rule_can_have_a_shadow_directory(
    tmp_path, monkeypatch, files, arguments, expected
):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("sys.argv", ["snakemake", *arguments])
    for name, text in files.items():
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(text)
    assert can_share_process() == expected
