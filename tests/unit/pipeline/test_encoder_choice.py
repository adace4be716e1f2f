"""The default frame mode without a GPU."""

from types import SimpleNamespace

import pytest

import nova_vad
from nova_vad.pipeline import encoder_choice
from nova_vad.pipeline.encoder_choice import choose_encoder
from nova_vad.settings import EncoderSettings, Method
from support.videos import write_video


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    return tmp_path_factory.mktemp("store")


@pytest.fixture(scope="module")
def videos(tmp_path_factory, tiny_model, store):
    """By the mode in which each is stored. `new` has no entry."""
    directory, paths = tmp_path_factory.mktemp("videos"), {}
    for seed, mode in enumerate(("new", "full", "fast", "sparse")):
        paths[mode] = write_video(directory / f"{mode}.mp4", 5, seed=seed)
        if mode != "new":
            options = {"fast": mode == "fast", "sparse": mode == "sparse"}
            nova_vad.embed(paths[mode], model=tiny_model, store=store, **options)
    return paths


@pytest.fixture(autouse=True)
def no_gpu(monkeypatch, tiny_model):
    monkeypatch.setattr(encoder_choice, "has_usable_gpu", lambda: False)
    monkeypatch.setattr(encoder_choice, "CPU_MODEL", tiny_model)


@pytest.mark.parametrize(
    ("names", "expected_mode"),
    [
        (["new"], "sparse"),
        (["new", "fast"], "fast"),
        (["new", "full"], "fast"),
        (["fast", "sparse"], "sparse"),
    ],
)
def test_the_mode_follows_the_stored_entries(videos, store, tmp_path, names, expected_mode):
    paths = (videos[name] for name in names)
    assert choose_encoder(paths, store, Method(), (), tmp_path).frames == expected_mode


def test_normal_footage_in_sparse_entries_is_not_embedded_again(videos, store):
    assert choose_encoder([videos["fast"]], store, Method(), [videos["sparse"]]).frames == "sparse"


@pytest.mark.parametrize(("previous_mode", "name"), [("fast", "new"), ("sparse", "fast")])
def test_a_results_directory_keeps_its_mode(
    videos, store, tiny_model, tmp_path, monkeypatch, previous_mode, name
):
    manifest = SimpleNamespace(encoder=EncoderSettings(model=tiny_model, frames=previous_mode))
    monkeypatch.setattr(encoder_choice, "read_manifest", lambda layout: manifest)
    assert choose_encoder([videos[name]], store, Method(), (), tmp_path).frames == previous_mode


def test_another_window_needs_every_frame(videos, store):
    assert choose_encoder([videos["new"]], store, Method(window=3)).frames == "full"
