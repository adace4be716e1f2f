"""The checkpoint that a hub name resolves to, and the entries that it matches."""

import io
import shutil
import threading

import open_clip
import pytest
import torch
from huggingface_hub import constants
from safetensors.torch import load, save

from nova_vad import NovaError, load_embeddings
from nova_vad.encoder.hub import find_hub_checkpoint
from nova_vad.encoder.weights import fetch_weights, write_weights
from nova_vad.settings import EncoderSettings, get_cache_directory
from support.model_hub import REPOSITORY, ModelHub
from support.videos import write_video

SAFETENSORS, PICKLE = "open_clip_model.safetensors", "open_clip_pytorch_model.bin"
MODEL = f"hf-hub:{REPOSITORY}"


@pytest.fixture
def switch_user(tmp_path, monkeypatch):
    """Return a function that selects a user's nova-vad cache and hub cache."""

    def set_caches(name):
        monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / name))
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / name / "hub"))

    set_caches("alice")
    return set_caches


@pytest.fixture
def hub(tiny_weights, switch_user, monkeypatch):
    files = {path.name: path.read_bytes() for path in tiny_weights.checkpoint.parent.iterdir()}
    torch.save(load(files[SAFETENSORS]), buffer := io.BytesIO())
    with ModelHub() as server:
        server.revisions["main"] = files | {PICKLE: buffer.getvalue()}
        template = server.url + "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setattr(constants, "ENDPOINT", server.url)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_TELEMETRY", True)
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


@pytest.fixture
def pickle_weights(hub):
    """Leave the caches as version 0.2.0 did after a failed safetensors download."""
    content = hub.revisions["main"].pop(SAFETENSORS)
    weights = fetch()
    hub.revisions["main"][SAFETENSORS] = content
    shutil.rmtree(weights.checkpoint.parents[2] / ".no_exist")
    write_weights(next(get_cache_directory().glob("encoders/*.json")), weights)
    return weights


def fetch(model=MODEL, pretrained=None):
    return fetch_weights(EncoderSettings(model=model, pretrained=pretrained))


def scale_tensors(content):
    return save({name: 2 * tensor for name, tensor in load(content).items()})


@pytest.mark.parametrize("name", [(MODEL, None), ("ViT-B-32", "lab")])
def test_failed_safetensors_download_does_not_fall_back(hub, tiny_weights, monkeypatch, name):
    tags = open_clip.pretrained._PRETRAINED["ViT-B-32"]
    monkeypatch.setitem(tags, "lab", {"hf_hub": f"{REPOSITORY}/"})
    hub.failing_files.add(SAFETENSORS)
    with pytest.raises(NovaError, match="Failed to fetch the weights"):
        fetch(*name)
    hub.failing_files.clear()
    assert fetch(*name).sha256 == tiny_weights.sha256


def test_repository_without_safetensors_resolves_online_and_offline(hub, monkeypatch):
    del hub.revisions["main"][SAFETENSORS]
    assert fetch().checkpoint.name == PICKLE
    shutil.rmtree(get_cache_directory() / "encoders")
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    assert fetch().checkpoint.name == PICKLE


def test_revision_pins_the_checkpoint_and_config(hub, tiny_weights):
    files = hub.revisions["v1"] = hub.revisions["main"]
    hub.revisions["main"] = {
        SAFETENSORS: scale_tensors(files[SAFETENSORS]),
        "open_clip_config.json": files["open_clip_config.json"].replace(b"bilinear", b"bicubic"),
    }
    assert fetch(f"{MODEL}@v1").image_key == tiny_weights.image_key != fetch().image_key


def test_an_open_clip_name_takes_a_revision():
    expected = find_hub_checkpoint("ViT-B-16-SigLIP2", None)._replace(revision="v1")
    assert find_hub_checkpoint("ViT-B-16-SigLIP2@v1", None) == expected


def test_a_checkpoint_file_takes_no_revision(tiny_weights):
    with pytest.raises(NovaError, match="names no weights on the hub"):
        fetch("ViT-B-16@v1", str(tiny_weights.checkpoint))


@pytest.mark.parametrize(("revision", "message"), [("", "empty revision"), ("v9", "Revision Not")])
def test_invalid_revision_is_named(hub, revision, message):
    with pytest.raises(NovaError, match=message):
        fetch(f"{MODEL}@{revision}")


def test_cached_pickle_migrates_and_matches_both_kinds_of_entry(
    pickle_weights, embed, store, video
):
    pickle_entry = embed(video, weights=pickle_weights)
    lab_video = write_video(video.with_name("lab.mp4"), 3, seed=1)
    lab_entry = embed(lab_video, "lab")
    assert embed(lab_video, weights=fetch()) == lab_entry
    assert embed(video, "second", weights=fetch()) == pickle_entry
    assert len(store.list_entries()) == 2


def test_migration_retains_the_projects_chosen_entry(pickle_weights, embed, video):
    pickle_entry = embed(video, weights=pickle_weights)
    assert embed(video, "lab") != pickle_entry
    assert embed(video, weights=fetch()) == pickle_entry


def test_equivalence_outlives_the_hub_cache(pickle_weights):
    fetch()
    shutil.rmtree(constants.HF_HUB_CACHE)
    assert fetch().image_keys[1:] == [pickle_weights.image_key]


def test_cached_pickle_is_retained_if_the_tensors_differ(hub, pickle_weights):
    hub.revisions["main"][SAFETENSORS] = scale_tensors(hub.revisions["main"][SAFETENSORS])
    assert fetch() == pickle_weights


def test_cached_pickle_works_offline_and_warns_once(pickle_weights, monkeypatch, caplog):
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    assert fetch() == fetch() == pickle_weights
    assert caplog.text.count(f"{PICKLE} is used") == 1


@pytest.mark.parametrize(
    ("model", "pretrained"),
    [
        ("ViT-B-16-SigLIP", None),
        ("ViT-B/16-SigLIP", "webli"),
        ("hf-hub:timm/ViT-B-16-SigLIP", None),
    ],
)
def test_load_embeddings_matches_provenance_offline(
    embed, store, video, tiny_weights, switch_user, monkeypatch, model, pretrained
):
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    embed(video)
    update = {"model": "ViT-B-16-SigLIP", "pretrained": "webli", "sha256": "other"}
    expected = embed(video, weights=tiny_weights.model_copy(update=update))
    entry = load_embeddings(video, model=model, pretrained=pretrained, store=store.root)
    assert entry.path == expected


def test_load_embeddings_lists_the_stored_models_if_none_matches(embed, store, video, switch_user):
    embed(video)
    with pytest.raises(NovaError, match=r"it holds .* \(local-dir:"):
        load_embeddings(video, model="ViT-B-16-SigLIP", store=store.root)


def test_load_embeddings_requires_pretrained_for_several_tags(embed, store, video, tiny_weights):
    for tag in ("openai", "laion2b_e16"):
        update = {"model": "ViT-B-32", "pretrained": tag, "sha256": tag}
        embed(video, weights=tiny_weights.model_copy(update=update))
    with pytest.raises(NovaError, match="Choose `pretrained`"):
        load_embeddings(video, model="ViT-B-32", store=store.root)
