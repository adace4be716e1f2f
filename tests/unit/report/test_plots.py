from itertools import combinations

import numpy as np
import pytest
from matplotlib.figure import Figure

from nova_vad.experiments.geometry import project_video
from nova_vad.report.plots import plot_sweeps

PREFIXES = [f"A surveillance camera frame that shows anomaly {number}:" for number in range(5)]


@pytest.mark.parametrize("values", [PREFIXES, [f"0.000{number}5" for number in range(12)]])
def test_the_labels_of_a_sweep_do_not_overlap(tmp_path, monkeypatch, values):
    figures = []
    monkeypatch.setattr(Figure, "savefig", lambda figure, *_, **__: figures.append(figure))
    changes = {
        f"{metric}_change{suffix}": 0.01
        for metric in ("auc", "ap")
        for suffix in ("", "_low", "_high")
    }
    rows = [{"auc": 0.7, "ap": 0.3}, *({"value": value} | changes for value in values)]
    plot_sweeps(tmp_path / "sweeps", {"parameter": rows})
    figures[0].draw_without_rendering()
    panel = figures[0].axes[0]
    labels = [*panel.get_xticklabels(), *panel.get_yticklabels()]
    boxes = [
        label.get_window_extent()
        for label in labels
        if " ".join(label.get_text().split()) in values
    ]
    assert len(boxes) > 3
    assert not any(a.overlaps(b) for a, b in combinations(boxes, 2))


@pytest.mark.parametrize("count", [1, 5])
def test_identical_frames_project_to_the_origin(count):
    samples = np.tile([0.6, 0.8, 0], (count, 1))
    points = project_video(samples, np.zeros(count, bool), samples[0])
    assert list(points) == ["normal frames", "anchor", "mean of normal frames"]
    assert np.allclose(points["normal frames"], np.zeros((count, 2)))
