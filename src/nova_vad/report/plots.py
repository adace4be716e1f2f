"""The figures of the experiments, each saved as PNG and PDF."""

import math
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib.style
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from nova_vad.evaluation.ground_truth import Labels
from nova_vad.evaluation.metrics import METRICS, Row
from nova_vad.evaluation.ranking import (
    Counts,
    compute_precision,
    compute_precision_recall_areas,
    compute_roc_area,
)
from nova_vad.method.arrays import Array
from nova_vad.utils.runs import find_runs

# Okabe and Ito's palette, which colour-blind readers can tell apart.
BLUE, SKY, GREEN, ORANGE, RED, GREY = (
    "#0072B2",
    "#56B4E9",
    "#009E73",
    "#E69F00",
    "#D55E00",
    "#777777",
)
VARIANT_COLOURS = {"Baseline": GREY, "NA only": ORANGE, "NA + VNA": GREEN, "NA + VNA + MAS": BLUE}
MARKERS: dict[str, dict[str, Any]] = {
    "normal frames": {"color": BLUE, "s": 14, "alpha": 0.7, "linewidths": 0},
    "anomalous frames": {"color": RED, "s": 14, "alpha": 0.7, "linewidths": 0},
    "normal sentences": {"color": SKY, "s": 14, "alpha": 0.8, "marker": "s", "linewidths": 0},
    "anomaly sentences": {"color": ORANGE, "s": 18, "alpha": 0.8, "marker": "^", "linewidths": 0},
    "anchor": {"edgecolors": GREEN, "facecolors": "none", "s": 260, "marker": "*", "linewidths": 1},
    "mean of normal frames": {"color": "black", "s": 60, "marker": "+", "linewidths": 1.2},
}
ZERO_LINE_STYLE: dict[str, Any] = {
    "color": GREY,
    "lw": 1,
    "linestyle": ":",
    "label": "as configured",
}
INTERVAL_STYLE: dict[str, Any] = {"color": SKY, "lw": 3, "label": "paired 95% interval"}
STYLE = {
    "text.parse_math": False,  # a $ in a name is literal
    "font.size": 10,
    "axes.titlesize": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "legend.columnspacing": 1.2,
    "legend.handletextpad": 0.4,
    "pdf.fonttype": 42,  # publishers reject Type 3 fonts
}
WIDTH_INCHES = 10
MAX_TITLE_CHARACTERS = 108
AXIS_LABEL_CHARACTERS = 40  # that fit along the x axis of a sweep panel
MAX_TICK_LABEL_CHARACTERS = 8
MAX_GRID_TICKS = 7
MAX_CURVE_POINTS = 4000


