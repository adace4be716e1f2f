"""What every job does around its stage: lock the results, log, report errors, record its key."""

import atexit
import inspect
import logging
import sys
import threading
import traceback
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

from nova_vad.errors import NovaError, describe_error
from nova_vad.pipeline.configuration import RESOLVED_KEY
from nova_vad.pipeline.dataset import Dataset
from nova_vad.pipeline.keys import read_planned_key
from nova_vad.results.layout import ResultsLayout
from nova_vad.results.lock import hold_lock_until_exit
from nova_vad.results.problems import UnreadableVideosError
from nova_vad.settings import Settings
from nova_vad.utils.files import read_json, write_json
from nova_vad.utils.gc_tuning import reduce_gc_frequency

ERROR_SUFFIX = ".error.json"
NamedFiles = Mapping[str, str | Sequence[str]]

logger = logging.getLogger("nova_vad")
_setup_lock = threading.Lock()
_closing_lines: list[str] = []
_error_messages: dict[str, None] = {}  # ordered, and without repeats


class JobFailedError(Exception):
    """A job failed for a cause that the user can correct. It is printed as the process exits."""


def run_job(
    stage: Callable[..., None],
    dataset: Dataset,
    inputs: NamedFiles,
    outputs: NamedFiles,
    log: Sequence[str],
    wildcards: Mapping[str, str] | None = None,
    **arguments: object,
) -> None:
    """Call a stage's function for a `run` block.

    Args:
        stage: The function. Each of its parameters gets the value of the same name: `dataset`,
            its `method`, a wildcard, a keyword of `arguments`, or an input or output as a path or
            a list of paths. The rule's other files only order the jobs.
        dataset: The job's dataset.
        inputs: The rule's `input`, which must include `key`.
        outputs: The rule's `output`.
        log: The rule's `log`.
        wildcards: The rule's `wildcards`, if `stage` takes any.
        **arguments: Further arguments of `stage`.

    Raises:
        JobFailedError: The stage raised a `NovaError` or an `OSError`.
    """
    values: dict[str, object] = dict(wildcards.items()) if wildcards else {}
    values |= {"dataset": dataset, "method": dataset.config.method}
    values |= {
        name: Path(files) if isinstance(files, str) else list(map(Path, files))
        for name, files in [*inputs.items(), *outputs.items()]
    }
    parameters = inspect.signature(stage).parameters
    with _manage_job(dataset, Path(str(inputs["key"])), Path(log[0]), threading.get_ident()):
        stage(**{name: values[name] for name in parameters if name in values}, **arguments)


@contextmanager
def run_script(snakemake: Any) -> Iterator[Dataset]:
    """Manage the job of a `script`, which has its process to itself.

    Args:
        snakemake: The object that Snakemake defines in a script. Its input must include `key`.

    Yields:
        The job's dataset.

    Raises:
        SystemExit: The block raised a `NovaError` or an `OSError`.
    """
    reduce_gc_frequency()
    settings = Settings.model_validate(snakemake.config[RESOLVED_KEY])
    dataset = Dataset(snakemake.wildcards.dataset, settings)
    try:
        with _manage_job(dataset, Path(snakemake.input.key), Path(snakemake.log[0]), None):
            yield dataset
    except JobFailedError:
        sys.exit(1)


def print_at_exit(lines: Sequence[str]) -> None:
    """Print `lines` to stderr when the process exits, so that they follow all of Snakemake's."""
    _closing_lines.extend(lines)


def clear_job_errors(layout: ResultsLayout) -> None:
    """Delete the error records of earlier runs."""
    for path in layout.work.logs_directory.glob(f"*{ERROR_SUFFIX}"):
        path.unlink()


def read_job_errors(layout: ResultsLayout) -> NovaError | None:
    """Combine the errors that jobs recorded since `clear_job_errors`, in whichever process.

    Returns:
        An `UnreadableVideosError` if that was the only cause, or None if no job recorded any.
    """
    records = list(map(read_json, layout.work.logs_directory.glob(f"*{ERROR_SUFFIX}")))
    if not records:
        return None
    message = "\n\n".join(sorted({record["message"] for record in records}))
    only_unreadable = all(record["unreadable_videos"] for record in records)
    return UnreadableVideosError(message) if only_unreadable else NovaError(message)


@contextmanager
def _manage_job(
    dataset: Dataset, key_path: Path, log_path: Path, thread_id: int | None
) -> Iterator[None]:
    """With a `thread_id`, the log omits the messages of other jobs in the same process."""
    with _setup_lock:
        _configure_process()
    handler = logging.FileHandler(log_path, "w", encoding="utf-8", delay=True)
    handler.addFilter(lambda record: thread_id in (None, record.thread))
    logger.addHandler(handler)
    try:
        with _setup_lock:
            hold_lock_until_exit(dataset.layout, dataset.run_id)
        record_path, key = read_planned_key(key_path)
        record_path.unlink(missing_ok=True)
        yield
        write_json(record_path, key)
    except (NovaError, OSError) as error:
        _report_error(error, log_path)
        raise JobFailedError(f"See {log_path}.") from None
    except Exception:
        with suppress(OSError), log_path.open("a", encoding="utf-8") as log_file:
            traceback.print_exc(file=log_file)
        raise
    finally:
        logger.removeHandler(handler)
        with suppress(OSError):
            handler.close()


def _report_error(error: NovaError | OSError, log_path: Path) -> None:
    if isinstance(error, OSError) and isinstance(error.filename, str | Path):
        error.filename = str(Path(error.filename).resolve())  # `detect` works through a link
    message = describe_error(error)
    record = {"message": message, "unreadable_videos": isinstance(error, UnreadableVideosError)}
    _error_messages[message] = None
    try:
        with log_path.open("a", encoding="utf-8") as log_file:
            print(message, file=log_file)
        write_json(log_path.with_suffix(ERROR_SUFFIX), record)
    except OSError:  # a full disk; `detect` shows stdout, and cannot write its log of stderr either
        print(message, flush=True)


@cache
def _configure_process() -> None:
    """Send messages to stdout, apart from Snakemake's own."""
    logger.propagate = False
    logger.setLevel(logging.INFO)
    logger.addHandler(logging.StreamHandler(sys.stdout))
    atexit.register(_print_closing_lines)
    threading.Thread(target=_cancel_timers_at_exit, daemon=True).start()


def _cancel_timers_at_exit() -> None:
    """Python would wait a second for the timer of Snakemake's rate limit, which no option stops."""
    threading.main_thread().join()
    for thread in threading.enumerate():
        if isinstance(thread, threading.Timer):
            thread.cancel()


def _print_closing_lines() -> None:
    for line in [*_closing_lines, *(f"Error: {message}" for message in _error_messages)]:
        print(line, file=sys.stderr)
