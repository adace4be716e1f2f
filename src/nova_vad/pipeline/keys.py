"""Rerun a job when its settings or the user's files change, with or without Snakemake's metadata.

Snakemake's own tests miss a changed module, a file replaced by an older one, and any changed
setting once `.snakemake/` is deleted. A job's key describes these. Planning writes the key to a
file that is an input of the job, and the job copies it into the results when it has succeeded. An
input whose key equals that copy is `ancient`. Any other is new, so Snakemake runs the job, and by
its usual rules every later one.
"""

import json
import uuid
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from nova_vad.pipeline.dataset import Dataset
from nova_vad.settings import Settings
from nova_vad.utils.files import compute_digest, read_json, write_json

# Increment a stage's version, from 0, when the same inputs would give another result.
STAGE_VERSIONS: dict[str, int] = {"find_events": 2, "previews": 1, "page": 1}
# Outside the results, so that a dry run changes none of them.
PLANNED_KEYS_DIRECTORY = Path(".snakemake", "nova-vad", "keys")


@dataclass(frozen=True)
class JobKey:
    """What one job depends on, apart from the outputs of other jobs.

    Attributes:
        record_path: Where the job records the key once it has succeeded.
        settings: Values by config key, such as `method.temperature`.
        inputs: Digests by description, such as `the bank bank.yaml`.
    """

    record_path: Path
    settings: dict[str, Any]
    inputs: dict[str, str]

    @cached_property
    def _recorded(self) -> dict[str, Any] | None:
        return read_json(self.record_path) if self.record_path.exists() else None

    @property
    def is_recorded(self) -> bool:
        """Whether the job last succeeded with this key."""
        return self._recorded == {"settings": self.settings, "inputs": self.inputs}

    def list_changes(self) -> list[str]:
        """Describe each difference from the recorded key. Empty if none is recorded."""
        if self._recorded is None:
            return []
        previous = self._recorded["settings"]
        changes = [
            f"{name}: {json.dumps(previous.get(name))} -> {json.dumps(value)}"
            for name, value in self.settings.items()
            if previous.get(name) != value
        ]
        previous = self._recorded["inputs"]
        return changes + [
            name for name, digest in self.inputs.items() if previous.get(name) != digest
        ]

    def write_input_file(self, renew: bool) -> Path:
        """Write the file that stands for this key among the job's inputs.

        Args:
            renew: Whether the file must be newer than the job's outputs.

        Returns:
            Its path, which holds the key's digest.
        """
        key = {"settings": self.settings, "inputs": self.inputs}
        content = {"record_path": str(self.record_path), "key": key}
        # Snakemake caches a directory's listing, and would miss a file added later in planning.
        path = PLANNED_KEYS_DIRECTORY / compute_digest(content) / self.record_path.name
        if renew or not path.exists():
            # Snakemake ignores a newer input whose checksum it has seen, hence the nonce.
            write_json(path, content | {"nonce": uuid.uuid4().hex})
        return path


def build_job_key(
    dataset: Dataset,
    stage: str,
    wildcards: Mapping[str, str],
    inputs: Mapping[str, object] | None = None,
    other_stages: Iterable[str] = (),
) -> JobKey:
    """Build the key of one job.

    Args:
        dataset: The job's dataset.
        stage: The stage that settings name in `define_setting` if this job is their first reader.
        wildcards: The job's wildcards other than `dataset`.
        inputs: The user's files that the job reads, as any JSON value by description.
        other_stages: Further stages whose settings the job reads.
    """
    settings = get_stage_settings(dataset.config, dataset.name, [stage, *other_stages])
    digests = {name: compute_digest(value) for name, value in (inputs or {}).items()}
    if version := STAGE_VERSIONS.get(stage):
        digests[f"the code of the stage {stage}"] = compute_digest(version)
    return JobKey(get_key_path(dataset, stage, wildcards), settings, digests)


def get_key_path(dataset: Dataset, stage: str, wildcards: Mapping[str, str]) -> Path:
    """Return where a job records its key. The arguments are those of `build_job_key`."""
    job_name = "-".join([stage, *(wildcards[name] for name in sorted(wildcards))])
    return dataset.layout.work.get_key(job_name)


def get_stage_settings(
    config: Settings, dataset_name: str, stages: Iterable[str]
) -> dict[str, Any]:
    """Return the values of the settings that declare one of `stages`, by config key."""
    sections = {
        "encoder": config.encoder,
        "llm": config.llm,
        "method": config.method,
        "events": config.events,
        "experiments": config.experiments,
        f"datasets.{dataset_name}": config.datasets[dataset_name],
    }
    return {
        f"{section_name}.{name}": value
        for stage in stages
        for section_name, section in sections.items()
        for name, value in section.get_stage_values(stage).items()
    }


def read_planned_key(input_path: Path) -> tuple[Path, dict[str, Any]]:
    """Return where to record the key that `write_input_file` wrote, and what to record there."""
    content = read_json(input_path)
    return Path(content["record_path"]), content["key"]
