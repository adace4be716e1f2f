"""One typed function per stage, the keys that say when it must run, and launching Snakemake.

The rules call the stages as attributes of this package, which `__init__.pyi` lists. Each is
imported on first use, because every run and every cluster job parses the Snakefile.
"""

import threading
from typing import Any

import lazy_loader

_import_attribute, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
_import_lock = threading.RLock()  # threads that import the same packages at once can deadlock


def __getattr__(name: str) -> Any:
    with _import_lock:
        return _import_attribute(name)
