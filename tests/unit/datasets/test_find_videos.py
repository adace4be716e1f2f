import os
import subprocess
import sys
import unicodedata

import pytest
from PIL import Image

from nova_vad.datasets.videos import find_videos
from nova_vad.errors import NovaError


@pytest.fixture
def make_tree(tmp_path):
    def make(*files):
        for name in files:
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).touch()
        return tmp_path

    return make


def find_names(*sources, **options):
    return list(find_videos(sources, **options))


def test_only_videos_are_found(make_tree):
    root = make_tree(
        *("b.MP4", "a/x.avi", "c/x.avi", "notes.txt", "._b.MP4", ".trash/y.mp4", "d.mp4.part"),
        *("report/.nomedia", "report/clips/x.mp4", "lost+found/z.mp4", "e.mp4/f.mkv"),
    )
    assert find_videos([root]) == {
        "a/x": root / "a/x.avi",
        "b": root / "b.MP4",
        "c/x": root / "c/x.avi",
        "e.mp4/f": root / "e.mp4/f.mkv",
    }


def test_a_source_is_read_even_if_it_is_marked_or_has_another_extension(make_tree, monkeypatch):
    monkeypatch.chdir(root := make_tree(".phone/.nomedia", ".phone/a.mp4", "b.rec"))
    assert find_videos([".phone", "b.rec"]) == {"a": root / ".phone/a.mp4", "b": root / "b.rec"}


def test_special_names_are_preserved_and_can_be_excluded_as_written(make_tree):
    special_names = [
        "a b",
        "v=1__#2",
        "a,b",
        "{x}",
        'it\'s "so"',
        "-n",
        "a.b.c.2001",
        "火事",
        "c[1]",
        "*",
    ]
    root = make_tree(*(f"{name}.mp4" for name in special_names), "c1.mp4")
    for name in special_names:
        assert set(find_names(root, exclude=[name])) == {*special_names, "c1"} - {name}


def test_links_are_followed_and_each_directory_is_read_once(make_tree):
    root = make_tree("videos/real/a.mp4", "away/b.mp4", "neighbour.mp4") / "videos"
    links = {"alias": "real", "more": "../away", "real/loop": "..", "up": "..", "self": "self"}
    for link, target in (links | {"c.mp4": "../neighbour.mp4"}).items():
        (root / link).symlink_to(target)
    assert find_names(root) == ["c", "more/b", "real/a"]


@pytest.mark.parametrize("target", ["gone.mp4", "b.mp4"])
def test_a_broken_link_is_named_unless_excluded(make_tree, target):
    root = make_tree("a.mp4")
    (root / "b.mp4").symlink_to(target)
    with pytest.raises(NovaError, match=r"b\.mp4: is a broken link"):
        find_names(root)
    assert find_names(root, exclude=["b"]) == ["a"]


def test_a_pipe_and_a_name_that_is_not_utf8_are_named(make_tree):
    root = make_tree(os.fsdecode(b"caf\xe9.mp4"))
    os.mkfifo(root / "live.ts")
    with pytest.raises(NovaError, match=r"(?s)caf.* not UTF-8.*live\.ts: is a pipe") as error:
        find_names(root)
    assert rb"caf\udce9" in str(error.value).encode()


@pytest.mark.parametrize(
    ("files", "message", "rest"),
    [
        (["a.mp4", "a.avi"], "would share one name", ["a"]),
        (["a.mp4", "a/b.mp4"], "same name as the directory of videos", ["a/b"]),
    ],
)
def test_colliding_names_are_refused_and_the_remedy_works(make_tree, files, message, rest):
    root = make_tree(*files)
    with pytest.raises(NovaError, match=f"(?s){message}.*`exclude`"):
        find_names(root)
    assert find_names(root, exclude=["a.mp4"]) == rest


