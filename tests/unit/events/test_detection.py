import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from unittest.mock import ANY

import numpy as np
import pytest

from nova_vad.events.detection import find_events
from nova_vad.events.findings import Event
from nova_vad.events.scored_videos import ScoredVideo, ScoredVideoSet
from nova_vad.events.strength import DEFAULT_LIMIT
from nova_vad.method.arrays import normalize_vectors
from nova_vad.scoring.index import IndexedVideo
from nova_vad.scoring.sample_scores import compute_sample_scores
from nova_vad.scoring.samples import VideoSamples, sample_video
from nova_vad.scoring.video_scorer import VideoScorer
from nova_vad.settings import EventSettings, Method
from support.reports import SyntheticRun, make_bank, make_curve, make_scored_videos
from support.scoring import make_bank_from_pools

SCALED = Method(scale_with_frame_rate=True)


def make_video(name, times, fps=10):
    return IndexedVideo(name, Path(name), Path(name), fps, np.asarray(times, float))


def test_events_take_their_times_from_timestamps(tmp_path):
    uneven = make_video("uneven", np.r_[np.arange(20) / 10, 2 + np.arange(20) / 2])
    curves = {"uneven": make_curve(40, (18, 23, 0.25), (21, 21, 0.5), (39, 39, 0.125))}
    first, last = SyntheticRun(tmp_path, [uneven], {"mine": curves}).detect_events().events
    sentences = ("Two people wrestle.", "A man throws a punch.")
    timing = (1.8, 4, 18, 23, 2.5)
    expected = Event("mine", "uneven", *timing, "Fighting", 0.5, sentences, ANY, (), event_id=ANY)
    assert first == expected
    assert (last.start_s, last.end_s, last.end_frame) == (11.5, 11.6, 39)
    assert (tmp_path / "frames/mine/uneven.csv").read_text().split()[22] == "21,2.5000,0.50000000"
    assert "00:00:01.800 --> 00:00:04.000" in (tmp_path / "subtitles/mine/uneven.vtt").read_text()


def test_an_event_in_snippet_features_covers_its_snippets():
    anomaly, normal = np.eye(2, dtype=np.float32)
    rows = np.array([normal] * 10 + [anomaly] * 4 + [normal] * 10)
    bank = make_bank_from_pools([anomaly[None]], [normal[None]])
    scorer = VideoScorer(VideoSamples("v", 24 * 60, 30, rows, None, snippet_length=60), bank)
    curve, samples = scorer.compute_curve(Method()), compute_sample_scores(scorer, Method())
    video = ScoredVideo(np.arange(24 * 60) / 30, 30, curve, samples)
    (event,) = find_events(ScoredVideoSet(bank, {"v": video}, Method()), EventSettings()).events
    assert (event.start_frame, event.end_frame) == (10 * 60, 14 * 60 - 1)
    assert [video.find_sample(frame) for frame in (599, 600, 659, 660)] == [9, 10, 10, 11]


def test_videos_without_events_get_their_highest_moments(tmp_path):
    curves = {
        "low": make_curve(100, (20, 20, 0.03125), floor=0),
        "higher": make_curve(100, (70, 70, 0.0625), floor=0),
        "alarm": make_curve(100, (50, 50, 0.5)),
    }
    videos = [make_video(name, np.arange(100) / 10) for name in curves]
    findings = SyntheticRun(tmp_path, videos, {"mine": curves}).detect_events().banks["mine"]
    moments = [
        (moment.video, moment.start_s, moment.peak_s, moment.score) for moment in findings.moments
    ]
    assert moments[:2] == [("higher", 6, 7, 0.0625), ("low", 1, 2, 0.03125)]
    assert "alarm" not in {moment.video for moment in findings.moments}


def test_under_a_limit_the_moments_are_the_strongest():
    margins = {"low": make_curve(99, (20, 22, 0.4)), "higher": make_curve(99, (70, 72, 0.8))}
    findings = find_events(make_scored_videos(margins), EventSettings())
    assert (findings.events, findings.rule, findings.threshold) == ((), "limit", DEFAULT_LIMIT)
    assert (findings.source, findings.calibrated) == ("default", False)
    assert "not calibrated" in findings.warning
    moments = [(moment.video, moment.start_s, moment.end_s) for moment in findings.moments]
    assert moments[:2] == [("higher", 34.5, 37), ("low", 9.5, 12)]
    assert findings.get_compared_value(findings.moments[0]) == findings.moments[0].strength


def test_a_threshold_applies_to_the_score_and_splits_events_at_a_pause():
    times = np.r_[np.arange(10), 20_000 + np.arange(10)] / 2
    video_set = make_scored_videos({"clip": make_curve(20, (2, 2, 2.4), (8, 12, 2.5))}, times=times)
    findings = find_events(video_set, EventSettings(threshold=0.25))
    assert [(event.start_s, event.end_s) for event in findings.events] == [
        (4, 5),
        (10_000, 10_001.5),
    ]
    assert (findings.rule, findings.get_compared_value(findings.events[0])) == ("threshold", 0.25)


