"""Start times that need durations: clock changes, container times and implausible names."""

import os
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest

from nova_vad.datasets.cameras import CameraIdentifier, group_by_camera
from nova_vad.datasets.start_times import FileTiming, resolve_cameras

# At both instants, the clocks of Berlin and London change.
AUTUMN_CHANGE = datetime(2025, 10, 26, 1, tzinfo=UTC).timestamp()
SPRING_CHANGE = datetime(2025, 3, 30, 1, tzinfo=UTC).timestamp()
NOON = datetime(2025, 1, 31, 12, tzinfo=UTC).timestamp()


class Recorder:
    """Creates empty files, and resolves them with the durations that a job would have read."""

    def __init__(self, directory):
        self.directory, self.timings, self.timezone = directory, {}, "Europe/Berlin"

    def add_file(self, name, duration_s=10, creation_time=None, modification_time=None):
        path = self.directory / f"{name}.mp4"
        path.touch()
        if modification_time:
            os.utime(path, (modification_time, modification_time))
        self.timings[name] = FileTiming(path, duration_s, creation_time)
        return name

    def format_name(self, start):
        return f"{datetime.fromtimestamp(start, ZoneInfo(self.timezone)):door_%Y%m%d_%H%M%S}"

    def add_files(self, starts, duration_s):
        """Return the true start of each new file, by name."""
        return {self.add_file(self.format_name(start), duration_s): start for start in starts}

    def resolve_files(self, resolved_cameras=None, **settings):
        identifier = CameraIdentifier([self.directory], timezone=self.timezone, **settings)
        cameras = identifier.identify_all({name: t.path for name, t in self.timings.items()})
        return resolve_cameras(identifier, cameras | (resolved_cameras or {}), self.timings)


@pytest.fixture
def recorder(tmp_path):
    return Recorder(tmp_path)


def get_starts(resolved):
    assert not any(file.alternative_time for file in resolved.cameras.values())
    return {name: file.start_time.timestamp() for name, file in resolved.cameras.items()}


# Motion clips, whose names are in the order 02:05, 02:10, 02:40 and 02:50.
CLIP_STARTS = [AUTUMN_CHANGE + 60 * minute for minute in (-50, -10, 5, 40)]


@pytest.mark.parametrize(
    ("clock", "delay_s"), [("creation_time", 0), ("creation_time", 10), ("modification_time", 70)]
)
def test_a_clock_orders_the_repeated_hour(recorder, clock, delay_s):
    expected = {
        recorder.add_file(recorder.format_name(start), **{clock: start + delay_s}): start
        for start in CLIP_STARTS
    }
    resolved = recorder.resolve_files()
    assert (get_starts(resolved), resolved.warnings) == (expected, [])


def test_a_creation_time_that_holds_local_time_does_not_order_the_repeated_hour(recorder):
    recorder.timezone, expected = "Europe/London", {}
    for start in [AUTUMN_CHANGE - 4000, *CLIP_STARTS]:
        local_time = start + 3600 * (start < AUTUMN_CHANGE)
        expected[recorder.add_file(recorder.format_name(start), 10, local_time, start + 10)] = start
    assert get_starts(recorder.resolve_files()) == expected


def test_sequence_numbers_order_the_repeated_hour(recorder):
    expected = {
        recorder.add_file(f"{recorder.format_name(start)}_{number:03}"): start
        for number, start in enumerate(CLIP_STARTS)
    }
    resolved = recorder.resolve_files()
    assert (get_starts(resolved), resolved.warnings) == (expected, [])


@pytest.mark.parametrize(
    ("first_s", "last_s"), [(-4000, 4000), (-4000, -3000), (3000, 4000), (-140, 140)]
)
def test_continuity_orders_the_repeated_hour(recorder, first_s, last_s):
    expected = recorder.add_files((AUTUMN_CHANGE + s for s in range(first_s, last_s, 70)), 70)
    resolved = recorder.resolve_files()
    assert (get_starts(resolved), resolved.warnings) == (expected, [])


def test_files_that_overwrote_the_first_hour_are_in_the_second(recorder):
    expected = recorder.add_files((AUTUMN_CHANGE + s for s in range(-4200, 4200, 600)), 600)
    assert get_starts(recorder.resolve_files()) == expected


def test_a_new_file_follows_on_from_a_resolved_one(recorder):
    recorder.add_files([AUTUMN_CHANGE - 10, AUTUMN_CHANGE], 10)
    cameras = recorder.resolve_files().cameras
    (name,) = recorder.add_files([AUTUMN_CHANGE + 10], 10)
    assert get_starts(recorder.resolve_files(cameras))[name] == AUTUMN_CHANGE + 10


