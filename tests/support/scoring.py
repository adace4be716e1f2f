"""The scorer, on bare arrays."""

from nova_vad.scoring.encoded_bank import EncodedBank
from nova_vad.scoring.samples import VideoSamples
from nova_vad.scoring.video_scorer import VideoScorer


def make_bank_from_pools(anomaly, normal):
    names = [f"category {number}" for number in range(len(anomaly))]
    sentences = [
        [[f"sentence {n}" for n in range(len(pool))] for pool in side] for side in (anomaly, normal)
    ]
    return EncodedBank("bank", "", names, *sentences, list(anomaly), list(normal), anomaly[0][:1])


def score_categories(samples, anomaly, normal, method):
    """Return the category scores (S, C), and the anchor."""
    video = VideoSamples("video", len(samples), 30, samples, None)
    contrast = (
        VideoScorer(video, make_bank_from_pools(anomaly, normal)).score_samples(method).contrast
    )
    return contrast.scores, contrast.anchor