def test_categories_are_ranked_by_their_best_fit_inside_the_event():
    pools = {name: [f"{name} 0", f"{name} 1"] for name in ("Outside", "Third", "First", "Second")}
    anomalous, sentences = np.zeros((60, 4)), np.tile([0, 1, -1], (60, 1))
    anomalous[5, 0], anomalous[20:40, 1], anomalous[25, 2], anomalous[30, 3] = 0.9, 0.1, 0.3, 0.2
    sentences[25] = [1, 0, -1]
    margins = {"clip": make_curve(60, (20, 39, 2))}
    video_set = make_scored_videos(margins, pools=pools, anomalous=anomalous, sentences=sentences)
    [event] = find_events(video_set, EventSettings()).events
    assert (event.category, *event.runners_up) == ("First", "Second", "Third")
    assert event.sentences == ("First 1", "First 0")


def detect_events(frames, fps, bank, method=SCALED, **settings):
    sampled = sample_video("clip", normalize_vectors(frames).__getitem__, len(frames), fps, method)
    samples = compute_sample_scores(VideoScorer(sampled, bank), method)
    curve = VideoScorer(sampled).postprocess(samples.scores, method)
    scored = ScoredVideo(np.arange(len(frames)) / fps, fps, curve, samples)
    return find_events(
        ScoredVideoSet(bank, {"clip": scored}, method), EventSettings(**settings)
    ).events


def make_axis_bank(*names):
    """Category i has its anomaly sentences on axis i + 1. All normal ones are on axis 0."""
    axes = np.eye(len(names) + 1)
    anomaly, normal = [axis[None].repeat(2, 0) for axis in axes[1:]], [axes[[0, 0]]] * len(names)
    return replace(make_bank(pools=dict.fromkeys(names, "ab")), anomaly=anomaly, normal=normal)


def test_a_category_does_not_win_because_its_normal_sentences_fit_badly():
    bank = make_axis_bank("Fighting", "Burglary")
    bank = replace(bank, normal=[bank.normal[0], -bank.normal[0]])
    frames = np.tile([0.3, 1, 0.8], (90, 1))
    for settings in ({}, {"threshold": 0.1}):
        [event] = detect_events(frames, 30, bank, **settings)
        assert (event.category, event.runners_up) == ("Fighting", ("Burglary",))


def test_two_clips_ten_minutes_apart_both_keep_their_events():
    def make_scene(seconds, *direction):
        return np.random.default_rng(seconds).normal(direction, 0.05, (seconds * 10, 3))

    bank = make_axis_bank("Explosion", "Fighting")
    large = np.concatenate([make_scene(5, 1, 0, 0), make_scene(8, 0, 1, 0), make_scene(4, 1, 0, 0)])
    small = np.concatenate(
        [make_scene(6, 1, 0, 0), make_scene(3, 0.6, 0, 0.8), make_scene(7, 1, 0, 0)]
    )
    joined = detect_events(np.concatenate([large, make_scene(600, 1, 0.3, 0.3), small]), 10, bank)
    apart = [*detect_events(large, 10, bank), *detect_events(small, 10, bank)]
    assert [event.category for event in joined] == ["Explosion", "Fighting"]
    for together, alone, offset in zip(joined, apart, (0, 617), strict=True):
        timing = (together.start_s - offset, together.end_s - offset)
        assert timing == pytest.approx((alone.start_s, alone.end_s), abs=0.5)


def detect_event_bounds(fps, method, **settings):
    """A scene that keeps moving, with anomalies at 20-24 s and at 34-40 s."""
    times = np.arange(50 * fps) / fps
    anomaly = np.interp(times, [19, 20, 24, 25, 33, 34, 40, 41], [0, 1, 1, 0, 0, 1, 1, 0])
    moving = [np.sin(4 * times), np.cos(4 * times)]
    frames = np.column_stack([0.3 * anomaly, 0.3 * (1 - anomaly), *moving])
    bank = replace(make_bank(), anomaly=[np.eye(4)[[0, 0]]], normal=[np.eye(4)[[1, 1]]])
    events = detect_events(frames, fps, bank, method, **settings)
    return [second for event in events for second in (event.start_s, event.end_s)]


@pytest.mark.parametrize("fps", [10, 60])
def test_scaling_gives_the_same_events_at_any_frame_rate(fps):
    expected = pytest.approx(detect_event_bounds(30, Method(), threshold=0.07), abs=0.5)
    assert len(expected.expected) == 4
    assert detect_event_bounds(fps, SCALED, threshold=0.07) == expected
    assert detect_event_bounds(fps, Method(), threshold=0.07) != expected


@pytest.mark.parametrize("fps", [10, 30, 60])
@pytest.mark.parametrize("method", [SCALED, Method(), Method(motion_stabilization=False)])
def test_the_default_rule_counts_in_seconds(fps, method):
    assert detect_event_bounds(fps, method) == pytest.approx([19.5, 24.5, 33.5, 40.5], abs=1.2)


def test_rescoring_imports_nothing_heavy():
    heavy = {"av", "matplotlib", "pandas", "scipy.signal", "sklearn", "torch"}
    code = "import sys, nova_vad.pipeline.metric_stages; print(*sys.modules)"
    assert not heavy & set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
