"""The reader, the mapper, and concurrent videos."""

import logging
import re
import threading
import time
from types import SimpleNamespace

import numpy as np
import pytest

from nova_vad.embedding import one_video, reader, runner
from nova_vad.embedding.embedder import Embedder
from nova_vad.embedding.lookup_cache import LookupCache
from nova_vad.embedding.mapper import convert_frame, map_batches
from nova_vad.embedding.reader import read_batches
from nova_vad.embedding.stage_timer import StageTimer
from nova_vad.encoder.devices import load_image_encoder
from nova_vad.errors import NovaError
from nova_vad.store.entry import read_entry
from nova_vad.store.spec import EmbeddingSpec, FrameSelection
from nova_vad.video.decoding import Frame, decode
from support.videos import make_moving_frames, write_video


def make_batches(frames, size, start=0):
    return read_batches(frames, FrameSelection(skip_repeats=True), start, lambda frame: size)


def test_batches_hold_frames_of_one_resolution(video, tmp_path):
    small = write_video(tmp_path / "small.mp4", 3, size=(32, 32))
    batches = list(make_batches([*decode(video), *decode(small)], 16))
    assert [len(batch.frames_to_encode) for batch in batches] == [16, 16, 8, 3]


def test_repeated_frames_do_not_grow_a_batch_without_bound(tmp_path, monkeypatch):
    monkeypatch.setattr(reader, "MAX_REPEATED_FRAMES", 4)
    frozen = write_video(
        tmp_path / "frozen.mp4", [*make_moving_frames(1)] * 12, options={"qp": "0"}
    )
    batches = list(make_batches(decode(frozen), 16))
    assert [len(batch.frame_indices) for batch in batches] == [5, 5, 2]
    assert all(batch.is_encoded[0] for batch in batches)


def test_mapper_keeps_order_and_converts_on_other_threads(video, tiny_weights, monkeypatch):
    encoder, rgb, threads = load_image_encoder(tiny_weights, "fp32", 2, 40), Frame.to_rgb, set()
    expected = [encoder.submit([convert_frame(frame)]).result() for frame in decode(video)]

    def convert_slowly(frame):
        threads.add(threading.current_thread())
        time.sleep(0.005 * (round(frame.time * 30) % 3 == 0))
        return rgb(frame)

    monkeypatch.setattr(Frame, "to_rgb", convert_slowly)
    batches = make_batches(decode(video), 1)
    mapped = map_batches(batches, encoder, StageTimer())
    rows = [next(mapped)]
    assert batches.gi_frame.f_locals["index"] <= encoder.queue_length, (
        "too many batches are in memory"
    )
    rows += mapped
    np.testing.assert_array_equal([chunk.embeddings for chunk in rows], expected)
    assert threading.current_thread() not in threads


def test_concurrent_time_in_one_stage_is_counted_once(monkeypatch):
    clock = iter([0, 1, 2, 4, 8, 16, 32])
    fake_time = SimpleNamespace(perf_counter=lambda: next(clock))
    monkeypatch.setattr("nova_vad.embedding.stage_timer.time", fake_time)
    timer = StageTimer()
    with timer.measure("conversion"), timer.measure("conversion"), timer.measure("writing"):
        pass
    assert timer.seconds == {"decoding": 0, "conversion": 31, "the model": 0, "writing": 4}


def test_device_and_the_time_of_each_stage_are_logged(embed, video, caplog):
    with caplog.at_level(logging.INFO, "nova_vad.embedding"):
        entry = read_entry(embed(video))
    assert f"on {entry.provenance['device']}, in " in caplog.messages[0]
    assert re.search("decoding .* conversion .* the model .* writing ", caplog.messages[-1])


@pytest.mark.parametrize(
    ("device", "threads", "frame_counts", "count"),
    [
        ("cpu", 16, [9] * 9, 1),
        ("cuda", 3, [9] * 9, 1),
        ("cuda", 7, [9] * 9, 2),
        ("cuda", 63, [9] * 9, 4),
        ("cuda", 15, [900, 9, 9, 9], 1),
        ("cuda", 15, [0, 0], 1),
    ],
)
def test_concurrent_video_count_follows_device_threads_and_lengths(
    device, threads, frame_counts, count
):
    encoder = SimpleNamespace(device=SimpleNamespace(type=device), decoder_threads=threads)
    assert runner.count_concurrent_videos(frame_counts, encoder) == count


def test_concurrently_decoded_videos_give_the_same_entries(embedder, tmp_path, monkeypatch):
    videos = {seed: write_video(tmp_path / f"{seed}.mp4", 20, seed=seed) for seed in range(3)}
    expected = {
        name: read_entry(path).embeddings for name, path in embedder().embed(videos)[0].items()
    }
    for path in embedder().store.list_entries():
        path.unlink()
    barrier = threading.Barrier(3, timeout=60)

    def decode_concurrently(*arguments):
        barrier.wait()
        return decode(*arguments)

    monkeypatch.setattr(runner, "count_concurrent_videos", lambda frame_counts, encoder: 3)
    monkeypatch.setattr(one_video, "decode", decode_concurrently)
    entries, _ = embedder().embed(videos)
    for name in videos:
        np.testing.assert_array_equal(read_entry(entries[name]).embeddings, expected[name])


def test_store_error_cancels_the_other_videos(embedder, store, video, monkeypatch):
    other = write_video(video.with_name("other.mp4"), 3, seed=1)

    def fail_or_decode_forever(path, *arguments):
        if path == video:
            raise OSError(28, "No space left on device")
        while True:
            yield from decode(path)

    monkeypatch.setattr(runner, "count_concurrent_videos", lambda frame_counts, encoder: 2)
    monkeypatch.setattr(one_video, "decode", fail_or_decode_forever)
    with pytest.raises(NovaError, match="No space left"):
        embedder().embed({"endless": other, "video": video})
    assert not store.list_entries()


def test_provided_encoder_is_used_instead_of_loading_one(store, video, tiny_weights, tmp_path):
    encoder = load_image_encoder(tiny_weights, "fp16", 1, 40)
    lookup_cache = LookupCache(tmp_path / "lookup")
    embedder = Embedder(store, tiny_weights, EmbeddingSpec(), lookup_cache, 1, encoder=encoder)
    entry_paths, _ = embedder.embed({"video": video})
    assert read_entry(entry_paths["video"]).provenance["precision"] == "fp16"