@contextmanager
def create_panels(path: Path, count: int, columns: int, height: float) -> Iterator[list[Axes]]:
    """Create a grid of axes; on exit, add their shared legend and save the figure.

    Args:
        path: The output path, whose suffix is replaced by .png and .pdf.
        count: The number of axes.
        columns: The maximum number of columns.
        height: The height of one row, in inches.

    Yields:
        The axes, in row-major order.
    """
    columns = min(columns, count)
    rows = math.ceil(count / columns)
    with matplotlib.style.context(["default", STYLE]):
        figure = Figure(figsize=(WIDTH_INCHES, rows * height + 0.4), layout="constrained")
        axes = [figure.add_subplot(rows, columns, index + 1) for index in range(count)]
        yield axes
        legend_entries: dict[str, Artist] = {}
        for panel in axes:
            title = panel.get_title()[:MAX_TITLE_CHARACTERS]
            panel.set_title(textwrap.fill(title, MAX_TITLE_CHARACTERS // columns))
            if not panel.get_legend():
                handles, labels = panel.get_legend_handles_labels()
                legend_entries |= dict(zip(labels, handles, strict=True))
        if legend_entries:
            columns = len(legend_entries) if len(legend_entries) < 6 else 3
            figure.legend(
                legend_entries.values(), legend_entries, loc="outside upper center", ncols=columns
            )
        path.parent.mkdir(parents=True, exist_ok=True)
        figure.savefig(path.with_suffix(".png"), dpi=140)
        figure.savefig(path.with_suffix(".pdf"))


def plot_maps(path: Path, maps: Sequence[tuple[str, Mapping[str, Array]]], axis: str) -> None:
    """Save one scatter plot per projection.

    Args:
        path: The output path without its suffix.
        maps: Pairs of a title and point groups. Each group has shape (n, 2) and a key of `MARKERS`.
        axis: The prefix of the axis labels, such as "PC".
    """
    with create_panels(path, len(maps), columns=4, height=4.2 if len(maps) < 3 else 2.8) as axes:
        for panel, (title, groups) in zip(axes, maps, strict=True):
            for group, points in groups.items():
                panel.scatter(points[:, 0], points[:, 1], label=group, **MARKERS[group])
            panel.set(title=title, xlabel=f"{axis} 1", ylabel=f"{axis} 2", xticks=[], yticks=[])


def plot_curves(
    path: Path, curves: Mapping[str, Mapping[str, Array]], labels: Mapping[str, Labels]
) -> None:
    """Save one panel per video with the score curve of each variant.

    Args:
        path: The output path without its suffix.
        curves: Frame scores (T,) by variant, then by video.
        labels: Frame labels (T,) of the videos to plot.
    """
    with create_panels(path, len(labels), columns=2, height=2.0) as axes:
        for panel, (video, anomalous) in zip(axes, labels.items(), strict=True):
            for start, end in zip(*find_runs(anomalous), strict=True):
                panel.axvspan(start, end, color=RED, alpha=0.15, lw=0, label="annotated anomaly")
            for variant, videos in curves.items():
                panel.plot(videos[video], color=VARIANT_COLOURS[variant], label=variant)
            panel.set(title=video, xlabel="frame", ylabel="score", xlim=(0, len(anomalous)))
            panel.set_ylim(0, 1.02)


def plot_roc_and_precision_recall(path: Path, counts: Mapping[str, Counts]) -> None:
    """Save the ROC and precision-recall curves of each variant.

    Args:
        path: The output path without its suffix.
        counts: Cumulative positive counts by variant; empty if the labels have only one class.
    """
    with create_panels(path, 2, columns=2, height=4.4) as (roc_axes, recall_axes):
        for variant, curve in counts.items():
            true_positive_rate, false_positive_rate = (side / side[-1] for side in curve)
            # Points evenly along the ROC curve, so that neither steep nor flat parts lose detail.
            indices = np.unique(
                np.searchsorted(
                    true_positive_rate + false_positive_rate, np.linspace(0, 2, MAX_CURVE_POINTS)
                )
            )
            colour = VARIANT_COLOURS[variant]
            auc, (ap, _) = 100 * compute_roc_area(curve), compute_precision_recall_areas(curve)
            roc_axes.plot(
                false_positive_rate[indices],
                true_positive_rate[indices],
                color=colour,
                label=f"{variant}: AUC {auc:.2f}",
            )
            indices = indices[1:]  # precision is undefined without positive predictions
            label = f"{variant}: AP {100 * ap:.2f}"
            recall_axes.plot(
                true_positive_rate[indices],
                compute_precision(curve)[indices],
                color=colour,
                label=label,
            )
        if counts:
            chance_style: dict[str, Any] = {
                "color": "black",
                "linestyle": ":",
                "linewidth": 1,
                "label": "chance",
            }
            roc_axes.plot([0, 1], [0, 1], **chance_style)
            recall_axes.axhline(compute_precision(curve)[-1], **chance_style)
            roc_axes.legend(loc="lower right")
            recall_axes.legend(loc="best")
        limits = {"xlim": (0, 1), "ylim": (0, 1.02)}
        suffix = "" if counts else ": undefined with only one class"
        roc_axes.set(
            title=f"ROC{suffix}",
            xlabel="false positive rate",
            ylabel="true positive rate",
            **limits,
        )
        recall_axes.set(
            title=f"Precision and recall{suffix}", xlabel="recall", ylabel="precision", **limits
        )


def plot_sweeps(path: Path, sweeps: Mapping[str, Sequence[Row]]) -> None:
    """Save the change in AUC and AP over the values of each parameter.

    Args:
        path: The output path without its suffix.
        sweeps: Metric rows by parameter. The first row is the configured method, to which the
            changes in the other rows refer. Rows with a `value_2` are drawn as a heat map.
    """
    long_label_counts = [
        len(rows) - 1
        for rows in sweeps.values()
        if "value_2" not in rows[0] and _has_long_labels(rows[1:])
    ]
    height = max(2.4, 1 + 0.5 * max(long_label_counts, default=0))
    with create_panels(path, 2 * len(sweeps), columns=2, height=height) as axes:
        remaining = iter(axes)
        for parameter, (configured, *rows) in sweeps.items():
            for metric in ("auc", "ap"):
                panel, base = next(remaining), configured[metric]
                title = "undefined" if base is None else f"{100 * base:.2f} as configured"
                if "value_2" in configured:
                    _draw_grid(panel, rows, f"{metric}_change")
                    title += f"; {parameter}"
                else:
                    keys = [f"{metric}_change{suffix}" for suffix in ("", "_low", "_high")]
                    changes = 100 * np.array([[row[key] for row in rows] for key in keys], float)
                    is_vertical = _has_long_labels(rows)
                    draw = _draw_vertical_sweep if is_vertical else _draw_horizontal_sweep
                    draw(panel, parameter, [row["value"] for row in rows], changes)
                panel.set_title(f"{METRICS[metric]}: {title}")


def _draw_grid(panel: Axes, rows: Sequence[Row], column: str) -> None:
    """Draw `column` as a heat map, with the first parameter on the y axis."""
    points = {(row["value"], row["value_2"]): row[column] for row in rows}
    y_values, x_values = (list(dict.fromkeys(values)) for values in zip(*points, strict=True))
    changes = 100 * np.array([[points[y, x] for x in x_values] for y in y_values], float)
    limit = max(np.nan_to_num(abs(changes)).max(), 0.01)
    image = panel.imshow(changes, cmap="RdBu", vmin=-limit, vmax=limit, aspect="auto")
    panel.figure.colorbar(image, ax=panel, label="change, points")
    for axis, values in ((panel.xaxis, x_values), (panel.yaxis, y_values)):
        step = math.ceil(len(values) / MAX_GRID_TICKS)
        labels = [textwrap.fill(value, MAX_TICK_LABEL_CHARACTERS, max_lines=3) for value in values]
        axis.set_ticks(range(len(values))[::step], labels[::step])
    panel.set(xlabel=rows[0]["parameter_2"], ylabel=rows[0]["parameter"])


def _has_long_labels(rows: Sequence[Row]) -> bool:
    return any(len(row["value"]) > MAX_TICK_LABEL_CHARACTERS for row in rows)


def _draw_horizontal_sweep(panel: Axes, parameter: str, values: list[str], changes: Array) -> None:
    positions, (change, low, high) = range(len(values)), changes
    panel.axhline(0, **ZERO_LINE_STYLE)
    panel.vlines(positions, low, high, **INTERVAL_STYLE)
    panel.plot(positions, change, "o-", color=BLUE, label="change")
    step = math.ceil(len(values) * (max(map(len, values)) + 1) / AXIS_LABEL_CHARACTERS)
    panel.set_xticks(positions[::step], values[::step])
    panel.set(xlim=(-0.5, len(values) - 0.5), xlabel=parameter, ylabel="change, points")


def _draw_vertical_sweep(panel: Axes, parameter: str, values: list[str], changes: Array) -> None:
    """Put the values on the y axis, since long labels such as prefixes overlap on the x axis."""
    positions, (change, low, high) = range(len(values)), changes
    panel.axvline(0, **ZERO_LINE_STYLE)
    panel.hlines(positions, low, high, **INTERVAL_STYLE)
    panel.plot(change, positions, "o", color=BLUE, label="change")
    panel.set_yticks(positions, [textwrap.fill(value, 24, max_lines=3) for value in values])
    panel.set(ylim=(len(values) - 0.5, -0.5), ylabel=parameter, xlabel="change, points")
