"""Video-level labels from the names of directories."""

from collections.abc import Iterable
from pathlib import Path

from nova_vad.datasets.annotation_records import UNNAMED_CATEGORY, AnnotationRecord, Annotations
from nova_vad.datasets.error_messages import format_by_cause, format_normal_labels
from nova_vad.datasets.normal_labels import (
    AMBIGUOUS_FLAGS,
    FALSE_FLAGS,
    TRUE_FLAGS,
    find_normal_labels,
    is_normal_label,
)
from nova_vad.errors import NovaError


def derive_directory_labels(names: Iterable[str]) -> Annotations:
    """Label each video with the name of its parent directory.

    A video anywhere below a directory such as `normal` or `NonFight` is normal.

    Args:
        names: Video names, relative to the dataset's `videos`.

    Returns:
        One video-level record per name.

    Raises:
        NovaError: If a video has no parent directory, or a directory's name is ambiguous.
    """
    directories = {name: name.split("/")[:-1] for name in names}
    if top_level := [(name, "in no directory") for name in directories if not directories[name]]:
        raise NovaError(
            "`labels_from_folders` needs each video in a directory below `videos`:\n"
            f"{format_by_cause(top_level)}\n"
            "Move them into a directory named for their category, or Normal, or exclude them."
        )
    labels = {
        name: next(filter(_is_normal_ancestor, parts), parts[-1])
        for name, parts in directories.items()
    }
    distinct = set(labels.values())
    values = {label.lower() for label in distinct}
    is_boolean = values <= FALSE_FLAGS | TRUE_FLAGS
    if not is_boolean and (ambiguous := values & AMBIGUOUS_FLAGS):
        raise NovaError(
            f"Beside other categories, the directory {min(ambiguous)!r} may or may not mean "
            "normal. Rename it to Normal, or to the category's name."
        )
    normal = find_normal_labels(distinct) | {n for n in distinct if n.lower() in FALSE_FLAGS}
    records = tuple(
        AnnotationRecord(
            "the directory",
            name,
            () if label in normal else (UNNAMED_CATEGORY if is_boolean else label,),
        )
        for name, label in labels.items()
    )
    return Annotations(Path("videos"), "frames", records, False, format_normal_labels(normal))


def _is_normal_ancestor(name: str) -> bool:
    """Synonyms such as `background` or `safe` can also name a site, so they do not propagate."""
    return name.lower().startswith("no") and len(name) > 2 and is_normal_label(name)
