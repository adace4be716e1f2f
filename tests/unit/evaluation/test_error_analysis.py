import numpy as np

from nova_vad.evaluation.error_analysis import (
    FALSE_ALARM_REASON,
    LOCALIZATION_REASON,
    compute_error_aucs,
    find_worst_videos,
)
from nova_vad.evaluation.ground_truth import GroundTruth, SortedScores
from nova_vad.evaluation.metrics import compute_video_aucs


def test_only_videos_with_ranking_errors_are_listed():
    curves = {"found": [0.1, 0.8], "missed": [0.5, 0.4], "low": [0.0, 0.1], "high": [0.6, 0.9]}
    labels = {name: np.array([False, name in ("found", "missed")]) for name in curves}
    scores = SortedScores(
        {name: np.array(c) for name, c in curves.items()}, GroundTruth(labels, {})
    )
    assert find_worst_videos(compute_error_aucs(scores, compute_video_aucs(scores))) == [
        ("missed", LOCALIZATION_REASON, 0),
        ("high", FALSE_ALARM_REASON, 0.25),
    ]
