"""Snakemake, for `detect`: it exits, with all its jobs, when its standard input is closed.

The caller holds the other end of the pipe, so however the caller is killed, embedding stops.
"""

import os
import threading
from contextlib import suppress

import psutil

from nova_vad.utils.gc_tuning import reduce_gc_frequency


def _exit_when_stdin_closes() -> None:
    os.read(0, 1)
    for child in psutil.Process().children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            child.kill()
    os._exit(1)


if __name__ == "__main__":
    threading.Thread(target=_exit_when_stdin_closes, daemon=True).start()
    reduce_gc_frequency()
    from snakemake.cli import main  # only now: its plugins run programs as they are imported

    main()
