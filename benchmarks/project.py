"""A project on a synthetic dataset, run through the command line of this or another commit."""

import io
import os
import shutil
import subprocess
import sys
import tarfile
import uuid
from pathlib import Path

from benchmarks.inputs import save_random_model
from benchmarks.measurement import Setup, build_snakemake_command, run_command
from benchmarks.synthetic import build_dataset
from nova_vad.encoder.weights import fetch_weights
from nova_vad.resources import DEFAULT_MODEL, ROOT, get_shipped_bank_path
from nova_vad.settings import EncoderSettings
from nova_vad.utils.yaml_files import dump_yaml, read_yaml

ANNOTATIONS = {
    "ucf": "annotations/ucf/Temporal_Anomaly_Annotation_for_Testing_Videos.txt",
    "xd": "annotations/xd/annotations.txt",
}


class BenchmarkProject:
    """A new project with one bank, run once with the checkout `code`."""

    def __init__(
        self,
        directory: Path,
        dataset: Path,
        model: str,
        domain: str = "surveillance",
        code: Path = ROOT,
    ) -> None:
        self.directory, self.domain, self.code = directory, domain, code
        self.environment = os.environ | {"PYTHONPATH": str(code / "src")}
        shutil.rmtree(directory, ignore_errors=True)
        directory.mkdir(parents=True)
        for name in ("videos", "store", "labels.txt"):
            (directory / name).symlink_to(dataset / name)
        settings = {"videos": "videos", "annotations": "labels.txt", "shards": 1}
        settings["banks"] = [self.write_bank("bank", "")]
        self.config = {"store": "store", "encoder": {"model": model}, "datasets": {"d": settings}}
        self.run_workflow()

    def write_bank(self, name: str, prefix: str, normality_aware: bool = True) -> str:
        """Copy the shipped bank with `prefix` before each sentence, and return its file name."""
        bank = read_yaml(get_shipped_bank_path(self.domain, normality_aware))
        for category in bank["categories"].values():
            for side in ("anomaly", "normal"):
                category[side] = [prefix + sentence for sentence in category[side]]
        (self.directory / f"{name}.yaml").write_text(dump_yaml(bank))
        return f"{name}.yaml"

    def run_workflow(self) -> None:
        snakefile = self.code / "Snakefile"
        command = build_snakemake_command(self.directory, self.config, snakefile=snakefile)
        run_command(command, cwd=self.directory, env=self.environment)

    def run_cli(self, *arguments: object) -> None:
        command = [sys.executable, "-m", "nova_vad", *map(str, arguments)]
        run_command(command, cwd=self.directory, env=self.environment)

    def edit_pool(self, *, add: bool, remove: bool) -> None:
        """Remove the last sentence of the first normal pool, append an uncached one, or both."""
        bank = read_yaml(self.directory / "bank.yaml")
        pool = next(iter(bank["categories"].values()))["normal"]
        if remove:
            pool.pop()
        if add:
            pool.append(generate_sentence())
        (self.directory / "bank.yaml").write_text(dump_yaml(bank))

    def run_with_edited_sentence(self) -> None:
        self.edit_pool(add=True, remove=True)
        self.run_workflow()

    def run_with_changed_parameter(self) -> None:
        method = self.config.setdefault("method", {})
        method["temperature"] = method.get("temperature", 0.03) + 0.001
        self.run_workflow()


def generate_sentence() -> str:
    """Return a sentence that no cache holds."""
    return f"A sign reads {uuid.uuid4().hex[:8]}."


def prepare_dataset(
    setup: Setup, benchmark: str = "ucf", tiny_width: int | None = None
) -> tuple[Path, str]:
    """Return a synthetic dataset and its model: the paper's architecture, or a tiny one."""
    name = f"tiny-{tiny_width}" if tiny_width else DEFAULT_MODEL
    model = save_random_model(setup.work / "models" / name, DEFAULT_MODEL, tiny_width)
    weights = fetch_weights(EncoderSettings(model=model))
    directory = setup.work / "datasets" / f"{benchmark}-{weights.image_key}"
    return build_dataset(directory, setup.data / ANNOTATIONS[benchmark], weights), model


def create_project_pair(setup: Setup, suite: str) -> dict[str, BenchmarkProject]:
    """Create one project for the commit `setup.against` ("then") and one for this tree ("now")."""
    checkout = setup.work / "checkouts" / setup.against
    shutil.rmtree(checkout, ignore_errors=True)
    archive = subprocess.check_output(["git", "-C", ROOT, "archive", setup.against])
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall(checkout, filter="data")
    dataset, model = prepare_dataset(setup)
    return {
        name: BenchmarkProject(setup.work / suite / name, dataset, model, code=code)
        for name, code in (("then", checkout), ("now", ROOT))
    }
