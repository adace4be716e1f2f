"""Rates come from frame times, whatever a header, an older entry or an older lookup cache says."""

import json
from dataclasses import replace

import h5py
import numpy as np
import pytest
from PIL import Image

import nova_vad
from nova_vad.embedding import lookup_cache
from nova_vad.embedding.video_file import read_video_entry, read_video_file
from nova_vad.settings import EncoderSettings, Method
from nova_vad.store.directory import Store
from nova_vad.store.entry import read_entry
from nova_vad.store.spec import EmbeddingSpec
from nova_vad.utils.files import read_json, write_json
from support.streams import write_video_after_audio
from support.videos import make_moving_frames, write_video

FAST = EmbeddingSpec.from_settings(
    EncoderSettings(frames="fast"), Method(scale_with_frame_rate=True)
).fast


def downgrade_entry(path, fps, time_scale=1):
    """Rewrite an entry as decoder version 1 wrote it, without the `decoder` key."""
    path.chmod(0o644)
    with h5py.File(path, "r+") as file:
        provenance = json.loads(file.attrs["provenance"])
        del provenance["decoder"], provenance["image_folder"]
        file.attrs.update(fps=fps, provenance=np.bytes_(json.dumps(provenance)))
        file["times"][...] = file["times"][()] * time_scale


@pytest.mark.parametrize("options", [{}, {"fast": FAST}])
def test_entry_with_a_wrong_rate_and_correct_frames_is_reused(embed, video, options):
    path = embed(video, **options)
    downgrade_entry(path, 90_000)
    original_bytes = path.read_bytes()
    assert read_entry(embed(video, "second", **options)).fps == 30
    assert path.read_bytes() == original_bytes


def test_recorded_rate_within_tolerance_is_used(embed, video):
    downgrade_entry(path := embed(video), 29.7)
    assert read_entry(path).fps == 29.7


def test_entry_with_wrong_times_is_replaced(embed, tmp_path):
    raw = write_video(tmp_path / "raw.h264", 24, fps=12)
    downgrade_entry(path := embed(raw), 24, time_scale=0.5)
    assert embed(raw, "second") == path
    np.testing.assert_allclose(read_entry(path).times, np.arange(24) / 12)


def test_fast_entry_for_a_wrong_rate_is_not_used(embed, store, tmp_path):
    video = write_video(tmp_path / "slow.mp4", 40, fps=15)
    wrong = embed(video, fast={"stride": 320, "motion_distance": 40})
    downgrade_entry(wrong, 600)
    correct = embed(video, "second", fast=FAST)
    assert correct.stem.endswith("fast8x1")
    assert nova_vad.load_embeddings(video, store=store.root).path == correct


def test_older_lookup_cache_provides_the_digest_but_not_the_rate(
    embed, video, tmp_path, monkeypatch
):
    entry = embed(video, fast=FAST)
    (cache_file,) = (tmp_path / "first").glob("file-*.json")
    record = read_json(cache_file)
    del record["decoder"]
    write_json(cache_file, record | {"fps": 600})
    monkeypatch.delattr("nova_vad.embedding.video_file.compute_video_digest")
    assert embed(video, fast=FAST) == entry


def test_fast_mode_uses_the_decoded_rate_if_the_probe_is_wrong(embed, store, video, monkeypatch):
    monkeypatch.setattr(
        lookup_cache, "read_video_file", lambda *args: replace(read_video_file(*args), fps=60)
    )
    entry = embed(video, fast=FAST)
    assert entry.stem.endswith("fast16x2")
    assert embed(video, "second", fast=FAST) == entry
    assert store.list_entries() == [entry]


