"""`watch` gives the events of `detect` with normal footage, regions and sparse frames."""

import shutil

import pytest

import nova_vad
from nova_vad.events.exports import build_event_record
from nova_vad.monitoring import watcher
from support import watch_fixtures
from support.watching import approximate_record, read_records, write_segments

pytestmark = pytest.mark.system
options, site = watch_fixtures.options, watch_fixtures.site


@pytest.fixture(scope="module")
def segments(tmp_path_factory):
    return write_segments(tmp_path_factory.mktemp("segments"), 60, [(21, 27), (38, 52)])


def test_events_equal_those_of_detect(site, segments, options, tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(watcher, "INACTIVITY_MARGIN_S", -9)
    for camera in ("door", "yard"):
        shutil.copytree(segments[0].parent, tmp_path / "today" / camera)
    write_segments(tmp_path / "quiet/door", 40, [], seed=1)
    new_options = {"sparse": True, "motion_crop": True, "limit": None, "store": tmp_path / "store"}
    new_options |= {"crop": ["door=0,0,24,24"], "mask": ["0,0,4,4"]}
    new_options |= {"calibrate": [tmp_path / "quiet"], "reference": [tmp_path / "quiet"]}
    results = nova_vad.detect(tmp_path / "today", tmp_path / "found", **options | new_options)
    expected = {
        event.event_id: build_event_record(event, findings)
        for findings in results.banks.values()
        for event in findings.events
    }
    assert {record["method"] for record in expected.values()} == {"nova", "reference"}
    with site.watch(tmp_path / "today", existing="all", **new_options):
        site.run_until(lambda: caplog.text.count("scored to the end") == 2)
    records = {record["event_id"]: record for record in read_records(site.out, "ended")}
    assert records.keys() == expected.keys()
    for event_id, record in expected.items():
        assert {key: records[event_id][key] for key in record} == approximate_record(record)
    assert "door matches door of --calibrate by name" in caplog.text
    assert "yard: --reference does not seem to show this camera" in caplog.text


def test_region_that_does_not_fit_is_reported(site, segments, caplog):
    with site.watch(crop=["0,0,500,500"]):
        site.score_files(segments[:1])
    assert "Skipped a file. `crop` (--crop) 0,0,500,500 does not fit" in caplog.text


def test_region_of_an_unknown_camera_gives_a_warning(site, caplog):
    with site.watch(crop=["door=0,0,8,8", "dor=0,0,8,8"]):
        assert "--crop or --mask names dor, which is not" in caplog.text
