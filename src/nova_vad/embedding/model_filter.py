"""Select a model's entries by its name, without a network or downloaded weights."""

from pathlib import Path

from nova_vad.encoder.weights import (
    HF_HUB,
    LOCAL_DIR,
    PICKLE_SUFFIXES,
    fetch_weights,
    get_local_directory,
    read_cached_weights,
)
from nova_vad.errors import NovaError, format_bullet_list
from nova_vad.settings import EncoderSettings
from nova_vad.store.entry import Entry
from nova_vad.store.names import get_image_key
from nova_vad.utils.files import compute_file_digest


def filter_by_model(entries: list[Entry], model: str, pretrained: str | None) -> list[Entry]:
    """Match entries by the model's weights if this machine has them, and else by provenance.

    Args:
        entries: Entries of one video.
        model: The value of `encoder.model`.
        pretrained: The value of `encoder.pretrained`. None matches any single tag.

    Returns:
        The entries that this model made.

    Raises:
        NovaError: If the name is ambiguous, or its local directory is not a valid model.
    """
    encoder = EncoderSettings(model=model, pretrained=pretrained)
    # A local path may have held other weights earlier, so its current content decides.
    has_local_weights = model.startswith(LOCAL_DIR) and any(
        path.suffix in (".safetensors", *PICKLE_SUFFIXES)
        for path in get_local_directory(model).glob("*")
    )
    if weights := fetch_weights(encoder) if has_local_weights else read_cached_weights(encoder):
        matches = [entry for entry in entries if get_image_key(entry.path) in weights.image_keys]
        if matches or has_local_weights:
            return matches
    matches = [entry for entry in entries if _get_model_name(entry) == _normalize_name(model)]
    if pretrained and (checkpoint := Path(pretrained).expanduser()).is_file():
        sha256 = compute_file_digest(checkpoint)
        return [entry for entry in matches if entry.provenance["weights_sha256"] == sha256]
    if pretrained:
        matches = [entry for entry in matches if entry.provenance["pretrained"] == pretrained]
    if len(tags := {str(entry.provenance["pretrained"]) for entry in matches}) > 1:
        raise NovaError(
            f"The video is stored for several weights of model={model!r}. Choose `pretrained`:\n"
            + format_bullet_list(sorted(tags))
        )
    return matches or _filter_by_hub_location(entries, model, pretrained)


def _get_model_name(entry: Entry) -> str:
    return _normalize_name(entry.provenance["model"])


def _normalize_name(model: str) -> str:
    if model.startswith(LOCAL_DIR):
        return f"{LOCAL_DIR}{get_local_directory(model)}"
    return model if model.startswith(HF_HUB) else model.replace("/", "-")


def _filter_by_hub_location(
    entries: list[Entry], model: str, pretrained: str | None
) -> list[Entry]:
    """Match other names of the same repository. Without a revision, any revision matches."""
    if not entries or model.startswith(LOCAL_DIR):
        return []
    from nova_vad.encoder.hub import find_hub_checkpoint  # imports torch

    expected = find_hub_checkpoint(model, pretrained)
    return [
        entry
        for entry in entries
        if (
            actual := find_hub_checkpoint(entry.provenance["model"], entry.provenance["pretrained"])
        )
        and expected in (actual, actual._replace(revision=None))
    ]
