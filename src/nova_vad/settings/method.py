"""The section `method`."""

from typing import Annotated, Any

from pydantic import Field, ValidationError

from nova_vad.errors import NovaError, format_bullet_list
from nova_vad.settings.base import (
    Count,
    Number,
    SettingsSection,
    define_setting,
)


class Method(SettingsSection):
    """The parameters of NOVA. Lengths are in frames."""

    sentences_per_side: Count = define_setting(
        "generate_bank",
        20,
        "M, the sentences generated per side and category. A sweep takes the first M of each pool.",
    )
    calm_anchors: Count = define_setting(
        "generate_bank", 4, "K, the calm establishing scenes per generated bank."
    )
    ambiguity_threshold: Annotated[Number, Field(ge=-1, le=1)] | None = define_setting(
        "refine_bank",
        None,
        "θ. A normal sentence above it is rewritten. Default: 0.70 with the paper's encoder; with "
        "others, a sentence is judged against the rest of its category.",
    )
    refinement_rounds: int = define_setting(
        "refine_bank", 3, "R, the maximum number of rounds of rewriting.", ge=0, le=100
    )
    anomaly_prefix: str = define_setting(
        "encode_bank", "Anomalous scene: ", "Put before each anomaly sentence."
    )
    normal_prefix: str = define_setting(
        "encode_bank", "Normal scene: ", "Put before each normal sentence."
    )
    stride: Count = define_setting("sample", 16, "One frame in this many is scored.")
    top_share: Number = define_setting(
        "match", 0.5, "The share of a pool's highest similarities that is averaged.", gt=0, le=1
    )
    anomaly_scale: Number = define_setting(
        "score", 0.90, "Alpha, which scales the anomaly side.", gt=0
    )
    temperature: Number = define_setting("score", 0.03, "τ, the temperature of the contrast.", gt=0)
    visual_anchor: bool = define_setting(
        "score", True, "Whether to use the visual normality anchor (VNA)."
    )
    warmup_samples: Count = define_setting(
        "score", 32, "N, the number of first samples from which the anchor is made."
    )
    anchor_temperature: Number = define_setting(
        "score", 0.3, "Gamma. Lower values favour the calmest of the anchor's samples.", gt=0
    )
    anchor_weight: Number = define_setting(
        "score", 0.1, "The anchor's weight on the normal side.", ge=0
    )
    motion_stabilization: bool = define_setting(
        "sample", True, "Whether to use motion-aware stabilization (MAS): the window and the gate."
    )
    window: Count = define_setting("sample", 5, "W, the frames averaged around a sample.")
    motion_distance: Count = define_setting(
        "sample", 2, "The distance between the two frames that are compared for motion."
    )
    motion_threshold: Number = define_setting(
        "postprocess", 0.02, "τm, the motion at which the gate is one half."
    )
    gate_slope: Number = define_setting("postprocess", 20, "β, the slope of the gate.", ge=0)
    smoothing_sigma: Number = define_setting(
        "postprocess", 50, "Sigma of the Gaussian smoothing; 0 disables it.", ge=0, le=10_000
    )
    scale_with_frame_rate: bool = define_setting(
        "sample",
        False,
        "Keep the lengths in seconds for footage outside 20 to 36 fps. `detect`, `init` and the "
        "Python API enable it.",
    )

    def __init__(self, **parameters: Any) -> None:
        try:
            super().__init__(**parameters)
        except ValidationError as error:
            problems = (f"{item['loc'][0]}: {item['msg']}" for item in error.errors())
            raise NovaError(f"The method is not valid:\n{format_bullet_list(problems)}") from None

    # As part of a config, pydantic then validates it as usual, and reports all keys together.
    __init__.__pydantic_base_init__ = True  # type: ignore[attr-defined]
