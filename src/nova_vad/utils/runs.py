"""Runs of consecutive true values."""

import numpy as np
from numpy.typing import NDArray


def find_runs(flags: NDArray[np.bool_]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Find each run of consecutive true values.

    Args:
        flags: A one-dimensional boolean array.

    Returns:
        The first index of each run, and the index after its last.
    """
    changes = np.flatnonzero(np.diff(flags, prepend=False, append=False))
    return changes[::2], changes[1::2]
