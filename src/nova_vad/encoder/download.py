"""Resolve an open_clip name to files on this machine."""

import difflib
import json
from pathlib import Path
from typing import Any

import open_clip
from huggingface_hub import constants, snapshot_download
from huggingface_hub.utils import tqdm
from open_clip.factory import _find_checkpoint_in_dir
from open_clip.transform import PreprocessCfg, merge_preprocess_dict

from nova_vad.encoder.hub import (
    HubCheckpoint,
    download_checkpoint,
    find_equivalent_digests,
    find_hub_checkpoint,
)
from nova_vad.encoder.model import load_tokenizer
from nova_vad.encoder.weights import (
    HF_HUB,
    LOCAL_DIR,
    Weights,
    get_file_signatures,
    get_local_directory,
)
from nova_vad.errors import NovaError
from nova_vad.settings import EncoderSettings
from nova_vad.utils.files import compute_digest, compute_file_digest

CONFIG_FILE = "open_clip_config.json"
CONFIG_FILE_PATTERNS = ["*.json", "*.model", "*.txt", "*.tiktoken"]  # includes tokenizer files
MAX_TIMEOUT_S = 24 * 60 * 60  # a mirror's configured timeout of years overflows the HTTP client
Config = dict[str, Any]


class _DisabledProgressBar(tqdm):
    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options | {"disable": True})


def download_weights(encoder: EncoderSettings) -> Weights:
    """Resolve an encoder's name, downloading what the hub client's cache lacks.

    Args:
        encoder: Only `model` and `pretrained` are used.

    Returns:
        The weights. The checkpoint is hashed but not validated.

    Raises:
        NovaError: If the name is invalid, a download fails or the tokenizer is incomplete.
    """
    constants.HF_HUB_ETAG_TIMEOUT = min(constants.HF_HUB_ETAG_TIMEOUT, MAX_TIMEOUT_S)
    try:
        return _resolve_weights(encoder.model, encoder.pretrained)
    except NovaError:
        raise
    except Exception as error:  # the hub client, open_clip and transformers share no error type
        cause = " ".join(str(error).split())
        raise NovaError(
            f"Failed to fetch the weights of encoder.model={encoder.model!r}: {cause}\n"
            "Try again, run the `prefetch` target on a machine that reaches the model hub, copy "
            "the model to a directory and use `local-dir:DIRECTORY`, or choose another model."
        ) from error


def _resolve_weights(model: str, pretrained: str | None) -> Weights:
    hub_checkpoint = find_hub_checkpoint(model, pretrained)
    if model.startswith((LOCAL_DIR, HF_HUB)):
        if pretrained:
            raise NovaError(
                f"encoder.model={model!r} includes its weights, so "
                f"encoder.pretrained={pretrained!r} does not apply. Remove `encoder.pretrained`."
            )
        directory, checkpoint = _resolve_model_directory(model, hub_checkpoint)
        config = json.loads((directory / CONFIG_FILE).read_bytes())
        architecture, preprocess = config["model_cfg"], config.get("preprocess_cfg", {})
    else:
        name = model.partition("@")[0].replace("/", "-")
        architecture = _get_architecture(name)
        if "@" in model and not hub_checkpoint:
            raise NovaError(
                f"encoder.model={model!r} has a revision, but encoder.pretrained={pretrained!r} "
                "names no weights on the hub. Set it to a tag, or remove the revision."
            )
        pretrained, checkpoint, preprocess = _resolve_pretrained(name, pretrained, hub_checkpoint)
        if preprocess.get("quick_gelu"):  # open_clip only warns, and then uses the wrong GELU
            architecture["quick_gelu"] = True

    architecture_digest = compute_digest(architecture)  # before local paths enter it
    text_paths = _resolve_text_tower_files(architecture, model, hub_checkpoint)
    tokenizer = _load_validated_tokenizer(architecture)
    preprocess = merge_preprocess_dict(PreprocessCfg(), preprocess)
    del preprocess["size"]  # open_clip takes it from the image tower
    return Weights(
        model=model,
        pretrained=pretrained,
        checkpoint=checkpoint,
        sha256=compute_file_digest(checkpoint),
        architecture=architecture,
        preprocess=json.loads(json.dumps(preprocess)),
        text_digest=compute_digest(
            [architecture_digest, [compute_file_digest(path) for path in text_paths]]
        ),
        token_limit=tokenizer.context_length - len(tokenizer.encode("", add_special_tokens=True)),
        stamps=get_file_signatures([checkpoint, *text_paths]),
        equivalent_sha256s=(
            find_equivalent_digests(hub_checkpoint, checkpoint) if hub_checkpoint else []
        ),
    )


