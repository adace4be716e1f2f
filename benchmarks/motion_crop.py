"""Events with and without `motion_crop`, on the development set."""

import shutil
from pathlib import Path

import numpy as np
from sklearn.metrics import roc_auc_score

from benchmarks.events import (
    METHOD,
    SURVEILLANCE,
    LabelledVideos,
    read_labelled_videos,
    score_video,
)
from benchmarks.measurement import CORES, Figures, Setup
from nova_vad.datasets.videos import find_videos
from nova_vad.embedding.embedder import Embedder
from nova_vad.embedding.lookup_cache import NullLookupCache
from nova_vad.encoder.sentences import SentenceEncoder
from nova_vad.encoder.weights import Weights, fetch_weights
from nova_vad.events.scored_videos import ScoredVideoSet
from nova_vad.events.strength import DEFAULT_LIMIT
from nova_vad.resources import get_shipped_bank_path
from nova_vad.scoring.encoded_bank import EncodedBank, encode_bank
from nova_vad.scoring.index import IndexedVideo
from nova_vad.scoring.motion_windows import MOTION_CROP_LIMIT, add_motion_windows
from nova_vad.settings import EncoderSettings, EventSettings
from nova_vad.store.directory import Store
from nova_vad.store.spec import EmbeddingSpec

MODELS = ("ViT-B-16-SigLIP", "ViT-B-16-SigLIP2")
LIMIT_OFFSETS = (-0.2, -0.1, -0.05, 0, 0.05, 0.1, 0.2)


def compare_with_whole_frames(setup: Setup) -> Figures:
    """The first run embeds the motion windows, about 550 images per model, and keeps them."""
    store = setup.work / "motion-crop/store"
    shutil.copytree(setup.data / "store", store, dirs_exist_ok=True, copy_function=shutil.copyfile)
    annotation_files = [setup.data / item for item in SURVEILLANCE]
    figures = {}
    for model in MODELS:
        weights = fetch_weights(EncoderSettings(model=model))
        bank = encode_bank(get_shipped_bank_path("surveillance"), SentenceEncoder(weights), METHOD)
        whole_frames = read_labelled_videos(annotation_files, model, store)
        both_views = add_second_view(whole_frames, annotation_files, weights, store)
        figures[model] = {
            "whole frames": measure_limits(bank, whole_frames, DEFAULT_LIMIT),
            "with motion_crop": measure_limits(bank, both_views, MOTION_CROP_LIMIT),
        }
    return figures


def add_second_view(
    labelled: LabelledVideos, annotation_files: list[Path], weights: Weights, store: Path
) -> LabelledVideos:
    paths = {
        name: path
        for annotation_file in annotation_files
        for name, path in find_videos([annotation_file.with_name("videos")]).items()
    }
    spec = EmbeddingSpec().derive_window_spec(METHOD)
    entry_paths, _ = Embedder(Store(store), weights, spec, NullLookupCache(), CORES).embed(paths)
    samples = {}
    for name, video in labelled.samples.items():
        times, entry_path = labelled.times[name], entry_paths[name]
        file = IndexedVideo(name, paths[name], Path(), video.fps, times, window_entry=entry_path)
        samples[name] = add_motion_windows(video, file, METHOD)
    return labelled._replace(samples=samples)


def measure_limits(bank: EncodedBank, labelled: LabelledVideos, default_limit: float) -> Figures:
    samples, times, truth = labelled
    videos = {name: score_video(samples[name], times[name], bank) for name in samples}
    video_set, labels = ScoredVideoSet(bank, videos, METHOD), [truth.labels[n] for n in videos]
    aucs = [
        roc_auc_score(flags, np.interp(np.arange(len(flags)), video.sample_frames, video.strength))
        for flags, video in zip(labels, videos.values(), strict=True)
        if flags.any() and not flags.all()
    ]
    figures: Figures = {"mean per-video AUC of the strength": round(100 * np.mean(aucs), 1)}
    for offset in LIMIT_OFFSETS:
        limit = round(default_limit + offset, 2)
        spans = video_set.find_spans_at_limit(limit, EventSettings().merge_gap_s)
        is_hit = np.array(
            [
                labels[index][first : last + 1].any()
                for index, first, last in zip(*spans, strict=True)
            ],
            bool,
        )
        figures[f"limit {limit:g}" + " (default)" * (not offset)] = (
            f"{len(set(spans.video_index[is_hit]))} of {len(truth.anomalous)} found, "
            f"{np.count_nonzero(~is_hit)} false alarms"
        )
    return figures
