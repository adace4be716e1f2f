"""`export --format project`: a finished run as a project that needs no videos, store or GPU."""

import re
import shutil
from collections.abc import Callable
from functools import partial
from pathlib import Path, PurePosixPath
from string import Template
from typing import Any

from nova_vad import __version__
from nova_vad.banks.bank import parse_bank
from nova_vad.datasets.exported_labels import format_exported_labels
from nova_vad.encoder.weights import LOCAL_DIR
from nova_vad.errors import NovaError
from nova_vad.events.feedback_footage import get_archive_key, list_row_readings
from nova_vad.events.feedback_table import COLUMNS as FEEDBACK_COLUMNS
from nova_vad.events.feedback_table import get_samples_directory, read_feedback_rows
from nova_vad.pipeline.project_files import list_workflow_files
from nova_vad.pipeline.redaction import PLACEHOLDER, redact_values
from nova_vad.resources import CONFIG
from nova_vad.results.feedback import get_feedback_path
from nova_vad.results.layout import CALIBRATION, REFERENCE_SPLIT, VIDEOS
from nova_vad.results.saved_run import SavedRun
from nova_vad.scoring.detectors import Detector
from nova_vad.scoring.exported_samples import write_sample_file
from nova_vad.scoring.score_file import has_scores, read_scores, write_scores
from nova_vad.settings import PLAIN_NAME, EncoderSettings, FunctionReference
from nova_vad.utils.csv_files import write_csv
from nova_vad.utils.output_guard import OutputGuard
from nova_vad.utils.yaml_files import dump_yaml

TEMPLATE_DIRECTORY = CONFIG / "starter/exported"
DEFAULT_DATASET_NAME = "exported"
ENCODER_DIRECTORY = "encoder"
Config = dict[str, Any]
FileWriter = Callable[[Path], object]


def export_project(run: SavedRun, directory: Path) -> list[str]:
    """Write a project that reproduces a run's scores, events and metrics.

    Everything but local weights is read from the results directory. No user code is run.

    Args:
        run: The finished run.
        directory: The project's directory, which may exist.

    Returns:
        Sentences about what the user should check before sharing the project.

    Raises:
        NovaError: The run is incomplete, or an output would replace a file that no export wrote.
            Nothing is written then.
    """
    plan = _ProjectPlan(run)
    output_guard = OutputGuard(directory, plan.writers)
    for name, write in plan.writers.items():
        with output_guard.write_file(name) as path:
            write(path)
    return plan.notes


