"""`make demo` after the downloads, with an empty store and no cached sentences.

With ONEDNN_MAX_CPU_ISA=AVX2 in the environment, it emulates a CPU without bf16 and AVX-512.
"""

import os
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.measurement import CORES, Figures, Setup, run_command
from nova_vad.encoder.weights import fetch_weights
from nova_vad.pipeline.configuration import load_settings
from nova_vad.resources import SNAKEFILE
from nova_vad.store.entry import read_entry


def measure_first_run(setup: Setup) -> Figures:
    from huggingface_hub.constants import HF_HOME

    fetch_weights(load_settings([], {}).encoder)
    precision = "fp32" if "ONEDNN_MAX_CPU_ISA" in os.environ else "auto"
    command = [sys.executable, "-m", "snakemake", "--snakefile", str(SNAKEFILE)]
    command += ["--cores", str(CORES), "--config", f"encoder={{precision: {precision}}}"]
    with tempfile.TemporaryDirectory() as directory:
        environment = os.environ | {"HF_HOME": HF_HOME, "XDG_CACHE_HOME": f"{directory}/cache"}
        environment["NOVA_VAD_STORE"] = f"{directory}/store"
        started = time.perf_counter()
        run_command(command, cwd=directory, env=environment)
        seconds = time.perf_counter() - started
        entries = list(map(read_entry, Path(directory).glob("store/*.h5")))
    return {
        "seconds": round(seconds, 1),
        "precision": entries[0].provenance["precision"],
        "max_cpu_isa": os.environ.get("ONEDNN_MAX_CPU_ISA"),
        "encoded_images": sum(int(entry.encoded.sum()) for entry in entries),
    }
