"""The text tower and its tokenizer, loaded without importing open_clip where that is possible.

open_clip's imports dominate the time to encode a sentence, so the first use exports the tower's
graph to the user's cache. The graph needs only torch, and reads its weights from the checkpoint.
It is saved only if it reproduces open_clip's results; otherwise open_clip is used.
"""

import importlib.metadata
import importlib.util
import logging
import math
import os
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import tokenizers
import torch
from safetensors import safe_open

from nova_vad.encoder.onednn import OneDnnLinear
from nova_vad.encoder.weights import Weights
from nova_vad.method.arrays import Array
from nova_vad.settings import get_cache_directory
from nova_vad.utils.files import compute_digest, write_atomically

EXPORT_VERSION = 1
BATCH_SIZE = 16
PROGRESS_INTERVAL_S = 3
VALIDATION_TEXTS = ["Normal scene: A man's café_bar, #3 &amp; 雨!", "", "a long walk " * 100]
Export = dict[str, Any]
logger = logging.getLogger(__name__)
_load_lock = threading.Lock()  # while it exports, torch patches classes for the whole process


@dataclass(frozen=True)
class TextTower:
    """A text encoder on the CPU.

    Attributes:
        forward: Maps tokens of shape (B, L) to unnormalized features of shape (B, D).
        tokenizer: An open_clip tokenizer, or one with the same `__call__` and `encode`.
    """

    forward: Callable[[torch.Tensor], torch.Tensor]
    tokenizer: Any

    def encode(self, texts: list[str]) -> Array:
        """Embed texts, each truncated to the context length. A long call logs its progress.

        Args:
            texts: n texts.

        Returns:
            Unit embeddings in fp32, of shape (n, D).
        """
        features: list[torch.Tensor] = []
        last_log_time = time.monotonic()
        with torch.inference_mode(), OneDnnLinear():
            for batch in self.tokenizer(texts).split(BATCH_SIZE):
                if features and time.monotonic() - last_log_time >= PROGRESS_INTERVAL_S:
                    encoded_count = len(features) * BATCH_SIZE
                    logger.info("Encoded %d of %d sentences", encoded_count, len(texts))
                    last_log_time = time.monotonic()
                features.append(self.forward(batch))
        return torch.nn.functional.normalize(torch.cat(features), dim=-1).numpy()

    def count_tokens(self, texts: list[str]) -> list[int]:
        """Count tokens before truncation.

        Args:
            texts: The texts.

        Returns:
            The number of tokens in each, without special tokens.
        """
        return [len(self.tokenizer.encode(text)) for text in texts]


def load_text_tower(weights: Weights) -> TextTower:
    """Load the exported text tower, exporting it first if the cache has no valid export.

    Args:
        weights: The model. Its files must be on disk.

    Returns:
        The exported tower, or open_clip's if this model cannot be exported.

    Raises:
        NovaError: If the checkpoint fails to load.
    """
    versions = [EXPORT_VERSION, torch.__version__, importlib.metadata.version("open-clip-torch")]
    path = (
        get_cache_directory() / "text-towers" / f"{compute_digest([weights.text_key, versions])}.pt"
    )
    with _load_lock:
        try:
            # An export contains code, so one that another user owns is never executed.
            if path.stat().st_uid == os.geteuid() and (
                export := torch.load(path, weights_only=True)
            ):
                return _restore_tower(export, weights)
        except Exception:  # missing or damaged, for which torch has no single error type
            return _save_export(path, weights)
        return _load_with_open_clip(weights)[0]


def _load_with_open_clip(weights: Weights) -> tuple[TextTower, torch.nn.Module]:
    from nova_vad.encoder.model import load_model, load_tokenizer

    model = load_model(weights)
    del model.visual
    model.forward = model.encode_text
    return TextTower(model, load_tokenizer(weights.architecture)), model


