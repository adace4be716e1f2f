"""Choose and download the checkpoint of a Hugging Face repository."""

import os
from pathlib import Path
from typing import NamedTuple

import open_clip
import torch
from huggingface_hub import _CACHED_NO_EXIST, hf_hub_download, try_to_load_from_cache
from huggingface_hub.errors import LocalEntryNotFoundError, RemoteEntryNotFoundError
from open_clip.constants import HF_SAFE_WEIGHTS_NAME, HF_WEIGHTS_NAME
from open_clip.factory import load_state_dict

from nova_vad.encoder.weights import HF_HUB, LOCAL_DIR, PICKLE_SUFFIXES
from nova_vad.errors import NovaError
from nova_vad.utils.files import compute_file_digest


class HubCheckpoint(NamedTuple):
    """The location of a model's weights on the hub.

    Attributes:
        repository: The repository's ID.
        revision: A commit, tag or branch, or None for the default branch.
        filename: The checkpoint that open_clip names. Its safetensors version is preferred.
    """

    repository: str
    revision: str | None = None
    filename: str = HF_WEIGHTS_NAME


def find_hub_checkpoint(model: str, pretrained: str | None) -> HubCheckpoint | None:
    """Locate a model on the hub, without a network.

    Args:
        model: The value of `encoder.model`.
        pretrained: The value of `encoder.pretrained`.

    Returns:
        The location, or None if the name is unknown or its weights are not on the hub.

    Raises:
        NovaError: If `model` ends in "@".
    """
    if model.startswith(LOCAL_DIR):
        return None
    name, separator, revision = model.partition("@")
    if separator and not revision:
        raise NovaError(
            f"encoder.model={model!r} has an empty revision. Add a commit, tag or branch "
            "after the @, or remove the @."
        )
    if name.startswith(HF_HUB):
        return HubCheckpoint(name.removeprefix(HF_HUB), revision or None)
    name = name.replace("/", "-")
    tags = [pretrained] if pretrained else open_clip.list_pretrained_tags_by_model(name)
    if len(tags) != 1 or not (
        location := open_clip.get_pretrained_cfg(name, tags[0]).get("hf_hub")
    ):
        return None
    repository, filename = os.path.split(location)  # "org/name/" or "org/name/file"
    return HubCheckpoint(repository, revision or None, filename or HF_WEIGHTS_NAME)


def download_checkpoint(source: HubCheckpoint) -> Path:
    """Download the safetensors checkpoint, or the pickle one only if the former does not exist.

    open_clip's downloader falls back after any error. The two files have different digests, so
    a transient error would then change the key of every entry.

    Args:
        source: The checkpoint's location.

    Returns:
        The file in the hub client's cache.

    Raises:
        Exception: Any error of the hub client.
    """
    repository, revision, filename = source
    if filename.endswith(PICKLE_SUFFIXES):
        safetensors_name = str(Path(filename).with_suffix(".safetensors"))
        if filename == HF_WEIGHTS_NAME:
            safetensors_name = HF_SAFE_WEIGHTS_NAME
        try:
            return Path(hf_hub_download(repository, safetensors_name, revision=revision))
        except RemoteEntryNotFoundError:
            pass
        except LocalEntryNotFoundError:  # offline, but the client caches an earlier 404
            cached_path = try_to_load_from_cache(repository, safetensors_name, revision=revision)
            if cached_path is not _CACHED_NO_EXIST:
                raise
    return Path(hf_hub_download(repository, filename, revision=revision))


def find_equivalent_digests(source: HubCheckpoint, checkpoint: Path) -> list[str]:
    """Find the previously downloaded pickle checkpoints that hold the same tensors.

    Args:
        source: The checkpoint's location.
        checkpoint: The result of `download_checkpoint`.

    Returns:
        Their SHA-256 digests, under which the store may have entries.
    """
    if checkpoint.name == source.filename:
        return []
    snapshots_directory = checkpoint.parents[1]
    paths = {path.resolve(): path for path in snapshots_directory.glob(f"*/{source.filename}")}
    return sorted(
        compute_file_digest(path) for path in paths.values() if _has_equal_tensors(path, checkpoint)
    )


def _has_equal_tensors(pickle_path: Path, safetensors_path: Path) -> bool:
    try:
        actual, expected = load_state_dict(str(pickle_path)), load_state_dict(str(safetensors_path))
    except Exception:  # a damaged file, for which torch and pickle share no error type
        return False
    return actual.keys() == expected.keys() and all(
        torch.equal(actual[name], expected[name]) for name in expected
    )
