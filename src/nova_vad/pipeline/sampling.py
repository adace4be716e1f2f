"""The `{sampling}` wildcard, which names the samples that a variant of the method needs."""

import re

from nova_vad.datasets.sample_files import get_sampling_settings, read_sample_header
from nova_vad.errors import NovaError
from nova_vad.results.layout import MAIN_SAMPLING
from nova_vad.settings import DatasetSettings, EncoderSettings, Method, Settings


def build_sampling_id(settings: Settings, dataset: DatasetSettings, method: Method) -> str:
    """Name the sampling parameters in which `method` differs from the configured one.

    Args:
        settings: The result of `Settings.resolve_for_dataset`.
        dataset: That dataset's section.
        method: A variant's parameters.

    Returns:
        A value such as `stride8-window3`, or `MAIN_SAMPLING` if none differs.

    Raises:
        NovaError: `method` needs frames that fast mode does not embed, or that features or
            exported samples lack.
    """
    if dataset.samples:
        _check_exported_sampling(settings, dataset, method)
    configured = settings.method.get_stage_values("sample")
    requested = method.get_stage_values("sample")
    changed = {name: value for name, value in requested.items() if value != configured[name]}
    if dataset.has_snippets and changed:
        raise NovaError(
            f"{_format_values(changed)} needs every frame, but the features have one row per "
            f"{dataset.feature_stride} frames, and therefore no motion gate."
        )
    if (frames := settings.encoder.frames) != "full":
        required = {"motion_stabilization": True, "window": Method().window}
        unsupported = changed | {
            name: requested[name] for name in required if requested[name] != required[name]
        }
        if unsupported:
            raise NovaError(
                f"{_format_values(unsupported)} needs frames that `encoder.frames: {frames}` does "
                "not embed. Set `encoder.frames: full`."
            )
    return "-".join(f"{name}{int(value)}" for name, value in changed.items()) or MAIN_SAMPLING


def parse_sampling_id(settings: Settings, sampling_id: str) -> Method:
    """Return the configured method with the parameters that `sampling_id` names."""
    changed = dict(re.findall(r"([a-z_]+)(\d+)", sampling_id))
    return Method(**settings.method.model_dump() | changed)


def _check_exported_sampling(settings: Settings, dataset: DatasetSettings, method: Method) -> None:
    requested = get_sampling_settings(settings.encoder, method)
    defaults = get_sampling_settings(EncoderSettings(), Method())  # for keys added after the export
    for path in (*dataset.samples, *dataset.reference, *settings.events.calibrate):
        exported = defaults | read_sample_header(path).settings
        if keys := [key for key in requested if requested[key] != exported[key]]:
            raise NovaError(
                f"{_format_values({key: requested[key] for key in keys})} needs other samples than "
                f"{path}, which was exported with "
                f"{_format_values({key: exported[key] for key in keys})}. Restore that, or run on "
                "the videos and export again."
            )


def _format_values(values: dict[str, object]) -> str:
    return ", ".join(f"`{name}: {str(value).lower()}`" for name, value in values.items())
