"""Cameras and start times from paths."""

import time
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nova_vad.datasets.cameras import CameraIdentifier, build_segment_name, group_by_camera
from nova_vad.errors import NovaError
from nova_vad.pipeline.video_sets import find_dataset_videos, find_normal_videos
from nova_vad.resources import CONFIG
from nova_vad.settings import DatasetSettings, Settings
from nova_vad.utils.yaml_files import read_yaml, validate

START = "2025-01-31T12:00:10+01:00"


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    directory = tmp_path_factory.mktemp("cameras") / "site"
    directory.mkdir()
    return directory


def identify_name(root, name, timezone="Europe/Berlin", **settings):
    return CameraIdentifier([root], timezone=timezone, **settings).identify(root / f"{name}.mp4")


def create_files(directory, *names):
    """The files are empty, so planning cannot have read them."""
    for name in names:
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / f"{name}.mp4").touch()


def find_cameras(videos, **settings):
    cameras = find_dataset_videos(DatasetSettings(videos=videos, **settings)).cameras
    return {name: file.camera for name, file in cameras.items()}


@pytest.mark.parametrize(
    ("name", "camera"),
    [
        ("2025-01-31/11/door/00.10", "door"),
        ("door/2025-01-31_12-00-10-000000", "door"),
        ("door/2025-01-31_06-00-10-000000-0500", "door"),
        ("door-2025-01-31_12-00-10", "door"),
        ("door@20250131060010-0500", "door"),
        ("door 2025-01-31 12.00.10", "door"),
        ("door_2025-01-31T11:00:10+00:00", "door"),
        ("door-20250131-120010-0100", "door"),
        ("door_20250131_120010_part2", "door"),
        ("20250131_120010_2", "2"),
        ("2001_20250131_120010", "2001"),
        ("20250131_120010", "site"),
        ("20250131-120010-120500_192.168.1.11-CH2", "192.168.1.11-CH2"),
        ("2025-01-31.12-00-10.12-05-00.admin.G329", "admin.G329"),
        ("ch01_20250131120010", "ch01"),
        ("IP Camera1_NVR_20250131120010_20250131121000_219588", "IP Camera1_NVR"),
        ("192.168.1.64_01_20250131120010000", "192.168.1.64_01"),
        ("NVR_ch1_main_20250131120010_20250131130000", "NVR_ch1_main"),
        ("NVR_ch1_extra1_20250131_120010_20250131_130000", "NVR_ch1_extra1"),
        ("2025-01-31/001/dav/12/12.00.10-12.05.00[M][0@0][0]", "001"),
        ("dav/yard/2025-01-31/0/dav/12/1/0/627506/12.00.10-12.05.00[R][0@0][1]", "dav/yard/0/1"),
        ("Mp4Record/2025-01-31/RecM02_DST20250131_120010_120100_6D28808_1A468F9", "RecM"),
        ("Mp4Record/2025-01-31/RecS07_20250131_120010_120100_0_A714C0A000_21E67C", "RecS"),
        ("2025/01/31/Door_00_20250131120010", "Door_00"),
        ("DCIM/Movie/RO/2025_0131_120010_001PF", "F"),
        ("DCIM/Movie/20250131120010_000123R", "R"),
        ("Record/20250131_120010_NF", "F"),
        ("Record/20250131_120010_ER", "R"),
        ("Normal/Front/NO20250131-120010-000123F", "Front/F"),
        ("Event/Back/EV20250131-120010-000124B", "Back/B"),
        ("PROTECTED/250131_120010_001_FH", "FH"),
        ("Normal/FILE250131-120010F", "F"),
        ("cont_rec/REC_2025_01_31_12_00_10_F", "F"),
        ("20250131_120010_0001_N_A", "A"),
        ("SentryClips/2025-01-31_12-10-00/2025-01-31_12-00-10-left_repeater", "left_repeater"),
        ("door/2025-01-31/12-00-10", "door"),
        ("2025/01/31/door/120010", "door"),
        ("2025/2025-01/door/door_20250131_120010", "door"),
        ("door/2025-01-31/1738321210", "door"),
        ("door_1738321210000", "door"),
    ],
)
def test_a_built_in_format_gives_the_camera_and_the_start(root, name, camera):
    file = identify_name(root, name)
    assert (file.camera, file.start_time.isoformat()) == (camera, START)


