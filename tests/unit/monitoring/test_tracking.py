"""A trailing window gives the events of the whole recording. The embeddings are synthetic."""

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from nova_vad.events.exports import build_event_record
from nova_vad.events.feedback_footage import Footage
from nova_vad.events.feedback_rule import DismissalSet, FeedbackRule
from nova_vad.events.rules import choose_rule
from nova_vad.method.arrays import normalize_vectors
from nova_vad.monitoring.recording_state import RecordingState, Segment
from nova_vad.monitoring.tracking import advance_recording
from nova_vad.monitoring.window import DetectionSettings
from nova_vad.scoring.detectors import Detector
from nova_vad.scoring.joining import append_file
from nova_vad.scoring.recordings import FileIndex
from nova_vad.settings import EventSettings
from support.synthetic_footage import (
    AXES,
    BANK,
    METHOD,
    MemoryEntry,
    ScoredRun,
    join_files,
    make_files,
    replace_store,
)
from support.watching import approximate_record


@pytest.fixture(scope="module")
def entries():
    with replace_store() as entries:
        yield entries


def make_settings(is_fast=False, **event_settings):
    rule = choose_rule(Detector(BANK.name), EventSettings(**event_settings))
    return DetectionSettings(BANK, METHOD, is_fast, rule, merge_gap_s=1)


def detect_records(files, is_fast=False, **event_settings):
    findings = ScoredRun(join_files(files), is_fast=is_fast).find_events(**event_settings)
    return [build_event_record(event, findings) for event in findings.events]


class Camera:
    """Feeds files to `advance_recording`. The state passes through JSON each time."""

    def __init__(self, detection, dismissals=None):
        self.detection, self.state = detection, None
        self.dismissals = dismissals or DismissalSet({}, "")
        self.records = {"raised": [], "ended": [], "suppressed": []}
        self.raise_times_s, self.state_sizes = [], []

    def add_files(self, files):
        for file in files:
            file, end = append_file(self.state and self.state.end, file)
            self.state = self.state or RecordingState(segments=[], end=end, embedding_key="")
            self.state.end = end
            self.state.segments.append(Segment.from_video(file))
            self.advance()
        return self

    def create_rule(self, recording, video):
        footage = Footage(FileIndex({recording.name: recording}), lambda name: video, METHOD, "")
        return FeedbackRule(self.dismissals, footage)

    def advance(self, flush=False):
        for status, run in advance_recording(self.state, self.detection, self.create_rule, flush):
            self.records[status].append(run.record)
            self.raise_times_s += [self.state.end.end_s] * (status == "raised")
        text, warmup = self.state.model_dump_json(), self.state.warmup
        self.state = RecordingState.model_validate_json(text)
        self.state.warmup = warmup
        self.state_sizes.append(len(text))
        return self


def assert_records_equal(camera, expected):
    assert camera.records["ended"] == list(map(approximate_record, expected))
    raised_ids = [record["event_id"] for record in camera.records["raised"]]
    assert raised_ids == [record["event_id"] for record in expected]


@settings(max_examples=8)
# Runs on both sides of a pause, and samples midway between two stored ones.
@example(anomalies=[(0, 5, 0)], file_s=3, fps=5, gaps={1}, options={"is_fast": True})
@example(
    anomalies=[(3, 30, 0), (56, 5, 2)], file_s=7, fps=25, gaps=set(), options={"is_fast": True}
)
@given(
    anomalies=st.lists(
        st.tuples(st.integers(0, 70), st.sampled_from([2, 5, 30]), st.integers(0, 2)),
        min_size=1,
        max_size=3,
    ),
    file_s=st.sampled_from([3, 7, 10, 45]),
    fps=st.sampled_from([5, 12, 25, 30]),
    gaps=st.sets(st.integers(1, 8), max_size=2),
    options=st.sampled_from([{}, {"is_fast": True}, {"limit": 0.3}, {"threshold": 0.2}]),
)
def test_events_equal_those_of_the_whole_recording(entries, anomalies, file_s, fps, gaps, options):
    anomalies = [(start_s, start_s + length_s, axis) for start_s, length_s, axis in anomalies]
    files = make_files(entries, anomalies, 90, file_s, fps, gaps)
    camera = Camera(make_settings(**options)).add_files(files).advance(flush=True)
    assert_records_equal(camera, detect_records(files, **options))


