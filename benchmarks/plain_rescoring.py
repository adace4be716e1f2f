"""The rescoring baseline: one script, no cache. Arguments: MODEL BANK STORE ANNOTATIONS."""

import json
import sys
from pathlib import Path

import h5py
import numpy as np
import open_clip
import torch
import yaml
from sklearn.metrics import average_precision_score, roc_auc_score

from nova_vad.datasets.annotation_file import read_annotations
from nova_vad.datasets.annotations import match_annotations
from nova_vad.method.contrast import compute_contrast, compute_top_similarities
from nova_vad.scoring.samples import sample_video
from nova_vad.scoring.video_scorer import VideoScorer
from nova_vad.settings import Method

name, (bank, store, annotations) = sys.argv[1], map(Path, sys.argv[2:])
method, device = Method(), "cuda" if torch.cuda.is_available() else "cpu"
model = open_clip.create_model(name, device=device, require_pretrained=True).eval()
tokenizer = open_clip.get_tokenizer(name)


@torch.inference_mode()
def encode_pools(side: str, prefix: str) -> list[np.ndarray]:
    categories = yaml.safe_load(bank.read_text())["categories"].values()
    tokens = [
        tokenizer([prefix + sentence for sentence in category[side]]) for category in categories
    ]
    return [model.encode_text(pool.to(device), normalize=True).cpu().numpy() for pool in tokens]


pools = encode_pools("anomaly", method.anomaly_prefix), encode_pools("normal", method.normal_prefix)
curves = {}
for path in store.glob("*.h5"):
    with h5py.File(path) as file:
        frames = file["embeddings"][()].astype(np.float32)
        video_name = json.loads(file.attrs["provenance"])["video_name"].removesuffix(".mp4")
    video = sample_video(video_name, frames.__getitem__, len(frames), 30, method)
    top_similarities = [
        compute_top_similarities([video.samples @ pool.T for pool in side], 0.5) for side in pools
    ]
    scores = compute_contrast(
        video.samples, top_similarities[0].mean, top_similarities[1], method
    ).scores
    curves[video_name] = VideoScorer(video).postprocess(scores.max(axis=1), method)

matched = match_annotations(read_annotations(annotations), curves)
labels = np.concatenate(
    [matched[video].build_labels(len(curve)) for video, curve in curves.items()]
)
pooled = np.concatenate(list(curves.values()))
print(roc_auc_score(labels, pooled), average_precision_score(labels, pooled))
