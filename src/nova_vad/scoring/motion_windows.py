"""The second view of `motion_crop`: the embeddings of a video's motion windows, per sample."""

from dataclasses import replace

import numpy as np

from nova_vad.scoring.index import IndexedVideo
from nova_vad.scoring.samples import VideoSamples
from nova_vad.settings import Method
from nova_vad.store.entry import read_entry

# The default limit on the strength when the margin is the mean of both views' margins. It was
# chosen on the development set, with the benchmark suite `motion-crop`.
MOTION_CROP_LIMIT = 1.4


def add_motion_windows(samples: VideoSamples, video: IndexedVideo, method: Method) -> VideoSamples:
    """Give each sample the motion window that is nearest in time, the earlier one in a tie.

    Args:
        samples: The samples of `video`.
        video: A recording, or a file that joins nothing.
        method: The parameters, before they are scaled to the frame rate.

    Returns:
        `samples` with `window_samples` and `windows`; unchanged unless every file of `video` has
        a `window_entry`.

    Raises:
        NovaError: If an entry cannot be read.
    """
    times, embeddings, windows = [], [], []
    for file in video.files:
        if file.window_entry is None:
            return samples
        entry = read_entry(file.window_entry)
        assert entry.windows is not None, "window_entry must hold motion windows"
        times.append(file.times[entry.frames] + file.placement.time_offset_s)
        embeddings.append(entry.read(entry.frames))
        windows.append(entry.windows)
    window_times = np.concatenate(times)
    order = window_times.argsort(kind="stable")  # files may overlap
    midpoints = (window_times[order[:-1]] + window_times[order[1:]]) / 2
    sample_times = video.times[:: samples.resolve_method(method).stride]
    # Every second sample is a tie. The quarter frame keeps rounded timestamps from deciding it.
    nearest = order[midpoints.searchsorted(sample_times - 0.25 / video.fps)]
    return replace(
        samples,
        window_samples=np.concatenate(embeddings)[nearest],
        windows=np.concatenate(windows)[nearest],
    )