@pytest.mark.parametrize(
    "name",
    [
        "segment001",
        "20250131_0001",
        "20250231_120010",
        "19700101_000000_NF",
        "12-00-10",
        "1066674784",
        "VID_20250131_120010",
        "WhatsApp Video 2025-01-31 at 12.00.10",
        "Screen Recording 2025-01-31 12-00-10",
        "2025-01-31/RoadAccidents133_x264",
        "2025-01-31/Bad.Boys.1995__#01-11-55_01-12-40_label_G-B2-B6",
        "2025-01-31/v=abc__#00-01-45_00-02-50",
        "2025-01-31/01_0014",
        "01",
        "Test/Test001",
        "Assault/Assault_12",
    ],
)
def test_unrelated_clips_have_no_camera(root, name):
    assert identify_name(root, name) is None


@pytest.mark.parametrize(
    ("name", "resolution_s"),
    [("2025-01-31_12-00", 60), ("20250131_120010", 1), ("2025-01-31_12-00-10-123456", 0.001)],
)
def test_the_resolution_is_that_of_the_name(root, name, resolution_s):
    assert identify_name(root, name).resolution_s == resolution_s


@given(st.datetimes(datetime(2000, 1, 2), datetime(2099, 1, 1), timezones=st.just(UTC)))
def test_a_segment_name_is_read_back_to_the_millisecond(root, start_time):
    file = identify_name(root, f"door/{build_segment_name(start_time)}", "America/New_York")
    assert timedelta(0) <= start_time - file.start_time < timedelta(milliseconds=1)
    assert (file.camera, file.alternative_time) == ("door", None)


@given(st.lists(st.sampled_from([*"0123456789-_./TZ+ ²", "2025", "20250131", "120010", "99"])))
def test_any_name_is_identified_without_an_error(root, tokens):
    file = identify_name(root, "x" + "".join(tokens), segments=True)
    assert file.camera


def test_the_default_time_zone_is_the_machines(root):
    try:
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("TZ", "Europe/Berlin")
            time.tzset()
            file = identify_name(root, "20251026_023000", timezone=None)
    finally:
        time.tzset()
    assert file.start_time.isoformat() == "2025-10-26T02:30:00+02:00"
    assert file.alternative_time.isoformat() == "2025-10-26T02:30:00+01:00"


def test_the_time_zone_may_be_an_offset(root):
    file = identify_name(root, "20250131_120010", timezone="-03:30")
    assert file.start_time.isoformat() == "2025-01-31T12:00:10-03:30"


@pytest.mark.parametrize("timezone", ["Berlin", "Europe", "", "../x", "+25:00"])
def test_an_unknown_time_zone_is_refused(timezone):
    with pytest.raises(NovaError, match=r"`timezone` \(--timezone\) .* is not a time zone"):
        CameraIdentifier([], timezone=timezone)


@pytest.mark.parametrize(
    ("pattern", "name", "camera"),
    [
        ("{camera}_%d-%m-%Y_%H%M%S", "front_door_31-01-2025_120010", "front_door"),
        ("%d-%m-%Y_%H%M%S.mp4", "door_31-01-2025_120010", "door"),
        ("%Y%m%d/%H/%M%S", "door/20250131/12/0010", "door"),
        ("%d.%m.%y/{camera}/%H%M%S-%H%M%S", "31.01.25/door/120010-130000", "door"),
        ("*-{camera}-%Y%m%d%H%M%S", "0042-door-20250131120010", "door"),
        ("%Y%m%d_%H%M%S_{camera}", "20250131_120010_002", "002"),
        ("%b %d %Y (%I.%M.%S %p)", "Jan 31 2025 (12.00.10 PM)", "site"),
        ("%Hh%M+%S", "2025-01-31/12h00+10", "site"),
        ("%s.%f", "1738321210.0", "site"),
    ],
)
def test_a_time_pattern_reads_other_names(root, pattern, name, camera):
    file = identify_name(root, name, time_pattern=pattern)
    assert (file.camera, file.start_time.isoformat()) == (camera, START)


@pytest.mark.parametrize(
    ("pattern", "cause"),
    [
        ("%Y%m%d_%Q", "has %Q, which is none of"),
        ("%Y%m%d", "has no time of day"),
        ("%m%d_%H%M", "must have the year"),
        ("%I%M", "both %I and %p"),
        ("*****%H", "limit of 4 wildcards"),
    ],
)
def test_an_invalid_time_pattern_is_refused(pattern, cause):
    with pytest.raises(NovaError, match=cause):
        CameraIdentifier([], time_pattern=pattern)


def test_a_time_pattern_that_fits_no_video_is_refused(tmp_path):
    create_files(tmp_path, "door_20250131_120010")
    with pytest.raises(NovaError, match=r"none of the videos, such as .*door_20250131_120010"):
        find_cameras(tmp_path, time_pattern="%d.%m.%Y %H%M%S")