def test_sources_that_share_a_name_are_distinguished_by_their_directory(make_tree):
    root = make_tree("east/a.mp4", "east/b.mp4", "west/a.mp4", "other/c.mp4", "old/east/a.mp4")
    assert find_names(root / "east", root / "west", root / "other") == [
        *("c", "east/a", "east/b", "west/a")
    ]
    assert find_names(root / "east/a.mp4", root / "west/a.mp4") == ["east/a", "west/a"]
    assert find_names(root / "east", root / "east/a.mp4", root / "east") == ["a", "b"]
    videos = find_videos([root / "east", root / "old/east"], exclude=[str(root / "east/a.mp4")])
    assert list(videos.values()).count(root / "old/east/a.mp4") == 1 and len(videos) == 2


def test_sources_with_the_same_directory_name_are_distinguished_further_up(make_tree):
    root = make_tree("mon/cam1/0800.mp4", "tue/cam1/0800.mp4")
    assert find_names(root / "mon/cam1", root / "tue/cam1") == ["mon/cam1/0800", "tue/cam1/0800"]


@pytest.mark.parametrize(
    ("entry", "expected"),
    [
        ("day/cam/a", ["day/cam/a"]),
        ("day\\cam\\a.mp4", ["day/cam/a"]),
        ("./b.avi", ["b"]),
        ("b", ["b"]),
        ("a.mp4", ["day/cam/a", "night/a"]),
        ("day", ["day/b", "day/cam/a"]),
        ("cam/", ["day/cam/a"]),
        ("night/*", ["night/a", "night/é"]),
        ("*.avi", ["b"]),
        ("[a]", ["day/cam/a", "night/a"]),
        ("é", ["night/é"]),
    ],
)
def test_entry_matching(make_tree, entry, expected):
    accented = unicodedata.normalize("NFD", "night/é.mp4")  # as macOS stores it
    root = make_tree("day/cam/a.mp4", "day/b.mp4", "night/a.mp4", "b.avi", accented)
    assert [unicodedata.normalize("NFC", n) for n in find_names(root, include=[entry])] == expected


def test_include_entries_that_match_nothing_are_all_reported(make_tree):
    with pytest.raises(NovaError, match=r"(?s)match no video.*- x\*.*- b"):
        find_names(make_tree("a.mp4"), include=["a", "x*", "b"])


def test_a_missing_source_is_named(tmp_path):
    with pytest.raises(NovaError, match="absent: No such file"):
        find_names(tmp_path / "absent")


def test_a_directory_without_videos_is_refused(make_tree):
    with pytest.raises(NovaError, match=r"No videos .*unpack"):
        find_names(make_tree("videos.zip"))


def test_thousands_of_files_and_entries_are_matched(make_tree):
    root = make_tree(*(f"{number % 50}/{number}.mp4" for number in range(5000)))
    assert len(find_names(root, include=["*"], exclude=[f"{n}.mp4" for n in range(2000)])) == 3000


def test_selecting_videos_imports_no_decoder():
    check = (
        "import sys, nova_vad.datasets.dataset; sys.exit(bool({'av', 'pandas'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", check]).returncode == 0


def test_unusable_videos_can_be_collected_instead_of_ending_the_run(make_tree, monkeypatch):
    root = make_tree("a.mp4", "locked/c.mp4", "twin.mp4", "twin.avi")
    (root / "b.mp4").symlink_to("gone.mp4")
    scandir = os.scandir

    def scan_unless_locked(path):
        if path == root / "locked":
            raise PermissionError(13, "Permission denied")
        return scandir(path)

    monkeypatch.setattr(os, "scandir", scan_unless_locked)
    problems = {}
    assert find_names(root, problems=problems) == ["a"]
    assert sorted(problems) == ["b", "locked", "twin"]
    assert "broken link" in problems["b"] and "Permission denied" in problems["locked"]
    assert find_names(root / "a.mp4", root / "b.mp4", problems={}) == ["a"]
    with pytest.raises(NovaError, match="broken link"):
        find_names(root / "b.mp4", problems={})


def test_a_name_of_255_bytes(make_tree):
    name = "é" * 125 + "x"
    root = make_tree(f"{name}.mp4", "b.mp4")
    assert find_names(root, exclude=["b"]) == find_names(root / f"{name}.mp4") == [name]