class _ProjectPlan:
    """The files of one export. Each `_add_*` method returns the config that refers to its files.

    Attributes:
        writers: The function that creates each file, by its path in the project.
        notes: The result of `export_project`.
    """

    def __init__(self, run: SavedRun) -> None:
        self.writers: dict[str, FileWriter] = {}
        self.notes: list[str] = []
        self._run, manifest = run, run.manifest
        self._source_files: dict[str, bytes] = {}
        name = run.directory.resolve().name
        dataset_name = name if re.fullmatch(PLAIN_NAME, name) else DEFAULT_DATASET_NAME
        encoder = self._add_encoder()
        events = manifest.events.model_dump(exclude_none=True, exclude={"calibrate"})
        dataset: Config = {
            "samples": self._add_samples(VIDEOS, encoder),
            "banks": self._add_banks(),
        }
        if manifest.events.calibrate:
            events["calibrate"] = self._add_samples(CALIBRATION, encoder)
        if manifest.has_reference:
            dataset["reference"] = self._add_samples(REFERENCE_SPLIT, encoder)
        dataset |= self._add_feedback()
        config = {
            "datasets": {dataset_name: dataset | self._add_labels()},
            "methods": {name: self._add_method(name) for name in manifest.methods},
            "encoder": encoder.model_dump(exclude_none=True),
            "method": manifest.method.model_dump(exclude_none=True),
            "events": events,
            "experiments": {"resamples": manifest.resamples, "seed": manifest.seed},
        }
        if self._source_files:
            self.notes.append(
                "The methods' source files were copied unchanged, so review them before sharing. "
                "Add any data files that they open."
            )
        for name, source in list_workflow_files().items():
            self._add_copy(name, source)
        values = {"dataset": dataset_name, "version": __version__, "config": dump_yaml(config)}
        for name in ("README.md", "config.yaml"):  # last, so that a partial export does not run
            template = Template((TEMPLATE_DIRECTORY / name).read_text(encoding="utf-8"))
            self._add_content(name, template.substitute(values).encode())

    def _add_file(self, name: str, write: FileWriter) -> str:
        if PurePosixPath(name).is_absolute() or ".." in PurePosixPath(name).parts:
            raise NovaError(f"{self._run.directory} is damaged: it names the file {name!r}.")
        self.writers[name] = write
        return name

    def _add_content(self, name: str, content: bytes) -> str:
        return self._add_file(name, lambda path: path.write_bytes(content))

    def _add_copy(self, name: str, source: Path) -> str:
        return self._add_file(name, partial(shutil.copyfile, source))

    def _add_encoder(self) -> EncoderSettings:
        """Pin a model of the hub, and copy one that exists only on this machine."""
        weights = self._run.recorded_weights
        model, pretrained = weights.model, weights.pretrained
        is_local_checkpoint = Path(pretrained or "").name == weights.checkpoint.name
        if model.startswith(LOCAL_DIR) or is_local_checkpoint:
            weights = self._run.encoder.weights  # verifies the files, and loads no model
            if is_local_checkpoint:
                name = f"{ENCODER_DIRECTORY}/{weights.checkpoint.name}"
                pretrained = self._add_copy(name, weights.checkpoint)
            else:
                directory, model = weights.checkpoint.parent, f"{LOCAL_DIR}{ENCODER_DIRECTORY}"
                paths = [directory / "open_clip_config.json", *map(Path, weights.file_signatures)]
                for path in (path for path in paths if path.parent == directory):
                    self._add_copy(f"{ENCODER_DIRECTORY}/{path.name}", path)
            self.notes.append(f"The local weights were copied to {ENCODER_DIRECTORY}/.")
        elif weights.checkpoint.match("models--*/snapshots/*/*"):
            model = f"{model.partition('@')[0]}@{weights.checkpoint.parent.name}"
        return self._run.manifest.encoder.model_copy(
            update={"model": model, "pretrained": pretrained}
        )

    def _add_samples(self, split: str, encoder: EncoderSettings) -> str:
        run = self._run
        write = partial(
            write_sample_file,
            videos=run.stream_samples(split),
            index=run.read_index(split),
            weights=run.recorded_weights,
            encoder=encoder,
            method=run.manifest.method,
        )
        return self._add_file(f"samples/{split}.h5", write)

    def _add_banks(self) -> list[str]:
        names = []
        for name in self._run.manifest.banks:
            text = self._run.read_bank(name).text
            # The provenance of a generated bank names its encoder and its LLM, possibly by path.
            bank, redacted_keys = parse_bank(text).model_dump(exclude_defaults=True), list[str]()
            provenance = redact_values(bank.get("provenance"), "provenance", redacted_keys)
            if redacted_keys:
                text = dump_yaml(bank | {"provenance": provenance})
            names.append(self._add_content(f"banks/{name}.yaml", text.encode()))
        return names

    def _add_labels(self) -> Config:
        if not (truth := self._run.ground_truth):
            self.notes.append("The run has no metrics, so the project has no labels.")
            return {}
        rows = [Detector.from_row(row).to_row() | row for row in self._run.read_metrics()["banks"]]
        self._add_file("expected-metrics.csv", lambda path: write_csv(path, list(rows[0]), rows))
        text = format_exported_labels(truth.labels, truth.categories, truth.frame_level)
        return {"annotations": self._add_content("labels.json", text.encode())}

    def _add_feedback(self) -> Config:
        """Export the rows without their notes, and the samples that suppress similar events."""
        path = get_feedback_path(self._run)
        if not (feedback_rows := read_feedback_rows(path)):
            return {}
        columns = [column for column in FEEDBACK_COLUMNS if column != "note"]
        rows = [{column: getattr(row, column) for column in columns} for row in feedback_rows]
        name = self._add_file("feedback.csv", lambda output: write_csv(output, columns, rows))
        keys = {get_archive_key(r) for row in feedback_rows for r in list_row_readings(row)}
        for source in sorted(get_samples_directory(path).glob("*.h5")):
            if source.name.partition("-")[0] in keys:  # those of undone rows stay behind
                self._add_copy(f"{get_samples_directory(Path(name)).name}/{source.name}", source)
        self.notes.append(
            f"{name} has today's rows of {path}, without notes. If they changed since the run, "
            "run it again and repeat the export."
        )
        return {"feedback": name}

    def _add_method(self, name: str) -> Config:
        settings = self._run.manifest.methods[name]
        config = settings.model_dump(exclude_defaults=True, exclude={"stride"})
        if function := settings.function:
            config[settings.kind] = self._add_function(name, function)
        else:
            config[settings.kind] = self._add_scores(name)
        if settings.parameters:
            location, redacted_keys = f"methods.{name}.parameters", list[str]()
            config["parameters"] = redact_values(settings.parameters, location, redacted_keys)
            self.notes += [
                f"{key} is an absolute path or a credential, so config.yaml has {PLACEHOLDER} "
                "instead. It must be set before a run."
                for key in dict.fromkeys(redacted_keys)
            ]
        return config

    def _add_function(self, method_name: str, function: FunctionReference) -> str:
        """Functions share a directory, unless they have different files of the same name."""
        for directory in ("methods", f"methods-{method_name}"):
            files = {
                f"{directory}/{name}": content
                for name, content in self._run.method_sources[method_name].items()
            }
            if all(self._source_files.get(name, text) == text for name, text in files.items()):
                break
        self._source_files |= files
        for name, content in files.items():
            self._add_content(name, content)
        return f"{directory}/{function.path.name}:{function.name}"

    def _add_scores(self, method_name: str) -> str:
        """Export the frame scores as they were evaluated, since the user's file may hold more."""
        run = self._run
        detector = run.manifest.detectors[run.choose_detector(None, method_name)]
        curves = run.read_curves(detector.name)
        if run.manifest.events.calibrate:
            bank_id = run.manifest.banks[detector.bank].id
            path = run.layout.get_detector_paths(detector, bank_id, CALIBRATION).scores_path
            curves = (read_scores(path) if has_scores(path) else {}) | curves
        return self._add_file(
            f"scores/{method_name}.h5", lambda path: write_scores(path, curves, dtype=None)
        )
