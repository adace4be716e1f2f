"""The top level of the config, and its small sections."""

import re
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import Field, ValidationInfo, field_validator, model_validator

from nova_vad.settings.base import (
    Count,
    Names,
    Number,
    Paths,
    SettingsSection,
    UserPath,
    define_setting,
)
from nova_vad.settings.dataset import DatasetSettings
from nova_vad.settings.encoder import EncoderSettings
from nova_vad.settings.method import Method
from nova_vad.settings.user_methods import BUILT_IN_METHODS, METHOD_NAME, MethodSettings

PLAIN_NAME = r"[A-Za-z0-9_][A-Za-z0-9_.+-]*"


class LlmSettings(SettingsSection):
    """The LLM that generates banks.

    The API key comes from `OPENAI_API_KEY` only, and is optional with `base_url`. `ALL_PROXY`,
    `HTTPS_PROXY` and `HTTP_PROXY` may name an HTTP or SOCKS5 proxy, and `NO_PROXY` exempts hosts.
    """

    model: str = define_setting(
        "generate_bank",
        "gpt-5.4-mini-2026-03-17",
        "The model's name on the server. Replies are cached by this name, so give each model its "
        "own.",
    )
    base_url: str | None = define_setting(
        None,
        None,
        "Any OpenAI-compatible server, such as `http://localhost:8080/v1`. The API key is sent to "
        "it too. Default: `OPENAI_BASE_URL`, else OpenAI.",
    )
    templates: UserPath | None = define_setting(
        None,
        None,
        "A directory of Jinja templates that replace those of the same name in "
        "`nova_vad/banks/templates`.",
    )
    timeout_s: Number = define_setting(None, 300, "The timeout of one request, in seconds.", gt=0)
    concurrency: Count = define_setting(None, 8, "The number of concurrent requests per bank.")
    max_reply_tokens: int = define_setting(
        None, 8000, "The longest reply, reasoning included. It must fit the server's context.", ge=1
    )


class EventSettings(SettingsSection):
    """What counts as an event. Give at most one of `limit`, `threshold` and `calibrate`."""

    limit: Annotated[Number, Field(gt=0)] | None = define_setting(
        "events",
        None,
        "The strength that an event must reach; a lower limit finds more. Default: 1.35.",
    )
    threshold: Annotated[Number, Field(gt=0, le=1)] | None = define_setting(
        "events", None, "Instead of the limit, the frame score at which an event begins."
    )
    calibrate: Paths = define_setting(
        "events",
        (),
        "Files or directories of normal footage, from which each bank gets a limit for each "
        "camera that they show. For a dataset of features, they are feature files.",
    )
    false_alarms_per_hour: Number = define_setting(
        "events", 1, "The rate that `calibrate` and a dataset's `reference` aim at.", ge=0
    )
    merge_gap_s: Number = define_setting(
        "events", 1, "The shortest gap, in seconds, that keeps two events apart.", ge=0
    )

    @model_validator(mode="after")
    def _check_exclusive_keys(self) -> Self:
        if sum([self.limit is not None, self.threshold is not None, bool(self.calibrate)]) > 1:
            raise ValueError("give only one of `limit`, `threshold` and `calibrate`")
        return self


class ExperimentSettings(SettingsSection):
    """The paper's experiments, and the intervals of all metrics."""

    sweeps: dict[str, list[Any]] = define_setting(
        "sweeps",
        {},
        "The values to try (at most 200), by parameter. `centred.weight` is the argument `weight` "
        "of the method `centred`, and runs that method alone; any other runs NOVA and every "
        "`transform`. Default, unless `grids` is set: the paper's values of N, and those of M "
        "that the pools allow.",
    )
    grids: list[dict[str, list[Any]]] = define_setting(
        "sweeps",
        [],
        "Pairs of parameters, each with its values. All combinations are run, up to 200.",
    )
    videos: Names = define_setting(
        "analyses",
        (),
        "The videos whose curves the analyses draw. Default: six, evenly spaced from the best AUC "
        "to the worst.",
        max_length=30,
    )
    resamples: int = define_setting(
        "metrics",
        1000,
        "The number of bootstrap resamples for the 95% intervals.",
        ge=100,
        le=100_000,
    )
    seed: int = define_setting("metrics", 0, "The seed of the intervals and of t-SNE.", ge=0)


class Settings(SettingsSection):
    """The top level of a config.

    Paths are relative to the working directory, and may start with `~`. An unknown key or a bad
    value is refused by name before any work.
    """

    results: UserPath = Field(
        Path("results"), description="The output directory. Each dataset gets a subdirectory."
    )
    store: UserPath | None = Field(
        None,
        description="The store of embeddings. Default: `NOVA_VAD_STORE`, else `nova-vad/store` in "
        "your cache directory.",
    )
    encoder: EncoderSettings = Field(
        EncoderSettings(), description="The model that embeds frames and sentences."
    )
    llm: LlmSettings = Field(LlmSettings(), description="The LLM that generates banks.")
    method: Method = Field(Method(), description="The parameters of NOVA.")
    methods: dict[str, MethodSettings] = Field(
        {},
        description="Your own methods, by name. A name has up to 40 Latin letters, digits and `_ "
        ". -`, and is not `nova` or `reference`.",
    )
    events: EventSettings = Field(EventSettings(), description="What counts as an event.")
    experiments: ExperimentSettings = Field(
        ExperimentSettings(),
        description="The paper's experiments, and the intervals of all metrics.",
    )
    datasets: dict[str, DatasetSettings] = Field(
        min_length=1,
        description="The datasets, by name. A name has Latin letters, digits and `_ . + -`.",
    )

    @field_validator("methods")
    @classmethod
    def _check_method_names(cls, methods: dict[str, MethodSettings]) -> dict[str, MethodSettings]:
        for name in methods:
            if name.lower() in BUILT_IN_METHODS:
                raise ValueError(f"{name!r} is reserved for a built-in method; choose another name")
            if not re.fullmatch(METHOD_NAME, name):
                raise ValueError(f"name {name!r} with up to 40 Latin letters, digits and _ . -")
        return methods

    @field_validator("datasets")
    @classmethod
    def _check_dataset_names(
        cls, datasets: dict[str, DatasetSettings]
    ) -> dict[str, DatasetSettings]:
        for name in datasets:
            if not re.fullmatch(PLAIN_NAME, name):
                raise ValueError(f"name {name!r} with Latin letters, digits and _ . + - only")
        return datasets

    @field_validator("datasets")
    @classmethod
    def _complete_dataset_encoders(
        cls, datasets: dict[str, DatasetSettings], info: ValidationInfo
    ) -> dict[str, DatasetSettings]:
        """Done during validation, because a dump does not record which keys were set."""
        defaults = info.data.get("encoder", EncoderSettings())  # absent if it is invalid
        return {
            name: dataset.model_copy(update={"encoder": dataset.encoder.inherit_from(defaults)})
            if dataset.encoder
            else dataset
            for name, dataset in datasets.items()
        }

    def resolve_for_dataset(self, name: str) -> Settings:
        """Return the settings with the `encoder` and `method` that apply to the dataset `name`."""
        dataset, method = self.datasets[name], self.method
        encoder = dataset.encoder or self.encoder
        if dataset.features:
            encoder = encoder.model_copy(update={"frames": "full"})
        if dataset.has_snippets:
            sampling = {"stride": dataset.feature_stride, "motion_stabilization": False}
            method = method.model_copy(update=sampling)
        return self.model_copy(update={"encoder": encoder, "method": method})
