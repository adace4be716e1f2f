import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nova_vad.monitoring.recorder_clock import MAX_SLEW_S, SegmentClock, StreamClock


def convert_timestamps(timestamps, is_file=False):
    """Convert packets that arrive 0.1 s apart, of which only the first is a keyframe."""
    clock = StreamClock(0.1, is_file)
    return [clock.add_packet(t, t, index == 0, index / 10) for index, t in enumerate(timestamps)]


def compute_starts(get_arrival, segment_count, previous_end=0):
    """Return the starts of 10 s segments whose packet at time t arrives at `get_arrival(t)`."""
    clock, starts = SegmentClock(previous_end), []
    for start_s in range(0, 10 * segment_count, 10):
        for time_s in range(start_s, start_s + 10):
            clock.add_packet(time_s, get_arrival(time_s))
        starts.append(clock.finish_segment(start_s, 10))
    return np.array(starts)


@pytest.mark.parametrize(
    "timestamps",
    [
        [50, 50.1, 50.2, 50.3],
        [50, 50.1, 0, 0.1],
        [50, 50.1, 9000, 9000.1],
        [None, 7, 7.1, None],
        [None] * 4,
    ],
)
def test_time_is_continuous_across_jumps_and_missing_timestamps(timestamps):
    assert convert_timestamps(timestamps) == pytest.approx([0, 0.1, 0.2, 0.3])


def test_dropped_frames_leave_their_gap():
    assert convert_timestamps([5, 5.1, 8]) == pytest.approx([0, 0.1, 3])


def test_long_pause_in_a_file_is_kept():
    assert convert_timestamps([5, 5.1, 605], is_file=True) == pytest.approx([0, 0.1, 600])


@given(st.lists(st.tuples(st.none() | st.floats(0, 30), st.booleans()), max_size=20))
def test_keyframe_follows_every_earlier_frame(packets):
    clock, times = StreamClock(0.04), []
    for timestamp, is_keyframe in packets:
        time_s = clock.add_packet(timestamp, timestamp, is_keyframe, 0)
        assert not is_keyframe or all(time_s > earlier_s for earlier_s in times)
        times.append(time_s)


def test_packets_that_probing_delayed_do_not_delay_the_start():
    assert compute_starts(lambda t: 1000 + max(t, 4), 2) == pytest.approx([1000, 1010])


def test_bursts_of_hls_leave_segments_contiguous():
    starts = compute_starts(lambda t: 1000 + (t // 15 + 1) * 15, 30)
    assert np.abs(np.diff(starts) - 10).max() <= MAX_SLEW_S


def test_stream_faster_than_real_time_is_contiguous():
    assert np.diff(compute_starts(lambda t: 1000 + t / 10, 30)) == pytest.approx(10)


@pytest.mark.parametrize("rate", [0.995, 1.005])
def test_drifting_camera_stays_contiguous_and_on_the_wall_clock(rate):
    latencies = np.random.default_rng(0).exponential(0.2, 10_000)
    starts = compute_starts(lambda t: 1000 + rate * t + latencies[t], 1000)
    assert starts == pytest.approx(1000 + rate * 10 * np.arange(1000), abs=0.5)
    assert np.abs(np.diff(starts) - 10).max() <= MAX_SLEW_S


@pytest.mark.parametrize(("rate", "max_error_s"), [(1.2, 15), (0.8, 65)])
def test_error_of_a_broken_camera_clock_is_bounded(rate, max_error_s):
    starts = compute_starts(lambda t: 1000 + rate * t, 300)
    assert starts == pytest.approx(1000 + rate * 10 * np.arange(300), abs=max_error_s)


@pytest.mark.parametrize(("previous_end", "expected"), [(990, 1000), (1003, 1003), (4600, 1000)])
def test_new_connection_overlaps_the_last_only_after_a_clock_step(previous_end, expected):
    assert compute_starts(lambda t: 1000 + t, 1, previous_end) == pytest.approx([expected])
