import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nova_vad.errors import NovaError
from nova_vad.method.arrays import normalize_vectors
from nova_vad.scoring import features
from nova_vad.scoring.features import export_features
from nova_vad.scoring.index import IndexedVideo
from nova_vad.store.entry import EmbeddedFrames, write_entry


def store_video(directory, name, count, frames=None):
    """Return an indexed video, and the embeddings of all its frames."""
    rows = normalize_vectors(np.random.default_rng(count).normal(size=(count, 8)))
    stored_frames, times = (
        np.arange(count) if frames is None else np.array(frames),
        np.arange(count) / 30,
    )
    embedded = EmbeddedFrames(stored_frames, rows[stored_frames], np.ones(len(stored_frames), bool))
    provenance = {"selection": "full" if frames is None else "fast16x2"}
    write_entry(directory / f"{count}.h5", str(count), 30, times, [embedded], provenance)
    return IndexedVideo(name, directory / "unread.mp4", directory / f"{count}.h5", 30, times), rows


@given(st.integers(1, 60), st.integers(1, 70))
def test_each_row_is_the_mean_of_a_snippet(tmp_path_factory, count, stride):
    directory = tmp_path_factory.mktemp("export")
    video, rows = store_video(directory, "a/b.c", count)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(features, "BLOCK_FRAMES", 10)
        assert export_features([video], directory / "out", stride) == 0
    means = [rows[start : start + stride].mean(axis=0) for start in range(0, count, stride)]
    written = np.load(directory / "out/a/b.c.npy")
    assert written.dtype == np.float32 and written.shape == (len(means), 8)
    np.testing.assert_allclose(written, means, atol=1e-3)


def test_a_second_export_replaces_the_first(tmp_path):
    video, _ = store_video(tmp_path, "a", 40)
    export_features([video], tmp_path)
    export_features([video], tmp_path, 16, crop_axis=True)
    assert np.load(tmp_path / "a.npy").shape == (3, 1, 8)


def test_fast_mode_gives_snippets_but_not_frames(tmp_path):
    video, rows = store_video(tmp_path, "a", 40, [0, 1, 15, 17, 31, 33])
    with pytest.raises(NovaError, match=r"fast mode.*6 of its 40 frames.*--stride"):
        export_features([store_video(tmp_path, "full", 5)[0], video], tmp_path / "out")
    assert not (tmp_path / "out").exists()
    assert export_features([video], tmp_path / "out", 16) == 1
    np.testing.assert_allclose(
        np.load(tmp_path / "out/a.npy")[1], rows[[17, 31]].mean(0), atol=1e-3
    )


def test_nothing_is_written_if_one_output_file_exists(tmp_path):
    videos = [store_video(tmp_path, "a", 4)[0], store_video(tmp_path, "b", 5)[0]]
    np.save(tmp_path / "b.npy", [1])
    with pytest.raises(NovaError, match=r"b\.npy"):
        export_features(videos, tmp_path)
    assert np.load(tmp_path / "b.npy") == [1] and not (tmp_path / "a.npy").exists()
