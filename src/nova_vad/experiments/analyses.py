"""The paper's analyses: the geometry of sentences and anchors, and curves of scores."""

import statistics
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from nova_vad.evaluation.formatting import UNDEFINED
from nova_vad.evaluation.ground_truth import SortedScores
from nova_vad.evaluation.metrics import Row, compute_video_aucs
from nova_vad.experiments import geometry, published
from nova_vad.experiments.study import Study, VariantRun
from nova_vad.experiments.variants import Variant
from nova_vad.method.arrays import compute_centroid
from nova_vad.report import plots
from nova_vad.report.sections import Figure, Table
from nova_vad.scoring.samples import read_samples

DEFAULT_PLOTTED_VIDEOS = 6
STATISTICS = {
    "centroids_without_na": "Cosine between the two sides' centroids, without NA",
    "centroids": "Cosine between the two sides' centroids, with NA",
    "category_centroids_without_na": "The same within a category, without NA",
    "category_centroids": "The same within a category, with NA",
    "anchor": "Cosine to a video's normal frames: the anchor",
    "normal_sentences": "Cosine to a video's normal frames: the normal sentences",
    "anomaly_sentences": "Cosine to a video's normal frames: the anomaly sentences",
    "anomaly_nearer": "Share of videos in which the anomaly sentences are the nearer",
}


def draw_figures(
    study: Study, variants: Sequence[Variant], video_names: Sequence[str], directory: Path
) -> list[Figure]:
    """Plot the analyses with each variant's first bank.

    Args:
        study: The samples, banks and labels.
        variants: The variants to plot. The last has the most modules.
        video_names: The videos to plot. If empty, they are selected evenly by per-video AUC.
        directory: Receives each figure as PNG and PDF.

    Returns:
        The score curves, the ROC and precision-recall curves, t-SNE and PCA.
    """
    truth, full_variant = study.truth, variants[-1]
    scored = dict(study.iter_curves([VariantRun(variant, 0) for variant in variants]))
    curves = {variant.label: scored[VariantRun(variant, 0)] for variant in variants}
    selection_note = "The videos are those of “experiments.videos”."
    if not video_names:
        aucs = compute_video_aucs(SortedScores(curves[full_variant.label], truth))
        video_names = _select_evenly(
            sorted(aucs, key=aucs.__getitem__, reverse=True) or truth.names
        )
        selection_note = "The videos are evenly spaced " + (
            "from the best per-video AUC to the worst." if aucs else "by name."
        )
    labels = {name: truth.labels[name] for name in video_names}
    plots.plot_curves(directory / "analyses_curves", curves, labels)
    has_both_classes = truth.anomalous and (truth.mixed or truth.anomalous != truth.names)
    counts = {
        label: SortedScores(videos, truth).count_frames(truth.names)
        for label, videos in curves.items()
        if has_both_classes
    }
    plots.plot_roc_and_precision_recall(directory / "analyses_roc_pr", counts)
    _draw_sentences(study, variants, directory / "analyses_tsne")
    _draw_videos(study, full_variant, video_names, directory / "analyses_pca")
    captions = {
        "curves": f"Scores as NA, VNA and MAS are added, over the annotated anomalies. "
        f"{selection_note}",
        "roc_pr": "ROC and precision-recall curves over all frames; AUC and AP in percent.",
        "tsne": "t-SNE of the sentences. Distances do not compare between panels; cosines do.",
        "pca": "PCA of each video's samples together with the bank's sentences, which usually lie "
        "far from them, and beside it of the samples alone.",
    }
    return [
        Figure.from_png(text, directory / f"analyses_{name}.png") for name, text in captions.items()
    ]


def _select_evenly(names: Sequence[str]) -> list[str]:
    positions = np.linspace(0, len(names) - 1, min(DEFAULT_PLOTTED_VIDEOS, len(names)))
    return [names[round(position)] for position in positions]


def _draw_sentences(study: Study, variants: Sequence[Variant], path: Path) -> None:
    maps = {}
    for normality_aware, variant in {
        variant.normality_aware: variant for variant in variants
    }.items():
        bank = study.get_banks(variant)[0]
        cosine, _ = geometry.compute_centroid_cosines(bank)
        points = geometry.project_sentences(bank, study.seed)
        prefix = "With" if normality_aware else "Without"
        title = f"{prefix} NA: centroid cosine {cosine:.3f} ({bank.name})"
        maps[title] = {"normal sentences": points.normal, "anomaly sentences": points.anomaly}
    plots.plot_maps(path, list(maps.items()), "t-SNE")


