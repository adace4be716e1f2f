"""Sparse mode against fast mode: speed side by side, and the development set's results."""

import re
import shutil
from collections.abc import Mapping
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

import numpy as np

from benchmarks.accuracy import compute_relative_error
from benchmarks.embedding import FAST, SPARSE, embed_uncached
from benchmarks.events import (
    FALLS,
    GUIDE,
    METHOD,
    MODELS,
    SURVEILLANCE,
    LabelledVideos,
    read_labelled_videos,
    score_video,
)
from benchmarks.measurement import CORES, Figures, Setup, measure_median_seconds
from nova_vad import load_embeddings
from nova_vad.datasets.videos import find_videos
from nova_vad.embedding.pixel_changes import PixelChangeMeter
from nova_vad.encoder.devices import load_image_encoder
from nova_vad.encoder.sentences import SentenceEncoder
from nova_vad.encoder.weights import fetch_weights
from nova_vad.events.detection import find_events
from nova_vad.events.scored_videos import ScoredVideoSet
from nova_vad.method.arrays import Array
from nova_vad.method.frame_rate import scale_to_frame_rate
from nova_vad.resources import get_shipped_bank_path
from nova_vad.scoring.encoded_bank import EncodedBank, encode_bank
from nova_vad.scoring.samples import VideoSamples, sample_source
from nova_vad.settings import EncoderSettings, EventSettings
from nova_vad.sources.store_entry import StoreEntrySource
from nova_vad.store.entry import Entry
from nova_vad.video.decoding import Frame, decode

# The last has repeated frames, of which fast mode skips more than sparse mode.
TIMED_VIDEOS = ["RoadAccidents002*", "RoadAccidents012*", "Normal_Videos_251*"]


def compare_with_fast_mode(setup: Setup) -> Figures:
    return measure_speed(setup) | measure_accuracy(setup)


def measure_speed(setup: Setup) -> Figures:
    """Both modes have the model loaded, and digest, decode, encode and store each video."""
    if setup.videos:
        videos = find_videos([setup.videos])
    else:
        videos = find_videos([setup.data / "ucf-sample/videos"], include=TIMED_VIDEOS)
    weights = fetch_weights(EncoderSettings(model=setup.prepare_model()))
    encoder, rows = load_image_encoder(weights, "auto", CORES, frame_count=0), {}
    for name, path in videos.items():
        calls = {
            "fast": partial(embed_uncached, path, FAST, encoder),
            "sparse": partial(embed_uncached, path, SPARSE, encoder),
        }
        counts = {f"{mode}_images": int(call().encoded.sum()) for mode, call in calls.items()}
        rows[name] = counts | measure_median_seconds(calls, setup.repeats)
    rows["all"] = {key: round(sum(row[key] for row in rows.values()), 3) for key in rows[name]}
    seconds = {
        name: row | {"ratio": round(row["fast"] / row["sparse"], 2)} for name, row in rows.items()
    }
    return {"model": setup.model, "precision": encoder.precision, "seconds": seconds}


def measure_accuracy(setup: Setup) -> Figures:
    """No frame is embedded: a sparse entry holds half of a stored fast entry's rows."""
    store, falls_bank = setup.work / "sparse/store", setup.work / "sparse/falls.yaml"
    shutil.copytree(setup.data / "store", store, dirs_exist_ok=True, copy_function=shutil.copyfile)
    falls_bank.write_text(re.findall(r"```yaml\n(.*?)```", GUIDE.read_text(), re.DOTALL)[0])
    banks = {SURVEILLANCE: get_shipped_bank_path("surveillance"), FALLS: falls_bank}
    figures: Figures = {model: {} for model in MODELS}
    for model in MODELS:
        encoder = SentenceEncoder(fetch_weights(EncoderSettings(model=model)))
        for annotations, bank_path in banks.items():
            annotation_files = [setup.data / item for item in annotations]
            fast = read_labelled_videos(annotation_files, model, store)
            videos = find_videos([path.with_name("videos") for path in annotation_files])
            sparse = {
                name: sample_sparsely(name, path, load_embeddings(path, model=model, store=store))
                for name, path in videos.items()
            }
            bank = encode_bank(bank_path, encoder, METHOD)
            figures[model][bank.name] = compare_samples(bank, fast, sparse)
    return figures


def sample_sparsely(name: str, video: Path, fast_entry: Entry) -> VideoSamples:
    """Return the samples that the video's sparse entry gives."""
    method = scale_to_frame_rate(METHOD, fast_entry.fps)
    entry = replace(
        fast_entry,
        provenance={"selection": fast_entry.provenance["selection"].replace("fast", "sparse")},
        pixel_changes=_measure_pixel_changes(video, method.stride, method.motion_distance),
    )
    return sample_source(name, StoreEntrySource(entry, entry.times, entry.fps, True), METHOD)


def compare_samples(
    bank: EncodedBank, fast: LabelledVideos, sparse: Mapping[str, VideoSamples]
) -> Figures:
    """Return each mode's events and AUC, and the relative error of sparse mode's scores."""
    from sklearn.metrics import roc_auc_score

    curves, figures, labels = {}, {}, fast.truth.labels
    for mode, samples in (("fast", fast.samples), ("sparse", sparse)):
        videos = {name: score_video(samples[name], fast.times[name], bank) for name in fast.samples}
        curves[mode] = [video.curve for video in videos.values()]
        events = find_events(ScoredVideoSet(bank, videos, METHOD), EventSettings()).events
        hits = [
            event.video
            for event in events
            if labels[event.video][event.start_frame : event.end_frame + 1].any()
        ]
        pooled_labels = np.concatenate([labels[name] for name in videos])
        figures[mode] = {
            "anomalies_found": f"{len(set(hits))} of {len(fast.truth.anomalous)}",
            "false_alarms": len(events) - len(hits),
            "auc": round(roc_auc_score(pooled_labels, np.concatenate(curves[mode])), 4),
        }
    errors = list(map(compute_relative_error, curves["sparse"], curves["fast"], strict=True))
    pooled_curves = (np.concatenate(curves[mode]) for mode in ("sparse", "fast"))
    figures["relative_error"] = {
        "pooled": compute_relative_error(*pooled_curves),
        "median_video": round(float(np.median(errors)), 4),
        "worst_video": max(errors),
    }
    return figures


@cache
def _measure_pixel_changes(video: Path, stride: int, distance: int) -> Array:
    meter = PixelChangeMeter(stride, distance, Frame.to_rgb)
    for frame in decode(video):
        meter.add_frame(frame)
    return meter.finish()