def test_event_longer_than_the_window_keeps_its_start_and_gets_its_best_category(entries):
    files = make_files(entries, [(25, 101, 0), (100, 201, 1), (200, 275, 2)], 300, fps=10)
    camera = Camera(make_settings(threshold=0.1)).add_files(files)
    (expected,) = detect_records(files, threshold=0.1)
    assert expected["end_s"] - expected["start_s"] > 240
    assert_records_equal(camera, [expected])
    assert max(camera.state_sizes) < 1.3 * camera.state_sizes[6]


def test_run_that_reaches_the_limit_minutes_after_its_start_keeps_that_start(entries):
    files = make_files(entries, [], 150, fps=10, noise=0)
    for index, file in enumerate(files):  # a slow drift, of which every sample is flagged
        drift = (index + file.times[:, None] / 10) / len(files)
        rows = AXES[4] + AXES[3] * (1 - drift) + AXES[0] * drift
        entries[file.entry] = MemoryEntry(normalize_vectors(rows.astype(np.float32)))
    camera = Camera(make_settings(limit=1.0)).add_files(files).advance(flush=True)
    expected = detect_records(files, limit=1.0)
    assert expected
    assert_records_equal(camera, expected)


def test_event_is_raised_within_a_file_and_15_s_of_its_peak(entries):
    files = make_files(entries, [(30, 34, 1)], 60, file_s=2)
    camera = Camera(make_settings()).add_files(files)
    (record,) = camera.records["ended"]
    peak_s = 2 * int(record["video"]) + record["peak_s"]
    assert camera.raise_times_s[0] <= peak_s + 2 + 15


def test_gap_ends_an_event_with_the_next_file(entries):
    files = make_files(entries, [(35, 60, 0)], 60, file_s=5, gaps=[8, 9])
    camera = Camera(make_settings()).add_files(files[:8])
    assert not camera.records["raised"]
    camera.add_files(files[8:9])
    assert_records_equal(camera, detect_records(files)[:1])


def test_footage_after_a_flush_starts_a_new_event(entries):
    files = make_files(entries, [(25, 55, 0)], 80)
    camera = Camera(make_settings()).add_files(files[:4]).advance(flush=True).add_files(files[4:])
    first, second = camera.records["ended"]
    assert first["end_time"] == "2027-01-09T12:00:40.000+00:00" <= second["start_time"]
    assert first["event_id"] != second["event_id"]


@settings(max_examples=6)
@example(dismissed=(60, 66), lengths_s=(6, 30), file_s=3, options={})
@given(
    dismissed=st.sampled_from([(19, 27), (22, 24), (52, 70), (60, 66)]),
    lengths_s=st.tuples(st.sampled_from([3, 6]), st.sampled_from([5, 30])),
    file_s=st.sampled_from([3, 10]),
    options=st.sampled_from([{}, {"threshold": 0.2}]),
)
def test_feedback_suppresses_what_it_does_in_the_whole_recording(
    entries, tmp_path_factory, dismissed, lengths_s, file_s, options
):
    anomalies = [(20, 20 + lengths_s[0], 0), (50, 50 + lengths_s[1], 0), (100, 105, 1)]
    files = make_files(entries, anomalies, 120, file_s, fps=10)
    path = tmp_path_factory.mktemp("feedback") / "feedback.csv"
    path.write_text("video,start_s,end_s\n0,{},{}\n".format(*dismissed))
    run = ScoredRun(join_files(files))
    findings = run.find_events(path, **options)
    camera = Camera(make_settings(**options), run.read_feedback(path).rule.dismissals)
    camera.add_files(files).advance(flush=True)
    assert_records_equal(camera, [build_event_record(e, findings) for e in findings.events])
    suppressed_ids = [record["event_id"] for record in camera.records["suppressed"]]
    assert suppressed_ids == [event.event_id for event in findings.suppressed]
