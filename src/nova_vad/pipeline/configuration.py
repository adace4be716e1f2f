"""From Snakemake's `config` to validated settings."""

from collections.abc import Mapping, Sequence
from functools import reduce
from pathlib import Path
from typing import Any

import yaml

from nova_vad.errors import NovaError
from nova_vad.resources import CONFIG, ROOT
from nova_vad.settings import Settings
from nova_vad.utils.yaml_files import read_yaml, validate

PROJECT_CONFIG = Path("config.yaml")
DEMO_CONFIG = CONFIG / "config.yaml"
# The key of Snakemake's `config` under which the Snakefile passes the settings to the scripts.
RESOLVED_KEY = "nova_vad_resolved_settings"
Config = Mapping[str, Any]


def resolve_settings(
    config: Config, config_files: Sequence[Path | str], is_module: bool
) -> Settings:
    """Validate the settings of a Snakemake run.

    Args:
        config: Snakemake's `config`.
        config_files: The files that Snakemake merged into the top-level `config`. They are read
            again, because its parser accepts repeated keys and reads `010` as a number.
        is_module: Whether the workflow is used as a module. Its `config` then stands alone.

    Raises:
        NovaError: A file cannot be read, or a key or value is invalid.
    """
    from snakemake.utils import update_config  # the scripts import this module without it

    config = {key: value for key, value in config.items() if key != RESOLVED_KEY}
    if is_module and config:
        return validate(Settings, config, "The config of the module")
    file_values: dict[str, Any] = {}
    for path in config_files:  # as Snakemake merged them, so that only `--config` values remain
        update_config(file_values, yaml.safe_load(Path(path).read_bytes()) or {})
    return load_settings(config_files, _subtract(config, file_values))


def load_settings(config_files: Sequence[Path | str], overrides: Config) -> Settings:
    """Merge config files and `--config` values, key by key.

    Args:
        config_files: Without any, the working directory's config.yaml is read, or else the demo's.
        overrides: Values that replace those of the files.

    Raises:
        NovaError: A file cannot be read, or a key or value is invalid.
    """
    paths = [Path(path) for path in config_files]
    if not paths and PROJECT_CONFIG.exists():
        paths = [PROJECT_CONFIG]
    layers = [_read_config(path) for path in paths]
    if not paths and "datasets" not in overrides:
        paths, layers = [DEMO_CONFIG], [_read_demo_config()]
    sources = [*map(str, paths), *(["--config"] if overrides else [])]
    config = reduce(_merge, [*layers, overrides], dict[str, Any]())
    return validate(Settings, config, f"The config ({', '.join(sources)})")


def _read_config(path: Path) -> dict[str, Any]:
    config = read_yaml(path)
    if not isinstance(config, dict):
        raise NovaError(f"The config {path} must hold keys and values, such as `datasets:`.")
    return config


def _read_demo_config() -> dict[str, Any]:
    config = _read_config(DEMO_CONFIG)
    for dataset in config["datasets"].values():
        for key in ("videos", "annotations"):
            if isinstance(dataset.get(key), str):  # the demo also runs from another directory
                dataset[key] = ROOT / Path(dataset[key]).expanduser()
        if isinstance(dataset.get("banks"), list):
            dataset["banks"] = [ROOT / Path(path).expanduser() for path in dataset["banks"]]
    return config


def _merge(base: Config, layer: Config) -> dict[str, Any]:
    merged = dict(base)
    if "model" in layer and layer["model"] != base.get("model"):
        merged.pop("pretrained", None)  # a tag belongs to the model that it was provided with
    for key, value in layer.items():
        is_nested = isinstance(value, Mapping) and isinstance(merged.get(key), Mapping)
        merged[key] = _merge(merged[key], value) if is_nested else value
    return merged


def _subtract(config: Config, base: Config) -> dict[str, Any]:
    """The values of `config` that `base` lacks or has otherwise."""
    difference = {}
    for key, value in config.items():
        if isinstance(value, Mapping) and isinstance(base.get(key), Mapping):
            if nested_difference := _subtract(value, base[key]):
                difference[key] = nested_difference
        elif key not in base or base[key] != value:
            difference[key] = value
    return difference
