"""A method of the user is drawn beside NOVA."""

import pytest
from playwright.sync_api import expect

from nova_vad.results.layout import VIDEOS
from nova_vad.scoring.score_file import write_scores
from nova_vad.utils.files import write_text
from support.reports import SyntheticRun, make_curve

pytestmark = pytest.mark.system


@pytest.fixture(scope="module")
def page_url(tmp_path_factory, clip):
    """The method `theirs` has negative scores, and no threshold."""
    curves = {"mine": {"clip": make_curve(120, (48, 95, 0.3))}}
    methods = {"theirs": {"scores": "theirs.npz"}}
    run = SyntheticRun(tmp_path_factory.mktemp("run"), [clip], curves, events={}, methods=methods)
    their_curve = make_curve(120, (10, 20, -2), floor=-5)
    write_scores(run.layout.get_scores("mine+theirs"), {"clip": their_curve})
    write_text(run.layout.work.get_source_digest(VIDEOS, "mine+theirs"), "digest")
    return run.write_page().as_uri()


def test_a_methods_curve_is_drawn_below_novas(page, page_url):
    page.goto(f"{page_url}#video=clip&t=1.5")
    names = ["Strength", "Score of NOVA", "Score of theirs"]
    expect(page.locator(".chart .name")).to_have_text(names)
    expect(page.locator("#readout")).to_contain_text("score 0.010 · theirs -2.000")


def test_a_selected_method_without_a_threshold_shows_its_highest_moments(page, page_url):
    page.goto(f"{page_url}#video=clip&t=6.4")
    page.select_option("#bank", "mine+theirs")
    expect(page.locator(".chart .name")).to_have_text(["Score of theirs", "Score of NOVA"])
    expect(page.locator("#readout")).to_contain_text("score -5.000 · NOVA 0.300")
    expect(page.locator("#warning")).to_contain_text("its events need a threshold")
    expect(page.locator("#events .height").first).to_have_text("-2.000")
    box = page.locator("#ranking path").evaluate("(path) => path.getBBox().height")
    assert box == pytest.approx(1, abs=0.01)
