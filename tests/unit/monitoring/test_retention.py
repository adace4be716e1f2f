# ruff: noqa: F811  # imported fixtures
import shutil
import time
from datetime import UTC, datetime

import pytest

from nova_vad.monitoring.retention import SegmentArchive
from support.recorders import CAMERA, archive, list_segments  # noqa: F401

START = datetime(2026, 3, 1, 12, tzinfo=UTC).timestamp()


def add_segment(archive, start_time=START, camera=CAMERA, is_scored=True):
    source = archive.directory / "source"
    source.write_text("footage")
    path = archive.add_segment(camera, source, start_time, 10)
    if is_scored:
        archive.mark_scored(path)
    return path


def keep_seconds(archive, start_s, end_s):
    start_time, end_time = (datetime.fromtimestamp(START + s, UTC) for s in (start_s, end_s))
    archive.keep_interval(CAMERA, start_time, end_time)


def test_only_segments_older_than_the_retention_are_deleted(archive):
    old, recent = add_segment(archive), add_segment(archive, time.time() - 600)
    assert archive.delete_expired(3600) == [old]
    assert list_segments(archive) == [recent]
    assert not old.parent.exists()


def test_unscored_segment_is_never_deleted(archive):
    path = add_segment(archive, is_scored=False)
    assert archive.delete_expired(0) == []
    assert archive.list_unscored(CAMERA) == [path]


def test_segments_around_an_event_are_kept_across_a_restart(archive):
    paths = [add_segment(archive, START + 10 * index) for index in range(7)]
    other_camera_path = add_segment(archive, START + 30, "yard")
    keep_seconds(archive, 25, 35)
    with SegmentArchive(archive.directory) as reopened_archive:
        reopened_archive.delete_expired(0)
    assert list_segments(archive) == paths[1:5]
    assert not other_camera_path.exists()


def test_derived_files_are_deleted_with_their_segment(archive, tmp_path):
    entry_paths = [tmp_path / "expired.h5", tmp_path / "kept.h5"]
    for index, entry_path in enumerate(entry_paths):
        entry_path.touch()
        archive.mark_scored(add_segment(archive, START + 100 * index), [entry_path])
    keep_seconds(archive, 100, 105)
    archive.delete_expired(0)
    assert [path.exists() for path in entry_paths] == [False, True]


def test_file_of_the_user_with_a_segment_name_stays(archive):
    path = add_segment(archive)
    users_path = shutil.copy2(path, path.with_name("20260301T110000.000Z.mp4"))
    archive.mark_scored(users_path)
    archive.delete_expired(0)
    assert list_segments(archive) == [users_path]


def test_segment_that_the_user_replaced_stays(archive):
    path = add_segment(archive)
    path.write_text("the user's edit")
    assert archive.delete_expired(0) == []
    assert path.exists()


def test_scoring_a_copy_does_not_mark_the_original(archive, tmp_path):
    path = add_segment(archive, is_scored=False)
    backup = shutil.copytree(archive.directory, tmp_path / "backup")
    archive.mark_scored(backup / path.relative_to(archive.directory))
    assert archive.list_unscored(CAMERA) == [path]


def test_new_segment_does_not_replace_a_file_of_the_same_name(archive):
    names = [add_segment(archive).name for _ in range(2)]
    assert names == ["20260301T120000.000Z.mp4", "20260301T120000.001Z.mp4"]


def test_segment_that_the_user_deleted_is_skipped(archive):
    add_segment(archive).unlink()
    later = add_segment(archive, START + 10)
    assert archive.delete_expired(0) == [later]


def test_damaged_database_is_named(tmp_path):
    (tmp_path / ".nova-vad").mkdir()
    (tmp_path / ".nova-vad" / "segments.sqlite").write_text("not a database")
    with pytest.raises(OSError, match=r"not a database.*segments\.sqlite"):
        SegmentArchive(tmp_path)


def test_database_work_per_segment_does_not_grow(archive):
    def count_instructions(start_s):
        steps = []
        archive._connection.set_progress_handler(lambda: steps.append(1), 1)
        add_segment(archive, START + start_s)
        keep_seconds(archive, start_s, start_s + 5)
        archive.get_end_time(CAMERA), archive.list_unscored(CAMERA), archive.delete_expired(0)
        archive._connection.set_progress_handler(None, 1)
        return len(steps)

    count_instructions(0)
    initial_count = count_instructions(100)
    with archive._connection as database:
        rows = ((str(index), CAMERA, index, index + 1) for index in range(10_000))
        database.executemany("INSERT INTO segments VALUES (?, ?, ?, ?, 0, 0, 1, 1, '[]')", rows)
    assert count_instructions(200) < 2 * initial_count
