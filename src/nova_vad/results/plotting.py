"""Draw one video of `Results` with matplotlib."""

from typing import TYPE_CHECKING, Any

from matplotlib import pyplot
from matplotlib.axes import Axes

from nova_vad.errors import NovaError
from nova_vad.results.timeline import build_timeline

if TYPE_CHECKING:
    from nova_vad.results.results import Results


def plot_video(results: Results, video: str, axes: Axes | None, recording: bool) -> Axes:
    """Implement `Results.plot`, which documents the arguments."""
    timeline = build_timeline(results, video, common_scale=False, as_recording=recording)
    if not isinstance(axes, Axes | None):
        raise NovaError(f"`axes` must be matplotlib's axes, not {type(axes).__name__}.")
    axes = axes or pyplot.subplots(figsize=(8, 3), layout="constrained")[1]
    legend_entries = timeline.draw(axes)
    timeline.label_events(axes)
    padding = 2.2 + 1.2 * max(label.get_text().count("\n") for label in axes.get_xticklabels())
    style: dict[str, Any] = {
        "bbox_to_anchor": (0.5, 0),
        "borderaxespad": padding,
        "frameon": False,
    }
    axes.legend(legend_entries.values(), legend_entries, loc="upper center", ncols=3, **style)
    axes.set_title(timeline.title, parse_math=False)
    return axes
