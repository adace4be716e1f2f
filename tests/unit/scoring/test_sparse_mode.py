"""Sparse mode, from a video to its samples."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import nova_vad
from nova_vad import Method, NovaError
from nova_vad.method.arrays import normalize_vectors
from nova_vad.method.motion import PIXEL_EXPONENT, compute_motion, estimate_motion
from nova_vad.scoring.exported_samples import read_exported_video, write_sample_file
from nova_vad.scoring.features import export_features
from nova_vad.scoring.index import IndexedVideo
from nova_vad.scoring.indexed_sampling import sample_indexed_video
from nova_vad.scoring.samples import read_samples, write_samples
from nova_vad.settings import EncoderSettings
from nova_vad.settings.regions import Rectangle
from nova_vad.video.regions import Region
from support.project import BANK
from support.recordings import join_files
from support.videos import make_moving_frames, write_video

METHOD = Method(scale_with_frame_rate=True)


@pytest.fixture(scope="module")
def scorer(tiny_model):
    return nova_vad.Scorer({"categories": BANK["categories"]}, model=tiny_model)


@pytest.fixture
def embed(tiny_model, tmp_path):
    """Return a function that writes a video and returns its entry."""

    def embed_frames(name, frames, fps=30, times=None, **options):
        video = write_video(tmp_path / f"{name}.mp4", frames, fps, times=times)
        options = options or {"sparse": True}
        return nova_vad.embed(video, model=tiny_model, store=tmp_path / "store", **options)[name]

    return embed_frames


def index_entry(entry):
    name = entry.provenance["video_name"].removesuffix(".mp4")
    return IndexedVideo(name, entry.path.with_name(name), entry.path, entry.fps, entry.times)


def sample_entry(entry):
    return sample_indexed_video(index_entry(entry), METHOD, is_fast=True)


@pytest.mark.parametrize(
    ("fps", "frame_count", "expected_frames"),
    [
        (30, 40, [1, 17, 33]),
        (30, 33, [1, 17, 32]),
        (30, 1, [0]),
        (10, 12, [0, 5, 10]),
        (60, 66, [2, 34, 65]),
        (1, 3, [0, 1, 2]),
    ],
)
def test_each_sample_is_one_encoded_frame(embed, scorer, fps, frame_count, expected_frames):
    entry = embed("clip", frame_count, fps)
    assert entry.frames.tolist() == expected_frames
    np.testing.assert_array_equal(sample_entry(entry).samples, entry.read(entry.frames))
    scores = scorer.score(entry)
    assert scores.shape == (frame_count,) and np.isfinite(scores).all()


def test_a_still_video_encodes_one_frame_and_has_no_motion(embed):
    entry = embed("still", [next(make_moving_frames(1))] * 50)
    assert entry.encoded.tolist() == [True, False, False, False]
    np.testing.assert_allclose(sample_entry(entry).motion, 0, atol=1e-6)


def test_a_cut_between_two_samples_is_not_motion(embed):
    first, second = (next(make_moving_frames(1, seed=seed)) for seed in (0, 1))
    video = sample_entry(embed("cut", [first] * 24 + [second] * 24))
    assert video.motion.max() < 0.1 * compute_motion(video.samples[1:2], video.samples[2:])[0]


def test_the_motion_is_exact_if_every_frame_is_a_sample(embed):
    video = sample_entry(embed("slow", 6, fps=1))
    expected = compute_motion(video.samples[:-1], video.samples[1:])
    np.testing.assert_allclose(video.motion, [0, *expected], atol=1e-6)


def test_the_estimate_is_the_lower_of_the_two_scaled_steps():
    angles = np.cumsum(np.arccos(1 - np.array([0, 0.2, 0.1])))
    samples = np.column_stack([np.cos(angles), np.sin(angles)])
    pixel_changes = np.array([[1, 0], [2, 10], [30, 20]])
    expected = [0.2 * 0.1**PIXEL_EXPONENT, 0.1 * 0.1**PIXEL_EXPONENT, 0.1]
    np.testing.assert_allclose(estimate_motion(samples, pixel_changes), expected)


def test_a_pause_is_kept(embed):
    times = np.arange(64) / 30 + 100 * (np.arange(64) >= 40)
    assert sample_entry(embed("paused", 64, times=times)).pauses == [40]


@pytest.mark.parametrize("fast", [True, False])
def test_a_fast_or_full_entry_serves_sparse_mode(embed, fast):
    stored_entry = embed("clip", 40, fast=fast)
    assert embed("clip", 40, sparse=True).path == stored_entry.path


def test_a_recording_joins_sparse_and_fast_entries(embed):
    entries = [embed("a", 60), embed("b", make_moving_frames(60, seed=1), fast=True)]
    (recording,) = join_files(list(map(index_entry, entries)), [0, 2])
    joined = sample_indexed_video(recording, METHOD, is_fast=True)
    expected = np.concatenate([sample_entry(entry).samples for entry in entries])
    np.testing.assert_array_equal(joined.samples, expected)
    assert joined.motion.shape == (8,) and (joined.motion > 0).all()


@pytest.mark.parametrize(
    "parameters", [{"stride": 32}, {"motion_distance": 3}, {"motion_stabilization": False}]
)
def test_a_method_with_other_sampling_is_refused(embed, tiny_model, parameters):
    bank, method = {"categories": BANK["categories"]}, Method(**parameters)
    with pytest.raises(NovaError, match=r"other frames than sparse mode stored.*sparse16x2"):
        nova_vad.Scorer(bank, model=tiny_model, method=method).score(embed("clip", 70))


def test_exported_features_are_the_samples(embed, tmp_path):
    entry = embed("clip", 49)
    export_features([index_entry(entry)], tmp_path / "features", stride=16)
    expected = sample_entry(entry).samples
    np.testing.assert_allclose(np.load(tmp_path / "features/clip.npy"), expected, atol=1e-6)


def test_features_with_a_smaller_stride_are_refused(embed, tmp_path):
    with pytest.raises(NovaError, match=r"in sparse mode.*without --sparse"):
        export_features([index_entry(embed("clip", 49))], tmp_path / "features", stride=8)


def test_both_sample_files_keep_the_motion_and_the_motion_windows(embed, tiny_weights, tmp_path):
    region = Region(Rectangle(0, 0, 8, 8), (Rectangle(1, 2, 3, 4),))
    indexed = replace(index_entry(embed("clip", 40)), region=region)
    video = sample_indexed_video(indexed, METHOD, is_fast=True)
    video = replace(video, window_samples=-video.samples, windows=np.arange(12).reshape(3, 4))
    write_samples(tmp_path / "samples.h5", [video])
    encoder = EncoderSettings(frames="sparse")
    write_sample_file(tmp_path / "e.h5", [video], {"clip": indexed}, tiny_weights, encoder, METHOD)
    (restored,) = read_samples(tmp_path / "samples.h5")
    exported_index, exported = read_exported_video(tmp_path / "e.h5", "clip", METHOD)
    np.testing.assert_equal([vars(restored), vars(exported)], [vars(video)] * 2)
    assert exported_index.region == region


@given(st.integers(0, 2**32 - 1), st.integers(1, 20))
def test_the_estimate_is_between_zero_and_the_largest_step(seed, sample_count):
    random = np.random.default_rng(seed)
    samples = normalize_vectors(random.normal(size=(sample_count, 4)))
    pixel_changes = random.choice([0, 0.01, 1, 255], (sample_count, 2))
    motion = estimate_motion(samples, pixel_changes)
    max_step = compute_motion(samples[:-1], samples[1:]).max(initial=0)
    assert motion.shape == (sample_count,)
    assert (motion >= 0).all() and (motion <= max_step + 1e-6).all()