def test_hour_directories_are_no_part_of_the_camera(tmp_path):
    create_files(tmp_path, "door/2025-01-31/11/20250131_115950", "door/2025-01-31/12/12-00-00")
    assert set(find_cameras(tmp_path).values()) == {"door"}


def test_a_numbered_directory_with_other_hours_is_a_channel(tmp_path):
    create_files(tmp_path, "2025-01-31/01/20250131_005950", "2025-01-31/01/20250131_010000")
    assert set(find_cameras(tmp_path).values()) == {"01"}


def test_segments_are_one_camera_per_directory_in_natural_order(tmp_path):
    create_files(tmp_path, "a/seg10", "a/seg2", "a/seg1", "b/seg1")
    cameras = find_dataset_videos(DatasetSettings(videos=tmp_path, segments=True)).cameras
    assert group_by_camera(cameras) == [["a/seg1", "a/seg2", "a/seg10"], ["b/seg1"]]
    assert {file[:2] for file in cameras.values()} == {("a", None), ("b", None)}


def test_segments_ignore_a_counter_before_the_time_but_not_a_dashcams_channel(tmp_path):
    create_files(tmp_path, "a/1_20250131_120000", "a/2_20250131_120010", "a/20250131_120010_NR")
    assert list(find_cameras(tmp_path, segments=True).values()) == ["a", "a/R", "a"]


def test_segments_false_joins_nothing(tmp_path):
    create_files(tmp_path, "door_20250131_120000")
    assert find_cameras(tmp_path, segments=False) == {}


def test_segments_do_not_join_a_benchmarks_clips(tmp_path):
    create_files(tmp_path, "Arson011_x264", "Arson012_x264", "v=a__#1_label_A")
    assert find_cameras(tmp_path, segments=True) == {}


def test_a_benchmark_refuses_segments():
    dataset = {"videos": "videos", "benchmark": "ucf-crime", "segments": True}
    with pytest.raises(NovaError, match="a benchmark's clips are never joined"):
        validate(Settings, {"datasets": {"ucf": dataset}}, "The config")


@pytest.mark.parametrize(
    "name", ["avenue", "shanghaitech", "ucsd_ped2", "ucf_crime", "xd_violence_features"]
)
def test_a_shipped_benchmark_config_joins_nothing(name):
    (dataset,) = validate(Settings, read_yaml(CONFIG / f"{name}.yaml"), name).datasets.values()
    assert CameraIdentifier.from_settings(dataset).identify(Path("/20250131_120010.mp4")) is None


def test_a_file_of_the_same_name_in_another_source_renames_nothing(tmp_path):
    create_files(tmp_path, "door/20250131_120000", "yard/20250131_120001")
    sources = [tmp_path / "door", tmp_path / "yard"]
    cameras = find_cameras(sources)
    create_files(tmp_path, "yard/20250131_120000")
    assert cameras == {"door/20250131_120000": "door", "yard/20250131_120001": "yard"}
    assert find_cameras(sources) == cameras | {"yard/20250131_120000": "yard"}


def test_a_source_per_day_gives_one_camera(tmp_path):
    create_files(tmp_path, "2025-01-30/23/door/00.10", "2025-01-31/23/door/00.10")
    assert find_cameras(sorted(tmp_path.iterdir())) == {
        "2025-01-30/23/door/00.10": "door",
        "2025-01-31/23/door/00.10": "door",
    }


def test_sources_that_end_in_different_dates_stay_different_cameras(tmp_path):
    create_files(tmp_path, "a/2025-01-30/ch1_20250130120000", "b/2025-01-31/ch1_20250131120000")
    assert list(find_cameras(sorted(tmp_path.glob("*/*"))).values()) == ["a/ch1", "b/ch1"]


def test_feature_files_have_their_videos_cameras(tmp_path):
    (tmp_path / "door_20250131_120010__5.npy").touch()
    assert find_cameras((), features=tmp_path) == {"door_20250131_120010": "door"}


def test_calibration_footage_has_cameras(tmp_path):
    create_files(tmp_path, "normal/seg1")
    settings = DatasetSettings(videos=tmp_path / "videos", segments=True)
    videos = find_normal_videos([tmp_path / "normal"], settings)
    assert videos.cameras["seg1"].camera == "normal"


def test_each_setting_changes_the_digest_but_not_that_of_a_shard(tmp_path):
    create_files(tmp_path, "20250102_120000")
    settings = [{}, {"segments": False}, {"timezone": "+05:45"}, {"time_pattern": "%Y%d%m_%H%M%S"}]
    sets = [find_dataset_videos(DatasetSettings(videos=tmp_path, **values)) for values in settings]
    assert len({videos.digest for videos in sets}) == len(settings)
    assert len({videos.compute_digest(videos.paths) for videos in sets}) == 1
