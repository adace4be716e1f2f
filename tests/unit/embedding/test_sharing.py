"""Which entries satisfy which `EmbeddingSpec`."""

import shutil

import numpy as np
import pytest

from nova_vad.encoder.weights import fetch_weights
from nova_vad.errors import NovaError
from nova_vad.scoring.samples import sample_video
from nova_vad.settings import EncoderSettings, Method
from nova_vad.store.entry import read_entry
from support.models import SQUASH, save_model
from support.videos import make_moving_frames, write_video

FAST = {"stride": 16, "motion_distance": 2}


def test_renamed_copy_is_found_by_another_project(embed, store, video, tmp_path):
    entry = embed(video)
    assert embed(shutil.copy(video, tmp_path / "other name.mp4"), "second") == entry
    assert store.list_entries() == [entry]


def test_new_content_under_the_same_name_gets_a_new_entry(embed, video):
    entry = embed(video)
    assert embed(write_video(video, 40, seed=9)) != entry


def test_other_weights_or_preprocessing_under_the_same_name_never_hit(embed, video, tmp_path):
    entries = []
    for change in ({}, {"seed": 1}, {"preprocess": SQUASH | {"interpolation": "bicubic"}}, {}):
        weights = fetch_weights(EncoderSettings(model=save_model(tmp_path / "model", **change)))
        entries.append(embed(video, weights=weights))
    assert len(set(entries)) == 3
    assert entries[0] == entries[-1]


def test_auto_accepts_any_precision_and_retains_its_first_choice(embed, video):
    half = embed(video, "gpu", precision="fp16")
    assert embed(video, "second") == half
    exact = embed(video, "exact", precision="fp32")
    assert read_entry(exact).provenance["precision"] == "fp32"
    assert embed(video, "second") == half
    assert embed(video, "third") == exact


def test_entry_with_skips_requires_skip_repeats(embed, tmp_path):
    tripled = [frame for frame in make_moving_frames(8) for _ in range(3)]
    video = write_video(tmp_path / "padded.mp4", tripled, options={"qp": "0"})
    skipping, exact = embed(video), embed(video, skip_repeats=False)
    assert read_entry(skipping).encoded.tolist() == [True, False, False] * 8
    assert read_entry(exact).encoded.all()
    np.testing.assert_array_equal(read_entry(skipping).embeddings, read_entry(exact).embeddings)
    assert embed(video, "second") == exact


def test_entry_without_skips_satisfies_either_skip_repeats(embed, video):
    assert embed(video) == embed(video, skip_repeats=False)


@pytest.mark.parametrize("count", [1, 2, 15, 16, 17, 40])
def test_full_entry_serves_fast_mode_with_the_same_samples(embed, tmp_path, count):
    video = write_video(tmp_path / "clip.mp4", count)
    fast, full = embed(video, fast=FAST), embed(video)
    assert fast != full
    assert embed(video, "second", fast=FAST) == full
    sampled = [
        sample_video("", read_entry(path).read, count, 30, Method(), fast=True)
        for path in (fast, full)
    ]
    np.testing.assert_array_equal(sampled[0].samples, sampled[1].samples)
    assert len(read_entry(fast).times) == count


def test_fast_mode_holds_only_the_neighbours_of_samples(embed, video):
    entry = read_entry(embed(video, fast=FAST))
    assert entry.frames.tolist() == [0, 1, 15, 17, 31, 33]
    with pytest.raises(NovaError, match=r"encoder\.frames: full"):
        entry.read(np.array([16]))
