"""Unsaved edits after a stopped server, a reload or a rerun."""

import signal
import subprocess
import sys
from contextlib import contextmanager
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from nova_vad.results.layout import ResultsLayout
from nova_vad.results.lock import acquire_lock
from nova_vad.server.listening import run_server
from nova_vad.server.state import ServerState
from support.serving import open_editor, run_project

pytestmark = pytest.mark.system


@contextmanager
def start_server_process(results):
    command = [sys.executable, "-m", "nova_vad", "serve", results, "--port", "0"]
    with subprocess.Popen(
        command,
        stdout=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL),  # despite nohup
    ) as process:
        try:
            yield process, process.stdout.readline().strip()
        finally:
            process.kill()


@pytest.fixture(autouse=True)
def accept_unload_warnings(page):
    page.on("dialog", lambda dialog: dialog.accept())


@pytest.mark.parametrize("signal_name", ["SIGTERM", "SIGHUP", "SIGKILL"])
def test_unsaved_edits_survive_a_signal(page, phone, results, signal_name):
    with start_server_process(results) as (process, address):
        fields = open_editor(page, address)
        with page.expect_response("**/api/edit*"):
            fields.first.fill("mine")
        process.send_signal(signal.Signals[signal_name])
        process.wait(60)
    with run_server(ServerState(results), 0) as address:
        expect(open_editor(phone, address).first).to_have_value("mine")  # no shared localStorage
        expect(phone.locator("#unsaved")).to_be_visible()


def test_text_typed_after_the_server_died_is_restored(page, results):
    with start_server_process(results) as (_, address):
        fields = open_editor(page, address)
    fields.first.fill("mine")
    expect(page.locator("#server-problem")).to_contain_text("keeps your latest edits")
    fields.last.fill("mine too")
    with run_server(ServerState(results), urlsplit(address).port) as new_address:
        open_editor(page, new_address)
        expect(fields.first).to_have_value("mine")
        expect(fields.last).to_have_value("mine too")


def test_unsent_text_survives_a_reload(page, fields):
    page.route("**/api/edit*", lambda route: route.abort())
    fields.first.fill("mine")
    page.reload()
    page.unroute_all()
    expect(open_editor(page).first).to_have_value("mine")


def test_an_edit_whose_reply_was_lost_is_not_applied_twice(page, fields):
    page.route("**/api/edit*", lambda route: (route.fetch(), route.abort()))
    fields.first.fill("mi")
    expect(page.locator("#server-problem")).to_be_visible()
    fields.first.fill("mine")
    page.reload()
    page.unroute_all(behavior="ignoreErrors")
    expect(open_editor(page).first).to_have_value("mine")
    expect(fields).to_have_count(3)


def test_a_reload_during_a_run_shows_the_previous_run(page, fields, results):
    layout = ResultsLayout(results)
    fields.first.fill("mine")
    with acquire_lock(layout, "another run"):
        layout.page.write_text("newer")
        layout.previews_manifest.unlink()
        expect(open_editor(page).first).to_have_value("mine")
        expect(page.locator("#run-notice")).to_contain_text("A run is in progress")


def test_a_reload_after_an_interrupted_run_names_the_cause(page, fields, results):
    ResultsLayout(results).work.manifest.unlink()
    expect(open_editor(page)).to_have_count(3)
    expect(page.locator("#run-notice")).to_contain_text("the run has not ended")


def test_edits_survive_the_recommended_rerun_with_a_copy(page, tmp_path, tiny_model, monkeypatch):
    project = run_project(tmp_path, tiny_model)
    monkeypatch.chdir(tmp_path)
    with run_server(ServerState(project.results), 0) as address:
        fields = open_editor(page, address)
        fields.first.fill("in a bank that the rerun drops")
        page.select_option("select#bank", "pedestrians")
        expect(page.locator("#file")).to_contain_text("saved as a copy")
        fields.first.fill("saved")
        page.click("#save")
        expect(page.locator("#file")).to_contain_text("pedestrians-edited.yaml. To use it")
        fields.last.fill("unsaved")
        category = page.input_value("#category")

        project.dataset["banks"] = ["pedestrians-edited.yaml"]
        project.run()
        expect(page.locator("#run-notice")).to_contain_text("Reload the page")
        open_editor(page)
        page.select_option("#category", category)
        expect(fields.last).to_have_value("unsaved")
        expect(fields.first).to_have_value("saved")
        page.locator("#other-drafts").get_by_text("Save a copy").click()
        expect(page.locator("#saved-other")).to_contain_text("bank-edited.yaml")
    assert "in a bank that the rerun drops" in (tmp_path / "bank-edited.yaml").read_text()
