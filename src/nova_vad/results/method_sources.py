"""A run's copy of its functions' source files. It is only ever exported, and never executed."""

from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from nova_vad.utils.record_files import read_records, write_records

# The content of each file, by its path relative to the directory of the function's file.
SourceFiles = dict[str, bytes]


def write_method_sources(path: Path, sources: Mapping[str, SourceFiles]) -> None:
    """Write the `sources` of each method, by name, to the record file `path`."""
    records = (
        {"name": method_name, "path": file_name, "content": np.frombuffer(content, np.uint8)}
        for method_name, files in sources.items()
        for file_name, content in files.items()
    )
    write_records(path, records)


def read_method_sources(path: Path) -> dict[str, SourceFiles]:
    """Read the file that `write_method_sources` wrote."""
    sources = defaultdict[str, SourceFiles](dict)
    for record in read_records(path):
        sources[record["name"]][record["path"]] = record["content"].tobytes()
    return dict(sources)
