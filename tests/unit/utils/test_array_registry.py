import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from nova_vad.method.arrays import normalize_vectors
from nova_vad.utils import array_registry
from nova_vad.utils.array_registry import find_array_origin, register_array


def make_stored_rows(seed, row_count):
    """Return unit rows as `Entry.read` does: rounded to fp16, and normalized again in fp32."""
    rows = normalize_vectors(np.random.default_rng(seed).normal(size=(row_count, 512)))
    return normalize_vectors(rows.astype(np.float16).astype(np.float32))


@given(st.integers(0, 1000), st.integers(2, 200))
def test_conversions_keep_the_origin_and_other_rows_have_none(seed, row_count):
    rows = make_stored_rows(seed, row_count)
    register_array(rows, "entry.h5")
    for converted in (rows.astype(float), rows.astype(np.float16), 3 * rows, rows.copy("F")):
        assert find_array_origin(converted) == "entry.h5"
    assert find_array_origin(rows[::-1]) is None


def test_the_origin_outlives_the_process(monkeypatch):
    rows = make_stored_rows(2000, 5)
    register_array(rows, "entry.h5")
    monkeypatch.setattr(array_registry, "_origins", {})
    assert find_array_origin(rows) == "entry.h5"


def test_an_unwritable_cache_still_serves_this_process(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "file"))
    rows = make_stored_rows(2001, 5)
    register_array(rows, "entry.h5")
    assert find_array_origin(rows) == "entry.h5"
