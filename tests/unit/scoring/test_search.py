from itertools import combinations
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nova_vad.scoring.index import IndexedVideo
from nova_vad.scoring.samples import VideoSamples
from nova_vad.scoring.search import search_samples
from nova_vad.settings import Method


def search(top=10, pause_frame=None, **similarities):
    """Search videos with one sample per second."""
    videos, index = {}, {}
    for name, values in similarities.items():
        frames, pauses = np.arange(10 * len(values)), [pause_frame] if pause_frame else []
        times = frames / 10 + 3600 * (frames >= (pause_frame or np.inf))
        rows = np.array(values, np.float32)[:, None]
        videos[name] = VideoSamples(name, len(frames), 10, rows, None, pauses)
        index[name] = IndexedVideo(name, Path(), Path(), 10, times)
    return search_samples(np.ones(1, np.float32), videos, index, Method(stride=10), top)


def get_intervals(hits):
    return [(hit["video"], hit["start_s"], hit["end_s"]) for hit in hits]


def test_neighbours_merge_into_one_hit_and_its_slopes_are_no_hits():
    hits = search(2, a=[0, 0, 0.2, 0.7, 0.1, 0.9, 0.3, 0, 0, 0, 0], b=[0] * 10 + [0.15])
    assert get_intervals(hits) == [("a", 2.5, 5.5), ("b", 9.5, 11)]
    assert (hits[0]["peak_s"], hits[0]["similarity"]) == (5, pytest.approx(0.9))


def test_a_hit_in_snippet_features_covers_its_snippet():
    video = VideoSamples("a", 40, 10, np.float32([[0], [0], [0.9], [0]]), None, snippet_length=10)
    index = {"a": IndexedVideo("a", Path(), Path(), 10, np.arange(40) / 10)}
    (hit,) = search_samples(np.ones(1, np.float32), {"a": video}, index, Method(), top=1)
    assert (hit["start_s"], hit["peak_s"], hit["end_s"]) == (2, 2.5, 3)


def test_no_hit_spans_a_pause():
    hits = search(2, pause_frame=20, a=[0, 0.9, 0.8, 0, 0, 0])
    assert get_intervals(hits) == [("a", 0.5, 2), ("a", 3602, 3602.5)]


@given(st.lists(st.floats(-1, 1, width=32), min_size=1, max_size=40))
def test_hits_are_ranked_and_never_overlap(values):
    hits = search(a=values)
    ranked = [hit["similarity"] for hit in hits]
    assert ranked == sorted(ranked, reverse=True) and ranked[0] == max(values)
    assert all(hit["start_s"] <= hit["peak_s"] < hit["end_s"] for hit in hits)
    for one, other in combinations(hits, 2):
        assert one["end_s"] <= other["start_s"] or other["end_s"] <= one["start_s"]
