"""The wall-clock time in a video's header."""

from datetime import UTC, datetime

import pytest

from nova_vad.video.metadata import read_creation_time
from support.videos import write_video

NOON = datetime(2025, 1, 31, 12, tzinfo=UTC).timestamp()


def write_dated_video(path, creation_time):
    def set_metadata(stream):
        stream.container.metadata["creation_time"] = creation_time

    return write_video(path, 2, prepare=set_metadata)


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv"])
def test_the_creation_time_is_read(tmp_path, name):
    assert read_creation_time(write_dated_video(tmp_path / name, "2025-01-31T12:00:00Z")) == NOON


@pytest.mark.parametrize("time", ["1904-01-01T00:00:01Z", "1970-01-01T00:00:09Z", "today"])
def test_an_unset_clock_gives_no_time(tmp_path, time):
    assert read_creation_time(write_dated_video(tmp_path / "a.mkv", time)) is None


def test_timestamps_that_count_from_1970_give_the_start(tmp_path):
    path = write_video(tmp_path / "a.mkv", 9, times=[NOON + index / 25 for index in range(9)])
    assert read_creation_time(path) == NOON


def test_a_directory_and_an_unreadable_file_give_no_time(tmp_path):
    (tmp_path / "a.mp4").touch()
    assert [read_creation_time(path) for path in (tmp_path, tmp_path / "a.mp4")] == [None, None]
