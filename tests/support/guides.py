"""The code blocks of the README and the guides, and a shell that runs them as a reader would."""

import os
import re
import signal
import subprocess
import sysconfig
from contextlib import chdir, suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from nova_vad.resources import ROOT
from support.rtsp import wait_until

GUIDES = ["README.md", *sorted(f"docs/guides/{path.name}" for path in ROOT.glob("docs/guides/*"))]
FENCE = re.compile(r"^ *```(\w*)\n(.*?)^ *```$", re.MULTILINE | re.DOTALL)
FILE_NAME_COMMENT = re.compile(r"# (\S+\.(?:py|yaml))\n")
COMMAND_TIMEOUT_S = 600
# The blocks that need more than the tiny model, by a text that identifies them, and their tests.
EXTERNAL_BLOCKS = {
    "envs/cpu.yaml": "tests/system/test_installation.py",
    "--profile profiles/slurm": "tests/system/test_slurm.py",
}


class CodeBlock(NamedTuple):
    language: str
    text: str

    @property
    def file_name(self):
        """The name in a first line such as `# config.yaml`, or None."""
        match = FILE_NAME_COMMENT.match(self.text)
        return match and match[1]


def read_blocks(page):
    """Return the code blocks of `page`, a path below the repository's root, in order."""
    return [CodeBlock(*groups) for groups in FENCE.findall((ROOT / page).read_text("utf-8"))]


def read_block(page, text):
    """Return the content of the only block of `page` that contains `text`."""
    (block,) = (block for block in read_blocks(page) if text in block.text)
    return block.text


class GuideShell:
    """Runs blocks unchanged. The working directory and exported variables persist between them.

    Args:
        directory: The initial working directory. Its parent receives the shell's temporary files.
        stdin: The standard input of every command.
        stop_conditions: For a command that runs until Ctrl-C, by the text that it starts with: a
            predicate of its output, after which it is interrupted.

    Attributes:
        outputs: Each command with its standard output and error, in order.
        python_names: The globals of the Python blocks.
    """

    def __init__(self, directory, stdin="", stop_conditions=None):
        self.outputs, self.python_names = [], {}
        self._stdin, self._stop_conditions = stdin, stop_conditions or {}
        search_path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
        self._environment = os.environ | {"PATH": search_path, "PWD": str(directory)}
        self._log_path = directory.parent / "output.log"
        self._environment_path = directory.parent / "environment"

    def run_page(self, page):
        """Run or save every block of `page` that is not in `EXTERNAL_BLOCKS`."""
        for block in read_blocks(page):
            if not any(text in block.text for text in EXTERNAL_BLOCKS):
                with chdir(self._environment["PWD"]):
                    self._run_block(block)

    def get_output(self, text, index=0):
        """Return the output of a command that contains `text`; `index` chooses among several."""
        return [output for command, output in self.outputs if text in command][index]

    def _run_block(self, block):
        if block.file_name:
            Path(block.file_name).write_text(block.text, encoding="utf-8")
        elif block.language == "python":
            exec(block.text, self.python_names)
        else:
            assert block.language == "sh", f"cannot run this {block.language} block:\n{block.text}"
            for command in block.text.splitlines():
                self._run_command(command)

    def _run_command(self, command):
        conditions = self._stop_conditions.items()
        should_stop = next((item for text, item in conditions if command.startswith(text)), None)
        script = f"exec {command}" if should_stop else f'{{ {command}\n}} && env -0 > "$0"'
        with self._log_path.open("w") as log:
            process = subprocess.Popen(
                ["bash", "-c", script, self._environment_path],
                cwd=self._environment["PWD"],
                env=self._environment,
                stdin=subprocess.PIPE,
                stdout=log,
                stderr=log,
                text=True,
                process_group=0,
                # A shell's background job, and so its children, would otherwise ignore SIGINT.
                preexec_fn=partial(signal.signal, signal.SIGINT, signal.SIG_DFL),
            )
        try:
            if should_stop:
                wait_until(
                    lambda: process.poll() is not None or should_stop(self._log_path.read_text()),
                    COMMAND_TIMEOUT_S,
                )
                process.send_signal(signal.SIGINT)
            process.communicate(self._stdin, COMMAND_TIMEOUT_S)
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
        output = self._log_path.read_text()
        assert process.returncode == 0, f"{command}\n{output}"
        assert "Traceback" not in output, f"{command}\n{output}"
        self.outputs.append((command, output))
        if not should_stop:
            entries = self._environment_path.read_text().split("\0")[:-1]
            self._environment = dict(entry.split("=", 1) for entry in entries)
