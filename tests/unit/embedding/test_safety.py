"""Damage, interruptions, locks and permissions."""

import errno
import os
import stat
import subprocess
import sys
import threading
import time

import av
import filelock
import h5py
import numpy as np
import pytest

from nova_vad.embedding import one_video, writer
from nova_vad.embedding.lookup_cache import LookupCache
from nova_vad.errors import NovaError
from nova_vad.store import directory
from nova_vad.store.directory import Store
from nova_vad.store.entry import DamagedEntryError, read_entry
from nova_vad.store.names import build_video_key
from nova_vad.utils.files import compute_file_digest
from nova_vad.video.decoding import Frame
from support.videos import make_moving_frames, write_video


def overwrite(path, offset, content):
    path.chmod(0o644)
    with path.open("r+b") as file:
        file.seek(offset)
        file.write(content)


def get_first_chunk(path):
    with h5py.File(path) as file:
        return file["embeddings"].id.get_chunk_info(0)


DAMAGE = {
    "deleted": lambda path: path.unlink(),
    "truncated": lambda path: (path.chmod(0o644), os.truncate(path, path.stat().st_size // 2)),
    "flipped": lambda path: overwrite(path, get_first_chunk(path).byte_offset + 10, b"\x55"),
    "zeroed": lambda path: overwrite(
        path, get_first_chunk(path)[2], bytes(get_first_chunk(path).size)
    ),
    "header": lambda path: overwrite(path, 60, b"junk" * 20),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_damaged_entry_is_rebuilt(embed, video, damage):
    path = embed(video)
    expected = read_entry(path).embeddings
    DAMAGE[damage](path)
    np.testing.assert_array_equal(read_entry(embed(video)).embeddings, expected)


def test_invalidated_entry_is_verified_again(embed, video, tmp_path, monkeypatch):
    monkeypatch.setattr(
        "nova_vad.embedding.lookup_cache.get_file_signature", lambda path: [0]
    )  # bit rot leaves the signature unchanged
    path = embed(video)
    expected = read_entry(path).embeddings
    DAMAGE["flipped"](path)
    with pytest.raises(DamagedEntryError):
        read_entry(embed(video)).verify()
    LookupCache(tmp_path / "first").invalidate_entry(path)
    np.testing.assert_array_equal(read_entry(embed(video)).embeddings, expected)


def test_finding_entries_imports_no_decoder_and_no_model():
    code = "import sys, nova_vad.embedding.embedder; print({'av', 'torch'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_no_changed_byte_gives_wrong_values(embed, video):
    path = embed(video)
    original, content = read_entry(path), path.read_bytes()
    expected, detected_count = original.embeddings, 0
    for offset in np.random.default_rng(0).integers(len(content), size=200):
        overwrite(path, offset, bytes([content[offset] ^ 0x10]))
        try:
            entry = read_entry(path)
            np.testing.assert_array_equal(entry.embeddings, expected)
            np.testing.assert_array_equal(entry.times, original.times)
            assert (entry.fps, entry.provenance) == (original.fps, original.provenance)
        except DamagedEntryError:
            detected_count += 1
        overwrite(path, offset, content[offset : offset + 1])
    assert detected_count > 50


def test_entry_under_another_entrys_name_is_rebuilt(embed, video, tmp_path):
    path, other = embed(video), embed(write_video(tmp_path / "other.mp4", 9, seed=5))
    other.replace(path)
    assert read_entry(embed(video)).frame_count == 40


def test_newer_format_raises_and_is_not_modified(embed, video):
    path = embed(video)
    path.chmod(0o644)
    with h5py.File(path, "r+") as file:
        file.attrs["format_version"] = 3
    before = compute_file_digest(path)
    with pytest.raises(NovaError, match="Upgrade nova-vad"):
        embed(video)
    assert compute_file_digest(path) == before


@pytest.mark.parametrize("options", [{}, {"fast": {"stride": 4, "motion_distance": 2}}])
def test_interrupted_video_resumes_to_the_same_entry(embed, store, tmp_path, monkeypatch, options):
    frames = [
        frame for index, frame in enumerate(make_moving_frames(30)) for _ in range(1 + index % 4)
    ]
    video = write_video(tmp_path / "padded.mp4", frames, options={"qp": "0"})
    uninterrupted = read_entry(embed(video, **options))
    expected = uninterrupted.embeddings
    uninterrupted.path.unlink()

    monkeypatch.setattr(writer, "CHECKPOINT_INTERVAL_ROWS", 6)
    save, saved = np.savez, []

    def save_until_full(file, **rows):
        saved.append(rows["frames"])
        if len(saved) == 4:
            saved[-1] = rows["frames"][:0]
            raise OSError(errno.ENOSPC, "No space left on device")
        save(file, **rows)

    monkeypatch.setattr(np, "savez", save_until_full)
    with pytest.raises(NovaError, match="No space left"):
        embed(video, **options)
    assert not store.list_entries()
    assert len(list(store.staging_directory.iterdir())) == 3

    resumed = read_entry(embed(video, **options))
    assert (np.diff(np.concatenate(saved)) > 0).all(), "some frames were embedded twice"
    np.testing.assert_array_equal(resumed.embeddings, expected)
    np.testing.assert_array_equal(resumed.encoded, uninterrupted.encoded)
    np.testing.assert_array_equal(resumed.times, uninterrupted.times)
    assert not list(store.staging_directory.iterdir())


def test_video_that_changes_while_it_is_read_is_not_stored(embedder, store, video, monkeypatch):
    decode = one_video.decode

    def decode_another(path, *arguments):
        return decode(write_video(path, 40, seed=7), *arguments)

    monkeypatch.setattr(one_video, "decode", decode_another)
    _, failures = embedder().embed({"video": video})
    assert "changed while it was read" in failures["video"].cause
    assert not failures["video"].is_permanent
    assert not store.list_entries()


def test_locked_video_is_deferred_while_others_are_embedded(embedder, store, video, tiny_weights):
    unlocked = write_video(video.with_name("unlocked.mp4"), 5, seed=3)
    store.prepare_to_write()
    worker = threading.Thread(
        target=embedder().embed, args=[{"locked": video, "unlocked": unlocked}]
    )
    with store.acquire_lock(build_video_key(compute_file_digest(video), tiny_weights.image_key)):
        worker.start()
        while worker.is_alive() and not store.list_entries():
            time.sleep(0.05)
        worker.join(1)
        assert [read_entry(path).frame_count for path in store.list_entries()] == [5]
    worker.join()
    assert len(store.list_entries()) == 2


def test_hung_lock_holder_times_out(embed, store, video, tiny_weights, monkeypatch):
    monkeypatch.setattr(directory, "LOCK_TIMEOUT_S", 0.1)
    store.prepare_to_write()
    with store.acquire_lock(build_video_key(compute_file_digest(video), tiny_weights.image_key)):
        assert embed(video).exists()


def test_file_system_without_locks_still_works(embed, video, monkeypatch):
    def raise_enolck(*arguments, **options):
        raise OSError(errno.ENOLCK, "No locks available")

    monkeypatch.setattr(filelock.FileLock, "acquire", raise_enolck)
    assert embed(video).exists()


def test_store_that_holds_everything_is_not_written_to(embed, video, monkeypatch):
    entry = embed(video)
    monkeypatch.delattr(Store, "prepare_to_write")
    monkeypatch.delattr(Store, "acquire_lock")
    assert embed(video, "second") == entry


@pytest.mark.parametrize("umask", [0, 0o077])
@pytest.mark.parametrize(
    ("directory", "file"), [(0o2770, 0o440), (0o775, 0o444), (0o700, 0o400), (0o1777, 0o444)]
)
def test_permissions_come_from_the_store_whatever_the_umask(
    embed, store, video, monkeypatch, umask, directory, file
):
    monkeypatch.setattr(writer, "CHECKPOINT_INTERVAL_ROWS", 30)
    monkeypatch.setattr(writer.EntryWriter, "delete_checkpoints", lambda self: None)
    store.root.mkdir()
    store.root.chmod(directory)
    before = os.umask(umask)
    try:
        entry = embed(video)
    finally:
        os.umask(before)
    (checkpoint,), (lock_path,) = store.staging_directory.iterdir(), store.lock_directory.iterdir()
    paths = (entry, checkpoint, lock_path, store.staging_directory, store.lock_directory)
    modes = [stat.S_IMODE(path.stat().st_mode) for path in paths]
    assert modes == [file, file, directory & 0o666, directory, directory]


def test_created_store_is_never_world_writable(embed, store, video):
    before = os.umask(0)
    try:
        embed(video)
    finally:
        os.umask(before)
    assert not any(p.stat().st_mode & stat.S_IWOTH for p in [store.root, *store.root.rglob("*")])


def test_failures_distinguish_transient_from_permanent_errors(embedder, video):
    (text := video.with_name("text.mp4")).write_text("Not found")
    entries, failures = embedder().embed(
        {"gone": video.with_name("gone.mp4"), "text": text, "here": video}
    )
    assert list(entries) == ["here"]
    assert {name: failure.is_permanent for name, failure in failures.items()} == {
        "gone": False,
        "text": True,
    }


def test_video_that_grows_while_queued_fails_without_decoding(embedder, video, monkeypatch):
    growing = write_video(video.with_name("growing.ts"), 20, seed=2)
    decode, decoded = one_video.decode, []

    def decode_and_grow(path, *arguments):
        decoded.append(path)
        write_video(growing, 30, seed=2)
        return decode(path, *arguments)

    monkeypatch.setattr(one_video, "decode", decode_and_grow)
    _, failures = embedder().embed({"first": video, "growing": growing})
    assert decoded == [video]
    assert not failures["growing"].is_permanent


def test_rgb_conversion_error_fails_only_its_video(embedder, video, monkeypatch):
    unconvertible, rgb = (
        write_video(video.with_name("unconvertible.mp4"), 5, size=(32, 32)),
        Frame.to_rgb,
    )

    def fail_for_small_frames(frame):
        if frame.raw.width == 32:
            av.error.err_check(-errno.ENOTSUP)
        return rgb(frame)

    monkeypatch.setattr(Frame, "to_rgb", fail_for_small_frames)
    entries, failures = embedder().embed({"unconvertible": unconvertible, "video": video})
    assert list(entries) == ["video"]
    assert str(unconvertible) in failures["unconvertible"].cause
    assert failures["unconvertible"].is_permanent


def test_deleted_checkpoints_are_embedded_again(embed, store, video, monkeypatch):
    monkeypatch.setattr(writer, "CHECKPOINT_INTERVAL_ROWS", 30)
    publish, deleted_paths = writer.EntryWriter.publish_entry, []

    def delete_checkpoints_once(self, *arguments):
        if not deleted_paths:
            deleted_paths.extend(store.staging_directory.iterdir())
            self.delete_checkpoints()
        return publish(self, *arguments)

    monkeypatch.setattr(writer.EntryWriter, "publish_entry", delete_checkpoints_once)
    assert read_entry(embed(video)).frames.tolist() == list(range(40))
    assert deleted_paths
