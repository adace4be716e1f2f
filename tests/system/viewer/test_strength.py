"""The page shows why an event was raised and named."""

import json
import re
from dataclasses import replace

import numpy as np
import pytest
from playwright.sync_api import expect

from nova_vad.scoring.sample_scores import write_sample_scores
from support.reports import SyntheticRun, make_curve, make_sample_scores

pytestmark = pytest.mark.system

POOLS = {name: ["One.", "Two."] for name in ("Arson", "Burglary", "Fighting", "Robbery")}
CURVE = make_curve(120, (48, 95, 0.3))


def make_run(directory, clip, **events):
    """Arson fits best, while Robbery has the highest score."""
    run = SyntheticRun(directory, [clip], {"mine": {"clip": CURVE}}, POOLS, events=events)
    by_category = np.outer(CURVE[::16], [0.1, 0.5, 0.2, 1])
    samples = replace(make_sample_scores(CURVE, 4), by_category=by_category)
    write_sample_scores(run.sample_score_paths[0], [("clip", samples)])
    return run


@pytest.fixture(scope="module")
def default_run(tmp_path_factory, clip):
    run = make_run(tmp_path_factory.mktemp("default"), clip)
    run.write_page()
    return run


def test_the_strength_is_drawn_against_the_limit_above_the_score(page, default_run):
    page.goto(f"{default_run.layout.page.as_uri()}#video=clip&t=6.4")
    [event] = default_run.detect_events().events
    expect(page.locator(".chart .name")).to_have_text(["Strength", "Score"])
    readout = f"0:06.4 · strength {event.strength:.2f} · score 0.300"
    expect(page.locator("#readout")).to_have_text(readout)
    expect(page.locator("#events .height")).to_have_text(f"{event.strength:.2f}")
    curve, level = (
        page.locator(f"[data-name=Strength] {part}").evaluate("(path) => path.getBBox().y")
        for part in (".curve", ".level")
    )
    assert (1 - curve) / (1 - level) == pytest.approx(event.strength / 1.35, rel=0.01)
    expect(page.locator("#descriptions")).to_contain_text("Where it reaches the limit")
    expect(page.locator("#descriptions")).to_contain_text("Score ranks frames for AUC")


def test_with_a_threshold_the_score_is_the_primary_curve(page, report):
    page.goto(report.as_uri())
    expect(page.locator(".chart .name")).to_have_text(["Score"])
    expect(page.locator(".level-label")).to_have_text("threshold 0.1")


def test_the_measure_that_names_an_event_is_separate_from_the_score(page, default_run):
    page.goto(f"{default_run.layout.page.as_uri()}#video=clip&t=6")
    expect(page.locator("#events .category")).to_have_text("Arson")
    expect(page.locator("#events .runners-up")).to_have_text("or Burglary, Fighting")
    expect(page.locator("#events .score-category")).to_contain_text("Robbery sets its peak score")
    expect(page.locator("#measure :checked")).to_contain_text("names the event")
    expect(page.locator("#lanes .name")).to_have_text(["Arson", "Burglary", "Fighting"])
    page.get_by_label("Measure of the categories").select_option("score")
    page.get_by_label("More").check()
    expect(page.locator("#lanes .name")).to_have_text(["Robbery", "Burglary", "Fighting", "Arson"])
    expect(page.locator("#lanes .value")).to_have_text(["0.300", "0.150", "0.060", "0.030"])


def test_a_default_limit_has_a_warning_and_lists_no_false_alarm_rate(page, default_run):
    page.goto(default_run.layout.page.as_uri())
    expect(page.locator("#warning")).to_contain_text("not calibrated")
    expect(page.locator(".uncalibrated .level-label")).to_have_text("limit 1.35, not calibrated")
    expect(page.locator("#settings")).to_contain_text("The limit 1.35 is the default.")
    expect(page.locator("#settings")).not_to_contain_text("false_alarms_per_hour")


def test_a_given_limit_has_no_warning(page, tmp_path, clip):
    page.goto(make_run(tmp_path, clip, limit=2).write_page().as_uri())
    expect(page.locator(".level-label").first).to_have_text("limit 2")
    expect(page.locator("#warning")).to_be_hidden()


def test_the_readout_follows_the_pointer(page, default_run):
    page.goto(default_run.layout.page.as_uri())
    page.get_by_role("slider").hover()
    expect(page.locator("#readout")).to_contain_text("0:06.0")


def test_the_scripts_run_on_the_data_of_an_earlier_version(page, default_run, tmp_path):
    def remove_new_keys(match):
        data = json.loads(match[2])
        for detail in data if match[1] == "details" else []:
            del detail["strength"], detail["fits"], detail["fitRange"]
        for bank in data["banks"] if match[1] == "data" else []:
            del bank["source"], bank["videos"][0]["strength"], bank["videos"][0]["events"][0][-1]
        return f'id="{match[1]}">{json.dumps(data)}'

    text = re.sub(
        r'id="(data|details)">([^<]*)', remove_new_keys, default_run.layout.page.read_text()
    )
    text = text.replace("</noscript>", '</noscript><div id="timeline">earlier markup</div>')
    (tmp_path / "index.html").write_text(text)
    page.goto(f"{(tmp_path / 'index.html').as_uri()}#video=clip&t=6")
    expect(page.locator("#readout")).to_have_text("0:06.0 · score 0.300")
    expect(page.locator("#descriptions")).to_contain_text("Run again to see the strength")
    expect(page.locator("#lanes .name").first).to_have_text("Robbery")
    expect(page.get_by_text("earlier markup")).to_have_count(0)
