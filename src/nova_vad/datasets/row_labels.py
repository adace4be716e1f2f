"""Combine the label cells of each row into one result: normal, a category, or unlabelled."""

from collections import defaultdict
from typing import NamedTuple

from nova_vad.datasets.annotation_records import UNNAMED_CATEGORY
from nova_vad.datasets.headers import FLAG, Header, split_heading
from nova_vad.datasets.normal_labels import (
    AMBIGUOUS_FLAGS,
    FALSE_FLAGS,
    TRUE_FLAGS,
    find_normal_labels,
)
from nova_vad.datasets.tables import TextRow


class RowLabels(NamedTuple):
    """One row's labels, by meaning."""

    normal: list[str]  # as the summary prints them
    categories: list[str]  # names first, then flags and class numbers
    ambiguous: list[str]  # a 0 that could be a class number


def classify_labels(
    rows: list[TextRow], header: Header | None, is_video_level: bool
) -> list[RowLabels]:
    """Interpret the labels of every row, in the context of the others.

    Args:
        rows: The rows of one file.
        header: Its header, if any.
        is_video_level: Whether the file has no times.

    Returns:
        One result per row.

    Raises:
        NovaError: If a label is a negation that could be either normal or an event.
    """
    labels_by_column = defaultdict(set)
    for row in rows:
        for column, label in row.labels.items():
            labels_by_column[column].add(label)
    normal_labels = find_normal_labels(set().union(*labels_by_column.values()))
    headings = dict(enumerate(header.headings)) if header else {}
    normal_flags = {
        column: _find_normal_flags(headings.get(column, ""), labels, is_video_level)
        for column, labels in labels_by_column.items()
    }

    def classify_row(row: TextRow) -> RowLabels:
        normal, categories, ambiguous = [], [], []
        for column, label in row.labels.items():
            if label.lower() in normal_flags[column]:
                normal.append(f"{headings.get(column, 'label')}={label}")
            elif normal_flags[column]:
                categories.append(UNNAMED_CATEGORY)
            elif label in normal_labels:
                normal.append(label)
            elif label.lower() in AMBIGUOUS_FLAGS:
                ambiguous.append(label)
            else:
                categories.append(label)
        if normal or ambiguous:  # normal may have a class number too
            categories = [name for name in categories if name in TRUE_FLAGS or not name.isdigit()]
        categories.sort(key=lambda name: name.isdigit() or name == UNNAMED_CATEGORY)
        return RowLabels(normal, categories, ambiguous)

    return [classify_row(row) for row in rows]


def _find_normal_flags(heading: str, labels: set[str], is_video_level: bool) -> set[str]:
    """Return the values that mean normal in a boolean column, and none for other columns."""
    values, words = {label.lower() for label in labels}, split_heading(heading)
    if not values <= FALSE_FLAGS | TRUE_FLAGS:
        return set()
    if "normal" in words and words.isdisjoint({"anomaly", "anomalous", "abnormal"}):
        return TRUE_FLAGS
    # With times, 0 and 1 under `class` can be the numbers of two anomalous classes.
    is_binary_label = words & {"label", "gt", "truth"} and values & TRUE_FLAGS
    if is_video_level or words.intersection(FLAG) or is_binary_label:
        return FALSE_FLAGS
    return set() if any(map(str.isdigit, values)) else FALSE_FLAGS
