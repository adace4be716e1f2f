"""`watch` in this process, on real files with the tiny model. tests/system runs the command."""

import os
import shutil
import threading
from datetime import datetime, timedelta
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path
from zoneinfo import ZoneInfo

import numpy as np
import pytest

from nova_vad.datasets.cameras import build_segment_name
from nova_vad.errors import NovaError
from nova_vad.monitoring import file_queues, maintenance, watcher
from nova_vad.monitoring.database import Database
from nova_vad.monitoring.layout import WatchLayout
from nova_vad.monitoring.retention import SegmentArchive
from support.videos import write_video
from support.watch_site import Site
from support.watching import (
    FPS,
    LIMIT,
    SEGMENT_S,
    START_TIME,
    make_frames,
    read_records,
    write_segments,
)

BERLIN = ZoneInfo("Europe/Berlin")
ANOMALIES = [(21, 27), (42, 58)]


@pytest.fixture(scope="module")
def segments(tmp_path_factory):
    return write_segments(tmp_path_factory.mktemp("segments"), 80, ANOMALIES)


@pytest.fixture(scope="module")
def complete_site(tmp_path_factory, options, segments):
    """All segments, scored without an interruption."""
    with Site(tmp_path_factory.mktemp("complete"), options).watch() as site:
        site.score_files(segments)
    return site


def test_each_event_is_raised_and_ended_with_a_thumbnail(complete_site):
    records = read_records(complete_site.out)
    assert [record["status"] for record in records] == ["raised", "ended"] * 2
    assert complete_site.list_intervals() == [pytest.approx(span, abs=2) for span in ANOMALIES]
    assert {record["camera"] for record in records} == {"door"}
    thumbnails = {str(path) for path in (complete_site.out / "thumbnails").iterdir()}
    assert {record["thumbnail"] for record in records} == thumbnails


def test_restarts_change_nothing_even_if_scored_files_are_deleted(site, segments, complete_site):
    for start in range(0, len(segments), 3):
        paths = site.add_files(segments[start : start + 3])
        with site.watch():
            site.score_files()
        for path in paths:
            path.unlink()
    assert site.list_events() == complete_site.list_events()


def test_crash_between_the_log_and_the_commit_repeats_no_record(
    site, segments, complete_site, monkeypatch
):
    commit = Database.commit

    def commit_until_logged(database):
        if read_records(site.out):
            raise SystemExit("killed")
        commit(database)

    with monkeypatch.context() as patch, pytest.raises(SystemExit, match="killed"), site.watch():
        patch.setattr(Database, "commit", commit_until_logged)
        site.score_files(segments)
    with site.watch():
        site.score_files()
    assert len(read_records(site.out)) == 4
    assert site.list_events() == complete_site.list_events()


def test_inactivity_ends_the_open_event(site, segments, monkeypatch, caplog):
    monkeypatch.setattr(watcher, "INACTIVITY_MARGIN_S", -60)
    site.add_files(segments[:5])
    with site.watch():
        site.run_until(lambda: "door: no new file for" in caplog.text)
    assert site.list_intervals()[1] == pytest.approx((ANOMALIES[1][0], 50), abs=2)


def test_file_is_not_read_before_its_writer_closes_it(site, segments, monkeypatch):
    monkeypatch.setattr(file_queues, "STABLE_AFTER_S", (60, 60))
    with site.watch():
        with (site.camera / segments[0].name).open("wb", buffering=0) as file:
            file.write(segments[0].read_bytes())
            for _ in range(20):
                site.watcher.run_step()
            assert (site.watcher.scored_count, site.watcher.is_idle) == (0, False)
        site.score_files()
        assert site.watcher.scored_count == 1


