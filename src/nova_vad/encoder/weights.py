"""The weights that an encoder name resolves to. A cached resolution needs no torch or network."""

import logging
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field

from nova_vad.errors import NovaError
from nova_vad.settings import EncoderSettings, get_cache_directory
from nova_vad.utils.files import (
    compute_digest,
    get_file_signature,
    read_json,
    write_json,
    write_text,
)

LOCAL_DIR = "local-dir:"
HF_HUB = "hf-hub:"
PICKLE_SUFFIXES = (".bin", ".pth")
# Increment these when the same weights would give different embeddings.
IMAGE_PIPELINE_VERSION = 1
TEXT_PIPELINE_VERSION = 1
RESOLVER_VERSION = 2  # increment to invalidate the cache when a name would resolve differently
PAPER_IMAGE_TOWER = "vit_pe_core_large_patch14_336"
logger = logging.getLogger(__name__)
_failed_rechecks: set[Path] = set()  # so that an offline process tries each only once


class Weights(BaseModel, frozen=True, serialize_by_alias=True):
    """Everything that is needed to load a model from local files, and to identify it.

    Attributes:
        model: The value of `encoder.model`.
        pretrained: The open_clip tag or checkpoint file, if `model` needs one.
        checkpoint: The checkpoint file.
        sha256: The checkpoint's digest.
        architecture: open_clip's model config, with local directories in place of hub names.
        preprocess: open_clip's preprocessing config, without `size`.
        text_digest: The digest of the model config and the tokenizer's files.
        token_limit: The number of tokens in a sentence that the text tower reads.
        file_signatures: The signature of the checkpoint and of each tokenizer file, by path.
        equivalent_sha256s: The digests of checkpoints with the same tensors in another format.
    """

    model: str
    pretrained: str | None
    checkpoint: Path
    sha256: str
    architecture: dict[str, Any]
    preprocess: dict[str, Any]
    text_digest: str
    token_limit: int
    file_signatures: dict[str, list[int]] = Field(alias="stamps")
    equivalent_sha256s: list[str] = []

    @property
    def image_key(self) -> str:
        """The digest of everything that affects a frame's embedding, except precision."""
        return self.image_keys[0]

    @property
    def image_keys(self) -> list[str]:
        """`image_key`, then the keys of the equivalent checkpoints, whose entries are as valid."""
        tower = [self.architecture.get(key) for key in ("embed_dim", "vision_cfg")]
        quick_gelu = bool(self.architecture.get("quick_gelu"))
        return [
            compute_digest([sha256, tower, quick_gelu, self.preprocess, IMAGE_PIPELINE_VERSION])
            for sha256 in (self.sha256, *self.equivalent_sha256s)
        ]

    @property
    def text_key(self) -> str:
        """The digest of everything that affects a sentence's embedding."""
        return compute_digest([self.sha256, self.text_digest, TEXT_PIPELINE_VERSION])

    @property
    def is_paper_encoder(self) -> bool:
        """Whether the image tower is that of PE-Core-L-14-336, under any `model` name."""
        return self.architecture.get("vision_cfg", {}).get("timm_model_name") == PAPER_IMAGE_TOWER

    def is_on_disk(self) -> bool:
        """Check the model's files without reading them.

        Returns:
            Whether all of them exist and are unchanged.
        """
        return get_file_signatures(list(map(Path, self.file_signatures))) == self.file_signatures


def get_file_signatures(paths: list[Path]) -> dict[str, list[int]]:
    """Get the signatures of several files.

    Args:
        paths: Those that are not existing files are skipped.

    Returns:
        The result of `get_file_signature`, by path.
    """
    return {str(path): get_file_signature(path) for path in paths if path.is_file()}


