"""The events that an edit lost, gained and renamed, on the page and in `nova-vad serve`."""

import re
from copy import deepcopy
from dataclasses import replace

import pytest
from playwright.sync_api import expect

import nova_vad
from nova_vad.server.listening import run_server
from nova_vad.server.state import ServerState
from support.project import BANK, Project
from support.reports import POOLS, SyntheticRun, make_curve
from support.serving import open_editor

pytestmark = pytest.mark.system

MARKUP_NAME = "<b>street & co #1"
FLAT, HIT, ALARM = make_curve(120), make_curve(120, (30, 59, 0.5)), make_curve(120, (80, 99, 0.5))
BEFORE = {"crash": HIT, "fight": HIT, MARKUP_NAME: FLAT}
AFTER = {"crash": FLAT, "fight": HIT, MARKUP_NAME: ALARM}
LABELS = f"video,start_frame,end_frame\ncrash,30,59\nfight,30,59\n{MARKUP_NAME},,\n"


def write_page(directory, clip, curves_by_bank, labelled=True, **options):
    (directory / "labels.csv").write_text(LABELS)
    dataset = {"annotations": directory / "labels.csv"} if labelled else {}
    videos = [replace(clip, name=name) for name in BEFORE]
    run = SyntheticRun(directory, videos, curves_by_bank, dataset=dataset, **options)
    return run.write_page().as_uri()


def get_event_rows(page):
    return page.get_by_role("group", name="events lost, gained and renamed").locator("tbody tr")


def test_the_page_lists_each_event_with_its_label_and_links_to_it(page, tmp_path, clip):
    write_page(tmp_path, clip, {"mine": BEFORE})
    page.goto(write_page(tmp_path, clip, {"mine": AFTER}))
    expect(page.locator("#since")).to_contain_text("1 event lost, 1 gained; AUC")
    rows = get_event_rows(page)
    expect(rows).to_have_text(
        [re.compile("lost.*crash.*hits a labelled anomaly"), re.compile("gained.*false alarm")]
    )
    recall = page.locator("#changes tr", has_text="Event recall")
    expect(recall.locator("td")).to_have_text(["Event recall", "100.00", "50.00", "−50.00"])
    rows.last.get_by_role("link").click()
    expect(page.locator("#name")).to_have_text(MARKUP_NAME)
    expect(page.locator("#readout")).to_contain_text("0:08.0")


def test_a_renamed_event_is_listed_without_labels(phone, tmp_path, clip):
    write_page(tmp_path, clip, {"mine": BEFORE}, labelled=False)
    pools = {"Arson": POOLS["Fighting"]}
    phone.goto(write_page(tmp_path, clip, {"mine": BEFORE}, labelled=False, pools=pools))
    expect(phone.locator("#since")).to_contain_text("2 events renamed")
    expect(get_event_rows(phone).first.locator("td")).to_have_text(
        ["renamed", "crash", "0:03.0-0:06.0", "Fighting -> Arson"]
    )
    assert phone.evaluate("document.documentElement.scrollWidth") == 360


def test_side_by_side_an_event_links_to_the_bank_that_has_it(page, tmp_path, clip):
    page.goto(write_page(tmp_path, clip, {"mine": BEFORE, "theirs": AFTER}))
    for index, expected_bank in ((1, "theirs"), (0, "mine")):
        get_event_rows(page).nth(index).get_by_role("link").click()
        expect(page.locator("select#bank")).to_have_value(expected_bank)


@pytest.mark.parametrize(("events", "expected_count"), [({"threshold": 0.15}, 1), ({}, 0)])
def test_the_limits_table_names_the_other_scale_of_a_threshold(
    page, tmp_path, clip, events, expected_count
):
    page.goto(write_page(tmp_path, clip, {"mine": BEFORE}, events=events))
    caption = page.locator("#metrics summary", has_text="What each event limit finds")
    expect(caption).to_be_visible()
    note = caption.filter(has_text="threshold 0.15 on the score instead, which is on another scale")
    expect(note).to_have_count(expected_count)


@pytest.mark.parametrize("labelled", [True, False])
def test_serve_lists_and_links_the_events_that_an_edit_changed(
    page, tmp_path, tiny_model, monkeypatch, labelled
):
    project = Project(tmp_path, tiny_model)
    project.config["events"] = {"threshold": 1e-9}  # each video is one event
    # With equal anomaly pools, events take the name of the first category.
    pools = {"anomaly": ["two men trade punches"], "normal": ["a quiet street"]}
    bank = {"categories": {"Fighting": pools, "Arson": deepcopy(pools)}}
    project.write_yaml("bank.yaml", bank)
    if not labelled:
        del project.dataset["annotations"]
    # In this process, so that no job has to import torch.
    nova_vad.embed(tmp_path / "videos", model=tiny_model, store=project.store)
    nova_vad.Scorer(bank, model=tiny_model)
    project.run()
    monkeypatch.chdir(tmp_path)
    results = nova_vad.open_results(project.results)

    def renames_an_event(sentence):
        categories = bank["categories"] | {"Fighting": pools | {"anomaly": [sentence]}}
        return results.rescore({"categories": categories}).change_from(results)["events_renamed"]

    # The tiny model's weights are random, so the effect of a sentence cannot be predicted.
    candidates = (s for c in BANK["categories"].values() for pool in c.values() for s in pool)
    sentence = next(filter(renames_an_event, candidates))
    with run_server(ServerState(project.results), 0) as address:
        open_editor(page, address).first.fill(sentence)
        expect(page.locator("#interval")).to_contain_text(re.compile(r"\d events? renamed"))
        page.click("#change summary")
        expect(page.locator("#edits")).to_have_text(
            f"~ Fighting, anomaly: two men trade punches -> {sentence}"
        )
        link = page.locator("#changed-events a").last
        expect(link).to_contain_text("Fighting -> Arson")
        assert bool(re.search("false alarm|labelled anomaly", link.inner_text())) == labelled
        expect(page.locator("#metrics-now tr", has_text="Event recall")).to_have_count(
            int(labelled)
        )
        link.click()
        expect(page.locator("#name")).to_have_text(link.locator(".text").inner_text())
        expect(page).to_have_url(re.compile(r"t=0\.001"))
