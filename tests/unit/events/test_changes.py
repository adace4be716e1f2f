import numpy as np
import pytest

from nova_vad.events.changes import (
    EventRecord,
    EventSet,
    match_events,
    read_event_set,
    write_event_set,
)
from nova_vad.utils.runs import find_runs


def make_event(first, last, category="Arson", video="a"):
    return EventRecord(video, first, last, first / 10, (last + 1) / 10, category, 0.5)


def make_set(*events, frame_counts=None):
    return EventSet(list(events), frame_counts or {"a": 100, "b": 100}, ["Arson", "Fighting"])


@pytest.mark.parametrize(("first", "expected_count"), [(19, 0), (20, 1)])
def test_events_match_if_they_share_a_frame(first, expected_count):
    matches = match_events(make_set(make_event(10, 19)), make_set(make_event(first, 30)))
    assert len(matches.lost) == len(matches.gained) == expected_count
    assert len(matches.resized) == 1 - expected_count


def test_events_of_different_videos_do_not_match():
    old, new = make_event(10, 19), make_event(10, 19, video="b")
    matches = match_events(make_set(old), make_set(new))
    assert (matches.lost, matches.gained) == ([old], [new])


@pytest.mark.parametrize("order", [1, -1])
def test_a_split_or_a_merge_loses_and_gains_nothing(order):
    sides = make_set(make_event(10, 50)), make_set(make_event(10, 20), make_event(40, 50))
    matches = match_events(*sides[::order])
    assert matches.lost == matches.gained == matches.renamed == []
    assert matches.resized


def test_a_merged_event_is_renamed_from_its_largest_part():
    parts, merged = [make_event(0, 5), make_event(20, 50, "Fighting")], make_event(0, 50)
    assert match_events(make_set(*parts), make_set(merged)).renamed == [(parts[1], merged)]


def test_only_videos_of_the_same_name_and_length_are_compared():
    a = make_set(make_event(0, 5), make_event(0, 5, video="b"))
    b = make_set(make_event(0, 5, video="c"), frame_counts={"a": 100, "b": 99, "c": 100})
    matches = match_events(a, b)
    assert (matches.videos, matches.lost, matches.gained) == ({"a"}, [make_event(0, 5)], [])


@pytest.mark.parametrize("seed", range(20))
def test_matching_agrees_with_frame_masks(seed):
    masks = np.random.default_rng(seed).random((2, 100)) < 0.4
    a, b = (
        make_set(*(make_event(start, stop - 1) for start, stop in np.transpose(find_runs(mask))))
        for mask in masks
    )
    lost, gained = (
        [e for e in side.events if not other_mask[e.start_frame : e.end_frame + 1].any()]
        for side, other_mask in ((a, masks[1]), (b, masks[0]))
    )
    matches = match_events(a, b)
    assert (matches.lost, matches.gained) == (lost, gained)


def test_an_event_set_is_read_as_it_was_written(tmp_path):
    event_set = make_set(make_event(3, 7, "Поджог"))
    write_event_set(tmp_path / "events.json", event_set)
    assert read_event_set(tmp_path / "events.json") == event_set
