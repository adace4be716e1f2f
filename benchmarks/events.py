"""The event rule on the videos that chose it, from their stored fast-mode embeddings."""

import re
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from benchmarks.measurement import Figures, Setup
from nova_vad import load_embeddings
from nova_vad.datasets.dataset import annotate_videos, select_videos
from nova_vad.encoder.sentences import SentenceEncoder
from nova_vad.encoder.weights import fetch_weights
from nova_vad.evaluation.event_metrics import compute_event_metrics, match_event_categories
from nova_vad.evaluation.ground_truth import GroundTruth
from nova_vad.events.detection import find_events
from nova_vad.events.scored_videos import ScoredVideo, ScoredVideoSet
from nova_vad.method.arrays import Array
from nova_vad.resources import get_shipped_bank_path
from nova_vad.scoring.encoded_bank import EncodedBank, encode_bank
from nova_vad.scoring.sample_scores import compute_sample_scores
from nova_vad.scoring.samples import VideoSamples, sample_video
from nova_vad.scoring.video_scorer import VideoScorer
from nova_vad.settings import DatasetSettings, EncoderSettings, EventSettings, Method

MODELS = ("ViT-B-16-SigLIP", "ViT-B-16-SigLIP2", "ViT-SO400M-14-SigLIP")
SURVEILLANCE = ("ucf-sample/annotations.txt", "more-footage/surveillance/annotations.csv")
FALLS = ("more-footage/falls/annotations.csv",)
GUIDE = Path(__file__).parents[1] / "docs/guides/own-categories.md"
METHOD = Method(scale_with_frame_rate=True)  # as `nova-vad detect` has it


class LabelledVideos(NamedTuple):
    samples: Mapping[str, VideoSamples]
    times: Mapping[str, Array]
    truth: GroundTruth


def evaluate_development_set(setup: Setup) -> Figures:
    store, falls_bank = setup.work / "events/store", setup.work / "events/falls.yaml"
    shutil.copytree(setup.data / "store", store, dirs_exist_ok=True, copy_function=shutil.copyfile)
    falls_bank.write_text(re.findall(r"```yaml\n(.*?)```", GUIDE.read_text(), re.DOTALL)[0])
    shipped = get_shipped_bank_path("surveillance")
    figures = {}
    for model in MODELS:
        encoder = SentenceEncoder(fetch_weights(EncoderSettings(model=model)))
        surveillance, falls = (
            read_labelled_videos([setup.data / item for item in annotations], model, store)
            for annotations in (SURVEILLANCE, FALLS)
        )
        banks = {
            shipped: surveillance,
            falls_bank: falls,
            shipped.with_stem("surveillance-no-na"): surveillance,
            get_shipped_bank_path("online-video"): surveillance,
        }
        figures[model] = {
            path.stem: measure_events(encode_bank(path, encoder, METHOD), videos)
            for path, videos in banks.items()
        }
    return figures


def read_labelled_videos(annotation_files: list[Path], model: str, store: Path) -> LabelledVideos:
    """The videos are in the directory `videos` beside each annotation file."""
    samples, times, annotations = {}, {}, {}
    for path in annotation_files:
        dataset = DatasetSettings(videos=(path.with_name("videos"),), annotations=path)
        videos = select_videos(dataset)
        annotations |= annotate_videos(dataset, videos)
        for name, video in videos.items():
            entry = load_embeddings(video, model=model, store=store)
            times[name] = entry.times
            samples[name] = sample_video(
                name, entry.read, entry.frame_count, entry.fps, METHOD, fast=True
            )
    counts = {name: len(item) for name, item in times.items()}
    return LabelledVideos(samples, times, GroundTruth.from_annotations(annotations, counts, times))


def score_video(video: VideoSamples, times: Array, bank: EncodedBank) -> ScoredVideo:
    samples = compute_sample_scores(VideoScorer(video, bank), METHOD)
    return ScoredVideo(
        times, video.fps, VideoScorer(video).postprocess(samples.scores, METHOD), samples
    )


def measure_events(bank: EncodedBank, labelled: LabelledVideos) -> Figures:
    samples, times, truth = labelled
    videos = {name: score_video(samples[name], times[name], bank) for name in samples}
    scored_videos = ScoredVideoSet(bank, videos, METHOD)
    findings = find_events(scored_videos, EventSettings())
    metrics = compute_event_metrics(findings, scored_videos, truth)
    covered = [
        (event.video, truth.labels[event.video][event.start_frame : event.end_frame + 1])
        for event in findings.events
    ]
    hits = {name for name, labels in covered if labels.any()}
    alarmed = {name for name, _ in covered}.difference(truth.anomalous)
    flagged = sum(len(labels) for name, labels in covered if name in truth.anomalous)
    category_matches = match_event_categories(findings, bank.categories, truth)
    anomalous, normal = len(truth.anomalous), len(truth.names) - len(truth.anomalous)
    return {
        "anomalous videos with an event on the annotation": f"{len(hits)} of {anomalous}",
        "normal videos with an event": f"{len(alarmed)} of {normal}",
        "share of anomalous videos' frames in events": round(
            flagged / truth.count_totals(truth.anomalous)["frames"], 3
        ),
        "mean temporal IoU": round(metrics["temporal_iou"], 3),
        "top event's category right": f"{sum(category_matches)} of {len(category_matches)}",
        "false alarms per hour": round(metrics["false_alarms_per_hour"]),
    }
