"""The exports, read by FiftyOne and by Label Studio's SDK. `.ci/install-export-tools` has both."""

import json
import os
import socket
import subprocess
from pathlib import Path

import pytest

from nova_vad.report.fiftyone_dataset import export_fiftyone
from nova_vad.report.label_studio import export_label_studio
from support.exports import CATEGORIES, make_export_input, make_tool_input, read_numbers

pytestmark = pytest.mark.system


@pytest.fixture
def tools():
    if not (directory := os.environ.get("NOVA_VAD_TEST_EXPORT_TOOLS")):
        pytest.skip("run .ci/install-export-tools, and set NOVA_VAD_TEST_EXPORT_TOOLS")
    return Path(directory).absolute()


@pytest.fixture
def database_uri(tools, tmp_path):
    """FiftyOne's client waits for up to 30 s until the server has started."""
    with socket.create_server(("127.0.0.1", 0)) as probe_socket:
        port = probe_socket.getsockname()[1]
    (directory := tmp_path / "database").mkdir()
    options = f"--bind_ip 127.0.0.1 --port {port} --nounixsocket --wiredTigerCacheSizeGB 0.25"
    command = [tools / "conda/bin/mongod", "--dbpath", directory, *options.split()]
    with subprocess.Popen([*command, "--logpath", tmp_path / "mongod.log"]) as server:
        yield f"mongodb://127.0.0.1:{port}"
        server.kill()


def run_reader(tools, script_name, directory, names, **environment):
    process = subprocess.run(
        [tools / "venv/bin/python", Path(__file__).with_name(script_name), *names],
        cwd=directory,
        env={"HOME": str(directory), **environment},
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert process.returncode == 0, process.stderr
    return json.loads(process.stdout.splitlines()[-1])


def test_fiftyone_imports_the_events_as_clips_of_the_right_frames(tools, database_uri, tmp_path):
    export_input = make_tool_input(tmp_path / "videos")
    export_fiftyone(export_input, tmp_path / "export", events_only=False)
    (tmp_path / "export").rename(tmp_path / "moved")
    calm_input = make_export_input([export_input.files.files["calm"]], [])
    export_fiftyone(calm_input, tmp_path / "calm", events_only=False)
    export_fiftyone(calm_input, tmp_path / "empty", events_only=True)

    dataset, calm, empty = run_reader(
        tools,
        "read_with_fiftyone.py",
        tmp_path,
        ["moved", "calm", "empty"],
        FIFTYONE_DATABASE_URI=database_uri,
        FIFTYONE_DO_NOT_TRACK="true",
    )

    assert dataset["names"] == ["calm", "door/a", "door/b", "x & y #1.ü"]
    assert dataset["cameras"] == ["", "door", "door", ""]
    assert dataset["frame_counts"] == [10, 30, 30, 20]
    assert dataset["classes"] == {"events_bank": CATEGORIES, "events_v1_2_mine": CATEGORIES}
    spanning_id, other_id = (findings.events[0].event_id for findings in export_input.findings)
    assert [
        (label, event_id, read_numbers(path)[first - 1 : last])
        for clips in dataset["clips"].values()
        for label, event_id, (first, last), path in clips
    ] == [
        ("Fighting", spanning_id, list(range(25, 30))),
        ("Fighting", spanning_id, list(range(30, 35))),
        (CATEGORIES[1], other_id, list(range(12, 20))),
    ]
    assert [start_s for start_s, _ in dataset["timestamps"]] == pytest.approx([2.5, 0, 1.2], 0.06)
    assert dataset["undeclared_fields"] == []
    assert dataset["shuffled_count"] == dataset["edited_frame_count"] == 4
    assert (calm["names"], calm["clips"], empty["names"]) == (["calm"], {"events": []}, [])


def test_label_studio_accepts_the_config_the_tasks_and_the_predictions(tools, tmp_path):
    export_label_studio(make_tool_input(tmp_path / "videos"), tmp_path / "out", events_only=False)
    [result] = run_reader(tools, "read_with_label_studio.py", tmp_path, ["out"])
    assert result == {
        "labels": CATEGORIES,
        "valid_tasks": [True] * 4,
        "errors": [[]] * 8,
        "accepts_unknown_label": False,
    }
