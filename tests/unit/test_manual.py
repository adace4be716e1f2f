"""The manual's length, and that a test runs each code block of the README and the guides."""

import re

import pytest

from nova_vad.resources import ROOT
from support.guides import EXTERNAL_BLOCKS, GUIDES, read_blocks

MAX_WORD_COUNT = 18_000


def test_the_handwritten_docs_are_short():
    paths = [ROOT / name for name in ("README.md", "CONTRIBUTING.md", "config/README.md")]
    paths += [path for path in ROOT.glob("docs/**/*.md") if path.parent.name != "reference"]
    assert sum(len(path.read_text("utf-8").split()) for path in paths) < MAX_WORD_COUNT


@pytest.mark.parametrize("page", GUIDES)
def test_each_guide_has_a_test(page):
    source = (ROOT / "tests/system/test_guides.py").read_text()
    assert re.search(rf'run_guide\(\s*"{re.escape(page)}"', source)


@pytest.mark.parametrize("page", GUIDES)
def test_each_code_block_is_parsed_and_runnable(page):
    blocks = read_blocks(page)
    assert len(re.findall("```|~~~", (ROOT / page).read_text("utf-8"))) == 2 * len(blocks)
    assert all(block.file_name or block.language in ("sh", "python") for block in blocks)


@pytest.mark.parametrize(("text", "test_path"), EXTERNAL_BLOCKS.items())
def test_each_external_block_is_read_by_its_test(text, test_path):
    (page,) = (page for page in GUIDES for block in read_blocks(page) if text in block.text)
    call = rf'read_block\(\s*"{re.escape(page)}",\s*"{re.escape(text)}"'
    assert re.search(call, (ROOT / test_path).read_text())
