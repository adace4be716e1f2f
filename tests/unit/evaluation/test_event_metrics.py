import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score

from nova_vad.datasets.annotations import VideoAnnotation
from nova_vad.evaluation.event_metrics import (
    EVENT_METRICS,
    LIMIT_COLUMNS,
    build_limit_rows,
    compute_event_metrics,
    compute_video_level_auc,
)
from nova_vad.evaluation.ground_truth import GroundTruth
from nova_vad.events.detection import find_events
from nova_vad.settings import EventSettings
from nova_vad.utils.runs import find_runs
from support.reports import make_curve, make_scored_videos

THRESHOLD_SETTINGS = EventSettings(threshold=0.1, merge_gap_s=0)
POOLS = {"Road Accident": "ab", "Fighting": "ab"}


def make_truth(video_set, **annotations):
    counts = {name: len(video.times) for name, video in video_set.videos.items()}
    return GroundTruth.from_annotations(
        dict.fromkeys(counts, VideoAnnotation()) | annotations, counts, None
    )


def measure_events(video_set, truth, settings=THRESHOLD_SETTINGS):
    return compute_event_metrics(find_events(video_set, settings), video_set, truth)


def test_a_worked_example():
    margins = {
        "crash": make_curve(1000, (10, 29, 3), (500, 509, 2)),
        "missed": make_curve(1000),
        "calm": make_curve(1670, (0, 9, 2)),
    }
    video_set = make_scored_videos(margins, pools=POOLS)
    truth = make_truth(
        video_set,
        crash=VideoAnnotation(("RoadAccidents",), ((20, 39), (990, 999))),
        missed=VideoAnnotation(("Fighting",), ((0, 39),)),
    )
    assert measure_events(video_set, truth) == pytest.approx(
        {
            "event_recall": 1 / 3,
            "event_precision": 1 / 3,
            "temporal_iou": (10 / 50 + 0) / 2,
            "false_alarms_per_hour": 2 / 0.5,
            "category_accuracy": 1 / 2,
            "auc_video_level": 1 / 2,
        }
    )


@pytest.mark.parametrize(
    ("label", "accuracy"),
    [("road_accident", 1), ("ROAD-ACCIDENTS", 1), ("fight", 0), ("Anomaly", None), ("Road", None)],
)
def test_only_labels_that_the_bank_could_name_count(label, accuracy):
    video_set = make_scored_videos({"clip": make_curve(50, (10, 19, 3))}, pools=POOLS)
    truth = make_truth(video_set, clip=VideoAnnotation((label,), ((10, 19),)))
    assert measure_events(video_set, truth)["category_accuracy"] == accuracy


def test_the_category_is_that_of_the_highest_scoring_event():
    anomalous = np.eye(2)[(np.arange(60) // 20 != 1).astype(int)]
    margin = make_curve(60, (5, 9, 2), (25, 29, 3), (45, 49, 2))
    video_set = make_scored_videos({"clip": margin}, pools=POOLS, anomalous=anomalous)
    truth = make_truth(video_set, clip=VideoAnnotation(("Road Accident",), ((5, 9),)))
    assert measure_events(video_set, truth)["category_accuracy"] == 1


def test_what_is_undefined_is_none():
    video_set = make_scored_videos({"calm": make_curve(50)})
    expected = dict.fromkeys(EVENT_METRICS) | {"false_alarms_per_hour": 0}
    assert measure_events(video_set, make_truth(video_set)) == expected


def test_labels_for_whole_videos_give_only_the_figures_of_whole_videos():
    video_set = make_scored_videos({"fight": make_curve(50, (10, 19, 3)), "calm": make_curve(50)})
    truth = make_truth(
        video_set,
        fight=VideoAnnotation(("Fighting",), frame_level=False),
        calm=VideoAnnotation(frame_level=False),
    )
    defined = {"category_accuracy": 1, "auc_video_level": 1}
    assert measure_events(video_set, truth) == dict.fromkeys(EVENT_METRICS) | defined
    assert build_limit_rows(video_set, truth, THRESHOLD_SETTINGS) == []


VIDEOS = st.lists(st.lists(st.tuples(st.booleans(), st.booleans()), min_size=1), min_size=1)


@given(VIDEOS)
def test_it_agrees_with_counting_video_by_video(videos):
    flagged, labelled = zip(*(np.array(video).T for video in videos), strict=True)
    video_set = make_scored_videos({str(index): 2.0 * flags for index, flags in enumerate(flagged)})
    annotations = {
        str(index): VideoAnnotation(("Fighting",), tuple(zip(starts, stops - 1, strict=True)))
        for index, (starts, stops) in enumerate(map(find_runs, labelled))
        if len(starts)
    }
    row = measure_events(video_set, make_truth(video_set, **annotations))
    pairs = list(zip(flagged, labelled, strict=True))
    expected = {
        "event_recall": [f[a:b].any() for f, t in pairs for a, b in np.transpose(find_runs(t))],
        "event_precision": [t[a:b].any() for f, t in pairs for a, b in np.transpose(find_runs(f))],
        "temporal_iou": [(f & t).sum() / (f | t).sum() for f, t in pairs if t.any()],
    }
    for name, values in expected.items():
        assert row[name] == (pytest.approx(np.mean(values)) if values else None)


def test_video_level_auc_is_scikit_learns():
    maxima = np.random.default_rng(0).integers(1, 6, 40)
    video_set = make_scored_videos({str(index): [0, score] for index, score in enumerate(maxima)})
    anomalous = {str(index): VideoAnnotation(("Fighting",), ((0, 0),)) for index in range(15)}
    curves = {name: video.curve for name, video in video_set.videos.items()}
    expected = roc_auc_score(np.arange(40) < 15, maxima)
    assert compute_video_level_auc(curves, make_truth(video_set, **anomalous)) == pytest.approx(
        expected
    )


def test_each_row_of_limits_is_what_that_limit_gives():
    margins = {"fight": make_curve(200, (50, 69, 1.3)), "calm": make_curve(200, (50, 69, 0.6))}
    video_set = make_scored_videos(margins)
    truth = make_truth(video_set, fight=VideoAnnotation(("Fighting",), ((55, 69),)))
    rows = {row["limit"]: row for row in build_limit_rows(video_set, truth, EventSettings())}
    assert {tuple(row) for row in rows.values()} == {LIMIT_COLUMNS}
    counts = [(rows[limit]["events"], rows[limit]["false_alarms"]) for limit in (0.5, 1.35, 2.5)]
    assert counts == [(2, 1), (1, 0), (0, 0)]
    for limit, row in rows.items():
        run = measure_events(video_set, truth, EventSettings(limit=limit))
        assert all(run[name] == row[name] for name in set(run) & set(row))
