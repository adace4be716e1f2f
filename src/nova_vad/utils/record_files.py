"""Record files: a few arrays and JSON values for each of many videos, in one HDF5 file.

Arrays with the same key are concatenated along their first axis into one dataset, a column. The
dataset `contents` holds each record's JSON values and its row range in each column.
"""

import json
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from nova_vad.utils.files import read_hdf5, write_hdf5

CHUNK_VALUES = 2**16
BUFFER_BYTES = 2**23  # each call into HDF5 costs as much as writing a short video's arrays
Record = dict[str, Any]


def write_records(path: Path, records: Iterable[Record]) -> None:
    """Write a record file.

    Args:
        path: The HDF5 file to write.
        records: Consumed one at a time. Each value is an array or can be serialized as JSON.
    """
    contents, row_counts, buffered_bytes = [], Counter[str](), 0
    buffers = defaultdict[str, list[np.ndarray]](list)
    with write_hdf5(path) as file:
        for record in records:
            json_values, row_ranges = {}, {}
            for key, value in record.items():
                if isinstance(value, np.ndarray):
                    row_ranges[key] = (row_counts[key], row_counts[key] + len(value))
                    row_counts[key] += len(value)
                    buffers[key].append(value)
                    buffered_bytes += value.nbytes
                else:
                    json_values[key] = value
            contents.append([json_values, row_ranges])
            if buffered_bytes >= BUFFER_BYTES:
                _flush_buffers(file, buffers)
                buffered_bytes = 0
            record = value = {}  # frees their arrays before the next record is computed
        _flush_buffers(file, buffers)
        file["contents"] = json.dumps(contents)


def _flush_buffers(file: h5py.File, buffers: dict[str, list[np.ndarray]]) -> None:
    """Append the buffered arrays to their columns, and empty `buffers`."""
    while buffers:
        key, arrays = buffers.popitem()
        array, row_shape = np.concatenate(arrays), arrays[0].shape[1:]
        if key not in file:
            chunks = (max(1, CHUNK_VALUES // int(np.prod(row_shape))), *row_shape)
            shape, max_shape = (0, *row_shape), (None, *row_shape)
            file.create_dataset(key, shape, array.dtype, maxshape=max_shape, chunks=chunks)
        column = file[key]
        start = len(column)
        column.resize(start + len(array), axis=0)
        column[start:] = array


def read_columns(path: Path) -> dict[str, Any]:
    """Return each column of the record file `path` as one array, by key."""
    with read_hdf5(path) as file:
        return {key: column[()] for key, column in file.items() if key != "contents"}


def read_records(
    path: Path,
    skipped_keys: Collection[str] = (),
    streamed_keys: Collection[str] = (),
    name: str | None = None,
) -> Iterator[Record]:
    """Read a record file whose records have a `name`.

    Args:
        path: The HDF5 file.
        skipped_keys: The columns to omit.
        streamed_keys: The columns to read one record at a time. The others are read whole.
        name: The `name` of the single record to read, or None for all.

    Yields:
        The records, in the order in which they were written.
    """
    with read_hdf5(path) as file:
        columns = {
            key: column if name or key in streamed_keys else column[()]
            for key, column in file.items()
            if key not in skipped_keys
        }
        for json_values, row_ranges in json.loads(file["contents"][()]):
            if name in (None, json_values["name"]):
                yield json_values | {
                    key: columns[key][start:stop]
                    for key, (start, stop) in row_ranges.items()
                    if key not in skipped_keys
                }
