"""The second view in sampling and scoring. The embeddings are synthetic."""

from dataclasses import replace

import numpy as np
import pytest

from nova_vad.method.arrays import normalize_vectors
from nova_vad.scoring import matches
from nova_vad.scoring.index import build_recording
from nova_vad.scoring.indexed_sampling import sample_indexed_video
from nova_vad.scoring.sample_scores import (
    compute_sample_scores,
    read_sample_scores,
    score_videos,
    write_sample_scores,
)
from nova_vad.scoring.samples import read_samples, write_samples
from nova_vad.scoring.video_scorer import VideoScorer
from nova_vad.settings import Method
from nova_vad.settings.regions import Rectangle
from nova_vad.store.entry import EmbeddedFrames, write_entry
from support.recordings import join_files, store_file
from support.scoring import make_bank_from_pools

METHOD = Method()


def make_vectors(count, seed):
    return normalize_vectors(np.random.default_rng(seed).normal(size=(count, 8)).astype(np.float32))


def make_bank(seed):
    pools = [make_vectors(6, seed + index) for index in range(4)]
    return make_bank_from_pools(pools[:2], pools[2:])


def store_both_views(directory, number, frame_count):
    """Each window's x is the file's `number`, and its y is its frame index."""
    file = store_file(directory, f"f{number}", make_vectors(frame_count, number))
    frames, path = np.arange(0, frame_count, 32), directory / f"w{number}.h5"
    rows = EmbeddedFrames(frames, make_vectors(len(frames), 50 + number), np.ones_like(frames))
    windows = np.array([(number, frame, 8, 8) for frame in frames])
    write_entry(path, path.stem, 30, file.times, [rows], {"selection": "window32"}, windows=windows)
    return replace(file, window_entry=path)


def list_window_origins(recording):
    windows = sample_indexed_video(recording, METHOD, is_fast=True).windows
    return list(map(tuple, windows[:, :2].tolist()))


@pytest.fixture
def video(tmp_path):
    return sample_indexed_video(store_both_views(tmp_path, 0, 200), METHOD, is_fast=True)


def test_sample_takes_the_nearest_window_and_the_earlier_in_a_tie(video):
    assert video.windows[:, 1].tolist() == [32 * (sample // 2) for sample in range(13)]
    expected = make_vectors(7, 50).repeat(2, axis=0)[:13]
    np.testing.assert_allclose(video.window_samples, expected, atol=1e-3)


def test_recording_takes_windows_from_each_file(tmp_path):
    (recording,) = join_files([store_both_views(tmp_path, number, 45) for number in range(2)])
    assert list_window_origins(recording) == [(0, 0), (0, 0), (0, 32), (1, 0), (1, 32), (1, 32)]


def test_no_window_is_taken_from_across_a_gap(tmp_path):
    files = [store_both_views(tmp_path, number, 50) for number in range(2)]
    (recording,) = join_files(files, starts_s=[0, 60])
    assert [number for number, _ in list_window_origins(recording)] == [0] * 4 + [1] * 3


def test_trailing_files_have_the_windows_of_the_whole_recording(tmp_path):
    files = [store_both_views(tmp_path, number, 90) for number in range(4)]
    (recording,) = join_files(files, starts_s=[0, 3, 4, 7])  # the third overlaps the second
    trailing = list_window_origins(build_recording(recording.files[1:], stride=16))
    assert trailing == list_window_origins(recording)[-len(trailing) :]


def test_second_view_changes_only_the_margin(video):
    plain_video = replace(video, window_samples=None, windows=None)
    window_video = replace(plain_video, samples=video.window_samples)
    both, plain, window = (
        compute_sample_scores(VideoScorer(samples, make_bank(0)), METHOD)
        for samples in (video, plain_video, window_video)
    )
    np.testing.assert_allclose(both.margin, (plain.margin + window.margin) / 2)
    for name in ("scores", "by_category", "anomalous", "sentences", "motion"):
        np.testing.assert_array_equal(getattr(both, name), getattr(plain, name), name)
    assert (both.get_window(3), plain.get_window(3)) == (Rectangle(0, 32, 8, 8), None)


def test_bank_edit_rescores_the_second_view(video):
    previous = VideoScorer(video, make_bank(0))
    compute_sample_scores(previous, METHOD)
    actual = compute_sample_scores(VideoScorer(video, make_bank(9), previous), METHOD)
    expected = compute_sample_scores(VideoScorer(video, make_bank(9)), METHOD)
    np.testing.assert_allclose(actual.margin, expected.margin, atol=1e-5)


def test_stages_store_what_is_computed_in_memory(video, tmp_path, monkeypatch):
    monkeypatch.setattr(matches, "BLOCK_SAMPLES", 5)
    samples_path, matches_path, scores_path = (tmp_path / f"{name}.h5" for name in "abc")
    write_samples(samples_path, [video])
    blocks = matches.match_videos(read_samples(samples_path), make_bank(0), METHOD, 1)
    matches.write_matches(matches_path, blocks)
    scores = score_videos(read_samples(samples_path), matches.read_matches(matches_path), METHOD)
    write_sample_scores(scores_path, scores)
    actual = read_sample_scores(scores_path)[video.name]
    expected = compute_sample_scores(VideoScorer(video, make_bank(0)), METHOD)
    np.testing.assert_allclose(actual.margin, expected.margin, atol=1e-5)
    np.testing.assert_array_equal(actual.windows, expected.windows)
