# ruff: noqa: F811  # imported fixtures
import errno
import os
from pathlib import Path

import av
import pytest

from nova_vad.monitoring.recorder_segments import PartialSegment, publish_partial_segments
from support.recorders import (
    CAMERA,
    FPS,
    archive,  # noqa: F401
    compute_frame_checksums,
    list_segments,
    read_start_times,
    write_footage,
)

START = 1_800_000_000.123


@pytest.fixture(scope="module")
def video(tmp_path_factory):
    return write_footage(tmp_path_factory.mktemp("footage") / "video.ts", 1)


@pytest.fixture
def partial_path(archive, video):
    """What a recorder that is killed now would leave: the file is never closed."""
    with av.open(video) as container:
        segment = PartialSegment(archive, CAMERA, container.streams.video[0], START)
        for index, packet in zip(range(FPS), container.demux(), strict=False):
            segment.write_packet(packet, index / FPS)
    [path] = archive.directory.rglob("*.nut")
    content = path.read_bytes()
    segment.close(START)
    [path] = archive.directory.rglob("*.nut")
    path.write_bytes(content)
    return path


def publish(archive):
    return list(publish_partial_segments(archive, CAMERA))


@pytest.mark.parametrize("missing_bytes", [0, 5])
def test_unclosed_segment_loses_only_its_last_frame(archive, partial_path, video, missing_bytes):
    os.truncate(partial_path, partial_path.stat().st_size - missing_bytes)
    assert list_segments(archive) == []
    assert compute_frame_checksums(*publish(archive)) == compute_frame_checksums(video)[:-1]
    assert read_start_times(archive) == [START]


def test_zeros_after_a_power_failure_are_ignored(archive, partial_path, video):
    os.truncate(partial_path, partial_path.stat().st_size + 4096)
    assert compute_frame_checksums(*publish(archive)) == compute_frame_checksums(video)


@pytest.mark.parametrize("size", [0, 30, 400])
def test_segment_without_a_whole_frame_is_removed(archive, partial_path, size):
    os.truncate(partial_path, size)
    assert publish(archive) == []
    assert list(partial_path.parent.iterdir()) == []


@pytest.mark.parametrize(("owner", "function"), [(os, "fsync"), (Path, "unlink"), (Path, "rename")])
def test_interrupted_publishing_gives_one_segment_later(archive, partial_path, owner, function):
    def fail(*arguments, **keywords):
        raise OSError(errno.EIO, "interrupted")

    with pytest.MonkeyPatch.context() as patch, pytest.raises(OSError, match="interrupted"):
        patch.setattr(owner, function, fail)
        publish(archive)
    assert publish(archive) == list_segments(archive) == archive.list_unscored(CAMERA)
    assert len(compute_frame_checksums(*list_segments(archive))) == FPS - 1


def test_file_of_the_user_among_the_partial_files_stays(archive, partial_path):
    users_path = partial_path.with_name("notes.nut")
    users_path.touch()
    publish(archive)
    assert list(partial_path.parent.iterdir()) == [users_path]
