"""The real `nova-vad` command."""

import subprocess
import sys


def run_cli(directory, *arguments, status=0):
    process = subprocess.run(
        [sys.executable, "-m", "nova_vad", *arguments],
        cwd=directory,
        capture_output=True,
        text=True,
    )
    assert process.returncode == status, process.stdout + process.stderr
    assert "Traceback" not in process.stderr
    return process