def test_overlapping_files_in_the_repeated_hour_are_not_interleaved(recorder):
    recorder.add_files((AUTUMN_CHANGE + s for s in (-1800, -1790, 1805, 1815)), 10)
    resolved = recorder.resolve_files()
    assert resolved.cameras == {}
    assert "order of 4 of its files" in resolved.warnings[0]
    assert "each is scored alone" in resolved.warnings[0]


def test_an_undecided_file_is_in_the_first_hour_with_a_warning(recorder):
    (name,) = recorder.add_files([AUTUMN_CHANGE + 1800], 10)
    resolved = recorder.resolve_files()
    assert get_starts(resolved) == {name: AUTUMN_CHANGE - 1800}
    assert "may be an hour early" in resolved.warnings[0]


def test_files_follow_on_across_the_missing_hour(recorder):
    expected = recorder.add_files([SPRING_CHANGE - 10, SPRING_CHANGE], 10)
    resolved = recorder.resolve_files()
    assert (get_starts(resolved), resolved.warnings) == (expected, [])


def test_a_clock_that_shows_the_missing_hour_keeps_its_offset(recorder):
    recorder.timezone = "Africa/Lagos"  # always +01:00
    expected = recorder.add_files((SPRING_CHANGE + 1800 * n for n in range(-1, 4)), 1800)
    recorder.timezone = "Europe/Berlin"
    resolved = recorder.resolve_files()
    assert get_starts(resolved) == expected
    assert "(--timezone) to +01:00" in resolved.warnings[0]


@pytest.mark.parametrize("is_end", [False, True])
def test_creation_times_that_follow_on_give_starts(recorder, is_end):
    expected = {}
    for number, offset_s, duration_s in [(9, 0, 60), (10, 60, 60), (11, 120, 20)]:
        start = NOON + offset_s
        expected[recorder.add_file(f"MOV{number}", duration_s, start + duration_s * is_end)] = start
    assert get_starts(recorder.resolve_files()) == expected


def test_a_creation_time_that_equals_the_modification_time_is_the_end(recorder):
    for number in (1, 2):
        recorder.add_file(f"MOV{number}", 60, NOON + 60 * number, NOON + 60 * number)
    assert get_starts(recorder.resolve_files()) == {"MOV1": NOON, "MOV2": NOON + 60}


def test_creation_times_separate_the_cameras_of_a_directory(recorder):
    for name in ("01F", "01R", "02F", "02R"):
        recorder.add_file(name, 60, NOON + 60 * int(name[:2]))
    assert group_by_camera(recorder.resolve_files().cameras) == [["01F", "02F"], ["01R", "02R"]]


@pytest.mark.parametrize("offsets_s", [[0, 0, 0, 0], [0, 2, 3, 5], [0, 10, 13, 15], [0, 500, 900]])
def test_the_creation_times_of_a_transcoding_join_nothing(recorder, offsets_s):
    for number, offset_s in enumerate(offsets_s):
        recorder.add_file(f"clip{number}", 10, NOON + offset_s)
    assert recorder.resolve_files() == ({}, [])


@pytest.mark.parametrize(("name", "segments"), [("Arson01{}_x264", None), ("clip{}", False)])
def test_creation_times_do_not_join_what_must_stay_alone(recorder, name, segments):
    for number in range(3):
        recorder.add_file(name.format(number), 10, NOON + 10 * number)
    assert recorder.resolve_files(segments=segments).cameras == {}


def test_segments_stay_one_recording_if_one_has_no_creation_time(recorder):
    names = [recorder.add_file(f"s{n}", 10, t) for n, t in enumerate([NOON, NOON + 10, None])]
    assert group_by_camera(recorder.resolve_files(segments=True).cameras) == [names]


@pytest.mark.parametrize("name", ["export_20250131_12000{}", "door_20250131_120000_00{}"])
def test_names_with_times_too_close_to_be_starts_join_nothing(recorder, name):
    for number in range(3):
        recorder.add_file(name.format(number))
    resolved = recorder.resolve_files()
    assert resolved.cameras == {}
    assert "times in 3 names" in resolved.warnings[0]


def test_overlaps_and_duplicates_keep_their_times(recorder):
    for name in ("20250131_120000_NF", "20250131_120008_NF", "20250131_120008_EF"):
        recorder.add_file(name)
    assert len(get_starts(recorder.resolve_files())) == 3


def test_segments_with_their_sessions_time_follow_each_other(recorder):
    expected = {recorder.add_file(f"20250131_130000_00{n}"): NOON + 10 * n for n in range(3)}
    assert get_starts(recorder.resolve_files(segments=True)) == expected


def test_segments_of_parallel_cameras_are_joined_in_name_order(recorder):
    names = [recorder.add_file(f"ch{c}_20250131_1200{s}") for c in (1, 2) for s in (10, 20)]
    assert group_by_camera(recorder.resolve_files(segments=True).cameras) == [names]
