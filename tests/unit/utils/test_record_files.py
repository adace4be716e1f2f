import numpy as np
import pytest

from nova_vad.utils import record_files


@pytest.mark.parametrize("buffer_bytes", [1, 100, 2**20])
def test_records_round_trip_with_any_buffer_size(tmp_path, monkeypatch, buffer_bytes):
    monkeypatch.setattr(record_files, "BUFFER_BYTES", buffer_bytes)
    random, path = np.random.default_rng(0), tmp_path / "records.h5"
    records = [
        {"name": str(n), "rows": random.random((n, 3)), "some": np.arange(n) if n % 2 else None}
        for n in range(7)
    ]
    record_files.write_records(path, records)
    np.testing.assert_equal(list(record_files.read_records(path)), records)
    np.testing.assert_equal(list(record_files.read_records(path, streamed_keys=["rows"])), records)
    [record] = record_files.read_records(path, skipped_keys=["rows"], name="3")
    np.testing.assert_equal(record, {"name": "3", "some": np.arange(3)})
