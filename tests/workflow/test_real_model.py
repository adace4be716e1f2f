"""The real workflow with the real ViT-B-16-SigLIP, which is downloaded once."""

import os

import numpy as np
import pytest
import yaml

import nova_vad
from nova_vad.resources import CONFIG, get_shipped_bank_path

SIGLIP = {"model": "ViT-B-16-SigLIP", "pretrained": "webli"}


@pytest.mark.system
def test_after_prefetching_it_finds_the_demos_fire_with_no_network(project):
    bank = yaml.safe_load(get_shipped_bank_path("surveillance").read_text())
    project.write_yaml(
        "bank.yaml", bank | {"categories": {"Fire": bank["categories"]["Explosion"]}}
    )
    project.config["encoder"] = SIGLIP | {"frames": "fast"}
    project.dataset.update(
        videos=str(CONFIG / "demo/videos"), annotations=str(CONFIG / "demo/annotations.txt")
    )
    project.run("prefetch")
    project.run(env=os.environ | {"HF_HUB_OFFLINE": "1"})
    scores = project.read_scores()
    assert 150 <= scores["crash-and-fire"].argmax() < 320
    assert scores["crash-and-fire"].max() > 3 * scores["calm-morning"].max()


@pytest.mark.system
def test_default_settings_match_an_independent_implementation(project, shared_data):
    (video,) = shared_data.glob("ucf-sample/videos/*/RoadAccidents133*")
    bank = shared_data / "reference/bank.yaml"
    project.config["encoder"] = SIGLIP
    project.config["datasets"]["d"] = {"videos": str(video), "banks": [str(bank)]}
    project.run("results/d/scores/bank.h5")

    example = np.load(shared_data / "reference/RoadAccidents133.npz")
    error = np.linalg.norm(project.read_scores()[video.stem] - example["final"])
    assert error / np.linalg.norm(example["final"]) < 0.02
    from_python = nova_vad.Scorer(bank, **SIGLIP).score(example["frames"])
    np.testing.assert_allclose(from_python, example["final"], atol=1e-4)
