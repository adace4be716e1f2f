"""Read labels in any of their formats. The suffix selects the reader."""

from collections.abc import Mapping
from pathlib import Path

from numpy.typing import ArrayLike

from nova_vad.datasets.annotation_records import Annotations
from nova_vad.datasets.error_messages import describe_missing_path
from nova_vad.datasets.exported_labels import LABELS_SUFFIX, read_exported_labels
from nova_vad.datasets.masks import MASK_READERS, convert_masks, list_mask_files, read_masks
from nova_vad.datasets.text_files import read_table, read_ucsd_script
from nova_vad.datasets.values import Unit
from nova_vad.errors import NovaError
from nova_vad.utils.files import compute_digest, compute_file_digest


def read_annotations(path: Path | Mapping[str, ArrayLike], unit: Unit | None = None) -> Annotations:
    """Read labels, without matching them to videos.

    Args:
        path: An annotation file, a directory of masks, or 0/1 frame labels by video name.
        unit: The unit of a table's numbers. Required only if the table does not state it.

    Returns:
        One record per line or mask.

    Raises:
        NovaError: If `path` is missing, malformed or ambiguous.
    """
    if isinstance(path, Mapping):
        return convert_masks(path)
    path = Path(path)
    if not path.exists():
        raise NovaError(f"Cannot read the annotations {path}: {describe_missing_path(path)}")
    if path.is_dir() or path.suffix.lower() in MASK_READERS:
        return read_masks(path)
    if path.suffix.lower() == LABELS_SUFFIX:
        return read_exported_labels(path)
    return read_ucsd_script(path) if path.suffix.lower() == ".m" else read_table(path, unit)


def describe_annotations(path: Path | Mapping[str, ArrayLike], unit: Unit | None = None) -> str:
    """Describe which columns are read, and which labels count as normal.

    Args:
        path: As for `read_annotations`.
        unit: As for `read_annotations`.

    Returns:
        One or two lines to print. Empty for a fixed format, in which nothing is interpreted.

    Raises:
        NovaError: If `path` is missing, malformed or ambiguous.
    """
    return read_annotations(path, unit).summary


def compute_annotations_digest(path: Path) -> str:
    """Hash the labels.

    Args:
        path: An annotation file or a directory of masks.

    Returns:
        A digest of the file, or of the masks' names and contents.
    """
    if not path.is_dir():
        return compute_file_digest(path)
    return compute_digest(
        {name: compute_file_digest(file) for name, file in list_mask_files(path).items()}
    )
