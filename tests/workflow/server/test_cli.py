"""`serve`, `render` and `export` on a results directory that the workflow wrote."""

import signal
import subprocess
import sys

import numpy as np
from typer.testing import CliRunner

from nova_vad.cli import app
from nova_vad.scoring.index import read_index
from nova_vad.store.entry import read_entry
from nova_vad.video.decoding import count_frames
from support.client import Client


def invoke_cli(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).output


def test_serve_prints_its_address_and_stops_cleanly(results):
    command = [sys.executable, "-m", "nova_vad", "serve", results, "--port", "0"]
    with subprocess.Popen(
        command,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as server:
        try:
            client = Client(server.stdout.readline().strip())
            draft = client.get("draft", bank="bank")
            client.edit_pool(draft, category="Fighting", side="normal", sentences=["a lane"])
        finally:
            server.send_signal(signal.SIGINT)
        output, messages = server.communicate(timeout=60)
    assert (server.returncode, output) == (0, "")
    assert "ssh -L" in messages and "a quiet street -> a lane" in messages
    assert "Traceback" not in messages and client.token not in messages


def test_render_accepts_a_bank_and_a_file_name(results, tmp_path):
    output = invoke_cli(
        "render", results, "fight.mp4", "--out", tmp_path / "a.mp4", "--bank", "pedestrians"
    )
    assert "fight with the bank pedestrians" in output and count_frames(tmp_path / "a.mp4") == 60


def test_export_writes_the_stored_embeddings(results, tmp_path):
    invoke_cli("export", results, "--out", tmp_path, "--stride", 16)
    assert len(np.load(tmp_path / "fight.npy")) == 4
    invoke_cli("export", results, "--out", tmp_path)
    for name, video in read_index(results / "work/videos/index.h5").items():
        assert np.array_equal(np.load(tmp_path / f"{name}.npy"), read_entry(video.entry).embeddings)
