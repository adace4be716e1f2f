"""`dismiss` and `watch` on one directory, with real files and the tiny model."""

import json
import shutil

import pytest

from nova_vad.cli.dismiss import dismiss
from nova_vad.errors import NovaError
from support.watching import get_interval, read_records, write_segments

FALSE_ALARM, SIMILAR_ALARM, LONG_ANOMALY = (17, 25), (62, 70), (92, 110)


@pytest.fixture(scope="module")
def segments(tmp_path_factory):
    anomalies = [FALSE_ALARM, SIMILAR_ALARM, LONG_ANOMALY]
    return write_segments(tmp_path_factory.mktemp("segments"), 130, anomalies)


def approximate_intervals(*intervals):
    return [pytest.approx(interval, abs=2) for interval in intervals]


def test_running_watch_suppresses_a_similar_event_and_raises_a_longer_one(site, segments, capsys):
    with site.watch():
        site.score_files(segments[:5])
        dismiss(site.out, segments[2].name, at=1)  # the event starts in the previous file
        site.score_files(segments[5:])
    assert site.list_intervals() == approximate_intervals(FALSE_ALARM, LONG_ANOMALY)
    capsys.readouterr()
    dismiss(site.out, as_list=True, as_json=True)
    output = json.loads(capsys.readouterr().out)
    assert list(map(get_interval, output["suppressed"])) == approximate_intervals(SIMILAR_ALARM)
    assert output["suppressed"][0]["dismissal_id"] == output["rows"][0]["id"]


def test_dismissal_outlasts_the_footage_and_the_store(site, segments, tmp_path):
    with site.watch(store=tmp_path / "store"):
        site.score_files(segments[:5])
    dismiss(site.out, identifier=read_records(site.out)[0]["event_id"])
    shutil.rmtree(tmp_path / "store")
    for path in site.camera.iterdir():
        path.unlink()
    with site.watch():
        site.score_files(segments[5:10])
    assert site.list_intervals() == approximate_intervals(FALSE_ALARM)


def test_undo_takes_effect_while_watch_runs(site, segments):
    with site.watch():
        site.score_files(segments[:5])
        dismiss(site.out, segments[2].name, at=1)
        site.score_files(segments[5:6])
        dismiss(site.out, segments[2].name, at=1, undo=True)
        site.score_files(segments[6:10])
    assert site.list_intervals() == approximate_intervals(FALSE_ALARM, SIMILAR_ALARM)


def test_handwritten_row_applies_to_footage_that_arrives_later(site, segments):
    site.out.mkdir()
    (site.out / "feedback.csv").write_text(f"video,start_s,end_s\n{segments[1].name},8.3,14\n")
    with site.watch():
        site.score_files(segments)
    assert site.list_intervals() == approximate_intervals(LONG_ANOMALY)


def test_invalid_edit_keeps_the_previous_feedback(site, segments, caplog):
    with site.watch():
        site.score_files(segments[:5])
        dismiss(site.out, segments[2].name, at=1)
        site.score_files(segments[5:6])
        (site.out / "feedback.csv").write_text("video,start_s,end_s\na,2,1\n")
        site.score_files(segments[6:10])
    assert "The previous feedback stays in force" in caplog.text
    assert site.list_intervals() == approximate_intervals(FALSE_ALARM)


def test_moment_without_an_event_is_refused(site, segments):
    with site.watch():
        site.score_files(segments[:5])
    with pytest.raises(NovaError, match=r"has no event at 1 s\. It has events from"):
        dismiss(site.out, segments[1].name, at=1)
