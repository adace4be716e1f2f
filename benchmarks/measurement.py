"""Options, timers and subprocess helpers for the suites."""

import platform
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

import psutil
import typer

from benchmarks.inputs import save_random_model
from nova_vad.resources import SNAKEFILE
from nova_vad.utils.threads import count_usable_cores
from nova_vad.utils.yaml_files import dump_yaml

CORES = count_usable_cores()
Figures = dict[str, Any]


@dataclass(frozen=True)
class Setup:
    data_directory: Path | None
    videos: Path | None
    model: str
    random_weights: bool
    repeats: int
    work: Path
    against: str = "06aa820"  # version 0.2.0

    @property
    def data(self) -> Path:
        if self.data_directory is None:
            raise typer.BadParameter("this suite needs --data")
        return self.data_directory.absolute()

    def prepare_model(self) -> str:
        """Return the value for `encoder.model`."""
        if not self.random_weights:
            return self.model
        return save_random_model(self.work / "models" / self.model, self.model)


def describe_hardware() -> Figures:
    import torch

    cpu = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return {
        "cpu": cpu[1] if cpu else platform.machine(),
        "cores": CORES,
        "memory_gb": round(psutil.virtual_memory().total / 1e9),
        "gpu": torch.cuda.get_device_name() if torch.cuda.is_available() else None,
        "versions": {name: version(name) for name in ("torch", "open_clip_torch", "av")},
    }


def measure_median_seconds(
    calls: Mapping[str, Callable[[], object]], repeats: int
) -> dict[str, float]:
    """Interleave the calls, so that drift in the machine's speed affects all equally."""
    seconds: dict[str, list[float]] = {name: [] for name in calls}
    for _ in range(repeats):
        for name, call in calls.items():
            started = time.perf_counter()
            call()
            seconds[name].append(time.perf_counter() - started)
    return {name: round(statistics.median(values), 3) for name, values in seconds.items()}


def add_ratios(rows: Mapping[str, Mapping[str, float]]) -> Figures:
    """Add then / now to each case's seconds. A ratio above 1 means that this tree is faster."""
    return {
        case: {**seconds, "ratio": round(seconds["then"] / seconds["now"], 2)}
        for case, seconds in rows.items()
    }


def build_snakemake_command(
    directory: Path, config: Figures, *targets: str, snakefile: Path = SNAKEFILE
) -> list[str]:
    """Write `config` to `directory`, and return the command that runs the workflow there."""
    directory.mkdir(parents=True, exist_ok=True)
    (directory / "config.yaml").write_text(dump_yaml(config))
    options = ["--snakefile", snakefile, "--directory", directory, "--cores", CORES]
    return [sys.executable, "-m", "snakemake", *targets, *map(str, options)]


def run_command(command: list[str], **options: Any) -> None:
    process = subprocess.run(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, **options
    )
    if process.returncode:
        sys.exit(process.stdout)


def measure_peak_megabytes(command: list[str]) -> int:
    """Return the peak total resident memory of the command and its children."""
    peak = 0
    with tempfile.TemporaryFile("w+") as log:
        process = psutil.Popen(command, stdout=log, stderr=log)
        while process.poll() is None:
            with suppress(psutil.NoSuchProcess):
                processes = [process, *process.children(recursive=True)]
                peak = max(peak, sum(member.memory_info().rss for member in processes))
            time.sleep(0.1)
        if process.returncode:
            log.seek(0)
            sys.exit(log.read())
    return round(peak / 1e6)
