"""The section `encoder`."""

from typing import Literal

from nova_vad.errors import NovaError
from nova_vad.resources import DEFAULT_MODEL
from nova_vad.settings.base import (
    SettingsSection,
    define_setting,
)

Precision = Literal["auto", "fp32", "bf16", "fp16"]
FrameMode = Literal["full", "fast", "sparse"]


class EncoderSettings(SettingsSection):
    """The model that embeds frames and sentences, and which frames it embeds."""

    model: str = define_setting(
        "fetch_encoder",
        DEFAULT_MODEL,
        "An open_clip name, `hf-hub:REPOSITORY` or `local-dir:DIRECTORY`. The first two may end "
        "in `@REVISION`, which pins the weights, the config and a tokenizer in the same "
        "repository.",
    )
    pretrained: str | None = define_setting(
        "fetch_encoder",
        None,
        "A tag or a checkpoint file, needed when the model has several tags. A file gets the "
        "preprocessing and QuickGELU setting that all tags agree on, and is refused if they "
        "differ; a `local-dir:` with an `open_clip_config.json` states its own. The tag `openai` "
        "selects QuickGELU.",
    )
    precision: Precision = define_setting(
        "embed",
        "auto",
        "`auto` reuses a stored entry of any precision, the most exact first. Otherwise it "
        "computes in bf16 where the hardware has it, in fp16 on older GPUs and in fp32 on other "
        "CPUs.",
    )
    frames: FrameMode = define_setting(
        "embed",
        "full",
        "`full` encodes every frame, `fast` two per sample (an eighth), and `sparse` one, with "
        "the motion estimated from pixels. A stored entry with more frames also serves.",
    )
    skip_repeats: bool = define_setting(
        "embed",
        True,
        "Reuse the embedding of a repeated frame. `false` accepts only entries in which no frame "
        "was skipped.",
    )

    def inherit_from(self, defaults: EncoderSettings) -> EncoderSettings:
        """Take the unset keys from `defaults`, except the `pretrained` of another model."""
        values = self.model_dump(exclude_unset=True)
        if values.get("model", defaults.model) != defaults.model:
            values.setdefault("pretrained", None)
        return defaults.model_copy(update=values)


def choose_frame_mode(fast: bool, sparse: bool) -> FrameMode:
    """Return the value of `encoder.frames` for the options `fast` and `sparse`.

    Raises:
        NovaError: Both are set.
    """
    if fast and sparse:
        raise NovaError("Give either --fast or --sparse (`fast` or `sparse`), not both.")
    return "sparse" if sparse else "fast" if fast else "full"