def test_file_that_grows_after_it_was_read_continues_the_recording(site, tmp_path, complete_site):
    path = site.camera / "20260109T120000.000Z.ts"
    data = write_video(tmp_path / "whole.ts", make_frames(45, ANOMALIES[:1]), FPS).read_bytes()
    with site.watch():
        path.write_bytes(data[: len(data) // 188 // 2 * 188])
        site.score_files()
        assert (site.watcher.scored_count, read_records(site.out)) == (1, [])
        path.write_bytes(data)
        site.score_files()
    assert site.list_intervals() == [pytest.approx(complete_site.list_intervals()[0], abs=1)]


def test_unreadable_file_is_named_and_is_a_gap(site, segments, monkeypatch, caplog):
    monkeypatch.setattr(file_queues, "RETRY_S", (0, 0))
    paths = site.add_files(segments)
    paths[5].write_bytes(b"not a video")
    with site.watch():
        site.score_files()
    assert f"Skipped an unreadable file. {paths[5]}" in caplog.text
    assert site.list_intervals()[1][1] == 50


def test_waiting_file_that_is_deleted_is_named(site, segments, caplog):
    paths = site.add_files(segments[:2])
    with site.watch():
        paths[0].unlink()
        site.score_files()
        assert site.watcher.scored_count == 1
    assert f"{paths[0]} was deleted or renamed before it was scored" in caplog.text


def test_late_file_is_scored_apart(site, segments, monkeypatch, caplog):
    with site.watch():
        site.score_files(segments[3:5])
        monkeypatch.setattr(watcher, "INACTIVITY_MARGIN_S", -60)
        site.score_files(segments[2:3])
        site.run_until(site.list_intervals)
    assert "starts a separate recording" in caplog.text
    assert site.list_intervals() == [pytest.approx(ANOMALIES[0], abs=2)]


@pytest.mark.parametrize("shift_hours", [1, -24], ids=["outage", "clock_reset"])
def test_events_are_raised_after_the_start_times_jump(site, segments, shift_hours):
    with site.watch():
        site.score_files(segments[:4])
    with site.watch():
        for index, path in enumerate(segments):
            start_time = START_TIME + timedelta(hours=shift_hours, seconds=index * SEGMENT_S)
            shutil.copyfile(path, site.camera / f"{build_segment_name(start_time)}.mp4")
        site.score_files()
    expected = [pytest.approx(np.add(span, 3600 * shift_hours), abs=2) for span in ANOMALIES]
    assert site.list_intervals()[-2:] == expected


def test_touched_and_renamed_files_are_not_scored_again(site, segments, caplog):
    with site.watch():
        site.score_files(segments[:5])
        os.utime(site.camera / segments[1].name)
        (site.camera / segments[1].name).open("ab").close()
        (site.camera / segments[2].name).rename(site.camera / f"{segments[2].stem}.mov")
        site.score_files()
    assert "separate recording" not in caplog.text
    assert site.count_rows("recordings") == 1


def test_files_without_a_time_are_scored_alone_and_at_once(site, segments, caplog):
    with site.watch():
        for name in ("b.mp4", "a.mp4"):
            shutil.copyfile(segments[2], site.camera / name)
        site.score_files()
    assert sorted(record["video"] for record in read_records(site.out, "ended")) == ["a", "b"]
    assert "give --segments" in caplog.text


def test_numbered_files_are_joined_in_natural_order(site, segments, complete_site):
    for number, path in enumerate(segments, 7):
        shutil.copyfile(path, site.camera / f"part{number}.mp4")
    with site.watch(segments=True):
        site.score_files()
    keys = ("start_frame", "end_frame", "score")
    assert [[event[key] for key in keys] for event in site.list_events()] == [
        [event[key] for key in keys] for event in complete_site.list_events()
    ]


@pytest.mark.parametrize(("existing", "expected_count"), [("recent", 2), ("all", 3), ("none", 0)])
def test_existing_selects_the_files_of_the_first_run(site, segments, existing, expected_count):
    for path, age_s in zip(site.add_files(segments[:3]), [5000, 4000, 3990], strict=True):
        os.utime(path, (0, path.stat().st_mtime - age_s))
    with site.watch(existing=existing):
        site.score_files()
        assert site.watcher.scored_count == expected_count


def test_restart_scores_old_files_that_arrived_meanwhile(site, segments):
    with site.watch(existing="none"):
        pass
    os.utime(site.add_files(segments[:2])[0], (0, 0))
    with site.watch(existing="none"):
        site.score_files()
        assert site.watcher.scored_count == 2


def test_excluded_file_is_not_scored(site, segments):
    with site.watch(exclude=["*T120010*"]):
        site.score_files(segments[:3])
        assert site.watcher.scored_count == 2


def test_changed_limit_ends_the_open_event_and_rescores_nothing(site, segments):
    with site.watch():
        site.score_files(segments[:6])
    assert [record["status"] for record in read_records(site.out)] == ["raised", "ended", "raised"]
    with site.watch(limit=99):
        site.score_files(segments[6:])
    assert [record["threshold"] for record in read_records(site.out)] == [LIMIT] * 4


@pytest.mark.system
def test_deleted_store_entries_are_embedded_again(site, segments, complete_site, tmp_path):
    store = shutil.copytree(site.options["store"], tmp_path / "store")
    with site.watch(store=store):
        site.score_files(segments[:5])
        shutil.rmtree(store)
        site.score_files(segments[5:])
    assert site.list_events() == complete_site.list_events()


@pytest.mark.system
def test_change_to_fast_mode_continues_at_the_cursor(site, segments):
    with site.watch():
        site.score_files(segments[:5])
    with site.watch(fast=True):
        site.score_files(segments[5:])
    assert site.list_intervals() == [pytest.approx(span, abs=2) for span in ANOMALIES]


@pytest.mark.system
def test_lost_files_and_entries_do_not_stop_the_camera(site, segments, tmp_path, caplog):
    store = shutil.copytree(site.options["store"], tmp_path / "store")
    with site.watch(store=store):
        site.score_files(segments[:2])
        for path in [*store.glob("*.h5"), *site.camera.iterdir()]:
            path.unlink()
        site.score_files(segments[2:5])
    assert "is gone or has changed" in caplog.text
    assert site.list_intervals() == [pytest.approx(ANOMALIES[0], abs=2)]


def test_camera_that_embeds_a_long_file_blocks_no_other(site, segments, monkeypatch):
    embed, is_released = watcher.Watcher._embed, threading.Event()

    def embed_slowly(self, path):
        assert path.parent.name == "door" or is_released.wait(60)
        return embed(self, path)

    monkeypatch.setattr(watcher.Watcher, "_embed", embed_slowly)
    shutil.copytree(segments[0].parent, site.camera.with_name("backlog"))
    with site.watch(site.camera.parent):
        site.add_files(segments[:5])
        try:
            site.run_until(site.list_intervals)
        finally:
            is_released.set()
    assert {record["camera"] for record in read_records(site.out)} == {"door"}


def test_backlog_is_reported_until_it_is_scored(site, segments, monkeypatch, caplog):
    monkeypatch.setattr(watcher, "MAX_DELAY_S", 0)
    with site.watch():
        site.score_files(segments[:3])
    assert caplog.text.count("with 3 files waiting") == caplog.text.count("door is behind") == 1
    assert "door has caught up" in caplog.text


@pytest.mark.parametrize(("deleted_count", "expected_count"), [(2, 1), (3, 3)])
def test_deleted_files_are_forgotten_unless_the_directory_is_empty(
    site, segments, monkeypatch, deleted_count, expected_count
):
    with site.watch():
        site.score_files(segments[:3])
        for path in segments[:deleted_count]:
            (site.camera / path.name).unlink()
        with monkeypatch.context() as patch:
            patch.setattr(maintenance, "PRUNING_INTERVAL_S", 0)
            site.watcher.run_step()
        site.watcher.run_step()
    assert site.count_rows("files") == expected_count


@pytest.mark.system
def test_files_are_joined_by_their_container_times(site):
    frames = make_frames(50, ANOMALIES[:1])
    for index, part in enumerate(np.split(frames, 5)):
        time = (START_TIME + timedelta(seconds=index * SEGMENT_S)).isoformat()

        def set_creation_time(stream, time=time):
            stream.container.metadata["creation_time"] = time

        write_video(site.camera / f"clip{index}.mp4", part, FPS, prepare=set_creation_time)
    with site.watch():
        site.score_files()
    assert site.list_intervals() == [pytest.approx(ANOMALIES[0], abs=2)]


def test_repeated_hour_is_ordered_by_modification_time(site, segments, complete_site):
    first_start = datetime.fromisoformat("2025-10-26T00:59:30Z")  # 02:59:30 in Berlin
    for index, path in enumerate(segments):
        start = (first_start + timedelta(seconds=index * SEGMENT_S)).astimezone(BERLIN)
        copy = shutil.copyfile(path, site.camera / f"{start:%Y-%m-%d_%H-%M-%S}.mp4")
        os.utime(copy, (0, start.timestamp() + SEGMENT_S))
    with site.watch(timezone=BERLIN.key):
        site.score_files()
    intervals = np.array(site.list_intervals()) + (START_TIME - first_start).total_seconds()
    np.testing.assert_allclose(intervals, complete_site.list_intervals())


@pytest.mark.system
def test_retention_deletes_segments_without_an_event_and_their_entries(site, tmp_path, monkeypatch):
    frames = make_frames(90, [(42, 48)])
    write_video(
        site.camera / "a.mp4",
        frames,
        FPS,
        options={"g": str(FPS), "sc_threshold": "0"},
        container_options={"movflags": "faststart"},
    )
    monkeypatch.setattr(maintenance, "RETENTION_INTERVAL_S", 0)
    delete_expired = SegmentArchive.delete_expired  # a download's times lie in the future
    monkeypatch.setattr(
        SegmentArchive, "delete_expired", lambda self, _: delete_expired(self, -1e6)
    )
    handler = partial(SimpleHTTPRequestHandler, directory=site.camera)
    with HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        source, store = f"door=http://127.0.0.1:{server.server_port}/a.mp4", tmp_path / "store"
        with site.watch(source, store=store, fast=True):
            site.run_until(lambda: site.watcher.scored_count == 9)
            site.watcher.run_step()
    (event,) = read_records(site.out, "ended")
    retained_paths = sorted(site.out.glob("recordings/door/*/*.mp4"))
    assert retained_paths.index(Path(event["path"])) == 1  # after the margin
    assert len(retained_paths) == len([*store.glob("*.h5")]) == 6


@pytest.mark.system
def test_calibration_sets_the_limit(site, segments, caplog):
    with site.watch(limit=None, calibrate=[segments[0].parent]):
        site.score_files(segments)
    assert "calibrated on 1.3 min of normal footage" in caplog.text
    assert read_records(site.out) == []


def test_second_run_on_one_output_directory_is_refused(site):
    with site.watch(), pytest.raises(NovaError, match="Another run is writing to"), site.watch():
        pass


@pytest.mark.parametrize(
    ("name", "message"),
    [("missing", "Cannot watch"), ("a.mp4", "is not a directory"), ("out", "--out must not be")],
)
def test_invalid_source_is_refused(site, tmp_path, name, message):
    (tmp_path / "a.mp4").touch()
    site.out.mkdir()
    with pytest.raises(NovaError, match=message), site.watch(tmp_path / name):
        pass
    assert list(site.out.iterdir()) == []


def test_damaged_state_is_reported_and_kept(site):
    (path := WatchLayout(site.out).database).parent.mkdir(parents=True)
    path.write_text("not a database, but long enough to have a header")
    with pytest.raises(NovaError, match="is damaged"), site.watch():
        pass
    assert path.read_text().startswith("not a database")
