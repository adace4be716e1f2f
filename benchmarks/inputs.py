"""Random-weight models and videos for the suites."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import av

FPS = 30
TINY_TOWERS = {
    "vision_cfg": {"image_size": 32, "layers": 1, "width": 32, "head_width": 16, "patch_size": 8},
    "text_cfg": {"context_length": 32, "vocab_size": 49408, "width": 16, "heads": 2, "layers": 1},
}
PREPROCESS_KEYS = ("mean", "std", "interpolation", "resize_mode")


def save_random_model(directory: Path, architecture: str, tiny_width: int | None = None) -> str:
    """Save an open_clip architecture with random weights, once, and return its `encoder.model`.

    With `tiny_width`, the towers are minimal and the embeddings have that many dimensions.
    """
    model_name, checkpoint = f"local-dir:{directory}", directory / "open_clip_model.safetensors"
    if checkpoint.exists():
        return model_name

    import open_clip
    import torch
    from safetensors.torch import save_file

    tag = open_clip.list_pretrained_tags_by_model(architecture)[0]
    pretrained = open_clip.get_pretrained_cfg(architecture, tag)
    config: dict[str, Any] = {
        "model_cfg": open_clip.get_model_config(architecture),
        "preprocess_cfg": {key: pretrained[key] for key in PREPROCESS_KEYS},
    }
    if tiny_width:
        config["model_cfg"] = TINY_TOWERS | {"embed_dim": tiny_width}
    directory.mkdir(parents=True, exist_ok=True)
    (directory / "open_clip_config.json").write_text(json.dumps(config))
    torch.manual_seed(0)
    save_file(open_clip.create_model(model_name, load_weights=False).state_dict(), checkpoint)
    return model_name


def write_video(path: Path, frames: Iterable[av.VideoFrame], preset: str = "veryfast") -> None:
    """Encode frames of one size as H.264 at `FPS`, with an x264 `preset`."""
    path.parent.mkdir(parents=True, exist_ok=True)
    options = {"preset": preset, "crf": "18", "threads": "1", "x264-params": "cpu-independent=1"}
    with av.open(f"file:{path}", "w") as output:
        stream = output.add_stream("libx264", FPS, options, pix_fmt="yuv420p")
        for index, frame in enumerate(frames):
            if index == 0:
                stream.width, stream.height = frame.width, frame.height
            frame.pts = index
            output.mux(stream.encode(frame))
        output.mux(stream.encode())
