"""A worked example from an independent implementation."""

import numpy as np
import pytest

from nova_vad.method.ambiguity import compute_ambiguity
from nova_vad.scoring.samples import sample_video
from nova_vad.scoring.video_scorer import VideoScorer
from nova_vad.settings import Method
from support.scoring import score_categories


@pytest.fixture(scope="module")
def example(shared_data):
    return dict(np.load(shared_data / "reference/RoadAccidents133.npz"))


def compute_stages(example, **changes):
    method, frames = Method(**changes), example["frames"]
    video = sample_video("example", frames.__getitem__, len(frames), 30, method)
    scores, anchor = score_categories(video.samples, example["anomaly"], example["normal"], method)
    return {
        "motion": video.motion,
        "sampled": video.samples,
        "anchor": anchor,
        "sample_scores": scores.max(axis=1),
        "final": VideoScorer(video).postprocess(scores.max(axis=1), method),
    }


def test_every_array_is_matched(example):
    actual = compute_stages(example) | {
        "ambiguity": list(
            map(compute_ambiguity, example["normal"], example["anomaly"], strict=True)
        ),
        "final_no_vna": compute_stages(example, visual_anchor=False)["final"],
        "final_no_mas": compute_stages(example, motion_stabilization=False)["final"],
        "final_baseline": compute_stages(example, visual_anchor=False, motion_stabilization=False)[
            "final"
        ],
    }
    assert set(actual) == set(example) - {"frames", "anomaly", "normal"}
    for name, values in actual.items():
        np.testing.assert_allclose(values, example[name], rtol=0, atol=1e-5, err_msg=name)
