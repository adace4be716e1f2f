import json
from dataclasses import replace

import numpy as np
import pytest

from nova_vad.events.detection import find_events
from nova_vad.events.explanation import explain_moment
from nova_vad.events.scored_videos import ScoredVideo, ScoredVideoSet
from nova_vad.settings import EventSettings, Method
from support.reports import make_bank, make_sample_scores, make_scored_videos

POOLS = {name: [f"{name} one.", f"{name} two."] for name in ("Arson", "Robbery")}


def make_peak(height):
    """A minute at 2 fps, with a Gaussian peak at frame 60."""
    return height * np.exp(-(((np.arange(120) - 60) / 8) ** 2))


def explain(margin, frame, settings=None, **samples):
    videos = make_scored_videos({"v": margin}, pools=POOLS, **samples)
    findings, video = find_events(videos, EventSettings(**settings or {})), videos.videos["v"]
    explanation = {"video": "v", "frame": frame, "score": float(video.curve[frame])}
    return json.loads(json.dumps(explain_moment(explanation, video, list(POOLS), findings)))


@pytest.mark.parametrize(
    ("height", "frame", "is_in_event", "expected_text"),
    [
        (1, 60, True, "which reaches the limit 1.35."),
        (1, 55, True, "below the limit 1.35. It reaches 1.51 at 30.0 s"),
        (1, 10, False, "is 0.00, below the limit 1.35."),
        (4, 52, False, "reaches the limit 1.35. But an event covers only the part"),
    ],
)
def test_the_verdict_compares_the_strength_with_the_limit(
    height, frame, is_in_event, expected_text
):
    explanation = explain(make_peak(height), frame)
    assert bool(explanation["event"]) == is_in_event
    assert expected_text in explanation["verdict"]


def test_a_strength_just_below_the_limit_is_not_rounded_to_it():
    assert "is 1.349, below the limit 1.35." in explain(np.full(9, 1.349), 4)["verdict"]


def test_with_a_threshold_the_verdict_explains_a_merged_gap():
    verdict = explain([0, 5, 1, 5, 0], 2, {"threshold": 0.3})["verdict"]
    assert "score here is 0.100, below the threshold 0.3. The gap is shorter" in verdict


def test_the_category_is_explained_where_it_fits_best_and_not_at_the_frame():
    anomalous = np.tile([0.1, 0.05], (120, 1))
    anomalous[62, 1] = 0.2
    event = explain(make_peak(2), 60, anomalous=anomalous)["event"]
    assert event["fits"][0] == {"category": "Robbery", "u_plus": 0.2, "time_s": 31}
    assert (event["fits"][1]["category"], event["fits"][1]["u_plus"]) == ("Arson", 0.1)
    assert event["sentences"] == ["Robbery two.", "Robbery one."]


@pytest.mark.parametrize("seed", range(10))
def test_a_video_alone_has_the_strength_and_samples_that_the_rule_uses(seed):
    generator = np.random.default_rng(seed)
    times, curve = np.arange(400) / 25, generator.random(400, np.float32)
    times[generator.integers(50, 350) :] += 3600
    samples = replace(make_sample_scores(curve), motion=generator.random(25) / 10)
    video = ScoredVideo(times, 25, curve, samples)
    videos = ScoredVideoSet(make_bank(), {"v": video}, Method())
    np.testing.assert_array_equal(video.strength, videos.levels.strength)
    expected = videos.sample_spans.first.searchsorted(np.arange(400), side="right") - 1
    assert list(map(video.find_sample, range(400))) == expected.tolist()
