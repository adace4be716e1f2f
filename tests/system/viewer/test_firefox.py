"""Playback and seeking in Firefox."""

import shutil

import pytest

from support.browsers import IS_LOADED, Firefox, serve_without_ranges

pytestmark = pytest.mark.system


@pytest.fixture(scope="module")
def firefox():
    executable = shutil.which("firefox-esr") or shutil.which("firefox")
    if not executable or not shutil.which("geckodriver"):
        pytest.skip("needs firefox and geckodriver on PATH")
    browser = Firefox(executable)
    yield browser
    browser.close()


@pytest.fixture(params=["from disk", "without ranges"])
def address(request, report):
    with serve_without_ranges(report.parent) as served:
        yield report.as_uri() if request.param == "from disk" else f"{served}/index.html"


def test_links_events_and_the_curve_seek_and_play(firefox, address):
    firefox.send("/url", {"url": f"{address}#video=high&t=8.05"})
    firefox.wait_until(f"{IS_LOADED} && document.querySelectorAll('canvas.drawn').length == 2")
    firefox.evaluate("Object.assign(player, {controls: false}).style.objectFit = 'fill'")
    assert firefox.read_frame_number("#player") == 80
    assert firefox.read_frame_number("#events li + li canvas") == 43

    firefox.click("#timeline")
    firefox.wait_until(f"{IS_LOADED} && Math.abs(player.currentTime - 6) < 0.05")
    assert firefox.read_frame_number("#player") in (59, 60)

    firefox.evaluate("player.onseeked = () => (player.dataset.sought = player.currentTime)")
    firefox.click("#events li + li button")
    firefox.wait_until("player.dataset.sought && !player.paused && player.currentTime > 4.6")
    assert float(firefox.evaluate("player.dataset.sought")) == pytest.approx(3.3, abs=0.25)
    firefox.wait_until("timeline.getAttribute('aria-valuenow') > 4.6")

    firefox.click("[title=low]")
    firefox.send("/back", {})
    firefox.wait_until("document.getElementById('name').textContent == 'high'")


def test_playback_continues_across_the_files_of_a_recording(firefox, camera_report):
    firefox.send("/url", {"url": f"{camera_report.as_uri()}#video=gate/b&t=1.5"})
    firefox.click("#play")
    firefox.wait_until("document.getElementById('file-name').title == 'gate/d.mp4'")
    firefox.wait_until("!player.paused && player.currentTime > 0.2")
    assert firefox.evaluate("document.getElementById('standby').played.start(0)") > 0.99
