"""Thread pools, for functions that release the GIL in NumPy, torch or system calls."""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor

MAX_THREADS = 4  # each thread allocates arrays and contends for the GIL


def count_usable_cores() -> int:
    """Count the cores that this process may use.

    Returns:
        At least 1. A cluster job or a container may have fewer cores than the machine.
    """
    return os.process_cpu_count() or 1


def map_in_threads[Item, Result](
    function: Callable[[Item], Result], items: Iterable[Item]
) -> Iterator[Result]:
    """Apply a function on up to `MAX_THREADS` threads, for commands without a core count.

    An exception or Ctrl-C cancels the pending calls.

    Args:
        function: A thread-safe function.
        items: Its arguments. They are consumed as results are, which bounds the memory.

    Yields:
        The results, in the order of `items`.
    """
    thread_count = min(count_usable_cores(), MAX_THREADS)
    with ThreadPoolExecutor(thread_count) as executor:
        yield from executor.map(function, items, buffersize=4 * thread_count)