@pytest.mark.parametrize("url", ["https://example.org/a.mp4", "rtsp://example.org:554/live"])
def test_a_url_is_called_a_url(url):
    with pytest.raises(NovaError, match="is a URL"):
        find_names(url)


def test_an_entry_may_be_a_path_as_the_shell_completes_it(make_tree, monkeypatch):
    monkeypatch.chdir(make_tree("videos/a.mp4", "videos/b.mp4"))
    assert find_names("videos", exclude=["videos/b.mp4"]) == ["a"]
    assert find_names("videos", exclude=["other/b.mp4"]) == ["a", "b"]


def list_image_names(*directories):
    return [f"{name}/{number}.jpg" for name in directories for number in (1, 2, 10)]


def test_directories_of_numbered_images_are_videos(make_tree):
    root = make_tree(
        *list_image_names("clips/Test001", "clips/day/b", "clips/Test001_gt", "clips/masks/b")
    )
    assert find_videos([root / "clips"]) == {
        "Test001": root / "clips/Test001",
        "day/b": root / "clips/day/b",
    }
    assert find_names(root / "clips", exclude=["Test001"]) == ["day/b"]
    assert find_names(root / "clips/Test001", root / "clips/day/b") == ["Test001", "b"]


def test_two_directories_of_images_with_one_name_are_distinguished(make_tree):
    root = make_tree(*list_image_names("mon/cam", "tue/cam"))
    assert find_names(root / "mon/cam", root / "tue/cam") == ["mon/cam", "tue/cam"]


def test_images_beside_or_above_videos_or_dumped_from_one_are_no_videos(make_tree):
    root = make_tree(
        *list_image_names(".", "day", "day/x", "day/x/a"), "day/x/a.mp4", "photos/cat.jpg"
    )
    assert find_names(root) == ["day/x/a"]


@pytest.mark.parametrize(
    "name",
    [
        *("#recycle", "#snapshot", "@eaDir", "@Recycle", "@Recently-Snapshot", "~snapshot"),
        *(".zfs", ".Trashes", "$Recycle.Bin", "RECYCLER", "__MACOSX", "@GMT-2026.01.02-03.04.05"),
    ],
)
def test_recycle_bins_and_snapshots_are_skipped(make_tree, name):
    assert find_names(make_tree("#1/a.mp4", f"{name}/b.mp4", f"#1/{name}/x/c.mp4")) == ["#1/a"]


def test_an_exclude_entry_may_match_nothing(make_tree):
    assert find_names(make_tree("a.mp4", "b.mp4"), exclude=["*_night*", "old/", "b"]) == ["a"]


@pytest.mark.parametrize(
    "photos",
    [
        "site/IMG_0001.JPG site/IMG_0002.JPG site/IMG_0003.JPG",
        "site/DSC01234.jpg site/DSC01240.jpg",
        "photos/1.jpg photos/2.jpg",
        "site/door_3.jpg site/door_17.jpg site/door_40.jpg",
    ],
)
def test_photos_beside_videos_are_skipped_unless_passed(make_tree, caplog, photos):
    root = make_tree("a.mp4", *photos.split())
    directory = root / photos.partition("/")[0]
    assert find_names(root) == ["a"]
    assert f"Skipped as photos: {directory}" in caplog.text
    assert find_names(root, directory) == ["a", directory.name]


def test_images_of_mixed_sizes_beside_videos_are_photos(make_tree):
    root = make_tree("a.mp4", "site/.keep")
    for number, size in enumerate([(4, 3), (3, 4)]):
        Image.new("RGB", size).save(root / f"site/{number}.png")
    assert find_names(root) == ["a"]


@pytest.mark.parametrize("numbers", [(1, 2, 3), (1, 2, 4), (0, 5, 10)])
def test_frames_beside_videos_are_found_even_with_gaps(make_tree, numbers):
    root = make_tree("a.mp4", *(f"b/img_{number:05}.jpg" for number in numbers))
    assert find_names(root) == ["a", "b"]
