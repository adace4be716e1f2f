"""The Explain panel of `nova-vad serve`."""

import pytest
from playwright.sync_api import expect

from nova_vad.results.results import open_results
from nova_vad.server.listening import run_server
from nova_vad.server.state import ServerState
from support.project import Project

pytestmark = pytest.mark.system


def test_a_click_on_an_event_explains_it_at_its_peak(page, tmp_path, tiny_model):
    project = Project(tmp_path, tiny_model)
    project.config["events"] = {"threshold": 1e-9}
    project.run()
    results = open_results(project.results)
    explanation = results.explain("fight")
    event = explanation["event"]
    with run_server(ServerState(project.results), 0) as address:
        page.goto(f"{address}#video=fight")
        expect(page.locator("#player")).to_have_js_property("readyState", 4)
        page.evaluate("player.playbackRate = 0")
        page.locator("#events li > button").click()
        expect(page.locator("#moment")).to_contain_text(f"frame {explanation['frame']}")
        expect(page.locator("#verdict-title")).to_contain_text(f"In the event {event['category']}")
        expect(page.locator("#verdict")).to_have_text(explanation["verdict"])
        expect(page.locator("#naming-sentences .text")).to_have_text(event["sentences"])
        for role, category in {
            "sets the score": explanation["categories"][0]["category"],
            "fits best": explanation["best_fit"],
        }.items():
            row = page.locator("#reasons details[open]", has_text=role)
            expect(row.locator(".name")).to_have_text(category)
        page.locator("#naming-sentences button").first.click()
        expect(page.locator("#sentences textarea:focus")).to_have_value(event["sentences"][0])
