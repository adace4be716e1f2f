"""Garbage collector settings for nova-vad's processes. The Python API does not apply them."""

import atexit
import gc
import sys


def reduce_gc_frequency() -> None:
    """Raise the collection threshold, and skip the collection at exit.

    Importing torch creates a million objects, and traversing them takes a second.
    """
    gc.set_threshold(20_000)
    atexit.register(_skip_final_collection)


def _skip_final_collection() -> None:
    if "triton" not in sys.modules:  # it would print a list of its objects as leaked
        gc.freeze()