def test_released_entries_are_all_usable(shared_data):
    store, count = Store(shared_data / "store"), 0
    for video in [
        *shared_data.glob("ucf-sample/videos/*/*"),
        *shared_data.glob("more*/*/videos/**/*.*"),
    ]:
        source = read_video_file(video)
        for path in store.list_entries(source.sha256[:24]):
            entry, count = read_video_entry(video, path), count + 1
            assert entry.fps == entry.recorded_fps
            assert (
                EmbeddingSpec(fast=FAST).select_frames(source.fps).disable_skips().name in path.name
            )
    assert count == len(store.list_entries()) > 0


@pytest.fixture
def frame_directory(tmp_path):
    (directory := tmp_path / "Test001").mkdir()
    for number, pixels in enumerate(make_moving_frames(20), 1):
        Image.fromarray(pixels).save(directory / f"{number}.png")
    return directory


def test_one_entry_serves_a_frame_directory_at_every_rate(embedder, store, frame_directory):
    (path,) = embedder().embed({"a": frame_directory}, fps=10)[0].values()
    moved = frame_directory.rename(frame_directory.with_name("moved"))
    assert embedder("second").embed({"a": moved}, fps=25)[0] == {"a": path}
    assert store.list_entries() == [path]
    for fps, rate in ((10, 10), (25, 25), (None, 30)):
        entry = nova_vad.load_embeddings(moved, fps=fps, store=store.root)
        assert (entry.path, entry.fps) == (path, rate)
        np.testing.assert_allclose(entry.times, np.arange(20) / rate)


def test_fast_mode_samples_a_directory_at_the_provided_rate(embedder, frame_directory):
    fast = embedder(fast=FAST)
    names = [
        fast.embed({"a": frame_directory}, fps)[0]["a"].stem.split("-")[-1]
        for fps in (15, None, 15)
    ]
    assert names == ["fast8x1", "fast16x2", "fast8x1"]


def test_changed_image_creates_a_new_entry(embed, frame_directory):
    entry = embed(frame_directory)
    Image.new("RGB", (64, 48)).save(frame_directory / "7.png")
    assert embed(frame_directory) != entry


def test_fps_is_ignored_for_a_video_file(embedder, video):
    (path,) = embedder().embed({"a": video}, fps=10)[0].values()
    assert read_entry(path, fps=10).fps == 30


def rewrite_as_decoder_2(path, **attributes):
    """Rewrite an entry as decoder version 2 wrote it, without `start_time`."""
    path.chmod(0o644)
    with h5py.File(path, "r+") as file:
        provenance = json.loads(file.attrs["provenance"]) | {"decoder": 2}
        file.attrs.update(attributes, provenance=np.bytes_(json.dumps(provenance)))
        del file.attrs["start_time"]


@pytest.fixture
def late_video(tmp_path):
    return write_video_after_audio(tmp_path / "late.mp4", 2)


def test_new_entry_has_its_start_time_without_the_video(embed, late_video):
    path = embed(late_video)
    late_video.unlink()
    np.testing.assert_allclose(read_video_entry(late_video, path).times, 2 + np.arange(25) / 25)


def test_stored_times_start_at_zero_for_earlier_releases(embed, late_video):
    with h5py.File(embed(late_video)) as file:
        assert (file["times"][0], file.attrs["start_time"]) == (0, 2)


def test_older_entry_gets_its_start_time_and_is_not_modified(embed, late_video):
    rewrite_as_decoder_2(path := embed(late_video))
    original_bytes = path.read_bytes()
    assert embed(late_video, "second") == path
    np.testing.assert_allclose(read_video_entry(late_video, path).times, 2 + np.arange(25) / 25)
    assert path.read_bytes() == original_bytes


def test_older_entry_of_an_idle_camera_is_reused_at_its_mean_rate(embed, tmp_path):
    times = np.cumsum([0, *[3] * 6, *[0.04] * 100, *[3] * 6])
    video = write_video(tmp_path / "idle.mp4", len(times), 25, times=times)
    rewrite_as_decoder_2(path := embed(video), fps=25)
    assert embed(video, "second") == path
    assert read_video_entry(video, path).fps == 3
