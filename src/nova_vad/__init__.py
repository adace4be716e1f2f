"""Training-free zero-shot video anomaly detection."""

import lazy_loader

__version__ = "0.3.0"

# The names in __init__.pyi are imported on first use: every job and `--help` import this module.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
