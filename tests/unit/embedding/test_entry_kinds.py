"""Cropped, masked, sparse and motion-window entries."""

import errno
import re

import h5py
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nova_vad import load_embeddings
from nova_vad.embedding import writer
from nova_vad.embedding.loading import is_stored_with_model
from nova_vad.errors import NovaError
from nova_vad.method.motion import find_neighbours, sample_frames
from nova_vad.settings import Method
from nova_vad.settings.regions import Rectangle
from nova_vad.store.entry import DamagedEntryError, read_entry
from nova_vad.store.maintenance import find_removable_files
from nova_vad.store.names import parse_entry_name
from nova_vad.store.spec import EmbeddingSpec, FrameSelection
from nova_vad.video.regions import WHOLE_FRAME, Region, RegionError
from support.videos import make_moving_frames, write_frame_directory, write_video

FAST = {"fast": {"stride": 4, "motion_distance": 2}}
SPARSE, WINDOWS = FAST | {"is_sparse": True}, FAST | {"is_motion_window": True}
CROP, CLOCK = Rectangle(21, 13, 40, 30), Rectangle(3, 1, 15, 9)
RELEASED_ENTRY_NAME = re.compile(r"[0-9a-f]{24}-[0-9a-f]{16}-\w+-[\w+]+\.h5")  # of version 0.2.0
NEW_KINDS = [
    ({}, Region(CROP)),
    (FAST, Region(masks=(CLOCK,))),
    (SPARSE, WHOLE_FRAME),
    (WINDOWS, WHOLE_FRAME),
]


@pytest.fixture
def embed_region(embedder):
    def embed_video(video, region=WHOLE_FRAME, **spec_fields):
        entries, failures = embedder(**spec_fields).embed({"a": video}, regions={"a": region})
        assert not failures
        return read_entry(entries["a"])

    return embed_video


def assert_entries_equal(actual, expected):
    for name in ("frames", "encoded", "embeddings", "pixel_changes", "windows"):
        np.testing.assert_array_equal(getattr(actual, name), getattr(expected, name), name)


def test_crop_equals_a_video_of_the_cropped_pixels(embed_region, tmp_path):
    frames = np.array(list(make_moving_frames(3)))
    whole = write_frame_directory(tmp_path / "whole", frames)
    cropped = write_frame_directory(tmp_path / "cropped", frames[:, 13:43, 21:61])
    assert_entries_equal(embed_region(whole, Region(CROP)), embed_region(cropped))


@pytest.mark.parametrize("region", [Region(CROP), Region(masks=(CLOCK,))], ids=["crop", "mask"])
@pytest.mark.parametrize("spec_fields", [{}, SPARSE, WINDOWS], ids=["full", "sparse", "windows"])
def test_hidden_clock_has_no_effect(embed_region, tmp_path, region, spec_fields):
    frames = np.zeros((20, 48, 64, 3), np.uint8)
    frames[1:, 36:40, 50:54] = 90  # the only visible motion
    plain = write_frame_directory(tmp_path / "plain", frames)
    frames[:, 1:10, 3:18] = np.random.default_rng(0).integers(0, 256, (20, 9, 15, 3))
    with_clock = write_frame_directory(tmp_path / "clock", frames)
    entry = embed_region(with_clock, region, **spec_fields)
    assert_entries_equal(entry, embed_region(plain, region, **spec_fields))
    assert not entry.encoded[-1]


@pytest.mark.parametrize(("spec_fields", "region"), NEW_KINDS)
def test_entry_is_invisible_to_release_0_2(embed_region, store, video, spec_fields, region):
    path = embed_region(video, region, **spec_fields).path
    assert not RELEASED_ENTRY_NAME.fullmatch(path.name)
    assert not list(store.root.glob(f"{parse_entry_name(path).video_id}-*"))
    with h5py.File(path) as file:
        assert file.attrs["format_version"] == 2
    assert store.list_entries() == [path]
    assert not list(find_removable_files(store, []))


def test_whole_frames_keep_format_1_and_their_spec_id(embed_region, video):
    path = embed_region(video).path
    assert RELEASED_ENTRY_NAME.fullmatch(path.name)
    with h5py.File(path) as file:
        assert file.attrs["format_version"] == 1
    assert EmbeddingSpec().id == "6c9bca73"


def test_each_kind_has_its_own_entry_and_finds_it_again(embed_region, store, video):
    kinds = [*NEW_KINDS, (WINDOWS, Region(CROP)), ({}, WHOLE_FRAME)]
    paths = [embed_region(video, region, **spec_fields).path for spec_fields, region in kinds]
    assert len(set(paths)) == len(kinds)
    assert [embed_region(video, region, **fields).path for fields, region in kinds] == paths
    assert store.list_entries() == sorted(paths)


def test_order_of_masks_does_not_matter(embed_region, video):
    first = embed_region(video, Region(masks=(CLOCK, CROP)), **SPARSE)
    assert embed_region(video, Region(masks=(CROP, CLOCK)), **SPARSE).path == first.path


@pytest.mark.parametrize("spec_fields", [{}, FAST])
def test_denser_entry_serves_sparse_mode(embed_region, video, spec_fields):
    path = embed_region(video, **spec_fields).path
    assert embed_region(video, **SPARSE).path == path


