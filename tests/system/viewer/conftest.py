import shutil
from dataclasses import replace

import pytest
from playwright.sync_api import expect, sync_playwright

from support.browsers import QUIET_FLAGS, make_numbered_frames
from support.camera_reports import write_recording
from support.reports import SyntheticRun, make_curve, make_indexed_video
from support.videos import write_video

LOCAL_URL_PREFIXES = ("file:", "data:", "blob:", "http://127.0.0.1:")
expect.set_options(timeout=10_000)


@pytest.fixture(scope="package")
def browser():
    executable = shutil.which("chromium") or shutil.which("chromium-browser")
    if not executable:
        pytest.skip("needs chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=executable, args=QUIET_FLAGS)


def open_checked_page(browser, **options):
    """Fails the test on any error in a script and on any request that leaves this machine."""
    page, errors = browser.new_page(**options), []

    def record_console_error(message):
        if message.type == "error" and "Failed to load resource" not in message.text:
            errors.append(message.text)

    page.set_default_timeout(15_000)
    page.on("console", record_console_error)
    page.on("pageerror", lambda error: errors.append(str(error)))
    page.on(
        "request",
        lambda request: request.url.startswith(LOCAL_URL_PREFIXES) or errors.append(request.url),
    )
    yield page
    page.close()
    assert errors == []


@pytest.fixture
def page(browser):
    viewport = {"width": 1366, "height": 768}
    yield from open_checked_page(browser, viewport=viewport, timezone_id="America/New_York")


@pytest.fixture
def phone(browser):
    viewport = {"width": 360, "height": 640}
    yield from open_checked_page(browser, viewport=viewport, has_touch=True, is_mobile=True)


@pytest.fixture(scope="package")
def clip(tmp_path_factory):
    return make_indexed_video(
        write_video(tmp_path_factory.mktemp("v") / "clip.mp4", make_numbered_frames(120), 10)
    )


@pytest.fixture(scope="package")
def report(tmp_path_factory, clip):
    """Two banks on three labelled videos. Both banks misplace the anomaly of `low`."""
    directory, names = tmp_path_factory.mktemp("run"), ["high", "low", "a-long-name" * 8]
    labels = directory / "labels.txt"
    labels.write_text(f"high Arson 30 59\nlow Arson 0 9\n{names[2]} Normal -1 -1\n")
    intervals = {
        "main": [[(5, 9, 0.2), (30, 59, 0.3), (43, 43, 0.5)], [(70, 90, 0.2)], []],
        "tiny": [[(30, 59, 0.4)], [(100, 110, 0.7)], []],
    }
    curves = {
        bank: {
            name: make_curve(120, *video_intervals)
            for name, video_intervals in zip(names, bank_intervals, strict=True)
        }
        for bank, bank_intervals in intervals.items()
    }
    videos = [replace(clip, name=name) for name in names]
    run = SyntheticRun(directory, videos, curves, dataset={"annotations": labels})
    return run.write_page()


@pytest.fixture(scope="package")
def camera_report(tmp_path_factory):
    """An event that peaks in gate/c after starting in gate/a, and one in gate/d."""
    directory = tmp_path_factory.mktemp("camera")
    recording = write_recording(directory)
    labels = directory / "labels.txt"
    normal_rows = [f"gate/{name} Normal -1 -1\n" for name in ("a", "b", "copy", "c")]
    labels.write_text("".join(normal_rows) + "gate/d Arson 0 14\n")
    curve = make_curve(90, (15, 55, 0.3), (53, 53, 0.4), (70, 80, 0.5))
    curves = {"mine": {recording.name: curve}}
    dataset = {"annotations": labels}
    return SyntheticRun(directory / "out", [recording], curves, dataset=dataset).write_page()