def _save_export(path: Path, weights: Weights) -> TextTower:
    """If exporting fails, save an empty export, so that it is attempted only once."""
    logger.info("Preparing the text encoder of %s, which happens only once", weights.model)
    tower, model = _load_with_open_clip(weights)
    try:
        export = _export_tower(model, tower.tokenizer, weights)
        restored_tower = _restore_tower(export, weights)
        np.testing.assert_equal(
            restored_tower.count_tokens(VALIDATION_TEXTS), tower.count_tokens(VALIDATION_TEXTS)
        )
        np.testing.assert_allclose(
            restored_tower.encode(VALIDATION_TEXTS), tower.encode(VALIDATION_TEXTS), atol=1e-6
        )
        tower = restored_tower
    except Exception as error:  # open_clip has many kinds of tower, tokenizer and checkpoint
        logger.debug("The text tower of %s is not exported: %s", weights.model, error)
        export = {}
    with write_atomically(path) as temporary_path, temporary_path.open("wb") as file:
        torch.save(export, file)
    return tower


def _export_tower(model: torch.nn.Module, tokenizer: Any, weights: Weights) -> Export:
    safe_open(weights.checkpoint, "pt")  # fails early for other formats
    tokens = tokenizer(
        VALIDATION_TEXTS[:2]
    )  # which also sets the tokenizer's padding and truncation
    dynamic_shapes = ({0: torch.export.Dim.DYNAMIC},)
    program = torch.export.export(model, (tokens,), dynamic_shapes=dynamic_shapes)
    is_hub_tokenizer = hasattr(tokenizer, "tokenizer")
    return {
        "code": program.graph_module.code,
        "inputs": [spec.target for spec in program.graph_signature.input_specs[:-1]],
        "constants": dict(program.named_buffers()) | dict(program.constants),
        "tokenizer": tokenizer.tokenizer.backend_tokenizer.to_str() if is_hub_tokenizer else None,
        "context_length": tokenizer.context_length,
    }


def _restore_tower(export: Export, weights: Weights) -> TextTower:
    checkpoint, constants = safe_open(weights.checkpoint, "pt"), export["constants"]
    inputs = [
        constants[name] if name in constants else checkpoint.get_tensor(name).float()
        for name in export["inputs"]
    ]
    namespace: dict[str, Any] = {"torch": torch, "device": torch.device, "inf": math.inf}
    exec(export["code"], namespace)  # torch.export.load would bring back the slow imports
    options = weights.architecture["text_cfg"].get("tokenizer_kwargs", {})
    module = _import_tokenizer_module()
    if export["tokenizer"]:
        clean = module.get_clean_fn(options.get("clean", "whitespace"))
        tokenizer: Any = _HubTokenizer(export["tokenizer"], clean)
    else:
        tokenizer = module.SimpleTokenizer(context_length=export["context_length"], **options)
    return TextTower(lambda tokens: namespace["forward"](None, *inputs, tokens)[0], tokenizer)


def _import_tokenizer_module() -> Any:
    """Import open_clip.tokenizer without executing its package's imports."""
    package: Any = importlib.util.find_spec("open_clip")
    path = Path(package.origin).with_name("tokenizer.py")
    spec: Any = importlib.util.spec_from_file_location("open_clip_tokenizer", path)
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


class _HubTokenizer:
    """The equivalent of open_clip's HFTokenizer that does not import transformers."""

    def __init__(self, backend_json: str, clean: Callable[[str], str]) -> None:
        self._backend = tokenizers.Tokenizer.from_str(backend_json)
        self._clean = clean

    def __call__(self, texts: list[str]) -> torch.Tensor:
        return torch.tensor([self._backend.encode(self._clean(text)).ids for text in texts])

    def encode(self, text: str) -> list[int]:
        """Return all tokens of `text`, without padding or truncation."""
        encoding = self._backend.encode(self._clean(text), add_special_tokens=False)
        chunks = [encoding, *encoding.overflowing]
        return [token for chunk in chunks for token in chunk.ids[: sum(chunk.attention_mask)]]
