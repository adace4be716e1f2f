"""Fixtures that run `watch` in this process."""

import logging

import pytest

from nova_vad.encoder import devices
from nova_vad.monitoring import file_queues, watcher
from support.watch_site import Site
from support.watching import LIMIT, write_bank


@pytest.fixture(scope="module")
def options(tmp_path_factory, tiny_model):
    """The tests share one store and one loaded model, and wait for nothing."""
    directory, load_encoder = tmp_path_factory.mktemp("watch"), devices.load_image_encoder
    encoders = {}

    def load_once(weights, *arguments):
        if weights.model not in encoders:
            encoders[weights.model] = load_encoder(weights, *arguments)
        return encoders[weights.model]

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(devices, "load_image_encoder", load_once)
        patch.setattr(watcher, "POLL_INTERVAL_S", 0.001)
        patch.setattr(file_queues, "BURST_INTERVAL_S", 0)
        patch.setattr(file_queues, "STABLE_AFTER_S", (0, 0))
        yield {
            "model": tiny_model,
            "bank": write_bank(directory),
            "store": directory / "store",
            "limit": LIMIT,
            "timezone": "UTC",
            "cores": 1,
        }


@pytest.fixture
def site(tmp_path, options, caplog):
    caplog.set_level(logging.INFO, "nova_vad")
    return Site(tmp_path, options)
