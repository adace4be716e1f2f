"""Reading the store from Python."""

import os
import shutil

import numpy as np
import pytest

from nova_vad import NovaError, load_embeddings
from nova_vad.embedding import loading
from nova_vad.embedding.lookup_cache import LookupCache
from nova_vad.store.entry import FastEmbeddings, read_entry
from support.videos import write_video

FAST = {"stride": 16, "motion_distance": 2}


def test_later_entries_do_not_change_the_result(embed, store, video, tiny_model):
    def load_path(**options):
        return load_embeddings(video, store=store.root, **options).path

    with pytest.raises(NovaError, match="holds no such embeddings"):
        load_path()
    fast = embed(video, fast=FAST, precision="fp16")
    with pytest.raises(NovaError, match=f"it holds {fast.name}"):
        load_path(frames="full")
    full = embed(video, precision="fp16")
    embed(video, fast=FAST, precision="fp32")
    exact = embed(video, precision="fp32")
    assert load_path() == load_path(frames="fast") == load_path(model=tiny_model) == fast
    assert load_path(frames="full") == full
    assert load_path(frames="full", precision="fp32") == exact


def test_damaged_entry_does_not_hide_a_valid_one(embed, store, video):
    valid, damaged = embed(video, precision="fp32"), embed(video, precision="fp16")
    damaged.chmod(0o644)
    os.truncate(damaged, 100)
    assert load_embeddings(video, store=store.root).path == valid
    with pytest.raises(NovaError, match="is damaged"):
        load_embeddings(video, store=store.root, precision="fp16")


@pytest.mark.parametrize(
    "invalid_argument",
    [
        {"video": 3},
        {"video": None},
        {"model": 1.5},
        {"pretrained": []},
        {"precision": "fp8"},
        {"frames": True},
        {"fps": 0},
        {"fps": "quick"},
        {"store": 7},
    ],
)
def test_invalid_argument_is_named(video, invalid_argument):
    with pytest.raises(NovaError, match=f"`{next(iter(invalid_argument))}`"):
        load_embeddings(**{"video": video} | invalid_argument)


def test_only_the_rows_of_a_fast_entry_reference_it(embed, video):
    fast, full = read_entry(embed(video, fast=FAST)), read_entry(embed(video))
    rows = fast.embeddings
    assert type(full.embeddings) is np.ndarray
    assert rows.shape == (6, 32)
    for derived in (rows, rows.copy(), rows.astype(float), rows * 2):
        assert isinstance(derived, FastEmbeddings)
        assert derived.entry is fast
    assert type(rows.sum()) is np.float32


@pytest.mark.parametrize("use_cache", [False, True])
def test_is_stored_with_model_identifies_videos_by_content(
    embed, store, video, tiny_model, tmp_path, use_cache
):
    def is_stored(*videos):
        lookup_cache = LookupCache(tmp_path / "notes") if use_cache else None
        return loading.is_stored_with_model(tiny_model, videos, store, lookup_cache)

    new, copy = write_video(tmp_path / "new.mp4", 3, seed=4), tmp_path / "copy.mp4"
    assert not is_stored(video)
    embed(shutil.copy(video, copy))
    assert not is_stored(new, tmp_path / "gone.mp4")
    assert is_stored(new, video)


def test_is_stored_with_model_reads_no_video_if_the_store_lacks_the_model(
    embed, store, video, monkeypatch
):
    embed(video)
    monkeypatch.delattr(loading, "compute_video_digest")
    assert not loading.is_stored_with_model("ViT-B-32", [video], store)