def test_sparse_entry_does_not_serve_fast_mode(embed_region, video):
    sparse, fast = embed_region(video, **SPARSE), embed_region(video, **FAST)
    assert (sparse.frame_mode, fast.frame_mode) == ("sparse", "fast")
    assert sparse.frames.tolist() == list(range(1, 40, 4))
    assert len(sparse.pixel_changes) == 10
    np.testing.assert_allclose(sparse.embeddings, fast.read(sparse.frames), atol=0.01)


@given(st.integers(1, 60), st.integers(1, 8), st.integers(1, 12))
def test_sparse_selection_is_the_later_neighbour_of_each_sample(frame_count, stride, distance):
    selection = FrameSelection(stride=stride, distance=distance, is_sparse=True)
    selected = set(filter(selection.is_selected, range(frame_count)))
    if selection.needs_last_frame(frame_count):
        selected.add(frame_count - 1)
    _, expected = find_neighbours(sample_frames(frame_count, stride), distance, frame_count)
    assert selected == set(expected)


def test_second_view_reuses_the_encoder_and_keeps_whole_frames(embedder, store, video):
    main_embedder = embedder()
    whole_path = main_embedder.embed({"a": video})[0]["a"]
    window_embedder = main_embedder.create_window_embedder(Method())
    entry = read_entry(window_embedder.embed_file(video, lambda frame_count: None))
    assert window_embedder.load_encoder() is main_embedder.load_encoder()
    assert entry.frames.tolist() == [0, 32]
    assert entry.windows[:, 2:].tolist() == [[32, 24]] * 2
    assert store.list_entries() == [whole_path, entry.path]


@pytest.mark.parametrize("spec_fields", [SPARSE, WINDOWS], ids=["sparse", "windows"])
def test_interrupted_entry_resumes(embed_region, store, tmp_path, monkeypatch, spec_fields):
    video, region = write_video(tmp_path / "long.mp4", 300), Region(CROP)
    expected = embed_region(video, region, **spec_fields)
    expected_path = expected.path.replace(tmp_path / expected.path.name)
    monkeypatch.setattr(writer, "CHECKPOINT_INTERVAL_ROWS", 1)
    save, saved_frames = np.savez, []

    def fail_second_save(file, **rows):
        saved_frames.append(rows["frames"])
        if len(saved_frames) == 2:
            saved_frames[-1] = rows["frames"][:0]
            raise OSError(errno.ENOSPC, "No space left on device")
        save(file, **rows)

    monkeypatch.setattr(np, "savez", fail_second_save)
    with pytest.raises(NovaError, match="No space left"):
        embed_region(video, region, **spec_fields)
    assert_entries_equal(embed_region(video, region, **spec_fields), read_entry(expected_path))
    np.testing.assert_array_equal(np.concatenate(saved_frames), expected.frames)
    assert not list(store.staging_directory.iterdir())


@pytest.mark.parametrize(("spec_fields", "name"), [(SPARSE, "pixel_changes"), (WINDOWS, "windows")])
def test_entry_without_its_extra_dataset_is_damaged(embed_region, video, spec_fields, name):
    path = embed_region(video, **spec_fields).path
    path.chmod(0o644)
    with h5py.File(path, "r+") as file:
        del file[name]
    with pytest.raises(DamagedEntryError, match=name):
        read_entry(path)


def test_oversized_crop_is_rejected_before_any_video_is_embedded(embedder, store, video):
    regions = {"b": Region(Rectangle(0, 0, 640, 480))}
    with pytest.raises(RegionError, match=r"0,0,640,480 does not fit .*clip.mp4.* 64 × 48"):
        embedder().embed({"a": video, "b": video}, regions=regions)
    assert not store.root.exists()


def test_later_frame_that_is_too_small_fails_only_its_video(embedder, tmp_path, video):
    frames = [*make_moving_frames(2), *make_moving_frames(2, size=(32, 24))]
    videos = {"a": write_frame_directory(tmp_path / "a", frames), "b": video}
    entries, failures = embedder().embed(videos, regions=dict.fromkeys(videos, Region(CROP)))
    assert list(entries) == ["b"]
    assert "32 × 24" in failures["a"].cause


def test_load_embeddings_requires_the_same_region(embed_region, store, video):
    embed_region(video, **WINDOWS)
    path = embed_region(video, Region(CROP, (CLOCK,)), **SPARSE).path
    assert load_embeddings(video, crop=CROP, mask="3,1,15,9", store=store.root).path == path
    with pytest.raises(NovaError, match=r"(?s)no such embeddings.*crop 21,13,40,30; mask 3,1,15,9"):
        load_embeddings(video, store=store.root)


def test_is_stored_with_model_filters_by_frame_mode(embed_region, store, video, tiny_model):
    embed_region(video, **WINDOWS)
    embed_region(video, **SPARSE)
    assert is_stored_with_model(tiny_model, [video], store, frame_modes=["sparse"])
    assert not is_stored_with_model(tiny_model, [video], store, frame_modes=["full", "fast"])


def test_load_embeddings_rejects_a_camera_name(store, video):
    with pytest.raises(NovaError, match="Omit the camera 'gate'"):
        load_embeddings(video, crop="gate=0,0,8,8", store=store.root)