def _draw_videos(
    study: Study, full_variant: Variant, video_names: Sequence[str], path: Path
) -> None:
    bank, maps = study.get_banks(full_variant)[0], {}
    for video in read_samples(study.sample_files[full_variant.method]):
        if video.name in video_names:
            stride = video.resolve_method(full_variant.method).stride
            labels = study.truth.labels[video.name][::stride]
            anchor = geometry.compute_video_anchor(video, bank, full_variant.method)
            maps[video.name] = [
                (video.name, geometry.project_video(video.samples, labels, anchor, bank)),
                ("its frames alone", geometry.project_video(video.samples, labels, anchor)),
            ]
    plots.plot_maps(path, [panel for name in video_names for panel in maps[name]], "PC")


def build_anchor_rows(study: Study, full_variant: Variant) -> list[Row]:
    """Compute the cosines of the anchor and of both sides to each video's normal samples.

    Args:
        study: The samples, banks and labels.
        full_variant: The variant with all modules.

    Returns:
        One row for each bank and each anomalous video that has a normal sample.
    """
    banks = study.get_banks(full_variant)
    centroids = [
        geometry.Sides(*map(compute_centroid, geometry.concatenate_sides(bank))) for bank in banks
    ]
    rows = []
    for video in read_samples(study.sample_files[full_variant.method]):
        labels = study.truth.labels[video.name]
        normal = video.samples[~labels[:: video.resolve_method(full_variant.method).stride]]
        if labels.any() and len(normal):
            for bank, text_centroids in zip(banks, centroids, strict=True):
                anchor = geometry.compute_video_anchor(video, bank, full_variant.method)
                cosines = geometry.compute_anchor_cosines(normal, anchor, text_centroids)
                rows.append({"bank": bank.name, "video": video.name} | cosines._asdict())
    return rows


def build_statistic_rows(
    study: Study, variants: Sequence[Variant], anchors: Sequence[Row], benchmark: str | None
) -> list[Row]:
    """Aggregate the geometry statistics of the first bank, or of the generated banks.

    Args:
        study: The samples, banks and labels.
        variants: The analysed variants. The last is the full method.
        anchors: The result of `build_anchor_rows`.
        benchmark: The complete official benchmark that the dataset equals, if any.

    Returns:
        The rows of analyses.csv, each with a mean and a standard deviation over banks.
    """
    by_bank: dict[str, list[float]] = {}
    for variant in variants:
        suffix = "" if variant.normality_aware else "_without_na"
        first_group = next(iter(study.group_runs(variant).values()))
        banks = [study.get_banks(variant)[run.bank] for run in first_group]
        overall, within = zip(*map(geometry.compute_centroid_cosines, banks), strict=True)
        by_bank |= {
            f"centroids{suffix}": list(overall),
            f"category_centroids{suffix}": list(within),
        }
    video_rows = [
        row | {"anomaly_nearer": row["anomaly_sentences"] > row["normal_sentences"]}
        for row in anchors
        if any(row["bank"] == bank.name for bank in banks)  # those of the full method
    ]
    for key in (*geometry.AnchorCosines._fields, "anomaly_nearer"):
        by_bank[key] = [
            statistics.fmean(row[key] for row in video_rows if row["bank"] == bank)
            for bank in dict.fromkeys(row["bank"] for row in video_rows)
        ]
    return [
        {
            "statistic": key,
            "mean": statistics.fmean(values) if values else None,
            "sd": statistics.stdev(values) if len(values) > 1 else None,
            **({"published": published.GEOMETRY.get(key)} if benchmark == "ucf-crime" else {}),
            "undefined": None if values else "No anomalous video has a normal sample.",
        }
        for key in STATISTICS
        if (values := by_bank.get(key)) is not None
    ]


def build_statistics_table(rows: Sequence[Row]) -> Table:
    """Format the geometry statistics.

    Args:
        rows: The result of `build_statistic_rows`.

    Returns:
        A table, with a column of published values if the rows have them.
    """
    has_published = "published" in rows[0]
    lines = []
    for row in rows:
        value = f"{UNDEFINED}. {row['undefined']}" if row["undefined"] else f"{row['mean']:.3f}"
        value += "" if row["sd"] is None else f" ± {row['sd']:.3f}"
        lines.append(
            [STATISTICS[row["statistic"]], value, *[row.get("published") or ""] * has_published]
        )
    return Table(
        "Geometry of the embeddings. A video's normal frames are the unit mean of its truly normal "
        "samples; those rows are means over the anomalous videos.",
        ["Statistic", "Value", *["Published"] * has_published],
        lines,
    )
