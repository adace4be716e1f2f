"""open_clip models with random weights, saved as a user's `local-dir:` would be."""

import json

TINY = {
    "embed_dim": 32,
    "vision_cfg": {"image_size": 32, "layers": 1, "width": 32, "head_width": 16, "patch_size": 8},
    "text_cfg": {"context_length": 32, "vocab_size": 49408, "width": 16, "heads": 2, "layers": 1},
}
SQUASH = {"mean": [0.5] * 3, "std": [0.5] * 3, "interpolation": "bilinear", "resize_mode": "squash"}


def save_model(directory, architecture=TINY, preprocess=SQUASH, seed=0):
    """Save a model with random weights, and return the value for `encoder.model`."""
    import open_clip
    import torch
    from safetensors.torch import save_file

    directory.mkdir(parents=True, exist_ok=True)
    config = {"model_cfg": architecture, "preprocess_cfg": preprocess}
    (directory / "open_clip_config.json").write_text(json.dumps(config))
    torch.manual_seed(seed)
    model = open_clip.create_model(f"local-dir:{directory}", load_weights=False)
    save_file(model.state_dict(), directory / "open_clip_model.safetensors")
    return f"local-dir:{directory}"


def save_architecture(directory, name):
    """Save an open_clip architecture with the preprocessing of its first pretrained tag."""
    import open_clip

    tag = open_clip.get_pretrained_cfg(name, open_clip.list_pretrained_tags_by_model(name)[0])
    return save_model(
        directory, open_clip.get_model_config(name), {key: tag[key] for key in SQUASH}
    )


def save_model_with_hub_tokenizer(directory):
    """Save a text tower like SigLIP's, with a vocabulary of a few words."""
    from tokenizers import Tokenizer, models, pre_tokenizers, processors

    words = ["<pad>", "</s>", "<unk>", "a", "man", "car", "dog", "walk"]
    tokenizer = Tokenizer(models.WordLevel({word: n for n, word in enumerate(words)}, "<unk>"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.post_processor = processors.TemplateProcessing("$A </s>", None, [("</s>", 1)])
    text = {
        "hf_tokenizer_name": "own",
        "tokenizer_kwargs": {"clean": "canonicalize"},
        "vocab_size": len(words),
        "no_causal_mask": True,
        "pool_type": "last",
    }
    name = save_model(directory, TINY | {"custom_text": True, "text_cfg": TINY["text_cfg"] | text})
    tokenizer.save(str(directory / "tokenizer.json"))
    config = {
        "tokenizer_class": "PreTrainedTokenizerFast",
        "pad_token": "<pad>",
        "eos_token": "</s>",
    }
    (directory / "tokenizer_config.json").write_text(json.dumps(config))
    return name
