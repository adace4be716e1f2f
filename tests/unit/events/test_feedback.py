"""Which events a dismissal suppresses. The embeddings are synthetic."""

import shutil
from dataclasses import replace

import pytest

from nova_vad.events.feedback_table import get_samples_directory, remove_feedback_rows
from nova_vad.events.placement import to_recording_event
from nova_vad.results.feedback import build_feedback_row, measure_gaps, save_feedback_row
from support.scoring import make_bank_from_pools
from support.synthetic_footage import ScoredRun, join_files, make_files, make_pool, replace_store

FALSE_ALARM, SIMILAR_ALARM, ANOMALY = (22, 28, 0), (60, 65, 0), (95, 100, 1)


@pytest.fixture(scope="module")
def make_recording():
    def make_recording(*anomalies, camera="door", seed=0, file_s=25):
        files = make_files(entries, anomalies, 125, file_s, fps=10, seed=seed)
        return join_files(replace(f, name=f"{camera}/{f.name}", camera=camera) for f in files)

    with replace_store() as entries:
        yield make_recording


@pytest.fixture(scope="module")
def recording(make_recording):
    return make_recording(FALSE_ALARM, SIMILAR_ALARM, ANOMALY)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "feedback.csv"


@pytest.fixture
def row(recording, path):
    """The dismissal of the first event, which spans two files."""
    return dismiss_first_event(ScoredRun(recording), path)


def dismiss_first_event(run, path):
    files, (event, *others) = run.video_set.files, run.find_events().events
    row = build_feedback_row(files.files[event.video], vars(event), "")
    footage = run.read_feedback(path).footage
    save_feedback_row(path, row, footage, measure_gaps(event, others, files))
    return row


def list_intervals(run, path, **event_settings):
    events = run.find_events(path, **event_settings).events
    spans = (to_recording_event(event, run.video_set.files) for event in events)
    return [(span.start_s, span.end_s) for span in spans]


def approximate_intervals(*anomalies):
    return [pytest.approx(anomaly[:2], abs=2) for anomaly in anomalies]


def test_dismissed_and_similar_events_are_suppressed_and_the_anomaly_is_unchanged(
    recording, path, row
):
    run = ScoredRun(recording)
    findings = run.find_events(path)
    assert findings.events == run.find_events().events[2:]
    reasons = [(event.suppression, event.dismissal_id) for event in findings.suppressed]
    assert reasons == [("dismissed", row.id), ("similar", row.id)]
    assert findings.feedback_videos == ("door/0", "door/1", "door/2")
    assert not findings.feedback_warnings


def test_removing_the_row_restores_the_events(recording, path, row):
    remove_feedback_rows(path, [row.id])
    run = ScoredRun(recording)
    assert run.find_events(path) == run.find_events()


def test_similar_event_is_suppressed_without_the_dismissed_footage(make_recording, path, row):
    run = ScoredRun(make_recording(SIMILAR_ALARM, ANOMALY, seed=1))
    assert list_intervals(run, path) == approximate_intervals(ANOMALY)


@pytest.mark.parametrize(
    "anomaly", [(60, 90, 0), (60, 65, 1)], ids=["similar but longer", "of another kind"]
)
def test_other_event_of_the_camera_is_raised(make_recording, path, row, anomaly):
    run = ScoredRun(make_recording(anomaly, seed=1))
    assert list_intervals(run, path) == approximate_intervals(anomaly)


def test_similar_event_that_continues_as_an_anomaly_is_raised_whole(make_recording, path, row):
    run = ScoredRun(make_recording((60, 65, 0), (64, 68, 1), seed=1))
    assert list_intervals(run, path) == approximate_intervals((60, 68))


def test_anomaly_that_adjoins_a_dismissed_interval_is_raised(make_recording, path):
    run = ScoredRun(make_recording((20, 26, 0), (25, 31, 1)))
    assert len(run.find_events().events) == 1
    path.write_text("video,start_s,end_s\ndoor/0.mp4,20,25.5\n")
    assert list_intervals(run, path) == approximate_intervals((25.5, 31))


def test_identical_footage_of_another_camera_keeps_its_events(make_recording, recording, path, row):
    run = ScoredRun(recording, make_recording(FALSE_ALARM, SIMILAR_ALARM, ANOMALY, camera="yard"))
    assert run.find_events(path).events[1:] == run.find_events().events[3:]


