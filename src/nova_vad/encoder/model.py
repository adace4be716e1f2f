"""Build an open_clip model or tokenizer from files that are already on this machine."""

import json
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import open_clip
import torch
from torch.overrides import TorchFunctionMode

from nova_vad.encoder.weights import Weights
from nova_vad.errors import NovaError
from nova_vad.utils.files import compute_digest


class _ZeroCopyLoading(TorchFunctionMode):
    """Skip the random initialisation, and use the checkpoint's mapped memory without a copy.

    Loading is strict, so every parameter is replaced. A tower that is not used is never read.
    """

    def __torch_function__(
        self, function: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        kwargs = kwargs or {}
        target = args[0] if args else kwargs.get("tensor")
        name = function.__name__
        is_inplace = name.endswith("_") and not name.startswith("_") and name != "requires_grad_"
        if not (is_inplace and isinstance(target, torch.nn.Parameter)):
            return function(*args, **kwargs)
        if name == "copy_":
            target.data = args[1].to(target.dtype).expand_as(target).contiguous()
        return target


def load_model(weights: Weights) -> torch.nn.Module:
    """Load both towers, for inference.

    Args:
        weights: The model. Its files must be on disk.

    Returns:
        The open_clip model in fp32, on the CPU.

    Raises:
        NovaError: If the checkpoint is unreadable or does not match the architecture.
    """
    try:
        with _ZeroCopyLoading():
            model = open_clip.create_model(
                _register_architecture(weights.architecture),
                pretrained=str(weights.checkpoint),
                force_preprocess_cfg=weights.preprocess,
                require_pretrained=True,
            )
    except Exception as error:  # torch, safetensors and pickle share no error type
        cause = " ".join(str(error).split())[:300]
        raise NovaError(
            f"{weights.checkpoint} cannot be loaded as encoder.model={weights.model!r} "
            f"({cause}). Check `encoder.model` and `encoder.pretrained`, or copy the file again."
        ) from error
    return model.eval().requires_grad_(False)


def load_tokenizer(architecture: dict[str, Any]) -> Any:
    """Load a model's tokenizer.

    Args:
        architecture: open_clip's model config, with local directories in place of hub names.

    Returns:
        The open_clip tokenizer.
    """
    return open_clip.get_tokenizer(_register_architecture(architecture))


def _register_architecture(architecture: dict[str, Any]) -> str:
    """Add `architecture` to open_clip's registry, and return its name there."""
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, f"nova-{compute_digest(architecture)}.json")
        path.write_text(json.dumps(architecture))
        open_clip.add_model_config(path)
    return path.stem
