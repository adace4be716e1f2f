"""What the page says about the run: its origin, problems, metrics, changes and figures."""

import re
from dataclasses import replace
from datetime import date
from pathlib import Path

import pytest
from PIL import Image
from playwright.sync_api import expect

from nova_vad.pipeline.experiment_plan import describe_experiment
from nova_vad.pipeline.experiment_stages import write_experiments_page
from nova_vad.report.page import write_page
from nova_vad.report.sections import Figure, Section, Table
from nova_vad.scoring.encoded_bank import write_encoded_bank
from nova_vad.utils.files import compute_digest, write_json
from support.reports import SyntheticRun, make_bank, make_curve

pytestmark = pytest.mark.system


def test_the_page_shows_its_provenance(page, tmp_path, clip):
    video = replace(clip, entry=Path(f"{'0' * 24}-{'0' * 16}-bf16-fast16x2.h5"))
    run = SyntheticRun(
        tmp_path, [video], {"mine": {"clip": make_curve(120)}}, llm={"model": "idle"}
    )
    text = "# <b>my notes</b>\nfootage: a yard"
    write_encoded_bank(run.bank_paths[0], replace(make_bank(), text=text))
    before = date.today()
    page.goto(run.write_page().as_uri())
    expect(page.locator("h1")).to_contain_text(re.compile(f"{before}|{date.today()}"))
    expect(page.locator("#settings")).to_contain_text("1 in bf16, fast mode")
    page.get_by_text("The bank mine as it was scored").click()
    expect(page.locator("#settings pre")).to_have_text(text, use_inner_text=True)
    expect(page.locator("#settings")).not_to_contain_text("idle")


def test_metrics_are_defined_with_their_chance_level(page, report):
    page.goto(report.as_uri())
    metrics = page.locator("#metrics")
    for text in ("Area under the ROC curve", "Average precision", "11.11 for AP", "Event recall"):
        expect(metrics).to_contain_text(text)
    page.get_by_text("What each event limit finds and costs with the bank tiny").click()
    expect(metrics.get_by_role("cell", name="1.35", exact=True)).to_be_visible()


def test_an_edit_is_shown_beside_the_previous_run(page, tmp_path, clip):
    (tmp_path / "labels.txt").write_text("video,start_frame,end_frame\none,30,59\ntwo,30,59\n")
    videos = [replace(clip, name=name) for name in ("one", "two")]
    for interval, threshold in [((0, 29, 0.4), 0.1), ((30, 59, 0.5), 0.2)]:
        curves = {"mine": dict.fromkeys(["one", "two"], make_curve(120, interval))}
        dataset, events = {"annotations": tmp_path / "labels.txt"}, {"threshold": threshold}
        run = SyntheticRun(tmp_path, videos, curves, dataset=dataset, events=events)
        path = run.write_page()
    page.goto(f"{path.as_uri()}#video=one&t=1")
    expect(page.locator("#readout")).to_have_text("0:01.0 · score 0.010 · was 0.400")
    expect(page.locator(".chart .previous")).to_be_visible()
    expect(page.locator("#since")).to_contain_text("AUC +66.67 [+66.67, +66.67], better")
    page.locator("#since").click()
    page.locator("#changes").get_by_role("link", name="two").last.click()
    expect(page.locator("#name")).to_have_text("two")


def test_unreadable_and_damaged_videos_are_named(page, tmp_path, clip):
    (tmp_path / "labels.txt").write_text("clip Arson 30 59\n<i>cut Normal -1 -1\n")
    dataset = {"annotations": tmp_path / "labels.txt"}
    run = SyntheticRun(tmp_path, [clip], {"mine": {"clip": make_curve(120)}}, dataset=dataset)
    problems = {"unreadable": {"<i>cut": "It ends early."}, "damaged": {"clip": ["Frames lost."]}}
    page.goto(run.write_page(**problems).as_uri())
    expect(page.get_by_text("<i>cut: It ends early.")).to_be_in_viewport()
    expect(page.locator("#damage")).to_contain_text("Frames lost.")
    expect(page.locator("#ranking .about")).to_have_text("Damaged · No event")
    expect(page.locator("#metrics")).to_contain_text("1 video cannot be read")


def test_video_level_labels_have_no_band(page, tmp_path, clip):
    curves = {"Arson/a": make_curve(120, (30, 50, 0.5)), "Normal/b": make_curve(120)}
    videos = [replace(clip, name=name) for name in curves]
    run = SyntheticRun(tmp_path, videos, {"mine": curves}, dataset={"labels_from_folders": True})
    page.goto(run.write_page().as_uri())
    expect(page.locator("#facts")).to_contain_text("labelled Arson")
    expect(page.locator("#truth")).to_be_hidden()
    expect(page.locator("#metrics th").last).to_have_text("Video-level AUC")
    expect(page.locator("#metrics td").last).to_contain_text("100.00")


@pytest.mark.parametrize(("device", "width"), [("page", 1100), ("phone", 820)])
def test_figures_are_legible_and_reserve_their_size(request, device, width, tmp_path):
    page = request.getfixturevalue(device)
    Image.new("RGB", (1400, 900)).save(tmp_path / "plot.png")
    table = Table("Modules", ["Variant"], [["NA + VNA + MAS"]])
    figures = [Figure.from_png("A plot", tmp_path / "plot.png")] * 2
    sections = [Section(title, [], [table], figures) for title in ("Ablation", "Main result")]
    write_page(tmp_path / "alone/experiments.html", "experiments.html", "mine", sections)
    (tmp_path / "plot.png").unlink()
    page.goto(f"{(tmp_path / 'alone/experiments.html').as_uri()}#main-result")
    expect(page.get_by_role("heading", name="Main result")).to_be_in_viewport()
    expect(page.locator("img").first).to_have_js_property("naturalWidth", 1400)
    expect(page.locator("img").first).to_have_attribute("height", "900")
    assert page.locator("img").first.bounding_box()["width"] == width
    expect(page.locator("#ablation dt")).to_have_text(["NA", "VNA", "MAS"])


def test_the_experiments_page_names_the_encoder(page, tmp_path, clip):
    (tmp_path / "labels.txt").write_text("clip Arson 30 59\n")
    (tmp_path / "mine.yaml").touch()
    run = SyntheticRun(
        tmp_path,
        [clip],
        {"mine": {"clip": make_curve(120)}},
        dataset={"annotations": tmp_path / "labels.txt", "banks": [tmp_path / "mine.yaml"]},
        encoder={"model": "ViT-B-32", "pretrained": "openai", "frames": "fast"},
    )
    key = compute_digest(describe_experiment(run.dataset, "ablation"))
    write_json(run.layout.work.get_section("ablation"), {"title": "Ablation", "key": key})
    write_experiments_page(run.dataset)
    page.goto(run.layout.experiments_page.as_uri())
    expect(page.locator("#encoder")).to_have_text("Encoder: ViT-B-32 openai, in fast mode.")
