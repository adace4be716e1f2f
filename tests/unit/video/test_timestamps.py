"""A video's rate, length and times come from its frames, whatever clock recorded them."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nova_vad.method.arrays import normalize_vectors
from nova_vad.method.frame_rate import scale_to_frame_rate
from nova_vad.method.motion import (
    compute_motion,
    compute_window_mean,
    find_neighbours,
    sample_frames,
)
from nova_vad.scoring.samples import VideoSamples
from nova_vad.scoring.video_scorer import VideoScorer
from nova_vad.settings import Method
from nova_vad.video.decoding import VideoError, decode, is_timing_inconsistent, probe
from nova_vad.video.timestamps import FrameClock, estimate_frame_rate, find_gaps, find_pauses
from support.videos import make_moving_frames, write_video

NTSC = [24000 / 1001, 30000 / 1001, 60000 / 1001]
THREE_HOURS = 3 * 3600


def decode_times(path):
    return np.array([frame.time for frame in decode(path, on_damage=pytest.fail)])


def compute_scores(frames, fps):
    """Return the method's frame scores, with each frame's pixels as its embedding."""
    method = scale_to_frame_rate(Method(), fps)
    embeddings = normalize_vectors(
        np.array([frame.to_rgb().ravel() for frame in frames], np.float32)
    )
    before, after = find_neighbours(np.arange(len(frames)), method.motion_distance, len(frames))
    samples = compute_window_mean(
        embeddings, sample_frames(len(frames), method.stride), method.window
    )
    motion = compute_motion(embeddings[before], embeddings[after])
    video = VideoSamples("", len(frames), 30, samples, motion)
    return VideoScorer(video).postprocess(samples @ embeddings[0], method)


@given(st.lists(st.none() | st.floats(-1e6, 1e6), min_size=1))
def test_times_start_at_zero_and_never_decrease(timestamps):
    clock = FrameClock(30)
    times = [clock.add_frame(timestamp) for timestamp in timestamps]
    assert times[0] == 0 and times == sorted(times)
    assert estimate_frame_rate(times) > 0


def test_jitter_does_not_shift_later_frames():
    clock = FrameClock(10)
    times = [clock.add_frame(timestamp) for timestamp in (5.0, 5.2, 5.1, 5.3, None, 5.5)]
    assert times == pytest.approx([0, 0.2, 0.2, 0.3, 0.4, 0.5])


def test_missing_timestamp_is_extrapolated_from_previous_frames():
    clock = FrameClock(600)
    times = [clock.add_frame(timestamp) for timestamp in (*np.arange(20) / 15, None, 0, 1 / 15)]
    assert times == pytest.approx(np.arange(23) / 15)


@pytest.mark.parametrize("decimals", [3, 12])
@pytest.mark.parametrize("fps", [0.1, 1, 7.5, 10, 12.5, 20, 25, 30, 36, 120, *NTSC])
def test_constant_rate_is_exact_with_millisecond_timestamps(fps, decimals):
    times = np.round(np.arange(300) / fps, decimals)
    assert estimate_frame_rate(times) == fps and not len(find_pauses(times))


@given(
    st.integers(1, 120),
    st.floats(0, 0.03),
    st.integers(0, 10**6),
    st.sets(st.integers(1, 1999), max_size=5),
)
def test_jitter_and_pauses_do_not_change_the_rate(fps, jitter, seed, pause_ends):
    random, pause_ends = np.random.default_rng(seed), sorted(pause_ends)
    timestamps = np.arange(2000) / fps + random.uniform(0, jitter, 2000)
    for index in pause_ends:
        timestamps[index:] += random.uniform(121, THREE_HOURS)
    times = np.maximum.accumulate(timestamps)
    assert estimate_frame_rate(times) == pytest.approx(fps, rel=0.01)
    assert find_pauses(times).tolist() == pause_ends


@pytest.mark.parametrize(
    ("times", "fps"),
    [
        (np.delete(np.arange(200), [50, 120]) / 25, 25),
        (np.cumsum([0, *[0.02, 0.18] * 50]), 10),
        (np.arange(2501) // 25, 25),
        (np.arange(501) // 5 / 5 + np.arange(501) % 5 / 1000, 25),
        ([0], 17),
        ([0, 0, 0], 17),
    ],
    ids=["dropped-frames", "variable", "whole-seconds", "bursts", "one-frame", "no-time"],
)
def test_rate_of_irregular_times(times, fps):
    assert estimate_frame_rate(times, default_fps=17) == fps


@settings(max_examples=15, deadline=None, derandomize=True)
@given(
    fps=st.integers(1, 120) | st.sampled_from([12.5, *NTSC]),
    jitter=st.sampled_from([0, 0.1, 0.6]),
    offset=st.sampled_from([0, 1.4, 30_000]),
    pause=st.sampled_from([0, 15, 600]),
    seed=st.integers(0, 100),
)
def test_every_container_gives_the_same_times_and_scores(
    tmp_path_factory, fps, jitter, offset, pause, seed
):
    directory, count = tmp_path_factory.mktemp("clocks"), 60
    delays = np.random.default_rng(seed).uniform(0, jitter, count)
    times = np.round((np.arange(count) + delays) / fps + pause * (np.arange(count) >= 35), 3)
    results = []
    for extension in ("mp4", "mkv", "ts", "flv", "nut"):
        images = make_moving_frames(count, (32, 24))
        path = directory / f"a.{extension}"  # at a fixed quantiser, which keeps the images equal
        write_video(path, images, 30, times=offset + times, options={"qp": "20"})
        frames = list(decode(path, on_damage=(messages := []).append))
        assert not messages or (pause and extension in ("flv", "nut"))
        decoded_times = np.array([frame.time for frame in frames])
        np.testing.assert_allclose(decoded_times, times - times[0], atol=1e-6)
        assert probe(path) == (estimate_frame_rate(decoded_times), count)
        assert find_pauses(decoded_times).tolist() == [35] * bool(pause)
        results.append(
            (
                estimate_frame_rate(decoded_times),
                compute_scores(frames, estimate_frame_rate(decoded_times)),
            )
        )
    assert results[0][0] == pytest.approx(fps, rel=0.003 + jitter / 10)
    for rate, scores in results[1:]:
        assert rate == results[0][0]
        np.testing.assert_array_equal(scores, results[0][1])


@pytest.mark.parametrize("codec", ["libx264", "libx265", "mpeg2video"])
@pytest.mark.parametrize("fps", [5, 12, 25, 60])
def test_raw_stream_uses_the_codec_frame_rate(tmp_path, codec, fps):
    name = {"libx264": "a.h264", "libx265": "a.hevc", "mpeg2video": "a.m2v"}[codec]
    options = {"x265-params": "log-level=none"} if codec == "libx265" else None
    path = write_video(tmp_path / name, 12, fps, codec=codec, options=options)
    assert probe(path) == (fps, 12)
    np.testing.assert_allclose(decode_times(path), np.arange(12) / fps, atol=1e-6)


@pytest.mark.parametrize(
    ("name", "frame_count", "fps", "last_time"),
    [
        ("webcam-15fps.avi", 90, 15, 5.93),
        ("jitter-25fps-ts.ts", 150, 25, 5.98),
        ("jitter-25fps-asf.asf", 150, 25, 5.98),
        ("raw-12fps.h264", 72, 12, 5.92),
        ("pause-25fps.mp4", 150, 25, THREE_HOURS + 5.96),
        ("wall-clock.mkv", 150, 25, 5.96),
    ],
)
def test_recorder_videos_have_correct_rates_and_times(
    shared_data, name, frame_count, fps, last_time
):
    path = shared_data / "recorder-videos" / name
    times = decode_times(path)
    assert probe(path) == (estimate_frame_rate(times), len(times)) == (fps, frame_count)
    assert times[-1] == pytest.approx(last_time, abs=0.005)
    assert find_pauses(times).tolist() == [75] * name.startswith("pause")
    assert not is_timing_inconsistent(path, times, [])


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("ycgco.mp4", "uses a colour space"),
        ("bad-durations.mp4", "damaged.* 141 of its 150 frames"),
    ],
)
def test_invalid_recordings_are_rejected_by_name(shared_data, name, message):
    with pytest.raises(VideoError, match=f"{name} .*{message}"):
        decode_times(shared_data / "recorder-videos" / name)


def test_wrong_times_of_earlier_decoders_are_detected(shared_data):
    directory = shared_data / "recorder-videos"
    assert is_timing_inconsistent(directory / "raw-12fps.h264", np.arange(72) / 24, [])
    assert is_timing_inconsistent(directory / "bad-durations.mp4", np.arange(9) * 0.68, [])
    assert not is_timing_inconsistent(
        shared_data / "odd-videos/trimmed.mp4", np.arange(60) / 30, []
    )


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.ts"])
def test_pause_is_not_reported_as_damage(tmp_path, name):
    times = np.arange(60) / 25 + 600 * (np.arange(60) >= 30)
    assert len(decode_times(write_video(tmp_path / name, 60, 25, times=times))) == 60


def make_times(*runs):
    """Return times from pairs of an interval in seconds and its number of repetitions."""
    return np.cumsum([0, *(seconds for seconds, count in runs for _ in range(count))])


@settings(derandomize=True)
@given(st.floats(2, 100), st.integers(2, 30), st.integers(100, 5000), st.integers(0, 100))
def test_idle_intervals_count_as_recording(idle_seconds, idle_count, active_count, seed):
    times = make_times((idle_seconds, idle_count), (0.04, active_count), (idle_seconds, idle_count))
    times += np.random.default_rng(seed).uniform(0, 0.02, len(times))
    assert not len(find_pauses(times)) and not len(find_gaps(times))
    assert estimate_frame_rate(times) == pytest.approx((len(times) - 1) / times[-1], rel=0.3)


@pytest.mark.parametrize(
    ("runs", "expected"),
    [
        ([(0.04, 50), (3, 1), (0.04, 50), (3, 1), (0.04, 50)], [51, 102]),
        ([(3, 5), (0.04, 50), (3, 1), (0.04, 50)], []),
        ([(3, 5), (0.04, 50), (20, 1), (0.04, 50)], [56]),
        ([(0.04, 50), (3, 5), (60, 1), (3, 5)], [56]),
        ([(0.04, 50), (600, 2), (0.04, 50)], [51, 52]),
    ],
    ids=["short-pauses", "single-idle", "pause-while-active", "pause-while-idle", "lone-frame"],
)
def test_pauses_are_distinguished_from_idle_intervals(runs, expected):
    assert find_pauses(make_times(*runs)).tolist() == expected


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.flv"])
def test_idle_camera_has_its_mean_rate_and_no_damage(tmp_path, name):
    times = make_times((3, 6), (0.04, 100), (2, 1), (3, 5))
    path = write_video(tmp_path / name, len(times), 25, times=times)
    assert not len(find_pauses(decode_times(path)))
    assert probe(path) == (3, 113)
