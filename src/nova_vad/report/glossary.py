"""Definitions of the abbreviations and metric names on the pages."""

import re

from nova_vad.report.sections import Section

TERMS = {
    "AUC": "Area under the ROC curve: how often an anomalous frame scores above a normal one. "
    "Chance is 50.",
    "AP": "Average precision: the area under the precision-recall curve. Chance is the share of "
    "frames that are anomalous.",
    "IoU": "Intersection over union: in each anomalous video, the frames that are both in an event "
    "and annotated, as a share of those that are either.",
    "Event recall": "The share of annotated anomalies that an event overlaps.",
    "Event precision": "The share of events that overlap an annotated anomaly. The others are "
    "false alarms, counted per hour of normal footage.",
    "Category accuracy": "The share of anomalous videos whose highest-scoring event names their "
    "category, of those whose category the bank has.",
    "Video-level AUC": "How often an anomalous video's highest score is above a normal video's.",
    "NA": "Normality-aware prompts: normal sentences that avoid actions which look like anomalies.",
    "VNA": "Visual normality anchor: the normal look of a video, taken from its opening frames.",
    "MAS": "Motion-aware stabilization: embeddings are averaged briefly, and still frames damped.",
    "PCA": "Principal component analysis: a view along the directions in which points vary most.",
    "t-SNE": "t-distributed stochastic neighbour embedding: a map that keeps near points together.",
}


def find_terms(section: Section) -> dict[str, str]:
    """Find the glossary terms that a section uses.

    Args:
        section: The section. Cells that hold user-defined names are not searched.

    Returns:
        The definition of each term found, in the order of `TERMS`.
    """
    texts = [section.title, *section.notes, *(figure.caption for figure in section.figures)]
    for table in section.tables:
        texts += [table.caption, *table.columns]
        if table.columns[0] not in ("Video", "Bank", "Category", "Key", "Edit"):
            texts += [row[0] for row in table.rows]
    section_text = "\n".join(texts)
    return {
        term: meaning for term, meaning in TERMS.items() if re.search(rf"\b{term}\b", section_text)
    }