def get_encoder_identity(encoder: EncoderSettings) -> dict[str, Any]:
    """Identify an encoder without resolving its name.

    Args:
        encoder: Only `model` and `pretrained` are used.

    Returns:
        A JSON value of the name and the signatures of any local files that it refers to.
    """
    local_paths: list[Path] = []
    if encoder.model.startswith(LOCAL_DIR):
        local_paths = sorted(get_local_directory(encoder.model).glob("*"))
    elif encoder.pretrained:
        local_paths = [Path(encoder.pretrained).expanduser().absolute()]
    return {
        "model": encoder.model,
        "pretrained": encoder.pretrained,
        "files": get_file_signatures(local_paths),
        "version": RESOLVER_VERSION,
    }


def get_local_directory(model: str) -> Path:
    """Extract the directory from a model name.

    Args:
        model: A name of the form `local-dir:DIRECTORY`.

    Returns:
        The absolute path, with `~` expanded.
    """
    return Path(model.removeprefix(LOCAL_DIR)).expanduser().absolute()


def read_weights(path: Path) -> Weights:
    """Read a description of weights.

    Args:
        path: A JSON file written by `write_weights`.

    Returns:
        The description. Its files need not exist; see `Weights.is_on_disk`.
    """
    return Weights.model_validate_json(Path(path).read_bytes())


def write_weights(path: Path, weights: Weights) -> None:
    """Write a description of weights atomically.

    Args:
        path: The JSON file.
        weights: The description. The checkpoint itself is not copied.
    """
    write_text(path, weights.model_dump_json(indent=1, exclude_defaults=True))


def fetch_weights(encoder: EncoderSettings) -> Weights:
    """Resolve an encoder's name to local files, downloading them on first use.

    Args:
        encoder: Only `model` and `pretrained` are used.

    Returns:
        The weights. They are cached, so later calls need no network while the files are unchanged.

    Raises:
        NovaError: If the name is invalid or the download fails.
    """
    cache_path = _get_cache_path(encoder)
    cached_weights = read_cached_weights(encoder)
    usable_weights = cached_weights if cached_weights and cached_weights.is_on_disk() else None
    if usable_weights and not _needs_recheck(usable_weights, cache_path):
        return usable_weights
    from nova_vad.encoder.download import download_weights  # imports torch

    logger.info("Fetching the weights of %s", encoder.model)
    try:
        weights = download_weights(encoder)
    except NovaError:
        if not usable_weights:
            raise
        _failed_rechecks.add(cache_path)
        logger.warning(
            "Warning: the hub failed to provide a safetensors checkpoint of %s, so %s is used. "
            "Store entries made with the safetensors checkpoint do not match it.",
            encoder.model,
            usable_weights.checkpoint.name,
        )
        return usable_weights
    if usable_weights and (
        usable_weights.image_key not in weights.image_keys
        or usable_weights.text_digest != weights.text_digest
    ):
        weights = usable_weights  # the hub now has a different model, which would change scores
    elif cached_weights and cached_weights.sha256 == weights.sha256:
        # An equivalent checkpoint may have been deleted since, but its entries are still valid.
        digests = sorted({*cached_weights.equivalent_sha256s, *weights.equivalent_sha256s})
        weights = weights.model_copy(update={"equivalent_sha256s": digests})
    write_json(cache_path, weights.model_dump(mode="json") | {"is_format_checked": True})
    return weights


def read_cached_weights(encoder: EncoderSettings) -> Weights | None:
    """Read the last result of `fetch_weights`, without torch or a network.

    Args:
        encoder: Only `model` and `pretrained` are used.

    Returns:
        The weights, whose files may have been deleted since, or None if none were fetched.
    """
    cache_path = _get_cache_path(encoder)
    return read_weights(cache_path) if cache_path.exists() else None


def _needs_recheck(weights: Weights, cache_path: Path) -> bool:
    """Version 0.2.0 cached the hub's pickle checkpoint after any failed safetensors download."""
    return (
        weights.checkpoint.suffix in PICKLE_SUFFIXES
        and weights.checkpoint.match("models--*/snapshots/*/*")
        and cache_path not in _failed_rechecks
        and not read_json(cache_path).get("is_format_checked")
    )


def _get_cache_path(encoder: EncoderSettings) -> Path:
    identity_digest = compute_digest(get_encoder_identity(encoder))
    return get_cache_directory() / "encoders" / f"{identity_digest}.json"
