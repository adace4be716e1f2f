"""Every release must open this entry, which was created from the demo clip calm-morning.mp4."""

from pathlib import Path

import h5py
import numpy as np

from nova_vad.store.entry import read_entry

(FIXTURE,) = (Path(__file__).parent / "format-1").glob("*.h5")


def test_format_1_entry_opens_and_verifies():
    entry = read_entry(FIXTURE)
    entry.verify()
    assert (entry.frame_count, entry.fps) == (240, 30)
    assert entry.frames[:5].tolist() == [0, 1, 15, 17, 31]
    assert entry.embeddings.shape == (31, 768)
    assert entry.provenance["model"] == "ViT-B-16-SigLIP"
    np.testing.assert_allclose(entry.times, np.arange(240) / 30, atol=1e-6)


def test_format_1_entry_is_readable_with_h5py_as_documented():
    with h5py.File(FIXTURE, "r", locking=False) as file:
        assert file.attrs["format_version"] == 1
        np.testing.assert_allclose(file["embeddings"], read_entry(FIXTURE).embeddings, atol=1e-3)