def _resolve_model_directory(model: str, hub_checkpoint: HubCheckpoint | None) -> tuple[Path, Path]:
    """Return the directory of `CONFIG_FILE`, and the checkpoint."""
    if hub_checkpoint:
        directory = _download_config_files(hub_checkpoint.repository, hub_checkpoint.revision)
        return directory, download_checkpoint(hub_checkpoint)
    directory = get_local_directory(model)
    checkpoint = _find_checkpoint_in_dir(directory)
    if not checkpoint or not (directory / CONFIG_FILE).is_file():
        raise NovaError(
            f"encoder.model={model!r}: the directory {directory} must contain {CONFIG_FILE} and a "
            "checkpoint such as open_clip_model.safetensors. Check the path."
        )
    return directory, Path(checkpoint)


def _get_architecture(name: str) -> Config:
    if name not in open_clip.list_models():
        similar_names = difflib.get_close_matches(name, open_clip.list_models())
        hint = f" Did you mean {' or '.join(similar_names)}?" if similar_names else ""
        raise NovaError(
            f"encoder.model={name!r} is not an open_clip model. "
            f"Use one of its names, hf-hub:REPOSITORY or local-dir:DIRECTORY.{hint}"
        )
    return open_clip.get_model_config(name)


def _resolve_pretrained(
    name: str, pretrained: str | None, hub_checkpoint: HubCheckpoint | None
) -> tuple[str, Path, Config]:
    """Return the tag or file name, its checkpoint, and its preprocessing config."""
    tags = open_clip.list_pretrained_tags_by_model(name)
    choices = "a checkpoint file" + (f" or one of: {', '.join(tags)}" if tags else "")
    if not pretrained and len(tags) != 1:
        raise NovaError(f"Set `encoder.pretrained` for {name} to {choices}.")
    pretrained = pretrained or tags[0]
    if tag_config := open_clip.get_pretrained_cfg(name, pretrained):
        if hub_checkpoint:
            return pretrained, download_checkpoint(hub_checkpoint), tag_config
        return pretrained, Path(open_clip.download_pretrained(tag_config)), tag_config
    checkpoint = Path(pretrained).expanduser().absolute()
    if not checkpoint.is_file():
        raise NovaError(f"encoder.pretrained={pretrained!r} is not {choices}.")
    return pretrained, checkpoint, _get_common_tag_config(name, tags)


def _get_common_tag_config(name: str, tags: list[str]) -> Config:
    """A checkpoint file specifies neither preprocessing nor QuickGELU, so all tags must agree."""
    has_quick_gelu = open_clip.get_model_config(name).get("quick_gelu")
    configs = [
        merge_preprocess_dict(PreprocessCfg(), tag_config)
        | {"quick_gelu": bool(has_quick_gelu or tag_config.get("quick_gelu"))}
        for tag_config in (open_clip.get_pretrained_cfg(name, tag) for tag in tags)
    ]
    differing_keys = {key for config in configs for key in config if config[key] != configs[0][key]}
    if differing_keys:
        hint = ""
        if "quick_gelu" in differing_keys and f"{name}-quickgelu" in open_clip.list_models():
            hint = f" For OpenAI's or MetaCLIP's weights, use the model `{name}-quickgelu`."
        raise NovaError(
            f"`encoder.pretrained`: the published weights of {name} differ in "
            f"{', '.join(sorted(differing_keys))}, which a checkpoint file does not specify. Use a "
            f"tag, or put the file in a directory with the {CONFIG_FILE} of the weights that it "
            f"derives from and set `encoder.model: local-dir:DIRECTORY`.{hint}"
        )
    return configs[0] if configs else {}


def _load_validated_tokenizer(architecture: Config) -> Any:
    """Without its vocabulary file a tokenizer still loads, and maps every word to <unk>."""
    tokenizer = load_tokenizer(architecture)
    if len(tokenizer(["man", "car", "dog"]).unique(dim=0)) < 3:
        directory = architecture["text_cfg"]["hf_tokenizer_name"]
        raise ValueError(
            f"the tokenizer in {directory} lacks its vocabulary, such as tokenizer.json."
        )
    return tokenizer


def _resolve_text_tower_files(
    architecture: Config, model: str, hub_checkpoint: HubCheckpoint | None
) -> list[Path]:
    """Replace the hub names in `architecture` by local directories, and list their files."""
    text_config = architecture.get("text_cfg", {})
    directories = set()
    for key in ("hf_tokenizer_name", "hf_model_name"):
        if repository := text_config.get(key):
            if key == "hf_tokenizer_name" and model.startswith(LOCAL_DIR):
                directory = get_local_directory(model)
            elif hub_checkpoint and repository == hub_checkpoint.repository:
                directory = _download_config_files(repository, hub_checkpoint.revision)
            else:
                directory = _download_config_files(repository)
            directories.add(directory)
            text_config[key] = str(directory)
    return sorted(
        path
        for directory in directories
        for pattern in CONFIG_FILE_PATTERNS
        for path in directory.glob(pattern)
    )


def _download_config_files(repository: str, revision: str | None = None) -> Path:
    return Path(
        snapshot_download(
            repository,
            revision=revision,
            allow_patterns=CONFIG_FILE_PATTERNS,
            tqdm_class=_DisabledProgressBar,
        )
    )
