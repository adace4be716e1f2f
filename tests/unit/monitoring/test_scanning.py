import os
from contextlib import closing

import pytest

from nova_vad.monitoring import scanning
from nova_vad.monitoring.scanning import DirectoryScanner, FileChange


def create_file(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(b"video")
    return str(path)


@pytest.fixture
def known_paths():
    return set()


@pytest.fixture
def scanner(tmp_path, known_paths):
    scanner = DirectoryScanner(tmp_path, tmp_path / "out", lambda path, _: path in known_paths)
    with closing(scanner):
        list(scanner.iter_files())
        yield scanner


def test_scan_skips_what_detect_skips_and_the_output_directory(scanner, tmp_path):
    expected = {create_file(tmp_path / name) for name in ("a.mp4", "day/b.TS")}
    for name in (".c.mp4", "notes.txt", "@eaDir/d.mp4", "out/e.mp4", "x/f.mp4", "x/.nomedia"):
        create_file(tmp_path / name)
    (tmp_path / "day/loop").symlink_to(tmp_path)
    (tmp_path / "broken.mp4").symlink_to(tmp_path / "missing")
    os.mkfifo(tmp_path / "pipe.mp4")
    assert {path for path, _ in scanner.iter_files()} == expected


def test_file_is_reported_as_closed_only_when_its_writer_closes_it(scanner, tmp_path, known_paths):
    known_paths.add(path := str(tmp_path / "a.mp4"))
    with (tmp_path / "a.mp4").open("wb"):
        assert scanner.poll() == [FileChange(path, is_closed=False)]
    assert scanner.poll() == [FileChange(path, is_closed=True)]


def test_new_directory_is_scanned_and_watched(scanner, tmp_path):
    scanner.poll()
    first_path = create_file(tmp_path / "day/hour/a.mp4")
    assert FileChange(first_path) in scanner.poll()
    second_path = create_file(tmp_path / "day/hour/b.mp4")
    assert FileChange(second_path, is_closed=True) in scanner.poll()


def test_notified_file_lists_no_directory(scanner, tmp_path, known_paths, monkeypatch):
    known_paths.add(create_file(tmp_path / "a.mp4"))
    monkeypatch.setattr(scanning, "POLLING_PAUSE", (0, 0))
    monkeypatch.setattr(scanning, "SCAN_SLICE_S", 60)
    scanner.poll()
    path = create_file(tmp_path / "b.mp4")
    monkeypatch.setattr(os, "scandir", None)
    assert FileChange(path, is_closed=True) in scanner.poll()


def test_scan_reports_unnotified_files_together(scanner, tmp_path, known_paths, monkeypatch):
    paths = {create_file(tmp_path / f"{index}.mp4") for index in range(5)}
    known_paths.add(paths.pop())
    monkeypatch.setattr(scanner, "_read_notifications", list)  # as on a network share
    monkeypatch.setattr(scanning, "SCAN_SLICE_S", 0)
    assert scanner.poll() == []
    while not (changes := scanner.poll()):
        pass
    assert set(changes) == set(map(FileChange, paths))


def test_inactive_directory_is_listed_again_when_it_changes(scanner, tmp_path, monkeypatch):
    old_path = create_file(tmp_path / "old/a.mp4")
    for path in (old_path, tmp_path / "old"):
        os.utime(path, (0, 0))
    monkeypatch.setattr(scanner, "_read_notifications", list)
    monkeypatch.setattr(scanning, "POLLING_PAUSE", (0, 0))
    monkeypatch.setattr(scanning, "SCAN_SLICE_S", 60)
    assert scanner.poll() == [FileChange(old_path)]
    assert scanner.poll() == []
    new_path = create_file(tmp_path / "old/b.mp4")
    assert FileChange(new_path) in scanner.poll()
