"""Every config key, with its default, its valid values and its description."""

from nova_vad.resources import DEFAULT_MODEL
from nova_vad.settings.base import Count, Names, Number, Paths, SettingsSection, Stage, UserPath
from nova_vad.settings.config import (
    PLAIN_NAME,
    EventSettings,
    ExperimentSettings,
    LlmSettings,
    Settings,
)
from nova_vad.settings.dataset import DatasetSettings
from nova_vad.settings.directories import get_cache_directory, get_store_directory
from nova_vad.settings.encoder import EncoderSettings, FrameMode, Precision, choose_frame_mode
from nova_vad.settings.method import Method
from nova_vad.settings.user_methods import (
    BUILT_IN_METHODS,
    NOVA,
    REFERENCE,
    FunctionReference,
    MethodKind,
    MethodSettings,
    parse_numbers,
)

__all__ = [
    "BUILT_IN_METHODS",
    "DEFAULT_MODEL",
    "NOVA",
    "PLAIN_NAME",
    "REFERENCE",
    "Count",
    "DatasetSettings",
    "EncoderSettings",
    "EventSettings",
    "ExperimentSettings",
    "FrameMode",
    "FunctionReference",
    "LlmSettings",
    "Method",
    "MethodKind",
    "MethodSettings",
    "Names",
    "Number",
    "Paths",
    "Precision",
    "Settings",
    "SettingsSection",
    "Stage",
    "UserPath",
    "choose_frame_mode",
    "get_cache_directory",
    "get_store_directory",
    "parse_numbers",
]
