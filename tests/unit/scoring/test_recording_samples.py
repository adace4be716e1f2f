from itertools import pairwise

import numpy as np
import pytest

from nova_vad.method.arrays import normalize_vectors
from nova_vad.scoring import samples
from nova_vad.scoring.index import build_recording
from nova_vad.scoring.indexed_sampling import sample_indexed_video
from nova_vad.settings import Method
from nova_vad.store import entry
from support.recordings import FAST, FULL, join_files, store_file

METHOD = Method(scale_with_frame_rate=True)
FRAME_COUNT = 600


@pytest.fixture(scope="module")
def embeddings():
    """A point that circles at a constant speed, so that the motion is the same everywhere."""
    angles = np.arange(FRAME_COUNT) / 100
    return normalize_vectors(np.column_stack([np.cos(angles), np.sin(angles)]))


def cut_recording(directory, embeddings, spans, selection=FULL):
    files = [
        store_file(directory, f"f{index}", embeddings[start:stop], selection)
        for index, (start, stop) in enumerate(spans)
    ]
    (recording,) = join_files(files, [start // 30 for start, _ in spans])
    return recording


def list_spans(length):
    return list(pairwise([*range(0, FRAME_COUNT, length), FRAME_COUNT]))


def sample_uncut(directory, embeddings, is_fast):
    return sample_indexed_video(store_file(directory, "uncut", embeddings), METHOD, is_fast)


@pytest.mark.parametrize(
    "spans",
    [list_spans(60), list_spans(299), [(0, 210), (150, 390), (180, 240), (360, FRAME_COUNT)]],
    ids=["2 s", "a last file of two frames", "overlaps"],
)
def test_full_entries_give_exactly_the_samples_of_the_uncut_file(tmp_path, monkeypatch, spans):
    monkeypatch.setattr(samples, "BLOCK_FRAMES", 100)
    embeddings = normalize_vectors(np.random.default_rng(0).normal(size=(FRAME_COUNT, 8)))
    joined = sample_indexed_video(cut_recording(tmp_path, embeddings, spans), METHOD, False)
    expected = sample_uncut(tmp_path, embeddings, is_fast=False)
    np.testing.assert_array_equal(joined.samples, expected.samples)
    np.testing.assert_array_equal(joined.motion, expected.motion)


@pytest.mark.parametrize(
    "spans", [list_spans(60), list_spans(177), [(0, 210), (150, 390), (360, FRAME_COUNT)]]
)
def test_fast_entries_give_the_grid_and_the_motion_of_the_uncut_file(tmp_path, embeddings, spans):
    joined = sample_indexed_video(cut_recording(tmp_path, embeddings, spans, FAST), METHOD, True)
    expected = sample_uncut(tmp_path, embeddings, is_fast=True)
    np.testing.assert_allclose(joined.samples, expected.samples, atol=0.1)
    np.testing.assert_allclose(joined.motion, expected.motion, rtol=0.2)


def test_fast_mode_gives_the_same_samples_from_full_entries(tmp_path_factory, embeddings):
    fast, full = (
        cut_recording(tmp_path_factory.mktemp("store"), embeddings, list_spans(150), selection)
        for selection in (FAST, FULL)
    )
    np.testing.assert_array_equal(
        sample_indexed_video(fast, METHOD, True).samples,
        sample_indexed_video(full, METHOD, True).samples,
    )


@pytest.mark.parametrize("is_fast", [False, True])
def test_no_sample_or_motion_mixes_the_two_sides_of_a_gap(tmp_path, is_fast):
    axes = np.eye(2)
    files = [store_file(tmp_path, f"f{i}", np.tile(axes[i], (127, 1))) for i in range(2)]
    (recording,) = join_files(files, [0, 60])
    joined = sample_indexed_video(recording, METHOD, is_fast)
    assert joined.pauses == [127] and not joined.motion.any()
    np.testing.assert_allclose(joined.samples, axes[(np.arange(0, 254, 16) >= 127).astype(int)])


@pytest.mark.parametrize("is_fast", [False, True])
def test_trailing_files_keep_the_sample_grid(tmp_path, embeddings, is_fast):
    recording = cut_recording(tmp_path, embeddings, list_spans(150))
    window = build_recording(recording.files[2:], recording.fps, METHOD.stride)
    assert window.times.tolist() == recording.times[304:].tolist()
    np.testing.assert_array_equal(
        sample_indexed_video(window, METHOD, is_fast).samples[2:],
        sample_indexed_video(recording, METHOD, is_fast).samples[304 // 16 + 2 :],
    )


@pytest.mark.parametrize("is_fast", [False, True])
def test_each_entry_is_opened_a_few_times(tmp_path, embeddings, monkeypatch, is_fast):
    recording, opened_paths = cut_recording(tmp_path, embeddings, list_spans(200)), []
    open_entry_file = entry._open_entry_file
    monkeypatch.setattr(
        entry, "_open_entry_file", lambda path: opened_paths.append(path) or open_entry_file(path)
    )
    sample_indexed_video(recording, METHOD, is_fast)
    assert len(opened_paths) <= 3 * len(recording.files)
