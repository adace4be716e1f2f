"""Small synthetic videos and frame directories."""

from fractions import Fraction
from pathlib import Path

import av
import numpy as np
from PIL import Image


def make_moving_frames(count, size=(64, 48), seed=0):
    """Yield distinct RGB frames: a scrolling grid behind a box whose colour changes each frame."""
    width, height = size
    random = np.random.default_rng(seed)
    patches = random.integers(0, 256, (6, 8, 3), dtype=np.uint8)
    scene = patches[np.arange(height) * 6 // height][:, np.arange(width) * 8 // width]
    for index in range(count):
        frame = np.roll(scene, 3 * index, axis=1)
        frame[height // 4 : height // 2, width // 4 : width // 2] = random.integers(0, 256, 3)
        yield frame


def write_video(
    path,
    frames,
    fps=30,
    size=(64, 48),
    seed=0,
    codec="libx264",
    *,
    pix_fmt="yuv420p",
    times=None,
    options=None,
    container=None,
    container_options=None,
    prepare=None,
):
    """Encode `frames`: a count, or uint8 arrays of shape (H, W, 3), which then set the size.

    `times` gives each frame's timestamp in seconds. `options` go to the encoder.
    `prepare(stream)` runs before the header is written.
    """
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(frames, int):
        frames = make_moving_frames(frames, size, seed)
    rate = Fraction(fps).limit_denominator(1001)
    time_base = 1 / rate if times is None else Fraction(1, 1000)
    if options is None:
        options = {"preset": "veryfast", "crf": "18"} if codec == "libx264" else {}
    if codec == "libx264":  # otherwise its bytes differ from run to run
        options = {"x264-params": "cpu-independent=1"} | options
    with av.open(f"file:{path}", "w", container, container_options=container_options) as output:
        stream = output.add_stream(codec, rate, options)
        stream.codec_context.pix_fmt = pix_fmt
        stream.codec_context.time_base = time_base
        stream.codec_context.thread_count = 1
        for index, pixels in enumerate(frames):
            if index == 0:
                stream.codec_context.height, stream.codec_context.width = pixels.shape[:2]
                if prepare:
                    prepare(stream)
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(pixels), format="rgb24")
            frame.time_base = time_base
            frame.pts = index if times is None else round(times[index] / time_base)
            output.mux(stream.encode(frame))
        output.mux(stream.encode())
    return path


def write_frame_directory(directory, frames, name="{}.png", first=1):
    """Save uint8 arrays as numbered images, in the format of `name`'s extension."""
    directory.mkdir(parents=True, exist_ok=True)
    for number, pixels in enumerate(frames, first):
        Image.fromarray(pixels).save(directory / name.format(number))
    return directory
