"""Run the workflow on one dataset, with its results directly in one directory."""

import os
import subprocess
import sys
import uuid
from pathlib import Path
from typing import Any

from nova_vad.encoder.weights import LOCAL_DIR, get_local_directory
from nova_vad.errors import UnexpectedError
from nova_vad.pipeline.dataset import RUN_ID_VARIABLE
from nova_vad.pipeline.jobs import clear_job_errors, read_job_errors
from nova_vad.resources import SNAKEFILE
from nova_vad.results.layout import ResultsLayout
from nova_vad.results.lock import acquire_lock
from nova_vad.settings import Settings, get_cache_directory, get_store_directory
from nova_vad.utils.files import compute_digest, write_text
from nova_vad.utils.yaml_files import dump_yaml


def run_workflow(settings: Settings, layout: ResultsLayout, cores: int, progress: bool) -> None:
    """Run Snakemake in a child process, and wait for it.

    Args:
        settings: They have one dataset. Their `results` is ignored.
        layout: The results directory, with a resolved path.
        cores: Snakemake's `--cores`.
        progress: Whether the jobs' messages go to stderr. Snakemake's own go to its log.

    Raises:
        NovaError: Another run holds the lock, or a job failed for a cause that users can correct.
        UnexpectedError: The workflow failed for another cause.
    """
    # Snakemake works in the cache and sees the results through a link, so any name is allowed.
    working_directory = get_cache_directory() / "runs" / compute_digest(str(layout.root))
    (dataset_name,) = settings.datasets
    link, log_path = working_directory / "results" / dataset_name, layout.work.get_log("snakemake")
    command = [sys.executable, "-m", "nova_vad.pipeline.snakemake_process"]
    # Snakemake's own lock would have to be removed by hand after a kill.
    command += ["--snakefile", str(SNAKEFILE), "--nolock", "--cores", str(cores)]
    run_id = uuid.uuid4().hex
    environment = os.environ | {RUN_ID_VARIABLE: run_id}
    environment.pop("SNAKEMAKE_PROFILE", None)
    with acquire_lock(layout, run_id):
        for directory in (link.parent, log_path.parent):
            directory.mkdir(parents=True, exist_ok=True)
        if not link.is_symlink():
            link.symlink_to(layout.root)
        write_text(working_directory / "config.yaml", dump_yaml(_build_portable_config(settings)))
        clear_job_errors(layout)
        with (
            log_path.open("w") as log_file,
            subprocess.Popen(
                command,
                cwd=working_directory,
                env=environment,
                stdin=subprocess.PIPE,
                stdout=sys.__stderr__ if progress else log_file,
                stderr=log_file,
            ) as process,
        ):
            exit_status = process.wait()
        if exit_status:
            raise read_job_errors(layout) or UnexpectedError(
                f"The workflow stopped unexpectedly. The cause is in {log_path}."
            )


def _build_portable_config(settings: Settings) -> dict[str, Any]:
    """The settings as a config that means the same in any working directory."""

    def make_absolute(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: make_absolute(element) for key, element in value.items()}
        if isinstance(value, tuple | list):
            return list(map(make_absolute, value))
        return str(value.absolute()) if isinstance(value, Path) else value

    config = make_absolute(settings.model_dump(exclude={"results"}))
    for name, method in settings.methods.items():
        if function := method.function:
            config["methods"][name][method.kind] = f"{function.path.absolute()}:{function.name}"
    model, checkpoint = settings.encoder.model, Path(settings.encoder.pretrained or "").expanduser()
    if model.startswith(LOCAL_DIR):
        config["encoder"]["model"] = f"{LOCAL_DIR}{get_local_directory(model)}"
    if checkpoint.is_file():
        config["encoder"]["pretrained"] = make_absolute(checkpoint)
    return config | {"store": str(get_store_directory(settings.store))}