def test_unrelated_clip_in_the_same_directory_keeps_its_events(make_recording, path):
    clips = [
        replace(make_recording((20, 26, axis), file_s=125), name=name, camera="")
        for name, axis in (("a", 0), ("b", 1))
    ]
    path.write_text("video,start_s,end_s\na,19,27\n")
    assert [event.video for event in ScoredRun(*clips).find_events(path).events] == ["b"]


def test_dismissed_event_that_grows_under_another_rule_leaves_no_fragments(recording, path, row):
    run = ScoredRun(recording)
    start_s, end_s = list_intervals(run, None, threshold=0.02)[0]
    assert min(row.start_s - start_s, end_s - row.end_s) > 2
    assert all(start_s > 40 for start_s, _ in list_intervals(run, path, threshold=0.02))


@pytest.mark.parametrize("axis", [0, 1], ids=["of the same kind", "of another kind"])
def test_event_right_after_a_dismissed_one_survives_their_merging(make_recording, path, axis):
    run = ScoredRun(make_recording((20, 25, 0), (29, 42, axis)))
    dismiss_first_event(run, path)
    ((_, end_s),) = list_intervals(run, path, merge_gap_s=10)
    assert end_s == pytest.approx(42, abs=2)


def test_dismissed_event_does_not_return_with_another_bank_encoder_and_path(
    make_recording, path, row
):
    bank = make_bank_from_pools([make_pool(0, 7), make_pool(1, 8)], [make_pool(3, 9)] * 2)
    moved = make_recording(FALSE_ALARM, SIMILAR_ALARM, ANOMALY, camera="archive")
    run = ScoredRun(moved, bank=bank, image_key="other")
    assert list_intervals(run, path) == approximate_intervals(ANOMALY)


def test_dismissed_interval_has_no_moment(recording, path, row):
    moments = ScoredRun(recording).find_events(path, limit=100).moments
    assert moments
    assert all(moment.video not in ("door/0", "door/1") for moment in moments)


def test_row_applies_without_its_samples_and_after_a_spreadsheet_changed_its_name(
    recording, path, row
):
    shutil.rmtree(get_samples_directory(path))
    path.write_text(path.read_text().replace("door/0", "7"))
    assert list_intervals(ScoredRun(recording), path) == approximate_intervals(ANOMALY)


def test_row_that_was_copied_for_another_video_applies_to_that(recording, path, row):
    path.write_text(f"video,start_s,end_s,footage_id\ndoor/3,19,26,{row.footage_id}\n")
    expected = approximate_intervals(FALSE_ALARM, SIMILAR_ALARM)
    assert list_intervals(ScoredRun(recording), path) == expected


def test_handwritten_row_does_not_apply_to_new_footage_of_that_name(
    make_recording, recording, path
):
    path.write_text("video,start_s,end_s\ndoor/0,21,29\n")
    ScoredRun(recording).find_events(path)
    run = ScoredRun(make_recording((22, 28, 1), seed=1))
    assert list_intervals(run, path) == approximate_intervals((22, 28))


def test_dismissal_of_a_whole_recording_is_saved_and_read_again(recording, path):
    path.write_text("video,start_s,end_s\ndoor/0,0,1000\n")
    run = ScoredRun(recording)
    assert [run.find_events(path).events for _ in range(2)] == [(), ()]
    assert len(list(get_samples_directory(path).glob("*.h5"))) == 1


def test_damaged_samples_are_saved_again(recording, path, row):
    (samples_path,) = get_samples_directory(path).glob("*.h5")
    samples_path.write_bytes(b"damaged")
    assert list_intervals(ScoredRun(recording), path) == approximate_intervals(ANOMALY)


def test_row_of_an_unknown_video_gives_a_warning(recording, path):
    path.write_text("video,start_s,end_s\nmissing,1,2\n")
    (warning,) = ScoredRun(recording).find_events(path).feedback_warnings
    assert "has no effect for missing from 1.0 to 2.0 s" in warning


def test_samples_of_another_encoder_suppress_nothing(make_recording, path, row):
    findings = ScoredRun(make_recording(SIMILAR_ALARM, seed=1), image_key="other").find_events(path)
    assert len(findings.events) == 1
    assert "dismissed with another encoder" in findings.feedback_warnings[0]
