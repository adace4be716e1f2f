"""The command `watch` gives the events of the command `detect`, across kills and disconnections."""

import json
import shutil
import signal
import subprocess
import sys
from contextlib import ExitStack, contextmanager

import pytest

from support.commands import run_cli
from support.rtsp import PASSWORD, rtsp_server, wait_until  # noqa: F401
from support.videos import write_video
from support.watching import (
    FPS,
    LIMIT,
    approximate_record,
    make_frames,
    read_records,
    write_bank,
    write_segments,
)

pytestmark = pytest.mark.system


@pytest.fixture
def options(tmp_path, tiny_model):
    write_bank(tmp_path)
    options = ["--model", tiny_model, "--fast", "--bank", "bank.yaml", "--store", "store"]
    return [*options, "--limit", str(LIMIT), "--timezone", "Europe/Berlin"]


@contextmanager
def start_watch(directory, *arguments):
    """Yield the process once it watches. Its output is appended to watch.log."""
    command = [sys.executable, "-m", "nova_vad", "watch", "--out", "out", *arguments]
    with (directory / "watch.log").open("a+") as log:
        process = subprocess.Popen(command, cwd=directory, stdout=log, stderr=log)
        start = log.tell()
        try:
            wait_until(
                lambda: process.poll() is not None or "Watching" in read_log(directory, start)
            )
            assert process.poll() is None, read_log(directory)
            yield process
        finally:
            process.kill()
            process.wait()
    assert "Traceback" not in read_log(directory)


def read_log(directory, start=0):
    return (directory / "watch.log").read_text()[start:]


def wait_for_records(directory, count):
    wait_until(lambda: len(read_records(directory / "out")) >= count)


def wait_for_entries(directory, source):
    """Wait until each file of `source` is in the store."""
    wait_until(lambda: len([*directory.glob("store/*.h5")]) == len([*source.rglob("*.mp4")]))


def assert_detect_agrees(directory, source, options, event_count):
    """`detect` must find the logged events, in entries that are all in the store."""
    entries = sorted((directory / "store").glob("*.h5"))
    process = run_cli(directory, "detect", source, "--out", "found", "--json", *options)
    expected = json.loads(process.stdout)
    assert sorted((directory / "store").glob("*.h5")) == entries
    assert len(expected) == event_count
    records = read_records(directory / "out")
    assert [(record["event_id"], record["status"]) for record in records] == [
        (event["event_id"], status) for event in expected for status in ("raised", "ended")
    ]
    for record, event in zip(records[1::2], expected, strict=True):
        assert {key: record[key] for key in event} == approximate_record(event)


def test_directory_gives_the_events_of_detect_across_a_kill(tmp_path, options):
    segments = write_segments(tmp_path / "all", 80, [(21, 27), (42, 58)])
    (camera := tmp_path / "door").mkdir()
    arguments = ["door", *options, "--on-event", "cat >> received.jsonl"]
    with start_watch(tmp_path, *arguments):
        for path in segments[:6]:
            shutil.copy(path, camera)
        wait_for_records(tmp_path, 3)  # the second event is open
    for path in segments[6:]:
        shutil.copy(path, camera)
    with start_watch(tmp_path, *arguments) as process:
        wait_for_records(tmp_path, 4)
        wait_for_entries(tmp_path, camera)
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 0
    assert_detect_agrees(tmp_path, "door", options, event_count=2)
    received_lines = (tmp_path / "received.jsonl").read_text().splitlines()
    assert set(received_lines) == set((tmp_path / "out/events.jsonl").read_text().splitlines())


def test_stream_gives_the_events_of_detect_across_a_disconnection_and_a_kill(
    tmp_path,
    options,
    rtsp_server,  # noqa: F811
):
    frames = make_frames(130, [(21, 27), (52, 58), (91, 97)])
    encoder_options = {"preset": "veryfast", "crf": "18", "g": str(FPS), "bf": "0"}
    video = write_video(tmp_path / "camera.mp4", frames, FPS, options=encoder_options)
    arguments = [f"door={rtsp_server.get_url('door')}", *options, "--segment-seconds", "5"]
    with ExitStack() as publishing:
        publisher = publishing.enter_context(rtsp_server.publish("door", video, speed=40))
        with start_watch(tmp_path, *arguments):
            publisher.send_until(36)
            rtsp_server.drop_readers()
            publisher.send_until(56)
            wait_for_records(tmp_path, 2)
        wait_until(lambda: not rtsp_server.list_readers())
        with start_watch(tmp_path, *arguments) as process:
            publisher.send_until()
            publishing.close()  # which completes the last segment
            wait_for_records(tmp_path, 6)
            wait_until(lambda: not any(tmp_path.glob("out/recordings/door/.partial/*")))
            wait_for_entries(tmp_path, tmp_path / "out/recordings")
            process.terminate()
            assert process.wait(60) == 0
    assert_detect_agrees(tmp_path, "out/recordings", options, event_count=3)
    outputs = [tmp_path / "watch.log", *(tmp_path / "out").rglob("*")]
    assert not any(PASSWORD.encode() in path.read_bytes() for path in outputs if path.is_file())
