"""The default rule with the real ViT-B-16-SigLIP, on stored embeddings of real videos."""

import shutil

import numpy as np
import pytest

from nova_vad import Scorer, load_embeddings
from nova_vad.datasets.dataset import annotate_videos, select_videos
from nova_vad.evaluation.event_metrics import compute_event_metrics, match_event_categories
from nova_vad.evaluation.ground_truth import GroundTruth
from nova_vad.events.detection import find_events
from nova_vad.events.scored_videos import ScoredVideo, ScoredVideoSet
from nova_vad.scoring.sample_scores import compute_sample_scores
from nova_vad.scoring.samples import VideoSamples, sample_video
from nova_vad.scoring.video_scorer import VideoScorer
from nova_vad.settings import DatasetSettings, EventSettings, Method

pytestmark = pytest.mark.system
MODEL = "ViT-B-16-SigLIP"
METHOD = Method(scale_with_frame_rate=True)
ANNOTATION_FILES = ("ucf-sample/annotations.txt", "more-footage/surveillance/annotations.csv")


@pytest.fixture(scope="module")
def dataset(shared_data, tmp_path_factory):
    """The samples and the frame times by video name, and the labels."""
    store = shutil.copytree(shared_data / "store", tmp_path_factory.mktemp("real") / "store")
    samples, times, annotations = {}, {}, {}
    for path in (shared_data / name for name in ANNOTATION_FILES):
        settings = DatasetSettings(videos=(path.with_name("videos"),), annotations=path)
        videos = select_videos(settings)
        annotations |= annotate_videos(settings, videos)
        for name, video in videos.items():
            entry = load_embeddings(video, model=MODEL, store=store)
            times[name] = entry.times
            samples[name] = sample_video(
                name, entry.read, entry.frame_count, entry.fps, METHOD, fast=True
            )
    frame_counts = {name: video.frame_count for name, video in samples.items()}
    return samples, times, GroundTruth.from_annotations(annotations, frame_counts, times)


@pytest.fixture(scope="module")
def bank():
    return Scorer(model=MODEL).bank


def score_video(video, times, bank):
    samples = compute_sample_scores(VideoScorer(video, bank), METHOD)
    return ScoredVideo(
        times, video.fps, VideoScorer(video).postprocess(samples.scores, METHOD), samples
    )


def test_events_match_the_annotated_times_and_categories(bank, dataset):
    samples, times, truth = dataset
    videos = {name: score_video(samples[name], times[name], bank) for name in samples}
    video_set = ScoredVideoSet(bank, videos, METHOD)
    findings = find_events(video_set, EventSettings())
    event_labels = [
        (event.video, truth.labels[event.video][event.start_frame : event.end_frame + 1])
        for event in findings.events
    ]
    flagged_count = sum(len(labels) for name, labels in event_labels if name in truth.anomalous)
    assert len({name for name, labels in event_labels if labels.any()}) >= 11
    assert len({name for name, _ in event_labels}.difference(truth.anomalous)) <= 2
    assert round(flagged_count / truth.count_totals(truth.anomalous)["frames"], 3) <= 0.45
    assert round(compute_event_metrics(findings, video_set, truth)["temporal_iou"], 3) >= 0.36
    assert sum(match_event_categories(findings, bank.categories, truth)) >= 8


def test_two_clips_ten_minutes_apart_both_keep_their_events(bank, dataset):
    samples_by_name, _, truth = dataset
    names = ["Explosion001_x264", *["Normal_Videos020_x264"] * 37, "Assault018_x264"]
    clips = [samples_by_name[name] for name in names]
    samples = np.concatenate([clip.samples for clip in clips])
    motion = np.concatenate([clip.motion for clip in clips])
    joined = VideoSamples("joined", 16 * len(samples), 30, samples, motion)
    video = score_video(joined, np.arange(joined.frame_count) / 30, bank)
    events = find_events(ScoredVideoSet(bank, {"joined": video}, METHOD), EventSettings()).events
    assert [event.category for event in events] == ["Explosion", "Assault"]
    offsets = (0, joined.frame_count - 16 * len(clips[-1].samples))
    for event, name, offset in zip(events, (names[0], names[-1]), offsets, strict=True):
        annotated = offset + np.flatnonzero(truth.labels[name])
        assert event.start_frame < annotated[-1]
        assert annotated[0] < event.end_frame
        assert event.end_s - event.start_s < 15
